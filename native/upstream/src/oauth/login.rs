//! Signing in to a remote server, through the user's browser.

use std::{collections::HashMap, net::Ipv4Addr, time::Duration};

use axum::{
    Router,
    extract::{Query, RawQuery},
    http::StatusCode,
    routing::get,
};
use patchbay_config::{
    Config, Workspace,
    entry::{OAuth, Variables},
    environment,
    home::write_state,
    names::printable,
};
use patchbay_protocol::{Error, IoContext, Result};
use reqwest::Url;
use rmcp::transport::auth::{
    AuthorizationManager, AuthorizationRequest, AuthorizationSession, CredentialStore,
};
use tokio::{
    net::TcpListener,
    sync::{mpsc, oneshot},
    task::JoinSet,
    time::timeout,
};

use super::{FORMAT, Stored, Tokens, manager_for, refused, wants_more};

const CLIENT_NAME: &str = "Patchbay";
const TIMEOUT: Duration = Duration::from_secs(5 * 60);
const LAST_PAGE_TIMEOUT: Duration = Duration::from_secs(1);

/// Signs in to `server`, and stores its tokens for every hub. `open` is given the page to show.
pub async fn login(workspace: &Workspace, server: &str, open: impl FnOnce(&str)) -> Result<()> {
    let (url, client) = settings(workspace, server).await?;
    let tokens = Tokens::of(workspace, server, &url);
    let before = tokens.read();
    let port = client.callback_port.unwrap_or(0);
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await;
    let listener = listener.cannot("listen on", format!("127.0.0.1:{port}"))?;
    let redirect = format!("http://{}/callback", listener.local_addr().cannot("listen on", "127.0.0.1")?);

    let (mut manager, store) = manager_for(&url, before.challenge.as_deref()).await.map_err(refused)?;
    let request = identify(&mut manager, client, &redirect, &before).await?;
    let client_secret = request.client_secret.clone();
    let session = AuthorizationSession::new(manager, request).await.map_err(|(_, error)| refused(error))?;
    // The page goes to the system's opener, which would also run a file or another scheme's handler.
    let page = Url::parse(session.get_authorization_url())
        .ok()
        .filter(|page| matches!(page.scheme(), "https" | "http"));
    let page = page.ok_or_else(|| Error::Refused("the server's sign-in page is not a web address".into()))?;
    let state = page.query_pairs().find(|(key, _)| key == "state").unwrap_or_default().1.into_owned();
    open(page.as_str());

    let query = await_redirect(listener, state).await?;
    session.handle_callback_url(&format!("{redirect}?{query}")).await.map_err(refused)?;
    let credentials = store.load().await.map_err(refused)?;
    let _lock = tokens.lock().await?;
    write_state(
        &tokens.file,
        &Stored { format: FORMAT, credentials, client_secret, challenge: before.challenge },
    )
}

pub struct SignedOut {
    pub had_tokens: bool,
    /// The server's `target` in a hub's status.
    pub target: Option<String>,
}

/// Forgets a server's tokens, for every hub.
pub async fn logout(workspace: &Workspace, server: &str) -> Result<SignedOut> {
    let tokens = Tokens::of(workspace, server, &settings(workspace, server).await?.0);
    let _lock = tokens.lock().await?;
    let had_tokens = tokens.read().credentials.is_some();
    write_state(&tokens.file, &Stored { format: FORMAT, ..Stored::default() })?;
    let target = Config::load(workspace).servers.get(server).and_then(|declared| declared.entry.target());
    Ok(SignedOut { had_tokens, target })
}

