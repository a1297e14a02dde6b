//! The tools that list, start and stop sessions.

use std::fmt;

use patchbay_hub::router::{Call, Run};
use patchbay_protocol::status::SessionStatus;
use patchbay_tool::{Effect, Failure, Tool, Toolset};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{manager::Sessions, start_options::StartOptions};

#[derive(Deserialize, JsonSchema)]
pub(crate) struct ListSessions {}

impl Tool for ListSessions {
    const NAME: &str = "list_sessions";
    const DESCRIPTION: &str = "The live sessions, and which is active.";
    const TOOLSET: Toolset = Toolset::Admin;
    type Answer = Listing;
}

impl Run<Sessions> for ListSessions {
    async fn run(self, sessions: &Sessions, call: &Call) -> Result<Listing, Failure> {
        Ok(Listing { sessions: sessions.statuses(Some(call.client())) })
    }
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct StartSession {
    /// python, node, jupyter, smalltalk, or a server that is configured as a session.
    kind: String,
    #[serde(flatten)]
    options: StartOptions,
}

impl Tool for StartSession {
    const NAME: &str = "start_session";
    const DESCRIPTION: &str =
        "Start a session that keeps its state. It becomes the active one if there is none.";
    const TOOLSET: Toolset = Toolset::Admin;
    const EFFECT: Effect = Effect::Unbounded;
    type Answer = SessionStatus;
}

impl Run<Sessions> for StartSession {
    const RUNS_CODE: bool = true;

    async fn run(self, sessions: &Sessions, call: &Call) -> Result<SessionStatus, Failure> {
        sessions.start(call, &self.kind, &self.options).await
    }
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct StopSession {
    /// An id, a kind, or "active".
    session: String,
}

impl Tool for StopSession {
    const NAME: &str = "stop_session";
    const DESCRIPTION: &str = "End a session that you started, and with it its state.";
    const TOOLSET: Toolset = Toolset::Admin;
    const EFFECT: Effect = Effect::Destructive;
    type Answer = Listing;
}

impl Run<Sessions> for StopSession {
    async fn run(self, sessions: &Sessions, call: &Call) -> Result<Listing, Failure> {
        sessions.stop_session(call, &self.session).await?;
        ListSessions {}.run(sessions, call).await
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Listing {
    sessions: Vec<SessionStatus>,
}

impl fmt::Display for Listing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines: Vec<_> = self.sessions.iter().map(SessionStatus::to_string).collect();
        f.write_str(&if lines.is_empty() { "no sessions".to_owned() } else { lines.join("\n") })
    }
}
