//! Which hub a proxy talks to.

use std::path::{Path, PathBuf};

use crate::{
    Home, Launcher,
    default_route::DefaultRoute,
    endpoint::socket::{self, ClientStream},
    error::{IoContext, Result},
};

/// Where a proxy finds its hub.
pub enum Route {
    /// The workspace's hub, started if there is none.
    Workspace(Launcher),
    /// The hub of whichever workspace has the [`DefaultRoute`] when a request arrives.
    Default { home: Home, binary: PathBuf },
    /// Whatever listens on this socket.
    Socket(PathBuf),
}

/// Where a [`Route`] leads at present.
pub(super) struct Destination {
    address: PathBuf,
    launcher: Option<Launcher>,
    can_move: bool,
}

impl Destination {
    pub fn of(route: Route) -> Result<Self> {
        let (launcher, can_move) = match route {
            Route::Socket(address) => return Ok(Self { address, launcher: None, can_move: false }),
            Route::Workspace(launcher) => (launcher, false),
            Route::Default { home, binary } => {
                (Launcher { workspace: DefaultRoute::now(&home).workspace(&home)?, binary }, true)
            }
        };
        Ok(Self { address: socket::address(&launcher.workspace)?, launcher: Some(launcher), can_move })
    }

    pub fn address(&self) -> &Path {
        &self.address
    }

    pub fn can_move(&self) -> bool {
        self.can_move
    }

    /// Moves to where the default route leads now. Returns whether that is somewhere else.
    pub fn follow(&mut self) -> bool {
        let Some(Launcher { workspace, binary }) = self.launcher.as_ref().filter(|_| self.can_move) else {
            return false;
        };
        let next = Self::of(Route::Default { home: workspace.home().clone(), binary: binary.clone() });
        next.ok().filter(|next| next.address != self.address).map(|next| *self = next).is_some()
    }

    /// Connects, starting a hub if the route allows it.
    pub async fn connect(&self) -> Result<ClientStream> {
        match &self.launcher {
            Some(launcher) => launcher.connect_for_agent().await,
            None => socket::connect(&self.address).await.cannot("connect to", &self.address),
        }
    }
}
