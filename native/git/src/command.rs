//! Runs git so that it only reads.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::{Error, Result};

/// Git sets these for its hooks. They would point every command at that hook's repository.
const REPOSITORY_VARIABLES: [&str; 8] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_COMMON_DIR",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_NAMESPACE",
    "GIT_CONFIG",
];

/// Git, run in one folder. Every path that it gives is from that folder, with forward slashes.
#[derive(Clone)]
pub struct Git {
    program: PathBuf,
    pub(crate) folder: PathBuf,
    pub(crate) variables: Vec<(&'static str, OsString)>,
}

impl Git {
    /// Finds git on the PATH, but never inside `workspace`.
    pub fn new(workspace: &Path) -> Result<Self> {
        let environment = std::env::vars_os().collect();
        match patchbay_process::programs("git", &environment, workspace).into_iter().next() {
            Some(program) => Ok(Self { program, folder: workspace.to_owned(), variables: Vec::new() }),
            None => Err(Error::NotInstalled),
        }
    }

    /// The same program, in a folder below this one.
    pub fn in_folder(&self, relative: &str) -> Self {
        Self { program: self.program.clone(), folder: self.folder.join(relative), variables: Vec::new() }
    }

    pub(crate) fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(&self.program);
        command.args(["--no-pager", "--no-optional-locks", "-c", "core.fsmonitor="]).args(arguments);
        // A partial clone would fetch what it lacks, through a program that its configuration names.
        // Versions of git that do not know the first variable are stopped by the second.
        command.env("GIT_NO_LAZY_FETCH", "1").env("GIT_ALLOW_PROTOCOL", "none");
        // Errors are recognised by their English text.
        command.env("LC_ALL", "C");
        for name in REPOSITORY_VARIABLES {
            command.env_remove(name);
        }
        command.envs(self.variables.iter().cloned());
        command.current_dir(&self.folder).stdin(Stdio::null());
        command
    }

    /// What the command prints.
    pub(crate) fn output(&self, arguments: &[&str]) -> Result<String> {
        let output = self.command(arguments).output()?;
        if !output.status.success() {
            return Err(failure(&output.stderr));
        }
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }

    /// For a command that says "no" by exiting with 1.
    pub(crate) fn optional_output(&self, arguments: &[&str]) -> Result<Option<String>> {
        let output = self.command(arguments).output()?;
        match output.status.code() {
            Some(0) => Ok(Some(String::from_utf8_lossy(&output.stdout).trim_end().to_owned())),
            Some(1) => Ok(None),
            _ => Err(failure(&output.stderr)),
        }
    }

    /// Options that switch off every configured filter. A command that reads the working tree needs them.
    pub(crate) fn options_without_filters(&self) -> Result<Vec<String>> {
        let keys = self.optional_output(&["config", "-z", "--name-only", "--get-regexp", r"^filter\."])?;
        let mut options = Vec::new();
        for key in keys.unwrap_or_default().split_terminator('\0') {
            let Some((filter, _)) = key.rsplit_once('.') else { continue };
            // `-c` ends the key at the first `=`. Bytes that are not UTF-8 cannot be passed back either.
            if filter.contains(['=', char::REPLACEMENT_CHARACTER]) {
                return Err(Error::FilterName(filter.to_owned()));
            }
            for setting in ["clean=", "process=", "required=false"] {
                options.extend(["-c".to_owned(), format!("{filter}.{setting}")]);
            }
        }
        Ok(options)
    }
}

pub(crate) fn failure(errors: &[u8]) -> Error {
    let said = String::from_utf8_lossy(errors);
    if said.contains("dubious ownership") {
        Error::Untrusted
    } else if said.contains("not a git repository") {
        Error::NoRepository
    } else {
        Error::Failed(said.lines().last().unwrap_or_default().to_owned())
    }
}
