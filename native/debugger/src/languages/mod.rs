//! What differs between languages. To add one, implement [`Language`] and list it in [`ALL`].

mod go;
mod native;
mod node;
mod python;

use std::{
    ffi::{OsStr, OsString},
    fs, io,
    path::{Path, PathBuf},
    process::Stdio,
};

use async_trait::async_trait;
use patchbay_process::{Environment, Tree, programs};
use patchbay_runners::{Scratch, variables};
use patchbay_tool::{ErrorCode, Failure};
use serde_json::Value;
use tokio::process::Command;

use crate::{
    dap::Connection,
    start::{Invocation, Settings, Start},
};

const ALL: [&dyn Language; 4] = [&python::Python, &node::Node, &go::Go, &native::Native];

/// An adapter that was started, with the arguments of its first request.
pub struct Launched {
    pub tree: Tree,
    pub connection: Connection,
    pub arguments: Value,
}

/// The way to a process that was already running.
pub enum Attachment {
    /// It has been made to announce itself.
    Announced,
    /// With the adapter's own process, if that was started for this.
    Direct(Connection, Start, Option<Box<Tree>>),
}

#[async_trait]
pub trait Language: Sync {
    fn name(&self) -> &'static str;

    fn adapter_name(&self) -> &'static str;

    fn extensions(&self) -> &'static [&'static str];

    /// Has the run's processes of this language announce themselves. `file` is one that they will run.
    async fn instrument(&self, setup: &mut Setup, file: &Path) -> Result<(), Failure>;

    /// Has them record their values in the file `hits`, as `request.json` asks, and needs no adapter.
    /// Says whether the language can.
    fn instrument_to_record(&self, _setup: &mut Setup) -> io::Result<bool> {
        Ok(false)
    }

    /// The command that runs `file` as a program. Its own arguments follow.
    fn command(&self, file: &Path, setup: &Setup) -> Result<Command, Failure>;

    /// `number` is a port, or for a native program its process id.
    async fn attach(&self, number: u32, setup: &Setup, settings: Settings) -> Result<Attachment, Failure>;

    /// For a process that has announced itself.
    fn attach_arguments(&self, _port: u16, _settings: Settings) -> Value {
        Value::Null
    }

    /// For a program that a stand-in has announced.
    async fn launch(&self, _: &Invocation, _: &Environment, _: &Setup) -> Result<Launched, Failure> {
        Err(unavailable(format!("{} launches no programs", self.adapter_name())))
    }

    /// The request that makes the program stop at an error.
    fn error_breakpoints(&self, settings: Settings) -> Option<(&'static str, Value)>;

    /// The port and the arguments for attaching to a child process, if that is what the event tells of.
    fn child_in(&self, _event: &Value) -> Option<(u16, Value)> {
        None
    }

    /// For an adapter that tells the exit code only in a message.
    fn exit_code_in(&self, _message: &str) -> Option<i64> {
        None
    }

    /// Whether a value's text says nothing of its contents.
    fn is_opaque(&self, _value: &str) -> bool {
        false
    }

    fn function_name<'a>(&self, of_frame: &'a str) -> &'a str {
        of_frame
    }

    /// In `repl`, some adapters take their own commands in place of code.
    fn evaluation_context(&self) -> &'static str {
        "repl"
    }

    fn has_source(&self, file: &Path) -> bool {
        file.extension().is_some_and(|extension| self.extensions().iter().any(|it| extension == *it))
    }
}

pub fn named(name: &str) -> Option<&'static dyn Language> {
    ALL.into_iter().find(|language| language.name() == name)
}

pub fn of_source(file: &Path) -> Result<&'static dyn Language, Failure> {
    ALL.into_iter().find(|language| language.has_source(file)).ok_or_else(|| {
        let name = file.file_name().unwrap_or_default().display();
        unavailable(format!("there is no debugger for {name}"))
            .fix("There are debuggers for Python, JavaScript, TypeScript, Go, Rust, C and C++.")
    })
}

pub fn of_program(file: &Path) -> Result<&'static dyn Language, Failure> {
    let is_executable = file.extension().is_none_or(|extension| extension == "exe" || extension == "out");
    if is_executable { Ok(&native::Native) } else { of_source(file) }
}

