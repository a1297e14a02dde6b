//! Making the links in a result lead back to the server that gave them.

use patchbay_protocol::wire::{Object, Raw, raw};

use super::Call;
use crate::{
    mount::Mount,
    registry::{Registry, alias},
};

/// Past this many for one caller, the oldest link is forgotten, and is then tried on each server that runs.
const MAX_LINKS: usize = 4096;

impl Call {
    /// A result whose URIs all lead to `mount` already is not touched.
    pub(super) fn with_routed_links(&self, mount: &Mount, result: Raw) -> Raw {
        if mount.is_own() || !result.get().contains("\"uri\"") {
            return result;
        }
        // One that has no resources may well link to another server's.
        let has_resources = mount.catalogue_for(self.context()).is_some_and(|it| it.info.offers("resources"));
        let Some(mut fields) = Object::parse(&result).filter(|_| has_resources) else { return result };
        let registry = self.registry();
        let route = |uri: &str| self.alias_for(&registry, mount.public_name(), uri);

        let mut has_changed = false;
        for list in ["content", "contents", "messages"] {
            let Some(mut items) = fields.get::<Vec<Object>>(list) else { continue };
            let mut has_alias = false;
            for item in &mut items {
                has_alias |= PLACES.iter().any(|path| route_at(item, path, &route));
            }
            if has_alias {
                fields.set(list, &items);
                has_changed = true;
            }
        }
        if has_changed { raw(&fields) } else { result }
    }

    /// `None` if `uri` itself leads to `server`. A URI that led to no server is remembered as this one's.
    fn alias_for(&self, registry: &Registry, server: &str, uri: &str) -> Option<String> {
        let leads_here = match registry.owner_of(uri) {
            Some(owner) => owner.public_name() == server,
            None => {
                let mut links = self.context().links.lock();
                if links.len() == MAX_LINKS && !links.contains_key(uri) {
                    links.shift_remove_index(0);
                }
                links.entry(uri.to_owned()).or_insert_with(|| server.to_owned()) == server
            }
        };
        (!leads_here).then(|| alias(server, uri))
    }
}

/// Where a URI stands in a link, in an embedded resource, and in a prompt's message that holds either.
const PLACES: [&[&str]; 4] = [&[], &["resource"], &["content"], &["content", "resource"]];

/// Routes the `uri` of the object at `path` within `item`. Returns whether that has changed it.
fn route_at(item: &mut Object, path: &[&str], route: &impl Fn(&str) -> Option<String>) -> bool {
    let Some((field, rest)) = path.split_first() else {
        let Some(routed) = item.get::<String>("uri").and_then(|uri| route(&uri)) else { return false };
        item.set("uri", &routed);
        return true;
    };
    let Some(mut inner) = item.get::<Object>(field) else { return false };
    let has_changed = route_at(&mut inner, rest, route);
    if has_changed {
        item.set(field, &inner);
    }
    has_changed
}
