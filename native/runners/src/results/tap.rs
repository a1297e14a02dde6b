//! The Test Anything Protocol. Only the outermost tests count: a subtest's failure fails the test around it.

use crate::{
    event::{Event, Failure, Parser, Test},
    text::{Transcript, pattern},
};

/// Output that is not TAP counts as one test, which the exit status decides.
#[derive(Default)]
pub struct TapOutput {
    planned: Option<usize>,
    seen: usize,
    /// The last test, if it failed. Its explanation follows it.
    failed: Option<Test>,
    /// The lines since the last test.
    detail: Transcript,
    has_bailed_out: bool,
}

impl TapOutput {
    fn flush(&mut self, events: &mut Vec<Event>) {
        let detail = std::mem::take(&mut self.detail);
        if let Some(test) = self.failed.take() {
            events.push(Event::Failed {
                test,
                failure: Failure { message: detail.text().to_owned(), ..Failure::default() },
            });
        }
    }
}

impl Parser for TapOutput {
    fn line(&mut self, line: &str, events: &mut Vec<Event>) {
        let line = line.trim_start_matches('\u{FEFF}');
        let point = pattern!(
            r"^(?:(not )ok\b(?: +\d+)?|ok(?: +\d+| *$| +-))[ -]*(.*?)(?:\s*\B#\s*((?i)skip|todo).*)?$"
        );
        if let Some(found) = point.captures(line) {
            self.flush(events);
            self.seen += 1;
            let name = if found[2].is_empty() { format!("test {}", self.seen) } else { found[2].to_owned() };
            let test = Test::named(name);
            if found.get(3).is_some() {
                events.push(Event::Skipped(test));
            } else if found.get(1).is_some() {
                self.failed = Some(test);
            } else {
                events.push(Event::Passed(test));
            }
        } else if let Some(plan) = pattern!(r"^1\.\.(\d{1,9})\b").captures(line) {
            // A command may print several streams, each with its plan.
            self.flush(events);
            *self.planned.get_or_insert(0) += plan[1].parse().unwrap_or(0);
        } else if line.starts_with("Bail out!") {
            self.has_bailed_out = true;
        } else if line.starts_with("# Subtest") {
            self.flush(events);
        } else if self.failed.is_some() && !matches!(line.trim(), "---" | "...") {
            self.detail.push(line.trim_start_matches('#'));
        }
    }

    fn end(&mut self, was_stopped: bool, events: &mut Vec<Event>) {
        self.flush(events);
        if was_stopped || self.has_bailed_out {
            return;
        }
        if self.seen == 0 && self.planned.is_none() {
            events.push(Event::Opaque);
        } else if self.planned.is_none_or(|planned| planned <= self.seen) {
            events.push(Event::Done);
        }
    }
}
