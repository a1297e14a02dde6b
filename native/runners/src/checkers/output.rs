//! Reads the errors that compilers print, one to a line.

use std::path::Path;

use crate::job::relative;
use crate::text::{pattern, without_colour};

#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    /// From the workspace's root.
    pub path: String,
    pub line: u32,
    pub column: u32,
    pub message: String,
    pub checker: &'static str,
}

/// The checker ran in `folder`. Errors in files outside `root` are left out.
pub fn read(checker: &'static str, printed: &str, folder: &Path, root: &Path) -> Vec<Problem> {
    // `a.ts(1,2): `, `a.go:1:2: `, `a.py:1:2 - `, `A.java:[1,2] ` and `A.java:1: `.
    let place = pattern!(r"^(?:\[ERROR\] |\s*)(.+?\.\w+)(?:\(|:\[?)(\d+)(?:[,:](\d+))?[)\]]?(?::| -)? (.*)$");
    let mut problems = Vec::new();
    for line in printed.lines().map(without_colour) {
        let Some(parts) = place.captures(&line) else { continue };
        // Go and Maven print errors alone, and the others say which lines are errors.
        let message = match parts[4].strip_prefix("error") {
            Some(rest) => rest.trim_start_matches([':', ' ']),
            None if checker == "go" || line.starts_with("[ERROR]") => &parts[4],
            None => continue,
        };
        let Some(file) =
            patchbay_files::canonicalize(folder.join(&parts[1])).ok().filter(|it| it.starts_with(root))
        else {
            continue;
        };
        let number = |index| parts.get(index).and_then(|it| it.as_str().parse().ok()).unwrap_or(1);
        let message = format!("{:.500}", message.replace(&*root.to_string_lossy(), "."));
        problems.push(Problem {
            path: relative(&file, root),
            line: number(2),
            column: number(3),
            message,
            checker,
        });
    }
    problems.sort_by(|a, b| {
        (&a.path, a.line, a.column, &a.message).cmp(&(&b.path, b.line, b.column, &b.message))
    });
    problems.dedup();
    problems
}

/// Lines shift and files move, so an error counts as old if a file of its name had one with its words.
pub fn new_ones(mut problems: Vec<Problem>, old: Vec<Problem>) -> Vec<Problem> {
    let key = |it: &Problem| (it.path.rsplit('/').next().unwrap_or_default().to_owned(), it.message.clone());
    let mut counts = std::collections::HashMap::<_, usize>::new();
    old.iter().for_each(|it| *counts.entry(key(it)).or_default() += 1);
    problems.retain(|it| match counts.get_mut(&key(it)) {
        Some(count @ 1..) => {
            *count -= 1;
            false
        }
        _ => true,
    });
    problems
}
