//! The baseline of `npm run bench -- --parsing`: reads and parses files on every core, and keeps nothing.
//!
//! Standard input has one path on each line.

use std::io::stdin;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{fs, thread};

use tree_sitter::{Language, Parser};

fn grammar(path: &Path) -> Language {
    let language = match path.extension().and_then(|it| it.to_str()).unwrap_or_default() {
        "c" => tree_sitter_c::LANGUAGE,
        "h" | "cc" | "cpp" | "hpp" => tree_sitter_cpp::LANGUAGE,
        "cs" => tree_sitter_c_sharp::LANGUAGE,
        "kt" | "kts" => tree_sitter_kotlin_sg::LANGUAGE,
        "php" => tree_sitter_php::LANGUAGE_PHP,
        "rb" => tree_sitter_ruby::LANGUAGE,
        "swift" => tree_sitter_swift::LANGUAGE,
        "dart" => tree_sitter_dart::LANGUAGE,
        "scala" => tree_sitter_scala::LANGUAGE,
        "lua" => tree_sitter_lua::LANGUAGE,
        "sh" => tree_sitter_bash::LANGUAGE,
        other => panic!("there is no grammar for .{other}"),
    };
    language.into()
}

fn main() {
    let paths: Vec<_> = stdin().lines().map(|line| line.expect("a path is text")).collect();
    let next = AtomicUsize::new(0);
    let work = || {
        let mut parser = Parser::new();
        while let Some(path) = paths.get(next.fetch_add(1, Ordering::Relaxed)) {
            parser.set_language(&grammar(Path::new(path))).expect("the grammar fits the library");
            parser.parse(fs::read(path).expect("the file can be read"), None);
        }
    };
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(work);
        }
    });
}
