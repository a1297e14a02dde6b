//! Makes the report from the jobs' events.
//!
//! Each path or name that the caller asked for must end with a result or with an obstacle that explains it. Any that
//! has neither is reported as "No test was found", so that a mistyped name never looks like a pass.

use std::{
    collections::{BTreeMap, HashMap},
    io,
    path::{Path, PathBuf},
    process::ExitStatus,
    time::Duration,
};

use crate::{
    Error, Location, Progress, Report, Run, TestFailure,
    event::{Event, Failure, Frame, Test},
    job::{Job, Naming, Obstacle, Wanted, command_line, relative},
    text::{capped, comparison, frames, without_colour},
};

const MOST_FAILURES: usize = 200;
const MOST_NAMES: usize = 10;
const NAME_LIMIT: usize = 400;
const VALUE_LIMIT: usize = 1000;
const MESSAGE_LIMIT: usize = 2000;
const DETAIL_LIMIT: usize = 4000;

pub enum Ending {
    Exited(io::Result<ExitStatus>),
    TimedOut,
}

/// What is known of the job that is running.
struct Current {
    folder: PathBuf,
    wanted: Vec<Wanted>,
    naming: Naming,
    script: Option<String>,
    /// The script has started a runner whose results can be read.
    has_runner: bool,
    is_last: bool,
    done_before: usize,
    total: Option<usize>,
    running: Vec<String>,
    /// The file of each failure, with its place in the report.
    failed_files: Vec<(PathBuf, usize)>,
    has_failure: bool,
    is_done: bool,
    is_opaque: bool,
}

pub struct Tally {
    root: PathBuf,
    report: Report,
    obstacles: Vec<Obstacle>,
    /// The requests that have had neither a result nor an explanation.
    unanswered: BTreeMap<usize, String>,
    /// The run that first gave each test. Selections can overlap, as a Go file and its package do.
    seen: HashMap<(PathBuf, String), usize>,
    /// The projects' scripts that have run.
    scripts: Vec<String>,
    current: Option<Current>,
}

impl Tally {
    pub fn new(root: &Path) -> Self {
        let (report, obstacles, unanswered, seen) = Default::default();
        Self {
            root: root.to_owned(),
            report,
            obstacles,
            unanswered,
            seen,
            scripts: Vec::new(),
            current: None,
        }
    }

    pub fn expect(&mut self, requested: Vec<String>, obstacles: Vec<Obstacle>) {
        self.unanswered = requested.into_iter().enumerate().collect();
        obstacles.into_iter().for_each(|obstacle| self.obstruct(obstacle));
    }

    fn obstruct(&mut self, mut obstacle: Obstacle) {
        for id in std::mem::take(&mut obstacle.ids) {
            self.unanswered.remove(&id);
        }
        obstacle.reason = capped(&without_colour(&obstacle.reason), MESSAGE_LIMIT);
        if !self.obstacles.contains(&obstacle) {
            self.obstacles.push(obstacle);
        }
    }

    fn note(&mut self, reason: String, fix: &str, wanted: &[Wanted]) {
        let ids = wanted.iter().map(|wanted| wanted.id).collect();
        self.obstruct(Obstacle { reason, fix: fix.to_owned(), ids });
    }

    pub fn has_timed_out(&self) -> bool {
        self.report.timed_out
    }

    pub fn time_out(&mut self, reason: &str) {
        self.report.timed_out = true;
        self.unanswered.clear();
        self.note(format!("{reason}."), "Raise `timeout`, or select fewer tests.", &[]);
    }

    pub fn leave_out(&mut self, job: &Job) {
        let folder = relative(&job.folder, &self.root);
        self.note(format!("No time was left for {} in {folder}.", job.runner), "Run it by itself.", &[]);
    }

    pub fn fail_to_start(&mut self, job: &Job, error: &io::Error) {
        let reason = format!("{} could not be started: {error}.", job.program.display());
        self.note(reason, "Check that it runs in a terminal.", &job.wanted);
    }

    pub fn begin(&mut self, job: &Job, is_last: bool) {
        let folder = relative(&job.folder, &self.root);
        self.report.runs.push(Run { runner: job.runner.clone(), folder, command: command_line(&job.words) });
        self.current = Some(Current {
            folder: job.folder.clone(),
            wanted: job.wanted.clone(),
            naming: job.naming,
            script: job.script.clone(),
            has_runner: false,
            is_last,
            done_before: self.done(),
            total: None,
            running: Vec::new(),
            failed_files: Vec::new(),
            has_failure: false,
            is_done: false,
            is_opaque: false,
        });
    }

    fn done(&self) -> usize {
        self.report.passed + self.report.failed + self.report.skipped
    }

