//! Adds to a variable that may already have a value, such as `NODE_OPTIONS` or `PYTHONPATH`.
//!
//! This is how a reporter or a debugger gets into processes that the project's own commands start.

use std::{
    env::{self, JoinPathsError},
    path::{Path, PathBuf},
};

use patchbay_process::Environment;

/// Sets a variable. One that may carry a reporter or a debugger keeps what it has, and `value` takes precedence.
pub(crate) fn set_or_add(environment: &mut Environment, name: &str, value: &str) {
    if matches!(name, "NODE_OPTIONS" | "RUBYOPT") {
        return append_options(environment, name, value);
    }
    let earlier = environment.insert(name.into(), value.into());
    if let Some(earlier) = earlier.filter(|_| matches!(name, "PYTHONPATH" | "RUBYLIB")) {
        append_folder(environment, name, &earlier.to_string_lossy());
    }
}

/// For a variable that holds options, separated by spaces.
pub fn append_options(environment: &mut Environment, name: &str, options: &str) {
    let value = environment.entry(name.into()).or_default();
    if !value.is_empty() {
        value.push(" ");
    }
    value.push(options);
}

/// For a search path: `folder` is searched last.
pub(crate) fn append_folder(environment: &mut Environment, name: &str, folder: &str) {
    let value = environment.entry(name.into()).or_default();
    if !value.is_empty() {
        value.push(if cfg!(windows) { ";" } else { ":" });
    }
    value.push(folder);
}

/// For a search path: `folder` is searched first. The name may be in any case, as Windows has `Path`.
pub fn prepend_folder(
    environment: &mut Environment,
    name: &str,
    folder: &Path,
) -> Result<(), JoinPathsError> {
    let known = environment.keys().find(|it| it.eq_ignore_ascii_case(name)).cloned();
    let value = environment.entry(known.unwrap_or(name.into())).or_default();
    let others = env::split_paths(value).filter(|it| *it != PathBuf::new());
    *value = env::join_paths([folder.to_owned()].into_iter().chain(others))?;
    Ok(())
}
