//! What an identifier refers to.

use patchbay_facts::{DefId, Expr, Flags, Kind, Namespaces};
use smallvec::SmallVec;

use super::types::Env;
use super::{Resolver, Ty, Type};
use crate::sources::{DefRef, NodeRef};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Target {
    /// A definition, seen through a receiver whose type arguments are `env`.
    Def { def: DefRef, env: Env, on_instance: bool },
    /// A member that a computed type makes from the member `source` of another, or from nothing.
    Derived { source: Option<DefRef>, ty: Ty, is_optional: bool },
    /// Something that is none of the workspace's definitions, and has this type.
    Other(Ty),
    /// It could be any definition of that name.
    Unknown,
}

impl Target {
    pub fn plain(def: DefRef) -> Self {
        Self::Def { def, env: Env::EMPTY, on_instance: false }
    }
}

/// No targets: nothing of that name was found. Several: one for each alternative of a union.
#[derive(Clone, Debug, Default)]
pub(crate) struct Resolution {
    pub targets: SmallVec<[Target; 1]>,
    /// Just one of the targets is meant, and it is not known which.
    pub undecided: bool,
}

impl From<Target> for Resolution {
    fn from(target: Target) -> Self {
        Self::from_iter([target])
    }
}

impl FromIterator<Target> for Resolution {
    fn from_iter<I: IntoIterator<Item = Target>>(targets: I) -> Self {
        Self { targets: targets.into_iter().collect(), undecided: false }
    }
}

impl Resolution {
    pub fn is_empty(&self) -> bool {
        self.targets.is_empty()
    }

    pub fn defs(&self) -> impl Iterator<Item = DefRef> {
        self.targets.iter().filter_map(|target| match target {
            Target::Def { def, .. } => Some(*def),
            Target::Derived { source, .. } => *source,
            _ => None,
        })
    }

    /// Keeps only the definitions that pass the test. Targets of any other sort go.
    pub fn keep_defs(&mut self, mut test: impl FnMut(DefRef) -> bool) {
        self.targets.retain(|target| matches!(*target, Target::Def { def, .. } if test(def)));
    }

    /// Removes the definitions that pass the test. Targets of any other sort stay.
    pub fn drop_defs(&mut self, mut test: impl FnMut(DefRef) -> bool) {
        self.targets.retain(|target| !matches!(*target, Target::Def { def, .. } if test(def)));
    }

    pub fn has_defs(&self) -> bool {
        self.defs().next().is_some()
    }

    /// Whether a type declares it, even if by no definition of its own.
    pub fn is_declared(&self) -> bool {
        self.targets.iter().any(|target| matches!(target, Target::Def { .. } | Target::Derived { .. }))
    }

    pub fn is_unsure(&self) -> bool {
        self.targets.contains(&Target::Unknown)
    }

    pub fn add(&mut self, other: Self) {
        self.undecided |= other.undecided;
        for target in other.targets {
            if !self.targets.contains(&target) {
                self.targets.push(target);
            }
        }
    }

    pub fn or_else(self, other: impl FnOnce() -> Self) -> Self {
        if self.is_empty() { other() } else { self }
    }

    pub fn or(self, target: Target) -> Self {
        self.or_else(|| target.into())
    }
}

