//! An index that has followed changes answers as a fresh one does.

use std::fs;
use std::process::Command;

use fastrand::Rng;
use patchbay_index::Workspace;
use patchbay_index::query::{Filter, Scope};

use crate::markers::{FIXTURES, cases};
use crate::support::{Folder, await_watcher, place, uses};

const STEPS: usize = 12;

/// Every symbol with its uses, and the architecture. `order` decides which symbol is asked about first.
fn answers(workspace: &mut Workspace, order: &mut Rng) -> Vec<String> {
    let mut query = workspace.query();
    let mut symbols = query.search(None, &Filter::default());
    order.shuffle(&mut symbols);
    let mut answers = Vec::new();
    for def in symbols {
        let uses = query.uses(def);
        let places = |list: &[_]| list.iter().map(|found| place(&query, found)).collect::<Vec<_>>();
        answers.push(format!(
            "{:?} {:?} {:?}",
            query.symbol(def),
            places(&uses.resolved),
            places(&uses.possible)
        ));
    }
    answers.push(format!("{:?}", query.architecture(2, &Scope::default(), true)));
    answers.sort();
    answers
}

fn git(folder: &Folder, command: &str) {
    let settings =
        ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"];
    let mut git = Command::new("git");
    let output = git.args(settings).args(command.split(' ')).current_dir(&folder.root).output().unwrap();
    assert!(output.status.success(), "git {command}: {}", String::from_utf8_lossy(&output.stderr));
}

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
            git(folder, "add --all");
            git(folder, "commit --quiet --allow-empty --message step");
            git(folder, ["checkout --quiet one", "checkout --quiet two"][random.usize(..2)]);
        }
    }
}

#[test]
fn after_any_changes_the_answers_are_those_of_a_fresh_index() {
    let all = FIXTURES.iter().flat_map(|fixture| cases(fixture));
    let with_imports = all.filter(|case| case.files.len() > 1 && !case.files[0].0.contains(".git/"));
    for (seed, case) in with_imports.enumerate() {
        let (folder, mut random) = (Folder::with(case.files.iter().cloned()), Rng::with_seed(seed as u64));
        for command in
            ["init --quiet --initial-branch one", "add --all", "commit --quiet -m start", "branch two"]
        {
            git(&folder, command);
        }
        let mut followed = folder.open();
        for step in 0..STEPS {
            (0..random.usize(1..4)).for_each(|_| change(&folder, &case.files, &mut random));
            await_watcher();
            let fresh = answers(&mut folder.open(), &mut random);
            assert_eq!(answers(&mut followed, &mut random), fresh, "{}, step {step}", case.title);
        }
    }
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
    workspace.set_buffer(&path, Some("def f(): ...\nf()\n".into()));
    folder.write("a.py", "def f(): ...\n\nf()\n");
    await_watcher();
    assert_eq!(uses(&mut workspace, "f"), ["a.py:2:1"]);
    workspace.set_buffer(&path, None);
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
