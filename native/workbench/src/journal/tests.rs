use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use tempfile::TempDir;

use super::*;

type Tree = BTreeMap<String, Option<Vec<u8>>>;

struct Bench(TempDir);

impl Bench {
    fn new() -> Self {
        let bench = Self(TempDir::new().unwrap());
        fs::create_dir(bench.root()).unwrap();
        ["a.py", "b.py", "c.py"].iter().for_each(|path| bench.write(path, &format!("# {path}\n")));
        bench
    }

    fn root(&self) -> PathBuf {
        self.0.path().join("root")
    }

    fn write(&self, path: &str, text: &str) {
        fs::write(self.root().join(path), text).unwrap();
    }

    fn open(&self) -> Journal {
        self.open_at("1")
    }

    fn open_at(&self, head: &str) -> Journal {
        Journal::open(&self.root(), &self.0.path().join("edits"), at_commit(head)).unwrap()
    }

    /// Runs `work` on a journal whose write number `at` fails or crashes. Says whether it got that far.
    fn interrupt(&self, at: usize, crashes: bool, work: impl FnOnce(&mut Journal) -> Result<()>) -> bool {
        let mut writes = 0..;
        let checkpoint = Box::new(move || match writes.next() == Some(at) {
            true if crashes => resume_unwind(Box::new(())),
            true => Err(io::ErrorKind::StorageFull.into()),
            false => Ok(()),
        });
        let run = || {
            work(&mut Journal::with_checkpoint(
                &self.root(),
                &self.0.path().join("edits"),
                at_commit("1"),
                checkpoint,
            )?)
        };
        !matches!(catch_unwind(AssertUnwindSafe(run)), Ok(Ok(())))
    }

    fn change(&self, path: &str, new: Option<&str>) -> Change {
        let old = fs::read(self.root().join(path)).ok().and_then(|bytes| decode_source(path, bytes));
        Change { path: path.into(), old, new: new.map(Into::into), like: None }
    }

    fn three_changes(&self) -> [Change; 3] {
        [self.change("a.py", Some("new")), self.change("b.py", None), self.change("x/y/new.py", Some("made"))]
    }

    /// Every file and folder, hidden ones too.
    fn tree(&self) -> Tree {
        let (mut tree, mut folders) = (Tree::new(), vec![self.root()]);
        while let Some(folder) = folders.pop() {
            for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
                tree.insert(
                    path.strip_prefix(self.root()).unwrap().display().to_string(),
                    fs::read(&path).ok(),
                );
                folders.extend(path.is_dir().then_some(path));
            }
        }
        tree
    }
}

fn at_commit(head: &str) -> Surroundings {
    Surroundings { head: Some(head.into()), ..Surroundings::default() }
}

fn author(id: &str) -> Author {
    Author { id: id.into(), name: "a".into() }
}

impl Journal {
    fn make(&mut self, changes: &[Change]) -> Result<String> {
        self.apply(changes, "changed".into(), &author("1"))
    }

    fn undo_all(&mut self) -> Result<Vec<Edit>> {
        self.undo(Which::All, &author("1"))
    }
}

#[test]
fn a_crash_or_a_failed_write_at_any_step_of_an_edit_or_its_undoing_leaves_it_whole_or_not_made() {
    for (crashes, undoes) in [(true, false), (false, false), (true, true), (false, true)] {
        let mut interruptions = 0;
        loop {
            let bench = Bench::new();
            let original = bench.tree();
            let changes = bench.three_changes();
            if undoes {
                bench.open().make(&changes).unwrap();
            }
            let before = bench.tree();
            let work = |journal: &mut Journal| match undoes {
                true => journal.undo_all().map(drop),
                false => journal.make(&changes).map(drop),
            };
            if !bench.interrupt(interruptions, crashes, work) {
                assert_eq!(bench.tree() == original, undoes);
                break;
            }
            // The recovery may crash too.
            (0..8).for_each(|at| _ = bench.interrupt(at, true, |_| Ok(())));
            // Every file has been written by the last write, which is the journal's.
            let stands = crashes && interruptions == 7;
            assert_eq!(bench.open().pending().len(), usize::from(undoes != stands));
            assert_eq!(bench.tree() != before, stands, "write {interruptions}");
            assert_eq!(bench.open().notices().len(), usize::from(crashes && interruptions > 0));
            bench.open().undo_all().unwrap();
            assert_eq!(bench.tree(), original);
            interruptions += 1;
        }
        assert_eq!(interruptions, 8);
    }
}

