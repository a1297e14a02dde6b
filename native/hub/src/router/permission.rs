//! What an agent needs the user's permission for.
//!
//! An agent's own prompts guard the tools that it calls itself. They see a script only as one call of
//! `execute_code`, so the hub asks for whatever the code does that may write. See
//! [`asking`](super::asking) for how.

use std::collections::HashMap;

use patchbay_config::{
    names::quoted,
    policy::{FROM_CODE, HOST, Policy, Rule},
};
use patchbay_tool::{ErrorCode, Failure, execution::NamedTool};

use super::Call;
use crate::registry::{RegisteredTool, Registry};

const TOOLS_NAMED: usize = 5;

#[derive(Clone, Debug, PartialEq)]
pub enum Permission {
    /// To run code outside the sandbox.
    Host,
    /// To call a tool that policy says to ask about.
    Tool(String),
    /// To have code call a server's tools that may write, such as these.
    FromCode { server: String, tools: Vec<String> },
}

impl Permission {
    /// What `patchbay allow` is given for it.
    pub(super) fn key(&self) -> String {
        match self {
            Self::Host => HOST.into(),
            Self::Tool(name) => name.clone(),
            Self::FromCode { server, .. } => format!("{FROM_CODE}{server}"),
        }
    }

    /// In words that follow "may it".
    pub(super) fn action(&self) -> String {
        match self {
            Self::Host => "run code outside the sandbox".into(),
            Self::Tool(name) => format!("call `{name}`"),
            Self::FromCode { server, tools } => format!(
                "let its code call {}{} and the other tools of `{server}` that may write",
                quoted(tools.iter().take(TOOLS_NAMED).map(String::as_str), ", "),
                if tools.len() > 1 { "," } else { "" }
            ),
        }
    }

    /// Adds it to a list, in which a server stands once.
    pub fn add_to(self, all: &mut Vec<Self>) {
        match (all.iter_mut().find(|known| known.key() == self.key()), self) {
            (None, new) => all.push(new),
            (Some(Self::FromCode { tools: known, .. }), Self::FromCode { mut tools, .. }) => {
                tools.retain(|tool| !known.contains(tool));
                known.extend(tools);
            }
            (Some(_), _) => {}
        }
    }
}

/// One run of a script, or one evaluation in a session.
pub struct Code {
    pub text: String,
    /// As editors name it.
    pub language: String,
    pub is_outside_sandbox: bool,
    /// It is sent each result's content blocks beside the value.
    pub may_read_content: bool,
    /// The values that it is given, which the user is shown with it.
    pub arguments: Option<String>,
    /// Set if the code may only read. It gives the refusal for a tool that may write.
    pub refuse_write: Option<fn(&str) -> Failure>,
    /// Whether the user said yes, by [`Permission::key`]. Calls wait here while one of them asks.
    pub(super) answers: tokio::sync::Mutex<HashMap<String, bool>>,
}

impl Code {
    pub fn new(text: &str, language: &str, is_outside_sandbox: bool) -> Self {
        Self {
            text: text.into(),
            language: language.into(),
            is_outside_sandbox,
            may_read_content: false,
            arguments: None,
            refuse_write: None,
            answers: Default::default(),
        }
    }
}

impl Call {
    /// What the client lacks to call a tool that policy says to ask about.
    pub(super) fn permission_for_tool(
        &self,
        policy: &Policy,
        registered: &RegisteredTool,
    ) -> Option<Permission> {
        let client = self.client();
        let is_lacking = registered.rule == Rule::Ask
            && !client.is_operator
            && !policy.is_granted(&registered.subject(), &client.name());
        is_lacking.then(|| Permission::Tool(registered.name.clone()))
    }

    /// What it lacks, beyond that, for `code` to call the tool.
    pub fn permission_for_code(
        &self,
        policy: &Policy,
        code: &Code,
        registered: &RegisteredTool,
        is_dry_run: bool,
    ) -> Option<Permission> {
        let client = self.client();
        if client.is_operator || !registered.may_write(is_dry_run) || registered.rule == Rule::Deny {
            return None;
        }
        if self.builtin(registered).is_some_and(|tool| tool.runs_code) {
            return None;
        }
        if registered.runs_workspace_code() {
            return if code.is_outside_sandbox { None } else { self.permission_for_host(policy).ok()? };
        }
        // With `ask`, the user is asked about the call itself.
        if registered.rule == Rule::Ask || policy.lets_code_call(&registered.subject(), &client.name()) {
            return None;
        }
        Some(Permission::FromCode {
            server: registered.server().into(),
            tools: vec![registered.tool.name.clone()],
        })
    }

    /// What it lacks for the tools that `code` names, so that no refusal comes when the code is half done.
    pub fn permissions_for_named(
        &self,
        registry: &Registry,
        code: &Code,
        named: &[NamedTool],
    ) -> Vec<Permission> {
        let policy = &registry.config.policy;
        let mut needed = Vec::new();
        for NamedTool { server, tool, is_dry_run } in named {
            let Some(registered) = registry.named_in_code(server, tool) else { continue };
            if let Some(permission) = self.permission_for_code(policy, code, registered, *is_dry_run) {
                permission.add_to(&mut needed);
            }
            // Where there is somebody to ask, they are shown each call's arguments when it is made.
            if !self.can_ask()
                && let Some(permission) = self.permission_for_tool(policy, registered)
            {
                permission.add_to(&mut needed);
            }
        }
        needed
    }

    /// What it lacks to run code outside the sandbox. Fails if policy forbids that.
    pub fn permission_for_host(&self, policy: &Policy) -> Result<Option<Permission>, Failure> {
        let client = self.client();
        match policy.for_host() {
            Rule::Deny => {
                Err(Failure::new(ErrorCode::Denied, "policy denies `host`: code may run only in the sandbox"))
            }
            Rule::Ask if !client.is_operator && !policy.is_host_granted(&client.name()) => {
                Ok(Some(Permission::Host))
            }
            Rule::Ask | Rule::Allow => Ok(None),
        }
    }
}
