//! Where each agent keeps its rules, and reading those files.

use std::{
    collections::HashMap,
    fs, io,
    path::{Path, PathBuf},
    sync::{Arc, LazyLock, Mutex, PoisonError},
    time::Duration,
};

use super::{
    claude, opencode,
    rules::{Access, Rules},
    zed,
};
use crate::{Error, Places, syntax::Syntax, text_file};

#[derive(Clone, Copy)]
pub(super) enum Client {
    ClaudeCode,
    Cursor,
    OpenCode,
    Windsurf,
    Zed,
    /// An agent whose only rules are ignore files with these names.
    IgnoreFiles(&'static [&'static str]),
}

/// By the start of the name in `clientInfo`, in lower case and with `-` for a space.
/// Only the start is fixed: Qwen Code, for one, appends the name of the server.
const CLIENTS: &[(&str, Client)] = &[
    ("claude-code", Client::ClaudeCode),
    ("cursor", Client::Cursor),
    ("opencode", Client::OpenCode),
    ("windsurf", Client::Windsurf),
    ("codeium", Client::Windsurf),
    ("devin", Client::Windsurf),
    ("zed", Client::Zed),
    ("gemini", Client::IgnoreFiles(&[".geminiignore", ".aiexclude"])),
    ("qwen", Client::IgnoreFiles(&[".qwenignore"])),
    ("cline", Client::IgnoreFiles(&[".clineignore"])),
    ("roo-", Client::IgnoreFiles(&[".rooignore"])),
    ("kilo", Client::IgnoreFiles(&[".kilocodeignore"])),
    ("kiro", Client::IgnoreFiles(&[".kiroignore"])),
    ("continue", Client::IgnoreFiles(&[".continueignore"])),
    ("goose", Client::IgnoreFiles(&[".gooseignore"])),
    ("augment", Client::IgnoreFiles(&[".augmentignore"])),
    ("jetbrains", Client::IgnoreFiles(&[".aiignore"])),
    ("junie", Client::IgnoreFiles(&[".aiignore"])),
];

pub(super) fn known_client(client_name: &str) -> Option<Client> {
    let name = client_name.to_lowercase().replace([' ', '_'], "-");
    CLIENTS.iter().find(|(prefix, _)| name.starts_with(prefix)).map(|(_, client)| *client)
}

impl Client {
    pub fn sources(self, places: &Places, working_folder: &Path) -> Vec<Source> {
        match self {
            Self::ClaudeCode => claude::sources(places, working_folder),
            Self::OpenCode => opencode::sources(places, working_folder),
            Self::Zed => zed::sources(places, working_folder),
            Self::Cursor => ignore_files(&[".cursorignore"], working_folder),
            Self::IgnoreFiles(names) => ignore_files(names, working_folder),
            Self::Windsurf => {
                let names = [".codeiumignore", ".windsurfignore", ".devinignore"];
                let mut sources = ignore_files(&names, working_folder);
                sources.push(Source {
                    file: places.home.join(".codeium/.codeiumignore"),
                    format: Format::Ignore { base: working_folder.to_owned() },
                });
                sources
            }
        }
    }

    pub fn nested_ignore_file(self) -> Option<&'static str> {
        match self {
            Self::Cursor => Some(".cursorignore"),
            Self::Windsurf => Some(".codeiumignore"),
            _ => None,
        }
    }
}

fn ignore_files(names: &[&str], working_folder: &Path) -> Vec<Source> {
    let mut sources = Vec::new();
    for folder in working_folder.ancestors() {
        for name in names {
            sources
                .push(Source { file: folder.join(name), format: Format::Ignore { base: folder.to_owned() } });
        }
    }
    sources
}

/// A file that may hold rules.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Source {
    pub file: PathBuf,
    pub format: Format,
}

/// A file's format, with the folders that its patterns are relative to.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Format {
    Ignore { base: PathBuf },
    Claude(claude::Anchors),
    OpenCode { base: PathBuf },
    Zed { base: PathBuf },
}

struct Compiled {
    text: String,
    rules: Arc<Rules>,
}

/// Each file's last good text. It saves compiling the patterns again, and stands in while the file is broken.
static LAST_GOOD: LazyLock<Mutex<HashMap<Source, Compiled>>> = LazyLock::new(Mutex::default);

/// Many editors empty a file and then write it. One that stays empty for this long is meant to be.
const SAVE_DURATION: Duration = Duration::from_secs(2);

impl Source {
    /// The file's rules, or `None` if it has none.
    pub fn load(&self) -> Option<Arc<Rules>> {
        let metadata = fs::metadata(&self.file);
        let mut last_good = LAST_GOOD.lock().unwrap_or_else(PoisonError::into_inner);
        let previous = last_good.get(self);
        let previous_rules = previous.map(|compiled| compiled.rules.clone());
        let metadata = match metadata {
            Ok(metadata) => metadata,
            Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
                last_good.remove(self);
                return None;
            }
            // Its folder is closed to this user, as another user's `/tmp/.claude` is.
            Err(_) => return previous_rules,
        };
        let unreadable = |error: String| Some(Arc::new(Rules::unreadable(&self.file, error)));
        let text = match text_file::read(&self.file) {
            Ok(text) => text,
            Err(Error::Refused { reason, .. }) => return previous_rules.or_else(|| unreadable(reason)),
            Err(error) => return previous_rules.or_else(|| unreadable(error.to_string())),
        };
        let age = metadata.modified().ok().and_then(|modified| modified.elapsed().ok());
        let is_being_saved = text.is_empty() && age.is_none_or(|age| age < SAVE_DURATION);
        if is_being_saved || previous.is_some_and(|compiled| compiled.text == text) {
            return previous_rules;
        }
        match self.compile(&text) {
            Ok(rules) => {
                let rules = Arc::new(rules);
                last_good.insert(self.clone(), Compiled { text, rules: rules.clone() });
                Some(rules)
            }
            Err(_) if !self.may_hold_rules(&text) => previous_rules,
            Err(error) => previous_rules.filter(|rules| !rules.is_empty()).or_else(|| unreadable(error)),
        }
    }

    fn compile(&self, text: &str) -> Result<Rules, String> {
        let mut rules = Rules::new(&self.file);
        match &self.format {
            Format::Ignore { base } => rules.add(Access::Read, base, &text.lines().collect::<Vec<_>>())?,
            Format::Claude(anchors) => claude::add_rules(&mut rules, &Syntax::Json.parse(text)?, anchors)?,
            Format::OpenCode { base } => opencode::add_rules(&mut rules, &Syntax::Json.parse(text)?, base)?,
            Format::Zed { base } => zed::add_rules(&mut rules, &Syntax::Json.parse(text)?, base)?,
        }
        Ok(rules)
    }

    /// A typing mistake in settings that say nothing about files must not lock the agent out.
    fn may_hold_rules(&self, text: &str) -> bool {
        match self.format {
            Format::Ignore { .. } => true,
            Format::Claude(_) => text.contains("Read") || text.contains("Edit") || text.contains("Write"),
            Format::OpenCode { .. } => text.contains("deny"),
            Format::Zed { .. } => text.contains("private_files") || text.contains("file_scan_exclusions"),
        }
    }
}
