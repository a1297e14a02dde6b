//! Tools take paths from the workspace's root. A person in a shell also types them from the working folder.

use std::path::{Component, Path};

use serde_json::Value;

/// Rewrites the paths among a tool's arguments that are meant from the working folder.
pub fn lead_from_root(arguments: &mut Value, root: &Path) {
    let Ok(here) = patchbay_files::canonicalize(".") else { return };
    let Ok(below_root) = here.strip_prefix(root) else { return };
    let is_from_here = |id: &str| {
        let path = Path::new(id.split(['#', ':']).next().unwrap_or_default());
        let has_dots = matches!(path.components().next(), Some(Component::CurDir | Component::ParentDir));
        here.join(path).exists() && (has_dots || !root.join(path).exists())
    };
    let lead = |value: &mut Value| {
        if let Value::String(id) = value {
            *id = joined(below_root, id);
        }
    };

    // A bare word is a symbol's name, even if a folder has it too.
    if arguments["symbolId"].as_str().is_some_and(|id| id.contains(['.', '/', '\\']) && is_from_here(id)) {
        lead(&mut arguments["symbolId"]);
        // Both ends of a move are from the same folder.
        arguments.get_mut("to").into_iter().for_each(lead);
    }
    let scopes = arguments.get_mut("scope").and_then(Value::as_array_mut).into_iter().flatten();
    scopes.filter(|scope| scope.as_str().is_some_and(is_from_here)).for_each(lead);
}

/// `typed` from `folder`, without the `.` and `..` at its start. What follows those stays as it is.
fn joined(folder: &Path, mut typed: &str) -> String {
    let mut folder = folder.to_owned();
    loop {
        let (first, rest) = typed.split_once(std::path::is_separator).unwrap_or((typed, ""));
        if first != "." && !(first == ".." && folder.pop()) {
            break;
        }
        typed = rest;
    }
    let path = folder.join(typed);
    if path.as_os_str().is_empty() { ".".into() } else { path.to_string_lossy().into() }
}
