//! Ruby's constants. Each has a full path, such as `Shop.Cart`, and all declarations of one path are one symbol.
//!
//! A name is looked for in the classes that are written around it, then in the ancestors of the innermost, and
//! then at the top level. A module that is never declared, as Rails makes one for a folder, is only a part of paths.

use std::rc::Rc;

use patchbay_facts::inflection::snake_case;
use patchbay_facts::{DefId, Expr, Flags, Kind, Name, Namespaces, Role, ScopeId, ScopeKind};
use rustc_hash::FxHashMap;

use super::LANGUAGE;
use crate::paths;
use crate::resolve::modules::module_target;
use crate::resolve::names::NameUse;
use crate::resolve::namespaces::{join, outward};
use crate::resolve::{Ident, Resolution, Resolver, Target};
use crate::sources::{DefRef, FileId, NodeRef};

const MANY_NAMESAKES: usize = 16;
/// The key of constants whose surrounding path is not known without resolving it.
const UNKNOWN_PLACE: Option<Name> = Some(Name::of(""));

#[derive(Default)]
pub(in crate::resolve::languages) struct Cache {
    constants: FxHashMap<Name, Rc<Constants>>,
}

/// The constants of one name, by [`Resolver::last_part_around`].
#[derive(Default)]
struct Constants(FxHashMap<Option<Name>, Vec<DefRef>>);

impl Constants {
    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn is_any_nested(&self) -> bool {
        self.0.keys().any(|&around| around.is_some() && around != UNKNOWN_PLACE)
    }

    fn maybe_in(&self, path: &str) -> Vec<DefRef> {
        let around = path.rsplit('.').next().filter(|it| !it.is_empty()).map(Name::new);
        let mut found: Vec<_> =
            [around, UNKNOWN_PLACE].iter().filter_map(|it| self.0.get(it)).flatten().copied().collect();
        found.sort_unstable();
        found
    }
}

