//! The tools that the hub answers itself, which therefore work when no server does.

mod doctor;
mod overview;

use std::sync::{Arc, LazyLock};

use patchbay_tool::{Effect, Failure, NoArguments, Toolset, declare, parse, respond};
use rmcp::model::CallToolResult;
use serde_json::Value;

use crate::{
    hub::Core,
    registry::Tool,
    wire::{Object, raw},
};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Builtin {
    Status,
    Doctor,
}

impl Builtin {
    pub fn all() -> &'static [(Self, Arc<Tool>)] {
        static ALL: LazyLock<[(Builtin, Arc<Tool>); 2]> =
            LazyLock::new(|| [Builtin::Status, Builtin::Doctor].map(|builtin| (builtin, builtin.declare())));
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
        };
        Arc::new(Tool::new(tool.name.to_string(), Object::parse(&raw(&tool)).unwrap_or_default()))
    }

    pub async fn call(self, core: &Core, arguments: Value) -> Result<CallToolResult, Failure> {
        let (NoArguments {}, format) = parse(arguments.as_object().cloned())?;
        Ok(match self {
            Self::Status => respond(Ok(overview::gather(core).await), format),
            Self::Doctor => respond(Ok(doctor::examine(core).await), format),
        })
    }
}
