//! An editor window's part in one workspace, as a JavaScript class.

mod history;
mod host;
mod objects;
mod offers;
mod remedies;

use std::{collections::HashMap, path::Path, sync::Arc};

use napi::{Result, bindgen_prelude::Promise};
use napi_derive::napi;
use patchbay_client::{Connection, arguments_from_text, ownership, windows};
use patchbay_config::{
    Home, Workspace,
    trust::{self, Grant},
};
use patchbay_protocol::status::{Origin, ServerStatus};
use serde_json::{Value, json};
use tokio::sync::watch;

use self::{
    history::SymbolHistory,
    host::WindowOptions,
    objects::{Tool, ToolReply, WindowSettings, WindowState},
};
use crate::{
    Callback, blocking,
    editor::{DebugSession, HostEditor, LanguageFeatures},
    js, notify,
};

/// The workspace that a folder belongs to.
#[napi]
pub async fn workspace_root(folder: String) -> Result<String> {
    let workspace = js(Home::from_env().and_then(|home| Workspace::containing(Path::new(&folder), home)))?;
    Ok(workspace.root().to_string_lossy().into())
}

/// Joins this window to the workspace at `root`, without starting a hub. `binary` is the `patchbay` program.
#[napi(
    ts_args_type = "root: string, binary: string, settings: WindowSettings, features: LanguageFeatures, onChange: (state: WindowState) => void"
)]
pub async fn open_window(
    root: String,
    binary: String,
    settings: WindowSettings,
    features: LanguageFeatures,
    on_change: Callback<WindowState>,
) -> Result<HubHandle> {
    let workspace = js(Home::from_env().and_then(|home| Workspace::at(Path::new(&root), home)))?;
    let (debuggers, debug_sessions) = watch::channel(Vec::new());
    js(host::Window::new(WindowOptions {
        editor: Arc::new(HostEditor { workspace: workspace.clone(), features, debug_sessions }),
        workspace,
        binary: binary.into(),
        settings: settings.into(),
        on_change: Box::new(move |state| notify(&on_change, state.into())),
    }))
    .map(|host| HubHandle { host, debuggers })
}

/// How this window uses one workspace's hub, whether it runs that itself or is its guest.
#[napi]
pub struct HubHandle {
    host: host::Window,
    debuggers: watch::Sender<Vec<windows::DebugSession>>,
}

#[napi]
impl HubHandle {
    /// Makes this window the owner, unless another has live sessions.
    #[napi]
    pub async fn start(&self) -> Result<()> {
        js(self.host.start().await)
    }

    /// Becomes the owner at the cost of any other's sessions, and claims the default route.
    #[napi]
    pub async fn take_ownership(&self) -> Result<()> {
        js(self.host.take_ownership().await)
    }

    /// Restarts this window's hub if it runs with other settings.
    #[napi]
    pub async fn configure(&self, settings: WindowSettings) -> Result<()> {
        js(self.host.configure(settings.into()).await)
    }

    #[napi]
    pub async fn stop(&self) -> Result<()> {
        js(self.host.stop().await)
    }

    #[napi]
    pub async fn restart(&self) -> Result<()> {
        js(self.host.restart().await)
    }

    #[napi]
    pub async fn close(&self) -> Result<()> {
        js(self.host.close().await)
    }

    /// Records a file's unsaved text, or with none that the file on disk is current.
    #[napi(catch_unwind)]
    pub fn set_buffer(&self, path: String, text: Option<String>) {
        self.host.set_buffer(path, text);
    }

    /// Takes the whole list, on every change.
    #[napi(catch_unwind)]
    pub fn set_debug_sessions(&self, sessions: Vec<DebugSession>) {
        let convert = |DebugSession { key, name, paused_at }| windows::DebugSession { key, name, paused_at };
        self.debuggers.send_replace(sessions.into_iter().map(convert).collect());
    }

