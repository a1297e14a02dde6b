//! Results in the formats that many runners write: JUnit XML and TRX in files, and TAP in the output.

mod junit;
mod tap;
#[cfg(test)]
mod tests;
mod trx;

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    time::SystemTime,
};

use globset::GlobBuilder;
use ignore::WalkBuilder;
use regex::Regex;
use roxmltree::{Document, Node};

pub use self::tap::TapOutput;
use crate::{
    classes::Sources,
    event::{Event, Parser},
    job::SCRATCH,
    text::read,
};

const LARGEST_REPORT: u64 = 256 << 20;

/// Reads the reports that a runner has written by the time it ends.
pub struct ReportFiles {
    /// Each is a folder, which may be `SCRATCH`, with a glob in it.
    places: Vec<(PathBuf, String)>,
    sources: Sources,
    /// The reports of earlier runs, with their times.
    earlier: BTreeMap<PathBuf, SystemTime>,
    build_failure: Option<&'static Regex>,
    has_build_failed: bool,
}

impl ReportFiles {
    pub fn new(places: Vec<(PathBuf, String)>, sources: Sources) -> Self {
        Self { places, sources, earlier: BTreeMap::new(), build_failure: None, has_build_failed: false }
    }

    pub fn in_scratch(glob: &str, sources: Sources) -> Self {
        Self::new(vec![(SCRATCH.into(), glob.to_owned())], sources)
    }

    /// Such a line of output says that something other than a test has failed, so that reports may be missing.
    pub fn with_build_failure(self, line: &'static Regex) -> Self {
        Self { build_failure: Some(line), ..self }
    }

    fn files(&self) -> BTreeMap<PathBuf, SystemTime> {
        let files = self.places.iter().flat_map(|(folder, glob)| matching(folder, glob));
        files.filter_map(|file| Some((file.clone(), file.metadata().ok()?.modified().ok()?))).collect()
    }

    fn events_in(&self, file: &Path) -> Result<Vec<Event>, String> {
        if file.metadata().is_ok_and(|it| it.len() > LARGEST_REPORT) {
            return Err("it is larger than 256 MiB".to_owned());
        }
        events_of(&read(file).ok_or("it is not text")?, &self.sources)
    }
}

impl Parser for ReportFiles {
    fn begin(&mut self, scratch: &Path) {
        for (folder, _) in self.places.iter_mut().filter(|(folder, _)| folder == Path::new(SCRATCH)) {
            scratch.clone_into(folder);
        }
        self.earlier = self.files();
    }

    fn line(&mut self, line: &str, _: &mut Vec<Event>) {
        self.has_build_failed |= self.build_failure.is_some_and(|it| it.is_match(line));
    }

    fn end(&mut self, was_stopped: bool, events: &mut Vec<Event>) {
        let mut files = self.files();
        files.retain(|file, time| self.earlier.get(file) != Some(time));
        // A build tool writes no report when nothing matches its filter, and it says when it has failed.
        let mut is_complete =
            if self.build_failure.is_some() { !self.has_build_failed } else { !files.is_empty() };
        for file in files.keys() {
            match self.events_in(file) {
                Ok(found) => events.extend(found),
                Err(_) if was_stopped => {}
                Err(why) => {
                    is_complete = false;
                    let name = file.file_name().unwrap_or_default().display();
                    let reason = format!("The report {name} cannot be read: {why}.");
                    events.push(Event::Problem {
                        reason,
                        fix: "Run the command by hand to see why.".to_owned(),
                    });
                }
            }
        }
        if is_complete {
            events.push(Event::Done);
        } else if files.is_empty() && self.build_failure.is_none() && !was_stopped {
            let reason = format!("The runner wrote no report to {}.", self.places[0].1);
            events.push(Event::Problem { reason, fix: "Look for the cause in its output.".to_owned() });
        }
    }
}

/// Ignored files count too, since reports are in build folders.
fn matching(folder: &Path, glob: &str) -> Vec<PathBuf> {
    let parts: Vec<_> = glob.split('/').collect();
    let (plain, wild) =
        parts.split_at(parts.iter().take_while(|it| !it.contains(['*', '?', '[', '{'])).count());
    let start = folder.join(plain.join("/"));
    if wild.is_empty() {
        return vec![start];
    }
    let Ok(glob) = GlobBuilder::new(&wild.join("/")).literal_separator(true).build() else {
        return Vec::new();
    };
    let glob = glob.compile_matcher();
    let depth = (!wild.contains(&"**")).then_some(wild.len());
    let mut walk = WalkBuilder::new(&start);
    walk.standard_filters(false).max_depth(depth);
    walk.filter_entry(|entry| entry.file_name() != "node_modules" && entry.file_name() != ".git");
    let files = walk.build().flatten().map(ignore::DirEntry::into_path);
    files
        .filter(|file| file.strip_prefix(&start).is_ok_and(|it| glob.is_match(it)) && file.is_file())
        .collect()
}

fn events_of(xml: &str, sources: &Sources) -> Result<Vec<Event>, String> {
    // Runners copy what a test prints, with its colour codes, which XML forbids.
    let forbidden = crate::text::pattern!(r"[\x00-\x08\x0B\x0C\x0E-\x1F]|&#(27|x1[bB]|x?0+);");
    let xml = crate::text::without_colour(xml);
    let xml = forbidden.replace_all(xml.trim_start(), "");
    let document = Document::parse(&xml).map_err(|error| error.to_string())?;
    let root = document.root_element();
    match root.tag_name().name() {
        "testsuites" | "testsuite" => Ok(junit::events(root, sources)),
        "TestRun" => Ok(trx::events(root, sources)),
        other => Err(format!("it starts with <{other}>, and so is neither JUnit XML nor TRX")),
    }
}

/// The text of the first element of that name within `node`.
fn text_in(node: Node, name: &str) -> Option<String> {
    let element = node.descendants().find(|it| it.has_tag_name(name))?;
    Some(element.children().filter_map(|it| it.text()).collect())
}

/// `shop.CartTest$WhenEmpty` and `total` give `CartTest.WhenEmpty.total`, which is also a target.
fn name_of(class: &str, test: &str) -> String {
    let is_qualified = !class.contains([' ', '/']);
    let class = if is_qualified { class.rsplit('.').next().unwrap_or(class) } else { class };
    let test = test.strip_suffix("()").unwrap_or(test);
    if class.is_empty() { test.to_owned() } else { format!("{}.{test}", class.replace(['$', '+'], ".")) }
}
