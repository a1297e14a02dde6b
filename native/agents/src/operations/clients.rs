//! What every operation starts from. Each adds its methods in its own file.

use std::path::PathBuf;

use crate::Places;

/// The agents of one user.
pub struct Clients {
    pub places: Places,
    /// Patchbay's home folder.
    pub home: PathBuf,
    /// The program that entries name.
    pub binary: PathBuf,
}
