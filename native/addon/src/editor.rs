//! The engine's questions for the editor, carried to JavaScript and back.

use std::pin::Pin;

use napi::bindgen_prelude::Promise;
use napi_derive::napi;
use patchbay_hub::{Editor, Workspace};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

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

/// What the editor can be asked.
#[napi(object, object_to_js = false)]
pub struct LanguageFeatures {
    #[napi(ts_type = "(place: Place) => Promise<Place[]>")]
    pub references: Callback<Place, Promise<Vec<Place>>>,
    #[napi(ts_type = "() => Promise<Diagnostic[]>")]
    pub diagnostics: Callback<(), Promise<Vec<Diagnostic>>>,
}

pub(crate) struct HostEditor {
    pub workspace: Workspace,
    pub features: LanguageFeatures,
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
            _ => Err(napi::Error::from_reason(format!("the editor has no `{name}`"))),
        }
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
    fn request(
        &self,
        name: &str,
        params: Value,
    ) -> Pin<Box<dyn Future<Output = Result<Value, String>> + Send + '_>> {
        let name = name.to_owned();
        Box::pin(async move { self.answer(&name, params).await.map_err(|error| error.reason.clone()) })
    }
}
