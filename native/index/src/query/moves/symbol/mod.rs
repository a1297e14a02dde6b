//! Moves a top-level definition to another file.

mod destination;
mod doubts;
mod placement;

use std::collections::BTreeMap;
use std::ops::Range;

use patchbay_facts::{Expr, Kind, Name, Role, ScopeId};

use super::languages::{self, Rules};
use super::lists::{line_start, next_line};
use super::plan::Plan;
use super::{ExtentOf, Move, MoveError, Result};
use crate::query::{FileText, Query, Rewrite};
use crate::sources::{DefRef, FileId, NodeRef};
use crate::workspace::Texts;

const PLACE: &str = "this depends on the file that it is in";

/// A move while its language mends the imports.
pub(super) struct SymbolMove<'q, 'a> {
    pub query: &'q mut Query<'a>,
    pub plan: Plan<'a>,
    pub from: FileId,
    pub to: FileId,
    pub name: &'a str,
    /// All that moves: a name may be a type and a value, and in Rust its `impl` blocks go with it.
    pub defs: Vec<DefRef>,
    extents: Vec<Range<usize>>,
    /// How many ways to write the imports have been tried, and led to a cycle that cannot be loaded.
    pub attempt: usize,
    /// Where it goes in `to`, if not at the end.
    pub place: Option<usize>,
}

/// A top-level name of the old file that the moved code uses.
pub(super) struct Need<'a> {
    pub name: &'a str,
    pub binding: DefRef,
    pub uses: Vec<NodeRef>,
}

impl Query<'_> {
    pub fn move_symbol(&mut self, def: DefRef, to: &str, extent_of: ExtentOf) -> Result<Move> {
        let sources = self.sources;
        let from = sources.path(def.file);
        let rules = languages::rules(sources.language(def.file)).ok_or_else(languages::unsupported)?;
        if (rules.is_whole_file)(self, def)
            && !matches!(self.file_text(&self.destination(to)?), FileText::Text(_))
        {
            return self.move_path(from, to);
        }
        let to = self.destination(to)?;
        if to == from {
            return Err(MoveError::BadDestination("it is in that file already".into()));
        }
        if !rules.extensions.iter().any(|it| to.ends_with(it)) || to.ends_with(".d.ts") {
            let expected = rules.extensions.join(", ");
            return Err(MoveError::BadDestination(format!(
                "expected the path of a file that ends in {expected}"
            )));
        }
        if !rules.extensions.iter().any(|it| from.ends_with(it)) {
            return Err(MoveError::Immovable("a file of this type can move only as a whole".into()));
        }
        if sources.id(&to).is_none() && !matches!(self.file_text(&to), FileText::Absent) {
            return Err(MoveError::BadDestination(format!(
                "`{to}` exists, and is not a source file that Patchbay reads"
            )));
        }
        let owner = sources.def(sources.owner(def));
        if sources.def(def).scope != ScopeId::TOP
            && !(rules.methods_are_top_level && owner.kind == Kind::Impl)
        {
            return Err(MoveError::Immovable("only a named, top-level definition can move".into()));
        }

        let prepared = (rules.prepare_destination)(self, def.file, &to)?;
        let mut attempt = 0;
        let (texts, mut planned) = loop {
            let id = self.lasting_id(def);
            let (changed, mut planned) = self.supposing(&prepared, |query| {
                let lost = || MoveError::BadDestination(format!("`{to}` would not be read as source"));
                let def = query.locate(&id).map_err(|_| lost())?;
                let to = query.sources.id(&to).ok_or_else(lost)?;
                SymbolMove::plan(query, def, to, rules, extent_of, attempt)
            })?;
            let texts: Texts = prepared.clone().into_iter().chain(changed).collect();
            let Some(loading) = &rules.loading else { break (texts, planned) };
            let Some(early) = self.new_early_use(&texts, loading.steps, loading.first) else {
                break (texts, planned);
            };
            attempt += 1;
            if attempt >= loading.attempts {
                planned.possible.insert(0, loading.judge(early)?);
                break (texts, planned);
            }
        };
        self.require_sound(&texts)?;

        for (path, new) in texts {
            let new = new.unwrap_or_default();
            match self.file_text(&path) {
                FileText::Text(old) => planned.rewrites.push(Rewrite { path, old, new, moved_to: None }),
                _ => planned.created.push((path, new)),
            }
        }
        planned.destination = to;
        planned.unread = self.unread_for(def);
        Ok(planned)
    }
}

impl<'q, 'a> SymbolMove<'q, 'a> {
    fn plan(
        query: &'q mut Query<'a>,
        def: DefRef,
        to: FileId,
        rules: &Rules,
        extent_of: ExtentOf,
        attempt: usize,
    ) -> Result<(Texts, Move)> {
        let sources = query.sources;
        let (from, name) = (def.file, query.name(def));
        for file in [from, to] {
            if let Some(error) = sources.facts(file).errors.first() {
                return Err(query.obstacle(file, error.pos, format!("it does not parse: {}", error.message)));
            }
        }
        let namesakes = sources.bound(from, sources.def(def).scope, Name::new(name));
        let defs: Vec<_> = namesakes.filter(|&it| sources.def(it).kind != Kind::Import).collect();
        let extents = extents_of(query, &defs, extent_of)?;
        let mut this =
            Self { query, plan: Plan::new(sources), from, to, name, defs, extents, attempt, place: None };

        let keeps_imports_apart = this.plan.draft(from).keeps_imports_apart;
        this.plan.draft(to).keeps_imports_apart |=
            keeps_imports_apart && sources.facts(to).passages.is_empty();
        (rules.move_symbol)(&mut this)?;
        this.doubt_relative_paths();
        this.doubt_frameworks(def);
        for word in rules.words_of_place {
            for offset in this.offsets_of(word) {
                this.plan.doubt(from, offset as u32, PLACE);
            }
        }
        let mentions = if rules.has_file_paths { this.mentions(def) } else { Vec::new() };
        this.transfer();
        let (texts, possible) = this.plan.finish(this.query);
        Ok((texts, Move { possible, mentions, ..Move::default() }))
    }

