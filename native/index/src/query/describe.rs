//! A definition as a [`Symbol`].

use patchbay_facts::{DefId, Facts, Flags, Kind, ScopeId};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Query;
use super::excerpt::one_line;
use crate::paths;
use crate::sources::{DefRef, FileId};

const MAX_SIGNATURE: usize = 200;

/// Lines and columns start at 1, and columns count characters.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Location {
    /// The path from the workspace's root, with forward slashes.
    pub file_id: String,
    pub start_line: u32,
    pub start_column: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub end_line: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum SymbolKind {
    Module,
    Class,
    Interface,
    Enum,
    Type,
    Function,
    Method,
    Field,
    Constant,
    Variable,
    Macro,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Visibility {
    Public,
    Protected,
    /// Seen in its own package or crate.
    Internal,
    Private,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Symbol {
    /// Survives restarts, and edits elsewhere in the file.
    pub stable_id: String,
    pub name: String,
    pub qualified_name: String,
    pub kind: SymbolKind,
    pub signature: String,
    /// At the name; `endLine` is where the definition ends.
    pub location: Location,
    pub module_id: String,
    pub visibility: Visibility,
    /// The URLs that lead to it, such as `GET /items/{id}`. Given by search_symbols and get_symbol.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub routes: Vec<String>,
}

pub(super) fn name_of(facts: &Facts, id: DefId) -> &str {
    match facts.text(facts[id].name) {
        "export=" => "exports",
        name => name,
    }
}

impl<'a> Query<'a> {
    /// One in a file that whoever is asking may not read is given as that file.
    pub fn symbol(&self, def: DefRef) -> Symbol {
        let def = self.shown(def);
        let it = self.sources.def(def);
        let text = self.sources.text(def.file);
        let end_line = Some(text.line_of(it.end.saturating_sub(1).max(it.pos)));
        Symbol {
            stable_id: self.stable_id(def),
            name: self.name(def).to_owned(),
            qualified_name: self.qualified_name(def),
            kind: self.kind(def),
            signature: self.signature(def),
            location: Location { end_line, ..self.location(def.file, it.pos) },
            module_id: self.module_id(def.file).to_owned(),
            visibility: self.visibility(def),
            routes: Vec::new(),
        }
    }

    /// `def`, or its file if whoever is asking may not read that.
    pub fn shown(&self, def: DefRef) -> DefRef {
        if self.is_hidden(def.file) { def.file.def(DefId::NONE) } else { def }
    }

    /// The qualified name, for a definition that may be in a file that whoever is asking may not read.
    pub fn shown_name(&self, def: DefRef) -> String {
        self.qualified_name(self.shown(def))
    }

    pub(super) fn location(&self, file: FileId, offset: u32) -> Location {
        let text = self.sources.text(file);
        let start_column = text.line_before(offset).chars().count() as u32 + 1;
        let start_line = text.line_of(offset);
        self.shown.borrow_mut().push((file, start_line));
        Location { file_id: self.sources.path(file).to_owned(), start_line, start_column, end_line: None }
    }

    pub fn name(&self, def: DefRef) -> &'a str {
        if def.id == DefId::NONE {
            paths::file_name(self.module_id(def.file))
        } else {
            name_of(self.sources.facts(def.file), def.id)
        }
    }

    /// The name after those of the definitions around it.
    pub fn qualified_name(&self, def: DefRef) -> String {
        let facts = self.sources.facts(def.file);
        let outward = facts.defs_outward(def.id);
        let mut parts: Vec<_> =
            outward.map(|id| name_of(facts, id)).filter(|name| !name.is_empty()).collect();
        parts.reverse();
        if parts.is_empty() { self.name(def).to_owned() } else { parts.join(".") }
    }

    /// The path without its extension, or the folder where that is what gets imported.
    pub(super) fn module_id(&self, file: FileId) -> &'a str {
        let path = self.sources.path(file);
        let is_folder = self.rules(file).modules_are_folders || paths::stands_for_folder(path);
        Some(paths::parent(path))
            .filter(|folder| is_folder && !folder.is_empty())
            .unwrap_or(paths::without_extension(path))
    }

    /// The module that the file declares, or is one platform's version of.
    pub(super) fn portable_module(&self, file: FileId) -> &'a str {
        let module = paths::without_extension(self.sources.path(file));
        let variant = self.rules(file).file_variants.iter().find_map(|suffix| module.strip_suffix(suffix));
        variant.map_or(self.module_id(file), |module| module.strip_suffix("/index").unwrap_or(module))
    }

    pub fn kind(&self, def: DefRef) -> SymbolKind {
        let it = self.sources.def(def);
        match it.kind {
            Kind::Module => SymbolKind::Module,
            Kind::Class => SymbolKind::Class,
            Kind::Interface => SymbolKind::Interface,
            Kind::Enum => SymbolKind::Enum,
            Kind::Struct if !it.ty.is_some() => SymbolKind::Class,
            Kind::Struct | Kind::Alias | Kind::TypeParameter | Kind::Impl | Kind::Object => SymbolKind::Type,
            Kind::Function => SymbolKind::Function,
            Kind::Method => SymbolKind::Method,
            Kind::Field => SymbolKind::Field,
            Kind::Constant | Kind::Variant => SymbolKind::Constant,
            Kind::Variable | Kind::Parameter | Kind::Import => SymbolKind::Variable,
            Kind::Macro => SymbolKind::Macro,
        }
    }

    /// The declaration up to its body, without decorators, on one line.
    pub fn signature(&self, def: DefRef) -> String {
        let it = self.sources.def(def);
        let text = self.sources.text(def.file);
        if def.id == DefId::NONE || self.is_hidden(def.file) {
            return self.sources.path(def.file).to_owned();
        }
        if it.header_end <= it.pos && it.kind.has_members() {
            // As in `typedef struct { … } Point;`.
            return format!(
                "{} {}",
                one_line(text.slice(it.start, it.header_end), MAX_SIGNATURE),
                self.name(def)
            );
        }
        let start = it.start.max(text.line_start(text.line_of(it.pos)));
        let end = if it.kind.is_callable() || it.kind.has_members() || it.kind == Kind::Alias {
            it.header_end
        } else {
            it.header_end.min(text.line_start(text.line_of(it.pos) + 1))
        };
        let header =
            one_line(text.slice(start, end.max(it.pos + self.name(def).len() as u32)), MAX_SIGNATURE);
        header.trim_end_matches("=>").trim_end_matches([';', ',', ' ']).to_owned()
    }

    pub fn visibility(&self, def: DefRef) -> Visibility {
        let facts = self.sources.facts(def.file);
        let it = self.sources.def(def);
        let is_in_export_list = || {
            let is_exported =
                |node| facts.holding(node).iter().any(|&id| facts[id].scope == ScopeId::EXPORTS);
            it.scope == ScopeId::EXPORTS
                || it.scope == ScopeId::TOP
                    && !facts.bound_in(ScopeId::EXPORTS).is_empty()
                    && facts.spellings(it.name).any(|(node, _)| is_exported(node))
        };
        match () {
            () if it.flags.has(Flags::LOCAL) => Visibility::Private,
            () if def.id == DefId::NONE || it.flags.has(Flags::EXPORTED) || is_in_export_list() => {
                Visibility::Public
            }
            () if it.flags.has(Flags::PROTECTED) => Visibility::Protected,
            () if it.flags.has(Flags::PRIVATE) || self.rules(def.file).is_private_unless_exported => {
                Visibility::Private
            }
            () => Visibility::Internal,
        }
    }

    /// What a class, module or file declares, in source order. A type's outside blocks are included.
    pub fn members(&mut self, def: DefRef) -> Vec<DefRef> {
        let mut members = self.all_members(def);
        members.retain(|member| !self.is_hidden(member.file));
        members
    }

    /// Those in files that whoever is asking may not read are among them.
    pub(super) fn all_members(&mut self, def: DefRef) -> Vec<DefRef> {
        let sources = self.sources;
        let it = self.sources.def(def);
        if it.kind == Kind::Module {
            // A Rust `mod name;` is shown as its file.
            let module = it
                .value
                .some()
                .and_then(|value| self.resolver.resolve(def.file.node(value)).defs().next())
                .unwrap_or(def);
            let facts = sources.facts(module.file);
            let is_direct = |member: &DefRef| {
                let owner = facts.owner(member.id);
                owner == module.id || facts[owner].kind == Kind::Impl && facts.owner(owner) == module.id
            };
            return self.symbols_of(module.file).filter(is_direct).collect();
        }
        let mut owners = vec![def];
        owners.extend(self.resolver.blocks_of(def));
        let facts = sources.facts(def.file);
        let literals =
            facts.bound_in(it.body).iter().filter(|&&id| it.body.is_some() && facts[id].kind == Kind::Object);
        owners.extend(literals.map(|&id| def.file.def(id)));
        owners
            .into_iter()
            .flat_map(|owner| sources.members(owner))
            .filter(|member| sources.facts(member.file).is_symbol(member.id))
            .collect()
    }

    /// What `def` extends or implements; for a member, what it overrides.
    pub fn supertypes(&mut self, def: DefRef) -> Vec<DefRef> {
        if self.sources.def(def).kind.has_members() {
            self.resolver.supertypes_of(def)
        } else {
            self.resolver.bases_of(def)
        }
    }

    pub fn module_of(&self, def: DefRef) -> &'a str {
        self.module_id(def.file)
    }

    pub fn is_indexed(&self, path: &str) -> bool {
        self.sources.id(path).is_some()
    }

    pub fn is_constructor(&self, def: DefRef) -> bool {
        self.sources.def(def).flags.has(Flags::CONSTRUCTOR)
    }

    /// The definition around `def`.
    pub fn owner(&self, def: DefRef) -> DefRef {
        self.sources.owner(def)
    }
}
