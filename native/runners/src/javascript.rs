//! Jobs for vitest, jest, mocha and node:test.
//!
//! A package's test script may choose a database, build, or start a server before its runner, so it is
//! run whole, by the package manager. `reporters/hook.cjs` catches the runner wherever the script starts
//! it. Only without such a script is the runner started directly.

mod package;

use std::{
    collections::{BTreeMap, HashMap},
    path::{Path, PathBuf},
};

use serde_json::json;

use self::package::{Package, Runner, installed, package_manager};
use crate::{
    discovery::{Candidate, calls_tests},
    job::{Job, Naming, Plan, SCRATCH, Workspace, batches, distinct, relative},
    report::HOW_TO_CONFIGURE,
    text::{escaped, pattern, read},
    variables::append_options,
};

const SOURCES: [(&str, &str); 7] = [
    ("events.cjs", include_str!("../reporters/events.cjs")),
    ("hook.cjs", include_str!("../reporters/hook.cjs")),
    ("jest.cjs", include_str!("../reporters/jest.cjs")),
    ("jest-filter.cjs", include_str!("../reporters/jest-filter.cjs")),
    ("mocha.cjs", include_str!("../reporters/mocha.cjs")),
    ("node.mjs", include_str!("../reporters/node.mjs")),
    ("vitest.mjs", include_str!("../reporters/vitest.mjs")),
];

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Start {
    /// By one of these scripts of the package.
    Script(Vec<String>),
    Directly(Runner),
}

/// The files that one command runs, each with its runner.
struct Group<'a> {
    folder: &'a Path,
    start: &'a Start,
    members: Vec<(&'a Candidate, Runner)>,
    /// Everything that the script runs is wanted, even tests that it first has to compile.
    is_whole: bool,
}

pub fn plan(workspace: &Workspace, candidates: &[Candidate], plan: &mut Plan) {
    let groups = group(workspace, candidates, plan);
    for ((folder, start, _), members) in &groups {
        let has_nested = groups.keys().any(|(other, ..)| other != folder && other.starts_with(folder));
        let is_all =
            |(it, _): &(&Candidate, Runner)| it.wanted.name.is_none() && folder.starts_with(&it.wanted.path);
        let is_whole = matches!(start, Start::Script(_)) && !has_nested && members.iter().any(is_all);
        let group = Group { folder, start, members: members.clone(), is_whole };
        if let Err((reason, fix)) = add_jobs(workspace, group, plan) {
            plan.obstruct(members.iter().map(|(it, _)| &it.wanted), reason, fix);
        }
    }
}

/// By folder, start, and whether names are wanted: a pattern holds for a whole run.
type Groups<'a> = BTreeMap<(PathBuf, Start, bool), Vec<(&'a Candidate, Runner)>>;

fn group<'a>(workspace: &Workspace, candidates: &'a [Candidate], plan: &mut Plan) -> Groups<'a> {
    let mut packages = HashMap::new();
    let mut choices = HashMap::new();
    let mut groups = Groups::new();
    for candidate in candidates {
        for folder in workspace.folders_above(&candidate.file) {
            packages.entry(folder).or_insert_with(|| Package::read(folder));
        }
        let above: Vec<&Package> =
            workspace.folders_above(&candidate.file).filter_map(|folder| packages[folder].as_ref()).collect();
        let nearest = above.first().map_or(&workspace.root, |package| &package.folder);
        if let Some(Package { folder, fault: Some(fault), .. }) = above.first() {
            let manifest = relative(&folder.join("package.json"), &workspace.root);
            plan.obstruct(
                [&candidate.wanted],
                format!("{manifest} is not valid JSON: {fault}."),
                "Correct it.",
            );
            continue;
        }
        let choice =
            choices.entry(&candidate.file).or_insert_with(|| choose(&candidate.file, &above, nearest));
        let Some((runner, folder)) = choice.clone() else {
            let is_near_tests = relative(&candidate.file, nearest).contains("test");
            if is_test(&candidate.file)
                || is_near_tests && read(&candidate.file).is_some_and(|it| calls_tests(&it))
            {
                let reason = format!(
                    "No known test runner is set up for the package in `{}`.",
                    relative(nearest, &workspace.root)
                );
                plan.obstruct([&candidate.wanted], reason, HOW_TO_CONFIGURE);
            }
            continue;
        };
        // An outer script that sets things up for the packages below it must not be passed over.
        let outer = above.iter().rfind(|package| package.sets_up_for_others);
        let scripted = above.iter().find(|package| !package.test_scripts.is_empty());
        // A config at a monorepo's root holds for the packages that it names, unless one sets up more itself.
        let lister = above.iter().rfind(|package| package.runs_tests_of(nearest, runner));
        let lister = lister.filter(|_| scripted.is_none_or(|package| !package.sets_up));
        let (folder, start) = match outer.or(lister).or(scripted) {
            Some(package) => (package.folder.clone(), Start::Script(package.test_scripts.clone())),
            None => (folder, Start::Directly(runner)),
        };
        groups.entry((folder, start, candidate.wanted.name.is_some())).or_default().push((candidate, runner));
    }
    groups
}

