//! [`patchbay_agents`] as JavaScript functions. Each takes the `patchbay` program that ships with the extension.

use std::path::Path;

use napi::Result;
use napi_derive::napi;
use patchbay_agents::{self as clients, Agent, Clients, Places, Scope};
use patchbay_client::{Launcher, installation};
use patchbay_config::{Home, Workspace};
use patchbay_trial::try_copies;
use serde_json::json;

use crate::{blocking, js};

/// Where Patchbay stands with one agent.
#[napi(object)]
pub struct Standing {
    pub agent: String,
    pub title: String,
    pub file: String,
    pub installed: bool,
    pub registered: bool,
    /// Whether it has Patchbay's hooks. Absent if it can have none.
    pub hooked: Option<bool>,
}

/// What was done to one entry.
#[napi(object)]
pub struct Outcome {
    pub agent: String,
    pub title: String,
    pub server: String,
    #[napi(
        ts_type = "'registered' | 'updated' | 'unchanged' | 'unregistered' | 'hooked' | 'unhooked' | 'imported' | 'moved' | 'waiting' | 'handedBack' | 'skipped' | 'failed'"
    )]
    pub effect: serde_json::Value,
    /// All of it, in a line.
    pub text: String,
}

#[napi(object)]
pub struct Activation {
    pub outcomes: Vec<Outcome>,
    /// The user has yet to be told that Patchbay registers by itself.
    pub is_first: bool,
    /// The path of `patchbay` that outlasts updates.
    pub binary: String,
}

/// A server in an agent's file.
#[napi(object)]
pub struct Candidate {
    pub agent: String,
    pub title: String,
    pub file: String,
    /// The one folder for which the user's own file has this server.
    pub folder: Option<String>,
    pub name: String,
    pub summary: String,
    /// Why it cannot be imported.
    pub obstacle: Option<String>,
}

impl Candidate {
    fn is(&self, found: &clients::Candidate) -> bool {
        self.name == found.name
            && Path::new(&self.file) == found.file
            && self.folder.as_deref().map(Path::new) == found.folder.as_deref()
    }
}

#[napi(object)]
pub struct Candidates {
    pub found: Vec<Candidate>,
    pub failures: Vec<Outcome>,
}

#[napi]
pub async fn survey_agents() -> Result<Vec<Standing>> {
    let convert = |clients::Standing { agent, file, installed, registered, hooked }| Standing {
        agent: agent.to_string(),
        title: agent.title().into(),
        file: file.to_string_lossy().into(),
        installed,
        registered,
        hooked,
    };
    Ok(with_clients(None, |clients| Ok(clients.survey())).await?.into_iter().map(convert).collect())
}

/// Brings the stable binary up to `binary`, and registers with those of `agents` that are installed.
#[napi]
pub async fn register_unasked(agents: Vec<String>, binary: String) -> Result<Activation> {
    let agents = parse(&agents)?;
    let (done, is_first) =
        with_clients(Some(binary), move |clients| clients.register_unasked(&agents)).await?;
    let binary = installation::stable_binary(&js(Home::from_env())?).to_string_lossy().into();
    Ok(Activation { outcomes: outcomes(done), is_first, binary })
}

#[napi]
pub async fn register(agents: Vec<String>, binary: String) -> Result<Vec<Outcome>> {
    let agents = parse(&agents)?;
    with_clients(Some(binary), move |clients| clients.register(&agents)).await.map(outcomes)
}

#[napi]
pub async fn unregister(agents: Vec<String>) -> Result<Vec<Outcome>> {
    let agents = parse(&agents)?;
    with_clients(None, move |clients| clients.unregister(&agents)).await.map(outcomes)
}

#[napi]
pub async fn register_hooks(agents: Vec<String>, binary: String) -> Result<Vec<Outcome>> {
    let agents = parse(&agents)?;
    with_clients(Some(binary), move |clients| clients.register_hooks(&agents)).await.map(outcomes)
}