impl Resolver<'_> {
    pub(super) fn constant_path(&mut self, def: DefRef) -> Rc<str> {
        let fallback = self.ident_of(def).text.into();
        self.query(
            |tables| &mut tables.constant_paths,
            def,
            fallback,
            |this| {
                let owner = this.sources.owner(def);
                let it = this.def(def);
                match it.kind {
                    _ if !def.id.is_some() => "".into(),
                    Kind::Impl => this.written_path(def.file.node(it.ty)),
                    Kind::Class | Kind::Constant if it.name.is_some() => {
                        join(&this.constant_path(owner), this.ident_of(def).text).into()
                    }
                    _ => this.constant_path(owner),
                }
            },
        )
    }

    /// The path that `A::B` stands for, whether or not it is declared.
    fn written_path(&mut self, node: NodeRef) -> Rc<str> {
        let declared = self
            .expr(node)
            .spelling()
            .and_then(|_| self.resolution(node).defs().find(|def| def.file.is_workspace()));
        match (declared, self.expr(node)) {
            (Some(def), _) => self.constant_path(def),
            (None, Expr::Member { object, .. }) => {
                let outer = self.bounded("".into(), |this| this.written_path(node.with(object)));
                join(&outer, self.sources.last_name(node)).into()
            }
            (None, _) => self.sources.last_name(node).into(),
        }
    }

    fn constants_named(&mut self, name: Ident) -> Rc<Constants> {
        if let Some(known) = self.memo.languages.ruby.constants.get(&name.name) {
            return known.clone();
        }
        let mut constants = Constants::default();
        for &def in self.workspace_namesakes(LANGUAGE, name.text).iter() {
            if self.def(def).namespaces == Namespaces::TYPE {
                constants.0.entry(self.last_part_around(def).map(Name::new)).or_default().push(def);
            }
        }
        self.memo.languages.ruby.constants.entry(name.name).or_insert(Rc::new(constants)).clone()
    }

    /// The declarations of `name` directly in `path`. The one in a file of its name comes first.
    pub(super) fn constants_in(&mut self, path: &str, name: &str) -> Rc<[DefRef]> {
        let namesakes = self.workspace_namesakes(LANGUAGE, name);
        // Remembering pays where a gem opens its module again in every file.
        if namesakes.len() < MANY_NAMESAKES {
            return self.find_constants_in(path, name).into();
        }
        let key = Name::new(&join(path, name));
        self.query(
            |tables| &mut tables.constants,
            key,
            Rc::default(),
            |this| this.find_constants_in(path, name).into(),
        )
    }

    fn find_constants_in(&mut self, path: &str, name: &str) -> Vec<DefRef> {
        let full = join(path, name);
        let mut found = self.constants_named(Ident::new(name)).maybe_in(path);
        found.retain(|&def| *self.constant_path(def) == *full);
        if found.len() > 1 {
            let file_name = snake_case(name);
            found.sort_by_key(|def| {
                (
                    paths::stem(self.sources.path(def.file)) != file_name,
                    paths::is_test(self.sources.path(def.file)),
                )
            });
        }
        found
    }

    /// The class `name` in the module at `path`, as a question of its own.
    pub(crate) fn ruby_class(&mut self, path: &str, name: &str) -> Option<DefRef> {
        self.memo.begin();
        self.constants_in(path, name).first().copied()
    }

    /// The last part of the path that `def` is in; empty if that cannot be told, and `None` at the top level.
    /// It resolves nothing, and so cannot lead back to the name that is being resolved.
    fn last_part_around(&self, def: DefRef) -> Option<&str> {
        let facts = self.facts(def.file);
        let mut owners = facts.defs_outward(facts.owner(def.id));
        let names_path = |&id: &DefId| {
            facts[id].kind == Kind::Impl || facts[id].kind == Kind::Class && facts[id].name.is_some()
        };
        facts.text(facts[owners.find(names_path)?].name).rsplit('.').next()
    }

    /// A class is given by its first declaration, and a constant by each of its assignments.
    fn constant_in(&mut self, path: &str, name: Ident) -> Resolution {
        let found = self.constants_in(path, name.text);
        let is_class = found.first().is_some_and(|&first| self.def(first).kind == Kind::Class);
        found.iter().take(if is_class { 1 } else { found.len() }).copied().map(Target::plain).collect()
    }

    pub(super) fn ruby_in_scope(
        &mut self,
        used: NameUse,
        scope: ScopeId,
        declared: Resolution,
    ) -> Resolution {
        let facts = self.facts(used.node.file);
        let owner = used.node.file.def(facts[scope].owner);
        match (used.namespaces, facts[scope].kind) {
            (Namespaces::TYPE, ScopeKind::Members) if self.def(owner).flags.has(Flags::LOCAL) => {
                self.declared_in(used.node.file, scope, used.name, used.namespaces)
            }
            (Namespaces::TYPE, ScopeKind::Members) => {
                let path = self.constant_path(owner);
                self.constant_in(&path, used.name)
            }
            (Namespaces::TYPE, _) => Resolution::default(),
            _ => declared,
        }
    }

    pub(super) fn ruby_global(&mut self, used: NameUse) -> Resolution {
        if used.namespaces != Namespaces::TYPE {
            return self.top_level_methods(used.name, used.namespaces);
        }
        let facts = self.facts(used.node.file);
        let class_body =
            facts.scopes_outward(used.scope).find(|&scope| facts[scope].kind == ScopeKind::Members);
        // Asking for the ancestors while they are being named would go in a circle.
        let names_ancestor = matches!(self.expr(used.node).spelling(), Some((_, Role::Extends)));
        let may_be_inherited = !names_ancestor && self.constants_named(used.name).is_any_nested();
        let inherited = class_body.filter(|_| may_be_inherited).map(|body| self.implicit_member(used, body));
        self.first_declarations(&inherited.unwrap_or_default()).or_else(|| self.constant_in("", used.name))
    }

    /// A method outside any class is a private one of every object.
    pub(super) fn top_level_methods(&mut self, name: Ident, namespaces: Namespaces) -> Resolution {
        let namesakes = self.workspace_namesakes(LANGUAGE, name.text);
        let is_top_level = |&def: &DefRef| {
            self.def(def).scope == ScopeId::TOP && self.def(def).namespaces.intersects(namespaces)
        };
        let found: Resolution = namesakes.iter().copied().filter(is_top_level).map(Target::plain).collect();
        Resolution { undecided: found.targets.len() > 1, ..found }
    }

    fn first_declarations(&mut self, found: &Resolution) -> Resolution {
        let mut all = Resolution::default();
        for def in found.defs() {
            all.add(
                Target::plain(if self.def(def).kind == Kind::Class { self.definition(def) } else { def })
                    .into(),
            );
        }
        all
    }

    /// A constant of the workspace may be in reach through a library's class that the workspace has opened.
    pub(super) fn ruby_undeclared_name(&mut self, used: NameUse) -> Target {
        let is_from_library =
            used.namespaces == Namespaces::TYPE && self.constants_named(used.name).is_empty();
        if is_from_library { self.library_global(used, false) } else { Target::Unknown }
    }

    /// `Outer::Name`.
    pub(super) fn qualified_constant(&mut self, node: NodeRef, outer: NodeRef, name: Ident) -> Resolution {
        let is_top = matches!(self.expr(outer), Expr::Module(_));
        let is_path = matches!(
            self.expr(outer),
            Expr::Name { namespaces: Namespaces::TYPE, .. }
                | Expr::Member { namespaces: Namespaces::TYPE, .. }
        );
        let mut found = Resolution::default();
        if is_top {
            found = self.constant_in("", name).or_else(|| self.in_prelude(LANGUAGE, name, Namespaces::TYPE));
        }
        if is_top || self.constants_named(name).is_empty() {
            return found.or_else(|| self.library_target(LANGUAGE, name.text, false).into());
        }
        if is_path {
            let path = self.written_path(outer);
            // A module that is never declared may lie in any of those around the use.
            let is_declared = self.resolution(outer).has_defs();
            let around = self.path_around(self.path_root(outer)).filter(|_| !is_declared);
            for prefix in outward(around.as_deref().unwrap_or_default()) {
                found = found.or_else(|| self.constant_in(&join(prefix, &path), name));
            }
        }
        found.or_else(|| {
            let member = self.accessed_member(node);
            self.first_declarations(&member).or_else(|| member)
        })
    }

    /// The path of the class that the name at `node` is written in.
    fn path_around(&mut self, node: NodeRef) -> Option<Rc<str>> {
        let Expr::Name { scope, .. } = self.expr(node) else { return None };
        Some(self.constant_path(node.file.def(self.facts(node.file)[scope].owner)))
    }

    /// Any folder called `lib`, `spec` or `test` may be on the load path.
    pub(super) fn required_file(&mut self, from: FileId, path: &str) -> Target {
        self.import_by_folder(from, path, |this, from, path| {
            let sources = this.sources;
            let file = format!("{}.rb", path.trim_end_matches(".rb"));
            let under = |folder: &str| {
                ["lib", "spec", "test"]
                    .iter()
                    .find_map(|root| sources.id(&paths::join(&paths::join(folder, root), &file)))
            };
            let found = if path.starts_with("./") {
                sources.id(&paths::join(sources.folder(from), &file))
            } else {
                paths::ancestors(sources.folder(from)).find_map(under)
            };
            found.map_or_else(|| this.library_target(LANGUAGE, path, false), module_target)
        })
    }

    /// A class's bodies; or a method's definitions in them, and an attribute with its instance variable.
    pub(super) fn ruby_declarations(&mut self, def: DefRef) -> Rc<[DefRef]> {
        let it = self.def(def);
        let owner = self.sources.owner(def);
        if it.namespaces == Namespaces::TYPE {
            let path = self.constant_path(owner);
            let all = self.constants_in(&path, self.ident_of(def).text);
            let is_alike = |other: &DefRef| self.def(*other).kind == it.kind;
            return if all.iter().all(is_alike) {
                all
            } else {
                all.iter().copied().filter(is_alike).collect()
            };
        }
        if self.def(owner).kind != Kind::Class || it.namespaces == Namespaces::NONE {
            return Rc::default();
        }
        let sources = self.sources;
        let name = self.ident_of(def).name;
        let is_variable = |def: DefRef| sources.def(def).flags.has(Flags::ASSIGNED);
        let mut all = Vec::new();
        for other in self
            .declarations(owner)
            .iter()
            .flat_map(|&class| sources.bound(class.file, sources.def(class).body, name))
        {
            let theirs = sources.def(other);
            let is_same = theirs.flags.has(Flags::STATIC) == it.flags.has(Flags::STATIC)
                && (theirs.namespaces.intersects(it.namespaces) || !is_variable(def) && !is_variable(other));
            if is_same && !all.contains(&sources.primary(other)) {
                all.push(sources.primary(other));
            }
        }
        all.sort_by_key(|&other| is_variable(other));
        all.into()
    }
}
