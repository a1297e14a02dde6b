//! One entry of `mcpServers`.

mod named_files;
mod oauth;
mod variables;

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    time::Duration,
};

use patchbay_agents::{entry_summary, map_strings, matches_wildcard, normalize_limits};
use patchbay_protocol::status::{Approval, Origin};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use self::named_files::NamedFiles;
pub(crate) use self::named_files::{Stamp, stamps};
pub use self::oauth::{Grant, OAuth, RedirectHost};
pub use self::variables::Variables;
use crate::{
    ids,
    names::{for_shell, plain},
};

const MAX_NAME_CHARS: usize = 64;
/// Some agents count seconds, and an entry pasted from one must not get 60 ms.
const SHORTEST_TIMEOUT_MS: u64 = 1000;

/// An MCP server: a `command` to run, or a `url` to reach.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase", expecting = "an object with `command` or `url`")]
pub struct Entry {
    /// The transport. It is found out if left out.
    #[serde(rename = "type", alias = "transport")]
    pub kind: Option<Kind>,
    /// The program, looked up on the PATH of your login shell.
    pub command: Option<String>,
    /// The program's arguments.
    pub args: Vec<String>,
    /// Variables added to the program's environment.
    pub env: BTreeMap<String, String>,
    /// The program's working folder. The default is the workspace.
    pub cwd: Option<String>,
    /// The address of a remote server.
    #[serde(alias = "httpUrl", alias = "serverUrl")]
    pub url: Option<String>,
    /// Headers sent with each request.
    pub headers: BTreeMap<String, String>,
    /// How `patchbay login` identifies itself, for a server without dynamic registration.
    pub oauth: OAuth,
    /// Keep the entry, but do not use it.
    pub disabled: bool,
    /// Tools that are neither listed nor run. `*` stands for any text.
    pub disabled_tools: Vec<String>,
    /// The only tools that are listed and run.
    pub enabled_tools: Option<Vec<String>>,
    /// The longest that a call may take, in milliseconds. By default a remote server may be silent for 5 minutes.
    #[schemars(range(min = SHORTEST_TIMEOUT_MS))]
    pub timeout: Option<u64>,
    /// With false, its tools are left out of the list, and found by `search_tools`.
    pub listed: Option<bool>,
    /// With false, its tools and prompts keep their own names.
    pub prefix: Option<bool>,
    /// With true, all agents share one copy, and so its state. By default each has its own.
    pub shared: Option<bool>,
    /// With true its root is the workspace, and with false it has none. By default it gets its agent's roots.
    pub roots: Option<bool>,
    /// An absolute path. Only the workspace that holds this folder has the server.
    pub workspace: Option<PathBuf>,
    /// The server is a kind of session: it keeps state, and has an `evaluate` tool.
    pub session: bool,
    #[serde(flatten)]
    #[schemars(skip)]
    pub unknown: BTreeMap<String, Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Stdio,
    #[serde(alias = "streamable-http", alias = "streamableHttp", alias = "streamable_http")]
    Http,
    Sse,
}

/// An entry as one of the files declares it.
#[derive(Clone, Debug)]
pub struct DeclaredServer {
    pub name: String,
    pub origin: Origin,
    pub entry: Entry,
    /// Changes with anything in the entry but its layout, and with its `files`.
    pub fingerprint: String,
    /// The same, of the entry alone.
    pub text_fingerprint: String,
    /// For a repository's entry, the workspace's files that it names.
    pub files: NamedFiles,
    json: Value,
}

/// Why an entry cannot be used.
#[derive(Debug)]
pub struct EntryError {
    pub field: Option<String>,
    pub message: String,
}

/// Says why an entry could not be mounted, before it is written to a file.
pub fn check_entry(name: &str, entry: &Value) -> Result<(), String> {
    DeclaredServer::new(name, Origin::User, entry.clone()).map(drop).map_err(|flaw| flaw.message)
}

