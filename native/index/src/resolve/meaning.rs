//! What an identifier refers to.

use patchbay_facts::{DefId, Expr, Kind, Language, Spaces};
use smallvec::SmallVec;

use super::memo::Lookup;
use super::types::Env;
use super::{Resolver, Ty, Type};
use crate::sources::{DefRef, NodeRef};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Target {
    /// A definition, seen through a receiver whose type arguments are `env`.
    Def { def: DefRef, env: Env, on_instance: bool },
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
pub(crate) struct Meaning {
    pub targets: SmallVec<[Target; 1]>,
    /// Just one of the targets is meant, and it is not known which.
    pub undecided: bool,
}

impl From<Target> for Meaning {
    fn from(target: Target) -> Self {
        Self::from_iter([target])
    }
}

impl FromIterator<Target> for Meaning {
    fn from_iter<I: IntoIterator<Item = Target>>(targets: I) -> Self {
        Self { targets: targets.into_iter().collect(), undecided: false }
    }
}

impl Meaning {
    pub fn is_empty(&self) -> bool {
        self.targets.is_empty()
    }

    pub fn defs(&self) -> impl Iterator<Item = DefRef> {
        self.targets.iter().filter_map(|target| match target {
            Target::Def { def, .. } => Some(*def),
            _ => None,
        })
    }

    pub fn has_defs(&self) -> bool {
        self.defs().next().is_some()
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
    pub(super) fn meaning(&mut self, node: NodeRef) -> Meaning {
        self.memoized(
            |memo| &mut memo.meanings,
            Lookup::Use(node),
            Target::Unknown.into(),
            |this| {
                let candidates = this.candidates(node);
                this.choose_overload(node, candidates)
            },
        )
    }

    fn candidates(&mut self, node: NodeRef) -> Meaning {
        match self.expr(node) {
            Expr::Name { name, scope, spaces, .. } => self.lookup(node, name, scope, spaces),
            Expr::Member { object, name, spaces, .. } => {
                let receiver = self.value(node.with(object));
                let (name, language) = (self.ident(node.file, name), self.language(node.file));
                if language == Language::Rust
                    && spaces != Spaces::METHOD
                    && let Some(found) = self.trait_call(node, node.with(object), name)
                {
                    return found;
                }
                let found = self.member(receiver, name, spaces, language);
                match language {
                    Language::Named(_) if !found.has_defs() => self.member_by_name(language, name),
                    _ => found.or(Target::Unknown),
                }
            }
            Expr::Key { .. } => self.key_meaning(node),
            Expr::Module(specifier) => self.import_module(node, self.facts(node.file).text(specifier)).into(),
            Expr::Def(def) => Target::plain(node.file.def(def)).into(),
            Expr::Builtin(name) => {
                let def = self.standard_def(self.language(node.file), self.facts(node.file).name(name));
                def.map_or(Target::Other(Ty::FOREIGN), Target::plain).into()
            }
            _ => Target::Other(self.value(node)).into(),
        }
    }

    /// `def` itself or, if it is an import, what that stands for in `spaces`.
    pub(super) fn through_import(&mut self, def: DefRef, spaces: Spaces) -> Meaning {
        if self.def(def).kind != Kind::Import {
            return Target::plain(def).into();
        }
        let mut meaning = self.meaning(def.file.node(self.def(def).value));
        meaning.targets.retain(|target| match *target {
            Target::Def { def, .. } => {
                def.id == DefId::NONE || self.def(def).spaces.meets(spaces) || !self.def(def).name.is_some()
            }
            _ => true,
        });
        meaning
    }

    /// The type of the value that a name with this meaning has.
    pub(super) fn type_of_meaning(&mut self, meaning: &Meaning) -> Ty {
        let mut types: SmallVec<[Ty; 2]> = SmallVec::new();
        let mut seen: SmallVec<[(DefRef, Env); 2]> = SmallVec::new();
        for &target in &meaning.targets {
            types.push(match target {
                Target::Def { def, env, on_instance } => {
                    let def = self.sources.primary_unless_other_kind(def);
                    if seen.contains(&(def, env)) {
                        continue;
                    }
                    seen.push((def, env));
                    self.type_of_def(def, env, on_instance)
                }
                Target::Other(ty) => ty,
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
