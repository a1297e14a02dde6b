//! Infers type arguments, by laying a type with parameters in it over an actual type.
//!
//! For `map<T, U>(items: T[], each: (item: T) => U)` and the arguments `User[]` and `(user) => user.name`,
//! the pattern `T[]` meets `User[]`, which gives `T = User`. That types `user`, so the function's result is a
//! string, and `(item: T) => U` gives `U = string`. The first candidate for a parameter is kept.
//!
//! Some candidates are only guesses, such as the `T` of `Partial<T>`, and count only if nothing else gives
//! one. Where the actual type is unknown, so is the parameter: its default would claim too much.

mod arguments;
mod structure;

use patchbay_facts::{Expr, Flags, Kind, Language, Namespaces};
use smallvec::SmallVec;

pub(super) use self::arguments::Reach;
use super::calls::Signature;
use super::generics::Captures;
use super::types::{Bindings, Env, Tys, bound_to};
use super::{Resolver, Ty, Type};
use crate::sources::{DefRef, NodeRef};

/// How many members deep two unrelated types are compared.
const MAX_STRUCTURAL_DEPTH: u8 = 3;

pub(super) struct Inference {
    language: Language,
    /// The parameters to solve. Without a list, any that is met.
    wanted: Option<SmallVec<[DefRef; 4]>>,
    bindings: Bindings,
    guesses: Bindings,
    is_guessing: bool,
    structural_depth: u8,
    /// A function whose parameters are being typed, so that it and later ones can tell nothing yet.
    pending_function: Option<DefRef>,
}

impl Inference {
    pub fn of(wanted: Option<SmallVec<[DefRef; 4]>>, language: Language) -> Self {
        Self {
            language,
            wanted,
            bindings: Bindings::new(),
            guesses: Bindings::new(),
            is_guessing: false,
            structural_depth: 0,
            pending_function: None,
        }
    }

    pub fn is_unsolved(&self, parameter: DefRef) -> bool {
        self.wanted.as_ref().is_none_or(|wanted| wanted.contains(&parameter))
            && bound_to(&self.bindings, parameter).is_none()
    }

    pub fn into_bindings(mut self) -> Bindings {
        self.guesses.sort_by_key(|&(_, ty)| ty == Ty::UNKNOWN);
        for (parameter, ty) in self.guesses {
            if bound_to(&self.bindings, parameter).is_none() {
                self.bindings.push((parameter, ty));
            }
        }
        self.bindings
    }
}

