//! What a `package.json` and the files beside it say about tests.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use serde_json::Value;

use crate::{
    recipe,
    text::{pattern, read},
};

const RUNNERS: [Runner; 4] = [Runner::Vitest, Runner::Jest, Runner::Mocha, Runner::Node];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Runner {
    Vitest,
    Jest,
    Mocha,
    Node,
}

impl Runner {
    pub fn name(self) -> &'static str {
        match self {
            Self::Vitest => "vitest",
            Self::Jest => "jest",
            Self::Mocha => "mocha",
            Self::Node => "node:test",
        }
    }

    /// The runner's command-line script, as installed for `folder`.
    pub fn script(self, folder: &Path) -> Option<PathBuf> {
        match self {
            Self::Vitest => installed("vitest/vitest.mjs", folder),
            Self::Jest => installed("jest/bin/jest.js", folder),
            Self::Mocha => {
                installed("mocha/bin/mocha.js", folder).or_else(|| installed("mocha/bin/mocha", folder))
            }
            Self::Node => None,
        }
    }

    /// The text of its config in `folder`, if it has one there.
    fn config(self, folder: &Path, manifest: &Value) -> Option<String> {
        let name = self.name();
        let stems = [format!("{name}.config"), format!("{name}.workspace"), format!(".{name}rc")];
        let extensions = ["js", "mjs", "cjs", "ts", "mts", "cts", "json", "jsonc", "yml", "yaml"];
        let files = stems.iter().flat_map(|stem| extensions.map(|it| folder.join(format!("{stem}.{it}"))));
        let in_manifest = manifest.get(name).map(Value::to_string);
        files.filter_map(|file| read(&file)).chain(in_manifest).reduce(|all, text| all + &text)
    }

    fn is_named_in(self, script: &str) -> bool {
        match self {
            Self::Vitest => pattern!(r"\bvitest\b").is_match(script),
            Self::Jest => pattern!(r"\bjest\b").is_match(script),
            Self::Mocha => pattern!(r"\b_?mocha\b").is_match(script),
            Self::Node => pattern!(r"\s--test(\s|$)").is_match(script),
        }
    }
}

/// A package's file, looked for as Node does, so that a hoisted one is found.
pub fn installed(file: &str, folder: &Path) -> Option<PathBuf> {
    folder.ancestors().map(|folder| folder.join("node_modules").join(file)).find(|path| path.is_file())
}

pub struct Package {
    pub folder: PathBuf,
    /// In order of evidence: a test script, a config, a dependency, any other script.
    pub runners: Vec<Runner>,
    /// The names of its scripts that run tests: `test`, or without that the likes of `test:unit`.
    pub test_scripts: Vec<String>,
    /// Its `test` script runs those of other packages, with variables or after a step of its own.
    pub sets_up_for_others: bool,
    /// Its test scripts do more than start a runner.
    pub sets_up: bool,
    pub configs: BTreeMap<Runner, String>,
    /// The runners that its test scripts start, also through its other scripts.
    scripted: Vec<Runner>,
    /// Why its manifest cannot be read.
    pub fault: Option<String>,
}

impl Package {
    pub fn read(folder: &Path) -> Option<Self> {
        let parsed = serde_json::from_str::<Value>(&read(&folder.join("package.json"))?);
        let fault = parsed.as_ref().err().map(ToString::to_string);
        let manifest = parsed.unwrap_or_default();
        let scripts = test_scripts(&manifest);
        let commands = with_called_scripts(&scripts, &manifest);
        let is_scripted = |runner: &Runner| commands.iter().any(|command| runner.is_named_in(command));
        let configs: BTreeMap<_, _> = RUNNERS
            .into_iter()
            .filter_map(|runner| Some((runner, runner.config(folder, &manifest)?)))
            .collect();
        let is_configured = |runner: &Runner| configs.contains_key(runner);
        let is_needed = |runner: &Runner| {
            ["devDependencies", "dependencies"].iter().any(|list| !manifest[list][runner.name()].is_null())
        };
        let is_in_other_script = |runner: &Runner| {
            let mut all = manifest["scripts"].as_object().into_iter().flatten();
            all.any(|(_, script)| script.as_str().is_some_and(|script| runner.is_named_in(script)))
        };
        let all = RUNNERS.into_iter();
        let runners = (all.clone().filter(is_scripted))
            .chain(all.clone().filter(is_configured))
            .chain(all.clone().filter(is_needed))
            .chain(all.filter(is_in_other_script))
            .collect();
        let test_scripts = scripts.into_iter().map(|(name, _)| name.to_owned()).collect();
        let test = manifest["scripts"]["test"].as_str().unwrap_or_default();
        let runs_others =
            pattern!(r"\b(workspaces?|turbo|lerna|nx)\b|\s(-ws?|-r|--recursive|--filter|--prefix)\b")
                .is_match(test);
        let sets_up_for_others =
            runs_others && (recipe::sets_up(test) || manifest["scripts"]["pretest"].is_string());
        let sets_up = manifest["scripts"]["pretest"].is_string()
            || commands.iter().any(|command| recipe::sets_up(command) || command.contains("&&"));
        let scripted = RUNNERS.into_iter().filter(is_scripted).collect();
        let folder = folder.to_owned();
        Some(Self { folder, runners, test_scripts, sets_up_for_others, sets_up, configs, scripted, fault })
    }

