//! Finding symbols, and the questions that build on references.

use patchbay_index::query::{Bounds, Filter, LocateError, Scope};
use patchbay_index::{DefRef, Query};

use crate::support::Folder;

fn names(query: &Query, defs: impl IntoIterator<Item = DefRef>) -> Vec<String> {
    defs.into_iter().map(|def| query.qualified_name(def)).collect()
}

#[test]
fn a_symbol_is_found_by_every_kind_of_id() {
    let folder = Folder::with([
        (
            "src/cart.ts",
            "export class Cart {\n  total() {}\n}\nclass Gift extends Cart {}\nnew Cart().total();\n",
        ),
        ("src/report.ts", "export function total() {}\nconsole.log(1);\n"),
    ]);
    let mut workspace = folder.open();
    let mut query = workspace.query();
    let total = query.locate("Cart.total").unwrap();
    let absolute = format!("{}:2", folder.root.join("src/cart.ts").display());
    let stable = query.symbol(total).stable_id;
    for id in [
        &stable,
        "Cart#total",
        "Cart::total",
        "Gift.total",
        "src/cart.ts#total",
        "cart.ts:2",
        "src/cart.ts:5:14",
        &absolute,
    ] {
        assert_eq!(query.locate(id).unwrap(), total, "{id}");
    }
    assert!(matches!(query.locate("total"), Err(LocateError::Ambiguous(both)) if both.len() == 2));
    assert!(
        matches!(query.locate("Cart.totl"), Err(LocateError::NoSymbol { near }) if near.contains(&total))
    );
    assert!(
        matches!(query.locate("src/report.ts:2:1"), Err(LocateError::Outside { name, .. }) if name == "console")
    );
    assert!(
        matches!(query.locate("lib/cart.ts:1"), Err(LocateError::NoFile { near, .. }) if near == ["src/cart.ts"])
    );
}

#[test]
fn search_ranks_exact_then_prefix_then_humps() {
    let all = ["mergeAllPending", "switchMap", "mapTo", "map", "reduce"];
    let folder = Folder::with([("a.ts", all.map(|name| format!("function {name}() {{}}\n")).concat())]);
    let mut workspace = folder.open();
    let mut query = workspace.query();
    for (written, expected) in [
        ("map", &["map", "mapTo", "mergeAllPending", "switchMap"][..]),
        ("switch_map", &["switchMap"]),
        ("redcue", &["reduce"]),
        ("mrgpnd", &["mergeAllPending"]),
    ] {
        let found = query.search(Some(written), &Filter::default());
        assert_eq!(names(&query, found), expected, "{written}");
    }
}

#[test]
fn a_scope_is_a_module_a_path_or_a_glob() {
    let paths = ["shop/db/models.py", "shop/db/tests/test_models.py", "shop/dbx.py"];
    let folder = Folder::with(paths.map(|path| (path, "")));
    let mut workspace = folder.open();
    let query = workspace.query();
    for (patterns, expected) in [
        (&["shop.db"][..], [true, true, false]),
        (&["shop/db", "!tests"], [true, false, false]),
        (&["**/*models.py"], [true, true, false]),
        (&["!test_*.py"], [true, false, true]),
    ] {
        let scope = query.scope(&patterns.iter().map(|it| it.to_string()).collect::<Vec<_>>()).unwrap();
        assert_eq!(paths.map(|path| scope.contains(path)), expected, "{patterns:?}");
    }
    assert!(query.scope(&["nowhere".into()]).is_err());
}

