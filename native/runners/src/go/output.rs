//! Reads `go test -json`.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    path::{Path, PathBuf},
};

use serde::Deserialize;

use super::declarations::declarations;
use crate::{
    event::{Event, Failure, Frame, Parser, Test},
    text::{Transcript, comparison, frames, pattern},
};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Record {
    action: String,
    package: String,
    test: Option<String>,
    output: String,
    import_path: String,
    failed_build: Option<String>,
}

#[derive(Default)]
struct Running {
    output: Transcript,
    has_subtests: bool,
    has_failed_subtest: bool,
    /// The subtests that failed with no message. If one panicked, Go reports that under the outermost test.
    silent: Vec<String>,
}

#[derive(Default)]
struct Package {
    folder: PathBuf,
    declarations: HashMap<String, Vec<Frame>>,
    running: BTreeMap<String, Running>,
    output: Transcript,
    has_failure: bool,
}

#[derive(Default)]
pub struct GoOutput {
    module_path: String,
    module: PathBuf,
    packages: HashMap<String, Package>,
    builds: HashMap<String, Transcript>,
    reported_builds: HashSet<String>,
    /// Before Go 1.24, the compiler's errors are not JSON. They follow a line with the package's name.
    plain_build: String,
}

impl GoOutput {
    pub fn new(module_path: String, module: &Path) -> Self {
        Self { module_path, module: module.to_owned(), ..Self::default() }
    }

    fn plain_line(&mut self, line: &str, events: &mut Vec<Event>) {
        if let Some(found) = pattern!(r"^FAIL\s+(\S+) \[(?:build|setup) failed\]").captures(line) {
            let build = if self.builds.contains_key(&found[1]) { &found[1] } else { &self.plain_build };
            self.fail_build(build.to_owned(), events);
        } else if let Some(found) = pattern!(r"^# (\S+)").captures(line) {
            self.plain_build = found[1].to_owned();
        } else {
            self.builds.entry(self.plain_build.clone()).or_default().push(line);
        }
    }

    /// Once, however many packages import the one that failed.
    fn fail_build(&mut self, build: String, events: &mut Vec<Event>) {
        let lines = self.builds.get(&build).map_or("", Transcript::text).lines();
        let mut message = lines.filter(|line| !line.starts_with("# ")).collect::<Vec<_>>().join("\n");
        if message.contains("GOPROXY=off") {
            message += "\nPatchbay downloads nothing. Run `go mod download`.";
        }
        let test = Test::named(build.split(' ').next().unwrap_or_default());
        if self.reported_builds.insert(message.clone()) {
            events.push(Event::Broke { test, failure: Failure { message, ..Failure::default() } });
        }
    }
}

impl Parser for GoOutput {
    fn line(&mut self, line: &str, events: &mut Vec<Event>) {
        let Ok(record) = serde_json::from_str::<Record>(line) else { return self.plain_line(line, events) };
        let text = record.output.trim_end_matches(['\r', '\n']);
        if record.action == "build-output" {
            return self.builds.entry(record.import_path).or_default().push(text);
        } else if let Some(build) = record.failed_build {
            return self.fail_build(build, events);
        }
        let package = self.packages.entry(record.package.clone()).or_insert_with(|| {
            let rest = record.package.strip_prefix(&self.module_path).unwrap_or_default();
            let folder = self.module.join(rest.trim_start_matches('/'));
            Package { declarations: declarations(&folder), folder, ..Package::default() }
        });
        match (record.action.as_str(), record.test) {
            ("run", Some(name)) => {
                events.push(Event::Started { name: name.clone() });
                package.running.insert(name, Running::default());
            }
            ("output", None) if text.ends_with(" failed]") && self.builds.contains_key(&self.plain_build) => {
                package.has_failure = true;
                self.plain_line(text, events);
            }
            ("output", _) if is_bookkeeping(text) => {}
            ("output", name) => match name.and_then(|name| package.running.get_mut(&name)) {
                Some(running) => running.output.push(text),
                None => package.output.push(text),
            },
            (action @ ("pass" | "fail" | "skip"), Some(name)) => package.finish(&name, action, events),
            ("fail", None) => package.fail(&record.package, events),
            _ => {}
        }
    }

    fn end(&mut self, _: bool, events: &mut Vec<Event>) {
        events.push(Event::Done);
    }
}

impl Package {
    fn test(&self, name: &str) -> (Test, Option<Frame>) {
        let parts: Vec<String> = name.split('/').map(str::to_owned).collect();
        let places = self.declarations.get(&parts[0]).map_or(&[][..], Vec::as_slice);
        let file = if let [only] = places { Some(only.0.clone()) } else { None };
        (Test { name: name.to_owned(), file, parts }, places.first().cloned())
    }

