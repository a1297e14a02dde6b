//! One client on the socket or on legacy SSE, from its first message to its last.

use std::{collections::HashSet, sync::Arc};

use patchbay_config::environment;
use patchbay_protocol::{
    control::{self, Attach, Goodbye},
    mcp::{self, method},
    status::Transport,
    wire::{
        FrameReader, Id, InFlight, Message, Notification, Object, Outbox, Request, Response, cancelled_id,
    },
};
use patchbay_tool::{ErrorCode, Failure};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    task::JoinSet,
    time::timeout,
};

use super::DRAIN_TIMEOUT;
use crate::{
    callers::{Client, NewClient},
    editor::Guest,
    log,
    router::{self, HubState, RequestSource, StopReason},
};

const MAX_IN_FLIGHT: usize = 4096;

pub(super) async fn serve(
    hub: Arc<HubState>,
    stream: impl AsyncRead + AsyncWrite + Send + 'static,
    transport: Transport,
) {
    let (input, output) = tokio::io::split(stream);
    let mut frames = FrameReader::new(input);
    let first = tokio::select! {
        frame = frames.next() => frame.map(mcp::admit),
        _ = hub.stopping() => None,
    };
    // A client that comes without a proxy sends no `attach`.
    let (attach, first) = match first {
        Some(Ok(Message::Notification(notice)))
            if notice.method == control::ATTACH && transport == Transport::Stdio =>
        {
            (notice.params.decode().unwrap_or_default(), None)
        }
        Some(first) => (Attach::default(), Some(first)),
        None => return,
    };
    let (outbox, mut writer) = Outbox::writing_to(output);
    if first.is_none() {
        outbox.send(Notification::new(control::ATTACHED, &Object::default()).line());
    }
    let mut connection = Connection::new(hub.clone(), outbox, attach, transport);
    first.into_iter().for_each(|message| connection.receive(message));

    let mut stopping = std::pin::pin!(hub.stopping());
    loop {
        tokio::select! {
            biased;
            reason = &mut stopping => break connection.say_goodbye(reason).await,
            () = connection.calls.reply_to_next(&connection.outbox) => {}
            () = connection.outbox.closed() => break drop(connection),
            frame = frames.next() => match frame {
                Some(frame) => connection.receive(mcp::admit(frame)),
                None => break drop(connection),
            },
        }
    }
    if timeout(DRAIN_TIMEOUT, &mut writer).await.is_err() {
        writer.abort();
    }
}

struct Connection {
    hub: Arc<HubState>,
    client: Arc<Client>,
    outbox: Outbox,
    in_doubt: Vec<Id>,
    calls: InFlight,
    /// Streams of notifications, which end with the connection.
    feeds: JoinSet<()>,
    /// The files that a window on this connection has said are unsaved.
    buffers: HashSet<String>,
    /// Set if a guest window is on this connection.
    guest: Option<Arc<Guest>>,
    has_shaken_hands: bool,
    transport: Transport,
}

impl Connection {
    fn new(hub: Arc<HubState>, outbox: Outbox, attach: Attach, transport: Transport) -> Self {
        let client = Arc::new(hub.clients.add(NewClient {
            transport: (!attach.operator).then_some(transport),
            reader: attach.reader,
            can_cancel: attach.can_cancel,
            toolsets: attach.toolsets,
            key: attach.key,
            variables: attach.variables.map(environment::from_pairs),
            moved_from: attach.moved_from,
        }));
        let (calls, feeds, buffers) = Default::default();
        let mut connection = Self {
            hub,
            client,
            outbox,
            in_doubt: attach.in_doubt,
            calls,
            feeds,
            buffers,
            guest: None,
            has_shaken_hands: false,
            transport,
        };
        if attach.logs {
            let outbox = connection.outbox.clone();
            let send = move |record| outbox.send(Notification::new(control::LOG, &record).line());
            connection.feeds.spawn(log::follow(send));
        }
        if let Some(handshake) = attach.handshake {
            router::shake_hands(&connection.client, &handshake);
            connection.announce_changes();
        }
        connection
    }

