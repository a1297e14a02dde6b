//! The changes to one file, each at its place in the text as it was.
//!
//! Nothing is applied until the end, so offsets from the file's facts stay valid. Imports are kept as whole statements,
//! since several changes may meet in one: to take `a` out of `import { a, b } from "./x"` and to add `c` from the same
//! file gives one statement, `import { b, c } from "./x"`.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::lists::{line_start, next_line};

/// How one language writes its imports. Both functions take whole statements.
pub(super) struct ImportSyntax {
    /// The statement without the name that it binds. It is empty if it binds no other.
    pub without: fn(statement: &str, name: &str) -> Option<String>,
    /// One statement that does the work of both, if there is one.
    pub merged: fn(statement: &str, new: &str) -> Option<String>,
    /// Where the first import of a file would go.
    pub top: fn(text: &str) -> usize,
    /// Between top-level definitions.
    pub blank_lines: usize,
}

/// An import, with those that go beside it.
struct Statement {
    range: Range<usize>,
    text: String,
    before: Vec<String>,
    after: Vec<String>,
}

pub(super) struct Draft<'a> {
    pub text: &'a str,
    syntax: &'static ImportSyntax,
    splices: Vec<(Range<usize>, String)>,
    /// The same splice may be asked for many times.
    asked: FxHashSet<(Range<usize>, String)>,
    statements: Vec<Statement>,
    /// It has imports that could be one statement, so a new name gets its own too.
    pub keeps_imports_apart: bool,
    /// The imports of a file that had none at its top.
    first_imports: Vec<String>,
    heading: String,
}

impl<'a> Draft<'a> {
    pub fn new(
        text: &'a str,
        imports: impl Iterator<Item = Range<usize>>,
        syntax: &'static ImportSyntax,
    ) -> Self {
        let statement = |range: Range<usize>| Statement {
            text: text[range.clone()].to_owned(),
            range,
            before: Vec::new(),
            after: Vec::new(),
        };
        let mut statements: Vec<_> = imports.map(statement).collect();
        statements.sort_by_key(|it| it.range.start);
        let could_merge = |pair: &[Statement]| {
            pair[0].text != pair[1].text && (syntax.merged)(&pair[0].text, &pair[1].text).is_some()
        };
        let keeps_imports_apart = statements.windows(2).any(could_merge);
        Self {
            text,
            syntax,
            keeps_imports_apart,
            asked: FxHashSet::default(),
            splices: Vec::new(),
            statements,
            first_imports: Vec::new(),
            heading: String::new(),
        }
    }

    pub fn replace(&mut self, range: Range<usize>, with: impl Into<String>) {
        let splice = (range, with.into());
        if self.asked.insert(splice.clone()) {
            self.splices.push(splice);
        }
    }

    pub fn insert(&mut self, at: usize, text: impl Into<String>) {
        self.replace(at..at, text);
    }

    /// Adds a line that must come before every import.
    pub fn insert_heading(&mut self, line: &str) {
        self.heading += &format!("{line}\n\n");
    }

    /// Whether the text at `offset` is replaced, or is part of an import that changes.
    pub fn changes(&self, offset: usize) -> bool {
        let is_edited = |it: &Statement| it.range.contains(&offset) && it.text != self.text[it.range.clone()];
        self.splices.iter().any(|(range, _)| range.contains(&offset)) || self.statements.iter().any(is_edited)
    }

    fn statement_at(&self, pos: u32) -> Option<usize> {
        self.statements.iter().position(|it| it.range.contains(&(pos as usize)))
    }

    /// Takes `name` out of the import at `pos`. Returns whether it could.
    pub fn remove_import(&mut self, pos: u32, name: &str) -> bool {
        let Some(index) = self.statement_at(pos) else { return false };
        let statement = &mut self.statements[index];
        (self.syntax.without)(&statement.text, name).map(|rest| statement.text = rest).is_some()
    }

    pub fn rewrite_import(&mut self, pos: u32, edit: impl FnOnce(&str) -> String) {
        if let Some(index) = self.statement_at(pos) {
            self.statements[index].text = edit(&self.statements[index].text);
        }
    }

    /// Adds an import after the one at `pos`, in the same block.
    pub fn add_import_after(&mut self, pos: u32, new: String) {
        let Some(index) = self.statement_at(pos) else { return self.add_import(new) };
        let is_leading = index < self.leading_count();
        let neighbours = if is_leading { 0..self.leading_count() } else { index..index + 1 };
        if !self.merge_into(neighbours, &new) {
            self.statements[index].after.push(new);
        }
    }

    /// Adds an import to those at the top of the file, after those that are most like it.
    pub fn add_import(&mut self, new: String) {
        let count = self.leading_count();
        if self.merge_into(0..count, &new) {
            return;
        }
        let original = |it: &Statement| &self.text[it.range.clone()];
        let likeness =
            |it: &Statement| original(it).bytes().zip(new.bytes()).take_while(|(a, b)| a == b).count();
        let Some(best) = self.statements[..count].iter().map(likeness).max() else {
            return self.first_imports.push(new);
        };
        // So few letters are only the keyword.
        if best <= "import { ".len() && !new.starts_with(['"', 'u']) {
            return self.statements[count - 1].after.push(new);
        }
        let alike: Vec<_> = (0..count).filter(|&index| likeness(&self.statements[index]) == best).collect();
        match alike.iter().rfind(|&&index| original(&self.statements[index]) < new.as_str()) {
            Some(&index) => self.statements[index].after.push(new),
            None => self.statements[alike[0]].before.push(new),
        }
    }

