//! Which tests a caller means. What cannot be followed runs more tests, never none.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::ControlFlow,
    path::{Path, PathBuf},
};

use patchbay_engine_core::{
    failures,
    render::{Count, joined},
};
use patchbay_index::{
    DefRef, Query,
    query::{Bounds, Change, Gap, GapReason},
};
use patchbay_runners::{HOW_TO_CONFIGURE, Selection, command_for, has_no_runner, projects_touched_by};
use patchbay_tool::{ErrorCode, Failure};

use super::configured_commands;
use crate::tools::{Context, git};

const FOLDERS_SHOWN: usize = 5;

pub(super) struct Choice {
    pub selections: Vec<Selection>,
    /// How they were chosen, where that is not plain.
    pub note: Option<String>,
}

impl Choice {
    pub fn exactly(selection: Selection) -> Self {
        Self { selections: vec![selection], note: None }
    }
}

/// The tests that are known to reach something, and the places past which that could not be followed.
struct Reach {
    selections: Vec<Selection>,
    gaps: Vec<Gap>,
    /// Changed documents that no code names.
    unused_prose: Vec<String>,
    /// The files of the code whose tests are wanted.
    origins: Vec<String>,
    what: String,
}

/// What a `target` argument names.
pub(in crate::tools) enum TestTarget {
    Tests(Selection),
    CodeUnderTest(DefRef),
}

pub(in crate::tools) fn selection(query: &mut Query, def: DefRef) -> Selection {
    let anchor = query.anchor(def);
    Selection {
        path: anchor.path.to_owned(),
        tests: Vec::from_iter(anchor.id.is_some().then(|| query.qualified_name(def))),
    }
}

pub(super) async fn of_target(context: Context<'_>, target: String) -> Result<Choice, Failure> {
    let root = context.root.to_owned();
    let choose = move |query: &mut Query| match resolve_target(query, &root, &target)? {
        TestTarget::Tests(selection) => Ok(ControlFlow::Break(selection)),
        TestTarget::CodeUnderTest(def) => Ok(ControlFlow::Continue(reach_of_symbol(query, def, &target))),
    };
    match context.query(choose).await? {
        ControlFlow::Break(selection) => Ok(Choice::exactly(selection)),
        ControlFlow::Continue(reach) => widen(context, reach).await,
    }
}

pub(super) async fn of_changes(context: Context<'_>) -> Result<Choice, Failure> {
    let changes = git::uncommitted_changes(context).await?;
    if changes.is_empty() {
        return Ok(Choice { selections: Vec::new(), note: Some("no file differs from HEAD".to_owned()) });
    }
    let commands = configured_commands(context);
    let is_untestable =
        |path: &&String| has_no_runner(Path::new(path)) && command_for(&commands, Path::new(path)).is_none();
    let untestable: Vec<_> = changes.keys().filter(is_untestable).take(FOLDERS_SHOWN).collect();
    if !untestable.is_empty() {
        let message = format!("Patchbay has no test runner for {}", joined(untestable, ", "));
        return Err(Failure::new(ErrorCode::ServerUnavailable, message)
            .fix(HOW_TO_CONFIGURE)
            .fix("Or run those tests in a terminal, and give a `target` for any others."));
    }
    let reach = context.query(move |query| {
        let origins = changes.keys().cloned().collect();
        Ok(reach_of(query, Change::Files(&changes), origins, "the changes".to_owned()))
    });
    widen(context, reach.await?).await
}

/// The longest start of `target` that is a path, and the name after it. A path may have a `#` of its own.
fn path_and_test(root: &Path, target: &str) -> Option<(PathBuf, Option<String>)> {
    let titles = target.rmatch_indices('#').map(|(at, _)| (&target[..at], Some(target[at + 1..].to_owned())));
    let names = target.split_once("::").map(|(path, names)| (path, Some(names.replace("::", "."))));
    let mut readings = [(target, None)].into_iter().chain(titles).chain(names);
    readings.find_map(|(path, test)| Some((root.join(path).canonicalize().ok()?, test)))
}