/// Fails with a reason and its fix.
fn add_jobs(workspace: &Workspace, group: Group, plan: &mut Plan) -> Result<(), (String, &'static str)> {
    let place = relative(group.folder, &workspace.root);
    let Some(node) = workspace.program("node") else {
        let reason = format!("The tests in {place} need Node.js, which is not on the PATH.");
        return Err((reason, "Install Node.js 20 or later."));
    };
    // Without this check, `npx` in a script would download the runner.
    let is_installed =
        |(it, runner): &(&Candidate, Runner)| *runner == Runner::Node || runner.script(&it.file).is_some();
    let (_, runner) = group.members[0];
    if !group.members.iter().any(is_installed) {
        let reason = format!("{} is not installed for the package in `{place}`.", runner.name());
        return Err((reason, "Install the project's dependencies."));
    }
    // Names reach the runner on its command line, and so do node:test's files.
    let length = |(it, runner): &(&Candidate, Runner)| {
        let file = if *runner == Runner::Node { it.file.as_os_str().len() } else { 0 };
        file + it.wanted.name.as_deref().map_or(0, |it| escaped(it).len())
    };
    let all = group.members.clone();
    for batch in if group.is_whole { vec![all] } else { batches(all, length) } {
        let mut job = match group.start {
            Start::Script(scripts) => script_job(workspace, group.folder, scripts, runner)?,
            Start::Directly(_) => direct_job(workspace, group.folder, &node, &batch),
        };
        select(&mut job, &group, &batch, &workspace.extras.arguments);
        plan.jobs.push(job);
    }
    Ok(())
}

fn script_job(
    workspace: &Workspace,
    folder: &Path,
    scripts: &[String],
    runner: Runner,
) -> Result<Job, (String, &'static str)> {
    let place = relative(folder, &workspace.root);
    let is_for_tests = |name: &str| pattern!(r"^(tests?|unit|spec|jest|vitest|mocha)\b").is_match(name);
    let Some(script) = scripts.first().filter(|name| scripts.len() == 1 && is_for_tests(name)) else {
        let reason = format!(
            "The package in `{place}` has no `test` script, and its tests may need what `{}` set up.",
            scripts.join("`, `")
        );
        return Err((reason, "Run the right one in a terminal, or add a `test` script."));
    };
    let found =
        [package_manager(folder), "npm"].into_iter().find_map(|it| Some((it, workspace.program(it)?)));
    let Some((manager, program)) = found else {
        let reason = format!(
            "The test script in `{place}` needs {}, which is not on the PATH.",
            package_manager(folder)
        );
        return Err((reason, "Install it."));
    };
    let mut job = Job::new(runner.name(), folder, &program, workspace, Naming::Titles);
    job.show([manager]);
    job.pass_and_show(["run", script]);
    job.script = Some(format!("`{manager} run {script}` in `{place}`"));
    job.named_in_recipes =
        Some(pattern!(r"\b(npm|pnpm|yarn|bun)\s.*\btest\b|\b(vitest|jest|mocha)\b|\s--test\b"));
    job.set("COREPACK_ENABLE_NETWORK", "0");
    job.set("npm_config_update_notifier", "false");
    Ok(job)
}

