//! What a worker waits for: the hub's messages, and those of a host runtime.
//!
//! On Unix the worker waits on its stdin itself for as long as that is the only source. A thread in between would
//! have to be woken for every reply, which is a quarter of the time of a quick call.

use std::{
    io::{self, BufRead, BufReader},
    sync::mpsc::{self, Receiver, Sender},
    thread,
    time::Instant,
};

use crate::stdio::Message;

pub(super) enum Event {
    FromHub(Message),
    HubGone,
    /// A message from a script in a host runtime.
    Told(String),
    Printed(String),
    RuntimeGone,
}

pub(super) struct Events {
    /// `None` once a thread reads it.
    #[cfg(unix)]
    stdin: Option<BufReader<std::fs::File>>,
    sender: Sender<Event>,
    receiver: Receiver<Event>,
}

impl Events {
    #[cfg(unix)]
    pub fn new() -> io::Result<Self> {
        use std::os::fd::AsFd;
        // `io::Stdin` has a buffer of its own, which `poll` would not see.
        let stdin = io::stdin().as_fd().try_clone_to_owned()?;
        let (sender, receiver) = mpsc::channel();
        Ok(Self { stdin: Some(BufReader::new(stdin.into())), sender, receiver })
    }

    /// Windows cannot wait on a pipe with a time limit.
    #[cfg(not(unix))]
    pub fn new() -> io::Result<Self> {
        let (sender, receiver) = mpsc::channel();
        forward_in_thread(BufReader::new(io::stdin()), sender.clone());
        Ok(Self { sender, receiver })
    }

    /// Lets another thread send events too.
    pub fn add_source(&mut self) -> Sender<Event> {
        #[cfg(unix)]
        if let Some(stdin) = self.stdin.take() {
            forward_in_thread(stdin, self.sender.clone());
        }
        self.sender.clone()
    }

    /// The next event, or `None` if there is none by the deadline. It may also give `None` sooner.
    pub fn next(&mut self, deadline: Instant) -> io::Result<Option<Event>> {
        let patience = deadline.saturating_duration_since(Instant::now());
        #[cfg(unix)]
        if let Some(stdin) = &mut self.stdin {
            return read_within(stdin, patience);
        }
        Ok(self.receiver.recv_timeout(patience).ok())
    }
}

fn forward_in_thread(stdin: impl BufRead + Send + 'static, sender: Sender<Event>) {
    thread::spawn(move || {
        let messages = stdin.lines().map_while(Result::ok).filter_map(|line| Message::parse(&line));
        messages.map(Event::FromHub).chain([Event::HubGone]).try_for_each(|event| sender.send(event).ok())
    });
}

#[cfg(unix)]
fn read_within(
    stdin: &mut BufReader<std::fs::File>,
    patience: std::time::Duration,
) -> io::Result<Option<Event>> {
    use rustix::{
        event::{PollFd, PollFlags, Timespec, poll},
        io::Errno,
    };

    if stdin.buffer().is_empty() {
        let timeout = Timespec::try_from(patience).map_err(io::Error::other)?;
        match poll(&mut [PollFd::new(stdin.get_ref(), PollFlags::IN)], Some(&timeout)) {
            Ok(0) | Err(Errno::INTR) => return Ok(None),
            Ok(_) => {}
            Err(error) => return Err(error.into()),
        }
    }
    let mut line = String::new();
    if stdin.read_line(&mut line)? == 0 {
        return Ok(Some(Event::HubGone));
    }
    Ok(Message::parse(&line).map(Event::FromHub))
}
