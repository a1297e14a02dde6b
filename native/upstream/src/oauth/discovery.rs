//! Finding a server's authorization server.

use std::time::Duration;

use reqwest::Url;
use rmcp::transport::auth::{
    AuthError, AuthorizationManager, AuthorizationMetadata, InMemoryCredentialStore,
};

use crate::network::{Network, choose_cryptography};

const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);

pub(super) struct Discovered {
    pub manager: AuthorizationManager,
    /// What the manager saves to.
    pub store: InMemoryCredentialStore,
    pub metadata: AuthorizationMetadata,
    /// Nothing was published, so the endpoints are the usual ones on the server's own site.
    pub is_guess: bool,
}

pub(super) async fn discover(
    url: &Url,
    challenge: Option<&str>,
    network: &Network,
) -> Result<Discovered, AuthError> {
    choose_cryptography();
    // A company's sign-on is often at a private address.
    let mut manager = AuthorizationManager::new_allowing_private_addresses(url.clone()).await?;
    // Otherwise rmcp's own client is better, as it also checks what each name resolves to.
    if !network.is_default() {
        manager.with_client(network.client().timeout(REQUEST_TIMEOUT).build()?)?;
    }
    let store = InMemoryCredentialStore::new();
    manager.set_credential_store(store.clone());
    let found = manager.resolve_metadata_from_challenge(challenge).await?;
    manager.set_metadata(found.metadata.clone());
    Ok(Discovered { manager, store, metadata: found.metadata, is_guess: !found.source.is_discovered() })
}
