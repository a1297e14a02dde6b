//! Mending a tool's declaration, since one that a client rejects can cost it the whole list.

use patchbay_protocol::wire::Object;
use rmcp::model::JsonObject;
use serde_json::{Value, json};

use super::dereference;

const COMBINATORS: [&str; 3] = ["allOf", "anyOf", "oneOf"];
/// Keywords that hold a schema or a list of them, and keywords that hold them by name.
const NESTED: [&str; 6] = ["items", "prefixItems", "additionalProperties", "allOf", "anyOf", "oneOf"];
const NAMED: [&str; 4] = ["properties", "patternProperties", "$defs", "definitions"];

/// Returns what was mended, or why the tool cannot be offered. A sound declaration is not touched.
pub(crate) fn repair(declaration: &mut Object) -> Result<Vec<&'static str>, String> {
    if declaration.get::<Value>("execution").is_some_and(|it| it["taskSupport"] == "required") {
        return Err("it runs only as a task, which Patchbay does not pass on".into());
    }
    let mut mended = Vec::new();
    let mut schema = declaration.get::<JsonObject>("inputSchema").unwrap_or_default();
    mend_root(&mut schema, &mut mended)?;
    let mut schema = Value::Object(schema);
    each_schema(&mut schema, &mut |schema| {
        let is_list = schema.get("type").is_some_and(|kind| names_type(kind, "array"));
        if is_list && !schema.contains_key("items") {
            schema.insert("items".into(), json!({}));
            mended.push("a list had no `items`");
        }
        if schema.get("required").is_some_and(|required| !required.is_array()) {
            schema.shift_remove("required");
            mended.push("a `required` was not a list");
        }
    });
    if !mended.is_empty() {
        declaration.set("inputSchema", &schema);
    }
    for (field, start) in [("description", '"'), ("title", '"'), ("annotations", '{'), ("_meta", '{')] {
        if declaration.get_raw(field).is_some_and(|value| !value.get().starts_with(start)) {
            declaration.remove(field);
            mended.push("a field had the wrong type");
        }
    }
    mended.sort_unstable();
    mended.dedup();
    Ok(mended)
}

/// Visits a schema and every schema inside it, but no example, default or property name.
pub(crate) fn each_schema(schema: &mut Value, visit: &mut impl FnMut(&mut JsonObject)) {
    match schema {
        Value::Array(schemas) => schemas.iter_mut().for_each(|schema| each_schema(schema, visit)),
        Value::Object(schema) => {
            visit(schema);
            for (keyword, value) in schema {
                match value {
                    Value::Object(named) if NAMED.contains(&keyword.as_str()) => {
                        named.values_mut().for_each(|schema| each_schema(schema, visit));
                    }
                    _ if NESTED.contains(&keyword.as_str()) => each_schema(value, visit),
                    _ => {}
                }
            }
        }
        _ => {}
    }
}

fn names_type(kind: &Value, name: &str) -> bool {
    kind == name || kind.as_array().is_some_and(|kinds| kinds.iter().any(|kind| kind == name))
}

fn mend_root(schema: &mut JsonObject, mended: &mut Vec<&'static str>) -> Result<(), String> {
    let root = Value::Object(schema.clone());
    if schema.shift_remove("$ref").is_some() {
        let target = dereference(&root, &root).as_object().into_iter().flatten();
        schema.extend(
            target.filter(|(key, _)| *key != "$ref").map(|(key, value)| (key.clone(), value.clone())),
        );
        mended.push("its schema was a `$ref`");
    }
    match schema.get("type") {
        Some(kind) if kind == "object" => {}
        Some(kind) if !names_type(kind, "object") => {
            return Err("its `inputSchema` is not of an object".into());
        }
        _ => {
            schema.insert("type".into(), "object".into());
            mended.push("its schema lacked `type: \"object\"`");
        }
    }
    if schema.get("properties").is_some_and(|properties| !properties.is_object()) {
        schema.insert("properties".into(), json!({}));
        mended.push("`properties` was not an object");
    }
    for keyword in COMBINATORS {
        if let Some(branches) = schema.shift_remove(keyword) {
            let branches = branches.as_array().into_iter().flatten().map(|branch| dereference(branch, &root));
            flatten(schema, &branches.collect::<Vec<_>>(), keyword == "allOf");
            mended.push("its schema had alternatives at the top");
        }
    }
    Ok(())
}

