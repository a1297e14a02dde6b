//! The rules of one file, as lists of gitignore patterns.

use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Access {
    Read,
    Edit,
}

#[derive(Debug)]
pub(super) struct Rules {
    file: PathBuf,
    lists: Vec<PatternList>,
    /// Why the file could not be read. Everything is denied then.
    read_error: Option<String>,
}

#[derive(Debug)]
struct PatternList {
    denied_access: Access,
    base: PathBuf,
    patterns: Gitignore,
}

impl Rules {
    pub fn new(file: &Path) -> Self {
        Self { file: file.to_owned(), lists: Vec::new(), read_error: None }
    }

    pub fn unreadable(file: &Path, read_error: String) -> Self {
        Self { read_error: Some(read_error), ..Self::new(file) }
    }

    /// Adds the lines of a gitignore file that lies in `base`. A `!` line only affects the lines of the same call.
    pub fn add(
        &mut self,
        denied_access: Access,
        base: &Path,
        lines: &[impl AsRef<str>],
    ) -> Result<(), String> {
        // The paths that are matched are relative already.
        let mut builder = GitignoreBuilder::new(".");
        // The agents match with npm's `ignore` package, which ignores case on every system.
        builder.case_insensitive(true).map_err(|error| error.to_string())?;
        for line in lines {
            // Braces are ordinary characters to git, and alternatives to this library.
            let line = line.as_ref();
            let with_literal_braces = line.replace('{', "[{]").replace('}', "[}]");
            if line.contains('{') {
                let _ = builder.add_line(None, &with_literal_braces);
            }
            if builder.add_line(None, line).is_err() {
                // A line that is no valid pattern still guards the file of exactly that name.
                let literal = line.replace('\\', "\\\\").replace('[', "\\[");
                let literal = literal.replace('{', "\\{").replace('}', "\\}");
                builder.add_line(None, &literal).map_err(|error| error.to_string())?;
            }
        }
        let patterns = builder.build().map_err(|error| error.to_string())?;
        if patterns.num_ignores() > 0 {
            self.lists.push(PatternList { denied_access, base: base.to_owned(), patterns });
        }
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.lists.is_empty() && self.read_error.is_none()
    }

    pub fn is_unreadable(&self) -> bool {
        self.read_error.is_some()
    }

    pub fn denies(&self, path: &Path, access: Access) -> bool {
        let applies = |list: &&PatternList| list.denied_access == Access::Read || access == Access::Edit;
        self.is_unreadable() || self.lists.iter().filter(applies).any(|list| list.matches(path))
    }

    pub fn reason(&self) -> String {
        let file = self.file.display();
        match &self.read_error {
            Some(error) => format!("{file} may deny this agent some files, and cannot be read: {error}"),
            None => format!("{file} denies this agent access to it"),
        }
    }
}

impl PatternList {
    /// As in git, a `!` line cannot bring back a file whose folder is excluded.
    fn matches(&self, path: &Path) -> bool {
        let Ok(relative) = path.strip_prefix(&self.base) else { return false };
        let mut folders = relative.ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty());
        self.patterns.matched(relative, false).is_ignore()
            || folders.any(|folder| self.patterns.matched(folder, true).is_ignore())
    }
}