    fn announce_changes(&mut self) {
        if !std::mem::replace(&mut self.has_shaken_hands, true) {
            let hub = self.hub.clone();
            let client = self.client.clone();
            let outbox = self.outbox.clone();
            self.feeds.spawn(async move { router::announce(&hub, &client, &outbox).await });
        }
    }

    fn receive(&mut self, message: Result<Message, Response>) {
        match message {
            Ok(Message::Request(request)) => self.begin(request),
            Ok(Message::Notification(notice)) => match notice.method.as_str() {
                method::ROOTS_CHANGED => self.client.roots_changed(),
                method::INITIALIZED => self.announce_changes(),
                control::BUFFER if self.client.is_operator => {
                    let path: String = notice.params.get("path").unwrap_or_default();
                    let text: Option<String> = notice.params.get("text");
                    self.hub.set_buffer(&path, text.as_deref());
                    if text.is_some() {
                        self.buffers.insert(path)
                    } else {
                        self.buffers.remove(&path)
                    };
                }
                control::WINDOW if self.client.is_operator => {
                    let join = || Guest::join(&self.hub.windows, &self.client, self.outbox.clone());
                    let sessions = notice.params.get("debugSessions").unwrap_or_default();
                    self.guest.get_or_insert_with(join).debug_sessions.send_replace(sessions);
                }
                method::CANCELLED => {
                    *self.client.context.cancel_reason.lock() =
                        notice.params.get("reason").unwrap_or_default();
                    cancelled_id(&notice).iter().for_each(|id| self.calls.cancel(id));
                }
                _ => {}
            },
            Ok(Message::Response(response)) => self.client.settle(response),
            Err(refusal) => self.outbox.send(refusal.line()),
        }
    }

    fn begin(&mut self, request: Request) {
        let refusal = if self.calls.contains(&request.id) {
            Some(Err(mcp::id_in_use()))
        } else if self.calls.ids().len() >= MAX_IN_FLIGHT {
            let failure =
                Failure::new(ErrorCode::TooLarge, format!("over {MAX_IN_FLIGHT} requests are in flight"));
            Some(mcp::refuse(&request, failure.fix("Wait for some answers, then send it again.")))
        } else {
            None
        };
        if let Some(outcome) = refusal {
            return self.outbox.send(Response::to(request.id, outcome).line());
        }
        let doubted = self.in_doubt.iter().position(|id| *id == request.id);
        let in_doubt = doubted.map(|at| self.in_doubt.swap_remove(at)).is_some();
        let source = RequestSource { client: self.client.clone(), outbox: self.outbox.clone(), in_doubt };
        let hub = self.hub.clone();
        let is_on_socket = self.transport == Transport::Stdio;
        self.calls.spawn(request.id.clone(), request.method == method::LISTEN, async move {
            if is_on_socket
                && let Some(outcome) = router::answer_control(&hub, &source.client, &request).await
            {
                return outcome;
            }
            router::answer(&hub, &source, request).await
        });
    }

    /// Finishes what it can, and tells the proxy what it could not.
    async fn say_goodbye(mut self, reason: StopReason) {
        let drain = async {
            while self.calls.has_work() {
                self.calls.reply_to_next(&self.outbox).await;
            }
        };
        let _ = timeout(DRAIN_TIMEOUT, drain).await;
        let unfinished = self.calls.ids().chain(&self.in_doubt).cloned().collect();
        let goodbye = Goodbye { successor: reason == StopReason::HandOver, unfinished };
        self.outbox.send(Notification::new(control::GOODBYE, &goodbye).line());
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.hub.parked.forget(&self.client);
        self.guest.iter().for_each(|guest| guest.debug_sessions.send_modify(Vec::clear));
        self.buffers.iter().for_each(|path| self.hub.set_buffer(path, None));
    }
}
