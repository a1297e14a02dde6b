//! The results that running code got only part of. Without a notice, its own answer would look complete.

use indexmap::IndexMap;
use patchbay_protocol::wire::Object;
use serde_json::value::RawValue;

#[derive(Default)]
pub(super) struct CutResults(Vec<Cut>);

struct Cut {
    tool: String,
    /// The `nextCursor` that leads to the rest, as JSON.
    cursor: Option<String>,
    total: Option<u64>,
}

impl CutResults {
    /// Takes one call that succeeded.
    pub fn note(&mut self, tool: &str, arguments: &Object, value: &RawValue) {
        let is_continued = |cut: &Cut| {
            cut.tool == tool
                && arguments.fields().any(|(_, value)| cut.cursor.as_deref() == Some(value.get()))
        };
        if let Some(at) = self.0.iter().position(is_continued) {
            self.0.remove(at);
        }
        if !value.get().contains("\"truncated\":true") && !value.get().contains("\"nextCursor\":\"") {
            return;
        }
        let Some(result) = Object::parse(value) else { return };
        let has_more = result.get::<String>("nextCursor").is_some_and(|cursor| !cursor.is_empty());
        if has_more || result.get("truncated") == Some(true) {
            let cursor = result.get_raw("nextCursor").filter(|_| has_more).map(|it| it.get().to_owned());
            self.0.push(Cut { tool: tool.into(), cursor, total: result.get("total") });
        }
    }

    /// One for each tool.
    pub fn notices(&self) -> Vec<String> {
        let mut by_tool: IndexMap<&str, Vec<&Cut>> = IndexMap::new();
        for cut in &self.0 {
            by_tool.entry(&cut.tool).or_default().push(cut);
        }
        let describe = |(tool, cuts): (&str, Vec<&Cut>)| {
            let which = match cuts[..] {
                [Cut { total: Some(total), .. }] => {
                    format!("A result of `{tool}` was cut short of its {total} items")
                }
                [_] => format!("A result of `{tool}` was cut short"),
                _ => format!("{} results of `{tool}` were cut short", cuts.len()),
            };
            let remedy = match cuts[0].cursor {
                Some(_) => "Pass `nextCursor` back until there is none.",
                None => "Raise its limit, or ask for less.",
            };
            format!("{which}, and the code did not read the rest. {remedy}")
        };
        by_tool.into_iter().map(describe).collect()
    }
}
