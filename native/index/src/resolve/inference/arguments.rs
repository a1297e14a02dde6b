//! The type arguments of a call.

use patchbay_facts::{Expr, Flags, Kind};
use smallvec::SmallVec;

use super::Inference;
use crate::resolve::calls::Signature;
use crate::resolve::types::{Bindings, Env, Tys, bound_to};
use crate::resolve::{Resolver, Ty, Type};
use crate::sources::{DefRef, NodeRef};

/// Which arguments can be used, given that one of them may be what is being typed.
#[derive(Clone, Copy)]
pub(in crate::resolve) enum Reach {
    All,
    /// Those before this position, and later ones that need no context themselves.
    Before(usize),
    /// All but the result of this function, and of later ones that need context too.
    UpToFunction(DefRef),
}

impl Resolver<'_> {
    pub(in crate::resolve) fn infer_from_arguments(
        &mut self,
        call: NodeRef,
        signature: &Signature,
        reach: Reach,
    ) -> Inference {
        let rules = &self.rules(call.file).calls;
        let wanted = (!rules.type_variables_are_free).then(|| self.inferable(signature));
        let mut inference = Inference::of(wanted, self.language(call.file));
        if let Reach::UpToFunction(function) = reach {
            inference.pending_function = Some(function);
        }
        self.infer_from_receiver(signature, &mut inference);
        let parameters = self.parameters(signature);
        let mut arguments: SmallVec<[_; 6]> = self.arguments(call).into_iter().enumerate().collect();
        arguments.sort_by_key(|&(_, argument)| self.is_lambda(argument));
        for (index, argument) in arguments {
            let is_lambda = self.is_lambda(argument);
            let is_simple =
                !is_lambda && !matches!(self.expr(argument), Expr::Call { .. } | Expr::Record { .. });
            if matches!(reach, Reach::Before(typed) if index == typed || index > typed && !is_simple) {
                continue;
            }
            if let Some(parameter) = self.parameter_for(&parameters, argument, index) {
                self.infer_from_argument(call, signature, parameter, index, &mut inference);
            }
        }
        if inference.wanted.is_none() {
            // Those that the receiver has bound are the caller's own, and not the call's to bind.
            let receiver = self.bindings(signature.env);
            let is_callers =
                |parameter| receiver.iter().any(|&(_, ty)| self.kind(ty) == Type::Parameter(parameter));
            let own = |parameter| {
                signature.constructs.is_some()
                    || bound_to(&receiver, parameter).is_none() && !is_callers(parameter)
            };
            inference.bindings.retain(|(parameter, _)| own(*parameter));
            inference.guesses.retain(|(parameter, _)| own(*parameter));
        }
        inference
    }

    /// As in `def copy(self: T) -> T` and `def parse(cls: type[T]) -> T`.
    fn infer_from_receiver(&mut self, signature: &Signature, inference: &mut Inference) {
        let function = self.def(signature.def);
        let is_annotated_receiver =
            |&it: &DefRef| self.def(it).flags.has(Flags::RECEIVER) && self.def(it).ty.is_some();
        let receiver =
            self.defs(signature.def.file, function.parameters).next().filter(is_annotated_receiver);
        if let (Some(receiver), Some(mut actual), true) =
            (receiver, self.binding(signature.env, Env::SELF), signature.bound)
        {
            let pattern = self.type_of_def(receiver, signature.env, false);
            if function.flags.has(Flags::RECEIVER) {
                actual = self.static_of(actual);
            }
            self.infer(pattern, actual, inference);
        }
    }

    fn infer_from_argument(
        &mut self,
        call: NodeRef,
        signature: &Signature,
        parameter: DefRef,
        index: usize,
        inference: &mut Inference,
    ) {
        let arguments = self.arguments(call);
        let argument = arguments[index];
        let is_rest = self.def(parameter).flags.has(Flags::REST);
        if is_rest && self.def(parameter).ty.is_some() {
            // `...all: Args` takes the arguments as one tuple.
            let whole = self.type_of_def(parameter, signature.env, false);
            if matches!(self.kind(whole), Type::Parameter(it) if inference.is_unsolved(it)) {
                let values: Tys = arguments[index..].iter().map(|&it| self.value(it)).collect();
                let tuple = self.intern(Type::Tuple(values[..].into()));
                return self.infer(whole, tuple, inference);
            }
        }
        let pattern = self.argument_type_at(signature, parameter, index);
        if !self.has_unsolved_parameter(pattern, inference) {
            return;
        }
        if let Expr::Record { ty, entries } = self.expr(argument)
            && !ty.is_some()
        {
            return self.infer_from_attributes(pattern, self.nodes(call.file, entries), inference);
        }
        let mut actual = self.value(argument);
        if is_rest
            && self.rules(call.file).calls.array_fills_rest_parameter
            && self.is_standard_instance(actual, "Array")
        {
            actual = self.element(actual, 0, inference.language);
        }
        self.infer(pattern, actual, inference);
    }

    /// The attributes of a JSX element, which have no type as a whole.
    fn infer_from_attributes(
        &mut self,
        pattern: Ty,
        entries: impl Iterator<Item = NodeRef>,
        inference: &mut Inference,
    ) {
        let mut entries: SmallVec<[_; 8]> = entries.collect();
        entries.sort_by_key(|&entry| self.is_lambda(entry));
        for entry in entries {
            match self.expr(entry) {
                Expr::Key { name, .. } => {
                    let key = self.text_type(self.facts(entry.file).text(name));
                    if let Some(wanted) = self.declared_property(pattern, key, inference.language)
                        && self.has_unsolved_parameter(wanted, inference)
                    {
                        let given = self.value(entry);
                        self.infer(wanted, given, inference);
                    }
                }
                Expr::Spread(value) => {
                    let given = self.value(entry.with(value));
                    self.guess(pattern, given, inference);
                }
                _ => {}
            }
        }
    }

    /// The type parameters that a call decides.
    pub(in crate::resolve) fn inferable(&mut self, signature: &Signature) -> SmallVec<[DefRef; 4]> {
        let mut own: SmallVec<_> = self.type_parameters(signature.def).iter().copied().collect();
        own.retain(|parameter| self.binding(signature.env, *parameter).is_none());
        if let Some((class, env)) = signature.constructs {
            own.extend(
                self.type_parameters(class).iter().copied().filter(|&it| self.binding(env, it).is_none()),
            );
        }
        let owner = self.sources.owner(signature.def);
        if self.def(owner).kind == Kind::Impl {
            own.extend(
                self.type_parameters(owner)
                    .iter()
                    .copied()
                    .filter(|&it| self.binding(signature.env, it).is_none()),
            );
        }
        own
    }

    pub(in crate::resolve) fn instantiated_result(&mut self, call: NodeRef, signature: &Signature) -> Ty {
        let rules = &self.rules(call.file).calls;
        let mut result = self.plain_result(signature);
        if self.is_generic(result) {
            let mut inference = self.infer_from_arguments(call, signature, Reach::All);
            // `into()`, `collect()` and the like give what their place asks for.
            if rules.infers_from_expected_type
                && matches!(self.kind(result), Type::Parameter(it) if inference.is_unsolved(it))
            {
                match self.expected(call) {
                    Ty::UNKNOWN => {}
                    expected => self.infer(result, expected, &mut inference),
                }
            }
            let env = self.with_fallbacks(signature, inference.into_bindings(), true);
            result = self.substitute(result, env);
        }
        match rules.refine_result {
            Some(refine) => refine(self, signature, result),
            None => result,
        }
    }

    /// Gives each type parameter that was not inferred its default, and with `is_final`, any other its bound.
    pub(in crate::resolve) fn with_fallbacks(
        &mut self,
        signature: &Signature,
        inferred: Bindings,
        is_final: bool,
    ) -> Env {
        let mut env = self.env(inferred);
        for parameter in self.inferable(signature) {
            let it = self.def(parameter);
            if self.binding(env, parameter).is_some() || !is_final && !it.value.is_some() {
                continue;
            }
            let takes_bound = !it.value.is_some() && self.rules(parameter.file).calls.bound_is_default;
            let fallback = self.type_at(parameter.file.node(if takes_bound { it.ty } else { it.value }));
            // A default may mention the parameters before it.
            let known = self.extended(signature.env, self.bindings(env).iter().copied());
            let fallback = self.substitute(fallback, known);
            env = self.extended(env, [(parameter, fallback)]);
        }
        env
    }
}
