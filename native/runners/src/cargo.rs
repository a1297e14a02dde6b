//! Jobs for `cargo test`.

pub mod output;

use std::{
    collections::BTreeMap,
    io,
    path::{Path, PathBuf},
    process::Stdio,
    time::Duration,
};

use patchbay_process::Tree;
use serde::Deserialize;
use tokio::{io::AsyncReadExt, process::Command};

use self::output::CargoOutput;
use crate::{
    discovery::Candidate,
    job::{Job, Naming, Plan, Wanted, Workspace, batches, distinct, relative},
    text::pattern,
};

#[derive(Deserialize)]
struct Metadata {
    workspace_root: PathBuf,
    packages: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    manifest_path: PathBuf,
    targets: Vec<Target>,
}

#[derive(Deserialize)]
struct Target {
    name: String,
    kind: Vec<String>,
    src_path: PathBuf,
    #[serde(default, rename = "required-features")]
    required_features: Vec<String>,
}

impl Target {
    fn flag(&self) -> Option<String> {
        match self.kind.first()?.as_str() {
            "custom-build" => None,
            kind @ ("bin" | "test" | "example" | "bench") => Some(format!("--{kind}={}", self.name)),
            _ => Some("--lib".to_owned()),
        }
    }

    fn folder(&self) -> &Path {
        self.src_path.parent().unwrap_or(&self.src_path)
    }
}

/// A request, as cargo's flags and the filter of its test programs.
struct Choice {
    wanted: Vec<Wanted>,
    /// Empty for all that `cargo test` runs by itself, which includes the documentation's tests.
    targets: Vec<String>,
    filter: Option<String>,
}

pub async fn plan(workspace: &Workspace, candidates: &[Candidate], plan: &mut Plan) {
    let mut manifests: BTreeMap<PathBuf, Vec<&Wanted>> = BTreeMap::new();
    for Candidate { file, wanted } in candidates {
        let manifest = workspace.folders_above(file).map(|it| it.join("Cargo.toml")).find(|it| it.is_file());
        if let Some(manifest) = manifest {
            manifests.entry(manifest).or_default().push(wanted);
        }
    }
    while let Some((manifest, wanted)) = manifests.pop_first() {
        let Some(cargo) = workspace.program("cargo") else {
            plan.obstruct(wanted, "cargo is not on the PATH.".to_owned(), "Install Rust.");
            continue;
        };
        let metadata = match metadata(&cargo, &manifest, workspace).await {
            Ok(metadata) => metadata,
            Err(error) => {
                let reason = format!("cargo cannot read {}: {error}", relative(&manifest, &workspace.root));
                plan.obstruct(wanted, reason, "Make `cargo metadata` work there.");
                continue;
            }
        };
        manifests.insert(manifest.clone(), wanted);
        let members =
            metadata.packages.iter().filter_map(|it| Some((it, manifests.remove(&it.manifest_path)?)));
        let members: Vec<_> = members.collect();
        manifests.remove(&manifest);
        plan.jobs.extend(jobs(&cargo, &metadata, members, workspace));
    }
}

fn job(cargo: &Path, folder: &Path, workspace: &Workspace) -> Job {
    let mut job = Job::new("cargo", folder, cargo, workspace, Naming::Qualified("."));
    job.set("RUSTUP_AUTO_INSTALL", "0");
    job.set("CARGO_TERM_COLOR", "never");
    job.set("CARGO_TERM_QUIET", "false");
    job.set("CARGO_TERM_VERBOSE", "false");
    job.unset("RUST_TEST_NOCAPTURE");
    // Traces for panics, but none in errors, whose text a test may compare.
    if !job.environment.contains_key(std::ffi::OsStr::new("RUST_BACKTRACE")) {
        job.set("RUST_BACKTRACE", "1");
        job.environment.entry("RUST_LIB_BACKTRACE".into()).or_insert("0".into());
    }
    job
}

async fn metadata(cargo: &Path, manifest: &Path, workspace: &Workspace) -> io::Result<Metadata> {
    let job = job(cargo, manifest.parent().unwrap_or(manifest), workspace);
    let mut command = Command::new(cargo);
    command.args(["metadata", "--no-deps", "--offline", "--format-version=1"]).current_dir(&job.folder);
    command.env_clear().envs(&job.environment);
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut tree = Tree::spawn(command, false)?;
    let (mut stdout, mut stderr) = tree.stdout().zip(tree.stderr()).ok_or(io::ErrorKind::BrokenPipe)?;
    let (mut json, mut errors) = (Vec::new(), Vec::new());
    tokio::try_join!(stdout.read_to_end(&mut json), stderr.read_to_end(&mut errors))?;
    tree.end(Duration::from_secs(1)).await?;
    serde_json::from_slice(&json).map_err(|_| io::Error::other(String::from_utf8_lossy(&errors).trim()))
}

