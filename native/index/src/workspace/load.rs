//! Reads files on every core, and finds out what each is. Nothing is parsed here.

use std::fs;
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use patchbay_facts::Dialect;

use super::scan::{self, Class};
use crate::disk::MAX_FILE_SIZE;
use crate::file::File;
use crate::sources::Snapshot;
use crate::stamp::Stamp;
use crate::task::Task;
use crate::text_file::TextFile;
use crate::words::Words;
use crate::{disk, parallel, paths};

/// Code that people write averages far shorter lines.
const MINIFIED_LINE_LENGTH: usize = 400;
/// Past this much text in one load, the rest is read again when it is parsed.
const MAX_BYTES_HELD: u64 = 16 << 20;
/// Fewer files than this are not worth a thread, nor a search of the store.
const FEW_FILES: usize = 8;

pub const CRASHES: &str = "it crashes the parser";

pub struct Job {
    pub path: String,
    pub source: Source,
}

pub enum Source {
    Disk,
    /// The same, where a scan has just found a plain file with this stamp.
    Scanned(Stamp),
    Buffer(String),
    /// The file is no longer to be indexed.
    None,
}

pub enum Outcome {
    Source(Box<File>),
    Manifest(Arc<str>),
    /// Source or a manifest with the text that the snapshot has already.
    Same,
    /// Source or a manifest that is not parsed, and why. It is still searched for names.
    Skipped(String),
    /// Any other file, with its unsaved text.
    Text(Option<Arc<str>>),
    /// A symbolic link, with its target if that is in the workspace.
    Link(Option<String>),
    /// It may hold code, and cannot be read.
    Unread(String),
    /// It is there, and holds nothing to search.
    Empty,
    Gone,
}

pub struct Loaded {
    pub path: String,
    pub stamp: Option<Stamp>,
    pub outcome: Outcome,
}

/// Replaces what `snapshot` has at these paths.
pub fn apply(snapshot: &mut Snapshot, all: Vec<Loaded>) {
    let mut added = Vec::new();
    let mut removed = Vec::new();
    let mut has_code_changed = false;
    for Loaded { path, outcome, .. } in all.into_iter().filter(|it| !matches!(it.outcome, Outcome::Same)) {
        has_code_changed |= Class::is_code(&path);
        snapshot.manifests.remove(&path);
        snapshot.text_files.remove(&path);
        snapshot.links.remove(&path);
        let position = snapshot.position(&path).ok();
        removed.extend(position.filter(|_| !matches!(outcome, Outcome::Source(_))));
        let text_file = match outcome {
            Outcome::Source(file) => {
                match position {
                    Some(position) => snapshot.files[position] = file.into(),
                    None => added.push(Arc::from(file)),
                }
                continue;
            }
            Outcome::Link(target) => {
                snapshot.links.insert(path, target);
                continue;
            }
            Outcome::Same | Outcome::Empty | Outcome::Gone => continue,
            Outcome::Manifest(text) => {
                snapshot.manifests.insert(path.clone(), text.clone());
                TextFile::new(path, Some(text), None)
            }
            Outcome::Skipped(reason) => TextFile::new(path, None, Some(reason)),
            Outcome::Text(buffer) => TextFile::new(path, buffer, None),
            Outcome::Unread(reason) => TextFile::unread(path, reason),
        };
        snapshot.text_files.insert(text_file.path.clone(), Arc::new(text_file));
    }
    if !removed.is_empty() {
        removed.sort_unstable();
        let mut positions = 0..;
        snapshot.files.retain(|_| positions.next().is_some_and(|it| removed.binary_search(&it).is_err()));
    }
    if !added.is_empty() {
        snapshot.files.append(&mut added);
        snapshot.files.sort_by(|a, b| a.path.cmp(&b.path));
    }
    // Nothing that the resolver works out rests on a file that is not code.
    snapshot.code_version += u64::from(has_code_changed);
}

/// The results are in the order of the jobs.
pub fn all(snapshot: &Snapshot, jobs: &[Job], task: &Task) -> Vec<Loaded> {
    let loader = Loader { snapshot, bytes_held: AtomicU64::new(0) };
    let mut all = parallel::map(jobs, FEW_FILES, |index, job| {
        task.report("reading", index, jobs.len());
        let (stamp, outcome) = match loader.load(job) {
            Ok(loaded) => loaded,
            Err(_) if job.path.contains(char::REPLACEMENT_CHARACTER) => {
                (None, Outcome::Unread("its name is not UTF-8".into()))
            }
            Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
                (None, Outcome::Gone)
            }
            Err(error) => (None, Outcome::Unread(format!("unreadable: {error}"))),
        };
        Loaded { path: job.path.clone(), stamp, outcome }
    });
    let mut files: Vec<&mut File> = Vec::new();
    for loaded in &mut all {
        if let Outcome::Source(file) = &mut loaded.outcome {
            files.push(file);
        }
    }
    // At a start, even a few are likely to be there.
    if files.len() > FEW_FILES || snapshot.code_version == 0 && !files.is_empty() {
        let entries = snapshot.store.find(&files.iter().map(|file| file.key).collect());
        for file in files {
            if let Some(&entry) = entries.get(&file.key) {
                file.stored = entry.into();
                file.was_found_stored = true;
            }
        }
    }
    all
}

struct Loader<'a> {
    snapshot: &'a Snapshot,
    bytes_held: AtomicU64,
}

