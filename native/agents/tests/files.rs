//! Real files in a scratch home folder.

mod support;

use std::fs;

use patchbay_agents::{Agent, Effect, Scope, ServerFile};
use serde_json::{Value, json};
use support::{User, names};
use tempfile::TempDir;

const CLAUDE: &str = r#"{
  "numStartups": 1.0e2,
  "mcpServers": {
    "memory": { "command": "npx", "args": ["-y", "memory"] },
    "docs": {
      // The team's.
      "type": "http",
      "url": "https://docs.example/mcp"
    }
  }
}"#;
const CODEX: &str = "# Mine.\nmodel = 'o'\n\n[mcp_servers.memory]\ncommand = 'npx' # pinned\nargs = ['-y', 'memory']\n\n\
    [mcp_servers.docs]\nurl = 'https://other.example/mcp'\n\n[tui]\ntheme = 'dark'\n";

#[test]
fn registering_writes_once_and_unregistering_restores_every_byte() {
    let saved = "\u{FEFF}// Zoë's\r\n{\r\n\t\"theme\": \"dark\", // mine\r\n}\r\n";
    let utf16: Vec<u8> = saved.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for agent in Agent::with_entries() {
        let originals = match agent {
            Agent::Codex => vec![
                CODEX.into(),
                CODEX.replace('\n', "\r\n").into(),
                CODEX.replacen('\n', "\r\n", 2).into(),
                vec![],
            ],
            _ => vec![CLAUDE.into(), saved.into(), utf16.clone(), b"{}".to_vec()],
        };
        for original in originals {
            let user = User::new().with(agent, &original);
            assert_eq!(user.register(agent).effect, Effect::Registered);
            assert!(user.clients.survey().iter().all(|it| it.registered == (it.agent == agent)));
            assert_eq!(user.register(agent).effect, Effect::Unchanged);
            assert_eq!(user.clients.unregister(&[agent]).unwrap()[0].effect, Effect::Unregistered);
            assert_eq!(fs::read(user.file(agent)).unwrap(), original, "{agent}");
        }
    }
}

#[test]
fn a_stale_entry_is_updated_and_keeps_what_the_user_added() {
    let entry = json!({"command": "/old/patchbay", "args": ["mcp", "--toolsets", "all"], "env": {"K": "v"}});
    let user = User::new().with(Agent::Gemini, json!({"mcpServers": {"patchbay": entry}}).to_string());
    assert_eq!(user.register(Agent::Gemini).effect, Effect::Updated);
    let now = &serde_json::from_str::<Value>(&user.text(Agent::Gemini)).unwrap()["mcpServers"]["patchbay"];
    assert_eq!(now, &json!({"command": user.clients.binary, "args": entry["args"], "env": entry["env"]}));
}

