//! Finds the symbol that a caller means.

use patchbay_facts::{DefId, Expr, Flags, Kind, Name, Role};
use rustc_hash::FxHashSet;

use super::Query;
use super::stable_id::is_stable_id;
use crate::paths;
use crate::resolve::Resolution;
use crate::sources::{DefRef, FileId, NodeRef};

#[derive(Debug)]
pub enum LocateError {
    NoFile {
        path: String,
        near: Vec<String>,
    },
    NotParsed {
        path: String,
        reason: String,
    },
    /// Nothing has that name or position. `near` has a similar name.
    NoSymbol {
        near: Vec<DefRef>,
    },
    /// The position is on a name that a library declares.
    Outside {
        name: String,
        /// Its definition, if the library is installed.
        installed: Option<DefRef>,
    },
    Ambiguous(Vec<DefRef>),
    /// It is in a file that whoever is asking may not read.
    Denied {
        path: String,
    },
}

type Located = Result<DefRef, LocateError>;

fn one_of(mut found: Vec<DefRef>) -> Located {
    found.sort_unstable();
    found.dedup();
    match found[..] {
        [] => Err(LocateError::NoSymbol { near: Vec::new() }),
        [only] => Ok(only),
        _ => Err(LocateError::Ambiguous(found)),
    }
}

/// Splits `:12` off the end.
fn split_number(text: &str) -> Option<(&str, u32)> {
    let (rest, digits) = text.rsplit_once(':')?;
    Some((rest, digits.split('-').next()?.parse().ok()?))
}

