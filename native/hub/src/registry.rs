//! Every tool that can be called: finding one by name, listing them, and checking arguments.

use std::sync::{Arc, OnceLock};

use jsonschema::{ValidationError, Validator, error::ValidationErrorKind};
use patchbay_tool::{ErrorCode, Failure, TOOLSET_KEY, Toolset, near_names};
use rmcp::model::JsonObject;
use serde_json::Value;

use crate::{
    builtin::Builtin,
    clients::printable,
    config::Toolsets,
    supervisor::Server,
    wire::{Object, RpcError},
};

pub(crate) struct Tool {
    pub name: String,
    pub declaration: Object,
    pub read_only: bool,
    /// Only Patchbay's own tools have one.
    toolset: Option<Toolset>,
    /// Compiled on the first call. `None` if the schema is invalid, which leaves checking to the server.
    validator: OnceLock<Option<Validator>>,
}

/// Who answers a tool.
#[derive(Clone)]
pub(crate) enum Handler {
    Builtin(Builtin),
    Server(Arc<Server>),
}

/// The tools at one moment, in a stable order.
pub(crate) struct Registry(Vec<(Arc<Tool>, Handler)>);

impl Registry {
    pub fn of(servers: &[Arc<Server>]) -> Self {
        let mut tools = Vec::new();
        for server in servers {
            let catalogue = server.catalogue();
            tools.extend(catalogue.tools.iter().map(|tool| (tool.clone(), Handler::Server(server.clone()))));
        }
        tools.extend(Builtin::all().iter().map(|(builtin, tool)| (tool.clone(), Handler::Builtin(*builtin))));
        Self(tools)
    }

    pub fn tools(&self) -> impl Iterator<Item = &Tool> {
        self.0.iter().map(|(tool, _)| tool.as_ref())
    }

    /// What `tools/list` shows. Every byte of it is paid for in each conversation.
    pub fn listing(&self, toolsets: &Toolsets) -> Vec<Object> {
        let listed =
            self.tools().filter(|tool| tool.toolset.is_none_or(|toolset| toolsets.contains(toolset)));
        listed.map(Tool::listing).collect()
    }

    pub fn find(&self, name: &str) -> Result<(Arc<Tool>, Handler), RpcError> {
        let named = |name: &str| self.0.iter().find(|(tool, _)| tool.name == name).cloned();
        named(name).or_else(|| named(Builtin::unalias(&snake_case(name)))).ok_or_else(|| {
            let advice = match near_names(name, self.tools().map(|tool| tool.name.as_str())).as_slice() {
                [] => "`tools/list` has the names".to_owned(),
                near => format!("did you mean {}?", quoted(near.iter().copied(), " or ")),
            };
            RpcError::invalid_params(format!("unknown tool `{}`; {advice}", printable(name)))
        })
    }
}

impl Tool {
    pub fn new(name: String, declaration: Object) -> Self {
        let annotations: Object = declaration.get("annotations").unwrap_or_default();
        Self {
            name,
            read_only: annotations.get("readOnlyHint").unwrap_or(false),
            toolset: declaration.meta().get(TOOLSET_KEY),
            validator: OnceLock::new(),
            declaration,
        }
    }

    fn listing(&self) -> Object {
        let mut declaration = self.declaration.clone();
        if self.toolset.is_some() {
            // With an output schema, clients would demand structured content of every result.
            declaration.remove("outputSchema");
            let mut meta = declaration.meta();
            meta.remove(TOOLSET_KEY);
            declaration.set_meta(&meta);
        }
        declaration
    }

    fn input_schema(&self) -> Value {
        self.declaration.get("inputSchema").unwrap_or_default()
    }

    /// Checks the `arguments` among a call's parameters, and returns them.
    pub fn check(&self, params: &Object) -> Result<Value, Failure> {
        let sent = params.get_raw("arguments").map_or("null", |arguments| arguments.get());
        let mut arguments = serde_json::from_str::<Option<JsonObject>>(sent)
            .map_err(|_| Failure::new(ErrorCode::InvalidArguments, "`arguments` must be a JSON object"))?
            .unwrap_or_default();
        if self.toolset.is_some() {
            // Some models send null for each argument that they mean to leave out.
            arguments.retain(|_, value| !value.is_null());
        }
        let arguments = Value::Object(arguments);
        let validator = self.validator.get_or_init(|| jsonschema::validator_for(&self.input_schema()).ok());
        let Some(validator) = validator.as_ref().filter(|validator| !validator.is_valid(&arguments)) else {
            return Ok(arguments);
        };
        // A misspelt name also leaves a required argument missing, and is the better explanation.
        let is_unknown = |error: &ValidationError| error.kind().keyword() == "additionalProperties";
        let cause = validator.iter_errors(&arguments).take(16).min_by_key(|error| !is_unknown(error));
        match cause.map(|error| self.explain(&error)) {
            Some(failure) => Err(failure),
            None => Ok(arguments),
        }
    }

    fn explain(&self, error: &ValidationError) -> Failure {
        let schema = self.input_schema();
        let known =
            || schema["properties"].as_object().into_iter().flat_map(|all| all.keys().map(String::as_str));
        let path = error.instance_path().as_str().trim_start_matches('/');
        let usage = format!("`{}` takes {}.", self.name, quoted(known(), ", "));
        match error.kind() {
            ValidationErrorKind::AdditionalProperties { unexpected } if path.is_empty() => {
                let name = printable(unexpected.first().map_or("", String::as_str));
                let near = near_names(&name, known()).into_iter().take(1);
                Failure::invalid_argument(&name, "there is no such argument")
                    .fixes(near.map(|near| format!("Did you mean `{near}`?")))
                    .fix(usage)
            }
            ValidationErrorKind::Required { property } if path.is_empty() => {
                Failure::invalid_argument(property.as_str().unwrap_or_default(), "it is required").fix(usage)
            }
            _ => {
                let name = path.split('/').next().unwrap_or_default();
                let expected =
                    schema["properties"].get(name).map(|schema| format!("`{name}` must fit {schema}"));
                Failure::invalid_argument(&printable(path), error.masked_with("it")).fixes(expected)
            }
        }
    }
}

fn quoted<'a>(names: impl Iterator<Item = &'a str>, separator: &str) -> String {
    names.map(|name| format!("`{name}`")).collect::<Vec<_>>().join(separator)
}

pub(crate) fn snake_case(camel_case: &str) -> String {
    let mut snake = String::new();
    for char in camel_case.chars() {
        if char.is_ascii_uppercase() {
            snake.push('_');
        }
        snake.push(char.to_ascii_lowercase());
    }
    snake
}
