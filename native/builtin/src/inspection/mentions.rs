//! The `expand_mentions` tool.

use std::{fmt, sync::LazyLock};

use futures_util::{StreamExt, stream};
use indexmap::IndexSet;
use patchbay_config::mention::{is_in_server_name, leading_uri};
use patchbay_hub::router::{Call, Run};
use patchbay_protocol::{
    mcp::CallError,
    wire::{MAX_MESSAGE_BYTES, Object},
};
use patchbay_tool::{Failure, Tool, Toolset};
use regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Inspection;

const MAX_MENTIONS: usize = 100;
const READS_AT_ONCE: usize = 8;
/// The JSON form holds the text twice, once escaped twice, and must still fit in one message.
const MAX_BLOCK_BYTES: usize = MAX_MESSAGE_BYTES / 8;

#[derive(Deserialize, JsonSchema)]
pub(super) struct ExpandMentions {
    /// Any text, with mentions such as `@docs:file:///guide.md`.
    text: String,
}

impl Tool for ExpandMentions {
    const NAME: &str = "expand_mentions";
    const DESCRIPTION: &str = "Append to a text the resources that it mentions as @server:scheme://path.";
    const TOOLSET: Toolset = Toolset::Admin;
    type Answer = Expansion;
}

impl Run<Inspection> for ExpandMentions {
    async fn run(self, _: &Inspection, call: &Call) -> Result<Expansion, Failure> {
        Ok(expand(call, self.text).await)
    }
}

/// A text with the resources that it mentions.
#[derive(Default, Serialize, JsonSchema)]
pub(super) struct Expansion {
    /// The text as it was, followed by one block for each resource.
    text: String,
    resources: Vec<Mention>,
    errors: Vec<Unexpanded>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, JsonSchema)]
struct Mention {
    server: String,
    uri: String,
}

#[derive(Serialize, JsonSchema)]
struct Unexpanded {
    mention: String,
    message: String,
}

async fn expand(call: &Call, text: String) -> Expansion {
    let mut mentions = find(&text);
    let excess = mentions.split_off(mentions.len().min(MAX_MENTIONS));
    let mut reads = stream::iter(mentions).map(|mention| read(call, mention)).buffered(READS_AT_ONCE);
    let mut room = MAX_BLOCK_BYTES;
    let mut expansion = Expansion { text, ..Expansion::default() };
    while let Some((mention, content)) = reads.next().await {
        let fits = |block: String| {
            if block.len() <= room {
                Ok(block)
            } else {
                Err(format!("a text takes at most {} MiB of resources", MAX_BLOCK_BYTES >> 20))
            }
        };
        match content.map(|content| block(&mention, &content)).and_then(fits) {
            Ok(block) => {
                room -= block.len();
                expansion.text += &block;
                expansion.resources.push(mention);
            }
            Err(message) => {
                expansion.errors.push(Unexpanded { mention: mention.to_string(), message });
            }
        }
    }
    if let Some(first) = excess.first() {
        let message =
            format!("a text takes at most {MAX_MENTIONS} mentions, so this one and all after it are left");
        expansion.errors.push(Unexpanded { mention: first.to_string(), message });
    }
    expansion
}

async fn read(call: &Call, mention: Mention) -> (Mention, Result<String, String>) {
    let content = match call.read_from(&mention.server, &mention.uri).await {
        Ok(result) => Ok(content_of(&Object::parse(&result).unwrap_or_default(), &mention.uri)),
        Err(CallError::Protocol(error)) => Err(error.to_string()),
        Err(CallError::Failure(failure)) => Err(failure.message),
    };
    (mention, content)
}

fn content_of(result: &Object, uri: &str) -> String {
    let render = |part: &Object| {
        part.get("text").unwrap_or_else(|| {
            let kind = part.get("mimeType").unwrap_or_else(|| "application/octet-stream".to_owned());
            format!("[binary {kind} {}]", part.get("uri").unwrap_or_else(|| uri.to_owned()))
        })
    };
    result.get::<Vec<Object>>("contents").iter().flatten().map(render).collect::<Vec<_>>().join("\n")
}

