//! Children of Patchbay's own that are not restarted: whoever needs one starts another.

use std::{sync::Arc, time::Duration};

use patchbay_config::environment::Environment;
use patchbay_protocol::{
    mcp::{hello, method},
    wire::{Incoming, Link, LinkError, Object, too_large},
};
use patchbay_tool::{ErrorCode, Failure};
use serde::{Serialize, de::DeserializeOwned};
use tokio::sync::{oneshot, watch};

use super::{Callbacks, ServerSpec, log::ServerLog, process::Process};

/// Every helper of one hub.
#[derive(Default)]
pub struct Helpers {
    /// Each holds a receiver until its whole process tree has gone.
    stop: watch::Sender<()>,
}

/// An MCP server on stdio. Dropping it ends its process tree.
pub struct Helper {
    name: String,
    link: Link,
    pub callbacks: Arc<Callbacks>,
    ending: watch::Receiver<Option<String>>,
    _held: oneshot::Sender<()>,
}

impl Helpers {
    /// With no `environment`, it gets the hub's.
    pub async fn start(
        &self,
        spec: &ServerSpec,
        environment: Option<&Environment>,
    ) -> Result<Helper, Failure> {
        let log = ServerLog::new(&spec.name, None);
        let (mut process, stdout, stdin) =
            Process::spawn(spec, environment, log.clone()).map_err(|error| {
                Failure::new(
                    ErrorCode::ServerUnavailable,
                    format!("cannot run {}: {error}", spec.program.display()),
                )
            })?;
        let callbacks = Arc::new(Callbacks::default());
        let receiver = callbacks.clone();

        let link = Link::over(spec.name.clone(), stdout, stdin, move |incoming| match incoming {
            Incoming::Request(request, outbox, _) => receiver.receive(request, outbox),
            Incoming::Printed(text) => log.stdout(&text),
            Incoming::Notification(..) => {}
        });
        let (held, dropped) = oneshot::channel::<()>();
        let (ended, ending) = watch::channel(None);
        let mut stop = self.stop.subscribe();
        tokio::spawn(async move {
            tokio::select! {
                _ = dropped => {}
                _ = stop.changed() => {}
                () = process.exited() => {}
            }
            ended.send_replace(Some(process.end(Duration::ZERO).await));
            drop(stop);
        });
        let helper = Helper { name: spec.name.clone(), link, callbacks, ending, _held: held };
        helper.request(method::INITIALIZE, hello(&Object::default())).await?;
        Ok(helper)
    }

    /// Returns once they have all gone.
    pub async fn stop(&self) {
        self.stop.send_replace(());
        self.stop.closed().await;
    }
}

impl Helper {
    pub fn is_alive(&self) -> bool {
        !self.link.is_closed()
    }

    /// Calls a tool, and gives its structured result.
    pub async fn call<T: DeserializeOwned>(
        &self,
        tool: &str,
        arguments: &impl Serialize,
    ) -> Result<T, Failure> {
        let params = Object::default().with("name", tool).with("arguments", arguments);
        let result = self.request(method::CALL_TOOL, params).await?;
        let unreadable = || {
            Failure::new(ErrorCode::Internal, format!("the {} gave a result that cannot be read", self.name))
        };
        result.get("structuredContent").ok_or_else(unreadable)
    }

    async fn request(&self, method: &str, params: Object) -> Result<Object, Failure> {
        match self.link.request(method, params, None).await {
            Ok(result) => Ok(Object::parse(&result).unwrap_or_default()),
            Err(LinkError::TooLarge(what)) => Err(too_large(what)),
            Err(error @ (LinkError::Rpc(_) | LinkError::Unreadable(_))) => {
                Err(Failure::new(ErrorCode::Internal, error.to_string()))
            }
            Err(LinkError::Closed) => {
                let how =
                    self.ending.clone().wait_for(Option::is_some).await.ok().and_then(|how| how.clone());
                let message = format!("the {} ended ({})", self.name, how.unwrap_or_default());
                Err(Failure::new(ErrorCode::ServerUnavailable, message))
            }
        }
    }
}
