//! Resources: the text of two tools and the editor's selection, under addresses that can be mentioned.

use patchbay_engine_core::{denials, editor::Selection};
use percent_encoding::percent_decode_str;
use rmcp::ErrorData;
use rmcp::model::{ReadResourceResult, Resource, ResourceContents, ResourceTemplate};
use serde_json::json;

use crate::tools::{self, Context};

const ARCHITECTURE: &str = "patchbay://architecture";
const SYMBOL: &str = "patchbay://symbol/";
const SELECTION: &str = "patchbay://selection";
const MAX_SELECTED_CHARS: usize = 50_000;
const MIME_TYPE: &str = "text/plain";

pub fn listed() -> Vec<Resource> {
    let resource =
        |uri, name, about: &str| Resource::new(uri, name).with_description(about).with_mime_type(MIME_TYPE);
    vec![
        resource(
            ARCHITECTURE,
            "architecture",
            "The workspace's modules, their dependencies, cycles and entry points",
        ),
        resource(
            SELECTION,
            "selection",
            "What the user has selected in the editor, and the symbol that it is in",
        ),
    ]
}

/// Without an editor there is still an answer, since a client may read every listed resource.
async fn selection(context: Context<'_>) -> String {
    let Selection { place, end_line, text } = match context.editor.selection().await {
        Some(Some(selection)) => selection,
        Some(None) => return "Nothing in this workspace is selected in the editor.".into(),
        None => return "No editor window serves this workspace, so nothing is selected.".into(),
    };
    let heading = context.query(move |query| {
        let position = place.into();
        let Some(at) = query.location_of(&position) else { return Ok(String::new()) };
        if let Some(reason) = query.reason_against_reading(&at.file_id) {
            return Err(denials::refusal(&at.file_id, Some(reason)));
        }
        let lines = if end_line >= at.start_line {
            format!("-{}", end_line + 1)
        } else {
            format!(":{}", at.start_column)
        };
        let around = query.symbol_around(&position).map(|def| format!(" in {}", query.qualified_name(def)));
        Ok(format!("{}:{}{lines}{}", at.file_id, at.start_line, around.unwrap_or_default()))
    });
    let heading = match heading.await {
        Ok(heading) => heading,
        Err(failure) => return format!("The selection cannot be shown: {}.", failure.message),
    };
    let text = if text.is_empty() { "(the cursor, with nothing selected)" } else { &text };
    let cut = if text.chars().count() > MAX_SELECTED_CHARS { "\n(cut short)" } else { "" };
    format!("{heading}\n{text:.MAX_SELECTED_CHARS$}{cut}")
}

pub fn templates() -> Vec<ResourceTemplate> {
    let description = "A function's source, or the outline of a class or file";
    vec![
        ResourceTemplate::new(format!("{SYMBOL}{{symbolId}}"), "symbol")
            .with_description(description)
            .with_mime_type(MIME_TYPE),
    ]
}

pub async fn read(uri: &str, context: Context<'_>) -> Result<ReadResourceResult, ErrorData> {
    let missing = |why: String| ErrorData::resource_not_found(why, Some(json!({"uri": uri})));
    let contents =
        |text| ReadResourceResult::new(vec![ResourceContents::text(text, uri).with_mime_type(MIME_TYPE)]);
    let (tool, arguments) = match uri.strip_prefix(SYMBOL) {
        Some(id) => ("get_symbol", json!({"symbolId": percent_decode_str(id).decode_utf8_lossy()})),
        None if uri == SELECTION => return Ok(contents(selection(context).await)),
        None if uri == ARCHITECTURE => ("get_architecture", json!({})),
        None => {
            return Err(missing(format!(
                "no resource `{uri}`; there are {ARCHITECTURE}, {SELECTION} and {SYMBOL}{{symbolId}}"
            )));
        }
    };
    let result = tools::call(tool, arguments.as_object().cloned(), context).await.unwrap_or_default();
    let text = result
        .content
        .first()
        .and_then(|block| block.as_text())
        .map(|block| block.text.clone())
        .unwrap_or_default();
    if result.is_error == Some(true) {
        return Err(missing(text));
    }
    Ok(contents(text))
}
