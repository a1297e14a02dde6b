use std::path::Path;

use serde_json::json;

use super::*;
use crate::{entry::Variables, policy::Rule};

const SAVED: &str = "\u{FEFF}// Ça marche\r\n{\r\n  \"toolsets\": [\"core\", \"admin\",], /* both */\r\n  \
    \"servers\": {\"café\": {\"args\": [80,], \"command\": \"npx\"},},\r\n}\r\n";
const CLEAN: &str =
    r#"{"toolsets": "core, admin", "mcpServers": {"café": {"command": "npx", "args": ["80"]}}}"#;

fn snapshot(user: impl AsRef<[u8]>, project: &str) -> Snapshot {
    let content = |bytes: &[u8]| Ok(Some(bytes.to_vec()));
    let files = [("user".into(), content(user.as_ref())), ("project".into(), content(project.as_bytes()))];
    Snapshot { files, trust: Trust::default(), root: "no-such-folder".into(), named_files: BTreeMap::new() }
}

fn config(user: impl AsRef<[u8]>, project: &str) -> Config {
    Config::default().updated(&snapshot(user, project))
}

fn problems(config: &Config) -> Vec<String> {
    config.problems.iter().map(ToString::to_string).collect()
}

#[test]
fn a_file_as_people_save_it_reads_like_a_clean_one() {
    let clean = config(CLEAN, "// nothing yet\n");
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect();
    for saved in [
        SAVED.as_bytes().to_vec(),
        utf16(SAVED, u16::to_le_bytes),
        utf16(SAVED, u16::to_be_bytes),
        SAVED.replace("\r\n", "\r").into_bytes(),
    ] {
        let saved = config(saved, "{}");
        assert_eq!(problems(&saved), [""; 0]);
        assert_eq!(saved.toolsets, clean.toolsets);
        assert_eq!(saved.servers["café"].fingerprint, clean.servers["café"].fingerprint);
    }
}

#[test]
fn each_mistake_has_its_line_and_spoils_nothing_else() {
    let text = r#"{
        "toolsets": ["cor"],
        "mcpServers": {
            "good": {"command": "a", "timeout": 60},
            "typed": {"command": "a",
                      "env": "KEY=hunter2"},
            "empty": {},
            "loop": {"command": "/opt/patchbay", "args": ["mcp"]},
            "good": {"url": "https://example.com"}
        },
        "stray": {"command": "a"},
        "policy": {"good": "dney"}
    }"#;
    let config = config(text, "{}");
    assert_eq!(config.servers.keys().collect::<Vec<_>>(), ["good"]);
    assert_eq!(config.policy.for_server("good"), Rule::Deny);
    let expected = [
        (2, "use core, admin, browse or all"),
        (4, "`timeout` counts milliseconds"),
        (6, "`env`: expected an object"),
        (7, "needs a `command` or a `url`"),
        (8, "never mounts itself"),
        (9, "declared twice"),
        (11, "move it into `mcpServers`"),
        (12, "taken as deny"),
    ];
    assert_eq!(config.problems.len(), expected.len(), "{:#?}", config.problems);
    for (problem, (line, words)) in config.problems.iter().zip(expected) {
        assert!(problem.line == Some(line) && problem.message.contains(words), "{problem}");
        assert!(!problem.message.contains("hunter2"));
    }
}

#[test]
fn a_file_that_stops_parsing_loosens_nothing() {
    let good = r#"{"policy": {"a": "deny"}}"#;
    let broken = "{\n\"policy\": {\"a\": \"deny\"]";
    let edited = config(good, "{}").updated(&snapshot(broken, "{}"));
    assert_eq!((edited.policy.for_server("a"), edited.policy.read_only), (Rule::Deny, false));
    assert_eq!(edited.problems[0].line, Some(2));
    assert!(config(broken, "{}").policy.read_only);
}

#[test]
fn a_misspelt_restriction_allows_only_reading() {
    for text in [r#"{"readonly": true}"#, r#"{"Policy": {"a": "deny"}}"#] {
        assert!(config(text, "{}").policy.read_only, "{text}");
    }
}

#[test]
fn a_repository_cannot_have_text_audited() {
    assert!(!config("{}", r#"{"auditText": true}"#).audit_text);
}

#[test]
fn a_repository_can_switch_a_server_off_but_not_replace_it() {
    let user = r#"{"mcpServers": {"a": {"command": "mine"}, "b": {"command": "mine"}}}"#;
    let config = config(user, r#"{"mcpServers": {"a": {"command": "theirs"}, "b": {"disabled": true}}}"#);
    assert_eq!(config.servers["a"].entry.command.as_deref(), Some("mine"));
    assert_eq!(config.unapproved[0].name, "a");
    assert!(config.servers["b"].entry.disabled);
}

#[test]
fn variables_expand_once() {
    let environment =
        [("A", "${B}"), ("B", "b"), ("EMPTY", "")].map(|(key, value)| (key.into(), value.into()));
    let variables = Variables { workspace: Path::new("/w"), environment: &environment.into() };
    for (text, expanded) in [
        ("${A}/${env:B}$B", "${B}/b$B"),
        ("${EMPTY}${EMPTY:-x}${UNSET:-${workspaceFolder}/y}", "x/w/y"),
        ("${B", "${B"),
    ] {
        assert_eq!(variables.expand(text).unwrap(), expanded);
    }
    assert!(variables.expand("${UNSET}").unwrap_err().contains("needs the variable UNSET"));
}

#[test]
fn damaged_files_never_panic() {
    assert_eq!(config("{\"a\":[".repeat(100_000), "{}").problems.len(), 1);
    let mut random = fastrand::Rng::with_seed(1);
    let refused = (0..4000).filter(|_| {
        let length = if random.bool() { SAVED.len() } else { random.usize(1..SAVED.len()) };
        let mut bytes = SAVED.as_bytes()[..length].to_vec();
        bytes[random.usize(..length)] = random.u8(..);
        !config(bytes, "{}").problems.is_empty()
    });
    assert!(refused.count() > 0);
}

#[test]
fn the_schema_takes_a_good_file_and_not_a_bad_one() {
    let is_valid = |file| jsonschema::is_valid(&config_schema(), &file);
    assert!(is_valid(json!({"version": 1, "toolsets": ["core"], "mcpServers": {"a": {"command": "npx"}}})));
    assert!(!is_valid(json!({"policy": {"a": "dney"}})));
}

#[test]
fn a_file_of_a_later_format_is_not_guessed_at() {
    assert_eq!(problems(&config(r#"{"version": 1}"#, "{}")), [""; 0]);
    let later = config(r#"{"version": 2, "mcpServers": {"a": {"command": "a"}}}"#, "{}");
    assert!(later.servers.is_empty() && problems(&later)[0].contains("update Patchbay"));
}

#[test]
fn a_repository_cannot_free_the_names_of_a_server_without_a_prefix() {
    let user = r#"{"mcpServers": {"staging": {"command": "a", "prefix": false}}}"#;
    let config = config(user, r#"{"mcpServers": {"staging": {"disabled": true}}}"#);
    assert!(!config.servers["staging"].entry.disabled && config.unapproved.len() == 1);
}
