//! The lock that gives a workspace one hub, and the file that says whose it is.

use std::{
    fs::{self, File, TryLockError},
    path::PathBuf,
};

use serde::{Deserialize, Serialize};

use crate::{
    Workspace,
    error::{Error, IoContext, Result},
    home::{create_private_dir, open_private, read_state, write_state},
    status::Owner,
};

const FORMAT: u32 = 1;

/// Proof that this process serves the workspace.
///
/// The lock is the truth: the system releases it when a process dies, so a killed hub leaves
/// nothing to clean up. The owner file only describes the holder, and may be stale.
pub(crate) struct Ownership {
    owner_file: PathBuf,
    lock: File,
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
        let path = lock_file(workspace);
        let lock = open_private(&path)?;
        match lock.try_lock() {
            Ok(()) => Ok(Self { owner_file: owner_file(workspace), lock }),
            Err(TryLockError::WouldBlock) => Err(Error::Owned { owner: describe_owner(workspace) }),
            Err(TryLockError::Error(error)) => Err(error).cannot("lock", path),
        }
    }

    /// Looking holds the lock for an instant, so whoever fails to acquire it should try again.
    pub fn is_held(workspace: &Workspace) -> bool {
        File::open(lock_file(workspace))
            .is_ok_and(|lock| matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)))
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
        // Closing is not enough while another thread is between `fork` and `exec`.
        let _ = self.lock.unlock();
    }
}

fn lock_file(workspace: &Workspace) -> PathBuf {
    workspace.state_dir().join("lock")
}

fn owner_file(workspace: &Workspace) -> PathBuf {
    workspace.state_dir().join("owner.json")
}

pub(crate) fn recorded_owner(workspace: &Workspace) -> Option<Owner> {
    read_state::<OwnerFile>(&owner_file(workspace)).map(|file| file.owner)
}

pub(crate) fn describe_owner(workspace: &Workspace) -> String {
    recorded_owner(workspace).map_or_else(|| "another hub".into(), |owner| owner.to_string())
}
