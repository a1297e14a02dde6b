//! The hub's port on loopback. It takes plain HTTP and TLS alike, told apart by the first byte.

use std::{
    collections::HashSet,
    io,
    net::{Ipv4Addr, SocketAddr},
    sync::Arc,
    time::Duration,
};

use axum::{
    extract::{Request, State},
    middleware::{self, Next},
    response::Response,
};
use patchbay_config::{
    Home, Workspace,
    home::{entries, read_state, write_state},
    ids::random_id,
};
use patchbay_files::IoContext;
use patchbay_protocol::Result;
use serde::{Deserialize, Serialize};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::{TcpListener, TcpStream},
    task::{JoinSet, spawn_blocking},
    time::{sleep, timeout},
};

use super::{
    DRAIN_TIMEOUT, access,
    http::{self, Rejection},
    sse,
};
use crate::router::HubState;

const FIRST_PORT: u16 = 27101;
const PORTS_TRIED: u16 = 100;
const ADDRESS_FILE: &str = "http.json";
const FORMAT: u32 = 1;
/// No HTTP method begins with the byte that opens a TLS handshake.
const TLS_HANDSHAKE: u8 = 0x16;
/// How long a connection may take to say its first byte and shake hands.
const OPENING_TIMEOUT: Duration = Duration::from_secs(30);

/// Kept for each workspace, so that a URL in an agent's config stays right.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Address {
    format: u32,
    port: u16,
    token: String,
}

pub struct Listener {
    listener: TcpListener,
    address: Address,
}

impl Listener {
    /// Takes the `wanted` port, else the workspace's last one, else the next that no workspace has had.
    pub fn bind(workspace: &Workspace, wanted: Option<u16>) -> Result<Self> {
        let file = workspace.state_dir().join(ADDRESS_FILE);
        let remembered = read_state::<Address>(&file).filter(|address| !address.token.is_empty());
        let bind = |port| std::net::TcpListener::bind(SocketAddr::from((Ipv4Addr::LOCALHOST, port))).ok();
        let listen = || {
            let mut preferred = wanted.into_iter().chain(remembered.as_ref().map(|address| address.port));
            let listener = preferred.find_map(bind).or_else(|| new_ports(workspace.home()).find_map(bind));
            let listener = listener.ok_or_else(|| io::Error::other("no port is free"))?;
            listener.set_nonblocking(true)?;
            Ok((listener.local_addr()?.port(), TcpListener::from_std(listener)?))
        };
        let (port, listener) = listen().cannot("listen on", "127.0.0.1")?;
        if let Some(wanted) = wanted.filter(|wanted| *wanted != port) {
            tracing::warn!("port {wanted} is not available, so the HTTP endpoint is on {port}");
        }
        let token = remembered.as_ref().map_or_else(random_id, |address| address.token.clone());
        let address = Address { format: FORMAT, port, token };
        if remembered.as_ref() != Some(&address) {
            write_state(&file, &address)?;
        }
        Ok(Self { listener, address })
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}/mcp", self.address.port)
    }

    pub fn secret_url(&self) -> String {
        format!("{}?token={}", self.url(), self.address.token)
    }

    /// Serves until the hub stops and the calls in flight have drained.
    pub async fn serve(self, hub: Arc<HubState>) {
        let token: Arc<str> = self.address.token.into();
        let (routes, expire) = http::routes(hub.clone());
        let routes = routes
            .merge(sse::routes(hub.clone(), token.clone()))
            .route_layer(middleware::from_fn_with_state(token, guard));
        let home = hub.workspace.home().clone();
        let connections = Connections { listener: self.listener, home, opening: JoinSet::new() };
        let stopping = hub.clone();
        let server = axum::serve(connections, routes).with_graceful_shutdown(async move {
            stopping.stopping().await;
        });
        let overdue = async {
            hub.stopping().await;
            sleep(DRAIN_TIMEOUT).await;
        };
        tokio::select! {
            _ = server => {}
            () = expire => {}
            () = overdue => {}
        }
    }
}

/// Ports to try for a workspace that has none. The last, 0, is whichever the system gives.
fn new_ports(home: &Home) -> impl Iterator<Item = u16> {
    let addresses =
        entries(&home.workspaces_dir()).filter_map(|state| read_state::<Address>(&state.join(ADDRESS_FILE)));
    let taken: HashSet<u16> = addresses.map(|address| address.port).collect();
    (FIRST_PORT..u16::MAX).filter(move |port| !taken.contains(port)).take(PORTS_TRIED.into()).chain([0])
}

async fn guard(State(token): State<Arc<str>>, request: Request, next: Next) -> Result<Response, Rejection> {
    let (head, body) = request.into_parts();
    access::check(&head, &token).map_err(|(status, message)| Rejection::new(status, message))?;
    Ok(next.run(Request::from_parts(head, body)).await)
}

trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

/// Opens connections side by side, so that one which says nothing holds up no other.
struct Connections {
    listener: TcpListener,
    home: Home,
    opening: JoinSet<Option<(Box<dyn Stream>, SocketAddr)>>,
}

impl axum::serve::Listener for Connections {
    type Io = Box<dyn Stream>;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (Self::Io, Self::Addr) {
        loop {
            tokio::select! {
                (stream, peer) = axum::serve::Listener::accept(&mut self.listener) => {
                    let opened = timeout(OPENING_TIMEOUT, open(stream, self.home.clone()));
                    self.opening.spawn(async move { Some((opened.await.ok()??, peer)) });
                }
                Some(opened) = self.opening.join_next() => {
                    if let Ok(Some(connection)) = opened {
                        return connection;
                    }
                }
            }
        }
    }

    fn local_addr(&self) -> io::Result<Self::Addr> {
        self.listener.local_addr()
    }
}

async fn open(stream: TcpStream, home: Home) -> Option<Box<dyn Stream>> {
    // Without this, each call on a kept-alive connection waits 40 ms for a delayed ACK.
    let _ = stream.set_nodelay(true);
    let mut first = [0];
    stream.peek(&mut first).await.ok()?;
    if first != [TLS_HANDSHAKE] {
        return Some(Box::new(stream));
    }
    // Read for each connection, so that a renewed or replaced certificate applies at once.
    let acceptor = spawn_blocking(move || patchbay_tls::acceptor(&home)).await.ok()?;
    let acceptor = acceptor.inspect_err(|error| tracing::warn!("no TLS: {error}")).ok()?;
    let stream = acceptor.accept(stream).await;
    Some(Box::new(stream.inspect_err(|error| tracing::debug!("a TLS handshake failed: {error}")).ok()?))
}
