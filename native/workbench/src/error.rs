//! Why an edit was not made. In every case nothing has changed, unless the message says otherwise.

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The named argument does not fit the code.
    #[error("{1}")]
    Unfit(&'static str, String),
    #[error("the edit would break the syntax at {path}:{line}:{column}: {message}\n  {text}")]
    Syntax { path: String, line: usize, column: usize, message: String, text: String },
    #[error("{0} has unsaved changes in the editor")]
    Unsaved(String),
    #[error("{0} has changed since it was read")]
    Stale(String),
    #[error("{path} has changed since {edit}")]
    Overtaken { path: String, edit: String },
    #[error("{path} has changed since {edit}, in {later} by {author}")]
    Covered { path: String, edit: String, later: String, author: String },
    #[error("{0} exists already")]
    Exists(String),
    #[error("{0} may not be edited: {1}")]
    Forbidden(String, &'static str),
    #[error("{0} may not be edited: {1}")]
    Encoding(String, patchbay_text::Error),
    #[error("no edit `{0}` is pending")]
    NoEdit(String),
    #[error("{0} edits are pending, which is the limit")]
    Full(usize),
    #[error("the journal {0} cannot be read: {1}")]
    Journal(String, String),
    #[error(transparent)]
    Io(#[from] patchbay_files::FileError),
    #[error("cannot take back a half-made edit, which is tried again at the next call ({first}): {second}")]
    HalfMade { first: Box<Error>, second: Box<Error> },
}