#[test]
fn only_what_nothing_can_reach_is_unused() {
    let folder = Folder::with([
        ("package.json", r#"{"name": "lib", "main": "src/index.ts"}"#),
        (
            "src/index.ts",
            "export { offered } from './util';\nimport { used, imported } from './util';\nused();\n",
        ),
        (
            "src/util.ts",
            "export function offered() {}\nexport function used(it: any) { it.maybe(new Job()); }\n\
             export function imported() {}\nexport function recursive() { recursive(); }\n\
             class Job { maybe() {} never() {} }\n",
        ),
    ]);
    let mut workspace = folder.open();
    let mut query = workspace.query();
    let unused = query.search(None, &Filter { unused: Some(true), ..Filter::default() });
    assert_eq!(names(&query, unused), ["imported", "recursive", "Job.never"]);
}

#[test]
fn what_a_library_offers_is_not_unused() {
    let folder = Folder::with([
        ("package.json", r#"{"name": "lib", "main": "index.js"}"#),
        ("index.js", "module.exports = require('./lib');\n"),
        (
            "lib.js",
            "exports.json = function () {};\nconst table = { byKey() {} };\ntable[name]();\nfunction dead() {}\n",
        ),
        ("src/index.ts", "export { Api } from './api';\n"),
        ("src/api.ts", "export class Api { open() {} private hidden() {} }\n"),
        ("go.mod", "module m\n"),
        (
            "a/a.go",
            "package a\ntype item int\nfunc (i item) String() string { return \"\" }\nfunc Offered(i item) {}\nfunc idle() {}\n",
        ),
        ("internal/b/b.go", "package b\nfunc Inner() {}\n"),
    ]);
    let mut workspace = folder.open();
    let mut query = workspace.query();
    let unused = query.search(None, &Filter { unused: Some(true), ..Filter::default() });
    let mut unused = names(&query, unused);
    unused.sort();
    assert_eq!(unused, ["Api.hidden", "Inner", "dead", "idle"]);
}

#[test]
fn impact_follows_callers_aliases_overrides_and_possible_uses_to_the_tests() {
    let folder = Folder::with([
        (
            "shop.py",
            "class Options:\n    def get_field(self): ...\nclass Proxy(Options):\n    def get_field(self): ...\n\
             def direct():\n    Options().get_field()\ndef indirect():\n    direct()\ndef far():\n    indirect()\n\
             def dynamic(model):\n    get = model._meta.get_field\n    get()\ndef unrelated(): ...\n",
        ),
        (
            "test_shop.py",
            "import shop\ndef test_far():\n    shop.far()\ndef test_other():\n    shop.unrelated()\n",
        ),
    ]);
    let mut workspace = folder.open();
    let mut query = workspace.query();
    let impact =
        query.locate("Options.get_field").map(|def| query.impact(&[def], Bounds::at_depth(2))).unwrap();
    let callers: Vec<_> = impact
        .callers
        .iter()
        .map(|it| (query.qualified_name(it.def), it.distance, it.possible, it.uses.len()))
        .collect();
    assert_eq!(
        callers,
        [("direct".into(), 1, false, 1), ("dynamic".into(), 1, true, 2), ("indirect".into(), 2, false, 1)]
    );
    assert_eq!(names(&query, impact.overrides), ["Proxy.get_field"]);
    assert_eq!(names(&query, impact.tests.iter().map(|it| it.def)), ["test_far"]);
}

#[test]
fn architecture_has_weights_cycles_and_entry_points() {
    let folder = Folder::with([
        ("api/routes.py", "from db.models import User, Order\nimport flask\ndef route(): ...\n"),
        ("db/models.py", "from api.routes import route\nclass User: ...\nclass Order: ...\n"),
        ("cli/run.py", "from db.models import User\nif __name__ == '__main__':\n    User()\n"),
    ]);
    let found = folder.open().query().architecture(1, &Scope::default(), true);
    let edges: Vec<_> =
        found.dependencies.iter().map(|it| format!("{}>{} {}", it.from, it.to, it.weight)).collect();
    assert_eq!(edges, ["api>db 2", "api>flask 1", "cli>db 1", "db>api 1"]);
    assert_eq!(found.cycles, [["api", "db"]]);
    assert_eq!(found.entry_points, ["cli/run.py"]);
    assert_eq!(found.key_symbols[0].symbol.name, "User");
}

#[test]
fn the_import_map_has_a_graph_for_each_folder() {
    let folder = Folder::with([
        ("src/shop/api/routes.py", "import os\nfrom shop.db.models import User, Order\ndef route(): ...\n"),
        ("src/shop/db/models.py", "from shop.db import pool\nclass User: ...\nclass Order: ...\n"),
        ("src/shop/db/pool.py", "\n\nfrom shop.api.routes import route\n"),
        ("tests/test_routes.py", "from shop.api.routes import route\n"),
    ]);
    let mut workspace = folder.open();
    let map = workspace.query().import_map(false);
    let name = |node: usize| map.nodes[node].path.trim_start_matches("src/shop/");
    assert_eq!((name(0), map.nodes[0].files, map.nodes[0].symbols), ("src/shop", 3, 3));
    let imports: Vec<_> =
        map.imports.iter().map(|it| format!("{}:{}>{}", name(it.from), it.line, name(it.to))).collect();
    assert_eq!(
        imports,
        ["api/routes.py:2>db/models.py", "db/models.py:1>db/pool.py", "db/pool.py:3>api/routes.py"]
    );
    let dependencies: Vec<_> = map
        .dependencies
        .iter()
        .map(|it| format!("{}>{} {}", name(it.from), name(it.to), it.weight))
        .collect();
    assert_eq!(dependencies, ["api>db 2", "db>api 1", "db/models.py>db/pool.py 1"]);
    let cycles: Vec<Vec<_>> =
        map.cycles.iter().map(|it| it.iter().map(|&node| name(node)).collect()).collect();
    assert_eq!(cycles, [["api", "db"]]);

    let with_tests = workspace.query().import_map(true);
    let top_level: Vec<_> =
        with_tests.nodes.iter().filter(|it| it.parent == Some(0)).map(|it| it.path.as_str()).collect();
    assert_eq!(top_level, ["src/shop", "tests"]);
}

#[test]
fn the_import_map_links_the_files_of_one_package() {
    let folder = Folder::with([
        ("go.mod", "module shop\n"),
        ("a.go", "package shop\n\nfunc A() int { return rate() + rate() }\n"),
        ("b.go", "package shop\n\nfunc rate() int { A := 1; return A }\n"),
        ("p/Cart.java", "package p;\nclass Cart extends Base {}\n"),
        ("p/Base.java", "package p;\nclass Base {}\n"),
    ]);
    let map = folder.open().query().import_map(false);
    let name = |node: usize| &map.nodes[node].path;
    let imports: Vec<_> = map
        .imports
        .iter()
        .map(|it| format!("{}:{}>{} {}", name(it.from), it.line, name(it.to), it.weight))
        .collect();
    assert_eq!(imports, ["a.go:3>b.go 1", "p/Cart.java:2>p/Base.java 1"]);
}

#[test]
fn calls_list_the_unresolved_too_and_leave_libraries_out() {
    let folder =
        Folder::with([("a.py", "def g(): ...\ndef f(hook):\n    print(g())\n    hook.fire()\n    g()\n")]);
    let mut workspace = folder.open();
    let mut query = workspace.query();
    let calls = query.locate("f").map(|def| query.calls(def)).unwrap();
    let calls: Vec<_> =
        calls.iter().map(|call| (call.line, call.spelled.as_str(), call.target.is_some())).collect();
    assert_eq!(calls, [(3, "g", true), (4, "hook.fire", false)]);
}

#[test]
fn a_frame_with_the_largest_line_number_is_still_followed() {
    let folder = Folder::with([("cart.py", "def other(): ...\ndef total(): ...\n")]);
    let mut workspace = folder.open();
    let mut query = workspace.query();
    let report = format!("Traceback:\n  File \"cart.py\", line {}, in total\n", u32::MAX);
    let best = query.relevant(&report, &Scope::default(), 1)[0].def;
    assert_eq!(query.qualified_name(best), "total");
}

#[test]
fn a_question_matches_names_docs_paths_and_synonyms() {
    let folder = Folder::with([
        (
            "auth/session.py",
            "def begin(): ...\ndef check(user):\n    \"\"\"Rejects an expired password.\"\"\"\n",
        ),
        ("files.ts", "function parseHTTPHeaders() {}\nfunction deleteDir() {}\nfunction listDir() {}\n"),
        ("tests/test_files.py", "def test_parse_http_headers(): ...\n"),
    ]);
    let mut workspace = folder.open();
    let mut query = workspace.query();
    for (question, expected) in [
        ("where are http headers parsed?", "parseHTTPHeaders"),
        ("password expiry", "check"),
        ("begin an auth session", "begin"),
        ("remove a folder", "deleteDir"),
    ] {
        let best = query.relevant(question, &Scope::default(), 1)[0].def;
        assert_eq!(query.qualified_name(best), expected, "{question}");
    }
}
