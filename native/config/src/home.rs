//! The folder that holds Patchbay's config, cache and state, and private writes into it.

use std::{
    env,
    fs::{self, TryLockError},
    io,
    path::{Path, PathBuf},
};

use patchbay_files::{Access, IoContext};
use patchbay_protocol::{Error, Result};
use serde::{Serialize, de::DeserializeOwned};

/// In the state folder of a workspace.
pub const JOURNAL_FOLDER: &str = "edits";

/// `~/.patchbay`, or `PATCHBAY_HOME`.
///
/// Every path derives from this alone. Agents pass their servers different environments, so a
/// path that depended on `TMPDIR` or `XDG_RUNTIME_DIR` would give one workspace several hubs.
#[derive(Clone, Debug)]
pub struct Home(PathBuf);

impl Home {
    pub const VARIABLE: &str = "PATCHBAY_HOME";

    pub fn at(path: impl Into<PathBuf>) -> Self {
        Self(path.into())
    }

    pub fn from_env() -> Result<Self> {
        let path = match env::var_os(Self::VARIABLE).filter(|path| !path.is_empty()) {
            Some(path) => PathBuf::from(path),
            None => env::home_dir().ok_or(Error::NoHome)?.join(".patchbay"),
        };
        Ok(std::path::absolute(&path).map(Self).cannot("resolve", path)?)
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn cache_dir(&self) -> PathBuf {
        self.0.join("cache")
    }

    /// Holds a folder of state for each workspace that has had a hub.
    pub fn workspaces_dir(&self) -> PathBuf {
        self.0.join("workspaces")
    }

    /// Holds the files by which each editor window says what it has open.
    pub fn windows_dir(&self) -> PathBuf {
        self.0.join("windows")
    }

    /// The folder of each workspace's edit journal.
    pub fn journal_dirs(&self) -> impl Iterator<Item = PathBuf> {
        entries(&self.workspaces_dir())
            .map(|state| state.join(JOURNAL_FOLDER))
            .filter(|folder| folder.is_dir())
    }

    pub fn config_file(&self) -> PathBuf {
        self.0.join("config.json")
    }
}

/// Creates a folder, and its parents, that only the user can enter.
pub fn create_private_dir(path: &Path) -> Result<()> {
    Ok(patchbay_files::create_private_dir(path).cannot("create", path)?)
}

/// Opens a file that only the user can read, creating it if need be.
pub fn open_private(path: &Path) -> Result<fs::File> {
    Ok(patchbay_files::open_private(path).cannot("open", path)?)
}

/// An exclusive lock on a file, which the system releases if this process dies.
pub struct Lock(fs::File);

impl Lock {
    /// Blocks until the lock is free.
    pub fn wait_for(path: &Path) -> Result<Self> {
        let file = open_private(path)?;
        file.lock().cannot("lock", path)?;
        Ok(Self(file))
    }

    /// `None` if another has the lock.
    pub fn try_take(path: &Path) -> Result<Option<Self>> {
        let file = open_private(path)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self(file))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Ok(Err(error).cannot("lock", path)?),
        }
    }

    /// Looking holds the lock for an instant, so whoever fails to take it should try again.
    pub fn is_held(path: &Path) -> bool {
        fs::File::open(path).is_ok_and(|file| match file.try_lock_shared() {
            Ok(()) => {
                drop(Self(file));
                false
            }
            Err(error) => matches!(error, TryLockError::WouldBlock),
        })
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough while another thread is between `fork` and `exec`.
        let _ = self.0.unlock();
    }
}

/// Replaces a state file in one step, readable by the user alone.
pub fn write_state(path: &Path, state: &impl Serialize) -> Result<()> {
    write_private(path, &serde_json::to_vec_pretty(state).map_err(io::Error::from).cannot("write", path)?)
}

/// Replaces a file in one step, readable by the user alone.
pub fn write_private(path: &Path, bytes: &[u8]) -> Result<()> {
    Ok(patchbay_files::replace(path, bytes, Access::Private).cannot("write", path)?)
}

/// Reads a state file. One that is missing or damaged is `None`, and will be written afresh.
pub fn read_state<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}

/// What a folder holds. One that cannot be read holds nothing.
pub fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}
