//! How the CLI and editor windows use a hub: through its socket, like any agent.

use std::{fs, path::Path, sync::Arc, time::Duration};

use patchbay_config::{
    Workspace, environment, names::snake_case, policy::OWN_SERVER, retry::pauses, socket_address,
};
use patchbay_files::IoContext;
use patchbay_protocol::{
    Error, Result,
    control::{self, Attach, LogRecord, ServerAction, Stop},
    mcp::method,
    socket::ClientStream,
    status::{Answer, Owner, Status},
    wire::{
        Incoming, Link, LinkError, Notification, Object, OnProgress, Outbox, Request, Response, RpcError,
        raw, too_large,
    },
};
use rmcp::model::ErrorCode;
use serde::{
    Deserialize,
    de::{DeserializeOwned, IgnoredAny},
};
use serde_json::{Value, json};
use tokio::time::{sleep, timeout};

use crate::{
    Launcher,
    launcher::{HUB_TIMEOUT, connect_if_listening},
    ownership::{Ownership, describe_owner, recorded_owner},
    windows::{DebugSession, Editor},
};

/// A hub answers these requests from memory, so silence means that it is stuck.
const CONTROL_TIMEOUT: Duration = Duration::from_secs(5);

/// How far a call has got.
#[derive(Debug, Deserialize)]
pub struct Progress {
    pub progress: f64,
    pub total: Option<f64>,
    pub message: Option<String>,
}

/// A tool's result.
#[derive(Debug)]
pub struct ToolReply {
    pub text: String,
    /// The typed value, when JSON was asked for or the call failed.
    pub value: Option<Value>,
    pub is_error: bool,
}

impl ToolReply {
    pub(crate) fn of(result: &Object) -> Self {
        let blocks: Vec<Object> = result.get("content").unwrap_or_default();
        let placeholder = |block: &Object| {
            let words: Vec<String> =
                ["type", "mimeType", "uri"].iter().filter_map(|key| block.get(key)).collect();
            format!("[{}]", words.join(" "))
        };
        let texts: Vec<_> =
            blocks.iter().map(|block| block.get("text").unwrap_or_else(|| placeholder(block))).collect();
        Self {
            text: texts.join("\n"),
            value: result.get("structuredContent"),
            is_error: result.get("isError").unwrap_or(false),
        }
    }
}

pub struct Connection {
    link: Link,
    workspace: Workspace,
}

/// The options of one connection.
#[derive(Default)]
struct Role {
    on_log: Option<fn(LogRecord)>,
    reader: Option<String>,
    can_cancel: bool,
    /// Answers the hub's requests.
    guest: Option<Arc<dyn Editor>>,
}

impl Connection {
    /// Connects to the workspace's hub, if one is listening.
    pub async fn to_running(workspace: &Workspace) -> Result<Option<Self>> {
        Self::to_running_as(workspace, Role::default()).await
    }

    /// The same for a window's commands, whose code runs until the person cancels it.
    pub async fn for_commands(workspace: &Workspace) -> Result<Option<Self>> {
        Self::to_running_as(workspace, Role { can_cancel: true, ..Role::default() }).await
    }

    /// The same for a guest window. The hub asks it once it has [named its debug sessions](Self::set_debug_sessions).
    pub async fn for_guest(workspace: &Workspace, window: Arc<dyn Editor>) -> Result<Option<Self>> {
        Self::to_running_as(workspace, Role { guest: Some(window), ..Role::default() }).await
    }

    /// Connects to the workspace's hub, starting one if need be. `on_log` is given the hub's log.
    pub async fn open(launcher: &Launcher, on_log: Option<fn(LogRecord)>) -> Result<Self> {
        Ok(Self::over(launcher.connect().await?, &launcher.workspace, Role { on_log, ..Role::default() }))
    }

    /// Connects for answers that an agent will read, starting a hub if need be.
    pub async fn open_for(launcher: &Launcher, agent: String) -> Result<Self> {
        let role = Role { reader: Some(agent), ..Role::default() };
        Ok(Self::over(launcher.connect().await?, &launcher.workspace, role))
    }

    async fn to_running_as(workspace: &Workspace, role: Role) -> Result<Option<Self>> {
        let stream = connect_if_listening(&socket_address::of_hub(workspace)?).await?;
        Ok(stream.map(|stream| Self::over(stream, workspace, role)))
    }

