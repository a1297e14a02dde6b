//! Prompts that teach code mode, with scripts for the tools that are really connected.

use patchbay_config::policy::OWN_SERVER;
use patchbay_hub::registry::{RegisteredTool, Registry};
use patchbay_protocol::wire::{Object, Raw, RpcError, raw};
use patchbay_upstream::tool::dereference;
use rmcp::model::ErrorCode;
use serde_json::{Map, Value, json};

use crate::declarations::{literal, path, signatures};

const MAX_DEPTH: usize = 6;
const BATCH_SIZE: usize = 3;

pub(crate) struct Prompt {
    pub name: &'static str,
    description: &'static str,
    /// A script from calls such as `mcp.a.b({})`, of which there is at least one.
    script: fn(&[String]) -> String,
}

pub(crate) static PROMPTS: [Prompt; 3] = [
    Prompt {
        name: "mcp-tool-example",
        description: "A script that calls one tool",
        script: |calls| {
            format!(
                "try {{\n  return await {};\n}} catch (error: any) {{\n  return {{ failed: error.code, why: error.message }};\n}}",
                calls[0]
            )
        },
    },
    Prompt {
        name: "async-handler",
        description: "A script that handles a call's failure by its code",
        script: |calls| {
            format!(
                "async function attempt<T>(call: Promise<T>) {{\n  \
                 try {{\n    return {{ value: await call }};\n  \
                 }} catch (error: any) {{\n    \
                 if (error.code === \"DENIED\") throw error;\n    \
                 return {{ failed: error.code, why: error.message, fixes: error.suggestedFixes }};\n  }}\n}}\n\n\
                 return await attempt({});",
                calls[0]
            )
        },
    },
    Prompt {
        name: "mcp-batch-operations",
        description: "A script that makes several calls at once, and keeps those that succeed",
        script: |calls| {
            let list: String = calls.iter().map(|call| format!("  {call},\n")).collect();
            format!(
                "const results = await Promise.allSettled([\n{list}]);\n\
                 return results.map((it) => (it.status === \"fulfilled\" ? it.value : {{ failed: it.reason.code }}));"
            )
        },
    },
];

impl Prompt {
    pub fn named(name: &str) -> Option<&'static Self> {
        PROMPTS.iter().find(|prompt| prompt.name == name)
    }

    pub fn listing(&self) -> Object {
        let tool =
            json!({"name": "tool", "description": "The tool to use. By default, one of Patchbay's own."});
        Object::default()
            .with("name", self.name)
            .with("description", self.description)
            .with("arguments", &[tool])
    }

    pub fn get(&self, registry: &Registry, arguments: &Object) -> Result<Raw, RpcError> {
        let named = arguments.get::<String>("tool").filter(|name| !name.is_empty());
        let named =
            named.map(|name| registry.find(&name).ok_or_else(|| registry.unknown_tool(&name))).transpose()?;
        let mut readers: Vec<_> = registry.allowed().filter(|registered| registered.tool.read_only).collect();
        // Made-up arguments may well fail, and even to read from another server may show a secret.
        readers.sort_by_cached_key(|registered| {
            (
                registered.server() != OWN_SERVER,
                registered.tool.name != "status",
                sample_arguments(registered) != json!({}),
            )
        });
        let count = if self.name == "mcp-batch-operations" { BATCH_SIZE } else { 1 };
        let offers: Vec<_> = named.into_iter().chain(readers).take(count).collect();
        if offers.is_empty() {
            return Err(RpcError::new(
                ErrorCode::INVALID_PARAMS,
                "policy allows no tool that only reads; name one as `tool`",
            ));
        }
        let calls: Vec<_> = offers
            .iter()
            .map(|registered| format!("{}({})", path(registered), literal(&sample_arguments(registered))))
            .collect();
        let mut others: Vec<_> =
            registry.allowed().filter(|registered| registered.server() != OWN_SERVER).collect();
        others.dedup_by_key(|registered| registered.server().to_owned());
        others.retain(|other| offers.iter().all(|registered| registered.server() != other.server()));
        let (signatures, types) = signatures(offers.into_iter().chain(others));
        let text = format!(
            "{}. Adapt it to the task, and run it with `execute_code`.\n\n```ts\n{}\n```\n\nIts tools, and one of each other server:\n\n{}",
            self.description,
            (self.script)(&calls),
            [signatures, types].concat().join("\n")
        );
        Ok(raw(
            &json!({"description": self.description, "messages": [{"role": "user", "content": {"type": "text", "text": text}}]}),
        ))
    }
}

fn sample_arguments(registered: &RegisteredTool) -> Value {
    let schema = registered.tool.input_schema();
    sample(&schema, &schema, 0)
}

/// The least that a schema asks for.
fn sample(schema: &Value, root: &Value, depth: usize) -> Value {
    let schema = dereference(schema, root);
    let given = [&schema["const"], &schema["enum"][0], &schema["default"], &schema["examples"][0]];
    if let Some(given) = given.into_iter().find(|it| !it.is_null()) {
        return given.clone();
    }
    let within = |schema| sample(schema, root, depth + 1);
    let branch = ["anyOf", "oneOf", "allOf"].into_iter().find_map(|keyword| schema[keyword].get(0));
    match (schema["type"].as_str().or(schema["type"][0].as_str()), branch) {
        _ if depth > MAX_DEPTH => Value::Null,
        (None, Some(branch)) => within(branch),
        (Some("number" | "integer"), _) => schema.get("minimum").cloned().unwrap_or(json!(1)),
        (Some("boolean"), _) => false.into(),
        (Some("null"), _) => Value::Null,
        (Some("array"), _) => {
            let item = |at| {
                within(schema["prefixItems"].get(at).or(schema["items"].get(at)).unwrap_or(&schema["items"]))
            };
            (0..schema["minItems"].as_u64().unwrap_or(0).min(8) as usize).map(item).collect()
        }
        (kind, _) if kind == Some("object") || schema["properties"].is_object() => {
            let required = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
            required
                .map(|name| (name.to_owned(), within(&schema["properties"][name])))
                .collect::<Map<_, _>>()
                .into()
        }
        _ => "example".into(),
    }
}
