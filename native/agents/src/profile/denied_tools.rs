//! The servers and tools that an agent's settings deny, apart from what the server's entry says.
//!
//! Such a rule names the server. Behind Patchbay the tool has another name, so the rule no longer
//! matches, and the import has to carry it along. Each agent's profile reads its own rules.

use std::path::{Path, PathBuf};

use crate::matches_wildcard;

pub(crate) struct Denial {
    pub file: PathBuf,
    /// A name in which `*` stands for any text.
    server: String,
    /// `None` for the whole server.
    pub tool: Option<String>,
}

#[derive(Default)]
pub(crate) struct DeniedTools {
    denials: Vec<Denial>,
    /// Lists that deny every server that they do not name.
    allowed_servers: Vec<(PathBuf, Vec<String>)>,
}

impl DeniedTools {
    /// The file that denies this server as a whole, if one does.
    pub fn denier_of(&self, server: &str) -> Option<&Path> {
        if let Some(denial) = self.denials_of(server).find(|denial| denial.tool.is_none()) {
            return Some(&denial.file);
        }
        let omits = |(_, names): &&(PathBuf, Vec<String>)| !names.iter().any(|name| name == server);
        self.allowed_servers.iter().find(omits).map(|(file, _)| file.as_path())
    }

    pub fn denials_of(&self, server: &str) -> impl Iterator<Item = &Denial> {
        // In the names of tools, agents write `_` for any unusual character of the server's name.
        let plain = |name: &str| {
            name.to_lowercase().replace(|char: char| !char.is_alphanumeric() && char != '*', "_")
        };
        let server = plain(server);
        self.denials.iter().filter(move |denial| matches_wildcard(&plain(&denial.server), &server))
    }

    pub fn deny(&mut self, file: &Path, server: &str, tool: Option<&str>) {
        let tool = tool.filter(|tool| *tool != "*").map(str::to_owned);
        self.denials.push(Denial { file: file.to_owned(), server: server.to_owned(), tool });
    }

    /// `name` is a server, or a server and a tool with `separator` between them.
    /// A server's name may hold the separator too, so each place where it stands is tried.
    pub fn deny_qualified(&mut self, file: &Path, name: &str, separator: &str) {
        self.deny(file, name, None);
        for (at, _) in name.match_indices(separator) {
            self.deny(file, &name[..at], Some(&name[at + separator.len()..]));
        }
    }

    pub fn allow_only(&mut self, file: &Path, servers: Vec<String>) {
        self.allowed_servers.push((file.to_owned(), servers));
    }
}
