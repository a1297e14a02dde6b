//! Jobs for `go test`.

mod declarations;
pub mod output;

use std::{collections::BTreeMap, path::Path};

use self::{declarations::declared_in, output::GoOutput};
use crate::{
    discovery::Candidate,
    job::{Job, Naming, Plan, Wanted, Workspace, batches, distinct, relative},
    text::{escaped, pattern, read},
};

/// A request, as a pattern of packages and the names of tests.
struct Target {
    wanted: Wanted,
    packages: String,
    tests: Option<Vec<String>>,
}

pub fn plan(workspace: &Workspace, candidates: &[Candidate], plan: &mut Plan) {
    let mut modules: BTreeMap<&Path, Vec<Wanted>> = BTreeMap::new();
    for Candidate { file, wanted } in candidates {
        // The module may begin above a workspace that is one of its folders.
        match file.ancestors().skip(1).find(|folder| folder.join("go.mod").is_file()) {
            Some(module) => modules.entry(module).or_default().push(wanted.within(module)),
            None => {
                plan.obstruct([wanted], "The Go tests are in no module.".to_owned(), "Run `go mod init`.")
            }
        }
    }
    for (module, wanted) in modules {
        let Some(go) = workspace.program("go") else {
            plan.obstruct(&wanted, "go is not on the PATH.".to_owned(), "Install Go.");
            continue;
        };
        let folder = if module.starts_with(&workspace.root) { module } else { &workspace.root };
        let targets: Vec<_> =
            distinct(wanted).into_iter().filter_map(|wanted| target(wanted, folder)).collect();
        let in_full: Vec<_> =
            targets.iter().filter(|it| it.tests.is_none()).map(|it| it.packages.clone()).collect();
        let targets = targets
            .into_iter()
            .map(|it| Target { tests: it.tests.filter(|_| !in_full.contains(&it.packages)), ..it });
        let (filtered, whole): (Vec<_>, Vec<_>) = targets.partition(|target| target.tests.is_some());
        let length = |it: &Target| {
            it.packages.len() + it.tests.iter().flatten().map(|name| escaped(name).len() + 8).sum::<usize>()
        };
        for batch in [whole, filtered].into_iter().flat_map(|targets| batches(targets, length)) {
            let mut job = Job::new("go", folder, &go, workspace, Naming::Qualified("/"));
            job.named_in_recipes =
                Some(pattern!(r"(\bgo|\$[({]GO\w*[)}])\s+test\b|\bgotestsum\b|\$[({]GOTEST[)}]"));
            job.set("GOPROXY", "off");
            job.show(["go"]);
            job.pass_and_show(["test"]);
            job.pass(["-json", "-count=1", "-timeout=0"]);
            let tests = run_pattern(distinct(batch.iter().flat_map(|target| target.tests.iter().flatten())));
            job.pass_and_show((!tests.is_empty()).then(|| format!("-run={tests}")));
            job.pass_and_show(distinct(batch.iter().map(|target| &target.packages)));
            job.pass_and_show(&workspace.extras.arguments);
            job.wanted = batch.into_iter().map(|target| target.wanted).collect();
            job.parser = Some(Box::new(GoOutput::new(module_path(module), module)));
            plan.jobs.push(job);
        }
    }
}

fn target(mut wanted: Wanted, folder: &Path) -> Option<Target> {
    // Go writes a subtest's spaces so.
    wanted.name = wanted.name.map(|name| name.replace(' ', "_"));
    let dotted =
        |path: &Path| if path == folder { ".".to_owned() } else { format!("./{}", relative(path, folder)) };
    let mut tests = wanted.name.clone().map(|name| vec![name]);
    if wanted.path.is_dir() {
        return Some(Target { packages: dotted(&wanted.path) + "/...", tests, wanted });
    }
    let package = wanted.path.parent()?.to_owned();
    if !wanted.path.to_string_lossy().ends_with("_test.go") {
        wanted.path.clone_from(&package);
    } else if tests.is_none() {
        let names: Vec<_> = declared_in(&wanted.path).into_iter().map(|(name, _)| name).collect();
        tests = Some(Some(names).filter(|names| !names.is_empty())?);
    }
    Some(Target { packages: dotted(&package), tests, wanted })
}

/// Go compiles each outer alternative anew for every test, so all plain names share one.
fn run_pattern(names: Vec<&String>) -> String {
    let (subtests, plain): (Vec<_>, Vec<_>) =
        names.into_iter().map(|name| escaped(name)).partition(|name| name.contains('/'));
    let plain = (!plain.is_empty()).then(|| format!("^({})$", plain.join("|")));
    let subtests = subtests.iter().map(|name| format!("^{}$", name.replace('/', "$/^")));
    plain.into_iter().chain(subtests).collect::<Vec<_>>().join("|")
}

fn module_path(module: &Path) -> String {
    let text = read(&module.join("go.mod")).unwrap_or_default();
    pattern!(r#"(?m)^\s*module\s+"?([^\s"]+)"#).captures(&text).map(|it| it[1].to_owned()).unwrap_or_default()
}
