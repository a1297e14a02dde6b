//! One run of one runner, and the plan that lists them.

use std::{
    collections::{BTreeMap, HashSet},
    ffi::OsString,
    path::{Path, PathBuf},
};

use patchbay_process::{Environment, programs};
use regex::Regex;

use crate::event::{Parser, Test};

/// Windows allows 32,767 characters for a command line, and Linux 131,072 for one argument.
const ARGUMENT_BUDGET: usize = if cfg!(windows) { 24_000 } else { 100_000 };
const SHOWN_WORDS: usize = 16;

/// In an argument, stands for the job's temporary folder.
pub const SCRATCH: &str = "\0scratch";

/// What a caller adds to the runner's command.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Extras {
    pub arguments: Vec<String>,
    pub variables: BTreeMap<String, String>,
}

pub struct Workspace {
    pub root: PathBuf,
    /// With the variables of `extras`.
    pub environment: Environment,
    pub extras: Extras,
}

impl Workspace {
    pub fn program(&self, name: &str) -> Option<PathBuf> {
        programs(name, &self.environment, &self.root).into_iter().next()
    }

    /// The folders from that of `file` up to the root.
    pub fn folders_above<'a>(&'a self, file: &'a Path) -> impl Iterator<Item = &'a Path> {
        file.ancestors().skip(1).take_while(|folder| folder.starts_with(&self.root))
    }
}

/// A path with at most one name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Wanted {
    /// Its place in `Plan::requested`.
    pub id: usize,
    pub path: PathBuf,
    pub name: Option<String>,
}

impl Wanted {
    pub fn at(&self, path: &Path) -> Self {
        Self { path: path.to_owned(), ..self.clone() }
    }

    /// Narrowed to `folder`, if it reaches beyond that.
    pub fn within(&self, folder: &Path) -> Self {
        self.at(if folder.starts_with(&self.path) { folder } else { &self.path })
    }

    /// Whether it names a subtest of `test`, which runs around it.
    pub fn lies_in(&self, test: &Test, naming: Naming) -> bool {
        let (Some(name), Naming::Qualified(separator)) = (&self.name, naming) else { return false };
        name.starts_with(&(test.parts.join(separator) + separator))
    }

    pub fn covers(&self, test: &Test, naming: Naming) -> bool {
        self.name.as_ref().is_none_or(|name| naming.matches(name, &test.parts))
            && test.file.as_ref().is_none_or(|file| file.starts_with(&self.path))
    }
}

/// How a name picks tests.
#[derive(Clone, Copy, Debug)]
pub enum Naming {
    /// From the outermost part on, joined by this.
    Qualified(&'static str),
    /// Any title, or several in a row.
    Titles,
    /// The runner's own filter is exact, and its results may have other names than the source has.
    ByRunner,
}

impl Naming {
    fn matches(self, name: &str, parts: &[String]) -> bool {
        match self {
            Self::Qualified(separator) => spells(name, parts, separator),
            Self::ByRunner => true,
            Self::Titles => (0..parts.len())
                .any(|first| [" > ", " "].iter().any(|separator| spells(name, &parts[first..], separator))),
        }
    }
}

/// Whether `name` is the first few of `parts`, joined.
fn spells(name: &str, parts: &[String], separator: &str) -> bool {
    let Some((first, others)) = parts.split_first() else { return false };
    name.strip_prefix(first.as_str()).is_some_and(|rest| {
        rest.is_empty() || rest.strip_prefix(separator).is_some_and(|rest| spells(rest, others, separator))
    })
}

pub struct Job {
    pub runner: String,
    pub folder: PathBuf,
    pub program: PathBuf,
    pub arguments: Vec<OsString>,
    pub environment: Environment,
    /// The command that a person would type.
    pub words: Vec<String>,
    /// Names the project's script, if that is what starts the runner.
    pub script: Option<String>,
    /// How a Makefile would start what this job starts.
    pub named_in_recipes: Option<&'static Regex>,
    /// Written to the temporary folder, by name.
    pub files: Vec<(&'static str, String)>,
    /// `None` when an embedded reporter writes the events.
    pub parser: Option<Box<dyn Parser>>,
    /// The runners' own filters are loose, so a result that none of these covers is dropped.
    pub wanted: Vec<Wanted>,
    pub naming: Naming,
}

impl Job {
    pub fn new(runner: &str, folder: &Path, program: &Path, workspace: &Workspace, naming: Naming) -> Self {
        Self {
            runner: runner.to_owned(),
            folder: folder.to_owned(),
            program: program.to_owned(),
            arguments: Vec::new(),
            environment: workspace.environment.clone(),
            words: Vec::new(),
            script: None,
            named_in_recipes: None,
            files: Vec::new(),
            parser: None,
            wanted: Vec::new(),
            naming,
        }
    }

