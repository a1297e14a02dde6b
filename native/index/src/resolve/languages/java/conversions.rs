//! Which of Java's values can be passed as which types.

use patchbay_facts::Language;

use super::LANGUAGE;
use crate::resolve::assignability::Assignability;
use crate::resolve::{Ident, Resolver, Ty, Type};
use crate::sources::DefRef;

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
    pub(in crate::resolve::languages) fn java_assignability(
        &mut self,
        actual: Ty,
        wanted: Ty,
    ) -> Assignability {
        match (self.kind(actual), self.kind(wanted)) {
            (Type::Nothing, Type::Instance(class, _)) if self.is_primitive(class) => Assignability::No,
            (Type::Nothing, _) => Assignability::Subtype,
            (_, Type::Instance(class, _)) if self.is_standard_class(class, "Object") => {
                Assignability::Converted
            }
            (Type::Parameter(parameter), Type::Instance(..) | Type::Foreign { .. })
                if self.declared_type(parameter) == Ty::UNKNOWN =>
            {
                Assignability::No
            }
            (Type::Function { def, .. }, Type::Instance(..))
                if self.is_lambda_of_other_arity(def, wanted, LANGUAGE) =>
            {
                Assignability::No
            }
            (Type::Instance(..) | Type::Foreign { .. } | Type::Text(_), Type::Foreign { name, .. }) => {
                match self.foreign_subtype_assignability(actual, name) {
                    Some(assignability) => assignability,
                    None if self.has_unseen_ancestor(actual) => Assignability::Maybe,
                    None => Assignability::No,
                }
            }
            _ => self.nominal_assignability(actual, wanted, LANGUAGE),
        }
    }

    pub(in crate::resolve::languages) fn java_conversion(
        &mut self,
        actual: Ty,
        class: DefRef,
    ) -> Assignability {
        match self.class_of(actual) {
            Some(own) if self.is_primitive(own) || self.is_primitive(class) => {
                self.boxed_assignability(own, class)
            }
            None if self.is_primitive(class) => Assignability::No,
            // No class extends it.
            Some(_) if self.is_standard_class(class, "String") => Assignability::No,
            _ => self.unseen_subclass_assignability(actual, class),
        }
    }

    fn is_primitive(&self, class: DefRef) -> bool {
        class.file.is_built_in() && BOXES.iter().any(|(primitive, _)| *primitive == self.ident_of(class).text)
    }

    fn boxed_assignability(&mut self, actual: DefRef, wanted: DefRef) -> Assignability {
        let name = self.ident_of(actual).text;
        let other = BOXES.iter().find_map(|&(primitive, boxed)| {
            [(primitive, boxed), (boxed, primitive)].into_iter().find(|(from, _)| *from == name)
        });
        let converted = other.map(|(_, to)| self.standard(Language::Java, Ident::of(to), &[]));
        if converted.is_some_and(|ty| self.as_instance_of(ty, wanted).is_some()) {
            Assignability::Converted
        } else {
            Assignability::No
        }
    }
}
