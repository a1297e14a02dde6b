//! OAuth tokens for remote servers. Every hub of a user shares them, through one file for each login.
//!
//! A login belongs to an entry's name and URL together, so `work` and `personal` can be two accounts
//! at one URL. The file is read for each request, so a logout holds at once in every hub.

mod client_credentials;
mod discovery;
mod login;

use std::{
    fs,
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, SystemTime},
};

use parking_lot::Mutex;
use patchbay_config::{
    Config, Workspace,
    entry::OAuth,
    home::{Lock, create_private_dir, read_state, write_state},
    ids,
    retry::pauses,
    secrets,
};
use patchbay_protocol::{Error, Result};
use reqwest::Url;
use rmcp::transport::auth::{AuthError, CredentialStore, OAuthClientConfig, StoredCredentials};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::time::{sleep, timeout};

pub use self::login::{SignedOut, login, logout};
use self::{
    client_credentials::ClientCredentials,
    discovery::{Discovered, discover},
};
use crate::network::Network;

const FORMAT: u32 = 1;
const REFRESH_TIMEOUT: Duration = Duration::from_secs(30);
/// A refresh redirects nowhere, but the client's description needs an address.
const NO_REDIRECT: &str = "http://127.0.0.1/callback";

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Stored {
    format: u32,
    credentials: Option<StoredCredentials>,
    client_secret: Option<String>,
    /// What the server last said when it refused a request. It tells a login where to go, and for what.
    challenge: Option<String>,
}

struct Access {
    token: String,
    /// Seconds since the epoch.
    expires_at: Option<u64>,
}

impl Stored {
    fn access(&self) -> Option<Access> {
        let credentials = self.credentials.as_ref()?;
        let granted = self.granted();
        let token = granted["access_token"].as_str()?.to_owned();
        secrets::remember(&token);
        let lifetime = granted["expires_in"].as_u64().zip(credentials.token_received_at);
        Some(Access { token, expires_at: lifetime.map(|(seconds, since)| since.saturating_add(seconds)) })
    }

    fn granted(&self) -> Value {
        json!(self.credentials.as_ref().map(|credentials| &credentials.token_response))
    }
}

/// One server's tokens.
#[derive(Clone)]
pub struct Tokens {
    url: Url,
    file: PathBuf,
    network: Network,
    client_credentials: Option<Arc<ClientCredentials>>,
    /// An expired token that could not be refreshed, and is not tried again.
    failed_refresh: Arc<Mutex<Option<String>>>,
}

impl Tokens {
    pub(crate) fn of(
        workspace: &Workspace,
        server: &str,
        url: &Url,
        client: &OAuth,
        network: Network,
    ) -> Self {
        let file_for = |key: &str| workspace.home().path().join("oauth").join(ids::sha256(key, 16) + ".json");
        let file = file_for(&format!("{url} {server}"));
        adopt_unnamed_login(workspace, server, &file_for(url.as_str()), &file);
        Self {
            url: url.clone(),
            file,
            network,
            client_credentials: ClientCredentials::of(client).map(Arc::new),
            failed_refresh: Arc::default(),
        }
    }

    /// The token to send, refreshed first if it has expired.
    pub async fn current(&self) -> Option<String> {
        if let Some(client) = &self.client_credentials {
            let token = client.current().await;
            if token.is_some() || client.is_chosen() {
                return token;
            }
        }
        let Access { token, expires_at } = self.read().access()?;
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        if expires_at.is_none_or(|time| now < time) || self.failed_refresh.lock().as_ref() == Some(&token) {
            return Some(token);
        }
        match self.renew(Some(token.clone()), None).await {
            Ok(Some(fresh)) => Some(fresh),
            // Whether the old one still works is for the server to say.
            _ => Some(self.failed_refresh.lock().insert(token).clone()),
        }
    }

    /// A token to try in place of one that was refused, or `None` if that takes a login.
    pub async fn replace(&self, old: Option<String>, challenge: String) -> Result<Option<String>, String> {
        // The secret of a login belongs to that login's authorization server, whichever one is named now.
        let is_signed_in = || self.read().credentials.is_some();
        if let Some(client) = self.client_credentials.as_ref().filter(|it| it.is_chosen() || !is_signed_in())
        {
            match client.replace(old.as_deref(), &challenge, &self.url, &self.network).await {
                Ok(None) => {}
                Ok(token) => return Ok(token),
                Err(error) if client.is_chosen() || matches!(error, AuthError::ClientCredentialsError(_)) => {
                    return Err(format!(
                        "gives no token for the entry's `clientId` and `clientSecret`: {}",
                        refused(error)
                    ));
                }
                Err(_) => {}
            }
        }
        self.renew(old, Some(challenge)).await
    }

