//! An entry's `oauth`.

use serde_json::{Map, Value};

use super::Translation;

/// The path of Patchbay's redirect address. Its host and port can be chosen.
const CALLBACK_PATH: &str = "callback";

pub(super) fn keep_known_fields(oauth: Value, kept: &mut Translation) {
    let Value::Object(fields) = oauth else { return kept.dropped.push("oauth".into()) };
    let mut known = Map::new();
    let mut has_other_path = false;
    for (key, value) in fields {
        match (key.as_str(), &value) {
            (_, Value::Null) => {}
            ("scopes", Value::String(scopes)) => {
                known.insert(key, scopes.split_whitespace().collect());
            }
            ("clientId" | "clientSecret" | "clientMetadataUrl" | "scopes" | "grant", _)
            | ("callbackPort" | "redirectHost", _) => {
                known.insert(key, value);
            }
            ("redirectUri", Value::String(address)) => {
                let Some(redirect) = LoopbackAddress::parse(address) else {
                    kept.dropped.push(format!("oauth.{key}"));
                    continue;
                };
                if redirect.host == "localhost" {
                    known.insert("redirectHost".into(), redirect.host.into());
                }
                if let Some(port) = redirect.port {
                    known.insert("callbackPort".into(), port.into());
                }
                has_other_path = redirect.path != CALLBACK_PATH;
            }
            _ => kept.dropped.push(format!("oauth.{key}")),
        }
    }
    // A client that was registered by hand allows only the agent's address, which may be another.
    let has_same_address = known.contains_key("callbackPort") && !has_other_path;
    if known.contains_key("clientId") && !known.contains_key("grant") && !has_same_address {
        let host = known.get("redirectHost").and_then(Value::as_str).unwrap_or("127.0.0.1");
        let (port, advice) = match known.get("callbackPort") {
            Some(port) => (port.to_string(), ""),
            None => ("PORT".into(), ", on any port unless you set `oauth.callbackPort`"),
        };
        kept.notes.push(format!("its OAuth client must allow http://{host}:{port}/{CALLBACK_PATH}{advice}"));
    }
    if !known.is_empty() {
        kept.entry["oauth"] = known.into();
    }
}

struct LoopbackAddress<'a> {
    host: &'a str,
    port: Option<u16>,
    path: &'a str,
}

impl<'a> LoopbackAddress<'a> {
    /// Some agents leave out the scheme and the path, as in `127.0.0.1:7778`.
    fn parse(address: &'a str) -> Option<Self> {
        let address = address.strip_prefix("http://").unwrap_or(address);
        let (authority, path) = address.split_once('/').unwrap_or((address, ""));
        let (host, port) = match authority.split_once(':') {
            Some((host, port)) => (host, Some(port.parse().ok()?)),
            None => (authority, None),
        };
        matches!(host, "localhost" | "127.0.0.1").then_some(Self { host, port, path })
    }
}
