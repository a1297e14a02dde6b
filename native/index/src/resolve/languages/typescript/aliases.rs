//! The aliases that bundlers' configurations and import maps give to the workspace's folders.
//!
//! A configuration is a program, and is not run. In `alias: { "@ui": path.resolve(__dirname, "src", "ui") }`,
//! the strings of the value are joined, which is what nearly every such expression does with them.

use std::rc::Rc;

use patchbay_facts::{Expr, Name, Role};

use crate::{
    json::parse_json,
    paths::{self, ancestors, join},
    resolve::Resolver,
    sources::{FileId, NodeRef, Sources},
};

/// What a specifier starts with, and the path that stands for that.
pub(super) type Aliases = [(String, String)];

const IMPORT_MAPS: [&str; 3] = ["deno.json", "deno.jsonc", "import_map.json"];

impl Resolver<'_> {
    /// Where the configurations above `folder` say that `specifier` may be, the nearest first.
    pub(super) fn bundler_paths(&mut self, folder: &str, specifier: &str) -> Vec<String> {
        let mut found = Vec::new();
        for folder in ancestors(folder) {
            let read = || read_aliases(self.sources, folder);
            let aliases =
                self.memo.languages.typescript.aliases.entry(folder.to_owned()).or_insert_with(read);
            for (alias, path) in aliases.iter() {
                let rest = specifier
                    .strip_prefix(alias.as_str())
                    .filter(|rest| rest.is_empty() || rest.starts_with('/'));
                found.extend(rest.map(|rest| join(path, rest)));
            }
        }
        found
    }
}

fn read_aliases(sources: &Sources, folder: &str) -> Rc<Aliases> {
    let mut written = Vec::new();
    for map in IMPORT_MAPS.iter().filter_map(|name| parse_json(sources.manifest(&join(folder, name))?)) {
        for (alias, target) in map["imports"].as_object().into_iter().flatten() {
            written.extend(
                target.as_str().filter(|it| it.starts_with('.')).map(|it| (alias.clone(), it.to_owned())),
            );
        }
    }
    for file in sources
        .ids_directly_in(folder)
        .filter(|&file| paths::file_name(sources.path(file)).contains(".config."))
    {
        written.extend(configured_aliases(sources, file));
    }
    let trim = |text: &str| text.trim_end_matches(['$', '*']).trim_end_matches('/').to_owned();
    let mut aliases: Vec<_> =
        written.iter().map(|(alias, path)| (trim(alias), join(folder, &trim(path)))).collect();
    aliases.sort_by_key(|(alias, _)| std::cmp::Reverse(alias.len()));
    aliases.into()
}

/// The entries of each `alias`, which is an object or a list of `{ find, replacement }`.
fn configured_aliases(sources: &Sources, file: FileId) -> Vec<(String, String)> {
    let facts = sources.facts(file);
    let mut aliases = Vec::new();
    for (id, role) in facts.spellings_of(Name::of("alias")) {
        let (Expr::Key { value, .. }, Role::Write) = (facts.expr(id), role) else { continue };
        for entry in sources.operands(file.node(value)) {
            let (alias, target) = match sources.expr(entry) {
                Expr::Key { value, .. } => (Some(sources.last_name(entry)), Some(entry.with(value))),
                _ => (
                    sources.keyed(entry, "find").and_then(|it| sources.string(it)),
                    sources.keyed(entry, "replacement"),
                ),
            };
            let parts = target.map(|target| strings_of(sources, target)).unwrap_or_default();
            aliases
                .extend(alias.filter(|_| !parts.is_empty()).map(|alias| (alias.to_owned(), parts.join("/"))));
        }
    }
    aliases
}

fn strings_of(sources: &Sources, node: NodeRef) -> Vec<&str> {
    match (sources.string(node), sources.qualifier(node)) {
        (Some(text), _) => vec![text],
        // As in `new URL("./src", import.meta.url).pathname`.
        (_, Some(object)) => strings_of(sources, object),
        _ => sources.operands(node).into_iter().flat_map(|operand| strings_of(sources, operand)).collect(),
    }
}
