//! The kinds of session that can be started, and the servers behind them.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use patchbay_config::{
    Workspace, environment,
    home::{create_private_dir, write_private},
    names::quoted,
};
use patchbay_hub::{mount::Mount, registry::Registry, router::Call};
use patchbay_process::{Environment, Python, programs};
use patchbay_protocol::Result;
use patchbay_tool::{ErrorCode, Failure};
use patchbay_upstream::supervisor::ServerSpec;
use schemars::JsonSchema;
use serde::Serialize;

use crate::{start_options::StartOptions, store};

pub const PYTHON: &str = "python";
/// Its server is Python's, with a worker that passes the code to a kernel.
pub(crate) const JUPYTER: &str = "jupyter";
/// Debuggers: those that the tool `debug` starts, and the editor's.
pub const DEBUG: &str = "debug";
/// The source of the shipped servers: each file's kind, name and text.
///
/// The program hands it in, so that editing a server rebuilds none of the hub.
pub type ServerFiles = &'static [(&'static str, &'static str, &'static str)];

pub struct Shipped {
    kind: &'static str,
    /// As editors name it.
    language: &'static str,
    program: &'static str,
    flags: &'static [&'static str],
    main: &'static str,
    how_to_get: &'static str,
    /// Two sessions of the kind can run without sharing anything. Each then has a keeper.
    pub(crate) has_copies: bool,
}

const SHIPPED: [Shipped; 4] = [
    Shipped {
        kind: PYTHON,
        language: "python",
        program: "python3",
        flags: &[],
        main: "main.py",
        how_to_get: "Install Python 3.8 or later, or make a virtual environment in the workspace.",
        has_copies: true,
    },
    Shipped {
        kind: "node",
        language: "javascript",
        program: "node",
        flags: &[],
        main: "main.cjs",
        how_to_get: "Install Node 18 or later.",
        has_copies: true,
    },
    Shipped {
        kind: JUPYTER,
        language: "python",
        program: "python3",
        flags: &[],
        main: "main.py",
        how_to_get: "Install Python 3.8 or later, and ipykernel.",
        has_copies: true,
    },
    Shipped {
        kind: "smalltalk",
        language: "smalltalk",
        program: "gst",
        flags: &["-q", "-f"],
        main: "main.st",
        how_to_get: "Install GNU Smalltalk 3.2.",
        has_copies: false,
    },
];

#[derive(Serialize, JsonSchema)]
pub struct KindReport {
    pub kind: String,
    pub available: bool,
    /// The program that it would run, or what is missing.
    pub detail: String,
}

pub enum Kind {
    Shipped(&'static Shipped),
    /// A server whose entry says `session: true`.
    Configured(Arc<Mount>),
}

impl Kind {
    /// A configured server takes the place of a shipped kind with its name.
    fn all(registry: &Registry) -> Vec<Self> {
        let mounts = registry.mounts.iter().map(|(mount, _)| mount);
        let configured: Vec<_> = mounts.filter(|mount| mount.entry().is_some_and(|it| it.session)).collect();
        let shipped =
            SHIPPED.iter().filter(|it| configured.iter().all(|mount| mount.public_name() != it.kind));
        shipped
            .map(Self::Shipped)
            .chain(configured.iter().map(|&mount| Self::Configured(mount.clone())))
            .collect()
    }

    pub fn named(name: &str, registry: &Registry) -> Result<Self, Failure> {
        let mut all = Self::all(registry);
        match all.iter().position(|kind| kind.name() == name) {
            Some(at) => Ok(all.swap_remove(at)),
            None if name == DEBUG => Err(Failure::new(ErrorCode::NoSession, "no debug session is running")
                .fix("`debug` with the action `start` begins one.")),
            None => {
                Err(Failure::new(ErrorCode::NoSession, format!("there is no session or kind `{name:.80}`"))
                    .fix(format!(
                        "The kinds are {}; `list_sessions` has the ids.",
                        quoted(all.iter().map(Self::name), ", ")
                    )))
            }
        }
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Shipped(shipped) => shipped.kind,
            Self::Configured(mount) => mount.public_name(),
        }
    }

    pub(crate) fn has_kernel(&self) -> bool {
        matches!(self, Self::Shipped(shipped) if shipped.kind == JUPYTER)
    }

    pub(crate) fn accepts(&self, options: &StartOptions) -> Result<(), Failure> {
        if options.kernel.is_some() && !self.has_kernel() {
            return Err(Failure::invalid_argument("kernel", format!("a {} session has none", self.name()))
                .fix("Use the kind `jupyter`, or leave it out."));
        }
        let takes_options = matches!(self, Self::Shipped(shipped) if shipped.has_copies);
        if !takes_options && *options != StartOptions::default() {
            let message = format!("a {} session takes no `cwd` or `interpreter`", self.name());
            return Err(Failure::new(ErrorCode::InvalidArguments, message)
                .fix("Leave them out. They are for python, node and jupyter."));
        }
        Ok(())
    }
}

pub(crate) fn language_of(kind: &str) -> &'static str {
    SHIPPED.iter().find(|shipped| shipped.kind == kind).map_or("plaintext", |shipped| shipped.language)
}

impl Shipped {
    fn is_python(&self) -> bool {
        [PYTHON, JUPYTER].contains(&self.kind)
    }