#[test]
fn recovery_writes_nothing_once_someone_has_adopted_the_files() {
    // The crash comes after a.py and b.py have been written.
    let adoptions: [(&[(&str, &str)], &str); 4] = [
        (&[("b.py", "mine")], "1"),
        (&[("d.py", "D")], "1"),
        (&[("c.py", "C"), ("d.py", "D")], "1"),
        (&[], "2"),
    ];
    for (writes, head) in adoptions {
        let bench = Bench::new();
        bench.write("d.py", "# d.py\n");
        let changes =
            ["a", "b", "c", "d"].map(|name| bench.change(&format!("{name}.py"), Some(&name.to_uppercase())));
        assert!(bench.interrupt(5, true, |journal| journal.make(&changes).map(drop)));
        writes.iter().for_each(|(path, text)| bench.write(path, text));
        // Only the files that were staged for the steps not taken are removed.
        let mut before = bench.tree();
        before.retain(|path, _| !path.ends_with(".patchbay"));
        let mut journal = bench.open_at(head);
        assert_eq!(bench.tree(), before);
        assert!(journal.notices()[0].contains("as e1"), "{:?}", journal.notices());
        let copies = journal.old_copies(&journal.record("e1").unwrap());
        assert_eq!(fs::read_to_string(&copies["b.py"]).unwrap(), "# b.py\n");
        journal.undo_all().unwrap();
        assert_eq!(bench.change("a.py", None).old.unwrap(), "# a.py\n");
    }
}

#[test]
fn recovery_puts_back_a_file_that_was_torn_while_it_was_written_in_place() {
    let bench = Bench::new();
    let original = bench.tree();
    let changes = ["a.py", "b.py", "c.py"].map(|path| bench.change(path, Some("new")));
    assert!(bench.interrupt(4, true, |journal| journal.make(&changes).map(drop)));
    // b.py has its new bytes, and has not been cut to length.
    bench.write("b.py", "new.py\n");
    assert!(bench.open().notices()[0].contains("put back"));
    assert_eq!(bench.tree(), original);
}

#[test]
fn a_failed_edit_takes_back_its_files_and_leaves_the_one_that_someone_changed() {
    let bench = Bench::new();
    let changes = [bench.change("a.py", Some("A")), bench.change("b.py", Some("B"))];
    let file = bench.root().join("b.py");
    let meddle = Box::new(move || fs::write(&file, "mine"));
    let folder = bench.0.path().join("edits");
    let mut journal = Journal::with_checkpoint(&bench.root(), &folder, at_commit("1"), meddle).unwrap();
    assert!(matches!(journal.make(&changes), Err(Error::Stale(_))));
    assert!(journal.pending().is_empty());
    let texts: Vec<_> = bench.tree().into_values().flatten().collect();
    assert_eq!(texts, [&b"# a.py\n"[..], b"mine", b"# c.py\n"]);
}

