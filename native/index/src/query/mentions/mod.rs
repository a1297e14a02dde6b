//! Mentions: a symbol's name in any text file, where it is neither a use nor shown to be another symbol.
//!
//! The resolver cannot see a call from a template, a string, or a language that it does not parse. So
//! nothing is called unused or safe to change until its name has been looked for in every file.

mod concordance;
mod in_code;
mod occurrences;
mod spellings;

use std::ops::Range;

use patchbay_facts::{Flags, Kind, Language, ScopeKind};
use rustc_hash::FxHashSet;
use schemars::JsonSchema;
use serde::Serialize;

pub(super) use self::occurrences::Cache;
use self::{in_code::Lookups, spellings::Spellings};
use super::{
    Location, Query, Uses, comments,
    excerpt::{DENIED_TEXT, line_excerpt},
};
use crate::{
    Skipped,
    derived::Region,
    parallel, paths,
    sources::{DefRef, FileId},
};

/// Fewer files than this are not worth a thread.
const FILES_PER_THREAD: usize = 24;

/// One mention, cheap to keep. [`Query::describe_mentions`] gives its line.
#[derive(Clone, Copy, Debug)]
pub struct Mention<'a> {
    pub path: &'a str,
    pub(super) offset: u32,
    pub(super) region: Region,
}

impl Mention<'_> {
    /// Whether a program may act on it: it is not in a comment or in prose.
    pub fn may_be_use(&self) -> bool {
        !matches!(self.region, Region::Comment | Region::Docstring)
    }
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct MentionedLine {
    pub location: Location,
    /// The line, capped.
    pub text: String,
}

/// Whose mentions are looked for.
#[derive(Clone)]
pub(super) struct Subject {
    pub name: String,
    language: Language,
    /// The last part of the path by which its module is imported.
    module: String,
    is_member: bool,
    is_file: bool,
    is_method: bool,
    has_duck_typing: bool,
    /// The names by which a framework's strings may mean a method.
    derived_names: Vec<String>,
    /// The only text in which a local can be meant.
    extent: Option<(FileId, Range<usize>)>,
}

impl Subject {
    fn spellings(&self) -> Spellings {
        let has_bean_properties = super::languages::rules(self.language).has_bean_properties;
        Spellings::of(&self.name, self.is_method && has_bean_properties).with(&self.derived_names)
    }

    pub fn is_local(&self) -> bool {
        self.extent.is_some()
    }
}

