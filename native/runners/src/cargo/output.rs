//! Reads `cargo test`: the compiler's messages as JSON, then the text of each test program.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    fs, mem,
    path::{Path, PathBuf},
};

use serde_json::Value;

use crate::{
    event::{Event, Failure, Frame, Parser, Test},
    text::{Transcript, frames, pattern},
};

/// One test program.
#[derive(Clone, Default)]
struct Target {
    name: String,
    /// Its crate's root file. Documentation tests have none.
    source: Option<PathBuf>,
    package: PathBuf,
}

#[derive(Default)]
struct Suite {
    target: Target,
    /// What each failed test printed, which comes after all have run.
    failed: BTreeMap<String, Transcript>,
    reading: Option<String>,
    /// On one thread, a test's name comes before it runs.
    awaited: Option<String>,
    other_output: Transcript,
    is_listing: bool,
    has_result: bool,
    has_bad_exit: bool,
}

#[derive(Default)]
pub struct CargoOutput {
    root: PathBuf,
    /// By the name of the executable.
    targets: HashMap<String, Target>,
    errors: HashSet<String>,
    suite: Option<Suite>,
}

impl CargoOutput {
    pub fn new(root: &Path) -> Self {
        Self { root: root.to_owned(), ..Self::default() }
    }

    fn message(&mut self, record: &Value, events: &mut Vec<Event>) {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let name = text(&record["target"]["name"]);
        if let Some(executable) = record["executable"].as_str() {
            let package = Path::new(&text(&record["manifest_path"])).with_file_name("");
            let source = Some(text(&record["target"]["src_path"]).into());
            self.targets.insert(file_name(executable).to_owned(), Target { name, source, package });
        } else if record["message"]["level"] == "error" {
            let (diagnostic, rendered) = (&record["message"], text(&record["message"]["rendered"]));
            let mut spans = diagnostic["spans"].as_array().into_iter().flatten();
            let primary = spans.find(|span| span["is_primary"] == true);
            let mut message = text(&diagnostic["message"]);
            if let Some(label) = primary.and_then(|span| span["label"].as_str()) {
                message += &format!(": {label}");
            }
            // From within a macro, out to where it was used.
            let outward = std::iter::successors(primary, |span| span["expansion"].get("span"));
            let number = |value: &Value| value.as_u64().and_then(|it| it.try_into().ok()).unwrap_or(1);
            let frames = outward.map(|it| {
                Frame(
                    self.root.join(text(&it["file_name"])),
                    number(&it["line_start"]),
                    number(&it["column_start"]),
                )
            });
            let failure = Failure {
                message,
                frames: frames.collect(),
                trace: Some(rendered.clone()),
                ..Failure::default()
            };
            // A library is compiled twice, with and without its tests.
            if !failure.message.starts_with("aborting due to") && self.errors.insert(rendered) {
                events.push(Event::Broke { test: Test::named(name), failure });
            }
        }
    }

    fn close_suite(&mut self, was_stopped: bool, events: &mut Vec<Event>) {
        let Some(mut suite) = self.suite.take() else { return };
        suite.report_failures(&self.root, events);
        if was_stopped {
            return;
        }
        events.push(Event::Stopped { name: suite.target.name.clone() });
        if suite.has_bad_exit && !suite.has_result {
            let output = suite.other_output.text();
            let thread =
                pattern!(r"thread '(.+?)'.* has overflowed").captures(output).map(|it| it[1].to_owned());
            let culprit = suite.awaited.take().or(thread).map(|name| suite.test(&name, &self.root));
            let declared = culprit.as_ref().and_then(declaration);
            let declared = declared.or(suite.target.source.map(|source| Frame(source, 1, 1)));
            let message = format!("The test program ended early.\n{}", output.trim());
            let test = Test::named(culprit.map_or(suite.target.name, |test| test.name));
            events.push(Event::Broke { test, failure: Failure { message, declared, ..Failure::default() } });
        }
    }
}

impl Parser for CargoOutput {
    fn line(&mut self, line: &str, events: &mut Vec<Event>) {
        let heading = pattern!(r"^ +(?:Running .* \((.+)\)|(Doc-tests \S+))$").captures(line);
        if let Some(found) = heading.filter(|_| self.suite.as_ref().is_none_or(|suite| !suite.is_listing)) {
            self.close_suite(false, events);
            let known = found.get(1).and_then(|path| self.targets.get(file_name(path.as_str())));
            let unknown =
                || Target { name: line.trim().to_owned(), source: None, package: self.root.clone() };
            let target = known.cloned().unwrap_or_else(unknown);
            events.push(Event::Started { name: target.name.clone() });
            self.suite = Some(Suite { target, ..Suite::default() });
        } else if let Some(suite) = &mut self.suite {
            suite.line(line, &self.root, events);
        } else if let Ok(record) = serde_json::from_str(line) {
            self.message(&record, events);
        } else if line.contains("--offline") {
            events.push(Event::Problem {
                reason: "cargo lacks a dependency, and Patchbay downloads nothing.".to_owned(),
                fix: "Run `cargo fetch`.".to_owned(),
            });
        }
    }

    fn end(&mut self, was_stopped: bool, events: &mut Vec<Event>) {
        self.close_suite(was_stopped, events);
        events.push(Event::Done);
    }
}

