//! The `search_tools` tool.

use std::fmt;

use patchbay_hub::{
    registry::{RegisteredTool, Registry},
    router::{Call, Run},
};
use patchbay_tool::{Failure, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::CodeMode;
use crate::declarations::signatures;

const DEFAULT_LIMIT: usize = 5;
const MAX_DESCRIPTION_CHARS: usize = 240;
const MAX_QUERY_WORDS: usize = 32;
/// What a word counts for in a tool's name, its description, and the names of its arguments.
const WEIGHTS: [f64; 3] = [4.0, 1.5, 1.0];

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
        search(&*call.complete_registry().await, &self)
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
}

#[derive(Serialize, JsonSchema)]
struct Match {
    name: String,
    server: String,
    description: String,
    /// In TypeScript, as a script calls it.
    signature: String,
}

fn search(registry: &Registry, SearchTools { query, limit }: &SearchTools) -> Result<Found, Failure> {
    let wanted = words(query);
    if wanted.is_empty() {
        return Err(Failure::invalid_argument("query", "it has no word").fix("Say what the tool should do."));
    }
    let tools: Vec<_> = registry.allowed().map(|registered| (registered, fields(registered))).collect();
    let mut scores: Vec<_> =
        tools.iter().map(|(registered, _)| if registered.name == *query { 1e6 } else { 0.0 }).collect();
    for word in wanted.iter().take(MAX_QUERY_WORDS) {
        let weights: Vec<f64> = tools.iter().map(|(_, fields)| weight(word, fields)).collect();
        // A word that most tools have says little about any.
        let holders = weights.iter().filter(|weight| **weight > 0.0).count().max(1);
        let rarity = (1.0 + tools.len() as f64 / holders as f64).ln();
        scores.iter_mut().zip(weights).for_each(|(score, weight)| *score += weight * rarity);
    }
    let mut ranked: Vec<_> = scores.into_iter().zip(&tools).filter(|(score, _)| *score > 0.0).collect();
    ranked.sort_by(|(a, (_, a_words)), (b, (_, b_words))| {
        b.total_cmp(a).then(a_words[0].len().cmp(&b_words[0].len()))
    });
    let limit = limit.unwrap_or(DEFAULT_LIMIT);
    let best = || ranked.iter().take(limit).map(|(_, (registered, _))| *registered);
    let (signatures, types) = signatures(best());
    let tools = best().zip(signatures).map(describe).collect();
    Ok(Found { total: ranked.len(), truncated: ranked.len() > limit, tools, types })
}

fn fields(registered: &RegisteredTool) -> [Vec<String>; 3] {
    let schema = registered.tool.input_schema();
    let arguments = schema["properties"].as_object().into_iter().flatten().flat_map(|(name, _)| words(name));
    [
        words(&format!("{} {}", registered.server(), registered.tool.name)),
        words(&description(registered)),
        arguments.collect(),
    ]
}

fn weight(wanted: &str, fields: &[Vec<String>; 3]) -> f64 {
    // Sharing a stem, as `file` does with `files`, counts for a little less.
    let is_akin = |word: &str| {
        word.len().min(wanted.len()) >= 3
            && (word.starts_with(wanted) || word.len() > 3 && wanted.starts_with(word))
    };
    let fit = |word: &String| if word == wanted { 1.0 } else { 0.7 * f64::from(u8::from(is_akin(word))) };
    fields.iter().zip(WEIGHTS).map(|(words, weight)| weight * words.iter().map(fit).fold(0.0, f64::max)).sum()
}

/// In lower case, split at punctuation and at camel humps.
fn words(text: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut after_lower = false;
    for char in text.chars() {
        spaced.extend((after_lower && char.is_uppercase()).then_some(' '));
        spaced.extend(char.to_lowercase());
        after_lower = char.is_lowercase();
    }
    // Both `GitHub` and `github` should find the server of that name.
    let whole =
        text.split_whitespace().filter(|word| word.chars().all(char::is_alphanumeric)).map(str::to_lowercase);
    let parts =
        spaced.split(|char: char| !char.is_alphanumeric()).filter(|word| !word.is_empty()).map(String::from);
    parts.chain(whole).collect::<indexmap::IndexSet<_>>().into_iter().collect()
}

fn description(registered: &RegisteredTool) -> String {
    registered.tool.declaration.get("description").unwrap_or_default()
}

fn describe((registered, signature): (&RegisteredTool, String)) -> Match {
    let mut description = description(registered).split_whitespace().collect::<Vec<_>>().join(" ");
    if let Some((cut, _)) = description.char_indices().nth(MAX_DESCRIPTION_CHARS) {
        description.replace_range(cut.., "…");
    }

    Match { name: registered.name.clone(), server: registered.server().to_owned(), description, signature }
}

impl fmt::Display for Found {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for tool in &self.tools {
            writeln!(f, "// {}: {}\n{}", tool.name, tool.description, tool.signature)?;
        }
        self.types.iter().try_for_each(|definition| writeln!(f, "{definition}"))?;
        match (self.total, self.truncated) {
            (0, _) => f.write_str("No tool matches. Try other words; `status` lists the servers."),
            (total, true) => write!(f, "{} of {total}; add words, or raise `limit`.", self.tools.len()),
            _ => Ok(()),
        }
    }
}
