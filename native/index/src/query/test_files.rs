//! Which files and definitions are tests.

use patchbay_facts::{Flags, Name};

use super::Query;
use crate::paths::{self, ancestors, join};
use crate::sources::{DefRef, FileId};

const MANIFESTS: [&str; 4] = ["package.json", "deno.json", "pyproject.toml", "go.mod"];

impl Query<'_> {
    pub(super) fn is_test_file(&self, file: FileId) -> bool {
        let path = self.sources.path(file);
        if !paths::is_test(path) {
            return self.is_in_test_folder_of_project(path);
        }
        // Where tests stand beside the code, `src/tools/tests.rs` may be about tests without holding one.
        let is_beside_code = self.rules(file).tests_stand_beside_code
            && paths::parent(path).split('/').rfind(|part| matches!(*part, "src" | "tests")) == Some("src");
        !is_beside_code || self.sources.facts(file).defs.iter().any(|def| def.flags.has(Flags::TEST))
    }

    /// Runners look in a project's `test` folder. Deeper down, that is the name of a library for tests.
    fn is_in_test_folder_of_project(&self, path: &str) -> bool {
        let mut folders = ancestors(paths::parent(path)).filter(|folder| paths::file_name(folder) == "test");
        folders.any(|folder| {
            MANIFESTS.iter().any(|name| self.sources.manifest(&join(paths::parent(folder), name)).is_some())
        })
    }

    pub fn is_test(&self, def: DefRef) -> bool {
        let facts = self.sources.facts(def.file);
        let mut outward = facts.defs_outward(def.id);
        // Elsewhere a name alone marks a test, which holds only in a test file.
        let is_marked =
            self.rules(def.file).tests_are_marked && outward.any(|id| facts[id].flags.has(Flags::TEST));
        is_marked || self.is_test_file(def.file)
    }

    /// Whether a test runner can be told to run `def` by its name.
    pub fn is_test_case(&self, def: DefRef) -> bool {
        self.sources.def(def).flags.has(Flags::TEST) && self.sources.def(def).kind.is_callable()
    }

    /// Whether the file of `def` has tests to run, and not just their helpers.
    pub fn has_tests(&self, def: DefRef) -> bool {
        let facts = self.sources.facts(def.file);
        let is_test_file = self.is_test_file(def.file);
        match self.rules(def.file).test_functions {
            [] => self.symbols_of(def.file).any(|def| self.is_test_case(def) && self.is_test(def)),
            functions => {
                is_test_file && functions.iter().any(|name| facts.interned(Name::new(name)).is_some())
            }
        }
    }

    /// Whether any file may hold tests.
    pub(super) fn has_any_tests(&self) -> bool {
        self.sources.ids().any(|file| self.is_test_file(file) || self.rules(file).tests_stand_beside_code)
    }
}
