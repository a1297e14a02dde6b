//! Replacing a definition, inserting beside it, and deleting it.

use std::ops::Range;

use patchbay_facts::{DefId, Kind, Language};

use super::Document;
use super::lexer::{self, Token};
use crate::{Error, Result};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Placement {
    Before,
    After,
}

impl Document {
    /// Keeps a doc comment or decorators that `source` has none of.
    pub fn replace(&self, id: DefId, source: &str) -> Result<Self> {
        let range = self.accessor_meant(id, source).map_or_else(|| self.own_extent(id), Ok)?;
        let fitted = self.fit(source, self.indent_at(range.start))?;
        if !id.is_some() {
            return self.splice(range, &fitted);
        }
        let (old, new) = (self.preamble(range.clone()), lexer::preamble(&fitted, self.language()));
        let declaration = &fitted[new.iter().map(|(_, text)| text.len()).sum()..];
        let has = |kind| new.iter().any(|(given, _)| *given == kind);
        let of_kind = |kind| if has(kind) { &new } else { &old }.iter().filter(move |(it, _)| *it == kind);
        let preamble: String = match (has(Token::Comment), has(Token::Decorator)) {
            (true, true) => new.iter().map(|(_, text)| *text).collect(),
            (false, false) => old.iter().map(|(_, text)| *text).collect(),
            _ => of_kind(Token::Comment).chain(of_kind(Token::Decorator)).map(|(_, text)| *text).collect(),
        };
        let with = preamble + declaration;
        let replaced = self.splice(range.clone(), &with)?;
        let successor = replaced.declared_in(replaced.edited.clone()).next();
        match (self.docstring(id), successor) {
            (Some(doc), Some(new))
                if replaced.facts[new].body.is_some() && replaced.docstring(new).is_none() =>
            {
                let is_own = range.contains(&doc.start);
                if is_own { replaced.with_docstring(new, &self.text[doc]) } else { Ok(replaced) }
            }
            _ => Ok(replaced),
        }
    }

    /// Of a property's getter and setter, the one that `source` is a new version of.
    fn accessor_meant(&self, id: DefId, source: &str) -> Option<Range<usize>> {
        let name = self.name(id);
        let marks = match self.language() {
            Language::Python => [format!("@{name}.setter"), format!("@{name}.deleter"), "@property".into()],
            _ => [format!("set {name}("), format!("get {name}("), format!("accessor {name}")],
        };
        let mut parts = Some(self.parts(id)).filter(|parts| id.is_some() && parts.len() > 1)?.into_iter();
        let is_single = source.matches(&format!("def {name}(")).count() == 1;
        match marks.iter().filter(|mark| source.contains(*mark)).collect::<Vec<_>>()[..] {
            [mark] if is_single || self.language() != Language::Python => {
                parts.find(|part| self.text[part.clone()].contains(mark))
            }
            [] if is_single => parts.find(|part| self.text[part.clone()].contains("@property")),
            _ => None,
        }
    }

    pub fn insert(&self, id: DefId, placement: Placement, source: &str) -> Result<Self> {
        let extent = self.extent(id);
        let indent = if id.is_some() { self.indent_at(extent.start) } else { "" };
        let fitted = self.fit(source, indent)?;
        let are_lines = !fitted.contains('\n') && !self.text[extent.clone()].contains('\n');
        let breaks = match self.language() {
            _ if self.text.trim().is_empty() => {
                return self.splice(0..self.text.len(), &(fitted + self.layout().newline));
            }
            _ if are_lines && !self.facts[id].kind.is_callable() => 1,
            Language::Python if indent.is_empty() => 3,
            _ => 2,
        };
        let gap = self.layout().newline.repeat(breaks) + indent;
        let (at, with) = match placement {
            Placement::Before => (extent.start, fitted + &gap),
            Placement::After => (self.past_trailer(extent.end), gap + &fitted),
        };
        self.splice(at..at, &with)
    }

    pub fn delete(&self, id: DefId) -> Result<Self> {
        if !id.is_some() {
            return Err(Error::Unfit("symbolId", "it names a whole file; name a symbol in it".into()));
        }
        let extent = self.own_extent(id)?;
        let end = self.past_trailer(extent.end);
        if !self.starts_line(extent.start) || end < self.line_end(end) {
            return self
                .splice(extent.start..self.text.len() - self.text[end..].trim_start_matches(' ').len(), "");
        }
        // Of the blank lines on its two sides, those stay that the code around it needs.
        let (last, next) = (
            self.text[..extent.start].trim_end().len(),
            self.text.len() - self.text[end..].trim_start().len(),
        );
        let closes_block =
            next == self.text.len() || self.indent_at(next).len() < self.indent_at(extent.start).len();
        let range = match closes_block {
            true if last > 0 => self.line_end(last)..end,
            true => 0..next,
            false => self.line_start(extent.start)..self.line_start(next),
        };
        self.splice(range, "").or_else(|error| match self.language() {
            Language::Python => self.splice(extent.start..end, "pass"),
            _ => Err(error),
        })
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
        let is_trailer =
            rest.is_empty() || lexer::token(rest, self.language()) == Some((Token::Comment, rest.len()));
        if is_trailer { self.line_end(end) } else { end }
    }

    /// The extent, unless `a, b = 1, 2` shares it with another symbol.
    fn own_extent(&self, id: DefId) -> Result<Range<usize>> {
        let (extent, def) = (self.extent(id), &self.facts[id]);
        let shares = |&other: &DefId| {
            let it = &self.facts[other];
            other != id
                && it.scope == def.scope
                && it.name != def.name
                && it.kind == def.kind
                && extent.contains(&(it.pos as usize))
        };
        let is_data = matches!(def.kind, Kind::Variable | Kind::Constant | Kind::Field);
        match self.facts.symbols().find(shares).filter(|_| is_data) {
            Some(other) => Err(Error::Unfit(
                "symbolId",
                format!("one statement declares it and `{}`; use oldText and newText", self.name(other)),
            )),
            None => Ok(extent),
        }
    }

    pub(super) fn fit(&self, source: &str, indent: &str) -> Result<String> {
        match source.trim().is_empty() {
            true => Err(Error::Unfit("source", "it is empty".into())),
            false => Ok(self.layout().fit(source, indent)),
        }
    }
}
