//! Finding the tool that an MCP App means by a bare name. See [`registry`](crate::registry) for how they are listed.

use patchbay_config::names::quoted;
use patchbay_tool::{ErrorCode, Failure};

use super::Call;
use crate::registry::RegisteredTool;

impl Call {
    pub(super) fn note_open_app(&self, server: &str) {
        if !self.context().capabilities().is_some_and(|it| it.shows_apps()) {
            return;
        }
        let mut open = self.context().open_apps.lock();
        open.shift_remove(server);
        open.insert(server.to_owned());
    }

    /// The listed name of the tool that an app means by `name`. `None` if the name is not an app's.
    ///
    /// A call does not say which app it comes from. So of several servers with such a tool, those count
    /// whose apps the client has opened. A read then goes to the latest, and a write is refused.
    pub(super) fn app_tool_named(&self, name: &str) -> Result<Option<String>, Failure> {
        let registry = self.registry();
        let toolsets = self.client().toolsets.as_ref().unwrap_or(&registry.config.toolsets);
        let of_same_name = registry.tools.get(name);
        // Patchbay's unlisted tools give way: an app's `abort` must not undo the user's edits.
        let is_listed =
            |it: &RegisteredTool| it.tool.toolset.is_none_or(|toolset| toolsets.contains(toolset));
        if self.is_nested() || of_same_name.is_some_and(is_listed) {
            return Ok(None);
        }
        let mut candidates = registry.renamed_app_tools();
        candidates.retain(|it| it.tool.name == name);

        let open = self.context().open_apps.lock();
        let opened_at = |it: &RegisteredTool| open.get_index_of(it.server());
        let has_open = !open.is_empty();
        if has_open || of_same_name.is_some() {
            candidates.retain(|it| opened_at(it).is_some());
        }
        candidates.sort_by_key(|it| opened_at(it));
        match candidates[..] {
            [] => Ok(None),
            [only] => Ok(Some(only.name.clone())),
            [.., latest] if has_open && latest.tool.read_only => Ok(Some(latest.name.clone())),
            _ => {
                let names = quoted(candidates.iter().map(|it| it.name.as_str()), " or ");
                Err(Failure::new(
                    ErrorCode::Conflict,
                    format!("`{name}` may mean {names}, so it was not run"),
                )
                .fix("Call it by its full name, or use one of these servers' apps in each conversation."))
            }
        }
    }
}
