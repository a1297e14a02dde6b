//! The fields by which an entry offers only some of its server's tools, as agents spell them.

use serde_json::{Map, Value};

const DISABLED_TOOLS: [&str; 6] =
    ["disabledTools", "disabled_tools", "excludeTools", "excludedTools", "deniedTools", "blockedTools"];
const ENABLED_TOOLS: [&str; 6] =
    ["enabledTools", "enabled_tools", "includeTools", "allowedTools", "allowed_tools", "tools"];
/// With `false`, each means what `disabled: true` does.
pub const SWITCHES: [&str; 4] = ["enabled", "enable", "isActive", "active"];

/// Rewrites an entry's limits as Patchbay spells them: `disabled`, `disabledTools` and `enabledTools`.
///
/// A limit that cannot be understood is an error, with its field, since to ignore it would lift it.
pub fn normalize_limits(fields: &mut Map<String, Value>) -> Result<(), (String, String)> {
    let mut limits = ToolLimits::default();
    let mut is_switched_off = false;
    for (key, value) in fields.clone() {
        let refuse = |why: &str| Err((key.clone(), format!("`{key}` {why}")));
        let name = key.as_str();
        if value.is_null() {
            continue;
        } else if name == "disabled" || SWITCHES.contains(&name) {
            let Some(flag) = value.as_bool() else { return refuse("must be true or false") };
            is_switched_off |= flag == (name == "disabled");
        } else if DISABLED_TOOLS.contains(&name) || ENABLED_TOOLS.contains(&name) {
            let Ok(tools) = serde_json::from_value::<Vec<String>>(value) else {
                return refuse("must be a list of tool names");
            };
            if DISABLED_TOOLS.contains(&name) {
                limits.tighten(&ToolLimits { disabled: tools, enabled: None });
            } else if !tools.iter().any(|tool| tool == "*") {
                limits.tighten(&ToolLimits { disabled: Vec::new(), enabled: Some(tools) });
            }
        } else if is_unknown_limit(name, &value) {
            return refuse(
                "is a limit that Patchbay cannot keep; use `disabledTools` or `policy` in its place",
            );
        } else {
            continue;
        }
        fields.shift_remove(name);
    }
    if is_switched_off {
        fields.insert("disabled".into(), true.into());
    }
    limits.write_into(fields);
    Ok(())
}

fn is_unknown_limit(key: &str, value: &Value) -> bool {
    let key = key.to_lowercase().replace(['_', '-'], "");
    let limiting_words = ["disable", "deny", "denied", "block", "exclude", "include", "filter", "list"];
    let limits_tools = key.contains("tool") && limiting_words.iter().any(|word| key.contains(word));
    let is_set = match value {
        Value::Bool(flag) => *flag,
        Value::Array(items) => !items.is_empty(),
        Value::Object(members) => !members.is_empty(),
        _ => true,
    };
    is_set && (limits_tools || key == "readonly" || key.starts_with("sandbox"))
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct ToolLimits {
    pub disabled: Vec<String>,
    /// With `None`, every tool that is not disabled.
    pub enabled: Option<Vec<String>>,
}

impl ToolLimits {
    /// Takes the limits out of an entry that [`normalize_limits`] has seen.
    pub fn take_from(fields: &mut Map<String, Value>) -> Self {
        let mut take = |key: &str| serde_json::from_value(fields.shift_remove(key)?).ok();
        Self { disabled: take("disabledTools").unwrap_or_default(), enabled: take("enabledTools") }
    }

    /// Leaves only the tools that both leave.
    pub fn tighten(&mut self, other: &Self) {
        for tool in &other.disabled {
            if !self.disabled.contains(tool) {
                self.disabled.push(tool.clone());
            }
        }
        match (&mut self.enabled, &other.enabled) {
            (Some(ours), Some(theirs)) => ours.retain(|tool| theirs.contains(tool)),
            (None, Some(theirs)) => self.enabled = Some(theirs.clone()),
            (_, None) => {}
        }
    }

    pub fn write_into(&self, fields: &mut Map<String, Value>) {
        if !self.disabled.is_empty() {
            fields.insert("disabledTools".into(), self.disabled.clone().into());
        }
        if let Some(enabled) = &self.enabled {
            fields.insert("enabledTools".into(), enabled.clone().into());
        }
    }
}

/// Whether `name` fits a pattern in which `*` stands for any text.
pub fn matches_wildcard(pattern: &str, name: &str) -> bool {
    let Some((start, after_start)) = pattern.split_once('*') else { return pattern == name };
    let (middle, end) = after_start.rsplit_once('*').unwrap_or(("", after_start));
    let Some(mut rest) = name.strip_prefix(start).and_then(|rest| rest.strip_suffix(end)) else {
        return false;
    };
    for part in middle.split('*') {
        match rest.split_once(part) {
            Some((_, after)) => rest = after,
            None => return false,
        }
    }
    true
}
