//! What a diff does to symbols: which it changes, and which it removes from under their users.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use patchbay_facts::{DefId, Dialect, Expr, Flags, Kind, Language, Name, Role, ScopeKind};
use patchbay_git::{Changes, Content, Wanted};

use super::effects::gap_of_other_file;
use super::likeness::{ALIKE, SAME_NAME, likeness, words};
use super::line_diff::{Lines, diff_excerpt, differing_lines, lines_of, span_of};
use super::mentions::Subject;
use super::{Effects, Gap, GapReason, Query, QueryCache, Symbol, Use, comments};
use crate::derived::Region;
use crate::disk::MAX_FILE_SIZE;
use crate::file::File;
use crate::resolve::Memo;
use crate::sources::{DefRef, FileId};
use crate::workspace::is_in_foreign_folder;
use crate::{parallel, paths};

/// The earlier contents that a comparison needs.
pub const SOURCE_CONTENTS: Wanted =
    Wanted { path: |path| dialect_of(path).is_some(), max_size: MAX_FILE_SIZE };

/// In a larger change, a rename shows as one symbol removed and one added.
const MAX_PAIRS_COMPARED: usize = 100_000;
const PARSED_AT_ONCE: usize = 32;
/// So many changed functions come with so many of their changed lines.
const MAX_EXCERPTS: usize = 200;

/// A symbol that was deleted, renamed or moved to another file.
pub struct Removed {
    /// As it was.
    pub symbol: Symbol,
    /// Uses of its name that now lead nowhere.
    pub dangling: Vec<Use>,
    /// The added symbol that it has become by a rename or a move.
    pub successor: Option<DefRef>,
    source: String,
    pub(super) subject: Subject,
    /// What is left of the class, object or module that held it, if that may now behave in another way.
    pub(super) holder: Option<DefRef>,
    /// Code or a library may have relied on it without naming it.
    pub(super) may_be_used_unnamed: bool,
}

/// How a symbol that is still there differs.
#[derive(Clone)]
pub enum Alteration {
    Added,
    /// With what that was.
    Signature(String),
    /// With the first lines that went and came, as a diff marks them.
    Body(Vec<String>),
}