    /// Resolves with the session's id. `kernel` is the notebook that a Jupyter session joins.
    #[napi]
    pub async fn start_session(&self, kind: String, kernel: Option<String>) -> Result<String> {
        js(self.host.start_session(&kind, kernel).await)
    }

    /// With no id, no session is active.
    #[napi]
    pub async fn select_session(&self, id: Option<String>) -> Result<()> {
        js(self.connect().await?.select_session(id.as_deref()).await)
    }

    #[napi]
    pub async fn transcript(&self, id: String) -> Result<String> {
        js(self.connect().await?.transcript(&id).await)
    }

    /// The HTTP endpoint's URL, with its token.
    #[napi]
    pub async fn url(&self) -> Result<String> {
        js(self.connect().await?.url().await)
    }

    #[napi]
    pub async fn tools(&self) -> Result<Vec<Tool>> {
        Ok(js(self.connect().await?.tools().await)?.iter().map(Tool::from).collect())
    }

    /// Calls a tool with arguments as a person types them. The call is given up if `cancelled` resolves.
    #[napi]
    pub async fn call(
        &self,
        tool: String,
        typed: HashMap<String, String>,
        cancelled: Option<Promise<bool>>,
    ) -> Result<ToolReply> {
        let hub = self.connect().await?;
        let pairs = typed.iter().map(|(name, text)| (name.as_str(), text.as_str()));
        let arguments = arguments_from_text(&js(hub.input_schema(&tool).await)?, pairs).into();
        let reply = tokio::select! {
            reply = hub.call(&tool, &arguments) => js(reply)?,
            Some(_) = async { cancelled?.await.ok() } => {
                return Ok(ToolReply { text: "Cancelled.".into(), value: None, is_error: false });
            }
        };
        let patchbay_client::ToolReply { text, value, is_error } = reply;
        Ok(ToolReply { text: if is_error { remedies::for_person(&text) } else { text }, value, is_error })
    }

    /// What each server offers, as a page to read.
    #[napi]
    pub async fn describe_servers(&self) -> Result<String> {
        js(offers::describe_servers(&self.connect().await?).await)
    }

    #[napi]
    pub async fn prompts(&self) -> Result<Vec<Tool>> {
        js(offers::prompts(&self.connect().await?).await)
    }

    /// A prompt's messages, as text.
    #[napi]
    pub async fn read_prompt(&self, name: String, typed: HashMap<String, String>) -> Result<String> {
        js(offers::read_prompt(&self.connect().await?, &name, &typed).await)
    }

    /// The commits that changed the symbol at a place in a file. Lines and columns count from 1.
    #[napi]
    pub async fn symbol_history(&self, path: String, line: u32, column: u32) -> Result<SymbolHistory> {
        history::of_symbol_at(&self.connect().await?, self.host.workspace(), &path, line, column).await
    }

    /// A symbol's source at a git revision.
    #[napi]
    pub async fn symbol_source(&self, symbol_id: String, revision: String) -> Result<String> {
        history::source_at(&self.connect().await?, &symbol_id, &revision).await
    }

    /// The MCP result of reading one server's resource.
    #[napi(ts_return_type = "Promise<{ contents: { uri: string; mimeType?: string; text?: string }[] }>")]
    pub async fn read_resource(&self, server: String, uri: String) -> Result<Value> {
        js(self.connect().await?.read_resource(&server, &uri).await)
    }

    /// The servers as they are once the config files have been applied.
    #[napi(ts_return_type = "Promise<import('./tools').status.ServerStatus[]>")]
    pub async fn reload(&self) -> Result<Value> {
        let hub = self.connect().await?;
        js(hub.reload().await)?;
        Ok(json!(js(hub.status().await)?.servers))
    }

    /// Resolves once the server runs or has stopped.
    #[napi(ts_args_type = "server: string, action: 'start' | 'stop' | 'restart' | 'try'")]
    pub async fn steer(&self, server: String, action: Value) -> Result<()> {
        js(self.connect().await?.steer(&server, serde_json::from_value(action)?).await)
    }

