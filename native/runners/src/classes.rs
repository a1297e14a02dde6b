//! Tests as classes and methods, which is how the runners of the JVM, .NET and PHP select and report them.

use std::{
    cell::OnceCell,
    collections::HashMap,
    path::{Path, PathBuf},
};

use crate::{
    discovery::{Candidate, own_files},
    event::Frame,
    job::{Wanted, batches, distinct},
    text::{pattern, read},
};

/// What a source file declares.
struct Declarations {
    /// With dots, whatever the language writes.
    namespace: String,
    /// Each with whether it is inside another.
    classes: Vec<(String, bool)>,
}

impl Declarations {
    fn read(file: &Path) -> Self {
        let source = read(file).unwrap_or_default();
        let namespace =
            pattern!(r"(?m)^\s*(?:<\?php\s+)?(?:package|namespace)\s+([\w.\\]+)").captures(&source);
        let class = pattern!(
            r"(?m)^([ \t]*)(?:<\?php\s+)?(?:(?:[a-z]+|@[\w.]+(?:\(.*\))?|#?\[.*\])[ \t]+)*?class[ \t]+(\w+)"
        );
        let found: Vec<_> = class.captures_iter(&source).map(|it| (it[2].to_owned(), it[1].len())).collect();
        let outermost = found.iter().map(|(_, indentation)| *indentation).min();
        Self {
            namespace: namespace.map(|it| it[1].replace('\\', ".")).unwrap_or_default(),
            classes: found
                .into_iter()
                .map(|(name, indentation)| (name, Some(indentation) != outermost))
                .collect(),
        }
    }

    fn qualified(&self, class: &str) -> String {
        if self.namespace.is_empty() { class.to_owned() } else { format!("{}.{class}", self.namespace) }
    }

    fn outermost(&self) -> impl Iterator<Item = &str> {
        self.classes.iter().filter(|(_, is_nested)| !is_nested).map(|(name, _)| name.as_str())
    }
}

/// A class with those inside it, or one method.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Selector {
    /// As in `shop.CartTest$WhenEmpty`.
    pub class: String,
    pub method: Option<String>,
}

/// The tests for one command.
pub struct Batch<'a> {
    pub candidates: Vec<&'a Candidate>,
    /// Empty for all that the project runs by itself.
    pub selectors: Vec<Selector>,
    pub wanted: Vec<Wanted>,
}

/// Splits what is wanted of the project in `folder` into commands.
pub fn batches_of<'a>(folder: &Path, candidates: &[&'a Candidate]) -> Vec<Batch<'a>> {
    let is_all = |it: &&Candidate| it.wanted.name.is_none() && folder.starts_with(&it.wanted.path);
    if candidates.iter().any(is_all) {
        let wanted = distinct(candidates.iter().map(|it| it.wanted.within(folder)));
        return vec![Batch { candidates: candidates.to_vec(), selectors: Vec::new(), wanted }];
    }
    let selected = candidates.iter().map(|it| (*it, selectors_of(it))).filter(|(_, found)| !found.is_empty());
    // A filter may spell each class twice, with an option or a property in front.
    let length = |(_, selectors): &(&Candidate, Vec<Selector>)| {
        selectors.iter().map(|it| 2 * (it.class.len() + it.method.as_ref().map_or(0, String::len) + 24)).sum()
    };
    let batch = |members: Vec<(&'a Candidate, Vec<Selector>)>| Batch {
        candidates: members.iter().map(|(it, _)| *it).collect(),
        wanted: members.iter().map(|(it, _)| it.wanted.at(&it.file)).collect(),
        selectors: distinct(members.into_iter().flat_map(|(_, selectors)| selectors)),
    };
    batches(selected.collect(), length).into_iter().map(batch).collect()
}

