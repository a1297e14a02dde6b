//! Reading one config file, so that a mistake in one setting spoils no other.

use std::{
    collections::HashSet,
    fs,
    io::{self, Read},
    path::Path,
    sync::Arc,
};

use indexmap::IndexMap;
use jsonc_parser::{
    ast::{ObjectProp, Value as Node},
    parse_to_ast,
};
use patchbay_protocol::status::Origin;
use patchbay_tool::{Toolsets, near_names};
use serde::de::DeserializeOwned;

use crate::{entry::DeclaredServer, names::printable, policy::Rule, test_commands::DeclaredTests};

/// The `version` of a file that gives none.
pub(super) const FORMAT: u32 = 1;
const MAX_CONFIG_BYTES: u64 = 1 << 20;
const MAX_ERRORS: usize = 100;
const KEYS: [&str; 6] = ["toolsets", "readOnly", "policy", "auditText", "mcpServers", "tests"];

#[derive(Default)]
pub(super) struct Settings {
    pub toolsets: Option<Toolsets>,
    pub read_only: bool,
    pub audit_text: bool,
    pub policy: IndexMap<String, Rule>,
    pub servers: Vec<Arc<DeclaredServer>>,
    pub tests: Vec<DeclaredTests>,
}

#[derive(Clone, Debug)]
pub(super) struct FileError {
    pub line: Option<usize>,
    pub message: String,
}

/// A file's bytes, or `None` if there is no such file, or why it cannot be read.
pub(super) type Content = Result<Option<Vec<u8>>, String>;

pub(super) fn read(path: &Path) -> Content {
    match fs::metadata(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound && path.is_symlink() => {
            return Err("it is a link to a file that is missing".into());
        }
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        // Opening a named pipe would block the hub.
        Ok(metadata) if !metadata.is_file() => return Err("it is not a regular file".into()),
        _ => {}
    }
    let mut bytes = Vec::new();
    match fs::File::open(path).and_then(|file| file.take(MAX_CONFIG_BYTES + 1).read_to_end(&mut bytes)) {
        Ok(length) if length as u64 > MAX_CONFIG_BYTES => Err("it is larger than 1 MiB".into()),
        Ok(_) => Ok(Some(bytes)),
        Err(error) => Err(error.to_string()),
    }
}

/// What a file says and the mistakes in it, or `None` if it is missing. Fails if its meaning is unknown.
pub(super) fn interpret(
    content: &Content,
    origin: Origin,
) -> Result<Option<(Settings, Vec<FileError>)>, FileError> {
    let unreadable = |message: String| FileError { line: None, message };
    let bytes = match content {
        Ok(Some(bytes)) => bytes,
        Ok(None) => return Ok(None),
        Err(message) => return Err(unreadable(message.clone())),
    };
    let text = patchbay_text::decode(bytes).map_err(|error| unreadable(error.to_string()))?.text;
    // Many editors empty a file before they write it, and a full disk leaves it so.
    if text.trim().is_empty() {
        return Err(unreadable("it is empty, as in the middle of a save; for no settings, write {}".into()));
    }
    parse(&patchbay_text::normalize_line_ends(text), origin).map(Some)
}

fn parse(text: &str, origin: Origin) -> Result<(Settings, Vec<FileError>), FileError> {
    let parsed = parse_to_ast(text, &Default::default(), &Default::default())
        .map_err(|error| FileError { line: Some(error.line_display()), message: error.kind().to_string() })?;
    let mut reader = Reader { text, origin, settings: Settings::default(), faults: Vec::new() };
    match &parsed.value {
        Some(Node::Object(root)) if root.get("version").is_some_and(|it| value(it).ok() != Some(FORMAT)) => {
            let message =
                format!("this Patchbay reads only `\"version\": {FORMAT}`; correct that, or update Patchbay");
            return Err(FileError { line: None, message });
        }
        Some(Node::Object(root)) => root.properties.iter().for_each(|setting| reader.setting(setting)),
        Some(_) => return Err(FileError { line: None, message: "it must hold one object".into() }),
        None => {}
    }
    Ok((reader.settings, reader.faults))
}

struct Reader<'a> {
    text: &'a str,
    origin: Origin,
    settings: Settings,
    faults: Vec<FileError>,
}

