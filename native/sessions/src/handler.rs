//! Sessions, as the hub meets them.

use std::sync::Arc;

use async_trait::async_trait;
use patchbay_hub::{
    callers::Client,
    router::{BuiltinTool, Call, Handler},
};
use patchbay_protocol::{
    control,
    status::SessionStatus,
    wire::{Object, Outcome, Request, RpcError, raw},
};
use patchbay_tool::Failure;
use patchbay_upstream::tool::Tool;
use serde_json::Value;

use crate::{
    debug::Debug,
    manager::Sessions,
    permission::permissions_for_session,
    tools::{ListSessions, StartSession, StopSession},
};

#[async_trait]
impl Handler for Sessions {
    fn tools(self: Arc<Self>) -> Vec<BuiltinTool> {
        vec![
            BuiltinTool::new::<Debug, _>(&self),
            BuiltinTool::new::<ListSessions, _>(&self),
            BuiltinTool::new::<StartSession, _>(&self),
            BuiltinTool::new::<StopSession, _>(&self),
        ]
    }

    /// The client's active session answers in the engine's place where both have a tool.
    fn overridden_tools(&self, client: &Client) -> Vec<String> {
        self.active(client).iter().flat_map(|active| active.tools()).map(|tool| tool.name.clone()).collect()
    }

    async fn call_override(
        &self,
        call: &Call,
        tool: &Tool,
        arguments: &Value,
    ) -> Option<Result<Object, Failure>> {
        let session = self.active(call.client())?;
        session.tools().iter().find(|own| own.name == tool.name)?;
        let answer = async {
            let needed = permissions_for_session(call, &session.kind, &tool.name, session.is_users()).await?;
            call.obtain_for_call(&needed, arguments).await?;
            session.stand_in(call, tool, arguments.clone()).await
        };
        Some(answer.await)
    }

    async fn control(&self, client: &Client, request: &Request) -> Option<Outcome> {
        let session = request.params.get::<String>("session");
        let outcome = match request.method.as_str() {
            control::SELECT => self.select(client, session.as_deref()).map(|()| raw(&Object::default())),
            control::TRANSCRIPT => {
                self.transcript(client, &session.unwrap_or_default()).await.map(|text| raw(&text))
            }
            _ => return None,
        };
        Some(outcome.map_err(|failure| RpcError::invalid_params(failure.message)))
    }

    fn sessions(&self, viewer: Option<&Client>) -> Vec<SessionStatus> {
        self.statuses(viewer)
    }

    async fn run(&self) {
        tokio::join!(self.keep_current(), self.follow_debuggers());
    }

    async fn stop(&self) {
        self.leave().await;
    }
}
