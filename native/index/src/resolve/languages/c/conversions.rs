//! Which of C++'s values can be passed as which types.
//!
//! A standard conversion, such as one between numbers, counts as a subtype. It beats one that a class defines.

use patchbay_facts::{Flags, Kind};

use super::LANGUAGE;
use crate::resolve::assignability::Assignability;
use crate::resolve::{Resolver, Ty, Type};
use crate::sources::DefRef;

impl Resolver<'_> {
    pub(super) fn c_assignability(&mut self, actual: Ty, wanted: Ty) -> Assignability {
        match (self.pointee(actual), self.pointee(wanted)) {
            (Some(_), Some(Ty::UNKNOWN)) => Assignability::Converted,
            (Some(Ty::UNKNOWN), Some(_)) => Assignability::Maybe,
            (Some(actual), Some(wanted)) => self.pointee_assignability(actual, wanted),
            (None, Some(_)) if actual == Ty::NOTHING => Assignability::Subtype,
            (None, _) if actual == Ty::NOTHING && self.is_number(wanted) => Assignability::No,
            _ if matches!(self.kind(actual), Type::Parameter(_)) => Assignability::Maybe,
            // A template deduces its parameter, and so needs no conversion.
            (_, None) if matches!(self.kind(wanted), Type::Parameter(_)) => Assignability::Exact,
            _ => self.nominal_assignability(actual, wanted, LANGUAGE),
        }
    }

    /// What converts as a value does not behind a pointer.
    fn pointee_assignability(&mut self, actual: Ty, wanted: Ty) -> Assignability {
        match self.class_of(wanted) {
            Some(class)
                if self.class_of(actual).is_some() && self.as_instance_of(actual, class).is_none() =>
            {
                self.unseen_subclass_assignability(actual, class)
            }
            _ => self.assignability(actual, wanted, LANGUAGE),
        }
    }

    /// The prelude cannot declare a class called `int`, so it declares `int_`.
    fn is_number(&self, ty: Ty) -> bool {
        self.class_of(ty)
            .is_some_and(|class| class.file.is_built_in() && self.ident_of(class).text.ends_with('_'))
    }

    pub(super) fn c_conversion(&mut self, actual: Ty, class: DefRef) -> Assignability {
        let wanted = self.own_instance(class);
        let is_enum = self.class_of(actual).is_some_and(|it| self.def(it).kind == Kind::Enum);
        let is_standard = self.is_number(wanted) && (self.is_number(actual) || is_enum)
            || self.is_standard_class(class, "bool_") && self.pointee(actual).is_some();
        if is_standard {
            return Assignability::Subtype;
        }
        let Some(own) = self.class_of(actual) else { return Assignability::Maybe };
        if self.has_converting_constructor(class, actual) {
            return Assignability::Converted;
        }
        let converts = |member: DefRef| self.ident_of(member).text.starts_with("operator ");
        if self.sources.members(own).any(converts) {
            Assignability::Maybe
        } else {
            self.unseen_subclass_assignability(actual, class)
        }
    }

    fn has_converting_constructor(&mut self, class: DefRef, actual: Ty) -> bool {
        let sources = self.sources;
        sources.members(class).filter(|&it| sources.def(it).flags.has(Flags::CONSTRUCTOR)).any(
            |constructor| {
                let mut parameters = self.defs(constructor.file, self.def(constructor).parameters);
                let Some(first) = parameters.next() else { return false };
                if sources.text_before_name(constructor).contains("explicit")
                    || parameters.any(|it| !sources.def(it).flags.has(Flags::OPTIONAL))
                {
                    return false;
                }
                // Two conversions that classes define are never chained.
                let taken = self.declared_type(first);
                match (self.class_of(taken), self.pointee(taken).zip(self.pointee(actual))) {
                    (_, Some((taken, given))) => self.pointee_assignability(given, taken) > Assignability::No,
                    (Some(taken_class), _) => {
                        self.as_instance_of(actual, taken_class).is_some()
                            || self.is_number(taken) && self.is_number(actual)
                    }
                    (None, _) => taken == actual || matches!(self.kind(taken), Type::Parameter(_)),
                }
            },
        )
    }
}
