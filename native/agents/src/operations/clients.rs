//! What every operation starts from. Each adds its methods in its own file.

use std::path::{Path, PathBuf};

use crate::Places;

/// The agents of one user.
pub struct Clients {
    pub places: Places,
    /// Patchbay's home folder.
    pub home: PathBuf,
    /// The program that entries name.
    pub binary: PathBuf,
}

impl Clients {
    /// Patchbay's home folder, if an agent has to be told where it is.
    pub(crate) fn unusual_home(&self) -> Option<&Path> {
        Some(self.home.as_path()).filter(|home| *home != self.places.home.join(".patchbay"))
    }
}
