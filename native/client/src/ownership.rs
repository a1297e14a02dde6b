//! The lock that gives a workspace one hub, and the file that says whose it is.

use std::{fs, path::PathBuf};

use patchbay_config::{
    Home, Workspace,
    home::{Lock, create_private_dir, entries, read_state, write_state},
};
use patchbay_protocol::{Error, Result, status::Owner};
use serde::{Deserialize, Serialize};

const FORMAT: u32 = 1;
const OWNER_FILE: &str = "owner.json";

/// Proof that this process serves the workspace.
///
/// The lock is the truth: the system releases it when a process dies, so a killed hub leaves
/// nothing to clean up. The owner file only describes the holder, and may be stale.
pub struct Ownership {
    owner_file: PathBuf,
    _lock: Lock,
}

#[derive(Serialize, Deserialize)]
struct OwnerFile {
    format: u32,
    workspace: PathBuf,
    #[serde(flatten)]
    owner: Owner,
}

impl Ownership {
    pub fn acquire(workspace: &Workspace) -> Result<Self> {
        create_private_dir(&workspace.state_dir())?;
        let lock = Lock::try_take(&lock_file(workspace))?
            .ok_or_else(|| Error::Owned { owner: describe_owner(workspace) })?;
        // A killed hub's pid must not be taken for the new holder's.
        let _ = fs::remove_file(owner_file(workspace));
        Ok(Self { owner_file: owner_file(workspace), _lock: lock })
    }

    /// Looking holds the lock for an instant, so whoever fails to acquire it should try again.
    pub fn is_held(workspace: &Workspace) -> bool {
        Lock::is_held(&lock_file(workspace))
    }

    pub fn publish(&self, workspace: &Workspace, owner: Owner) -> Result<()> {
        write_state(
            &self.owner_file,
            &OwnerFile { format: FORMAT, workspace: workspace.root().into(), owner },
        )
    }
}

impl Drop for Ownership {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.owner_file);
    }
}

fn lock_file(workspace: &Workspace) -> PathBuf {
    workspace.state_dir().join("lock")
}

fn owner_file(workspace: &Workspace) -> PathBuf {
    workspace.state_dir().join(OWNER_FILE)
}

pub fn recorded_owner(workspace: &Workspace) -> Option<Owner> {
    read_state::<OwnerFile>(&owner_file(workspace)).map(|file| file.owner)
}

pub fn describe_owner(workspace: &Workspace) -> String {
    recorded_owner(workspace).map_or_else(|| "another hub".into(), |owner| owner.to_string())
}

/// The workspaces that have a hub now, even those whose folder has since been deleted.
pub fn served_workspaces(home: &Home) -> Vec<Workspace> {
    let files =
        entries(&home.workspaces_dir()).filter_map(|state| read_state::<OwnerFile>(&state.join(OWNER_FILE)));
    files.map(|file| Workspace::recorded(file.workspace, home.clone())).filter(Ownership::is_held).collect()
}
