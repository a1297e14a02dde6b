//! Nuxt imports what some folders export into every file of the application.

use patchbay_facts::{Language, ScopeId};

use super::Framework;
use crate::paths::{self, ancestors, join};
use crate::resolve::names::NameUse;
use crate::resolve::{Resolution, Resolver};

pub(super) static FRAMEWORK: Framework = Framework {
    global: |resolver, used| resolver.auto_imported(used),
    ..Framework::new(Language::TypeScript, &["nuxt"])
};

const IMPORTED_FOLDERS: [&str; 5] = ["composables", "utils", "stores", "shared/utils", "shared/types"];

impl Resolver<'_> {
    /// The nearest folder counts, since `server/utils` is for the server alone.
    fn auto_imported(&mut self, used: NameUse) -> Option<Resolution> {
        let sources = self.sources;
        let above = ancestors(sources.folder(used.node.file));
        for folder in above.flat_map(|folder| IMPORTED_FOLDERS.map(|name| join(folder, name))) {
            let is_imported = |path: &str| {
                paths::parent(path) == folder
                    || paths::stem(path) == "index"
                    || folder.ends_with("server/utils")
            };
            for file in sources.ids_under(&folder).filter(|&file| is_imported(sources.path(file))) {
                let found = self.module_member(
                    file,
                    ScopeId::TOP,
                    used.name,
                    used.namespaces,
                    &mut Default::default(),
                );
                if found.has_defs() {
                    return Some(found);
                }
            }
        }
        None
    }
}
