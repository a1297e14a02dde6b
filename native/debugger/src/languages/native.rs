//! Rust, C and C++, through lldb-dap.

use std::{
    path::{Path, PathBuf},
    process::Stdio,
};

use async_trait::async_trait;
use patchbay_process::{Environment, Tree};
use patchbay_tool::Failure;
use serde_json::{Value, json};
use tokio::{io::BufReader, process::Command};

use super::{Attachment, Language, Launched, Setup, command_with, not_started, unavailable};
use crate::{
    dap::Connection,
    start::{Invocation, Settings, Start},
};

/// Debian and Ubuntu put the version in the program's name.
const VERSIONS: std::ops::Range<u32> = 18..30;

pub struct Native;

async fn lldb_dap(setup: &Setup) -> Result<PathBuf, Failure> {
    let mut names =
        ["lldb-dap".to_owned()].into_iter().chain(VERSIONS.rev().map(|it| format!("lldb-dap-{it}")));
    if let Some(program) = names.find_map(|name| setup.program(&name)) {
        return Ok(program);
    }
    if let Some(xcrun) = setup.program("xcrun")
        && let Some(program) = setup.output_of(&xcrun, &["--find", "lldb-dap"]).await
    {
        return Ok(program.into());
    }
    let command = match std::env::consts::OS {
        "macos" => "xcode-select --install",
        "windows" => "winget install LLVM.LLVM",
        _ => "apt install lldb-19",
    };
    Err(unavailable("the debug adapter lldb-dap is not installed")
        .fix(format!("Install LLDB 18 or later, as with `{command}`.")))
}

/// Without Rust's own scripts, lldb shows a `Vec` or a `String` as an address.
async fn rust_commands(setup: &Setup) -> Option<Vec<String>> {
    let sysroot = setup.output_of(&setup.program("rustc")?, &["--print", "sysroot"]).await?;
    let scripts = sysroot.replace('\\', "/") + "/lib/rustlib/etc";
    // After `?`, a command may fail.
    Some(vec![
        format!("?command script import \"{scripts}/lldb_lookup.py\""),
        format!("?command source \"{scripts}/lldb_commands\""),
        "?settings set target.process.thread.step-avoid-regexp ^<?(std|core|alloc)::".into(),
    ])
}

async fn start_adapter(
    setup: &Setup,
    environment: &Environment,
    mut arguments: Value,
) -> Result<Launched, Failure> {
    let mut command = command_with(lldb_dap(setup).await?, environment, &setup.root);
    // lldb gives the program a terminal, and its output is to be read as from a pipe.
    command.env_remove("TERM");
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut tree = Tree::spawn(command, true).map_err(not_started("lldb-dap"))?;
    let (input, output) =
        tree.stdout().zip(tree.stdin()).ok_or_else(|| unavailable("lldb-dap has no pipes"))?;
    arguments["initCommands"] = rust_commands(setup).await.unwrap_or_default().into();
    arguments["enableAutoVariableSummaries"] = true.into();
    Ok(Launched { tree, connection: Connection::new(BufReader::new(input), output), arguments })
}

#[async_trait]
impl Language for Native {
    fn name(&self) -> &'static str {
        "native"
    }

    fn adapter_name(&self) -> &'static str {
        "lldb-dap"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["rs", "c", "h", "cc", "cpp", "cxx", "hh", "hpp"]
    }

    async fn instrument(&self, setup: &mut Setup, _: &Path) -> Result<(), Failure> {
        lldb_dap(setup).await?;
        let Some(rustc) = setup.program("rustc") else { return Ok(()) };
        let version = setup.output_of(&rustc, &["-vV"]).await.unwrap_or_default();
        let Some(host) = version.lines().find_map(|line| line.strip_prefix("host: ")) else { return Ok(()) };
        let mut patchbay = std::env::current_exe().map_err(not_started("lldb-dap"))?;
        // Cargo splits the variable at every space.
        if patchbay.to_string_lossy().contains(' ') {
            setup
                .prepend_folder("PATH", patchbay.parent().unwrap_or(&patchbay))
                .map_err(not_started("lldb-dap"))?;
            patchbay = patchbay.file_name().unwrap_or_default().into();
        }
        let runner = format!("CARGO_TARGET_{}_RUNNER", host.to_uppercase().replace(['-', '.'], "_"));
        setup.set(&runner, format!("{} stand-in native --", patchbay.display()));
        setup.set("CARGO_PROFILE_DEV_DEBUG", "true");
        // A step in one test would be cut short by a breakpoint in another.
        setup.set("RUST_TEST_THREADS", "1");
        Ok(())
    }

    fn command(&self, file: &Path, setup: &Setup) -> Result<Command, Failure> {
        if !self.has_source(file) {
            let patchbay = std::env::current_exe().map_err(not_started("lldb-dap"))?;
            let mut command = command_with(patchbay, &setup.environment, &setup.root);
            command.args(["stand-in", "native", "--"]).arg(file);
            return Ok(command);
        } else if file.extension().is_none_or(|it| it != "rs") {
            return Err(Failure::invalid_argument(
                "target",
                "it is the source of a program that must be built first",
            )
            .fix("Build it with `-g`, and give the executable's path."));
        }
        let package = setup.project_of(file, "Cargo.toml");
        let mut command =
            command_with(setup.required("cargo", "Install Rust.")?, &setup.environment, package);
        command.args(["run", "--quiet"]);
        // Either `bin/tool.rs` or `bin/tool/main.rs`.
        let named = if file.ends_with("main.rs") { file.parent().unwrap_or(file) } else { file };
        let name = named.file_stem().unwrap_or_default();
        if named.parent() == Some(&package.join("src/bin")) {
            command.arg("--bin").arg(name);
        } else if named.parent() == Some(&package.join("examples")) {
            command.arg("--example").arg(name);
        }
        command.arg("--");
        Ok(command)
    }

    async fn attach(&self, process: u32, setup: &Setup, _: Settings) -> Result<Attachment, Failure> {
        let Launched { tree, connection, arguments } =
            start_adapter(setup, &setup.original, json!({"pid": process})).await?;
        Ok(Attachment::Direct(connection, Start::attach(arguments), Some(Box::new(tree))))
    }

    async fn launch(
        &self,
        invocation: &Invocation,
        environment: &Environment,
        setup: &Setup,
    ) -> Result<Launched, Failure> {
        // A container may not turn address randomisation off.
        let arguments = json!({"program": invocation.program, "args": invocation.args, "cwd": invocation.cwd, "disableASLR": false});
        start_adapter(setup, environment, arguments).await
    }

    /// lldb stops at a signal by itself.
    fn error_breakpoints(&self, settings: Settings) -> Option<(&'static str, Value)> {
        let is_wanted = settings.stops_on_crash || settings.stops_on_failure;
        is_wanted.then(|| ("setFunctionBreakpoints", json!({"breakpoints": [{"name": "rust_panic"}]})))
    }

    fn is_opaque(&self, value: &str) -> bool {
        value.is_empty()
            || value.contains(" @ 0x")
            || value.starts_with("0x") && !value.contains(' ')
            || value.starts_with("size=")
    }

    /// A Rust function's name ends in a hash, as in `shop::total::h0123456789abcdef`.
    fn function_name<'a>(&self, of_frame: &'a str) -> &'a str {
        match of_frame.rsplit_once("::h") {
            Some((name, hash)) if hash.len() == 16 && hash.bytes().all(|it| it.is_ascii_hexdigit()) => name,
            _ => of_frame,
        }
    }

    fn evaluation_context(&self) -> &'static str {
        "watch"
    }
}
