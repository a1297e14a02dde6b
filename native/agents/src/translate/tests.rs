use serde_json::json;

use super::*;

fn entry_of(agent: Agent, original: Value) -> Value {
    let mut entry = translate(agent, &original).unwrap().entry;
    entry.as_object_mut().unwrap().remove("roots");
    entry
}

#[test]
fn each_dialect_becomes_one_shape() {
    for (agent, original, expected) in [
        (
            Agent::ClaudeCode,
            json!({"type": "stdio", "command": "x", "args": [], "env": {}}),
            json!({"command": "x"}),
        ),
        (Agent::ClaudeCode, json!({"type": "sse", "url": "u"}), json!({"type": "sse", "url": "u"})),
        (Agent::Windsurf, json!({"serverUrl": "u", "disabled": false}), json!({"url": "u"})),
        (
            Agent::Zed,
            json!({"command": {"path": "x", "args": ["a"]}}),
            json!({"command": "x", "args": ["a"]}),
        ),
        (Agent::Gemini, json!({"httpUrl": "u", "timeout": 5000}), json!({"url": "u", "timeout": 5000})),
        (
            Agent::Codex,
            json!({"url": "u", "bearer_token_env_var": "T", "tool_timeout_sec": 1.5, "enabled": false}),
            json!({"url": "u", "timeout": 1500, "disabled": true, "headers": {"Authorization": "Bearer ${T}"}}),
        ),
        (
            Agent::Codex,
            json!({"command": "x", "env": {"A": "1"}, "env_vars": ["A", "B", {"name": "C"}]}),
            json!({"command": "x", "env": {"A": "1", "B": "${B:-}", "C": "${C:-}"}}),
        ),
        (
            Agent::Copilot,
            json!({"type": "local", "command": "x", "tools": ["a"], "env": {"K": "MY_KEY", "LOG": "DEBUG"}}),
            json!({"command": "x", "enabledTools": ["a"], "env": {"K": "${MY_KEY:-MY_KEY}", "LOG": "DEBUG"}}),
        ),
        (Agent::Copilot, json!({"command": "x", "tools": []}), json!({"command": "x", "enabledTools": []})),
        (
            Agent::Opencode,
            json!({"type": "local", "command": ["x", "a"], "environment": {"K": "{env:K}"}, "enabled": true}),
            json!({"command": "x", "args": ["a"], "env": {"K": "${K:-}"}}),
        ),
        (Agent::Opencode, json!({"type": "remote", "url": "u", "oauth": false}), json!({"url": "u"})),
        (
            Agent::Cline,
            json!({"transport": {"type": "sse", "url": "u"}, "timeout": 60, "oauth": {"tokens": {"a": "b"}}}),
            json!({"type": "sse", "url": "u", "timeout": 60000}),
        ),
        (
            Agent::Kiro,
            json!({"command": "x", "disabledTools": ["drop"], "autoApprove": []}),
            json!({"command": "x", "disabledTools": ["drop"]}),
        ),
    ] {
        assert_eq!(entry_of(agent, original), expected, "{agent}");
    }
}

#[test]
fn each_agents_oauth_client_is_carried_over() {
    for (agent, mut original, expected) in [
        (
            Agent::ClaudeCode,
            json!({"oauth": {"clientId": "c", "callbackPort": 9, "scopes": "a b"}}),
            json!({"clientId": "c", "callbackPort": 9, "scopes": ["a", "b"], "redirectHost": "localhost"}),
        ),
        (
            Agent::Codex,
            json!({"scopes": ["a"], "oauth": {"client_id": "c", "client_secret": "s"}}),
            json!({"clientId": "c", "clientSecret": "s", "scopes": ["a"]}),
        ),
        (
            Agent::Cursor,
            json!({"auth": {"CLIENT_ID": "c", "CLIENT_SECRET": "${env:S}", "scopes": ["a"]}}),
            json!({"clientId": "c", "clientSecret": "${S:-}", "scopes": ["a"]}),
        ),
        (
            Agent::Copilot,
            json!({"oauthClientId": "c", "oauthScopes": ["a"], "oauthGrantType": "client_credentials"}),
            json!({"clientId": "c", "scopes": ["a"], "grant": "client_credentials"}),
        ),
        (
            Agent::Gemini,
            json!({"oauth": {"enabled": true, "clientId": "c", "redirectUri": "http://localhost:7/callback"}}),
            json!({"clientId": "c", "redirectHost": "localhost", "callbackPort": 7}),
        ),
        (Agent::Opencode, json!({"oauth": {"scope": "a b"}}), json!({"scopes": ["a", "b"]})),
        (
            Agent::Cline,
            json!({"oauthClient": {"clientId": "c"}, "oauth": {"tokens": {}}}),
            json!({"clientId": "c"}),
        ),
        (
            Agent::Kiro,
            json!({"oauthScopes": ["a"], "oauth": {"redirectUri": "127.0.0.1:7"}}),
            json!({"callbackPort": 7, "scopes": ["a"]}),
        ),
    ] {
        original["url"] = "u".into();
        let translation = translate(agent, &original).unwrap();
        assert_eq!(translation.entry["oauth"], expected, "{agent}");
        assert_eq!(translation.dropped, [""; 0], "{agent}");
    }
}

