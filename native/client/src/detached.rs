//! Starting a process that outlives this one.
//!
//! An agent that leaves may kill its whole process tree, by group, by parentage or by job. A hub or a
//! session serves others too. So it is started through a process that ends at once, which leaves it
//! nobody's child, and in a session or outside a job of its own.

use std::{io, process::Stdio};

use tokio::{
    io::{AsyncBufReadExt, BufReader},
    process::{Child, Command},
};

/// Returns the first line that it prints, which is empty if it ends without one.
pub async fn spawn(command: Command) -> io::Result<String> {
    let mut child = start(command)?;
    let mut line = String::new();
    if let Some(stdout) = child.stdout.take() {
        BufReader::new(stdout).read_line(&mut line).await?;
    }
    child.wait().await?;
    Ok(line)
}

#[cfg(unix)]
#[expect(unsafe_code, reason = "only the child can do this, between `fork` and `exec`")]
fn start(mut command: Command) -> io::Result<Child> {
    // SAFETY: the closure makes only system calls that are safe after a `fork`.
    unsafe {
        command.pre_exec(|| {
            libc::setsid();
            match libc::fork() {
                0 => Ok(()),
                -1 => Err(io::Error::last_os_error()),
                _ => libc::_exit(0),
            }
        });
    }
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()
}

/// Windows has no `fork`, so the program, which is `patchbay`, starts itself again: see [`start_again`].
#[cfg(windows)]
fn start(mut command: Command) -> io::Result<Child> {
    const CREATE_BREAKAWAY_FROM_JOB: u32 = 0x0100_0000;
    withhold_standard_streams();
    command.env(START_AGAIN, "1").stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    let outside_job =
        command.creation_flags(patchbay_process::CREATE_NO_WINDOW | CREATE_BREAKAWAY_FROM_JOB).spawn();
    // A job may forbid leaving it.
    outside_job.or_else(|_| command.creation_flags(patchbay_process::CREATE_NO_WINDOW).spawn())
}

#[cfg(windows)]
const START_AGAIN: &str = "PATCHBAY_START_AGAIN";

/// Starts this program again, if it is only the go-between. Returns whether it has, and so is done.
#[cfg(windows)]
pub fn start_again() -> io::Result<bool> {
    use std::{env, os::windows::process::CommandExt, process};

    if env::var_os(START_AGAIN).is_none() {
        return Ok(false);
    }
    let mut command = process::Command::new(env::current_exe()?);
    command
        .args(env::args_os().skip(1))
        .env_remove(START_AGAIN)
        .creation_flags(patchbay_process::CREATE_NO_WINDOW);
    command.spawn().map(|_| true)
}

/// On Windows a child inherits its parent's streams beside its own. Whoever reads this process's output
/// would then wait for its end until the child exits.
#[cfg(windows)]
#[expect(unsafe_code, reason = "the standard library cannot yet turn inheritance off")]
fn withhold_standard_streams() {
    use std::os::windows::io::{AsHandle, BorrowedHandle};

    const HANDLE_FLAG_INHERIT: u32 = 1;
    // SAFETY: this is its signature in kernel32, and it only sets a flag on a handle.
    unsafe extern "system" {
        safe fn SetHandleInformation(handle: BorrowedHandle, mask: u32, flags: u32) -> i32;
    }
    for handle in [io::stdin().as_handle(), io::stdout().as_handle(), io::stderr().as_handle()] {
        SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0);
    }
}
