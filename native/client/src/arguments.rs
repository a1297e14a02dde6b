//! A tool's arguments as a person types them.

use rmcp::model::JsonObject;
use serde_json::Value;

/// One argument of a tool, for a form that asks for it.
#[derive(Debug)]
pub struct Parameter {
    pub name: String,
    pub description: String,
    pub required: bool,
    /// The values that it can take, if they are few.
    pub choices: Vec<String>,
}

pub fn parameters(input_schema: &Value) -> Vec<Parameter> {
    let required = input_schema["required"].as_array();
    let parameter = |(name, schema): (&String, &Value)| Parameter {
        name: name.clone(),
        description: schema["description"].as_str().unwrap_or_default().to_owned(),
        required: required.is_some_and(|required| required.iter().any(|required| required == name)),
        choices: match schema["type"].as_str() {
            Some("boolean") => vec!["true".into(), "false".into()],
            _ => serde_json::from_value(schema["enum"].clone()).unwrap_or_default(),
        },
    };
    input_schema["properties"].as_object().into_iter().flatten().map(parameter).collect()
}

/// Turns pairs of name and text into arguments, giving each the type that `input_schema` asks for.
///
/// Text for a string stays text even if it looks like a number. A list is JSON, or is separated
/// by commas. Text that fits no type is passed as it is, for the registry to explain.
pub fn arguments_from_text<'a>(
    input_schema: &Value,
    pairs: impl IntoIterator<Item = (&'a str, &'a str)>,
) -> JsonObject {
    let typed =
        |(name, text): (&str, &str)| (name.to_owned(), value(&input_schema["properties"][name], text));
    pairs.into_iter().map(typed).collect()
}

fn value(schema: &Value, text: &str) -> Value {
    let json = serde_json::from_str::<Value>(text).ok();
    match (schema["type"].as_str(), json) {
        (Some("string"), _) => text.into(),
        (_, Some(list @ Value::Array(_))) => list,
        (Some("array"), _) => text.split(',').map(|item| value(&schema["items"], item.trim())).collect(),
        (Some(_), Some(json)) => json,
        _ => text.into(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn text_takes_the_type_of_its_argument() {
        let list = json!({"type": "array", "items": {"type": "string"}});
        let either = json!({"anyOf": [{"type": "string"}, list]});
        for (schema, text, expected) in [
            (json!({"type": "string"}), "404", json!("404")),
            (json!({"type": "integer"}), "404", json!(404)),
            (json!({"type": "integer"}), "many", json!("many")),
            (json!({"type": "boolean"}), "true", json!(true)),
            (list.clone(), "class, 2", json!(["class", "2"])),
            (list.clone(), r#"["a,b"]"#, json!(["a,b"])),
            (either.clone(), "2024", json!("2024")),
            (either.clone(), r#"["src", "!test"]"#, json!(["src", "!test"])),
        ] {
            let arguments = arguments_from_text(&json!({"properties": {"a": schema}}), [("a", text)]);
            assert_eq!(arguments["a"], expected);
        }
    }
}
