//! Decides whether a name in a parsed file is accounted for: as a use, or as some other symbol.

use std::ops::Range;
use std::rc::Rc;

use patchbay_facts::{Expr, Facts, Kind, Name, NodeId, Role};
use rustc_hash::FxHashMap;

use super::Subject;
use crate::paths;
use crate::query::Query;
use crate::sources::FileId;
use crate::text::is_word_character;

/// Where the parser saw one identifier in a file, each place with its node. A declaration has none.
type Identifiers = Vec<(u32, Option<NodeId>)>;

/// What one file says about the names in it, worked out on first need.
#[derive(Default)]
pub(super) struct Lookups<'a> {
    identifiers: FxHashMap<&'a str, Identifiers>,
    may_import_subject: Option<bool>,
}

impl<'a> Query<'a> {
    /// Leaves those of `found` in `file` that may be some symbol's mentions.
    pub(super) fn drop_accounted_for(&mut self, file: FileId, found: &mut Vec<Range<usize>>) {
        let mut lookups = Lookups::default();
        found.retain(|range| {
            let parsed = self.parsed_around(file, range, &mut lookups);
            !self.is_accounted_for(file, &parsed)
        });
    }

    /// The parser may have taken all of `$name` or `name__gt`, or the spelling alone.
    fn parsed_around(
        &self,
        file: FileId,
        range: &Range<usize>,
        lookups: &mut Lookups<'a>,
    ) -> Vec<Option<NodeId>> {
        let whole = identifier_around(self.sources.text(file).as_str(), range);
        let parsed = self.parsed_at(file, &whole, lookups);
        if parsed.is_empty() && whole != *range { self.parsed_at(file, range, lookups) } else { parsed }
    }

    /// Whether what was parsed at one place is a declaration, or a use of one of the workspace's definitions.
    fn is_accounted_for(&mut self, file: FileId, parsed: &[Option<NodeId>]) -> bool {
        let facts = self.sources.facts(file);
        let nodes = || parsed.iter().copied().flatten();
        parsed.contains(&None) && nodes().all(|node| matches!(facts.expr(node), Expr::Key { .. }))
            || nodes().any(|node| self.resolver.resolve(file.node(node)).has_defs())
    }

    /// Whether the name at `range` is a declaration, or is shown to mean a definition or a library's name.
    pub(super) fn is_explained(
        &mut self,
        subject: &Subject,
        file: FileId,
        range: &Range<usize>,
        lookups: &mut Lookups<'a>,
    ) -> bool {
        let facts = self.sources.facts(file);
        let text = self.sources.text(file).as_str();
        let parsed = self.parsed_around(file, range, lookups);
        if parsed.is_empty() {
            // In `from name import x`, the name is a module's.
            let specifiers: Rc<[_]> = self.once(("specifiers", file), || specifiers_in(facts, text).into());
            return !subject.is_file && specifiers.iter().any(|it| it.contains(&range.start));
        }
        if self.is_accounted_for(file, &parsed) {
            return true;
        }
        text[identifier_around(text, range)] == *subject.name
            && parsed.iter().flatten().all(|&node| self.is_library_name(subject, file, node))
            && !*lookups.may_import_subject.get_or_insert_with(|| self.may_import(file, subject))
    }

    /// What the parser made of the word at `range`: a node for each use, and `None` for a declaration.
    fn parsed_at(
        &self,
        file: FileId,
        range: &Range<usize>,
        lookups: &mut Lookups<'a>,
    ) -> Vec<Option<NodeId>> {
        let text = self.sources.text(file).as_str();
        let word = &text[range.clone()];
        let identifiers = lookups.identifiers.entry(word).or_insert_with(|| self.identifiers(file, word));
        // A key that is written as a string stands at its quote.
        let earliest = range.start - usize::from(text[..range.start].ends_with(['"', '\'', '`']));
        let first = identifiers.partition_point(|(pos, _)| (*pos as usize) < earliest);
        identifiers[first..]
            .iter()
            .take_while(|(pos, _)| *pos as usize <= range.start)
            .map(|it| it.1)
            .collect()
    }

    /// Whether an import that was not resolved, such as a bundler's `$lib/sum`, may lead to the subject's module.
    fn may_import(&mut self, file: FileId, subject: &Subject) -> bool {
        let facts = self.sources.facts(file);
        !subject.is_member
            && facts.node_ids().any(|node| {
                let Expr::Module(specifier) = facts.expr(node) else { return false };
                paths::file_name(facts.text(specifier)).split('.').any(|part| part == subject.module)
                    && !self.resolver.resolve(file.node(node)).has_defs()
            })
    }

    fn identifiers(&self, file: FileId, word: &str) -> Identifiers {
        let facts = self.sources.facts(file);
        let name = Name::new(word);
        let declarations = self.sources.named_in(file, name).map(|def| (facts[def.id].pos, None));
        let uses = facts.spellings_of(name);
        let uses = uses.filter(|(_, role)| *role != Role::Implicit).map(|(id, _)| (facts[id].pos, Some(id)));
        let mut identifiers: Identifiers = declarations.chain(uses).collect();
        identifiers.sort_unstable();
        identifiers
    }

    /// Whether a use that means none of the workspace's definitions is shown to be a library's.
    fn is_library_name(&mut self, subject: &Subject, file: FileId, node: NodeId) -> bool {
        let resolution = self.resolver.resolve(file.node(node));
        // What one language takes for a library's, another may define.
        if resolution.is_empty()
            || resolution.is_unsure()
            || self.sources.language(file).family() != subject.language.family()
        {
            return false;
        }
        let facts = self.sources.facts(file);
        match facts.expr(node) {
            // A library may hand a keyword argument on to the workspace's own code.
            Expr::Key { .. } => false,
            // A name that nothing declares passes for a library's, and a build tool may import it unseen.
            Expr::Name { name, .. } => {
                subject.is_member || self.sources.named_in(file, facts.name(name)).next().is_some()
            }
            // What a library returns or holds may be the workspace's own object, or be replaced by one in a test.
            Expr::Member { object, .. } if subject.is_member && subject.has_duck_typing => {
                self.is_imported_name(file, object)
            }
            _ => true,
        }
    }

    /// Whether the expression is an import, or a member of one: `os` or `os.path`.
    fn is_imported_name(&self, file: FileId, mut node: NodeId) -> bool {
        let facts = self.sources.facts(file);
        loop {
            match facts.expr(node) {
                Expr::Member { object, .. } => node = object,
                Expr::Name { name, .. } => {
                    let mut declarations = self.sources.named_in(file, facts.name(name));
                    return declarations.all(|def| facts[def.id].kind == Kind::Import);
                }
                other => return matches!(other, Expr::Module(_)),
            }
        }
    }
}

fn identifier_around(text: &str, range: &Range<usize>) -> Range<usize> {
    let is_part = |letter| is_word_character(letter) || letter == '$';
    let start = text[..range.start].trim_end_matches(is_part).len();
    start..text.len() - text[range.end..].trim_start_matches(is_part).len()
}

/// Where the specifier of each import is.
fn specifiers_in(facts: &Facts, text: &str) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    for node in facts.nodes.iter() {
        let Expr::Module(specifier) = node.expr else { continue };
        let specifier = facts.text(specifier);
        // The node may stand at a keyword or a quote before its specifier.
        let start = text.floor_char_boundary(node.pos as usize);
        let near = &text[start..text.floor_char_boundary(start + specifier.len() + "import static ".len())];
        ranges.extend(near.find(specifier).map(|offset| start + offset..start + offset + specifier.len()));
    }
    ranges
}
