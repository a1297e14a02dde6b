//! Go, through Delve.

use std::{
    path::{Path, PathBuf},
    process::Stdio,
};

use async_trait::async_trait;
use patchbay_process::{Environment, Tree};
use patchbay_tool::Failure;
use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    process::Command,
};

use super::{Attachment, Language, Launched, Setup, command_with, connect, not_started, unavailable};
use crate::{
    dap::Connection,
    start::{Invocation, Settings, Start},
};

pub struct Go;

/// `go install` puts it in a folder that is often not on the PATH.
async fn delve(setup: &Setup) -> Result<PathBuf, Failure> {
    if let Some(program) = setup.program("dlv") {
        return Ok(program);
    }
    let gopath =
        setup.output_of(&setup.required("go", "Install Go.")?, &["env", "GOPATH"]).await.unwrap_or_default();
    let name = format!("bin/dlv{}", std::env::consts::EXE_SUFFIX);
    std::env::split_paths(&gopath)
        .map(|folder| folder.join(&name))
        .find(|it| it.is_absolute() && it.is_file())
        .ok_or_else(|| {
            unavailable("the debug adapter Delve is not installed")
                .fix("Run `go install github.com/go-delve/delve/cmd/dlv@latest`.")
        })
}

#[async_trait]
impl Language for Go {
    fn name(&self) -> &'static str {
        "go"
    }

    fn adapter_name(&self) -> &'static str {
        "Delve"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["go"]
    }

    async fn instrument(&self, setup: &mut Setup, _: &Path) -> Result<(), Failure> {
        delve(setup).await?;
        let patchbay = std::env::current_exe().map_err(not_started("Delve"))?;
        setup.append_options("GOFLAGS", &format!("'-exec=\"{}\" stand-in go --'", patchbay.display()));
        // Only the module's own packages lose their optimisation, so that the rest comes from the build cache.
        // `go run` and `go test` would leave the debug information out. Compressing it only costs time.
        setup.append_options(
            "GOFLAGS",
            "'-gcflags=./...=-N -l -dwarf=true' '-ldflags=-s=false -w=false -compressdwarf=false' -trimpath=false",
        );
        Ok(())
    }

    fn command(&self, file: &Path, setup: &Setup) -> Result<Command, Failure> {
        let module = setup.project_of(file, "go.mod");
        let mut command = command_with(setup.required("go", "Install Go.")?, &setup.environment, module);
        command.arg("run").args(file.parent());
        Ok(command)
    }

    async fn attach(&self, port: u32, _: &Setup, _: Settings) -> Result<Attachment, Failure> {
        let fix = format!(
            "Start the program with `dlv debug --headless --accept-multiclient --listen=127.0.0.1:{port}`."
        );
        let connection = connect(port).await.map_err(|failure| failure.fix(fix))?;
        Ok(Attachment::Direct(connection, Start::attach(json!({"mode": "remote"})), None))
    }

    async fn launch(
        &self,
        invocation: &Invocation,
        environment: &Environment,
        setup: &Setup,
    ) -> Result<Launched, Failure> {
        let mut command = command_with(delve(setup).await?, environment, &invocation.cwd);
        // Of several goroutines that reach a breakpoint at the same moment, Delve tells of only one.
        command.env("GOMAXPROCS", "1");
        command.args(["dap", "--listen=127.0.0.1:0"]).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut tree = Tree::spawn(command, true).map_err(not_started("Delve"))?;
        let mut output = BufReader::new(tree.stdout().ok_or_else(|| unavailable("Delve has no output"))?);
        // As in `DAP server listening at: 127.0.0.1:41235`.
        let mut line = String::new();
        output.read_line(&mut line).await.map_err(not_started("Delve"))?;
        tokio::spawn(async move { tokio::io::copy(&mut output, &mut tokio::io::sink()).await });
        let port = line.trim().rsplit(':').next().and_then(|port| port.parse().ok());
        let port = port.ok_or_else(|| unavailable(format!("Delve named no port: {line:.200}")))?;
        let arguments = json!({
            "mode": "exec", "program": invocation.program, "args": invocation.args, "cwd": invocation.cwd,
            "outputMode": "remote", "hideSystemGoroutines": true,
        });
        Ok(Launched {
            tree,
            connection: Connection::to_port(port).await.map_err(not_started("Delve"))?,
            arguments,
        })
    }

    /// Delve stops at a panic by itself.
    fn error_breakpoints(&self, settings: Settings) -> Option<(&'static str, Value)> {
        let failing = [json!({"name": "testing.(*common).Fail"})];
        settings.stops_on_failure.then(|| ("setFunctionBreakpoints", json!({"breakpoints": failing})))
    }

    fn exit_code_in(&self, message: &str) -> Option<i64> {
        message.split_once(" has exited with status ")?.1.trim().parse().ok()
    }

    /// In any other context, Delve cuts a value at 256 characters.
    fn evaluation_context(&self) -> &'static str {
        "clipboard"
    }

    fn function_name<'a>(&self, of_frame: &'a str) -> &'a str {
        of_frame.rsplit('/').next().unwrap_or(of_frame)
    }
}
