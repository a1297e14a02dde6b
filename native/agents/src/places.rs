//! The folders that agents' files are found from.

use std::{
    collections::BTreeMap,
    env,
    ffi::OsString,
    path::{Path, PathBuf},
};

use crate::{Error, Result};

#[derive(Clone, Debug)]
pub struct Places {
    pub(crate) home: PathBuf,
    /// `~/.config`, `~/Library/Application Support` or `%APPDATA%`.
    pub(crate) applications: PathBuf,
    /// `~/.config`, on macOS too, or `%APPDATA%`.
    pub(crate) dot_config: PathBuf,
    /// Those of the agents' `path_variables` that are set.
    variables: BTreeMap<&'static str, PathBuf>,
    /// Where the command was run. Its settings may deny tools of the user's own servers.
    pub(crate) working_folder: Option<PathBuf>,
}

impl Places {
    /// The folders of a program whose variables `lookup` gives. Those in `path_variables` are kept for [`Self::variable`].
    pub(crate) fn look_up(
        lookup: &dyn Fn(&str) -> Option<OsString>,
        path_variables: &[&'static str],
    ) -> Result<Self> {
        let variable = |name| lookup(name).map(PathBuf::from).filter(|path| path.is_absolute());
        let home = variable(if cfg!(windows) { "USERPROFILE" } else { "HOME" }).or_else(env::home_dir);
        let mut places = Self::under(&home.ok_or(Error::NoHome)?);
        let moved = variable(if cfg!(windows) { "APPDATA" } else { "XDG_CONFIG_HOME" });
        if let Some(folder) = moved.filter(|_| !cfg!(target_os = "macos")) {
            places.applications = folder.clone();
            places.dot_config = folder;
        }
        for &name in path_variables {
            if let Some(path) = variable(name) {
                places.variables.insert(name, path);
            }
        }
        Ok(places)
    }

    /// The usual folders of a user whose home this is.
    pub fn under(home: &Path) -> Self {
        let dot_config = home.join(if cfg!(windows) { "AppData/Roaming" } else { ".config" });
        let applications = if cfg!(target_os = "macos") {
            home.join("Library/Application Support")
        } else {
            dot_config.clone()
        };
        Self { home: home.into(), applications, dot_config, variables: BTreeMap::new(), working_folder: None }
    }

    /// The path in one of an agent's `path_variables`.
    pub(crate) fn variable(&self, name: &str) -> Option<PathBuf> {
        self.variables.get(name).cloned()
    }
}
