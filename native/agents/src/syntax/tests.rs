use serde_json::json;

use super::*;

fn section() -> Section {
    Section::new(&["s"])
}

fn entry() -> Member {
    Member::new(json!({"command": "C:\\Zoë's \"bin\"\\patchbay", "args": ["mcp"], "env": {"A": "1"}}))
}

/// A document with the members `a`, `b` and so on, in a layout drawn from `random`.
fn json_document(random: &mut fastrand::Rng) -> String {
    let gaps = ["", " ", "\n  ", "\r\n\t", " // é, }\n", " /* , \"x\": */ "];
    let mut text = String::from("{\"n\": 1.50, \"half\": \"\\ud83d\", \"s\": {");
    let count = random.usize(1..5);
    for (at, name) in ('a'..).take(count).enumerate() {
        let comma = if at + 1 < count || random.bool() { "," } else { "" };
        let [first, second, third] = [(); 3].map(|()| gaps[random.usize(..gaps.len())]);
        text += &format!("{first}\"{name}\": {{\"x\": [1,{second}2]}}{third}{comma}");
    }
    text + gaps[random.usize(..gaps.len())] + "}}"
}

fn toml_document(random: &mut fastrand::Rng) -> String {
    let mut text = String::from("# mine\nmodel = 'o'  # why\n");
    for name in ('a'..).take(random.usize(1..5)) {
        let forms = [
            format!("\n[s.{name}]\nx = [\n  1, # one\n]\n"),
            format!("[s.\"{name}\"] # here\n# inside\nx = 1\n\n[s.{name}.env]\nK = \"\"\"\n[v]\"\"\"\n"),
            format!("\n[s.{name}]\nenv.K = 'v'\n[other.{name}]\ny = 2\n[s.{name}.more]\nz = 3\n"),
        ];
        text += &forms[random.usize(..forms.len())];
    }
    text.truncate(text.len() - random.usize(..2));
    // None of the lines, about half, or all of them end in CRLF.
    let share = random.usize(..3);
    let mut with_line_end = |line: &str| {
        if random.usize(..2) < share { line.replace('\n', "\r\n") } else { line.to_owned() }
    };
    text.split_inclusive('\n').map(&mut with_line_end).collect()
}

fn documents() -> impl Iterator<Item = (Syntax, String)> {
    let mut random = fastrand::Rng::with_seed(6);
    (0..500).flat_map(move |_| {
        [(Syntax::Json, json_document(&mut random)), (Syntax::Toml, toml_document(&mut random))]
    })
}

#[test]
fn adding_and_removing_an_entry_leaves_every_byte() {
    for (syntax, text) in documents() {
        let added = syntax
            .insert(&text, &section(), "new", &entry())
            .unwrap_or_else(|error| panic!("{error}\n{text}"));
        assert_eq!(syntax.parse(&added).unwrap()["s"]["new"], entry().value);
        assert_eq!(syntax.remove(&added, &section(), "new").unwrap().unwrap().0, text, "{added}");
    }
}

#[test]
fn any_entry_can_be_taken_out_and_put_back() {
    for (syntax, text) in documents() {
        let whole = syntax.parse(&text).unwrap();
        for name in whole["s"].as_object().unwrap().keys() {
            let (rest, member) = syntax
                .remove(&text, &section(), name)
                .unwrap_or_else(|error| panic!("{error}\n{text}"))
                .unwrap();
            assert!(syntax.parse(&rest).unwrap().get("s").is_none_or(|left| left.get(name).is_none()));
            assert_eq!(syntax.insert(&rest, &section(), name, &member).unwrap(), text);
            // In a file that has changed since, only the white space may differ.
            let back = syntax.insert(&format!("\n{rest}"), &section(), name, &member).unwrap();
            assert_eq!(syntax.parse(&back).unwrap(), whole);
            assert_eq!(
                back.matches(['#', '*', 'é']).count(),
                text.matches(['#', '*', 'é']).count(),
                "{text}\n{back}"
            );
        }
    }
}