#[test]
fn any_series_of_edits_is_undone_exactly_or_not_at_all() {
    for seed in 0..40 {
        let (mut random, bench) = (fastrand::Rng::with_seed(seed), Bench::new());
        let original = bench.tree();
        for round in 0..10 {
            let (mut journal, before) = (bench.open(), bench.tree());
            let chosen = random.choice(journal.pending()).map(|edit| edit.id.clone());
            if let Some(chosen) = chosen
                && random.u8(..3) == 0
            {
                if let Err(error) = journal.undo(Which::One(&chosen), &author("1")) {
                    assert!(matches!(error, Error::Covered { .. }), "seed {seed}: {error}");
                    assert_eq!(bench.tree(), before, "seed {seed}");
                }
                continue;
            }
            let paths = random.choose_multiple(["a.py", "b.py", "c.py", "d/e.py"], 2);
            let new = |path: &str| {
                (round % 4 != 3 || bench.change(path, None).old.is_none()).then(|| format!("{round}"))
            };
            let changes: Vec<_> = paths.iter().map(|path| bench.change(path, new(path).as_deref())).collect();
            journal.make(&changes).unwrap();
        }
        bench.open().undo_all().unwrap();
        assert_eq!(bench.tree(), original, "seed {seed}");
        assert_eq!(fs::read_dir(bench.0.path().join("edits/contents")).unwrap().count(), 0);
        let journal = bench.open();
        assert_eq!(journal.ended().len() as u64, journal.state.last_id, "seed {seed}");
        journal.ended().iter().for_each(|record| drop(journal.diff(record, |_| false).unwrap()));
    }
}

#[test]
fn edits_of_lines_that_do_not_meet_are_undone_in_any_order() {
    for seed in 0..20 {
        let mut random = fastrand::Rng::with_seed(seed);
        let bench = Bench::new();
        let text = |edited: &[usize]| -> String {
            (0..5)
                .map(|part| {
                    format!(
                        "def f{part}():\n    return {}\n\n",
                        part * 2 + usize::from(edited.contains(&part))
                    )
                })
                .collect()
        };
        bench.write("a.py", &text(&[]));
        let mut parts = Vec::from_iter(0..5);
        random.shuffle(&mut parts);
        let mut edits = Vec::new();
        for count in 1..=parts.len() {
            let id = bench.open().make(&[bench.change("a.py", Some(&text(&parts[..count])))]).unwrap();
            edits.push((id, parts[count - 1]));
        }
        random.shuffle(&mut edits);
        for (id, part) in edits {
            bench.open().undo(Which::One(&id), &author("1")).unwrap();
            parts.retain(|&other| other != part);
            assert_eq!(fs::read_to_string(bench.root().join("a.py")).unwrap(), text(&parts), "seed {seed}");
        }
    }
}

#[test]
fn a_relocation_that_is_interrupted_at_any_step_is_whole_or_not_made() {
    let relocate = |journal: &mut Journal| {
        let relocations =
            ["a.py", "b.py"].map(|name| Relocation { from: name.into(), to: format!("x/y/{name}") });
        journal.apply_with(&[], &relocations, "moved".into(), &author("1")).map(drop)
    };
    for at in 0.. {
        let bench = Bench::new();
        let original = bench.tree();
        let was_interrupted = bench.interrupt(at, true, relocate);
        let mut journal = bench.open();
        if !journal.pending().is_empty() {
            assert_eq!(fs::read(bench.root().join("x/y/b.py")).unwrap(), b"# b.py\n");
            journal.undo_all().unwrap();
        }
        assert_eq!(bench.tree(), original, "step {at}");
        if !was_interrupted {
            break;
        }
    }
}

#[test]
fn undoing_refuses_a_file_that_was_changed_and_accepts_one_that_was_put_back() {
    let bench = Bench::new();
    let original = bench.tree();
    bench.open().make(&bench.three_changes()).unwrap();
    bench.open().make(&[bench.change("a.py", Some("newer"))]).unwrap();
    bench.write("a.py", "mine");
    let before = bench.tree();
    assert_eq!(bench.open().undo_all().unwrap_err().to_string(), "a.py has changed since e2");
    assert_eq!(bench.tree(), before);
    bench.write("a.py", "# a.py\n");
    bench.open().undo_all().unwrap();
    assert_eq!(bench.tree(), original);
}

#[test]
fn only_plain_paths_in_the_workspace_are_written() {
    let bench = Bench::new();
    let outside = bench.0.path().join("outside.py").display().to_string();
    #[cfg(unix)]
    std::os::unix::fs::symlink(bench.0.path(), bench.root().join("link")).unwrap();
    let linked = if cfg!(unix) { "link/outside.py" } else { "" };
    for path in ["../outside.py", &outside, "x/../../outside.py", ".git/hooks/run", "x/.GIT/config", linked] {
        let change = Change { path: path.into(), old: None, new: Some("x".into()), like: None };
        assert!(matches!(bench.open().make(&[change]), Err(Error::Forbidden(..))), "{path}");
    }
    assert!(!Path::new(&outside).exists());
}

