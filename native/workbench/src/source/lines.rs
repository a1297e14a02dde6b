//! Whether a line number means the same in two versions of a file.

use std::ops::Range;

use patchbay_facts::DefId;

use super::Document;

/// A definition, in terms that do not depend on where it is.
#[derive(PartialEq)]
struct Identity<'a> {
    name: &'a str,
    /// With the next field, this tells overloads apart, and methods of one name in two classes.
    namesakes_before: usize,
    namesakes: usize,
}

impl Document {
    /// Whether `line` is in the same definitions here as in `earlier`.
    pub fn has_same_definitions_at(&self, earlier: &Self, line: u32) -> bool {
        self.definitions_at(line) == earlier.definitions_at(line)
    }

    /// The text of a line, which counts from 1.
    pub fn line(&self, line: u32) -> &str {
        self.text[self.line_range(line)].trim()
    }

    fn line_range(&self, line: u32) -> Range<usize> {
        let before = self.text.split_inclusive('\n').take(line.saturating_sub(1) as usize);
        let start: usize = before.map(str::len).sum();
        start..start + self.text[start..].find('\n').unwrap_or(self.text.len() - start)
    }

    fn definitions_at(&self, line: u32) -> Vec<Identity<'_>> {
        let range = self.line_range(line);
        let is_named = |id: &DefId| self.is_named_definition(*id);
        let mut found = Vec::new();
        for id in self.facts.def_ids().filter(is_named) {
            let definition = &self.facts[id];
            if definition.start as usize > range.end || definition.end as usize <= range.start {
                continue;
            }
            let namesakes: Vec<_> = self
                .facts
                .def_ids()
                .filter(|other| self.name(*other) == self.name(id))
                .filter(is_named)
                .collect();
            found.push(Identity {
                name: self.name(id),
                namesakes_before: namesakes
                    .iter()
                    .filter(|other| self.facts[**other].pos < definition.pos)
                    .count(),
                namesakes: namesakes.len(),
            });
        }
        found
    }
}
