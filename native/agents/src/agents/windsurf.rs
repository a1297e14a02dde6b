//! Windsurf, which is now Devin Desktop and then has a folder of that name.

use std::path::PathBuf;

use crate::{
    Places,
    profile::{Form, Profile, VariableSyntax},
};

pub(super) const PROFILE: Profile = Profile {
    variables: VariableSyntax {
        unsupported: &["${file:"],
        ..VariableSyntax::of(&[Form::Prefixed("${env:")])
    },
    ..Profile::usual("Windsurf", entry_files)
};

fn entry_files(places: &Places) -> Vec<PathBuf> {
    let renamed = places.dot_config.join("devin/mcp_config.json");
    vec![if renamed.exists() { renamed } else { places.home.join(".codeium/windsurf/mcp_config.json") }]
}
