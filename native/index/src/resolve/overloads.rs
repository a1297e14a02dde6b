//! Picks among overloads, by the number of arguments and then by their types.

use patchbay_facts::{Expr, Flags, Kind, Language};

use super::calls::Signature;
use super::fit::Fit;
use super::{Meaning, Resolver, Target, Ty, Type};
use crate::sources::{DefRef, NodeRef};

impl Resolver<'_> {
    /// The signature with which `call` calls a value of type `callee`.
    pub(super) fn select(&mut self, call: NodeRef, callee: Ty) -> Option<Signature> {
        let signatures = self.signatures(callee, self.language(call.file));
        let best = self.best_signatures(call, &signatures);
        signatures.get(best.first().copied().unwrap_or(0)).copied()
    }

    /// In Java and Rust each overload is a definition of its own, so a use must pick one.
    pub(super) fn choose_overload(&mut self, node: NodeRef, mut candidates: Meaning) -> Meaning {
        let fewest = match self.language(node.file) {
            // A lone method may have overloads that the class inherits from a library.
            Language::Java => 1,
            // Free functions have no overloads, only twins that `cfg` chooses among.
            Language::Rust if candidates.defs().all(|def| self.def(def).kind == Kind::Method) => 2,
            _ => return candidates,
        };
        if candidates.targets.len() < fewest {
            return candidates;
        }
        let signatures: Option<Vec<_>> = candidates
            .targets
            .iter()
            .map(|target| match *target {
                Target::Def { def, env, on_instance } if self.def(def).kind.is_callable() => {
                    Some(Signature { def, env, bound: on_instance, constructs: None })
                }
                _ => None,
            })
            .collect();
        let Some(signatures) = signatures else { return candidates };
        let best = match self.call_of(node) {
            Some(call) if self.calls_library_overload(call, &signatures) => {
                return Target::Other(Ty::UNKNOWN).into();
            }
            _ if signatures.len() == 1 => return candidates,
            Some(call) => self.best_signatures(call, &signatures),
            None if matches!(self.expr(node).spelling(), Some((_, patchbay_facts::Role::Import))) => {
                return candidates;
            }
            None => self.best_for_reference(node, &signatures),
        };
        if !best.is_empty() {
            candidates.targets = best.iter().map(|&index| candidates.targets[index]).collect();
        }
        // Twins that `cfg` or a union keeps apart are all meant.
        let defs: Vec<_> = candidates.defs().collect();
        candidates.undecided = defs.windows(2).any(|pair| !self.same_parameters(pair[0], pair[1]));
        candidates
    }

    /// Whether none of a Java class's own overloads takes these arguments, and a library's may.
    fn calls_library_overload(&mut self, call: NodeRef, signatures: &[Signature]) -> bool {
        let owner = self.sources.owner(signatures[0].def);
        if self.language(call.file) != Language::Java || owner.file.is_prelude() {
            return false;
        }
        let instance = self.own_instance(owner);
        let has_library_base = self
            .ancestors(instance)
            .iter()
            .any(|&it| !matches!(self.kind(it), Type::Instance(class, _) if !class.file.is_prelude()));
        has_library_base && signatures.iter().all(|signature| !self.accepts_count(call, signature))
    }

    /// A method reference takes the overload that fits the function type expected of it.
    fn best_for_reference(&mut self, node: NodeRef, signatures: &[Signature]) -> Vec<usize> {
        let (expected, language) = (self.expected(node), self.language(node.file));
        let Some(wanted) = self.signatures(expected, language).pop() else { return Vec::new() };
        let given: Vec<_> =
            self.parameters(&wanted).into_iter().map(|it| self.argument_type(&wanted, it)).collect();
        let mut scored = Vec::new();
        for (index, signature) in signatures.iter().enumerate() {
            let takes_receiver = language == Language::Java
                && !signature.bound
                && !self.def(signature.def).flags.has(Flags::STATIC);
            let (given, parameters) =
                (given.get(usize::from(takes_receiver)..).unwrap_or_default(), self.parameters(signature));
            if given.len() == parameters.len() {
                let fits = given.iter().zip(parameters).map(|(&argument, parameter)| {
                    let wanted = self.argument_type(signature, parameter);
                    self.fit(argument, wanted, language)
                });
                scored.push((index, fits.collect()));
            }
        }
        self.fittest(scored, signatures, language)
    }

    /// Whether a call with these arguments can be a call of `function`.
    pub(crate) fn takes_arguments_of(&self, callee: NodeRef, function: DefRef) -> bool {
        let bound = matches!(self.expr(callee), Expr::Member { spaces, .. } if spaces != patchbay_facts::Spaces::VALUE);
        let signature = Signature { def: function, env: Default::default(), bound, constructs: None };
        // In Go, one call can supply all the arguments of another.
        let spreads = |call| {
            self.language(callee.file) == Language::Go
                && matches!(self.arguments(call)[..], [only] if matches!(self.expr(only), Expr::Call { .. }))
        };
        self.call_of(callee).is_none_or(|call| self.accepts_count(call, &signature) || spreads(call))
    }

    fn accepts_count(&self, call: NodeRef, signature: &Signature) -> bool {
        let (arguments, parameters) = (self.arguments(call), self.parameters(signature));
        if arguments.iter().any(|&argument| matches!(self.expr(argument), Expr::Spread(_))) {
            return true;
        }
        let required =
            parameters.iter().filter(|&&it| !self.def(it).flags.has(Flags::OPTIONAL | Flags::REST)).count();
        let is_variadic = parameters.iter().any(|&it| self.def(it).flags.has(Flags::REST));
        required <= arguments.len() && (is_variadic || arguments.len() <= parameters.len())
    }

    /// The indexes of the signatures that fit best; none if none fits.
    fn best_signatures(&mut self, call: NodeRef, signatures: &[Signature]) -> Vec<usize> {
        let viable: Vec<_> =
            (0..signatures.len()).filter(|&index| self.accepts_count(call, &signatures[index])).collect();
        if viable.len() < 2 {
            return viable;
        }
        let (arguments, language) = (self.arguments(call), self.language(call.file));
        let mut scored = Vec::new();
        for &index in &viable {
            let (signature, parameters) = (&signatures[index], self.parameters(&signatures[index]));
            let fits = arguments.iter().enumerate().map(|(position, &argument)| {
                match self.parameter_for(&parameters, argument, position) {
                    Some(parameter) => self.argument_fit(argument, signature, parameter),
                    None => Fit::Maybe,
                }
            });
            scored.push((index, fits.collect()));
        }
        Some(self.fittest(scored, signatures, language)).filter(|best| !best.is_empty()).unwrap_or(viable)
    }

    fn argument_fit(&mut self, argument: NodeRef, signature: &Signature, parameter: DefRef) -> Fit {
        let (actual, language) = (self.value(argument), self.language(argument.file));
        let wanted = self.argument_type(signature, parameter);
        let fit = self.fit(actual, wanted, language);
        if language != Language::Java || !self.def(parameter).flags.has(Flags::REST) {
            return fit;
        }
        // An array may stand for all the variable arguments. Either way, a fixed arity is preferred.
        let array = self.declared_type(parameter);
        fit.max(self.fit(actual, array, language)).min(Fit::Converted)
    }

    fn fittest(
        &mut self,
        mut scored: Vec<(usize, Vec<Fit>)>,
        signatures: &[Signature],
        language: Language,
    ) -> Vec<usize> {
        scored.retain(|(_, fits)| !fits.contains(&Fit::No));
        let worst = |fits: &[Fit]| fits.iter().copied().min().unwrap_or(Fit::Exact);
        if matches!(language, Language::TypeScript | Language::Python) {
            // The first that fits wins.
            let certain = scored.iter().find(|(_, fits)| worst(fits) > Fit::Maybe);
            return certain.or(scored.first()).map(|(index, _)| *index).into_iter().collect();
        }
        let beats = |a: &[Fit], b: &[Fit]| a != b && a.iter().zip(b).all(|(a, b)| a >= b);
        let unbeaten: Vec<_> =
            scored.iter().filter(|(_, fits)| !scored.iter().any(|(_, other)| beats(other, fits))).collect();
        let is_certain = unbeaten.iter().all(|(_, fits)| worst(fits) > Fit::Maybe);
        let best: Vec<usize> = unbeaten.into_iter().map(|(index, _)| *index).collect();
        let most_specific = best.iter().find(|&&a| {
            is_certain
                && best
                    .iter()
                    .all(|&b| a == b || self.is_more_specific(&signatures[a], &signatures[b], language))
        });
        most_specific.map_or_else(|| best.clone(), |&index| vec![index])
    }

    fn is_more_specific(&mut self, a: &Signature, b: &Signature, language: Language) -> bool {
        let (mine, theirs) = (self.parameters(a), self.parameters(b));
        let is_variadic = |parameters: &[DefRef]| {
            parameters.last().is_some_and(|&last| self.def(last).flags.has(Flags::REST))
        };
        if is_variadic(&mine) != is_variadic(&theirs) {
            return is_variadic(&theirs);
        }
        language == Language::Java
            && mine.into_iter().zip(theirs).all(|(mine, theirs)| {
                let (mine, theirs) = (self.argument_type(a, mine), self.argument_type(b, theirs));
                self.fit(mine, theirs, language) > Fit::Maybe
            })
    }

    /// Whether one of two methods could override the other.
    pub(super) fn same_parameters(&mut self, a: DefRef, b: DefRef) -> bool {
        let (mine, theirs) =
            (self.defs(a.file, self.def(a).parameters), self.defs(b.file, self.def(b).parameters));
        mine.len() == theirs.len()
            && mine.zip(theirs).all(|(mine, theirs)| {
                let is_receiver = self.def(mine).flags.has(Flags::RECEIVER);
                let (mine, theirs) = (self.declared_type(mine), self.declared_type(theirs));
                is_receiver || self.same_erasure(mine, theirs)
            })
    }

    pub(super) fn same_erasure(&mut self, a: Ty, b: Ty) -> bool {
        match (self.kind(a), self.kind(b)) {
            _ if a == b => true,
            (Type::Instance(class, a), Type::Instance(other, b)) if class == other => {
                let is_array = matches!(self.ident_of(class).text, "Array" | "slice");
                !is_array
                    || self
                        .bindings(a)
                        .iter()
                        .zip(self.bindings(b).iter())
                        .all(|(a, b)| self.same_erasure(a.1, b.1))
            }
            (Type::Foreign { name: a, .. }, Type::Foreign { name: b, .. }) => a == b,
            (Type::Tuple(a), Type::Tuple(b)) => {
                a.len() == b.len() && a.iter().zip(b.iter()).all(|(&a, &b)| self.same_erasure(a, b))
            }
            (Type::Function { .. }, Type::Function { .. }) => true,
            (Type::Instance(a, _), Type::Instance(b, _)) => {
                !self.def(a).name.is_some() && !self.def(b).name.is_some()
            }
            // A class's type parameter is replaced in the method that overrides.
            (Type::Parameter(it), _) | (_, Type::Parameter(it)) => {
                !self.def(self.sources.owner(it)).kind.is_callable()
                    || matches!((self.kind(a), self.kind(b)), (Type::Parameter(_), Type::Parameter(_)))
            }
            _ => false,
        }
    }
}
