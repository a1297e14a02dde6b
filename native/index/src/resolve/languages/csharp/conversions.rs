//! Which of C#'s values can be passed as which types.

use patchbay_facts::{Expr, Flags};

use super::LANGUAGE;
use crate::resolve::assignability::Assignability;
use crate::resolve::{Resolver, Ty, Type};
use crate::sources::DefRef;

/// An `int` does not widen to these, but a constant that fits is converted.
const NARROW_INTEGERS: [&str; 6] = ["Byte", "SByte", "Int16", "UInt16", "UInt32", "UInt64"];

impl Resolver<'_> {
    pub(super) fn csharp_assignability(&mut self, actual: Ty, wanted: Ty) -> Assignability {
        match (self.kind(actual), self.kind(wanted)) {
            // Whether a value's type allows `null` is not kept, so it fits those only as a last resort.
            (Type::Nothing, _) if self.is_value_type(wanted) => Assignability::Maybe,
            (_, Type::Instance(class, _)) if self.is_standard_class(class, "Object") => {
                Assignability::Converted
            }
            (Type::Nothing, _) => Assignability::Subtype,
            (Type::Parameter(it), Type::Instance(..) | Type::Foreign { .. })
                if self.declared_type(it) == Ty::UNKNOWN =>
            {
                Assignability::No
            }
            (_, Type::Parameter(it)) if self.declared_type(it) == Ty::UNKNOWN => Assignability::Exact,
            (Type::Function { def, .. }, Type::Function { .. }) if !self.def(def).name.is_some() => {
                self.lambda_assignability(def, wanted)
            }
            (Type::Instance(class, _), Type::Foreign { name, .. }) if !self.converts_implicitly(class) => {
                // The prelude leaves out most of what its classes implement.
                let may_implement = self.has_unseen_ancestor(actual)
                    || class.file.is_built_in() && !self.is_value_type(actual);
                let otherwise = if may_implement { Assignability::Maybe } else { Assignability::No };
                self.foreign_subtype_assignability(actual, name).unwrap_or(otherwise)
            }
            _ => self.nominal_assignability(actual, wanted, LANGUAGE),
        }
    }

    fn is_value_type(&mut self, ty: Ty) -> bool {
        self.ancestors(ty).iter().any(|&it| self.is_standard_instance(it, "ValueType"))
    }

    /// Without typing its body, a lambda shows how many parameters it has, and whether it gives a value.
    fn lambda_assignability(&mut self, lambda: DefRef, wanted: Ty) -> Assignability {
        let it = self.def(lambda);
        if self.is_lambda_of_other_arity(lambda, wanted, LANGUAGE) {
            return Assignability::No;
        }
        let result = self.result_of(wanted, LANGUAGE);
        let gives_nothing = matches!(self.expr(lambda.file.node(it.value)), Expr::Nothing);
        let wants_task =
            self.is_standard_instance(result, "Task") || self.is_standard_instance(result, "ValueTask");
        match (it.flags.has(Flags::SIGNATURE), it.flags.has(Flags::ASYNC)) {
            (true, _) => Assignability::Subtype,
            (_, true) if wants_task => Assignability::Exact,
            (_, false) if gives_nothing == (result != Ty::NOTHING) => Assignability::Converted,
            _ => Assignability::Subtype,
        }
    }

    fn converts_implicitly(&self, class: DefRef) -> bool {
        let is_operator = |member: DefRef| self.ident_of(member).text.starts_with("operator ");
        self.sources
            .members(class)
            .any(|it| is_operator(it) && self.sources.text_before_name(it).contains("implicit"))
    }

    pub(super) fn csharp_conversion(&mut self, actual: Ty, class: DefRef) -> Assignability {
        let own = self.class_of(actual);
        let may_be_constant = self.is_standard_instance(actual, "Int32")
            && NARROW_INTEGERS.iter().any(|name| self.is_standard_class(class, name));
        if may_be_constant || own.into_iter().chain([class]).any(|it| self.converts_implicitly(it)) {
            return Assignability::Maybe;
        }
        // No class extends a number, a string or an array.
        let wanted = self.own_instance(class);
        let is_sealed = self.is_value_type(wanted) && !self.is_standard_class(class, "Enum")
            || self.is_standard_class(class, "String")
            || self.is_standard_class(class, "Array");
        if is_sealed { Assignability::No } else { self.unseen_subclass_assignability(actual, class) }
    }
}
