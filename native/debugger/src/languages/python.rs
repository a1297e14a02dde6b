//! Python, through debugpy.

use std::{io, path::Path};

use async_trait::async_trait;
use patchbay_process::programs;
use patchbay_tool::Failure;
use serde_json::{Value, json};
use tokio::process::Command;

use super::{Attachment, Language, Setup, command_with, connect, not_started, unavailable};
use crate::start::{Settings, Start};

const SOURCES: [(&str, &str); 4] = [
    ("sitecustomize.py", include_str!("../../preloads/python/sitecustomize.py")),
    ("patchbay_debug.py", include_str!("../../preloads/python/patchbay_debug.py")),
    ("patchbay_inspect.py", include_str!("../../preloads/python/patchbay_inspect.py")),
    ("patchbay_values.py", include_str!("../../preloads/python/patchbay_values.py")),
];
const FIND_DEBUGPY: &str =
    "import importlib.util as u, os.path as p; print(p.dirname(p.dirname(u.find_spec('debugpy').origin)))";

pub struct Python;

fn interpreter_for(file: &Path, setup: &Setup) -> Result<patchbay_process::Python, Failure> {
    patchbay_process::Python::of(file.parent().unwrap_or(file), &setup.root, &setup.original).ok_or_else(
        || {
            unavailable("no Python was found")
                .fix("Create a virtual environment, or put python3 on the PATH.")
        },
    )
}

fn preload(setup: &mut Setup) -> io::Result<()> {
    setup.write(&SOURCES)?;
    let folder = setup.folder().to_owned();
    setup.prepend_folder("PYTHONPATH", &folder)
}

#[async_trait]
impl Language for Python {
    fn name(&self) -> &'static str {
        "python"
    }

    fn adapter_name(&self) -> &'static str {
        "debugpy"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["py"]
    }

    async fn instrument(&self, setup: &mut Setup, file: &Path) -> Result<(), Failure> {
        let own = interpreter_for(file, setup)?.program;
        // debugpy runs without its compiled parts, so another environment's copy works too.
        let others = ["python3", "python"].map(|name| programs(name, &setup.original, &setup.root)).concat();
        for python in [own.clone()].into_iter().chain(others) {
            if let Some(folder) = setup.output_of(&python, &["-c", FIND_DEBUGPY]).await {
                setup.set("PATCHBAY_DEBUGPY", folder);
                setup.set("PYDEVD_DISABLE_FILE_VALIDATION", "1");
                setup.set("PYTHONUNBUFFERED", "1");
                // What a test prints must not wait for the test's end.
                setup.append_options("PYTEST_ADDOPTS", "--capture=no");
                return preload(setup).map_err(not_started("debugpy"));
            }
        }
        Err(unavailable("the debug adapter debugpy is not installed")
            .fix(format!("Run `{} -m pip install debugpy`.", own.display()))
            .fix("`run_tests` with `inspect` shows values without it."))
    }

    fn instrument_to_record(&self, setup: &mut Setup) -> io::Result<bool> {
        preload(setup).map(|()| true)
    }

    fn command(&self, file: &Path, setup: &Setup) -> Result<Command, Failure> {
        let python = interpreter_for(file, setup)?;
        let mut environment = setup.environment.clone();
        python.activate(&mut environment);
        let mut command = command_with(&python.program, &environment, &setup.root);
        command.arg(file);
        Ok(command)
    }

    async fn attach(&self, port: u32, _: &Setup, settings: Settings) -> Result<Attachment, Failure> {
        let fix = format!("Start the program with `python -m debugpy --listen {port} …`.");
        let connection = connect(port).await.map_err(|failure| failure.fix(fix))?;
        Ok(Attachment::Direct(connection, Start::attach(self.attach_arguments(port as u16, settings)), None))
    }

    fn attach_arguments(&self, port: u16, settings: Settings) -> Value {
        json!({
            "connect": {"host": "127.0.0.1", "port": port},
            "justMyCode": !settings.enters_libraries,
            "redirectOutput": settings.needs_output,
            "variablePresentation": {"all": "inline", "special": "hide"},
            // Patchbay's own driver and reporters are not the user's code.
            "rules": [{"path": "**/patchbay-*-*/patchbay_*.py", "include": false}],
        })
    }

    fn error_breakpoints(&self, settings: Settings) -> Option<(&'static str, Value)> {
        let filters = [("uncaught", settings.stops_on_crash), ("userUnhandled", settings.stops_on_failure)];
        let filters: Vec<_> = filters.into_iter().filter_map(|(name, is_on)| is_on.then_some(name)).collect();
        Some(("setExceptionBreakpoints", json!({"filters": filters})))
    }

    fn child_in(&self, event: &Value) -> Option<(u16, Value)> {
        let port = event["body"]["connect"]["port"].as_u64().filter(|_| event["event"] == "debugpyAttach")?;
        Some((port as u16, event["body"].clone()))
    }

    fn function_name<'a>(&self, of_frame: &'a str) -> &'a str {
        of_frame.trim_end_matches(" (Current frame)")
    }

    fn is_opaque(&self, value: &str) -> bool {
        value.starts_with('<') && value.contains(" object at 0x") && !value.starts_with("<bound method")
    }
}