#[test]
fn what_cannot_be_carried_over_is_named() {
    let oauth = json!({"clientId": "c", "tokenUrl": "t", "redirectUri": "http://localhost:7/oauth/callback"});
    let original = json!({"url": "u", "trust": true, "description": "d", "oauth": oauth});
    let translation = translate(Agent::Gemini, &original).unwrap();
    assert_eq!(translation.dropped, ["trust", "description", "oauth.tokenUrl"]);
    assert_eq!(translation.notes, ["its OAuth client must allow http://localhost:7/callback"]);
}

#[test]
fn a_text_is_expanded_as_its_agent_expanded_it() {
    for (agent, field, original, expected) in [
        (Agent::Codex, "args", "D=1; echo ${D} $${D} $D", "D=1; echo $${D} $$${D} $D"),
        (Agent::ClaudeDesktop, "env", "${workspaceFolder}", "$${workspaceFolder}"),
        (Agent::ClaudeCode, "args", "${D} ${D:-x} ${D%x} $D ${1}", "${D:-$${D}} ${D:-x} $${D%x} $D $${1}"),
        (Agent::ClaudeCode, "env", "${KEY} ${env:KEY} é${", "${KEY:-} $${env:KEY} é$${"),
        (Agent::ClaudeCode, "cwd", "${HOME}/${DIR}", "${HOME}/${DIR}"),
        (Agent::Gemini, "headers", "$A_1-${B} $5 $", "${A_1:-}-${B:-} $5 $"),
        (Agent::Gemini, "args", "$D", "${D:-$D}"),
        (Agent::Copilot, "env", "pa$word", "pa${word:-$word}"),
        (Agent::Cursor, "args", "${userHome}${/}${env:D}", "${userHome}${/}${D:-}"),
        (Agent::Vscode, "args", "${workspaceRoot}${pathSeparator}", "${workspaceFolder}${pathSeparator}"),
        (Agent::Vscode, "env", "${workspaceFolderBasename}", "${workspaceFolderBasename}"),
        (Agent::Opencode, "args", "{env:D} ${D} {d}", "${D:-} $${D} {d}"),
        (Agent::Cline, "env", "${env:KEY} ${KEY}", "${KEY:-} $${KEY}"),
    ] {
        let rewritten = agent.profile().variables.rewrite_field(field, &original.into());
        assert_eq!(rewritten.unwrap(), expected, "{agent}");
    }
}

#[test]
fn any_text_is_rewritten_or_refused_and_plain_text_is_kept() {
    let mut random = fastrand::Rng::with_seed(3);
    let pieces = ["$", "{", "}", "${", "env:", ":-", "é", "A", "/", " "];
    for _ in 0..3000 {
        let text: String = (0..random.usize(..8)).map(|_| random.choice(pieces).unwrap()).collect();
        for agent in Agent::ALL {
            let rewritten = agent.profile().variables.rewrite_field("args", &text.as_str().into());
            if !text.contains('$') && !text.contains("{env:") {
                assert_eq!(rewritten.unwrap(), text);
            }
        }
    }
}

#[test]
fn an_entry_that_would_change_its_meaning_is_refused() {
    for (agent, original, reason) in [
        (Agent::Vscode, json!({"command": "x", "toolFilter": {"deny": ["drop"]}}), "toolFilter"),
        (Agent::Vscode, json!({"command": "x", "env": {"K": "${input:key}"}}), "${input:"),
        (Agent::Vscode, json!({"settings": {"k": 1}}), "neither"),
        (Agent::Opencode, json!({"command": ["x", "{file:~/key}"]}), "{file:"),
        (Agent::Opencode, json!({"command": ["x", "${env:KEY}"]}), "escape"),
        (Agent::Cline, json!({"url": "u", "remoteConfigured": true}), "organization"),
        (Agent::ClaudeCode, json!({"url": "u", "headersHelper": "x"}), "headersHelper"),
    ] {
        assert!(translate(agent, &original).err().unwrap().contains(reason), "{original}");
    }
}

#[test]
fn one_server_has_one_identity_whichever_agent_it_came_from() {
    let identity_in = |agent, original: Value| identity(&translate(agent, &original).unwrap().entry);
    let written = identity(&json!({"command": "x", "args": ["${env:K}"], "shared": true}));
    assert_eq!(identity_in(Agent::ClaudeCode, json!({"command": "x", "args": ["${K}"]})), written);
    assert_eq!(identity_in(Agent::Copilot, json!({"command": "x", "args": ["$K"]})), written);
    assert_eq!(identity_in(Agent::Opencode, json!({"command": ["x", "{env:K}"]})), written);
    assert_ne!(identity_in(Agent::Codex, json!({"command": "x", "args": ["${K}"]})), written);

    let files = json!({"command": "npx", "args": ["@modelcontextprotocol/server-filesystem", "/docs"]});
    assert_ne!(identity_in(Agent::ClaudeCode, files.clone()), identity_in(Agent::ClaudeDesktop, files));
}
