//! Whether an agent on stdio still runs.
//!
//! After a hub has restarted, a proxy connects again only for its agent's next request. So an agent
//! that is not connected may still be running. Each proxy holds a lock for as long as it runs.

use std::{fs, path::PathBuf, time::Duration};

use patchbay_config::{
    Home,
    home::{Lock, create_private_dir, entries},
};
use patchbay_protocol::Result;

/// A file that is younger may be about to be locked.
const TIME_TO_LOCK: Duration = Duration::from_secs(60);

pub(crate) struct Alive {
    file: PathBuf,
    _lock: Lock,
}

impl Alive {
    pub fn announce(home: &Home, key: &str) -> Result<Self> {
        create_private_dir(&folder(home))?;
        let file = folder(home).join(key);
        Ok(Self { _lock: Lock::wait_for(&file)?, file })
    }
}

impl Drop for Alive {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.file);
    }
}

pub fn is_alive(home: &Home, key: &str) -> bool {
    key.chars().all(|char| char.is_ascii_alphanumeric()) && Lock::is_held(&folder(home).join(key))
}

/// Removes the files of proxies that were killed.
pub fn sweep(home: &Home) {
    for file in entries(&folder(home)) {
        let age = file.metadata().and_then(|it| it.modified()).ok().and_then(|time| time.elapsed().ok());
        if age.is_some_and(|age| age > TIME_TO_LOCK) && !Lock::is_held(&file) {
            let _ = fs::remove_file(file);
        }
    }
}

/// Its name is a common one, so it goes only if it holds nothing but the empty files that proxies make.
pub(crate) fn remove_folder(home: &Home) {
    let is_lock = |file: &PathBuf| file.metadata().is_ok_and(|it| it.is_file() && it.len() == 0);
    if entries(&folder(home)).all(|file| is_lock(&file)) {
        let _ = fs::remove_dir_all(folder(home));
    }
}

fn folder(home: &Home) -> PathBuf {
    home.path().join("agents")
}