fn block(Mention { server, uri }: &Mention, content: &str) -> String {
    static TAG: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?i-u)<(\s*/?\s*mcp-resource)").expect("the pattern is fixed"));
    // A mention ends before a quote or an angle bracket, so its parts cannot leave their attributes.
    let content = TAG.replace_all(content, "&lt;$1");
    format!("\n\n<mcp-resource server=\"{server}\" uri=\"{uri}\">\n{content}\n</mcp-resource>")
}

/// Each mention once, in order, up to the first that is too many.
fn find(text: &str) -> IndexSet<Mention> {
    let mut mentions = IndexSet::new();
    let mut resume_at = 0;
    for (at, _) in text.match_indices('@') {
        // After a word it is an address, as in `me@host:ssh://…`.
        if at < resume_at || text[..at].ends_with(|char: char| char.is_ascii_alphanumeric() || char == '_') {
            continue;
        }
        let rest = &text[at + 1..];
        let (server, rest) = rest.split_at(rest.find(|char| !is_in_server_name(char)).unwrap_or(rest.len()));
        let Some(rest) = rest.strip_prefix(':').filter(|_| !server.is_empty()) else { continue };
        let after_scheme =
            rest.trim_start_matches(|char: char| char.is_ascii_alphanumeric() || "+.-".contains(char));
        if !rest.starts_with(|char: char| char.is_ascii_alphabetic()) || !after_scheme.starts_with("://") {
            continue;
        }
        let uri = leading_uri(rest);
        resume_at = text.len() - rest.len() + uri.len();
        mentions.insert(Mention { server: server.into(), uri: uri.into() });
        if mentions.len() > MAX_MENTIONS {
            break;
        }
    }
    mentions
}

impl fmt::Display for Mention {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "@{}:{}", self.server, self.uri)
    }
}

impl fmt::Display for Expansion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)?;
        self.errors
            .iter()
            .try_for_each(|error| write!(f, "\n\nNot expanded: {}: {}", error.mention, error.message))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mentions(text: &str) -> Vec<String> {
        find(text).iter().map(|mention| format!("{} {}", mention.server, mention.uri)).collect()
    }

    #[test]
    fn a_mention_is_told_from_what_surrounds_it() {
        for (text, expected) in [
            ("see @docs:file:///a.md.", &["docs file:///a.md"][..]),
            ("(@a:x://Foo_(bar)), `@b:y://1?q=2`!", &["a x://Foo_(bar)", "b y://1?q=2"]),
            ("@a:x://1,@a:x://2 and again @a:x://1", &["a x://1", "a x://2"]),
            ("[it](@my-db.2:pg://u/@b:y://z)", &["my-db.2 pg://u/@b:y://z"]),
            ("me@example.com, @user:pass, me@host:ssh://x, @:x://1, @a:://1", &[]),
        ] {
            assert_eq!(mentions(text), expected, "{text}");
        }
    }

    #[test]
    fn no_text_or_content_can_open_or_close_a_block() {
        const PIECES: [&str; 12] =
            ["@", "a", ":", "x://", "é", "\"", "<", "/", "mcp-resource>", "</MCP-Resource >", " ", ")"];
        let mut random = fastrand::Rng::with_seed(7);
        let mut blocks = 0;
        for _ in 0..5000 {
            let noise: String = (0..random.usize(..12)).map(|_| PIECES[random.usize(..12)]).collect();
            for mention in find(&format!("{noise} @a:x://{noise}")) {
                let block = block(&mention, &noise).to_lowercase();
                assert_eq!(
                    block.matches("<mcp-resource").count() + block.matches("</mcp-resource").count(),
                    2
                );
                assert_eq!(block.lines().nth(2).unwrap().matches('"').count(), 4, "{block}");
                blocks += 1;
            }
        }
        assert!(blocks >= 5000);
    }
}