async fn settings(workspace: &Workspace, server: &str) -> Result<(Url, OAuth)> {
    let refuse = |why: &str| Error::Refused(format!("the server `{}` {why}", printable(server)));
    let config = Config::load(workspace);
    let Some(declared) = config.servers.get(server).filter(|declared| !declared.entry.disabled) else {
        return Err(refuse(if config.unapproved.iter().any(|declared| declared.name == server) {
            "is the repository's, and is not approved; see `patchbay trust`"
        } else {
            "is not in the config, or is disabled; `patchbay add` adds one"
        }));
    };
    let url =
        declared.entry.url.as_ref().ok_or_else(|| refuse("runs locally, and takes its keys from `env`"))?;
    let environment = environment::of_user().await;
    let variables = Variables { workspace: workspace.root(), environment: &environment };
    let mut client = declared.entry.oauth.clone();
    for field in [&mut client.client_id, &mut client.client_secret, &mut client.client_metadata_url]
        .into_iter()
        .flatten()
    {
        *field = variables.expand(field).map_err(|why| refuse(&why))?;
    }
    Ok((variables.expand_url(url).map_err(|why| refuse(&why))?, client))
}

/// Says who is asking, and for what. A client is registered here so that its secret can be kept.
async fn identify(
    manager: &mut AuthorizationManager,
    client: OAuth,
    redirect: &str,
    before: &Stored,
) -> Result<AuthorizationRequest> {
    let mut request = AuthorizationRequest::new(redirect).with_client_name(CLIENT_NAME);
    // Without this, rmcp fills an empty list with every scope that the authorization server has.
    request.use_initial_scopes = true;
    request.scopes = client.scopes;
    if request.scopes.is_empty() {
        request.scopes = manager.select_initial_scopes(&[]).await;
        // To widen a grant is to ask for the old scopes as well as the new.
        let widens = before.challenge.as_deref().is_some_and(wants_more);
        for scope in before.credentials.iter().filter(|_| widens).flat_map(|old| &old.granted_scopes) {
            if !request.scopes.contains(scope) {
                request.scopes.push(scope.clone());
            }
        }
    }
    request.client_id = client.client_id;
    request.client_secret = client.client_secret;
    request.client_metadata_url = client.client_metadata_url;
    if request.client_id.is_none() && request.client_metadata_url.is_none() {
        let scopes: Vec<_> = request.scopes.iter().map(String::as_str).collect();
        let registered = manager.register_client(CLIENT_NAME, redirect, &scopes).await.map_err(|error| {
            Error::Refused(format!(
                "{}; register a client yourself, and give its `oauth.clientId`",
                refused(error)
            ))
        })?;
        request.client_id = Some(registered.client_id);
        request.client_secret = registered.client_secret;
    }
    Ok(request)
}

/// Serves the page that the browser comes back to, and returns its query.
async fn await_redirect(listener: TcpListener, state: String) -> Result<String> {
    let (arrive, mut arrived) = mpsc::unbounded_channel();
    let page = async move |Query(fields): Query<HashMap<String, String>>, RawQuery(query): RawQuery| {
        // Any local program or web page can send a request here, and must not end the login.
        if fields.get("state") != Some(&state) {
            return (StatusCode::BAD_REQUEST, "This is not the sign-in that Patchbay is waiting for.");
        }
        let refusal = fields.get("error").map(|error| printable(error));
        let _ = arrive.send(refusal.map_or(Ok(query.unwrap_or_default()), Err));
        (StatusCode::OK, "You can close this tab and go back to Patchbay.")
    };
    let (finish, finished) = oneshot::channel::<()>();
    let serve = axum::serve(listener, Router::new().route("/callback", get(page)));
    let mut server = JoinSet::new();
    server.spawn(serve.with_graceful_shutdown(async { drop(finished.await) }).into_future());

    let outcome = timeout(TIMEOUT, arrived.recv()).await.ok().flatten();
    drop(finish);
    let _ = timeout(LAST_PAGE_TIMEOUT, server.join_next()).await;
    let outcome =
        outcome.ok_or_else(|| Error::Refused("nobody signed in within 5 minutes; try again".into()))?;
    outcome.map_err(|error| Error::Refused(format!("the sign-in was refused: {error}")))
}
