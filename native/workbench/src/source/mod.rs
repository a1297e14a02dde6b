//! One file's text with its facts, and where a definition stands in it.

mod classes;
mod comments;
mod conditionals;
mod edits;
mod fragment;
mod languages;
mod layout;
mod lexer;
mod lines;

use std::ops::Range;

use patchbay_facts::{DefId, Dialect, Facts, Flags, Kind};
use patchbay_index::query::Anchor;

pub use self::classes::{Selector, new_module};
pub use self::edits::Placement;
use self::languages::{Rules, rules};
use self::layout::{Layout, dedent, indentation};
use self::lexer::Token;
use crate::{Error, Result};

/// What one declaration is to the symbol that it is part of.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Main,
    Setter,
    Deleter,
    Overload,
}

/// Every edit gives a new document, whose syntax is no worse.
pub struct Document {
    pub path: String,
    pub text: String,
    dialect: Dialect,
    rules: &'static Rules,
    facts: Facts,
    /// What the edit that made it has written.
    edited: Range<usize>,
}

impl Document {
    pub fn of(anchor: &Anchor) -> Result<Self> {
        if anchor.dialect == Dialect::Jupyter {
            return Err(Error::Forbidden(
                anchor.path.to_owned(),
                "a notebook's code is kept in JSON strings; edit the file itself",
            ));
        }
        if let Some(why) = rules(anchor.dialect.language()).reason_against_edits {
            return Err(Error::Forbidden(anchor.path.to_owned(), why));
        }
        Ok(Self::parse(anchor.path.to_owned(), anchor.dialect, anchor.text.to_owned()))
    }

    /// A file that is yet to be written. `None` unless its path is that of source which can be edited by symbol.
    pub fn empty(path: &str) -> Option<Self> {
        let dialect =
            Dialect::from_extension(path.rsplit_once('.')?.1).filter(|&it| it != Dialect::Jupyter)?;
        let is_editable = rules(dialect.language()).reason_against_edits.is_none();
        is_editable.then(|| Self::parse(path.to_owned(), dialect, String::new()))
    }

    /// Gives an empty document its text, exactly as it is written.
    pub fn create(&self, source: &str) -> Result<Self> {
        let ending = if source.is_empty() || source.ends_with('\n') { "" } else { "\n" };
        self.splice(0..0, &[source, ending].concat())
    }

    pub fn parse(path: String, dialect: Dialect, text: String) -> Self {
        let rules = rules(dialect.language());
        Self { rules, facts: patchbay_facts::extract(dialect, &text), path, text, dialect, edited: 0..0 }
    }

    /// A definition as it is written, from its doc comment on.
    pub fn source(&self, id: DefId) -> String {
        let extent = self.extent(id);
        dedent(&self.text[extent.clone()], self.indent_at(extent.start))
    }

