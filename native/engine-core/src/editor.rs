//! Questions for the hub, most of which it passes on to the window that owns the workspace.

use std::{path::PathBuf, time::Duration};

use patchbay_index::query::EditorPosition;
use patchbay_process::Environment;
use patchbay_tool::{
    Caller, ErrorCode, Failure,
    edits::UNSAVED_FILES,
    execution::{CANCEL_REASON, ENVIRONMENT},
};
use rmcp::{
    Peer, RoleServer,
    model::{ClientResult, CustomRequest, ServerRequest},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

/// A language server that is still loading must not hold up an answer that is ready.
const DEADLINE: Duration = Duration::from_secs(3);
/// The hub may first have to run the login shell.
const SHELL_DEADLINE: Duration = Duration::from_secs(15);

#[derive(Clone, Copy)]
pub struct Editor<'a>(pub &'a Peer<RoleServer>);

#[derive(Clone, Deserialize)]
pub struct Place {
    path: PathBuf,
    line: u32,
    column: u32,
}

impl From<Place> for EditorPosition {
    fn from(Place { path, line, column }: Place) -> Self {
        Self { path, line, column }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Clone, Deserialize)]
pub struct Diagnostic {
    #[serde(flatten)]
    pub place: Place,
    pub severity: Severity,
    pub message: String,
    pub source: Option<String>,
    pub code: Option<Value>,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Selection {
    pub place: Place,
    pub end_line: u32,
    pub text: String,
}

impl Editor<'_> {
    /// `None` with no editor, or when it is too slow.
    async fn ask<T: DeserializeOwned>(self, method: &str, params: Value, field: &str) -> Option<T> {
        let request = ServerRequest::CustomRequest(CustomRequest::new(method, Some(params)));
        let deadline = if method == ENVIRONMENT { SHELL_DEADLINE } else { DEADLINE };
        match tokio::time::timeout(deadline, self.0.send_request(request)).await.ok()?.ok()? {
            ClientResult::CustomResult(mut result) => {
                serde_json::from_value(result.0.get_mut(field)?.take()).ok()
            }
            _ => None,
        }
    }

    pub async fn references(self, of: &EditorPosition) -> Option<Vec<EditorPosition>> {
        let params = json!({"path": of.path.to_string_lossy(), "line": of.line, "column": of.column});
        let places: Vec<Place> = self.ask("patchbay/editor/references", params, "locations").await?;
        Some(places.into_iter().map(Into::into).collect())
    }

    /// The outer `None` is no editor, and the inner no file in it.
    pub async fn selection(self) -> Option<Option<Selection>> {
        self.ask("patchbay/editor/selection", json!({}), "selection").await
    }

    /// The login profile's variables with the caller's on top. The engine itself has neither.
    pub async fn environment(self, caller: &Caller) -> Environment {
        match self.ask::<Vec<(String, String)>>(ENVIRONMENT, json!({"caller": caller.id}), "variables").await
        {
            Some(variables) => {
                variables.into_iter().map(|(name, value)| (name.into(), value.into())).collect()
            }
            None => std::env::vars_os().collect(),
        }
    }

    /// Why the caller last cancelled a call, which is empty if it did not say. `None` if it has left.
    pub async fn cancel_reason(self, caller: &Caller) -> Option<String> {
        self.ask(CANCEL_REASON, json!({"caller": caller.id}), "reason").await
    }

    /// The files with unsaved changes in any window, also one that is not connected to the hub.
    pub async fn unsaved_files(self) -> Result<Vec<String>, Failure> {
        self.ask(UNSAVED_FILES, json!({}), "files").await.ok_or_else(|| {
            Failure::new(ErrorCode::ServerUnavailable, "the hub did not say which files have unsaved changes")
                .fix("nothing was changed; try again")
        })
    }

    pub async fn diagnostics(self) -> Option<Vec<Diagnostic>> {
        self.ask("patchbay/editor/diagnostics", json!({}), "diagnostics").await
    }
}
