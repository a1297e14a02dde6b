//! What one server offers, kept as it was sent, and remembered so that it need not run to be listed.

mod cache;

use std::{
    collections::HashSet,
    hash::{DefaultHasher, Hash, Hasher},
    sync::Arc,
    time::Duration,
};

use patchbay_config::{entry::DeclaredServer, names::printable};
use patchbay_protocol::{
    mcp::method,
    wire::{MAX_MESSAGE_BYTES, Object, RpcError, raw},
};
use rmcp::model::ErrorCode;
use serde::{Deserialize, Serialize};
use tokio::time::timeout;

pub(crate) use self::cache::CatalogueCache;
use crate::{
    session::{Dialect, Outgoing, ServerInfo, UpstreamError, UpstreamSession},
    tool::Tool,
};

const MAX_PAGES: usize = 1000;
/// Leaves room in one message for the other servers' lists.
const MAX_LIST_BYTES: usize = MAX_MESSAGE_BYTES / 4;
/// A server's tools do not wait longer than this for its other lists.
const OPTIONAL_LIST_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Catalogue {
    pub info: ServerInfo,
    pub tools: Vec<Arc<Tool>>,
    pub resources: Vec<Entry>,
    pub templates: Vec<Entry>,
    pub prompts: Vec<Entry>,
    /// About the tools that were mended or withheld.
    pub warnings: Vec<String>,
    /// Why each tool that cannot be offered is left out, by its name.
    pub withheld: Vec<(String, String)>,
    digest: u64,
}

/// A resource, template or prompt.
#[derive(Clone)]
pub struct Entry {
    /// Its URI, URI template or name.
    pub key: String,
    pub declaration: Object,
}

/// A server's lists as it sent them.
#[derive(Serialize, Deserialize)]
pub struct Listing {
    info: ServerInfo,
    tools: Vec<Object>,
    resources: Vec<Object>,
    templates: Vec<Object>,
    prompts: Vec<Object>,
}

impl Listing {
    pub async fn fetch(session: &UpstreamSession) -> Result<Self, UpstreamError> {
        let offered = async |capability, method, field| {
            if session.info.offers(capability) { list(session, method, field).await } else { Ok(Vec::new()) }
        };
        let optional = async |capability, method, field| {
            let listed = timeout(OPTIONAL_LIST_TIMEOUT, offered(capability, method, field)).await;
            listed.ok().and_then(Result::ok).unwrap_or_default()
        };
        let (tools, resources, templates, prompts) = tokio::join!(
            offered("tools", method::LIST_TOOLS, "tools"),
            optional("resources", method::LIST_RESOURCES, "resources"),
            optional("resources", method::LIST_TEMPLATES, "resourceTemplates"),
            optional("prompts", method::LIST_PROMPTS, "prompts"),
        );
        let tools = match tools {
            Err(fault) if fault.rpc().and_then(RpcError::code) == Some(ErrorCode::METHOD_NOT_FOUND) => {
                Vec::new()
            }
            tools => tools?,
        };
        Ok(Self { info: session.info.clone(), tools, resources, templates, prompts })
    }
}

async fn list(
    session: &UpstreamSession,
    method: &'static str,
    field: &str,
) -> Result<Vec<Object>, UpstreamError> {
    let mut entries = Vec::new();
    let mut cursors = HashSet::new();
    let mut bytes = 0;
    let mut params = Object::default();
    while cursors.len() < MAX_PAGES && bytes < MAX_LIST_BYTES {
        let page = session.request(Outgoing::new(method, params)).await?;
        bytes += page.get().len();
        let page = Object::parse(&page).unwrap_or_default();
        let declarations: Vec<patchbay_protocol::wire::Raw> = page.get(field).unwrap_or_default();
        entries.extend(declarations.iter().filter_map(|declaration| Object::parse(declaration)));
        // Some servers' cursors go round in a circle.
        let is_new = |cursor: &String| cursors.insert(cursor.clone());
        let Some(cursor) = page.get("nextCursor").filter(is_new) else { break };
        params = Object::default().with("cursor", &cursor);
    }
    Ok(entries)
}

impl Catalogue {
    fn new(listing: Listing, digest: u64, declared: Option<&DeclaredServer>) -> Self {
        let mut tools = Vec::new();
        let mut warnings = Vec::new();
        let mut withheld = Vec::new();
        let over_http =
            listing.info.dialect == Dialect::Stateless && declared.is_some_and(|it| it.entry.url.is_some());
        for Entry { key, declaration } in entries(listing.tools, "name") {
            let shown = printable(&key);
            let tool = match declared {
                Some(_) => Tool::foreign(key, declaration, over_http),
                None => Ok((Tool::own(key, declaration), Vec::new())),
            };
            match tool {
                Ok((tool, mended)) => {
                    warnings.extend(
                        (!mended.is_empty()).then(|| format!("`{shown}` is mended: {}", mended.join("; "))),
                    );
                    tools.push(Arc::new(tool));
                }
                Err(why) => {
                    warnings.push(format!("`{shown}` is withheld: {why}"));
                    withheld.push((shown, why));
                }
            }
        }
        Self {
            info: listing.info,
            tools,
            resources: named(entries(listing.resources, "uri")),
            templates: named(entries(listing.templates, "uriTemplate")),
            prompts: entries(listing.prompts, "name"),
            warnings,
            withheld,
            digest,
        }
    }

    /// Of what the hub answers itself.
    pub fn builtin(
        tools: Vec<Object>,
        resources: Vec<Object>,
        templates: Vec<Object>,
        prompts: Vec<Object>,
    ) -> Self {
        Self::new(Listing { info: ServerInfo::default(), tools, resources, templates, prompts }, 0, None)
    }

    pub fn has_prompt(&self, name: &str) -> bool {
        self.prompts.iter().any(|prompt| prompt.key == name)
    }

    /// Whether it has an MCP App: a page that the client shows, and that calls the server's tools.
    pub fn has_app(&self) -> bool {
        self.tools.iter().any(|tool| tool.app_uri.is_some())
    }

    /// How surely `uri` is this server's: it is listed, or begins like a template. Higher is surer.
    pub fn claim_on(&self, uri: &str) -> Option<usize> {
        let fixed_start = |template: &'_ Entry| template.key.find('{').unwrap_or(template.key.len());
        let fits = |template: &Entry| {
            Some(fixed_start(template)).filter(|end| uri.starts_with(&template.key[..*end]))
        };
        if self.resources.iter().chain(&self.templates).any(|entry| entry.key == uri) {
            Some(usize::MAX)
        } else {
            self.templates.iter().filter_map(fits).max()
        }
    }
}

/// The first declaration with each key. One that has none is of no use.
fn entries(declarations: Vec<Object>, key: &str) -> Vec<Entry> {
    let mut seen = HashSet::new();
    let keyed = declarations
        .into_iter()
        .filter_map(|declaration| Some(Entry { key: declaration.get(key)?, declaration }));
    keyed.filter(|entry| seen.insert(entry.key.clone())).collect()
}

/// Clients reject a whole list over one resource without a name.
fn named(mut entries: Vec<Entry>) -> Vec<Entry> {
    for entry in entries.iter_mut().filter(|entry| entry.declaration.get::<String>("name").is_none()) {
        entry.declaration.set("name", &entry.key);
    }
    entries
}

pub fn digest(value: &impl Serialize) -> u64 {
    let mut hasher = DefaultHasher::new();
    raw(value).get().hash(&mut hasher);
    hasher.finish()
}
