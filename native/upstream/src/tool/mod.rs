//! One tool: its declaration, and checking a call's arguments against it.

mod lenient;
mod mirrors;
mod reference;
mod repair;

use std::sync::OnceLock;

use jsonschema::{ValidationError, Validator, error::ValidationErrorKind};
use patchbay_config::names::{printable, quoted};
use patchbay_protocol::{
    mcp::Era,
    wire::{Object, from_json},
};
use patchbay_tool::{ALIASES_KEY, ErrorCode, Failure, TOOLSET_KEY, Toolset, near_names};
use rmcp::model::JsonObject;
use serde_json::Value;

pub use self::reference::{dereference, resolve_reference};
use self::{mirrors::Mirrors, repair::repair};

pub const OLD_APP_KEY: &str = "ui/resourceUri";

pub struct Tool {
    /// The name that its server knows it by.
    pub name: String,
    pub declaration: Object,
    pub read_only: bool,
    /// Only Patchbay's own tools have one.
    pub toolset: Option<Toolset>,
    /// Other names that call it. Only Patchbay's own tools have any.
    pub aliases: Vec<String>,
    /// The page of the MCP App that shows its result.
    pub app_uri: Option<String>,
    pub mirrors: Mirrors,
    /// Compiled on the first call. `None` if the schema is invalid, which leaves checking to the server.
    validator: OnceLock<Option<Validator>>,
    /// The same, of the [`lenient`] schema.
    lenient_validator: OnceLock<Option<Validator>>,
}

impl Tool {
    pub fn own(name: String, declaration: Object) -> Self {
        let annotations: Object = declaration.get("annotations").unwrap_or_default();
        Self {
            name,
            read_only: annotations.get("readOnlyHint").unwrap_or(false),
            toolset: declaration.meta().get(TOOLSET_KEY),
            aliases: declaration.meta().get(ALIASES_KEY).unwrap_or_default(),
            app_uri: app_uri(&declaration.meta()),
            mirrors: Mirrors::default(),
            validator: OnceLock::new(),
            lenient_validator: OnceLock::new(),
            declaration,
        }
    }

    /// Another server's tool and what had to be mended in it, or why it cannot be offered.
    pub fn foreign(
        name: String,
        mut declaration: Object,
        needs_headers: bool,
    ) -> Result<(Self, Vec<&'static str>), String> {
        let mut mirrors = Mirrors::default();
        if declaration.get_raw("inputSchema").is_some_and(|schema| Mirrors::is_marked(schema.get())) {
            let mut schema = declaration.get("inputSchema").unwrap_or_default();
            match Mirrors::take(&mut schema) {
                Err(why) if needs_headers => return Err(format!("its `x-mcp-header` is invalid, as {why}")),
                taken => mirrors = taken.unwrap_or_default(),
            }
            declaration.set("inputSchema", &schema);
        }
        let mended = repair(&mut declaration)?;
        remove_own_keys(&mut declaration);
        Ok((Self { mirrors, ..Self::own(name, declaration) }, mended))
    }

    /// The declaration as `tools/list` shows it.
    pub fn listing(&self, name: &str, era: Era) -> Object {
        let mut declaration = self.declaration.clone().with("name", name);
        let is_of_object = |schema: Object| schema.get::<String>("type").is_some_and(|kind| kind == "object");
        let is_too_new =
            || era == Era::Handshake && !declaration.get("outputSchema").is_some_and(is_of_object);
        // With an output schema, clients would demand structured content of every result.
        if self.toolset.is_some() || is_too_new() {
            declaration.remove("outputSchema");
        }
        remove_own_keys(&mut declaration);
        declaration
    }

    /// Whether its server's app may call it, as it may unless the tool says otherwise.
    pub fn is_for_app(&self) -> bool {
        let visibility =
            self.declaration.meta().get::<Object>("ui").and_then(|ui| ui.get::<Vec<String>>("visibility"));
        visibility.is_none_or(|all| all.iter().any(|it| it == "app"))
    }

    pub fn is_open_world(&self) -> bool {
        self.declaration.get::<Object>("annotations").and_then(|it| it.get("openWorldHint")).unwrap_or(true)
    }

    pub fn description(&self) -> String {
        self.declaration.get("description").unwrap_or_default()
    }

