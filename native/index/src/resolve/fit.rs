//! How well a value of one type fits where another is wanted.

use patchbay_facts::{Flags, Kind, Language};

use super::types::Env;
use super::{Resolver, Ty, Type};
use crate::sources::DefRef;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fit {
    No,
    /// Too little is known to say.
    Maybe,
    /// By boxing, or because anything would.
    Converted,
    Subtype,
    Exact,
}

/// Java's primitives as the prelude names them, and their boxes.
const BOXES: [(&str, &str); 8] = [
    ("int_", "Integer"),
    ("long_", "Long"),
    ("short_", "Short"),
    ("byte_", "Byte"),
    ("char_", "Character"),
    ("float_", "Float"),
    ("double_", "Double"),
    ("boolean_", "Boolean"),
];

impl Resolver<'_> {
    pub(super) fn fit(&mut self, actual: Ty, wanted: Ty, language: Language) -> Fit {
        match (actual, wanted) {
            (Ty::UNKNOWN | Ty::FOREIGN, _) => Fit::Maybe,
            (_, Ty::UNKNOWN) => Fit::Converted,
            _ if actual == wanted => Fit::Exact,
            _ => self.bounded(Fit::Maybe, |this| this.fit_known(actual, wanted, language)),
        }
    }

    fn fit_known(&mut self, actual: Ty, wanted: Ty, language: Language) -> Fit {
        match (self.kind(actual), self.kind(wanted)) {
            (Type::Nothing, Type::Instance(class, _)) if self.is_primitive(class) => Fit::No,
            (Type::Nothing, _) => {
                if language == Language::Java {
                    Fit::Subtype
                } else {
                    Fit::Maybe
                }
            }
            (_, Type::Nothing) => Fit::No,
            (Type::Union(options), _) => {
                let fits: Vec<_> = options.iter().map(|&option| self.fit(option, wanted, language)).collect();
                let (worst, best) = (fits.iter().min().copied(), fits.iter().max().copied());
                if worst == Some(Fit::No) { best.min(Some(Fit::Maybe)) } else { worst }.unwrap_or(Fit::Maybe)
            }
            (_, Type::Union(options)) => {
                options.iter().map(|&option| self.fit(actual, option, language)).max().unwrap_or(Fit::No)
            }
            (_, Type::Intersection(parts)) => {
                parts.iter().map(|&part| self.fit(actual, part, language)).min().unwrap_or(Fit::No)
            }
            (Type::Intersection(parts), _) => {
                parts.iter().map(|&part| self.fit(part, wanted, language)).max().unwrap_or(Fit::No)
            }
            (_, Type::Parameter(parameter)) => {
                let bound =
                    if language == Language::Rust { Ty::UNKNOWN } else { self.declared_type(parameter) };
                self.fit(actual, bound, language).min(Fit::Converted)
            }
            (_, Type::Instance(class, _))
                if class.file.is_prelude() && matches!(self.ident_of(class).text, "Object" | "object") =>
            {
                Fit::Converted
            }
            (Type::Parameter(parameter), _) => match self.declared_type(parameter) {
                Ty::UNKNOWN if language == Language::Java => Fit::No,
                _ if language == Language::Rust => Fit::Maybe,
                bound => self.fit(bound, wanted, language).min(Fit::Subtype),
            },
            (Type::This(class), _) => {
                let instance = self.own_instance(class);
                self.fit(instance, wanted, language)
            }
            (_, Type::This(class)) => self.fit_class(actual, class, Env::EMPTY, language),
            (Type::Deferred(..) | Type::Library { .. }, _) | (_, Type::Deferred(..)) => Fit::Maybe,
            (Type::Function { .. } | Type::Static(_), _) | (_, Type::Function { .. }) => {
                self.fit_callable(actual, wanted, language)
            }
            (Type::Text(_), Type::Text(_)) => Fit::No,
            (Type::Instance(class, _), Type::Text(_))
                if matches!(self.ident_of(class).text, "String" | "Boolean") =>
            {
                Fit::Maybe
            }
            (_, Type::Text(_)) => Fit::No,
            (Type::Tuple(a), Type::Tuple(b)) if a.len() == b.len() => {
                a.iter().zip(b.iter()).map(|(&a, &b)| self.fit(a, b, language)).min().unwrap_or(Fit::Exact)
            }
            (Type::Instance(class, _), Type::Tuple(_))
                if matches!(self.ident_of(class).text, "Array" | "tuple") =>
            {
                Fit::Maybe
            }
            (_, Type::Instance(class, env)) => self.fit_class(actual, class, env, language),
            (_, Type::Foreign { name, .. }) => self.fit_foreign(actual, name, language),
            _ => Fit::No,
        }
    }

    fn is_primitive(&self, class: DefRef) -> bool {
        class.file.is_prelude() && BOXES.iter().any(|(primitive, _)| *primitive == self.ident_of(class).text)
    }

    fn fit_callable(&mut self, actual: Ty, wanted: Ty, language: Language) -> Fit {
        if let (Type::Static(actual), Type::Static(wanted)) = (self.kind(actual), self.kind(wanted)) {
            return self.fit(actual, wanted, language);
        }
        if matches!(self.kind(wanted), Type::Instance(class, _) if class.file.is_prelude() && self.ident_of(class).text == "Function" && language != Language::Java)
        {
            return Fit::Subtype;
        }
        let (Some(given), Some(needed)) =
            (self.signatures(actual, language).pop(), self.signatures(wanted, language).pop())
        else {
            let is_opaque =
                [actual, wanted].into_iter().any(|ty| matches!(self.kind(ty), Type::Foreign { .. }));
            return if is_opaque { Fit::Maybe } else { Fit::No };
        };
        let is_lambda = !self.def(given.def).name.is_some();
        let (takes, offered) = (self.parameters(&given).len(), self.parameters(&needed).len());
        match language {
            Language::Java if is_lambda && takes != offered => Fit::No,
            _ if self.def(needed.def).flags.has(Flags::PREDICATE)
                && !self.def(given.def).flags.has(Flags::PREDICATE) =>
            {
                Fit::No
            }
            _ => Fit::Subtype,
        }
    }

    fn fit_class(&mut self, actual: Ty, class: DefRef, env: Env, language: Language) -> Fit {
        let own = if let Type::Instance(own, _) = self.kind(actual) { Some(own) } else { None };
        if let Some(actual_env) = self.as_instance_of(actual, class) {
            // Type arguments tell overloads apart, except where Java erases them.
            let erased = language == Language::Java && self.ident_of(class).text != "Array";
            let mut fit = if own == Some(class) { Fit::Exact } else { Fit::Subtype };
            for &(parameter, wanted) in self.bindings(env).iter().filter(|_| !erased) {
                let actual = self.binding(actual_env, parameter).unwrap_or(Ty::UNKNOWN);
                fit = fit.min(match self.fit(actual, wanted, language) {
                    Fit::Maybe | Fit::Converted => Fit::Subtype,
                    fit => fit,
                });
            }
            return fit;
        }
        match (language, own) {
            (Language::Java, Some(own)) if self.is_primitive(own) || self.is_primitive(class) => {
                self.fit_boxed(own, class)
            }
            (Language::Java, None) if self.is_primitive(class) => Fit::No,
            (Language::Rust, Some(own)) if self.ident_of(own).text == "Number" && class.file.is_prelude() => {
                Fit::Maybe
            }
            (Language::TypeScript, Some(own))
                if self.def(class).kind == Kind::Enum && self.sources.owner(own) == class =>
            {
                Fit::Subtype
            }
            (Language::TypeScript, _)
                if matches!(self.def(class).kind, Kind::Interface | Kind::Object)
                    && !class.file.is_prelude() =>
            {
                self.fit_structure(actual, class, env)
            }
            // A library's class may extend a standard one, and none extends the workspace's.
            _ if class.file.is_prelude() && self.has_unseen_ancestor(actual) => Fit::Maybe,
            (Language::Python, _)
                if self.has_unseen_ancestor(actual) || self.ident_of(class).text.starts_with("Iter") =>
            {
                Fit::Maybe
            }
            _ => Fit::No,
        }
    }

    fn fit_boxed(&mut self, actual: DefRef, wanted: DefRef) -> Fit {
        let name = self.ident_of(actual).text;
        let other = BOXES.iter().find_map(|&(primitive, boxed)| {
            [(primitive, boxed), (boxed, primitive)].into_iter().find(|(from, _)| *from == name)
        });
        let converted = other.map(|(_, to)| self.standard(Language::Java, super::Ident::of(to), &[]));
        if converted.is_some_and(|ty| self.as_instance_of(ty, wanted).is_some()) {
            Fit::Converted
        } else {
            Fit::No
        }
    }

    /// TypeScript asks only for the required members, and that their literal types agree.
    fn fit_structure(&mut self, actual: Ty, class: DefRef, env: Env) -> Fit {
        let language = Language::TypeScript;
        let mut fit = Fit::Maybe;
        for member in
            self.sources.members(class).filter(|&it| self.sources.def(it).kind != Kind::TypeParameter)
        {
            let (name, is_optional) = (self.ident_of(member), self.def(member).flags.has(Flags::OPTIONAL));
            let found = self.member(actual, name, patchbay_facts::Spaces::ALL, language);
            if !found.has_defs() {
                if is_optional || name.text == "__index__" || self.has_unseen_ancestor(actual) {
                    continue;
                }
                return Fit::No;
            }
            let wanted = self.type_of_def(member, env, true);
            if self.is_literal(wanted) {
                let given = self.type_of_meaning(&found);
                if self.fit(given, wanted, language) == Fit::No {
                    return Fit::No;
                }
            }
            fit = Fit::Converted;
        }
        fit
    }

    /// Whether `ty` is made of literals or enum members, as the tag of a union is.
    pub(super) fn is_literal(&self, ty: Ty) -> bool {
        let options = self.options(ty);
        !options.is_empty()
            && options.into_iter().all(|option| match self.kind(option) {
                Type::Instance(def, _) => self.def(def).kind == Kind::Variant,
                other => matches!(other, Type::Text(_)),
            })
    }

    fn fit_foreign(&mut self, actual: Ty, wanted: patchbay_facts::Name, language: Language) -> Fit {
        let ancestors = self.ancestors(actual);
        match ancestors
            .iter()
            .position(|&it| matches!(self.kind(it), Type::Foreign { name, .. } if name == wanted))
        {
            Some(0) => Fit::Exact,
            Some(_) => Fit::Subtype,
            None if language == Language::Rust => Fit::No,
            None if language != Language::Java || self.has_unseen_ancestor(actual) => Fit::Maybe,
            None => Fit::No,
        }
    }

    pub(super) fn has_unseen_ancestor(&mut self, ty: Ty) -> bool {
        self.ancestors(ty).iter().any(|&it| matches!(self.kind(it), Type::Foreign { .. } | Type::Unknown))
    }
}
