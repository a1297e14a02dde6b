//! OAuth tokens for remote servers. Every hub of a user shares them, through one file for each login.
//!
//! A login belongs to an entry's name and URL together, so `work` and `personal` can be two accounts
//! at one URL. The file is read for each request, so a logout holds at once in every hub.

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
    home::{Lock, create_private_dir, read_state, write_state},
    ids,
    retry::pauses,
    secrets,
};
use patchbay_protocol::{Error, Result};
use reqwest::Url;
use rmcp::transport::auth::{
    AuthError, AuthorizationManager, CredentialStore, InMemoryCredentialStore, OAuthClientConfig,
    StoredCredentials,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::time::{sleep, timeout};

pub use self::login::login;
pub use self::login::{SignedOut, logout};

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
    /// An expired token that could not be refreshed, and is not tried again.
    failed_refresh: Arc<Mutex<Option<String>>>,
}

impl Tokens {
    pub fn of(workspace: &Workspace, server: &str, url: &Url) -> Self {
        let file_for = |key: &str| workspace.home().path().join("oauth").join(ids::sha256(key, 16) + ".json");
        let file = file_for(&format!("{url} {server}"));
        adopt_unnamed_login(workspace, server, &file_for(url.as_str()), &file);
        Self { url: url.clone(), file, failed_refresh: Arc::default() }
    }

    /// The token to send, refreshed first if it has expired.
    pub async fn current(&self) -> Option<String> {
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
    pub async fn replace(
        &self,
        refused: Option<String>,
        challenge: String,
    ) -> Result<Option<String>, String> {
        self.renew(refused, Some(challenge)).await
    }

    async fn renew(
        &self,
        stale: Option<String>,
        challenge: Option<String>,
    ) -> Result<Option<String>, String> {
        let tokens = self.clone();
        // A refresh token may be good for one use, so a cancelled call must not lose its successor.
        let renewal = tokio::spawn(async move {
            let _lock = tokens.lock().await?;
            let mut stored = tokens.read();
            let is_stale = stored.access().is_none_or(|access| Some(access.token) == stale);
            if is_stale {
                let wants_more = challenge.as_deref().is_some_and(wants_more);
                stored.challenge = challenge.filter(|challenge| !challenge.is_empty()).or(stored.challenge);
                if wants_more {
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

    /// Returns false if only a login can help.
    async fn refresh(&self, stored: &mut Stored) -> Result<bool, AuthError> {
        let can_refresh = stored.granted()["refresh_token"].is_string();
        let Some(credentials) = stored.credentials.clone().filter(|_| can_refresh) else { return Ok(false) };
        let (mut manager, store) = manager_for(&self.url, stored.challenge.as_deref()).await?;
        let mut client = OAuthClientConfig::new(&credentials.client_id, NO_REDIRECT);
        client.client_secret = stored.client_secret.clone();
        manager.configure_client(client)?;
        store.save(credentials).await?;
        match manager.refresh_token().await {
            Ok(_) => stored.credentials = store.load().await?,
            Err(AuthError::AuthorizationRequired | AuthError::TokenRefreshRejected(_)) => {
                stored.credentials = None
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
        let stuck = |_| Error::Refused("another hub holds the tokens and does not let go".into());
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

/// Whether a challenge is for a wider grant, which no refresh can give.
pub(crate) fn wants_more(challenge: &str) -> bool {
    challenge.contains("insufficient_scope")
}

/// A manager that has found the server's authorization server, and the store that it saves to.
async fn manager_for(
    url: &Url,
    challenge: Option<&str>,
) -> Result<(AuthorizationManager, InMemoryCredentialStore), AuthError> {
    choose_cryptography();
    // A company's sign-on is often at a private address.
    let mut manager = AuthorizationManager::new_allowing_private_addresses(url.clone()).await?;
    let store = InMemoryCredentialStore::new();
    manager.set_credential_store(store.clone());
    let found = manager.resolve_metadata_from_challenge(challenge).await?;
    manager.set_metadata(found.metadata);
    Ok((manager, store))
}

fn refused(error: AuthError) -> Error {
    Error::Refused(secrets::mask(&error.to_string()).into_owned())
}

/// reqwest takes the process's provider of cryptography, and panics if there is none.
#[expect(deprecated, reason = "ring lacks post-quantum key exchange, but needs no C toolchain beyond `cc`")]
pub(crate) fn choose_cryptography() {
    let _ = tokio_rustls::rustls::crypto::ring::default_provider().install_default();
}
