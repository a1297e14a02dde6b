//! An answer does not wait for the index, and is the one that the whole index gives.

use std::sync::Arc;
use std::sync::mpsc;

use patchbay_facts::{Dialect, Glance};
use patchbay_index::query::Filter;
use patchbay_index::{Reader, Stopped, Task, Workspace};

use crate::markers::{FIXTURES, cases};
use crate::support::{Folder, ask, await_watcher, references, uses};

const SYMBOLS_PER_CASE: usize = 6;

#[test]
fn the_first_answer_is_the_one_that_the_whole_index_gives() {
    let mut random = fastrand::Rng::with_seed(14);
    let all = FIXTURES.iter().flat_map(|fixture| cases(fixture));
    for case in all.filter(|case| case.files.len() > 1) {
        let folder = Folder::with(case.files.iter().cloned());
        let mut late = folder.indexed();
        let mut ids: Vec<_> = ask(&mut late, |query| {
            query
                .search(None, &Filter::default())
                .into_iter()
                .map(|def| query.symbol(def).stable_id)
                .collect()
        });
        random.shuffle(&mut ids);
        for id in ids.iter().take(SYMBOLS_PER_CASE) {
            let answer = |reader: &mut Reader| {
                ask(reader, |query| query.locate(id).map(|def| references(query, def)).unwrap())
            };
            assert_eq!(answer(&mut folder.open_without_store()), answer(&mut late), "{}", case.title);
        }
    }
}

#[test]
fn a_front_end_makes_up_only_the_names_that_a_glance_allows() {
    for (path, text) in FIXTURES.iter().flat_map(|fixture| cases(fixture)).flat_map(|case| case.files) {
        let Some(dialect) = path.rsplit('.').next().and_then(Dialect::from_extension) else { continue };
        let (facts, glance) = (patchbay_facts::extract(dialect, &text), Glance::of(dialect, &text));
        let words: std::collections::BTreeSet<_> =
            text.split(|it: char| !it.is_ascii_alphanumeric()).collect();
        for name in facts.names_in_use().map(|name| facts.text(name)) {
            let is_written = name
                .split(|it: char| !it.is_ascii_alphanumeric())
                .all(|word| word.is_empty() || word.starts_with(char::is_numeric) || words.contains(word));
            assert!(is_written || glance.may_imply(name), "`{name}` in {path}");
        }
        assert!(glance.package.is_none_or(|package| *package == *facts.text(facts.package)), "{path}");
    }
}

/// Past 16 MiB, a load does not hold on to the texts that it has read.
fn large_folder() -> Folder {
    let padding = format!("# {}\n", "x".repeat(100_000));
    let folder = Folder::with(
        (0..300).map(|index| (format!("m{index:03}.py"), format!("def f{index}(): ...\n{padding}"))),
    );
    folder.write("z.py", "from m000 import f0\nf0()\n");
    folder
}

#[test]
fn a_query_parses_only_the_files_that_it_needs() {
    let folder = large_folder();
    let mut reader = folder.open();
    assert_eq!(uses(&mut reader, "f0"), ["z.py:1:18", "z.py:2:1"]);
    assert_eq!(reader.workspace().cache_stats().entries, 0);
    // One that needs them all has them indexed.
    assert_eq!(ask(&mut reader, |query| query.search(None, &Filter::default()).len()), 300);
    assert_eq!(reader.workspace().cache_stats().entries, 301);
}

#[test]
fn a_query_starts_over_when_a_file_changes_before_it_is_parsed() {
    let folder = large_folder();
    let mut attempts = 0;
    let found = ask(&mut folder.open(), |query| {
        attempts += 1;
        if attempts == 1 {
            folder.write("z.py", "from m000 import f0\n\nf0(f0)\n");
            await_watcher();
        }
        query.locate("f0").map(|def| query.uses(def).resolved.len()).unwrap()
    });
    assert_eq!((found, attempts), (3, 2));
}

#[test]
fn a_query_that_is_held_up_keeps_its_snapshot_and_holds_up_no_other() {
    let folder = Folder::with([("a.py", "def f(): ...\nf()\n")]);
    let workspace = Workspace::new(&folder.root, &folder.cache());
    workspace.index();
    let ((has_begun, begun), (may_go_on, go_on)) = (mpsc::channel(), mpsc::channel());
    let shared = workspace.clone();
    let slow = std::thread::spawn(move || {
        ask(&mut Reader::new(shared), |query| {
            has_begun.send(()).unwrap();
            go_on.recv().unwrap();
            query.locate("f").map(|def| query.uses(def).resolved.len()).unwrap()
        })
    });
    begun.recv().unwrap();
    folder.write("a.py", "def f(): ...\nf()\nf()\n");
    await_watcher();
    assert_eq!(uses(&mut Reader::new(workspace), "f").len(), 2);
    may_go_on.send(()).unwrap();
    assert_eq!(slow.join().unwrap(), 1);
}

#[test]
fn a_cancel_stops_a_query_and_leaves_the_reader_sound() {
    let folder = Folder::with([("a.py", "def f(): ...\nf()\n")]);
    let (mut reader, task) = (folder.indexed(), Arc::new(Task::default()));
    let outcome = reader.run(task.clone(), None, |reader| {
        let mut query = reader.query();
        let def = query.locate("f").unwrap();
        task.cancel();
        query.uses(def).resolved.len()
    });
    assert_eq!(outcome, Err(Stopped::Cancelled));
    assert_eq!(uses(&mut reader, "f"), ["a.py:2:1"]);
}
