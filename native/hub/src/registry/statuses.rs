//! Each configured server as the status shows it.

use std::sync::Arc;

use patchbay_config::{Config, entry::DeclaredServer, mention::mentionable};
use patchbay_protocol::status::{ServerState, ServerStatus};
use patchbay_upstream::catalogue::{Catalogue, Entry};

use super::{Mounts, Registry};
use crate::{callers::Context, mount::Mount};

impl Mounts {
    /// With a `viewer`, the copies and the tools are those that it would reach.
    pub fn statuses(&self, viewer: Option<&Arc<Context>>) -> Vec<ServerStatus> {
        let registry = match viewer {
            Some(viewer) => self.registry_for(viewer),
            None => self.registry(),
        };
        let unmounted = |declared: &DeclaredServer, state| ServerStatus {
            name: declared.name.clone(),
            state,
            origin: declared.origin,
            target: declared.entry.target(),
            approval: (state == ServerState::NeedsApproval).then(|| declared.approval()),
            ..ServerStatus::default()
        };
        let Config { servers, unapproved, .. } = &*registry.config;
        let disabled = servers.values().filter(|declared| declared.entry.disabled);
        (registry
            .mounts
            .iter()
            .map(|(mount, catalogue)| registry.status_of(mount, catalogue.as_deref(), viewer)))
        .chain(disabled.map(|declared| unmounted(declared, ServerState::Disabled)))
        .chain(unapproved.iter().map(|declared| unmounted(declared, ServerState::NeedsApproval)))
        .collect()
    }
}

impl Registry {
    fn status_of(
        &self,
        mount: &Arc<Mount>,
        catalogue: Option<&Catalogue>,
        viewer: Option<&Arc<Context>>,
    ) -> ServerStatus {
        let mut status = mount.status(viewer.map(Arc::as_ref));
        let is_its = |other: &Arc<Mount>| Arc::ptr_eq(other, mount);
        let tools = self.tools.values().filter(|registered| registered.mount().is_some_and(is_its));
        status.tools = tools.map(|registered| registered.name.clone()).collect();
        let prompts = self.prompts.iter().filter(|(_, (mount, _))| is_its(mount));
        status.prompts = prompts.map(|(name, _)| name.clone()).collect();

        let builtin = mount.is_own().then_some(&*self.builtin);
        for catalogue in catalogue.into_iter().chain(builtin) {
            for Entry { key, declaration } in catalogue.resources.iter().chain(&catalogue.templates) {
                let name = declaration.get::<String>("title").or_else(|| declaration.get("name"));
                status
                    .resource_names
                    .extend(name.filter(|_| viewer.is_none()).map(|name| (mentionable(key), name)));
                status.resources.push(mentionable(key));
            }
        }
        if let Some(builtin) = builtin {
            status.prompts.extend(builtin.prompts.iter().map(|prompt| prompt.key.clone()));
        }
        status
    }
}
