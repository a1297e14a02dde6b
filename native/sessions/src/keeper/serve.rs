//! The keeper's own process: it relays between one hub at a time and the session's server.

use std::{
    env,
    io::{self, Write},
    path::PathBuf,
    sync::Arc,
    time::Duration,
};

use patchbay_config::home::write_private;
use patchbay_files::IoContext;
use patchbay_protocol::{
    Result,
    mcp::{self, method},
    socket::{Listener, ServerStream},
    wire::{
        Frame, FrameReader, Id, InFlight, Incoming, Link, LinkError, Message, Object, Outbox, Outcome,
        Request, Response, cancelled_id, raw, too_large,
    },
};
use patchbay_tool::{ErrorCode, Failure, execution::Thrown};
use patchbay_upstream::supervisor::{Process, ServerLog, ServerSpec};
use tokio::{
    io::{BufReader, ReadHalf},
    sync::mpsc,
    task::JoinHandle,
    time::{Instant, interval, sleep, timeout},
};

use super::{READY, RECORD, STOP, TRANSCRIPT};
use crate::transcript::{Change, Transcript};

const CHECK_INTERVAL: Duration = Duration::from_secs(1);
/// Time for a server's last answer to pass, and for a hub to be sent it.
const LAST_ANSWER_GRACE: Duration = Duration::from_millis(100);
const STOP_GRACE: Duration = Duration::from_secs(2);

pub struct KeeperOptions {
    pub socket: PathBuf,
    /// Where to say why the session ended. If its folder goes, as with a purge, so does the session.
    pub ending_file: PathBuf,
    /// How long the session may go without running anything.
    pub idle_timeout: Duration,
    pub server: ServerSpec,
}

enum Ending {
    /// By the request with this id.
    Stopped(Id),
    Idle,
    Abandoned,
    ServerGone,
}

struct Keeper {
    server: Arc<Link>,
    hub: Option<Hub>,
    transcript: Transcript,
    last_used: Instant,
}

/// The connection of the hub. Dropping it interrupts that hub's evaluation, as a cancellation does.
struct Hub {
    frames: FrameReader<BufReader<ReadHalf<ServerStream>>>,
    outbox: Outbox,
    writer: JoinHandle<()>,
    requests: InFlight,
}

/// Runs a session until it ends, is stopped, or has been idle for too long.
pub async fn keep_session(options: KeeperOptions) -> Result<()> {
    let start = || {
        let listener = Listener::bind(&options.socket).cannot("listen on", &options.socket)?;
        let spawned = Process::spawn(
            &options.server,
            Some(&env::vars_os().collect()),
            ServerLog::new(&options.server.name, None),
        );
        Ok((listener, spawned.cannot("run", &options.server.program)?))
    };
    let started: Result<_> = start();
    let _ = match &started {
        Ok(_) => writeln!(io::stdout(), "{READY}"),
        Err(error) => writeln!(io::stdout(), "{error}"),
    };
    let (mut listener, (mut process, stdout, stdin)) = started?;

    let (from_server, mut incoming) = mpsc::unbounded_channel();
    let server = Link::over(options.server.name.clone(), stdout, stdin, move |it| drop(from_server.send(it)));
    let server = Arc::new(server);
    let mut keeper = Keeper {
        server: server.clone(),
        hub: None,
        transcript: Transcript::default(),
        last_used: Instant::now(),
    };
    let server_gone = async {
        tokio::select! {
            () = process.exited() => {}
            () = server.closed() => {}
        }
        sleep(LAST_ANSWER_GRACE).await;
    };
    let ending = tokio::select! {
        ending = keeper.relay(&mut listener, &mut incoming, &options) => ending,
        () = server_gone => Ending::ServerGone,
    };
    server.close();
    let how = process.end(STOP_GRACE).await;
    // Before the socket closes, which is what makes a hub look.
    match ending {
        Ending::Stopped(id) => keeper.send(Response::to(id, Ok(raw(&Object::default())))),
        Ending::Idle => write_private(&options.ending_file, b"ran nothing for a day, and was stopped")?,
        Ending::ServerGone => write_private(&options.ending_file, format!("ended ({how})").as_bytes())?,
        Ending::Abandoned => {}
    }
    drop(listener);
    if let Some(Hub { outbox, writer, .. }) = keeper.hub.take() {
        drop(outbox);
        let _ = timeout(LAST_ANSWER_GRACE, writer).await;
    }
    Ok(())
}

