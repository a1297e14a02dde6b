//! Expanding `${VAR}`, `${VAR:-default}` and `~` in an entry.

use std::{collections::BTreeMap, env, ffi::OsString, path::Path};

use url::Url;

use crate::secrets;

pub struct Variables<'a> {
    pub workspace: &'a Path,
    pub environment: &'a BTreeMap<OsString, OsString>,
}

impl Variables<'_> {
    /// Replaces each `${…}` once: a value is never expanded in its turn. `$${` stands for `${` itself.
    pub fn expand(&self, text: &str) -> Result<String, String> {
        let mut expanded = String::new();
        let mut rest = text;
        while let Some((before, reference)) = rest.split_once("${") {
            if let Some(before) = before.strip_suffix('$') {
                expanded += before;
                expanded += "${";
                rest = reference;
                continue;
            }
            let Some(end) = closing_brace(reference) else { break };
            expanded += before;
            expanded += &self.resolve(&reference[..end])?;
            rest = &reference[end + 1..];
        }
        Ok(expanded + rest)
    }

    /// [`expand`](Self::expand), and a leading `~` as a shell would.
    pub fn expand_path(&self, text: &str) -> Result<String, String> {
        match text.strip_prefix('~').filter(|rest| rest.is_empty() || rest.starts_with(['/', '\\'])) {
            Some(rest) => Ok(self.resolve("userHome")? + &self.expand(rest)?),
            None => self.expand(text),
        }
    }

    /// [`expand`](Self::expand), for the address of a remote server. An error reads well after the server's name.
    pub fn expand_url(&self, text: &str) -> Result<Url, String> {
        match Url::parse(&self.expand(text)?) {
            Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(url),
            Ok(_) => Err("has a `url` that does not start with http:// or https://".into()),
            Err(error) => Err(format!("has a `url` that cannot be read: {error}")),
        }
    }

    pub fn get(&self, name: &str) -> Option<&OsString> {
        let is_named =
            |key: &OsString| if cfg!(windows) { key.eq_ignore_ascii_case(name) } else { key == name };
        self.environment.iter().find_map(|(key, value)| is_named(key).then_some(value))
    }

    fn resolve(&self, reference: &str) -> Result<String, String> {
        let (name, default) = match reference.split_once(":-") {
            Some((name, default)) => (name, Some(default)),
            None => (reference, None),
        };
        let name = name.strip_prefix("env:").unwrap_or(name);
        let value = match name {
            "workspaceFolder" => Some(self.workspace.into()),
            "workspaceFolderBasename" => self.workspace.file_name().map(OsString::from),
            "/" | "pathSeparator" => Some(std::path::MAIN_SEPARATOR_STR.into()),
            "userHome" => env::home_dir().map(OsString::from),
            _ if name.starts_with("input:") => {
                return Err(format!("uses `${{{name}}}`, which only VS Code can ask for; use a variable"));
            }
            _ => self.get(name).cloned(),
        };
        match (value.map(|value| value.to_string_lossy().into_owned()), default) {
            (Some(value), _) if !value.is_empty() || default.is_none() => {
                secrets::remember_if_secret(name, &value);
                Ok(value)
            }
            (_, Some(default)) => self.expand(default),
            _ => Err(format!(
                "needs the variable {name:.64}; export it where the agent starts, or in your shell's profile and then run `patchbay stop` or restart the editor"
            )),
        }
    }
}

/// Where a reference ends, given that its default may hold a few more.
fn closing_brace(reference: &str) -> Option<usize> {
    const MAX_DEPTH: usize = 8;
    let mut depth = 1;
    for (at, byte) in reference.bytes().enumerate() {
        match byte {
            b'{' if depth == MAX_DEPTH => break,
            b'{' => depth += 1,
            b'}' if depth == 1 => return Some(at),
            b'}' => depth -= 1,
            _ => {}
        }
    }
    None
}