impl Resolver<'_> {
    /// Learns from `actual` what the type parameters in `pattern` stand for.
    pub(super) fn infer(&mut self, pattern: Ty, actual: Ty, inference: &mut Inference) {
        if matches!(actual, Ty::NOTHING | Ty::NEVER) || !self.has_unsolved_parameter(pattern, inference) {
            return;
        }
        if actual == Ty::UNKNOWN {
            let mut doubted = Vec::new();
            self.collect_unsolved(pattern, inference, &mut doubted, &mut Vec::new());
            inference.guesses.extend(doubted.into_iter().map(|parameter| (parameter, Ty::UNKNOWN)));
            return;
        }
        self.bounded((), |this| this.infer_from_known(pattern, actual, inference));
    }

    /// The same, for candidates that count only where there is no other.
    pub(super) fn guess(&mut self, pattern: Ty, actual: Ty, inference: &mut Inference) {
        let was_guessing = std::mem::replace(&mut inference.is_guessing, true);
        self.infer(pattern, actual, inference);
        inference.is_guessing = was_guessing;
    }

    /// Whether `pattern` mentions a parameter that is still to be solved.
    pub(super) fn has_unsolved_parameter(&mut self, pattern: Ty, inference: &Inference) -> bool {
        match self.kind(pattern) {
            Type::Parameter(parameter) => inference.is_unsolved(parameter),
            _ if inference.wanted.is_none() => self.is_generic(pattern),
            _ => {
                let mut unsolved = Vec::new();
                self.collect_unsolved(pattern, inference, &mut unsolved, &mut Vec::new());
                !unsolved.is_empty()
            }
        }
    }

    fn collect_unsolved(
        &mut self,
        ty: Ty,
        inference: &Inference,
        found: &mut Vec<DefRef>,
        visited: &mut Vec<Ty>,
    ) {
        if !self.is_generic(ty) || visited.contains(&ty) {
            return;
        }
        visited.push(ty);
        let kind = self.kind(ty);
        let parts: Tys = match &kind {
            Type::Parameter(parameter) => {
                return found.extend(Some(*parameter).filter(|&it| inference.is_unsolved(it)));
            }
            Type::Instance(_, env)
            | Type::Function { env, .. }
            | Type::Mapped(_, env)
            | Type::Deferred(_, env) => {
                let seen = match self.captures(&kind) {
                    Captures::Only(seen) => seen,
                    Captures::All => inference.wanted.iter().flatten().copied().collect(),
                };
                let is_free = |&it: &DefRef| it != Env::SELF && self.binding(*env, it).is_none();
                found.extend(seen.iter().copied().filter(is_free).filter(|&it| inference.is_unsolved(it)));
                self.bindings(*env).iter().map(|&(_, ty)| ty).collect()
            }
            Type::Tuple(parts) | Type::Union(parts) | Type::Intersection(parts) => Tys::from_slice(parts),
            Type::Static(inner) => Tys::from_slice(&[*inner]),
            _ => Tys::new(),
        };
        for part in parts {
            self.collect_unsolved(part, inference, found, visited);
        }
    }

    fn infer_from_known(&mut self, pattern: Ty, actual: Ty, inference: &mut Inference) {
        match (self.kind(pattern), self.kind(actual)) {
            (Type::Parameter(parameter), _) if inference.is_guessing => {
                inference.guesses.push((parameter, actual))
            }
            (Type::Parameter(parameter), _) => {
                inference.bindings.push((parameter, actual));
                // `F: Fn() -> R` teaches `R`.
                if !self.rules(parameter.file).types.infers_from_members {
                    let bound = self.declared_type(parameter);
                    self.infer(bound, actual, inference);
                }
            }
            (Type::Union(options), _) => self.infer_to_union(&options, actual, inference),
            (Type::Intersection(parts), _) => {
                parts.iter().for_each(|&part| self.infer(part, actual, inference))
            }
            (Type::Deferred(node, env), Type::Deferred(same, actual_env)) if node == same => {
                self.infer_from_same_declaration(pattern, env, actual_env, inference);
            }
            (Type::Deferred(node, env), _) => self.infer_to_computed(node, env, actual, inference),
            (_, Type::Union(options)) => {
                options.iter().for_each(|&option| self.infer(pattern, option, inference))
            }
            (_, Type::Deferred(..)) => {
                let actual = self.apparent(actual);
                self.infer(pattern, actual, inference);
            }
            (Type::Static(pattern), Type::Static(actual)) => {
                let actual = self.with_defaults(actual);
                self.infer(pattern, actual, inference);
            }
            (Type::Tuple(patterns), _) => {
                for (index, &pattern) in patterns.iter().enumerate() {
                    let element = self.element(actual, index, inference.language);
                    self.infer(pattern, element, inference);
                }
            }
            (Type::Mapped(def, env), Type::Mapped(same, actual_env)) if def == same => {
                self.infer_from_same_declaration(pattern, env, actual_env, inference);
            }
            (Type::Mapped(..), _) => self.infer_from_members(pattern, actual, inference),
            (Type::Function { .. }, _) | (Type::Instance(..), Type::Function { .. } | Type::Static(_)) => {
                self.infer_from_signatures(pattern, actual, inference);
            }
            (Type::Instance(class, env), _) => self.infer_to_instance(pattern, class, env, actual, inference),
            _ => {}
        }
    }

    /// A bare parameter takes only what no other alternative has a shape for.
    fn infer_to_union(&mut self, options: &[Ty], actual: Ty, inference: &mut Inference) {
        let (bare, shaped): (Tys, Tys) =
            options.iter().copied().partition(|&option| matches!(self.kind(option), Type::Parameter(_)));
        let known = inference.bindings.len();
        // Alternatives that are one declaration go first, since unrelated ones may share a member by chance.
        let depth = std::mem::replace(&mut inference.structural_depth, MAX_STRUCTURAL_DEPTH);
        for depth in [MAX_STRUCTURAL_DEPTH, depth] {
            inference.structural_depth = depth;
            shaped.iter().for_each(|&option| self.infer(option, actual, inference));
        }
        if inference.bindings.len() == known {
            bare.into_iter().for_each(|option| self.infer(option, actual, inference));
        }
    }

    fn infer_to_instance(
        &mut self,
        pattern: Ty,
        class: DefRef,
        env: Env,
        actual: Ty,
        inference: &mut Inference,
    ) {
        let language = self.language(class.file);
        if let Some(actual_env) = self.as_instance_of(actual, class) {
            self.infer_from_same_declaration(pattern, env, actual_env, inference);
        } else if class.file.is_built_in() {
            // Anything that can be looped over passes for the standard iterables.
            if let (Some(pattern), Some(actual)) =
                (self.item_of(pattern, language), self.item_of(actual, language))
            {
                self.infer(pattern, actual, inference);
            }
        } else if self.rules(class.file).types.infers_from_members {
            if !self.signatures(pattern, language).is_empty() {
                self.infer_from_signatures(pattern, actual, inference);
            } else if self.def(class).kind != Kind::Class {
                self.infer_from_members(pattern, actual, inference);
            }
        }
    }

    /// Two instances of one generic teach by their arguments.
    fn infer_from_same_declaration(
        &mut self,
        pattern: Ty,
        env: Env,
        actual_env: Env,
        inference: &mut Inference,
    ) {
        // The order of an environment is that in which files were loaded, which must not matter.
        let parameters = match self.kind(pattern) {
            Type::Instance(class, _) if self.def(class).name.is_some() => self.type_parameters(class),
            _ => std::rc::Rc::default(),
        };
        let mut bindings = self.bindings(env).to_vec();
        bindings.sort_by_key(|(parameter, _)| parameters.iter().position(|it| it == parameter));
        for (parameter, pattern) in bindings {
            let actual = self.binding(actual_env, parameter).unwrap_or(Ty::UNKNOWN);
            self.infer(pattern, actual, inference);
        }
    }

    fn infer_from_signatures(&mut self, pattern: Ty, actual: Ty, inference: &mut Inference) {
        let language = inference.language;
        let (Some(wanted), Some(given)) =
            (self.signatures(pattern, language).pop(), self.signatures(actual, language).pop())
        else {
            return;
        };
        self.infer_from_parameters(&wanted, &given, inference);
        if self.is_pending(given.def, inference) {
            return;
        }
        let is_predicate = self.def(wanted.def).flags.has(Flags::PREDICATE);
        let result_of = |this: &mut Self, signature| {
            if is_predicate { this.proven_type(signature) } else { this.plain_result(signature) }
        };
        let result = result_of(self, &wanted);
        if self.has_unsolved_parameter(result, inference) {
            let given = result_of(self, &given);
            match self.kind(result) {
                // Unlike a `null` among the arguments, a function's lack of a result is all there is to know.
                Type::Parameter(parameter) if given == Ty::NOTHING => {
                    inference.guesses.push((parameter, given))
                }
                _ => self.infer(result, given, inference),
            }
        }
    }

    fn infer_from_parameters(&mut self, wanted: &Signature, given: &Signature, inference: &mut Inference) {
        let given_parameters = self.parameters(given);
        for (index, parameter) in self.parameters(wanted).into_iter().enumerate() {
            let pattern = self.type_of_def(parameter, wanted.env, false);
            let rest = given_parameters.get(index..).unwrap_or_default();
            let is_rest = |this: &Self, parameter: DefRef| this.def(parameter).flags.has(Flags::REST);
            let takes_all =
                is_rest(self, parameter) && !rest.first().is_some_and(|&first| is_rest(self, first));
            let taken = if takes_all { rest } else { &rest[..rest.len().min(1)] };
            // A parameter without an annotation gets its type from the pattern.
            if !self.has_unsolved_parameter(pattern, inference)
                || taken.iter().any(|&it| !self.def(it).ty.is_some())
            {
                continue;
            }
            let types: Tys = taken.iter().map(|&it| self.type_of_def(it, given.env, false)).collect();
            let actual = match types[..] {
                _ if takes_all => self.intern(Type::Tuple(types[..].into())),
                [only] => only,
                _ => continue,
            };
            self.infer(pattern, actual, inference);
        }
    }

    /// Whether the result of `function` must wait for the very parameters that are being typed.
    fn is_pending(&self, function: DefRef, inference: &Inference) -> bool {
        let Some(pending) = inference.pending_function.filter(|it| it.file == function.file) else {
            return false;
        };
        let it = self.def(function);
        let needs_context =
            self.defs(function.file, it.parameters).any(|parameter| !self.def(parameter).ty.is_some());
        let is_written_in_place = it.node.is_some() && self.facts(function.file)[it.node].up.is_some();
        function == pending
            || is_written_in_place && needs_context && !it.ty.is_some() && it.start > self.def(pending).start
    }

    /// The type arguments of a struct literal, from the values of its fields.
    pub(super) fn infer_from_fields(&mut self, record: NodeRef, def: DefRef, env: Env) -> Env {
        let class = self.struct_or_enum(def);
        let Expr::Record { entries, .. } = self.expr(record) else { return env };
        if env != Env::EMPTY || self.type_parameters(class).is_empty() {
            return env;
        }

        let mut inference = Inference::of(None, self.language(record.file));
        for entry in self.nodes(record.file, entries) {
            let Some((name, _)) = self.expr(entry).spelling() else { continue };
            let fields = self.sources.bound(def.file, self.def(def).body, self.facts(record.file).name(name));
            for field in
                fields.filter(|&field| self.sources.def(field).namespaces.intersects(Namespaces::FIELD))
            {
                let declared = self.declared_type(field);
                if self.has_unsolved_parameter(declared, &inference) {
                    let value = self.value(entry);
                    self.infer(declared, value, &mut inference);
                }
            }
        }
        let known = self.env(inference.into_bindings());
        self.env_of(class, &[], known)
    }
}
