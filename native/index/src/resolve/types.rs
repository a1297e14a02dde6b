//! Types, interned so that they are cheap to copy and compare.

use std::rc::Rc;

use patchbay_facts::{DefId, Language, Name, Namespaces, ScopeId};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::modules::PackageId;
use super::{Ident, Resolver};
use crate::sources::{DefRef, FileId, NodeRef};

/// Types nested deeper than this come from recursion that would not end.
const MAX_NESTING: u8 = 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Ty(u32);

impl Ty {
    pub const UNKNOWN: Self = Self(0);
    pub const NOTHING: Self = Self(1);
    /// Some library's value, which holds none of the workspace's types.
    pub const FOREIGN: Self = Self(2);
    pub const NEVER: Self = Self(3);
    pub const TOP: Self = Self(4);
}

/// What type parameters stand for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Env(u32);

pub(super) type Bindings = SmallVec<[(DefRef, Ty); 4]>;
pub(super) type Tys = SmallVec<[Ty; 4]>;

impl Env {
    pub const EMPTY: Self = Self(0);
    /// The key under which an environment holds the type of the receiver.
    pub const SELF: DefRef =
        DefRef { file: FileId::new(crate::sources::Origin::BuiltIn, 0), id: DefId::NONE };
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Type {
    /// It could not be worked out, or is written as `any`. It rules nothing out.
    Unknown,
    /// `null`, `None` and the like. A union with anything else leaves it out.
    Nothing,
    /// No value has it.
    Never,
    /// Every value has it, and nothing can be done with one: TypeScript's `unknown`.
    Top,
    /// An instance of a library's type. It `leaks` if its members may give the workspace's types back.
    Foreign {
        name: Name,
        language: Option<Language>,
        leaks: bool,
    },
    /// A library's module, function or class. The prelude may know the members of a `standard` one.
    Library {
        name: Name,
        language: Language,
        standard: bool,
    },
    Instance(DefRef, Env),
    /// The receiver inside a class, which may be an instance of a subclass.
    This(DefRef),
    Parameter(DefRef),
    /// A type used as a value: the class itself.
    Static(Ty),
    /// A `bound` method has its receiver already.
    Function {
        def: DefRef,
        env: Env,
        bound: bool,
    },
    Module(FileId, ScopeId),
    Package(PackageId),
    /// A string literal. One from a template may have [holes](super::computed::templates).
    Text(Name),
    /// One value of a standard class, such as `true`.
    Constant {
        class: Name,
        text: Name,
    },
    Tuple(Rc<[Ty]>),
    Union(Rc<[Ty]>),
    Intersection(Rc<[Ty]>),
    /// A computed type that waits for its parameters.
    Deferred(NodeRef, Env),
    /// A mapped type, whose members are worked out when they are asked for.
    Mapped(DefRef, Env),
}

#[derive(Clone, Copy, Default)]
struct Summary {
    nesting: u8,
    /// Substitution can change it.
    is_generic: bool,
    /// It may be, or hold, one of the workspace's types.
    is_local: bool,
}

pub(super) struct Interner {
    types: Vec<(Type, Summary)>,
    type_ids: FxHashMap<Type, Ty>,
    envs: Vec<Rc<[(DefRef, Ty)]>>,
    env_ids: FxHashMap<Rc<[(DefRef, Ty)]>, Env>,
    texts: FxHashMap<Name, Rc<str>>,
    pub visible_parameters: FxHashMap<(FileId, ScopeId), Rc<[DefRef]>>,
}

impl Default for Interner {
    fn default() -> Self {
        let fixed = [
            Type::Unknown,
            Type::Nothing,
            Type::Foreign { name: Name::of(""), language: None, leaks: false },
            Type::Never,
            Type::Top,
        ];
        let summary =
            |ty: &Type| Summary { is_local: matches!(ty, Type::Unknown | Type::Top), ..Summary::default() };
        Self {
            types: fixed.iter().map(|ty| (ty.clone(), summary(ty))).collect(),
            type_ids: fixed.into_iter().zip((0..).map(Ty)).collect(),
            envs: vec![Rc::new([])],
            env_ids: FxHashMap::default(),
            texts: FxHashMap::default(),
            visible_parameters: FxHashMap::default(),
        }
    }
}

impl Resolver<'_> {
    pub(crate) fn kind(&self, ty: Ty) -> Type {
        self.memo.interner.types[ty.0 as usize].0.clone()
    }

    fn summary(&self, ty: Ty) -> Summary {
        self.memo.interner.types[ty.0 as usize].1
    }

    pub(super) fn is_generic(&self, ty: Ty) -> bool {
        self.summary(ty).is_generic
    }

    pub(super) fn may_be_local(&self, ty: Ty) -> bool {
        self.summary(ty).is_local
    }