    fn finish(&mut self, name: &str, action: &str, events: &mut Vec<Event>) {
        let mut running = self.running.remove(name).unwrap_or_default();
        events.push(Event::Stopped { name: name.to_owned() });
        let (test, declared) = self.test(name);
        let failure = Failure { declared, ..failure(running.output.text(), &self.folder) };
        let mut ancestors = name.rmatch_indices('/').map(|(end, _)| &name[..end]);
        let parent =
            ancestors.find(|it| self.running.contains_key(*it)).and_then(|it| self.running.get_mut(it));
        let is_silent = action == "fail" && failure.message.is_empty();
        if is_silent && !running.has_failed_subtest {
            running.silent.push(name.to_owned());
        }
        if let Some(parent) = parent {
            parent.has_subtests = true;
            parent.has_failed_subtest |= action == "fail";
            parent.silent.append(&mut running.silent);
        }
        self.has_failure |= action == "fail";
        match action {
            "pass" if !running.has_subtests => events.push(Event::Passed(test)),
            "skip" => events.push(Event::Skipped(test)),
            "fail" if !is_silent => {
                let culprit = failure.trace.as_ref().and_then(|_| running.silent.pop());
                if failure.trace.is_some() {
                    events.push(Event::Problem {
                        reason: format!(
                            "The panic in {name} kept any later tests of its package from running."
                        ),
                        fix: "Fix it, or select them by name.".to_owned(),
                    });
                }
                events.push(Event::Failed { test: culprit.map_or(test, |it| self.test(&it).0), failure });
            }
            _ => {}
        }
        for name in running.silent {
            let (test, declared) = self.test(&name);
            events.push(Event::Failed { test, failure: Failure { declared, ..Failure::default() } });
        }
    }

    /// The package's process failed: through its tests, in the middle of one, or outside them all.
    fn fail(&mut self, name: &str, events: &mut Vec<Event>) {
        let running = std::mem::take(&mut self.running);
        events.extend(running.keys().map(|name| Event::Stopped { name: name.clone() }));
        if running.is_empty() && self.has_failure {
            return;
        }
        // Of several parallel tests, the one whose output has the crash's trace is blamed.
        let last =
            running.iter().max_by_key(|(name, it)| (it.output.text().contains("goroutine "), name.len()));
        let (test, declared) = last.map_or((Test::named(name), None), |(name, _)| self.test(name));
        let output = last.map_or("", |(_, it)| it.output.text()).to_owned() + self.output.text();
        let mut failure = Failure { declared, ..failure(&output, &self.folder) };
        if failure.trace.is_none() {
            failure.message = format!("The test process exited.\n{}", failure.message);
        }
        events.push(Event::Broke { test, failure });
    }
}

fn is_bookkeeping(line: &str) -> bool {
    pattern!(r"^(=== [A-Z]+ |\s*--- (FAIL|PASS|SKIP): |FAIL$|FAIL\t)").is_match(line)
}

/// Tells a test's own messages from a panic, and from what it printed.
fn failure(output: &str, package: &Path) -> Failure {
    let panic = pattern!(r"(?m)^(panic: |fatal error: )").find_iter(output).next();
    let (before, trace) = output.split_at(panic.map_or(output.len(), |found| found.start()));
    let (mut messages, mut printed, mut places) = (Vec::new(), Vec::new(), Vec::new());
    let (mut is_in_message, mut compared_at) = (false, None);
    for line in before.lines() {
        if let Some(found) = pattern!(r"^ {4,}(\S[^:]*\.go):(\d+): ?(.*)").captures(line) {
            places.push(Frame(package.join(&found[1]), found[2].parse().unwrap_or(1), 1));
            if compared_at.is_none() && comparison(&found[3]).is_some() {
                compared_at = places.last().cloned();
            }
            messages.push(found[3].to_owned());
            is_in_message = true;
        } else if let Some(rest) = line.strip_prefix("        ").filter(|_| is_in_message) {
            messages.push(rest.to_owned());
        } else {
            printed.push(line);
            is_in_message = false;
        }
    }
    // Logs and errors look alike. An error compares two values, or else tends to come last.
    places.reverse();
    places.splice(..0, compared_at);
    let (message, printed) = (messages.join("\n"), printed.join("\n"));
    if let Some(first) = trace.lines().next() {
        let summary = pattern!(r" \[recovered.*\]$").replace(first, "");
        let message = format!("{summary}\n{message}");
        let (frames, trace) = ([frames(trace), places].concat(), Some(trace.to_owned()));
        return Failure { message, frames, trace, output: Some(printed), ..Failure::default() };
    }
    if messages.is_empty() {
        let example = pattern!(r"(?s)^got:\n(.*)\nwant:\n(.*)").captures(&printed);
        let (expected, actual) = example.map(|found| (found[2].to_owned(), found[1].to_owned())).unzip();
        return Failure { message: printed, expected, actual, ..Failure::default() };
    }
    Failure { message, frames: places, output: Some(printed), ..Failure::default() }
}
