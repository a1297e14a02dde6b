//! A crate's tree of modules, and the path of each.

use patchbay_facts::{DefId, Kind};

use crate::paths;
use crate::query::Query;
use crate::query::moves::lists::{line_start, next_line};
use crate::query::moves::{MoveError, Result};
use crate::sources::{DefRef, FileId, NodeRef};
use crate::text::is_word_character;

/// The names from the crate's root down to a module.
pub(super) type ModulePath<'a> = Vec<&'a str>;

/// `name`, of a line such as `pub mod name;`.
pub(super) fn declared_name(line: &str) -> Option<&str> {
    let (visibility, name) = line.strip_suffix(';')?.split_once("mod ")?;
    (visibility.is_empty() || visibility.starts_with("pub")).then_some(name)
}

/// The folder in which a module's children are.
pub(super) fn folder_of(path: &str) -> &str {
    if matches!(paths::stem(path), "mod" | "lib" | "main") {
        paths::parent(path)
    } else {
        paths::without_extension(path)
    }
}

/// Where a new `mod name;` goes: among the others in their order, or else at the top.
pub(super) fn add_declaration(text: &str, name: &str, declaration: &str) -> (usize, String) {
    let mut at = 0;
    let mut declared = Vec::new();
    for line in text.split_inclusive('\n') {
        at += line.len();
        declared.extend(declared_name(line.trim_end()).filter(|it| *it != "tests").map(|name| (name, at)));
    }
    match declared.iter().rfind(|(other, _)| *other < name).or(declared.last()) {
        Some(&(_, end)) => {
            (end, format!("{}{declaration}\n", if text[..end].ends_with('\n') { "" } else { "\n" }))
        }
        None => {
            (super::top(text), format!("{}{declaration}\n\n", if super::top(text) > 0 { "\n" } else { "" }))
        }
    }
}

impl<'a> Query<'a> {
    /// The file of the module that would hold a module at `path`, and that module's name.
    pub(super) fn parent_module<'p>(&mut self, beside: FileId, path: &'p str) -> Result<(FileId, &'p str)> {
        let sources = self.sources;
        let own =
            if paths::stem(path) == "mod" { paths::parent(path) } else { paths::without_extension(path) };
        let (folder, name) = (paths::parent(own), paths::file_name(own));
        if !name.chars().all(is_word_character)
            || !name.starts_with(char::is_alphabetic)
            || matches!(name, "lib" | "main")
        {
            return Err(MoveError::BadDestination(format!("`{name}` cannot be the name of a module")));
        }
        let root = self.resolver.rust_crate_root(beside);
        let files = [format!("{folder}.rs"), paths::join(folder, "mod.rs")].map(|it| sources.id(&it));
        let parent =
            if sources.folder(root) == folder { Some(root) } else { files.into_iter().flatten().next() };
        match parent.filter(|&it| self.resolver.rust_crate_root(it) == root) {
            Some(parent) => Ok((parent, name)),
            None => Err(MoveError::BadDestination(format!(
                "`{folder}` is not a module of the same crate; a move stays within its crate"
            ))),
        }
    }

    /// The `mod` that declares each module from the crate's root down to the one that holds `pos`.
    pub(super) fn modules_around(&mut self, mut file: FileId, mut pos: u32) -> Vec<DefRef> {
        let mut modules = Vec::new();
        loop {
            let facts = self.sources.facts(file);
            let holds = |&id: &DefId| {
                facts[id].kind == Kind::Module && (facts[id].pos + 1..facts[id].end).contains(&pos)
            };
            modules.splice(0..0, facts.def_ids().filter(holds).map(|id| file.def(id)));
            match self.resolver.rust_declaration(file).filter(|it| !modules.contains(it)) {
                Some(declaration) => (file, pos) = (declaration.file, self.sources.def(declaration).pos + 1),
                None => return modules,
            }
        }
    }

    pub(super) fn module_path_at(&mut self, file: FileId, pos: u32) -> ModulePath<'a> {
        self.modules_around(file, pos).into_iter().map(|def| self.name(def)).collect()
    }

    /// The path of the module that a node stands for.
    pub(super) fn module_named_by(&mut self, node: NodeRef) -> Option<ModulePath<'a>> {
        let def = self.target_of(node).filter(|def| def.file.is_workspace())?;
        let it = self.sources.def(def);
        let pos = if def.id.is_some() { it.pos + 1 } else { 0 };
        (it.kind == Kind::Module || !def.id.is_some()).then(|| self.module_path_at(def.file, pos))
    }

    /// How `user` spells a module of the crate that has `member`.
    pub(super) fn absolute(&mut self, user: FileId, member: FileId, module: &[&str]) -> String {
        let root = self.resolver.rust_crate_root(member);
        let name = (self.resolver.rust_crate_root(user) != root)
            .then(|| self.resolver.rust_crate_name(root))
            .flatten();
        [&[name.as_deref().unwrap_or("crate")], module].concat().join("::")
    }

    /// Whether the node is `self` or `super` at the start of a path, or the last of several.
    pub(super) fn is_relative_keyword(&self, node: NodeRef) -> bool {
        let is_path = self
            .word_range(node)
            .is_some_and(|it| self.sources.text(node.file).as_str()[it.end..].starts_with("::"));
        matches!(self.word(node), "self" | "super")
            && is_path
            && self.word(self.sources.follower(node)) != "super"
    }

    /// A path as it can be written anywhere in the crate.
    pub(super) fn in_full(&mut self, node: NodeRef) -> String {
        let word = self.word(node);
        if matches!(word, "self" | "super")
            && let Some(module) = self.module_named_by(node)
        {
            return self.absolute(node.file, node.file, &module);
        }
        if let Some(object) = self.sources.qualifier(node) {
            return format!("{}::{word}", self.in_full(object));
        }
        match self.binding_of(node).map(|def| self.sources.def(def)) {
            Some(it) if it.kind != Kind::Import => {
                let module = self.module_path_at(node.file, it.pos);
                format!("{}::{word}", self.absolute(node.file, node.file, &module))
            }
            // `use log::log` must not lead to itself.
            Some(it) if !self.chain(node.file.node(it.value)).contains(&node) => {
                self.in_full(node.file.node(it.value))
            }
            _ => word.to_owned(),
        }
    }

    /// The lines of a `mod name;`, with its attributes and comments.
    pub(super) fn lines_of_declaration(&self, def: DefRef) -> std::ops::Range<usize> {
        let text = self.sources.text(def.file).as_str();
        let pos = self.sources.def(def).pos as usize;
        let mut start = line_start(text, pos);
        while start > 0
            && ["#[", "///"].iter().any(|it| text[line_start(text, start - 1)..].trim_start().starts_with(it))
        {
            start = line_start(text, start - 1);
        }
        start..next_line(text, pos)
    }
}
