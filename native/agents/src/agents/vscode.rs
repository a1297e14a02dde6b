//! VS Code's own agent. Its servers can be imported, but Patchbay has no entry in its file.

use crate::profile::{Form, Profile, VariableSyntax};

pub(super) const PROFILE: Profile = Profile {
    project_files: &[".vscode/mcp.json"],
    section: "servers",
    why_no_entry: Some("its agent gets Patchbay from the extension, with no entry in a file"),
    variables: VariableSyntax::of(&[Form::Editor, Form::Prefixed("${env:"), Form::Braced]),
    offers_roots: true,
    ..Profile::usual("VS Code", |places| vec![places.applications.join("Code/User/mcp.json")])
};
