//! `patchbay mcp`: an agent's stdio, relayed to whichever hub owns the workspace.
//!
//! The proxy outlives its hub. It remembers the client's handshake and unanswered requests, and
//! hands them to the next hub, so that a reload, crash or hand-over is no disconnect for the agent.

mod ledger;
mod roots;
mod route;
mod stdin;
mod stdio;

use std::{io, time::Duration};

use patchbay_config::{environment, ids::random_id, retry::pauses};
use patchbay_files::IoContext;
use patchbay_protocol::{
    Result,
    control::{self, Attach, Goodbye, LogRecord},
    mcp::{self, method},
    socket::{self, ClientStream},
    wire::{Frame, FrameReader, Message, Notification, Outbox, Response, cancelled_id, too_large},
};
use patchbay_tool::{ErrorCode, Failure, Toolsets};
use tokio::time::{Instant, sleep, timeout, timeout_at};

pub use self::route::Route;
use self::{
    ledger::Ledger,
    route::{Destination, WorkspaceTrail},
    stdio::{Input, Sent, write_stdout},
};
use crate::{launcher::HUB_TIMEOUT, liveness::Alive};

/// How long a promised successor has to appear before the proxy starts a hub itself.
const SUCCESSOR_GRACE: Duration = Duration::from_secs(3);
const MAX_UNANSWERED_ATTACHES: u32 = 3;
const ATTACH_PAUSE: Duration = Duration::from_millis(50);
/// How often an idle client of the default route looks at where that leads.
const ROUTE_INTERVAL: Duration = Duration::from_secs(1);
/// How long calls may run on in a workspace that the default route has left.
const MOVE_GRACE: Duration = Duration::from_secs(5);

pub struct Options {
    pub route: Route,
    /// Nothing says that `route` leads to the client's project, so the client is asked for its roots.
    pub is_guess: bool,
    pub toolsets: Option<Toolsets>,
    /// Is given the hub's log.
    pub on_log: Option<fn(LogRecord)>,
}

/// Relays until stdin has ended and every request is answered, or stdout is closed.
pub async fn run(options: Options) -> Result<()> {
    let Options { route, is_guess, toolsets, on_log } = options;
    let key = random_id();
    let _alive = route.home().and_then(|home| Alive::announce(home, &key).ok());
    let mut proxy = Proxy {
        destination: Destination::of(route)?,
        trail: WorkspaceTrail::default(),
        key,
        toolsets,
        on_log,
        input: Input::of_stdin(is_guess),
        ledger: Ledger::default(),
        unanswered_attaches: 0,
    };
    let first = proxy.destination.connect().await?;
    match proxy.serve(first).await {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Ok(Err(error).cannot("write to", "stdout")?)
        }
        _ => Ok(()),
    }
}

struct Proxy {
    destination: Destination,
    trail: WorkspaceTrail,
    /// Names this agent to each hub.
    key: String,
    toolsets: Option<Toolsets>,
    on_log: Option<fn(LogRecord)>,
    input: Input,
    ledger: Ledger,
    /// Connections in a row on which no hub spoke.
    unanswered_attaches: u32,
}

impl Proxy {
    async fn serve(&mut self, mut stream: ClientStream) -> io::Result<()> {
        loop {
            let goodbye = self.relay(stream).await?;
            let grace = match &goodbye {
                Some(Goodbye { successor: true, .. }) => SUCCESSOR_GRACE,
                _ => Duration::ZERO,
            };
            self.ledger.lose_hub(goodbye).iter().try_for_each(|response| write_stdout(response.line()))?;
            self.ledger.withdraw_questions().iter().try_for_each(|notice| write_stdout(notice.line()))?;
            match self.reconnect(Instant::now() + grace).await? {
                Some(next) => stream = next,
                None => return Ok(()),
            }
        }
    }

    fn is_done(&self) -> bool {
        self.input.has_ended() && !self.ledger.awaits_answers()
    }

