//! Which of Patchbay's own tools are listed.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Strings, Toolset};

/// The toolsets that `tools/list` shows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Strings")]
pub struct Toolsets(Vec<Toolset>);

impl Toolsets {
    /// Whether that toolset is listed.
    pub fn contains(&self, toolset: Toolset) -> bool {
        self.0.contains(&toolset)
    }
}

impl Default for Toolsets {
    fn default() -> Self {
        Self(vec![Toolset::Core])
    }
}

impl FromStr for Toolsets {
    type Err = String;

    fn from_str(names: &str) -> Result<Self, String> {
        let names = names.to_lowercase();
        let mut toolsets = Vec::new();
        for name in names.split(',').map(str::trim).filter(|name| !name.is_empty()) {
            match (name, serde_json::from_value(name.into())) {
                ("all", _) => toolsets.extend([Toolset::Core, Toolset::Admin, Toolset::Browse]),
                (_, Ok(toolset)) => toolsets.push(toolset),
                (_, Err(_)) => {
                    return Err(format!("unknown toolset `{name}`; use core, admin, browse or all"));
                }
            }
        }
        Ok(Self(toolsets))
    }
}

impl TryFrom<Strings> for Toolsets {
    type Error = String;

    fn try_from(names: Strings) -> Result<Self, String> {
        names.join(",").parse()
    }
}