fn selectors_of(Candidate { file, wanted }: &Candidate) -> Vec<Selector> {
    let declared = Declarations::read(file);
    let in_each_class = |method: Option<&str>| {
        let selector =
            |class| Selector { class: declared.qualified(class), method: method.map(str::to_owned) };
        declared.outermost().map(selector).collect()
    };
    let Some(name) = &wanted.name else { return in_each_class(None) };
    let name = name.replace('\\', ".");
    let name = name.strip_prefix(&declared.qualified("")).unwrap_or(&name);
    let mut parts: Vec<_> = name.split(['.', '$', '+', '#']).collect();
    let is_class = |name: &str| declared.classes.iter().any(|(class, _)| class == name);
    // A result's name may end in its parameters.
    let method = parts.pop_if(|last| !is_class(last)).and_then(|it| it.split(['(', '[']).next());
    if parts.is_empty() {
        in_each_class(method)
    } else if parts.iter().all(|part| is_class(part)) {
        vec![Selector { class: declared.qualified(&parts.join("$")), method: method.map(str::to_owned) }]
    } else {
        Vec::new()
    }
}

/// Finds the source of what a report names.
pub struct Sources {
    folder: PathBuf,
    /// The files of the tests, by their outermost classes.
    by_class: HashMap<String, PathBuf>,
    /// All of the project's files, by name. Only a failure needs them.
    by_name: OnceCell<HashMap<String, Vec<PathBuf>>>,
}

impl Sources {
    pub fn new(folder: &Path, candidates: &[&Candidate]) -> Self {
        let mut by_class = HashMap::new();
        for file in distinct(candidates.iter().map(|it| &it.file)) {
            let declared = Declarations::read(file);
            by_class.extend(declared.outermost().map(|class| (declared.qualified(class), file.clone())));
        }
        Self { folder: folder.to_owned(), by_class, by_name: OnceCell::new() }
    }

    pub fn file_of(&self, class: &str) -> Option<PathBuf> {
        self.by_class.get(class.split(['$', '+']).next()?).cloned()
    }

    /// The JVM names only a class and a file, as in `at app//shop.Cart.pay(Cart.java:4)`.
    pub fn jvm_frames(&self, trace: &str) -> Vec<Frame> {
        let frame = pattern!(r"(?m)^\s*at (?:\S*/)?(?:([\w.]+)\.)?[\w$]+\.[^.(]+\(([\w$.-]+):(\d+)\)");
        let located = frame.captures_iter(trace).filter_map(|found| {
            let package = found.get(1).map_or("", |it| it.as_str());
            let files = self.by_name.get_or_init(|| files_by_name(&self.folder)).get(&found[2])?;
            let file = files.iter().find(|file| Declarations::read(file).namespace == package)?;
            Some(Frame(file.clone(), found[3].parse().ok()?, 1))
        });
        located.take(1).collect()
    }
}

fn files_by_name(folder: &Path) -> HashMap<String, Vec<PathBuf>> {
    let mut files: HashMap<_, Vec<_>> = HashMap::new();
    for file in own_files(folder) {
        files
            .entry(file.file_name().unwrap_or_default().to_string_lossy().into_owned())
            .or_default()
            .push(file);
    }
    files
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each selector as `class#method`.
    fn check(source: &str, name: Option<&str>) -> String {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("CartTest.java");
        std::fs::write(&file, source).unwrap();
        let wanted = Wanted { id: 0, path: file.clone(), name: name.map(str::to_owned) };
        let found = selectors_of(&Candidate { file, wanted }).into_iter();
        found
            .map(|it| format!("{}#{}", it.class, it.method.unwrap_or_default()))
            .collect::<Vec<_>>()
            .join(" ")
    }

    #[test]
    fn a_name_is_split_into_its_class_and_its_method() {
        let java = "\u{FEFF}package a.b;\r\n/** A class of tests. */\r\n@With(X.class) final class CartTest {\r\n  @Nested class Empty {}\r\n}\r\n";
        for (name, expected) in [
            (None, "a.b.CartTest#"),
            (Some("adds"), "a.b.CartTest#adds"),
            (Some("a.b.CartTest.adds(int)[1]"), "a.b.CartTest#adds"),
            (Some("CartTest.Empty"), "a.b.CartTest$Empty#"),
            (Some("CartTest.Empty.is free"), "a.b.CartTest$Empty#is free"),
            (Some("Other.adds"), ""),
        ] {
            assert_eq!(check(java, name), expected);
        }
        let csharp = "namespace A.B\n{\n    [Fixture] public class One {}\n    class Two {}\n}\n";
        assert_eq!(check(csharp, None), "A.B.One# A.B.Two#");
        assert_eq!(check("<?php\nnamespace A\\B;\nfinal class One {}", Some("A\\B\\One.x")), "A.B.One#x");
    }
}
