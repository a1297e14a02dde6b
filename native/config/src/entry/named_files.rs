//! The workspace's files that a repository's entry names. Approving the entry approves them as they are.
//!
//! Any word of the entry may be a path. `{"command": "sh", "args": ["-c", "node tools/mcp --config=mcp.yml"]}`
//! names `tools/mcp.js` and `mcp.yml`, if they exist. What those files load in their turn is not followed.
//! A server's own data is left out, since each of its writes would otherwise end the approval.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Component, Path, PathBuf},
    time::SystemTime,
};

use super::{Entry, Variables};
use crate::{ids, names::printable};

const DATA_EXTENSIONS: [&str; 10] =
    ["db", "sqlite", "sqlite3", "duckdb", "jsonl", "ndjson", "log", "csv", "tsv", "parquet"];
/// What Node, Python, Go and Cargo add to a word to find the file that they start with.
const ENDINGS: [&str; 7] =
    [".js", ".py", "/index.js", "/__init__.py", "/__main__.py", "/main.go", "/src/main.rs"];
/// Programs that look up what to run in a file of the folder, and that file.
const SCRIPT_RUNNERS: [(&str, &str); 7] = [
    ("npm", "package.json"),
    ("pnpm", "package.json"),
    ("yarn", "package.json"),
    ("bun", "package.json"),
    ("deno", "deno.json"),
    ("make", "Makefile"),
    ("just", "justfile"),
];
/// A larger file is known by its size and time, as reading it would hold up the hub.
const MAX_HASHED_BYTES: u64 = 32 << 20;
/// Each word is tried in each folder that the entry names, so the number of folders is limited.
const MAX_FOLDERS: usize = 8;

/// Tells cheaply that a file may have changed.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Stamp {
    bytes: u64,
    modified: Option<SystemTime>,
}

impl Stamp {
    fn of(file: &Path) -> Option<Self> {
        let metadata = fs::metadata(file).ok().filter(fs::Metadata::is_file)?;
        Some(Self { bytes: metadata.len(), modified: metadata.modified().ok() })
    }
}

#[derive(Clone, Debug, Default)]
pub struct NamedFiles {
    /// `None` for an entry of the user's, which needs no approval.
    root: Option<PathBuf>,
    /// Each file's digest, by its path from the root.
    digests: BTreeMap<PathBuf, String>,
    last_modified: Option<SystemTime>,
}

impl NamedFiles {
    pub(super) fn read(entry: &Entry, root: &Path) -> Self {
        let mut files = Self { root: Some(root.to_owned()), ..Self::default() };
        for (path, stamp) in stamps(entry, root) {
            let content =
                if stamp.bytes <= MAX_HASHED_BYTES { fs::read(root.join(&path)).ok() } else { None };
            files
                .digests
                .insert(path, ids::sha256(content.unwrap_or_else(|| format!("{stamp:?}").into()), 32));
            files.last_modified = files.last_modified.max(stamp.modified);
        }
        files
    }

    /// One digest of them all, if there are any.
    pub(super) fn digest(&self) -> Option<String> {
        let lines: String =
            self.digests.iter().map(|(path, digest)| format!("{digest} {}\0", path.display())).collect();
        (!lines.is_empty()).then(|| ids::sha256(lines, 32))
    }

    pub(super) fn are_unchanged(&self, entry: &Entry) -> bool {
        self.root.as_ref().is_none_or(|root| Self::read(entry, root).digests == self.digests)
    }

    pub fn are_older_than(&self, time: SystemTime) -> bool {
        self.last_modified.is_some_and(|modified| modified <= time)
    }

    pub(super) fn names(&self) -> Vec<String> {
        self.digests.keys().map(|path| printable(&path.to_string_lossy().replace('\\', "/"))).collect()
    }
}

/// The files that the entry names and that exist, by their paths from `root`.
pub(crate) fn stamps(entry: &Entry, root: &Path) -> BTreeMap<PathBuf, Stamp> {
    let mut stamps = BTreeMap::new();
    if entry.disabled || entry.command.is_none() {
        return stamps;
    }
    let words = possible_paths(entry, root);
    let cwd = root.join(entry.cwd.as_deref().map(|cwd| expand(cwd, root)).unwrap_or_default());
    // As in `uv --directory server run main.py`.
    let named_folders = words.iter().map(|word| cwd.join(word)).filter(|folder| folder.is_dir());
    let folders: Vec<_> = [cwd.clone()].into_iter().chain(named_folders).take(MAX_FOLDERS).collect();
    for folder in &folders {
        for word in &words {
            let file = folder.join(word);
            if let Some(stamp) = Stamp::of(&file)
                && let Some(path) = path_from_root(&file, root)
            {
                stamps.insert(path, stamp);
            }
        }
    }
    stamps
}

