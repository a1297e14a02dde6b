//! An index that has followed changes answers as a fresh one does.

use std::fs;
use std::rc::Rc;

use fastrand::Rng;

use crate::markers::{Case, FIXTURES, cases};
use crate::support::{Folder, answers, await_watcher, let_stamps_settle, uses};

const STEPS: usize = 12;

/// One random change to a file of `files`, which may or may not be there.
fn change(folder: &Folder, files: &[(String, String)], random: &mut Rng) {
    let (path, text) = random.choice(files).unwrap();
    let (on_disk, other) = (folder.root.join(path), folder.root.join(&random.choice(files).unwrap().0));
    let parent = on_disk.parent().unwrap();
    match random.u8(..8) {
        0 => folder.write(path, text),
        1 | 2 => {
            folder.write(path, text.lines().filter(|_| random.u8(..4) > 0).collect::<Vec<_>>().join("\n"))
        }
        3 => drop(fs::remove_file(on_disk)),
        4 => drop(fs::rename(on_disk, other)),
        5 if parent != folder.root => drop(fs::rename(parent, parent.with_extension("moved"))),
        5 => drop(fs::rename(&on_disk, parent.join(format!("new_{path}")))),
        6 => folder.write(".gitignore", if random.bool() { path } else { "" }),
        _ => {
            folder.git("add --all");
            folder.git("commit --quiet --allow-empty --message step");
            folder.git(["checkout --quiet one", "checkout --quiet two"][random.usize(..2)]);
        }
    }
}

/// The cases that have several files, each in a repository with two branches.
fn projects() -> impl Iterator<Item = (Case, Folder, Rng)> {
    let all = FIXTURES.iter().flat_map(|fixture| cases(fixture));
    let with_imports = all.filter(|case| case.files.len() > 1 && !case.files[0].0.contains(".git/"));
    (0..).zip(with_imports).map(|(seed, case)| {
        let folder = Folder::with(case.files.iter().cloned());
        for command in
            ["init --quiet --initial-branch one", "add --all", "commit --quiet -m start", "branch two"]
        {
            folder.git(command);
        }
        (case, folder, Rng::with_seed(seed))
    })
}

#[test]
fn after_any_changes_the_answers_are_those_of_a_fresh_index() {
    for (case, folder, mut random) in projects() {
        let mut followed = folder.open();
        for step in 0..STEPS {
            for _ in 0..random.usize(1..4) {
                change(&folder, &case.files, &mut random);
                if random.u8(..3) == 0 {
                    followed.workspace().index();
                }
            }
            await_watcher();
            let fresh = answers(&mut folder.open_without_store(), &mut random);
            assert_eq!(answers(&mut followed, &mut random), fresh, "{}, step {step}", case.title);
        }
    }
}

#[test]
fn a_start_finds_whatever_has_changed_since_the_listing_was_written() {
    for (case, folder, mut random) in projects().step_by(3) {
        for step in 0..STEPS / 2 {
            if random.u8(..4) > 0 {
                let_stamps_settle();
            }
            drop(folder.indexed());
            (0..random.usize(..3)).for_each(|_| change(&folder, &case.files, &mut random));
            let fresh = answers(&mut folder.open_without_store(), &mut random);
            assert_eq!(answers(&mut folder.open(), &mut random), fresh, "{}, step {step}", case.title);
        }
    }
}

#[test]
fn a_start_notices_rules_that_have_changed_in_place() {
    let files = [
        ("a.py", "def kept(): ..."),
        ("out/.gitignore", "*"),
        ("out/b.py", "def built(): ..."),
        ("gen/c.py", "def made(): ..."),
    ];
    let folder = Folder::with(files);
    folder.git("init --quiet");
    folder.write(".git/info/exclude", "gen");
    let has_after = |name: &str, change: &dyn Fn()| {
        let_stamps_settle();
        drop(folder.indexed());
        change();
        folder.open().query().locate(name).is_ok()
    };
    assert!(!has_after("built", &|| {}));
    assert!(has_after("built", &|| folder.write("out/.gitignore", "#")));
    assert!(has_after("made", &|| folder.git("add --force gen/c.py")));
    assert!(!has_after("made", &|| folder.git("rm --quiet --cached gen/c.py")));
    assert!(has_after("made", &|| folder.write(".git/info/exclude", "")));
    folder.write("env/pyvenv.cfg", "");
    folder.write("env/d.py", "def installed(): ...");
    assert!(!has_after("installed", &|| {}));
    assert!(has_after("installed", &|| fs::remove_file(folder.root.join("env/pyvenv.cfg")).unwrap()));
}

#[test]
fn a_worktree_follows_the_exclude_file_of_its_repository() {
    let main = Folder::with([("a.py", "")]);
    let linked = Folder::with::<&str, &str>([]);
    for command in [
        "init --quiet",
        "add --all",
        "commit --quiet -m start",
        &format!("worktree add --quiet {}", linked.root.display()),
    ] {
        main.git(command);
    }
    main.write(".git/info/exclude", "b.py");
    linked.write("b.py", "");
    let_stamps_settle();
    assert_eq!(linked.indexed().status().files, 1);
    main.write(".git/info/exclude", "");
    assert_eq!(linked.open().status().files, 2);
}