    pub fn set(&mut self, name: &str, value: &str) {
        self.environment.insert(name.into(), value.into());
    }

    pub fn unset(&mut self, name: &str) {
        self.environment.remove(&OsString::from(name));
    }

    /// Adds arguments that a person would not type.
    pub fn pass<T: Into<OsString>>(&mut self, arguments: impl IntoIterator<Item = T>) {
        self.arguments.extend(arguments.into_iter().map(Into::into));
    }

    /// Adds words to the command that is shown.
    pub fn show<T: Into<String>>(&mut self, words: impl IntoIterator<Item = T>) {
        self.words.extend(words.into_iter().map(Into::into));
    }

    pub fn pass_and_show<T: Into<String>>(&mut self, words: impl IntoIterator<Item = T>) {
        let words: Vec<String> = words.into_iter().map(Into::into).collect();
        self.pass(&words);
        self.show(words);
    }
}

/// Why some tests cannot be run.
#[derive(Clone, Debug, PartialEq)]
pub struct Obstacle {
    pub reason: String,
    pub fix: String,
    /// The requests that it explains.
    pub ids: Vec<usize>,
}

#[derive(Default)]
pub struct Plan {
    pub jobs: Vec<Job>,
    pub obstacles: Vec<Obstacle>,
    /// Each path and name that was asked for, in words.
    pub requested: Vec<String>,
}

impl Plan {
    pub fn obstruct<'a>(&mut self, wanted: impl IntoIterator<Item = &'a Wanted>, reason: String, fix: &str) {
        let ids = wanted.into_iter().map(|wanted| wanted.id).collect();
        self.obstacles.push(Obstacle { reason, fix: fix.to_owned(), ids });
    }
}

/// Splits `items` so that the text of each batch fits on a command line.
pub fn batches<T>(items: Vec<T>, length: impl Fn(&T) -> usize) -> Vec<Vec<T>> {
    let mut batches: Vec<Vec<T>> = Vec::new();
    let mut used = 0;
    for item in items {
        // Room for quotes, anchors and separators.
        let size = length(&item) + 16;
        used += size;
        match batches.last_mut() {
            Some(batch) if used <= ARGUMENT_BUDGET => batch.push(item),
            _ => {
                used = size;
                batches.push(vec![item]);
            }
        }
    }
    batches
}

/// Without repeats, in the first order.
pub fn distinct<T: Clone + Eq + std::hash::Hash>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut seen = HashSet::new();
    items.into_iter().filter(|item| seen.insert(item.clone())).collect()
}

/// `path` from `folder` with forward slashes, or "." for the folder itself.
pub fn relative(path: &Path, folder: &Path) -> String {
    let Ok(rest) = path.strip_prefix(folder) else { return path.display().to_string() };
    let parts: Vec<_> = rest.iter().map(|part| part.to_string_lossy()).collect();
    if parts.is_empty() { ".".to_owned() } else { parts.join("/") }
}

pub fn command_line(words: &[String]) -> String {
    let quoted = |word: &String| {
        let word = crate::text::capped(word, 400);
        // shlex also quotes `=` and `…`, which most commands have and a shell leaves alone.
        let is_plain =
            !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "_-./:=@,+…".contains(c));
        if is_plain { word } else { shlex::try_quote(&word).unwrap_or_default().into_owned() }
    };
    let shown: Vec<_> = words.iter().take(SHOWN_WORDS).map(quoted).collect();
    match words.len() - shown.len() {
        0 => shown.join(" "),
        more => format!("{} # and {more} more", shown.join(" ")),
    }
}
