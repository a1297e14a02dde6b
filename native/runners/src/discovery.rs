//! Which files a selection stands for, by language.

use std::{
    collections::{BTreeMap, HashSet},
    ffi::OsStr,
    path::{Path, PathBuf},
};

use ignore::{DirEntry, WalkBuilder};

use crate::{
    commands::{ConfiguredCommand, command_for},
    job::{Plan, Wanted, distinct, relative},
    report::HOW_TO_CONFIGURE,
    text::{pattern, read},
};

/// Tests to run.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Selection {
    /// A file or folder from the workspace's root, with forward slashes. "" is everything.
    pub path: String,
    /// Empty for all in `path`. Else dotted names relative to their file (`TestCart.test_total`,
    /// `tests.adds_up`), or for JavaScript the title of a test or a `describe` (`Cart > adds up`).
    pub tests: Vec<String>,
}

const FOREIGN_FOLDERS: [&str; 5] = ["node_modules", "__pycache__", "site-packages", "testdata", "vendor"];
const TEST_FOLDERS: [&str; 4] = ["test", "tests", "__tests__", "spec"];
const SCRIPT_EXTENSIONS: [&str; 8] = ["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts"];
/// Source files of languages whose test runners Patchbay cannot drive.
const WITHOUT_RUNNER: [&str; 13] =
    ["c", "cc", "clj", "cpp", "dart", "erl", "ex", "exs", "hs", "lua", "pl", "scala", "swift"];

/// Whether the file is code in a language whose tests cannot be run.
pub fn has_no_runner(file: &Path) -> bool {
    file.extension().is_some_and(|extension| WITHOUT_RUNNER.iter().any(|it| extension == *it))
}

pub fn is_source(file: &Path) -> bool {
    has_no_runner(file) || Found::default().list_for(file).is_some()
}

/// A file that may hold tests, and the request that led to it.
#[derive(Clone, Debug)]
pub struct Candidate {
    pub file: PathBuf,
    pub wanted: Wanted,
}

impl Candidate {
    /// Whether the request named this file, and not a folder around it.
    pub fn is_named(&self) -> bool {
        self.file == self.wanted.path
    }
}

#[derive(Default)]
pub struct Found {
    pub python: Vec<Candidate>,
    pub javascript: Vec<Candidate>,
    pub go: Vec<Candidate>,
    pub rust: Vec<Candidate>,
    pub jvm: Vec<Candidate>,
    pub dotnet: Vec<Candidate>,
    pub php: Vec<Candidate>,
    pub ruby: Vec<Candidate>,
    /// The requests for each folder that has a command in the config, by its path from the root.
    pub configured: BTreeMap<PathBuf, Vec<Wanted>>,
}

impl Found {
    fn list_for(&mut self, file: &Path) -> Option<&mut Vec<Candidate>> {
        match file.extension()?.to_str()? {
            "py" => Some(&mut self.python),
            extension if SCRIPT_EXTENSIONS.contains(&extension) => Some(&mut self.javascript),
            "go" => Some(&mut self.go),
            "rs" => Some(&mut self.rust),
            "java" | "kt" | "groovy" => Some(&mut self.jvm),
            "cs" | "fs" => Some(&mut self.dotnet),
            "php" => Some(&mut self.php),
            "rb" => Some(&mut self.ruby),
            _ => None,
        }
    }
}

