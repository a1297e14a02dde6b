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
    entry::{Grant, OAuth, RedirectHost, Variables},
    environment,
    home::write_state,
    names::printable,
};
use patchbay_files::IoContext;
use patchbay_protocol::{Error, Result};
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

use super::{
    FORMAT, Stored, Tokens,
    discovery::{Discovered, discover},
    needs_wider_scope, refused,
};
use crate::network::Network;

const CLIENT_NAME: &str = "Patchbay";
const TIMEOUT: Duration = Duration::from_secs(5 * 60);
const LAST_PAGE_TIMEOUT: Duration = Duration::from_secs(1);

/// Signs in to `server`, and stores its tokens for every hub. `open` is given the page to show.
pub async fn login(workspace: &Workspace, server: &str, open: impl FnOnce(&str)) -> Result<()> {
    let (tokens, client) = settings(workspace, server).await?;
    if client.grant == Some(Grant::ClientCredentials) {
        return Err(Error::Refused(format!(
            "the server `{}` needs no login: check its `clientId` and `clientSecret`",
            printable(server)
        )));
    }
    let before = tokens.read();
    let port = client.callback_port.unwrap_or(0);
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await;
    let listener = listener.cannot("listen on", format!("127.0.0.1:{port}"))?;
    let port = listener.local_addr().cannot("listen on", "127.0.0.1")?.port();
    let redirect = match client.redirect_host {
        RedirectHost::Address => format!("http://127.0.0.1:{port}/callback"),
        RedirectHost::Name => format!("http://localhost:{port}/callback"),
    };

    let Discovered { mut manager, store, .. } =
        discover(&tokens.url, before.challenge.as_deref(), &tokens.network).await.map_err(refused)?;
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
    let (tokens, _) = settings(workspace, server).await?;
    let _lock = tokens.lock().await?;
    let had_tokens = tokens.read().credentials.is_some();
    write_state(&tokens.file, &Stored { format: FORMAT, ..Stored::default() })?;
    let target = Config::load(workspace).servers.get(server).and_then(|declared| declared.entry.target());
    Ok(SignedOut { had_tokens, target })
}

async fn settings(workspace: &Workspace, server: &str) -> Result<(Tokens, OAuth)> {
    let refuse = |why: &str| Error::Refused(format!("the server `{}` {why}", printable(server)));
    let config = Config::load(workspace);
    let Some(declared) = config.servers.get(server).filter(|declared| !declared.entry.disabled) else {
        return Err(refuse(if config.unapproved.iter().any(|declared| declared.name == server) {
            "comes from the repository's .patchbay.json, and is not approved; see `patchbay trust`"
        } else {
            "is not in the config, or is disabled; `patchbay add` adds one"
        }));
    };
    let url =
        declared.entry.url.as_ref().ok_or_else(|| refuse("runs locally, and takes its keys from `env`"))?;
    let environment = environment::of_user().await;
    let variables = Variables { workspace: workspace.root(), environment: &environment };
    let client = declared.entry.oauth.expanded(&variables).map_err(|why| refuse(&why))?;
    let url = variables.expand_url(url).map_err(|why| refuse(&why))?;
    let network = Network::towards(&url, &environment).map_err(|why| refuse(&why))?;
    Ok((Tokens::of(workspace, server, &url, &client, network), client))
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
    // To widen a grant is to ask for the old scopes as well as the new.
    let widens = before.challenge.as_deref().is_some_and(needs_wider_scope);
    let mut more = Vec::new();
    if request.scopes.is_empty() || widens {
        more = manager.select_initial_scopes(&[]).await;
    }
    if widens {
        more.extend(before.credentials.iter().flat_map(|old| old.granted_scopes.clone()));
    }
    for scope in more {
        if !request.scopes.contains(&scope) {
            request.scopes.push(scope);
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
