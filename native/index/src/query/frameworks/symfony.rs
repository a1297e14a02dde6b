//! Symfony's `#[Route]` attributes, and what it and Doctrine find by folder.

use patchbay_facts::Language;

use super::Framework;
use crate::query::Query;
use crate::query::routes::method_named;
use crate::query::routes::routers::{Declaration, Router, Routing};
use crate::sources::FileId;

pub(super) static FRAMEWORK: Framework = Framework {
    is_always_imported: true,
    loads: &["migrations/*.php", "src/Kernel.php", "src/DataFixtures/**/*.php"],
    // Forms call an entity's accessors, and Doctrine names its table after it.
    relies_on_name: |query, def| query.sources.path(def.file).contains("src/Entity/"),
    routes: Some(routes),
    ..Framework::new(Language::Php, &["Symfony"])
};

fn routes(query: &mut Query, files: &[FileId], routing: &mut Routing) {
    let sources = query.sources;
    for call in query.calls_in(files, &["Route"]) {
        let Some(def) = query.decorated_by(call) else { continue };
        let path = query.prefix_text(sources.argument(call, 0, "path"));
        let handler = if query.is_class(def) { query.method_of(def, "__invoke") } else { Some(def) };
        let Some(handler) = handler else {
            routing.mount(Some(Router::Held(def)), None, &path);
            continue;
        };
        let mut methods: Vec<_> =
            query.strings_of(sources.keyed(call, "methods")).into_iter().map(method_named).collect();
        if methods.is_empty() {
            methods.push(None);
        }
        let name = query.constant_text(sources.argument(call, 1, "name"));
        for method in methods {
            let router = Some(Router::Held(query.owner(def)));
            routing.declarations.push(Declaration {
                router,
                name: name.clone(),
                ..Declaration::new(method, &path, handler, call.file)
            });
        }
    }
}
