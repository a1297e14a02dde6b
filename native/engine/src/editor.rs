//! Questions for the window that owns the workspace, which the hub passes on.

use std::path::PathBuf;
use std::time::Duration;

use patchbay_index::query::EditorPosition;
use rmcp::model::{ClientResult, CustomRequest, ServerRequest};
use rmcp::{Peer, RoleServer};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

/// A language server that is still loading must not hold up an answer that is ready.
const DEADLINE: Duration = Duration::from_secs(3);

#[derive(Clone, Copy)]
pub struct Editor<'a>(pub &'a Peer<RoleServer>);

#[derive(Deserialize)]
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

#[derive(Deserialize)]
pub struct Diagnostic {
    #[serde(flatten)]
    pub place: Place,
    pub severity: crate::tools::Severity,
    pub message: String,
    pub source: Option<String>,
    pub code: Option<Value>,
}

impl Editor<'_> {
    /// `None` with no editor, or when it is too slow.
    async fn ask<T: DeserializeOwned>(self, method: &str, params: Value, field: &str) -> Option<T> {
        let request = ServerRequest::CustomRequest(CustomRequest::new(method, Some(params)));
        match tokio::time::timeout(DEADLINE, self.0.send_request(request)).await.ok()?.ok()? {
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

    pub async fn diagnostics(self) -> Option<Vec<Diagnostic>> {
        self.ask("patchbay/editor/diagnostics", json!({}), "diagnostics").await
    }
}
