//! A tool's declaration, derived from its Rust types.

use std::{fmt::Display, sync::Arc};

use rmcp::model::{self, CallToolResult, JsonObject, MetaObject, ToolAnnotations};
use schemars::{JsonSchema, Schema, generate::SchemaSettings, transform::RecursiveTransform};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use crate::{Format, respond};

/// The key in a tool's `_meta` that names its [`Toolset`].
pub const TOOLSET_KEY: &str = "patchbay/toolset";

/// The key in a tool's `_meta` that holds its other names.
pub const ALIASES_KEY: &str = "patchbay/aliases";

/// The key in a tool's `_meta` that holds its [`Tool::ACTS_AS`].
pub const ACTS_AS_KEY: &str = "patchbay/actsAs";

/// Has Claude Code give a tool to its model at the start, where it would otherwise show only the name.
const ALWAYS_LOAD_KEY: &str = "anthropic/alwaysLoad";

/// A group of tools that is listed or left out as one. Unlisted tools can still be called.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Toolset {
    /// What an agent needs for everyday work. Listed by default.
    Core,
    /// Looking after Patchbay itself.
    Admin,
    /// A class browser's view of the workspace.
    Browse,
}

/// What a call may do, from which a tool's annotations follow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Changes nothing, so the hub may repeat it after a crash.
    ReadOnly,
    /// Changes only state that Patchbay can rebuild, such as its cache.
    Maintenance,
    /// May change or delete the user's data.
    Destructive,
    /// Runs code, which may do anything.
    Unbounded,
}

/// A tool, which is the type of its arguments. Every tool also takes `format`.
///
/// Doc comments on the type's fields become the descriptions that a model reads in every
/// conversation, so keep them short. Those on types and enum variants are left out.
pub trait Tool: DeserializeOwned + JsonSchema {
    /// In snake case.
    const NAME: &str;
    /// Other names that call it. They are not listed.
    const ALIASES: &[&str] = &[];
    /// Written for a model, which reads it in every conversation.
    const DESCRIPTION: &str;
    /// Decides whether it is listed.
    const TOOLSET: Toolset = Toolset::Core;
    /// Decides its annotations.
    const EFFECT: Effect = Effect::ReadOnly;
    /// Whether it is one of the few that an agent should have at hand, even if it defers the others.
    const IS_FOREMOST: bool = false;
    /// An argument, and the tool that a call with that argument set to `true` counts as under policy.
    const ACTS_AS: Option<(&str, &str)> = None;
    /// Its `Display` text is what a model reads, and its JSON is what a script gets.
    type Answer: Serialize + Display + JsonSchema;

    /// Turns an answer into the call's result.
    fn render(answer: Self::Answer, format: Format) -> CallToolResult {
        respond(Ok(answer), format)
    }
}

/// The declaration of a tool, with the schemas of its arguments and of its answer.
pub fn declare<T: Tool>() -> model::Tool {
    let annotations = match T::EFFECT {
        Effect::ReadOnly => ToolAnnotations::new().read_only(true),
        Effect::Maintenance => ToolAnnotations::new().destructive(false).idempotent(true),
        Effect::Destructive | Effect::Unbounded => ToolAnnotations::new().destructive(true),
    };
    let mut tool = model::Tool::new(T::NAME, T::DESCRIPTION, input_schema::<T>());
    tool.output_schema = Some(Arc::new(output_schema::<T::Answer>()));
    tool.annotations = Some(annotations.open_world(T::EFFECT == Effect::Unbounded));
    let mut meta = JsonObject::from_iter([(TOOLSET_KEY.to_owned(), json!(T::TOOLSET))]);
    if !T::ALIASES.is_empty() {
        meta.insert(ALIASES_KEY.to_owned(), json!(T::ALIASES));
    }
    if T::IS_FOREMOST {
        meta.insert(ALWAYS_LOAD_KEY.to_owned(), true.into());
    }
    meta.extend(T::ACTS_AS.map(|pair| (ACTS_AS_KEY.to_owned(), json!(pair))));
    tool.meta = Some(MetaObject(meta));
    tool
}

fn root_schema<T: JsonSchema>(mut settings: SchemaSettings) -> JsonObject {
    settings.meta_schema = None;
    let mut schema = std::mem::take(settings.into_generator().into_root_schema_for::<T>().ensure_object());
    schema.shift_remove("title");
    schema.shift_remove("description");
    schema
}

fn output_schema<R: JsonSchema>() -> JsonObject {
    let mut schema = root_schema::<R>(SchemaSettings::draft2020_12().for_serialize());
    // A newtype's schema is a bare reference, and MCP wants an object at the root.
    let target = schema.get("$ref").and_then(Value::as_str).and_then(|path| path.strip_prefix("#/$defs/"));
    if let Some(Value::Object(target)) = target.map(|name| schema["$defs"][name].clone()) {
        schema.shift_remove("$ref");
        schema.extend(target);
    }
    schema
}

