//! How well a value of one type fits where another is wanted.

use patchbay_facts::{Flags, Kind, Language, Name};

use super::computed::templates::has_holes;
use super::types::Env;
use super::{Resolver, Ty, Type, rules};
use crate::sources::DefRef;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Assignability {
    No,
    /// Too little is known to say.
    Maybe,
    /// By boxing, or because anything would.
    Converted,
    Subtype,
    Exact,
}

/// A question about two types.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Comparison {
    pub actual: Ty,
    pub wanted: Ty,
    /// A conditional type asks as a compiler does. Choosing an overload must allow for types that are too wide.
    pub is_strict: bool,
    /// How many members deep the two are inside the types that were first compared.
    pub depth: u8,
}

impl Resolver<'_> {
    pub(super) fn assignability(&mut self, actual: Ty, wanted: Ty, language: Language) -> Assignability {
        self.compare(Comparison { actual, wanted, is_strict: false, depth: 0 }, language)
    }

    pub(super) fn strict_assignability(
        &mut self,
        actual: Ty,
        wanted: Ty,
        language: Language,
    ) -> Assignability {
        self.compare(Comparison { actual, wanted, is_strict: true, depth: 0 }, language)
    }

    pub(super) fn compare(&mut self, comparison: Comparison, language: Language) -> Assignability {
        match (comparison.actual, comparison.wanted) {
            (_, Ty::UNKNOWN | Ty::TOP) if comparison.is_strict => Assignability::Converted,
            (Ty::UNKNOWN | Ty::FOREIGN, _) => Assignability::Maybe,
            (_, Ty::UNKNOWN | Ty::TOP) => Assignability::Converted,
            (actual, wanted) if actual == wanted || actual == Ty::NEVER => Assignability::Exact,
            _ => self.bounded(Assignability::Maybe, |this| {
                (rules(language).types.assignability)(this, comparison)
            }),
        }
    }

    /// The rules that all languages share: unions, bounds, functions, and subtypes by declaration.
    pub(super) fn nominal_assignability(
        &mut self,
        actual: Ty,
        wanted: Ty,
        language: Language,
    ) -> Assignability {
        match (self.kind(actual), self.kind(wanted)) {
            (Type::Nothing, _) => Assignability::Maybe,
            (_, Type::Nothing) => Assignability::No,
            (Type::Union(options), _) => {
                let fits: Vec<_> =
                    options.iter().map(|&option| self.assignability(option, wanted, language)).collect();
                let worst = fits.iter().min().copied();
                let best = fits.iter().max().copied();
                if worst == Some(Assignability::No) { best.min(Some(Assignability::Maybe)) } else { worst }
                    .unwrap_or(Assignability::Maybe)
            }
            (_, Type::Union(options)) => options
                .iter()
                .map(|&option| self.assignability(actual, option, language))
                .max()
                .unwrap_or(Assignability::No),
            (_, Type::Intersection(parts)) => parts
                .iter()
                .map(|&part| self.assignability(actual, part, language))
                .min()
                .unwrap_or(Assignability::No),
            (Type::Intersection(parts), _) => parts
                .iter()
                .map(|&part| self.assignability(part, wanted, language))
                .max()
                .unwrap_or(Assignability::No),
            (_, Type::Parameter(parameter)) => {
                let bound = self.declared_type(parameter);
                self.assignability(actual, bound, language).min(Assignability::Converted)
            }
            (_, Type::Instance(class, _))
                if class.file.is_built_in() && matches!(self.ident_of(class).text, "Object" | "object") =>
            {
                Assignability::Converted
            }
            (Type::Parameter(parameter), _) => {
                let bound = self.declared_type(parameter);
                self.assignability(bound, wanted, language).min(Assignability::Subtype)
            }
            (Type::This(class), _) => {
                let instance = self.own_instance(class);
                self.assignability(instance, wanted, language)
            }
            (_, Type::This(class)) => self.class_assignability(actual, class, Env::EMPTY, language),
            (Type::Deferred(..) | Type::Library { .. }, _) | (_, Type::Deferred(..)) => Assignability::Maybe,
            (Type::Function { .. } | Type::Static(_), _) | (_, Type::Function { .. }) => {
                self.callable_assignability(actual, wanted, language)
            }

            (Type::Tuple(a), Type::Tuple(b)) if a.len() == b.len() => a
                .iter()
                .zip(b.iter())
                .map(|(&a, &b)| self.assignability(a, b, language))
                .min()
                .unwrap_or(Assignability::Exact),
            (Type::Instance(class, _), Type::Tuple(_))
                if matches!(self.ident_of(class).text, "Array" | "tuple") =>
            {
                Assignability::Maybe
            }
            (_, Type::Instance(class, env)) => self.class_assignability(actual, class, env, language),
            (_, Type::Foreign { name, .. }) => {
                self.foreign_subtype_assignability(actual, name).unwrap_or(Assignability::Maybe)
            }
            _ => Assignability::No,
        }
    }

    fn callable_assignability(&mut self, actual: Ty, wanted: Ty, language: Language) -> Assignability {
        if let (Type::Static(actual), Type::Static(wanted)) = (self.kind(actual), self.kind(wanted)) {
            return self.assignability(actual, wanted, language);
        }
        let (Some(given), Some(needed)) =
            (self.signatures(actual, language).pop(), self.signatures(wanted, language).pop())
        else {
            let is_opaque =
                [actual, wanted].into_iter().any(|ty| matches!(self.kind(ty), Type::Foreign { .. }));
            return if is_opaque { Assignability::Maybe } else { Assignability::No };
        };
        let is_predicate = |def| self.def(def).flags.has(Flags::PREDICATE);
        if is_predicate(needed.def) && !is_predicate(given.def) {
            Assignability::No
        } else {
            Assignability::Subtype
        }
    }

    /// A Kotlin lambda that names no parameter has an optional one.
    pub(super) fn is_lambda_of_other_arity(
        &mut self,
        function: DefRef,
        wanted: Ty,
        language: Language,
    ) -> bool {
        let it = self.def(function);
        let given = self.defs(function.file, it.parameters);
        let required =
            given.clone().filter(|&parameter| !self.def(parameter).flags.has(Flags::OPTIONAL)).count();
        !it.name.is_some()
            && self
                .signatures(wanted, language)
                .pop()
                .is_some_and(|needed| !(required..=given.len()).contains(&self.parameters(&needed).len()))
    }

    fn class_assignability(
        &mut self,
        actual: Ty,
        class: DefRef,
        env: Env,
        language: Language,
    ) -> Assignability {
        let own = if let Type::Instance(own, _) = self.kind(actual) { Some(own) } else { None };
        if let Some(actual_env) = self.as_instance_of(actual, class) {
            let erased = (rules(language).types.is_erased)(self, class);
            let mut assignability =
                if own == Some(class) { Assignability::Exact } else { Assignability::Subtype };
            for &(parameter, wanted) in self.bindings(env).iter().filter(|_| !erased) {
                let actual = self.binding(actual_env, parameter).unwrap_or(Ty::UNKNOWN);
                assignability = assignability.min(match self.assignability(actual, wanted, language) {
                    Assignability::Maybe | Assignability::Converted => Assignability::Subtype,
                    assignability => assignability,
                });
            }
            return assignability;
        }
        (rules(language).types.conversion)(self, actual, class, env)
    }

    /// A library's class that is not read may extend a standard one, and none extends the workspace's.
    pub(super) fn unseen_subclass_assignability(&mut self, actual: Ty, class: DefRef) -> Assignability {
        if !class.file.is_workspace() && self.has_unseen_ancestor(actual) {
            Assignability::Maybe
        } else {
            Assignability::No
        }
    }

    /// Whether `ty` is made of literals or enum members, as the tag of a union is.
    pub(super) fn is_literal(&self, ty: Ty) -> bool {
        let options = self.options(ty);
        !options.is_empty()
            && options.into_iter().all(|option| match self.kind(option) {
                Type::Instance(def, _) => self.def(def).kind == Kind::Variant,
                Type::Text(_) => self.text_of(option).is_some_and(|text| !has_holes(&text)),
                other => matches!(other, Type::Constant { .. }),
            })
    }

    /// Whether `actual` is, or extends, the library's type of this name.
    pub(super) fn foreign_subtype_assignability(
        &mut self,
        actual: Ty,
        wanted: Name,
    ) -> Option<Assignability> {
        let is_wanted = |ty| matches!(ty, Type::Foreign { name, .. } if name == wanted);
        let position = self.ancestors(actual).iter().position(|&it| is_wanted(self.kind(it)))?;
        Some(if position == 0 { Assignability::Exact } else { Assignability::Subtype })
    }

    pub(super) fn has_unseen_ancestor(&mut self, ty: Ty) -> bool {
        self.ancestors(ty).iter().any(|&it| matches!(self.kind(it), Type::Foreign { .. } | Type::Unknown))
    }
}