    fn over(stream: ClientStream, workspace: &Workspace, role: Role) -> Self {
        let Role { on_log, reader, can_cancel, guest } = role;
        let (input, output) = tokio::io::split(stream);
        let link = Link::over("the hub".into(), input, output, move |incoming| match incoming {
            Incoming::Notification(notice, _) if notice.method == control::LOG => {
                if let (Some(on_log), Some(record)) = (on_log, notice.params.decode()) {
                    on_log(record);
                }
            }
            Incoming::Request(request, outbox, _) => {
                if let Some(window) = &guest {
                    tokio::spawn(answer_hub(window.clone(), request, outbox));
                }
            }
            _ => {}
        });
        let attach = Attach {
            version: control::VERSION,
            operator: true,
            reader,
            can_cancel,
            logs: on_log.is_some(),
            variables: Some(environment::to_pairs(environment::of_this_process())),
            ..Attach::default()
        };
        link.notify(&Notification::new(control::ATTACH, &attach));
        Self { link, workspace: workspace.clone() }
    }

    pub async fn status(&self) -> Result<Status> {
        self.control(control::STATUS, Object::default()).await
    }

    /// The HTTP endpoint's URL, with its token.
    pub async fn url(&self) -> Result<String> {
        self.control(control::URL, Object::default()).await
    }

    /// Every tool's declaration, with its toolset and output schema.
    pub async fn tools(&self) -> Result<Vec<Value>> {
        self.request(control::TOOLS, Object::default(), None).await
    }

    /// The same of one server's tools. A server that has never been seen is started for it.
    pub async fn tools_of(&self, server: &str) -> Result<Vec<Value>> {
        self.request(control::TOOLS, Object::default().with("server", server), None).await
    }

    /// The input schema of the tool that `name` stands for, or null if there is none.
    pub async fn input_schema(&self, name: &str) -> Result<Value> {
        let mut tools = self.tools().await?;
        let tool = tools.iter_mut().find(|tool| tool["name"] == name || tool["name"] == snake_case(name));
        Ok(tool.map(|tool| tool["inputSchema"].take()).unwrap_or_default())
    }

    pub async fn call(&self, tool: &str, arguments: &Value) -> Result<ToolReply> {
        self.call_tool(tool, arguments, None).await
    }

    pub async fn call_with_progress(
        &self,
        tool: &str,
        arguments: &Value,
        on_progress: impl Fn(Progress) + Send + Sync + 'static,
    ) -> Result<ToolReply> {
        let on_progress = move |params: Object| params.decode().into_iter().for_each(&on_progress);
        self.call_tool(tool, arguments, Some(Arc::new(on_progress))).await
    }

    /// Sends any MCP request, and returns its result.
    pub async fn mcp(&self, method: &str, params: &Value) -> Result<Value> {
        self.request(method, Object::parse(&raw(params)).unwrap_or_default(), None).await
    }

    /// Reads one server's resource, even if another server has the same URI.
    pub async fn read_resource(&self, server: &str, uri: &str) -> Result<Value> {
        let meta = Object::default().with(control::SERVER_KEY, server);
        self.request(method::READ_RESOURCE, Object::default().with("uri", uri).with("_meta", &meta), None)
            .await
    }

    /// Writes the declarations of `mcp` to a file, unless it has them. Returns whether it wrote.
    pub async fn write_declarations(&self, file: &Path) -> Result<bool> {
        let read = self.read_resource(OWN_SERVER, control::DECLARATIONS_URI).await?;
        let text = read["contents"][0]["text"].as_str().unwrap_or_default();
        if fs::read(file).is_ok_and(|written| written == text.as_bytes()) {
            return Ok(false);
        }
        fs::create_dir_all(file.parent().unwrap_or(file)).cannot("create the folder of", file)?;
        patchbay_files::replace(file, text.as_bytes(), patchbay_files::Access::Usual)
            .cannot("write", file)?;
        Ok(true)
    }

    /// Applies the config files now, rather than when the hub next looks at them.
    pub async fn reload(&self) -> Result<()> {
        self.order(control::RELOAD, Object::default()).await
    }

    /// Returns once the server runs or has stopped, or with the reason why it cannot run.
    pub async fn steer(&self, server: &str, action: ServerAction) -> Result<()> {
        self.order(control::STEER, Object::default().with("server", server).with("action", &action)).await
    }

    /// Approves a repository's entry, unless it has changed since the status gave `fingerprint`.
    pub async fn approve(&self, server: &str, fingerprint: &str) -> Result<()> {
        let params = Object::default().with("server", server).with("fingerprint", fingerprint);
        self.order(control::APPROVE, params).await
    }

