//! Damaged, deep and cyclic code ends in an answer: no panic, overflow or hang.

use fastrand::Rng;
use patchbay_index::Reader;
use patchbay_index::query::{Filter, Scope};

use crate::markers::{FIXTURES, cases};
use crate::support::{Folder, on_index_thread, uses};

/// Asks every kind of question, about at most `limit` symbols.
fn ask_everything(workspace: &mut Reader, limit: usize) {
    let skipped = workspace.status().skipped;
    assert!(skipped.iter().all(|it| it.reason.starts_with("imports that rely on it")), "{skipped:?}");
    let mut query = workspace.query();
    for def in query.search(None, &Filter::default()).into_iter().take(limit) {
        let (symbol, uses) = (query.symbol(def), query.uses(def));
        assert_eq!(query.locate(&symbol.stable_id).unwrap(), def);
        uses.resolved.iter().chain(&uses.possible).take(limit).for_each(|found| drop(query.reference(found)));
        drop((
            query.calls(def),
            query.members(def),
            query.supertypes(def),
            query.impact(&[def], patchbay_index::query::Bounds::at_depth(2)),
        ));
    }
    query.architecture(2, &Scope::default(), true);
    query.relevant("the name of a user", &Scope::default(), 5);
}

fn damaged(text: &str, random: &mut Rng) -> String {
    let mut letters: Vec<_> = text.chars().collect();
    for _ in 0..random.usize(1..4) {
        let start = random.usize(..=letters.len());
        let span = start..letters.len().min(start + random.usize(..12));
        let noise = random.choice(["", "", "é", "😀", "(", "}", "<", "\"", "`", "\n", ".", "::", "#", "@"]);
        letters.splice(span, noise.unwrap().chars());
    }
    letters.into_iter().collect()
}

#[test]
#[expect(clippy::print_stdout, reason = "a failure shows the text that caused it")]
fn damaged_code_never_panics() {
    let rounds = std::env::var("PATCHBAY_TEST_ROUNDS").map_or(25, |rounds| rounds.parse().unwrap());
    let mut random = Rng::with_seed(1);
    for case in FIXTURES.iter().flat_map(|fixture| cases(fixture)) {
        let folder = Folder::with(case.files.iter().cloned());
        let mut workspace = folder.open();
        for _ in 0..rounds {
            for (path, text) in &case.files {
                let text = damaged(text, &mut random);
                println!("{path}:\n{text}");
                workspace.workspace().set_buffer(&folder.root.join(path), Some(text));
            }
            workspace.query();
            ask_everything(&mut workspace, usize::MAX);
        }
    }
}

/// The start of a file that defines and calls `f`, and what goes around an expression.
const LANGUAGES: [(&str, &str, &str, &str); 16] = [
    ("a.ts", "function f() {}\nf();\n", "g(", ");"),
    ("a.py", "def f(): ...\nf()\n", "g(", ")"),
    ("a.go", "package a; func f() {}\nfunc g() { f() }\n", "var v = g(", ")"),
    ("a.rs", "fn f() {}\nfn g() { f() }\n", "fn h() { m!(", "); }"),
    ("A.java", "class A { void f() {}\nvoid g() { f(); } }\n", "class B { int v = g(", "); }"),
    ("a.c", "void f() {}\nvoid g() { f(); }\n", "int v = g(", ");"),
    ("a.cpp", "void f() {}\nvoid g() { f(); }\n", "int v = g(", ");"),
    ("A.cs", "class A { void f() {}\nvoid g() { f(); } }\n", "class B { int v = g(", "); }"),
    ("a.kt", "fun f() {}\nfun g() { f() }\n", "val v = g(", ")"),
    ("a.php", "<?php function f() {}\nf();\n", "g(", ");"),
    ("a.swift", "func f() {}\nfunc g() { f() }\n", "let v = g(", ")"),
    ("a.dart", "void f() {}\nvoid g() { f(); }\n", "var v = g(", ");"),
    ("a.scala", "def f() = 1\ndef g() = f()\n", "val v = g(", ")"),
    ("a.lua", "function f() end\nf()\n", "g(", ")"),
    ("a.sh", "f() { :; }\nf\n", "echo $((", "))"),
    ("a.rb", "def f() end\nf()\n", "g(", ")"),
];

#[test]
fn deep_code_is_bounded() {
    const DEPTH: usize = 10_000;
    let nested = |open: &str, close: &str| format!("{}x{}", open.repeat(DEPTH), close.repeat(DEPTH));
    let expressions = [nested("(\n", ")"), nested("g(\n", ")"), nested("", ".a(\n)"), nested("", " + \n1")];
    on_index_thread(|| {
        for (path, start, open, close) in LANGUAGES {
            for expression in &expressions {
                let folder = Folder::with([(path, format!("{start}{open}{expression}{close}\n"))]);
                let mut workspace = folder.open();
                assert_eq!(uses(&mut workspace, "f").len(), 1, "{path}: {}", &expression[..9]);
                ask_everything(&mut workspace, 10);
            }
        }
    });
}

#[test]
fn cyclic_types_are_bounded() {
    let folder = Folder::with([
        (
            "a.ts",
            "class A extends B { m() { return this.m().m(); } }\nclass B extends A {}\n\
             type Grow<T> = Grow<[T, T]>; type Loop = Loop | Loop[]; interface Nest<T> extends Nest<Nest<T>> {}\n\
             type Flat<T> = T extends unknown ? Flat<T[]> : never;\n\
             declare const all: Grow<1> & Loop & Nest<A> & Flat<A>; all.m(); const x = y.m, y = x.m;",
        ),
        (
            "a.py",
            "class A(B):\n    def m(self): return self.m().m()\nclass B(A): ...\nx = y.m\ny = x.m\nB().n.m",
        ),
        (
            "a.go",
            "package a\ntype A struct{ *B }\ntype B struct{ *A; m int }\ntype C = D\ntype D = C\nvar x = C{}.m",
        ),
        (
            "a.rs",
            "struct A<T>(T); impl<T> std::ops::Deref for A<T> { type Target = A<A<T>>; }\n\
             trait P: Q { fn m(&self); } trait Q: P {} mod x { pub use super::y::*; } mod y { pub use super::x::*; }\n\
             fn f(a: A<u8>, q: &dyn Q) { a.m(); q.m(); x::m(); }",
        ),
        (
            "A.java",
            "class A<T extends T> extends B<A<A<T>>> { void m(T t) { t.m(t); } } class B<T> extends A<B<T>> {}",
        ),
    ]);
    on_index_thread(|| ask_everything(&mut folder.open(), usize::MAX));
}
