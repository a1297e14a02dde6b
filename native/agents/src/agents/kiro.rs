//! Kiro, the editor and its CLI.

use crate::profile::{Draft, Form, Profile, VariableSyntax};

pub(super) const PROFILE: Profile = Profile {
    own_folder: Some(|places| places.home.join(".kiro")),
    project_files: &[".kiro/settings/mcp.json"],
    reshape,
    variables: VariableSyntax::of(&[Form::Prefixed("${env:"), Form::Braced]),
    timeout_unit_ms: Some(1.0),
    ..Profile::usual("Kiro", |places| vec![places.home.join(".kiro/settings/mcp.json")])
};

fn reshape(draft: &mut Draft) {
    draft.rename("oauth.oauthScopes", "oauth.scopes");
    draft.rename("oauthScopes", "oauth.scopes");
}
