//! The parsers and the planning, on text. test/full/runners.test.ts drives the real programs.

use std::{fs, path::Path, time::Duration};

use serde_json::json;

use crate::{
    Error, Request, Selection,
    cargo::output::CargoOutput,
    event::{Event, Frame, Parser, Test},
    go::output::GoOutput,
    job::{Naming, Wanted, batches, command_line},
    text::{capped, comparison, escaped, frames, without_colour},
};

const CARGO: &str = "     Running unittests src/lib.rs (target/debug/deps/shop-1)

running 4 tests
test tests::fine ... ok
test tests::later ... ignored, slow
test tests::noisy ... from a child
ok
test tests::adds - should panic ... FAILED

failures:

---- tests::adds stdout ----
test tests::fake ... ok

thread 'tests::adds' (7) panicked at src/lib.rs:5:9:
assertion `left == right` failed
  left: 1
 right: 2
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace

failures:
    tests::adds

test result: FAILED. 2 passed; 1 failed; 1 ignored; 0 measured; 0 filtered out; finished in 0.00s

error: test failed, to rerun pass `--lib`
     Running tests/it.rs (target/debug/deps/it-2)

running 1 test
test aborts ... error: test failed, to rerun pass `--test it`

Caused by:
  process didn't exit successfully: `it-2` (signal: 6, SIGABRT: process abort signal)";

fn go_lines(records: &[(&str, &str, &str)]) -> String {
    let line = |(action, test, output): &(&str, &str, &str)| {
        let test = Some(test).filter(|test| !test.is_empty());
        json!({ "Action": action, "Package": "shop", "Test": test, "Output": output }).to_string() + "\n"
    };
    records.iter().map(line).collect()
}

fn go_panic() -> String {
    go_lines(&[
        ("run", "TestA", ""),
        ("run", "TestA/ok", ""),
        ("pass", "TestA/ok", ""),
        ("run", "TestA/bad", ""),
        ("output", "TestA/bad", "    a_test.go:3: got 1, want 2\n"),
        ("fail", "TestA/bad", ""),
        ("fail", "TestA", ""),
        ("run", "TestB", ""),
        ("run", "TestB/in", ""),
        ("output", "TestB/in", "--- FAIL: TestB/in (0.00s)\n"),
        ("fail", "TestB/in", ""),
        ("output", "TestB", "panic: nil map [recovered]\n"),
        ("fail", "TestB", ""),
        ("fail", "", ""),
    ])
}

fn go() -> GoOutput {
    GoOutput::new("shop".to_owned(), Path::new("/nowhere"))
}

fn cargo() -> CargoOutput {
    CargoOutput::new(Path::new("/nowhere"))
}

/// Each result, with the first line of its message.
fn outcomes(mut parser: impl Parser, text: &str, was_stopped: bool) -> Vec<String> {
    let mut events = Vec::new();
    text.lines().for_each(|line| parser.line(line, &mut events));
    parser.end(was_stopped, &mut events);
    let outcome = |event| match event {
        Event::Passed(test) => Some(format!("passed {}", test.name)),
        Event::Skipped(test) => Some(format!("skipped {}", test.name)),
        Event::Failed { test, failure } | Event::Broke { test, failure } => {
            Some(format!("failed {}: {}", test.name, failure.message.lines().next().unwrap_or_default()))
        }
        _ => None,
    };
    events.into_iter().filter_map(outcome).collect()
}

#[test]
fn cargo_gives_verdicts_panics_and_crashes() {
    let expected = [
        "passed tests::fine",
        "skipped tests::later",
        "passed tests::noisy",
        "failed tests::adds: assertion `left == right` failed",
        "failed aborts: The test program ended early.",
    ];
    assert_eq!(outcomes(cargo(), CARGO, false), expected);
}

#[test]
fn cargo_keeps_a_failure_whose_details_never_came() {
    let (before, _) = CARGO.split_once("failures:").unwrap();
    assert_eq!(outcomes(cargo(), before, true).last().unwrap(), "failed tests::adds: ");
}

#[test]
fn go_counts_leaves_and_blames_a_panic_on_the_subtest() {
    let expected = ["passed TestA/ok", "failed TestA/bad: got 1, want 2", "failed TestB/in: panic: nil map"];
    assert_eq!(outcomes(go(), &go_panic(), false), expected);
}

#[test]
fn go_reports_an_exit_in_the_middle_of_a_test() {
    let text = go_lines(&[("run", "TestA", ""), ("output", "", "exit status 3\n"), ("fail", "", "")]);
    assert_eq!(outcomes(go(), &text, false), ["failed TestA: The test process exited."]);
}

#[test]
fn go_before_1_24_reports_build_errors_as_text() {
    let text = "# shop [shop.test]\n./a.go:2:3: undefined: x\nFAIL\tshop [build failed]";
    assert_eq!(outcomes(go(), text, false), ["failed shop: ./a.go:2:3: undefined: x"]);
}

