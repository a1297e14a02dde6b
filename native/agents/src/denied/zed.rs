//! Zed's agent reads no file that matches `private_files` or `file_scan_exclusions`.

use std::path::Path;

use serde_json::{Map, Value};

use super::{
    rules::{Access, Rules},
    sources::{Format, Source},
};
use crate::{Places, agents::zed};

/// What `private_files` holds before the user adds to it.
const DEFAULT_PRIVATE_FILES: [&str; 6] = [".env*", "*.pem", "*.key", "*.cert", "*.crt", "secrets.yml"];

pub(super) fn sources(places: &Places, working_folder: &Path) -> Vec<Source> {
    let mut sources = vec![Source {
        file: zed::settings_file(places),
        format: Format::Zed { base: working_folder.to_owned() },
    }];
    for folder in working_folder.ancestors() {
        sources.push(Source {
            file: folder.join(".zed/settings.json"),
            format: Format::Zed { base: folder.to_owned() },
        });
    }
    sources
}

pub(super) fn add_rules(rules: &mut Rules, settings: &Map<String, Value>, base: &Path) -> Result<(), String> {
    let mut patterns = DEFAULT_PRIVATE_FILES.to_vec();
    for key in ["private_files", "file_scan_exclusions"] {
        if let Some(Value::Array(list)) = settings.get(key) {
            patterns.extend(list.iter().filter_map(Value::as_str));
        }
    }
    rules.add(Access::Read, base, &patterns)
}
