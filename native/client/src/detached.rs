//! Starting a process that outlives this one.

use std::{io, process::Stdio};

use process_wrap::tokio::CommandWrap;
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    process::Command,
};

/// Returns the first line that it prints, which is empty if it ends without one.
pub async fn spawn(mut command: Command) -> io::Result<String> {
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut command = CommandWrap::from(command);
    #[cfg(unix)]
    command.wrap(process_wrap::tokio::ProcessSession);
    #[cfg(windows)]
    command.wrap(process_wrap::tokio::CreationFlags(patchbay_process::CREATE_NO_WINDOW));
    #[cfg(windows)]
    withhold_standard_streams();
    let mut child = command.spawn()?;

    let mut line = String::new();
    if let Some(stdout) = child.stdout().take() {
        BufReader::new(stdout).read_line(&mut line).await?;
    }
    // Reaps it if it ends before this process does.
    tokio::spawn(async move { child.inner_mut().wait().await });
    Ok(line)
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