#[test]
fn shuffled_and_cut_output_never_panics() {
    let corpus = format!("{CARGO}\n{}\nat é (file:///%e9%:1:99999999999)\n\x1b[3", go_panic());
    let lines: Vec<&str> = corpus.lines().collect();
    for seed in 0..300 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut pick = |_| {
            let line = lines[random.usize(..lines.len())];
            if random.u8(..4) > 0 {
                line
            } else {
                &line[..line.floor_char_boundary(random.usize(..=line.len()))]
            }
        };
        let text = (0..60).map(&mut pick).collect::<Vec<_>>().join("\n");
        assert!(outcomes(cargo(), &text, false).len() <= 60, "seed {seed}");
        assert!(outcomes(go(), &text, false).len() <= 60, "seed {seed}");
        assert!(frames(&text).len() <= 240 && !without_colour(&text).contains('\x1b'), "seed {seed}");
        assert!(capped(&text, seed as usize).len() <= seed as usize + " […] ".len(), "seed {seed}");
    }
}

#[test]
fn cargo_counts_any_mix_of_verdicts() {
    for seed in 0..100 {
        let mut random = fastrand::Rng::with_seed(seed);
        let kinds = [("ok", "passed"), ("FAILED", "failed"), ("ignored, why", "skipped")];
        let chosen: Vec<_> = (0..random.usize(..30)).map(|_| kinds[random.usize(..3)]).collect();
        let lines = chosen.iter().enumerate().map(|(index, (word, _))| format!("test t{index} ... {word}\n"));
        let found = outcomes(cargo(), &format!("     Running a (b)\n{}", lines.collect::<String>()), true);
        for (_, kind) in kinds {
            let count = chosen.iter().filter(|(_, it)| *it == kind).count();
            assert_eq!(found.iter().filter(|it| it.starts_with(kind)).count(), count, "seed {seed}");
        }
    }
}

#[test]
fn frames_are_read_in_each_language() {
    let forms = [
        (r#"  File "/a b/c.py", line 3, in f"#, "/a b/c.py", 3, 1),
        ("    at f (/a (b)/c.js:3:4)", "/a (b)/c.js", 3, 4),
        ("\t/a b/c.go:3 +0x28", "/a b/c.go", 3, 1),
        (" --> src/c.rs:3:4", "src/c.rs", 3, 4),
        (r"    at C:\a\c.js:3:4", r"C:\a\c.js", 3, 4),
        ("    at file:///a%20b/c.mjs:3:4", if cfg!(windows) { "a b/c.mjs" } else { "/a b/c.mjs" }, 3, 4),
    ];
    for (text, file, line, column) in forms {
        assert_eq!(frames(text).first(), Some(&Frame(file.into(), line, column)), "{text}");
    }
}

#[test]
fn comparisons_are_read_in_customary_wordings() {
    let wordings = [
        "failed\n  left: 1\n right: 2",
        "Total() = 1, want 2",
        "got 1; want 2",
        "expected 2, but got 1",
        "Not equal: \n\texpected: 2\n\tactual  : 1",
        "Expected: 2\nReceived: 1",
    ];
    for wording in wordings {
        assert_eq!(comparison(wording), Some(("2".to_owned(), "1".to_owned())), "{wording}");
    }
    assert_eq!(comparison("assertion `left != right` failed\n  left: 1\n right: 1"), None);
}

#[test]
fn a_name_covers_whole_parts_only() {
    let test = Test { parts: vec!["Cart".to_owned(), "adds up".to_owned()], ..Test::default() };
    let covers =
        |name: &str, naming| Wanted { id: 0, path: "".into(), name: Some(name.into()) }.covers(&test, naming);
    assert!(
        ["Cart", "adds up", "Cart > adds up", "Cart adds up"].iter().all(|it| covers(it, Naming::Titles))
    );
    assert!(!covers("adds", Naming::Titles) && !covers("adds up", Naming::Qualified(".")));
    assert!(covers("Cart.adds up", Naming::Qualified(".")) && !covers("Car", Naming::Qualified(".")));
}

#[test]
fn names_stay_text() {
    assert_eq!(escaped("a.b (c)|$"), r"a\.b \(c\)\|\$");
    assert_eq!(command_line(&["go".to_owned(), "it's $x".to_owned()]), r#"go "it's "'$x'"#);
}

#[test]
fn batches_keep_everything_and_fit_a_command_line() {
    let split = batches((0..5000).collect(), |_| 100);
    assert!(split.len() > 1 && split.iter().all(|batch| batch.len() * 100 < 131_072));
    assert_eq!(split.concat(), (0..5000).collect::<Vec<_>>());
}

#[tokio::test]
async fn what_cannot_run_is_an_error_with_its_cause() {
    let root = tempfile::tempdir().unwrap();
    for name in ["test_a.py", "go.mod", "a_test.go", "notes.txt"] {
        fs::write(root.path().join(name), "").unwrap();
    }
    let cases = [
        ("test_a.py", "No Python was found"),
        ("a_test.go", "go is not on the PATH"),
        ("absent", "absent does not exist"),
        ("..", "outside the workspace"),
        ("notes.txt", "No test was found for notes.txt"),
    ];
    for (path, cause) in cases {
        let selections = vec![Selection { path: path.to_owned(), tests: Vec::new() }];
        let (root, environment) = (root.path().to_owned(), Default::default());
        let request = Request {
            root,
            environment,
            selections,
            extras: Default::default(),
            commands: Vec::new(),
            timeout: Duration::MAX,
        };
        let error: Error = crate::run(request, |_| ()).await.unwrap_err();
        assert!(error.to_string().contains(cause) && !error.fix().is_empty(), "{error}");
    }
}
