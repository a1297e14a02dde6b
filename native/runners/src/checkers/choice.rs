//! Which checker a project has. None is installed or guessed: its manifest or its configuration must be there.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use patchbay_process::Python;

use crate::job::{Workspace, relative};
use crate::text::{pattern, read};

#[derive(PartialEq)]
pub struct Checker {
    pub name: &'static str,
    pub folder: PathBuf,
    manifest: PathBuf,
    pub program: PathBuf,
    pub arguments: Vec<String>,
    /// For the run on the earlier state.
    pub variables_of_copy: Vec<(&'static str, OsString)>,
}

impl Checker {
    fn new(
        name: &'static str,
        manifest: &Path,
        program: Option<PathBuf>,
        arguments: &str,
    ) -> Result<Self, String> {
        Ok(Self {
            name,
            folder: manifest.parent().unwrap_or(manifest).to_owned(),
            manifest: manifest.to_owned(),
            program: program.ok_or_else(|| format!("`{name}` is not installed"))?,
            arguments: arguments.split(' ').map(str::to_owned).collect(),
            variables_of_copy: Vec::new(),
        })
    }

    pub fn words(&self) -> Vec<String> {
        std::iter::once(self.name.to_owned()).chain(self.arguments.clone()).collect()
    }

    pub fn manifest_in(&self, root: &Path, copy: &Path) -> PathBuf {
        copy.join(relative(&self.manifest, root))
    }
}

type Choice = Vec<Result<Checker, String>>;

/// Adds to `not_run` the languages that have none.
pub fn checkers_for(workspace: &Workspace, files: &[String], not_run: &mut Vec<String>) -> Vec<Checker> {
    let mut checkers = Vec::new();
    let mut seen = std::collections::HashSet::new();
    for file in files.iter().map(|file| workspace.root.join(file)) {
        let (why_none, choose): (_, fn(&Workspace, &Path) -> Choice) =
            match file.extension().and_then(|it| it.to_str()) {
                Some("ts" | "tsx" | "mts" | "cts" | "vue") => {
                    ("some TypeScript files have no tsconfig.json", typescript)
                }
                Some("py" | "pyi") => ("some Python files have no configuration for pyright or mypy", python),
                Some("go") => ("some Go files have no go.mod", go),
                Some("rs") => ("some Rust files have no Cargo.toml", rust),
                Some("java") => ("some Java files have no pom.xml or Gradle build", java),
                _ => continue,
            };
        if !seen.insert((why_none, file.parent().map(Path::to_owned))) {
            continue;
        }
        let mut choice = choose(workspace, &file);
        if choice.is_empty() {
            choice.push(Err(why_none.to_owned()));
        }
        for chosen in choice {
            match chosen {
                Ok(checker) if !checkers.contains(&checker) => checkers.push(checker),
                Err(why) if !not_run.contains(&why) => not_run.push(why),
                _ => {}
            }
        }
    }
    checkers
}

/// The files of these names in the folders above `file`, nearest first.
fn manifests(workspace: &Workspace, file: &Path, names: &[&str]) -> Vec<PathBuf> {
    let all = workspace.folders_above(file).flat_map(|folder| names.iter().map(|name| folder.join(name)));
    all.filter(|manifest| manifest.is_file()).collect()
}

fn node_program(workspace: &Workspace, file: &Path, name: &str) -> Option<PathBuf> {
    let name = if cfg!(windows) { format!("{name}.cmd") } else { name.to_owned() };
    manifests(workspace, file, &[&format!("node_modules/.bin/{name}")]).into_iter().next()
}

fn typescript(workspace: &Workspace, file: &Path) -> Choice {
    let Some(manifest) = manifests(workspace, file, &["tsconfig.json"]).into_iter().next() else {
        return Vec::new();
    };
    let (name, program) = match node_program(workspace, &manifest, "vue-tsc") {
        Some(program) => ("vue-tsc", Some(program)),
        None => ("tsc", node_program(workspace, &manifest, "tsc").or_else(|| workspace.program("tsc"))),
    };
    // Vite's templates have one that only lists the others.
    let text = read(&manifest).unwrap_or_default();
    let mut projects = vec!["tsconfig.json"];
    if pattern!(r#""files"\s*:\s*\[\s*\]"#).is_match(&text) {
        projects.extend(
            pattern!(r#""path"\s*:\s*"([^"]+)""#)
                .captures_iter(&text)
                .filter_map(|it| Some(it.get(1)?.as_str())),
        );
        projects.drain(..usize::from(projects.len() > 1));
    }
    let of_project = |project: &str| {
        let mut checker =
            Checker::new(name, &manifest, program.clone(), "--noEmit --pretty false --project")?;
        checker.arguments.push(project.to_owned());
        Ok(checker)
    };
    projects.into_iter().map(of_project).collect()
}

fn python(workspace: &Workspace, file: &Path) -> Choice {
    let names = ["pyrightconfig.json", "mypy.ini", ".mypy.ini", "pyproject.toml", "setup.cfg"];
    let configured = |signs: &[&str]| {
        let has_sign = |manifest: &PathBuf| {
            signs
                .iter()
                .any(|sign| manifest.ends_with(sign) || read(manifest).unwrap_or_default().contains(sign))
        };
        manifests(workspace, file, &names).into_iter().find(has_sign)
    };
    let program = |manifest: &Path, name: &str| {
        let python = Python::of(manifest.parent()?, &workspace.root, &workspace.environment);
        let beside =
            python.map(|it| it.program.with_file_name(name).with_extension(std::env::consts::EXE_EXTENSION));
        beside
            .filter(|it| it.is_file())
            .or_else(|| node_program(workspace, manifest, name))
            .or_else(|| workspace.program(name))
    };
    let mut choice = Vec::new();
    if let Some(manifest) = configured(&["pyrightconfig.json", "[tool.pyright]"]) {
        choice.push(Checker::new("pyright", &manifest, program(&manifest, "pyright"), "--level error"));
    }
    if let Some(manifest) = configured(&["[tool.mypy]", "[mypy]"]) {
        let names_files =
            pattern!(r"(?m)^(files|packages|modules)\s*=").is_match(&read(&manifest).unwrap_or_default());
        let arguments = format!("--no-pretty --show-column-numbers{}", if names_files { "" } else { " ." });
        choice.push(Checker::new("mypy", &manifest, program(&manifest, "mypy"), &arguments));
    }
    choice
}

fn go(workspace: &Workspace, file: &Path) -> Choice {
    let nearest = manifests(workspace, file, &["go.mod"]).into_iter().take(1);
    // It compiles the tests too, and runs none. `go vet` would stop at a package's first error.
    let arguments =
        format!("test -c -o {} -vet=off -gcflags=-e ./...", if cfg!(windows) { "NUL" } else { "/dev/null" });
    nearest.map(|manifest| Checker::new("go", &manifest, workspace.program("go"), &arguments)).collect()
}

fn rust(workspace: &Workspace, file: &Path) -> Choice {
    let all = manifests(workspace, file, &["Cargo.toml"]);
    let Some(manifest) =
        all.iter().find(|it| read(it).unwrap_or_default().contains("[workspace]")).or(all.first())
    else {
        return Vec::new();
    };
    let arguments = "check --workspace --all-targets --keep-going --message-format=short";
    let mut checker = Checker::new("cargo", manifest, workspace.program("cargo"), arguments);
    // The copy gets a target folder of its own, or cargo could take its results for the project's. That folder is
    // kept, so the dependencies are built only once.
    if let Ok(checker) = &mut checker {
        let configured = workspace.environment.get(&OsString::from("CARGO_TARGET_DIR"));
        let target = manifest.with_file_name("").join(configured.map_or("target".as_ref(), Path::new));
        checker.variables_of_copy.push(("CARGO_TARGET_DIR", target.join("patchbay-earlier").into()));
    }
    vec![checker]
}

fn java(workspace: &Workspace, file: &Path) -> Choice {
    let wrapped = |manifest: &Path, wrapper: &str, name: &str| {
        Some(manifest.with_file_name(wrapper))
            .filter(|it| cfg!(unix) && it.is_file())
            .or_else(|| workspace.program(name))
    };
    if let Some(manifest) = manifests(workspace, file, &["pom.xml"]).pop() {
        return vec![Checker::new(
            "mvn",
            &manifest,
            wrapped(&manifest, "mvnw", "mvn"),
            "--batch-mode --quiet test-compile",
        )];
    }
    let builds = manifests(
        workspace,
        file,
        &["settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts"],
    );
    let gradle = |manifest: &PathBuf| {
        Checker::new(
            "gradle",
            manifest,
            wrapped(manifest, "gradlew", "gradle"),
            "--quiet --no-daemon --continue testClasses",
        )
    };
    builds.last().map(gradle).into_iter().collect()
}
