//! Which files are indexed, and that they read the same however they were saved.

use patchbay_index::query::Scope;
use patchbay_index::{Reader, Workspace};

use crate::support::{Folder, await_watcher, uses};

const CLEAN: &str = "# Ça coûte cher\ndef coût(): ...\n\nprix = \"é\", coût()\n";

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{FEFF}{text}").encode_utf16().flat_map(bytes).collect()
}

fn is_indexed(workspace: &mut Reader, path: &str) -> bool {
    workspace.query().is_indexed(path)
}

#[test]
fn a_file_as_people_save_it_has_the_positions_of_a_clean_one() {
    for saved in [
        CLEAN.into(),
        format!("\u{FEFF}{CLEAN}").into_bytes(),
        CLEAN.replace('\n', "\r\n").into_bytes(),
        CLEAN.replace('\n', "\r").into_bytes(),
        CLEAN.trim_end().into(),
        CLEAN.replace("cher", "cher, coding: latin-1").chars().map(|letter| letter as u8).collect(),
        utf16(CLEAN, u16::to_le_bytes),
        utf16(CLEAN, u16::to_be_bytes),
    ] {
        let folder = Folder::with([("données/prix é.py", &saved)]);
        assert_eq!(uses(&mut folder.open(), "coût"), ["données/prix é.py:4:13"], "{saved:?}");
    }
}

#[test]
fn columns_count_characters() {
    let folder = Folder::with([("a.ts", "function 名前() {}\nconst face = \"😀\"; 名前();\n")]);
    assert_eq!(uses(&mut folder.open(), "a.ts:2:19"), ["a.ts:2:19"]);
}

#[test]
fn code_around_a_syntax_error_is_served() {
    for (path, text) in [
        ("a.ts", "function f() {}\nfunction broken() { let x = ; }\nf();\n"),
        ("a.js", "function f() {}\nfunction broken() { g(1, ; }\nf();\n"),
        ("a.py", "def f(): ...\nx = = 1\nf()\n"),
        ("a.go", "package a; func f() {}\nfunc broken() { x := }\nfunc g() { f() }\n"),
        ("a.rs", "fn f() {}\nfn broken() { let x = ; }\nfn g() { f() }\n"),
        ("A.java", "class A { void f() {}\nvoid broken() { int x = ; }\nvoid g() { f(); } }\n"),
    ] {
        let folder = Folder::with([(path, text)]);
        let mut workspace = folder.open();
        let found = uses(&mut workspace, "f");
        assert!(matches!(&found[..], [only] if only.starts_with(&format!("{path}:3:"))), "{path}: {found:?}");
        assert_eq!(workspace.query().syntax_errors(&Scope::default())[0].0.start_line, 2, "{path}");
    }
}

#[test]
fn a_skipped_file_has_its_reason() {
    let folder = Folder::with([
        ("binary.ts", b"\x47\x00\x11".to_vec()),
        ("bundle.js", "var a=1;".repeat(1000).into_bytes()),
        ("huge.py", "x = 1\n".repeat(1 << 20).into_bytes()),
        ("plain.py", b"x = 1\n".to_vec()),
    ]);
    let status = folder.open().status();
    let skipped: Vec<_> = status.skipped.iter().map(|it| format!("{} {}", it.file_id, it.reason)).collect();
    assert_eq!(skipped, ["binary.ts binary", "bundle.js minified", "huge.py oversized: larger than 4 MiB"]);
    assert_eq!(status.files, 1);
}

#[test]
fn a_manifest_that_does_not_parse_is_reported_with_its_line() {
    let broken = [("Cargo.toml", "[package]\nname = shop\n"), ("tsconfig.json", "{\n  \"paths\": ]\n}")];
    let skipped = Folder::with(broken).open().status().skipped;
    assert_eq!(skipped.iter().filter(|it| it.reason.contains("on line 2")).count(), 2, "{skipped:?}");
}

