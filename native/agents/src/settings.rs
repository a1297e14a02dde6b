//! Reading an agent's settings files, whatever they hold.

use std::{
    fs,
    path::{Path, PathBuf},
};

use serde_json::Value;

use crate::{Result, ServerFile};

/// A JSON or TOML file. One that is missing is empty.
pub(crate) fn read_settings(file: &Path) -> Result<Value> {
    ServerFile::new(file.to_owned(), &[]).document().map(Value::from)
}

pub(crate) fn strings(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str)
}

/// A folder's files with this extension, in the order of their names.
pub(crate) fn files_in(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let mut files: Vec<_> =
        fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    files.retain(|file| file.extension().is_some_and(|found| found == extension));
    files.sort();
    files
}
