//! One state of the workspace: its files with their facts, its manifests, and the preludes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use patchbay_facts::{Def, DefId, Dialect, Facts, Kind, Language, Name, ScopeId};

use crate::dependencies::Dependencies;
pub use crate::file_id::{DefRef, FileId};
pub(crate) use crate::file_id::{NodeRef, Origin};
use crate::query::{Regions, Terms};
use crate::text::Text;
use crate::text_file::TextFile;
use crate::word_filter::WordFilter;
use crate::{Skipped, paths, preludes};

/// What the file system says of a file. While it stays the same, the file is not read again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Stamp {
    pub modified: SystemTime,
    pub size: u64,
    /// Archives give every file the same time.
    pub inode: u64,
}

pub(crate) struct File {
    pub path: String,
    pub dialect: Dialect,
    pub text: Text,
    pub facts: Arc<Facts>,
    /// Names the facts in the cache.
    pub key: u128,
    /// `None` for an editor's unsaved buffer.
    pub stamp: Option<Stamp>,
    pub words: WordFilter,
    // These are worked out on first need.
    pub terms: OnceLock<Terms>,
    pub name_hashes: OnceLock<Box<[u64]>>,
    regions: OnceLock<Regions>,
}

impl File {
    pub fn new(path: String, dialect: Dialect, text: Text, facts: Arc<Facts>) -> Self {
        Self {
            path,
            dialect,
            text,
            facts,
            key: 0,
            stamp: None,
            words: WordFilter::default(),
            terms: OnceLock::new(),
            name_hashes: OnceLock::new(),
            regions: OnceLock::new(),
        }
    }

    /// Text that is on no disk and in no cache.
    pub fn unsaved(path: String, dialect: Dialect, text: String) -> Self {
        let facts = Arc::new(patchbay_facts::extract(dialect, &text));
        Self::new(path, dialect, Text::new(text), facts)
    }

    pub fn regions(&self) -> &Regions {
        self.regions.get_or_init(|| Regions::of(self.text.as_str(), self.dialect.language()))
    }
}

/// The files that whoever is asking may not read or change, by their paths from the workspace's root.
pub trait Denials: Send + Sync {
    fn denies_reading(&self, path: &str) -> bool;

    /// Why the file may not be read, or else not be changed.
    fn reason(&self, path: &str) -> Option<String>;
}

pub(crate) struct Sources {
    pub root: PathBuf,
    /// The name of the workspace's folder.
    pub name: String,
    /// Sorted by path.
    pub files: Vec<File>,
    pub manifests: BTreeMap<String, String>,
    /// Every other file that may be text, manifests and skipped source included.
    pub text_files: BTreeMap<String, TextFile>,
    /// Each symbolic link, with its target if that is in the workspace.
    pub links: BTreeMap<String, Option<String>>,
    /// Repositories whose tracked files are not known, and what git tracks but has not checked out.
    pub unlisted: Vec<Skipped>,
    /// [`Self::known_unreadable`], once every file has been tried. Any change of a file clears it.
    pub unreadable: OnceLock<Vec<Skipped>>,
    /// Where a revision differs from the disk, whether it has the file.
    pub exists_at_revision: BTreeMap<String, bool>,
    pub dependencies: Arc<Dependencies>,
    pub denials: Option<Arc<dyn Denials>>,
}

impl Sources {
    pub fn new(root: &Path, dependencies: Arc<Dependencies>) -> Self {
        Self {
            root: root.to_owned(),
            name: root.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            files: Vec::new(),
            manifests: BTreeMap::new(),
            text_files: BTreeMap::new(),
            links: BTreeMap::new(),
            unlisted: Vec::new(),
            unreadable: OnceLock::new(),
            exists_at_revision: BTreeMap::new(),
            dependencies,
            denials: None,
        }
    }

    pub fn copy_without(&self, is_left_out: impl Fn(&str) -> bool) -> Self {
        let mut copy = Self {
            manifests: self.manifests.clone(),
            links: self.links.clone(),
            unlisted: self.unlisted.clone(),
            denials: self.denials.clone(),
            ..Self::new(&self.root, self.dependencies.clone())
        };
        for file in self.files.iter().filter(|file| !is_left_out(&file.path)) {
            copy.files.push(File::new(
                file.path.clone(),
                file.dialect,
                file.text.clone(),
                file.facts.clone(),
            ));
        }
        for (path, file) in self.text_files.iter().filter(|(path, _)| !is_left_out(path)) {
            copy.text_files.insert(path.clone(), file.clone());
        }
        copy.manifests.retain(|path, _| !is_left_out(path));
        copy.links.retain(|path, _| !is_left_out(path));
        copy
    }

    pub fn is_denied(&self, path: &str) -> bool {
        self.denials.as_ref().is_some_and(|denials| denials.denies_reading(path))
    }

    pub fn exists(&self, path: &str) -> bool {
        match self.exists_at_revision.get(path) {
            Some(&exists) => exists,
            None => self.root.join(path).symlink_metadata().is_ok(),
        }
    }

