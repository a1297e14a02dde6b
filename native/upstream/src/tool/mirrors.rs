//! The arguments that a stateless server over HTTP also wants as headers.

use reqwest::header::HeaderName;
use serde_json::Value;

use super::repair::each_schema;

const MARK: &str = "x-mcp-header";

/// The arguments of one tool that are marked with `x-mcp-header`: each one's header, and its path.
#[derive(Default)]
pub struct Mirrors(Vec<(String, Vec<String>)>);

impl Mirrors {
    /// Takes the marks out of a schema: they are for the hop to the server, not the hop to the hub.
    pub fn take(schema: &mut Value) -> Result<Self, &'static str> {
        let mut found = Vec::new();
        let mut validity = collect(schema, &mut Vec::new(), &mut found);
        let mut marks = 0;
        each_schema(schema, &mut |schema| marks += usize::from(schema.shift_remove(MARK).is_some()));
        if marks != found.len() {
            validity = validity.and(Err("it is not on a plain property"));
        }
        validity.map(|()| Self(found))
    }

    pub fn is_marked(schema: &str) -> bool {
        schema.contains(MARK)
    }

    pub fn of(&self, arguments: &Value) -> Vec<(String, String)> {
        let mirror = |(name, path): &(String, Vec<String>)| match path
            .iter()
            .fold(arguments, |value, key| &value[key])
        {
            Value::Null => None,
            Value::String(text) => Some((name.clone(), text.clone())),
            other => Some((name.clone(), other.to_string())),
        };
        self.0.iter().filter_map(mirror).collect()
    }
}

fn collect(
    schema: &Value,
    path: &mut Vec<String>,
    found: &mut Vec<(String, Vec<String>)>,
) -> Result<(), &'static str> {
    for (key, property) in schema["properties"].as_object().into_iter().flatten() {
        path.push(key.clone());
        if let Some(mark) = property.get(MARK) {
            let name = mark
                .as_str()
                .and_then(|name| HeaderName::try_from(name).ok())
                .ok_or("it is no header name")?;
            let name = format!("mcp-param-{name}");
            let kinds =
                property["type"].as_array().map_or(std::slice::from_ref(&property["type"]), Vec::as_slice);
            if !kinds
                .iter()
                .all(|kind| matches!(kind.as_str(), Some("string" | "integer" | "boolean" | "null")))
            {
                return Err("it is not on a string, an integer or a boolean");
            }
            if found.iter().any(|(taken, _)| *taken == name) {
                return Err("two arguments have the same one");
            }
            found.push((name, path.clone()));
        }
        collect(property, path, found)?;
        path.pop();
    }
    Ok(())
}