    pub fn input_schema(&self) -> Value {
        self.declaration.get("inputSchema").unwrap_or_default()
    }

    /// Checks the `arguments` among a call's parameters, and returns them.
    pub fn check(&self, params: &Object) -> Result<Value, Failure> {
        let sent = params.get_raw("arguments").map_or("null", |arguments| arguments.get());
        let mut arguments = from_json::<Option<JsonObject>>(sent).map_err(unreadable)?.unwrap_or_default();
        // Some models send null for each argument that they mean to leave out.
        if arguments.values().any(Value::is_null) {
            let schema = self.input_schema();
            let is_required = |name: &String| {
                schema["required"].as_array().is_some_and(|all| all.iter().any(|it| it == name))
            };
            arguments.retain(|name, value| !value.is_null() || self.toolset.is_none() && is_required(name));
        }
        let arguments = Value::Object(arguments);
        let validator = self.validator.get_or_init(|| compile(&self.input_schema()));
        let Some(validator) = validator.as_ref().filter(|validator| !validator.is_valid(&arguments)) else {
            return Ok(arguments);
        };
        if let Some(listed) = self.with_lists(&arguments).filter(|it| validator.is_valid(it)) {
            return Ok(listed);
        }
        if self.toolset.is_none() {
            let lenient =
                self.lenient_validator.get_or_init(|| compile(&lenient::relax(self.input_schema())));
            if lenient.as_ref().is_some_and(|it| it.is_valid(&arguments)) {
                return Ok(arguments);
            }
        }
        // A misspelt name also leaves a required argument missing, and is the better explanation.
        let is_unknown = |error: &ValidationError| error.kind().keyword() == "additionalProperties";
        let cause = validator.iter_errors(&arguments).take(16).min_by_key(|error| !is_unknown(error));
        match cause.map(|error| self.explain(&error)) {
            Some(failure) => Err(failure.fixes(self.all_missing(&arguments))),
            None => Ok(arguments),
        }
    }

    /// Names the required arguments that were left out, if there are several, to spare a call for each.
    fn all_missing(&self, arguments: &Value) -> Option<String> {
        let schema = self.input_schema();
        let required = schema["required"].as_array()?.iter().filter_map(Value::as_str);
        let is_missing = |name: &&str| {
            arguments.get(name).is_none() && schema["properties"][name].get("default").is_none()
        };
        let missing: Vec<_> = required.filter(is_missing).collect();
        (missing.len() > 1).then(|| format!("Give all of {}.", quoted(missing.into_iter(), ", ")))
    }

    /// Patchbay's own tools take one string for a list of one.
    fn with_lists(&self, arguments: &Value) -> Option<Value> {
        let schema = self.toolset.map(|_| self.input_schema())?;
        let mut arguments = arguments.clone();
        for (name, value) in arguments.as_object_mut()? {
            if value.is_string() && schema["properties"][name]["type"] == "array" {
                *value = Value::Array(vec![value.take()]);
            }
        }
        Some(arguments)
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

fn remove_own_keys(declaration: &mut Object) {
    let mut meta = declaration.meta();
    if meta.remove(TOOLSET_KEY).or(meta.remove(ALIASES_KEY)).is_some() {
        declaration.set_meta(&meta);
    }
}

/// Where a tool's `_meta` names its app's page. The second place is the older one.
fn app_uri(meta: &Object) -> Option<String> {
    meta.get::<Object>("ui").and_then(|ui| ui.get("resourceUri")).or_else(|| meta.get(OLD_APP_KEY))
}

fn compile(schema: &Value) -> Option<Validator> {
    // What `format` allows is for the server to say.
    jsonschema::options().should_validate_formats(false).build(schema).ok()
}

fn unreadable(error: serde_json::Error) -> Failure {
    if error.is_data() {
        Failure::new(ErrorCode::InvalidArguments, "`arguments` must be a JSON object")
    } else if error.to_string().starts_with("recursion limit") {
        Failure::new(
            ErrorCode::InvalidArguments,
            "`arguments` are nested deeper than the limit of 127 levels",
        )
    } else {
        Failure::new(ErrorCode::InvalidArguments, format!("`arguments` cannot be read: {error}"))
    }
}