impl Query<'_> {
    /// Takes a stable id, a name, a path, `path#Name`, `path:line` or `path:line:column`.
    pub fn locate(&mut self, id: &str) -> Located {
        let def = self.find(id.trim())?;
        self.unless_hidden(def.file).map(|_| def)
    }

    pub(super) fn unless_hidden(&self, file: FileId) -> Result<FileId, LocateError> {
        if self.is_hidden(file) {
            return Err(LocateError::Denied { path: self.sources.path(file).to_owned() });
        }
        Ok(file)
    }

    fn find(&mut self, id: &str) -> Located {
        if is_stable_id(id) {
            return one_of(self.with_stable_id(id));
        }
        if let Some((rest, last)) = split_number(id) {
            return match split_number(rest) {
                Some((path, line)) => {
                    let file = self.find_file(path)?;
                    self.at_column(file, line, last).unwrap_or_else(|| self.on_line(file, line))
                }
                None => self.on_line(self.find_file(rest)?, last),
            };
        }
        match (id.split_once('#').map(|(path, name)| (self.find_file(path), name)), self.find_file(id)) {
            (Some((Ok(file), name)), _) => self.by_name(name, Some(file)),
            (Some((Err(error @ (LocateError::Denied { .. } | LocateError::NotParsed { .. })), _)), _) => {
                Err(error)
            }
            (_, Err(error @ (LocateError::Denied { .. } | LocateError::NotParsed { .. }))) => Err(error),
            (Some((Err(error), _)), _) if id.contains('/') => Err(error),
            (_, Ok(file)) if self.sources.id(&self.normal_path(id)).is_some() || id.contains('/') => {
                Ok(file.def(DefId::NONE))
            }
            (_, Err(error)) if id.contains('/') => self.by_module(id).ok_or(error),
            (_, file) => self.by_name(id, None).or_else(|error| match error {
                LocateError::NoSymbol { .. } => {
                    file.ok().map(|file| file.def(DefId::NONE)).or_else(|| self.by_module(id)).ok_or(error)
                }
                _ => Err(error),
            }),
        }
    }

    /// The same, but a place that is not on a name is the definition that it is in, and never one that its line uses.
    pub fn locate_in_place(&mut self, id: &str) -> Located {
        let Some((rest, last)) = split_number(id.trim()) else { return self.locate(id) };
        let Some((path, line)) = split_number(rest) else {
            return self.around_line(self.find_file(rest)?, last);
        };
        let file = self.find_file(path)?;
        let def = self.at_column(file, line, last).unwrap_or_else(|| self.around_line(file, line))?;
        self.unless_hidden(def.file).map(|_| def)
    }

    /// As [`Self::locate_in_place`], but a line outside any definition is its file.
    pub fn locate_holder(&mut self, id: &str) -> Located {
        let place =
            split_number(id.trim()).map(|(rest, _)| split_number(rest).map_or(rest, |(path, _)| path));
        match (self.locate_in_place(id), place) {
            (Err(LocateError::NoSymbol { near }), Some(path)) if near.is_empty() => self.locate_file(path),
            (found, _) => found,
        }
    }

    /// The file that the path in a `path:line` stands for.
    pub fn locate_file(&self, path: &str) -> Located {
        Ok(self.find_file(path)?.def(DefId::NONE))
    }

    /// The file at `written`, or the only one whose path ends so.
    fn find_file(&self, written: &str) -> Result<FileId, LocateError> {
        let path = self.normal_path(written);
        if let Some(file) = self.sources.id(&path) {
            return self.unless_hidden(file);
        }
        if let Some(reason) = self.why_not_parsed(&path) {
            return Err(LocateError::NotParsed { path, reason });
        }
        let ending = |suffix: String| {
            self.sources.ids().filter(move |&file| self.sources.path(file).ends_with(&suffix))
        };
        if let [only] = ending(format!("/{path}")).collect::<Vec<_>>()[..] {
            return self.unless_hidden(only);
        }
        let near = self.sources.files.iter().filter(|file| paths::stem(&file.path) == paths::stem(&path));
        Err(LocateError::NoFile { near: near.take(10).map(|file| file.path.clone()).collect(), path })
    }

    fn by_module(&self, id: &str) -> Option<DefRef> {
        let path = if id.contains('/') { self.normal_path(id) } else { id.replace('.', "/") };
        self.sources.ids().find(|&file| self.module_id(file) == path).map(|file| file.def(DefId::NONE))
    }

    fn by_name(&mut self, written: &str, within: Option<FileId>) -> Located {
        let dotted = written
            .trim_end_matches("()")
            .replace("::", ".")
            .replace(".prototype.", ".")
            .replace("->", ".")
            .replace('\\', ".");
        // A Ruby writer is known without its `=`.
        let is_writer = dotted.strip_suffix('=').is_some_and(|rest| rest.ends_with(char::is_alphanumeric));
        let dotted = dotted[..dotted.len() - usize::from(is_writer)].trim_start_matches('.').to_owned();
        // `Class#method`, unless the `#` is part of a private name.
        let dotted =
            if dotted.starts_with('#') || dotted.contains(".#") { dotted } else { dotted.replace('#', ".") };
        let name = dotted.rsplit('.').next().unwrap_or_default();
        let hash = Name::new(name);
        let files = within.map_or_else(|| self.sources.files_of_any_defining(None, name), |only| vec![only]);
        let all: Vec<_> = files
            .into_iter()
            .flat_map(|file| self.sources.named_in(file, hash))
            .filter(|def| self.sources.facts(def.file).is_symbol(def.id))
            .collect();
        let mut found: Vec<_> = all.iter().copied().filter(|&def| self.is_called(def, &dotted)).collect();
        if found.is_empty() {
            found.extend(self.inherited(&dotted, within).or_else(|| self.nested(&dotted, within)));
        }
        if let (true, Some(file)) = (found.is_empty() && name == dotted, within) {
            found.extend(
                self.sources.named_in(file, hash).filter(|&def| self.sources.def(def).kind.is_callable()),
            );
        }
        if found.is_empty() {
            let mut near = if all.is_empty() { self.near_symbols(name) } else { all };
            near.retain(|def| !self.is_hidden(def.file));
            return Err(LocateError::NoSymbol { near });
        }
        // A class outranks its constructor, a body its prototype, and in one file the whole name a part of it.
        prefer(&mut found, |def| !self.sources.def(def).flags.has(Flags::CONSTRUCTOR));
        let all = found.clone();
        // So does a method the instance variable of its name.
        prefer(&mut found, |def| {
            let is_beside =
                |other: &DefRef| *other != def && self.sources.owner(*other) == self.sources.owner(def);
            !self.sources.def(def).flags.has(Flags::ASSIGNED) || !all.iter().any(is_beside)
        });
        self.keep_one_declaration(&mut found);
        if !self.is_resolved_by_type(found[0]) {
            prefer(&mut found, |def| !self.sources.def(def).flags.has(Flags::SIGNATURE));
            found.dedup_by_key(|def| (def.file, self.qualified_name(*def)));
        }
        prefer(&mut found, |def| {
            !self.sources.def(def).value.is_some() || self.sources.def(def).kind != Kind::Module
        });
        prefer(&mut found, |def| within.is_some() && self.qualified_name(def) == dotted);
        one_of(found)
    }

    /// Of the declarations of one symbol, keeps the definition if that is among them, and else the first.
    pub(super) fn keep_one_declaration(&mut self, found: &mut Vec<DefRef>) {
        let all: FxHashSet<_> = found.iter().copied().collect();
        found.retain(|&def| {
            self.resolver.declarations_of(def).iter().find(|it| all.contains(it)) == Some(&def)
        });
    }

    /// Whether `dotted` is the end of the symbol's full name, module included.
    fn is_called(&self, def: DefRef, dotted: &str) -> bool {
        let module = self.module_id(def.file).replace('/', ".");
        let name = self.qualified_name(def);
        let folder = self.sources.folder(def.file).replace('/', ".");
        let namespace = self.sources.facts(def.file).namespace_around(self.sources.def(def).scope).to_owned();
        [module, folder, namespace]
            .iter()
            .any(|prefix| format!(".{prefix}.{name}").ends_with(&format!(".{dotted}")))
    }

    /// `Class.member`, where the class inherits it.
    fn inherited(&mut self, dotted: &str, within: Option<FileId>) -> Option<DefRef> {
        let (class, name) = dotted.rsplit_once('.').filter(|(class, _)| class.len() < 200)?;
        let mut classes = vec![self.by_name(class, within).ok()?];
        for index in 0.. {
            let class = *classes.get(index)?;
            if let Some(member) = self.members(class).into_iter().find(|&member| self.name(member) == name) {
                return Some(member);
            }
            let bases: Vec<_> =
                self.supertypes(class).into_iter().filter(|base| !classes.contains(base)).collect();
            classes.extend(bases);
        }
        None
    }

    /// `Outer.name`, where that is a function inside `Outer` or a member of an object written there.
    fn nested(&mut self, dotted: &str, within: Option<FileId>) -> Option<DefRef> {
        let (outer, name) = dotted.rsplit_once('.').filter(|(outer, _)| outer.matches('.').count() < 4)?;
        let outer = self.by_name(outer, within).ok()?;
        let sources = self.sources;
        let extent = sources.def(outer).start..sources.def(outer).end;
        let is_inside = |&def: &DefRef| {
            let it = sources.def(def);
            extent.contains(&it.pos)
                && def != outer
                && (it.kind.is_callable() || matches!(it.kind, Kind::Field | Kind::Class))
        };
        // Of namesakes, the outermost is meant.
        let depth = |def: &DefRef| sources.facts(def.file).defs_outward(def.id).count();
        let inside: Vec<_> = sources.named_in(outer.file, Name::new(name)).filter(is_inside).collect();
        let outermost = inside.iter().map(depth).min()?;
        one_of(
            inside
                .into_iter()
                .filter(|def| depth(def) == outermost)
                .map(|def| sources.primary(def))
                .collect(),
        )
        .ok()
    }

    /// `None` if no name is there.
    fn at_column(&mut self, file: FileId, line: u32, column: u32) -> Option<Located> {
        let facts = self.sources.facts(file);
        let text = self.sources.text(file);
        let offset = text.offset(line, column.saturating_sub(1), |_| 1);
        let touches = |pos: u32, name| {
            (pos..=pos + facts.text(name).len() as u32).contains(&offset)
                && patchbay_facts::InternedName::is_some(name)
        };
        let declared = facts.def_ids().filter(|&id| {
            touches(facts[id].pos, facts[id].name) && !matches!(facts[id].kind, Kind::Import | Kind::Impl)
        });
        // A parameter property is a field first; a shorthand property is a use first.
        let declared = declared.min_by_key(|&id| !facts.is_symbol(facts[id].primary));
        let used = self.uses_in(file, offset.saturating_sub(200)..offset + 1).filter(|node| {
            facts.expr(node.id).spelling().is_some_and(|(name, _)| touches(facts[node.id].pos, name))
        });
        let used: Vec<_> = used.collect();
        match declared.map(|id| file.def(facts[id].primary)) {
            Some(def) if used.is_empty() || facts.is_symbol(def.id) => Some(Ok(def)),
            _ if used.is_empty() => None,
            declared => {
                let first = used
                    .iter()
                    .min_by_key(|node| matches!(facts.expr(node.id), Expr::Key { .. }))
                    .copied()
                    .unwrap_or(used[0]);
                Some(self.targets_of(first).or_else(|error| declared.ok_or(error)))
            }
        }
    }

    /// The symbol that the line declares, or else the one that it uses, or else the one that it is in.
    fn on_line(&mut self, file: FileId, line: u32) -> Located {
        let text = self.sources.text(file);
        if let Some(def) = self.declared_on(file, line) {
            return Ok(def);
        }
        let uses: Vec<_> =
            self.uses_in(file, text.line_start(line)..text.line_start(line.saturating_add(1))).collect();
        let mut used = Vec::new();
        for node in uses {
            let resolution = self.resolver.resolve(node);
            used.extend(one_of(self.own_targets(&resolution)).ok());
        }
        used.retain(|def| self.sources.facts(def.file).is_symbol(def.id));
        if used.is_empty() { self.around_line(file, line) } else { one_of(used) }
    }

    /// A symbol, or failing that a local function.
    fn declared_on(&self, file: FileId, line: u32) -> Option<DefRef> {
        let facts = self.sources.facts(file);
        let text = self.sources.text(file);
        let range = text.line_start(line)..text.line_start(line.saturating_add(1));
        let is_symbol = |id: DefId| facts.is_symbol(facts[id].primary);
        let is_function = |id: DefId| facts[id].kind.is_callable() && facts[id].name.is_some();
        let declared = facts
            .def_ids()
            .filter(|&id| range.contains(&facts[id].pos) && (is_symbol(id) || is_function(id)));
        declared.min_by_key(|&id| (!is_symbol(id), facts[id].pos)).map(|id| file.def(facts[id].primary))
    }

    fn around_line(&self, file: FileId, line: u32) -> Located {
        let text = self.sources.text(file);
        let end = text.line_start(line) + text.line(line).trim_end().len() as u32;
        let around = || {
            Some(self.enclosing(file, end.saturating_sub(1)))
                .filter(|def| def.id.is_some() && (1..=text.line_count()).contains(&line))
        };
        one_of(self.declared_on(file, line).or_else(around).into_iter().collect())
    }

    /// The spelled uses that start in `range`.
    pub(super) fn uses_in(&self, file: FileId, range: std::ops::Range<u32>) -> impl Iterator<Item = NodeRef> {
        let facts = self.sources.facts(file);
        let is_inside = move |&id: &patchbay_facts::NodeId| {
            range.contains(&facts[id].pos)
                && facts.expr(id).spelling().is_some_and(|(_, role)| role != Role::Implicit)
        };
        facts.node_ids().filter(is_inside).map(move |id| file.node(id))
    }

    /// The workspace's definition that a name means.
    pub(super) fn own_definition(&mut self, node: NodeRef) -> Option<DefRef> {
        self.sources.expr(node).spelling()?;
        let def = self.resolver.resolve(node).defs().find(|def| def.file.is_workspace())?;
        Some(self.sources.primary(def))
    }

    fn own_targets(&mut self, resolution: &Resolution) -> Vec<DefRef> {
        let own = resolution.defs().filter(|def| def.file.is_workspace());
        own.map(|def| self.resolver.definition_of(self.sources.primary(def))).collect()
    }

    fn targets_of(&mut self, node: NodeRef) -> Located {
        let resolution = self.resolver.resolve(node);
        let facts = self.sources.facts(node.file);
        let found = self.own_targets(&resolution);
        let name = facts.expr(node.id).spelling().map_or("", |(name, _)| facts.text(name));
        match (found.is_empty(), resolution.is_unsure()) {
            (true, true) => {
                self.by_name(name, None).and_then(|only| Err(LocateError::NoSymbol { near: vec![only] }))
            }
            (true, false) => {
                let installed = resolution
                    .defs()
                    .find(|def| def.file.is_dependency())
                    .map(|def| self.sources.primary(def))
                    .or_else(|| self.installed_by_spelling(node));
                Err(LocateError::Outside { name: name.to_owned(), installed })
            }
            (false, _) => one_of(found),
        }
    }
}

/// Keeps the candidates that pass, if any do.
fn prefer(found: &mut Vec<DefRef>, passes: impl Fn(DefRef) -> bool) {
    if found.iter().any(|&def| passes(def)) {
        found.retain(|&def| passes(def));
    }
}