impl Keeper {
    async fn relay(
        &mut self,
        listener: &mut Listener,
        incoming: &mut mpsc::UnboundedReceiver<Incoming>,
        options: &KeeperOptions,
    ) -> Ending {
        let mut checks = interval(CHECK_INTERVAL);
        loop {
            tokio::select! {
                // A workspace has one hub, so one that connects has succeeded the last.
                Ok(stream) = listener.accept() => self.replace_hub(Some(Hub::over(stream))),
                frame = next_frame(&mut self.hub) => match frame {
                    Some(frame) => {
                        if let Some(ending) = self.receive(frame) {
                            return ending;
                        }
                    }
                    None => self.replace_hub(None),
                },
                Some(Incoming::Request(request, ..)) = incoming.recv() => self.pass_to_hub(request),
                _ = checks.tick() => {
                    if self.last_used.elapsed() >= options.idle_timeout {
                        return Ending::Idle;
                    }
                    if options.ending_file.parent().is_some_and(|folder| matches!(folder.try_exists(), Ok(false))) {
                        return Ending::Abandoned;
                    }
                }
            }
        }
    }

    fn replace_hub(&mut self, hub: Option<Hub>) {
        self.hub = hub;
        self.transcript.apply(Change::finish("(interrupted, as its hub ended)"));
    }

    fn receive(&mut self, frame: Frame) -> Option<Ending> {
        let Frame::Line(line) = frame else { return None };
        let hub = self.hub.as_mut()?;
        match Message::parse(&line).ok()? {
            Message::Request(request) if request.method == STOP => return Some(Ending::Stopped(request.id)),
            Message::Request(request) if request.method == TRANSCRIPT => {
                hub.outbox.send(Response::to(request.id, Ok(raw(&self.transcript))).line());
            }
            Message::Request(request) => {
                if request.method == method::CALL_TOOL {
                    self.last_used = Instant::now();
                }
                // The link gives it an id of its own, so a late answer for one hub never reaches the next.
                hub.requests.spawn(request.id.clone(), false, ask(self.server.clone(), request));
            }
            Message::Notification(notice) if notice.method == RECORD => {
                self.transcript.apply(notice.params.decode()?);
            }
            Message::Notification(notice) if notice.method == method::CANCELLED => {
                hub.requests.cancel(&cancelled_id(&notice)?);
            }
            Message::Notification(notice) => self.server.notify(&notice),
            Message::Response(response) => self.server.send(response.line()),
        }
        None
    }

    /// Takes a tool call that the session's code makes.
    fn pass_to_hub(&self, request: Request) {
        match &self.hub {
            Some(hub) => hub.outbox.send(request.line()),
            None => {
                let error = Thrown::new(ErrorCode::ServerUnavailable, "the hub has ended");
                let reply = raw(&Object::default().with("error", &error));
                self.server.send(Response::to(request.id, Ok(reply)).line());
            }
        }
    }

    fn send(&self, response: Response) {
        if let Some(hub) = &self.hub {
            hub.outbox.send(response.line());
        }
    }
}

impl Hub {
    fn over(stream: ServerStream) -> Self {
        let (input, output) = tokio::io::split(stream);
        let (outbox, writer) = Outbox::writing_to(output);
        Self { frames: FrameReader::new(input), outbox, writer, requests: InFlight::default() }
    }
}

/// Sends the hub its responses meanwhile. `None` once it has gone. With no hub, it waits for ever.
async fn next_frame(hub: &mut Option<Hub>) -> Option<Frame> {
    let Some(hub) = hub else { return std::future::pending().await };
    loop {
        tokio::select! {
            frame = hub.frames.next() => return frame,
            () = hub.requests.reply_to_next(&hub.outbox) => {}
        }
    }
}

async fn ask(server: Arc<Link>, request: Request) -> Outcome {
    match server.request(&request.method, request.params, None).await {
        Ok(result) => Ok(result),
        Err(LinkError::Rpc(error)) => Err(error),
        Err(LinkError::TooLarge(what)) => mcp::fail(&request.method, too_large(what)),
        Err(error @ LinkError::Unreadable(_)) => {
            mcp::fail(&request.method, Failure::new(ErrorCode::ToolError, error.to_string()))
        }
        // The hub learns of it when the socket closes.
        Err(LinkError::Closed) => std::future::pending().await,
    }
}
