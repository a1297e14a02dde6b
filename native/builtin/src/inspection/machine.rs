//! Checks of what Patchbay needs from the machine around it: agents, git, Python and installed packages.

use std::path::Path;

use patchbay_agents::{Clients, Places};
use patchbay_client::installation::stable_binary;
use patchbay_config::{Workspace, environment, home::entries};
use patchbay_process::{Environment, Python, programs};
use serde_json::Value;

use super::check::{Check, Verdict};

pub(super) async fn examine(workspace: &Workspace) -> Vec<Check> {
    let root = workspace.root();
    let environment = environment::of_user().await;
    let profile = environment::profile_problem().await.map(|problem| Check::problem("profile", Verdict::Warning, problem, "Have your profile run `exec` or `exit` only in a terminal, as with `[ -t 1 ] &&`. Then run `patchbay stop`, or restart the editor."));
    [profile, agents(workspace), git(root, &environment), python(root, &environment), node_packages(root)]
        .into_iter()
        .flatten()
        .collect()
}

fn agents(workspace: &Workspace) -> Option<Check> {
    let home = workspace.home();
    let binary = stable_binary(workspace.home());
    let all = Clients { places: Places::from_env().ok()?, home: home.path().into(), binary: binary.clone() }
        .survey();
    let installed = all.iter().filter(|it| it.installed);
    let (registered, others): (Vec<_>, Vec<_>) = installed.partition(|it| it.registered);
    let titles = |list: &[&patchbay_agents::Standing]| {
        list.iter().map(|it| it.agent.title()).collect::<Vec<_>>().join(", ")
    };
    let warning = |detail| Check::problem("agents", Verdict::Warning, detail, "Run `patchbay register`.");
    match (registered.is_empty(), others.is_empty()) {
        (true, true) => None,
        (true, false) => Some(warning(format!("Patchbay is not registered with {}", titles(&others)))),
        _ if !binary.exists() && workspace.home().path().join("clients").exists() => {
            Some(warning(format!("agents are told to run {}, which is missing", binary.display())))
        }
        _ => Some(Check::ok("agents", format!("registered with {}", titles(&registered)))),
    }
}

fn git(root: &Path, environment: &Environment) -> Option<Check> {
    let detail =
        "git is not on the PATH, so diffs cannot be analysed, and a commit does not keep pending edits";
    (root.join(".git").exists() && programs("git", environment, root).is_empty()).then(|| {
        Check::problem("git", Verdict::Warning, detail, "Install git, or add it to the PATH in your profile.")
    })
}

/// Of the projects at the root and one folder below it. Without a library's types, what passes through it is untyped.
fn node_packages(root: &Path) -> Option<Check> {
    let is_installed = |folder: &Path| folder.join("node_modules").is_dir();
    let has_dependencies = |folder: &Path| {
        let text = std::fs::read_to_string(folder.join("package.json")).unwrap_or_default();
        let manifest: Value = serde_json::from_str(text.trim_start_matches('\u{feff}')).unwrap_or_default();
        manifest["dependencies"].as_object().is_some_and(|listed| !listed.is_empty())
    };
    let mut folders = [root.to_owned()].into_iter().chain(entries(root));
    let folder = folders.find(|folder| has_dependencies(folder) && !folder.ancestors().any(is_installed))?;
    let detail =
        format!("{} has no node_modules, so more uses are possible and fewer are proven", folder.display());
    Some(Check::problem("packages", Verdict::Warning, detail, "Install that project's packages."))
}

/// Only where the workspace looks like a Python project. The interpreter is not run: it may be the repository's.
fn python(root: &Path, environment: &Environment) -> Option<Check> {
    let made = entries(root).find(|folder| folder.join("pyvenv.cfg").is_file());
    let has_manifest =
        ["pyproject.toml", "setup.py", "requirements.txt"].iter().any(|it| root.join(it).exists());
    let warning = |detail: String, fix| Some(Check::problem("python", Verdict::Warning, detail, fix));
    match (Python::of(root, root, environment), made) {
        (Some(Python { program, prefix: Some(prefix) }), _) if prefix.starts_with(root) => {
            Some(Check::ok("python", program.display()))
        }
        (_, Some(folder)) => warning(
            format!("{} has no interpreter, so sessions and tests do not use it", folder.display()),
            "Make that virtual environment again.",
        ),
        _ if !has_manifest => None,
        (Some(found), _) => Some(Check::ok(
            "python",
            format!("{}, as the workspace has no environment", found.program.display()),
        )),
        (None, _) => {
            warning("no Python was found for sessions and tests".into(), "Install Python 3.8 or later.")
        }
    }
}
