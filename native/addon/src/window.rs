//! [`patchbay_hub::Window`] as a JavaScript class.

use std::{collections::HashMap, path::Path, sync::Arc};

use napi::Result;
use napi_derive::napi;
use patchbay_hub::{
    self as hub, Connection, Home, WindowOptions, WindowPhase, Workspace, arguments_from_text,
};
use serde_json::{Value, json};

use crate::{
    Callback,
    editor::{HostEditor, LanguageFeatures},
    notify,
};

#[napi(object)]
pub struct WindowState {
    #[napi(ts_type = "'stopped' | 'starting' | 'owner' | 'guest'")]
    pub phase: String,
    /// The status of the workspace's hub, wherever it runs.
    #[napi(ts_type = "Omit<import('./tools').status.Result, 'backends'>")]
    pub status: Option<Value>,
    /// Why the last attempt to start failed.
    pub error: Option<String>,
}

impl From<hub::WindowState> for WindowState {
    fn from(state: hub::WindowState) -> Self {
        let phase = match state.phase {
            WindowPhase::Stopped => "stopped",
            WindowPhase::Starting => "starting",
            WindowPhase::Owner => "owner",
            WindowPhase::Guest => "guest",
        };
        Self { phase: phase.into(), status: state.status.map(|status| json!(status)), error: state.error }
    }
}

#[napi(object)]
pub struct Tool {
    pub name: String,
    pub description: String,
    pub parameters: Vec<Parameter>,
}

#[napi(object)]
pub struct Parameter {
    pub name: String,
    pub description: String,
    pub required: bool,
    /// The values that it can take, if they are few.
    pub choices: Vec<String>,
}

impl From<&Value> for Tool {
    fn from(declaration: &Value) -> Self {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let parameters = hub::parameters(&declaration["inputSchema"]).into_iter().map(
            |hub::Parameter { name, description, required, choices }| Parameter {
                name,
                description,
                required,
                choices,
            },
        );
        Self {
            name: text(&declaration["name"]),
            description: text(&declaration["description"]),
            parameters: parameters.collect(),
        }
    }
}

#[napi(object)]
pub struct ToolReply {
    pub text: String,
    /// The typed value, when the call said `format: "json"`.
    #[napi(ts_type = "unknown")]
    pub value: Option<Value>,
    pub is_error: bool,
}

/// The workspace that a folder belongs to.
#[napi]
pub async fn workspace_root(folder: String) -> Result<String> {
    let workspace = js(Home::from_env().and_then(|home| Workspace::containing(Path::new(&folder), home)))?;
    Ok(workspace.root().to_string_lossy().into())
}

/// A stopped window on the workspace at `root`. `binary` is the `patchbay` program.
#[napi(
    ts_args_type = "root: string, binary: string, features: LanguageFeatures, onChange: (state: WindowState) => void"
)]
pub async fn open_window(
    root: String,
    binary: String,
    features: LanguageFeatures,
    on_change: Callback<WindowState>,
) -> Result<Window> {
    let workspace = js(Home::from_env().and_then(|home| Workspace::at(Path::new(&root), home)))?;
    Ok(Window(hub::Window::new(WindowOptions {
        editor: Arc::new(HostEditor { workspace: workspace.clone(), features }),
        workspace,
        binary: binary.into(),
        on_change: Box::new(move |state| notify(&on_change, state.into())),
    })))
}

/// This editor window's part in one workspace.
#[napi]
pub struct Window(hub::Window);

#[napi]
impl Window {
    /// Makes this window the owner, taking over from any other.
    #[napi]
    pub async fn start(&self) -> Result<()> {
        js(self.0.start().await)
    }

    #[napi]
    pub async fn stop(&self) -> Result<()> {
        js(self.0.stop().await)
    }

    #[napi]
    pub async fn restart(&self) -> Result<()> {
        js(self.0.restart().await)
    }

    #[napi]
    pub async fn close(&self) -> Result<()> {
        js(self.0.close().await)
    }

    /// Records a file's unsaved text, or with none that the file on disk is current.
    #[napi(catch_unwind)]
    pub fn set_buffer(&self, path: String, text: Option<String>) {
        self.0.set_buffer(path, text);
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

    /// Calls a tool with arguments as a person types them.
    #[napi]
    pub async fn call(&self, tool: String, typed: HashMap<String, String>) -> Result<ToolReply> {
        let hub = self.connect().await?;
        let pairs = typed.iter().map(|(name, text)| (name.as_str(), text.as_str()));
        let arguments = arguments_from_text(&js(hub.input_schema(&tool).await)?, pairs);
        let hub::ToolReply { text, value, is_error } = js(hub.call(&tool, &arguments.into()).await)?;
        Ok(ToolReply { text, value, is_error })
    }

    async fn connect(&self) -> Result<Connection> {
        js(self.0.connect().await)
    }
}

fn js<T>(result: hub::Result<T>) -> Result<T> {
    result.map_err(|error| napi::Error::from_reason(error.to_string()))
}
