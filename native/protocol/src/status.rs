//! A hub's state as plain data, for the `status` tool, the CLI and the sidebar.

use std::{collections::BTreeMap, fmt, path::PathBuf};

use patchbay_tool::edits::PendingEdit;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const EDITS_SHOWN: usize = 10;

/// A hub at one moment.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    pub workspace: PathBuf,
    pub owner: Owner,
    /// The agents that are connected.
    pub clients: Vec<ClientStatus>,
    pub index: Option<IndexStatus>,
    pub servers: Vec<ServerStatus>,
    #[serde(default)]
    pub sessions: Vec<SessionStatus>,
    /// The edits that can still be undone, oldest first.
    #[serde(default)]
    pub edits: Vec<PendingEdit>,
    /// What is wrong in the config files.
    #[serde(default)]
    pub problems: Vec<Problem>,
    /// Calls that wait for the user's permission.
    #[serde(default)]
    pub questions: Vec<Question>,
    /// The latest calls, newest last.
    #[serde(default)]
    pub recent_calls: Vec<RecentCall>,
}

impl Status {
    /// Whether somebody would lose state if this hub ended.
    pub fn holds_state(&self) -> bool {
        self.sessions.iter().any(SessionStatus::holds_state)
            || self.servers.iter().any(|server| !server.used_by.is_empty())
    }
}

/// The process that serves a workspace.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Owner {
    pub kind: OwnerKind,
    pub pid: u32,
    pub version: String,
    pub socket: PathBuf,
    /// The HTTP endpoint, without its token.
    pub url: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum OwnerKind {
    Window,
    Headless,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ClientStatus {
    pub id: u64,
    pub name: String,
    pub version: Option<String>,
    pub transport: Transport,
    /// The revision of MCP that it speaks.
    pub protocol: Option<String>,
    /// The servers of which it has a running copy of its own.
    #[serde(default)]
    pub own_servers: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Transport {
    Stdio,
    Http,
    Sse,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct IndexStatus {
    pub state: IndexState,
    /// Files read so far.
    pub done: u64,
    pub total: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum IndexState {
    Indexing,
    Ready,
}

/// A supervised MCP server, with what it last said that it offers.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ServerStatus {
    pub name: String,
    pub state: ServerState,
    #[serde(default)]
    pub origin: Origin,
    /// Its program, or its URL as far as the host.
    pub target: Option<String>,
    /// The revision of MCP that it speaks.
    pub protocol: Option<String>,
    pub pid: Option<u32>,
    pub restarts: u32,
    /// Why it last ended unasked.
    pub last_error: Option<String>,
    pub capabilities: Vec<String>,
    pub tools: Vec<String>,
    /// URIs and URI templates.
    pub resources: Vec<String>,
    /// What the server calls each of them, by URI. Only the user is told.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub resource_names: BTreeMap<String, String>,
    pub prompts: Vec<String>,
    /// Tools that were repaired or withheld, and why.
    #[serde(default)]
    pub warnings: Vec<String>,
    pub approval: Option<Approval>,
    /// Who has called it, and so may have state in it that would end with this hub.
    #[serde(default)]
    pub used_by: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum ServerState {
    #[default]
    Idle,
    Starting,
    Running,
    Restarting,
    Stopped,
    Failed,
    Disabled,
    NeedsApproval,
    NeedsLogin,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SessionStatus {
    pub id: String,
    pub kind: String,
    pub state: SessionState,
    /// It is the one that `"active"` names.
    pub active: bool,
    /// `user`, or an agent's name.
    pub started_by: String,
    /// The id, among `clients`, of the agent whose own it is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub client_id: Option<u64>,
    /// Its program, where a debugger has stopped, or why its state was lost.
    pub detail: String,
    /// Grows whenever its transcript does.
    pub evaluations: u64,
    /// It runs apart from the hub, and the next hub takes it up.
    #[serde(default)]
    pub outlives_hub: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum SessionState {
    #[default]
    Idle,
    Busy,
    Paused,
    Running,
    Lost,
}

impl SessionStatus {
    /// Whether it would lose something if its hub ended, if only the id by which an agent knows a debugger.
    pub fn holds_state(&self) -> bool {
        match self.state {
            SessionState::Busy | SessionState::Paused | SessionState::Running => true,
            SessionState::Idle => !self.outlives_hub,
            SessionState::Lost => false,
        }
    }
}

/// Where a server is defined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Origin {
    #[default]
    Builtin,
    User,
    Project,
}

/// A repository's entry that the user has yet to approve.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Approval {
    /// Names this exact entry, so that what is approved is what was shown.
    pub fingerprint: String,
    /// The entry as JSON, with its variables unexpanded.
    pub entry: String,
    /// The workspace's files that the entry names. A change to one needs approval again.
    #[serde(default)]
    pub files: Vec<String>,
}

/// Something in a config file that does not work as it is written.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Problem {
    pub file: PathBuf,
    pub line: Option<usize>,
    pub message: String,
}

/// A call that waits for the user's permission.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Question {
    pub id: u64,
    pub client: String,
    /// What `patchbay allow` would be given for it.
    pub tool: String,
    /// The same, as a list.
    #[serde(default)]
    pub permissions: Vec<String>,
    /// What the agent would be allowed to do, in words that follow "may it".
    #[serde(default)]
    pub action: String,
    /// The whole of the code that would run, or of the call's arguments as JSON.
    pub arguments: String,
    /// The language of `arguments`, as editors name it.
    #[serde(default)]
    pub language: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Answer {
    Once,
    /// This agent may do this in this workspace from now on.
    Always,
    Deny,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RecentCall {
    pub id: String,
    /// When it began, in RFC 3339 form.
    pub time: String,
    pub client: String,
    pub tool: String,
    pub outcome: CallOutcome,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duration_ms: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum CallOutcome {
    Started,
    Ok,
    Error,
    Denied,
    Cancelled,
    InputRequired,
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.file.display())?;
        self.line.iter().try_for_each(|line| write!(f, ", line {line}"))?;
        write!(f, ": {}", self.message)
    }
}

impl fmt::Display for Owner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind {
            OwnerKind::Window => write!(f, "an editor window (pid {})", self.pid),
            OwnerKind::Headless => write!(f, "a headless hub (pid {})", self.pid),
        }
    }
}

impl fmt::Display for ServerStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: ", self.name)?;
        match self.state {
            ServerState::NeedsApproval => f.write_str("the workspace's entry needs approval")?,
            ServerState::NeedsLogin => f.write_str("needs a login")?,
            state => state.serialize(&mut *f)?,
        }
        if !self.capabilities.is_empty() {
            write!(f, ", {} tool{}", self.tools.len(), if self.tools.len() == 1 { "" } else { "s" })?;
        }
        if !self.used_by.is_empty() {
            write!(f, ", used by {}", self.used_by.join(", "))?;
        }
        if self.restarts > 0 {
            write!(f, ", restarts: {}", self.restarts)?;
        }
        self.last_error.iter().try_for_each(|error| write!(f, ", last error: {error}"))
    }
}

