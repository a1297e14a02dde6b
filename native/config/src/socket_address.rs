//! Where a workspace's hub and its sessions listen.

use std::path::PathBuf;

use patchbay_protocol::Result;

use crate::Workspace;

/// Where the workspace's hub listens.
pub fn of_hub(workspace: &Workspace) -> Result<PathBuf> {
    address_of(workspace, "hub", &workspace.short_name())
}

/// Where the keeper of one of its sessions listens.
pub fn of_session(workspace: &Workspace, id: &str) -> Result<PathBuf> {
    address_of(workspace, id, &format!("{}-{id}", workspace.short_name()))
}

/// `unique_name` is used where the folder is not the workspace's own.
#[cfg(unix)]
fn address_of(workspace: &Workspace, name: &str, unique_name: &str) -> Result<PathBuf> {
    use std::{fs, io, os::unix::fs::MetadataExt};

    use patchbay_files::IoContext;

    use crate::home::create_private_dir;

    /// macOS has room for 104 bytes, the terminator included.
    const MAX_PATH_BYTES: usize = 103;

    let state_dir = workspace.state_dir();
    let path = state_dir.join(format!("{name}.sock"));
    if path.as_os_str().len() <= MAX_PATH_BYTES {
        return Ok(path);
    }
    create_private_dir(&state_dir)?;
    let user = fs::metadata(&state_dir).cannot("read", &state_dir)?.uid();
    let folder = PathBuf::from(format!("/tmp/patchbay-{user}"));
    create_private_dir(&folder)?;
    // Anyone could have made this folder first.
    let found = fs::symlink_metadata(&folder).cannot("read", &folder)?;
    if !found.is_dir() || found.uid() != user || found.mode() & 0o077 != 0 {
        let cause = io::Error::other("it is not private; remove it, or set PATCHBAY_HOME to a shorter path");
        return Ok(Err(cause).cannot("use", folder)?);
    }
    Ok(folder.join(format!("{unique_name}.sock")))
}

#[cfg(windows)]
fn address_of(_: &Workspace, _: &str, unique_name: &str) -> Result<PathBuf> {
    Ok(format!(r"\\.\pipe\patchbay-{unique_name}").into())
}
