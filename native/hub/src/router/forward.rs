//! Passing a call to its server, and its result back, whichever revision each side speaks.

use std::time::Duration;

use futures_util::future::try_join_all;
use indexmap::IndexMap;
use patchbay_client::default_route;
use patchbay_config::names::for_shell;
use patchbay_protocol::{
    mcp::{self, CallError, Era, meta, method},
    wire::{Object, Raw, RpcError, raw},
};
use patchbay_tool::{CALLER_KEY, ErrorCode, Failure, execution::TEST_COMMANDS_KEY};
use patchbay_upstream::{
    backchannel::{Backchannel, Cause},
    session::Outgoing,
    supervisor::{self, Server},
};
use serde_json::Value;
use tokio::time::{sleep, timeout};

use super::{
    Call,
    guard::StateGuard,
    older_clients::{for_handshake_era, with_known_content},
};
use crate::mount::Mount;

/// How long a remote server may go without progress, if its entry has no `timeout`.
const REMOTE_SILENCE: Duration = Duration::from_secs(5 * 60);
/// Words in an error which say that another process holds a port or a lock.
const SIGNS_OF_A_CLASH: [&str; 4] = ["already in use", "EADDRINUSE", "is locked", "already running"];
const MAX_ERROR_BYTES: usize = 16 << 10;
const MAX_ROUNDS: u32 = 32;
/// Before a round that brings the server nothing new. It grows with each round.
const ROUND_PAUSE: Duration = Duration::from_millis(50);

/// How a request may be handled on its way.
#[derive(Clone, Copy)]
pub(crate) struct Handling {
    /// It changes nothing, so it may be sent again if the server dies while it runs.
    pub is_repeatable: bool,
    /// Its result goes to the client as it is, and so may ask the client for input itself.
    pub is_direct: bool,
}

impl Handling {
    pub const READ: Self = Self { is_repeatable: true, is_direct: true };
}

impl Call {
    /// For a handler that needs one of the engine's read-only tools to answer this call. Policy has been applied.
    ///
    /// It waits for an engine that is starting, and the engine applies the caller's rules on denied files.
    pub async fn ask_engine(&self, tool: &str, arguments: &Value) -> Result<Object, Failure> {
        default_route::require_workspace(&self.hub.workspace)?;
        let mut params = Object::default().with("name", tool).with("arguments", arguments);
        params.set_meta(&Object::default().with(CALLER_KEY, &self.client().caller()));
        let request =
            Outgoing { cause: Some(Cause(self.channel.clone())), ..Outgoing::new(method::CALL_TOOL, params) };
        match self.hub.engine.request(&request, true, &()).await {
            Ok(result) => Ok(Object::parse(&result).unwrap_or_default()),
            Err(CallError::Failure(failure)) => Err(failure),
            Err(other) => Err(Failure::new(ErrorCode::Internal, format!("the engine refused: {other:?}"))),
        }
    }

    pub(super) async fn forward(
        &self,
        mount: &Mount,
        mut request: Outgoing,
        handling: Handling,
    ) -> Result<Raw, CallError> {
        meta::strip(&mut request.params);
        if mount.is_own() {
            default_route::require_workspace(&self.hub.workspace)?;
            let meta = (request.params.meta())
                .with(CALLER_KEY, &self.client().caller())
                .with(TEST_COMMANDS_KEY, &self.hub.mounts.registry().config.test_commands);
            request.params.set_meta(&meta);
        }
        request.cause = Some(Cause(self.channel.clone()));
        let server = mount.server_for(self.context());
        let rounds = self.rounds(mount, &server, request, handling);
        let is_remote = mount.entry().is_some_and(|entry| entry.url.is_some());
        let result = match mount.entry().and_then(|entry| entry.timeout()) {
            Some(limit) => timeout(limit, rounds).await.map_err(|_| overdue(&server, limit, handling))??,
            // The end of a program is noticed, and that of a remote server may not be.
            None if is_remote => tokio::select! {
                biased;
                result = rounds => result?,
                () = self.channel.silent_for(REMOTE_SILENCE) => return Err(overdue(&server, REMOTE_SILENCE, handling).into()),
            },
            None => rounds.await?,
        };
        if !is_remote {
            self.point_out_other_copies(mount, &result);
        }
        Ok(with_known_content(self.client(), self.with_routed_links(mount, result)))
    }

