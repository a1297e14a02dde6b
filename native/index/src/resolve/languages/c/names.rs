//! What a name means in C and C++, where a file sees what it includes, and a header what its includers do.

use patchbay_facts::{Dialect, Expr, Flags, Kind, Namespaces, Role, ScopeId, ScopeKind};

use super::LANGUAGE;
use crate::resolve::names::NameUse;
use crate::resolve::namespaces::{join, outward};
use crate::resolve::{Resolution, Resolver, Target, Ty};
use crate::sources::{DefRef, FileId};

impl Resolver<'_> {
    pub(super) fn c_in_scope(&mut self, used: NameUse, scope: ScopeId, declared: Resolution) -> Resolution {
        let file = used.node.file;
        match self.facts(file)[scope].kind {
            ScopeKind::Members => declared.or_else(|| self.in_class(used, scope)),
            ScopeKind::Module if !file.is_built_in() => {
                let mut found = Resolution::default();
                for path in self.namespaces_at(file, scope) {
                    found = found.or_else(|| self.in_c_namespace(path, used));
                }
                found.or_else(|| self.through_using_directives(used, file, scope))
            }
            _ => declared.or_else(|| self.through_using_directives(used, file, scope)),
        }
    }

    /// A definition outside its class, as in `void shop::Cart::clear()`, also sees all that lies around the class.
    fn in_class(&mut self, used: NameUse, scope: ScopeId) -> Resolution {
        let file = used.node.file;
        let owner = file.def(self.facts(file)[scope].owner);
        if self.sources.file(file).dialect == Dialect::C && self.def(owner).kind != Kind::Enum {
            return Resolution::default();
        }
        let mut found = self.implicit_member(used, scope);
        if !found.is_empty() || self.def(owner).kind != Kind::Impl {
            return found;
        }
        let container = self.c_receiver(owner);
        let mut path = self.namespace_path(container).unwrap_or_default();
        if let Some(mut class) = self.class_of(container) {
            path = self.namespace_of(class).into();
            while found.is_empty() && self.scope_kind_of(class) == ScopeKind::Members {
                class = self.sources.owner(class);
                let around = self.c_receiver(class);
                found = self.member_named_by(around, used);
            }
        }
        for path in outward(&path).filter(|path| !path.is_empty()) {
            found = found.or_else(|| self.in_c_namespace(path, used));
        }
        found
    }

    fn through_using_directives(&mut self, used: NameUse, file: FileId, scope: ScopeId) -> Resolution {
        let mut found = Resolution::default();
        let is_before = |source| file != used.node.file || source < used.node.id;
        for star in self.facts(file).stars.iter().filter(|star| star.scope == scope && is_before(star.source))
        {
            let source = self.value(file.node(star.source));
            found.add(match self.namespace_path(source) {
                Some(path) => self.in_c_namespace(&path, used),
                None => self.member_named_by(source, used),
            });
        }
        found
    }

    pub(super) fn in_c_namespace(&mut self, path: &str, used: NameUse) -> Resolution {
        let defs = self.declared_in_namespace(LANGUAGE, path, used.name, used.namespaces);
        self.visible_among(defs, used).or_else(|| {
            let may_be_namespace = used.namespaces.intersects(Namespaces::TYPE);
            may_be_namespace
                .then(|| self.own_namespace(LANGUAGE, &join(path, used.name.text)))
                .flatten()
                .into_iter()
                .collect()
        })
    }

    /// Those in the files that the use includes or, if there are none, those that it may reach another way.
    fn visible_among(&mut self, mut defs: Vec<DefRef>, used: NameUse) -> Resolution {
        let file = used.node.file;
        // `using ns::name` does not start from itself, and a macro is not expanded inside itself.
        let own_macro = self.macro_around(used);
        defs.retain(|&def| {
            let value = def.file.node(self.def(def).value);
            let is_own_import = self.def(def).kind == Kind::Import
                && (value == used.node || self.path_root(value) == used.node);
            Some(def) != own_macro && !is_own_import
        });
        if defs.is_empty() {
            return Resolution::default();
        }
        let included = self.included_by(file);
        let mut undecided = false;
        if defs.iter().any(|def| included.contains(&def.file)) {
            defs.retain(|def| included.contains(&def.file));
        } else {
            defs.retain(|&def| self.may_reach_unseen(def, used));
            // A library's header may be what defines a macro of this name.
            let is_stray_macro =
                !self.is_header(file) && defs.iter().any(|&def| self.def(def).kind == Kind::Macro);
            let has_rivals = !defs.iter().all(|&def| self.is_linked(def))
                && defs.iter().any(|def| def.file != defs[0].file);
            undecided = is_stray_macro || has_rivals;
        }
        self.keep_preferred(&mut defs, used);
        let mut found = Resolution { undecided, ..Resolution::default() };
        for def in defs {
            found.add(self.through_import(def, used.namespaces));
        }
        found
    }

    fn is_linked(&self, def: DefRef) -> bool {
        matches!(self.def(def).kind, Kind::Function | Kind::Variable)
            && !self.def(def).flags.has(Flags::PRIVATE)
    }

    /// Whether a use can mean `def` without including its file: by linking, or through a file that includes both.
    fn may_reach_unseen(&mut self, def: DefRef, used: NameUse) -> bool {
        let is_opaque_struct = used.namespaces == Namespaces::TAG && !self.def(def).flags.has(Flags::PRIVATE);
        self.is_header(def.file)
            || self.is_linked(def)
            || is_opaque_struct
            || self.included_by(def.file).contains(&used.node.file)
    }

    /// A function or a variable hides a struct of its name, and a macro with parameters counts only before brackets.
    fn keep_preferred(&self, defs: &mut Vec<DefRef>, used: NameUse) {
        let is_called = matches!(self.expr(used.node), Expr::Name { role: Role::Call, .. });
        let is_last_resort = |def: &DefRef| {
            let it = self.def(*def);
            it.kind.has_members() || it.kind == Kind::Macro && it.parameters.is_some() && !is_called
        };
        if defs.iter().any(|def| !is_last_resort(def) && self.def(*def).kind != Kind::Macro) {
            defs.retain(|def| !is_last_resort(def));
        }
        defs.sort_by_key(|&def| self.def(def).kind == Kind::Macro);
    }

    /// What no scope around the use has.
    pub(super) fn c_global(&mut self, used: NameUse) -> Resolution {
        let mut namesakes = self.workspace_namesakes(LANGUAGE, used.name.text).to_vec();
        namesakes.retain(|&it| self.def(it).namespaces.intersects(used.namespaces));
        // In C, a type or an enum's constant that is declared inside a struct belongs to the file.
        let is_lifted = |&def: &DefRef| {
            let it = self.def(def);
            self.def(self.sources.owner(def)).kind == Kind::Struct
                && (it.kind.has_members() || it.kind == Kind::Import)
        };
        let lifted = namesakes.iter().copied().filter(is_lifted).collect();
        self.at_expansions(used)
            .or_else(|| self.visible_among(lifted, used))
            .or_else(|| self.in_other_namespaces(&namesakes, used))
    }

    /// A header may say `using namespace`, and a function is also looked for beside the types of its arguments.
    fn in_other_namespaces(&mut self, namesakes: &[DefRef], used: NameUse) -> Resolution {
        let in_namespaces = namesakes.iter().filter(|&&it| self.scope_kind_of(it) == ScopeKind::Module);
        let paths: Vec<_> =
            in_namespaces.map(|&it| self.namespace_of(it)).filter(|path| !path.is_empty()).collect();
        if paths.is_empty() {
            return Resolution::default();
        }
        let mut headers: Vec<_> =
            self.included_by(used.node.file).iter().copied().filter(|&it| it != used.node.file).collect();
        headers.sort_unstable();
        let mut found = Resolution::default();
        for header in headers {
            found = found.or_else(|| self.through_using_directives(used, header, ScopeId::TOP));
        }
        for argument in self.call_of(used.node).map(|call| self.arguments(call)).unwrap_or_default() {
            let value = self.value(argument);
            let ty = self.pointee(value).unwrap_or(value);
            if let Some(class) = self.class_of(ty).filter(|&it| paths.contains(&self.namespace_of(it))) {
                found = found.or_else(|| self.in_c_namespace(self.namespace_of(class), used));
            }
        }
        found
    }

    /// If the workspace has the name at all, a macro or a template may be what leads there.
    pub(super) fn c_undeclared_name(&mut self, used: NameUse) -> Target {
        let namesakes = self.workspace_namesakes(LANGUAGE, used.name.text);
        let may_be_meant = |&def: &DefRef| {
            self.scope_kind_of(def) == ScopeKind::Members || !self.namespace_of(def).is_empty()
        };
        let is_standard = used.name.text == "std";
        if !is_standard && (namesakes.iter().any(may_be_meant) || self.macro_around(used).is_some()) {
            return Target::Unknown;
        }
        // A macro may have declared it as a variable, of any type.
        let may_be_variable = used.namespaces.intersects(Namespaces::VALUE)
            && used.name.text.starts_with(char::is_lowercase)
            && self.call_of(used.node).is_none();
        if may_be_variable && !is_standard {
            Target::Other(Ty::UNKNOWN)
        } else {
            self.library_global(used, is_standard)
        }
    }

    /// The type of `this`. For a block outside its class that is the class, or else the namespace that it adds to.
    pub(super) fn c_receiver(&mut self, owner: DefRef) -> Ty {
        if self.def(owner).kind != Kind::Impl {
            return self.own_instance(owner);
        }
        let named = self.declared_type(owner);
        self.options(named)
            .first()
            .and_then(|&it| self.class_of(it))
            .map_or(named, |class| self.own_instance(class))
    }
}
