//! Finds the session that a `session` argument stands for, and opens it.

use std::sync::Arc;

use patchbay_hub::router::Call;
use patchbay_tool::Failure;

use crate::{
    kinds::{self, Kind},
    live::LiveSession,
    manager::Sessions,
    roster::{ACTIVE, Viewer},
    start_options::StartOptions,
};

/// What a `session` argument stands for.
pub enum Target {
    Running(Arc<LiveSession>),
    New(Kind),
    /// A notebook whose kernel no session of the caller's has joined yet.
    Notebook(Kind, StartOptions),
}

impl Target {
    pub fn kind(&self) -> &str {
        match self {
            Self::Running(session) => &session.kind,
            Self::New(kind) | Self::Notebook(kind, _) => kind.name(),
        }
    }

    pub fn is_users(&self) -> bool {
        matches!(self, Self::Running(session) if session.is_users())
    }

    pub fn language(&self) -> &str {
        kinds::language_of(self.kind())
    }
}

impl Sessions {
    /// Finds what `name` stands for, and starts nothing.
    pub async fn target(&self, call: &Call, name: &str) -> Result<Target, Failure> {
        let viewer = self.viewer(Some(call.client()));
        if name.ends_with(".ipynb") {
            let options = StartOptions { kernel: Some(name.into()), ..StartOptions::default() };
            if let Some(session) = self.joined(&options, &viewer) {
                return Ok(Target::Running(session));
            }
            let kind = Kind::named(kinds::JUPYTER, &*self.mounts.reload().await)?;
            kind.accepts(&options)?;
            return Ok(Target::Notebook(kind, options));
        }
        let is_id = name.rsplit_once('-').is_some_and(|(_, number)| number.parse::<u32>().is_ok());
        let found = self.roster.lock().of_kind(name, &viewer).cloned();
        let session = match found {
            Some(session) => session,
            None => match Kind::named(name, &*self.mounts.reload().await) {
                Ok(kind) => return Ok(Target::New(kind)),
                Err(_) if name == ACTIVE || is_id => self.roster.lock().find(name, &viewer)?,
                Err(unknown) => return Err(unknown),
            },
        };
        if session.is_lost() {
            self.adopt(&session, &viewer);
            return Err(session.report_loss(call));
        }
        Ok(Target::Running(session))
    }

    /// The viewer's session in the kernel that `options` names.
    fn joined(&self, options: &StartOptions, viewer: &Viewer) -> Option<Arc<LiveSession>> {
        let file = options.kernel_file(self.workspace.root())?;
        let is_it = |it: &&Arc<LiveSession>| !it.is_lost() && it.facts().kernel_file.as_ref() == Some(&file);
        self.roster.lock().visible(viewer).filter(is_it).max_by_key(|it| it.is_users()).cloned()
    }

    /// The session, started if need be, and whether it was.
    pub async fn open(&self, call: &Call, target: Target) -> Result<(Arc<LiveSession>, bool), Failure> {
        let viewer = self.viewer(Some(call.client()));
        let session = match target {
            Target::Running(session) => session,
            Target::New(kind) => {
                let _starting = self.starting.lock().await;
                let started_meanwhile = self.roster.lock().of_kind(kind.name(), &viewer).cloned();
                match started_meanwhile {
                    Some(session) => session,
                    None => return self.launch(call, &kind, &StartOptions::default()).await,
                }
            }
            Target::Notebook(kind, options) => {
                let _starting = self.starting.lock().await;
                match self.joined(&options, &viewer) {
                    Some(session) => session,
                    None => return self.launch(call, &kind, &options).await,
                }
            }
        };
        self.adopt(&session, &viewer);
        Ok((session, false))
    }
}