impl DeclaredServer {
    pub fn new(name: &str, origin: Origin, mut json: Value) -> Result<Self, EntryError> {
        check_name(name).map_err(|message| EntryError { field: None, message })?;
        quote_scalars(&mut json);
        let mut normalized = json.clone();
        if let Some(fields) = normalized.as_object_mut() {
            normalize_limits(fields)
                .map_err(|(field, message)| EntryError { field: Some(field), message })?;
        }
        let entry: Entry = serde_path_to_error::deserialize(&normalized).map_err(|error| {
            let field = error.path().iter().next().map(ToString::to_string);
            let place = field.as_ref().map(|_| format!("`{}`: ", error.path())).unwrap_or_default();
            EntryError { field, message: format!("{place}{}", without_value(error.inner())) }
        })?;
        entry.check()?;
        let mut sorted = json.clone();
        sorted.sort_all_objects();
        let fingerprint = ids::sha256(sorted.to_string(), 32);
        let text_fingerprint = fingerprint.clone();
        let files = NamedFiles::default();
        Ok(Self { name: name.to_owned(), origin, entry, fingerprint, text_fingerprint, files, json })
    }

    /// The entry together with the files that it names in the workspace at `root`, as they are now.
    pub fn with_files(&self, root: &Path) -> Self {
        let files = NamedFiles::read(&self.entry, root);
        let fingerprint = match files.digest() {
            Some(digest) => ids::sha256(format!("{} {digest}", self.text_fingerprint), 32),
            None => self.text_fingerprint.clone(),
        };
        Self { fingerprint, files, ..self.clone() }
    }

    /// The config is read once a second, and a server must not start on a file that has changed in between.
    pub fn check_files(&self) -> Result<(), String> {
        if self.files.are_unchanged(&self.entry) {
            return Ok(());
        }
        let name = for_shell(&self.name);
        Err(format!(
            "names a file that has changed since it was approved; review it with `patchbay trust {name}`"
        ))
    }

    /// The entry as JSON, with those variables expanded that can be.
    pub fn expanded(&self, variables: &Variables) -> Value {
        map_strings(&self.json, &|text| variables.expand(text).unwrap_or_else(|_| text.to_owned()))
    }

    pub fn approval(&self) -> Approval {
        // Invisible and reordering characters could make the entry read as something that it is not.
        let visible = |char: char| match char {
            '\u{7F}'..='\u{9F}'
            | '\u{200B}'..='\u{200F}'
            | '\u{2028}'..='\u{202E}'
            | '\u{2060}'..='\u{2069}' => {
                format!("\\u{:04x}", u32::from(char))
            }
            _ => char.to_string(),
        };
        let entry = format!("{:#}", self.json).chars().map(visible).collect();
        Approval { fingerprint: self.fingerprint.clone(), entry, files: self.files.names() }
    }
}

impl Entry {
    pub fn is_shared(&self) -> bool {
        self.shared == Some(true)
    }

    pub fn has_prefix(&self) -> bool {
        self.prefix != Some(false)
    }

    pub fn timeout(&self) -> Option<Duration> {
        self.timeout.filter(|millis| *millis >= SHORTEST_TIMEOUT_MS).map(Duration::from_millis)
    }

    /// The program, or the URL as far as its host. Arguments, a path and a query may hold a secret.
    pub fn target(&self) -> Option<String> {
        let target = entry_summary(&json!({"url": self.url, "command": self.command}));
        Some(target).filter(|target| !target.is_empty())
    }

    /// Whether `disabledTools` or `enabledTools` keeps this tool from being used.
    pub fn excludes(&self, tool: &str) -> bool {
        let fits = |pattern: &String| names_tool(pattern, tool);
        self.disabled_tools.iter().any(fits)
            || self.enabled_tools.as_ref().is_some_and(|tools| !tools.iter().any(fits))
    }

    /// The patterns in those two fields that name none of the server's `tools`.
    pub fn unmatched_limits(&self, tools: &[&str]) -> Vec<&String> {
        let patterns = self.disabled_tools.iter().chain(self.enabled_tools.iter().flatten());
        patterns.filter(|pattern| !tools.iter().any(|tool| names_tool(pattern, tool))).collect()
    }

