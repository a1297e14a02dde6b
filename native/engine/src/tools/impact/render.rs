//! How the impact of a change reads.

use std::{collections::BTreeSet, fmt};

use patchbay_engine_core::render::{ByFile, Heading, Word, joined};
use patchbay_index::query::{Gap, GapReason, Reference, Symbol};

use super::{Answer, Caller, Changed, Removed, SHOWN, TestFile};

const GAPS_SHOWN: usize = 5;

impl fmt::Display for Changed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let heading = Heading(&self.symbol);
        match (self.change, &self.signature_before) {
            (_, Some(before)) => {
                write!(f, "changed {heading}, its signature\n  - {before}\n  + {}", self.symbol.signature)
            }
            (Some("added"), _) => write!(f, "added {heading}"),
            (Some(_), _) => {
                write!(f, "changed {heading}, its body")?;
                self.lines.iter().try_for_each(|line| write!(f, "\n  {line}"))
            }
            (None, _) => write!(f, "changed {heading}"),
        }
    }
}

fn write_symbols(f: &mut fmt::Formatter<'_>, label: &str, symbols: &[Symbol], total: usize) -> fmt::Result {
    symbols.iter().take(SHOWN).try_for_each(|symbol| write!(f, "\n{label} {}", Heading(symbol)))?;
    if total > SHOWN { write!(f, "\n{label} {} more", total - SHOWN) } else { Ok(()) }
}

fn some_of<T: fmt::Display>(items: &[T]) -> String {
    let more = items.len().checked_sub(SHOWN).filter(|&more| more > 0).map(|more| format!("and {more} more"));
    joined(items.iter().take(SHOWN).map(T::to_string).chain(more), ", ")
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.changed[..] {
            [] if self.risk.reasons.is_empty() => f.write_str("no indexed code has changed")?,
            _ => write!(f, "risk {}: {}", Word(self.risk.level), self.risk.reasons.join("; "))?,
        }
        self.note.iter().try_for_each(|note| write!(f, "\n{note}"))?;
        // What was renamed or moved is told with what was removed.
        let is_untold = |changed: &&Changed| {
            let mut successors = self.removed.iter().take(SHOWN).flat_map(|it| &it.successor);
            successors.all(|it| it.stable_id != changed.symbol.stable_id)
        };
        self.changed.iter().take(SHOWN).filter(is_untold).try_for_each(|changed| write!(f, "\n{changed}"))?;
        if self.changed_total > SHOWN {
            write!(f, "\nchanged {} more, which the JSON answer lists", self.changed_total - SHOWN)?;
        }
        for Removed { symbol, successor, references, total } in self.removed.iter().take(SHOWN) {
            match successor {
                Some(new) => write_succession(f, symbol, new)?,
                None => write!(f, "\nremoved {}", Heading(symbol))?,
            }
            for Reference { location, text, .. } in references {
                write!(f, "\n  {}:{} {text}", location.file_id, location.start_line)?;
            }
            if *total > references.len() {
                write!(f, "\n  and {} more", total - references.len())?;
            }
        }
        if self.removed_total > SHOWN {
            write!(f, "\nremoved {} more", self.removed_total - SHOWN)?;
        }
        if !self.other_files.is_empty() {
            write!(f, "\nalso changed, not analysed: {}", some_of(&self.other_files))?;
        }
        write_symbols(f, "overrides", &self.overridden, self.overridden_total)?;
        write_symbols(f, "overridden or extended by", &self.overrides, self.overrides_total)?;
        // In a diff, the importers of a file whose top level changed would bury the calls.
        let (importers, callers): (Vec<_>, Vec<_>) = self.callers.iter().partition(|caller| {
            caller.changed_too.is_some() && caller.references.iter().all(|it| it.kind.is_import())
        });
        for group in callers.chunk_by(|a, b| (a.distance, a.possible) == (b.distance, b.possible)) {
            write_group(f, group)?;
        }
        if !importers.is_empty() {
            let files: Vec<_> = importers.iter().map(|it| &it.symbol.location.file_id).collect();
            write!(f, "\nimport a file whose top level changed: {}", some_of(&files))?;
        }
        self.page.fmt(f)?;
        self.mentions.write(f, self.total == 0)?;
        write_gaps(f, &self.gaps)?;
        write_tests(f, &self.tests)
    }
}

