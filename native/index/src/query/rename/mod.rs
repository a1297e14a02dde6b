//! Works out a rename, and tries it on the index before anyone writes a file.

mod clashes;
mod doubts;
mod family;
mod names;
mod shapes;

use std::collections::BTreeMap;
use std::sync::Arc;

use patchbay_facts::{Flags, Kind, Language, Shorthand};
use schemars::JsonSchema;
use serde::Serialize;

pub(super) use self::family::Family;
use self::family::Sides;
use super::{Location, Query};
use crate::file::File;
use crate::sources::{DefRef, FileId};
use crate::{Skipped, paths};

/// A file's text before and after.
#[derive(Clone, Debug)]
pub struct Rewrite {
    pub path: String,
    pub old: String,
    pub new: String,
    /// Its new path, where a language names the file after what it declares.
    pub moved_to: Option<String>,
}

/// A place that someone must judge, as it was before the rename.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Leftover {
    pub location: Location,
    /// The line, capped.
    pub text: String,
    /// Why it may need to change.
    pub reason: &'static str,
}

pub struct Rename {
    pub rewrites: Vec<Rewrite>,
    /// How many times the name was replaced.
    pub occurrences: usize,
    /// Code that may mean the symbol, or depend on its name.
    pub possible: Vec<Leftover>,
    /// The name as a word in any text, where it is not shown to be another symbol.
    pub mentions: Vec<Leftover>,
    /// What could hold the name too, and was not searched.
    pub unread: Vec<Skipped>,
}

#[derive(Debug)]
pub enum RenameError {
    /// The new name will not do, and why.
    BadName(String),
    /// The symbol cannot be renamed, and why.
    Unsupported(String),
    /// The new name would change what some code means, or does not parse.
    Clash { location: Location, problem: String },
    /// It would change a file that whoever is asking may not read.
    Denied { path: String },
}

/// A rename as far as it can be judged in the sources as they are.
struct Draft {
    rename: Rename,
    language: Language,
    new_name: String,
    /// For each file, where each replaced name was and where its successor is.
    replacements: BTreeMap<FileId, Vec<Replacement>>,
    /// How many syntax errors each changed file had.
    errors: BTreeMap<FileId, usize>,
}

#[derive(Clone, Copy)]
struct Replacement {
    from: u32,
    to: u32,
    /// How far the text after it has shifted.
    shift: i64,
}

impl Query<'_> {
    pub(super) fn leftover(&self, file: FileId, pos: u32, reason: &'static str) -> Leftover {
        Leftover { location: self.location(file, pos), text: self.use_text(file, pos, false), reason }
    }

    pub fn rename(&mut self, def: DefRef, new_name: &str) -> Result<Rename, RenameError> {
        let draft = self.draft_rename(def, new_name)?;
        let renamed = self.sources.changed(|snapshot| {
            for Rewrite { path, new, .. } in &draft.rename.rewrites {
                if let Ok(position) = snapshot.position(path) {
                    let file = &mut snapshot.files[position];
                    *file = Arc::new(File::with_text(path.clone(), file.dialect, new.clone()));
                }
            }
        });
        match Query::apart(&renamed, |query| query.check_renamed(&draft)) {
            Ok(()) => Ok(draft.rename),
            Err((file, pos, problem)) => Err(RenameError::Clash {
                location: self.location(file, origin(draft.replacements.get(&file), pos)),
                problem,
            }),
        }
    }
}

/// Where the text that is at `pos` after a rename is before it.
fn origin(replacements: Option<&Vec<Replacement>>, pos: u32) -> u32 {
    match replacements.and_then(|replacements| replacements.iter().rfind(|it| it.to <= pos)) {
        Some(last) if last.to == pos => last.from,
        Some(last) => (i64::from(pos) - last.shift).max(0) as u32,
        None => pos,
    }
}

/// What is kept of the text before a name, and what goes before and after the new name.
type Expansion<'t> = (&'t str, String, String);

fn expand_entry<'t>(sides: Sides, before: &'t str, old: &str) -> Expansion<'t> {
    // In Rust's `Point { ref mut x }`, the field's name goes before the keywords.
    let bare = ["mut ", "ref "].iter().fold(before, |rest, word| rest.strip_suffix(word).unwrap_or(rest));
    let keywords = &before[bare.len()..];
    match sides {
        Sides::Key => (bare, String::new(), format!(": {keywords}{old}")),
        Sides::Value => (bare, format!("{old}: {keywords}"), String::new()),
        Sides::Whole | Sides::Abbreviated(_) => (before, String::new(), String::new()),
    }
}

