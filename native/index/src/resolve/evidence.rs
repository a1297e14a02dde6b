//! What a check for broken code may rely on, as plain data.
//!
//! The rest of the resolver gives its best guess. These answers also say how much was not read, since "it is not
//! there" needs more proof than "it is this one".

use std::rc::Rc;

use patchbay_facts::{Expr, Kind, Name, Namespaces, ScopeId, ScopeKind};

use super::assignability::Assignability;
use super::calls::Signature;
use super::names::NameUse;
use super::{Ident, Resolution, Resolver, Target, Ty, Type};
use crate::sources::{DefRef, FileId, NodeRef};

/// What a member is looked for in.
#[derive(Clone)]
pub(crate) enum Holder {
    Module(FileId, ScopeId),
    Package(Rc<[FileId]>),
    Type(Lineage),
}

/// A type with all that it inherits from.
#[derive(Clone, Default)]
pub(crate) struct Lineage {
    /// Nearest first. A mapped type has none.
    pub classes: Vec<DefRef>,
    /// One of its ancestors is a library's that is not read, or is unknown.
    pub has_unread: bool,
    /// The value is the class itself.
    pub is_static: bool,
    /// The value is `this`.
    pub is_this: bool,
}

impl Lineage {
    pub fn is_all_own(&self) -> bool {
        !self.has_unread && self.classes.iter().all(|class| class.file.is_workspace())
    }
}

/// A member that nothing declares.
#[derive(Clone)]
pub(crate) struct Absence {
    pub holder: Holder,
    /// Neither a library nor an index signature was found that may give it.
    pub is_certain: bool,
}

/// All that one call may mean.
#[derive(Default)]
pub(crate) struct Callee {
    pub overloads: Vec<Overload>,
    /// The class that it constructs.
    pub class: Option<DefRef>,
    /// The variable or field through whose declared type it was found.
    pub variable: Option<DefRef>,
}

pub(crate) struct Overload {
    /// The function, or a class that declares no constructor.
    pub def: DefRef,
    /// Those that a caller fills.
    pub parameters: Vec<DefRef>,
    signature: Signature,
}

/// Values of two of these are never taken for each other.
const PRIMITIVES: [(&str, &str); 3] = [
    ("a string", "String str string"),
    (
        "a number",
        "Number int float int8 int16 int32 int64 uint uint8 uint16 uint32 uint64 float32 float64 i8 i16 i32 i64 \
         isize u8 u16 u32 u64 usize f32 f64 int_ long_ short_ float_ double_",
    ),
    ("a boolean", "Boolean bool boolean_"),
];