fn write_succession(f: &mut fmt::Formatter<'_>, old: &Symbol, new: &Symbol) -> fmt::Result {
    let verb = if old.name == new.name { "moved" } else { "renamed" };
    write!(f, "\n{verb} {} to {}", Heading(old), Heading(new))?;
    if old.signature.replacen(&old.name, &new.name, 1) != new.signature {
        write!(f, ", and its signature changed\n  - {}\n  + {}", old.signature, new.signature)?;
    }
    Ok(())
}

fn write_tests(f: &mut fmt::Formatter<'_>, files: &[TestFile]) -> fmt::Result {
    let (helpers, files): (Vec<_>, Vec<_>) = files.iter().partition(|file| file.is_helper);
    if !files.is_empty() {
        f.write_str("\ntests to run:")?;
    }
    for file in files.iter().take(SHOWN) {
        let doubt = if file.possible { " (possible)" } else { "" };
        let separator = if file.tests.is_empty() { "" } else { ": " };
        write!(f, "\n  {}{doubt}{separator}{}", file.file_id, some_of(&file.tests))?;
    }
    if files.len() > SHOWN {
        write!(f, "\n  and {} more files", files.len() - SHOWN)?;
    }
    if !helpers.is_empty() {
        let paths: Vec<_> = helpers.iter().map(|file| &file.file_id).collect();
        write!(f, "\ntests' helpers that reach it: {}", some_of(&paths))?;
    }
    Ok(())
}

fn write_gaps(f: &mut fmt::Formatter<'_>, gaps: &[Gap]) -> fmt::Result {
    // The answer has these already, as changed files and as mentions.
    let is_told = |gap: &Gap| match gap.reason {
        GapReason::NotCode | GapReason::Prose => true,
        GapReason::Mentioned => gap.distance == 0,
        _ => false,
    };
    // One example for each symbol and reason is enough.
    let mut seen = BTreeSet::new();
    let mut is_new = |gap: &Gap| gap.symbol.clone().is_none_or(|symbol| seen.insert((gap.reason, symbol)));
    let untold: Vec<_> = gaps.iter().filter(|gap| !is_told(gap) && is_new(gap)).collect();
    if !untold.is_empty() {
        write!(f, "\nnot followed: {}", joined(untold.iter().take(GAPS_SHOWN), "; "))?;
    }
    if untold.len() > GAPS_SHOWN { f.write_str("; and more") } else { Ok(()) }
}

/// Direct uses are shown with their code, since those are the lines to edit. Further ones by name.
fn write_group(f: &mut fmt::Formatter<'_>, group: &[&Caller]) -> fmt::Result {
    write!(f, "\ndistance {}{}:", group[0].distance, if group[0].possible { ", possible" } else { "" })?;
    if group[0].distance > 1 {
        return group.chunk_by(|a, b| a.symbol.location.file_id == b.symbol.location.file_id).try_for_each(
            |callers| {
                write!(
                    f,
                    "\n{}: {}",
                    callers[0].symbol.location.file_id,
                    joined(callers.iter().map(|it| &it.symbol.qualified_name), ", ")
                )
            },
        );
    }
    let mut files = ByFile::default();
    for caller in group {
        for (index, reference) in caller.references.iter().enumerate() {
            files.row(f, &reference.location.file_id)?;
            let container = if index == 0 && !reference.container.is_empty() {
                format!(" in {}", reference.container)
            } else {
                String::new()
            };
            let mark = match caller.changed_too.filter(|_| index == 0) {
                Some(true) => " (changed too)",
                Some(false) => " (not changed)",
                None => "",
            };
            write!(f, "{}{container}{mark}: {}", reference.location.start_line, reference.text)?;
        }
        if caller.references_total > caller.references.len() {
            write!(f, "\n  and {} more there", caller.references_total - caller.references.len())?;
        }
    }
    Ok(())
}