impl Suite {
    fn line(&mut self, line: &str, root: &Path, events: &mut Vec<Event>) {
        let result = pattern!(r"test (.+?)(?: - should panic| - compile fail| - compile)? \.\.\. ?(.*)$");
        if let Some(found) = pattern!(r"^(test .+ \.\.\. .*)?error: (doc)?test failed, to rerun")
            .captures(line)
            .filter(|_| self.reading.is_none())
        {
            // A crash leaves the line of its test unfinished.
            if let Some(unfinished) = found.get(1) {
                self.line(unfinished.as_str(), root, events);
            }
            (self.has_bad_exit, self.is_listing) = (true, false);
        } else if line.starts_with("test result: ") && self.reading.is_none() {
            (self.has_result, self.is_listing) = (true, false);
            self.report_failures(root, events);
        } else if line == "failures:" {
            (self.is_listing, self.reading) = (true, None);
        } else if self.is_listing {
            let heading = pattern!(r"^---- (.+) stdout ----$").captures(line);
            if let Some(found) = heading.filter(|found| self.failed.contains_key(&found[1])) {
                self.reading = Some(found[1].to_owned());
            } else if let Some(output) = self.reading.as_ref().and_then(|name| self.failed.get_mut(name)) {
                output.push(line);
            }
        } else if pattern!(r"^running \d+ tests?$").is_match(line) {
            self.has_result = false;
        } else if let Some(found) = pattern!(r"^test (.+) has been running for over").captures(line) {
            events.push(Event::Started { name: found[1].to_owned() });
        } else if let Some(found) = result.captures(line) {
            events.push(Event::Started { name: found[1].to_owned() });
            self.awaited = Some(found[1].to_owned());
            self.verdict(&found[2], root, events);
        } else if !pattern!(r"^(error: \d+ targets? failed:|    `.*`|Caused by:|)$").is_match(line) {
            self.verdict(line, root, events);
        }
    }

    /// A child process's output may come between a test's name and its verdict.
    fn verdict(&mut self, text: &str, root: &Path, events: &mut Vec<Event>) {
        let word = pattern!(r"(^ignored)(?:,|$)|(ok|FAILED)$").captures(text);
        let Some((word, name)) = word.and_then(|word| Some((word, self.awaited.take()?))) else {
            return self.other_output.push(text);
        };
        match word.get(2).map(|word| word.as_str()) {
            None => events.push(Event::Skipped(self.test(&name, root))),
            Some("ok") => events.push(Event::Passed(self.test(&name, root))),
            Some(_) => {
                events.push(Event::Stopped { name: name.clone() });
                self.failed.insert(name, Transcript::default());
            }
        }
    }

    /// Follows the test's module path through the files, as far as it goes.
    fn test(&self, name: &str, root: &Path) -> Test {
        let Some(source) = &self.target.source else {
            let file = name.split_once(" - ").map(|(file, _)| root.join(file)).filter(|file| file.is_file());
            return Test { name: name.to_owned(), file, parts: Vec::new() };
        };
        let parts: Vec<&str> = name.split("::").collect();
        let (mut folder, mut file, mut depth) = (source.with_file_name(""), source.clone(), 0);
        for (index, module) in parts[..parts.len() - 1].iter().enumerate() {
            folder.push(module.trim_start_matches("r#"));
            if let Some(found) =
                [folder.with_extension("rs"), folder.join("mod.rs")].iter().find(|it| it.is_file())
            {
                (file, depth) = (found.clone(), index + 1);
            }
        }
        let parts = parts[depth..].iter().map(|part| (*part).to_owned()).collect();
        Test { name: name.to_owned(), file: Some(file), parts }
    }

    fn report_failures(&mut self, root: &Path, events: &mut Vec<Event>) {
        for (name, output) in mem::take(&mut self.failed) {
            let test = self.test(&name, root);
            let failure = failure(output.text(), root, &self.target.package);
            events.push(Event::Failed { failure: Failure { declared: declaration(&test), ..failure }, test });
        }
    }
}

fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

fn declaration(test: &Test) -> Option<Frame> {
    let (file, function) = (test.file.as_ref()?, format!("fn {}(", test.parts.last()?));
    let (_, line) =
        fs::read_to_string(file).ok()?.lines().zip(1..).find(|(text, _)| text.contains(&function))?;
    Some(Frame(file.clone(), line, 1))
}

/// A panic's place is given from the workspace's root, and a trace's from the package.
fn failure(output: &str, root: &Path, package: &Path) -> Failure {
    let panic = pattern!(r"(?m)^thread '.*panicked at (.+):(\d+):(\d+):$").captures_iter(output).last();
    let Some((found, whole)) = panic.and_then(|found| found.get(0).map(|whole| (found, whole))) else {
        let last = pattern!(r"(?m)^(Error: |note: test did not panic)").find_iter(output).last();
        let (printed, message) = output.split_at(last.map_or(0, |found| found.start()));
        return Failure {
            message: message.to_owned(),
            output: Some(printed.to_owned()),
            ..Failure::default()
        };
    };
    let rest = pattern!(r"(?m)^note: .*RUST_BACKTRACE.*\n?").replace_all(&output[whole.end()..], "");
    let (message, trace) = rest.split_once("\nstack backtrace:\n").unwrap_or((&rest, ""));
    let (trace, note) = trace.split_once("\nnote: ").unwrap_or((trace, ""));
    let place = Frame(root.join(&found[1]), found[2].parse().unwrap_or(1), found[3].parse().unwrap_or(1));
    let callers =
        frames(trace).into_iter().map(|Frame(file, line, column)| Frame(package.join(file), line, column));
    Failure {
        message: format!("{}\n{note}", message.trim()),
        frames: [place].into_iter().chain(callers).collect(),
        trace: Some(pattern!(r"(?m)^ *\d+: .*\n +at /rustc/.*\n?").replace_all(trace, "").into_owned()),
        output: Some(output[..whole.start()].to_owned()),
        ..Failure::default()
    }
}