impl<'a> Query<'a> {
    /// The symbols that these files' changes alter or remove, and the files that cannot be analysed.
    pub(super) fn compare(&mut self, files: &Changes) -> Effects<'a> {
        let mut effects = Effects::default();
        let mut changed = BTreeSet::new();
        let files: Vec<_> = files.iter().collect();
        let earlier = files
            .chunks(PARSED_AT_ONCE)
            .flat_map(|some| parallel::map(some, 2, |_, (path, content)| parse(path, content)));
        for (done, (&(path, content), old)) in files.iter().zip(earlier).enumerate() {
            self.sources.task.report("comparing", done, files.len());
            let file = self.sources.id(path);
            let is_new = *content == Content::Absent;
            if is_new && file.is_none() && is_in_foreign_folder(self.root, path) {
                continue;
            }
            let is_deleted = file.is_none() && !self.sources.exists(path);
            match (old, file) {
                (Some(old), _) if file.is_some() || is_deleted => {
                    if is_deleted {
                        effects.gaps.push(Gap::in_file(path, GapReason::Deleted));
                    }
                    self.compare_file(old, file, &mut changed, &mut effects);
                }
                (_, Some(file)) => {
                    if !is_new {
                        effects.gaps.push(Gap::in_file(path, GapReason::NoEarlierText));
                    }
                    let all_lines = 0..self.sources.text(file).line_count() as usize;
                    let symbols = self.symbols_on(file, vec![all_lines], &mut effects.gaps);
                    effects
                        .alterations
                        .extend(symbols.iter().filter(|_| is_new).map(|&def| (def, Alteration::Added)));
                    changed.extend(symbols);
                }
                // It came and went between the two states.
                (_, None) if is_new && is_deleted => {}
                (_, None) => {
                    effects.gaps.push(gap_of_other_file(path));
                    effects.other_files.push(path.clone());
                }
            }
        }
        self.find_successors(&mut effects, &changed);
        Effects { changed: changed.into_iter().collect(), ..effects }
    }

    /// Pairs each removed symbol with the added one that is most like it.
    fn find_successors(&self, effects: &mut Effects, changed: &BTreeSet<DefRef>) {
        let is_added = |def: &&DefRef| {
            def.id.is_some() && matches!(effects.alterations.get(def), Some(Alteration::Added))
        };
        let added: Vec<_> = changed.iter().filter(is_added).collect();
        if effects.removed.is_empty() || added.len() * effects.removed.len() > MAX_PAIRS_COMPARED {
            return;
        }
        let describe = |&def: &DefRef| {
            let it = self.sources.def(def);
            (def, self.symbol(def), words(self.sources.text(def.file).slice(it.start, it.end)))
        };
        let added: Vec<_> = added.into_iter().map(describe).collect();
        let mut pairs = Vec::new();
        for (index, removed) in effects.removed.iter().enumerate() {
            let old_words = words(&removed.source);
            for (def, symbol, new_words) in added.iter().filter(|(_, it, _)| it.kind == removed.symbol.kind) {
                let for_name = if symbol.name == removed.symbol.name { SAME_NAME } else { 0.0 };
                pairs.push((likeness(&old_words, new_words) + for_name, index, *def));
            }
        }
        pairs.retain(|&(likeness, ..)| likeness >= ALIKE);
        pairs.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut taken = BTreeSet::new();
        for (_, index, def) in pairs {
            if effects.removed[index].successor.is_none() && taken.insert(def) {
                effects.removed[index].successor = Some(def);
            }
        }
    }

    /// `file` is what `old` has become, unless it was deleted.
    fn compare_file(
        &mut self,
        old: File,
        file: Option<FileId>,
        changed: &mut BTreeSet<DefRef>,
        effects: &mut Effects,
    ) {
        let earlier = self.sources.of_one(Arc::new(old));
        let Some(old_file) = earlier.ids().next() else { return };
        let old_lines = lines_of(&earlier, old_file);
        let new_lines = file.map(|file| lines_of(self.sources, file)).unwrap_or_default();
        let (removed_lines, added_lines) = differing_lines(&old_lines, &new_lines);
        if let Some(file) = file {
            changed.extend(self.symbols_on(file, added_lines, &mut effects.gaps));
        }
        let mut memo = Memo::default();
        let mut cache = QueryCache::default();
        let mut before = Query::new(&earlier, &mut memo, &mut cache);

        let symbols: Vec<_> = file.into_iter().flat_map(|file| self.symbols_of(file)).collect();
        let by_hash: BTreeMap<_, _> = symbols.iter().map(|&def| (self.name_hash(def), def)).collect();
        let by_name: BTreeMap<_, _> = symbols.iter().map(|&def| (self.qualified_name(def), def)).collect();
        let successor = |old: DefRef| match old.id.some() {
            Some(_) => by_hash
                .get(&before.name_hash(old))
                .or_else(|| by_name.get(&before.qualified_name(old)))
                .copied(),
            None => file.map(|file| file.def(DefId::NONE)),
        };
        changed.extend(
            before.symbols_on(old_file, removed_lines, &mut effects.gaps).into_iter().filter_map(successor),
        );
        let kept: BTreeSet<_> = before.symbols_of(old_file).filter_map(successor).collect();
        // By the lines that the whole file's diff compares, which know what has become a comment.
        let is_same_code = |old: DefRef, new: DefRef| {
            old_lines.get(span_of(&earlier, old)) == new_lines.get(span_of(self.sources, new))
        };
        let mut untouched = Vec::new();
        for (old, new) in before.symbols_of(old_file).filter_map(|old| Some((old, successor(old)?))) {
            if !changed.contains(&new) || matches!(effects.alterations.get(&new), Some(Alteration::Body(_))) {
                continue;
            }
            let is_function =
                self.sources.def(new).kind.is_callable() && self.sources.def(new).body.is_some();
            let alteration = if before.header_words(old) != self.header_words(new) {
                Alteration::Signature(before.signature(old))
            } else if !is_function || effects.alterations.len() >= MAX_EXCERPTS {
                Alteration::Body(Vec::new())
            } else {
                let excerpt = diff_excerpt(&before.source(old).lines, &self.source(new).lines);
                // A diff may give a function's `@Test` line to the new one above it.
                if excerpt.is_empty() && is_same_code(old, new) {
                    untouched.push(new);
                    continue;
                }
                Alteration::Body(excerpt)
            };
            effects.alterations.insert(new, alteration);
        }
        for def in untouched.iter().filter(|def| !effects.alterations.contains_key(def)) {
            changed.remove(def);
        }
        for &def in symbols.iter().filter(|def| !kept.contains(def)) {
            effects.alterations.insert(def, Alteration::Added);
            // The members of `type Options = { … }` belong to an object that has no name.
            let mut outward =
                std::iter::successors(Some(def), |it| it.id.some().map(|_| self.sources.owner(*it))).skip(1);
            let Some(owner) = outward.find(|it| self.sources.facts(it.file).is_symbol(it.id)) else {
                continue;
            };
            if kept.contains(&owner) && self.binds_users_of_owner(def) && !effects.extended.contains(&owner) {
                effects.extended.push(owner);
                changed.insert(owner);
            }
        }
        let facts = earlier.facts(old_file);
        let gone = before.symbols_of(old_file).filter(|&old| successor(old).is_none());
        let gone: Vec<_> = gone.map(|old| (old, successor(earlier.owner(old)))).collect();
        for (old, new_owner) in gone {
            // A class speaks for its members.
            if !facts.is_symbol(earlier.owner(old).id) || new_owner.is_some() {
                effects.removed.push(self.removed(&mut before, old, new_owner));
            }
        }
    }

    /// `old` is a symbol of `before` that is gone, and `new_owner` what is left of its owner.
    fn removed(&mut self, before: &mut Query, old: DefRef, new_owner: Option<DefRef>) -> Removed {
        let earlier = before.sources;
        let (it, facts) = (earlier.def(old), earlier.facts(old.file));
        let is_held = before.holder_of(old, false).is_some();
        let holder = new_owner.filter(|_| is_held);
        let is_member = facts[it.scope].kind == ScopeKind::Members;
        let name = facts.text(it.name);
        let source = earlier.text(old.file).slice(it.start, it.end);
        // The uses of an override now lead to what it overrode.
        let calls_base =
            ["super().", "super.", "base."].iter().any(|it| source.contains(&format!("{it}{name}(")));
        let is_inherited = is_member
            && (calls_base
                || new_owner.is_some_and(|it| {
                    self.is_class(it) && self.resolver.members_of_instance(it, name).has_defs()
                }));
        let dangling = if is_inherited {
            Vec::new()
        } else {
            self.dangling(earlier.language(old.file), name, is_member, earlier.folder(old.file))
        };
        Removed {
            symbol: before.symbol(old),
            dangling,
            successor: None,
            source: source.to_owned(),
            subject: before.subject(old),
            holder,
            may_be_used_unnamed: is_member
                && (is_inherited
                    || before.is_used_by_its_kind(old)
                    || holder.is_some_and(|it| self.is_given_to_library(it))),
        }
    }

    /// All of a signature, however it is laid out. A variable's value is no part of it.
    fn header_words(&self, def: DefRef) -> String {
        let it = self.sources.def(def);
        let header = self.sources.text(def.file).slice(it.start, it.header_end.max(it.pos));
        let header = if it.body.is_some() { header } else { header.split('=').next().unwrap_or_default() };
        header.split_whitespace().collect::<String>().replace(",)", ")")
    }

    /// Whether adding this member can break code that never names it: a field with no default, a variant, or a
    /// method with no body.
    fn binds_users_of_owner(&self, member: DefRef) -> bool {
        let it = self.sources.def(member);
        match it.kind {
            Kind::Field => {
                !it.value.is_some() && !it.flags.has(Flags::PRIVATE | Flags::ASSIGNED | Flags::OPTIONAL)
            }
            Kind::Variant => true,
            Kind::Method => it.flags.has(Flags::SIGNATURE),
            _ => false,
        }
    }

    /// The innermost symbols that hold these lines. Code outside all of them is the file's.
    fn symbols_on(&self, file: FileId, lines: Lines, gaps: &mut Vec<Gap>) -> BTreeSet<DefRef> {
        let text = self.sources.text(file);
        let regions = comments::regions(self.sources, file);
        let mut symbols = BTreeSet::new();
        for index in lines.into_iter().flatten() {
            let start = text.line_start(index as u32 + 1);
            let code = text.line(index as u32 + 1).trim_end();
            match regions.of_line(start as usize, code) {
                Region::Comment => {}
                Region::DocTest => gaps.push(Gap::in_file(self.sources.path(file), GapReason::DocTest)),
                Region::Code | Region::String | Region::Docstring => {
                    let indent = code.len() - code.trim_start().len();
                    let mut def = self.enclosing(file, start + indent as u32);
                    if !def.id.is_some() {
                        def = self.enclosing(file, start + code.len().saturating_sub(1) as u32);
                    }
                    symbols.insert(def);
                }
            }
        }
        symbols
    }

    fn dangling(&mut self, language: Language, name: &str, is_member: bool, folder: &str) -> Vec<Use> {
        let sources = self.sources;
        let mut found = Vec::new();
        for file in sources.files_naming(language, name) {
            let facts = sources.facts(file);
            for (id, role) in facts.spellings_of(Name::new(name)) {
                let resolution = self.resolver.resolve(file.node(id));
                let is_import = matches!(role, Role::Import | Role::Reexport);
                let is_lost = match facts.expr(id) {
                    _ if resolution.has_defs() => false,
                    // A name that nothing declares passes for a library's, wherever it could be a neighbour's.
                    Expr::Name { .. } => {
                        (!is_member || self.rules(file).has_implicit_this)
                            && (resolution.is_unsure() || sources.folder(file) == folder)
                    }
                    Expr::Member { .. } => {
                        resolution.is_unsure()
                            && if is_member {
                                !is_import
                            } else {
                                is_import || self.is_on_unknown_import(file.node(id))
                            }
                    }
                    _ => false,
                };
                found.extend(is_lost.then(|| self.use_of(file.node(id))));
            }
        }
        found.sort_by_key(Use::place);
        found.dedup_by_key(|it| it.place());
        found
    }
}

fn dialect_of(path: &str) -> Option<Dialect> {
    paths::dialect(path).filter(|_| !paths::holds_secrets(path))
}

fn parse(path: &str, content: &Content) -> Option<File> {
    let Content::Bytes(bytes) = content else { return None };
    let dialect = dialect_of(path).filter(|_| bytes.len() as u64 <= MAX_FILE_SIZE)?;
    let text = patchbay_text::decode_source(path, bytes.clone())?;
    Some(File::parsed(path.to_owned(), dialect, text))
}
