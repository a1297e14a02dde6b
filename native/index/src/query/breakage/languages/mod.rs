//! What proves a fault, in each language that is checked. The [`Rules`] have no defaults.

mod dataclasses;
mod go;
mod java;
mod python;
mod rust;
mod typescript;
mod typescript_shapes;

use patchbay_facts::{Expr, Flags, Kind, Language, Name, Role, ScopeKind};

use super::FindingKind;
use super::arguments::Signatures;
use super::faults::Omission;
use super::places::Site;
use crate::query::Query;
use crate::resolve::{Absence, Callee, Overload};
use crate::sources::{DefRef, FileId, NodeRef};
use crate::text::{has_word, is_among};

pub(super) fn rules(language: Language) -> Option<&'static Rules> {
    match language {
        Language::TypeScript => Some(&typescript::RULES),
        Language::Python => Some(&python::RULES),
        Language::Go => Some(&go::RULES),
        Language::Rust => Some(&rust::RULES),
        Language::Java => Some(&java::RULES),
        Language::Kotlin
        | Language::C
        | Language::CSharp
        | Language::Php
        | Language::Ruby
        | Language::Named(_) => None,
    }
}

/// What a place relied on before the change.
#[derive(Clone, Copy)]
pub(super) enum Past {
    /// It was not there, so nothing but the present state can prove it wrong.
    New,
    /// It was there, and had no such fault.
    Sound,
    /// It was a name that an import took from a library.
    Imported,
    /// It led to this definition, which is one of the earlier state.
    Own { def: DefRef, may_be_inherited: bool },
}

impl Past {
    pub fn own(self) -> Option<DefRef> {
        if let Self::Own { def, .. } = self { Some(def) } else { None }
    }

    /// Whether it led to a definition of the workspace, in whose place no library has one.
    fn was_only_own(self) -> bool {
        matches!(self, Self::Own { may_be_inherited: false, .. })
    }
}

pub(super) struct Unbound<'a> {
    pub node: NodeRef,
    pub name: &'a str,
    pub past: Past,
}

pub(super) struct Lack<'a> {
    pub node: NodeRef,
    pub name: &'a str,
    pub absence: &'a Absence,
    pub past: Past,
    /// The change gave the holder other bases, decorators or star imports, which may bring the member.
    pub is_redeclared: bool,
}

/// Says why an argument cannot fill a parameter.
type WrongType = fn(&mut Query, NodeRef, &Overload, DefRef) -> Option<String>;

pub(super) struct Rules {
    /// Whether the compiler does not see the code at this position, or has been told to let it pass.
    pub is_excused: fn(&mut Query, FileId, u32) -> bool,
    /// Whether every file has the name without an import.
    pub is_global: fn(&str) -> bool,
    /// Whether nothing that is out of sight can give a name which nothing in sight binds.
    pub is_undefined: fn(&mut Query, &Unbound) -> bool,
    /// The same for a module that was not found. It is given the path of the file that the import led to before.
    pub is_module_missing: fn(&mut Query, NodeRef, Option<&str>) -> bool,
    /// The same for a member.
    pub lacks_member: fn(&mut Query, &Lack) -> bool,
    /// A member that the resolver makes up to be helpful, and the language does not have.
    pub other_absence: fn(&mut Query, NodeRef) -> Option<Absence>,
    /// Whether a library's type may have this member too, so that deleting it leaves its uses sound.
    pub may_be_inherited: fn(&mut Query, DefRef) -> bool,
    /// Whether the definition is private to code other than this. `None` where nothing is enforced.
    pub is_hidden: Option<fn(&Query, DefRef, NodeRef) -> bool>,
    /// What the call must fit. `None` if anything may do.
    pub signatures: fn(&mut Query, NodeRef, &Callee) -> Option<Signatures>,
    pub wrong_type: WrongType,
    pub omission: fn(&mut Query, Site) -> Option<Omission>,
    /// Whether the method says that it overrides or implements another, and there is none.
    pub overrides_nothing: fn(&mut Query, DefRef) -> bool,
    /// Whether a literal takes its type from its place, and so is found by its keys alone.
    pub literals_name_no_type: bool,
    /// Whether a type implements an interface without saying so.
    pub has_implicit_interfaces: bool,
}

