//! OpenCode's `permission.read` and `permission.edit`.
//!
//! Each is one action for all files, or an object from pattern to action in which the last match
//! wins: `{"*": "allow", "keys/*": "deny"}`. Its `*` also matches `/`.

use std::path::Path;

use serde_json::{Map, Value};

use super::{
    rules::{Access, Rules},
    sources::{Format, Source},
};
use crate::{Places, agents::opencode};

pub(super) fn sources(places: &Places, working_folder: &Path) -> Vec<Source> {
    let mut sources = Vec::new();
    for name in ["opencode.json", "opencode.jsonc"] {
        sources.push(Source {
            file: opencode::folder(places).join(name),
            format: Format::OpenCode { base: working_folder.to_owned() },
        });
        for folder in working_folder.ancestors() {
            sources.push(Source {
                file: folder.join(name),
                format: Format::OpenCode { base: folder.to_owned() },
            });
        }
    }
    sources
}

pub(super) fn add_rules(rules: &mut Rules, settings: &Map<String, Value>, base: &Path) -> Result<(), String> {
    for (key, access) in [("read", Access::Read), ("edit", Access::Edit)] {
        let mut lines = Vec::new();
        match settings.get("permission").and_then(|permission| permission.get(key)) {
            Some(Value::Object(actions)) => {
                for (pattern, action) in actions {
                    let negation = if action == "deny" { "" } else { "!" };
                    let any_depth = if pattern.starts_with("*/") { "*" } else { "" };
                    let all_below = if pattern.ends_with("/*") { "*" } else { "" };
                    lines.push(format!("{negation}{any_depth}{pattern}{all_below}"));
                }
            }
            Some(action) if action == "deny" => lines.push("*".to_owned()),
            _ => continue,
        }
        // Only files are matched, so that a later pattern can allow one in any folder.
        lines.push("!*/".to_owned());
        rules.add(access, base, &lines)?;
    }
    Ok(())
}
