//! What a `package.json` and the files beside it say about tests.

use std::{
    fs,
    path::{Path, PathBuf},
};

use serde_json::Value;

use crate::text::pattern;

const NODE_OPTIONS: [&str; 8] =
    ["--import", "--require", "-r", "--loader", "--experimental-loader", "--conditions", "-C", "--env-file"];
const RUNNER_OPTIONS: [&str; 7] =
    ["--config", "-c", "--env", "--environment", "--root", "--rootDir", "--dir"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Runner {
    Vitest,
    Jest,
    Node,
}

impl Runner {
    pub fn name(self) -> &'static str {
        match self {
            Self::Vitest => "vitest",
            Self::Jest => "jest",
            Self::Node => "node:test",
        }
    }

    /// The runner's command-line script, as installed for `folder`.
    pub fn script(self, folder: &Path) -> Option<PathBuf> {
        match self {
            Self::Vitest => installed("vitest/vitest.mjs", folder),
            Self::Jest => installed("jest/bin/jest.js", folder),
            Self::Node => None,
        }
    }

    fn is_invoked_by(self, word: &str) -> bool {
        match self {
            Self::Node => word == "--test",
            _ => Path::new(word).file_stem().is_some_and(|stem| stem == self.name()),
        }
    }
}

/// A package's file, looked for as Node does, so that a hoisted one is found.
pub fn installed(file: &str, folder: &Path) -> Option<PathBuf> {
    folder.ancestors().map(|folder| folder.join("node_modules").join(file)).find(|path| path.is_file())
}

/// What the test script passes, without which the tests would not load.
#[derive(Debug, Default, PartialEq)]
pub struct Options {
    pub variables: Vec<(String, String)>,
    pub node: Vec<String>,
    pub runner: Vec<String>,
}

pub struct Package {
    pub folder: PathBuf,
    /// The best attested first.
    pub runners: Vec<Runner>,
    /// The words of each command in the `test` script.
    commands: Vec<Vec<String>>,
}

impl Package {
    pub fn read(folder: &Path) -> Option<Self> {
        let text = fs::read_to_string(folder.join("package.json")).ok()?;
        let manifest: Value = serde_json::from_str(text.trim_start_matches('\u{feff}')).unwrap_or_default();
        let commands = commands(manifest["scripts"]["test"].as_str().unwrap_or_default());
        let is_scripted = |runner: &Runner| commands.iter().flatten().any(|word| runner.is_invoked_by(word));
        let is_configured = |runner: &Runner| {
            let has = |extension| folder.join(format!("{}.config.{extension}", runner.name())).is_file();
            !manifest[runner.name()].is_null()
                || ["js", "mjs", "cjs", "ts", "mts", "cts", "json"].iter().any(has)
        };
        let is_needed = |runner: &Runner| {
            ["devDependencies", "dependencies"].iter().any(|list| !manifest[list][runner.name()].is_null())
        };
        let all = [Runner::Vitest, Runner::Jest, Runner::Node].into_iter();
        let runners = (all.clone().filter(is_scripted))
            .chain(all.clone().filter(is_configured))
            .chain(all.filter(is_needed))
            .collect();
        Some(Self { folder: folder.to_owned(), runners, commands })
    }

    pub fn options(&self, runner: Runner) -> Options {
        let mut options = Options::default();
        let command = self.commands.iter().find(|words| words.iter().any(|word| runner.is_invoked_by(word)));
        let mut words = command.into_iter().flatten();
        let mut is_for_node = true;
        while let Some(word) = words.next() {
            let (name, value) = word.split_once('=').map_or((word.as_str(), None), |(a, b)| (a, Some(b)));
            let (list, known) = match is_for_node {
                true => (&mut options.node, &NODE_OPTIONS[..]),
                false => (&mut options.runner, &RUNNER_OPTIONS[..]),
            };
            if known.contains(&name) {
                list.push(word.clone());
                list.extend(value.is_none().then(|| words.next().cloned()).flatten());
            } else if is_for_node
                && pattern!("^--(experimental-|expose-gc|enable-source-maps)").is_match(name)
            {
                list.extend((name != "--experimental-test-coverage").then(|| word.clone()));
            } else if !is_for_node
                && ["--globals", "--runInBand", "-i", "--no-file-parallelism"].contains(&name)
            {
                list.push(word.clone());
            } else if let Some(value) = value.filter(|it| !it.contains('$') && !name.starts_with('-')) {
                options.variables.push((name.to_owned(), value.to_owned()));
            } else if runner != Runner::Node && runner.is_invoked_by(word) {
                is_for_node = false;
            }
        }
        options
    }
}

/// Reads a script as far as words, quotes and `&&` go.
fn commands(script: &str) -> Vec<Vec<String>> {
    let word = pattern!(r#"[&|;]+|(?:"[^"]*"|'[^']*'|[^\s&|;"'])+"#);
    let words: Vec<_> = word.find_iter(script).map(|found| found.as_str()).collect();
    let unquoted = |word: &&str| pattern!(r#""([^"]*)"|'([^']*)'"#).replace_all(word, "$1$2").into_owned();
    words
        .split(|word| word.starts_with(['&', '|', ';']))
        .map(|it| it.iter().map(unquoted).collect())
        .collect()
}
