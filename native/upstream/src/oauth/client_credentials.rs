//! Tokens for a client where no person signs in, as in CI.
//!
//! A new one can be fetched at any time, so they are not stored, and one caller's never reaches another.

use patchbay_config::{
    entry::{Grant, OAuth},
    secrets,
};
use reqwest::Url;
use rmcp::transport::auth::{AuthError, ClientCredentialsConfig};
use serde_json::json;
use tokio::sync::Mutex;

use super::{
    discovery::{Discovered, discover},
    needs_wider_scope,
};
use crate::network::{Network, is_loopback};

pub(super) struct ClientCredentials {
    client_id: String,
    client_secret: String,
    /// The entry asks for this grant. Otherwise it is used only where there is no other.
    is_chosen: bool,
    state: Mutex<State>,
}

struct State {
    token: Option<String>,
    scopes: Vec<String>,
}

impl ClientCredentials {
    /// `None` if the entry lacks what it takes, or wants a sign-in.
    pub fn of(client: &OAuth) -> Option<Self> {
        Some(Self {
            client_id: client.client_id.clone().filter(|_| client.grant != Some(Grant::AuthorizationCode))?,
            client_secret: client.client_secret.clone()?,
            is_chosen: client.grant == Some(Grant::ClientCredentials),
            state: Mutex::new(State { token: None, scopes: client.scopes.clone() }),
        })
    }

    pub fn is_chosen(&self) -> bool {
        self.is_chosen
    }

    pub async fn current(&self) -> Option<String> {
        self.state.lock().await.token.clone()
    }

    /// A token in place of one that was refused, or `None` if the server is one to sign in to.
    pub async fn replace(
        &self,
        refused: Option<&str>,
        challenge: &str,
        url: &Url,
        network: &Network,
    ) -> Result<Option<String>, AuthError> {
        let mut state = self.state.lock().await;
        if state.token.is_some() && state.token.as_deref() != refused {
            return Ok(state.token.clone());
        }
        let Discovered { mut manager, metadata, is_guess, .. } =
            discover(url, Some(challenge), network).await?;
        let grants = metadata.additional_fields.get("grant_types_supported").and_then(|it| it.as_array());
        let has = |grant: &str| grants.is_some_and(|all| all.iter().any(|it| it == grant));
        let is_only_grant = has("client_credentials") && !has("authorization_code");
        if !self.is_chosen && !is_only_grant {
            return Ok(None);
        }

        // No person sees this exchange, so the secret goes only to a published endpoint on https or on loopback.
        let endpoint = Url::parse(&metadata.token_endpoint).ok().filter(|_| !is_guess);
        if !endpoint.is_some_and(|it| it.scheme() == "https" || is_loopback(&it)) {
            let why = "it publishes no token endpoint on https, so the secret was not sent";
            return Err(AuthError::ClientCredentialsError(why.into()));
        }

        if state.scopes.is_empty() || needs_wider_scope(challenge) {
            let mut named = manager.select_initial_scopes(&[]).await;
            // It asks for a refresh token, which this grant does not give.
            named.retain(|scope| scope != "offline_access" && !state.scopes.contains(scope));
            state.scopes.extend(named);
        }
        let config = ClientCredentialsConfig::ClientSecret {
            client_id: self.client_id.clone(),
            client_secret: self.client_secret.clone(),
            scopes: state.scopes.clone(),
            // Without the query, which may hold a key.
            resource: Some(format!("{}{}", url.origin().ascii_serialization(), url.path())),
        };
        manager.configure_client_credentials(&config)?;
        let granted = json!(manager.exchange_client_credentials(&config).await?);
        state.token = granted["access_token"].as_str().map(str::to_owned);
        if let Some(token) = &state.token {
            secrets::remember(token);
        }
        Ok(state.token.clone())
    }
}
