//! Extensions of C# and Kotlin: functions and properties that are used as members of their first parameter.

use patchbay_facts::{Flags, Kind, Language};

use super::assignability::Assignability;
use super::inference::Inference;
use super::members::MemberQuery;
use super::types::Env;
use super::{Ident, Resolution, Resolver, Target, Ty, Type};
use crate::sources::{DefRef, NodeRef};

impl Resolver<'_> {
    /// The parameter that makes `def` an extension.
    pub(crate) fn receiver_parameter(&self, def: DefRef) -> Option<DefRef> {
        self.defs(def.file, self.def(def).parameters)
            .next()
            .filter(|&it| self.def(it).flags.has(Flags::RECEIVER))
    }

    /// Whether both extend the same type, or neither extends any.
    pub(super) fn same_receiver(&mut self, a: DefRef, b: DefRef) -> bool {
        match (self.receiver_parameter(a), self.receiver_parameter(b)) {
            (Some(a), Some(b)) => {
                let (a, b) = (self.declared_type(a), self.declared_type(b));
                self.same_erasure(a, b)
            }
            (a, b) => a == b,
        }
    }

    /// Those of `candidates` that extend `receiver`, the one for the narrowest type first. They are undecided if
    /// it is not known that they do.
    pub(super) fn extensions_of(
        &mut self,
        receiver: Ty,
        candidates: &Resolution,
        language: Language,
    ) -> Resolution {
        let mut fitting: Vec<(Assignability, Ty, Target)> = Vec::new();
        for &candidate in &candidates.targets {
            let Target::Def { def, env, .. } = candidate else { continue };
            let Some(parameter) = self.receiver_parameter(def) else { continue };
            let wanted = self.type_of_def(parameter, env, false);
            let fit = self.receiver_fit(receiver, wanted, def, language);
            if fit > Assignability::No {
                let mut inference =
                    Inference::of(Some(self.type_parameters(def).iter().copied().collect()), language);
                self.infer(wanted, receiver, &mut inference);
                let env = self.extended(env, inference.into_bindings());
                let place = fitting.iter().position(|&(_, other, _)| {
                    self.assignability(wanted, other, language) > self.assignability(other, wanted, language)
                });
                fitting.insert(
                    place.unwrap_or(fitting.len()),
                    (fit, wanted, Target::Def { def, env, on_instance: true }),
                );
            }
        }
        let is_certain = fitting.iter().any(|&(fit, ..)| fit > Assignability::Maybe);
        fitting.retain(|&(fit, ..)| fit > Assignability::Maybe || !is_certain);
        Resolution {
            undecided: !is_certain && !fitting.is_empty(),
            ..fitting.into_iter().map(|it| it.2).collect()
        }
    }

    /// Where the receiver may fit several extensions, their other parameters cannot settle which is meant.
    pub(super) fn best_extensions(&mut self, node: NodeRef, candidates: Resolution) -> Resolution {
        if !candidates.undecided || candidates.defs().any(|def| self.receiver_parameter(def).is_none()) {
            return self.best_overloads(node, candidates);
        }
        let mut fitting = candidates.clone();
        fitting.targets.retain(|it| self.takes_as_many(node, *it));
        fitting.or_else(|| candidates)
    }

    fn receiver_fit(
        &mut self,
        receiver: Ty,
        wanted: Ty,
        extension: DefRef,
        language: Language,
    ) -> Assignability {
        match self.kind(wanted) {
            Type::Parameter(it) if !self.def(it).ty.is_some() => return Assignability::Converted,
            Type::Instance(class, _) if receiver == Ty::FOREIGN && class.file.is_workspace() => {
                return Assignability::No;
            }
            _ => {}
        }
        let fit = self.assignability(receiver, wanted, language);
        // What a library's type extends is not known. But the code compiles, so an extension that is in scope, and
        // whose name nothing else is known to have, is what it calls.
        let is_sole =
            fit == Assignability::Maybe && receiver != Ty::UNKNOWN && extension.file.is_workspace() && {
                let Ident { name, text } = self.ident_of(extension);
                let mut standard = crate::preludes::standard_libraries(language)
                    .flat_map(|file| self.sources.named_in(file, name));
                standard.next().is_none()
                    && self
                        .workspace_namesakes(language, text)
                        .iter()
                        .filter(|&&it| self.def(it).kind != Kind::Import)
                        .count()
                        == 1
            };
        if is_sole { Assignability::Converted } else { fit }
    }

    /// `Invoke` of a value that is a function is that function.
    pub(super) fn delegate_member(&mut self, function: DefRef, wanted: MemberQuery) -> Resolution {
        if !wanted.name.text.eq_ignore_ascii_case("invoke") {
            return Target::Other(Ty::FOREIGN).into();
        }
        let itself = self.intern(Type::Function { def: function, env: Env::EMPTY, bound: true });
        Target::Other(if matches!(self.kind(wanted.receiver), Type::Function { .. }) {
            wanted.receiver
        } else {
            itself
        })
        .into()
    }
}