    pub fn progress(&self) -> Progress {
        let done = self.done();
        let current = self.current.as_ref();
        let total =
            current.filter(|it| it.is_last).and_then(|it| Some((it.done_before + it.total?).max(done)));
        let runner = self.report.runs.last().map_or("", |run| &run.runner);
        let mut message = format!("{runner}: {} passed, {} failed", self.report.passed, self.report.failed);
        if let Some(name) = current.and_then(|current| current.running.last()) {
            message += &format!(", running {}", tidy(name, NAME_LIMIT));
        }
        Progress { done, total, message }
    }

    pub fn record(&mut self, events: impl Iterator<Item = Event>) {
        let Some(mut current) = self.current.take() else { return };
        events.for_each(|event| self.apply(event, &mut current));
        self.current = Some(current);
    }

    fn apply(&mut self, event: Event, current: &mut Current) {
        match event {
            Event::Chose { runner, words } => {
                current.has_runner = true;
                current.is_done = false;
                if let Some(run) = self.report.runs.last_mut() {
                    run.runner = runner;
                    if !words.is_empty() {
                        run.command = command_line(&words);
                    }
                }
            }
            Event::Total { count } => current.total = Some(count),
            Event::Started { name } => current.running.push(name),
            Event::Stopped { name } => current.running.retain(|running| *running != name),
            Event::Passed(test) => self.report.passed += usize::from(self.accept(&test, current)),
            Event::Skipped(test) => self.report.skipped += usize::from(self.accept(&test, current)),
            Event::Failed { test, failure } => {
                current.has_failure = true;
                let is_parent = current.wanted.iter().any(|wanted| wanted.lies_in(&test, current.naming));
                if self.accept(&test, current) || is_parent {
                    self.add_failure(test, failure, current);
                }
            }
            Event::Broke { test, failure } => {
                current.has_failure = true;
                current.running.retain(|running| *running != test.name);
                // Whatever was wanted in there may well exist.
                let is_hit = |it: &&Wanted| test.file.as_ref().is_none_or(|file| file.starts_with(&it.path));
                let hit: Vec<_> = current.wanted.iter().filter(is_hit).map(|wanted| wanted.id).collect();
                self.unanswered.retain(|id, _| !hit.contains(id));
                // A script may run more files than were wanted.
                if !hit.is_empty() || !matches!(current.naming, Naming::Titles) {
                    self.add_failure(test, failure, current);
                }
            }
            Event::Printed { file, text } => {
                for (_, index) in current.failed_files.iter().filter(|(failed, _)| *failed == file) {
                    self.report.failures[*index].output = detail(Some(&text), DETAIL_LIMIT);
                }
            }
            Event::Problem { reason, fix } => self.note(reason, &fix, &current.wanted),
            Event::Opaque => {
                current.is_opaque = true;
                current.is_done = true;
                let reason = "The command printed no TAP, so it counts as one test.".to_owned();
                self.note(
                    reason,
                    "To count its tests, name its JUnit XML as `report` in the config.",
                    &current.wanted,
                );
            }
            Event::Done => current.is_done = true,
        }
    }

    /// Whether the test was asked for, and no earlier run has counted it.
    fn accept(&mut self, test: &Test, current: &mut Current) -> bool {
        current.running.retain(|running| *running != test.name);
        let mut is_wanted = false;
        for wanted in current.wanted.iter().filter(|wanted| wanted.covers(test, current.naming)) {
            self.unanswered.remove(&wanted.id);
            is_wanted = true;
        }
        let run = self.report.runs.len();
        let key = test.file.clone().map(|file| (file, test.name.clone()));
        is_wanted && key.is_none_or(|key| *self.seen.entry(key).or_insert(run) == run)
    }

    fn add_failure(&mut self, test: Test, failure: Failure, current: &mut Current) {
        self.report.failed += 1;
        if self.report.failures.len() == MOST_FAILURES {
            return;
        }
        let message = without_colour(&failure.message);
        let (expected, actual) = match (failure.expected, failure.actual) {
            (None, None) => comparison(&message).unzip(),
            known => known,
        };
        let written = [failure.trace.as_deref().unwrap_or_default(), &message];
        let mut places = (failure.frames.into_iter())
            .chain(written.into_iter().flat_map(|text| frames(&without_colour(text))))
            .chain(failure.declared)
            .chain(test.file.clone().map(|file| Frame(file, 1, 1)));
        let location = places.find_map(|frame| self.locate(frame, &current.folder));
        current.failed_files.extend(test.file.map(|file| (file, self.report.failures.len())));
        self.report.failures.push(TestFailure {
            name: tidy(&test.name, NAME_LIMIT),
            message: detail(Some(&message), MESSAGE_LIMIT).unwrap_or("Failed without a message.".to_owned()),
            expected: expected.map(|value| tidy(&value, VALUE_LIMIT)),
            actual: actual.map(|value| tidy(&value, VALUE_LIMIT)),
            location,
            trace: detail(failure.trace.as_deref(), DETAIL_LIMIT),
            output: detail(failure.output.as_deref(), DETAIL_LIMIT),
        });
    }

