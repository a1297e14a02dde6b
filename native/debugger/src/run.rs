//! Starts what is to be debugged, and follows it to its end.

use std::{
    path::{Path, PathBuf},
    process::Stdio,
    sync::Arc,
    time::Duration,
};

use futures_util::{FutureExt, future::BoxFuture};
use patchbay_process::Tree;
use patchbay_runners::{ConfiguredCommand, Extras, Report, Request, Selection};
use patchbay_tool::{
    Failure,
    debugging::{Breakpoint, Target},
};
use tokio::{
    io::{AsyncRead, AsyncReadExt},
    process::Command,
    task::JoinHandle,
    time::timeout,
};

use crate::{
    debuggee::Debuggee,
    gateway::Gateway,
    languages::{self, Attachment, Setup, not_started, unavailable},
    snapshot::{is_own, shortened},
    start::Settings,
};

const FAILURES_SHOWN: usize = 5;
const MAX_MESSAGE_CHARS: usize = 500;
/// Bounds the wait for output that a daemon, started by the program, holds open.
const DRAIN: Duration = Duration::from_secs(1);
/// Time to tell an editor that the program has ended. Without that, the editor reports a crash of its adapter.
const EDITOR_GRACE: Duration = Duration::from_millis(50);
const ATTACH_WAIT: Duration = Duration::from_secs(15);

/// Gives the ending. It runs while the gateway is open.
type Work = Box<dyn FnOnce(Arc<Setup>) -> BoxFuture<'static, Result<String, Failure>> + Send>;

pub struct Run {
    pub debuggee: Arc<Debuggee>,
    /// Where an editor joins.
    pub port: u16,
    pub token: String,
    /// It ends with all that was started, once the debuggee has ended.
    pub task: JoinHandle<()>,
}

impl Run {
    pub async fn start(
        root: &Path,
        target: Target,
        args: Vec<String>,
        commands: Vec<ConfiguredCommand>,
        breakpoints: Vec<Breakpoint>,
    ) -> Result<Self, Failure> {
        let sources: Vec<_> = breakpoints.iter().map(|it| root.join(&it.path)).collect();
        let settings = Settings {
            stops_on_crash: matches!(target, Target::Program(_)),
            stops_on_failure: matches!(target, Target::Tests { .. }) && breakpoints.is_empty(),
            needs_output: !matches!(target, Target::Program(_)),
            enters_libraries: sources.iter().any(|file| !is_own(root, file)),
        };
        let debuggee = Debuggee::new(root, settings);
        debuggee
            .change_breakpoints(|all| breakpoints.into_iter().for_each(|it| all.add(root, it, false)))
            .await;
        let mut setup =
            Setup::new(root, std::env::vars_os().collect()).map_err(not_started("the debugger"))?;
        let gateway = Gateway::open(&mut setup).await.map_err(not_started("the debugger"))?;
        setup.set("PATCHBAY_DEBUGGER_WAITS", "1");

        let owns_program = !matches!(target, Target::Running(_));
        let work = match target {
            Target::Tests { path, names } => {
                tests(&mut setup, Selection { path, tests: names }, args, commands, sources).await?
            }
            Target::Program(path) => program(&mut setup, &path, args, sources, debuggee.clone()).await?,
            Target::Running(address) => {
                let debuggee = debuggee.clone();
                Box::new(move |setup| attach(setup, address, debuggee).boxed())
            }
        };
        let (port, token) = (gateway.port, gateway.token.clone());
        let setup = Arc::new(setup);
        let serving = gateway.serve(debuggee.clone(), setup.clone());
        let followed = debuggee.clone();
        let task = tokio::spawn(async move {
            let mut serving = std::pin::pin!(serving);
            let leaving = async {
                followed.ended().await;
                followed.disconnect(owns_program).await;
            };
            tokio::select! {
                ending = work(setup) => followed.end(ending),
                () = leaving => {}
                () = &mut serving => {}
            }
            let _ = timeout(EDITOR_GRACE, serving).await;
        });
        Ok(Self { debuggee, port, token, task })
    }
}

/// Instruments the language of each file once.
pub async fn instrument(setup: &mut Setup, files: &[PathBuf]) -> Result<(), Failure> {
    let mut done = Vec::new();
    for file in files {
        let language = languages::of_program(file)?;
        if !done.contains(&language.name()) {
            done.push(language.name());
            language.instrument(setup, file).await?;
        }
    }
    Ok(())
}

