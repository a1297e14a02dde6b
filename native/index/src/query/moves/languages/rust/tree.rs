//! A crate's tree of modules: the path of each, and what is visible from where.

use patchbay_facts::{DefId, Expr, Flags, Kind, Name, Role, ScopeKind};

use crate::paths;
use crate::query::Query;
use crate::query::moves::lists::{line_start, next_line};
use crate::query::moves::plan::Plan;
use crate::query::moves::{MoveError, Result};
use crate::resolve::Holder;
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
                "`{folder}` is no module of the same crate; a move stays within its crate"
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

    /// Makes `def` visible in the module `user`, if it would not be from `home`, the module that it will be in.
    pub(super) fn widen(&self, plan: &mut Plan, def: DefRef, home: &[&str], user: &[&str]) {
        let sources = self.sources;
        let it = sources.def(def);
        let owner = sources.def(sources.owner(def));
        let is_declared =
            matches!(sources.facts(def.file)[it.scope].kind, ScopeKind::Module | ScopeKind::Members);
        let inherits = matches!(owner.kind, Kind::Interface | Kind::Enum | Kind::Variant)
            || owner.kind == Kind::Impl && owner.supertypes.is_some();
        let has_visibility = !matches!(
            it.kind,
            Kind::Impl | Kind::Macro | Kind::Parameter | Kind::TypeParameter | Kind::Variant | Kind::Import
        );
        if !def.id.is_some() || !is_declared || inherits || !has_visibility || it.flags.has(Flags::LOCAL) {
            return;
        }
        let text = sources.text(def.file).as_str();
        let pos = it.pos as usize;
        let start = text[..pos].rfind(['\n', '{', ',', ']']).map_or(0, |at| at + 1);
        let start = text.len() - text[start..].trim_start().len();
        widen_at(plan, def.file, start, home, user);
    }

    /// The same for each field of a tuple struct, which has no name to be found by.
    pub(super) fn widen_fields(&self, plan: &mut Plan, tuple: DefRef, home: &[&str], user: &[&str]) {
        let it = self.sources.def(tuple);
        let text = self.sources.text(tuple.file).slice(it.pos, it.end);
        let mut depth = 0;
        let mut is_inside = false;
        for (at, letter) in text.char_indices() {
            let starts_field = letter == '(' && depth == 0 || letter == ',' && depth == 1 && is_inside;
            is_inside |= starts_field;
            match letter {
                '(' | '<' | '[' => depth += 1,
                '>' if text[..at].ends_with('-') => {}
                ')' | '>' | ']' => depth -= 1,
                _ => {}
            }
            if letter == '{' || is_inside && depth == 0 {
                return;
            }
            let lines = text[at + letter.len_utf8()..].split_inclusive('\n');
            let comments: usize = lines
                .take_while(|line| line.trim().is_empty() || line.trim_start().starts_with(['/', '#']))
                .map(str::len)
                .sum();
            let field = text[at + letter.len_utf8() + comments..].trim_start();
            if starts_field && !field.starts_with(')') {
                widen_at(plan, tuple.file, it.end as usize - field.len(), home, user);
            }
        }
    }

    /// The tuple struct that the node builds, matches, or takes a field of.
    pub(super) fn tuple_opened_by(&mut self, node: NodeRef) -> Option<DefRef> {
        let text = self.sources.text(node.file).as_str();
        let after = &text[self.word_range(node).map_or(0, |it| it.end)..];
        let def = match self.sources.expr(node) {
            Expr::Element { of, .. } => self.class_at(node.with(of))?,
            _ if self.word_range(node).is_none() => return None,

            _ if after.starts_with(['(', ')', ',']) => self.target_of(node).filter(|_| {
                after.starts_with('(')
                    || matches!(self.sources.expr(node), Expr::Name { role: Role::Read, .. })
            })?,
            _ => return None,
        };
        Some(def).filter(|&def| def.file.is_workspace() && self.sources.def(def).kind == Kind::Struct)
    }

    fn class_at(&mut self, value: NodeRef) -> Option<DefRef> {
        let Holder::Type(lineage) = self.resolver.holder_at(value)? else { return None };
        lineage.classes.first().copied()
    }

    /// Makes each module on the way to the one with `pos` of `file` visible in `user`.
    pub(super) fn widen_path(&mut self, plan: &mut Plan, file: FileId, pos: u32, user: &[&str]) {
        let modules = self.modules_around(file, pos);
        let path = self.module_path_at(file, pos);
        for (depth, &module) in modules.iter().enumerate() {
            self.widen(plan, module, &path[..depth], user);
        }
    }

    /// What must be visible for the code at a node.
    pub(super) fn reached_by(&mut self, node: NodeRef) -> Vec<DefRef> {
        let sources = self.sources;
        let Some(def) = sources
            .expr(node)
            .spelling()
            .and_then(|_| self.target_of(node))
            .filter(|def| def.file.is_workspace())
        else {
            return Vec::new();
        };
        // The types in its signature must be as visible as it is, if a caller gets values of them.
        let it = sources.def(def);
        let signature = it.pos..if it.kind.is_callable() {
            it.header_end
        } else if it.kind == Kind::Field {
            it.end
        } else {
            it.pos
        };
        let types: Vec<_> = self
            .nodes_of(def.file)
            .filter(|&it| signature.contains(&self.pos(it)) && matches!(sources.expr(it), Expr::Name { .. }))
            .collect();
        let types: Vec<_> =
            types.into_iter().filter_map(|it| self.target_of(it)).filter(|it| it.file == def.file).collect();
        // Each platform may have its own.
        let variants = sources
            .bound(def.file, it.scope, Name::new(self.name(def)))
            .filter(|&other| sources.def(other).kind == it.kind);
        variants.chain(types).collect()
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

/// For the declaration that starts at `start`.
fn widen_at(plan: &mut Plan, file: FileId, start: usize, home: &[&str], user: &[&str]) {
    let draft = plan.draft(file);
    let text = &draft.text[start..];
    if text.starts_with("pub(super) ") && !user.starts_with(&home[..home.len().saturating_sub(1)]) {
        draft.replace(start..start + "pub(super)".len(), "pub(crate)");
    } else if !text.starts_with("pub ") && !text.starts_with("pub(") && !user.starts_with(home) {
        draft.insert(start, "pub(crate) ");
    }
}
