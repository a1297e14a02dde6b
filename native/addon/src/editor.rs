//! The hub's and the engine's questions for the editor, carried to JavaScript and back.

use std::path::Path;

use napi::bindgen_prelude::Promise;
use napi_derive::napi;
use patchbay_client::windows::{self, Editor, EditorReply};
use patchbay_config::Workspace;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::sync::watch;

use crate::Callback;

/// A place in a file, counted as the editor does: from 0, in UTF-16 units.
#[napi(object)]
#[derive(Serialize, Deserialize)]
pub struct Place {
    pub path: String,
    pub line: u32,
    pub column: u32,
}

#[napi(object)]
#[derive(Serialize)]
pub struct Diagnostic {
    #[serde(flatten)]
    pub place: Place,
    #[napi(ts_type = "'error' | 'warning'")]
    pub severity: String,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<String>,
}

#[napi(object)]
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Selection {
    pub place: Place,
    pub end_line: u32,
    pub text: String,
    /// When the user was last there, in milliseconds since 1970. Of several windows, the latest counts.
    pub time: i64,
}

#[napi(object)]
pub struct DebugSession {
    /// Names it in a request to evaluate.
    pub key: String,
    pub name: String,
    /// Where it has stopped, unless it is running.
    pub paused_at: Option<String>,
}

#[napi(object)]
#[derive(Deserialize)]
pub struct DebugRequest {
    pub key: String,
    /// Blank code evaluates nothing.
    pub code: String,
}

/// An agent's debugger, which the editor can join as a client of its adapter.
#[napi(object)]
#[derive(Deserialize)]
pub struct DebuggerAddress {
    pub name: String,
    pub port: u16,
    pub token: String,
}

#[napi(object)]
#[derive(Deserialize)]
pub struct DebugBreakpoint {
    pub path: String,
    /// From 1.
    pub line: u32,
    pub condition: Option<String>,
}

/// What an agent asks of a debug session that the user has started.
#[napi(object)]
#[derive(Deserialize)]
pub struct DebugAction {
    pub key: String,
    #[napi(ts_type = "'break' | 'clear' | 'continue' | 'next' | 'step_in' | 'step_out' | 'pause'")]
    pub action: String,
    pub breakpoints: Vec<DebugBreakpoint>,
    /// How long to wait for a stop, in milliseconds.
    pub timeout: u32,
}

#[napi(object)]
pub struct DebugEvaluation {
    pub value: Option<String>,
    pub error: Option<String>,
    pub output: String,
    /// Innermost first. Empty unless it is paused.
    pub stack: Vec<Frame>,
    /// The frame that ran the code, unless that is the innermost.
    pub frame: Option<Frame>,
    pub variables: Vec<Variable>,
}

#[napi(object)]
#[derive(Serialize)]
pub struct Frame {
    pub name: String,
    pub path: Option<String>,
    /// From 1.
    pub line: u32,
}

#[napi(object)]
#[derive(Serialize)]
pub struct Variable {
    pub scope: String,
    pub name: String,
    pub value: String,
}

/// What the editor can be asked.
#[napi(object, object_to_js = false)]
pub struct LanguageFeatures {
    #[napi(ts_type = "(place: Place) => Promise<Place[]>")]
    pub references: Callback<Place, Promise<Vec<Place>>>,
    #[napi(ts_type = "() => Promise<Diagnostic[]>")]
    pub diagnostics: Callback<(), Promise<Vec<Diagnostic>>>,
    #[napi(ts_type = "() => Promise<Selection | undefined>")]
    pub selection: Callback<(), Promise<Option<Selection>>>,
    #[napi(ts_type = "(request: DebugRequest) => Promise<DebugEvaluation>")]
    pub evaluate: Callback<DebugRequest, Promise<DebugEvaluation>>,
    #[napi(ts_type = "(action: DebugAction) => Promise<'running' | 'paused' | 'ended'>")]
    pub steer_debugger: Callback<DebugAction, Promise<String>>,
    #[napi(ts_type = "(address: DebuggerAddress) => Promise<boolean>")]
    pub show_debugger: Callback<DebuggerAddress, Promise<bool>>,
}

pub(crate) struct HostEditor {
    pub workspace: Workspace,
    pub features: LanguageFeatures,
    pub debug_sessions: watch::Receiver<Vec<windows::DebugSession>>,
}

impl HostEditor {
    async fn answer(&self, name: &str, params: Value) -> napi::Result<Value> {
        match name {
            "references" => {
                let found =
                    self.features.references.call_async(serde_json::from_value(params)?).await?.await?;
                Ok(json!({"locations": self.in_workspace(found, |place| place)}))
            }
            "diagnostics" => {
                let found = self.features.diagnostics.call_async(()).await?.await?;
                Ok(json!({"diagnostics": self.in_workspace(found, |diagnostic| &mut diagnostic.place)}))
            }
            "selection" => {
                let found = Vec::from_iter(self.features.selection.call_async(()).await?.await?);
                Ok(json!({"selection": self.in_workspace(found, |selection| &mut selection.place).pop()}))
            }
            "evaluate" => {
                let found = self.features.evaluate.call_async(serde_json::from_value(params)?).await?.await?;
                Ok(self.evaluation(found))
            }
            "steerDebugger" => Ok(self
                .features
                .steer_debugger
                .call_async(serde_json::from_value(params)?)
                .await?
                .await?
                .into()),
            "showDebugger" => Ok(self
                .features
                .show_debugger
                .call_async(serde_json::from_value(params)?)
                .await?
                .await?
                .into()),
            _ => Err(napi::Error::from_reason(format!("the editor has no `{name}`"))),
        }
    }

    /// In the shape that every session gives.
    fn evaluation(
        &self,
        DebugEvaluation { value, error, output, mut stack, mut frame, variables }: DebugEvaluation,
    ) -> Value {
        for path in stack.iter_mut().chain(&mut frame).filter_map(|frame| frame.path.as_mut()) {
            let located = self.workspace.locate(path).unwrap_or_default();
            if let Ok(inside) = Path::new(&located).strip_prefix(self.workspace.root()) {
                *path = inside.to_string_lossy().replace('\\', "/");
            }
        }
        let error = error.map(|message| json!({"code": "SCRIPT_ERROR", "message": message}));
        let mut evaluation =
            json!({"output": output, "error": error, "stack": stack, "frame": frame, "variables": variables});
        value.into_iter().for_each(|value| evaluation["value"] = value.into());
        evaluation
    }

    fn in_workspace<T>(&self, mut items: Vec<T>, place: fn(&mut T) -> &mut Place) -> Vec<T> {
        items.retain_mut(|item| {
            let path = &mut place(item).path;
            self.workspace.locate(path).map(|located| *path = located).is_some()
        });
        items
    }
}

impl Editor for HostEditor {
    fn debug_sessions(&self) -> watch::Receiver<Vec<windows::DebugSession>> {
        self.debug_sessions.clone()
    }

    fn request(&self, name: &str, params: Value) -> EditorReply<'_> {
        let name = name.to_owned();
        Box::pin(async move { self.answer(&name, params).await.map_err(|error| error.reason.clone()) })
    }
}