fn direct_job(workspace: &Workspace, folder: &Path, node: &Path, batch: &[(&Candidate, Runner)]) -> Job {
    let (first, runner) = batch[0];
    let mut job = Job::new(runner.name(), folder, node, workspace, Naming::Titles);
    job.named_in_recipes = Some(pattern!(r"\b(vitest|jest|mocha)\b|\b(node|tsx)\b.*\s--test\b"));
    job.pass(runner.script(&first.file));
    match runner {
        Runner::Vitest => job.show(["vitest", "run"]),
        Runner::Jest | Runner::Mocha => job.show([runner.name()]),
        Runner::Node => {
            job.show(["node"]);
            let is_typed = |(it, _): &(&Candidate, Runner)| {
                it.file.extension().is_some_and(|it| it.to_string_lossy().contains("ts"))
            };
            if batch.iter().any(is_typed) && installed("tsx/package.json", folder).is_some() {
                job.pass_and_show(["--import=tsx"]);
            }
            job.pass_and_show(["--test"]);
        }
    }
    job
}

/// Loads the hook, and tells it what is wanted.
fn select(job: &mut Job, group: &Group, batch: &[(&Candidate, Runner)], arguments: &[String]) {
    let files = distinct(batch.iter().map(|(it, _)| it.file.to_string_lossy()));
    let node_tests = batch.iter().filter(|(_, runner)| *runner == Runner::Node);
    // Runners join titles in different ways, so only the last is matched here.
    let names = batch.iter().filter_map(|(it, _)| it.wanted.name.as_deref()?.rsplit(" > ").next());
    let names = distinct(names.map(escaped)).join("|");
    let pattern = (!names.is_empty()).then(|| format!("(^| )({names})( |$)"));
    let request = json!({
        "files": (!group.is_whole).then_some(files),
        "nodeTests": distinct(node_tests.map(|(it, _)| it.file.to_string_lossy())),
        "pattern": pattern,
        "arguments": arguments,
        "isScripted": job.script.is_some(),
    });
    job.files.extend(SOURCES.map(|(name, source)| (name, source.to_owned())));
    job.files.push(("request.json", request.to_string()));
    append_options(&mut job.environment, "NODE_OPTIONS", &format!("--require \"{SCRATCH}/hook.cjs\""));
    // With this, node:test would take itself for part of a run that started Patchbay.
    job.unset("NODE_TEST_CONTEXT");

    let in_folder = distinct(batch.iter().map(|(it, _)| it.wanted.within(group.folder)));
    let paths = distinct(in_folder.iter().map(|it| relative(&it.path, group.folder)));
    let option = match batch[0].1 {
        Runner::Node => "--test-name-pattern",
        Runner::Mocha => "--grep",
        Runner::Jest | Runner::Vitest => "--testNamePattern",
    };
    let mut shown = Vec::from_iter(pattern.map(|pattern| format!("{option}={pattern}")));
    shown.extend(paths.into_iter().filter(|path| path != "."));
    shown.extend_from_slice(arguments);
    if job.script.is_some() && !shown.is_empty() {
        job.show(["--"]);
    }
    job.show(shown);
    job.wanted = match group.is_whole {
        true => in_folder,
        false => batch.iter().map(|(it, _)| it.wanted.at(&it.file)).collect(),
    };
}

fn is_test(file: &Path) -> bool {
    pattern!(r"[._-](test|spec)\.\w+$").is_match(&file.to_string_lossy())
}

/// The file's runner and where it runs: by what it imports, else by the nearest package that names one.
fn choose(file: &Path, above: &[&Package], nearest: &Path) -> Option<(Runner, PathBuf)> {
    let source = read(file).unwrap_or_default();
    let import = pattern!(
        r#"(?m)^(?:(?:import\b[^"'`]*|\} from )|(?:const|let|var|\})[^"'`\n]*require\()["'](node:test|vitest|@jest/globals)["']"#
    );
    let imported = import.captures(&source).map(|found| match &found[1] {
        "node:test" => Runner::Node,
        "vitest" => Runner::Vitest,
        _ => Runner::Jest,
    });
    let declared = above.iter().find_map(|package| {
        let runner = *package.runners.iter().find(|runner| imported.is_none_or(|it| it == **runner))?;
        // A package may only depend on the runner, whose config is further up.
        let configured = above.iter().find(|package| package.configs.contains_key(&runner));
        Some((runner, configured.unwrap_or(package).folder.clone()))
    });
    let is_near_tests = imported.is_some() || relative(file, nearest).contains("test");
    let is_helper = || !(is_test(file) || is_near_tests && calls_tests(&source));
    let chosen = declared.or_else(|| Some((imported?, nearest.to_owned())))?;
    // Node runs whatever it is given, and calls it a test.
    (chosen.0 != Runner::Node || !is_helper()).then_some(chosen)
}
