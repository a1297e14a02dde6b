//! How a test run's outcome reads.

use std::fmt;

use patchbay_engine_core::render::{Count, joined};
use patchbay_runners::{Report, TestFailure};

use super::Answer;

const FAILURES_SHOWN: usize = 20;

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Report { passed, failed, skipped, duration_ms, failures, runs, timed_out, problems } =
            &self.report;
        if runs.is_empty() {
            f.write_str("no test was run")?;
        } else {
            let counts = [(failed, "failed"), (passed, "passed"), (skipped, "skipped")];
            let counts = counts.iter().filter(|(count, word)| **count > 0 || *word == "passed");
            let mut runners: Vec<_> = runs.iter().map(|run| &run.runner).collect();
            runners.dedup();
            let ending = if *timed_out { ", and then the time ran out" } else { "" };
            write!(
                f,
                "{} in {:.1} s ({}){ending}",
                joined(counts.map(|(count, word)| format!("{count} {word}")), ", "),
                *duration_ms as f64 / 1e3,
                joined(runners, ", ")
            )?;
        }
        self.note.iter().chain(problems).try_for_each(|note| write!(f, "\n{note}"))?;
        let mut groups: Vec<(&TestFailure, usize)> = Vec::new();
        for failure in failures {
            match groups
                .iter_mut()
                .find(|(it, _)| (&it.message, &it.location) == (&failure.message, &failure.location))
            {
                Some((_, count)) => *count += 1,
                None => groups.push((failure, 1)),
            }
        }
        groups.truncate(FAILURES_SHOWN);
        for &(TestFailure { name, message, expected, actual, location, trace, output }, count) in &groups {
            write!(f, "\n{name}")?;
            if count > 1 {
                write!(f, " and {} more like it", count - 1)?;
            }
            location.iter().try_for_each(|it| write!(f, " at {}:{}", it.file_id, it.start_line))?;
            let is_news =
                |value: &&String| !message.contains(*value) || !message.to_lowercase().contains("expected");
            let values = [("expected", expected), ("actual", actual)]
                .map(|(label, value)| value.as_ref().filter(is_news).map(|it| format!("{label}: {it}")));
            let details = [trace, output].into_iter().flatten().filter(|_| self.is_detailed);
            [message]
                .into_iter()
                .chain(values.iter().flatten())
                .chain(details)
                .flat_map(|text| text.lines())
                .filter(|line| !line.trim().is_empty())
                .try_for_each(|line| write!(f, "\n  {line}"))?;
        }
        let more = failed.saturating_sub(groups.iter().map(|(_, count)| count).sum());
        if more > 0 {
            write!(f, "\nand {}; narrow by target", Count(more, "more failure"))?;
        }
        self.inspections.iter().try_for_each(|inspection| write!(f, "\n{inspection}"))
    }
}
