//! The plain objects that a window exchanges with JavaScript.

use napi_derive::napi;
use patchbay_client::default_route;
use patchbay_config::trust::Grant;
use serde_json::{Value, json};

use super::host::{self, WindowPhase};

#[napi(object)]
pub struct WindowState {
    #[napi(ts_type = "'stopped' | 'starting' | 'owner' | 'guest'")]
    pub phase: String,
    /// The status of the workspace's hub, wherever it runs.
    #[napi(ts_type = "Omit<import('./tools').status.Result, 'backends' | 'unparsedLanguages'>")]
    pub status: Option<Value>,
    /// Why the last attempt to start failed.
    pub error: Option<String>,
    /// The pid of an owner that holds the workspace and does not answer.
    pub stuck_owner: Option<u32>,
    pub default_route: Option<DefaultRoute>,
    /// What agents may do in this workspace without asking.
    pub permissions: Option<Vec<Permission>>,
    /// The entries of `.patchbay.json` that the user has approved.
    pub approved: Option<Vec<String>>,
}

/// A standing yes.
#[napi(object)]
pub struct Permission {
    /// As `patchbay allow` takes it.
    pub what: String,
    /// Absent if it holds for every agent.
    pub agent: Option<String>,
    /// In words that follow "may".
    pub action: String,
}

/// Where clients with no folder of their own go.
#[napi(object)]
pub struct DefaultRoute {
    /// The workspace, unless it is undecided.
    pub root: Option<String>,
    /// A window has claimed it, rather than being the only one.
    pub claimed: bool,
}

#[napi(object)]
pub struct WindowSettings {
    pub http_port: Option<u16>,
    /// The user has not trusted the workspace.
    pub restricted: bool,
}

impl From<WindowSettings> for host::WindowSettings {
    fn from(WindowSettings { http_port, restricted }: WindowSettings) -> Self {
        Self { http_port, restricted }
    }
}

impl From<host::WindowState> for WindowState {
    fn from(state: host::WindowState) -> Self {
        let phase = match state.phase {
            WindowPhase::Stopped => "stopped",
            WindowPhase::Starting => "starting",
            WindowPhase::Owner => "owner",
            WindowPhase::Guest => "guest",
        };
        let (root, claimed) = match state.default_route {
            default_route::DefaultRoute::Claimed(root) => (Some(root), true),
            default_route::DefaultRoute::Lone(root) => (Some(root), false),
            default_route::DefaultRoute::Undecided(_) => (None, false),
        };
        Self {
            phase: phase.into(),
            status: state.status.map(|status| json!(status)),
            error: state.error,
            stuck_owner: state.stuck_owner,
            permissions: Some(state.consent.grants.into_iter().map(Permission::from).collect()),
            approved: Some(state.consent.approved),
            default_route: Some(DefaultRoute {
                root: root.map(|root| root.to_string_lossy().into()),
                claimed,
            }),
        }
    }
}

impl From<Grant> for Permission {
    fn from(grant: Grant) -> Self {
        Self { action: grant.action(), what: grant.what, agent: grant.agent }
    }
}

/// A tool or a prompt.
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
        let parameters = patchbay_client::parameters(&declaration["inputSchema"]).into_iter().map(
            |patchbay_client::Parameter { name, description, required, choices }| Parameter {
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