impl Resolver<'_> {
    pub(super) fn resolution(&mut self, node: NodeRef) -> Resolution {
        self.query(
            |tables| &mut tables.resolutions,
            node,
            Target::Unknown.into(),
            |this| {
                let candidates = this.candidates(node);
                match this.rules(node.file).calls.choose_overload {
                    Some(choose) => choose(this, node, candidates),
                    None => candidates,
                }
            },
        )
    }

    pub(super) fn candidates(&mut self, node: NodeRef) -> Resolution {
        let rules = self.rules(node.file);
        match self.expr(node) {
            Expr::Name { name, scope, namespaces, .. } => self.lookup(node, name, scope, namespaces),
            Expr::Member { .. } => (rules.names.member_access)(self, node),
            Expr::Key { .. } => (rules.names.key)(self, node).or_else(|| self.framework_keyword(node)),
            Expr::Module(specifier) => {
                (rules.modules.import)(self, node, self.facts(node.file).text(specifier)).into()
            }
            Expr::Def(def) => Target::plain(node.file.def(def)).into(),
            Expr::Builtin(name) => {
                let def = self.standard_def(self.language(node.file), self.facts(node.file).name(name));
                def.map_or(Target::Other(Ty::FOREIGN), Target::plain).into()
            }
            _ => Target::Other(self.value(node)).into(),
        }
    }

    /// The member that `object.name` finds in the type of `object`.
    pub(super) fn accessed_member(&mut self, node: NodeRef) -> Resolution {
        let Expr::Member { object, name, namespaces, .. } = self.expr(node) else {
            return Target::Unknown.into();
        };
        let receiver = self.value(node.with(object));
        self.member(receiver, self.ident(node.file, name), namespaces, self.language(node.file))
            .or(Target::Unknown)
    }

    /// The declaration that gives `def` its type. A record's accessor keeps its own, for one.
    pub(super) fn typed_declaration(&self, def: DefRef) -> DefRef {
        let primary = self.sources.primary(def);
        let is_merged = self.def(primary).kind == self.def(def).kind
            || self.rules(def.file).types.merged_declarations_share_a_type;
        if is_merged { primary } else { def }
    }

    /// `def` itself or, if it is an import, what that stands for in `namespaces`.
    pub(super) fn through_import(&mut self, def: DefRef, namespaces: Namespaces) -> Resolution {
        if self.def(def).kind != Kind::Import {
            return Target::plain(def).into();
        }
        let mut resolution = self.resolution(def.file.node(self.def(def).value));
        resolution.targets.retain(|target| match *target {
            Target::Def { def, .. } => {
                def.id == DefId::NONE
                    || self.def(def).namespaces.intersects(namespaces)
                    || !self.def(def).name.is_some()
            }
            _ => true,
        });
        resolution
    }

    /// Whether a value may lack the member.
    pub(super) fn is_optional(&self, member: &Resolution) -> bool {
        member.targets.iter().any(|target| match *target {
            Target::Def { def, .. } => self.def(def).flags.has(Flags::OPTIONAL),
            Target::Derived { is_optional, .. } => is_optional,
            Target::Other(_) | Target::Unknown => true,
        })
    }

    /// A member of the type `ty` that stands for the definitions of `original`.
    pub(super) fn derived(&self, original: &Resolution, ty: Ty, is_optional: bool) -> Resolution {
        let derive = |source| Target::Derived { source, ty, is_optional };
        original.defs().map(|def| derive(Some(def))).collect::<Resolution>().or(derive(None))
    }

    /// The type of the value that a name with this resolution has.
    pub(super) fn type_of_resolution(&mut self, resolution: &Resolution) -> Ty {
        let mut types: SmallVec<[Ty; 2]> = SmallVec::new();
        let mut seen: SmallVec<[(DefRef, Env); 2]> = SmallVec::new();
        for &target in &resolution.targets {
            types.push(match target {
                Target::Def { def, env, on_instance } => {
                    let def = self.typed_declaration(def);
                    if seen.contains(&(def, env)) {
                        continue;
                    }
                    seen.push((def, env));
                    self.type_of_def(def, env, on_instance)
                }
                Target::Derived { ty, .. } | Target::Other(ty) => ty,
                Target::Unknown => Ty::UNKNOWN,
            });
        }
        match types[..] {
            [] => Ty::UNKNOWN,
            [only] => only,
            _ => self.union(types),
        }
    }

    /// A package, as something to refer to.
    pub(super) fn package_target(&mut self, package: super::modules::PackageId) -> Target {
        Target::Other(self.intern(Type::Package(package)))
    }
}
