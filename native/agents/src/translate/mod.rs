//! An agent's entry in Patchbay's terms, so that the server runs as it did in that agent.
//!
//! 1. The agent's profile reshapes the entry: it renames and moves fields (`profile::draft`).
//! 2. The fields that Patchbay has are kept, and the others are noted by name (here, and `oauth`).
//! 3. References to variables are rewritten from the agent's syntax (`profile::variables`).

mod oauth;

use serde_json::{Map, Value, json};

use crate::{
    Agent, map_strings, normalize_limits,
    profile::{Draft, set_member, without_fallbacks},
};

pub(crate) struct Translation {
    pub entry: Value,
    /// The fields that were left behind.
    pub dropped: Vec<String>,
    /// What else the user should know.
    pub notes: Vec<String>,
    /// The agent's variables that the entry asked for by a field of its own.
    pub named_variables: Vec<String>,
}

/// Translates an agent's entry, or says why it would not work behind Patchbay.
pub(crate) fn translate(agent: Agent, original: &Value) -> Result<Translation, String> {
    let profile = agent.profile();
    if !original.is_object() {
        return Err("its entry is not an object".into());
    }
    let mut draft = reshaped(agent, original);
    draft.refuse_field("envFile");
    if let Some(obstacle) = draft.obstacle {
        return Err(obstacle);
    }
    let mut translation = keep_known_fields(draft.fields, profile.timeout_unit_ms)?;
    let mut fields = Map::new();
    for (field, value) in translation.entry.as_object().into_iter().flatten() {
        fields.insert(field.clone(), profile.variables.rewrite_field(field, value)?);
    }
    for added in draft.from_variables {
        set_member(&mut fields, added.field, &added.key, added.text.into());
        translation.named_variables.push(added.variable);
    }
    if profile.offers_roots {
        fields.insert("roots".into(), true.into());
    }
    Ok(Translation { entry: fields.into(), ..translation })
}

/// The entry with `command`, `args` and `env` as most agents write them.
pub(crate) fn in_usual_shape(agent: Agent, original: &Value) -> Value {
    reshaped(agent, original).fields.into()
}

fn reshaped(agent: Agent, original: &Value) -> Draft {
    let mut draft = Draft { fields: original.as_object().cloned().unwrap_or_default(), ..Draft::default() };
    (agent.profile().reshape)(&mut draft);
    draft
}

fn keep_known_fields(
    mut fields: Map<String, Value>,
    timeout_unit_ms: Option<f64>,
) -> Result<Translation, String> {
    normalize_limits(&mut fields).map_err(|(_, reason)| format!("its {reason}"))?;
    let mut kept =
        Translation { entry: json!({}), dropped: Vec::new(), notes: Vec::new(), named_variables: Vec::new() };
    for (key, value) in fields {
        // An empty list of enabled tools enables none.
        if value.is_null() || value == json!([]) && key != "enabledTools" || value == json!({}) {
            continue;
        }
        match key.as_str() {
            "command" | "args" | "env" | "cwd" | "headers" => kept.entry[key] = value,
            "disabled" | "disabledTools" | "enabledTools" => kept.entry[key] = value,
            "url" | "httpUrl" | "serverUrl" => kept.entry["url"] = value,
            "type" | "transport" if value == "sse" => kept.entry["type"] = value,
            // Patchbay finds any other transport out.
            "type" | "transport" if value.is_string() => {}
            "oauth" => oauth::keep_known_fields(value, &mut kept),
            "timeout" => match value.as_f64().zip(timeout_unit_ms) {
                Some((count, unit)) => kept.entry[key] = ((count * unit) as u64).into(),
                None => kept.dropped.push(key),
            },
            _ => kept.dropped.push(key),
        }
    }
    if !kept.entry["command"].is_string() && !kept.entry["url"].is_string() {
        return Err("it has neither a `command` nor a `url`".into());
    }
    Ok(kept)
}

/// What makes an entry in Patchbay's terms the server that it is. Two entries with one identity need one copy.
///
/// That leaves out its limits, its `timeout`, and what becomes of a variable that is not set.
pub(crate) fn identity(entry: &Value) -> Option<Value> {
    let mut fields = entry.as_object()?.clone();
    let has_roots = fields.get("roots") == Some(&true.into());
    let workspace = fields.remove("workspace");
    fields.retain(|key, _| key != "timeout");
    let mut identity = keep_known_fields(fields, None).ok()?.entry;
    identity.as_object_mut()?.retain(|key, _| key != "disabledTools" && key != "enabledTools");
    if let Some(workspace) = workspace {
        identity["workspace"] = workspace;
    }
    // Given roots, this server ignores the folders in its arguments, and so is another server.
    let command_line = format!("{} {}", identity["command"], identity["args"]);
    if has_roots && ["server-filesystem", "mcp/filesystem"].iter().any(|name| command_line.contains(name)) {
        identity["roots"] = true.into();
    }
    Some(map_strings(&identity, &without_fallbacks))
}

#[cfg(test)]
mod tests;
