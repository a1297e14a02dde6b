//! What the hub answers itself, which therefore works when no server does.

mod doctor;
mod execute;
mod mentions;
mod overview;
pub(crate) mod prompts;
pub(crate) mod resources;
mod runtimes;
mod search;

use std::sync::{Arc, LazyLock};

use patchbay_tool::{
    Effect::{ReadOnly, Unbounded},
    Failure, NoArguments,
    Toolset::{Admin, Core},
    declare, parse, respond,
};
use rmcp::model::CallToolResult;
use serde_json::Value;

use crate::{
    router::Call,
    scripts::RuntimeReport,
    tool::Tool,
    wire::{Object, raw},
};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Builtin {
    Status,
    Doctor,
    ExecuteCode,
    ListRuntimes,
    SearchTools,
    RuntimeCapabilities,
    RuntimeHealth,
    ExpandMentions,
}

impl Builtin {
    pub fn all() -> &'static [(Self, Arc<Tool>)] {
        static ALL: LazyLock<Vec<(Builtin, Arc<Tool>)>> = LazyLock::new(|| {
            let own = |tool: rmcp::model::Tool| {
                Tool::own(tool.name.to_string(), Object::parse(&raw(&tool)).unwrap_or_default())
            };
            Builtin::declarations()
                .into_iter()
                .map(|(builtin, tool)| (builtin, Arc::new(own(tool))))
                .collect()
        });
        &ALL
    }

    /// The name that `name` stands for.
    pub fn unalias(name: &str) -> &str {
        if name == "get_status" { "status" } else { name }
    }

    fn declarations() -> Vec<(Self, rmcp::model::Tool)> {
        let status = "Which workspace this is, who serves it, and the state of its index and servers.";
        let doctor = "Check Patchbay's health, with a fix for each problem. Use it when other tools fail.";
        let execute = "Run one TypeScript script in place of many tool calls, and read only what it returns. \
            `await mcp.patchbay.find_references({symbolId})` or `mcp.<server>.<tool>(args)` gives a tool's JSON result, \
            or throws. search_tools gives the types. It is type-checked first; one that fails is not run.";
        let list = "Which runtimes execute_code can use here.";
        let search = "Find tools of any server, listed or not, by what they do. Gives TypeScript signatures.";
        let capabilities = "What a script can reach in one runtime.";
        let health = "Run a script in each runtime, or in one, and report how it went.";
        let expand = "Append to a text the resources that it mentions as @server:scheme://path.";
        vec![
            (Self::Status, declare::<NoArguments, overview::Overview>("status", status, Core, ReadOnly)),
            (Self::Doctor, declare::<NoArguments, doctor::Report>("doctor", doctor, Core, ReadOnly)),
            (
                Self::ExecuteCode,
                declare::<execute::Arguments, execute::Execution>("execute_code", execute, Core, Unbounded),
            ),
            (
                Self::ListRuntimes,
                declare::<NoArguments, runtimes::Runtimes>("list_runtimes", list, Core, ReadOnly),
            ),
            (
                Self::SearchTools,
                declare::<search::Arguments, search::Found>("search_tools", search, Core, ReadOnly),
            ),
            (
                Self::RuntimeCapabilities,
                declare::<runtimes::One, RuntimeReport>(
                    "get_runtime_capabilities",
                    capabilities,
                    Admin,
                    ReadOnly,
                ),
            ),
            (
                Self::RuntimeHealth,
                declare::<runtimes::OneOrAll, runtimes::Health>(
                    "runtime_health_check",
                    health,
                    Admin,
                    ReadOnly,
                ),
            ),
            (
                Self::ExpandMentions,
                declare::<mentions::Arguments, mentions::Expansion>(
                    "expand_mentions",
                    expand,
                    Admin,
                    ReadOnly,
                ),
            ),
        ]
    }

    pub async fn call(self, call: &Call, arguments: Value) -> Result<CallToolResult, Failure> {
        let (core, arguments) = (&call.core, arguments.as_object().cloned());
        Ok(match self {
            Self::Status => respond(Ok(overview::gather(core).await), parse::<NoArguments>(arguments)?.1),
            Self::Doctor => respond(Ok(doctor::examine(core).await), parse::<NoArguments>(arguments)?.1),
            Self::ExecuteCode => {
                let (arguments, format) = parse(arguments)?;
                execute::execute(call, arguments, format).await?
            }
            Self::ListRuntimes => {
                respond(Ok(runtimes::list(core, None).await), parse::<NoArguments>(arguments)?.1)
            }
            Self::RuntimeCapabilities => {
                let (runtimes::One { runtime }, format) = parse(arguments)?;
                respond(Ok(core.scripts.probe(runtime).await), format)
            }
            Self::RuntimeHealth => {
                let (runtimes::OneOrAll { runtime }, format) = parse(arguments)?;
                respond(Ok(runtimes::health(core, runtime).await), format)
            }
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
