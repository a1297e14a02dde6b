//! Jobs for vitest, jest and node:test.

mod package;

use std::{
    collections::{BTreeMap, HashMap},
    fs,
    path::{Path, PathBuf},
};

use serde_json::json;

use self::package::{Package, Runner, installed};
use crate::{
    discovery::Candidate,
    job::{Job, Naming, Plan, SCRATCH, Workspace, batches, distinct, relative},
    text::{escaped, pattern},
};

const EVENTS: &str = include_str!("../reporters/events.cjs");

pub fn plan(workspace: &Workspace, candidates: &[Candidate], plan: &mut Plan) {
    let (mut packages, mut choices) = (HashMap::new(), HashMap::new());
    let mut groups: BTreeMap<_, Vec<&Candidate>> = BTreeMap::new();
    for candidate in candidates {
        for folder in workspace.folders_above(&candidate.file) {
            packages.entry(folder).or_insert_with(|| Package::read(folder));
        }
        let above: Vec<&Package> =
            workspace.folders_above(&candidate.file).filter_map(|folder| packages[folder].as_ref()).collect();
        let nearest = above.first().map_or(&workspace.root, |package| &package.folder);
        let choice =
            choices.entry(&candidate.file).or_insert_with(|| choose(&candidate.file, &above, nearest));
        match choice.clone() {
            Some((runner, folder)) => {
                // A pattern holds for a whole run, so files that run in full go apart.
                groups.entry((folder, runner, candidate.wanted.name.is_some())).or_default().push(candidate);
            }
            None if is_test(&candidate.file) => {
                let reason = format!(
                    "No known test runner is set up for the package in `{}`.",
                    relative(nearest, &workspace.root)
                );
                plan.obstruct([&candidate.wanted], reason, "Use vitest, jest or node:test.");
            }
            None => {}
        }
    }

    let node = workspace.program("node");
    for ((folder, runner, _), candidates) in groups {
        let place = relative(&folder, &workspace.root);
        let wanted = candidates.iter().map(|candidate| &candidate.wanted);
        let Some(node) = &node else {
            let reason = format!("The tests in {place} need Node.js, which is not on the PATH.");
            plan.obstruct(wanted, reason, "Install Node.js 20 or later.");
            continue;
        };
        let script = runner.script(&folder);
        if script.is_none() && runner != Runner::Node {
            let reason = format!("{} is not installed for {place}.", runner.name());
            plan.obstruct(wanted, reason, "Install the project's dependencies, as with `npm install`.");
            continue;
        }
        let length = |it: &&Candidate| {
            escaped(&it.file.to_string_lossy()).len()
                + it.wanted.name.as_deref().map_or(0, |it| escaped(it).len())
        };
        for batch in batches(candidates, length) {
            let mut job = Job::new(runner.name(), &folder, node, workspace, Naming::Titles);
            describe(&mut job, runner, script.as_deref(), &batch);
            plan.jobs.push(job);
        }
    }
}

fn is_test(file: &Path) -> bool {
    pattern!(r"[._-](test|spec)\.\w+$").is_match(&file.to_string_lossy())
}

/// The file's runner and where it runs: by what it imports, else by the nearest package that names one.
fn choose(file: &Path, above: &[&Package], nearest: &Path) -> Option<(Runner, PathBuf)> {
    let source = fs::read(file).unwrap_or_default();
    let import = pattern!(
        r#"(?m)^(?:(?:import\b[^"'`]*|\} from )|(?:const|let|var|\})[^"'`\n]*require\()["'](node:test|vitest|@jest/globals)["']"#
    );
    let imported = import.captures(&String::from_utf8_lossy(&source)).map(|found| match &found[1] {
        "node:test" => Runner::Node,
        "vitest" => Runner::Vitest,
        _ => Runner::Jest,
    });
    let declared = above.iter().find_map(|package| {
        let runner = package.runners.iter().find(|runner| imported.is_none_or(|it| it == **runner))?;
        Some((*runner, package.folder.clone()))
    });
    let is_near_tests = imported.is_some() || relative(file, nearest).contains("test");
    let is_helper = || !(is_test(file) || is_near_tests && calls_tests(&source));
    let chosen = declared.or_else(|| Some((imported?, nearest.to_owned())))?;
    // Node runs whatever it is given, and calls it a test.
    (chosen.0 != Runner::Node || !is_helper()).then_some(chosen)
}

