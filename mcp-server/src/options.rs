//! The options that every command takes, and the workspace and hub that they lead to.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use clap::Args;
use patchbay_client::{Connection, Launcher, installation, proxy::Route};
use patchbay_config::{Home, Workspace};
use patchbay_protocol::control::LogRecord;

use crate::terminal;

#[derive(Args)]
#[command(next_help_heading = "Global options")]
pub struct Options {
    /// The project's folder [default: the nearest one upward with .git or .patchbay.json]
    #[arg(long, global = true, value_name = "DIR")]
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

    /// The workspace named, else the working folder's, else the default route.
    pub fn route(&self, default_route: bool) -> Result<Route> {
        let home = Home::from_env()?;
        let binary = installation::own_binary(&home)?;
        let workspace = match (&self.workspace, default_route) {
            (Some(_), true) => {
                bail!("--workspace and --default-route each choose a workspace; give one of them")
            }
            (Some(_), false) => Some(self.workspace()?),
            (None, true) => None,
            (None, false) => Workspace::of_client_in(&working_folder()?, home.clone())?,
        };
        Ok(match workspace {
            Some(workspace) => Route::Workspace(Launcher { workspace, binary }),
            None => Route::Default { home, binary },
        })
    }

    /// Connects to the workspace's hub, starting one if need be.
    pub async fn connect(&self) -> Result<Connection> {
        Ok(Connection::open(&self.launcher()?, self.on_log()).await?)
    }

    pub fn on_log(&self) -> Option<fn(LogRecord)> {
        self.verbose.then_some(terminal::log)
    }
}

fn working_folder() -> Result<PathBuf> {
    std::env::current_dir().context("cannot read the working folder")
}
