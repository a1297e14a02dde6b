//! Paths from the workspace's root, with forward slashes. The root itself is the empty path.

/// Files with these extensions are never text, so they need not be opened to find that out.
const BINARY_EXTENSIONS: [&str; 40] = [
    "7z", "a", "avif", "bmp", "bz2", "class", "dll", "dylib", "eot", "exe", "gif", "gz", "ico", "jar",
    "jpeg", "jpg", "mo", "mov", "mp3", "mp4", "o", "ogg", "otf", "pdf", "png", "pyc", "rlib", "scip", "so",
    "tgz", "tiff", "ttf", "wasm", "wav", "webm", "webp", "whl", "woff", "woff2", "zip",
];

/// Joins two paths, and resolves the `.` and `..` in the second.
pub fn join(base: &str, relative: &str) -> String {
    let mut path = base.to_owned();
    for part in relative.split('/').filter(|part| !matches!(*part, "" | ".")) {
        if part == ".." && !path.is_empty() && !path.ends_with("..") {
            path.truncate(parent(&path).len());
        } else {
            path.extend([if path.is_empty() { "" } else { "/" }, part]);
        }
    }
    path
}

/// The way from `folder` to `path`, which is empty if they are the same.
pub fn relative(folder: &str, path: &str) -> String {
    let shared = if folder.is_empty() || path.is_empty() { 0 } else { shared_length(folder, path) };
    let parts = |path| str::split(path, '/').filter(|part| !part.is_empty()).skip(shared);
    parts(folder).map(|_| "..").chain(parts(path)).collect::<Vec<_>>().join("/")
}

pub fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(parent, _)| parent)
}

pub fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

pub fn stem(path: &str) -> &str {
    file_name(without_extension(path))
}

pub fn without_extension(path: &str) -> &str {
    path.rsplit_once('.').filter(|(_, extension)| !extension.contains('/')).map_or(path, |(rest, _)| rest)
}

/// A file's path without its extension, or its folder if the file stands for that, as `index.ts` does.
pub fn module(path: &str) -> &str {
    if stands_for_folder(path) { parent(path) } else { without_extension(path) }
}

pub fn stands_for_folder(path: &str) -> bool {
    matches!(stem(path), "index" | "__init__" | "mod")
}

/// The range of sorted paths that lie under `folder`, which must not be the root.
pub fn range_under(folder: &str) -> std::ops::Range<String> {
    // `0` is the character after `/`.
    format!("{folder}/")..format!("{folder}0")
}

/// `a/b/c`, then `b/c`, then `c`.
pub(crate) fn endings(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| Some(path.split_once('/')?.1))
}

/// `folder`, then each folder above it up to the root.
pub fn ancestors(folder: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder), |folder| (!folder.is_empty()).then(|| parent(folder)))
}

/// Whether `path` is `folder` or lies under it.
pub fn is_within(path: &str, folder: &str) -> bool {
    folder.is_empty()
        || path.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// How many leading parts two paths share.
pub fn shared_length(a: &str, b: &str) -> usize {
    a.split('/').zip(b.split('/')).take_while(|(a, b)| a == b).count()
}

pub fn is_binary(path: &str) -> bool {
    file_name(path).rsplit_once('.').is_some_and(|(_, extension)| BINARY_EXTENSIONS.contains(&extension))
}

/// Whether the file is written for people to read: documentation, a licence, translations.
pub fn is_prose(path: &str) -> bool {
    let is_notice = ["README", "LICENSE", "LICENCE", "CHANGELOG", "NOTICE", "AUTHORS", "COPYING"]
        .iter()
        .any(|name| file_name(path).starts_with(name));
    match file_name(path).rsplit_once('.') {
        Some((_, "md" | "markdown" | "rst" | "adoc" | "po" | "pot")) => true,
        Some((_, "txt")) => is_notice || parent(path).split('/').any(|part| matches!(part, "doc" | "docs")),
        Some(_) => false,
        None => is_notice,
    }
}

/// What its extension says that it is written in.
pub fn dialect(path: &str) -> Option<patchbay_facts::Dialect> {
    patchbay_facts::Dialect::from_extension(path.rsplit_once('.')?.1)
}

/// Whether it is a file of variables or keys, which agents are careful not to read by chance.
pub fn holds_secrets(path: &str) -> bool {
    let name = file_name(path);
    name.starts_with(".env")
        || [".env", ".pem", ".key", ".tfvars"].iter().any(|ending| name.ends_with(ending))
        || [".npmrc", ".netrc", ".pypirc", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"].contains(&name)
}

/// Whether the file lists packages or paths, and never names code.
pub fn is_listing(path: &str) -> bool {
    [".lock", "-lock.json", "-lock.yaml", "go.sum", "ignore"].iter().any(|ending| path.ends_with(ending))
}

/// Whether the path is where some language's conventions put tests.
pub fn is_test(path: &str) -> bool {
    let name = stem(path);
    let in_test_folder = parent(path).split('/').any(|part| {
        matches!(part, "tests" | "__tests__" | "spec" | "e2e")
            || part.starts_with("tests_")
            || part.ends_with("_tests")
            // As in `Shop.Tests` and `androidTest`.
            || part.ends_with("Tests")
            || part.strip_suffix("Test").is_some_and(|rest| !rest.is_empty())
    });
    // `test` is also what a framework calls the library that it offers to tests.
    let is_test_root = path.starts_with("test/") || path.contains("src/test/");
    in_test_folder
        || is_test_root
        || name.starts_with("test_")
        || matches!(name, "tests" | "conftest")
        || ["_test", "_unittest", ".test", ".spec", "-spec", "_spec", "Test", "Tests"]
            .iter()
            .any(|suffix| name.ends_with(suffix))
}
