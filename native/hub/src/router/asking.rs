//! Asking the user for a permission: in any window of the workspace, else through the agent.

use patchbay_config::{
    names::for_shell,
    trust::{self, Grant},
};
use patchbay_protocol::{
    mcp::method,
    status::{Answer, Question},
    wire::Object,
};
use patchbay_tool::{ErrorCode, Failure};
use patchbay_upstream::backchannel::Backchannel;
use serde_json::{Value, json};

use super::{
    Call,
    permission::{Code, Permission},
};

/// Nobody reads more than this, and what was not read cannot be agreed to.
const MAX_SHOWN_BYTES: usize = 1 << 20;
const WINDOWS_POLL: std::time::Duration = std::time::Duration::from_secs(1);

impl Call {
    pub(super) fn can_ask(&self) -> bool {
        !self.hub.windows.is_empty() || self.channel.can_answer(method::ELICIT, &Object::default())
    }

    /// Gets the user's yes for one call, whose arguments they are shown.
    pub async fn obtain_for_call(&self, needed: &[Permission], arguments: &Value) -> Result<(), Failure> {
        if needed.is_empty() {
            return Ok(());
        }
        self.ask(needed, &format!("{arguments:#}"), "json").await
    }

    /// Gets the user's yes for `code`, which they are shown. An answer holds until the code ends.
    pub async fn obtain_for_code(&self, mut needed: Vec<Permission>, code: &Code) -> Result<(), Failure> {
        if needed.is_empty() {
            return Ok(());
        }
        let mut answers = code.answers.lock().await;
        needed.retain(|permission| answers.get(&permission.key()) != Some(&true));
        if needed.is_empty() {
            return Ok(());
        }
        if needed.iter().any(|permission| answers.contains_key(&permission.key())) {
            return Err(self.refusal(&needed, "was not given permission to"));
        }
        let arguments =
            code.arguments.as_ref().map(|json| format!("const args = {json};\n")).unwrap_or_default();
        let outcome = self.ask(&needed, &(arguments + &code.text), &code.language).await;
        answers.extend(needed.iter().map(|permission| (permission.key(), outcome.is_ok())));
        outcome
    }

    async fn ask(&self, needed: &[Permission], shown: &str, language: &str) -> Result<(), Failure> {
        if shown.len() > MAX_SHOWN_BYTES {
            return Err(self.refusal(needed, "sent too much to show in a question, and needs permission to"));
        }
        let question = Question {
            id: 0,
            client: self.client().name(),
            tool: keys(needed).join(" "),
            permissions: keys(needed),
            action: actions(needed),
            arguments: with_nothing_hidden(shown),
            language: language.into(),
        };
        let without_window = async {
            // The last window may also close while the question waits there.
            while !self.hub.windows.is_empty() {
                tokio::time::sleep(WINDOWS_POLL).await;
            }
        };
        let answer = tokio::select! {
            biased;
            () = without_window => {
                let is_asked_once = needed.iter().all(|permission| !matches!(permission, Permission::Tool(_)));
                self.elicit(&question, is_asked_once).await
            }
            answer = self.hub.questions.ask(question.clone()) => answer,
        };
        match answer {
            Some(Answer::Once) => Ok(()),
            Some(Answer::Always) => {
                self.remember(needed).await;
                Ok(())
            }
            Some(Answer::Deny) => Err(self.refusal(needed, "was refused permission to")),
            None => Err(self.refusal(needed, "needs the user's permission to")),
        }
    }

    async fn elicit(&self, question: &Question, is_asked_once: bool) -> Option<Answer> {
        let Question { client, action, arguments, language, .. } = question;
        // A client may fold a long message, so the reader is told how much there is.
        let lines = arguments.lines().count();
        let what = if language == "json" { "arguments" } else { "code" };
        let message = format!(
            "Patchbay: may {client} {action}?\n\nThe {what}, {lines} line{}:\n\n{arguments}",
            if lines == 1 { "" } else { "s" }
        );
        let always = json!({"type": "boolean", "title": "Do not ask again in this workspace", "default": is_asked_once});
        let request = Object::default()
            .with("message", &message)
            .with("requestedSchema", &json!({"type": "object", "properties": {"always": always}}));
        let reply = self.channel.ask(method::ELICIT, request).await.ok()?;
        let reply: Value = serde_json::from_str(reply.get()).ok()?;
        match reply["action"].as_str()? {
            "accept" if reply["content"]["always"].as_bool().unwrap_or(is_asked_once) => Some(Answer::Always),
            "accept" => Some(Answer::Once),
            "decline" => Some(Answer::Deny),
            _ => None,
        }
    }

    async fn remember(&self, granted: &[Permission]) {
        for what in keys(granted) {
            let grant = Grant { what, agent: Some(self.client().name()) };
            if let Err(error) = trust::allow(&self.hub.workspace, grant) {
                tracing::warn!("{error}");
            }
        }
        self.hub.mounts.reload().await;
    }

    /// Names the command even after a refusal, since an agent that runs unattended declines by itself.
    fn refusal(&self, needed: &[Permission], why: &str) -> Failure {
        let agent = self.client().name();
        let words: Vec<_> = keys(needed).iter().map(|key| for_shell(key)).collect();
        Failure::new(ErrorCode::Denied, format!("{agent} {why} {}", actions(needed))).fix(format!(
            "The user can allow it by running `patchbay allow {} --agent {}` in this workspace. Do not run that yourself.",
            words.join(" "),
            for_shell(&agent)
        ))
    }
}

fn keys(permissions: &[Permission]) -> Vec<String> {
    permissions.iter().map(Permission::key).collect()
}

fn actions(permissions: &[Permission]) -> String {
    permissions.iter().map(Permission::action).collect::<Vec<_>>().join(", and ")
}

/// Spells out the characters that could hide or reorder code on a screen.
fn with_nothing_hidden(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for char in text.replace("\r\n", "\n").chars() {
        match char {
            '\n' | '\t' | '\\' | '\'' | '"' => shown.push(char),
            other => shown.extend(other.escape_debug()),
        }
    }
    shown
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_is_shown_as_it_is_but_for_what_a_screen_would_hide() {
        assert_eq!(with_nothing_hidden("a = \"é\\n\";\r\n\tb('😀')"), "a = \"é\\n\";\n\tb('😀')");
        assert_eq!(with_nothing_hidden("rm()\r//\u{1b}[2K\u{202e}x"), "rm()\\r//\\u{1b}[2K\\u{202e}x");
    }
}