impl Resolver<'_> {
    /// Whether no scope, import or star gives the bare name at `node`. It may still be a global.
    pub(crate) fn is_unbound(&mut self, node: NodeRef) -> bool {
        let Expr::Name { name, scope, namespaces, .. } = self.expr(node) else { return false };
        let is_made_up = |this: &Self, target: &Target| match *target {
            Target::Unknown => true,
            Target::Other(ty) => matches!(this.kind(ty), Type::Library { .. }),
            Target::Def { def, .. } => def.file.is_built_in(),
            Target::Derived { .. } => false,
        };
        let resolution = self.resolve(node);
        if self.is_out_of_steps() || !resolution.targets.iter().all(|target| is_made_up(self, target)) {
            return false;
        }
        let facts = self.facts(node.file);
        let used = NameUse { node, name: self.ident(node.file, name), scope, namespaces };
        self.scopes_seen_from(node).into_iter().all(|scope| {
            let is_body_of_type = facts[scope].kind == ScopeKind::Members;
            let binds =
                facts.bound(scope, name).iter().any(|&id| !is_body_of_type || facts[id].kind == Kind::Import);
            !binds && self.through_stars(used, scope).is_empty()
        })
    }

    /// The scopes whose names the bare name at `node` can mean, innermost first.
    pub(crate) fn scopes_seen_from(&self, node: NodeRef) -> Vec<ScopeId> {
        let Expr::Name { scope, .. } = self.expr(node) else { return Vec::new() };
        let facts = self.facts(node.file);
        let mut scopes = Vec::new();
        for scope in facts.scopes_outward(scope) {
            scopes.push(scope);
            if facts[scope].kind == ScopeKind::Module && !self.rules(node.file).names.modules_see_outer_names
            {
                break;
            }
        }
        scopes
    }

    /// What the value at `node` has members by. `None` if it is a library's, or unknown.
    pub(crate) fn holder_at(&mut self, node: NodeRef) -> Option<Holder> {
        self.begin(node.file);
        let ty = self.value(node);
        self.holder(ty)
    }

    fn holder(&mut self, ty: Ty) -> Option<Holder> {
        match self.kind(ty) {
            Type::Module(file, scope) => file.is_workspace().then_some(Holder::Module(file, scope)),
            Type::Package(package) => Some(Holder::Package(self.package_files(package))),
            Type::Mapped(..) => Some(Holder::Type(self.lineage_of(ty))),
            _ => {
                let lineage = self.lineage_of(ty);
                lineage.classes.iter().any(|class| class.file.is_workspace()).then_some(Holder::Type(lineage))
            }
        }
    }

    /// `None` if the member at `node`, or the field that a key sets, is declared, or its holder is not known.
    pub(crate) fn absence(&mut self, node: NodeRef) -> Option<Absence> {
        let resolution = self.resolve(node);
        if resolution.is_declared() {
            return None;
        }
        let (found, receiver) = match self.expr(node) {
            Expr::Member { object, name, namespaces, .. } => {
                let receiver = self.value(node.with(object));
                let name = self.ident(node.file, name);
                (self.member(receiver, name, namespaces, self.language(node.file)), receiver)
            }
            _ => self.entry_key(node, Namespaces::VALUE | Namespaces::FIELD)?,
        };
        let holder = self.holder(receiver)?;
        let is_package = |target: &Target| matches!(*target, Target::Other(ty) if matches!(self.kind(ty), Type::Package(_)));
        let is_absent =
            !found.is_declared() && !found.targets.iter().any(is_package) && !self.is_out_of_steps();
        is_absent.then(|| Absence { holder, is_certain: found.is_empty() })
    }

    pub(crate) fn lineage(&mut self, class: DefRef) -> Lineage {
        self.begin(class.file);
        let instance = self.own_instance(class);
        self.lineage_of(instance)
    }

    /// Of the type that is written at `node`.
    pub(crate) fn lineage_written(&mut self, node: NodeRef) -> Lineage {
        self.begin(node.file);
        let ty = self.type_at(node);
        self.lineage_of(ty)
    }

    /// Of the type that the place of `node` expects, or that a literal names. `None` for a union.
    pub(crate) fn lineage_expected(&mut self, node: NodeRef) -> Option<Lineage> {
        self.begin(node.file);
        let ty = self.expected(node);
        (!matches!(self.kind(ty), Type::Union(_) | Type::Parameter(_))).then(|| self.lineage_of(ty))
    }

    /// The struct or variant whose fields the literal at `record` sets.
    pub(crate) fn struct_of(&mut self, record: NodeRef) -> Option<DefRef> {
        self.begin(record.file);
        let ty = self.record_type(record);
        self.class_of(ty).filter(|class| class.file.is_workspace())
    }

    fn lineage_of(&mut self, ty: Ty) -> Lineage {
        let mut lineage = Lineage::default();
        self.add_to_lineage(ty, &mut lineage);
        lineage.has_unread |= self.is_out_of_steps();
        lineage
    }

    fn add_to_lineage(&mut self, ty: Ty, lineage: &mut Lineage) {
        let parts = match self.kind(ty) {
            Type::Instance(..) => {
                for &ancestor in self.ancestors(ty).iter() {
                    match self.class_of(ancestor) {
                        Some(class) => lineage.classes.push(class),
                        None => lineage.has_unread |= !self.has_known_keys(ancestor),
                    }
                }
                return;
            }
            Type::This(class) => {
                lineage.is_this = true;
                vec![self.own_instance(class)]
            }
            Type::Static(instance) => {
                lineage.is_static = true;
                vec![instance]
            }
            Type::Parameter(parameter) => vec![self.declared_type(parameter)],
            Type::Union(parts) | Type::Intersection(parts) => parts.to_vec(),
            _ => {
                lineage.has_unread |= !self.has_known_keys(ty);
                return;
            }
        };
        for part in parts {
            self.bounded((), |this| this.add_to_lineage(part, lineage));
        }
    }

    /// The members of this name that an instance of `class` has.
    pub(crate) fn members_of_instance(&mut self, class: DefRef, name: &str) -> Resolution {
        self.begin(class.file);
        let instance = self.own_instance(class);
        self.member(instance, Ident::new(name), Namespaces::ALL, self.language(class.file))
    }

    /// The members that the place of `literal` requires of it, each by its name and the declaration that it comes from.
    pub(crate) fn required_members(&mut self, literal: NodeRef) -> Vec<(Rc<str>, DefRef)> {
        self.begin(literal.file);
        let language = self.language(literal.file);
        let ty = self.expected(literal);
        let mut required = Vec::new();
        for property in self.properties(ty, language).iter().filter(|property| !property.is_optional) {
            let Some(name) = self.text_of(property.key) else { continue };
            let member = self.member(ty, Ident::new(&name), Namespaces::VALUE, language);
            if !self.is_optional(&member) {
                required.extend(member.defs().next().map(|def| (name, def)));
            }
        }
        if self.is_out_of_steps() { Vec::new() } else { required }
    }

    /// `None` unless every meaning of what is called is a function or a class whose parameters are known.
    pub(crate) fn callee_of(&mut self, call: NodeRef) -> Option<Callee> {
        self.begin(call.file);
        let mut named = self.callee(call);
        while let Expr::Apply { base, .. } = self.expr(named) {
            named = named.with(base);
        }
        let meanings = match self.expr(named) {
            Expr::Name { .. } | Expr::Member { .. } => self.candidates(named),
            Expr::TypeOf(_) => Target::Other(self.value(named)).into(),
            _ => return None,
        };
        let mut callee = Callee::default();
        for &meaning in &meanings.targets {
            let (ty, variable) = match meaning {
                Target::Def { def, env, on_instance } => {
                    let kind = self.def(def).kind;
                    let holds_value =
                        matches!(kind, Kind::Field | Kind::Variable | Kind::Constant | Kind::Parameter);
                    (self.type_of_def(def, env, on_instance), holds_value.then_some(def))
                }
                Target::Other(ty) if self.expr(named).spelling().is_none() => (ty, None),
                _ => return None,
            };
            match (self.kind(ty), variable) {
                (Type::Function { .. }, None) | (Type::Static(_), None) => {}
                (Type::Function { .. }, Some(variable)) if self.def(variable).ty.is_some() => {}
                _ => return None,
            }
            callee.variable = callee.variable.or(variable);
            for signature in self.signatures(ty, self.language(call.file)) {
                callee.class = signature.constructs.map(|(class, _)| class);
                let parameters = self.parameters(&signature).to_vec();
                callee.overloads.push(Overload { def: signature.def, parameters, signature });
            }
        }
        let is_own = callee.overloads.iter().any(|overload| overload.def.file.is_workspace());
        (is_own && !self.is_out_of_steps()).then_some(callee)
    }

    /// Whether the type of `parameter` is the same in every call, and is no `void`.
    pub(crate) fn has_fixed_type(&mut self, parameter: DefRef) -> bool {
        self.begin(parameter.file);
        let ty = self.declared_type(parameter);
        let is_open = |ty| matches!(ty, Type::Parameter(_) | Type::Deferred(..) | Type::Nothing);
        !self.options(ty).into_iter().any(|option| is_open(self.kind(option))) && ty != Ty::NOTHING
    }

    /// What is given and what is wanted, if the one is a string, a number or a boolean, and the other another of them.
    pub(crate) fn primitive_clash(
        &mut self,
        argument: NodeRef,
        overload: &Overload,
        parameter: DefRef,
    ) -> Option<(&'static str, &'static str)> {
        self.begin(argument.file);
        let given = self.value(argument);
        let wanted = self.argument_type(&overload.signature, parameter);
        let given = self.primitive(given)?;
        let wanted = self.primitive(wanted)?;
        (given != wanted).then_some((given, wanted))
    }

    fn primitive(&self, ty: Ty) -> Option<&'static str> {
        let name = match self.kind(ty) {
            Type::Instance(class, _) if class.file.is_built_in() => self.ident_of(class).name,
            Type::Foreign { name, .. } => name,
            _ => self.primitive_class(ty)?,
        };
        let mut families = PRIMITIVES.iter();
        families
            .find(|(_, names)| names.split_whitespace().any(|it| Name::new(it) == name))
            .map(|&(what, _)| what)
    }

    /// Whether the type of `argument` rules `overload` out, as it would in choosing among overloads.
    pub(crate) fn rejects(&mut self, argument: NodeRef, overload: &Overload, parameter: DefRef) -> bool {
        self.begin(argument.file);
        self.argument_assignability(argument, &overload.signature, parameter) == Assignability::No
    }
}
