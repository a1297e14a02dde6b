//! Reviewing the servers and test commands that a repository's config asks for.

use patchbay_protocol::{Error, Result, status::Approval};

use crate::{Config, Workspace, trust};

/// The repository's entries that wait for approval, by name.
pub fn pending(workspace: &Workspace) -> Vec<(String, Approval)> {
    let config = Config::load(workspace);
    config
        .unapproved
        .iter()
        .chain(&config.unapproved_tests)
        .map(|entry| (entry.name.clone(), entry.approval()))
        .collect()
}

/// The names of the entries whose approval holds. It lapses when an entry changes.
pub fn approved(workspace: &Workspace) -> Vec<String> {
    let mut names = trust::Trust::read(workspace).approved();
    if !names.is_empty() {
        let lapsed = pending(workspace);
        names.retain(|name| lapsed.iter().all(|(other, _)| other != name));
    }
    names
}

/// Approves an entry, unless it is no longer the one that `fingerprint` names.
pub fn approve(workspace: &Workspace, server: &str, fingerprint: &str) -> Result<()> {
    let config = Config::load(workspace);
    let mut entries = config.unapproved.iter().chain(&config.unapproved_tests).chain(config.servers.values());
    if !entries.any(|entry| entry.name == server && entry.fingerprint == fingerprint) {
        let message =
            format!("the entry `{server}` has changed or gone since it was shown; look at it again");
        return Err(Error::Refused(message));
    }
    trust::record_approval(workspace, server, fingerprint)
}