async fn tests(
    setup: &mut Setup,
    selection: Selection,
    args: Vec<String>,
    commands: Vec<ConfiguredCommand>,
    mut sources: Vec<PathBuf>,
) -> Result<Work, Failure> {
    sources.splice(..0, Some(setup.root.join(&selection.path)).filter(|it| it.is_file()));
    if sources.is_empty() {
        return Err(Failure::invalid_argument("target", "a folder does not say which language to debug")
            .fix("Give a test, a file, or a breakpoint."));
    }
    instrument(setup, &sources).await?;
    let request = Request {
        root: setup.root.clone(),
        environment: setup.environment.clone(),
        selections: vec![selection],
        extras: Extras { arguments: args, ..Extras::default() },
        commands,
        timeout: Duration::MAX,
    };
    let work = async {
        let report = patchbay_runners::run(request, |_| ()).await;
        report.map(|it| summary(&it)).map_err(|error| unavailable(error.to_string()).fix(error.fix()))
    };
    Ok(Box::new(|_| work.boxed()))
}

fn summary(report: &Report) -> String {
    let mut lines = vec![format!("{} failed, {} passed", report.failed, report.passed)];
    for failure in report.failures.iter().take(FAILURES_SHOWN) {
        let place = failure.location.as_ref().map(|it| format!(" at {}:{}", it.file_id, it.start_line));
        let message = shortened(&failure.message, MAX_MESSAGE_CHARS);
        lines.push(format!("{}{}: {message}", failure.name, place.unwrap_or_default()));
    }
    lines.extend(report.problems.iter().cloned());
    lines.join("\n")
}

async fn program(
    setup: &mut Setup,
    target: &str,
    args: Vec<String>,
    mut sources: Vec<PathBuf>,
    debuggee: Arc<Debuggee>,
) -> Result<Work, Failure> {
    let file = setup.root.join(target);
    let mut command = if languages::is_launcher(&file, &sources) {
        instrument(setup, &sources).await?;
        languages::launcher(target, &sources[0], setup)?
    } else if file.is_file() {
        sources.insert(0, file.clone());
        instrument(setup, &sources).await?;
        languages::of_program(&file)?.command(&file, setup)?
    } else {
        return Err(Failure::invalid_argument(
            "breakpoints",
            "give at least one: its file shows which language the command runs",
        ));
    };
    command.args(args);
    setup.scratch.mark(&mut command);
    let work = async move { run_to_end(command, &debuggee).await.map_err(not_started("the program")) };
    Ok(Box::new(|_| work.boxed()))
}

async fn run_to_end(mut command: Command, debuggee: &Debuggee) -> std::io::Result<String> {
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut tree = Tree::spawn(command, true)?;
    let (stdout, stderr) = tree.stdout().zip(tree.stderr()).ok_or(std::io::ErrorKind::BrokenPipe)?;
    let reading = async { tokio::join!(print_all(stdout, debuggee), print_all(stderr, debuggee)) };
    let mut reading = std::pin::pin!(futures_util::future::maybe_done(reading));
    tokio::select! {
        () = tree.exited() => {}
        () = &mut reading => tree.exited().await,
    }
    let status = tree.end(Duration::ZERO).await?;
    let _ = timeout(DRAIN, reading).await;
    Ok(status
        .code()
        .map_or_else(|| format!("it was killed ({status})"), |code| format!("it exited with {code}")))
}

async fn print_all(mut stream: impl AsyncRead + Unpin, debuggee: &Debuggee) {
    let mut bytes = vec![0; 1 << 16];
    while let Ok(count @ 1..) = stream.read(&mut bytes).await {
        debuggee.print(&String::from_utf8_lossy(&bytes[..count]));
    }
}

async fn attach(setup: Arc<Setup>, address: String, debuggee: Arc<Debuggee>) -> Result<String, Failure> {
    let parts =
        address.split_once(':').and_then(|(name, number)| languages::named(name).zip(number.parse().ok()));
    let (language, number) = parts.ok_or_else(|| {
        unavailable(format!("`{address:.80}` names no process to attach to"))
            .fix("Give `python:PORT`, `node:PORT` or `go:PORT` for a port of this machine, or `native:PID`.")
    })?;
    let mut state = debuggee.state.subscribe();
    let following = async {
        let exit_code = match language.attach(number, &setup, debuggee.settings).await? {
            Attachment::Direct(connection, start, _tree) => {
                debuggee.follow(language, connection, start).await
            }
            Attachment::Announced => {
                drop(state.wait_for(|it| it.processes.is_empty()).await);
                None
            }
        };
        Ok(exit_code.map_or("the program has gone".into(), |code| format!("it exited with {code}")))
    };
    let is_unanswered = async {
        tokio::time::sleep(ATTACH_WAIT).await;
        debuggee.state.borrow().processes.is_empty()
    };
    tokio::select! {
        ending = following => ending,
        true = is_unanswered => Err(unavailable(format!("{} did not answer", language.adapter_name()))
            .fix("Check that the port is this language's debugger, and that no other client has it.")),
    }
}
