//! Which calls may run.

use std::sync::Arc;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    entry::DeclaredServer,
    names::{plain, qualified},
    trust::Grant,
};

/// The server that Patchbay's own tools count as.
pub const OWN_SERVER: &str = "patchbay";
/// Stands for code that runs outside the sandbox.
pub const HOST: &str = "host";
/// Before a server's name in a grant: scripts and sessions may call those of its tools that may write.
pub const FROM_CODE: &str = "scripts:";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Rule {
    #[default]
    Allow,
    Ask,
    Deny,
}

#[derive(Default)]
pub struct Policy {
    pub read_only: bool,
    /// It is read-only because the editor does not trust the workspace.
    pub is_restricted: bool,
    /// One for each config file. The strictest counts, so a repository can only make a rule stricter.
    pub layers: Vec<IndexMap<String, Rule>>,
    /// The user's own file, which alone can say that code may call a tool without asking.
    pub users_rules: IndexMap<String, Rule>,
    /// Only a rule that names [`HOST`] counts, so `"*": "allow"` does not let code run outside the sandbox.
    pub host: Option<Rule>,
    pub grants: Vec<Grant>,
    /// A server's own entry can switch tools off, and no rule switches them on again.
    pub entries: IndexMap<String, Arc<DeclaredServer>>,
}

/// A tool, as policy sees it.
pub struct Subject<'a> {
    pub server: &'a str,
    /// The name that it is listed by, and `server__tool` in full. A rule may use either.
    pub names: [&'a str; 2],
}

impl Subject<'_> {
    /// How closely a key of `policy` names this tool, if it does. The rule with the highest number wins.
    ///
    /// For `github__get_issue`, the order is: `github__get_issue`, `github__get_*`, `github`, `git*`, `*`.
    /// A prefix counts twice its length, and a server's name one more, so `github` also beats `github*`.
    pub fn fit(&self, key: &str) -> Option<usize> {
        // A rule may be spelled as the tools are listed, and must then hold for shortened names too.
        let in_full = plain(self.names[1]);
        let mut names = self.names.into_iter().chain([in_full.as_str()]);
        match key.strip_suffix('*') {
            _ if names.clone().any(|name| name == key) => Some(usize::MAX),
            Some(start) if names.any(|name| name.starts_with(start)) => Some(2 * start.len()),
            _ => (key == self.server || key == plain(self.server)).then_some(2 * key.len() + 1),
        }
    }
}

impl Policy {
    pub fn for_tool(&self, subject: &Subject) -> Rule {
        if let Some(declared) = self.entries.get(subject.server)
            && let Some(tool) = subject.names[1].strip_prefix(&qualified(subject.server, ""))
            && declared.entry.excludes(tool)
        {
            return Rule::Deny;
        }
        self.layers.iter().filter_map(|layer| closest_rule(layer, subject)).max().unwrap_or_default()
    }

    /// Whether the user has said that this agent's code may call the tool.
    ///
    /// The default `allow` does not count. It leaves the question to the agent's own prompts, which
    /// see `execute_code` and not the calls within it.
    pub fn lets_code_call(&self, subject: &Subject, agent: &str) -> bool {
        closest_rule(&self.users_rules, subject) == Some(Rule::Allow)
            || self.is_granted(subject, agent)
            || self.granted_to(agent).any(|what| what.strip_prefix(FROM_CODE) == Some(subject.server))
    }

    /// The rule for a server as a whole, which decides on its resources and prompts.
    pub fn for_server(&self, server: &str) -> Rule {
        self.for_tool(&Subject { server, names: [server; 2] })
    }

    pub fn for_host(&self) -> Rule {
        self.host.unwrap_or(Rule::Ask)
    }

    pub fn is_host_granted(&self, agent: &str) -> bool {
        self.granted_to(agent).any(|what| what == HOST)
    }

    /// Whether the user has already said yes to what `ask` would ask.
    pub fn is_granted(&self, subject: &Subject, agent: &str) -> bool {
        self.granted_to(agent).any(|what| subject.fit(what).is_some())
    }

    fn granted_to(&self, agent: &str) -> impl Iterator<Item = &str> {
        let covers = move |grant: &&Grant| grant.agent.as_ref().is_none_or(|name| name == agent);
        self.grants.iter().filter(covers).map(|grant| grant.what.as_str())
    }
}

fn closest_rule(rules: &IndexMap<String, Rule>, subject: &Subject) -> Option<Rule> {
    let fitting = rules.iter().filter_map(|(key, rule)| Some((subject.fit(key)?, *rule)));
    fitting.max().map(|(_, rule)| rule)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_closest_rule_of_each_file_counts_and_the_stricter_file_wins() {
        let user = json!({"*": "ask", "git": "allow", "git__push*": "deny", "git__push_tag": "allow", "a_b__*": "deny"});
        let project = json!({"*": "allow", "git__push": "allow", "git__commit": "ask"});
        let layers = serde_json::from_value(json!([user, project])).unwrap();
        let policy = Policy { layers, ..Policy::default() };
        for (server, tool, rule) in [
            ("git", "log", Rule::Allow),
            ("git", "push", Rule::Deny),
            ("git", "push_tag", Rule::Allow),
            ("git", "commit", Rule::Ask),
            ("mail", "send", Rule::Ask),
            ("a.b", "send", Rule::Deny),
        ] {
            let subject = Subject { server, names: [tool, &format!("{server}__{tool}")] };
            assert_eq!(policy.for_tool(&subject), rule, "{tool}");
        }
    }
}