impl Rules {
    /// Whether a change of `member` can matter to the subtypes, the literals or the constructor calls of `owner`.
    pub fn has_obligations(&self, query: &Query, owner: DefRef, member: DefRef) -> bool {
        let it = query.sources.def(member);
        let owner = query.sources.def(owner);
        it.kind == Kind::Field
            || it.flags.has(Flags::SIGNATURE)
            || query.sources.text_before_name(member).contains("abstract")
            || owner.supertypes.is_some() && !self.has_implicit_interfaces
    }
}

fn is_abstract(query: &Query, def: DefRef) -> bool {
    has_word(query.sources.text_before_name(def), "abstract")
}

impl<'a> Query<'a> {
    /// Whether another file imports or exports `name`, and none uses it without. Then only an import is missing.
    fn is_importable(&mut self, node: NodeRef, name: &str) -> bool {
        let sources = self.sources;
        let hash = Name::new(name);
        let mut is_known = false;
        for file in sources.parsed(sources.files_naming(sources.language(node.file), name)) {
            let facts = sources.facts(file);
            let is_offered = |def: DefRef| {
                let it = sources.def(def);
                facts[it.scope].kind == ScopeKind::Module
                    && (it.kind == Kind::Import || !it.flags.has(Flags::PRIVATE))
            };
            if sources.named_in(file, hash).any(is_offered) {
                is_known = true;
            } else if file != node.file
                && sources.file(file).stamp.is_some()
                && self.uses_as_global(file, hash)
            {
                return false;
            }
        }
        is_known
    }

    fn uses_as_global(&mut self, file: FileId, name: Name) -> bool {
        self.sites_in(file, name).take(4).any(|node| self.resolver.is_unbound(node))
    }

    /// Whether any type in the workspace has a member of this name.
    fn has_member_anywhere(&self, node: NodeRef, name: &str) -> bool {
        self.sources.named(self.sources.language(node.file), name).any(|def| self.is_member(def))
    }

    /// Whether code assigns to a member of this name that no type declares, and so may add it to any object.
    fn is_assigned_somewhere(&mut self, node: NodeRef, name: &str) -> bool {
        let sources = self.sources;
        sources.parsed(sources.files_naming(sources.language(node.file), name)).any(|file| {
            let mut sites = self.sites_in(file, Name::new(name));
            sites.any(|site| {
                matches!(sources.expr(site), Expr::Member { role: Role::Write, .. })
                    && !self.resolver.resolve(site).is_declared()
            })
        })
    }

    fn written_bases(&self, def: DefRef) -> Vec<NodeRef> {
        let bases = self.sources.facts(def.file).nodes_in(self.sources.def(def).supertypes);
        bases.map(|base| def.file.node(base)).collect()
    }

    fn keys_of(&self, record: NodeRef) -> Option<Vec<&'a str>> {
        let entries = self.sources.operands(record);
        let key = |&entry: &NodeRef| {
            matches!(self.sources.expr(entry), Expr::Key { .. }).then(|| self.sources.last_name(entry))
        };
        entries.iter().map(key).collect()
    }

    /// What `def` lacks of the standard interfaces that it names. `table` has each with its required methods.
    fn omission_of_standard(
        &mut self,
        def: DefRef,
        table: &[(&str, &str)],
        has: impl Fn(&str) -> bool,
    ) -> Option<Omission> {
        self.written_bases(def).into_iter().find_map(|base| {
            let (interface, methods) =
                table.iter().find(|(name, _)| *name == self.sources.last_name(base))?;
            let is_own =
                self.resolver.lineage_written(base).classes.first().is_some_and(|it| it.file.is_workspace());
            let missing: Vec<_> =
                methods.split(' ').filter(|name| !has(name)).map(|name| (name.to_owned(), None)).collect();
            (!is_own && !missing.is_empty()).then(|| Omission {
                kind: FindingKind::MissingMethod,
                of: Some(def),
                required_by: (*interface).to_owned(),
                missing,
                // Another library may have an interface of that name.
                is_certain: false,
            })
        })
    }
}