/// Whether `target` is a command such as `flask` or `npm`, which starts the code that the breakpoints are in.
pub fn is_launcher(target: &Path, sources: &[PathBuf]) -> bool {
    let is_run_by_others = |file: &PathBuf| !native::Native.has_source(file);
    of_source(target).is_err() && !sources.is_empty() && sources.iter().all(is_run_by_others)
}

/// Finds it as a shell would with the project's environments active. `source` is a file of that project.
pub fn launcher(name: &str, source: &Path, setup: &mut Setup) -> Result<Command, Failure> {
    let scripts = setup.project_of(source, "package.json").join("node_modules/.bin");
    setup.prepend_folder("PATH", &scripts).map_err(not_started("the program"))?;
    let python =
        patchbay_process::Python::of(source.parent().unwrap_or(source), &setup.root, &setup.original);
    python.inspect(|python| python.activate(&mut setup.environment));
    let path =
        setup.environment.iter().find(|(name, _)| name.eq_ignore_ascii_case("PATH")).map(|(_, path)| path);
    let program = which::which_in(name, path, &setup.root)
        .map_err(|_| unavailable(format!("`{name}` is not a test, a file or a program")))?;
    Ok(command_with(program, &setup.environment, &setup.root))
}

pub fn unavailable(message: impl Into<String>) -> Failure {
    Failure::new(ErrorCode::ServerUnavailable, message)
}

pub fn not_started(what: &str) -> impl Fn(io::Error) -> Failure {
    move |error| unavailable(format!("{what} could not be started: {error}"))
}

/// The variables of one run, and the temporary folder that they point to.
pub struct Setup {
    pub root: PathBuf,
    pub environment: Environment,
    /// As they were before any was added.
    original: Environment,
    pub scratch: Scratch,
}

impl Setup {
    pub fn new(root: &Path, environment: Environment) -> io::Result<Self> {
        let scratch = Scratch::create()?;
        Ok(Self { root: root.to_owned(), original: environment.clone(), environment, scratch })
    }

    pub fn folder(&self) -> &Path {
        self.scratch.path()
    }

    pub fn write(&self, files: &[(&str, &str)]) -> io::Result<()> {
        files.iter().try_for_each(|(name, text)| fs::write(self.folder().join(name), text))
    }

    pub fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.environment.insert(name.into(), value.into());
    }

    fn append_options(&mut self, name: &str, options: &str) {
        variables::append_options(&mut self.environment, name, options);
    }

    fn prepend_folder(&mut self, name: &str, folder: &Path) -> io::Result<()> {
        variables::prepend_folder(&mut self.environment, name, folder).map_err(io::Error::other)
    }

    /// Takes out of a process's variables what was added for the run.
    pub fn restore(&self, environment: &mut Environment) {
        for (name, _) in
            self.environment.iter().filter(|(name, value)| self.original.get(*name) != Some(value))
        {
            match self.original.get(name) {
                Some(value) => environment.insert(name.clone(), value.clone()),
                None => environment.remove(name),
            };
        }
    }

    fn program(&self, name: &str) -> Option<PathBuf> {
        programs(name, &self.environment, &self.root).into_iter().next()
    }

    fn required(&self, name: &str, fix: &str) -> Result<PathBuf, Failure> {
        self.program(name).ok_or_else(|| unavailable(format!("`{name}` is not on the PATH")).fix(fix))
    }

    /// The nearest folder above `file` that has `manifest`.
    fn project_of<'a>(&'a self, file: &'a Path, manifest: &str) -> &'a Path {
        file.ancestors().find(|folder| folder.join(manifest).is_file()).unwrap_or(&self.root)
    }

    /// What a program prints, unless it fails. It gets the variables as they were.
    async fn output_of(&self, program: &Path, arguments: &[&str]) -> Option<String> {
        let mut command = command_with(program, &self.original, &self.root);
        let output = command.args(arguments).kill_on_drop(true).output().await.ok()?;
        output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
    }
}

fn command_with(program: impl AsRef<OsStr>, environment: &Environment, folder: &Path) -> Command {
    let mut command = Command::new(program);
    command.env_clear().envs(environment).current_dir(folder).stdin(Stdio::null());
    command
}

/// To an adapter that the user has started with the program.
async fn connect(port: u32) -> Result<Connection, Failure> {
    let port =
        u16::try_from(port).map_err(|_| Failure::invalid_argument("target", "a port is at most 65535"))?;
    Connection::to_port(port)
        .await
        .map_err(|error| unavailable(format!("nothing answers at 127.0.0.1:{port}: {error}")))
}