/// Gives `schema` the properties of every branch. The server still checks how they combine.
fn flatten(schema: &mut JsonObject, branches: &[&Value], all_hold: bool) {
    let mut variants = indexmap::IndexMap::<&String, Vec<&Value>>::new();
    for (name, property) in branches.iter().filter_map(|branch| branch["properties"].as_object()).flatten() {
        let known = variants.entry(name).or_default();
        known.extend((!known.contains(&property)).then_some(property));
    }
    if let Value::Object(properties) = schema.entry("properties").or_insert_with(|| json!({})) {
        for (name, variants) in variants {
            let merged = if let [only] = variants[..] { only.clone() } else { json!({"anyOf": variants}) };
            properties.entry(name).or_insert(merged);
        }
    }
    let required_by = |schema: Option<&Value>| schema.and_then(Value::as_array).cloned().unwrap_or_default();
    let lists: Vec<_> = branches.iter().map(|branch| required_by(branch.get("required"))).collect();
    let mut required = required_by(schema.get("required"));
    for name in lists.iter().flatten() {
        if (all_hold || lists.iter().all(|list| list.contains(name))) && !required.contains(name) {
            required.push(name.clone());
        }
    }
    if !required.is_empty() {
        schema.insert("required".into(), required.into());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn repaired(schema: &Value) -> Result<Value, String> {
        let mut declaration = Object::default().with("inputSchema", schema);
        repair(&mut declaration).map(|_| declaration.get("inputSchema").unwrap())
    }

    #[test]
    fn shapes_that_clients_reject_are_mended() {
        let branch = |kind: u8, field: &str| json!({"properties": {"kind": {"const": kind}, field: {}}, "required": ["kind", field]});
        let either = json!({"kind": {"anyOf": [{"const": 1}, {"const": 2}]}, "a": {}, "b": {}});
        let defined = json!({"A": {"type": "object", "required": ["a"]}});
        for (schema, expected) in [
            (json!(null), json!({"type": "object"})),
            (
                json!({"type": "object", "properties": {"required": {"type": "array", "required": true}}}),
                json!({"type": "object", "properties": {"required": {"type": "array", "items": {}}}}),
            ),
            (
                json!({"oneOf": [branch(1, "a"), branch(2, "b")]}),
                json!({"type": "object", "properties": either, "required": ["kind"]}),
            ),
            (
                json!({"$ref": "#/$defs/A", "$defs": defined}),
                json!({"type": "object", "required": ["a"], "$defs": defined}),
            ),
        ] {
            assert_eq!(repaired(&schema), Ok(expected));
        }
        assert!(repaired(&json!({"type": "string"})).is_err());
    }

    fn noise(random: &mut fastrand::Rng, depth: u32) -> Value {
        const KEYS: [&str; 8] = ["type", "properties", "items", "required", "anyOf", "allOf", "$ref", "a"];
        match random.u32(..if depth == 0 { 2 } else { 6 }) {
            0 => json!(random.choice(["object", "array", "#", "#/a"])),
            1 => Value::Null,
            2 => (0..random.u32(..3)).map(|_| noise(random, depth - 1)).collect(),
            _ => (0..random.u32(..4)).map(|_| (KEYS[random.usize(..8)], noise(random, depth - 1))).collect(),
        }
    }

    #[test]
    fn whatever_is_mended_needs_no_more_mending() {
        let mut random = fastrand::Rng::with_seed(5);
        for schema in (0..5000).map(|_| noise(&mut random, 4)) {
            if let Ok(once) = repaired(&schema) {
                assert_eq!(once["type"], "object");
                assert_eq!(repaired(&once), Ok(once), "{schema}");
            }
        }
    }
}
