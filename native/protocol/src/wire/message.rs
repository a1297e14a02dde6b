//! The envelope of a JSON-RPC message.

use std::fmt;

use indexmap::IndexMap;
use rmcp::model::{ErrorCode, ErrorData};
use serde::{Deserialize, Deserializer, Serialize, de::DeserializeOwned};
use serde_json::{error::Category, value::RawValue};

use super::from_json;

/// JSON that is carried but not interpreted.
pub type Raw = Box<RawValue>;

/// A request's result or error.
pub type Outcome = Result<Raw, RpcError>;

pub fn raw(value: &(impl Serialize + ?Sized)) -> Raw {
    serde_json::value::to_raw_value(value).expect("Patchbay's own types serialize to JSON")
}

/// A request's id, as the JSON text that its sender wrote.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Id(String);

impl Id {
    pub fn from_raw(json: &RawValue) -> Option<Self> {
        let is_string_or_number = matches!(json.get().as_bytes().first(), Some(b'"' | b'-' | b'0'..=b'9'));
        is_string_or_number.then(|| Self(json.get().to_owned()))
    }

    pub fn to_raw(&self) -> Raw {
        RawValue::from_string(self.0.clone()).unwrap_or_default()
    }

    /// Some servers answer the id `3` with `"3"`.
    pub fn as_number(&self) -> Option<u64> {
        self.0.trim_matches('"').parse().ok()
    }
}

impl From<u64> for Id {
    fn from(number: u64) -> Self {
        Self(number.to_string())
    }
}

impl From<&str> for Id {
    fn from(text: &str) -> Self {
        Self(raw(text).get().to_owned())
    }
}

/// A JSON object opened one level deep, so that a field can change and the rest pass untouched.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Object(IndexMap<String, Raw>);

impl Object {
    pub fn parse(json: &RawValue) -> Option<Self> {
        from_json(json.get()).ok()
    }

    pub fn decode<T: DeserializeOwned>(&self) -> Option<T> {
        from_json(raw(self).get()).ok()
    }

    pub fn get_raw(&self, key: &str) -> Option<&RawValue> {
        self.0.get(key).map(AsRef::as_ref)
    }

    /// The field, if it is there and has that type.
    pub fn get<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        from_json(self.get_raw(key)?.get()).ok()
    }

    pub fn set(&mut self, key: &str, value: &(impl Serialize + ?Sized)) {
        self.0.insert(key.to_owned(), raw(value));
    }

    pub fn with(mut self, key: &str, value: &(impl Serialize + ?Sized)) -> Self {
        self.set(key, value);
        self
    }

    pub fn remove(&mut self, key: &str) -> Option<Raw> {
        self.0.shift_remove(key)
    }

    pub fn fields(&self) -> impl Iterator<Item = (&str, &RawValue)> {
        self.0.iter().map(|(key, value)| (key.as_str(), value.as_ref()))
    }

    pub fn retain(&mut self, keep: impl Fn(&str) -> bool) {
        self.0.retain(|key, _| keep(key));
    }

    pub fn meta(&self) -> Self {
        self.get("_meta").unwrap_or_default()
    }

    /// Replaces `_meta`, leaving it out if it is empty.
    pub fn set_meta(&mut self, meta: &Self) {
        if meta.0.is_empty() {
            self.remove("_meta");
        } else {
            self.set("_meta", meta);
        }
    }
}

/// The `error` member of a response.
#[derive(Clone, Debug)]
pub struct RpcError(Raw);

impl RpcError {
    pub fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        ErrorData::new(code, message.into(), None).into()
    }

    pub fn invalid_params(message: impl Into<String>) -> Self {
        Self::new(ErrorCode::INVALID_PARAMS, message)
    }

    pub fn method_not_found(method: &str) -> Self {
        Self::new(ErrorCode::METHOD_NOT_FOUND, format!("unknown method `{method:.100}`"))
    }

    pub fn code(&self) -> Option<ErrorCode> {
        Object::parse(&self.0)?.get("code")
    }

    pub fn data(&self) -> Object {
        Object::parse(&self.0).and_then(|error| error.get("data")).unwrap_or_default()
    }

    pub fn with_code(self, code: ErrorCode) -> Self {
        Self(raw(&Object::parse(&self.0).unwrap_or_default().with("code", &code)))
    }
}

