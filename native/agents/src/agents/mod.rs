//! The agents that Patchbay knows.
//!
//! All that is particular to an agent is in its own module here, as a [`Profile`]. Shared code asks
//! the profile, and never which agent it has. To add an agent, write its module, and name it in [`Agent`].

pub(crate) mod claude_code;
mod claude_desktop;
mod cline;
mod codex;
mod copilot;
mod cursor;
mod environment;
mod gemini;
mod kiro;
pub(crate) mod opencode;
mod vscode;
mod windsurf;
pub(crate) mod zed;

use std::{
    fmt,
    path::{Path, PathBuf},
    str::FromStr,
};

use serde::{Deserialize, Serialize};

use crate::{
    Places, Result, Scope, ServerFile,
    profile::{DeniedTools, Profile},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Agent {
    ClaudeCode,
    ClaudeDesktop,
    Cline,
    Codex,
    Copilot,
    Cursor,
    Gemini,
    Kiro,
    Opencode,
    Vscode,
    Windsurf,
    Zed,
}

impl Agent {
    pub const ALL: [Self; 12] = [
        Self::ClaudeCode,
        Self::ClaudeDesktop,
        Self::Cline,
        Self::Codex,
        Self::Copilot,
        Self::Cursor,
        Self::Gemini,
        Self::Kiro,
        Self::Opencode,
        Self::Vscode,
        Self::Windsurf,
        Self::Zed,
    ];

    pub(crate) fn profile(self) -> &'static Profile {
        match self {
            Self::ClaudeCode => &claude_code::PROFILE,
            Self::ClaudeDesktop => &claude_desktop::PROFILE,
            Self::Cline => &cline::PROFILE,
            Self::Codex => &codex::PROFILE,
            Self::Copilot => &copilot::PROFILE,
            Self::Cursor => &cursor::PROFILE,
            Self::Gemini => &gemini::PROFILE,
            Self::Kiro => &kiro::PROFILE,
            Self::Opencode => &opencode::PROFILE,
            Self::Vscode => &vscode::PROFILE,
            Self::Windsurf => &windsurf::PROFILE,
            Self::Zed => &zed::PROFILE,
        }
    }

    /// The agents that Patchbay registers with by a file.
    pub fn with_entries() -> impl Iterator<Item = Self> {
        Self::ALL.into_iter().filter(|agent| agent.profile().why_no_entry.is_none())
    }

    pub fn has_hooks(self) -> bool {
        self.profile().hooks.is_some()
    }

    pub fn title(self) -> &'static str {
        self.profile().title
    }

    /// The files that get Patchbay's entry. There is at least one.
    pub(crate) fn entry_files(self, places: &Places) -> Vec<ServerFile> {
        (self.profile().entry_files)(places).into_iter().map(|path| self.file(path)).collect()
    }

    /// Every file that may hold the user's own servers.
    pub(crate) fn user_files(self, places: &Places) -> Vec<ServerFile> {
        let mut files = self.entry_files(places);
        for path in (self.profile().other_user_files)(places) {
            if files.iter().all(|file| file.path() != path) {
                files.push(self.file(path));
            }
        }
        files
    }

    pub(crate) fn project_files(self, root: &Path) -> Vec<ServerFile> {
        self.profile().project_files.iter().map(|name| self.file(root.join(name))).collect()
    }

    pub(crate) fn file(self, path: PathBuf) -> ServerFile {
        ServerFile::new(path, &[self.profile().section])
    }

    /// Fails if a settings file cannot be read.
    pub(crate) fn denied_tools(self, places: &Places, scope: Scope) -> Result<DeniedTools> {
        let mut denied = DeniedTools::default();
        (self.profile().read_denials)(&mut denied, places, scope)?;
        Ok(denied)
    }

    /// An agent that has run has left its folder or its file.
    pub(crate) fn is_installed(self, places: &Places) -> bool {
        self.entry_files(places).iter().any(|file| {
            let folder = match self.profile().own_folder {
                Some(own_folder) => own_folder(places),
                None => file.path().with_file_name(""),
            };
            file.path().exists() || folder.is_dir()
        })
    }
}

/// The name by which the command line knows the agent.
impl fmt::Display for Agent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl FromStr for Agent {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let squeeze = |name: &str| name.to_lowercase().replace([' ', '-', '_'], "");
        let fits = |agent: &Self| [agent.title(), &agent.to_string()].map(squeeze).contains(&squeeze(name));
        let names = || Self::ALL.map(|agent| agent.to_string()).join(", ");
        Self::ALL
            .into_iter()
            .find(fits)
            .ok_or_else(|| format!("unknown agent `{name}`; use one of {}", names()))
    }
}