/// The attribute keeps its name.
fn expand_attribute<'t>(shorthand: Shorthand, before: &'t str, old: &str) -> Expansion<'t> {
    match shorthand {
        Shorthand::Braced => (before.trim_end().trim_end_matches('{'), format!("{old}={{"), String::new()),
        Shorthand::Directive => (before, format!("{old}={{"), "}".into()),
        Shorthand::Colon => (before, format!("{old}: "), String::new()),
        Shorthand::Quoted => (before, format!("{old}=\""), "\"".into()),
    }
}

impl Query<'_> {
    fn draft_rename(&mut self, def: DefRef, new_name: &str) -> Result<Draft, RenameError> {
        if let Some(reason) = self.reason_against_renaming(def) {
            return Err(RenameError::Unsupported(reason.to_owned()));
        }
        let old = self.name(def);
        let language = self.sources.language(def.file);
        let new_name = names::checked(old, new_name, language, self.is_member(def))?;
        let mut family = self.family(def);
        if let Some(&(file, _)) = family.sites.keys().find(|(file, _)| self.is_hidden(*file)) {
            return Err(RenameError::Denied { path: self.sources.path(file).to_owned() });
        }
        self.find_clash(&family, &new_name)?;
        self.add_unparsed_sites(&mut family);

        let (possible, mentions) = self.leftovers(def, &family);
        let occurrences = family.sites.len();
        let rename =
            Rename { rewrites: Vec::new(), occurrences, possible, mentions, unread: self.unread_for(def) };
        let mut draft =
            Draft { rename, language, new_name, replacements: BTreeMap::new(), errors: BTreeMap::new() };
        let sites: Vec<_> = family.sites.iter().map(|(&(file, pos), &sides)| (file, pos, sides)).collect();
        for sites in sites.chunk_by(|a, b| a.0 == b.0) {
            let file = sites[0].0;
            let (new, replacements) = self.respell(file, sites, old, &draft.new_name);
            draft.rename.rewrites.push(Rewrite {
                path: self.sources.path(file).to_owned(),
                old: self.sources.text(file).as_str().to_owned(),
                new,
                moved_to: self.new_path(file, &family, &draft.new_name),
            });
            draft.replacements.insert(file, replacements);
            draft.errors.insert(file, self.sources.facts(file).errors.len());
        }
        Ok(draft)
    }

    fn reason_against_renaming(&mut self, def: DefRef) -> Option<&'static str> {
        let it = self.sources.def(def);
        if let Some(reason) = (self.rules(def.file).rename.reason_against)(self, def) {
            return Some(reason);
        }
        if !def.id.is_some() || it.kind == Kind::Module && it.value.is_some() {
            return Some("it is a file; use move_symbol, or move it and change its imports yourself");
        }
        if it.flags.has(Flags::CONSTRUCTOR) {
            return Some("it is a constructor; rename its class");
        }
        self.spelled_at(def.file, it.pos, self.name(def)).is_none().then_some("its name is not written out")
    }

    fn respell(
        &self,
        file: FileId,
        sites: &[(FileId, u32, Sides)],
        old: &str,
        new: &str,
    ) -> (String, Vec<Replacement>) {
        let text = self.sources.text(file).as_str();
        let mut result = String::with_capacity(text.len());
        let mut replacements = Vec::new();
        let mut copied = 0;
        for &(_, pos, sides) in sites {
            let before = &text[copied..pos as usize];
            let shorthand = self.sources.facts(file).shorthands.iter().find(|(at, _)| *at == pos);
            let (kept, ahead, behind) = match shorthand {
                Some(&(_, shorthand)) => expand_attribute(shorthand, before, old),
                None => expand_entry(sides, before, old),
            };
            result.push_str(kept);
            result.push_str(&ahead);
            let to = result.len() as u32;
            result.extend([new, &behind]);
            copied = pos as usize + if let Sides::Abbreviated(length) = sides { length } else { old.len() };
            copied += usize::from(matches!(shorthand, Some((_, Shorthand::Colon))));
            replacements.push(Replacement { from: pos, to, shift: result.len() as i64 - copied as i64 });
        }
        (result + &text[copied..], replacements)
    }

    /// Java and PHP want a top-level type in a file of its name.
    fn new_path(&self, file: FileId, family: &Family, new_name: &str) -> Option<String> {
        let path = self.sources.path(file);
        let names_file =
            |&def: &DefRef| def.file == file && self.is_class(def) && !self.sources.owner(def).id.is_some();
        let moves = self.rules(file).rename.names_file_after_type
            && paths::stem(path) == family.name
            && family.defs.iter().any(names_file);
        moves.then(|| {
            paths::join(paths::parent(path), &paths::file_name(path).replacen(family.name, new_name, 1))
        })
    }
}