impl Reader<'_> {
    fn setting(&mut self, setting: &ObjectProp) {
        match setting.name.as_str() {
            "$schema" | "version" => {}
            "toolsets" => match value(setting) {
                Ok(toolsets) => self.settings.toolsets = toolsets,
                Err(error) => self.fault(setting, format!("`toolsets` is ignored: {error}")),
            },
            "readOnly" => {
                self.settings.read_only |= value(setting).unwrap_or_else(|_| {
                    self.fault(setting, "`readOnly` must be true or false, and is taken as true".into());
                    true
                });
            }
            "auditText" => match value(setting) {
                Ok(wanted) if self.origin == Origin::User => self.settings.audit_text = wanted,
                Ok(_) => {
                    self.fault(setting, "`auditText` counts only in your own config, and is ignored".into())
                }
                Err(_) => {
                    self.fault(setting, "`auditText` must be true or false, and is taken as false".into())
                }
            },
            "policy" => match setting.value.as_object() {
                Some(rules) => rules.properties.iter().for_each(|rule| self.rule(rule)),
                None => {
                    self.settings.read_only = true;
                    self.fault(
                        setting,
                        "`policy` must be an object; until it is, only read-only tools run".into(),
                    );
                }
            },
            key @ ("mcpServers" | "servers") => match setting.value.as_object() {
                Some(servers) => self.servers(&servers.properties),
                None => {
                    self.fault(setting, format!("`{key}` must be an object, with an entry for each name"))
                }
            },
            "tests" => match setting.value.as_object() {
                Some(folders) => folders.properties.iter().for_each(|folder| self.test_command(folder)),
                None => {
                    self.fault(setting, r#"`tests` must be an object, such as {".": "make test"}"#.into())
                }
            },
            key => {
                let is_entry = |field| setting.value.as_object().is_some_and(|it| it.get(field).is_some());
                let advice = match near_names(key, KEYS).first() {
                    _ if is_entry("command") || is_entry("url") => "; move it into `mcpServers`".to_owned(),
                    Some(near @ (&"readOnly" | &"policy")) => {
                        self.settings.read_only = true;
                        format!("; only read-only tools run until it is corrected; did you mean `{near}`?")
                    }
                    Some(near) => format!("; did you mean `{near}`?"),
                    None => String::new(),
                };
                let key = printable(key);
                self.fault(
                    setting,
                    format!("`{key}` is not a setting of this version, and is ignored{advice}"),
                );
            }
        }
    }

    fn rule(&mut self, rule: &ObjectProp) {
        let subject = rule.name.as_str();
        let verdict = value(rule).unwrap_or_else(|_| {
            let subject = printable(subject);
            self.fault(
                rule,
                format!("the policy for `{subject}` must be allow, ask or deny, and is taken as deny"),
            );
            Rule::Deny
        });
        self.settings.policy.insert(subject.to_owned(), verdict);
    }

    fn test_command(&mut self, folder: &ObjectProp) {
        let name = folder.name.as_str();
        match DeclaredTests::new(name, self.origin, folder.value.clone().into()) {
            Ok(declared) => self.settings.tests.push(declared),
            Err(why) => self.fault(folder, format!("`{}` in `tests` is left out: {why}", printable(name))),
        }
    }

    fn servers(&mut self, servers: &[ObjectProp]) {
        let mut names: HashSet<_> = self.settings.servers.iter().map(|known| known.name.clone()).collect();
        for server in servers {
            let name = server.name.as_str();
            let shown = printable(server.name.as_str());
            let field = |key: &str| server.value.as_object().and_then(|it| it.get(key)).unwrap_or(server);
            if !names.insert(name.to_owned()) {
                self.fault(server, format!("the server `{shown}` is declared twice; this one is ignored"));
                continue;
            }
            match DeclaredServer::new(name, self.origin, server.value.clone().into()) {
                Ok(declared) => {
                    for (key, why) in declared.entry.ignored() {
                        let message =
                            format!("the server `{shown}`: `{}` {why}, and is ignored", printable(key));
                        self.fault(field(key), message);
                    }
                    self.settings.servers.push(Arc::new(declared));
                }
                Err(flaw) => {
                    let place = field(flaw.field.as_deref().unwrap_or_default());
                    self.fault(place, format!("the server `{shown}` is left out: {}", flaw.message));
                }
            }
        }
    }

    fn fault(&mut self, place: &ObjectProp, message: String) {
        if self.faults.len() < MAX_ERRORS {
            let before = self.text.as_bytes().iter().take(place.range.start);
            self.faults
                .push(FileError { line: Some(1 + before.filter(|byte| **byte == b'\n').count()), message });
        }
    }
}

fn value<T: DeserializeOwned>(setting: &ObjectProp) -> serde_json::Result<T> {
    serde_json::from_value(setting.value.clone().into())
}