impl From<ErrorData> for RpcError {
    fn from(error: ErrorData) -> Self {
        Self(raw(&error))
    }
}

impl fmt::Display for RpcError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let message: Option<String> = Object::parse(&self.0).and_then(|error| error.get("message"));
        f.write_str(message.as_deref().unwrap_or(self.0.get()))
    }
}

#[derive(Clone, Debug)]
pub struct Request {
    pub id: Id,
    pub method: String,
    pub params: Object,
}

#[derive(Clone, Debug)]
pub struct Notification {
    pub method: String,
    pub params: Object,
}

#[derive(Debug)]
pub struct Response {
    /// `None` answers a message whose id could not be read.
    pub id: Option<Id>,
    pub outcome: Outcome,
}

#[derive(Debug)]
pub enum Message {
    Request(Request),
    Notification(Notification),
    Response(Response),
}

#[derive(Serialize, Deserialize)]
struct Envelope<'a, P> {
    #[serde(skip_deserializing)]
    jsonrpc: &'static str,
    #[serde(borrow, default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    id: Option<&'a RawValue>,
    #[serde(borrow, skip_serializing_if = "Option::is_none")]
    method: Option<&'a RawValue>,
    #[serde(skip_serializing_if = "Option::is_none")]
    params: Option<P>,
    #[serde(borrow, default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    result: Option<&'a RawValue>,
    #[serde(borrow, skip_serializing_if = "Option::is_none")]
    error: Option<&'a RawValue>,
}

/// Tells `null` from a member that is left out.
fn present<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<&'de RawValue>, D::Error> {
    Deserialize::deserialize(deserializer).map(Some)
}

impl Envelope<'_, &Object> {
    const EMPTY: Self =
        Self { jsonrpc: "2.0", id: None, method: None, params: None, result: None, error: None };

    fn line(self) -> String {
        let line = serde_json::to_string(&self).expect("an envelope is JSON");
        // Raw JSON from an HTTP body may be indented. Outside strings a line break is only space.
        match memchr::memchr2(b'\n', b'\r', line.as_bytes()) {
            Some(_) => line.replace(['\n', '\r'], " "),
            None => line,
        }
    }
}

impl Message {
    /// Reads one message, or gives the response that says why it is none.
    pub fn parse(bytes: &[u8]) -> Result<Self, Response> {
        let bytes = bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(bytes).trim_ascii_start();
        let refuse = |id, code, message: &str| Response { id, outcome: Err(RpcError::new(code, message)) };
        let invalid = |id, message| refuse(id, ErrorCode::INVALID_REQUEST, message);
        if bytes.starts_with(b"[") {
            return Err(invalid(None, "batches are not supported; send one JSON object for each message"));
        }
        let envelope: Envelope<&RawValue> = serde_json::from_slice(bytes).map_err(|error| {
            let code = match error.classify() {
                Category::Data => ErrorCode::INVALID_REQUEST,
                _ => ErrorCode::PARSE_ERROR,
            };
            refuse(None, code, &format!("not a JSON-RPC message: {:.200}", error.to_string()))
        })?;
        let id = envelope.id.and_then(Id::from_raw);
        let Some(method) = envelope.method else {
            return match (envelope.error, envelope.result) {
                (Some(error), _) => {
                    Ok(Self::Response(Response { id, outcome: Err(RpcError(error.to_owned())) }))
                }
                (None, Some(result)) => Ok(Self::Response(Response { id, outcome: Ok(result.to_owned()) })),
                (None, None) => Err(invalid(id, "a message needs `method`, `result` or `error`")),
            };
        };
        let Ok(method) = serde_json::from_str(method.get()) else {
            return Err(invalid(id, "`method` must be a string"));
        };
        let Some(params) = envelope.params.map_or(Some(Object::default()), Object::parse) else {
            return Err(refuse(id, ErrorCode::INVALID_PARAMS, "`params` must be an object"));
        };
        match (id, envelope.id) {
            (Some(id), _) => Ok(Self::Request(Request { id, method, params })),
            (None, None) => Ok(Self::Notification(Notification { method, params })),
            (None, Some(_)) => Err(invalid(None, "`id` must be a string or a number")),
        }
    }
}