    fn merge_into(&mut self, statements: Range<usize>, new: &str) -> bool {
        let (merged, keeps_apart) = (self.syntax.merged, self.keeps_imports_apart);
        let merged = |text: &str, new: &str| merged(text, new).filter(|both| !keeps_apart || both == text);
        let of_statements = self.statements[statements].iter_mut();
        let texts =
            of_statements.flat_map(|it| it.before.iter_mut().chain([&mut it.text]).chain(&mut it.after));
        for text in texts.chain(&mut self.first_imports).filter(|text| !text.is_empty()) {
            if let Some(both) = if text == new { Some(new.to_owned()) } else { merged(text, new) } {
                *text = both;
                return true;
            }
        }
        false
    }

    /// How many imports stand at the top, before any other code.
    fn leading_count(&self) -> usize {
        let mut end = (self.syntax.top)(self.text);
        let is_filler = |line: &str| {
            let line = line.trim();
            matches!(line, "" | ";" | ")" | "import" | "import (") || line.starts_with(['/', '#', '*'])
        };
        let follows = |it: &&Statement| {
            let between = self.text.get(end..it.range.start).unwrap_or_default();
            end = end.max(it.range.end);
            between.lines().all(is_filler)
        };
        self.statements.iter().take_while(follows).count()
    }

    /// Where the line after the imports at the top begins.
    pub fn end_of_imports(&self) -> usize {
        match self.statements[..self.leading_count()].last() {
            Some(last) => next_line(self.text, last.range.end),
            None => (self.syntax.top)(self.text),
        }
    }

    pub fn blank_lines(&self) -> String {
        "\n".repeat(self.syntax.blank_lines)
    }

    /// Turns the changes of the imports in `range` into splices.
    fn settle_imports(&mut self, range: Range<usize>) {
        let text = self.text;
        let settled: Vec<_> = self.statements.extract_if(.., |it| range.contains(&it.range.start)).collect();
        for Statement { range, text: own, mut before, mut after } in settled {
            if own == text[range.clone()] && before.is_empty() && after.is_empty() {
                continue;
            }
            let line = line_start(text, range.start)..next_line(text, range.end);
            let prefix = &text[line.start..range.start];
            // Go's `import "a"` has its keyword outside the statement, and each line needs one.
            let is_alone = matches!(prefix.trim(), "" | "import");
            let separator = if is_alone { format!("\n{prefix}") } else { "; ".to_owned() };
            before.sort();
            after.sort();
            let all: Vec<_> =
                before.into_iter().chain([own]).chain(after).filter(|it| !it.is_empty()).collect();
            let rest = text[range.end..line.end].trim_start();
            if all.is_empty() && is_alone && (rest.is_empty() || rest.starts_with(['/', '#'])) {
                self.splices.push((line, String::new()));
            } else {
                self.splices.push((range, all.join(&separator)));
            }
        }
    }

    /// Removes whole lines, and gives their text with the changes that were made in it.
    pub fn cut(&mut self, range: Range<usize>) -> String {
        self.settle_imports(range.clone());
        let is_inside = |it: &mut (Range<usize>, String)| range.contains(&it.0.start);
        let inside = self.splices.extract_if(.., is_inside).collect();
        let rest = self.text[range.end..].trim_start();
        let next = if rest.is_empty() {
            self.text.len()
        } else {
            line_start(self.text, self.text.len() - rest.len())
        };
        self.splices.push((range.start..next.max(range.end), String::new()));
        apply(self.text, range, inside).replace("\r\n", "\n")
    }

    pub fn finish(mut self) -> String {
        let text = self.text;
        let mut top = std::mem::take(&mut self.heading);
        if !self.first_imports.is_empty() {
            top += &format!("{}\n{}", self.first_imports.join("\n"), self.blank_lines());
        }
        if !top.is_empty() {
            let at = (self.syntax.top)(text);
            self.splices.insert(0, (at..at, format!("\n{top}")));
        }
        self.settle_imports(0..text.len());
        if self.splices.is_empty() {
            return text.to_owned();
        }
        let spliced = apply(text, 0..text.len(), self.splices);
        let mut new = spliced.trim_start_matches(['\r', '\n']).to_owned();
        if text.ends_with('\n') || new.ends_with('\n') {
            new.truncate(new.trim_end().len());
            new += if new.is_empty() { "" } else { newline_of(text) };
        }
        new
    }
}

fn newline_of(text: &str) -> &'static str {
    if text.contains("\r\n") { "\r\n" } else { "\n" }
}

/// The text in `range`, spliced. New lines end as the text's do, and blank lines that meet at a splice do not add up.
fn apply(text: &str, range: Range<usize>, mut splices: Vec<(Range<usize>, String)>) -> String {
    splices.sort_by_key(|(range, _)| (range.start, range.end));
    let newline = newline_of(text);
    let mut result = String::new();
    let mut copied = range.start;
    for (replaced, with) in splices {
        join(&mut result, &text[copied..replaced.start.max(copied)]);
        join(&mut result, &with.replace("\r\n", "\n").replace('\n', newline));
        copied = copied.max(replaced.end);
    }
    join(&mut result, text.get(copied..range.end).unwrap_or_default());
    result
}

/// Of the blank lines at the end of one and at the start of the other, the longer run stays.
fn join(text: &mut String, more: &str) {
    let breaks = text[text.trim_end_matches(['\r', '\n']).len()..].matches('\n').count();
    let mut more = more;
    for _ in 1..breaks {
        more = more.strip_prefix("\r\n").or(more.strip_prefix('\n')).unwrap_or(more);
    }
    text.push_str(more);
}