#[test]
fn ignore_files_decide_and_folder_names_do_not() {
    let kept = ["build/a.py", "deploy/a.py", "vendor/a.py", ".github/a.py"];
    let left_out = ["node_modules/x/a.js", "env/lib/a.py"];
    let folder = Folder::with(kept.iter().chain(&left_out).chain(&["env/pyvenv.cfg"]).map(|path| (path, "")));
    let mut workspace = folder.open();
    assert!(kept.iter().all(|path| is_indexed(&mut workspace, path)));
    assert_eq!(workspace.status().files, kept.len());

    folder.write(".gitignore", "build/\n");
    await_watcher();
    assert!(!is_indexed(&mut workspace, "build/a.py") && is_indexed(&mut workspace, "vendor/a.py"));

    folder.write("deploy/CACHEDIR.TAG", "");
    await_watcher();
    assert!(!is_indexed(&mut workspace, "deploy/a.py"));
}

#[cfg(unix)]
#[test]
fn links_are_not_followed() {
    let folder = Folder::with([("src/a.py", "def f(): ...\nf()\n")]);
    for (target, link) in [("..", "src/up"), ("loop", "loop"), ("src/a.py", "b.py")] {
        std::os::unix::fs::symlink(target, folder.root.join(link)).unwrap();
    }
    assert_eq!(uses(&mut folder.open(), "f"), ["src/a.py:2:1"]);
}

#[test]
fn a_second_worktree_parses_nothing_and_keeps_its_edits() {
    let files = [("a.py", "def f(): ...\n"), ("b.py", "from a import f\n")];
    let (first, second) = (Folder::with(files), Folder::with(files));
    let mut main = first.open();
    main.workspace().index();
    let mut worktree = Reader::new(Workspace::new(&second.root, &first.cache()));
    assert_eq!((worktree.status().cache_hits, worktree.status().cache_misses), (2, 0));

    second.write("b.py", "from a import f\nf()\n");
    await_watcher();
    assert_eq!(uses(&mut worktree, "f"), ["b.py:1:15", "b.py:2:1"]);
    assert_eq!(uses(&mut main, "f"), ["b.py:1:15"]);
}

#[test]
fn a_file_is_a_test_by_its_runners_rules() {
    let folder = Folder::with([
        ("src/tools/tests.rs", "pub fn runs_tests() {}"),
        ("src/cart/tests.rs", "fn rust_helper() {}\n#[test]\nfn adds() {}"),
        ("packages/a/package.json", "{}"),
        ("packages/a/test/add.js", "function js_helper() {}"),
        ("framework/test/client.py", "def offered(): ..."),
    ]);
    let mut workspace = folder.open();
    let mut query = workspace.query();
    let are_tests = ["runs_tests", "rust_helper", "js_helper", "offered"].map(|name| {
        let def = query.locate(name).unwrap();
        query.is_test(def)
    });
    assert_eq!(are_tests, [false, true, true, false]);
}

#[test]
fn a_scip_index_may_give_only_typed_ranges() {
    use protobuf::Message;
    use scip::types::{Document, Index, Occurrence, SingleLineRange};

    let text = "def total(): ...\nunknown.total()\n";
    let occurrence = |line, start_character, symbol_roles| {
        let mut it = Occurrence { symbol: "total".into(), symbol_roles, ..Default::default() };
        let end_character = start_character + 5;
        it.set_single_line_range(SingleLineRange {
            line,
            start_character,
            end_character,
            ..Default::default()
        });
        it
    };
    let occurrences = vec![occurrence(0, 4, 1), occurrence(1, 8, 0)];
    let document =
        Document { relative_path: "a.py".into(), text: text.into(), occurrences, ..Default::default() };
    let folder = Folder::with([("a.py", text)]);
    folder.write(
        "index.scip",
        Index { documents: vec![document], ..Default::default() }.write_to_bytes().unwrap(),
    );
    let mut workspace = folder.open();
    let mut query = workspace.query();
    let def = query.locate("total").unwrap();
    let mut uses = Default::default();
    query.merge_scip_uses(def, &mut uses, false).unwrap();
    assert_eq!(
        uses.resolved.iter().map(|it| crate::support::place(&query, it)).collect::<Vec<_>>(),
        ["a.py:2:9"]
    );
}

#[test]
fn outside_a_repository_a_gitignore_that_leaves_nothing_is_passed_over() {
    let with_rules =
        |rules| Folder::with([(".gitignore", rules), ("src/a.py", "def f(): ..."), ("out/b.py", "")]);
    assert_eq!(with_rules("/*\n!/debian/").open().status().files, 2);
    assert_eq!(with_rules("/*\n!/src/").open().status().files, 1);
}