    fn layout(&self) -> Layout<'_> {
        Layout::of(&self.text, self.rules)
    }

    fn name(&self, id: DefId) -> &str {
        self.facts.text(self.facts[id].name)
    }

    fn line_start(&self, offset: usize) -> usize {
        self.text[..offset].rfind('\n').map_or(0, |at| at + 1)
    }

    /// Before the line's ending.
    fn line_end(&self, offset: usize) -> usize {
        self.text[offset..].find(['\r', '\n']).map_or(self.text.len(), |at| offset + at)
    }

    fn indent_at(&self, offset: usize) -> &str {
        indentation(&self.text[self.line_start(offset)..])
    }

    fn starts_line(&self, offset: usize) -> bool {
        self.text[self.line_start(offset)..offset].trim().is_empty()
    }

    /// All that make up one symbol: its overloads, or a getter and its setter.
    fn declarations(&self, id: DefId) -> impl Iterator<Item = DefId> {
        let is_part = move |&other: &DefId| {
            other == id || self.facts[other].primary == id && self.is_function(other) && self.is_function(id)
        };
        self.facts.bound(self.facts[id].scope, self.facts[id].name).iter().copied().filter(is_part)
    }

    /// Those of them that stand together with it.
    fn parts(&self, id: DefId) -> Vec<Range<usize>> {
        let mut parts: Vec<_> = self.declarations(id).map(|id| self.declaration(id)).collect();
        parts.sort_by_key(|part| part.start);
        let own = self.declaration(id);
        let adjoin = |a: &Range<usize>, b: &Range<usize>| {
            self.text.get(self.past_trailer(a.end)..b.start).is_none_or(|between| between.trim().is_empty())
        };
        parts.chunk_by(adjoin).find(|run| run.contains(&own)).map_or_else(|| vec![own.clone()], <[_]>::to_vec)
    }

    /// A method, function or accessor, but not one that an assignment makes.
    fn is_function(&self, id: DefId) -> bool {
        let def = &self.facts[id];
        def.body.is_some()
            && (def.kind.is_callable() || def.kind == Kind::Field)
            && !def.flags.has(Flags::ASSIGNED)
    }

    /// A symbol or one of its declarations, or a named function inside another function.
    fn is_named_definition(&self, id: DefId) -> bool {
        let def = &self.facts[id];
        self.facts.is_symbol(def.primary) || def.kind.is_callable() && def.name.is_some()
    }

    fn role(&self, id: DefId) -> Role {
        (self.rules.role)(self, id)
    }

    fn has_decorator(&self, id: DefId, ending: &str) -> bool {
        let start = self.declaration(id).start;
        let preamble = self.preamble(start..start.max(self.facts[id].pos as usize));
        preamble.iter().any(|(kind, it)| *kind == Token::Decorator && it.trim_end().ends_with(ending))
    }

    /// From the doc comment to the closing semicolon.
    fn extent(&self, id: DefId) -> Range<usize> {
        if !id.is_some() {
            return 0..self.text.trim_end().len();
        }
        self.parts(id).into_iter().reduce(|all, part| all.start..all.end.max(part.end)).unwrap_or_default()
    }

    fn declaration(&self, id: DefId) -> Range<usize> {
        let def = &self.facts[id];
        let [mut start, end] =
            [def.start, def.end].map(|offset| self.text.floor_char_boundary(offset as usize));
        // A parser's node may begin after `export const`, or after a decorator.
        let before = self.text[self.line_start(start)..start].trim_start();
        let decorators: usize = lexer::preamble(before, self.rules).iter().map(|(_, text)| text.len()).sum();
        if before[decorators..].chars().all(|it| it.is_ascii_lowercase() || it == ' ') {
            start -= before.len();
        }
        // The primary declaration's start is that of the overloads before it.
        let overloads =
            self.declarations(id).filter(|&other| other != id).map(|other| self.facts[other].end as usize);
        if let Some(last) = overloads.filter(|last| (start..def.pos as usize).contains(last)).max() {
            start = self.text.len() - self.text[self.past_trailer(last)..].trim_start().len();
        }
        let top =
            std::iter::successors(Some(start), |&start| self.preamble_above(start)).last().unwrap_or(start);
        let comment = self.text[top..start].to_lowercase();
        let is_licence =
            ["copyright", "spdx-", "license", "licence"].iter().any(|word| comment.contains(word))
                && lexer::preamble(self.text.trim_start(), self.rules)
                    .iter()
                    .map(|(_, it)| it.len())
                    .sum::<usize>()
                    >= top;
        let start = if is_licence { start } else { top };
        let end = self.text[..end].trim_end().len().max(start);
        start..end + usize::from(self.text[end..].starts_with(';'))
    }

    /// Where the comment or decorator begins that ends on the line above `offset`.
    fn preamble_above(&self, offset: usize) -> Option<usize> {
        let end = self.line_start(offset).checked_sub(1).filter(|_| self.starts_line(offset))?;
        let line = self.text[self.line_start(end)..end].trim();
        let start = match line.ends_with("*/") {
            true => {
                self.text[..end].rmatch_indices("/*").map(|(at, _)| at).find(|&at| self.starts_line(at))?
            }
            false => self.line_start(end) + self.indent_at(end).len(),
        };
        let text = &self.text[start..offset];
        let is_about_file =
            ["#!", "//!", "/*!", "/// <", "# -*-"].iter().any(|marker| text.starts_with(marker));
        let pieces = lexer::preamble(text, self.rules);
        let is_whole = pieces.iter().map(|(_, piece)| piece.len()).sum::<usize>() == text.len();
        let is_level = self.starts_line(start) && self.indent_at(start) == self.indent_at(offset);
        (!pieces.is_empty() && is_whole && is_level && !is_about_file).then_some(start)
    }

    fn preamble(&self, range: Range<usize>) -> Vec<(Token, &str)> {
        lexer::preamble(&self.text[range], self.rules)
    }

    /// Whether the definition after an edit has become a comment, or in Python a part of something else.
    fn harmed_neighbour(&self, end: usize, new: &Self) -> Option<DefId> {
        let later = self
            .facts
            .symbols()
            .filter(|&id| self.facts[id].pos as usize >= end && !self.facts[id].flags.has(Flags::ASSIGNED));
        let next = later.min_by_key(|&id| self.facts[id].pos).filter(|_| self.facts.errors.is_empty())?;
        let depth = |it: &Self, id| std::iter::successors(Some(id), |&id| it.facts.owner(id).some()).count();
        let pos = self.facts[next].pos as usize - end + new.edited.end;
        let is_whole = new
            .facts
            .def_ids()
            .filter(|&id| !new.facts[id].flags.has(Flags::LOCAL))
            .any(|id| new.facts[id].pos as usize == pos && depth(new, id) == depth(self, next));
        let is_exposed =
            self.rules.has_indented_blocks || (self.facts[next].pos as usize) < self.line_end(end);
        (is_exposed && !is_whole).then_some(next)
    }

    /// Refuses text with more syntax errors than there were, or that takes in the next definition.
    fn splice(&self, range: Range<usize>, with: &str) -> Result<Self> {
        let text = [&self.text[..range.start], with, &self.text[range.end..]].concat();
        let new = Self {
            edited: range.start..range.start + with.len(),
            ..Self::parse(self.path.clone(), self.dialect, text)
        };
        if new.open_conditionals() != self.open_conditionals() {
            let why = "it would separate an `#if` from its `#endif`; edit the file itself";
            return Err(Error::Unfit("symbolId", why.into()));
        }
        let is_in_edit = |pos: u32| (new.edited.start..=new.edited.end).contains(&(pos as usize));
        let was_there = |message: &str| self.facts.errors.iter().any(|old| old.message == message);
        let errors = &new.facts.errors;
        let inside = errors.iter().find(|it| is_in_edit(it.pos) && !was_there(&it.message));
        let added = errors.iter().find(|it| it.pos as usize >= range.start).or(errors.first());
        let Some(error) = inside.or(added.filter(|_| errors.len() > self.facts.errors.len())) else {
            return match self.harmed_neighbour(range.end, &new).map(|id| self.name(id)) {
                Some(name) => {
                    Err(Error::Unfit("source", format!("it would move or hide `{name}`, which follows it")))
                }
                None => Ok(new),
            };
        };
        let offset = new.text.floor_char_boundary(error.pos as usize);
        let start = new.line_start(offset);
        Err(Error::Syntax {
            path: new.path.clone(),
            line: new.text[..offset].matches('\n').count() + 1,
            column: new.text[start..offset].chars().count() + 1,
            message: error.message.clone(),
            text: format!("{:.200}", new.text[start..new.line_end(offset)].trim()),
        })
    }
}
