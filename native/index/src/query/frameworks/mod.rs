//! What frameworks reach without a use in code: files by their paths, handlers by URLs, fixtures by names.
//!
//! Each framework is a module. What one does to types is in `resolve::frameworks`.

mod aspnet;
mod axum;
mod django;
mod express;
mod fastapi;
mod file_routers;
mod go_http;
mod laravel;
mod nestjs;
mod pytest;
mod rails;
mod route_objects;
mod spring;
mod symfony;
mod tools;
mod vue;

use std::rc::Rc;

use globset::{GlobBuilder, GlobSet};
use patchbay_facts::{Flags, Language};

use super::routes::routers::Routing;
use super::{Query, Use, Visibility};
use crate::sources::{DefRef, FileId, NodeRef};

static FRAMEWORKS: [&Framework; 22] = [
    &django::FRAMEWORK,
    &fastapi::FRAMEWORK,
    &pytest::FRAMEWORK,
    &express::FRAMEWORK,
    &nestjs::FRAMEWORK,
    &file_routers::NEXT,
    &file_routers::NUXT,
    &file_routers::SVELTEKIT,
    &file_routers::EXPO,
    &file_routers::OTHERS,
    &route_objects::FRAMEWORK,
    &vue::FRAMEWORK,
    &spring::FRAMEWORK,
    &go_http::FRAMEWORK,
    &axum::FRAMEWORK,
    &tools::PYTHON,
    &tools::JAVASCRIPT,
    &tools::MIGRATIONS,
    &aspnet::FRAMEWORK,
    &laravel::FRAMEWORK,
    &symfony::FRAMEWORK,
    &rails::FRAMEWORK,
];

struct Framework {
    language: Language,
    /// Importing one of these, or depending on it, switches the framework on. With none, it is always on.
    libraries: &'static [&'static str],
    /// Whether a project that never imports it cannot be using it.
    is_always_imported: bool,
    /// The files whose public names it reads, as patterns that may stand in any folder.
    loads: &'static [&'static str],
    /// The names that it looks for in any file that it is pointed at. A `*` at the end stands for any rest.
    reads: &'static [&'static str],
    /// Whether it derives something else from a definition's name, such as a file, a table or a URL.
    relies_on_name: fn(&mut Query, DefRef) -> bool,
    /// Adds the routes that these files declare.
    routes: Option<fn(&mut Query, &[FileId], &mut Routing)>,
    /// The places where it uses a definition by its name.
    uses: Option<fn(&mut Query, DefRef) -> Vec<Use>>,
}

impl Framework {
    /// One with no rules, for a module to add its own to.
    const fn new(language: Language, libraries: &'static [&'static str]) -> Self {
        Self {
            language,
            libraries,
            is_always_imported: false,
            loads: &[],
            reads: &[],
            relies_on_name: |_, _| false,
            routes: None,
            uses: None,
        }
    }
}

impl<'a> Query<'a> {
    fn is_in_use(&mut self, framework: &Framework) -> bool {
        framework.libraries.is_empty()
            || framework.libraries.iter().any(|name| self.resolver.uses_library(framework.language, name))
    }

    /// Whether `def` is a file that a framework finds by its path, something that such a file does not hide, or
    /// has a name that a framework looks for.
    pub(super) fn is_loaded_by_convention(&mut self, def: DefRef) -> bool {
        self.visibility(def) != Visibility::Private
            && (self.conventions().is_match(self.sources.path(def.file)) || self.is_read_by_name(def))
    }

    /// Whether a framework may stop finding `def`, or what belongs to it, under another name.
    pub(super) fn is_named_for_framework(&mut self, def: DefRef) -> bool {
        let it = self.sources.def(def);
        let language = self.sources.language(def.file);
        let mut frameworks = FRAMEWORKS.iter().filter(|it| it.language == language);
        !it.flags.has(Flags::LOCAL | Flags::PRIVATE)
            && (self.is_read_by_name(def)
                || frameworks
                    .any(|framework| self.is_in_use(framework) && (framework.relies_on_name)(self, def)))
    }

    fn is_read_by_name(&self, def: DefRef) -> bool {
        let name = self.name(def);
        let fits =
            |read: &&str| read.strip_suffix('*').map_or(name == *read, |start| name.starts_with(start));
        let mut frameworks = FRAMEWORKS.iter().filter(|it| it.language == self.sources.language(def.file));
        frameworks.any(|it| it.reads.iter().any(fits))
    }

