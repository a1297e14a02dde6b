//! Which libraries the workspace uses, by its imports and its manifests.

use std::collections::BTreeSet;

use patchbay_facts::{Expr, Kind, Language, ScopeId};

use crate::resolve::parse_json;
use crate::sources::Sources;

/// The path of every import at the top of a file, and the name of every package that a `package.json` asks for.
pub(crate) struct Libraries {
    paths: BTreeSet<(Language, String)>,
    /// The languages whose manifests were read, and list dependencies.
    listed: BTreeSet<Language>,
}

impl Libraries {
    pub fn of(sources: &Sources) -> Self {
        let mut paths = rustc_hash::FxHashSet::default();
        for file in sources.ids() {
            let facts = sources.facts(file);
            let tops = facts.namespaces.iter().map(|&(body, _)| body).chain([ScopeId::TOP]);
            let declared = tops.flat_map(|scope| facts.bound_in(scope)).map(|&id| &facts[id]);
            let imports = declared.filter(|def| def.kind == Kind::Import);
            for mut node in imports.map(|def| def.value).chain(facts.stars.iter().map(|star| star.source)) {
                while let Expr::Member { object, .. } = facts.expr(node) {
                    node = object;
                }
                if let Expr::Module(path) | Expr::Name { name: path, .. } = facts.expr(node) {
                    paths.insert((sources.language(file).family(), facts.text(path)));
                }
            }
        }
        let mut all: BTreeSet<_> =
            paths.into_iter().map(|(language, path)| (language, path.to_owned())).collect();
        let mut listed = BTreeSet::new();
        for manifest in sources.manifests("package.json").filter_map(|(_, text)| parse_json(text)) {
            let lists =
                ["dependencies", "devDependencies"].into_iter().filter_map(|key| manifest[key].as_object());
            for (name, _) in lists.flatten() {
                all.insert((Language::TypeScript, name.clone()));
                listed.insert(Language::TypeScript);
            }
        }
        Self { paths: all, listed }
    }

    pub fn are_listed(&self, language: Language) -> bool {
        self.listed.contains(&language)
    }

    /// Whether the library, or something inside it, is imported or asked for.
    pub fn has(&self, language: Language, library: &str) -> bool {
        let later = self.paths.range((language, library.to_owned())..);
        let mut rests =
            later.map_while(|(other, path)| path.strip_prefix(library).filter(|_| *other == language));
        rests.any(|rest| rest.is_empty() || rest.starts_with(['.', '/', '\\']))
    }
}