#[test]
fn damaged_documents_are_refused_or_edited_rightly() {
    let (mut random, mut refused) = (fastrand::Rng::with_seed(7), 0);
    for (syntax, text) in documents() {
        let mut chars: Vec<char> = text.chars().collect();
        let at = random.usize(..chars.len());
        chars[at] = random.choice(['"', '\\', '{', '}', '[', ',', '\n', '\r', 'é', '#', '/']).unwrap();
        let text = String::from_iter(chars);
        let _ = syntax.remove(&text, &section(), "a");
        match syntax.insert(&text, &section(), "new", &entry()) {
            Ok(added) => assert_eq!(syntax.parse(&added).unwrap()["s"]["new"], entry().value),
            Err(_) => refused += 1,
        }
    }
    assert!(refused > 100);
    assert!(Syntax::Json.parse(&"{\"a\":[".repeat(100_000)).is_err());
}

#[test]
fn a_new_entry_follows_the_layout_of_its_file() {
    let member = Member::new(json!({"a": 1}));
    for (before, after) in [
        ("", "{\n  \"s\": {\n    \"n\": {\n      \"a\": 1\n    }\n  }\n}\n"),
        ("{\"x\":1}", "{\"x\":1,\"s\":{\"n\":{\"a\":1}}}"),
        ("{\r\n\t\"s\": {}\r\n}", "{\r\n\t\"s\": {\r\n\t\t\"n\": {\r\n\t\t\t\"a\": 1\r\n\t\t}\r\n\t}\r\n}"),
        (
            "{\n \"s\": {\n  \"m\": 0 // m\n }\n}",
            "{\n \"s\": {\n  \"m\": 0, // m\n  \"n\": {\n   \"a\": 1\n  }\n }\n}",
        ),
    ] {
        assert_eq!(Syntax::Json.insert(before, &section(), "n", &member).unwrap(), after);
    }
}

#[test]
fn toml_that_cannot_take_a_table_is_left_alone() {
    let error = Syntax::Toml.insert("s = { a = { x = 1 } }\n", &section(), "new", &entry()).unwrap_err();
    assert!(error.contains("add `new` by hand"), "{error}");
    let listed = "[s]\na = { x = 1 }\nb.x = 2\n";
    let (rest, member) = Syntax::Toml.remove(listed, &section(), "a").unwrap().unwrap();
    assert_eq!(Syntax::Toml.insert(&rest, &section(), "a", &member).unwrap(), listed);
}

#[test]
fn a_section_can_be_nested_or_be_the_top_level() {
    let member = Member::new(json!({"a": 1}));
    for (keys, before, after) in [
        (&[][..], r#"{"m":0}"#, r#"{"m":0,"n":{"a":1}}"#),
        (&["p", "/x", "s"], r#"{"p":{"/x":{"s":{}}}}"#, r#"{"p":{"/x":{"s":{"n":{"a":1}}}}}"#),
    ] {
        let section = Section::new(keys);
        assert_eq!(Syntax::Json.insert(before, &section, "n", &member).unwrap(), after);
        assert_eq!(Syntax::Json.remove(after, &section, "n").unwrap().unwrap().0, before);
    }
    let made = Syntax::Json.insert(r#"{"p":{}}"#, &Section::new(&["p", "/x", "s"]), "n", &member);
    assert_eq!(made.unwrap(), r#"{"p":{"/x":{"s":{"n":{"a":1}}}}}"#);
}

#[test]
fn adding_and_removing_an_item_of_a_list_leaves_every_byte() {
    let section = Section::new(&["s", "a"]);
    for (_, text) in documents().filter(|(syntax, _)| *syntax == Syntax::Json) {
        let added = lists::append(&text, &section, "x", &entry().value).unwrap();
        assert_eq!(Syntax::Json.parse(&added).unwrap()["s"]["a"]["x"], json!([1, 2, entry().value]));
        assert_eq!(lists::remove(&added, &section, "x", 2).unwrap(), text, "{added}");
    }
}