fn jobs(
    cargo: &Path,
    metadata: &Metadata,
    members: Vec<(&Package, Vec<&Wanted>)>,
    workspace: &Workspace,
) -> Vec<Job> {
    // Packages that run in full share a command, and so one build.
    let mut groups: BTreeMap<_, Vec<(&str, Choice)>> = BTreeMap::new();
    for (package, wanted) in members {
        for choice in distinct(wanted).into_iter().filter_map(|wanted| choose(package, wanted)) {
            let key = (choice.filter.is_some(), (!choice.targets.is_empty()).then_some(&package.name));
            groups.entry(key).or_default().push((&package.name, choice));
        }
    }
    let root = &metadata.workspace_root;
    let folder = if root.starts_with(&workspace.root) { root } else { &workspace.root };
    let length = |(name, it): &(&str, Choice)| {
        it.targets.iter().chain(&it.filter).map(|word| word.len() + 1).sum::<usize>() + name.len()
    };
    let job_of = |batch: Vec<(&str, Choice)>| {
        let mut job = job(cargo, folder, workspace);
        job.named_in_recipes = Some(pattern!(r"(\bcargo|\$[({]CARGO[)}])\s+(\+\S+\s+)?(test|nextest)\b"));
        job.show(["cargo"]);
        job.pass_and_show(["test", "--no-fail-fast"]);
        job.pass(["--offline", "--message-format=json"]);
        match distinct(batch.iter().map(|(name, _)| format!("--package={name}"))) {
            _ if metadata.packages.len() == 1 => {}
            all if all.len() == metadata.packages.len() => job.pass_and_show(["--workspace"]),
            some => job.pass_and_show(some),
        }
        job.pass_and_show(distinct(batch.iter().flat_map(|(_, choice)| &choice.targets)));
        let filters = distinct(batch.iter().filter_map(|(_, choice)| choice.filter.as_deref()));
        job.pass_and_show(&workspace.extras.arguments);
        let needs_separator = !filters.is_empty() && !workspace.extras.arguments.iter().any(|it| it == "--");
        job.pass_and_show(needs_separator.then_some("--").into_iter().chain(filters));
        job.wanted = batch.into_iter().flat_map(|(_, choice)| choice.wanted).collect();
        job.parser = Some(Box::new(CargoOutput::new(root)));
        job
    };
    groups.into_values().flat_map(|group| batches(group, length)).map(job_of).collect()
}

fn choose(package: &Package, wanted: &Wanted) -> Option<Choice> {
    let name = wanted.name.as_ref().map(|name| name.replace("::", "."));
    // Nothing else can name a test, and it might be read as a flag.
    if name.as_ref().is_some_and(|name| !pattern!(r"^\w[\w.#]*$").is_match(name)) {
        return None;
    }
    let wanted = Wanted { name, ..wanted.clone() };
    let (path, name) = (&wanted.path, wanted.name.as_ref().map(|name| name.replace('.', "::")));
    if package.manifest_path.starts_with(path) {
        return Some(Choice { wanted: vec![wanted], targets: Vec::new(), filter: name });
    }

    // Cargo refuses to build a target whose features are off, so such a one runs only when it is named.
    let is_usable = |target: &&Target| target.required_features.is_empty() || target.src_path == *path;
    let all = || package.targets.iter().filter(|target| target.flag().is_some()).filter(is_usable);
    let mut targets: Vec<_> = all().filter(|target| target.src_path.starts_with(path)).collect();
    let mut module = String::new();
    // A file stands for its module, with the modules below it.
    let mut below = if path.is_dir() { path.clone() } else { path.parent()?.to_owned() };
    if targets.is_empty() {
        let home = all().map(Target::folder).filter(|folder| path.starts_with(folder)).max()?;
        targets = all().filter(|target| target.folder() == home).collect();
        if !path.ends_with("mod.rs") {
            below = path.with_extension("");
        }
        module = relative(&below, home).replace('/', "::") + "::";
    }
    let filter = match name {
        Some(name) if path.is_dir() => name,
        name => module + &name.unwrap_or_default(),
    };
    let below = wanted.name.is_none().then(|| wanted.at(&below));
    Some(Choice {
        targets: targets.into_iter().filter_map(Target::flag).collect(),
        filter: Some(filter).filter(|filter| !filter.is_empty()),
        wanted: below.into_iter().chain([wanted.clone()]).collect(),
    })
}