impl Request {
    pub fn line(&self) -> String {
        let id = self.id.to_raw();
        let method = raw(&self.method);
        Envelope { id: Some(&id), method: Some(&method), params: Some(&self.params), ..Envelope::EMPTY }
            .line()
    }
}

impl Notification {
    pub fn new(method: &str, params: &impl Serialize) -> Self {
        Self { method: method.to_owned(), params: Object::parse(&raw(params)).unwrap_or_default() }
    }

    pub fn line(&self) -> String {
        let method = raw(&self.method);
        Envelope { method: Some(&method), params: Some(&self.params), ..Envelope::EMPTY }.line()
    }
}

impl Response {
    pub fn to(id: Id, outcome: Outcome) -> Self {
        Self { id: Some(id), outcome }
    }

    pub fn line(&self) -> String {
        let id = self.id.as_ref().map(Id::to_raw).unwrap_or_default();
        let result = self.outcome.as_deref().ok();
        let error = self.outcome.as_ref().err().map(|error| error.0.as_ref());
        Envelope { id: Some(&id), result, error, ..Envelope::EMPTY }.line()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_payload_passes_byte_for_byte() {
        let line = r#"{"jsonrpc":"2.0","id":"a","result":{"z":1e400,"a":123456789012345678901234567890}}"#;
        let Ok(Message::Response(response)) = Message::parse(line.as_bytes()) else { panic!() };
        assert_eq!(response.line(), line);
    }

    #[test]
    fn an_indented_request_becomes_one_line() {
        let body = "{\"id\":1,\"method\":\"m\",\"params\":{\"a\":[\r\n1]}}";
        let Ok(Message::Request(request)) = Message::parse(body.as_bytes()) else { panic!() };
        assert_eq!(request.line(), r#"{"jsonrpc":"2.0","id":1,"method":"m","params":{"a":[  1]}}"#);
    }

    #[test]
    fn a_bad_message_is_answered_with_its_id_where_there_is_one() {
        for (line, id, code) in [
            ("hello", None, ErrorCode::PARSE_ERROR),
            ("[]", None, ErrorCode::INVALID_REQUEST),
            ("7", None, ErrorCode::INVALID_REQUEST),
            (r#"{"id":null,"method":"ping"}"#, None, ErrorCode::INVALID_REQUEST),
            (r#"{"id":1}"#, Some(1), ErrorCode::INVALID_REQUEST),
            (r#"{"id":1,"method":2}"#, Some(1), ErrorCode::INVALID_REQUEST),
            (r#"{"id":1,"method":"ping","params":[]}"#, Some(1), ErrorCode::INVALID_PARAMS),
        ] {
            let response = Message::parse(line.as_bytes()).unwrap_err();
            assert_eq!((response.id, response.outcome.unwrap_err().code()), (id.map(Id::from), Some(code)));
        }
    }

    #[test]
    fn any_damaged_line_is_read_or_answered_with_valid_json() {
        let valid = br#"{"jsonrpc":"2.0","id":"x","method":"tools/call","params":{"name":"a","n":[1,{}]}}"#;
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..20_000 {
            let mut bytes = valid.to_vec();
            for _ in 0..random.usize(1..4) {
                bytes[random.usize(..valid.len())] = random.u8(..);
            }
            let line = match Message::parse(&bytes) {
                Ok(Message::Request(request)) => request.line(),
                Ok(Message::Notification(notification)) => notification.line(),
                Ok(Message::Response(response)) | Err(response) => response.line(),
            };
            assert!(!line.contains('\n') && Message::parse(line.as_bytes()).is_ok(), "{line}");
        }
    }
}
