//! What can go wrong with a config file.

use std::{io, path::PathBuf};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Each message names the cause and, where there is one, the fix.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot {action} {}: {cause}", file.display())]
    Io { action: &'static str, file: PathBuf, cause: io::Error },
    #[error("{} was left as it is: {reason}", file.display())]
    Refused { file: PathBuf, reason: String },
    #[error("cannot find your home folder; set HOME")]
    NoHome,
}

impl Error {
    pub(crate) fn refused(file: impl Into<PathBuf>, reason: impl Into<String>) -> Self {
        Self::Refused { file: file.into(), reason: reason.into() }
    }

    pub(crate) fn cannot(action: &'static str, file: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io { action, file: file.into(), cause }
    }
}