    /// Whether its test script starts `runner` with a config that names the folder of a package below it.
    pub fn runs_tests_of(&self, package: &Path, runner: Runner) -> bool {
        let Some(top) = package.strip_prefix(&self.folder).ok().and_then(|it| it.iter().next()) else {
            return false;
        };
        let has_top = |line: &str| line.contains(&format!("{}/", top.to_string_lossy()));
        let lists = |config: &String| {
            pattern!(r"(?i)\b(projects|roots|testMatch|include|spec|\w*workspace)\b\W*\[[^\]]*|export default \[[^\]]*")
                .find_iter(config)
                .any(|list| has_top(list.as_str()))
        };
        self.scripted.contains(&runner) && self.configs.get(&runner).is_some_and(lists)
    }
}

/// The commands of `scripts`, and of those that they call, as `npm run test:unit` does.
fn with_called_scripts<'a>(scripts: &[(&str, &'a str)], manifest: &'a Value) -> Vec<&'a str> {
    let call = pattern!(r"\b(?:npm|pnpm|yarn|bun|run-s)\s+(?:run(?:-script)?\s+)?([\w:.-]+)");
    let mut commands = Vec::new();
    let mut waiting: Vec<&str> = scripts.iter().map(|(_, command)| *command).collect();
    while let Some(command) = waiting.pop() {
        if !commands.contains(&command) {
            commands.push(command);
            waiting.extend(call.captures_iter(command).filter_map(|it| manifest["scripts"][&it[1]].as_str()));
        }
    }
    commands
}

fn manifest_in(folder: &Path) -> Option<Value> {
    let text = read(&folder.join("package.json"))?;
    Some(serde_json::from_str(&text).unwrap_or_default())
}

fn test_scripts(manifest: &Value) -> Vec<(&str, &str)> {
    let scripts = manifest["scripts"].as_object().into_iter().flatten();
    let mut scripts: Vec<_> =
        scripts.filter_map(|(name, script)| Some((name.as_str(), script.as_str()?))).collect();
    // `npm init` writes a script that only fails.
    scripts.retain(|(_, script)| !script.contains("no test specified") && !script.trim().is_empty());
    if let Some(&test) = scripts.iter().find(|(name, _)| *name == "test") {
        return vec![test];
    }
    scripts.retain(|(_, script)| RUNNERS.iter().any(|runner| runner.is_named_in(script)));
    let is_usual = |name: &str| {
        pattern!("^tests?([:_.-]|$)").is_match(name)
            && !pattern!("watch|debug|update|dev|cov|ui$").is_match(name)
    };
    if scripts.iter().any(|(name, _)| is_usual(name)) {
        scripts.retain(|(name, _)| is_usual(name));
    } else {
        // Any other matters only if the runner alone would not do the same.
        scripts.retain(|(_, script)| recipe::sets_up(script) || script.contains("&&"));
    }
    scripts
}

/// The program that runs the scripts of the package in `folder`, as its project has chosen.
pub fn package_manager(folder: &Path) -> &'static str {
    const LOCK_FILES: [(&str, &str); 5] = [
        ("npm", "package-lock.json"),
        ("pnpm", "pnpm-lock.yaml"),
        ("yarn", "yarn.lock"),
        ("bun", "bun.lock"),
        ("bun", "bun.lockb"),
    ];
    for folder in folder.ancestors() {
        let manifest = manifest_in(folder).unwrap_or_default();
        let named = manifest["packageManager"].as_str().and_then(|it| it.split('@').next());
        let by_name = LOCK_FILES.iter().find(|(manager, _)| Some(*manager) == named);
        if let Some((manager, _)) =
            by_name.or_else(|| LOCK_FILES.iter().find(|(_, file)| folder.join(file).exists()))
        {
            return manager;
        }
    }
    "npm"
}