    /// The other workspaces in which somebody has called this server of the user's config.
    #[napi]
    pub async fn other_workspaces_using(&self, server: String) -> Vec<String> {
        let here = self.host.workspace();
        let is_used =
            |it: &ServerStatus| it.name == server && it.origin == Origin::User && !it.used_by.is_empty();
        let mut roots = Vec::new();
        for workspace in ownership::served_workspaces(here.home()) {
            if workspace.root() != here.root()
                && let Ok(Some(hub)) = Connection::to_running(&workspace).await
                && hub.status().await.is_ok_and(|status| status.servers.iter().any(is_used))
            {
                roots.push(workspace.root().to_string_lossy().into());
            }
        }
        roots
    }

    /// The repository's servers and test commands that wait for approval, each with its name.
    #[napi(ts_return_type = "Promise<[string, import('./tools').status.Approval][]>")]
    pub async fn pending_approvals(&self) -> Result<Value> {
        Ok(json!(patchbay_config::approval::pending(self.host.workspace())))
    }

    /// Approves a repository's entry, unless it has changed since the status gave `fingerprint`.
    #[napi]
    pub async fn approve(&self, server: String, fingerprint: String) -> Result<()> {
        js(self.connect().await?.approve(&server, &fingerprint).await)
    }

    /// Signs in to a remote server. `open` is given the page to show.
    #[napi(ts_args_type = "server: string, open: (page: string) => void")]
    pub async fn login(&self, server: String, open: Callback<String>) -> Result<()> {
        js(self.connect().await?.login(&server, move |page| notify(&open, page.to_owned())).await)
    }

    /// Brings the declarations of `mcp` up to date in a file outside the workspace, and names it.
    #[napi]
    pub async fn write_declarations(&self) -> Result<String> {
        let file = self.host.workspace().declarations_file();
        js(self.connect().await?.write_declarations(&file).await)?;
        Ok(file.to_string_lossy().into())
    }

    #[napi(catch_unwind)]
    pub fn audit_file(&self) -> String {
        patchbay_hub::audit::file(self.host.workspace()).to_string_lossy().into()
    }

    /// Answers one of the status's questions.
    #[napi(ts_args_type = "id: number, answer: 'once' | 'always' | 'deny'")]
    pub async fn answer(&self, id: i64, answer: Value) -> Result<()> {
        js(self.connect().await?.answer(id as u64, serde_json::from_value(answer)?).await)
    }

    /// Lets an agent do these things from now on, as "Always Allow" does for a call that still waits.
    #[napi]
    pub async fn allow(&self, permissions: Vec<String>, agent: String) -> Result<()> {
        self.change_trust(move |workspace| {
            let mut grants = permissions.into_iter().map(|what| Grant { what, agent: Some(agent.clone()) });
            grants.try_for_each(|grant| trust::allow(workspace, grant))
        })
        .await
    }

    #[napi]
    pub async fn revoke_permission(&self, what: String, agent: Option<String>) -> Result<()> {
        self.change_trust(move |workspace| trust::disallow_only(workspace, &Grant { what, agent })).await
    }

    #[napi]
    pub async fn revoke_approval(&self, name: String) -> Result<()> {
        self.change_trust(move |workspace| trust::revoke(workspace, &[name]).map(drop)).await
    }

    /// The change holds by the time that this returns. It needs no hub.
    async fn change_trust(
        &self,
        change: impl FnOnce(&Workspace) -> patchbay_protocol::Result<()> + Send + 'static,
    ) -> Result<()> {
        let workspace = self.host.workspace().clone();
        blocking(move || js(change(&workspace))).await?;
        match self.host.connect().await {
            Ok(hub) => js(hub.reload().await),
            Err(_) => Ok(()),
        }
    }

    async fn connect(&self) -> Result<Connection> {
        js(self.host.connect().await)
    }
}