#[test]
fn what_was_wrong_with_an_unsaved_buffer_is_not_remembered_of_its_file() {
    let folder = Folder::with([("package.json", "{}")]);
    let_stamps_settle();
    let mut reader = folder.open();
    reader.workspace().set_buffer(&folder.root.join("package.json"), Some("{".into()));
    reader.workspace().index();
    assert_eq!(reader.status().skipped.len(), 1);
    assert_eq!(folder.open().status().skipped, []);
}

#[test]
fn an_answer_during_a_switch_waits_for_all_of_it() {
    let folder = Folder::with([("a.py", "def old(): ..."), ("b.py", "from a import old\nold()")]);
    folder.git("init --quiet");
    let mut reader = folder.indexed();
    folder.write(".git/index.lock", "");
    folder.write("a.py", "def new(): ...");
    await_watcher();
    std::thread::scope(|scope| {
        scope.spawn(|| {
            std::thread::sleep(std::time::Duration::from_millis(100));
            folder.write("b.py", "from a import new\nnew()");
            await_watcher();
            fs::remove_file(folder.root.join(".git/index.lock")).unwrap();
        });
        assert_eq!(uses(&mut reader, "new"), ["b.py:1:15", "b.py:2:1"]);
    });
}

#[test]
fn a_touch_keeps_what_was_worked_out() {
    let folder = Folder::with([("a.py", "def f(): ...\nf()\n")]);
    let mut reader = folder.indexed();
    let mut uses_after_writing = |text| {
        folder.write("a.py", text);
        await_watcher();
        let mut query = reader.query();
        query.locate("f").map(|def| query.uses(def)).unwrap()
    };
    let first = uses_after_writing("def f(): ...\nf()\n");
    assert!(Rc::ptr_eq(&first, &uses_after_writing("def f(): ...\nf()\n")));
    assert!(uses_after_writing("def f(): ...\n").resolved.is_empty());
}

#[test]
fn an_unchanged_import_resolves_once_its_export_is_added() {
    let folder = Folder::with([("a.ts", "export {};\n"), ("b.ts", "import { late } from './a';\nlate();\n")]);
    let mut workspace = folder.open();
    assert!(workspace.query().locate("b.ts:2:1").is_err());
    folder.write("a.ts", "export function late() {}\n");
    await_watcher();
    assert_eq!(uses(&mut workspace, "late"), ["b.ts:1:10", "b.ts:2:1"]);
}

#[test]
fn an_unsaved_buffer_hides_the_disk_until_it_is_dropped() {
    let folder = Folder::with([("a.py", "def f(): ...\n")]);
    let (mut workspace, path) = (folder.open(), folder.root.join("a.py"));
    workspace.workspace().set_buffer(&path, Some("def f(): ...\nf()\n".into()));
    folder.write("a.py", "def f(): ...\n\nf()\n");
    await_watcher();
    assert_eq!(uses(&mut workspace, "f"), ["a.py:2:1"]);
    workspace.workspace().set_buffer(&path, None);
    assert_eq!(uses(&mut workspace, "f"), ["a.py:3:1"]);
}

#[test]
fn a_stable_id_survives_edits_around_it() {
    let folder = Folder::with([("a.py", "class A:\n    def f(self): ...\n")]);
    let mut workspace = folder.open();
    let mut query = workspace.query();
    let id = query.locate("A.f").map(|def| query.symbol(def).stable_id).unwrap();
    folder.write("a.py", "def f(): ...\nclass A:\n    def g(self): ...\n    def f(self, x): ...\n");
    let mut restarted = folder.open();
    let mut query = restarted.query();
    assert_eq!(query.locate(&id).map(|def| query.symbol(def).location.start_line).unwrap(), 4);
}

#[test]
fn a_folder_that_is_replaced_whole_is_read_again() {
    let folder = Folder::with([("lib/a.py", "def old(): ..."), ("out/b.py", "def built(): ...")]);
    let mut workspace = folder.open();
    let mut has = |name| {
        await_watcher();
        workspace.query().locate(name).is_ok()
    };
    let move_away = |path: &std::path::Path, to| fs::rename(path, folder.root.with_file_name(to)).unwrap();
    let written = fs::metadata(folder.root.join("lib/a.py")).unwrap().modified().unwrap();

    move_away(&folder.root.join("lib"), "first");
    folder.write("lib/a.py", "def new(): ...");
    fs::File::options()
        .write(true)
        .open(folder.root.join("lib/a.py"))
        .unwrap()
        .set_modified(written)
        .unwrap();
    move_away(&folder.root.join("out"), "second");
    folder.write("out", "");
    assert_eq!([has("old"), has("new"), has("built")], [false, true, false]);

    move_away(&folder.root, "third");
    folder.write("c.py", "def cloned(): ...");
    assert_eq!([has("new"), has("cloned")], [false, true]);
    folder.write("d.py", "def later(): ...");
    assert!(has("later"));
}
