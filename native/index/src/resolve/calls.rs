//! Calls: what can be called, which parameter an argument fills, and what comes back.

use patchbay_facts::{Expr, Flags, Kind, Language, NodeId};
use smallvec::SmallVec;

use super::rules::Overloads;
use super::types::{Env, Tys};
use super::{Resolver, Ty, Type, rules};
use crate::sources::{DefRef, NodeRef};

/// One way to call something.
#[derive(Clone, Copy)]
pub(super) struct Signature {
    /// Holds the parameters.
    pub def: DefRef,
    pub env: Env,
    /// The receiver is filled already.
    pub bound: bool,
    /// The class that a constructor makes an instance of.
    pub constructs: Option<(DefRef, Env)>,
}

impl Resolver<'_> {
    /// The signatures that describe `function`: its overloads, if it has any.
    pub(super) fn overloads(&self, function: DefRef) -> Vec<DefRef> {
        let facts = self.facts(function.file);
        let it = self.def(function);
        if !it.name.is_some() || self.rules(function.file).calls.overloads != Overloads::FirstSignature {
            return vec![function];
        }
        let declared = facts.bound(it.scope, it.name).iter().filter(|&&id| {
            facts[id].primary == it.primary
                && facts[id].kind.is_callable()
                && facts[id].flags.has(Flags::SIGNATURE)
        });
        let declared: Vec<_> = declared.map(|&id| function.file.def(id)).collect();
        if declared.is_empty() { vec![function] } else { declared }
    }

    pub(super) fn signatures(&mut self, callee: Ty, language: Language) -> Vec<Signature> {
        self.bounded(Vec::new(), |this| match this.kind(callee) {
            Type::Function { def, env, .. } if this.def(def).kind == Kind::Variant => {
                vec![Signature { def, env, bound: false, constructs: Some((this.sources.owner(def), env)) }]
            }
            Type::Function { def, env, bound } => this
                .overloads(def)
                .into_iter()
                .map(|def| Signature { def, env, bound, constructs: None })
                .collect(),
            Type::Static(instance) => this.constructors(instance, language),
            Type::Union(options) => options
                .iter()
                .map(|&option| this.signatures(option, language))
                .find(|found| !found.is_empty())
                .unwrap_or_default(),
            Type::Intersection(parts) => {
                parts.iter().flat_map(|&part| this.signatures(part, language)).collect()
            }
            Type::Deferred(..) => {
                let apparent = this.apparent(callee);
                this.signatures(apparent, language)
            }
            Type::Parameter(parameter) => {
                let bound = this.declared_type(parameter);
                this.signatures(bound, language)
            }
            Type::Instance(..) | Type::This(_) => {
                let operator = (rules(language).calls.call_operator)(this, callee);
                operator.map(|it| this.signatures(it, language)).unwrap_or_default()
            }
            _ => Vec::new(),
        })
    }

    pub(super) fn constructors(&mut self, instance: Ty, language: Language) -> Vec<Signature> {
        let (class, class_env) = match self.kind(instance) {
            Type::Instance(class, env) => (class, env),
            Type::This(class) => (class, Env::EMPTY),
            _ => return Vec::new(),
        };
        let constructs = Some((class, class_env));
        // Inherited constructors are seen with the class's own parameters, so that those can be inferred.
        let own = if class_env == Env::EMPTY { self.own_instance(class) } else { instance };
        let ancestors =
            if rules(language).calls.inherits_constructors { self.ancestors(own) } else { [own].into() };
        for &ancestor in ancestors.iter() {
            let Type::Instance(owner, env) = self.kind(ancestor) else { continue };
            let parts = self.declarations(owner);
            let members = parts.iter().filter(|&&part| self.def(part).kind.has_members());
            let members = members.flat_map(|&part| self.sources.members(part));
            let mut found: Vec<_> =
                members.filter(|&it| self.def(it).flags.has(Flags::CONSTRUCTOR)).collect();
            if rules(language).calls.overloads == Overloads::FirstSignature {
                found = found.first().map(|&first| self.overloads(first)).unwrap_or_default();
            }
            // A primary constructor has the parameters of the class itself.
            if !found.is_empty() && self.def(owner).parameters.is_some() {
                found.insert(0, owner);
            }
            if !found.is_empty() {
                return found
                    .into_iter()
                    .map(|def| Signature { def, env, bound: true, constructs })
                    .collect();
            }
        }
        vec![Signature { def: class, env: class_env, bound: false, constructs }]
    }

    /// The parameters that a caller has to fill.
    pub(super) fn parameters(&self, signature: &Signature) -> SmallVec<[DefRef; 6]> {
        let all = self.defs(signature.def.file, self.def(signature.def).parameters);
        all.filter(|&parameter| !(signature.bound && self.def(parameter).flags.has(Flags::RECEIVER)))
            .collect()
    }

    pub(super) fn arguments(&self, call: NodeRef) -> SmallVec<[NodeRef; 6]> {
        match self.expr(call) {
            Expr::Call { arguments, .. } => self.nodes(call.file, arguments).collect(),
            _ => SmallVec::new(),
        }
    }

    /// The parameter that the argument at `index` fills.
    pub(super) fn parameter_for(
        &self,
        parameters: &[DefRef],
        argument: NodeRef,
        index: usize,
    ) -> Option<DefRef> {
        let flags = |parameter: &DefRef| self.def(*parameter).flags;
        if let Expr::Key { name, .. } = self.expr(argument) {
            if !name.is_some() {
                return parameters.last().copied();
            }
            let name = self.facts(argument.file).name(name);
            return parameters.iter().copied().find(|&it| self.ident_of(it).name == name);
        }
        let rest = parameters.iter().take(index + 1).find(|it| flags(it).has(Flags::REST));
        rest.or(parameters.get(index)).filter(|it| !flags(it).has(Flags::KEYWORD_ONLY)).copied()
    }

    /// The parameter that the keyword argument `key` fills.
    pub(crate) fn parameter_named_by(&mut self, key: NodeRef) -> Option<DefRef> {
        self.begin(key.file);
        self.keyword_parameter(key)
    }

    pub(super) fn keyword_parameter(&mut self, key: NodeRef) -> Option<DefRef> {
        let call = self.parent(key);
        let (Expr::Key { .. }, Expr::Call { callee, .. }) = (self.expr(key), self.expr(call)) else {
            return None;
        };
        let callee = self.value(call.with(callee));
        let signature = self.select(call, callee)?;
        self.parameter_for(&self.parameters(&signature), key, 0)
    }

    /// The type of one argument for `parameter`, in terms of the signature's own type parameters.
    pub(super) fn argument_type(&mut self, signature: &Signature, parameter: DefRef) -> Ty {
        self.argument_type_at(signature, parameter, 0)
    }

    /// The same for the argument at `index`, which matters where a tuple types the remaining arguments.
    pub(super) fn argument_type_at(&mut self, signature: &Signature, parameter: DefRef, index: usize) -> Ty {
        let it = self.def(parameter);
        if !it.ty.is_some() {
            return Ty::UNKNOWN;
        }
        let declared = self.declared_type(parameter);
        let declared = self.substitute(declared, signature.env);
        if !it.flags.has(Flags::REST) {
            return declared;
        }
        let first = self.parameters(signature).iter().position(|&it| it == parameter).unwrap_or_default();
        self.element(declared, index.saturating_sub(first), self.language(parameter.file))
    }

    pub(super) fn is_lambda(&self, node: NodeRef) -> bool {
        match self.expr(node) {
            Expr::Def(def) => self.facts(node.file)[def].kind.is_callable(),
            Expr::Key { value, .. } => self.is_lambda(node.with(value)),
            _ => false,
        }
    }

    /// What the signature gives, with its own type parameters still open.
    pub(super) fn plain_result(&mut self, signature: &Signature) -> Ty {
        match signature.constructs {
            Some((class, env)) => {
                let own = self.own_instance(class);
                self.substitute(own, env)
            }
            None => {
                let returned = self.return_type(signature.def);
                self.substitute(returned, signature.env)
            }
        }
    }

    /// What a type predicate proves.
    pub(super) fn proven_type(&mut self, signature: &Signature) -> Ty {
        let it = self.def(signature.def);
        let proven = if it.flags.has(Flags::PREDICATE) {
            self.type_at(signature.def.file.node(it.ty))
        } else {
            Ty::UNKNOWN
        };
        self.substitute(proven, signature.env)
    }

    /// What calling `callee` gives, whatever the arguments.
    pub(super) fn result_of(&mut self, callee: Ty, language: Language) -> Ty {
        self.map_options(callee, |this, callee| match this.signatures(callee, language).first() {
            Some(signature) => this.plain_result(signature),
            None => Ty::UNKNOWN,
        })
    }

    pub(super) fn call_result(&mut self, call: NodeRef) -> Ty {
        let Expr::Call { callee, construct, .. } = self.expr(call) else { return Ty::UNKNOWN };
        let callee = call.with(callee);
        let language = self.language(call.file);
        if let Some(result) = rules(language).calls.expand.and_then(|expand| expand(self, call)) {
            return result;
        }
        let callable = self.value(callee);
        let callable = match self.apparent(callable) {
            Ty::NOTHING => Ty::UNKNOWN,
            callable => callable,
        };
        self.map_options(callable, |this, callable| match this.kind(callable) {
            Type::Function { def, .. } if construct && this.def(def).name.is_some() => this.constructed_by(def),
            // Nothing about the arguments can change these.
            Type::Static(instance) if !matches!(this.kind(instance), Type::Instance(class, Env::EMPTY) if !this.type_parameters(class).is_empty()) => instance,
            Type::Library { .. } | Type::Foreign { .. } => (rules(language).calls.library_result)(this, call, callable),
            _ => match this.select(call, callable) {
                Some(signature) => this.instantiated_result(call, &signature),
                None if rules(language).calls.calls_convert => this.opaque_result(&[callable]),
                None => Ty::UNKNOWN,
            },
        })
    }

    /// What a library that is not read gives for a call: the workspace's own only if something of that went in.
    pub(super) fn opaque_call_result(&mut self, call: NodeRef, callable: Ty) -> Ty {
        let mut inputs: Tys = self.arguments(call).into_iter().map(|argument| self.value(argument)).collect();
        inputs.push(callable);
        self.opaque_result(&inputs)
    }

    /// The same, but a call that `constructs` a library's class gives an instance of it.
    pub(super) fn library_instance(&mut self, call: NodeRef, callable: Ty, constructs: bool) -> Ty {
        let result = self.opaque_call_result(call, callable);
        match self.kind(callable) {
            Type::Library { name, language, .. } if constructs => {
                self.intern(Type::Foreign { name, language: Some(language), leaks: result == Ty::UNKNOWN })
            }
            _ => result,
        }
    }

    /// The same, for a language whose syntax tells a construction from a call.
    pub(super) fn library_result(&mut self, call: NodeRef, callable: Ty) -> Ty {
        self.library_instance(call, callable, matches!(self.expr(call), Expr::Call { construct: true, .. }))
    }

    /// The same, for a language in which any call may give anything.
    pub(super) fn dynamic_library_result(&mut self, call: NodeRef, callable: Ty) -> Ty {
        let constructs = matches!(self.expr(call), Expr::Call { construct: true, .. });
        if constructs { self.library_instance(call, callable, true) } else { Ty::UNKNOWN }
    }

    pub(super) fn callee(&self, call: NodeRef) -> NodeRef {
        self.sources.callee(call).unwrap_or(call.with(NodeId::NONE))
    }

    /// The constructor that a call of a class runs.
    pub(crate) fn constructor_called(&mut self, class_use: NodeRef) -> Option<DefRef> {
        self.begin(class_use.file);
        let call = self.call_of(class_use)?;
        let class = self.value(class_use);
        self.select(call, class).filter(|it| it.constructs.is_some()).map(|it| self.sources.primary(it.def))
    }

    /// The `super(…)` and `this(…)` calls in `class` that run `constructor`.
    pub(crate) fn delegations_in(&mut self, class: DefRef, constructor: DefRef) -> Vec<NodeRef> {
        let facts = self.facts(class.file);
        let it = self.def(class);
        let is_keyword = |id| matches!(facts.expr(id), Expr::This(_) | Expr::Super(_));
        let mut found = Vec::new();
        for call in facts
            .node_ids()
            .filter(|&id| (it.start..it.end).contains(&facts[id].pos))
            .map(|id| class.file.node(id))
        {
            let Expr::Call { callee, .. } = self.expr(call) else { continue };
            if matches!(facts.expr(callee), Expr::TypeOf(inner) if is_keyword(inner))
                && self.constructor_called(call.with(callee)) == Some(constructor)
            {
                found.push(call);
            }
        }
        found
    }

    pub(super) fn call_of(&self, node: NodeRef) -> Option<NodeRef> {
        self.sources.call_of(node)
    }
}
