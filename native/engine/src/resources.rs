//! Resources: the text of two tools, under addresses that can be mentioned.

use percent_encoding::percent_decode_str;
use rmcp::ErrorData;
use rmcp::model::{ReadResourceResult, Resource, ResourceContents, ResourceTemplate};
use serde_json::json;

use crate::tools::{self, Context};

const ARCHITECTURE: &str = "patchbay://architecture";
const SYMBOL: &str = "patchbay://symbol/";
const MIME_TYPE: &str = "text/plain";

pub fn listed() -> Vec<Resource> {
    let description = "The workspace's modules, their dependencies, cycles and entry points";
    vec![Resource::new(ARCHITECTURE, "architecture").with_description(description).with_mime_type(MIME_TYPE)]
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
    let (tool, arguments) = match uri.strip_prefix(SYMBOL) {
        Some(id) => ("get_symbol", json!({"symbolId": percent_decode_str(id).decode_utf8_lossy()})),
        None if uri == ARCHITECTURE => ("get_architecture", json!({})),
        None => {
            return Err(missing(format!(
                "no resource `{uri}`; there are {ARCHITECTURE} and {SYMBOL}{{symbolId}}"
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
    Ok(ReadResourceResult::new(vec![ResourceContents::text(text, uri).with_mime_type(MIME_TYPE)]))
}