#[napi]
pub async fn unregister_hooks(agents: Vec<String>) -> Result<Vec<Outcome>> {
    let agents = parse(&agents)?;
    with_clients(None, move |clients| clients.unregister_hooks(&agents)).await.map(outcomes)
}

/// The registered agents to offer hooks for. Once it has named any, it names none again.
#[napi]
pub async fn take_hooks_offer() -> Result<Vec<String>> {
    Ok(with_clients(None, Clients::take_hooks_offer).await?.iter().map(Agent::to_string).collect())
}

/// The servers in the files of the workspace at `root`, or with none in the user's.
#[napi]
pub async fn find_servers(root: Option<String>) -> Result<Candidates> {
    let (found, failures) =
        with_clients(None, move |clients| Ok(clients.candidates(&Agent::ALL, scope(&root)))).await?;
    let convert = |clients::Candidate { agent, file, folder, name, summary, obstacle, .. }| Candidate {
        agent: agent.to_string(),
        title: agent.title().into(),
        file: file.to_string_lossy().into(),
        folder: folder.map(|folder| folder.to_string_lossy().into()),
        name,
        summary,
        obstacle,
    };
    Ok(Candidates { found: found.into_iter().map(convert).collect(), failures: outcomes(failures) })
}

/// Imports some of what `findServers` gave for the same `root`, if they start behind a hub.
/// The user's own servers are tried in the workspace at `openRoot`, or with none in an empty folder.
#[napi]
pub async fn import_servers(
    chosen: Vec<Candidate>,
    moving: bool,
    binary: String,
    root: Option<String>,
    open_root: Option<String>,
) -> Result<Vec<Outcome>> {
    let trial_root = root.clone().or(open_root);
    let workspace = blocking(move || {
        let home = js(Home::from_env())?;
        js(match trial_root {
            Some(root) => Workspace::at(Path::new(&root), home),
            None => Workspace::vacant(home),
        })
    })
    .await?;
    let launcher = Launcher { workspace, binary: binary.clone().into() };
    let begin = move |clients: &Clients| {
        let (mut found, _) = clients.candidates(&Agent::ALL, scope(&root));
        found.retain(|found| chosen.iter().any(|chosen| chosen.is(found)));
        clients.begin_import(&found, scope(&root), moving)
    };
    let import = with_clients(Some(binary), begin).await?;
    let trials = try_copies(&launcher, &import).await;
    with_clients(None, move |clients| clients.finish_import(import, &trials)).await.map(outcomes)
}

#[napi]
pub async fn undo_move(agent: String, server: String) -> Result<Vec<Outcome>> {
    let agents = parse(&[agent])?;
    with_clients(None, move |clients| clients.undo_moves(&agents, &[server])).await.map(outcomes)
}

/// An entry must never name a program that is not there, so work that writes one installs it first.
async fn with_clients<T: Send + 'static>(
    install: Option<String>,
    work: impl FnOnce(&Clients) -> clients::Result<T> + Send + 'static,
) -> Result<T> {
    blocking(move || {
        let home = js(Home::from_env())?;
        let binary = match install {
            Some(bundled) => js(installation::install(&home, Path::new(&bundled)))?,
            None => installation::stable_binary(&home),
        };
        js(work(&Clients { places: js(Places::from_env())?, home: home.path().into(), binary }))
    })
    .await
}

fn parse(agents: &[String]) -> Result<Vec<Agent>> {
    agents.iter().map(|agent| js(agent.parse())).collect()
}

fn scope(root: &Option<String>) -> Scope<'_> {
    root.as_ref().map_or(Scope::User, |root| Scope::Project(Path::new(root)))
}

fn outcomes(done: Vec<clients::Outcome>) -> Vec<Outcome> {
    let convert = |outcome: clients::Outcome| Outcome {
        agent: outcome.agent.to_string(),
        title: outcome.agent.title().into(),
        effect: json!(outcome.effect),
        text: outcome.to_string(),
        server: outcome.server,
    };
    done.into_iter().map(convert).collect()
}