#[test]
fn a_file_that_cannot_be_edited_safely_is_left_alone() {
    for (content, reason) in [
        (&b"{\n\"a\": 1\n\"b\": 2}"[..], "line 2"),
        (b"{\"mcpServers\": {", "does not parse"),
        (b"[]", "not an object"),
        (b"{\"mcpServers\": []}", "not an object"),
        (b"{\"name\": \"Zo\xEB\"}", "save the file as UTF-8"),
        (br#"{"mcpServers": {"patchbay": {"url": "http://127.0.0.1:1/mcp"}}}"#, "remove or rename"),
    ] {
        let user = User::new().with(Agent::Cursor, content);
        let outcome = user.register(Agent::Cursor).to_string();
        assert!(outcome.contains(reason), "{outcome}");
        user.clients.uninstall().unwrap();
        assert_eq!(fs::read(user.file(Agent::Cursor)).unwrap(), content);
    }
}

#[cfg(unix)]
#[test]
fn a_linked_file_stays_linked_and_keeps_its_mode() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let user = User::new();
    let real = user.folder.path().join("dotfile");
    fs::write(&real, "{}").unwrap();
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&real, user.file(Agent::ClaudeCode)).unwrap();
    user.register(Agent::ClaudeCode);
    assert!(user.file(Agent::ClaudeCode).is_symlink());
    assert!(fs::read_to_string(&real).unwrap().contains("patchbay"));
    assert_eq!(fs::metadata(&real).unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn the_editor_registers_where_installed_says_so_once_and_respects_a_refusal() {
    let user = User::new().with(Agent::ClaudeCode, "{}");
    let activate = |user: &User| {
        let (outcomes, is_first) =
            user.clients.register_unasked(&[Agent::ClaudeCode, Agent::ClaudeDesktop]).unwrap();
        (outcomes.iter().map(|it| it.effect).collect::<Vec<_>>(), is_first)
    };
    assert_eq!(activate(&user), (vec![Effect::Registered], true));
    assert!(!user.file(Agent::ClaudeDesktop).exists());
    user.clients.unregister(&[Agent::ClaudeCode]).unwrap();
    let user = user.with(Agent::ClaudeDesktop, "{}");
    assert_eq!(activate(&user), (vec![Effect::Registered], false));
    assert_eq!(user.text(Agent::ClaudeCode), "{}");
    assert!(user.text(Agent::ClaudeDesktop).contains("--default-route"));
}

#[test]
fn importing_merges_what_is_the_same_and_renames_what_is_not() {
    let user = User::new().with(Agent::ClaudeCode, CLAUDE).with(Agent::Codex, CODEX);
    assert_eq!(
        user.import(Scope::User, false),
        [Effect::Imported, Effect::Imported, Effect::Unchanged, Effect::Imported]
    );
    assert_eq!(user.import(Scope::User, false), [Effect::Unchanged; 4]);
    assert_eq!(names(&user.clients.home.join("config.json")), ["memory", "docs", "docs-codex"]);
    assert_eq!(user.text(Agent::ClaudeCode), CLAUDE);
}

#[test]
fn moved_servers_come_back_as_they_were() {
    let user = User::new().with(Agent::ClaudeCode, CLAUDE).with(Agent::Codex, CODEX);
    let config = user.clients.home.join("config.json");
    user.import(Scope::User, true);
    assert!(user.clients.candidates(&Agent::ALL, Scope::User).0.is_empty());
    assert!(user.text(Agent::Codex).contains("[mcp_servers.patchbay]"));

    user.clients.undo_moves(&[Agent::ClaudeCode], &[]).unwrap();
    assert_eq!(names(&config), ["memory", "docs-codex"]);
    user.clients.undo_moves(&[Agent::Codex], &[]).unwrap();
    assert!(names(&config).is_empty());

    user.import(Scope::User, true);
    user.clients.uninstall().unwrap();
    assert_eq!([user.text(Agent::ClaudeCode), user.text(Agent::Codex)], [CLAUDE, CODEX]);
}

#[test]
fn a_server_that_cannot_be_handed_back_yet_is_not_forgotten() {
    let user = User::new().with(Agent::ClaudeCode, CLAUDE);
    user.import(Scope::User, true);
    let emptied = user.text(Agent::ClaudeCode);
    let user = user.with(Agent::ClaudeCode, "{");
    assert!(user.clients.uninstall().unwrap().iter().all(|it| it.effect == Effect::Failed));
    let user = user.with(Agent::ClaudeCode, emptied);
    user.clients.uninstall().unwrap();
    assert_eq!(user.text(Agent::ClaudeCode), CLAUDE);
}

#[test]
fn a_projects_servers_never_reach_the_users_config() {
    let (user, project) = (User::new(), TempDir::new().unwrap());
    fs::write(project.path().join(".mcp.json"), CLAUDE).unwrap();
    user.import(Scope::Project(project.path()), false);
    assert_eq!(names(&project.path().join(".patchbay.json")), ["memory", "docs"]);
    assert!(!user.clients.home.join("config.json").exists());
}

#[cfg(unix)]
#[test]
fn a_projects_links_lead_neither_to_nor_from_the_users_files() {
    let (user, project) = (User::new().with(Agent::ClaudeCode, CLAUDE), TempDir::new().unwrap());
    for name in [".mcp.json", ".patchbay.json"] {
        std::os::unix::fs::symlink(user.file(Agent::ClaudeCode), project.path().join(name)).unwrap();
    }
    let (found, failures) = user.clients.candidates(&Agent::ALL, Scope::Project(project.path()));
    assert!(found.is_empty() && failures[0].to_string().contains("leads out of the workspace"));
    assert!(user.clients.begin_import(&[], Scope::Project(project.path()), false).is_err());
}

#[test]
fn a_moved_server_is_kept_while_its_name_is_taken_and_later_edits_are_pointed_out() {
    let user = User::new().with(Agent::ClaudeCode, CLAUDE);
    let config = ServerFile::patchbay(user.clients.home.join("config.json"));
    user.import(Scope::User, true);
    config.remove("docs").unwrap();
    config.add("docs", &json!({"url": "https://moved.example/mcp"})).unwrap();
    let user = user.with(Agent::ClaudeCode, r#"{"mcpServers": {"memory": {"command": "other"}}}"#);
    let outcomes = user.clients.undo_moves(&Agent::ALL, &[]).unwrap();
    assert!(outcomes[0].to_string().contains("your later changes"), "{outcomes:?}");
    assert_eq!(outcomes[1].effect, Effect::Failed);
    assert_eq!(names(config.path()), ["memory", "docs"]);
}

#[test]
fn a_server_whose_agent_is_gone_is_not_forgotten() {
    let user = User::new().with(Agent::Codex, CODEX);
    user.import(Scope::User, true);
    fs::remove_dir_all(user.file(Agent::Codex).parent().unwrap()).unwrap();
    assert!(user.clients.uninstall().unwrap()[0].to_string().contains("its folder is gone"));
}
