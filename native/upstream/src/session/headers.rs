//! The parts of a stateless request that HTTP repeats in headers.

use base64::prelude::{BASE64_STANDARD, Engine};
use patchbay_protocol::mcp::{STATELESS_REVISION, header, subject_of};
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};

use super::Outgoing;

pub(super) fn mirroring(request: &Outgoing) -> HeaderMap {
    let subject = subject_of(request.method, &request.params);
    let standard = [(header::REVISION, STATELESS_REVISION), (header::METHOD, request.method)];
    let custom = request.mirrored.iter().map(|(name, value)| (name.as_str(), value.as_str()));
    let all = standard.into_iter().chain(subject.as_deref().map(|name| (header::NAME, name))).chain(custom);
    all.filter_map(|(name, value)| Some((HeaderName::try_from(name).ok()?, encode(value)?))).collect()
}

/// A value that is not plain ASCII travels as `=?base64?…?=`.
fn encode(value: &str) -> Option<HeaderValue> {
    let is_plain = value.bytes().all(|byte| matches!(byte, b' '..=b'~'))
        && value.trim() == value
        && !(value.starts_with("=?base64?") && value.ends_with("?="));
    let encoded =
        if is_plain { value.into() } else { format!("=?base64?{}?=", BASE64_STANDARD.encode(value)) };
    HeaderValue::try_from(encoded).ok()
}
