//! Asking the user's login shell which variables their profile sets.

use std::{env, ffi::OsStr, io, os::unix::ffi::OsStrExt, process::Stdio, time::Duration};

use process_wrap::tokio::{CommandWrap, KillOnDrop, ProcessSession};
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    process::Command,
    time::timeout,
};

use super::{Environment, INCIDENTAL};

const TIMEOUT: Duration = Duration::from_secs(10);
const MAX_OUTPUT_BYTES: u64 = 4 << 20;
/// Holds [`SCRIPT`], so that no shell has to quote it.
const SCRIPT_VARIABLE: &str = "PATCHBAY_LIST_VARIABLES";
/// Sets the variables apart from what a profile prints. An old macOS has no `env -0`, but has Perl.
const SCRIPT: &str = r#"printf '\0BEGIN\0'; /usr/bin/env -0 || /usr/bin/perl -e 'print "$_=$ENV{$_}\0" for keys %ENV'; printf 'END\0'"#;
/// Any shell can run it, fish and csh too.
const COMMAND: &str = "/bin/sh -c 'eval \"$PATCHBAY_LIST_VARIABLES\"'";

/// The shell starts with `initial` alone, so that no other variable of this process is mistaken for the profile's.
///
/// An error reads well after "because".
pub async fn environment(initial: &Environment) -> Result<Environment, String> {
    let shell = env::var_os("SHELL").filter(|shell| !shell.is_empty()).unwrap_or_else(|| "/bin/sh".into());
    // Version managers set PATH in the interactive profile. csh takes `-l` only by itself.
    let is_csh = shell.as_bytes().ends_with(b"csh");
    let mut found = ask(&shell, if is_csh { &["-ic"] } else { &["-i", "-l", "-c"] }, initial).await;
    // That profile may have run `exec tmux`, which a shell that is not interactive skips.
    if found.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::UnexpectedEof) {
        found = ask(&shell, if is_csh { &["-c"] } else { &["-l", "-c"] }, initial).await;
    }
    found.map_err(|error| format!("{} did not list them: {error}", shell.display()))
}

async fn ask(shell: &OsStr, flags: &[&str], initial: &Environment) -> io::Result<Environment> {
    let mut command = Command::new(shell);
    // In the workspace, a hook such as direnv's could run what the repository supplies.
    command
        .args(flags)
        .arg(COMMAND)
        .current_dir(env::home_dir().filter(|home| home.is_dir()).unwrap_or_else(|| "/".into()));
    command.env_clear().envs(initial).env(SCRIPT_VARIABLE, SCRIPT);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut command = CommandWrap::from(command);
    // In a session of its own, the shell cannot take the user's terminal.
    let mut child = command.wrap(KillOnDrop).wrap(ProcessSession).spawn()?;
    // A profile that runs `exec zsh` never reaches the command. The new shell reads it from here.
    if let Some(mut stdin) = child.stdin().take() {
        let _ = stdin.write_all(format!(" {COMMAND}\n").as_bytes()).await;
    }
    let stdout = child.stdout().take().ok_or(io::ErrorKind::BrokenPipe)?;

    // What a profile leaves running may hold the pipe open, so its end is not waited for.
    let read = async {
        let mut fields = BufReader::new(stdout.take(MAX_OUTPUT_BYTES)).split(0);
        while fields.next_segment().await?.is_some_and(|field| field != b"BEGIN") {}
        let mut found = Environment::new();
        while let Some(field) = fields.next_segment().await? {
            let Some(at) = field.iter().position(|byte| *byte == b'=') else {
                return if found.is_empty() {
                    Err(io::Error::other("`env -0` does not work here"))
                } else {
                    Ok(found)
                };
            };
            let name = OsStr::from_bytes(&field[..at]);
            let value = OsStr::from_bytes(&field[at + 1..]);
            if name != SCRIPT_VARIABLE && !INCIDENTAL.iter().any(|incidental| name == *incidental) {
                found.insert(name.into(), value.into());
            }
        }
        Err(io::Error::new(
            io::ErrorKind::UnexpectedEof,
            "it ended first, as after an `exec` or `exit` in a profile",
        ))
    };
    let found = timeout(TIMEOUT, read).await.unwrap_or_else(|_| Err(io::ErrorKind::TimedOut.into()));
    if found.is_err() {
        let _ = child.start_kill();
    }
    found
}
