//! A tool's input schema as one line of TypeScript.

use indexmap::IndexSet;
use serde_json::Value;

use crate::repair::dereference;

const MAX_DEPTH: usize = 6;
/// Bounds the work on a schema whose references multiply.
const MAX_TYPES: usize = 400;

pub(super) fn signature(name: &str, schema: &Value) -> String {
    let has_arguments = schema["properties"].as_object().is_some_and(|properties| !properties.is_empty());
    match has_arguments {
        true => {
            format!("{name}(args: {})", Writer { root: schema, room: MAX_TYPES }.union(schema, 0).join(" | "))
        }
        false => format!("{name}()"),
    }
}

struct Writer<'a> {
    root: &'a Value,
    room: usize,
}

impl Writer<'_> {
    /// The alternatives that a schema allows.
    fn union(&mut self, schema: &Value, depth: usize) -> Vec<String> {
        self.room = self.room.saturating_sub(1);
        let schema = dereference(schema, self.root);
        let list = |keyword: &str| schema[keyword].as_array().filter(|list| !list.is_empty());
        let alternatives: IndexSet<String> = if depth > MAX_DEPTH || self.room == 0 {
            ["unknown".into()].into()
        } else if let Some(constant) = schema.get("const") {
            [constant.to_string()].into()
        } else if let Some(values) = list("enum") {
            values.iter().map(Value::to_string).collect()
        } else if let Some(branches) =
            list("anyOf").or(list("oneOf")).filter(|_| schema["properties"].is_null())
        {
            branches.iter().flat_map(|branch| self.union(branch, depth + 1)).collect()
        } else if let Some(parts) = list("allOf") {
            [parts.iter().map(|part| self.operand(part, depth)).collect::<Vec<_>>().join(" & ")].into()
        } else {
            let kinds = list("type").map_or(std::slice::from_ref(&schema["type"]), Vec::as_slice);
            kinds.iter().map(|kind| self.of_kind(kind.as_str(), schema, depth)).collect()
        };
        alternatives.into_iter().collect()
    }

    /// A type that can stand before `[]` or beside `&`.
    fn operand(&mut self, schema: &Value, depth: usize) -> String {
        match self.union(schema, depth + 1).as_slice() {
            [only] if !only.contains(" & ") => only.clone(),
            several => format!("({})", several.join(" | ")),
        }
    }

    fn of_kind(&mut self, kind: Option<&str>, schema: &Value, depth: usize) -> String {
        match (kind, schema["properties"].as_object().filter(|properties| !properties.is_empty())) {
            (Some(plain @ ("string" | "number" | "boolean" | "null")), _) => plain.into(),
            (Some("integer"), _) => "number".into(),
            (Some("array"), _) => self.operand(&schema["items"], depth) + "[]",
            (Some("object") | None, Some(properties)) => {
                let required = schema["required"].as_array();
                let fields = properties.iter().map(|(name, property)| {
                    let mark =
                        if required.is_some_and(|all| all.iter().any(|it| it == name)) { "" } else { "?" };
                    format!("{}{mark}: {}", key(name), self.union(property, depth + 1).join(" | "))
                });
                format!("{{ {} }}", fields.collect::<Vec<_>>().join("; "))
            }
            (Some("object"), None) => {
                format!(
                    "Record<string, {}>",
                    self.union(&schema["additionalProperties"], depth + 1).join(" | ")
                )
            }
            _ => "unknown".into(),
        }
    }
}

fn key(name: &str) -> String {
    let is_identifier = name.starts_with(|char: char| !char.is_ascii_digit())
        && name.chars().all(|char| char.is_ascii_alphanumeric() || matches!(char, '_' | '$'));
    if is_identifier { name.into() } else { Value::from(name).to_string() }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_schema_reads_as_typescript() {
        let schema = json!({
            "type": "object",
            "properties": {
                "ids": {"type": "array", "items": {"type": ["integer", "string"]}},
                "sort-by": {"anyOf": [{"enum": ["new", "old"]}, {"type": "null"}]},
                "labels": {"type": "object", "additionalProperties": {"$ref": "#/$defs/flag"}},
            },
            "required": ["ids"],
            "$defs": {"flag": {"type": "boolean"}},
        });
        assert_eq!(
            signature("find", &schema),
            r#"find(args: { ids: (number | string)[]; "sort-by"?: "new" | "old" | null; labels?: Record<string, boolean> })"#
        );
    }

    #[test]
    fn a_schema_that_refers_to_itself_stays_short() {
        let properties: serde_json::Map<_, _> =
            (0..20).map(|at| (format!("p{at}"), json!({"$ref": "#"}))).collect();
        assert!(signature("tree", &json!({"properties": properties})).len() < 20_000);
    }
}
