//! The proxy's side towards its client.

use std::{
    collections::VecDeque,
    io::{self, Write},
    path::PathBuf,
};

use patchbay_protocol::{
    mcp,
    wire::{Frame, Message, Response},
};
use tokio::{sync::mpsc, time::timeout_at};

use super::{
    roots::{RootsInquiry, Step},
    stdin,
};

/// What the client has sent.
pub(super) enum Sent {
    /// Or the response that turns it away.
    Message(Result<Message, Response>),
    /// Its answer to the proxy's own question.
    Roots(Vec<PathBuf>),
}

pub(super) struct Input {
    /// `None` once stdin has ended.
    frames: Option<mpsc::Receiver<Frame>>,
    inquiry: Option<RootsInquiry>,
    ready: VecDeque<Sent>,
}

impl Input {
    pub fn of_stdin(asks_for_roots: bool) -> Self {
        Self {
            frames: Some(stdin::frames()),
            inquiry: asks_for_roots.then(RootsInquiry::default),
            ready: VecDeque::new(),
        }
    }

    pub fn has_ended(&self) -> bool {
        self.frames.is_none() && self.ready.is_empty()
    }

    /// `None` once when stdin ends, and after that nothing. Safe to cancel.
    pub async fn next(&mut self) -> Option<Sent> {
        while self.ready.is_empty() {
            let Some(frames) = &mut self.frames else { return std::future::pending().await };
            let frame = match self.inquiry.as_ref().and_then(RootsInquiry::deadline) {
                Some(deadline) => timeout_at(deadline, frames.recv()).await,
                None => Ok(frames.recv().await),
            };
            match frame {
                Ok(Some(frame)) => self.take(frame),
                Ok(None) => {
                    self.frames = None;
                    self.release_held();
                    break;
                }
                Err(_) => self.release_held(),
            }
        }
        self.ready.pop_front()
    }

    fn take(&mut self, frame: Frame) {
        let (message, inquiry) = match (mcp::admit(frame), &mut self.inquiry) {
            (Ok(message), Some(inquiry)) => (message, inquiry),
            (message, _) => return self.ready.push_back(Sent::Message(message)),
        };
        let Step { reply, roots, pass_on } = inquiry.take(message);
        if let Some(line) = reply {
            // If the client has gone, its input ends too.
            let _ = write_stdout(line);
        }
        if !roots.is_empty() {
            self.ready.push_back(Sent::Roots(roots));
        }
        self.ready.extend(pass_on.into_iter().map(|message| Sent::Message(Ok(message))));
    }

    fn release_held(&mut self) {
        let held = self.inquiry.as_mut().map(RootsInquiry::stop_waiting).unwrap_or_default();
        self.ready.extend(held.into_iter().map(|message| Sent::Message(Ok(message))));
    }
}

/// Blocks while the client does not read, which is the back pressure that the hub should feel.
pub(super) fn write_stdout(line: impl Into<Vec<u8>>) -> io::Result<()> {
    let mut line = line.into();
    line.push(b'\n');
    io::stdout().lock().write_all(&line)
}
