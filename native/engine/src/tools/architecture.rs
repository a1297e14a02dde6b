//! `get_architecture`.

use std::{
    cmp::Reverse,
    fmt::{self, Write},
};

use patchbay_engine_core::{
    failures,
    render::{Count, Heading, joined},
};
use patchbay_index::query::{Architecture, Hotspots};
use patchbay_tool::{Failure, Strings, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Context, Run, git, history};

const SHOWN_MODULES: usize = 60;
const SHOWN_DEPENDENCIES: usize = 8;
const SHOWN_ENTRY_POINTS: usize = 20;
/// Mermaid refuses to draw more than 500.
const DRAWN_DEPENDENCIES: usize = 150;

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GetArchitecture {
    /// Folder levels. Default 2.
    #[schemars(range(min = 1, max = 10))]
    depth: Option<usize>,
    #[serde(default)]
    include_external: bool,
    scope: Option<Strings>,
    /// Add a Mermaid diagram.
    #[serde(default)]
    mermaid: bool,
    /// Add the definitions that change most.
    #[serde(default)]
    hotspots: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Answer {
    #[serde(flatten)]
    architecture: Architecture,
    #[serde(skip_serializing_if = "Option::is_none")]
    mermaid: Option<String>,
    #[serde(flatten)]
    hotspots: Option<Hotspots>,
}

impl Tool for GetArchitecture {
    const NAME: &str = "get_architecture";
    const DESCRIPTION: &str =
        "A map of the code: modules, what each imports, cycles, entry points and key symbols.";
    type Answer = Answer;
}

impl Run for GetArchitecture {
    async fn run(self, context: Context<'_>) -> Result<Answer, Failure> {
        let root = context.root.to_owned();
        let answer = move |query: &mut patchbay_index::Query| {
            let scope = failures::scope(query, self.scope.as_ref())?;
            let architecture =
                query.architecture(self.depth.unwrap_or(2).max(1), &scope, self.include_external);
            let hotspots = self.hotspots.then(|| query.hotspots(&patchbay_git::Git::new(&root)?, &scope));
            let hotspots = hotspots.transpose().map_err(git::failure_of("hotspots"))?;
            Ok(Answer { hotspots, mermaid: self.mermaid.then(|| mermaid(&architecture)), architecture })
        };
        context.query(answer).await
    }
}

fn mermaid(architecture: &Architecture) -> String {
    let node = |id: &str| architecture.modules.iter().position(|module| module.id == id).unwrap_or_default();
    let escape = |letter: char| {
        if letter.is_alphanumeric() || "/._-@ ".contains(letter) {
            letter.to_string()
        } else {
            format!("#{};", letter as u32)
        }
    };
    let mut text = String::from("graph LR");
    for (index, module) in architecture.modules.iter().enumerate() {
        write!(text, "\n  m{index}[\"{}\"]", module.id.chars().map(escape).collect::<String>()).ok();
    }
    for dependency in architecture.dependencies.iter().take(DRAWN_DEPENDENCIES) {
        write!(text, "\n  m{} -->|{}| m{}", node(&dependency.from), dependency.weight, node(&dependency.to))
            .ok();
    }
    text
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Architecture { modules, dependencies, cycles, entry_points, key_symbols } = &self.architecture;
        let mut own: Vec<_> = modules.iter().filter(|module| module.path.is_some()).collect();
        write!(f, "{} (files, symbols) → what each imports, by weight", Count(own.len(), "module"))?;
        own.sort_by_key(|module| Reverse(module.symbols));
        let hidden = own.split_off(own.len().min(SHOWN_MODULES)).len();
        own.sort_by_key(|module| &module.id);
        for module in own {
            write!(f, "\n{} ({}, {})", module.id, module.files, module.symbols)?;
            let outgoing: Vec<_> = dependencies.iter().filter(|it| it.from == module.id).collect();
            let more = outgoing
                .len()
                .checked_sub(SHOWN_DEPENDENCIES)
                .filter(|&more| more > 0)
                .map(|more| format!("+{more}"));
            if !outgoing.is_empty() {
                write!(
                    f,
                    " → {}",
                    joined(
                        outgoing
                            .iter()
                            .take(SHOWN_DEPENDENCIES)
                            .map(|it| format!("{} {}", it.to, it.weight))
                            .chain(more),
                        ", "
                    )
                )?;
            }
        }
        if hidden > 0 {
            write!(f, "\n{hidden} smaller modules: narrow by scope, or lower the depth")?;
        }
        cycles.iter().try_for_each(|cycle| {
            write!(f, "\ncycle among {}: {}", cycle.len(), joined(cycle.iter().take(SHOWN_MODULES), ", "))
        })?;
        if !entry_points.is_empty() {
            let more = if entry_points.len() > SHOWN_ENTRY_POINTS { ", …" } else { "" };
            write!(
                f,
                "\nentry points: {}{more}",
                joined(entry_points.iter().take(SHOWN_ENTRY_POINTS), ", ")
            )?;
        }
        if !key_symbols.is_empty() {
            f.write_str("\nkey symbols, by importing files:")?;
        }
        key_symbols
            .iter()
            .try_for_each(|key| write!(f, "\n  {} {}", key.imported_by, Heading(&key.symbol)))?;
        self.hotspots.iter().try_for_each(|hotspots| history::write_hotspots(f, hotspots))?;
        self.mermaid.iter().try_for_each(|diagram| write!(f, "\n```mermaid\n{diagram}\n```"))
    }
}