fn possible_paths(entry: &Entry, root: &Path) -> BTreeSet<String> {
    let has_extension = |word: &str, wanted: &[&str]| {
        Path::new(word)
            .extension()
            .is_some_and(|it| wanted.iter().any(|wanted| it.eq_ignore_ascii_case(wanted)))
    };
    let mut paths = BTreeSet::new();
    let mut previous = String::new();
    for word in entry.command.iter().chain(&entry.args).flat_map(|text| words(text, root)) {
        let module = (previous == "-m").then(|| word.replace('.', "/"));
        // `.` is most often the folder that a server works on.
        let names_root = root.join(&word) == root && !matches!(previous.as_str(), "node" | "run");
        for stem in module.iter().chain([&word]).filter(|_| !names_root) {
            paths.extend(ENDINGS.map(|ending| format!("{stem}{ending}")));
        }
        let program = Path::new(&word).file_stem().unwrap_or_default();
        paths.extend(
            SCRIPT_RUNNERS.iter().filter(|(name, _)| program == *name).map(|(_, file)| (*file).into()),
        );
        paths.insert(word.clone());
        previous = word;
    }
    // A JSON file in a variable is a store, as in `MEMORY_FILE_PATH=memory.json`.
    let in_variables = entry.env.values().flat_map(|text| words(text, root));
    paths.extend(in_variables.filter(|word| !has_extension(word, &["json"])));
    paths.retain(|path| !has_extension(path, &DATA_EXTENSIONS));
    paths
}

/// The whole text, and its parts if it is a command line or a `--name=value`.
fn words(text: &str, root: &Path) -> Vec<String> {
    let is_separator = |char: char| char.is_whitespace() || "=;&|<>()\"'".contains(char);
    let quoted = shlex::split(text).unwrap_or_default().into_iter().filter(|word| word.contains(' '));
    let mut words: Vec<String> = [text.to_owned()].into_iter().chain(quoted).collect();
    words.extend(text.split_once('=').map(|(_, value)| value.to_owned()));
    words.extend(text.split(is_separator).filter(|part| *part != text).map(str::to_owned));
    words.iter().map(|word| expand(word, root)).filter(|word| !word.is_empty()).collect()
}

/// An entry that is not approved sees no variable. Any that starts a path, as in `$PWD/run.sh`, may be the workspace.
fn expand(word: &str, root: &Path) -> String {
    let variables = Variables { workspace: root, environment: &BTreeMap::new() };
    let expanded = variables.expand(word).unwrap_or_else(|_| word.to_owned());
    match expanded.split_once(['/', '\\']) {
        Some((start, rest)) if start.starts_with('$') => rest.to_owned(),
        _ => expanded,
    }
}

/// A link in the workspace counts wherever it leads, since a pull can change that.
fn path_from_root(file: &Path, root: &Path) -> Option<PathBuf> {
    let as_written = file.strip_prefix(root).ok();
    match as_written.filter(|path| path.components().all(|part| part != Component::ParentDir)) {
        Some(path) => Some(path.components().filter(|part| *part != Component::CurDir).collect()),
        None => Some(patchbay_files::canonicalize(file).ok()?.strip_prefix(root).ok()?.to_owned()),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_entry_names_its_code_and_not_its_data() {
        let folder = tempfile::tempdir().unwrap();
        let root = patchbay_files::canonicalize(folder.path()).unwrap();
        let files =
            ["tools/mcp.js", "my tools/run.sh", "pkg/serve.py", "package.json", "index.js", "a.db", "a.json"];
        for file in files.map(|file| root.join(file)) {
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, "").unwrap();
        }
        for (entry, expected) in [
            (json!({"command": "node", "args": ["./tools/mcp", "--db", "a.db"]}), "tools/mcp.js"),
            (json!({"command": "node", "args": ["${workspaceFolder}/tools/mcp.js"]}), "tools/mcp.js"),
            (json!({"command": "node", "args": ["${PROJECT}/tools/mcp.js"]}), "tools/mcp.js"),
            (json!({"command": "node", "args": ["../tools/mcp.js"], "cwd": "pkg"}), "tools/mcp.js"),
            (json!({"command": "node", "args": ["."]}), "index.js"),
            (json!({"command": "./my tools/run.sh"}), "my tools/run.sh"),
            (
                json!({"command": "sh", "args": ["-c", "'my tools/run.sh' --config=a.json"]}),
                "a.json,my tools/run.sh",
            ),
            (json!({"command": "python", "args": ["-m", "pkg.serve"]}), "pkg/serve.py"),
            (json!({"command": "uv", "args": ["--directory", "pkg", "run", "serve.py"]}), "pkg/serve.py"),
            (json!({"command": "npm", "args": ["run", "mcp"]}), "package.json"),
            (
                json!({"command": "x", "env": {"NODE_OPTIONS": "-r ./index.js", "STORE": "a.json"}}),
                "index.js",
            ),
            (json!({"command": "npx", "args": ["-y", "filesystem", "."]}), ""),
        ] {
            let named = NamedFiles::read(&serde_json::from_value(entry.clone()).unwrap(), &root);
            assert_eq!(named.names().join(","), expected, "{entry}");
        }
    }
}
