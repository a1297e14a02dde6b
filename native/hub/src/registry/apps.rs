//! MCP Apps: pages that a client shows for a tool's result, and that call their server's tools.
//!
//! An app knows nothing of the hub, so it calls `refresh` and not `charts__refresh`. Some clients look
//! that name up in the list before they pass the call on. So a client that shows apps is also listed
//! those names, marked as being for apps alone, which keeps them from its model.

use std::collections::HashSet;

use patchbay_protocol::{mcp::Era, wire::Object};
use patchbay_upstream::tool::OLD_APP_KEY;

use super::{RegisteredTool, Registry, alias};

impl Registry {
    /// The tools that apps may call, and that are listed by another name than their own.
    pub(crate) fn renamed_app_tools(&self) -> Vec<&RegisteredTool> {
        let servers: Vec<_> =
            self.catalogues().filter(|(_, it)| it.has_app()).map(|(mount, _)| mount.public_name()).collect();
        if servers.is_empty() {
            return Vec::new();
        }
        let is_one = |it: &&RegisteredTool| {
            servers.contains(&it.server()) && it.name != it.tool.name && it.tool.is_for_app()
        };
        self.allowed().filter(is_one).collect()
    }

    /// Adds to a list of tools the names by which apps call theirs.
    pub(crate) fn add_app_names(&self, listing: &mut Vec<Object>, era: Era) {
        let mut taken: HashSet<String> = listing.iter().filter_map(|tool| tool.get("name")).collect();
        for RegisteredTool { tool, .. } in self.renamed_app_tools() {
            if taken.insert(tool.name.clone()) {
                let mut declaration = tool.listing(&tool.name, era);
                declaration
                    .set_meta(&Object::default().with("ui", &Object::default().with("visibility", &["app"])));
                listing.push(declaration);
            }
        }
    }

    /// Points a tool's declaration at its own server's page, where another server has one with that URI.
    pub(super) fn with_routed_app(&self, registered: &RegisteredTool, mut declaration: Object) -> Object {
        let server = registered.server();
        let Some(uri) = &registered.tool.app_uri else { return declaration };
        if self.owner_of(uri).is_some_and(|owner| owner.public_name() == server) {
            return declaration;
        }
        // A page need not be in any list, and then only an alias leads to its server.
        let routed = alias(server, uri);
        let mut meta = declaration.meta();
        if let Some(ui) = meta.get::<Object>("ui") {
            meta.set("ui", &ui.with("resourceUri", &routed));
        }
        if meta.get_raw(OLD_APP_KEY).is_some() {
            meta.set(OLD_APP_KEY, &routed);
        }
        declaration.set_meta(&meta);
        declaration
    }
}