#[test]
fn the_old_bytes_last_for_a_week_after_an_edit_ends() {
    let bench = Bench::new();
    let mut journal = bench.open();
    journal.make(&[bench.change("a.py", Some("new"))]).unwrap();
    journal.keep(Which::All).unwrap();
    let in_days = |days: u64| std::time::SystemTime::now() + std::time::Duration::from_secs(days * 24 * 3600);
    journal.expire(in_days(6));
    let copy = journal.old_copies(&journal.record("e1").unwrap()).remove("a.py").unwrap();
    assert_eq!(fs::read_to_string(&copy).unwrap(), "# a.py\n");
    journal.expire(in_days(8));
    assert!(journal.ended().is_empty() && !copy.exists());
}

#[cfg(target_os = "linux")]
#[test]
fn an_edit_and_its_undoing_keep_hard_links_attributes_and_the_acl() {
    let bench = Bench::new();
    let [a, b, c, link] = ["a.py", "b.py", "c.py", "link.py"].map(|path| bench.root().join(path));
    fs::hard_link(&a, &link).unwrap();
    // Version 2, then a tag, permissions and an id for the owner, user 1234, the group, the mask and others.
    let entries = [(1, 6, u32::MAX), (2, 4, 1234), (4, 4, u32::MAX), (16, 4, u32::MAX), (32, 0, u32::MAX)];
    let mut acl = vec![2, 0, 0, 0];
    for (tag, permissions, id) in entries {
        acl.extend([tag, 0, permissions, 0].into_iter().chain(id.to_le_bytes()));
    }
    for file in [&b, &c] {
        xattr::set(file, "user.reviewed", b"yes").expect("the temporary folder supports extended attributes");
        xattr::set(file, "system.posix_acl_access", &acl).expect("the temporary folder supports ACLs");
    }
    let attributes = attributes::read(&b);
    let changes = [("a.py", Some("A")), ("link.py", Some("A")), ("b.py", Some("B")), ("c.py", None)];
    bench.open().make(&changes.map(|(path, new)| bench.change(path, new))).unwrap();
    assert_eq!(attributes::read(&b), attributes);
    bench.open().undo_all().unwrap();
    assert_eq!([attributes::read(&b), attributes::read(&c)], [attributes.clone(), attributes]);
    assert_eq!(fs::read_to_string(&link).unwrap(), "# a.py\n");
    bench.write("a.py", "still linked");
    assert_eq!(fs::read_to_string(&link).unwrap(), "still linked");
}

#[test]
fn format_1_opens_and_a_later_or_damaged_journal_is_left_alone() {
    let bench = Bench::new();
    let (folder, file) = (bench.0.path().join("edits"), bench.0.path().join("edits/journal.json"));
    let [from, to] =
        [&b"old"[..], b"# a.py\n"].map(|bytes| bench.open().store.put(Some(bytes)).unwrap().unwrap());
    let edit = format!(
        r#"{{"id":"e7","time":"2026-12-25T10:00:00Z","summary":"s","author":"a","head":null,
            "steps":[{{"path":"a.py","from":"{from}","to":"{to}","mode":420,"folders":0}}]}}"#
    );
    for text in [r#"{"format":2}"#, "{"] {
        fs::write(&file, text).unwrap();
        assert!(matches!(Journal::open(&bench.root(), &folder, at_commit("1")), Err(Error::Journal(..))));
        assert_eq!(fs::read_to_string(&file).unwrap(), text);
    }
    fs::write(&file, format!(r#"{{"format":1,"lastId":7,"edits":[{edit}],"inFlight":[]}}"#)).unwrap();
    // It has only its author's name.
    assert_eq!(bench.open().undo(Which::AllBy(&author("2")), &author("2")).unwrap()[0].id, "e7");
    assert_eq!(bench.change("a.py", None).old.unwrap(), "old");
}
