//! Which libraries the workspace uses, by its imports and its manifests.

use std::cell::OnceCell;

use patchbay_facts::{Expr, Facts, Kind, Language, ScopeId};
use rustc_hash::FxHashMap;

use crate::{json::parse_json, sources::Sources};

/// What has been found out so far.
#[derive(Default)]
pub(crate) struct Libraries {
    is_used: FxHashMap<(Language, &'static str), bool>,
    /// The name of every package that a `package.json` asks for.
    listed: OnceCell<Vec<String>>,
}

impl Libraries {
    fn listed(&self, sources: &Sources, language: Language) -> &[String] {
        let read = || {
            let mut names = Vec::new();
            for manifest in sources.manifests("package.json").filter_map(|(_, text)| parse_json(text)) {
                let lists = ["dependencies", "devDependencies"]
                    .into_iter()
                    .filter_map(|key| manifest[key].as_object());
                names.extend(lists.flatten().map(|(name, _)| name.clone()));
            }
            names
        };
        if language == Language::TypeScript { self.listed.get_or_init(read) } else { &[] }
    }

    pub fn are_listed(&self, sources: &Sources, language: Language) -> bool {
        !self.listed(sources, language).is_empty()
    }

    pub fn has(&mut self, sources: &Sources, language: Language, library: &'static str) -> bool {
        if let Some(&is_used) = self.is_used.get(&(language, library)) {
            return is_used;
        }
        let is_inside = |path: &str| {
            path.strip_prefix(library)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '/', '\\']))
        };
        let is_imported = || {
            let mut files = sources.files_with_keyword(language, library).into_iter();
            files.any(|file| imported_paths(sources.facts(file)).any(is_inside))
        };
        let is_used = self.listed(sources, language).iter().any(|name| is_inside(name)) || is_imported();
        self.is_used.insert((language, library), is_used);
        is_used
    }
}

/// The path of every import at the top of a file.
fn imported_paths(facts: &Facts) -> impl Iterator<Item = &str> {
    let tops = facts.namespaces.iter().map(|&(body, _)| body).chain([ScopeId::TOP]);
    let declared = tops.flat_map(|scope| facts.bound_in(scope)).map(|&id| &facts[id]);
    let imports = declared.filter(|def| def.kind == Kind::Import).map(|def| def.value);
    imports.chain(facts.stars.iter().map(|star| star.source)).filter_map(|mut node| {
        while let Expr::Member { object, .. } = facts.expr(node) {
            node = object;
        }
        let (Expr::Module(path) | Expr::Name { name: path, .. }) = facts.expr(node) else { return None };
        Some(facts.text(path))
    })
}
