//! From a config entry to the program to run or the address to reach.

use std::{env, ffi::OsString, path::PathBuf, sync::Arc};

use patchbay_config::{
    LogFile, Workspace,
    entry::{DeclaredServer, Grant, OAuth, Variables},
    environment::{self, Environment},
    secrets, workspace_trust,
};
use reqwest::{
    Url,
    header::{HeaderMap, HeaderName, HeaderValue},
};

use super::{CopyOwner, ServerSpec, log::ServerLog};
use crate::{
    capabilities::{Capabilities, ClientFeatures},
    network::Network,
    oauth::Tokens,
    session::Remote,
};

#[derive(Clone)]
pub(super) enum Source {
    /// With no environment, it gets the hub's.
    Own(ServerSpec, Option<Environment>),
    /// One of Patchbay's own that already runs, and listens here.
    Socket(PathBuf),
    Configured(Configured),
}

#[derive(Clone)]
pub(super) struct Configured {
    pub declared: Arc<DeclaredServer>,
    pub workspace: Workspace,
    pub owner: CopyOwner,
    pub folder: Folder,
}

/// What a server is given as its workspace.
#[derive(Clone, Copy, PartialEq)]
pub enum Folder {
    Workspace,
    /// It is only being looked at, in a workspace that is not trusted.
    Empty,
}

pub(super) enum Launch {
    /// With no environment, it gets the hub's.
    Program(ServerSpec, Option<Environment>),
    Socket(PathBuf),
    Remote(Arc<Remote>),
}

impl Source {
    pub fn declared(&self) -> Option<&DeclaredServer> {
        self.configured().map(|it| &*it.declared)
    }

    pub fn folder(&self) -> Folder {
        self.configured().map_or(Folder::Workspace, |it| it.folder)
    }

    pub fn is_remote(&self) -> bool {
        self.declared().is_some_and(|declared| declared.entry.url.is_some())
    }

    pub fn configured(&self) -> Option<&Configured> {
        if let Self::Configured(configured) = self { Some(configured) } else { None }
    }

    pub fn capabilities(&self) -> Capabilities {
        self.configured().map_or_else(Capabilities::of_anyone, |it| it.owner.capabilities.clone())
    }

    pub fn features(&self) -> ClientFeatures {
        ClientFeatures {
            capabilities: self.configured().map(|it| it.owner.capabilities.clone()),
            roots: self.declared().and_then(|it| it.entry.roots),
        }
    }

    pub fn log(&self, name: &str) -> ServerLog {
        ServerLog::new(name, self.configured().map(|it| LogFile::at(it.workspace.server_log_file(name))))
    }

    /// Variables are expanded here and nowhere sooner, so an entry that is not approved never sees one.
    pub async fn launch(&self) -> Result<Launch, String> {
        let Configured { declared, workspace, owner, folder } = match self {
            Self::Own(spec, environment) => return Ok(Launch::Program(spec.clone(), environment.clone())),
            Self::Socket(address) => return Ok(Launch::Socket(address.clone())),
            Self::Configured(configured) => configured,
        };
        let root = match folder {
            Folder::Workspace => workspace.root().to_owned(),
            Folder::Empty => workspace_trust::empty_folder(workspace).map_err(|error| error.to_string())?,
        };
        let variables =
            Variables { workspace: &root, environment: &environment::for_expansion(&owner.variables).await };
        declared.check_files()?;
        secrets::remember_entry(&declared.name, &declared.expanded(&variables));
        match &declared.entry.url {
            Some(url) => remote(declared, variables.expand_url(url)?, workspace, &variables),
            None => program(declared, &variables, environment::for_server(&owner.variables).await),
        }
    }
}

fn remote(
    declared: &DeclaredServer,
    url: Url,
    workspace: &Workspace,
    variables: &Variables,
) -> Result<Launch, String> {
    let mut headers = HeaderMap::new();
    for (name, value) in &declared.entry.headers {
        let value = variables.expand(value)?;
        secrets::remember_if_secret(name, &value);
        let (Ok(key), Ok(mut value)) = (HeaderName::try_from(name), HeaderValue::try_from(value.trim()))
        else {
            return Err(format!("has a header {name:?} with a character that HTTP does not allow"));
        };
        value.set_sensitive(true);
        headers.insert(key, value);
    }
    let network = Network::towards(&url, variables.environment)?;
    let client = match declared.entry.oauth.expanded(variables) {
        Ok(client) => client,
        Err(error) if declared.entry.oauth.grant == Some(Grant::ClientCredentials) => return Err(error),
        // A login has stored what it needs of them.
        Err(_) => OAuth::default(),
    };
    let tokens = Tokens::of(workspace, &declared.name, &url, &client, network.clone());
    Ok(Launch::Remote(Arc::new(Remote::new(url, headers, &network, tokens, declared.entry.timeout())?)))
}

fn program(
    declared: &DeclaredServer,
    variables: &Variables,
    mut environment: Environment,
) -> Result<Launch, String> {
    let entry = &declared.entry;
    for (name, value) in &entry.env {
        environment.insert(environment::canonical(name.into()), variables.expand(value)?.into());
    }
    for (name, value) in &environment {
        secrets::remember_if_secret(&name.to_string_lossy(), &value.to_string_lossy());
    }
    let cwd = match &entry.cwd {
        Some(folder) => variables.workspace.join(variables.expand_path(folder)?),
        None => variables.workspace.into(),
    };
    if !cwd.is_dir() {
        return Err(format!("cannot start in {}, which is not a folder; correct its `cwd`", cwd.display()));
    }
    let command = variables.expand_path(entry.command.as_deref().unwrap_or_default())?;
    // Wrappers such as mcp-remote are given `${NAME}` for a variable in the entry's own `env`.
    let mut nameable = variables.environment.clone();
    nameable.extend(environment.clone());
    let variables = Variables { environment: &nameable, ..*variables };
    let path = variables.get("PATH").cloned().unwrap_or_default();
    // A relative folder on the PATH would let a repository supply `npx`.
    let path =
        env::join_paths(env::split_paths(&path).filter(|folder| folder.is_absolute())).unwrap_or_default();
    let find = |command: &str| which::which_in(command, Some(&path), &cwd).ok();
    let (program, mut args) = find_program(&command, find).ok_or_else(|| {
        let advice = if command.contains(['/', '\\']) {
            format!("there is no such program, seen from {}", cwd.display())
        } else {
            format!("install it, or give its full path; it is in none of {}", path.display())
        };
        // Whatever follows the program may be a secret.
        let shown = if command.starts_with(['/', '\\']) {
            &command
        } else {
            command.split(' ').next().unwrap_or_default()
        };
        format!("cannot run `{}`: {advice}", secrets::mask(shown))
    })?;
    for arg in &entry.args {
        args.push(variables.expand_path(arg)?.into());
    }
    Ok(Launch::Program(ServerSpec { name: declared.name.clone(), program, args, cwd }, Some(environment)))
}

/// The program, and the arguments that `command` holds too if it is a whole command line, as Cursor allows.
fn find_program(command: &str, find: impl Fn(&str) -> Option<PathBuf>) -> Option<(PathBuf, Vec<OsString>)> {
    if let Some(program) = find(command) {
        return Some((program, Vec::new()));
    }
    // On Windows a backslash is part of a path, and escapes nothing.
    let words = shlex::split(&if cfg!(windows) { command.replace('\\', r"\\") } else { command.to_owned() })?;
    let (name, args) = words.split_first()?;
    Some((find(name)?, args.iter().map(OsString::from).collect()))
}
