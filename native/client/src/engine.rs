//! The code engine: how a hub starts it, and how a command that can reach no hub asks it alone.
//!
//! An agent's sandbox may forbid sockets. A command that only reads needs none of what the hub guards,
//! so it starts an engine of its own, on pipes, which ends with it.

use std::{ffi::OsString, path::Path, sync::Arc};

use patchbay_config::{
    Config, Workspace,
    home::JOURNAL_FOLDER,
    names::{qualified, snake_case},
    policy::{OWN_SERVER, Rule, Subject},
};
use patchbay_protocol::{
    Error, Result,
    mcp::{CallError, method, tool_result},
    wire::{Incoming, Object, Response, RpcError},
};
use patchbay_upstream::{
    session::Outgoing,
    supervisor::{Event, Server, ServerSpec, Timing},
    tool::Tool,
};
use serde_json::Value;

use crate::{connection::ToolReply, launcher::Launcher};

/// The code engine inside the `patchbay` binary at `binary`.
pub fn engine_spec(binary: &Path, workspace: &Workspace) -> ServerSpec {
    let args: [OsString; 7] = [
        "engine".into(),
        "--workspace".into(),
        workspace.root().into(),
        "--cache-dir".into(),
        workspace.home().cache_dir().into(),
        "--journal-dir".into(),
        workspace.state_dir().join(JOURNAL_FOLDER).into(),
    ];
    ServerSpec {
        name: "engine".into(),
        program: binary.into(),
        args: args.into(),
        // Windows could not remove the workspace while a process works in it.
        cwd: workspace.home().path().into(),
    }
}

/// An engine with no hub in front of it.
pub struct LoneEngine {
    server: Server,
    workspace: Workspace,
}

impl LoneEngine {
    pub fn start(Launcher { workspace, binary }: &Launcher) -> Self {
        // The home folder may not be there, and may not be writable.
        let spec = ServerSpec { cwd: workspace.root().into(), ..engine_spec(binary, workspace) };
        let refuse_requests = |event| {
            if let Event::Incoming(Incoming::Request(request, outbox, _)) = event {
                outbox
                    .send(Response::to(request.id, Err(RpcError::method_not_found(&request.method))).line());
            }
        };
        Self {
            server: Server::start(spec, Timing::default(), Arc::new(refuse_requests)),
            workspace: workspace.clone(),
        }
    }

    /// `None` unless it is one of the engine's tools that only read, and policy allows it.
    pub async fn readable_tool(&self, name: &str) -> Option<Arc<Tool>> {
        let name = snake_case(name);
        let subject = Subject { server: OWN_SERVER, names: [&name, &qualified(OWN_SERVER, &name)] };
        if Config::load(&self.workspace).policy.for_tool(&subject) == Rule::Deny {
            return None;
        }
        self.server.session().await.ok()?;
        self.server.catalogue()?.tools.iter().find(|tool| tool.name == name && tool.read_only).cloned()
    }

    pub async fn call(&self, tool: &Tool, arguments: &Value) -> Result<ToolReply> {
        let mut params = Object::default().with("name", &tool.name).with("arguments", arguments);
        let result = match tool.check(&params) {
            Ok(checked) => {
                params.set("arguments", &checked);
                self.server.request(&Outgoing::new(method::CALL_TOOL, params), true, &()).await
            }
            Err(failure) => Err(failure.into()),
        };
        let result = match result {
            Ok(result) => result,
            Err(CallError::Failure(failure)) => tool_result(failure.into()),
            Err(CallError::Protocol(error)) => return Err(Error::Refused(error.to_string())),
        };
        Ok(ToolReply::of(&Object::parse(&result).unwrap_or_default()))
    }

    pub async fn stop(self) {
        self.server.stop().await;
    }
}
