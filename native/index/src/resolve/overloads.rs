//! Picks among overloads, by the number of arguments and then by their types.

use patchbay_facts::{Expr, Flags, Language, Namespaces};

use super::assignability::Assignability;
use super::calls::Signature;
use super::rules::Overloads;
use super::{Resolution, Resolver, Target, Ty, Type, rules};
use crate::sources::{DefRef, NodeRef};

impl Resolver<'_> {
    /// The signature with which `call` calls a value of type `callee`.
    pub(super) fn select(&mut self, call: NodeRef, callee: Ty) -> Option<Signature> {
        let signatures = self.signatures(callee, self.language(call.file));
        let first = signatures.first().copied();
        if signatures.len() < 2 {
            return first;
        }
        self.query(
            |tables| &mut tables.signatures,
            (call, callee),
            first,
            |this| this.best_signatures(call, &signatures).first().map(|&best| signatures[best]).or(first),
        )
    }

    /// Whether the literal at `argument` has a key that `wanted` has no place for.
    fn has_excess_key(&mut self, argument: NodeRef, wanted: Ty) -> bool {
        let Expr::Record { entries, .. } = self.expr(argument) else { return false };
        let language = self.language(argument.file);
        !self.is_open(wanted)
            && !self.is_empty_object(wanted)
            && self.nodes(argument.file, entries).any(|entry| {
                let Expr::Key { name, .. } = self.expr(entry) else { return false };
                name.is_some()
                    && self
                        .member(wanted, self.ident(entry.file, name), Namespaces::VALUE, language)
                        .is_empty()
            })
    }

    /// The signatures of the candidates, if all of them are functions.
    pub(super) fn candidate_signatures(&self, candidates: &Resolution) -> Option<Vec<Signature>> {
        candidates.targets.iter().map(|&target| self.signature_of(target)).collect()
    }

    /// The signature of a candidate that is a function.
    pub(super) fn signature_of(&self, candidate: Target) -> Option<Signature> {
        let Target::Def { def, env, on_instance } = candidate else { return None };
        self.def(def).kind.is_callable().then_some(Signature {
            def,
            env,
            bound: on_instance,
            constructs: None,
        })
    }

    /// Where each overload is a definition of its own, a use must pick one.
    pub(super) fn best_overloads(&mut self, node: NodeRef, mut candidates: Resolution) -> Resolution {
        let Some(signatures) = self.candidate_signatures(&candidates) else { return candidates };
        let best = match self.call_of(node) {
            _ if signatures.len() < 2 => return candidates,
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
        candidates.undecided |= defs.windows(2).any(|pair| !self.same_parameters(pair[0], pair[1]));
        candidates
    }

    /// A method reference takes the overload that fits the function type expected of it.
    fn best_for_reference(&mut self, node: NodeRef, signatures: &[Signature]) -> Vec<usize> {
        let expected = self.expected(node);
        let language = self.language(node.file);
        let Some(wanted) = self.signatures(expected, language).pop() else { return Vec::new() };
        let given: Vec<_> =
            self.parameters(&wanted).into_iter().map(|it| self.argument_type(&wanted, it)).collect();
        let mut scored = Vec::new();
        for (index, signature) in signatures.iter().enumerate() {
            // In `Type::method`, the first argument is the receiver, even where no parameter declares that.
            let takes_receiver = !signature.bound
                && !self.def(signature.def).flags.has(Flags::STATIC)
                && !self.parameters(signature).iter().any(|&it| self.def(it).flags.has(Flags::RECEIVER));
            let given = given.get(usize::from(takes_receiver)..).unwrap_or_default();
            let parameters = self.parameters(signature);
            if given.len() == parameters.len() {
                let fits = given.iter().zip(parameters).map(|(&argument, parameter)| {
                    let wanted = self.argument_type(signature, parameter);
                    self.assignability(argument, wanted, language)
                });
                scored.push((index, fits.collect()));
            }
        }
        self.fittest(scored, signatures, language)
    }

    /// Whether a call with these arguments can be a call of `function`.
    pub(crate) fn takes_arguments_of(&self, callee: NodeRef, function: DefRef) -> bool {
        let bound = matches!(self.expr(callee), Expr::Member { namespaces, .. } if namespaces != patchbay_facts::Namespaces::VALUE);
        let signature = Signature { def: function, env: Default::default(), bound, constructs: None };
        let spreads = |call| {
            self.rules(callee.file).calls.call_fills_all_parameters
                && matches!(self.arguments(call)[..], [only] if matches!(self.expr(only), Expr::Call { .. }))
        };
        self.call_of(callee).is_none_or(|call| self.accepts_count(call, &signature) || spreads(call))
    }

    pub(super) fn accepts_count(&self, call: NodeRef, signature: &Signature) -> bool {
        let arguments = self.arguments(call);
        let parameters = self.parameters(signature);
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
        let arguments = self.arguments(call);
        let language = self.language(call.file);
        let mut scored: Vec<_> =
            viable.iter().map(|&index| (index, self.argument_fits(call, &signatures[index]))).collect();
        if rules(language).calls.overloads == Overloads::MostSpecific {
            // Of two that take the given arguments alike, the one that needs no default is meant.
            let exact: Vec<_> = viable
                .iter()
                .map(|&index| signatures[index])
                .filter(|it| self.parameters(it).len() == arguments.len())
                .collect();
            scored.retain(|(index, _)| {
                !exact.iter().any(|shorter| self.extends_parameters(&signatures[*index], shorter))
            });
        }
        Some(self.fittest(scored, signatures, language)).filter(|best| !best.is_empty()).unwrap_or(viable)
    }

    /// Whether `longer` takes what `shorter` does, and then more.
    fn extends_parameters(&mut self, longer: &Signature, shorter: &Signature) -> bool {
        let (long, short) = (self.parameters(longer), self.parameters(shorter));
        long.len() > short.len()
            && long.into_iter().zip(short).all(|(a, b)| self.declared_type(a) == self.declared_type(b))
    }

    /// Whether a call at `node`, if there is one, has as many arguments as the candidate takes.
    pub(super) fn takes_as_many(&self, node: NodeRef, candidate: Target) -> bool {
        let called = self.call_of(node).zip(self.signature_of(candidate));
        called.is_none_or(|(call, signature)| self.accepts_count(call, &signature))
    }

    /// The same, and none of them is known to be of a wrong type.
    pub(super) fn is_applicable(&mut self, node: NodeRef, candidate: Target) -> bool {
        self.call_of(node).zip(self.signature_of(candidate)).is_none_or(|(call, signature)| {
            self.accepts_count(call, &signature)
                && !self.argument_fits(call, &signature).contains(&Assignability::No)
        })
    }

    /// How well each argument fits its parameter.
    fn argument_fits(&mut self, call: NodeRef, signature: &Signature) -> Vec<Assignability> {
        let parameters = self.parameters(signature);
        // Where overloads are tried in turn, a keyword that no parameter has may still be taken.
        let is_strict = self.rules(call.file).calls.overloads == Overloads::MostSpecific;
        let mut fits = Vec::new();
        for (position, argument) in self.arguments(call).into_iter().enumerate() {
            fits.push(match self.parameter_for(&parameters, argument, position) {
                Some(parameter) => self.argument_assignability(argument, signature, parameter),
                None if is_strict => Assignability::No,
                None => Assignability::Maybe,
            });
        }
        fits
    }

    pub(super) fn argument_assignability(
        &mut self,
        argument: NodeRef,
        signature: &Signature,
        parameter: DefRef,
    ) -> Assignability {
        let language = self.language(argument.file);
        let wanted = self.argument_type(signature, parameter);
        if rules(language).calls.checks_excess_keys && self.has_excess_key(argument, wanted) {
            return Assignability::No;
        }
        // The attributes of a JSX element have no type but the one that is expected of them.
        if matches!(self.expr(argument), Expr::Record { ty, .. } if !ty.is_some()) {
            return Assignability::Maybe;
        }
        let actual = self.value(argument);
        let assignability = self.assignability(actual, wanted, language);
        if !rules(language).calls.array_fills_rest_parameter || !self.def(parameter).flags.has(Flags::REST) {
            return assignability;
        }
        // An array may stand for all the variable arguments. Otherwise, a fixed arity is preferred.
        let array = self.declared_type(parameter);
        let as_whole = self.assignability(actual, array, language);
        let cap = if self.is_standard_instance(actual, "Array") { as_whole } else { Assignability::No };
        assignability.max(as_whole).min(cap.max(Assignability::Converted))
    }

    fn fittest(
        &mut self,
        mut scored: Vec<(usize, Vec<Assignability>)>,
        signatures: &[Signature],
        language: Language,
    ) -> Vec<usize> {
        scored.retain(|(_, fits)| !fits.contains(&Assignability::No));
        let worst = |fits: &[Assignability]| fits.iter().copied().min().unwrap_or(Assignability::Exact);
        if rules(language).calls.overloads == Overloads::FirstSignature {
            let certain = scored.iter().find(|(_, fits)| worst(fits) > Assignability::Maybe);
            return certain.or(scored.first()).map(|(index, _)| *index).into_iter().collect();
        }
        let beats = |a: &[Assignability], b: &[Assignability]| a != b && a.iter().zip(b).all(|(a, b)| a >= b);
        let unbeaten: Vec<_> =
            scored.iter().filter(|(_, fits)| !scored.iter().any(|(_, other)| beats(other, fits))).collect();
        let is_certain = unbeaten.iter().all(|(_, fits)| worst(fits) > Assignability::Maybe);
        // C# and C++ fit any argument to a type parameter exactly. Where another overload does too, it is meant.
        let mut plain = unbeaten.iter().filter(|(index, fits)| {
            is_certain
                && fits.last() == Some(&Assignability::Exact)
                && !self.has_type_parameters(&signatures[*index])
        });
        if let (Some((only, fits)), None) = (plain.next(), plain.next())
            && unbeaten.iter().all(|(index, other)| {
                index == only || other == fits && self.has_type_parameters(&signatures[*index])
            })
        {
            return vec![*only];
        }
        let best: Vec<usize> = unbeaten.into_iter().map(|(index, _)| *index).collect();
        let most_specific = best.iter().find(|&&a| {
            is_certain
                && best.iter().all(|&b| a == b || self.is_preferred(&signatures[a], &signatures[b], language))
        });
        most_specific.map_or_else(|| best.clone(), |&index| vec![index])
    }

    fn has_type_parameters(&self, signature: &Signature) -> bool {
        self.def(signature.def).type_parameters.is_some()
    }

    /// Two that differ only in what assignability ignores, as `List<A>` and `List<B>` may, are tied.
    fn is_preferred(&mut self, a: &Signature, b: &Signature, language: Language) -> bool {
        self.is_more_specific(a, b, language)
            && (!self.is_more_specific(b, a, language) || self.same_parameters(a.def, b.def))
    }

    fn is_more_specific(&mut self, a: &Signature, b: &Signature, language: Language) -> bool {
        let mine = self.parameters(a);
        let theirs = self.parameters(b);
        let is_variadic = |parameters: &[DefRef]| {
            parameters.last().is_some_and(|&last| self.def(last).flags.has(Flags::REST))
        };
        if is_variadic(&mine) != is_variadic(&theirs) {
            return is_variadic(&theirs);
        }
        rules(language).calls.overloads == Overloads::MostSpecific
            && mine.into_iter().zip(theirs).all(|(mine, theirs)| {
                let mine = self.argument_type(a, mine);
                let theirs = self.argument_type(b, theirs);
                self.assignability(mine, theirs, language) > Assignability::Maybe
            })
    }

    /// Whether one of two methods could override the other.
    pub(super) fn same_parameters(&mut self, a: DefRef, b: DefRef) -> bool {
        let mine = self.defs(a.file, self.def(a).parameters);
        let theirs = self.defs(b.file, self.def(b).parameters);
        mine.len() == theirs.len()
            && mine.zip(theirs).all(|(mine, theirs)| {
                let is_receiver = self.def(mine).flags.has(Flags::RECEIVER);
                let mine = self.declared_type(mine);
                let theirs = self.declared_type(theirs);
                is_receiver || (self.rules(a.file).calls.same_parameter_type)(self, mine, theirs)
            })
    }

    /// The same, in a language whose overloads may differ in type arguments alone.
    pub(super) fn same_reified_type(&mut self, a: Ty, b: Ty) -> bool {
        match (self.kind(a), self.kind(b)) {
            (Type::Instance(class, a), Type::Instance(other, b)) if class == other => {
                let (a, b) = (self.bindings(a), self.bindings(b));
                a.iter().zip(b.iter()).all(|(a, b)| self.same_reified_type(a.1, b.1))
            }
            (Type::Function { def: a, .. }, Type::Function { def: b, .. }) => {
                self.defs(a.file, self.def(a).parameters).len()
                    == self.defs(b.file, self.def(b).parameters).len()
            }
            _ => self.same_erasure(a, b),
        }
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
