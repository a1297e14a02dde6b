//! Jobs for pytest, unittest and Django. The embedded driver chooses between them, as only the interpreter can.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use patchbay_process::Python;
use serde_json::json;

use crate::{
    discovery::Candidate,
    job::{Job, Naming, Plan, SCRATCH, Workspace, distinct, relative},
    text::{pattern, read},
    variables::append_folder,
};

const MANIFESTS: [&str; 6] = ["pyproject.toml", "pytest.ini", "setup.cfg", "setup.py", "tox.ini", ".venv"];
const SOURCES: [(&str, &str); 5] = [
    ("patchbay_django.py", include_str!("../reporters/patchbay_django.py")),
    ("patchbay_driver.py", include_str!("../reporters/patchbay_driver.py")),
    ("patchbay_events.py", include_str!("../reporters/patchbay_events.py")),
    ("patchbay_pytest.py", include_str!("../reporters/patchbay_pytest.py")),
    ("patchbay_unittest.py", include_str!("../reporters/patchbay_unittest.py")),
];

pub fn plan(workspace: &Workspace, candidates: &[Candidate], plan: &mut Plan) {
    let mut projects: BTreeMap<&Path, Vec<&Candidate>> = BTreeMap::new();
    for candidate in candidates {
        let is_project = |folder: &&Path| MANIFESTS.iter().any(|name| folder.join(name).exists());
        let folder = workspace.folders_above(&candidate.file).find(is_project).unwrap_or(&workspace.root);
        projects.entry(folder).or_default().push(candidate);
    }
    for (folder, candidates) in &projects {
        // A helper script in a folder of other tests does not make a Python project.
        if !candidates.iter().any(|it| it.is_named() || is_test(&it.file)) && !is_configured(folder) {
            continue;
        }
        let wanted = distinct(candidates.iter().map(|candidate| candidate.wanted.within(folder)));
        let Some(python) = Python::of(folder, &workspace.root, &workspace.environment) else {
            let reason = format!("No Python was found for `{}`.", relative(folder, &workspace.root));
            plan.obstruct(&wanted, reason, "Create a virtual environment there, or put python3 on the PATH.");
            continue;
        };
        let nested = projects.keys().filter(|other| other.starts_with(folder) && *other != folder);
        let files = candidates.iter().filter(|it| it.is_named() || is_test(&it.file));
        let request = json!({
            "root": workspace.root.to_string_lossy(),
            "wanted": wanted.iter().map(|it| json!([relative(&it.path, folder), it.name])).collect::<Vec<_>>(),
            "files": distinct(files.map(|candidate| relative(&candidate.file, folder))),
            "isPytestSetUp": candidates.first().is_some_and(|it| is_pytest_set_up(workspace, &it.file)),
            "arguments": workspace.extras.arguments,
            "nested": nested.map(|other| relative(other, folder)).collect::<Vec<_>>(),
        });

        let mut job = Job::new("python", folder, &python.program, workspace, Naming::Qualified("."));
        job.named_in_recipes =
            Some(pattern!(r"\b(pytest|py\.test|unittest)\b|manage\.py\s+test|\$[({]PYTEST[)}]"));
        python.activate(&mut job.environment);
        job.files.extend(SOURCES.map(|(name, source)| (name, source.to_owned())));
        job.files.push(("request.json", request.to_string()));
        job.set("PYTHONDONTWRITEBYTECODE", "1");
        job.set("PYTHONUNBUFFERED", "1");
        // The workers of pytest-xdist find the plugin through this.
        append_folder(&mut job.environment, "PYTHONPATH", SCRATCH);
        job.pass(["-m", "patchbay_driver"]);
        job.show(["python"]);
        job.wanted = wanted;
        plan.jobs.push(job);
    }
}

/// The folder whose tests all depend on this file, if it is a `conftest.py`.
pub fn folder_set_up_by(path: &str) -> Option<&str> {
    let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
    (name == "conftest.py").then_some(folder)
}

fn is_pytest_set_up(workspace: &Workspace, file: &Path) -> bool {
    let names_pytest =
        |file: PathBuf| read(&file).is_some_and(|text| pattern!(r"\[(tool[.:])?pytest").is_match(&text));
    workspace.folders_above(file).any(|folder| {
        folder.join("conftest.py").exists() || MANIFESTS.iter().any(|name| names_pytest(folder.join(name)))
    })
}

fn is_test(file: &Path) -> bool {
    let stem = file.file_stem().unwrap_or_default().to_string_lossy();
    stem.starts_with("test") || stem.ends_with("_test")
}

/// Whether pytest may have been told to collect files of other names.
fn is_configured(folder: &Path) -> bool {
    let says_so = |name| read(&folder.join(name)).is_some_and(|it| it.contains("python_files"));
    MANIFESTS.iter().any(says_so)
}
