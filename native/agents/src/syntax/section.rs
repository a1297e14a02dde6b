//! Where in a document the servers are.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// The keys that lead to an object, such as `projects`, `/home/me/shop`, `mcpServers`. With none, the top level.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Section(Vec<String>);

impl Section {
    pub fn new(keys: &[&str]) -> Self {
        Self(keys.iter().map(|key| (*key).to_owned()).collect())
    }

    /// The object that is this one's member `name`.
    pub fn inside(&self, name: &str) -> Self {
        Self([&self.0[..], &[name.to_owned()]].concat())
    }

    pub fn keys(&self) -> Vec<&str> {
        self.0.iter().map(String::as_str).collect()
    }

    /// Its key, if it is right below the top level.
    pub fn only_key(&self) -> Option<&str> {
        if let [key] = &self.0[..] { Some(key) } else { None }
    }

    /// `None` if it is missing or null. Fails if something else than an object is in its place.
    pub fn members_in<'a>(
        &self,
        document: &'a Map<String, Value>,
    ) -> Result<Option<&'a Map<String, Value>>, String> {
        let mut members = document;
        for key in &self.0 {
            match members.get(key) {
                Some(Value::Object(inner)) => members = inner,
                None | Some(Value::Null) => return Ok(None),
                Some(_) => return Err(self.not_an_object_error()),
            }
        }
        Ok(Some(members))
    }

    pub fn is_in(&self, document: &Map<String, Value>) -> bool {
        self.members_in(document) != Ok(None)
    }

    /// Adds what is missing of it. `None` if something else than an object is in its place.
    pub fn make_in<'a>(&self, document: &'a mut Map<String, Value>) -> Option<&'a mut Map<String, Value>> {
        let mut members = document;
        for key in &self.0 {
            members = members.entry(key).or_insert_with(|| Map::new().into()).as_object_mut()?;
        }
        Some(members)
    }

    pub fn not_an_object_error(&self) -> String {
        format!("`{self}` is not an object; fix it and try again")
    }
}

impl fmt::Display for Section {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.join("."))
    }
}
