//! Replacing a definition, inserting beside it, and deleting it.

use std::ops::Range;

use patchbay_facts::{DefId, Kind, ScopeKind};

use super::Document;
use super::lexer::Token;
use crate::{Error, Result};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Placement {
    Before,
    After,
}

impl Document {
    /// Keeps a doc comment or decorators that `source` has none of. A lone getter, setter or body
    /// leaves the symbol's other declarations alone.
    pub fn replace(&self, id: DefId, source: &str) -> Result<Self> {
        if !id.is_some() {
            return self.splice(self.extent(id), &self.fit(source, "")?);
        }
        let mut old = id;
        let mut replaced = self.put(self.own_extent(id)?, source)?;
        let is_successor = |new: DefId| {
            let it = &replaced.facts[new];
            let is_function = self.is_function(id);
            replaced.edited.contains(&(it.pos as usize))
                && it.name.is_some()
                && (!is_function || it.body.is_some() || replaced.name(new) == self.name(id))
        };
        if !replaced.facts.def_ids().any(is_successor) {
            return Err(Error::Unfit(
                "source",
                "expected a whole definition, with its heading; oldText and newText change a part".into(),
            ));
        }
        let namesakes =
            |it: &Self| it.written().filter(|&new| it.name(new) == self.name(id)).collect::<Vec<_>>();
        if let [only] = namesakes(&replaced)[..]
            && self.declarations(id).count() > 1
            && let [part] = self
                .declarations(id)
                .filter(|&part| self.role(part) == replaced.role(only))
                .collect::<Vec<_>>()[..]
        {
            (old, replaced) = (part, self.put(self.declaration(part), source)?);
        }
        let role = self.role(old);
        let same = namesakes(&replaced).into_iter().find(|&new| replaced.role(new) == role);
        let only = || replaced.written().next().filter(|_| replaced.written().count() == 1);
        match same.or_else(only) {
            Some(new) => replaced.inherit(new, self, old),
            None => Ok(replaced),
        }
    }

    /// Whether `source`, put in the place of a definition, has one of the same name.
    pub fn is_redefined_by(&self, id: DefId, source: &str) -> Result<bool> {
        let replaced = self.put(self.own_extent(id)?, source)?;
        let is_written = |new: DefId| replaced.edited.contains(&(replaced.facts[new].pos as usize));
        let is_declaration = |new: DefId| replaced.facts[new].kind != Kind::Parameter;
        Ok(replaced
            .facts
            .def_ids()
            .any(|new| is_written(new) && is_declaration(new) && replaced.name(new) == self.name(id)))
    }

    fn put(&self, range: Range<usize>, source: &str) -> Result<Self> {
        let fitted = self.fit(source, self.indent_at(range.start))?;
        // Without its semicolon, JavaScript may read the next line as more of the statement.
        let lacks_end = self.rules.statements_may_run_on
            && self.text[range.clone()].ends_with(';')
            && !fitted.ends_with([';', '}'])
            && !fitted.lines().next_back().is_some_and(|line| line.contains("//"));
        // A comment after the last line is about that line, and stays only if the line does.
        let last_line = self.text[self.line_start(range.end).max(range.start)..range.end].trim();
        let is_line_kept = fitted
            .lines()
            .next_back()
            .is_some_and(|line| line.trim().trim_end_matches(';') == last_line.trim_end_matches(';'));
        let is_listed = self.text[range.end..].starts_with(',');
        let end = if is_line_kept || is_listed { range.end } else { self.past_trailer(range.end) };
        self.splice(range.start..end, &(fitted + if lacks_end { ";" } else { "" }))
    }

