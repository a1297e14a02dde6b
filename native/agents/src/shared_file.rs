//! Keeping secrets out of `.patchbay.json`, which gets committed.

use std::path::Path;

use patchbay_git::Git;
use serde_json::Value;

use crate::configured_values::{configured_values, map_strings, without_references};

/// Says why `entry` may not go into a workspace's file. A value that stands in `committed_text` is no secret any more.
pub(crate) fn check_shareable(entry: &Value, committed_text: &str) -> Result<(), String> {
    for value in configured_values(&map_strings(entry, &without_references)) {
        let quoted = Value::from(value.text.as_str()).to_string();
        let as_written = &quoted[1..quoted.len() - 1];
        if value.is_likely_secret && !committed_text.contains(as_written) {
            return Err(format!(
                "{} may hold a secret, and .patchbay.json gets committed. Write ${{NAME}} in its place and export \
                 NAME in your shell's profile, or add the server to your own config. \
                 If it is no secret, write the entry into .patchbay.json by hand",
                value.place
            ));
        }
    }
    Ok(())
}

/// Whether git ignores the workspace's `.patchbay.json`, so that it is the user's alone.
pub(crate) fn is_config_ignored(root: &Path) -> bool {
    Git::new(root).and_then(|git| git.is_ignored(".patchbay.json")).unwrap_or(false)
}

/// What the latest commit has in a workspace's `file`. Empty if it has no such file, or if git cannot say.
pub(crate) fn committed_text(root: &Path, file: &Path) -> String {
    let Ok(relative) = file.strip_prefix(root) else { return String::new() };
    let name = relative.to_string_lossy().replace('\\', "/");
    Git::new(root).and_then(|git| git.committed_text(&name)).unwrap_or_default()
}