pub fn discover(
    root: &Path,
    selections: &[Selection],
    commands: &[ConfiguredCommand],
    plan: &mut Plan,
) -> Found {
    let mut resolved = Vec::new();
    for selection in selections {
        match patchbay_files::canonicalize(root.join(&selection.path)) {
            Ok(path) if path.starts_with(root) => resolved.push((path, &selection.tests)),
            outcome => {
                let fault = if outcome.is_ok() { "is outside the workspace" } else { "does not exist" };
                let fix = "Give a file or folder from the workspace's root.";
                plan.obstruct([], format!("{} {fault}.", selection.path), fix);
            }
        }
    }

    // What lies within a path that runs in full would run twice.
    let whole: HashSet<&Path> =
        resolved.iter().filter(|(_, names)| names.is_empty()).map(|(path, _)| path.as_path()).collect();
    let requests = distinct(resolved.iter().flat_map(|(path, names)| {
        let is_covered = path.ancestors().skip(usize::from(names.is_empty())).any(|it| whole.contains(it));
        let names = names.iter().map(Some).chain(names.is_empty().then_some(None));
        names.filter(move |_| !is_covered).map(move |name| (path, name))
    }));

    let mut found = Found::default();
    let mut left_out = BTreeMap::new();
    let mut walked: (Option<&Path>, Vec<PathBuf>) = (None, Vec::new());
    for (id, (path, name)) in requests.into_iter().enumerate() {
        let place = if path == root { "the workspace".to_owned() } else { relative(path, root) };
        plan.requested.push(name.map_or(place.clone(), |name| format!("`{name}` in {place}")));
        if walked.0 != Some(path) {
            walked = (Some(path), if path.is_dir() { test_files(path, root) } else { vec![path.clone()] });
        }
        let wanted = Wanted { id, path: path.clone(), name: name.cloned() };
        let command_of = |path: &Path| command_for(commands, path.strip_prefix(root).ok()?);
        let below = commands.iter().filter(|it| root.join(&it.folder).starts_with(path));
        for command in below.chain(command_of(path)).filter(|it| root.join(&it.folder).is_dir()) {
            found.configured.entry(command.folder.clone()).or_default().push(wanted.clone());
        }
        for file in walked.1.iter().filter(|file| command_of(file).is_none()) {
            if let Some(list) = found.list_for(file) {
                list.push(Candidate { file: file.clone(), wanted: wanted.clone() });
            } else if has_no_runner(file) {
                let (_, requests) = left_out
                    .entry(file.extension().map(OsStr::to_owned))
                    .or_insert((file.clone(), Vec::new()));
                requests.push(wanted.clone());
            }
        }
    }
    for (example, wanted) in left_out.into_values() {
        let reason = format!("Patchbay has no runner for tests such as {}.", relative(&example, root));
        plan.obstruct(&wanted, reason, HOW_TO_CONFIGURE);
    }
    found
}

fn test_files(folder: &Path, root: &Path) -> Vec<PathBuf> {
    own_files(folder).filter(|file| may_hold_tests(file, root)).collect()
}

pub fn own_files(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let walk = WalkBuilder::new(folder)
        .require_git(false)
        .filter_entry(|entry| !is_foreign(entry))
        .sort_by_file_name(Ord::cmp)
        .build();
    let files = walk.flatten().filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()));
    files.map(DirEntry::into_path)
}

/// Other people's code, an environment, or a build folder.
fn is_foreign(entry: &DirEntry) -> bool {
    entry.depth() > 0
        && entry.file_type().is_some_and(|kind| kind.is_dir())
        && (FOREIGN_FOLDERS.iter().any(|name| entry.file_name() == *name)
            || ["pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"].iter().any(|it| entry.path().join(it).exists()))
}

/// Says yes when in doubt, since the runner's own configuration decides in the end.
pub fn may_hold_tests(file: &Path, root: &Path) -> bool {
    let stem = file.file_stem().unwrap_or_default().to_string_lossy();
    let is_in_test_folder = || {
        file.strip_prefix(root)
            .is_ok_and(|it| it.iter().any(|part| TEST_FOLDERS.iter().any(|it| part == *it)))
    };
    match file.extension().and_then(|extension| extension.to_str()) {
        Some("rs") => true,
        Some("go") => stem.ends_with("_test"),
        Some("py") => stem.starts_with("test") || stem.ends_with("test") || is_in_test_folder(),
        Some("java" | "kt" | "groovy") => {
            pattern!("^Test|(Tests?|TestCase|Spec)$").is_match(&stem)
                && !relative(file, root).contains("src/main/")
        }
        Some("cs" | "fs") => {
            pattern!("(?i)test|spec").is_match(&relative(file, root))
                && read(file)
                    .is_some_and(|it| pattern!(r"\[<?[\w.]*(Fact|Theory|Test)\w*[\](,>]").is_match(&it))
        }
        Some("php") => stem.ends_with("Test"),
        Some("rb") => {
            pattern!("_(test|spec)$").is_match(&stem)
                || stem.starts_with("test_") && stem != "test_helper" && is_in_test_folder()
        }
        _ if has_no_runner(file) => pattern!("[._-](test|spec)$|^test_|[a-z](Tests?|Spec)$").is_match(&stem),
        extension => {
            let is_script = extension.is_some_and(|it| SCRIPT_EXTENSIONS.contains(&it));
            stem.split(['.', '-', '_']).any(|word| TEST_FOLDERS.contains(&word))
                || is_in_test_folder()
                || is_script && read(file).is_some_and(|source| calls_tests(&source))
        }
    }
}

/// Whether a script declares tests, as every runner for JavaScript spells them.
pub fn calls_tests(source: &str) -> bool {
    pattern!(r"(?m)^\s*(?:await |void )?(?:test|it|describe|suite)(?:\.\w+)?\(").is_match(source)
}
