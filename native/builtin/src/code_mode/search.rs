//! The `search_tools` tool.

use std::fmt;

use patchbay_hub::{
    callers::Context,
    registry::Registry,
    router::{Call, Run},
};
use patchbay_tool::{Failure, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{CodeMode, ranking::rank};
use crate::declarations::{one_line, signatures};

const DEFAULT_LIMIT: usize = 5;
const MAX_INSTRUCTIONS_BYTES: usize = 64 << 10;
const MAX_DESCRIPTION_CHARS: usize = 240;

#[derive(Deserialize, JsonSchema)]
pub(super) struct SearchTools {
    /// A few words, or a server's name.
    query: String,
    #[schemars(range(min = 1, max = 10_000))]
    limit: Option<usize>,
}

impl Tool for SearchTools {
    const NAME: &str = "search_tools";
    const DESCRIPTION: &str =
        "Find tools of any server, listed or not, by what they do. Gives TypeScript signatures.";
    type Answer = Found;
}

impl Run<CodeMode> for SearchTools {
    async fn run(self, _: &CodeMode, call: &Call) -> Result<Found, Failure> {
        search(&*call.complete_registry().await, call.context(), &self)
    }
}

/// The tools that match, best first.
#[derive(Serialize, JsonSchema)]
pub(super) struct Found {
    total: usize,
    truncated: bool,
    tools: Vec<Match>,
    /// The types that their signatures name.
    types: Vec<String>,
    /// Those of a server that the query names, and of any other here that the client has not had in full.
    instructions: Vec<Instructions>,
}

#[derive(Serialize, JsonSchema)]
struct Instructions {
    server: String,
    text: String,
}

#[derive(Serialize, JsonSchema)]
struct Match {
    name: String,
    server: String,
    description: String,
    /// In TypeScript, as a script calls it.
    signature: String,
}

fn search(
    registry: &Registry,
    caller: &Context,
    SearchTools { query, limit }: &SearchTools,
) -> Result<Found, Failure> {
    let ranked = rank(query, registry.allowed().collect()).ok_or_else(|| {
        Failure::invalid_argument("query", "it has no word").fix("Say what the tool should do.")
    })?;
    let best = &ranked[..limit.unwrap_or(DEFAULT_LIMIT).min(ranked.len())];
    let (signatures, types) = signatures(best.iter().copied());
    let mut tools = Vec::new();
    for (registered, signature) in best.iter().zip(signatures) {
        let description = one_line(&registered.tool.description(), MAX_DESCRIPTION_CHARS);
        tools.push(Match {
            name: registered.name.clone(),
            server: registered.server().to_owned(),
            description,
            signature,
        });
    }
    let instructions = instructions(registry, caller, query, &tools);
    Ok(Found { total: ranked.len(), truncated: ranked.len() > best.len(), tools, types, instructions })
}

fn instructions(registry: &Registry, caller: &Context, query: &str, tools: &[Match]) -> Vec<Instructions> {
    let mut given = caller.instructed_by.lock();
    let mut found = Vec::new();
    for (mount, catalogue) in registry.catalogues().filter(|(mount, _)| !mount.is_own()) {
        let server = mount.public_name();
        let text = catalogue.info.instructions.as_deref().unwrap_or_default().trim();
        let is_named = query
            .split_whitespace()
            .chain([query.trim()])
            .any(|word| word.trim_matches('`').eq_ignore_ascii_case(server));
        let is_news = tools.iter().any(|tool| tool.server == server) && !given.contains(server);
        if !text.is_empty() && (is_named || is_news) {
            given.insert(server.to_owned());
            found.push(Instructions {
                server: server.to_owned(),
                text: text[..text.floor_char_boundary(MAX_INSTRUCTIONS_BYTES)].to_owned(),
            });
        }
    }
    found
}

impl fmt::Display for Found {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for tool in &self.tools {
            writeln!(f, "// {}: {}\n{}", tool.name, tool.description, tool.signature)?;
        }
        self.types.iter().try_for_each(|definition| writeln!(f, "{definition}"))?;
        for Instructions { server, text } in &self.instructions {
            writeln!(f, "\n# The server {server}\n{text}\n")?;
        }
        match (self.total, self.truncated) {
            (0, _) => f.write_str("No tool matches. Try other words; `status` lists the servers."),
            (total, true) => write!(f, "{} of {total}; add words, or raise `limit`.", self.tools.len()),
            _ => Ok(()),
        }
    }
}
