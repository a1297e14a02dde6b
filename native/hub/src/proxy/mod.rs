//! `patchbay mcp`: an agent's stdio, relayed to whichever hub owns the workspace.
//!
//! The proxy outlives its hub. It remembers the client's handshake and unanswered requests, and
//! hands them to the next hub, so that a reload, crash or hand-over is no disconnect for the agent.

mod ledger;

use std::{
    io::{self, Write},
    path::PathBuf,
    time::Duration,
};

use patchbay_tool::{ErrorCode, Failure};
use tokio::{
    sync::mpsc,
    time::{Instant, sleep, timeout},
};

use self::ledger::Ledger;
use crate::{
    Launcher, Toolsets,
    control::{self, Attach, Goodbye},
    endpoint::socket::{self, ClientStream},
    error::{IoContext, Result},
    launcher::{PATIENCE, pauses},
    log::Record,
    protocol::{self, method},
    wire::{Frame, FrameReader, Message, Notification, Outbox, Response, too_large},
};

/// How long a promised successor has to appear before the proxy starts a hub itself.
const SUCCESSOR_GRACE: Duration = Duration::from_secs(3);
const MAX_UNANSWERED_ATTACHES: u32 = 3;
const ATTACH_PAUSE: Duration = Duration::from_millis(50);

/// Where a proxy finds its hub.
pub enum Route {
    /// The workspace's hub, started if there is none.
    Workspace(Launcher),
    /// Whatever listens on this socket.
    Socket(PathBuf),
}

pub struct Options {
    pub route: Route,
    pub toolsets: Option<Toolsets>,
    /// Is given the hub's log.
    pub on_log: Option<fn(Record)>,
}

/// Relays until stdin has ended and every request is answered, or stdout is closed.
pub async fn run(options: Options) -> Result<()> {
    let address = match &options.route {
        Route::Workspace(launcher) => socket::address(&launcher.workspace)?,
        Route::Socket(path) => path.clone(),
    };
    let mut proxy = Proxy {
        options,
        address,
        input: Some(read_stdin()),
        ledger: Ledger::default(),
        unanswered_attaches: 0,
    };
    let first = proxy.connect().await?;
    match proxy.serve(first).await {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error).cannot("write to", "stdout"),
        _ => Ok(()),
    }
}

/// tokio's stdin would hand each read to a thread pool and back, which adds to every call.
fn read_stdin() -> mpsc::Receiver<Frame> {
    let (frames, received) = mpsc::channel(16);
    std::thread::spawn(move || {
        let mut stdin = FrameReader::blocking(io::stdin().lock());
        while stdin.next_blocking().is_some_and(|frame| frames.blocking_send(frame).is_ok()) {}
    });
    received
}

/// Blocks while the client does not read, which is the back pressure that the hub should feel.
fn write_stdout(line: impl Into<Vec<u8>>) -> io::Result<()> {
    let mut line = line.into();
    line.push(b'\n');
    io::stdout().lock().write_all(&line)
}