    fn transfer(&mut self) {
        let gap = self.plan.draft(self.to).blank_lines();
        let old = self.plan.draft(self.from);
        let parts: Vec<_> =
            self.extents.iter().map(|extent| old.cut(extent.clone()).trim_end().to_owned() + "\n").collect();
        let new = self.plan.draft(self.to);
        let at = self.place.unwrap_or(new.text.len());
        let line_end = if at == 0 || new.text[..at].ends_with('\n') { "" } else { "\n" };
        new.insert(at, format!("{line_end}{gap}{}{gap}", parts.join(&gap)));
    }

    pub fn is_moved(&self, file: FileId, pos: u32) -> bool {
        file == self.from && self.extents.iter().any(|extent| extent.contains(&(pos as usize)))
    }

    /// The file that the code at a node will be in.
    pub fn home_of(&self, node: NodeRef) -> FileId {
        if self.is_moved(node.file, self.query.pos(node)) { self.to } else { node.file }
    }

    pub fn moved_nodes(&self) -> Vec<NodeRef> {
        self.query
            .nodes_of(self.from)
            .filter(|&node| self.is_moved(self.from, self.query.pos(node)))
            .collect()
    }

    /// Where the moved code has this text.
    pub fn offsets_of(&self, word: &str) -> Vec<usize> {
        let text = self.query.sources.text(self.from).as_str();
        let found = |extent: &Range<usize>| {
            text[extent.clone()].match_indices(word).map(|(at, _)| extent.start + at).collect::<Vec<_>>()
        };
        self.extents.iter().flat_map(found).collect()
    }

    /// The bare names in the moved code that it does not bind itself, each with its uses.
    fn outer_names(&self) -> BTreeMap<(&'a str, Option<DefRef>), Vec<NodeRef>> {
        let mut names: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for node in self.moved_nodes() {
            let binding = self.query.binding_of(node);
            let is_outer = binding
                .map(|it| self.query.sources.def(it))
                .is_none_or(|it| it.scope == ScopeId::TOP && !self.is_moved(self.from, it.pos));
            if is_outer && matches!(self.query.sources.expr(node), Expr::Name { .. }) {
                names.entry((self.query.word(node), binding)).or_default().push(node);
            }
        }
        names
    }

    /// In the order in which the old file binds them.
    pub fn needs(&self) -> Vec<Need<'a>> {
        let bound = self
            .outer_names()
            .into_iter()
            .filter_map(|((name, binding), uses)| Some(Need { name, binding: binding?, uses }));
        let mut needs: Vec<_> = bound.collect();
        needs.sort_by_key(|need| self.query.sources.def(need.binding).pos);
        needs
    }

    /// One use of each name that the old file does not bind: a global, or a name that a star imports.
    pub fn unbound_names(&self) -> Vec<NodeRef> {
        self.outer_names()
            .into_iter()
            .filter(|((_, binding), _)| binding.is_none())
            .map(|(_, uses)| uses[0])
            .collect()
    }

    /// The uses of a top-level name that stay in the old file.
    pub fn uses_left(&self, name: &str) -> Vec<NodeRef> {
        let mut uses = self.query.top_level_uses(self.from, name);
        uses.retain(|&node| self.home_of(node) == self.from);
        uses
    }

    pub fn obstacle_at(&self, node: NodeRef, problem: impl Into<String>) -> MoveError {
        self.query.obstacle(node.file, self.query.pos(node), problem)
    }

    /// An imported variable is a copy or is read-only, so it must stay with the code that assigns it.
    pub fn require_unassigned(&self, uses: &[NodeRef]) -> Result<()> {
        match uses
            .iter()
            .find(|&&node| matches!(self.query.sources.expr(node).spelling(), Some((_, Role::Write))))
        {
            Some(&node) => Err(self.obstacle_at(
                node,
                format!("this assigns `{}`, which would be in another file", self.query.word(node)),
            )),
            None => Ok(()),
        }
    }
}

/// Whole lines, in order.
fn extents_of(query: &Query, defs: &[DefRef], extent_of: ExtentOf) -> Result<Vec<Range<usize>>> {
    let mut extents: Vec<Range<usize>> = Vec::new();
    for &def in defs {
        let anchor = query.anchor(def);
        let extent = extent_of(&anchor).map_err(MoveError::Immovable)?;
        let lines = line_start(anchor.text, extent.start)..next_line(anchor.text, extent.end);
        if lines.start != extent.start || !anchor.text[extent.end..lines.end].trim().is_empty() {
            let problem = "it is defined inside another statement, or shares its lines with one";
            return Err(query.obstacle(def.file, query.sources.def(def).pos, problem));
        }
        extents.push(lines);
    }
    extents.sort_by_key(|extent| extent.start);
    extents.dedup_by(|later, earlier| {
        let overlaps = later.start < earlier.end;
        if overlaps {
            earlier.end = earlier.end.max(later.end);
        }
        overlaps
    });
    Ok(extents)
}