impl<'a> Query<'a> {
    /// Those that may be uses come first. `listed` are uses that other backends have found.
    pub fn mentions(&mut self, def: DefRef, listed: &Uses) -> Vec<Mention<'a>> {
        all_of(|visit| self.any_mention(def, listed, visit))
    }

    /// Whether `accepts` any of them. It stops at the first.
    pub(super) fn any_mention(
        &mut self,
        def: DefRef,
        listed: &Uses,
        mut accepts: impl FnMut(Mention<'a>) -> bool,
    ) -> bool {
        let sources = self.sources;
        let subject = self.subject(def);
        let own = self.uses(def);
        let uses = [&own.resolved, &own.possible, &listed.resolved, &listed.possible].into_iter().flatten();
        let mut places = FxHashSet::default();
        for found in uses {
            let (file, pos) = found.place();
            places.insert((file, self.spelled_at(file, pos, &subject.name).unwrap_or(pos)));
        }
        // A file's name stands anywhere in the lines that import it.
        let line = |file, offset| (file, sources.text(file).line_of(offset));
        let of_imports = places.iter().filter(|_| subject.is_file);
        let import_lines: FxHashSet<_> = of_imports.map(|&(file, offset)| line(file, offset)).collect();
        let is_listed = |file, offset| {
            places.contains(&(file, offset)) || subject.is_file && import_lines.contains(&line(file, offset))
        };
        self.any_mention_of(&subject, is_listed, &mut accepts)
    }

    pub(super) fn subject(&self, mut def: DefRef) -> Subject {
        let facts = self.sources.facts(def.file);
        // A constructor is called by its class's name, unless it has one of its own.
        if facts[def.id].flags.has(Flags::CONSTRUCTOR) && self.name(def) == "constructor" {
            def = self.sources.owner(def);
        }
        let it = &facts[def.id];
        let is_member = def.id.is_some() && facts[it.scope].kind == ScopeKind::Members;
        let extent = (it.flags.has(Flags::LOCAL) && !is_member).then(|| match facts.owner(def.id).some() {
            // A function's comment may describe its parameters.
            Some(owner) => (def.file, self.extent_with_comment(def.file.def(owner))),
            None => (def.file, 0..usize::MAX),
        });
        Subject {
            name: self.name(def).to_owned(),
            language: self.sources.language(def.file),
            module: paths::file_name(self.module_id(def.file))
                .split('.')
                .next()
                .unwrap_or_default()
                .to_owned(),
            is_member,
            is_file: !def.id.is_some(),
            is_method: it.kind == Kind::Method,
            has_duck_typing: self.has_duck_typing(def),
            derived_names: match self.rules(def.file) {
                rules if rules.has_bean_properties && it.kind == Kind::Method => {
                    (rules.other_spellings)(self, def)
                }
                _ => Vec::new(),
            },
            extent,
        }
    }

    /// The text of a definition, from the start of the comment above it.
    pub(super) fn extent_with_comment(&self, def: DefRef) -> Range<usize> {
        let it = self.sources.def(def);
        let text = self.sources.text(def.file);
        let comment_length = self.comment_above(def).map_or(0, str::len);
        text.line_start(text.line_of(it.start)) as usize - comment_length..it.end as usize
    }

    pub(super) fn mentions_of(
        &mut self,
        subject: &Subject,
        is_listed: impl Fn(FileId, u32) -> bool,
    ) -> Vec<Mention<'a>> {
        all_of(|visit| self.any_mention_of(subject, is_listed, visit))
    }

    fn any_mention_of(
        &mut self,
        subject: &Subject,
        is_listed: impl Fn(FileId, u32) -> bool,
        accepts: &mut dyn FnMut(Mention<'a>) -> bool,
    ) -> bool {
        self.with_occurrences(subject, |this, occurrences| {
            for index in 0.. {
                let Some((file, found)) = this.occurrences_in_code(occurrences, index) else { break };
                let mut unlisted = found.iter().filter(|range| !is_listed(file, range.start as u32));
                let mut lookups = Lookups::default();
                this.resolver.forget_if_large();
                if unlisted.any(|range| {
                    !this.is_explained(subject, file, range, &mut lookups)
                        && accepts(this.mention_at(file, range.start))
                }) {
                    return true;
                }
            }
            this.occurrences_in_other_files(occurrences).iter().copied().any(accepts)
        })
    }

    fn mention_at(&self, file: FileId, offset: usize) -> Mention<'a> {
        let region = match comments::regions(self.sources, file).at(offset) {
            Region::Docstring if is_example(self.sources.text(file).as_str(), offset) => Region::DocTest,
            region => region,
        };
        Mention { path: self.sources.path(file), offset: offset as u32, region }
    }

    pub fn describe_mentions(&self, mentions: &[Mention]) -> Vec<MentionedLine> {
        let mut lines = Vec::new();
        for group in mentions.chunk_by(|a, b| a.path == b.path) {
            let path = group[0].path;
            let text = self.text_at(path).unwrap_or_default();
            let mut location =
                Location { file_id: path.to_owned(), start_line: 1, start_column: 1, end_line: None };
            let mut counted = 0;
            for mention in group {
                // The file may have changed since it was searched.
                let offset = text.floor_char_boundary(mention.offset as usize);
                if offset < counted {
                    (counted, location.start_line, location.start_column) = (0, 1, 1);
                }
                advance(&mut location, &text[counted..offset]);
                counted = offset;
                let line = if self.is_denied(path) {
                    DENIED_TEXT.to_owned()
                } else if paths::holds_secrets(path) {
                    "(the lines of such a file are not shown, as they may hold secrets)".to_owned()
                } else {
                    line_excerpt(&text, offset)
                };
                lines.push(MentionedLine { location: location.clone(), text: line });
            }
        }
        lines
    }

    /// The files and folders that could hold a use of `def`, and were not searched.
    pub fn unread_for(&self, def: DefRef) -> Vec<Skipped> {
        if self.subject(def).is_local() { Vec::new() } else { self.unread() }
    }

    /// The files and folders that could hold a use of a symbol, and were not searched.
    pub fn unread(&self) -> Vec<Skipped> {
        let root = self.root;
        let sources = self.sources;
        let unreadable = sources.unreadable.get_or_init(|| {
            let unopened: Vec<_> = sources.text_files.values().filter(|file| !file.was_opened()).collect();
            parallel::map(&unopened, FILES_PER_THREAD, |_, file| drop(file.text(root)));
            sources.known_unreadable()
        });
        [&sources.unlisted[..], unreadable].concat()
    }
}

/// Every mention that `search` comes upon. Those that may be uses come first.
fn all_of<'a>(search: impl FnOnce(&mut dyn FnMut(Mention<'a>) -> bool) -> bool) -> Vec<Mention<'a>> {
    let mut mentions = Vec::new();
    search(&mut |mention| {
        mentions.push(mention);
        false
    });
    mentions.sort_by_key(|mention| !mention.may_be_use());
    mentions
}

/// Moves `location` past `text`.
fn advance(location: &mut Location, text: &str) {
    let last_line = match memchr::memrchr(b'\n', text.as_bytes()) {
        Some(newline) => {
            location.start_line += memchr::memchr_iter(b'\n', text.as_bytes()).count() as u32;
            location.start_column = 1;
            &text[newline + 1..]
        }
        None => text,
    };
    location.start_column += last_line.chars().count() as u32;
}

/// What stands before `offset` on its line. Of a very long line, only the nearest part.
fn line_before(text: &str, offset: usize) -> &str {
    let near = &text[text.floor_char_boundary(offset.saturating_sub(200))..offset];
    near.rsplit('\n').next().unwrap_or_default()
}

/// Whether the line is typed at the prompt of a Python doctest.
fn is_example(text: &str, offset: usize) -> bool {
    [">>> ", "... "].iter().any(|prompt| line_before(text, offset).trim_start().starts_with(prompt))
}

/// Prose may be a template too.
fn has_template_tag(text: &str, offset: usize) -> bool {
    ["{{", "{%", "<%"].iter().any(|tag| line_before(text, offset).contains(tag))
}