    /// How to start its server for this caller.
    pub(crate) async fn prepare(
        &self,
        call: &Call,
        files: ServerFiles,
        options: &StartOptions,
    ) -> Result<(ServerSpec, Environment), Failure> {
        let workspace = &call.hub.workspace;
        let root = workspace.root();
        let cwd = options.folder(root)?;
        let mut environment = environment::for_code(&call.context().variables).await;
        let program = match options.interpreter(root, &environment)? {
            Some(path) => self.chosen(path, &mut environment)?,
            None => {
                if let Some(notice) = self.choice_of_projects(&cwd, root, &environment) {
                    call.add_notice(notice);
                }
                self.find(&cwd, root, &mut environment)?
            }
        };
        let (main, state) =
            self.unpack(workspace, files).map_err(|it| Failure::new(ErrorCode::Internal, it.to_string()))?;
        environment.insert("PATCHBAY_SESSION_STATE".into(), state.into());
        environment.insert("PATCHBAY_SESSION_WORKSPACE".into(), root.into());
        let mut args: Vec<_> = self.flags.iter().map(Into::into).chain([main.into()]).collect();
        if self.kind == JUPYTER {
            let name = options.kernel.clone().unwrap_or_default();
            args.extend([JUPYTER.into(), options.kernel_file(root).map_or(name.into(), Into::into)]);
        }
        Ok((ServerSpec { name: self.kind.into(), program, args, cwd }, environment))
    }

    /// The program at `path`, which the caller has named.
    fn chosen(&self, path: PathBuf, environment: &mut Environment) -> Result<PathBuf, Failure> {
        let refusal = Failure::invalid_argument("interpreter", format!("{} is a folder", path.display()))
            .fix("Give the path of the program itself.");
        if !self.is_python() {
            return if path.is_dir() { Err(refusal) } else { Ok(path) };
        }
        let python = Python::at(path).ok_or(refusal)?;
        python.activate(environment);
        Ok(python.program)
    }

    fn find(&self, cwd: &Path, root: &Path, environment: &mut Environment) -> Result<PathBuf, Failure> {
        let found = if self.is_python() {
            let python = match projects_below(cwd, root, environment).as_slice() {
                [(project, python)] => {
                    // The server puts it on the path for imports.
                    environment.insert("PATCHBAY_SESSION_PROJECT".into(), project.into());
                    Some(python.clone())
                }
                _ => Python::of(cwd, root, environment),
            };
            python.inspect(|it| it.activate(environment)).map(|it| it.program)
        } else {
            programs(self.program, environment, root).into_iter().next()
        };
        let missing =
            || Failure::new(ErrorCode::ServerUnavailable, format!("`{}` is not on the PATH", self.program));
        found.ok_or_else(|| missing().fix(self.how_to_get))
    }

    /// What to tell a caller whose session could belong to any of several projects.
    fn choice_of_projects(&self, cwd: &Path, root: &Path, environment: &Environment) -> Option<String> {
        let projects = if self.is_python() { projects_below(cwd, root, environment) } else { Vec::new() };
        let names = projects.iter().take(10).filter_map(|(path, _)| path.strip_prefix(root).ok()?.to_str());
        (projects.len() > 1).then(|| {
            format!(
                "{} each have a Python environment, and this session uses none of them. To use one, \
                 give its folder as `cwd` to `start_session`.",
                quoted(names, ", ")
            )
        })
    }

    /// Writes the server's files. Returns the one to run, and the folder for what it stores.
    fn unpack(&self, workspace: &Workspace, files: ServerFiles) -> Result<(PathBuf, PathBuf)> {
        let [server, state] = ["server", "state"].map(|it| store::folder(workspace).join(self.kind).join(it));
        create_private_dir(&server)?;
        create_private_dir(&state)?;
        let source = if self.is_python() { PYTHON } else { self.kind };
        for (_, name, text) in files.iter().filter(|(kind, ..)| *kind == source) {
            write_private(&server.join(name), text.as_bytes())?;
        }
        Ok((server.join(self.main), state))
    }
}

/// The projects whose environment a session in `cwd` could use, unless `cwd` is in one itself.
fn projects_below(cwd: &Path, root: &Path, environment: &Environment) -> Vec<(PathBuf, Python)> {
    match Python::nearest(cwd, root, environment) {
        Some(_) => Vec::new(),
        None => Python::below(cwd, environment),
    }
}

/// Runs nothing: a virtual environment's interpreter is a program from the workspace.
pub async fn survey(workspace: &Workspace, registry: &Registry, caller: &Environment) -> Vec<KindReport> {
    let environment = environment::for_code(caller).await;
    let report = |kind: &Kind| {
        let found = match kind {
            Kind::Shipped(shipped) => shipped
                .find(workspace.root(), workspace.root(), &mut environment.clone())
                .map(|it| it.display().to_string()),
            Kind::Configured(mount) => Ok(mount.entry().and_then(|it| it.target()).unwrap_or_default()),
        };
        let available = found.is_ok();
        let detail = found.unwrap_or_else(|it| format!("{}. {}", it.message, it.suggested_fixes.join(" ")));
        KindReport { kind: kind.name().into(), available, detail }
    };
    Kind::all(registry).iter().map(report).collect()
}