    /// The frame's place, if that is in the workspace's own code.
    fn locate(&self, Frame(path, line, column): Frame, folder: &Path) -> Option<Location> {
        const INSTALLED: [&str; 5] = ["node_modules", "site-packages", "vendor", ".cargo", ".conda"];
        let file = patchbay_files::canonicalize(folder.join(path)).ok().filter(|file| file.is_file())?;
        let is_own = file.strip_prefix(&self.root).ok()?.iter().all(|it| INSTALLED.iter().all(|x| it != *x));
        let file_id = relative(&file, &self.root);
        is_own.then_some(Location { file_id, start_line: line.max(1), start_column: column.max(1) })
    }

    pub fn end(&mut self, ending: Ending, output: &str) {
        let (Some(mut current), Some(run)) = (self.current.take(), self.report.runs.last()) else { return };
        let (runner, running) = (run.runner.clone(), listed(&current.running));
        match ending {
            Ending::TimedOut if running.is_empty() => {
                self.time_out(&format!("The time ran out while {runner} ran in `{}`", run.folder));
            }
            Ending::TimedOut => self.time_out(&format!("The time ran out while {runner} ran {running}")),
            Ending::Exited(status) => {
                let is_success = status.as_ref().is_ok_and(ExitStatus::success);
                if let Some(script) = current.script.as_ref().filter(|_| is_success && !current.has_runner) {
                    let reason =
                        format!("{script} succeeded, but started no runner whose results can be read.");
                    self.note(reason, "Run it in a terminal to see what it does.", &current.wanted);
                } else if current.is_opaque && is_success {
                    self.report.passed += 1;
                } else if !(current.is_done && (is_success || current.has_failure)) {
                    let status = status.map_or_else(|error| error.to_string(), |status| status.to_string());
                    let verb = if current.is_done { "failed" } else { "ended early" };
                    let subject = current.script.as_ref().unwrap_or(&runner);
                    let message = format!("{subject} {verb} ({status}).\n{}", output.trim());
                    let test = Test::named(current.running.pop().unwrap_or(runner));
                    let failure = Failure { message, ..Failure::default() };
                    self.apply(Event::Broke { test, failure }, &mut current);
                }
            }
        }
        self.scripts.extend(current.script.take());
        current.running.clear();
        self.current = Some(current);
    }

    pub fn into_report(mut self, duration: Duration) -> Result<Report, Error> {
        let unanswered: Vec<_> = std::mem::take(&mut self.unanswered).into_values().collect();
        let mut wanted =
            if unanswered.is_empty() { "an empty selection".to_owned() } else { listed(&unanswered) };
        if !self.scripts.is_empty() {
            let scripts = crate::job::distinct(self.scripts.clone());
            wanted += &format!(" among the tests of {}", listed(&scripts));
        }
        if self.done() == 0 && !self.report.timed_out {
            if self.obstacles.is_empty() {
                return Err(Error::NoTests { wanted });
            }
            let joined = |part: fn(&Obstacle) -> &str| {
                crate::job::distinct(self.obstacles.iter().take(MOST_NAMES).map(part)).join(" ")
            };
            return Err(Error::Unavailable { reason: joined(|it| &it.reason), fix: joined(|it| &it.fix) });
        }
        if !unanswered.is_empty() {
            let reason = Error::NoTests { wanted }.to_string();
            self.note(reason, "Check the path and the name.", &[]);
        }
        let problems = self.obstacles.iter().map(|Obstacle { reason, fix, .. }| format!("{reason} {fix}"));
        let duration_ms = duration.as_millis().try_into().unwrap_or(u64::MAX);
        Ok(Report { duration_ms, problems: problems.collect(), ..self.report })
    }
}

fn tidy(text: &str, limit: usize) -> String {
    capped(without_colour(text).trim_start_matches('\n').trim_end(), limit)
}

fn detail(text: Option<&str>, limit: usize) -> Option<String> {
    Some(tidy(text?, limit)).filter(|text| !text.is_empty())
}

fn listed(names: &[String]) -> String {
    let shown: Vec<_> = names.iter().take(MOST_NAMES).map(|name| tidy(name, NAME_LIMIT)).collect();
    match names.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