    /// Signs in to a remote server, and connects to it. `open` is given the page to show the user.
    pub async fn login(&self, server: &str, open: impl FnOnce(&str)) -> Result<()> {
        // What the server says in refusing the hub tells the login where to go.
        let _ = self.steer(server, ServerAction::Start).await;
        patchbay_upstream::oauth::login(&self.workspace, server, open).await?;
        self.steer(server, ServerAction::Restart).await
    }

    /// Answers one of the status's questions.
    pub async fn answer(&self, id: u64, answer: Answer) -> Result<()> {
        self.order(control::ANSWER, Object::default().with("id", &id).with("answer", &answer)).await
    }

    /// Makes a session the active one, or leaves none selected.
    pub async fn select_session(&self, session: Option<&str>) -> Result<()> {
        self.order(control::SELECT, Object::default().with("session", &session)).await
    }

    /// What was run in a session, and by whom.
    pub async fn transcript(&self, session: &str) -> Result<String> {
        self.control(control::TRANSCRIPT, Object::default().with("session", session)).await
    }

    /// Tells the hub of a file's unsaved text, which it forgets when this connection closes.
    pub fn set_buffer(&self, path: &str, text: Option<&str>) {
        self.link.notify(&control::buffer_notice(path, text).0);
    }

    /// Tells the hub of a guest window's debug sessions, which it forgets when this connection closes.
    pub fn set_debug_sessions(&self, sessions: &[DebugSession]) {
        self.link.notify(&Notification::new(control::WINDOW, &json!({"debugSessions": sessions})));
    }

    /// Stops the hub and waits until it has let go of the workspace. Returns who it was.
    pub async fn stop(self) -> Result<Owner> {
        let owner = self.ask_to_stop(Stop { successor: false }).await?;
        let released = async {
            for pause in pauses() {
                let is_replaced = recorded_owner(&self.workspace).is_some_and(|current| current != owner);
                if is_replaced || !Ownership::is_held(&self.workspace) {
                    break;
                }
                sleep(pause).await;
            }
        };
        timeout(HUB_TIMEOUT, released).await.map_err(|_| self.unresponsive())?;
        Ok(owner)
    }

    pub async fn ask_to_stop(&self, stop: Stop) -> Result<Owner> {
        self.control(control::STOP, Object::parse(&raw(&stop)).unwrap_or_default()).await
    }

    async fn call_tool(
        &self,
        tool: &str,
        arguments: &Value,
        on_progress: Option<OnProgress>,
    ) -> Result<ToolReply> {
        let params = Object::default().with("name", tool).with("arguments", arguments);
        let result: Object = self.request(method::CALL_TOOL, params, on_progress).await?;
        Ok(ToolReply::of(&result))
    }

    async fn order(&self, method: &str, params: Object) -> Result<()> {
        self.request::<IgnoredAny>(method, params, None).await.map(drop)
    }

    async fn control<T: DeserializeOwned>(&self, method: &str, params: Object) -> Result<T> {
        timeout(CONTROL_TIMEOUT, self.request(method, params, None)).await.map_err(|_| self.unresponsive())?
    }

    async fn request<T: DeserializeOwned>(
        &self,
        method: &str,
        params: Object,
        on_progress: Option<OnProgress>,
    ) -> Result<T> {
        let result = self.link.request(method, params, on_progress).await.map_err(|error| match error {
            LinkError::Closed => Error::Disconnected,
            LinkError::TooLarge(what) => Error::Refused(too_large(what).to_string()),
            LinkError::Rpc(_) | LinkError::Unreadable(_) => Error::Refused(error.to_string()),
        })?;
        serde_json::from_str(result.get()).map_err(|error| {
            Error::Refused(format!(
                "cannot read the hub's answer ({error}); `patchbay stop` ends an older hub"
            ))
        })
    }

    fn unresponsive(&self) -> Error {
        Error::Unresponsive { owner: describe_owner(&self.workspace) }
    }
}

async fn answer_hub(window: Arc<dyn Editor>, request: Request, outbox: Outbox) {
    let outcome = match request.method.strip_prefix(control::EDITOR_PREFIX) {
        Some(name) => match window.request(name, json!(request.params)).await {
            Ok(result) => Ok(raw(&result)),
            Err(why) => Err(RpcError::new(ErrorCode::INTERNAL_ERROR, why)),
        },
        None => Err(RpcError::method_not_found(&request.method)),
    };
    outbox.send(Response::to(request.id, outcome).line());
}
