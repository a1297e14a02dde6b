//! Claude Code's `Read(...)` and `Edit(...)` permission rules.
//!
//! A rule's path is a gitignore pattern, and its start says what it is relative to:
//!
//! | rule | relative to |
//! |---|---|
//! | `Read(//etc/keys/**)` | the root of the file system |
//! | `Read(~/keys/**)` | the home folder |
//! | `Read(/keys/**)` | the project, or `~/.claude` in the user's settings |
//! | `Read(./keys/**)`, `Read(keys/**)` | the folder that Claude Code was started in, at any depth |

use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use super::{
    real_path,
    rules::{Access, Rules},
    sources::{Format, Source},
};
use crate::{
    Places,
    agents::claude_code::{SettingsFile, settings_files},
};

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Anchors {
    home: PathBuf,
    /// What `/path` is relative to.
    settings_base: PathBuf,
    working_folder: PathBuf,
}

pub(super) fn sources(places: &Places, working_folder: &Path) -> Vec<Source> {
    let source = |file: SettingsFile| Source {
        file: file.path,
        format: Format::Claude(Anchors {
            home: places.home.clone(),
            settings_base: file.base,
            working_folder: working_folder.to_owned(),
        }),
    };
    settings_files(places, working_folder).into_iter().map(source).collect()
}

pub(super) fn add_rules(
    rules: &mut Rules,
    settings: &Map<String, Value>,
    anchors: &Anchors,
) -> Result<(), String> {
    // Patchbay cannot show Claude Code's prompt, so a file under `ask` counts as denied.
    for list_name in ["deny", "ask"] {
        let list = match settings.get("permissions").and_then(|permissions| permissions.get(list_name)) {
            None | Some(Value::Null) => continue,
            Some(Value::Array(list)) => list,
            Some(_) => return Err(format!("`permissions.{list_name}` is not a list; fix it and try again")),
        };
        for access in [Access::Read, Access::Edit] {
            let mut patterns = Vec::new();
            for rule in list.iter().filter_map(Value::as_str) {
                match parse_rule(rule) {
                    Some((denied, Some(pattern))) if denied == access => patterns.push(pattern),
                    Some((denied, None)) if denied == access && list_name == "deny" => patterns.push("//**"),
                    _ => {}
                }
            }
            add_patterns(rules, access, &patterns, anchors)?;
        }
    }
    Ok(())
}

/// `Read(keys/**)` gives its pattern. `Read` alone has none, and means every file.
fn parse_rule(rule: &str) -> Option<(Access, Option<&str>)> {
    let (tool, pattern) = match rule.trim().split_once('(') {
        Some((tool, rest)) => (tool, Some(rest.strip_suffix(')')?)),
        None => (rule.trim(), None),
    };
    let pattern = pattern.filter(|pattern| !matches!(*pattern, "" | "*"));
    match tool {
        "Read" => Some((Access::Read, pattern)),
        "Edit" => Some((Access::Edit, pattern)),
        "Write" | "MultiEdit" if pattern.is_some() => Some((Access::Edit, pattern)),
        _ => None,
    }
}

fn add_patterns(
    rules: &mut Rules,
    access: Access,
    patterns: &[&str],
    anchors: &Anchors,
) -> Result<(), String> {
    let mut relative_lines = Vec::new();
    for pattern in patterns {
        if let Some(rest) = pattern.strip_prefix("//") {
            let (base, rest) = file_system_root(rest, &anchors.working_folder);
            add_anchored(rules, access, &base, rest)?;
        } else if let Some(rest) = pattern.strip_prefix("~/") {
            add_anchored(rules, access, &anchors.home, rest)?;
        } else if let Some(rest) = pattern.strip_prefix('/') {
            add_anchored(rules, access, &anchors.settings_base, rest)?;
        } else if pattern.starts_with("../") {
            add_anchored(rules, access, &anchors.working_folder, pattern)?;
        } else {
            let (negation, pattern) = match pattern.strip_prefix('!') {
                Some(rest) => ("!", rest),
                None => ("", *pattern),
            };
            let pattern = pattern.strip_prefix("./").unwrap_or(pattern);
            // Without its `/**`, `keys/**` names a folder at any depth, as it does to Claude Code.
            relative_lines.push(format!("{negation}{}", pattern.strip_suffix("/**").unwrap_or(pattern)));
        }
    }
    rules.add(access, &anchors.working_folder, &relative_lines)?;
    // A parent's settings are written for an agent that is started in that parent.
    if anchors.settings_base != anchors.working_folder
        && anchors.working_folder.starts_with(&anchors.settings_base)
    {
        rules.add(access, &anchors.settings_base, &relative_lines)?;
    }
    Ok(())
}

/// On Windows `//c/keys` means `C:\keys`, and a pattern that names no drive means every drive.
fn file_system_root<'a>(pattern: &'a str, working_folder: &Path) -> (PathBuf, &'a str) {
    match pattern.split_once('/') {
        Some((drive, rest)) if cfg!(windows) && drive.len() == 1 && drive != "*" => {
            (PathBuf::from(format!("{drive}:\\")), rest)
        }
        _ => (working_folder.ancestors().last().unwrap_or(working_folder).to_owned(), pattern),
    }
}

/// The pattern's leading folders are moved into the base, so that `..` and links among them are followed.
fn add_anchored(rules: &mut Rules, access: Access, base: &Path, pattern: &str) -> Result<(), String> {
    rules.add(access, &real_path(base), &[format!("/{pattern}")])?;
    let mut base = base.to_owned();
    let mut rest = pattern;
    while let Some((folder, below)) = rest.split_once('/') {
        if below.is_empty() || folder.contains(['*', '?', '[', '\\']) {
            break;
        }
        base.push(folder);
        rest = below;
    }
    if rest == pattern { Ok(()) } else { rules.add(access, &real_path(&base), &[format!("/{rest}")]) }
}
