//! An entry on its way from an agent's dialect into Patchbay's.

use serde_json::{Map, Value};

/// A field is named by its key, or as `oauth.clientId` if it is one level down.
#[derive(Default)]
pub(crate) struct Draft {
    pub fields: Map<String, Value>,
    /// Kept apart, because they are in Patchbay's syntax already.
    pub from_variables: Vec<FromVariable>,
    /// Why the entry cannot be imported.
    pub obstacle: Option<String>,
}

/// A header or a variable of the server's, whose value comes from a variable of the agent's.
pub(crate) struct FromVariable {
    pub field: &'static str,
    pub key: String,
    pub variable: String,
    pub text: String,
}

impl Draft {
    pub fn get(&self, field: &str) -> Option<&Value> {
        match field.split_once('.') {
            Some((outer, inner)) => self.fields.get(outer)?.get(inner),
            None => self.fields.get(field),
        }
    }

    pub fn has(&self, field: &str) -> bool {
        self.get(field).is_some_and(|value| !value.is_null())
    }

    pub fn take(&mut self, field: &str) -> Option<Value> {
        match field.split_once('.') {
            Some((outer, inner)) => self.fields.get_mut(outer)?.as_object_mut()?.shift_remove(inner),
            None => self.fields.shift_remove(field),
        }
    }

    pub fn set(&mut self, field: &str, value: Value) {
        match field.split_once('.') {
            Some((outer, inner)) => set_member(&mut self.fields, outer, inner, value),
            None => drop(self.fields.insert(field.into(), value)),
        }
    }

    /// If the entry has both fields, the one with the new name wins.
    pub fn rename(&mut self, old: &str, new: &str) {
        if let Some(value) = self.take(old)
            && !self.has(new)
        {
            self.set(new, value);
        }
    }

    /// If the field is an object, puts its members in its place.
    pub fn flatten(&mut self, field: &str) {
        if let Some(Value::Object(members)) = self.get(field).cloned() {
            self.take(field);
            self.fields.extend(members);
        }
    }

    /// Sets `key` in `env` or `headers` to a `text` that refers to `variable` in Patchbay's syntax.
    pub fn set_from_variable(&mut self, field: &'static str, key: &str, variable: &str, text: String) {
        self.from_variables.push(FromVariable { field, key: key.into(), variable: variable.into(), text });
    }

    pub fn refuse(&mut self, reason: impl Into<String>) {
        self.obstacle.get_or_insert(reason.into());
    }

    /// For a field without which the server would break, and which Patchbay does not have.
    pub fn refuse_field(&mut self, field: &str) {
        if self.has(field) {
            self.refuse(format!("Patchbay does not support its `{field}`"));
        }
    }
}

pub(crate) fn set_member(fields: &mut Map<String, Value>, outer: &str, inner: &str, value: Value) {
    let members = fields.entry(outer).or_insert(Value::Null);
    if !members.is_object() {
        *members = Map::new().into();
    }
    members[inner] = value;
}