    async fn renew(
        &self,
        stale: Option<String>,
        challenge: Option<String>,
    ) -> Result<Option<String>, String> {
        let tokens = self.clone();
        // A refresh token may be good for one use, so a cancelled call must not lose the new one.
        let renewal = tokio::spawn(async move {
            let _lock = tokens.lock().await?;
            let mut stored = tokens.read();
            let is_stale = stored.access().is_none_or(|access| Some(access.token) == stale);
            if is_stale {
                let needs_wider_scope = challenge.as_deref().is_some_and(needs_wider_scope);
                stored.challenge = challenge.filter(|challenge| !challenge.is_empty()).or(stored.challenge);
                if needs_wider_scope {
                    return write_state(&tokens.file, &stored).map(|()| None);
                }
                let refresh = timeout(REFRESH_TIMEOUT, tokens.refresh(&mut stored)).await;
                write_state(&tokens.file, &stored)?;
                let silent = |_| Error::Refused("its authorization server does not answer".into());
                if !refresh.map_err(silent)?.map_err(refused)? {
                    return Ok(None);
                }
            }
            Ok(stored.access().map(|access| access.token))
        });
        let renewed: Result<_> = renewal.await.map_err(|error| error.to_string())?;
        renewed.map_err(|error| format!("has a token that cannot be refreshed now: {error}"))
    }

    /// Returns false if only a login can help. The refresh token is erased only if the server says that it is no good.
    async fn refresh(&self, stored: &mut Stored) -> Result<bool, AuthError> {
        let can_refresh = stored.granted()["refresh_token"].is_string();
        let Some(credentials) = stored.credentials.clone().filter(|_| can_refresh) else { return Ok(false) };
        let Discovered { mut manager, store, is_guess, .. } =
            discover(&self.url, stored.challenge.as_deref(), &self.network).await?;
        let mut client = OAuthClientConfig::new(&credentials.client_id, NO_REDIRECT);
        client.client_secret = stored.client_secret.clone();
        manager.configure_client(client)?;

        // Entra needs `scope` on a refresh, and a few servers refuse it.
        let has_scopes = !credentials.granted_scopes.is_empty();
        manager.set_refresh_scopes(credentials.granted_scopes.clone());
        store.save(credentials).await?;
        let mut refreshed = manager.refresh_token().await;
        if has_scopes && has_error_code(&refreshed, &["invalid_scope", "invalid_request"]) {
            manager.set_refresh_scopes(Vec::<String>::new());
            refreshed = manager.refresh_token().await;
        }
        match refreshed {
            Ok(_) => stored.credentials = store.load().await?,
            Err(AuthError::TokenRefreshRejected(_)) => stored.credentials = None,
            // The token is from another authorization server than the one that was found.
            Err(AuthError::AuthorizationRequired) if is_guess => {
                return Err(AuthError::MetadataError("its authorization server cannot be found".into()));
            }
            Err(AuthError::AuthorizationRequired) => return Ok(false),
            _ if has_error_code(&refreshed, &["invalid_client", "unauthorized_client", "invalid_scope"]) => {
                return Ok(false);
            }
            Err(error) => return Err(error),
        }
        Ok(stored.credentials.is_some())
    }

    fn read(&self) -> Stored {
        let stored = read_state(&self.file).filter(|stored: &Stored| stored.format == FORMAT);
        stored.unwrap_or(Stored { format: FORMAT, ..Stored::default() })
    }

    async fn lock(&self) -> Result<Lock> {
        create_private_dir(self.file.parent().unwrap_or(&self.file))?;
        let take = async {
            let mut pauses = pauses();
            loop {
                match Lock::try_take(&self.file.with_extension("lock")).transpose() {
                    Some(taken) => return taken,
                    None => sleep(pauses.next().unwrap_or_default()).await,
                }
            }
        };
        let stuck =
            |_| Error::Refused("another process has kept the tokens locked for a minute; try again".into());
        timeout(2 * REFRESH_TIMEOUT, take).await.map_err(stuck)?
    }
}

/// A login that was stored under its URL alone goes to the first entry with that URL, which is the oldest.
fn adopt_unnamed_login(workspace: &Workspace, server: &str, unnamed: &Path, own: &Path) {
    if own.exists() || !unnamed.exists() {
        return;
    }
    let config = Config::load(workspace);
    let Some(declared) = config.servers.get(server) else { return };
    let first =
        config.servers.values().find(|other| !other.entry.disabled && other.entry.url == declared.entry.url);
    if first.is_some_and(|first| first.name == server) {
        // If this fails, another hub has just done it, or the user is asked to sign in.
        let _ = fs::rename(unnamed, own);
    }
}

/// Whether the authorization server turned a refresh down with one of these OAuth errors. rmcp gives them only as text.
fn has_error_code<T>(refreshed: &Result<T, AuthError>, codes: &[&str]) -> bool {
    matches!(refreshed, Err(AuthError::TokenRefreshFailed(text)) if codes.iter().any(|code| text.contains(code)))
}

/// Whether a challenge is for a wider grant, which no refresh can give.
pub(crate) fn needs_wider_scope(challenge: &str) -> bool {
    challenge.contains("insufficient_scope")
}

fn refused(error: AuthError) -> Error {
    Error::Refused(secrets::mask(&error.to_string()).into_owned())
}
