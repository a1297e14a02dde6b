//! The members of a type as Kotlin sees them: its own, its companion's, Java's getters as properties, and extensions.

use patchbay_facts::inflection::camel_case;
use patchbay_facts::{DefId, Expr, Flags, Kind, Namespaces, Role};

use super::LANGUAGE;
use crate::resolve::assignability::Assignability;
use crate::resolve::members::MemberQuery;
use crate::resolve::names::NameUse;
use crate::resolve::types::Env;
use crate::resolve::{Ident, Resolution, Resolver, Target, Ty, Type};
use crate::sources::{DefRef, NodeRef};

impl Resolver<'_> {
    pub(super) fn kotlin_member_access(&mut self, node: NodeRef) -> Resolution {
        let Expr::Member { object, name, namespaces, role } = self.expr(node) else {
            return Target::Unknown.into();
        };
        let mut found = self.accessed_member(node);
        let receiver = self.value(node.with(object));
        if role == Role::Import
            || namespaces == Namespaces::TYPE
            || matches!(self.kind(receiver), Type::Package(_))
        {
            self.drop_far_twins(&mut found, node.file);
            return found;
        }
        // An extension that a class declares is a member only of its own receiver.
        self.drop_extensions(&mut found);
        let declared = found.clone();
        self.keep_fitting(node, &mut found);
        if found.is_declared() && found.targets.iter().any(|&it| self.is_applicable(node, it)) {
            return found;
        }
        let scope = self.facts(node.file).scope_of_member(node.id);
        let used = NameUse { node, name: self.ident(node.file, name), scope, namespaces };
        // `Cart::total` may name an extension of `Cart`.
        let is_reference = namespaces.intersects(Namespaces::METHOD) && role == Role::Read;
        let receiver = if is_reference { self.as_type(receiver) } else { self.singleton_instance(receiver) };
        let mut extensions = self.kotlin_extensions(used, receiver);
        if extensions.is_empty() && !found.is_declared() && role == Role::Call {
            // `result.verify()` may call a variable of the type `Result.() -> Unit`.
            let mut held = self.lookup_from(NameUse { namespaces: Namespaces::VALUE, ..used });
            held.keep_defs(|def| self.holds_function_with_receiver(def));
            if !held.is_empty() {
                return Resolution { undecided: true, ..held };
            }
        }
        if extensions.undecided && found.is_declared() {
            extensions = Resolution::default();
        } else if receiver == Ty::UNKNOWN && (extensions.undecided || self.has_member_namesake(used)) {
            return Target::Unknown.into();
        }
        // The prelude leaves most parameters out, so its members count whatever the arguments.
        let is_described = declared.defs().any(|def| def.file.is_built_in());
        extensions.or_else(|| found).or_else(|| if is_described { declared } else { Target::Unknown.into() })
    }

    fn holds_function_with_receiver(&mut self, variable: DefRef) -> bool {
        let ty = self.declared_type(variable);
        matches!(self.kind(ty), Type::Function { def, .. } if self.def(def).supertypes.is_some())
    }

    fn has_member_namesake(&mut self, used: NameUse) -> bool {
        self.workspace_namesakes(LANGUAGE, used.name.text)
            .iter()
            .any(|&it| matches!(self.def(it).kind, Kind::Method | Kind::Field))
    }

    pub(super) fn kotlin_member(&mut self, ty: Ty, wanted: MemberQuery) -> Resolution {
        let mut found = self.overloaded_member(ty, wanted);
        // Kotlin cannot see a private field of Java's, and takes its getter.
        let is_hidden_field = |def: DefRef| {
            let it = self.def(def);
            self.language(def.file) != LANGUAGE
                && it.kind == Kind::Field
                && !it.flags.has(Flags::EXPORTED | Flags::PROTECTED)
        };
        if wanted.namespaces.intersects(Namespaces::VALUE) && found.defs().all(is_hidden_field) {
            found = self.synthetic_property(ty, wanted).or_else(|| found);
        }
        let mut of_companions = Resolution::default();
        for &ancestor in self.ancestors(ty).iter() {
            if let Some(companion) = self.class_of(ancestor).and_then(|class| self.companion_of(class)) {
                of_companions = of_companions.or_else(|| {
                    self.overloaded_member(companion, MemberQuery { receiver: companion, ..wanted })
                });
            }
        }
        if !wanted.on_instance {
            return of_companions.or_else(|| found);
        }
        of_companions.drop_defs(|def| found.defs().any(|own| self.hides(own, def)));
        found.add(of_companions);
        found
    }

    pub(super) fn companion_of(&mut self, class: DefRef) -> Option<Ty> {
        let facts = self.facts(class.file);
        let is_companion =
            |&&id: &&DefId| facts[id].flags.has(Flags::SINGLETON) && facts[id].flags.has(Flags::STATIC);
        let companion = facts.bound_in(self.def(class).body).iter().find(is_companion)?;
        Some(self.instance(class.file.def(*companion), Env::EMPTY))
    }

    /// `total` for `getTotal()` and `setTotal(…)`. It is undecided, since a rename of those does not rewrite it.
    fn synthetic_property(&mut self, ty: Ty, wanted: MemberQuery) -> Resolution {
        let name = wanted.name.text;
        let stem = name.strip_prefix("is").filter(|rest| rest.starts_with(char::is_uppercase));
        let getter = if stem.is_some() { name.to_owned() } else { format!("get{}", camel_case(name)) };
        let mut found = self.accessors(ty, &getter, 0, wanted);
        if found.is_empty() {
            return found;
        }
        let function = self.type_of_resolution(&found);
        let value = self.result_of(function, LANGUAGE);
        if stem.is_none() {
            found.add(self.accessors(ty, &format!("set{}", camel_case(name)), 1, wanted));
        }
        Resolution { undecided: stem.is_none(), ..self.derived(&found, value, false) }
    }

    fn accessors(&mut self, ty: Ty, name: &str, parameter_count: usize, wanted: MemberQuery) -> Resolution {
        let mut found = self.overloaded_member(
            ty,
            MemberQuery { name: Ident::new(name), namespaces: Namespaces::METHOD, ..wanted },
        );
        found.keep_defs(|def| self.defs(def.file, self.def(def).parameters).len() == parameter_count);
        found
    }

    pub(super) fn kotlin_overload(&mut self, node: NodeRef, mut candidates: Resolution) -> Resolution {
        // A function may have the name of a class, and be called as its constructor would be.
        let is_function = |this: &Self, it: &Target| matches!(it, Target::Def { def, .. } if this.def(*def).kind.is_callable());
        let functions = candidates.targets.iter().filter(|it| is_function(self, it)).count();
        if (1..candidates.defs().count()).contains(&functions) && self.call_of(node).is_some() {
            let takes_function =
                candidates.targets.iter().any(|it| is_function(self, it) && self.is_applicable(node, *it));
            candidates.targets.retain(|it| is_function(self, it) == takes_function);
        }
        let mut chosen = self.best_extensions(node, candidates);
        let first = chosen.defs().next();
        if first.is_some_and(|def| self.may_be_hidden_by_receiver(node, def)) {
            chosen.targets.push(Target::Unknown);
        }
        chosen
    }

    pub(super) fn kotlin_overridden(&mut self, member: DefRef) -> Vec<DefRef> {
        if !self.def(member).flags.has(Flags::OVERRIDES) {
            return Vec::new();
        }
        let count = |this: &Self, def: DefRef| this.defs(def.file, this.def(def).parameters).len();
        let is_open = |this: &Self, base| {
            !this.def(base).flags.has(Flags::PRIVATE) && count(this, base) == count(this, member)
        };
        let exact = self.overridden_in_ancestors(member, |this, base, env| {
            is_open(this, base) && this.takes_parameters_of(member, base, env)
        });
        if !exact.is_empty() || self.has_library_ancestor(member) {
            return exact;
        }
        // It does override something, and Java's types have other names in Kotlin.
        self.overridden_in_ancestors(member, |this, base, _| is_open(this, base))
    }

    pub(super) fn kotlin_assignability(&mut self, actual: Ty, wanted: Ty) -> Assignability {
        let actual = self.singleton_instance(actual);
        match (self.kind(actual), self.kind(wanted)) {
            _ if actual == wanted => Assignability::Exact,
            // A number may be null here, and is then Java's box.
            (Type::Nothing, _) => Assignability::Subtype,
            (Type::Function { def, .. }, Type::Function { .. })
                if !self.def(def).flags.has(Flags::SIGNATURE) =>
            {
                if self.is_lambda_of_other_arity(def, wanted, LANGUAGE) {
                    Assignability::No
                } else {
                    Assignability::Exact
                }
            }
            _ => self.java_assignability(actual, wanted),
        }
    }

    pub(super) fn kotlin_call_operator(&mut self, ty: Ty) -> Option<Ty> {
        let invoke = self.member(ty, Ident::of("invoke"), Namespaces::METHOD, LANGUAGE);
        if invoke.has_defs() { Some(self.type_of_resolution(&invoke)) } else { self.functional_method(ty) }
    }

    pub(super) fn kotlin_item(&mut self, ty: Ty) -> Option<Ty> {
        self.iterator_item(ty, LANGUAGE).or_else(|| {
            let entries = ["entrySet", "iterator"]
                .into_iter()
                .find_map(|name| self.method_result(ty, Ident::new(name), LANGUAGE))?;
            self.iterator_item(entries, LANGUAGE)
                .or_else(|| self.method_result(entries, Ident::of("next"), LANGUAGE))
        })
    }

    pub(super) fn kotlin_component(&mut self, ty: Ty, index: usize) -> Option<Ty> {
        let of_entry = ["getKey", "getValue"].get(index).filter(|_| self.is_standard_instance(ty, "Entry"));
        let name = of_entry.map_or_else(|| format!("component{}", index + 1), |&name| name.to_owned());
        self.method_result(ty, Ident::new(&name), LANGUAGE).or_else(|| self.iterator_item(ty, LANGUAGE))
    }
}
