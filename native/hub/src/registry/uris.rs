//! Which server a resource's URI leads to.
//!
//! Resources keep their URIs, since servers put them in texts and links. Where two servers have the
//! same one, the first keeps it, and the other's gets an alias that names its server:
//!
//! ```text
//! notes://today                         the server `work`
//! patchbay://via/personal/notes://today  the server `personal`
//! ```

use std::{cmp::Reverse, collections::HashSet, sync::Arc};

use patchbay_protocol::wire::Object;
use patchbay_upstream::catalogue::{Catalogue, Entry};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::Registry;
use crate::mount::Mount;

const ALIAS: &str = "patchbay://via/";
/// Clients show an app only from a `ui://` URI.
const APP_ALIAS: &str = "ui://patchbay-via/";
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_');

/// A URI or template that leads to this very server.
pub(crate) fn alias(server: &str, uri: &str) -> String {
    let start = if uri.starts_with("ui://") { APP_ALIAS } else { ALIAS };
    format!("{start}{}/{uri}", utf8_percent_encode(server, ESCAPED))
}

/// The server and the URI that an alias stands for.
pub(crate) fn split_alias(uri: &str) -> Option<(String, &str)> {
    let (server, own) = uri.strip_prefix(ALIAS).or_else(|| uri.strip_prefix(APP_ALIAS))?.split_once('/')?;
    Some((percent_decode_str(server).decode_utf8_lossy().into_owned(), own))
}

impl Registry {
    /// The server that lists `uri`, or else whose template fits it best.
    pub(crate) fn owner_of(&self, uri: &str) -> Option<&Arc<Mount>> {
        let claims =
            self.catalogues().filter_map(|(mount, catalogue)| Some((catalogue.claim_on(uri)?, mount)));
        claims.min_by_key(|(claim, _)| Reverse(*claim)).map(|(_, mount)| mount)
    }

    pub fn resource_listing(&self) -> Vec<Object> {
        self.listing_of(|it| &it.resources, "uri")
    }

    pub fn template_listing(&self) -> Vec<Object> {
        self.listing_of(|it| &it.templates, "uriTemplate")
    }

    fn listing_of(&self, entries: fn(&Catalogue) -> &Vec<Entry>, field: &str) -> Vec<Object> {
        // Templates are told apart only as far as their first variable.
        let start = |entry: &Entry| match field {
            "uri" => entry.key.clone(),
            _ => entry.key.split('{').next().unwrap_or_default().to_owned(),
        };
        let mut taken: HashSet<String> = entries(&self.builtin).iter().map(start).collect();
        let mut listing = Vec::new();
        for (mount, catalogue) in self.catalogues() {
            for entry in entries(catalogue) {
                let mut declaration = entry.declaration.clone();
                if taken.contains(&start(entry)) {
                    declaration.set(field, &alias(mount.public_name(), &entry.key));
                }
                listing.push(declaration);
            }
            taken.extend(entries(catalogue).iter().map(start));
        }
        listing.extend(entries(&self.builtin).iter().map(|entry| entry.declaration.clone()));
        listing
    }
}