    pub(super) fn intern(&mut self, ty: Type) -> Ty {
        if let Some(&id) = self.memo.interner.type_ids.get(&ty) {
            return id;
        }
        let has_free_parameters = self.has_free_parameters(&ty);
        let bound = |env: &Env| self.bindings(*env).iter().map(|&(_, ty)| ty).collect();
        let (parts, is_generic, is_local): (Tys, _, _) = match &ty {
            Type::Instance(def, env) | Type::Mapped(def, env) => {
                (bound(env), has_free_parameters, !def.file.is_built_in())
            }
            Type::Function { env, .. } | Type::Deferred(_, env) => (bound(env), has_free_parameters, true),
            Type::Tuple(parts) | Type::Union(parts) | Type::Intersection(parts) => {
                (parts.iter().copied().collect(), false, false)
            }
            Type::Static(inner) => (Tys::from_slice(&[*inner]), false, false),
            Type::This(_) | Type::Parameter(_) => (Tys::new(), true, true),
            Type::Module(..) | Type::Package(_) | Type::Foreign { leaks: true, .. } => {
                (Tys::new(), false, true)
            }
            _ => (Tys::new(), false, false),
        };
        let summary = parts.into_iter().map(|part| self.summary(part)).fold(
            Summary { nesting: 0, is_generic, is_local },
            |all, part| Summary {
                nesting: all.nesting.max(part.nesting + 1),
                is_generic: all.is_generic || part.is_generic,
                is_local: all.is_local || part.is_local,
            },
        );
        if summary.nesting > MAX_NESTING {
            return Ty::UNKNOWN;
        }
        let interner = &mut self.memo.interner;
        let id = Ty(interner.types.len() as u32);
        interner.types.push((ty.clone(), summary));
        interner.type_ids.insert(ty, id);
        id
    }

    pub(super) fn bindings(&self, env: Env) -> Rc<[(DefRef, Ty)]> {
        self.memo.interner.envs[env.0 as usize].clone()
    }

    pub(super) fn binding(&self, env: Env, parameter: DefRef) -> Option<Ty> {
        bound_to(&self.memo.interner.envs[env.0 as usize], parameter)
    }

    /// Of two bindings for one parameter, the first counts.
    pub(super) fn env(&mut self, mut bindings: Bindings) -> Env {
        if bindings.is_empty() {
            return Env::EMPTY;
        }
        bindings.sort_by_key(|&(parameter, _)| parameter);
        bindings.dedup_by_key(|&mut (parameter, _)| parameter);
        let interner = &mut self.memo.interner;
        if let Some(&env) = interner.env_ids.get(&bindings[..]) {
            return env;
        }
        let env = Env(interner.envs.len() as u32);
        let shared = Rc::<[_]>::from(&bindings[..]);
        interner.envs.push(shared.clone());
        interner.env_ids.insert(shared, env);
        env
    }

    /// `env` with more bindings, which take precedence.
    pub(super) fn extended(&mut self, env: Env, more: impl IntoIterator<Item = (DefRef, Ty)>) -> Env {
        let bindings = more.into_iter().chain(self.bindings(env).iter().copied()).collect();
        self.env(bindings)
    }

    pub(super) fn instance(&mut self, def: DefRef, env: Env) -> Ty {
        self.intern(Type::Instance(def, env))
    }

    pub(super) fn text_type(&mut self, text: &str) -> Ty {
        let name = Name::new(text);
        self.memo.interner.texts.entry(name).or_insert_with(|| text.into());
        self.intern(Type::Text(name))
    }

    pub(super) fn constant(&mut self, class: Name, text: &str) -> Ty {
        let name = Name::new(text);
        self.memo.interner.texts.entry(name).or_insert_with(|| text.into());
        self.intern(Type::Constant { class, text: name })
    }

    /// How a literal type is written, without quotes.
    pub(super) fn text_of(&self, ty: Ty) -> Option<Rc<str>> {
        match self.kind(ty) {
            Type::Text(text) | Type::Constant { text, .. } => self.memo.interner.texts.get(&text).cloned(),
            _ => None,
        }
    }

    pub(super) fn static_of(&mut self, instance: Ty) -> Ty {
        if instance == Ty::UNKNOWN { instance } else { self.intern(Type::Static(instance)) }
    }

    pub(super) fn library(&mut self, name: Name, language: Language, standard: bool) -> Ty {
        self.intern(Type::Library { name, language, standard })
    }

    /// The prelude's definition of a standard type.
    pub(super) fn standard_def(&self, language: Language, name: Name) -> Option<DefRef> {
        let files = crate::preludes::standard_libraries(language);
        let mut namesakes = files.flat_map(|file| self.sources.bound(file, ScopeId::TOP, name));
        namesakes.find(|&def| self.def(def).namespaces.intersects(Namespaces::TYPE))
    }

    pub(super) fn is_standard_class(&self, class: DefRef, name: &str) -> bool {
        class.file.is_built_in() && self.ident_of(class).text == name
    }

    pub(super) fn is_standard_instance(&self, ty: Ty, class: &str) -> bool {
        matches!(self.kind(ty), Type::Instance(def, _) if self.is_standard_class(def, class))
    }

    /// An instance of a standard type.
    pub(super) fn standard(&mut self, language: Language, name: Ident, arguments: &[Ty]) -> Ty {
        let Some(def) = self.standard_def(language, name.name) else {
            return self.intern(Type::Foreign { name: name.name, language: Some(language), leaks: false });
        };
        let env = self.env_of(def, arguments, Env::EMPTY);
        self.instance(def, env)
    }

    /// What a library gives back: it cannot be the workspace's unless something of that went in.
    pub(super) fn opaque_result(&self, inputs: &[Ty]) -> Ty {
        if inputs.iter().any(|&input| self.may_be_local(input)) { Ty::UNKNOWN } else { Ty::FOREIGN }
    }
}

pub(super) fn bound_to(bindings: &[(DefRef, Ty)], parameter: DefRef) -> Option<Ty> {
    bindings.iter().find(|(key, _)| *key == parameter).map(|&(_, ty)| ty)
}
