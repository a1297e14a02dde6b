//! Which projects of a workspace to test when a file has changed and nothing shows what uses it.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use crate::{
    discovery::{may_hold_tests, own_files},
    job::relative,
    text::{pattern, read},
};

const MANIFESTS: [&str; 9] = [
    "Cargo.toml",
    "build.gradle",
    "build.gradle.kts",
    "composer.json",
    "go.mod",
    "package.json",
    "pom.xml",
    "pyproject.toml",
    "setup.py",
];

#[derive(Default)]
struct Project {
    /// The text of its manifests.
    manifests: String,
    /// What other projects would call it.
    names: Vec<String>,
    has_tests: bool,
}

/// The folders to test, from the root, which is "".
///
/// These are each file's own project, and every project whose manifest names one of those. A project
/// without tests stands for the one around it. A file outside all projects could be read by any.
pub fn projects_touched_by(root: &Path, files: &[String]) -> Vec<String> {
    let projects = projects_in(root);
    let mut touched: Vec<&Path> = Vec::new();
    let mut waiting: Vec<&Path> =
        files.iter().map(|file| around(&root.join(file), &projects, root)).collect();
    while let Some(folder) = waiting.pop() {
        if touched.contains(&folder) {
            continue;
        }
        touched.push(folder);
        let project = &projects[folder];
        let users = projects.iter().filter(|(other, user)| {
            *other != folder && project.names.iter().any(|name| depends_on(&user.manifests, name))
        });
        waiting.extend(users.map(|(other, _)| other.as_path()));
        if let Some(parent) = folder.parent().filter(|_| !project.has_tests && folder != root) {
            waiting.push(around(parent, &projects, root));
        }
    }
    touched.retain(|folder| projects[*folder].has_tests || *folder == root);
    touched.sort();
    touched
        .iter()
        .map(|folder| if *folder == root { String::new() } else { relative(folder, root) })
        .collect()
}

fn around<'a>(path: &Path, projects: &'a BTreeMap<PathBuf, Project>, root: &'a Path) -> &'a Path {
    let found = path.ancestors().find_map(|folder| projects.get_key_value(folder));
    found.map_or(root, |(folder, _)| folder)
}

fn projects_in(root: &Path) -> BTreeMap<PathBuf, Project> {
    let mut projects = BTreeMap::from([(root.to_owned(), Project::default())]);
    let files: Vec<_> = own_files(root).collect();
    for file in files.iter().filter(|file| MANIFESTS.iter().any(|name| file.ends_with(name))) {
        let text = read(file).unwrap_or_default();
        let project = projects.entry(file.parent().unwrap_or(root).to_owned()).or_default();
        let name = pattern!(r#"(?m)(?:\bname"?\s*[:=]\s*["']|^module\s+)([^"'\s]+)"#).captures(&text);
        project.names.extend(name.map(|name| name[1].to_owned()));
        if file.ends_with("pom.xml") {
            let own = pattern!("(?s)<parent>.*?</parent>").replace(&text, "");
            project
                .names
                .extend(pattern!(r"<artifactId>\s*([^<\s]+)").captures(&own).map(|it| it[1].to_owned()));
        } else if file.file_name().is_some_and(|name| name.to_string_lossy().starts_with("build.gradle")) {
            // Gradle names a project after its folder.
            project
                .names
                .extend(file.parent().and_then(Path::file_name).map(|it| it.to_string_lossy().into_owned()));
        }
        project.manifests += &text;
    }
    for file in files.iter().filter(|file| may_hold_tests(file, root)) {
        let folder = around(file, &projects, root).to_owned();
        projects.entry(folder).or_default().has_tests = true;
    }
    projects
}

/// Whether `name` stands in the manifests as a word of its own, and not as part of a path.
fn depends_on(manifests: &str, name: &str) -> bool {
    let continues = |char: char| char.is_alphanumeric() || "-_/".contains(char);
    manifests.match_indices(name).any(|(at, _)| {
        !manifests[..at].ends_with(continues) && !manifests[at + name.len()..].starts_with(continues)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_touches_its_project_and_those_that_depend_on_it() {
        let root = tempfile::tempdir().unwrap();
        for (name, text) in [
            ("core/package.json", r#"{"name": "@shop/core"}"#),
            ("core/a.test.js", ""),
            ("web/package.json", r#"{"name": "web", "dependencies": {"@shop/core": "*"}}"#),
            ("web/a.test.js", ""),
            ("web/fixture/package.json", "{}"),
            ("mail/package.json", r#"{"name": "mail", "dependencies": {"@shop/core-types": "*"}}"#),
            ("mail/a.test.js", ""),
        ] {
            let file = root.path().join(name);
            std::fs::create_dir_all(file.parent().unwrap()).unwrap();
            std::fs::write(file, text).unwrap();
        }
        let touched = |file: &str| projects_touched_by(root.path(), &[file.to_owned()]);
        assert_eq!(touched("core/deleted/rates.json"), ["core", "web"]);
        assert_eq!(touched("web/fixture/data.csv"), ["web"]);
        assert_eq!(touched("rates.json"), [""]);
    }
}
