//! Turns what an agent writes for a debugger into files, lines and tests.

use std::path::Path;

use patchbay_debugger::is_installed;
use patchbay_engine_core::{denials, failures};
use patchbay_index::Query;
use patchbay_tool::{
    Effect, Failure, Tool, Toolset,
    debugging::{Breakpoint, LOCATE_TOOL, Located, Target},
};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    Context, Run,
    tests::{TestTarget, resolve_target},
};

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Locate {
    target: Option<String>,
    /// With arguments, a target that is no test may be a command.
    #[serde(default)]
    has_args: bool,
    #[serde(default)]
    breakpoints: Vec<String>,
}

impl Tool for Locate {
    const NAME: &str = LOCATE_TOOL;
    const DESCRIPTION: &str =
        "The files, lines and tests that the arguments of `debug` stand for. That tool calls it.";
    const TOOLSET: Toolset = Toolset::Admin;
    const EFFECT: Effect = Effect::ReadOnly;
    type Answer = Located;
}

impl Run for Locate {
    async fn run(self, context: Context<'_>) -> Result<Located, Failure> {
        let root = context.root.to_owned();
        let locate = move |query: &mut Query| {
            let resolve = |written: String| match target(query, &root, written.trim()) {
                Err(_) if self.has_args && !written.contains([' ', '#', ':']) => Ok(Target::Program(written)),
                outcome => outcome,
            };
            Ok(Located {
                target: self.target.map(resolve).transpose()?,
                breakpoints: breakpoints(query, &root, "breakpoints", &self.breakpoints)?,
            })
        };
        context.query(locate).await
    }
}

fn target(query: &mut Query, root: &Path, written: &str) -> Result<Target, Failure> {
    let is_file = root.join(written).is_file();
    match resolve_target(query, root, written)? {
        // A file that is not source, such as an executable, holds no tests.
        TestTarget::Tests(selection) if is_file && query.locate_file(written).is_err() => {
            Ok(Target::Program(selection.path))
        }
        TestTarget::Tests(selection) => Ok(Target::Tests { path: selection.path, names: selection.tests }),
        TestTarget::CodeUnderTest(def) => {
            if is_file || query.qualified_name(def) == "main" {
                return Ok(Target::Program(query.anchor(def).path.to_owned()));
            }
            Err(Failure::invalid_argument("target", format!("`{written}` is neither a test nor a program"))
                .fix("Give it as a breakpoint, and as the target a test that reaches it; analyze_impact names those."))
        }
    }
}

/// Each is `path:line` or a function, and may end in `if CONDITION`.
pub(super) fn breakpoints(
    query: &mut Query,
    root: &Path,
    argument: &str,
    written: &[String],
) -> Result<Vec<Breakpoint>, Failure> {
    let mut found: Vec<Breakpoint> = Vec::new();
    for text in written {
        let (place, condition) = match text.split_once(" if ") {
            Some((place, condition)) => (place.trim(), Some(condition.trim().to_owned())),
            None => (text.trim(), None),
        };
        let mut column = None;
        let (path, line) =
            match place.rsplit_once(':').and_then(|(path, line)| Some((path, line.parse().ok()?))) {
                Some((path, line)) => line_in_file(query, root, argument, path, line)?,
                None => {
                    let def = failures::locate_in_place(query, place)?;
                    let start = query.first_statement(def).ok_or_else(|| {
                        Failure::invalid_argument(argument, format!("`{place}` is not a function"))
                            .fix("Give `path:line`.")
                    })?;
                    column = start.1;
                    (query.anchor(def).path.to_owned(), start.0)
                }
            };
        if query.is_denied(&path) {
            return Err(denials::refusal_to_read(query, &path));
        }
        let breakpoint = Breakpoint { path, line, column, condition };
        found.retain(|it| !it.is_at(&breakpoint));
        found.push(breakpoint);
    }
    Ok(found)
}

fn line_in_file(
    query: &mut Query,
    root: &Path,
    argument: &str,
    written: &str,
    line: u32,
) -> Result<(String, u32), Failure> {
    // An installed package is not indexed, and can be stopped in all the same.
    let place = root.join(written);
    if place.is_file() && is_installed(&place) && place.iter().all(|part| part != "..") {
        let path = place.strip_prefix(root).unwrap_or(&place).to_string_lossy().replace('\\', "/");
        return Ok((path, line.max(1)));
    }
    let file = query.locate_file(written).map_err(|_| {
        Failure::invalid_argument(argument, format!("`{written}` matches no source file, or more than one"))
            .fix("Give its path from the workspace's root.")
    })?;
    let path = query.anchor(file).path.to_owned();
    match query.code_line_from(file, line.max(1)) {
        Some(line) => Ok((path, line)),
        None => {
            Err(Failure::invalid_argument(argument, format!("{path} has no code at or after line {line}")))
        }
    }
}
