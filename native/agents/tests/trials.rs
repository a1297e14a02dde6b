//! What becomes of a server after its trial, and after an import that never finished.

mod support;

use patchbay_agents::{Agent, Effect, Scope, Trial};
use serde_json::json;
use support::{User, effects, names, read_json};

const SERVERS: &str = r#"{"mcpServers": {"docs": {"url": "https://docs.example/mcp"}}}"#;

fn user() -> User {
    User::new().with(Agent::Kiro, SERVERS)
}

fn move_with(user: &User, trial: Trial) -> Vec<Effect> {
    effects(&user.finish_import(user.begin_import(Scope::User, true), trial))
}

#[test]
fn a_server_that_fails_stays_with_each_of_its_agents_and_loses_its_copy() {
    for moving in [true, false] {
        let user = user().with(Agent::Copilot, SERVERS);
        let outcomes =
            user.finish_import(user.begin_import(Scope::User, moving), Trial::Failed("it is down".into()));
        assert_eq!(effects(&outcomes), [Effect::Failed; 2]);
        assert!(outcomes.iter().all(|outcome| outcome.to_string().ends_with("it is down")));
        assert_eq!([user.text(Agent::Kiro), user.text(Agent::Copilot)], [SERVERS; 2]);
        assert!(names(user.config().path()).is_empty());
    }
}

#[test]
fn a_failure_never_deletes_an_entry_that_the_user_wrote() {
    let user = user();
    user.config().add("docs", &json!({"url": "https://docs.example/mcp"})).unwrap();
    assert_eq!(move_with(&user, Trial::Failed("it is down".into())), [Effect::Failed]);
    assert_eq!(names(user.config().path()), ["docs"]);
}

#[test]
fn an_interrupted_import_is_finished_by_the_next() {
    let user = user();
    drop(user.begin_import(Scope::User, true));
    assert_eq!(user.text(Agent::Kiro), SERVERS);
    assert_eq!(move_with(&user, Trial::Failed("it is down".into())), [Effect::Failed]);
    assert!(names(user.config().path()).is_empty());

    drop(user.begin_import(Scope::User, true));
    assert_eq!(move_with(&user, Trial::Works), [Effect::Registered, Effect::Moved]);
    // As after a crash between saving the ledger and writing the agent's file.
    let user = user.with(Agent::Kiro, SERVERS);
    assert_eq!(move_with(&user, Trial::Works), [Effect::Registered, Effect::Moved]);
    assert_eq!(effects(&user.clients.undo_moves(&Agent::ALL, &[]).unwrap()), [Effect::HandedBack]);
    assert!(names(user.config().path()).is_empty());
}

#[test]
fn a_copy_that_waits_for_a_login_can_be_completed_by_the_user() {
    let user = user();
    assert_eq!(move_with(&user, Trial::NeedsLogin), [Effect::Waiting]);
    assert_eq!(user.text(Agent::Kiro), SERVERS);
    user.config().remove("docs").unwrap();
    user.config()
        .add("docs", &json!({"url": "https://docs.example/mcp", "oauth": {"clientId": "c"}}))
        .unwrap();
    assert_eq!(move_with(&user, Trial::Works), [Effect::Registered, Effect::Moved]);
    assert_eq!(names(user.config().path()), ["docs"]);
}

#[test]
fn a_server_stays_if_either_entry_changed_during_its_trial() {
    let changes: [fn(&User); 2] = [
        |user| drop(user.write(".kiro/settings/mcp.json", SERVERS.replace("/mcp", "/v2"))),
        |user| assert!(user.config().remove("docs").unwrap()),
    ];
    for change in changes {
        let user = user();
        let import = user.begin_import(Scope::User, true);
        change(&user);
        let outcomes = user.finish_import(import, Trial::Works);
        assert!(outcomes[1].to_string().contains("changed while it was being moved"), "{outcomes:?}");
        assert!(user.text(Agent::Kiro).contains("docs.example"));
    }
}

#[test]
fn a_server_stays_with_an_agent_that_would_not_use_patchbay() {
    let servers = json!({"db": {"command": "db"}});
    let switched_off = json!({"db": servers["db"], "patchbay": {"command": "patchbay", "disabled": true}});
    for (agent, settings, reason) in [
        (Agent::Gemini, json!({"mcpServers": servers, "mcp": {"allowed": ["db"]}}), "denies `patchbay`"),
        (Agent::Kiro, json!({"mcpServers": switched_off}), "`patchbay` is switched off"),
    ] {
        let user = User::new().with(agent, settings.to_string());
        let outcomes = user.finish_import(user.begin_import(Scope::User, true), Trial::Works);
        assert!(outcomes[1].to_string().contains(reason), "{outcomes:?}");
        assert_eq!(read_json(&user.file(agent))["mcpServers"]["db"], servers["db"]);
    }
}

#[test]
fn a_server_that_is_switched_off_cannot_be_tried_and_is_skipped() {
    let user =
        User::new().with(Agent::Kiro, r#"{"mcpServers": {"db": {"command": "db", "disabled": true}}}"#);
    assert_eq!(user.import(Scope::User, true), [Effect::Skipped]);
    assert!(names(user.config().path()).is_empty());
}

#[test]
fn each_installed_agent_that_read_a_projects_file_is_registered() {
    let user = User::new().with(Agent::Copilot, "{}");
    let root = user.write("shop/.mcp.json", SERVERS).with_file_name("");
    assert_eq!(
        user.import(Scope::Project(&root), true),
        [Effect::Registered, Effect::Registered, Effect::Moved]
    );
    assert!(
        user.text(Agent::Copilot).contains("patchbay") && user.text(Agent::ClaudeCode).contains("patchbay")
    );
}

#[test]
fn a_server_that_unregistering_handed_back_is_moved_again_by_registering() {
    let user = user();
    move_with(&user, Trial::Works);
    user.clients.unregister(&[Agent::Kiro]).unwrap();
    assert_eq!(user.text(Agent::Kiro), SERVERS);

    assert_eq!(effects(&user.clients.register(&[Agent::Kiro]).unwrap()), [Effect::Registered, Effect::Moved]);
    assert_eq!(names(&user.file(Agent::Kiro)), ["patchbay"]);
    user.clients.unregister(&[Agent::Kiro]).unwrap();
    assert_eq!(user.text(Agent::Kiro), SERVERS);

    // Without its copy, the agent's entry is the only one.
    user.config().remove("docs").unwrap();
    assert_eq!(effects(&user.clients.register(&[Agent::Kiro]).unwrap()), [Effect::Registered]);
    assert_eq!(names(&user.file(Agent::Kiro)), ["docs", "patchbay"]);
}

#[test]
fn a_new_installation_takes_no_server_that_the_last_handed_back() {
    let user = user();
    move_with(&user, Trial::Works);
    user.clients.uninstall().unwrap();
    user.clients.register_unasked(&[Agent::Kiro]).unwrap();
    assert_eq!(names(&user.file(Agent::Kiro)), ["docs", "patchbay"]);
}

#[test]
fn a_server_is_switched_on_however_it_was_switched_off() {
    let user = user();
    let file = user.config();
    file.add("off", &serde_json::json!({"command": "x", "enabled": false})).unwrap();
    file.set_disabled("off", false).unwrap();
    assert_eq!(file.get("off").unwrap(), Some(serde_json::json!({"command": "x"})));
}
