//! What one server offers, kept as it was sent.

use std::sync::Arc;

use rmcp::model::JsonObject;

use crate::{
    protocol::{HANDSHAKE_REVISION, Identity, method},
    registry::Tool,
    wire::{Link, LinkError, Notification, Object},
};

/// Ends the listing of a server whose cursors go round in a circle.
const MAX_PAGES: usize = 100;

#[derive(Default)]
pub(crate) struct Catalogue {
    pub instructions: Option<String>,
    pub capabilities: Vec<String>,
    pub tools: Vec<Arc<Tool>>,
    pub resources: Vec<Entry>,
    pub templates: Vec<Entry>,
    pub prompts: Vec<Entry>,
}

/// A resource, template or prompt.
pub(crate) struct Entry {
    /// Its URI, URI template or name.
    pub key: String,
    pub declaration: Object,
}

impl Catalogue {
    /// Shakes hands with a server and reads its lists.
    pub async fn fetch(link: &Link) -> Result<Self, LinkError> {
        let hello = Object::default()
            .with("protocolVersion", HANDSHAKE_REVISION)
            .with("capabilities", &Object::default())
            .with("clientInfo", &Identity::patchbay());
        let welcome =
            Object::parse(&link.request(method::INITIALIZE, hello, None).await?).unwrap_or_default();
        link.notify(&Notification::new(method::INITIALIZED, &Object::default()));

        let capabilities: JsonObject = welcome.get("capabilities").unwrap_or_default();
        let offered = async |capability, method, field, key| match capabilities.contains_key(capability) {
            true => list(link, method, field, key).await,
            false => Ok(Vec::new()),
        };
        let (tools, resources, templates, prompts) = tokio::join!(
            offered("tools", method::LIST_TOOLS, "tools", "name"),
            offered("resources", method::LIST_RESOURCES, "resources", "uri"),
            offered("resources", method::LIST_TEMPLATES, "resourceTemplates", "uriTemplate"),
            offered("prompts", method::LIST_PROMPTS, "prompts", "name"),
        );
        Ok(Self {
            instructions: welcome.get("instructions"),
            capabilities: capabilities.keys().cloned().collect(),
            tools: tools?.into_iter().map(|tool| Arc::new(Tool::new(tool.key, tool.declaration))).collect(),
            resources: resources.unwrap_or_default(),
            templates: templates.unwrap_or_default(),
            prompts: prompts.unwrap_or_default(),
        })
    }

    pub fn has_resource(&self, uri: &str) -> bool {
        let fixed_start = |template: &'_ Entry| template.key.find('{').unwrap_or(template.key.len());
        self.resources.iter().any(|resource| resource.key == uri)
            || self.templates.iter().any(|template| uri.starts_with(&template.key[..fixed_start(template)]))
    }
}

async fn list(link: &Link, method: &str, field: &str, key: &str) -> Result<Vec<Entry>, LinkError> {
    let mut entries = Vec::new();
    let mut params = Object::default();
    for _ in 0..MAX_PAGES {
        let page = Object::parse(&link.request(method, params, None).await?).unwrap_or_default();
        let declarations: Vec<Object> = page.get(field).unwrap_or_default();
        entries.extend(
            declarations
                .into_iter()
                .filter_map(|declaration| Some(Entry { key: declaration.get(key)?, declaration })),
        );
        let Some(cursor) = page.get::<String>("nextCursor") else { break };
        params = Object::default().with("cursor", &cursor);
    }
    Ok(entries)
}
