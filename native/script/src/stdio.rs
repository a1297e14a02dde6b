//! As much of MCP as a child with a tool or two needs. It blocks, since its work does too.

use std::{
    fmt::Display,
    io::{self, Write},
};

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{json, value::RawValue};

/// A message from the hub.
#[derive(Deserialize)]
pub struct Message {
    pub id: Option<u64>,
    method: Option<String>,
    params: Option<Box<RawValue>>,
    pub result: Option<Box<RawValue>>,
}

impl Message {
    pub fn parse(line: &str) -> Option<Self> {
        serde_json::from_str(line).ok()
    }

    /// Whether it is a call of this tool.
    pub fn calls(&self, tool: &str) -> bool {
        #[derive(Deserialize)]
        struct Named<'a> {
            name: &'a str,
        }
        let params = self.params.as_ref().map_or("", |params| params.get());
        serde_json::from_str::<Named>(params).is_ok_and(|named| named.name == tool)
    }

    /// Answers a request, with what `tool` makes of its arguments if it is a call.
    pub fn answer<A: DeserializeOwned, R: Serialize>(
        self,
        tool: impl FnOnce(A) -> io::Result<R>,
    ) -> io::Result<()> {
        #[derive(Deserialize)]
        struct Call<A> {
            arguments: A,
        }
        let (Some(id), Some(method)) = (self.id, self.method) else { return Ok(()) };
        let result = match (method.as_str(), self.params) {
            ("tools/call", Some(params)) => {
                let Call { arguments } = serde_json::from_str(params.get())?;
                json!({"content": [], "structuredContent": tool(arguments)?})
            }
            ("initialize", _) => json!({
                "protocolVersion": "2025-11-25",
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "patchbay-script", "version": env!("CARGO_PKG_VERSION")},
            }),
            _ => json!({}),
        };
        send(json!({"jsonrpc": "2.0", "id": id, "result": result}))
    }
}

pub fn request(id: u64, method: &str, params: &impl Serialize) -> io::Result<()> {
    let params = serde_json::to_string(params)?;
    send(format_args!(r#"{{"jsonrpc":"2.0","id":{id},"method":{},"params":{params}}}"#, json!(method)))
}

fn send(message: impl Display) -> io::Result<()> {
    io::stdout().write_all(format!("{message}\n").as_bytes())
}
