//! Finds where Go tests are declared.

use std::{
    collections::HashMap,
    fs,
    path::{Path, PathBuf},
};

use crate::{
    event::Frame,
    text::{pattern, read},
};

/// The tests of a file, with their lines.
pub fn declared_in(file: &Path) -> Vec<(String, u32)> {
    let source = read(file).unwrap_or_default();
    let declaration = pattern!(r"^func ((?:Test|Example|Fuzz)\w*)\(");
    source
        .lines()
        .zip(1..)
        .filter_map(|(text, line)| Some((declaration.captures(text)?[1].to_owned(), line)))
        .collect()
}

/// Where each test of a package is declared. Files for different platforms may share a name.
pub fn declarations(package: &Path) -> HashMap<String, Vec<Frame>> {
    let files = fs::read_dir(package).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut files: Vec<PathBuf> = files.filter(|file| file.to_string_lossy().ends_with("_test.go")).collect();
    files.sort();
    let mut found: HashMap<_, Vec<_>> = HashMap::new();
    for file in files {
        for (name, line) in declared_in(&file) {
            found.entry(name).or_default().push(Frame(file.clone(), line, 1));
        }
    }
    found
}
