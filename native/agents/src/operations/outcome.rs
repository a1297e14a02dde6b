//! What was done to one entry. One file's failure never stops the work on the others.

use std::{fmt, path::PathBuf};

use serde::Serialize;

use crate::{Agent, Result, ServerFile};

#[derive(Clone, Debug, Serialize)]
pub struct Outcome {
    pub agent: Agent,
    pub file: PathBuf,
    /// The entry's name in that file.
    pub server: String,
    pub effect: Effect,
    /// Why it was skipped or failed, or what to know about it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Effect {
    Registered,
    Updated,
    Unchanged,
    Unregistered,
    Hooked,
    Unhooked,
    Imported,
    Moved,
    /// It was copied, and stays in the agent's file until the user has signed in to it or approved it.
    Waiting,
    HandedBack,
    Skipped,
    Failed,
}

impl Outcome {
    pub(crate) fn of(agent: Agent, file: &ServerFile, server: &str, result: Result<Effect>) -> Self {
        let (effect, detail) = match result {
            Ok(effect) => (effect, None),
            Err(error) => (Effect::Failed, Some(error.to_string())),
        };
        Self { agent, file: file.path().into(), server: server.to_owned(), effect, detail }
    }

    pub(crate) fn noting(self, note: Option<String>) -> Self {
        Self { detail: self.detail.or(note), ..self }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (server, file) = (&self.server, self.file.display());
        write!(f, "{}: ", self.agent.title())?;
        match self.effect {
            Effect::Registered => write!(f, "registered in {file}"),
            Effect::Updated => write!(f, "updated the entry in {file}"),
            Effect::Unchanged => write!(f, "nothing to change for {server} in {file}"),
            Effect::Unregistered => write!(f, "removed from {file}"),
            Effect::Hooked => write!(f, "added hooks to {file}"),
            Effect::Unhooked => write!(f, "removed the hooks from {file}"),
            Effect::Imported => write!(f, "imported {server} from {file}"),
            Effect::Moved => write!(f, "moved {server} out of {file}"),
            Effect::Waiting => write!(f, "copied {server}, and left it in {file} for now"),
            Effect::HandedBack => write!(f, "handed {server} back to {file}"),
            Effect::Skipped => write!(f, "skipped {server}"),
            Effect::Failed => write!(f, "failed"),
        }?;
        self.detail.iter().try_for_each(|detail| write!(f, ": {detail}"))
    }
}
