//! Starting an import's copies behind a hub, to see which of them work.
//!
//! The command line and the editor both do this. It is apart from `patchbay-agents`, which knows no hub.

use std::{
    collections::{BTreeMap, HashMap},
    path::Path,
    sync::Arc,
};

use patchbay_agents::{Import, Trial};
use patchbay_client::{Connection, Launcher};
use patchbay_config::Workspace;
use patchbay_protocol::{
    Result,
    control::ServerAction,
    status::{Origin, ServerState, Status},
};
use tokio::task::JoinSet;

/// More would slow each other's downloads past the time that a server has to start.
const AT_ONCE: usize = 6;

/// Gives a trial for each of the import's names. If a hub cannot be used, that is the cause for each of its servers.
pub async fn try_copies(launcher: &Launcher, import: &Import) -> HashMap<String, Trial> {
    let mut by_workspace: BTreeMap<Option<&Path>, Vec<String>> = BTreeMap::new();
    for name in import.names_to_try() {
        by_workspace.entry(import.workspace_of(&name)).or_default().push(name);
    }
    let origin = if import.is_into_project() { Origin::Project } else { Origin::User };
    let mut trials = HashMap::new();
    for (folder, names) in by_workspace {
        let tried = async { try_in_hub(&launcher_for(folder, launcher)?, &names, origin).await };
        match tried.await {
            Ok(tried) => trials.extend(tried),
            Err(error) => {
                trials.extend(names.into_iter().map(|name| (name, Trial::Failed(error.to_string()))))
            }
        }
    }
    trials
}

/// A server of one workspace can be tried only in that workspace's hub.
fn launcher_for(folder: Option<&Path>, usual: &Launcher) -> Result<Launcher> {
    let Some(folder) = folder else { return Ok(usual.clone()) };
    let workspace = Workspace::containing(folder, usual.workspace.home().clone())?;
    Ok(Launcher { workspace, binary: usual.binary.clone() })
}

async fn try_in_hub(launcher: &Launcher, names: &[String], origin: Origin) -> Result<HashMap<String, Trial>> {
    let was_running = Connection::to_running(&launcher.workspace).await?.is_some();
    let hub = Arc::new(Connection::open(launcher, None).await?);
    let mut waiting = names.iter().cloned();
    let mut running = JoinSet::new();
    let mut trials = HashMap::new();
    loop {
        for name in waiting.by_ref().take(AT_ONCE - running.len()) {
            let hub = hub.clone();
            running.spawn(async move {
                let trial = try_one(&hub, &name, origin).await;
                (name, trial)
            });
        }
        let Some(finished) = running.join_next().await else { break };
        trials.extend(finished);
    }
    // The servers that were tried may hold a port or a lock, which the agents' own copies will need.
    if !was_running
        && hub.status().await.is_ok_and(|status| status.clients.is_empty())
        && let Some(hub) = Arc::into_inner(hub)
    {
        // If it does not stop, it ends by itself when it has been idle.
        let _ = hub.stop().await;
    }
    Ok(trials)
}

async fn try_one(hub: &Connection, name: &str, origin: Origin) -> Trial {
    let started = hub.steer(name, ServerAction::Try).await;
    let status = match hub.status().await {
        Ok(status) => status,
        Err(error) => return Trial::Failed(error.to_string()),
    };
    let Some(server) = status.servers.iter().find(|server| server.name == name && server.origin == origin)
    else {
        return Trial::Failed(why_not_mounted(&status, name));
    };
    match (server.state, started) {
        (ServerState::NeedsLogin, _) => Trial::NeedsLogin,
        (ServerState::NeedsApproval, _) => Trial::NeedsApproval,
        (_, Ok(())) => Trial::Works,
        (_, Err(error)) => Trial::Failed(error.to_string()),
    }
}

fn why_not_mounted(status: &Status, name: &str) -> String {
    if let Some(problem) =
        status.problems.iter().find(|it| it.message.contains(&format!("`{name}` is left out")))
    {
        problem.message.clone()
    } else if status.servers.iter().any(|server| server.name == name) {
        format!(
            "another `{name}` takes its place in {}; import it from another folder",
            status.workspace.display()
        )
    } else {
        "the hub did not mount it; `patchbay doctor` shows any problem in the config".into()
    }
}
