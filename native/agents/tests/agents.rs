//! Each agent's own files, entry and rules.

mod support;

use std::fs;

use patchbay_agents::{Agent, Effect, Places, Scope};
use serde_json::json;
use support::{User, effects, names, read_json};

const CLINE_EXTENSION: &str =
    "Code/User/globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json";

#[test]
fn each_agent_gets_an_entry_of_its_own_shape_and_a_new_file_goes_again() {
    let user = User::new();
    let binary = &user.clients.binary;
    for (name, path, section, entry) in [
        (
            "copilot",
            ".copilot/mcp-config.json",
            "mcpServers",
            json!({"type": "stdio", "tools": ["*"], "command": binary, "args": ["mcp"]}),
        ),
        (
            "opencode",
            ".config/opencode/opencode.json",
            "mcp",
            json!({"type": "local", "command": [binary, "mcp"]}),
        ),
        (
            "cline",
            ".cline/data/settings/cline_mcp_settings.json",
            "mcpServers",
            json!({"timeout": 300, "command": binary, "args": ["mcp"]}),
        ),
        ("kiro", ".kiro/settings/mcp.json", "mcpServers", json!({"command": binary, "args": ["mcp"]})),
        (
            "cursor",
            ".cursor/mcp.json",
            "mcpServers",
            json!({"command": binary, "args": ["mcp", "--workspace", "${workspaceFolder}"]}),
        ),
    ] {
        let agent = name.parse().unwrap();
        let file = user.folder.path().join(path);
        user.register(agent);
        assert_eq!(read_json(&file), json!({section: {"patchbay": entry}}));
        user.clients.unregister(&[agent]).unwrap();
        assert!(!file.exists(), "{name}");
    }
}

#[test]
fn a_variable_moves_its_agents_file() {
    for (variable, agent, path) in [
        ("COPILOT_HOME", Agent::Copilot, "mcp-config.json"),
        ("GEMINI_CLI_HOME", Agent::Gemini, ".gemini/settings.json"),
        ("XDG_CONFIG_HOME", Agent::Opencode, "opencode/opencode.json"),
        ("CLINE_DIR", Agent::Cline, "data/settings/cline_mcp_settings.json"),
        ("CLINE_DATA_DIR", Agent::Cline, "settings/cline_mcp_settings.json"),
        ("CODEX_HOME", Agent::Codex, "config.toml"),
        ("CLAUDE_CONFIG_DIR", Agent::ClaudeCode, ".claude.json"),
    ] {
        let mut user = User::new();
        let elsewhere = user.folder.path().join("elsewhere");
        user.clients.places = Places::from_variables(&|name| match name {
            "HOME" | "USERPROFILE" => Some(user.folder.path().into()),
            _ => (name == variable).then(|| elsewhere.clone().into()),
        })
        .unwrap();
        assert_eq!(user.register(agent).file, elsewhere.join(path));
    }
}

#[test]
fn cursors_older_entry_gains_the_workspace_unless_it_has_chosen_one() {
    for (before, after) in [
        (
            json!(["mcp", "--toolsets", "all"]),
            json!(["mcp", "--toolsets", "all", "--workspace", "${workspaceFolder}"]),
        ),
        (json!(["mcp", "--workspace=/shop"]), json!(["mcp", "--workspace=/shop"])),
        (json!(["mcp", "--default-route"]), json!(["mcp", "--default-route"])),
    ] {
        let user = User::new();
        let entry = json!({"command": "patchbay", "args": before});
        let file = user.write(".cursor/mcp.json", json!({"mcpServers": {"patchbay": entry}}));
        user.register(Agent::Cursor);
        assert_eq!(read_json(&file)["mcpServers"]["patchbay"]["args"], after);
    }
}

#[test]
fn an_entry_that_cline_has_rewritten_is_still_patchbays() {
    let entry = |program| json!({"transport": {"type": "stdio", "command": program, "args": ["mcp"]}});
    let user = User::new().with(Agent::Cline, json!({"mcpServers": {"patchbay": entry("old")}}).to_string());
    assert_eq!(user.register(Agent::Cline).effect, Effect::Updated);
    let now = read_json(&user.file(Agent::Cline));
    assert_eq!(now["mcpServers"]["patchbay"], entry(user.clients.binary.to_str().unwrap()));
}

