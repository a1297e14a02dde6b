//! Files that an answer rests on, and that no watch covers: they are ignored, or outside the workspace.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Mutex,
};

use crate::{lock::locked, stamp::Stamp};

#[derive(Default)]
pub(crate) struct Consulted(Mutex<BTreeMap<PathBuf, Option<Stamp>>>);

impl Consulted {
    /// Remembers the state of `path`, which need not exist. Call it before reading the file.
    pub fn note(&self, path: &Path) {
        let mut stamps = locked(&self.0);
        stamps.entry(path.to_owned()).or_insert_with(|| Stamp::of_file(path));
    }

    pub fn paths(&self) -> Vec<PathBuf> {
        locked(&self.0).keys().cloned().collect()
    }

    pub fn has_changed(&self) -> bool {
        let stamps = locked(&self.0);
        stamps.iter().any(|(path, stamp)| Stamp::of_file(path) != *stamp)
    }
}
