//! What a server offered when it last started, so that it need not run to be listed.
//!
//! A server may offer more to a client that can do more, so there is one listing for each set of
//! [`Capabilities`]. A client of a kind that the server has not met gets the latest listing, until its
//! own copy has started.

use std::{path::PathBuf, sync::Arc};

use parking_lot::Mutex;
use patchbay_config::{
    Workspace,
    entry::DeclaredServer,
    home::{create_private_dir, read_state, write_state},
    ids,
};
use patchbay_protocol::wire::{Raw, raw};
use serde::{Deserialize, Serialize};

use super::{Catalogue, Listing, digest};
use crate::capabilities::Capabilities;

const FORMAT: u32 = 2;
const MAX_LISTINGS: usize = 8;

#[derive(Default)]
pub(crate) struct CatalogueCache {
    /// The entry, and the cache's file. Patchbay's own servers have neither: they start at once.
    stored: Option<(Arc<DeclaredServer>, PathBuf)>,
    /// The latest comes last.
    known: Mutex<Vec<Known>>,
}

struct Known {
    /// The digests of the capabilities that it was offered for.
    clients: Vec<u64>,
    listing: Raw,
    catalogue: Arc<Catalogue>,
}

#[derive(Serialize, Deserialize)]
struct CacheFile<L> {
    format: u32,
    fingerprint: String,
    listings: Vec<(Vec<u64>, L)>,
}

impl CatalogueCache {
    /// Recalls what was last learnt from this very entry.
    pub fn of(declared: Arc<DeclaredServer>, workspace: &Workspace) -> Self {
        let file = workspace.state_dir().join("servers").join(ids::sha256(&declared.name, 8) + ".json");
        let is_current =
            |it: &CacheFile<Listing>| it.format == FORMAT && it.fingerprint == declared.fingerprint;
        let listings = read_state(&file).filter(is_current).map(|it| it.listings).unwrap_or_default();
        let known = listings
            .into_iter()
            .map(|(clients, listing)| Known::new(clients, listing, Some(&declared)))
            .collect();
        Self { stored: Some((declared, file)), known: Mutex::new(known) }
    }

    pub fn known(&self, client: &Capabilities) -> Option<Arc<Catalogue>> {
        let known = self.known.lock();
        let exact = known.iter().find(|it| it.clients.contains(&client.digest()));
        Some(exact.or(known.last())?.catalogue.clone())
    }

    /// The catalogue of a copy that its caller may have changed, which is not remembered. It is `before` if nothing has.
    pub fn read(&self, listing: Listing, before: Option<Arc<Catalogue>>) -> Arc<Catalogue> {
        let digest = digest(&listing);
        let known = self.known.lock();
        let mut candidates = before.iter().chain(known.iter().map(|it| &it.catalogue));
        let same = candidates.find(|known| known.digest == digest).cloned();
        same.unwrap_or_else(|| Arc::new(Catalogue::new(listing, digest, self.declared())))
    }

    /// Remembers what a fresh copy offers to `client`.
    pub fn learn(&self, listing: Listing, client: &Capabilities) -> Arc<Catalogue> {
        let digest = digest(&listing);
        let mut known = self.known.lock();
        if let Some(earlier) = known.iter().find(|it| it.clients.contains(&client.digest())) {
            if earlier.catalogue.digest == digest {
                return earlier.catalogue.clone();
            }
            // The server itself has changed, so what it offered to others is out of date too.
            known.clear();
        }
        let mut latest = match known.iter().position(|it| it.catalogue.digest == digest) {
            Some(at) => known.remove(at),
            None => Known::new(Vec::new(), listing, self.declared()),
        };
        latest.clients.push(client.digest());
        let catalogue = latest.catalogue.clone();
        known.push(latest);
        if known.len() > MAX_LISTINGS {
            known.remove(0);
        }
        self.save(&known);
        catalogue
    }

    fn declared(&self) -> Option<&DeclaredServer> {
        self.stored.as_ref().map(|(declared, _)| &**declared)
    }

    fn save(&self, known: &[Known]) {
        let Some((declared, file)) = &self.stored else { return };
        let listings = known.iter().map(|it| (it.clients.clone(), &it.listing)).collect();
        let content = CacheFile { format: FORMAT, fingerprint: declared.fingerprint.clone(), listings };
        if let Err(error) =
            create_private_dir(file.parent().unwrap_or(file)).and_then(|()| write_state(file, &content))
        {
            tracing::warn!("{error}");
        }
    }
}

impl Known {
    fn new(clients: Vec<u64>, listing: Listing, declared: Option<&DeclaredServer>) -> Self {
        let digest = digest(&listing);
        Self {
            clients,
            listing: raw(&listing),
            catalogue: Arc::new(Catalogue::new(listing, digest, declared)),
        }
    }
}