struct Proxy {
    options: Options,
    address: PathBuf,
    /// `None` once stdin has ended.
    input: Option<mpsc::Receiver<Frame>>,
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
            match self.reconnect(Instant::now() + grace).await? {
                Some(next) => stream = next,
                None => return Ok(()),
            }
        }
    }

    fn is_done(&self) -> bool {
        self.input.is_none() && !self.ledger.awaits_answers()
    }

    async fn connect(&self) -> Result<ClientStream> {
        match &self.options.route {
            Route::Workspace(launcher) => launcher.connect().await,
            Route::Socket(path) => socket::connect(path).await.cannot("connect to", path),
        }
    }

    /// Relays until the hub goes or the client is done. Returns the hub's last word, if it had one.
    async fn relay(&mut self, stream: ClientStream) -> io::Result<Option<Goodbye>> {
        let (input, output) = tokio::io::split(stream);
        let (mut from_hub, (to_hub, _)) = (FrameReader::new(input), Outbox::writing_to(output));
        let attach = Attach {
            version: control::VERSION,
            operator: false,
            toolsets: self.options.toolsets.clone(),
            logs: self.options.on_log.is_some(),
            handshake: self.ledger.handshake(),
            in_doubt: self.ledger.in_doubt(),
        };
        to_hub.send(Notification::new(control::ATTACH, &attach).line());
        // A dying hub's socket still accepts for a moment. Requests sent into it would be in doubt.
        if !matches!(timeout(PATIENCE, from_hub.next()).await, Ok(Some(_))) {
            self.unanswered_attaches += 1;
            // Nothing else reads the client meanwhile, and its requests must not wait for ever.
            if let Ok(frame) = timeout(ATTACH_PAUSE, next_input(&mut self.input)).await {
                self.accept(frame)?;
            }
            if self.unanswered_attaches >= MAX_UNANSWERED_ATTACHES {
                self.give_up("the hub accepts connections but does not answer")?;
            }
            return Ok(Some(Goodbye::default()));
        }
        self.unanswered_attaches = 0;
        self.ledger.unanswered().for_each(|request| to_hub.send(request.line()));

        while !self.is_done() {
            tokio::select! {
                frame = next_input(&mut self.input) => self.accept(frame)?.into_iter().for_each(|line| to_hub.send(line)),
                frame = from_hub.next() => match frame {
                    Some(frame) => if let Some(goodbye) = self.deliver(frame)? { return Ok(Some(goodbye)) },
                    None => break,
                },
            }
        }
        Ok(None)
    }

    /// Waits for the next hub. One is started only for a request, so that `patchbay stop` holds.
    async fn reconnect(&mut self, start_after: Instant) -> io::Result<Option<ClientStream>> {
        for pause in pauses() {
            if self.is_done() {
                break;
            }
            if self.ledger.awaits_answers() && Instant::now() >= start_after {
                match self.connect().await {
                    Ok(stream) => return Ok(Some(stream)),
                    Err(error) => self.give_up(&error.to_string())?,
                }
            } else if let Ok(stream) = socket::connect(&self.address).await {
                return Ok(Some(stream));
            } else {
                tokio::select! {
                    frame = next_input(&mut self.input) => drop(self.accept(frame)?),
                    () = sleep(pause) => {}
                }
            }
        }
        Ok(None)
    }

    /// Answers every waiting call with the reason why no hub can be had.
    fn give_up(&mut self, reason: &str) -> io::Result<()> {
        let failure =
            Failure::new(ErrorCode::ServerUnavailable, reason).fix("Run `patchbay doctor` in the workspace.");
        self.ledger.fail_all(&failure).iter().try_for_each(|response| write_stdout(response.line()))
    }

    /// Takes note of what the client sent, and returns the line to pass on.
    fn accept(&mut self, frame: Option<Frame>) -> io::Result<Option<String>> {
        let refusal = match frame.map(protocol::admit) {
            None => return Ok(None),
            Some(Ok(Message::Request(request))) => match self.ledger.open(request) {
                Ok(line) => return Ok(Some(line)),
                Err(refusal) => refusal,
            },
            Some(Ok(Message::Notification(notice))) => {
                if notice.method == method::CANCELLED {
                    protocol::cancelled_id(&notice).iter().for_each(|id| drop(self.ledger.close(id)));
                }
                return Ok(Some(notice.line()));
            }
            Some(Ok(Message::Response(response))) => return Ok(Some(response.line())),
            Some(Err(refusal)) => refusal,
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
                Ok(Message::Notification(notice)) if notice.method == control::LOG => {
                    if let Some((record, on_log)) = notice.params.decode().zip(self.options.on_log) {
                        on_log(record);
                    }
                }
                Ok(Message::Response(Response { id: Some(id), .. })) => {
                    if self.ledger.close(&id).is_some() {
                        write_stdout(line)?;
                    }
                }
                Ok(_) => write_stdout(line)?,
                // A hub that was killed while it wrote.
                Err(_) => {}
            },
            Frame::Oversized(Some(Message::Response(Response { id: Some(id), .. }))) => {
                if let Some(request) = self.ledger.close(&id) {
                    write_stdout(Response::to(id, protocol::refuse(&request, too_large("result"))).line())?;
                }
            }
            Frame::Oversized(_) => {}
        }
        Ok(None)
    }
}

/// The next frame, then `None` once when stdin ends, and after that nothing.
async fn next_input(input: &mut Option<mpsc::Receiver<Frame>>) -> Option<Frame> {
    let Some(frames) = input else { return std::future::pending().await };
    let frame = frames.recv().await;
    if frame.is_none() {
        *input = None;
    }
    frame
}
