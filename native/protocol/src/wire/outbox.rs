//! The queue of messages on their way to one peer.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use tokio::{
    io::{AsyncWrite, AsyncWriteExt, BufWriter},
    sync::mpsc,
    task::JoinHandle,
};

use super::{MAX_MESSAGE_BYTES, Notification};

/// A peer that is this far behind gets an error in place of each further answer, and no notifications.
pub(super) const MAX_UNREAD_BYTES: usize = 4 * MAX_MESSAGE_BYTES;
/// One that falls this far behind all the same has stopped reading, and is let go.
const MAX_BACKLOG_BYTES: usize = MAX_UNREAD_BYTES + 2 * MAX_MESSAGE_BYTES;

/// Sending never waits, so a peer that stops reading stalls no other.
#[derive(Clone)]
pub struct Outbox {
    lines: mpsc::UnboundedSender<String>,
    backlog: Arc<AtomicUsize>,
    overflow: Arc<tokio::sync::Notify>,
}

/// The receiving end of an [`Outbox`].
pub struct Queue {
    lines: mpsc::UnboundedReceiver<String>,
    backlog: Arc<AtomicUsize>,
}

impl Outbox {
    pub fn new() -> (Self, Queue) {
        let (sender, lines) = mpsc::unbounded_channel();
        let outbox = Self { lines: sender, backlog: Arc::default(), overflow: Arc::default() };
        let queue = Queue { lines, backlog: outbox.backlog.clone() };
        (outbox, queue)
    }

    /// An outbox that writes lines to `stream`, and closes it once every clone is dropped.
    pub fn writing_to(stream: impl AsyncWrite + Send + Unpin + 'static) -> (Self, JoinHandle<()>) {
        let (outbox, queue) = Self::new();
        let overflow = outbox.overflow.clone();
        let writer = tokio::spawn(async move {
            tokio::select! {
                // A write fails when the peer has gone, which the reading side reports.
                _ = queue.write_to(stream) => {}
                () = overflow.notified() => tracing::warn!("dropped a peer that stopped reading"),
            }
        });
        (outbox, writer)
    }

    pub fn send(&self, line: String) {
        if self.backlog.load(Relaxed) > MAX_BACKLOG_BYTES {
            self.overflow.notify_one();
        } else {
            self.backlog.fetch_add(line.len(), Relaxed);
            let _ = self.lines.send(line);
        }
    }

    /// Sends a notification, unless the peer is too far behind to use it.
    pub fn notify(&self, notification: &Notification) {
        if !self.is_backed_up() {
            self.send(notification.line());
        }
    }

    pub(super) fn is_backed_up(&self) -> bool {
        self.backlog.load(Relaxed) > MAX_UNREAD_BYTES
    }

    pub fn is_same(&self, other: &Self) -> bool {
        self.lines.same_channel(&other.lines)
    }

    /// Resolves when nothing more can be delivered.
    pub async fn closed(&self) {
        self.lines.closed().await;
    }
}

impl Queue {
    pub async fn next(&mut self) -> Option<String> {
        self.lines.recv().await.inspect(|line| self.release(line))
    }

    /// The next line, if one is waiting.
    pub fn next_now(&mut self) -> Option<String> {
        self.lines.try_recv().ok().inspect(|line| self.release(line))
    }

    fn release(&self, line: &str) {
        self.backlog.fetch_sub(line.len(), Relaxed);
    }

    async fn write_to(mut self, stream: impl AsyncWrite + Unpin) -> std::io::Result<()> {
        let mut stream = BufWriter::new(stream);
        while let Some(mut line) = self.next().await {
            line.push('\n');
            stream.write_all(line.as_bytes()).await?;
            if self.lines.is_empty() {
                stream.flush().await?;
            }
        }
        stream.shutdown().await
    }
}
