//! Which hub a proxy talks to.

use std::path::{Path, PathBuf};

use patchbay_config::{Home, Workspace, socket_address};
use patchbay_files::IoContext;
use patchbay_protocol::{
    Result,
    socket::{self, ClientStream},
};

use crate::{Launcher, default_route::DefaultRoute};

/// Where a proxy finds its hub.
pub enum Route {
    /// The workspace's hub, started if there is none.
    Workspace(Launcher),
    /// The hub of whichever workspace has the [`DefaultRoute`] when a request arrives.
    Default { home: Home, binary: PathBuf },
    /// Whatever listens on this socket.
    Socket(PathBuf),
}

impl Route {
    pub(super) fn home(&self) -> Option<&Home> {
        match self {
            Self::Workspace(launcher) => Some(launcher.workspace.home()),
            Self::Default { home, .. } => Some(home),
            Self::Socket(_) => None,
        }
    }
}

/// Where a [`Route`] leads at present.
pub(super) struct Destination {
    address: PathBuf,
    launcher: Option<Launcher>,
    can_move: bool,
}

/// Remembers, for a client of the default route, where its earlier answers came from.
///
/// After reading in project A and being moved to B, a client would edit B with what it learnt in A.
/// So each hub is told of the move, until one has refused a write for it.
#[derive(Default)]
pub(super) struct WorkspaceTrail {
    has_called_here: bool,
    moved_from: Option<PathBuf>,
}

impl WorkspaceTrail {
    pub fn note_call(&mut self) {
        self.has_called_here = true;
    }

    pub fn note_told(&mut self) {
        self.moved_from = None;
    }

    fn leave(&mut self, workspace: &Workspace) {
        if std::mem::take(&mut self.has_called_here) && !workspace.is_vacant() {
            self.moved_from = Some(workspace.root().into());
        }
    }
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
        Ok(Self { address: socket_address::of_hub(&launcher.workspace)?, launcher: Some(launcher), can_move })
    }

    pub fn address(&self) -> &Path {
        &self.address
    }

    pub fn can_move(&self) -> bool {
        self.can_move
    }

    /// Moves to where the default route leads now. Returns whether that is somewhere else.
    pub fn follow(&mut self, trail: &mut WorkspaceTrail) -> bool {
        let Some(Launcher { workspace, binary }) = self.launcher.as_ref().filter(|_| self.can_move) else {
            return false;
        };
        let next = Self::of(Route::Default { home: workspace.home().clone(), binary: binary.clone() });
        let Some(next) = next.ok().filter(|next| next.address != self.address) else { return false };
        trail.leave(workspace);
        *self = next;
        true
    }

    /// Moves to the workspace of the first of a client's roots, unless it is in one of them. Returns whether it has moved.
    pub fn enter(&mut self, roots: &[PathBuf], trail: &mut WorkspaceTrail) -> bool {
        let Some(Launcher { workspace: here, binary }) = self.launcher.clone() else { return false };
        let workspaces: Vec<_> = roots
            .iter()
            .filter_map(|root| Workspace::of_client_in(root, here.home().clone()).ok().flatten())
            .collect();
        let Some(chosen) = workspaces.iter().find(|it| it.root() == here.root()).or(workspaces.first())
        else {
            return false;
        };
        let Ok(next) = Self::of(Route::Workspace(Launcher { workspace: chosen.clone(), binary })) else {
            return false;
        };
        let has_moved = next.address != self.address;
        if has_moved {
            trail.leave(&here);
        }
        *self = next;
        has_moved
    }

    /// Where the client last worked, if that is another project than this and it has not been told.
    pub fn moved_from(&self, trail: &WorkspaceTrail) -> Option<PathBuf> {
        let here = &self.launcher.as_ref()?.workspace;
        trail.moved_from.clone().filter(|before| before != here.root() && !here.is_vacant())
    }

    /// Connects, starting a hub if the route allows it.
    pub async fn connect(&self) -> Result<ClientStream> {
        match &self.launcher {
            Some(launcher) => launcher.connect().await,
            None => Ok(socket::connect(&self.address).await.cannot("connect to", &self.address)?),
        }
    }
}
