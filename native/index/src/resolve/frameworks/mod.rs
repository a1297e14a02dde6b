//! What frameworks do to types, which no declaration says. Each is a module, and is asked only where it is used.

mod angular;
mod django;
mod laravel;
mod lombok;
mod nuxt;
mod pytest;
mod rails;
mod sqlalchemy;
mod symfony;

use std::rc::Rc;

use patchbay_facts::{Kind, Language, Name, ScopeId};
use rustc_hash::FxHashMap;

use super::members::MemberQuery;
use super::names::NameUse;
use super::types::Env;
use super::values::FieldAccess;
use super::{Resolution, Resolver, Ty, Type};
use crate::libraries::Libraries;
use crate::sources::{DefRef, FileId, NodeRef};

static FRAMEWORKS: [&Framework; 9] = [
    &django::FRAMEWORK,
    &sqlalchemy::FRAMEWORK,
    &pytest::FRAMEWORK,
    &angular::FRAMEWORK,
    &nuxt::FRAMEWORK,
    &lombok::FRAMEWORK,
    &rails::FRAMEWORK,
    &laravel::FRAMEWORK,
    &symfony::FRAMEWORK,
];

/// Each rule gives `None` for what is no business of the framework's.
struct Framework {
    language: Language,
    /// Importing one of these, or depending on it, switches the framework on. With none, it is always on.
    libraries: &'static [&'static str],
    /// The type of an expression.
    value: fn(&mut Resolver, NodeRef) -> Option<Ty>,
    /// What reading a field gives.
    field: fn(&mut Resolver, FieldAccess) -> Option<Ty>,
    /// A member that it generates or retypes, given what the type declares.
    member: fn(&mut Resolver, Ty, MemberQuery, &Resolution) -> Option<Resolution>,
    /// What it passes for a parameter that has no annotation.
    parameter: fn(&mut Resolver, DefRef) -> Option<Ty>,
    /// The field that a keyword argument names.
    keyword: fn(&mut Resolver, NodeRef) -> Option<Resolution>,
    /// A name that it imports unasked.
    global: fn(&mut Resolver, NameUse) -> Option<Resolution>,
}

impl Framework {
    /// One with no rules, for a module to add its own to.
    const fn new(language: Language, libraries: &'static [&'static str]) -> Self {
        Self {
            language,
            libraries,
            value: |_, _| None,
            field: |_, _| None,
            member: |_, _, _, _| None,
            parameter: |_, _| None,
            keyword: |_, _| None,
            global: |_, _| None,
        }
    }
}

#[derive(Default)]
pub(super) struct Cache {
    libraries: Libraries,
    in_use: FxHashMap<Language, Rc<[&'static Framework]>>,
    django: django::Cache,
}

impl Resolver<'_> {
    /// Whether the library, or something inside it, is imported or asked for.
    pub(crate) fn uses_library(&mut self, language: Language, library: &'static str) -> bool {
        self.memo.frameworks.libraries.has(self.sources, language, library)
    }

    /// Whether the language's manifests were read, and list dependencies.
    pub(crate) fn lists_libraries(&mut self, language: Language) -> bool {
        self.memo.frameworks.libraries.are_listed(self.sources, language)
    }

    /// The first answer of the frameworks that the workspace uses in `language`.
    fn ask_frameworks<T>(
        &mut self,
        language: Language,
        ask: impl Fn(&mut Self, &Framework) -> Option<T>,
    ) -> Option<T> {
        if !self.memo.frameworks.in_use.contains_key(&language) {
            let is_used = |it: &&Framework| {
                it.language == language
                    && (it.libraries.is_empty()
                        || it.libraries.iter().any(|name| self.uses_library(language, name)))
            };
            let in_use = FRAMEWORKS.into_iter().filter(is_used).collect();
            self.memo.frameworks.in_use.insert(language, in_use);
        }
        self.memo.frameworks.in_use[&language].clone().iter().find_map(|framework| ask(self, framework))
    }

    fn ask_about_file<T>(
        &mut self,
        file: FileId,
        ask: impl Fn(&mut Self, &Framework) -> Option<T>,
    ) -> Option<T> {
        if file.is_workspace() { self.ask_frameworks(self.language(file), ask) } else { None }
    }

    pub(super) fn framework_value(&mut self, node: NodeRef) -> Option<Ty> {
        self.ask_about_file(node.file, |this, framework| (framework.value)(this, node))
    }

    pub(super) fn framework_field(&mut self, access: FieldAccess) -> Option<Ty> {
        self.ask_about_file(access.field.file, |this, framework| (framework.field)(this, access))
    }

    pub(super) fn framework_member(&mut self, ty: Ty, wanted: MemberQuery, found: Resolution) -> Resolution {
        if found.defs().any(|def| def.file.is_workspace()) {
            return found;
        }
        self.ask_frameworks(wanted.language, |this, framework| (framework.member)(this, ty, wanted, &found))
            .unwrap_or(found)
    }

    pub(super) fn framework_parameter(&mut self, parameter: DefRef) -> Option<Ty> {
        self.ask_about_file(parameter.file, |this, framework| (framework.parameter)(this, parameter))
    }

    pub(super) fn framework_keyword(&mut self, key: NodeRef) -> Resolution {
        self.ask_about_file(key.file, |this, framework| (framework.keyword)(this, key)).unwrap_or_default()
    }

    pub(super) fn framework_global(&mut self, used: NameUse) -> Resolution {
        self.ask_about_file(used.node.file, |this, framework| (framework.global)(this, used))
            .unwrap_or_default()
    }

    /// Whether `ty` is or extends a library's class with one of these names, be the library installed or not.
    fn extends_library_class(&mut self, ty: Ty, names: &[&str]) -> bool {
        self.ancestors(ty).iter().any(|&ancestor| match self.kind(ancestor) {
            Type::Instance(class, _) => {
                !class.file.is_workspace() && names.contains(&self.ident_of(class).text)
            }
            Type::Foreign { name, .. } => names.iter().any(|it| Name::new(it) == name),
            _ => false,
        })
    }

    /// The top-level class of this name that is nearest to `from`, among those whose path `is_placed` accepts.
    fn nearest_class(&mut self, name: &str, from: FileId, is_placed: impl Fn(&str) -> bool) -> Option<Ty> {
        let sources = self.sources;
        let classes =
            sources.named(sources.language(from), name).filter(|&def| sources.def(def).scope == ScopeId::TOP);
        let classes =
            classes.filter(|&def| sources.def(def).kind == Kind::Class && is_placed(sources.path(def.file)));
        let class = classes
            .max_by_key(|def| crate::paths::shared_length(sources.path(def.file), sources.path(from)))?;
        Some(self.instance(class, Env::EMPTY))
    }
}
