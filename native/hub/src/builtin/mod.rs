//! The tools that the hub answers itself, which therefore work when no server does.

mod doctor;
mod mentions;
mod overview;
mod search;
mod signature;

use std::sync::{Arc, LazyLock};

use patchbay_tool::{Effect, Failure, NoArguments, Toolset, declare, parse, respond};
use rmcp::model::CallToolResult;
use serde_json::Value;

use crate::{
    router::Call,
    tool::Tool,
    wire::{Object, raw},
};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Builtin {
    Status,
    Doctor,
    SearchTools,
    ExpandMentions,
}

impl Builtin {
    pub fn all() -> &'static [(Self, Arc<Tool>)] {
        static ALL: LazyLock<[(Builtin, Arc<Tool>); 4]> = LazyLock::new(|| {
            [Builtin::Status, Builtin::Doctor, Builtin::SearchTools, Builtin::ExpandMentions]
                .map(|builtin| (builtin, builtin.declare()))
        });
        &*ALL
    }

    /// The name that `name` stands for.
    pub fn unalias(name: &str) -> &str {
        if name == "get_status" { "status" } else { name }
    }

    fn declare(self) -> Arc<Tool> {
        let tool = match self {
            Self::Status => declare::<NoArguments, overview::Overview>(
                "status",
                "Which workspace this is, who serves it, and the state of its index and servers.",
                Toolset::Core,
                Effect::ReadOnly,
            ),
            Self::Doctor => declare::<NoArguments, doctor::Report>(
                "doctor",
                "Check Patchbay's health, with a fix for each problem. Use it when other tools fail.",
                Toolset::Core,
                Effect::ReadOnly,
            ),
            Self::SearchTools => declare::<search::Arguments, search::Found>(
                "search_tools",
                "Find tools of any server, listed or not, by what they do. Gives TypeScript signatures.",
                Toolset::Core,
                Effect::ReadOnly,
            ),
            Self::ExpandMentions => declare::<mentions::Arguments, mentions::Expansion>(
                "expand_mentions",
                "Append to a text the resources that it mentions as @server:scheme://path.",
                Toolset::Admin,
                Effect::ReadOnly,
            ),
        };
        Arc::new(Tool::own(tool.name.to_string(), Object::parse(&raw(&tool)).unwrap_or_default()))
    }

    pub async fn call(self, call: &Call, arguments: Value) -> Result<CallToolResult, Failure> {
        let (core, arguments) = (&call.core, arguments.as_object().cloned());
        Ok(match self {
            Self::Status => respond(Ok(overview::gather(core).await), parse::<NoArguments>(arguments)?.1),
            Self::Doctor => respond(Ok(doctor::examine(core).await), parse::<NoArguments>(arguments)?.1),
            Self::SearchTools => {
                let (arguments, format) = parse(arguments)?;
                respond(search::search(&*core.mounts.surveyed().await, &arguments), format)
            }
            Self::ExpandMentions => {
                let (arguments, format) = parse(arguments)?;
                respond(Ok(mentions::expand(call, arguments).await), format)
            }
        })
    }
}