    /// Relays until the hub goes or the client is done. Returns the hub's goodbye, if it sent one.
    async fn relay(&mut self, stream: ClientStream) -> io::Result<Option<Goodbye>> {
        let (input, output) = tokio::io::split(stream);
        let mut from_hub = FrameReader::new(input);
        let (to_hub, _) = Outbox::writing_to(output);
        let attach = Attach {
            reader: None,
            version: control::VERSION,
            operator: false,
            can_cancel: false,
            toolsets: self.toolsets.clone(),
            logs: self.on_log.is_some(),
            handshake: self.ledger.handshake(),
            in_doubt: self.ledger.in_doubt(),
            key: Some(self.key.clone()),
            variables: Some(environment::to_pairs(environment::of_agent())),
            moved_from: self.destination.moved_from(&self.trail),
        };
        to_hub.send(Notification::new(control::ATTACH, &attach).line());
        // A dying hub's socket still accepts for a moment. Requests sent into it would be in doubt.
        if !matches!(timeout(HUB_TIMEOUT, from_hub.next()).await, Ok(Some(_))) {
            self.unanswered_attaches += 1;
            // Nothing else reads the client meanwhile, and its requests must not wait for ever.
            if let Ok(sent) = timeout(ATTACH_PAUSE, self.input.next()).await {
                if self.move_on(sent.as_ref()) {
                    self.announce_move()?;
                }
                self.accept(sent)?;
            }
            if self.unanswered_attaches >= MAX_UNANSWERED_ATTACHES {
                self.give_up("the hub accepts connections but does not answer")?;
            }
            return Ok(Some(Goodbye::default()));
        }
        self.unanswered_attaches = 0;
        self.ledger.replay().for_each(|line| to_hub.send(line));

        while !self.is_done() {
            let sent = tokio::select! {
                frame = self.input.next() => frame,
                () = async { sleep(ROUTE_INTERVAL).await }, if self.destination.can_move() => None,
                frame = from_hub.next() => match frame {
                    Some(frame) => match self.deliver(frame)? {
                        Some(goodbye) => return Ok(Some(goodbye)),
                        None => continue,
                    },
                    None => break,
                },
            };
            if self.move_on(sent.as_ref()) {
                let deadline = Instant::now() + MOVE_GRACE;
                while self.ledger.awaits_answers()
                    && let Ok(Some(frame)) = timeout_at(deadline, from_hub.next()).await
                {
                    self.deliver(frame)?;
                }
                self.announce_move()?;
                self.accept(sent)?;
                return Ok(Some(Goodbye::default()));
            }
            self.accept(sent)?.into_iter().for_each(|line| to_hub.send(line));
        }
        Ok(None)
    }

    /// Waits for the next hub. One is started only for a request, so that `patchbay stop` holds.
    async fn reconnect(&mut self, start_after: Instant) -> io::Result<Option<ClientStream>> {
        let mut sent = None;
        for pause in pauses() {
            // Until then a window may be reloading, and the default route only seems to have moved.
            let is_due = Instant::now() >= start_after;
            if (is_due || matches!(sent, Some(Sent::Roots(_)))) && self.move_on(sent.as_ref()) {
                self.announce_move()?;
            }
            self.accept(sent.take())?;
            if self.is_done() {
                break;
            }
            if is_due && self.ledger.awaits_answers() {
                match self.destination.connect().await {
                    Ok(stream) => return Ok(Some(stream)),
                    Err(error) => self.give_up(&error.to_string())?,
                }
            } else if let Ok(stream) = socket::connect(self.destination.address()).await {
                return Ok(Some(stream));
            } else {
                sent = timeout(pause, self.input.next()).await.ok().flatten();
            }
        }
        Ok(None)
    }

    /// Goes where the client's roots or the default route lead now. Returns whether that is somewhere else.
    fn move_on(&mut self, sent: Option<&Sent>) -> bool {
        match sent {
            Some(Sent::Roots(roots)) => self.destination.enter(roots, &mut self.trail),
            _ => self.destination.follow(&mut self.trail),
        }
    }