impl fmt::Display for SessionStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.id, if self.active { "active, " } else { "" })?;
        self.state.serialize(&mut *f)?;
        write!(f, ", started by {} ({})", self.started_by, self.detail)
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "workspace: {}", self.workspace.display())?;
        write!(f, "\nowner: {}, Patchbay {}", self.owner, self.owner.version)?;
        write!(f, "\nsocket: {}", self.owner.socket.display())?;
        if let Some(url) = &self.owner.url {
            write!(f, "\nurl: {url}")?;
        }
        for client in &self.clients {
            write!(f, "\nagent: {} over ", client.name)?;
            client.transport.serialize(&mut *f)?;
        }
        for server in &self.servers {
            write!(f, "\nserver {server}")?;
        }
        for session in &self.sessions {
            write!(f, "\nsession {session}")?;
        }
        let older = self.edits.len().saturating_sub(EDITS_SHOWN);
        if older > 0 {
            write!(f, "\npending edits: {older} earlier ones, which `list_edits` shows")?;
        }
        for edit in &self.edits[older..] {
            write!(f, "\npending edit {edit}")?;
        }
        for problem in &self.problems {
            write!(f, "\nconfig: {problem}")?;
        }
        match &self.index {
            Some(IndexStatus { state: IndexState::Ready, total, .. }) => {
                write!(f, "\nindex: ready, {total} files")
            }
            Some(IndexStatus { done, total, .. }) => write!(f, "\nindex: building, {done} of {total} files"),
            None => Ok(()),
        }
    }
}
