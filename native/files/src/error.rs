//! An I/O error that says what was being done, and to which file.
//!
//! The caller names the file as users know it. A wrapper around `std::fs` would name the temporary file
//! that stood in for it.

use std::{
    io,
    path::{Path, PathBuf},
};

/// Reads as "cannot write src/cart.ts: permission denied".
#[derive(Debug, thiserror::Error)]
#[error("cannot {action} {}: {cause}", path.display())]
pub struct FileError {
    action: &'static str,
    path: PathBuf,
    /// What the system said.
    pub cause: io::Error,
}

/// Turns an [`io::Error`] into a [`FileError`].
pub trait IoContext<T> {
    /// `action` is a verb, such as "write".
    fn cannot(self, action: &'static str, path: impl AsRef<Path>) -> Result<T, FileError>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn cannot(self, action: &'static str, path: impl AsRef<Path>) -> Result<T, FileError> {
        self.map_err(|cause| FileError { action, path: path.as_ref().to_owned(), cause })
    }
}