impl Loader<'_> {
    fn load(&self, job: &Job) -> io::Result<(Option<Stamp>, Outcome)> {
        let Some(class) = Class::of(&job.path) else { return Ok((None, Outcome::Gone)) };
        let root = &self.snapshot.root;
        let place = root.join(&job.path);
        match &job.source {
            Source::None => return Ok((None, Outcome::Gone)),
            Source::Buffer(buffer) if !place.is_symlink() => {
                // The editor has decoded it already, whatever it declares.
                let text = patchbay_text::normalize_line_ends(buffer.clone());
                return Ok((None, self.interpret(&job.path, class, text, None)));
            }
            Source::Scanned(stamp) if let Ok(outcome) = self.read(&job.path, class, *stamp) => {
                return Ok((Some(*stamp), outcome));
            }
            Source::Buffer(_) | Source::Disk | Source::Scanned(_) => {}
        }
        let metadata = fs::symlink_metadata(&place)?;
        let stamp = Stamp::of(&metadata);
        let outcome = if metadata.is_symlink() {
            link(root, &job.path)
        } else if metadata.is_dir() {
            // A scan lists a folder only if it could not look inside.
            fs::read_dir(&place)?;
            Outcome::Gone
        } else if metadata.is_file() {
            self.read(&job.path, class, stamp)?
        } else {
            Outcome::Gone
        };
        Ok((Some(stamp), outcome))
    }

    fn read(&self, path: &str, class: Class, stamp: Stamp) -> io::Result<Outcome> {
        if class == Class::Text {
            return Ok(Outcome::Text(None));
        }
        if stamp.size > MAX_FILE_SIZE {
            return Ok(oversized());
        }
        let bytes = disk::read(&self.snapshot.root.join(path), stamp.size)?;
        Ok(match patchbay_text::decode_source(path, bytes) {
            Some(text) => self.interpret(path, class, text, Some(stamp)),
            None => Outcome::Skipped("binary".into()),
        })
    }

    fn interpret(&self, path: &str, class: Class, text: String, stamp: Option<Stamp>) -> Outcome {
        match class {
            Class::Text => Outcome::Text(Some(text.into())),
            _ if stamp.is_none() && text.len() as u64 > MAX_FILE_SIZE => oversized(),
            Class::Manifest if self.snapshot.manifest(path) == Some(&text) => Outcome::Same,
            Class::Manifest => match syntax_error(path, &text) {
                Some(error) => Outcome::Skipped(format!("imports that rely on it are not resolved: {error}")),
                None => Outcome::Manifest(text.into()),
            },
            Class::Source(_) if is_minified(path, &text) => Outcome::Skipped("minified".into()),
            Class::Source(dialect) => {
                self.source(File { stamp, ..File::with_text(path.to_owned(), dialect, text) })
            }
        }
    }

    fn source(&self, mut file: File) -> Outcome {
        if self.snapshot.store.crashes.is_set_aside(file.key) {
            return Outcome::Skipped(CRASHES.into());
        }
        let known = self.snapshot.position(&file.path).ok().map(|position| &self.snapshot.files[position]);
        let is_same = |known: &Arc<File>| {
            // One that could not be read a moment ago is held this time.
            let is_at_hand = known.entry().is_some() || known.text.get().is_some();
            known.key == file.key
                && known.stamp != Some(Stamp::DOUBTED)
                && known.stamp.is_some() == file.stamp.is_some()
                && is_at_hand
        };
        if known.is_some_and(is_same) {
            return Outcome::Same;
        }
        if let Some(text) = file.text.get() {
            file.words = Words::of(text.as_str()).into();
        }
        if file.stamp.is_some()
            && self.bytes_held.fetch_add(file.size.into(), Ordering::Relaxed) > MAX_BYTES_HELD
        {
            file.text.take();
        }
        Outcome::Source(Box::new(file))
    }
}

fn oversized() -> Outcome {
    Outcome::Skipped(format!("oversized: larger than {} MiB", MAX_FILE_SIZE >> 20))
}

/// A link is never read through: it could show an agent any file on the machine.
fn link(root: &Path, path: &str) -> Outcome {
    let Ok(target) = root.join(path).canonicalize() else { return Outcome::Empty };
    if scan::is_in_foreign_folder(root, path) || target.is_file() && paths::is_prose(path) {
        return Outcome::Empty;
    }
    match root.canonicalize().ok().and_then(|root| scan::relative(&root, &target)) {
        Some(inside) if scan::is_in_foreign_folder(root, &inside) => Outcome::Empty,
        inside => Outcome::Link(inside),
    }
}

fn syntax_error(manifest: &str, text: &str) -> Option<String> {
    match manifest.rsplit('.').next()? {
        "json" => {
            jsonc_parser::parse_to_value(text, &Default::default()).err().map(|error| error.to_string())
        }
        "toml" => text.parse::<toml::Table>().err().map(|error| {
            let line = text[..error.span().map_or(0, |span| text.floor_char_boundary(span.start))]
                .matches('\n')
                .count()
                + 1;
            format!("{} on line {line}", error.message())
        }),
        _ => None,
    }
}

fn is_minified(path: &str, text: &str) -> bool {
    let lines = || memchr::memchr_iter(b'\n', text.as_bytes()).count() + 1;
    // A file with one long constant among its lines is still code.
    let is_script = paths::dialect(path) == Some(Dialect::JavaScript);
    is_script && (path.contains(".min.") || text.len() > 2000 && text.len() / lines() > MINIFIED_LINE_LENGTH)
}