pub fn calls_tests(source: &[u8]) -> bool {
    pattern!(r"(?m)^\s*(?:await |void )?(?:test|it|describe|suite)(?:\.\w+)?\(")
        .is_match(&String::from_utf8_lossy(source))
}

fn describe(job: &mut Job, runner: Runner, script: Option<&Path>, batch: &[&Candidate]) {
    let folder = job.folder.clone();
    let files = distinct(batch.iter().map(|candidate| candidate.file.as_path()));
    let paths = distinct(batch.iter().map(|it| relative(&it.wanted.within(&folder).path, &folder)));
    let paths = paths.into_iter().filter(|path| path != ".");
    // Runners join titles in different ways, so only the last is matched here.
    let names = batch.iter().filter_map(|it| it.wanted.name.as_deref()?.rsplit(" > ").next());
    let names = distinct(names.map(escaped)).join("|");
    let pattern = (!names.is_empty()).then(|| format!("(^| )({names})( |$)"));
    let options = Package::read(&folder).map(|package| package.options(runner)).unwrap_or_default();

    job.wanted = batch.iter().map(|candidate| candidate.wanted.at(&candidate.file)).collect();
    job.files.push(("events.cjs", EVENTS.to_owned()));
    // With this, node:test would take itself for part of a run that started Patchbay.
    job.unset("NODE_TEST_CONTEXT");
    for (name, value) in &options.variables {
        job.set(name, value);
    }
    job.pass(&options.node);
    match runner {
        Runner::Vitest => {
            job.files.push(("vitest.mjs", include_str!("../reporters/vitest.mjs").to_owned()));
            job.pass(script);
            job.show(["vitest"]);
            job.pass_and_show(["run"]);
            job.pass(files.iter().map(|file| file.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")));
            job.show(paths);
            job.pass([&format!("--reporter={SCRATCH}/vitest.mjs"), "--passWithNoTests", "--no-cache"]);
        }
        Runner::Jest => {
            job.files.push(("jest.cjs", include_str!("../reporters/jest.cjs").to_owned()));
            job.pass(script);
            job.show(["jest"]);
            let slashed = |file: &&Path| file.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
            job.pass(files.iter().map(|file| escaped(&slashed(file)) + "$"));
            job.show(paths);
            job.pass([&format!("--reporters={SCRATCH}/jest.cjs"), "--passWithNoTests", "--forceExit"]);
            job.pass(["--testLocationInResults", "--verbose=false", "--watchman=false"]);
        }
        Runner::Node => {
            job.show(["node"]);
            job.show(&options.node);
            let is_typed =
                |file: &&Path| file.extension().is_some_and(|it| it.to_string_lossy().contains("ts"));
            let has_loader =
                options.node.iter().any(|it| pattern!("tsx|ts-node|loader|-types|register").is_match(it));
            if !has_loader && files.iter().any(is_typed) && installed("tsx/package.json", &folder).is_some() {
                job.pass_and_show(["--import=tsx"]);
            }
            let files: Vec<_> = files.iter().map(|file| relative(file, &folder)).collect();
            job.files.push(("node.mjs", include_str!("../reporters/node.mjs").to_owned()));
            job.files.push(("request.json", json!({ "files": files, "pattern": pattern }).to_string()));
            job.pass([format!("{SCRATCH}/node.mjs")]);
            job.show(["--test"]);
            job.show(pattern.map(|pattern| format!("--test-name-pattern={pattern}")));
            return job.show(files);
        }
    }
    job.pass_and_show(options.runner);
    job.pass_and_show(pattern.map(|pattern| format!("--testNamePattern={pattern}")));
}
