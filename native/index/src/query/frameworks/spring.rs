//! Spring's controllers.

use patchbay_facts::{Expr, Language, Name};

use super::Framework;
use crate::query::Query;
use crate::query::routes::method_named;
use crate::query::routes::routers::{Declaration, Router, Routing};
use crate::sources::{FileId, NodeRef};

pub(super) static FRAMEWORK: Framework =
    Framework { routes: Some(routes), ..Framework::new(Language::Java, &["org.springframework"]) };

const MAPPINGS: [&str; 6] =
    ["RequestMapping", "GetMapping", "PostMapping", "PutMapping", "PatchMapping", "DeleteMapping"];

fn routes(query: &mut Query, files: &[FileId], routing: &mut Routing) {
    let sources = query.sources;
    for (&file, mapping) in
        query.naming_any(files, &MAPPINGS).iter().flat_map(|file| MAPPINGS.map(|mapping| (file, mapping)))
    {
        let facts = sources.facts(file);
        for (id, _) in facts.spellings_of(Name::new(mapping)) {
            // An annotation is a tuple of its type and its arguments, or in Kotlin a call.
            let annotation = sources.parent(file.node(id));
            let Some(def) = query.decorated_at(file, facts[id].pos).filter(|_| annotation.id.is_some())
            else {
                continue;
            };
            let written = sources
                .keyed(annotation, "method")
                .map_or(mapping.trim_end_matches("Mapping"), |it| sources.last_name(it));
            for path in paths_of(query, annotation) {
                if sources.def(def).kind.has_members() {
                    routing.mount(Some(Router::Held(def)), None, &path);
                } else {
                    let router = Some(Router::Held(query.owner(def)));
                    routing.declarations.push(Declaration {
                        router,
                        ..Declaration::new(method_named(written), &path, def, file)
                    });
                }
            }
        }
    }
}

fn paths_of(query: &mut Query, annotation: NodeRef) -> Vec<String> {
    let sources = query.sources;
    let first = usize::from(sources.callee(annotation).is_none());
    let Some(value) =
        sources.argument(annotation, first, "value").or_else(|| sources.keyed(annotation, "path"))
    else {
        return vec![String::new()];
    };
    let values = if let Expr::Tuple(_) = sources.expr(value) { sources.operands(value) } else { vec![value] };
    values.into_iter().filter_map(|value| query.constant_text(Some(value))).collect()
}
