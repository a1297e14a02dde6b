//! Asking the user's login shell which variables their profile sets.

use std::{env, ffi::OsStr, io, os::unix::ffi::OsStrExt, process::Stdio, time::Duration};

use process_wrap::tokio::{CommandWrap, KillOnDrop, ProcessSession};
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, BufReader},
    process::Command,
    time::timeout,
};

use super::{Environment, INCIDENTAL};

const TIMEOUT: Duration = Duration::from_secs(10);
const MAX_OUTPUT_BYTES: u64 = 4 << 20;
/// Sets the variables apart from what a profile prints. Any shell, fish and csh too, can run it.
const SCRIPT: &str = r"/usr/bin/printf '\0BEGIN\0'; /usr/bin/env -0; /usr/bin/printf 'END\0'";

/// The shell starts with `initial` alone, so that nothing else of this process's passes for the profile's.
pub async fn environment(initial: &Environment) -> Environment {
    let shell = env::var_os("SHELL").filter(|shell| !shell.is_empty()).unwrap_or_else(|| "/bin/sh".into());
    ask(&shell, initial).await.unwrap_or_else(|error| {
        tracing::warn!("cannot read the environment of {}, so PATH may be short: {error}", shell.display());
        Environment::new()
    })
}

async fn ask(shell: &OsStr, initial: &Environment) -> io::Result<Environment> {
    let mut command = Command::new(shell);
    // Version managers set PATH in the interactive profile. csh takes `-l` only by itself.
    let flags: &[_] = if shell.as_bytes().ends_with(b"csh") { &["-ic"] } else { &["-i", "-l", "-c"] };
    // In the workspace, a hook such as direnv's could run what the repository supplies.
    command
        .args(flags)
        .arg(SCRIPT)
        .current_dir(env::home_dir().filter(|home| home.is_dir()).unwrap_or_else(|| "/".into()));
    command.env_clear().envs(initial);
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut command = CommandWrap::from(command);
    // In a session of its own, the shell cannot take the user's terminal.
    let mut child = command.wrap(KillOnDrop).wrap(ProcessSession).spawn()?;
    let stdout = child.stdout().take().ok_or(io::ErrorKind::BrokenPipe)?;

    // What a profile leaves running may hold the pipe open, so its end is not waited for.
    let read = async {
        let mut fields = BufReader::new(stdout.take(MAX_OUTPUT_BYTES)).split(0);
        while fields.next_segment().await?.is_some_and(|field| field != b"BEGIN") {}
        let mut found = Environment::new();
        while let Some(field) = fields.next_segment().await? {
            let Some(at) = field.iter().position(|byte| *byte == b'=') else { return Ok(found) };
            let name = OsStr::from_bytes(&field[..at]);
            let value = OsStr::from_bytes(&field[at + 1..]);
            if !INCIDENTAL.iter().any(|incidental| name == *incidental) {
                found.insert(name.into(), value.into());
            }
        }
        Err(io::Error::other("it ended before it listed its variables"))
    };
    let found = timeout(TIMEOUT, read).await.unwrap_or_else(|_| Err(io::ErrorKind::TimedOut.into()));
    if found.is_err() {
        let _ = child.start_kill();
    }
    found
}
