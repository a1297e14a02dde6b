//! Pieces of source text: a definition, its documentation, the line of a use.

use patchbay_facts::{DefId, Flags};

use super::Query;
use crate::sources::{DefRef, FileId};

const MAX_OVERLOADS: usize = 20;
const MAX_USE_TEXT: usize = 160;
/// How far a call is followed past its first line.
const MAX_CALL_BYTES: u32 = 1200;

/// Stands for a line of a file that whoever is asking may not read.
pub(super) const DENIED_TEXT: &str = "(your settings deny you this file)";

/// The line at `offset`. In a very long one, what matters is near the offset.
pub(super) fn line_excerpt(text: &str, offset: usize) -> String {
    let near = text.floor_char_boundary(offset.saturating_sub(MAX_USE_TEXT - 40));
    let start = match text[near..offset].rfind('\n') {
        Some(newline) => near + newline + 1,
        None if near == 0 => 0,
        None => text.floor_char_boundary(offset - 60),
    };
    let rest = &text[start..text.floor_char_boundary(offset + 4 * MAX_USE_TEXT)];
    one_line(rest.lines().next().unwrap_or_default(), MAX_USE_TEXT)
}

/// Consecutive lines of a file.
pub struct SourceLines<'a> {
    pub first_line: u32,
    pub lines: Vec<&'a str>,
}

/// Joins lines, folds white space and cuts at `limit` characters.
pub(super) fn one_line(text: &str, limit: usize) -> String {
    let mut line = String::with_capacity(text.len().min(limit + 4));
    for word in text.split_whitespace() {
        if word.starts_with([')', ']']) && line.ends_with(',') {
            line.pop();
        } else if !line.is_empty() && !line.ends_with(['(', '[']) && !word.starts_with([')', ']']) {
            line.push(' ');
        }
        line.push_str(word);
        if let Some((cut, _)) = (line.len() > limit).then(|| line.char_indices().nth(limit)).flatten() {
            line.truncate(cut);
            line.push('…');
            break;
        }
    }
    line
}

/// Where the argument list that `text` opens on its first line ends.
fn end_of_call(text: &str) -> usize {
    let mut depth = 0;
    for (index, byte) in text.bytes().enumerate() {
        match byte {
            b'(' => depth += 1,
            b')' if depth <= 1 => return index,
            b')' => depth -= 1,
            // A callback's body says little about the call.
            b'\n' if depth == 0 || text[..index].trim_end().ends_with('{') => return index,
            _ => {}
        }
    }
    text.len()
}

impl<'a> Query<'a> {
    /// The line of a use, and the rest of the call if it goes on.
    pub(super) fn use_text(&self, file: FileId, offset: u32, is_call: bool) -> String {
        if self.is_hidden(file) {
            return DENIED_TEXT.to_owned();
        }
        let text = self.sources.text(file);
        let end = if is_call {
            offset + end_of_call(text.slice(offset, offset + MAX_CALL_BYTES)) as u32
        } else {
            offset
        };
        // In a very long line, what matters is near the use.
        let start = text.line_start(text.line_of(offset));
        let indented =
            start + (text.line_before(offset).len() - text.line_before(offset).trim_start().len()) as u32;
        let start = if offset - indented > MAX_USE_TEXT as u32 - 40 { offset - 60 } else { start };
        one_line(text.slice(start, text.line_start(text.line_of(end) + 1)), MAX_USE_TEXT)
    }

