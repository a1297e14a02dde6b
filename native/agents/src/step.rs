//! What an agent tells `patchbay hook`, and the form in which it takes an answer.

use std::path::PathBuf;

use serde_json::Value;

use crate::{Agent, profile::Hooks};

/// The start of an agent's session, or a use of a tool that may have changed files.
pub struct Step {
    pub session: String,
    pub is_start: bool,
    /// Where the agent works, if it says.
    pub folder: Option<PathBuf>,
    /// The files that changed, each absolute or relative to `folder`. With none, any may have.
    pub files: Vec<PathBuf>,
    event: String,
    hooks: &'static Hooks,
}

impl Step {
    /// `None` if it is of no concern. `event` replaces the one in the payload.
    pub fn read(agent: Agent, sent: &Value, event: Option<String>) -> Option<Self> {
        let hooks = agent.profile().hooks.as_ref()?;
        let payload = (hooks.read)(sent)?;
        let event = event.or(payload.event)?;
        let is_start = event.eq_ignore_ascii_case(hooks.start_event);
        let follows_tool = hooks.step_events.iter().any(|known| event.eq_ignore_ascii_case(known));
        // Some agents ignore matchers, and run the hook after every tool.
        let may_write = payload.tool.is_none_or(|tool| hooks.tools.contains(&tool.as_str()));
        (is_start || follows_tool && may_write).then(|| Self {
            session: format!("{agent} {}", payload.session),
            is_start,
            folder: payload.folder,
            files: payload.files,
            event,
            hooks,
        })
    }

    /// What to print, so that `text` is in the model's next request.
    pub fn reply(&self, text: &str) -> Value {
        (self.hooks.reply)(&self.event, text)
    }
}
