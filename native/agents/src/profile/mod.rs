//! What Patchbay has to know about an agent, and the types in which an agent's module says it.
//!
//! Nothing here knows which agents there are.

mod denied_tools;
mod draft;
mod hooks;
mod variables;

use std::path::PathBuf;

pub(crate) use denied_tools::DeniedTools;
pub(crate) use draft::{Draft, set_member};
pub(crate) use hooks::{Hooks, Layout, Payload, nested_reply};
use serde_json::{Value, json};
pub(crate) use variables::{Form, VariableSyntax, without_fallbacks};

use crate::{Places, Result, Scope};

/// An agent's module gives the fields in which it differs from [`Profile::usual`].
pub(crate) struct Profile {
    pub title: &'static str,

    // Its files.
    /// Variables that move its files. Only these can be asked of [`Places::variable`].
    pub path_variables: &'static [&'static str],
    /// The user's files that get Patchbay's entry.
    pub entry_files: fn(&Places) -> Vec<PathBuf>,
    /// More files of the user's that it reads servers from.
    pub other_user_files: fn(&Places) -> Vec<PathBuf>,
    /// The folder that shows it to be installed, if that is not its file's folder.
    pub own_folder: Option<fn(&Places) -> PathBuf>,
    /// Relative to a workspace.
    pub project_files: &'static [&'static str],
    /// The key that holds the servers.
    pub section: &'static str,
    /// A key in the user's file under which each project folder has a `section` of its own.
    pub folders_key: Option<&'static str>,

    // Patchbay's entry.
    /// Why it needs no entry, if it needs none.
    pub why_no_entry: Option<&'static str>,
    /// What a new entry has before `write_launch`.
    pub new_entry: fn() -> Value,
    pub write_launch: fn(&mut Value, &Launch),
    /// How `patchbay mcp` finds the workspace, if the agent does not start it there.
    pub workspace_arguments: &'static [&'static str],
    /// The field that lists the variables which a server gets, if the agent holds the others back.
    pub passed_variables_field: Option<&'static str>,

    // Its other entries.
    /// Gives an entry's fields the names and shapes that they have in Patchbay's config.
    pub reshape: fn(&mut Draft),
    pub variables: VariableSyntax,
    /// The unit of `timeout`, if that field limits a call.
    pub timeout_unit_ms: Option<f64>,
    /// It tells its servers the project's folder, as their root.
    pub offers_roots: bool,
    /// Reads the servers and tools that its settings deny.
    pub read_denials: fn(&mut DeniedTools, &Places, Scope) -> Result<()>,

    /// How it runs `patchbay hook`, if it can.
    pub hooks: Option<Hooks>,
}

/// How an entry starts Patchbay.
pub(crate) struct Launch {
    pub program: String,
    pub arguments: Vec<Value>,
    /// `PATCHBAY_HOME`, if it is not the usual folder. Most agents do not pass their own variables on.
    pub home: Option<String>,
}

impl Profile {
    pub const fn usual(title: &'static str, entry_files: fn(&Places) -> Vec<PathBuf>) -> Self {
        Self {
            title,
            path_variables: &[],
            entry_files,
            other_user_files: |_| Vec::new(),
            own_folder: None,
            project_files: &[],
            section: "mcpServers",
            folders_key: None,
            why_no_entry: None,
            new_entry: || json!({}),
            write_launch: |entry, launch| launch.write_into(entry),
            workspace_arguments: &[],
            passed_variables_field: None,
            reshape: |_| {},
            variables: VariableSyntax::NONE,
            timeout_unit_ms: None,
            offers_roots: false,
            read_denials: |_, _, _| Ok(()),
            hooks: None,
        }
    }
}

impl Launch {
    /// As `command`, `args` and `env`.
    pub fn write_into(&self, entry: &mut Value) {
        entry["command"] = self.program.as_str().into();
        entry["args"] = self.arguments.clone().into();
        self.write_home_into(entry, "env");
    }

    pub fn write_home_into(&self, entry: &mut Value, field: &str) {
        let has_room = entry.get(field).is_none_or(|variables| variables.is_object() || variables.is_null());
        if let Some(home) = &self.home
            && has_room
        {
            entry[field]["PATCHBAY_HOME"] = home.as_str().into();
        }
    }
}