#[test]
fn servers_are_moved_out_of_each_file_and_handed_back_to_the_byte() {
    let usual =
        "{\r\n  \"mcpServers\": {\n    \"db\": { \"command\": \"db\", \"args\": [\"-v\"] } // mine\r\n  }\n}";
    let opencode = r#"{"mcp": {/* ours */ "db": {"type": "local", "command": ["db", "-v"]}}}"#;
    let cline =
        r#"{"mcpServers": {"db": {"transport": {"type": "stdio", "command": "db", "args": ["-v"]}}}}"#;
    let vscode_folder = match () {
        () if cfg!(windows) => "AppData/Roaming",
        () if cfg!(target_os = "macos") => "Library/Application Support",
        () => ".config",
    };
    for (path, original) in [
        (".copilot/mcp-config.json", usual),
        (".kiro/settings/mcp.json", usual),
        (".cline/data/settings/cline_mcp_settings.json", cline),
        (&format!("{vscode_folder}/{CLINE_EXTENSION}"), usual),
        (".config/opencode/opencode.jsonc", opencode),
        ("shop/.github/mcp.json", usual),
        ("shop/.kiro/settings/mcp.json", usual),
        ("shop/opencode.json", opencode),
        ("shop/.opencode/opencode.jsonc", opencode),
        ("shop/.mcp.json", r#"{"$schema": "s", "db": {"command": "db", "args": ["-v"]}}"#),
    ] {
        let user = User::new();
        let file = user.write(path, original);
        let root = user.folder.path().join("shop");
        let (scope, config) = match path.starts_with("shop/") {
            true => (Scope::Project(&root), root.join(".patchbay.json")),
            false => (Scope::User, user.config().path().into()),
        };
        assert_eq!(user.import(scope, true).last(), Some(&Effect::Moved), "{path}");
        let copy = &read_json(&config)["mcpServers"]["db"];
        assert_eq!([&copy["command"], &copy["args"]], [&json!("db"), &json!(["-v"])], "{path}");
        let emptied = fs::read_to_string(&file).unwrap();
        assert!(!emptied.contains("db\""), "{emptied}");
        assert_eq!(emptied.contains("patchbay"), !path.starts_with("shop/"), "{emptied}");

        let outcomes = user.clients.uninstall().unwrap();
        assert_eq!(effects(&outcomes)[0], Effect::HandedBack);
        let back = fs::read_to_string(&file).unwrap();
        assert_eq!(back, original, "{path}");
    }
}

#[test]
fn what_an_agent_denies_stays_denied() {
    let usual = json!({"mcpServers": {"db": {"command": "db"}, "off": {"command": "off"}}});
    let opencode = json!({"mcp": {"db": {"command": ["db"]}, "off": {"command": ["off"]}}});
    for (files, denied) in [
        (
            [
                (".config/opencode/opencode.json", &opencode),
                (
                    ".config/opencode/opencode.jsonc",
                    &json!({"tools": {"of*": false, "db_drop": false}, "permission": {"*delete*": "deny", "db_*": "ask"}}),
                ),
            ],
            json!(["drop", "*delete*"]),
        ),
        (
            [
                (".cline/data/settings/cline_mcp_settings.json", &usual),
                (
                    ".cline/data/settings/global-settings.json",
                    &json!({"disabledTools": ["db__drop", "off__*", "db"]}),
                ),
            ],
            json!(["drop"]),
        ),
        (
            [
                (".copilot/mcp-config.json", &usual),
                (".copilot/settings.json", &json!({"disabledMcpServers": ["off"]})),
            ],
            json!(null),
        ),
    ] {
        let user = User::new();
        for (path, content) in files {
            user.write(path, content);
        }
        assert_eq!(user.import(Scope::User, false), [Effect::Imported, Effect::Skipped]);
        assert_eq!(names(user.config().path()), ["db"]);
        assert_eq!(user.config().get("db").unwrap().unwrap()["disabledTools"], denied);
    }
}

#[test]
fn a_ledger_of_format_1_opens_and_a_later_one_is_left_alone() {
    let user = User::new().with(Agent::Cursor, r#"{"mcpServers": {"patchbay": {"command": "patchbay"}}}"#);
    let file = user.file(Agent::Cursor);
    let entry = json!({"command": "db"});
    let moved = json!({
        "agent": "cursor", "file": file, "name": "db",
        "original": {"value": entry, "source": r#""db": { "command": "db" }"#, "before": null},
        "copy": {"file": user.config().path(), "name": "db", "entry": entry, "added": true},
    });
    let registered = json!({"agent": "cursor", "file": file, "addedSection": false});
    let ledger =
        json!({"format": 1, "announced": true, "declined": [], "registered": [registered], "moved": [moved]});
    user.write(".patchbay/clients/ledger.json", ledger);
    assert_eq!(effects(&user.clients.uninstall().unwrap()), [Effect::HandedBack, Effect::Unregistered]);
    assert_eq!(read_json(&file), json!({"mcpServers": {"db": entry}}));

    user.write(".patchbay/clients/ledger.json", json!({"format": 3, "declined": ["newcomer"]}));
    assert!(user.clients.uninstall().unwrap_err().to_string().contains("a later version"));
}
