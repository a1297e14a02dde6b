//! Whether the user has chosen to run programs in a workspace.
//!
//! An entry such as `npx -y PACKAGE` or `python -m MODULE` runs whatever its folder holds under that
//! name. So until the user trusts a workspace, commands that only look try their servers elsewhere.

use std::{fs, path::PathBuf};

use patchbay_protocol::Result;

use crate::{
    Workspace,
    home::{create_private_dir, write_private},
};

fn marker(workspace: &Workspace) -> PathBuf {
    workspace.state_dir().join("trusted")
}

pub fn is_trusted(workspace: &Workspace) -> bool {
    workspace.is_vacant() || marker(workspace).exists()
}

/// Returns whether the workspace was not trusted before.
pub fn grant(workspace: &Workspace) -> Result<bool> {
    if is_trusted(workspace) {
        return Ok(false);
    }
    create_private_dir(&workspace.state_dir())?;
    write_private(&marker(workspace), b"").map(|()| true)
}

/// Returns whether the workspace was trusted before.
pub fn revoke(workspace: &Workspace) -> bool {
    fs::remove_file(marker(workspace)).is_ok()
}

/// Stands for the workspace while it is not trusted.
pub fn empty_folder(workspace: &Workspace) -> Result<PathBuf> {
    let folder = workspace.state_dir().join("trial");
    create_private_dir(&folder).map(|()| folder)
}
