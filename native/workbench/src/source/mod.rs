//! One file's text with its facts, and where a definition stands in it.

mod classes;
mod comments;
mod edits;
mod fragment;
mod layout;
mod lexer;

use std::ops::Range;

use patchbay_facts::{DefId, Dialect, Facts, Language};
use patchbay_index::query::Anchor;

pub use self::classes::{Selector, new_module};
pub use self::edits::Placement;
use self::layout::{Layout, dedent, indentation};
use self::lexer::Token;
use crate::{Error, Result};

/// Every edit gives a new document, whose syntax is no worse.
pub struct Document {
    pub path: String,
    pub text: String,
    dialect: Dialect,
    facts: Facts,
    /// What the edit that made it has written.
    edited: Range<usize>,
}

impl Document {
    pub fn of(anchor: &Anchor) -> Result<Self> {
        if matches!(anchor.dialect.language(), Language::Named(_)) {
            let why = "edits by symbol work in TypeScript, JavaScript, Python, Go, Rust and Java";
            return Err(Error::Forbidden(anchor.path.to_owned(), why));
        }
        Ok(Self::parse(anchor.path.to_owned(), anchor.dialect, anchor.text.to_owned()))
    }

    pub fn parse(path: String, dialect: Dialect, text: String) -> Self {
        Self { facts: patchbay_facts::extract(dialect, &text), path, text, dialect, edited: 0..0 }
    }

    /// A definition as it is written, from its doc comment on.
    pub fn source(&self, id: DefId) -> String {
        let extent = self.extent(id);
        dedent(&self.text[extent.clone()], self.indent_at(extent.start))
    }

    fn language(&self) -> Language {
        self.dialect.language()
    }

    fn layout(&self) -> Layout<'_> {
        Layout::of(&self.text, self.language())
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

    /// The declarations that make up one symbol and stand together: overloads, or a getter and its setter.
    fn parts(&self, id: DefId) -> Vec<Range<usize>> {
        let def = &self.facts[id];
        let same = self.facts.bound(def.scope, def.name).iter().filter(|&&other| {
            other == id
                || self.facts[other].primary == id
                    && self.facts[other].kind == def.kind
                    && self.facts[other].body.is_some()
        });
        let mut parts: Vec<_> = same.map(|&id| self.declaration(id)).collect();
        parts.sort_by_key(|part| part.start);
        let own = self.declaration(id);
        let adjoin = |a: &Range<usize>, b: &Range<usize>| {
            self.text.get(a.end..b.start).is_none_or(|between| between.trim().is_empty())
        };
        parts.chunk_by(adjoin).find(|run| run.contains(&own)).map_or_else(|| vec![own.clone()], <[_]>::to_vec)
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
        let decorators: usize =
            lexer::preamble(before, self.language()).iter().map(|(_, text)| text.len()).sum();
        if before[decorators..].chars().all(|it| it.is_ascii_lowercase() || it == ' ') {
            start -= before.len();
        }
        while let Some(above) = self.preamble_above(start) {
            start = above;
        }
        let end = self.text[..end].trim_end().len().max(start);
        start..end + usize::from(self.text[end..].starts_with(';'))
    }

    /// Where the comment or decorator begins that ends on the line above `offset`.
    fn preamble_above(&self, offset: usize) -> Option<usize> {
        let end = self.line_start(offset).checked_sub(1).filter(|_| self.starts_line(offset))?;
        let line = self.text[self.line_start(end)..end].trim();
        let start = match line.ends_with("*/") {
            true => self.text[..end].rfind("/*")?,
            false => self.line_start(end) + self.indent_at(end).len(),
        };
        let text = &self.text[start..offset];
        let is_about_file =
            ["#!", "//!", "/*!", "/// <", "# -*-"].iter().any(|marker| text.starts_with(marker));
        let pieces = lexer::preamble(text, self.language());
        let is_whole = pieces.iter().map(|(_, piece)| piece.len()).sum::<usize>() == text.len();
        let is_level = self.starts_line(start) && self.indent_at(start) == self.indent_at(offset);
        (!pieces.is_empty() && is_whole && is_level && !is_about_file).then_some(start)
    }

    fn preamble(&self, range: Range<usize>) -> Vec<(Token, &str)> {
        lexer::preamble(&self.text[range], self.language())
    }

    /// The outermost named definitions whose names lie in `range`.
    fn declared_in(&self, range: Range<usize>) -> impl Iterator<Item = DefId> {
        let is_inside = move |id: DefId| id.is_some() && range.contains(&(self.facts[id].pos as usize));
        self.facts.symbols().filter(move |&id| {
            let mut owners = std::iter::successors(Some(self.facts.owner(id)), |&it| {
                it.is_some().then(|| self.facts.owner(it))
            });
            is_inside(id) && !owners.any(|owner| is_inside(owner) && self.facts.is_symbol(owner))
        })
    }

    /// Refuses text with more syntax errors than there were.
    fn splice(&self, range: Range<usize>, with: &str) -> Result<Self> {
        let text = [&self.text[..range.start], with, &self.text[range.end..]].concat();
        let new = Self {
            edited: range.start..range.start + with.len(),
            ..Self::parse(self.path.clone(), self.dialect, text)
        };
        let is_in_edit = |pos: u32| (new.edited.start..=new.edited.end).contains(&(pos as usize));
        let was_there = |message: &str| self.facts.errors.iter().any(|old| old.message == message);
        let errors = &new.facts.errors;
        let inside = errors.iter().find(|it| is_in_edit(it.pos) && !was_there(&it.message));
        let added = errors.iter().find(|it| it.pos as usize >= range.start).or(errors.first());
        let Some(error) = inside.or(added.filter(|_| errors.len() > self.facts.errors.len())) else {
            return Ok(new);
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