    /// A call that was meant for one workspace is never run in another.
    fn announce_move(&mut self) -> io::Result<()> {
        let message = "the client moved to another workspace during this call, so its outcome is unknown";
        let failure =
            Failure::new(ErrorCode::ServerUnavailable, message).fix("Call `status` to see the workspace.");
        self.ledger
            .fail_tool_calls(&failure)
            .iter()
            .try_for_each(|response| write_stdout(response.line()))?;
        self.ledger.list_changes().iter().try_for_each(|notice| write_stdout(notice.line()))
    }

    /// Answers every waiting call with the reason why no hub can be had.
    fn give_up(&mut self, reason: &str) -> io::Result<()> {
        let failure =
            Failure::new(ErrorCode::ServerUnavailable, reason).fix("Run `patchbay doctor` in the workspace.");
        self.ledger.fail_all(&failure).iter().try_for_each(|response| write_stdout(response.line()))
    }

    /// Takes note of what the client sent, and returns the line to pass on.
    fn accept(&mut self, sent: Option<Sent>) -> io::Result<Option<String>> {
        let Some(Sent::Message(message)) = sent else { return Ok(None) };
        let refusal = match message {
            Ok(Message::Request(request)) => {
                if matches!(request.method.as_str(), method::CALL_TOOL | method::READ_RESOURCE) {
                    self.trail.note_call();
                }
                match self.ledger.open(request) {
                    Ok(line) => return Ok(Some(line)),
                    Err(refusal) => refusal,
                }
            }
            Ok(Message::Notification(notice)) => {
                if notice.method == method::CANCELLED {
                    cancelled_id(&notice).iter().for_each(|id| drop(self.ledger.close(id)));
                }
                return Ok(Some(notice.line()));
            }
            Ok(Message::Response(response)) => {
                let is_awaited = response.id.as_ref().is_some_and(|id| self.ledger.close_question(id));
                return Ok(is_awaited.then(|| response.line()));
            }
            Err(refusal) => refusal,
        };
        write_stdout(refusal.line()).map(|()| None)
    }

    /// Passes on what the hub sent, unless it was meant for the proxy.
    fn deliver(&mut self, frame: Frame) -> io::Result<Option<Goodbye>> {
        match frame {
            Frame::Line(line) => match Message::parse(&line) {
                Ok(Message::Notification(notice)) if notice.method == control::GOODBYE => {
                    return Ok(notice.params.decode());
                }
                Ok(Message::Notification(notice)) if notice.method == control::MOVE_TOLD => {
                    self.trail.note_told()
                }
                Ok(Message::Notification(notice)) if notice.method == control::LOG => {
                    if let Some((record, on_log)) = notice.params.decode().zip(self.on_log) {
                        on_log(record);
                    }
                }
                Ok(Message::Notification(notice)) if notice.method == method::CANCELLED => {
                    cancelled_id(&notice).iter().for_each(|id| _ = self.ledger.close_question(id));
                    write_stdout(line)?;
                }
                Ok(Message::Request(request)) => {
                    self.ledger.open_question(request.id);
                    write_stdout(line)?;
                }
                Ok(Message::Response(Response { id: Some(id), outcome })) => {
                    if (outcome.is_ok() && self.ledger.grant(&id)) || self.ledger.close(&id).is_some() {
                        write_stdout(line)?;
                    }
                }
                Ok(_) => write_stdout(line)?,
                // A hub that was killed while it wrote.
                Err(_) => {}
            },
            Frame::Oversized(Some(Message::Response(Response { id: Some(id), .. }))) => {
                if let Some(request) = self.ledger.close(&id) {
                    write_stdout(Response::to(id, mcp::refuse(&request, too_large("result"))).line())?;
                }
            }
            Frame::Oversized(_) => {}
        }
        Ok(None)
    }
}