    /// The files and links that are known to lie beyond a search for names, each with the cause.
    pub fn known_unreadable(&self) -> Vec<Skipped> {
        let mut unread = Vec::new();
        let mut add = |path: &str, reason: &str| {
            unread.push(Skipped { file_id: path.to_owned(), reason: reason.to_owned() });
        };
        for (path, file) in &self.text_files {
            if let Some(reason) = file.problem() {
                add(path, reason);
            }
        }
        for (path, target) in &self.links {
            match target {
                None => add(path, "a link that leads out of the workspace"),
                Some(target) if !self.has_files_in(target) => add(path, "a link to what is ignored"),
                Some(_) => {}
            }
        }
        unread
    }

    /// Whether `path` is a file that is searched, or a folder with one.
    fn has_files_in(&self, path: &str) -> bool {
        let first_text_file = self.text_files.range(format!("{path}/")..).next();
        self.id(path).is_some()
            || self.text_files.contains_key(path)
            || self.ids_under(path).next().is_some()
            || first_text_file.is_some_and(|(file, _)| paths::is_within(file, path))
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn file(&self, file: FileId) -> &File {
        match file.origin() {
            Origin::Workspace => &self.files[file.index()],
            Origin::Dependency => self.dependencies.file(file),
            Origin::BuiltIn => preludes::file(file),
        }
    }

    pub fn facts(&self, file: FileId) -> &Facts {
        &self.file(file).facts
    }

    pub fn language(&self, file: FileId) -> Language {
        self.file(file).dialect.language()
    }

    pub fn path(&self, file: FileId) -> &str {
        &self.file(file).path
    }

    pub fn folder(&self, file: FileId) -> &str {
        paths::parent(self.path(file))
    }

    pub fn text(&self, file: FileId) -> &Text {
        &self.file(file).text
    }

    pub fn position(&self, path: &str) -> Result<usize, usize> {
        self.files.binary_search_by(|file| file.path.as_str().cmp(path))
    }

    pub fn id(&self, path: &str) -> Option<FileId> {
        self.position(path).ok().map(workspace_id)
    }

    pub fn ids(&self) -> impl Iterator<Item = FileId> + use<> {
        (0..self.files.len()).map(workspace_id)
    }

    /// The files of the language's family.
    pub fn ids_in(&self, language: Language) -> impl Iterator<Item = FileId> {
        self.ids().filter(move |&file| self.language(file).family() == language.family())
    }

    pub fn ids_under(&self, folder: &str) -> impl Iterator<Item = FileId> + use<> {
        let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        let start = self.files.partition_point(|file| file.path < prefix);
        (start..start + self.files[start..].partition_point(|file| file.path.starts_with(&prefix)))
            .map(workspace_id)
    }

    pub fn ids_directly_in<'s>(&'s self, folder: &'s str) -> impl Iterator<Item = FileId> {
        self.ids_under(folder).filter(move |&file| self.folder(file) == folder)
    }

    pub fn manifest(&self, path: &str) -> Option<&str> {
        self.manifests.get(path).map(String::as_str)
    }

    /// The path and text of every manifest with this file name.
    pub fn manifests(&self, name: &'static str) -> impl Iterator<Item = (&str, &str)> {
        self.manifests
            .iter()
            .map(|(path, text)| (path.as_str(), text.as_str()))
            .filter(move |(path, _)| paths::file_name(path) == name)
    }

    pub fn def(&self, def: DefRef) -> &Def {
        &self.facts(def.file)[def.id]
    }

    pub fn owner(&self, def: DefRef) -> DefRef {
        def.file.def(self.facts(def.file).owner(def.id))
    }

    /// The definition that stands for all the declarations of one symbol.
    pub fn primary(&self, def: DefRef) -> DefRef {
        def.file.def(self.def(def).primary)
    }

    pub fn bound(&self, file: FileId, scope: ScopeId, name: Name) -> impl Iterator<Item = DefRef> + use<'_> {
        let facts = self.facts(file);
        facts
            .interned(name)
            .map_or(&[][..], |interned| facts.bound(scope, interned))
            .iter()
            .map(move |&id| file.def(id))
    }

    /// What the body of `owner` declares, in source order.
    pub fn members(&self, owner: DefRef) -> impl Iterator<Item = DefRef> + use<> {
        let facts = self.facts(owner.file);
        let has_body = self.def(owner).body.is_some() || owner.id == DefId::NONE;
        let mut ids = if has_body { facts.bound_in(self.def(owner).body).to_vec() } else { Vec::new() };
        ids.retain(|&id| facts[id].name.is_some() && facts[id].kind != Kind::Parameter);
        ids.sort_unstable();
        ids.into_iter().map(move |id| owner.file.def(id))
    }

    /// Every definition of `name` in the files of a language's family.
    pub fn named(&self, language: Language, name: Name) -> impl Iterator<Item = DefRef> {
        self.ids_in(language).flat_map(move |file| self.named_in(file, name))
    }

    pub fn named_in(&self, file: FileId, name: Name) -> impl Iterator<Item = DefRef> {
        let facts = self.facts(file);
        facts.interned(name).into_iter().flat_map(move |interned| {
            facts.def_ids().filter(move |&id| facts[id].name == interned).map(move |id| file.def(id))
        })
    }
}

fn workspace_id(index: usize) -> FileId {
    FileId::new(Origin::Workspace, index)
}