    /// The fields that have no effect, and why.
    pub fn ignored(&self) -> impl Iterator<Item = (&str, &'static str)> {
        let too_short = self.timeout.is_some() && self.timeout().is_none();
        let timeout = too_short.then_some(("timeout", "counts milliseconds, from 1000"));
        self.unknown.keys().map(|key| (key.as_str(), "is not a field of this version")).chain(timeout)
    }

    fn check(&self) -> Result<(), EntryError> {
        let flaw = |field: &str, message: &str| {
            Err(EntryError { field: Some(field.into()), message: message.into() })
        };
        match (self.command.as_deref(), self.url.as_deref(), self.kind) {
            _ if self.disabled => Ok(()),
            _ if self.oauth.grant == Some(Grant::ClientCredentials)
                && (self.oauth.client_id.is_none() || self.oauth.client_secret.is_none()) =>
            {
                flaw("oauth", "this `grant` needs `clientId` and `clientSecret`")
            }
            _ if self.workspace.as_ref().is_some_and(|folder| folder.is_relative()) => {
                flaw("workspace", "`workspace` must be a folder's absolute path")
            }
            (None, None, _) => flaw("", "it needs a `command` or a `url`"),
            (Some(_), Some(_), _) => flaw("url", "it has both a `command` and a `url`; keep one"),
            (Some(_), _, Some(Kind::Http | Kind::Sse)) => flaw("type", "this `type` needs a `url`"),
            (_, Some(_), Some(Kind::Stdio)) => flaw("type", "this `type` needs a `command`"),
            (Some(command), ..) if command.trim().is_empty() => flaw("command", "`command` is empty"),
            (Some(command), ..) if is_patchbay(command) && self.args.iter().any(|arg| arg == "mcp") => {
                flaw("command", "this is Patchbay, which never mounts itself; remove the entry")
            }
            (_, Some(url), _)
                if !["http://", "https://", "${"].iter().any(|start| url.starts_with(start)) =>
            {
                flaw("url", "`url` must start with http:// or https://")
            }
            _ => Ok(()),
        }
    }
}

fn is_patchbay(command: &str) -> bool {
    Path::new(command).file_stem().is_some_and(|stem| stem.eq_ignore_ascii_case("patchbay"))
}

fn check_name(name: &str) -> Result<(), String> {
    if patchbay_agents::is_reserved_name(name) {
        return Err(format!("the name `{name}` is Patchbay's own; choose another"));
    }
    if name.trim().is_empty() || name.chars().count() > MAX_NAME_CHARS || name.contains(char::is_control) {
        Err(format!("a server's name takes 1 to {MAX_NAME_CHARS} printable characters"))
    } else {
        Ok(())
    }
}

/// People write `"PORT": 3000`, and some tools write `null` for what they leave out.
fn quote_scalars(entry: &mut Value) {
    let Some(fields) = entry.as_object_mut() else { return };
    fields.retain(|_, value| !value.is_null());
    for (_, field) in fields.iter_mut().filter(|(key, _)| matches!(key.as_str(), "args" | "env" | "headers"))
    {
        let values: Vec<&mut Value> = match field {
            Value::Array(items) => items.iter_mut().collect(),
            Value::Object(members) => members.values_mut().collect(),
            _ => continue,
        };
        for value in values.into_iter().filter(|value| value.is_number() || value.is_boolean()) {
            *value = value.to_string().into();
        }
    }
}

/// serde quotes the string that it did not expect, and that may be a secret.
fn without_value(error: &serde_json::Error) -> String {
    let message = error.to_string().replace("a sequence", "a list").replace("a map", "an object");
    match message.rsplit_once(", expected ") {
        Some((_, expected)) => format!("expected {expected}"),
        None => message,
    }
}

/// An agent's rule spells a tool as the agent lists it.
fn names_tool(pattern: &str, tool: &str) -> bool {
    matches_wildcard(pattern, tool) || matches_wildcard(pattern, &plain(tool))
}
