//! MCP's own HTTP headers.

use axum::http::HeaderMap;
use base64::prelude::{BASE64_STANDARD, Engine};
use patchbay_protocol::{
    mcp::{
        header::{METHOD, NAME, REVISION},
        meta, subject_of,
    },
    wire::{Request, RpcError},
};
use rmcp::model::ErrorCode;

pub(super) fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

/// A stateless request repeats parts of its body in headers, and the two must agree.
pub(super) fn check_mirrors(headers: &HeaderMap, request: &Request) -> Result<(), RpcError> {
    let name = subject_of(&request.method, &request.params);
    let revision = request.params.meta().get(meta::VERSION);
    for (header, in_body) in [(REVISION, revision), (METHOD, Some(request.method.clone())), (NAME, name)] {
        if in_body.is_some() && text(headers, header).and_then(decode) != in_body {
            let message = format!("the header `{header}` is missing, or differs from the body");
            return Err(RpcError::new(ErrorCode::HEADER_MISMATCH, message));
        }
    }
    Ok(())
}

/// A value that is not plain ASCII travels as `=?base64?…?=`.
fn decode(value: &str) -> Option<String> {
    match value.strip_prefix("=?base64?").and_then(|rest| rest.strip_suffix("?=")) {
        Some(encoded) => String::from_utf8(BASE64_STANDARD.decode(encoded).ok()?).ok(),
        None => Some(value.to_owned()),
    }
}
