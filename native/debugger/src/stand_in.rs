//! Stands in for a compiled program that `go` or `cargo` would run.
//!
//! They start `patchbay stand-in go -- PROGRAM ARGS` in its place. That tells the debugger what to run, and then prints
//! what the real program prints and exits as it does. So the tool that started it reads its results as usual.

use std::{io, path::PathBuf, time::Duration};

use patchbay_process::Environment;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::{
    io::{AsyncBufRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader},
    net::TcpStream,
    sync::mpsc,
};

use crate::{
    dap::{read_message, write_message},
    debuggee::Debuggee,
    gateway::ADDRESS_VARIABLE,
    languages::{Language, Launched, Setup},
    start::{Invocation, Start},
};

#[derive(Serialize, Deserialize)]
pub struct Announcement {
    token: String,
    language: String,
    invocation: Invocation,
    variables: Vec<(String, String)>,
}

/// The stand-in's side. Gives the program's exit code.
pub async fn stand_in(language: String, program: PathBuf, args: Vec<String>) -> io::Result<u8> {
    let address = std::env::var(ADDRESS_VARIABLE).unwrap_or_default();
    let (port, token) =
        address.split_once(':').ok_or(io::Error::other("only Patchbay's debugger starts this"))?;
    let cwd = std::env::current_dir()?;
    let variables =
        std::env::vars_os().map(|(name, value)| (name.display().to_string(), value.display().to_string()));
    let invocation = Invocation { program: cwd.join(program), args, cwd };
    let announcement =
        Announcement { token: token.into(), language, invocation, variables: variables.collect() };
    let mut stream = BufReader::new(TcpStream::connect(format!("127.0.0.1:{port}")).await?);
    write_message(&mut stream, &serde_json::to_value(announcement)?).await?;
    let mut stdout = tokio::io::stdout();
    loop {
        let message = read_message(&mut stream).await?;
        match message["output"].as_str() {
            Some(text) => stdout.write_all(text.as_bytes()).await?,
            None => {
                return Ok(message["exitCode"].as_u64().and_then(|code| code.try_into().ok()).unwrap_or(1));
            }
        }
        stdout.flush().await?;
    }
}

/// The debugger's side.
pub async fn run_for(
    debuggee: &Debuggee,
    language: &'static dyn Language,
    setup: &Setup,
    Announcement { invocation, variables, .. }: Announcement,
    mut input: impl AsyncBufRead + Unpin,
    mut output: impl AsyncWrite + Unpin,
) -> io::Result<()> {
    let mut environment: Environment =
        variables.iter().map(|(name, value)| (name.into(), value.into())).collect();
    // A test that runs `go` itself must get the usual one.
    setup.restore(&mut environment);
    let Launched { tree, connection, arguments } =
        match language.launch(&invocation, &environment, setup).await {
            Ok(launched) => launched,
            Err(failure) => {
                debuggee.end(Err(failure));
                return Ok(());
            }
        };
    let (sender, mut printed) = mpsc::channel(16);
    let following =
        debuggee.follow(language, connection, Start { command: "launch", arguments, output: Some(sender) });
    let relaying = async {
        while let Some(text) = printed.recv().await {
            let _ = write_message(&mut output, &json!({"output": text})).await;
        }
    };
    let exit_code = tokio::select! {
        (exit_code, ()) = async { tokio::join!(following, relaying) } => exit_code,
        // The stand-in was killed, which was meant for the program.
        _ = input.read_u8() => None,
    };
    let told = write_message(&mut output, &json!({"exitCode": exit_code})).await;
    tree.end(Duration::ZERO).await?;
    told
}