pub(in crate::tools) fn resolve_target(
    query: &mut Query,
    root: &Path,
    target: &str,
) -> Result<TestTarget, Failure> {
    if let Some((place, test)) = path_and_test(root, target) {
        let outside = || Failure::invalid_argument("target", "it lies outside the workspace");
        let inside =
            place.strip_prefix(root.canonicalize().map_err(|_| outside())?).map_err(|_| outside())?;
        let path = inside.to_string_lossy().replace('\\', "/");
        let is_code_under_test = test.is_none()
            && query
                .locate(&path)
                .is_ok_and(|file| query.anchor(file).path == path && !query.has_tests(file));
        if !is_code_under_test {
            return Ok(TestTarget::Tests(Selection { path, tests: Vec::from_iter(test) }));
        }
    }
    // A case of a parametrised test is printed as `test[case]`, but a path may be `app/[id]/page.ts`.
    let def = match target.split_once('[') {
        Some((test, _)) if target.ends_with(']') => failures::locate_in_place(query, test)?,
        _ => failures::locate_in_place(query, target)?,
    };
    if query.is_test(def) {
        return Ok(TestTarget::Tests(selection(query, def)));
    }
    Ok(TestTarget::CodeUnderTest(def))
}

fn reach_of_symbol(query: &mut Query, def: DefRef, target: &str) -> Reach {
    let defs = if query.anchor(def).id.is_some() {
        [vec![def], query.members(def)].concat()
    } else {
        query.symbols_in(def)
    };
    let origins = vec![query.anchor(def).path.to_owned()];
    reach_of(query, Change::Symbols(defs), origins, format!("`{target}`, which is not a test"))
}

fn reach_of(query: &mut Query, change: Change, origins: Vec<String>, what: String) -> Reach {
    let effects = query.effects(change, Bounds::at_depth(1));
    // `None` is the whole file: a fixture or a `setUp` reaches tests that never name it.
    let mut files: BTreeMap<String, Option<Vec<String>>> = BTreeMap::new();
    for def in effects.tests.iter().map(|test| test.def) {
        let path = query.anchor(def).path;
        if let Some(folder) = patchbay_runners::folder_set_up_by(path) {
            files.insert(folder.to_owned(), None);
        } else if query.is_test_case(def) {
            files
                .entry(path.to_owned())
                .or_insert(Some(Vec::new()))
                .iter_mut()
                .for_each(|tests| tests.push(query.qualified_name(def)));
        } else if query.has_tests(def) {
            files.insert(path.to_owned(), None);
        }
    }
    let (unused_prose, gaps): (Vec<_>, Vec<_>) = effects
        .gaps
        .into_iter()
        .filter(|gap| gap.reason != GapReason::Unnamed || files.is_empty())
        .partition(|gap| gap.reason == GapReason::Prose && !query.may_read_prose(&gap.file_id));
    let selections =
        files.into_iter().map(|(path, tests)| Selection { path, tests: tests.unwrap_or_default() });
    Reach {
        selections: selections.collect(),
        gaps,
        unused_prose: unused_prose.into_iter().map(|gap| gap.file_id).collect(),
        origins,
        what,
    }
}

/// Adds the whole of each project that has a gap.
async fn widen(context: Context<'_>, reach: Reach) -> Result<Choice, Failure> {
    let Reach { mut selections, gaps, unused_prose, origins, what } = reach;
    // The index cannot know what a configured command takes for a test.
    let commands = configured_commands(context);
    let used = origins.iter().filter(|path| !unused_prose.contains(path));
    let configured: BTreeSet<_> = used
        .filter_map(|path| command_for(&commands, Path::new(path)))
        .map(|command| command.folder.to_string_lossy().replace('\\', "/"))
        .collect();
    let mut note = match (gaps.first(), selections.len()) {
        (None, 0) if !configured.is_empty() => format!("every test of the configured command for {what}"),
        (None, 0) => format!("no test reaches {what}"),
        (None, count) => format!("tests in {} reach {what}", Count(count, "file")),
        (Some(gap), _) => {
            let root = context.root.to_owned();
            let files: Vec<_> = gaps.iter().map(|gap| gap.file_id.clone()).collect();
            let folders = tokio::task::spawn_blocking(move || projects_touched_by(&root, &files))
                .await
                .map_err(|error| {
                    Failure::new(ErrorCode::Internal, format!("looking for projects failed: {error}"))
                })?;
            let note = match folders.len() {
                _ if folders.iter().any(String::is_empty) => format!("every test, since {gap}"),
                1..=FOLDERS_SHOWN => format!("every test in {}, since {gap}", folders.join(", ")),
                count => format!("every test in {count} projects, since {gap}"),
            };
            selections.extend(folders.into_iter().map(|path| Selection { path, tests: Vec::new() }));
            note
        }
    };
    selections.extend(configured.into_iter().map(|path| Selection { path, tests: Vec::new() }));
    if !unused_prose.is_empty() {
        note += &format!("; no code names {}", joined(unused_prose.iter().take(FOLDERS_SHOWN), ", "));
    }
    Ok(Choice { selections, note: Some(note) })
}