    /// A server that finds its port or profile taken cannot know that another copy of itself has it.
    fn point_out_other_copies(&self, mount: &Mount, result: &Raw) {
        let text = result.get();
        let may_clash =
            text.len() < MAX_ERROR_BYTES && SIGNS_OF_A_CLASH.iter().any(|sign| text.contains(sign));
        if may_clash
            && mount.copies_running() > 1
            && Object::parse(result).and_then(|it| it.get("isError")) == Some(true)
        {
            let name = mount.public_name();
            self.add_notice(format!(
                "Another copy of `{name}` runs, for another agent or a terminal, and may be using that port or file. \
                 The user can end it with `patchbay restart {}`, or make all agents share one copy with \
                 `\"shared\": true` in its entry.",
                for_shell(name)
            ));
        }
    }

    /// A stateless server may answer that it needs input first, and is then sent the request again.
    async fn rounds(
        &self,
        mount: &Mount,
        server: &Server,
        mut request: Outgoing,
        handling: Handling,
    ) -> Result<Raw, CallError> {
        let offers_roots = mount.entry().is_some_and(|entry| entry.roots == Some(true));
        let guard =
            StateGuard { call: self, mount, method: request.method, is_write: !handling.is_repeatable };
        for round in 1..=MAX_ROUNDS {
            let result = server.request(&request, handling.is_repeatable, &guard).await?;
            let is_stateless = result.get().contains(r#""resultType""#);
            let Some(mut fields) = is_stateless.then(|| Object::parse(&result)).flatten() else {
                return Ok(result);
            };
            meta::strip(&mut fields);
            if !mcp::needs_input(&fields) {
                return Ok(raw(&if self.channel.era == Era::Handshake {
                    for_handshake_era(fields)
                } else {
                    fields
                }));
            }
            let wanted: IndexMap<String, Object> = fields.get("inputRequests").unwrap_or_default();
            let method_of = |request: &Object| request.get::<String>("method").unwrap_or_default();
            let is_for_hub = |request: &Object| offers_roots && method_of(request) == method::LIST_ROOTS;
            // Once the hub has asked something itself, a new round from the client would be a new call.
            let can_pass =
                handling.is_direct && self.channel.era == Era::Stateless && !self.channel.has_asked();
            if can_pass && !wanted.values().any(is_for_hub) {
                return Ok(raw(&fields));
            }
            let answers = wanted.values().map(|request| async move {
                if is_for_hub(request) {
                    Ok(supervisor::roots(&self.hub.workspace))
                } else {
                    self.channel.ask(&method_of(request), request.get("params").unwrap_or_default()).await
                }
            });
            let answers: IndexMap<_, _> =
                wanted.keys().zip(try_join_all(answers.collect::<Vec<_>>()).await?).collect();
            request.params.retain(|key| !matches!(key, "inputResponses" | "requestState"));
            fields.get_raw("requestState").iter().for_each(|state| request.params.set("requestState", state));
            if answers.is_empty() {
                sleep(ROUND_PAUSE * round).await
            } else {
                request.params.set("inputResponses", &answers)
            }
        }
        let message = format!("the server `{}` still wants input after {MAX_ROUNDS} rounds", server.name);
        Err(RpcError::new(rmcp::model::ErrorCode::INTERNAL_ERROR, message).into())
    }
}

fn overdue(server: &Server, limit: Duration, handling: Handling) -> Failure {
    let outcome = if handling.is_repeatable { "" } else { ", so the call's outcome is unknown" };
    let message = format!("the server `{}` did not answer within {limit:?}{outcome}", server.name);
    Failure::new(ErrorCode::Timeout, message)
        .fix("The user can set a longer `timeout` in the server's entry.")
}