    pub(super) fn lines(&self, file: FileId, first_line: u32, last_line: u32) -> SourceLines<'a> {
        let text = self.sources.text(file);
        let first_line = first_line.max(1);
        if self.is_hidden(file) {
            return SourceLines { first_line, lines: vec![DENIED_TEXT] };
        }
        SourceLines {
            first_line,
            lines: (first_line..=last_line.min(text.line_count())).map(|line| text.line(line)).collect(),
        }
    }

    /// The statements by which a file imports, each on one line and with its number.
    pub fn imports(&self, def: DefRef) -> Vec<(u32, String)> {
        let text = self.sources.text(def.file);
        let all = self.sources.facts(def.file).passages(patchbay_facts::PassageKind::Import);
        let outermost = all.filter(|it| {
            !def.id.is_some() && !self.is_hidden(def.file) && !self.enclosing(def.file, it.start).id.is_some()
        });
        outermost
            .map(|it| (text.line_of(it.start), one_line(text.slice(it.start, it.end), MAX_USE_TEXT)))
            .collect()
    }

    /// The decorators, attributes or annotations on the lines above a definition's name, on one line.
    pub fn decorators(&self, def: DefRef) -> Option<String> {
        let it = self.sources.def(def);
        let text = self.sources.text(def.file);
        let above = text.slice(it.start, text.line_start(text.line_of(it.pos)));
        let code: Vec<_> = above.lines().filter(|line| !line.trim_start().starts_with(['/', '*'])).collect();
        let line = one_line(&code.join(" "), MAX_USE_TEXT);
        (line.starts_with(['@', '#', '[']) && !self.is_hidden(def.file)).then_some(line)
    }

    pub(super) fn whole_text(&self, def: DefRef) -> &'a str {
        let it = self.sources.def(def);
        self.sources.text(def.file).slice(it.start, it.end)
    }

    /// A function's other signatures, which its [`source`](Self::source) does not show.
    pub fn overloads_of(&self, def: DefRef) -> Vec<String> {
        let it = self.sources.def(def);
        if !it.kind.is_callable() {
            return Vec::new();
        }
        let facts = self.sources.facts(def.file);
        // In the workspace, an overload with a body is a symbol of its own, which can be asked for.
        let is_listed = |id: DefId| {
            let is_own_signature = facts[id].primary == def.id && facts[id].flags.has(Flags::SIGNATURE);
            id != def.id && facts[id].kind.is_callable() && (def.file.is_dependency() || is_own_signature)
        };
        let others = facts.bound(it.scope, it.name).iter().copied().filter(|&id| is_listed(id));
        others.take(MAX_OVERLOADS).map(|id| self.signature(def.file.def(id))).collect()
    }

    /// The whole definition, with a setter that follows its getter, and without the comment above it.
    pub fn source(&self, def: DefRef) -> SourceLines<'a> {
        let facts = self.sources.facts(def.file);
        let it = self.sources.def(def);
        let text = self.sources.text(def.file);
        let siblings = facts.bound(it.scope, it.name).iter().map(|&id| &facts[id]);
        let accessors = siblings.filter(|other| {
            other.primary == def.id && other.kind == it.kind && other.body.is_some() && other.start > it.start
        });
        let end = accessors
            .filter(|other| text.line_of(other.start) <= text.line_of(it.end) + 2)
            .map(|other| other.end)
            .max()
            .unwrap_or(it.end);
        self.lines(def.file, text.line_of(it.start), text.line_of(end.saturating_sub(1).max(it.start)))
    }

    /// The doc comment or docstring, without its markers.
    pub fn doc(&self, def: DefRef) -> Option<String> {
        if self.is_hidden(def.file) {
            return None;
        }
        let facts = self.sources.facts(def.file);
        let it = self.sources.def(def);
        let overloads = facts
            .bound(it.scope, it.name)
            .iter()
            .copied()
            .filter(|&id| facts[id].primary == def.id && id != def.id);
        std::iter::once(def.id).chain(overloads).find_map(|id| {
            let raw = self.docstring(def.file.def(id)).or_else(|| self.comment_above(def.file.def(id)))?;
            let is_marker = |letter| matches!(letter, '/' | '*' | '#' | '!');
            let lines = raw
                .trim_end()
                .trim_end_matches("*/")
                .lines()
                .map(|line| line.trim().trim_start_matches(is_marker).trim_start());
            Some(lines.collect::<Vec<_>>().join("\n").trim().to_owned()).filter(|doc| !doc.is_empty())
        })
    }

    pub(super) fn docstring(&self, def: DefRef) -> Option<&'a str> {
        let it = self.sources.def(def);
        if !self.rules(def.file).syntax.has_docstrings || !it.body.is_some() && def.id != DefId::NONE {
            return None;
        }
        let body =
            self.sources.text(def.file).slice(if def.id == DefId::NONE { 0 } else { it.header_end }, it.end);
        let mut body = body.trim_start_matches([':', ')', ' ']).trim_start();
        while body.starts_with('#') {
            body = body.split_once('\n')?.1.trim_start();
        }
        let body = body.strip_prefix(['r', 'u']).unwrap_or(body);
        let quote = ["\"\"\"", "'''", "\"", "'"].into_iter().find(|quote| body.starts_with(quote))?;
        body[quote.len()..].split(quote).next()
    }

    pub(super) fn comment_above(&self, def: DefRef) -> Option<&'a str> {
        let it = self.sources.def(def);
        let text = self.sources.text(def.file);
        let first = text.line_of(it.start);
        let above = text.slice(0, text.line_start(first));
        if def.id == DefId::NONE || !text.line_before(it.start).trim().is_empty() {
            return None;
        }
        if first > 1 && text.line(first - 1).trim_end().ends_with("*/") {
            return above.rfind("/*").map(|start| &above[start..]);
        }
        let marker = self.rules(def.file).syntax.line_comments[0].trim_end();
        let is_comment = |line: &u32| text.line(*line).trim_start().starts_with(marker);
        (1..first).rev().take_while(is_comment).last().map(|line| &above[text.line_start(line) as usize..])
    }

    /// Whether [`Query::source`] already shows the documentation.
    pub fn has_docstring(&self, def: DefRef) -> bool {
        self.docstring(def).is_some()
    }
}
