//! Each agent's own rules about files, read from real settings files.

use std::{ffi::OsString, fs, path::PathBuf};

use patchbay_agents::DeniedFiles;
use serde_json::json;

/// A home folder, with the workspace at `code/app` in it.
struct Machine {
    folder: tempfile::TempDir,
}

impl Machine {
    fn new() -> Self {
        let machine = Self { folder: tempfile::tempdir().unwrap() };
        fs::create_dir_all(machine.path("code/app")).unwrap();
        machine
    }

    fn path(&self, relative: &str) -> PathBuf {
        self.folder.path().join(relative)
    }

    fn write(&self, relative: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(relative).parent().unwrap()).unwrap();
        fs::write(self.path(relative), content).unwrap();
    }

    fn deny(&self, relative: &str, rules: &[&str]) {
        self.write(relative, json!({"permissions": {"deny": rules}}).to_string());
    }

    fn files(&self, client_name: &str) -> DeniedFiles {
        let variable =
            |name: &str| matches!(name, "HOME" | "USERPROFILE").then(|| OsString::from(self.path("")));
        DeniedFiles::with_variables(client_name, &self.path("code/app"), &variable)
    }

    #[track_caller]
    fn check(&self, client_name: &str, denied: &[&str], allowed: &[&str]) {
        let files = self.files(client_name);
        for path in denied {
            assert!(files.denies(path) && files.reason(path).is_some(), "{path} should be denied");
        }
        for path in allowed {
            assert!(!files.denies(path), "{path} should be allowed");
        }
    }
}

const PROJECT_SETTINGS: &str = "code/app/.claude/settings.json";

#[test]
fn claude_code_rules_are_relative_to_what_their_start_names() {
    let machine = Machine::new();
    assert!(machine.files("claude-code").is_empty());
    let rules = [
        "Read(./keys.py)",
        "Read(/top.py)",
        "Read(vault/**)",
        "Read(*.env)",
        "Read(!sample.env)",
        "Bash(ls)",
    ];
    machine.deny(PROJECT_SETTINGS, &rules);
    machine.deny("code/app/.claude/settings.local.json", &["Read(~/code/app/mine/*.ts)", "Read(a[.py)"]);
    machine.deny(".claude/settings.json", &["Read(/user.py)", "Read(//**/id.go)", "Read(./src/own.py)"]);
    machine.deny("code/.claude/settings.json", &["Read(./app/above.py)"]);
    machine.check(
        "claude-code",
        &[
            "keys.py",
            "top.py",
            "a/vault/b/c.py",
            "a/prod.env",
            "mine/a.ts",
            "a[.py",
            "x/id.go",
            "src/own.py",
            "above.py",
        ],
        &["main.py", "a/top.py", "sample.env", "mine/a.js", "user.py", "ls"],
    );
    machine.check("cursor-vscode", &[], &["keys.py"]);
    assert!(machine.files("some-other-agent").is_empty());
}

#[test]
fn an_edit_rule_leaves_the_file_readable() {
    let machine = Machine::new();
    machine.deny(PROJECT_SETTINGS, &["Edit(/migrations/**)"]);
    let files = machine.files("claude-code");
    assert!(files.reason("migrations/one.py").is_some() && !files.denies("migrations/one.py"));
    assert!(files.reason("main.py").is_none());
    assert!(files.reason("migrations/one.py").unwrap().contains("settings.json"));
    machine.deny(PROJECT_SETTINGS, &["Edit"]);
    assert!(machine.files("claude-code").reason("main.py").is_some());
}

#[test]
fn a_worktree_has_the_local_settings_of_its_main_checkout() {
    let machine = Machine::new();
    machine.deny("main/.claude/settings.local.json", &["Read(/keys.py)"]);
    machine
        .write("code/app/.git", format!("gitdir: {}\n", machine.path("main/.git/worktrees/app").display()));
    machine.check("claude-code", &["keys.py"], &["main.py"]);
}

#[test]
fn ignore_files_count_above_and_below_the_workspace() {
    let machine = Machine::new();
    machine.write("code/.cursorignore", "app/above.py\n");
    machine.write(
        "code/app/.cursorignore",
        "\u{FEFF}keys.py\r\n# note\r\nvault/\r\n!vault/open.py\r\n{{name}}.py\r\n",
    );
    machine.write("code/app/lib/.cursorignore", "/below.py\n");
    machine.write("code/app/.geminiignore", "gemini.py\n");
    machine.check(
        "cursor-vscode",
        &["above.py", "keys.py", "vault/open.py", "lib/below.py", "{{name}}.py"],
        &["below.py", "gemini.py"],
    );
    machine.check("gemini-cli-mcp-client", &["gemini.py"], &["keys.py"]);
}

#[test]
fn zed_and_opencode_have_rules_in_their_settings() {
    let machine = Machine::new();
    machine.write("code/app/.zed/settings.json", r#"{"private_files": ["**/keys.py"], /* mine */}"#);
    machine.check("Zed", &["a/keys.py", ".env.local"], &["main.py"]);
    machine.write("code/app/opencode.json", r#"{"permission": {"read": {"*": "deny", "src/*": "allow"}}}"#);
    machine.check("opencode", &["keys.py", "a/keys.py"], &["src/a/main.py"]);
}

#[test]
fn a_change_is_seen_at_once_and_a_broken_file_lifts_nothing() {
    let machine = Machine::new();
    machine.write(PROJECT_SETTINGS, r#"{"permissions": {"deny": ["Read(a.py)" "#);
    machine.check("claude-code", &["a.py", "b.py"], &[]);
    assert!(machine.files("claude-code").reason("a.py").unwrap().contains("does not parse"));

    machine.deny(PROJECT_SETTINGS, &["Read(a.py)"]);
    machine.check("claude-code", &["a.py"], &["b.py"]);
    machine.deny(PROJECT_SETTINGS, &["Read(b.py)"]);
    machine.check("claude-code", &["b.py"], &["a.py"]);
    for broken in [&b"{\"permissions\": {"[..], b"", b"{\xFF\xFF\xFF"] {
        machine.write(PROJECT_SETTINGS, broken);
        machine.check("claude-code", &["b.py"], &["a.py"]);
    }
    fs::remove_file(machine.path(PROJECT_SETTINGS)).unwrap();
    machine.check("claude-code", &[], &["b.py"]);
}

#[cfg(unix)]
#[test]
fn a_link_to_a_denied_file_is_denied() {
    let machine = Machine::new();
    machine.write("code/app/vault/keys.py", "");
    std::os::unix::fs::symlink("vault", machine.path("code/app/linked")).unwrap();
    machine.deny(PROJECT_SETTINGS, &["Read(/vault/**)"]);
    machine.check("claude-code", &["linked/keys.py", "linked/../vault/keys.py"], &["keys.py"]);
}
