//! The JSON Schema of both config files, by which editors complete and check them.

use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use super::file::FORMAT;
use crate::{entry::Entry, policy::Rule, test_commands::TestEntry};

pub fn config_schema() -> Value {
    let mut types =
        SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true).into_generator();
    let servers = json!({
        "description": "The MCP servers to mount, by name.",
        "type": "object",
        "additionalProperties": types.subschema_for::<Entry>(),
    });
    let toolset = json!({"enum": ["core", "admin", "browse", "all"]});
    json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "Patchbay configuration",
        "type": "object",
        "allowTrailingCommas": true,
        "properties": {
            "$schema": {"type": "string"},
            "version": {"description": "The format of this file.", "const": FORMAT},
            "toolsets": {
                "description": "Which of Patchbay's own tools are listed. The others can still be called.",
                "anyOf": [{"type": "array", "items": toolset}, toolset],
                "default": ["core"],
            },
            "readOnly": {"description": "Deny every tool that does not say that it only reads.", "type": "boolean"},
            "policy": {
                "description": "A rule for a server, a tool, a prefix that ends in *, or host: code outside the sandbox.",
                "type": "object",
                "additionalProperties": types.subschema_for::<Rule>(),
            },
            "auditText": {
                "description": "Keep the text of calls in the audit log, in place of its length and hash. Only in your own config.",
                "type": "boolean",
            },
            "tests": {
                "description": "The command that runs a folder's tests, by the folder's path. The root is \".\".",
                "type": "object",
                "additionalProperties": {"anyOf": [{"type": "string"}, types.subschema_for::<TestEntry>()]},
            },
            "mcpServers": servers,
            "servers": servers,
        },
        "additionalProperties": false,
    })
}