    /// A framework need not be imported to load a file. So only a list of dependencies without it rules it out.
    fn conventions(&mut self) -> Rc<GlobSet> {
        if let Some(known) = &self.cache.conventions {
            return known.clone();
        }
        let possible = FRAMEWORKS.iter().filter(|it| {
            !it.is_always_imported && !self.resolver.lists_libraries(it.language) || self.is_in_use(it)
        });
        let compile = |pattern| GlobBuilder::new(&format!("**/{pattern}")).literal_separator(true).build();
        let globs =
            possible.flat_map(|it| it.loads).map(|pattern| compile(pattern).expect("the pattern is valid"));
        let conventions = GlobSet::new(globs).expect("the patterns are valid");
        self.cache.conventions.insert(Rc::new(conventions)).clone()
    }

    pub(super) fn declare_routes(&mut self, routing: &mut Routing) {
        let sources = self.sources;
        for framework in FRAMEWORKS {
            if let Some(routes) = framework.routes.filter(|_| self.is_in_use(framework)) {
                let files = sources.ids_in(framework.language).filter(|&file| !self.is_test_file(file));
                routes(self, &files.collect::<Vec<_>>(), routing);
            }
        }
    }

    pub(super) fn uses_by_frameworks(&mut self, def: DefRef) -> Vec<Use> {
        let language = self.sources.language(def.file);
        let rules = FRAMEWORKS.iter().filter(|it| it.language == language).filter_map(|it| it.uses);
        rules.flat_map(|uses| uses(self, def)).collect()
    }

    /// Those of `files` that may have one of these names. The files are in order, and of one family.
    fn naming_any(&self, files: &[FileId], names: &[&str]) -> Vec<FileId> {
        let Some(language) = files.first().map(|&file| self.sources.language(file)) else {
            return Vec::new();
        };
        let mut naming: Vec<_> =
            names.iter().flat_map(|name| self.sources.files_naming(language, name)).collect();
        naming.retain(|file| files.binary_search(file).is_ok());
        naming.sort_unstable();
        naming.dedup();
        self.sources.load_ahead(&naming);
        naming
    }

    /// The calls in `files` of anything with one of these names.
    fn calls_in(&self, files: &[FileId], names: &[&str]) -> Vec<NodeRef> {
        let sources = self.sources;
        let calls_of = |&name| {
            self.naming_any(files, &[name]).into_iter().flat_map(move |file| sources.calls_named(file, name))
        };
        names.iter().flat_map(calls_of).collect()
    }

    /// The calls whose blocks or closures `call` is in, the outermost first.
    fn calls_around(&self, call: NodeRef) -> Vec<NodeRef> {
        let sources = self.sources;
        let facts = sources.facts(call.file);
        let pos = sources.callee(call).map_or(0, |callee| facts[callee.id].pos);
        let closures = facts
            .def_ids()
            .filter(|&id| facts[id].node.is_some() && (facts[id].start..facts[id].end).contains(&pos));
        let mut calls = Vec::new();
        for closure in closures {
            let mut outward = std::iter::successors(Some(call.file.node(facts[closure].node)), |&it| {
                Some(sources.parent(it))
            })
            .take(3);
            calls.extend(outward.find(|&it| sources.callee(it).is_some()));
        }
        calls
    }

    /// The strings of a literal list, or the one that `node` is.
    fn strings_of(&self, node: Option<NodeRef>) -> Vec<&'a str> {
        let sources = self.sources;
        let items = node.into_iter().flat_map(|node| [vec![node], sources.operands(node)].concat());
        items.filter_map(|item| sources.string(item)).collect()
    }

    /// The method `name` of a class or of its ancestors.
    fn method_of(&mut self, class: DefRef, name: &str) -> Option<DefRef> {
        let classes = [vec![class], self.ancestors(class)].concat();
        classes.into_iter().find_map(|class| {
            self.all_members(class)
                .into_iter()
                .find(|&it| self.name(it) == name && self.sources.def(it).kind.is_callable())
        })
    }

    /// The definition that `call` is a decorator of.
    fn decorated_by(&self, call: NodeRef) -> Option<DefRef> {
        let callee = self.sources.callee(call)?;
        self.decorated_at(call.file, self.sources.facts(call.file)[callee.id].pos)
    }
}
