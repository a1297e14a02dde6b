//! What the servers offer to a person at the prompt.

use anyhow::Result;
use patchbay_client::Connection;
use patchbay_config::mention::mention_of;
use patchbay_protocol::status::Origin;
use serde::Deserialize;
use serde_json::json;

pub struct Menu {
    /// Each resource and template, as it is mentioned.
    pub mentions: Vec<String>,
    pub prompts: Vec<Prompt>,
}

#[derive(Deserialize)]
pub struct Prompt {
    /// Its name in the hub.
    pub name: String,
    /// `/server:prompt`.
    #[serde(skip)]
    pub command: String,
    #[serde(default)]
    pub arguments: Vec<Argument>,
}

#[derive(Deserialize)]
pub struct Argument {
    pub name: String,
    #[serde(default)]
    pub required: bool,
}

impl Menu {
    pub async fn of(hub: &Connection) -> Result<Self> {
        // A list waits for servers that were never seen before, so the status after it has them too.
        let listing = hub.mcp("prompts/list", &json!({})).await?;
        let listed = listing["prompts"].as_array().into_iter().flatten();
        let mut prompts: Vec<Prompt> = listed.filter_map(|prompt| Prompt::deserialize(prompt).ok()).collect();
        let mut mentions = Vec::new();
        prompts.iter_mut().for_each(|prompt| prompt.command = format!("/patchbay:{}", prompt.name));
        for server in hub.status().await?.servers {
            let name = if server.origin == Origin::Builtin { "patchbay" } else { &server.name };
            mentions.extend(server.resources.iter().map(|uri| mention_of(name, uri)));
            for prompt in prompts.iter_mut().filter(|prompt| server.prompts.contains(&prompt.name)) {
                let own_name = prompt.name.split_once("__").map_or(prompt.name.as_str(), |(_, own)| own);
                prompt.command = format!("/{}:{own_name}", name.replace(char::is_whitespace, "_"));
            }
        }
        Ok(Self { mentions, prompts })
    }

    pub fn prompt(&self, command: &str) -> Option<&Prompt> {
        self.prompts.iter().find(|prompt| prompt.command == command)
    }
}

impl Prompt {
    pub fn usage(&self) -> String {
        let show = |Argument { name, required }: &Argument| match required {
            true => format!(" {name}=…"),
            false => format!(" [{name}=…]"),
        };
        self.command.clone() + &self.arguments.iter().map(show).collect::<String>()
    }
}
