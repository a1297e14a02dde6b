//! The options that every command takes, and the workspace and hub that they lead to.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::{
    Args,
    builder::{OsStringValueParser, TypedValueParser},
};
use patchbay_client::{Connection, Launcher, installation, proxy::Route};
use patchbay_config::{Home, Workspace};
use patchbay_protocol::{Error, control::LogRecord};

use crate::terminal;

#[derive(Args)]
#[command(next_help_heading = "Global options")]
pub struct Options {
    /// The project's folder [default: the nearest one upward with .git or .patchbay.json]
    #[arg(long, global = true, value_name = "DIR", value_parser = OsStringValueParser::new().map(PathBuf::from))]
    workspace: Option<PathBuf>,
    /// Print the result as JSON
    #[arg(long, global = true)]
    pub json: bool,
    /// Log requests, times, cache use and errors to stderr
    #[arg(long, short, global = true)]
    pub verbose: bool,
}

impl Options {
    pub fn workspace(&self) -> Result<Workspace> {
        let home = Home::from_env()?;
        Ok(match &self.workspace {
            Some(folder) => Workspace::at(folder, home)?,
            None => Workspace::containing(&working_folder()?, home)?,
        })
    }

    pub fn launcher(&self) -> Result<Launcher> {
        let workspace = self.workspace()?;
        Ok(Launcher { binary: installation::own_binary(workspace.home())?, workspace })
    }

    /// The user's own servers can be managed from anywhere, the home folder included.
    pub fn launcher_anywhere(&self) -> Result<Launcher> {
        match self.launcher() {
            Err(error) if matches!(error.downcast_ref(), Some(Error::NotAWorkspace { .. })) => {
                let home = Home::from_env()?;
                Ok(Launcher { binary: installation::own_binary(&home)?, workspace: Workspace::vacant(home)? })
            }
            launcher => launcher,
        }
    }

    /// For the workspace's config, or else for the user's.
    pub fn launcher_for_config(&self, project: bool) -> Result<Launcher> {
        if project { self.launcher() } else { self.launcher_anywhere() }
    }

    /// The workspace named, else the working folder's, else the default route. Also whether that is only a guess.
    pub fn route(&self, default_route: bool) -> Result<(Route, bool)> {
        let home = Home::from_env()?;
        let binary = installation::own_binary(&home)?;
        // An editor with no folder open leaves `${workspaceFolder}` as it is, or makes it empty.
        let is_given =
            |folder: &&PathBuf| !folder.as_os_str().is_empty() && !folder.to_string_lossy().starts_with("${");
        let (workspace, is_guess) = match (self.workspace.as_ref().filter(is_given), default_route) {
            (Some(_), true) => {
                bail!("--workspace and --default-route each choose a workspace; give one of them")
            }
            (Some(folder), false) => match Workspace::at(&with_home_expanded(folder), home.clone()) {
                Err(Error::NotAWorkspace { path, .. }) if Workspace::is_root_or_home(&path) => (None, true),
                workspace => (Some(workspace?), false),
            },
            (None, true) => (None, false),
            (None, false) => {
                let workspace = Workspace::of_client_in(&working_folder()?, home.clone())?;
                let is_guess = !workspace.as_ref().is_some_and(Workspace::is_marked);
                (workspace, is_guess)
            }
        };
        let route = match workspace {
            Some(workspace) => Route::Workspace(Launcher { workspace, binary }),
            None => Route::Default { home, binary },
        };
        Ok((route, is_guess))
    }

    /// Connects to the workspace's hub, starting one if need be.
    pub async fn connect(&self) -> Result<Connection> {
        Ok(Connection::open(&self.launcher()?, self.on_log()).await?)
    }

    /// The same, in a folder that need not be a workspace.
    pub async fn connect_anywhere(&self) -> Result<Connection> {
        Ok(Connection::open(&self.launcher_anywhere()?, self.on_log()).await?)
    }

    pub fn on_log(&self) -> Option<fn(LogRecord)> {
        self.verbose.then_some(terminal::log)
    }
}

fn working_folder() -> Result<PathBuf> {
    std::env::current_dir().context("cannot read the working folder")
}

/// Cursor has written `${workspaceFolder}` with a `~`, and no shell comes between.
fn with_home_expanded(folder: &Path) -> PathBuf {
    match (folder.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => folder.into(),
    }
}
