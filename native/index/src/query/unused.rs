//! Whether a symbol is dead. When in doubt it is not: a wrong "unused" gets live code deleted.

use patchbay_facts::{Expr, Flags, Kind, Namespaces, NodeId, Role, ScopeId};

use super::dependencies::{Edge, Graph};
use super::uses::{ReferenceKind, Use, Uses};
use super::{Query, Visibility};
use crate::sources::{DefRef, FileId, NodeRef};

/// Where a generator says that it wrote the file, which may be after a licence.
const HEADER_SIZE: usize = 2000;
/// A file may have thousands of namesakes, and the full search shares its work between those.
const USES_TRIED_AT_HOME: usize = 16;

impl Query<'_> {
    /// Nothing uses it, not even possibly; nothing mentions it; and nothing outside the workspace is meant to.
    pub(super) fn is_unused(&mut self, def: DefRef) -> bool {
        if self.resolver.definition_of(def) != def || self.is_reached_from_outside(def) {
            return false;
        }
        let it = self.sources.def(def);
        // A function that only calls itself is dead. `const stop = watch(() => stop())` is not.
        let runs_at_once = !it.kind.is_callable()
            && it.kind != Kind::Class
            && self.sources.callee(def.file.node(it.value)).is_some();
        let (sources, name_length) = (self.sources, self.name(def).len());
        let counts = |found: &Use| {
            let is_inside = found.node.file == def.file && (it.start..it.end).contains(&found.pos);
            // `import shop.Cart.Empty` needs `Cart`, though nothing else may name it.
            let is_qualifier = || {
                it.kind.has_members()
                    && sources.text(found.node.file).as_str().as_bytes().get(found.pos as usize + name_length)
                        == Some(&b'.')
            };
            (found.kind != ReferenceKind::Import || is_qualifier()) && (!is_inside || runs_at_once)
        };
        if self.is_used_at_home(def, counts) {
            return false;
        }
        let uses = self.search_uses(def, counts);
        !uses.resolved.iter().chain(&uses.possible).any(counts)
            && !self.once(("is generated", def.file), || self.is_generated(def.file))
            && !self.is_in_escaping_module(def)
            && !self.is_mentioned(def)
            && !self.is_picked_by_computed_name(def)
            && !self.may_be_frameworks_hook(def)
            && !(self.rules(def.file).may_be_discovered)(self, def)
    }

    /// Most symbols are used in their own files, which spares a look at any other.
    fn is_used_at_home(&mut self, def: DefRef, counts: impl Fn(&Use) -> bool) -> bool {
        let facts = self.sources.facts(def.file);
        let uses = facts.spellings(facts[def.id].name).filter(|(_, role)| *role != Role::Implicit);
        uses.take(USES_TRIED_AT_HOME).any(|(id, _)| {
            let found = self.use_of(def.file.node(id));
            found.pos != facts[def.id].pos
                && counts(&found)
                && self.resolver.resolve(found.node).defs().any(|it| it == def)
        })
    }

    fn may_be_frameworks_hook(&mut self, def: DefRef) -> bool {
        !self.sources.def(def).flags.has(Flags::PRIVATE)
            && self.class_of(def).is_some_and(|class| self.is_named_in_string(class))
    }

    /// Its own text, and the comment above it, do not count.
    fn is_mentioned(&mut self, def: DefRef) -> bool {
        let path = self.sources.path(def.file);
        let body = self.sources.def(def).start;
        let own_text = self.extent_with_comment(def);
        self.any_mention(def, &Uses::default(), |mention| {
            // A directive in that comment, such as Go's `//export`, does.
            let is_directive = mention.offset < body && mention.may_be_use();
            mention.path != path || !own_text.contains(&(mention.offset as usize)) || is_directive
        })
    }

    /// Whether its module is used as a whole, so that any of its members may be picked by a computed name.
    fn is_in_escaping_module(&mut self, def: DefRef) -> bool {
        let owner = self.sources.owner(def);
        if owner.id.is_some() {
            return self.sources.def(owner).kind == Kind::Module && self.is_module_mentioned(owner);
        }
        self.picks_globals_by_name(def.file)
            || self.visibility(def) == Visibility::Public
                && (self.is_module_escaping(def.file) || self.is_passed_on_by_escaping_module(def))
    }

    fn is_module_mentioned(&mut self, module: DefRef) -> bool {
        let question = ("module is mentioned", module);
        self.known(question).unwrap_or_else(|| {
            let is_mentioned = self.any_mention(module, &Uses::default(), |mention| mention.may_be_use());
            self.once(question, || is_mentioned)
        })
    }

    /// As a package's `__init__.py` or `index.ts` does.
    fn is_passed_on_by_escaping_module(&mut self, def: DefRef) -> bool {
        if !self.modules_are_values(def.file) {
            return false;
        }
        let graph = self.graph(self.sources.language(def.file));
        let is_passed_on = |symbol| {
            graph.imports_of(def.file, symbol).iter().any(|edge| {
                let package = edge.from.file;
                self.is_passed_on(edge)
                    && self.module_id(package) == self.sources.folder(package)
                    && self.escapes_in(&graph, package)
            })
        };
        is_passed_on(Some(def)) || self.once(("module is passed on", def.file), || is_passed_on(None))
    }

    /// Where they are not, every member is reached by its name.
    fn modules_are_values(&self, file: FileId) -> bool {
        self.rules(file).has_duck_typing || !self.rules(file).is_resolved_by_type
    }

    pub(super) fn is_module_escaping(&mut self, file: FileId) -> bool {
        self.modules_are_values(file) && {
            let graph = self.graph(self.sources.language(file));
            self.escapes_in(&graph, file)
        }
    }

    fn escapes_in(&self, graph: &Graph, file: FileId) -> bool {
        self.once(("module escapes", file), || {
            graph.imports_of(file, None).iter().any(|edge| self.escapes(edge.from))
        })
    }

    /// Whether the value at `node`, or a name bound to it, is put to any use but naming one of its members.
    fn escapes(&self, node: NodeRef) -> bool {
        let facts = self.sources.facts(node.file);
        let is_qualifier = |id: NodeId| {
            // An expression is made after its operands, and mostly right after.
            let later = &facts.nodes[id.0 as usize..];
            later.iter().any(|it| matches!(it.expr, Expr::Member { object, .. } if object == id))
        };
        if facts[node.id].up.is_some() {
            return !is_qualifier(node.id);
        }
        facts.holding(node.id).iter().any(|&holder| {
            let is_binding = facts[holder].name.is_some() && !facts[holder].kind.is_callable();
            let mut reads = facts.spellings(facts[holder].name).filter(|(_, role)| *role == Role::Read);
            !is_binding
                || reads.any(|(id, _)| matches!(facts.expr(id), Expr::Name { .. }) && !is_qualifier(id))
        })
    }

    fn is_reached_from_outside(&mut self, def: DefRef) -> bool {
        let it = self.sources.def(def);
        let name = self.name(def);
        let is_special = matches!(name, "main" | "init" | "default" | "exports" | "_")
            || name.starts_with("__") && name.ends_with("__");
        let is_run = |member| self.is_test_case(member) || self.name(member) == "main";
        let is_run_class =
            it.kind == Kind::Class && (self.is_test_file(def.file) || self.sources.members(def).any(is_run));
        let is_loop_variable = matches!(self.sources.expr(def.file.node(it.value)), Expr::Iterate(_));
        if is_special
            || is_loop_variable
            || is_run_class
            || self.is_used_unseen(def)
            || self.is_loaded_by_convention(def)
            || self.is_picked_by_value(def)
            || self.extends_library_module(def)
            || it.flags.has(Flags::TEST | Flags::CONSTRUCTOR | Flags::DECORATED | Flags::EMBEDDED)
            || it.kind == Kind::Module
        {
            return true;
        }
        if !self.is_member(def) {
            return self.is_offered(def);
        }
        // A definition outside its class does not say whether it is private, as the last declaration does.
        let declared = self.resolver.declarations_of(def).last().copied().unwrap_or(def);
        (self.rules(def.file).is_member_used_from_outside)(self, declared)
    }

    /// What a generator writes is for its own tools to read, and nobody deletes it by hand.
    pub(super) fn is_generated(&self, file: FileId) -> bool {
        let text = self.sources.text(file).as_str();
        let head = text[..text.floor_char_boundary(HEADER_SIZE)].to_lowercase();
        [".gen.", ".generated."].iter().any(|part| self.sources.path(file).contains(part))
            || head.contains("@generated")
            || head.contains("generated") && head.contains("do not edit")
    }

    /// As in `declare module "vue" { … }`, which has no name of its own and is read by that library.
    fn extends_library_module(&self, def: DefRef) -> bool {
        let facts = self.sources.facts(def.file);
        let mut outward = facts.defs_outward(def.id);
        outward.any(|id| facts[id].kind == Kind::Module && facts[id].namespaces == Namespaces::NONE)
    }

    /// Whether a library may call the member, or the workspace offers its class as part of one.
    pub(super) fn is_member_offered(&mut self, member: DefRef) -> bool {
        if self.sources.def(member).flags.has(Flags::PRIVATE) {
            return false;
        }
        self.resolver.may_override_library(member)
            || self.visibility(member) != Visibility::Internal
                && self.resolver.owner_class(member).is_some_and(|class| self.is_offered(class))
    }

    /// Whether the language or its library uses the member, where no code spells its name.
    pub(super) fn is_used_unseen(&mut self, def: DefRef) -> bool {
        !self.is_constructor(def) && (self.rules(def.file).is_used_unseen)(self, def)
    }

    /// Whether members like this one are used without being named, whatever the rest of the workspace does.
    pub(super) fn is_used_by_its_kind(&mut self, member: DefRef) -> bool {
        self.sources.def(member).flags.has(Flags::EMBEDDED | Flags::DECORATED | Flags::CONSTRUCTOR)
            || self.sources.def(self.sources.owner(member)).kind == Kind::Object
            || self.is_used_unseen(member)
            || self.is_picked_by_value(member)
            || self.is_picked_by_computed_name(member)
    }

    /// Whether it is a member of an enum that may be listed, or made from stored data.
    fn is_picked_by_value(&mut self, def: DefRef) -> bool {
        let owner = self.sources.owner(def);
        if self.sources.def(owner).kind != Kind::Enum || self.sources.def(def).kind.is_callable() {
            return false;
        }
        self.rules(def.file).variants_are_made_from_values
            || self.sources.def(owner).flags.has(Flags::DECORATED)
    }

    /// Whether any code in the language of `file` runs as a program, apart from tests and examples.
    pub(super) fn has_program(&self, file: FileId) -> bool {
        let sources = self.sources;
        let is_example = |file| {
            let path = sources.folder(file).to_lowercase();
            ["example", "sample", "demo", "bench", "fuzz", "tool", "contrib"]
                .iter()
                .any(|word| path.contains(word))
        };
        let language = sources.language(file);
        self.once(("has a program", language), || {
            let files: Vec<_> = sources.ids_in(language).collect();
            sources.load_recent(&files);
            let mut programs = files.into_iter().filter(|&it| sources.summary(it).flags.has(Flags::MAIN));
            programs.any(|it| !self.is_test_file(it) && !is_example(it))
        })
    }

    /// Whether it is part of what the workspace offers as a library.
    fn is_offered(&mut self, def: DefRef) -> bool {
        def.file.is_workspace()
            && self.visibility(def) == Visibility::Public
            && (self.rules(def.file).is_offered)(self, def)
    }

    pub(super) fn is_exported_by_entry_point(&mut self, def: DefRef) -> bool {
        let graph = self.graph(self.sources.language(def.file));
        let offering = |symbol| {
            graph.imports_of(def.file, symbol).iter().filter(|it| graph.offered.contains(&it.from.file))
        };
        graph.offered.contains(&def.file)
            || offering(Some(def)).any(|edge| self.is_passed_on(edge))
            || self.once(("module is offered", def.file), || {
                offering(None).any(|edge| self.is_passed_on_whole(edge))
            })
    }

    fn is_passed_on(&self, edge: &Edge) -> bool {
        let spelling = self.sources.facts(edge.from.file).expr(edge.from.id).spelling();
        self.rules(edge.from.file).imports_are_exports
            || spelling.is_some_and(|(_, role)| role == Role::Reexport)
    }

    /// As by `module.exports = require("./lib")`, or `export * as lib from "./lib"`.
    fn is_passed_on_whole(&self, edge: &Edge) -> bool {
        let facts = self.sources.facts(edge.from.file);
        facts.holding(edge.from.id).iter().any(|&id| facts[id].scope == ScopeId::EXPORTS)
    }
}
