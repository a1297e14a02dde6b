//! Finding the servers in agents' files.

use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::{Map, Value};

use super::copying::Source;
use crate::{
    Agent, Clients, Outcome, Result, Scope, ServerFile,
    entry::{NAME, is_patchbay, summary},
    syntax::Section,
    translate::in_usual_shape,
};

/// A server in an agent's file.
#[derive(Clone, Debug, Serialize)]
pub struct Candidate {
    pub agent: Agent,
    pub file: PathBuf,
    /// The one folder for which the user's own file has this server.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub folder: Option<PathBuf>,
    pub name: String,
    /// The program that it runs, or the host that it contacts.
    pub summary: String,
    /// Why it cannot be imported.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub obstacle: Option<String>,
    /// The file, and the place in it.
    #[serde(skip)]
    pub(crate) list: ServerFile,
}

/// The servers in one place of one file.
struct ServerList {
    file: ServerFile,
    folder: Option<PathBuf>,
    servers: Map<String, Value>,
}

impl Clients {
    /// The servers of `agents`, and a failure for each file that cannot be read.
    pub fn candidates(&self, agents: &[Agent], scope: Scope) -> (Vec<Candidate>, Vec<Outcome>) {
        let mut found = Vec::new();
        let mut failures = Vec::new();
        // A file that several agents read, such as `.mcp.json`, is listed under the first.
        let mut seen = Vec::new();
        for &agent in agents {
            for (file, lists) in self.read_files(agent, scope) {
                if seen.contains(&file) {
                    continue;
                }
                match lists {
                    Ok(lists) => found.extend(lists.iter().flat_map(|list| self.judge(agent, list, scope))),
                    Err(error) => failures.push(Outcome::of(agent, &file, "", Err(error))),
                }
                seen.push(file);
            }
        }
        (found, failures)
    }

    fn read_files(&self, agent: Agent, scope: Scope) -> Vec<(ServerFile, Result<Vec<ServerList>>)> {
        let mut files = Vec::new();
        if let Scope::Project(root) = scope {
            for file in agent.project_files(root) {
                files.push((file.clone(), project_list(file, root).map(|list| vec![list])));
            }
        }
        if matches!(scope, Scope::User) || agent.profile().folders_key.is_some() {
            for file in agent.user_files(&self.places) {
                let lists = user_lists(agent, &file, scope);
                files.push((file, lists));
            }
        }
        files
    }

    fn judge(&self, agent: Agent, list: &ServerList, scope: Scope) -> Vec<Candidate> {
        if list.servers.is_empty() {
            return Vec::new();
        }
        let source = Source::open(agent, &list.file, list.folder.as_deref(), &self.places, scope);
        let mut candidates = Vec::new();
        for (name, entry) in &list.servers {
            let usual = in_usual_shape(agent, entry);
            if name == NAME || is_patchbay(&usual) {
                continue;
            }
            let prepared = source.prepare(name, entry);
            candidates.push(Candidate {
                agent,
                file: list.file.path().into(),
                folder: list.folder.clone(),
                name: name.clone(),
                summary: prepared.as_ref().map(|it| summary(&it.entry)).unwrap_or_default(),
                obstacle: prepared.err(),
                list: list.file.clone(),
            });
        }
        candidates
    }
}

fn project_list(file: ServerFile, root: &Path) -> Result<ServerList> {
    let file = file.inside(root)?;
    let mut document = file.document()?;
    // A file that is only for servers may have them at its top level.
    if !file.section().is_in(&document) && file.path().to_string_lossy().ends_with("mcp.json") {
        document.retain(|_, entry| entry["command"].is_string() || entry["url"].is_string());
        return Ok(ServerList {
            file: file.with_section(Section::new(&[])),
            folder: None,
            servers: document,
        });
    }
    Ok(ServerList { servers: file.servers_in(&document)?, file, folder: None })
}

/// The user's servers for every folder, and those for single folders. A project's import has only its own.
fn user_lists(agent: Agent, file: &ServerFile, scope: Scope) -> Result<Vec<ServerList>> {
    let document = file.document()?;
    let mut lists = Vec::new();
    if matches!(scope, Scope::User) {
        lists.push(ServerList { file: file.clone(), folder: None, servers: file.servers_in(&document)? });
    }
    let profile = agent.profile();
    let Some(key) = profile.folders_key else { return Ok(lists) };
    for (folder, settings) in document.get(key).and_then(Value::as_object).into_iter().flatten() {
        let Some(servers) = settings[profile.section].as_object() else { continue };
        let Ok(real_folder) = patchbay_files::canonicalize(folder) else { continue };
        if let Scope::Project(root) = scope
            && patchbay_files::canonicalize(root).ok().as_ref() != Some(&real_folder)
        {
            continue;
        }
        lists.push(ServerList {
            file: file.clone().with_section(Section::new(&[key, folder, profile.section])),
            folder: Some(folder.into()),
            servers: servers.clone(),
        });
    }
    Ok(lists)
}