fn input_schema<A: JsonSchema>() -> JsonObject {
    let settings = SchemaSettings::draft2020_12()
        .with(|settings| settings.inline_subschemas = true)
        .with_transform(RecursiveTransform(simplify));
    let mut schema = root_schema::<A>(settings);
    schema.entry("properties").or_insert_with(|| json!({}))["format"] =
        json!({"type": "string", "enum": ["text", "json"]});
    schema.insert("additionalProperties".into(), false.into());
    schema
}

/// Rewrites one level of a schema into the plain form that every client accepts.
fn simplify(schema: &mut Schema) {
    let Some(schema) = schema.as_object_mut() else { return };
    unwrap_nullable(schema);
    merge_constants(schema);
    if let Some(items) = schema.get_mut("items").and_then(Value::as_object_mut) {
        items.shift_remove("description");
    }
    schema.retain(|keyword, value| match keyword.as_str() {
        "format" => false,
        "description" => *value != "",
        "default" => !(value.is_null() || *value == false || *value == "" || *value == json!([])),
        _ => true,
    });
    if let Some(Value::String(description)) = schema.get_mut("description") {
        *description = description.replace('\n', " ");
    }
}

/// An optional argument is left out, not null.
fn unwrap_nullable(schema: &mut JsonObject) {
    for keyword in ["type", "enum", "anyOf"] {
        let Some(Value::Array(choices)) = schema.get_mut(keyword) else { continue };
        choices.retain(|choice| match keyword {
            "type" => choice != "null",
            "enum" => !choice.is_null(),
            _ => choice["type"] != "null",
        });
        match (keyword, choices.as_slice()) {
            ("type", [only]) => schema["type"] = only.clone(),
            ("anyOf", [Value::Object(only)]) => {
                let mut only = only.clone();
                only.shift_remove("description");
                schema.shift_remove("anyOf");
                schema.extend(only);
            }
            _ => {}
        }
    }
}

/// schemars writes an enum whose variants have doc comments as a `oneOf` of constants.
fn merge_constants(schema: &mut JsonObject) {
    let Some(Value::Array(variants)) = schema.get("oneOf") else { return };
    let values: Option<Vec<&[Value]>> = variants
        .iter()
        .map(|variant| match variant.get("const") {
            Some(constant) => Some(std::slice::from_ref(constant)),
            None => variant["enum"].as_array().map(Vec::as_slice),
        })
        .collect();
    if let Some(values) = values.map(|values| values.concat()) {
        schema.shift_remove("oneOf");
        schema.extend([("type".into(), "string".into()), ("enum".into(), values.into())]);
    }
}

#[cfg(test)]
#[expect(dead_code, reason = "these types exist for their schemas")]
mod tests {
    use super::*;
    use crate::Strings;

    /// Not for the model.
    #[derive(Deserialize, JsonSchema)]
    #[serde(rename_all = "lowercase")]
    enum Kind {
        /// Nor this.
        Call,
        Read,
    }

    /// Nor this.
    #[derive(Deserialize, JsonSchema)]
    #[serde(rename_all = "camelCase")]
    struct Arguments {
        /// A name
        /// or a position.
        symbol_id: String,
        scope: Option<Strings>,
        kind: Option<Kind>,
        #[serde(default)]
        kinds: Vec<Kind>,
        #[schemars(range(min = 1, max = 10))]
        limit: Option<u32>,
    }

    impl Tool for Arguments {
        const NAME: &str = "find";
        const DESCRIPTION: &str = "Finds.";
        type Answer = String;
    }

    #[test]
    fn the_input_schema_is_flat() {
        let tool = declare::<Arguments>();
        let kind = json!({"type": "string", "enum": ["read", "call"]});
        let expected = json!({
            "type": "object",
            "properties": {
                "symbolId": {"description": "A name or a position.", "type": "string"},
                "scope": {"anyOf": [{"type": "string"}, {"type": "array", "items": {"type": "string"}}]},
                "kind": kind,
                "kinds": {"type": "array", "items": kind},
                "limit": {"type": "integer", "minimum": 1, "maximum": 10},
                "format": {"type": "string", "enum": ["text", "json"]},
            },
            "required": ["symbolId"],
            "additionalProperties": false,
        });
        assert_eq!(json!(tool.input_schema), expected);
        assert_eq!(json!(tool.meta), json!({"patchbay/toolset": "core"}));
        assert_eq!(json!(tool.annotations), json!({"readOnlyHint": true, "openWorldHint": false}));
    }
}
