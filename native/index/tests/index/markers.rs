//! Runs the fixtures in `tests/references`, whose README has the notation.

use std::collections::BTreeSet;
use std::path::Path;

use crate::support::{Folder, on_index_thread};

/// One section of a fixture.
pub struct Case {
    pub title: String,
    /// Paths and texts.
    pub files: Vec<(String, String)>,
}

pub fn cases(fixture: &str) -> Vec<Case> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/references/{fixture}.md"));
    let markdown = std::fs::read_to_string(path).unwrap();
    let case = |section: &str| Case {
        title: section.lines().next().unwrap().to_owned(),
        files: section.split("\n```").skip(1).step_by(2).map(file).collect(),
    };
    markdown.split("\n## ").skip(1).map(case).collect()
}

/// A fenced block, which opens with its language and its path.
fn file(block: &str) -> (String, String) {
    let (info, text) = block.split_once('\n').unwrap();
    (info.split_once(' ').unwrap().1.to_owned(), format!("{text}\n"))
}

/// A line's code, and the markers in its closing comment.
fn markers(line: &str) -> (&str, Vec<(char, &str)>) {
    let split = ["// ", "# ", "<!-- ", "-- "].iter().filter_map(|opening| line.rsplit_once(opening));
    let mut parsed = split.filter_map(|(code, comment)| {
        let words = comment.trim_end_matches("-->").split_whitespace();
        let marker = |word| Some((str::chars(word).next()?, str::strip_prefix(word, ['=', '+', '~', '?'])?));
        Some((code, words.map(marker).collect::<Option<_>>()?))
    });
    parsed.next().unwrap_or((line, Vec::new()))
}

fn column_of(name: &str, code: &str) -> usize {
    let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    let stands_alone = |&(at, _): &(usize, &str)| {
        !code[..at].ends_with(is_word) && !code[at + name.len()..].starts_with(is_word)
    };
    let (at, _) =
        code.match_indices(name).find(stands_alone).unwrap_or_else(|| panic!("no {name} in {code}"));
    code[..at].chars().count() + 1
}

/// How the index's answers differ from the markers.
fn faults(case: &Case) -> Vec<String> {
    let folder = Folder::with(case.files.iter().cloned());
    let mut workspace = folder.open();
    let mut query = workspace.query();
    let lines = case.files.iter().flat_map(|(path, text)| {
        text.lines().enumerate().map(move |(index, line)| (format!("{path}:{}", index + 1), markers(line)))
    });
    let marked: Vec<_> = lines
        .flat_map(|(place, (code, markers))| markers.into_iter().map(move |it| (it, place.clone(), code)))
        .collect();
    let is_defined = |label| marked.iter().any(|(marker, ..)| *marker == ('=', label));
    assert!(!marked.is_empty() && marked.iter().all(|((_, label), ..)| is_defined(*label)), "{}", case.title);

    let mut faults = Vec::new();
    for ((_, label), place, code) in marked.iter().filter(|((sign, _), ..)| *sign == '=') {
        let name = label.split('/').next().unwrap();
        let def = match query.locate(&format!("{place}:{}", column_of(name, code))) {
            Ok(def) if query.symbol(def).name == name => def,
            other => {
                faults.push(format!("{label}: no definition at {place}: {other:?}"));
                continue;
            }
        };
        let uses = query.uses(def);
        let signed = uses.resolved.iter().map(|it| ('+', it)).chain(uses.possible.iter().map(|it| ('?', it)));
        let found: BTreeSet<_> = signed
            .map(|(sign, found)| {
                let reference = query.reference(found);
                let sign = if sign == '+' && reference.via.is_some() { '~' } else { sign };
                (sign, format!("{}:{}", reference.location.file_id, reference.location.start_line))
            })
            .collect();
        let expected = marked.iter().filter(|((sign, other), ..)| *sign != '=' && other == label);
        let expected: BTreeSet<_> = expected.map(|((sign, _), place, _)| (*sign, place.clone())).collect();
        faults.extend(expected.difference(&found).map(|(sign, at)| format!("missed {sign}{label} at {at}")));
        faults.extend(found.difference(&expected).map(|(sign, at)| format!("wrong {sign}{label} at {at}")));
    }
    faults.into_iter().map(|fault| format!("{}: {fault}", case.title)).collect()
}

macro_rules! fixtures {
    ($($name:ident),*) => {
        pub const FIXTURES: &[&str] = &[$(stringify!($name)),*];
        $(#[test]
        fn $name() {
            let faults: Vec<_> = on_index_thread(|| cases(stringify!($name)).iter().flat_map(faults).collect());
            assert!(faults.is_empty(), "\n{}", faults.join("\n"));
        })*
    };
}

fixtures!(
    typescript,
    javascript,
    node_modules,
    python,
    go,
    rust,
    java,
    c,
    cpp,
    csharp,
    kotlin,
    php,
    ruby,
    by_name,
    computed_types,
    dependencies,
    frameworks,
    components
);