    /// The word, such as `export` or `pub`, that made a definition of `earlier` public, if what replaced it lacks that.
    pub fn lost_modifier(&self, earlier: &Self, id: DefId) -> Option<&'static str> {
        let new = self.facts.def_ids().find(|&new| {
            self.name(new) == earlier.name(id)
                && self.facts[new].kind != Kind::Parameter
                && self.facts[new].pos as usize >= earlier.extent(id).start
        })?;
        let words = |it: &Self, id: DefId| {
            let pos = it.facts[id].pos as usize;
            it.text[it.line_start(pos)..pos].split([' ', '(']).map(str::to_owned).collect::<Vec<_>>()
        };
        let (before, after) = (words(earlier, id), words(self, new));
        let has = |words: &[String], word| words.iter().any(|it| it == word);
        ["export", "pub", "public"].into_iter().find(|word| has(&before, *word) && !has(&after, *word))
    }

    /// The outermost definitions that the last edit wrote, overloads and setters among them.
    pub(super) fn written(&self) -> impl Iterator<Item = DefId> {
        let is_written = |id: DefId| id.is_some() && self.edited.contains(&(self.facts[id].pos as usize));
        let is_named = move |id: DefId| is_written(id) && self.is_named_definition(id);
        let is_outermost = move |id: DefId| {
            let it = &self.facts[id];
            let is_around = |other: DefId| {
                other != id
                    && self.facts[other].body.is_some()
                    && (self.facts[other].pos..self.facts[other].end).contains(&it.pos)
                    && is_named(other)
            };
            !self.facts.def_ids().any(is_around)
        };
        self.facts.def_ids().filter(move |&id| is_named(id) && is_outermost(id))
    }

    /// Gives `new` whatever it lacks of the comment, decorators and docstring that `old` had in `earlier`.
    fn inherit(self, new: DefId, earlier: &Self, old: DefId) -> Result<Self> {
        let pos = self.facts[new].pos;
        let start = self.declaration(new).start.max(self.edited.start);
        let documented = match earlier.docstring(old) {
            Some(doc) if self.facts[new].body.is_some() && self.docstring(new).is_none() => {
                self.with_docstring(new, &earlier.text[doc])?
            }
            _ => self,
        };
        let before = earlier.preamble(earlier.declaration(old));
        let given = documented.preamble(start..pos as usize);
        let has = |kind| given.iter().any(|(it, _)| *it == kind);
        let of_kind =
            |kind| if has(kind) { &given } else { &before }.iter().filter(move |(it, _)| *it == kind);
        let preamble: String = match (has(Token::Comment), has(Token::Decorator)) {
            (true, true) => return Ok(documented),
            (false, false) => before.iter().map(|(_, text)| *text).collect(),
            _ => of_kind(Token::Comment).chain(of_kind(Token::Decorator)).map(|(_, text)| *text).collect(),
        };
        let length: usize = given.iter().map(|(_, text)| text.len()).sum();
        documented.splice(start..start + length, &preamble)
    }

    /// Past what must stay first in a file: a `#!` line, a licence, a docstring, a package clause.
    fn top_of_code(&self) -> usize {
        let start = self.guarded().map_or(0, |inside| inside.start);
        let starts = self.facts.symbols().map(|id| self.extent(id).start);
        let first_symbol = starts.filter(|&it| it >= start).min().unwrap_or(self.text.len());
        let mut rest = self.text[start..].trim_start();
        loop {
            let line = rest.find('\n').unwrap_or(rest.len());
            let length = match (self.rules.token)(rest) {
                // A namespace with a body is code like any other.
                _ if rest.starts_with("namespace ") && !rest[..line].contains(';') => {
                    return first_symbol.min(self.text.len() - rest.len());
                }
                _ if self.rules.first_lines.iter().any(|it| rest.starts_with(it)) => line,
                Some((_, length)) => length,
                None => return first_symbol.min(self.text.len() - rest.len()),
            };
            rest = rest[length..].trim_start();
        }
    }

    pub fn insert(&self, id: DefId, placement: Placement, source: &str) -> Result<Self> {
        let extent = self.extent(id);
        if id.is_some() {
            self.require_statement(id, &extent)?;
        }
        let indent = if id.is_some() { self.indent_at(extent.start) } else { "" };
        let fitted = self.fit(source, indent)?;
        let are_lines = !fitted.contains('\n') && !self.text[extent.clone()].contains('\n');
        if self.text.trim().is_empty() {
            return self.splice(0..self.text.len(), &(fitted + self.layout().newline));
        }
        let breaks = if are_lines && !self.facts[id].kind.is_callable() {
            1
        } else if indent.is_empty() {
            self.rules.blank_lines_at_top_level + 1
        } else {
            2
        };
        let gap = self.layout().newline.repeat(breaks) + indent;
        let (at, with) = match placement {
            Placement::Before if !id.is_some() => {
                let at = self.top_of_code();
                let is_import = ["import", "from ", "use "].iter().any(|it| self.text[at..].starts_with(it));
                let before = if self.starts_line(at) { "" } else { self.layout().newline };
                (at, [before, &fitted, if is_import { self.layout().newline } else { &gap }].concat())
            }
            Placement::Before => (extent.start, fitted + &gap),
            Placement::After
                if !id.is_some()
                    && let Some(inside) = self.guarded() =>
            {
                (inside.end, gap + &fitted)
            }
            Placement::After => (self.past_trailer(extent.end), gap + &fitted),
        };
        self.splice(at..at, &with)
    }

    pub fn delete(&self, id: DefId) -> Result<Self> {
        if !id.is_some() {
            return Err(Error::Unfit("symbolId", "it names a whole file; name a symbol in it".into()));
        }
        if let Some(why) = (self.rules.reason_against_deleting)(self, id) {
            return Err(Error::Unfit("symbolId", why.into()));
        }
        let extent = self.own_extent(id)?;
        let end = self.past_trailer(extent.end);
        if !self.starts_line(extent.start) || end < self.line_end(end) {
            return self
                .splice(extent.start..self.text.len() - self.text[end..].trim_start_matches(' ').len(), "");
        }
        // Of the blank lines on its two sides, those stay that the code around it needs.
        let last = self.text[..extent.start].trim_end().len();
        let next = self.text.len() - self.text[end..].trim_start().len();
        let closes_block =
            next == self.text.len() || self.indent_at(next).len() < self.indent_at(extent.start).len();
        let range = match closes_block {
            true if last > 0 => self.line_end(last)..end,
            true => 0..next,
            false => self.line_start(extent.start)..self.line_start(next),
        };
        self.splice(range, "").or_else(|error| {
            if self.rules.has_indented_blocks { self.splice(extent.start..end, "pass") } else { Err(error) }
        })
    }

    /// The text that goes with a definition when it moves: from its comment to the end of its last line's comment.
    pub fn movable_extent(&self, id: DefId) -> Result<Range<usize>> {
        let extent = self.own_extent(id)?;
        Ok(extent.start..self.past_trailer(extent.end))
    }

    /// Deletes definitions that do not overlap, the last first, so that the others stay where they are.
    pub fn delete_all(&self, ids: &[DefId]) -> Result<Self> {
        let mut places: Vec<_> = ids.iter().map(|&id| (self.facts[id].pos, self.facts[id].kind)).collect();
        places.sort_by_key(|&(pos, _)| pos);
        let whole = Self::parse(self.path.clone(), self.dialect, self.text.clone());
        places.into_iter().rev().try_fold(whole, |document, place| {
            let found = document
                .facts
                .def_ids()
                .find(|&id| (document.facts[id].pos, document.facts[id].kind) == place);
            found.map_or(Err(Error::Stale(self.path.clone())), |id| document.delete(id))
        })
    }

    /// Past the comma and the comment that may follow a definition on its line.
    pub(super) fn past_trailer(&self, end: usize) -> usize {
        let end = end + usize::from(self.text[end..].starts_with(','));
        let rest = self.text[end..self.line_end(end)].trim();
        let is_trailer = rest.is_empty() || (self.rules.token)(rest) == Some((Token::Comment, rest.len()));
        if is_trailer { self.line_end(end) } else { end }
    }

    /// The extent, unless `a, b = 1, 2` shares it with another name.
    fn own_extent(&self, id: DefId) -> Result<Range<usize>> {
        let extent = self.extent(id);
        let def = &self.facts[id];
        let shares = |&other: &DefId| {
            let it = &self.facts[other];
            let is_sibling = it.scope == def.scope || (it.start, it.end) == (def.start, def.end);
            it.name.is_some() && it.name != def.name && is_sibling && extent.contains(&(it.pos as usize))
        };
        match self.facts.def_ids().find(shares).filter(|_| !def.body.is_some()).map(|other| self.name(other))
        {
            Some(other) => Err(not_whole(&format!("one statement declares it and `{other}`"))),
            None => self.require_statement(id, &extent).map(|()| extent),
        }
    }

    fn require_statement(&self, id: DefId, extent: &Range<usize>) -> Result<()> {
        let def = &self.facts[id];
        let is_listed = self.facts[def.scope].kind == ScopeKind::Members
            && (self.rules.members_end_with_commas || def.kind == Kind::Variant);
        let before = self.text[..extent.start].trim_end();
        let begins = self.starts_line(extent.start)
            || before.ends_with([';', '{', '}'])
            || is_listed && before.ends_with(',');
        let is_one_of_several =
            !is_listed && self.text[extent.end..].trim_start_matches(' ').starts_with(',');
        let continues = !is_listed
            && before.ends_with(',')
            && self.preamble_above(extent.start).is_none()
            && !self.text[self.line_start(before.len())..before.len()].contains(['/', '#']);
        if begins && !is_one_of_several && !continues {
            Ok(())
        } else {
            Err(not_whole("it is only a part of its statement"))
        }
    }

    pub(super) fn fit(&self, source: &str, indent: &str) -> Result<String> {
        match source.trim().is_empty() {
            true => Err(Error::Unfit("source", "it is empty".into())),
            false => Ok(self.layout().fit(source, indent)),
        }
    }
}

fn not_whole(why: &str) -> Error {
    Error::Unfit("symbolId", format!("{why}; use oldText and newText on what is around it"))
}
