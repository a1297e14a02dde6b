//! Source that has no symbols in the index, and why.

use std::collections::BTreeMap;

use super::{Query, Scope};
use crate::Skipped;
use crate::text::has_word;

/// Languages that Patchbay has no parser for, by their files' extensions.
const LANGUAGES: &[(&str, &[&str])] = &[
    ("astro", &["astro"]),
    ("clojure", &["clj", "cljs", "cljc"]),
    ("elixir", &["ex", "exs"]),
    ("elm", &["elm"]),
    ("erlang", &["erl", "hrl"]),
    ("fortran", &["f90", "f95", "f03"]),
    ("fsharp", &["fs", "fsx"]),
    ("groovy", &["groovy"]),
    ("haskell", &["hs"]),
    ("julia", &["jl"]),
    ("nim", &["nim"]),
    ("objective-c", &["m", "mm"]),
    ("ocaml", &["ml", "mli"]),
    ("perl", &["pl", "pm"]),
    ("powershell", &["ps1", "psm1"]),
    ("r", &["r", "R"]),
    ("razor", &["razor"]),
    ("solidity", &["sol"]),
    ("visual-basic", &["vb"]),
    ("zig", &["zig"]),
];

/// How many of these files are searched for a name that no symbol has.
const MAX_SEARCHED: usize = 200;

fn unparsed_language(path: &str) -> Option<&'static str> {
    let (_, extension) = path.rsplit_once('.')?;
    LANGUAGES.iter().find(|(_, extensions)| extensions.contains(&extension)).map(|&(name, _)| name)
}

impl Query<'_> {
    /// The number of files in each language that has no parser.
    pub fn unparsed_languages(&self, scope: &Scope) -> BTreeMap<&'static str, usize> {
        let mut counts = BTreeMap::new();
        let paths = self.sources.text_files.keys().filter(|path| scope.contains(path));
        for language in paths.filter_map(|path| unparsed_language(path)) {
            *counts.entry(language).or_default() += 1;
        }
        counts
    }

    /// The same, with the languages whose parser rejects too much valid code for its errors to be shown.
    pub fn languages_without_syntax_check(&self, scope: &Scope) -> BTreeMap<&'static str, usize> {
        let mut counts = self.unparsed_languages(scope);
        for file in self.files_in(scope).filter(|&file| !self.rules(file).has_syntax_check) {
            *counts.entry(self.sources.file(file).dialect.name()).or_default() += 1;
        }
        counts
    }

    /// Why the source file at `path` has no symbols.
    pub(super) fn why_not_parsed(&self, path: &str) -> Option<String> {
        let file = self.sources.text_files.get(path)?;
        let reason = file.why_skipped().or(file.problem()).map(str::to_owned);
        reason.or_else(|| Some(format!("Patchbay has no parser for {}", unparsed_language(path)?)))
    }

    /// Source files without symbols that have the word `name`, and so may declare it.
    pub fn unparsed_files_with(&self, name: &str) -> Vec<Skipped> {
        let files = self.sources.text_files.iter().filter(|(path, _)| !self.is_denied(path));
        let unparsed = files.filter_map(|(path, file)| Some((path, file, self.why_not_parsed(path)?)));
        unparsed
            .take(MAX_SEARCHED)
            .filter(|(_, file, _)| {
                !name.is_empty() && file.text(self.root).is_some_and(|text| has_word(&text, name))
            })
            .map(|(path, _, reason)| Skipped { file_id: path.clone(), reason })
            .collect()
    }
}
