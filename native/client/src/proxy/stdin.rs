//! Reads the client's lines with as few threads between them and the hub as the system allows.
//!
//! tokio's own stdin hands each read to a thread pool and back, which adds to every call.

use std::io;

use patchbay_protocol::wire::{Frame, FrameReader};
use tokio::sync::mpsc;

/// The frames on standard input, until it ends.
pub(super) fn frames() -> mpsc::Receiver<Frame> {
    let (frames, received) = mpsc::channel(16);
    #[cfg(unix)]
    if let Some(pipe) = pipe::Pipe::of_stdin() {
        tokio::spawn(async move {
            let mut stdin = FrameReader::new(pipe);
            while let Some(frame) = stdin.next().await
                && frames.send(frame).await.is_ok()
            {}
        });
        return received;
    }
    std::thread::spawn(move || {
        let mut stdin = FrameReader::blocking(io::stdin().lock());
        while stdin.next_blocking().is_some_and(|frame| frames.blocking_send(frame).is_ok()) {}
    });
    received
}

#[cfg(unix)]
mod pipe {
    use std::{
        fs::File,
        io::{self, Read},
        os::{
            fd::{AsFd, AsRawFd},
            unix::fs::FileTypeExt,
        },
        pin::Pin,
        task::{Context, Poll, ready},
    };

    use tokio::io::{AsyncRead, Interest, ReadBuf, unix::AsyncFd};

    /// A pipe or socket that the event loop reads itself.
    ///
    /// It is not made non-blocking, since stdout or the parent may share that mode. So it is read only
    /// when it has something to give.
    pub struct Pipe(AsyncFd<File>);

    impl Pipe {
        /// `None` for a file or a terminal, which an event loop cannot wait for on every system.
        #[expect(unsafe_code, reason = "tokio's own pipes have to be non-blocking")]
        pub fn of_stdin() -> Option<Self> {
            let file = File::from(io::stdin().as_fd().try_clone_to_owned().ok()?);
            let kind = file.metadata().ok()?.file_type();
            if !kind.is_fifo() && !kind.is_socket() {
                return None;
            }
            // SAFETY: the file owns its descriptor, and is never replaced.
            unsafe { AsyncFd::register_with_interest(file, Interest::READABLE) }.ok().map(Self)
        }
    }

    impl AsyncRead for Pipe {
        fn poll_read(
            self: Pin<&mut Self>,
            context: &mut Context,
            buffer: &mut ReadBuf,
        ) -> Poll<io::Result<()>> {
            loop {
                let mut readiness = ready!(self.0.poll_read_ready(context))?;
                let read = readiness.try_io(|pipe| read_now(pipe.get_ref(), buffer.initialize_unfilled()));
                match read {
                    Ok(Err(error)) if error.kind() == io::ErrorKind::Interrupted => {}
                    Ok(read) => return Poll::Ready(read.map(|length| buffer.advance(length))),
                    Err(_would_block) => {}
                }
            }
        }
    }

    #[expect(unsafe_code, reason = "the standard library cannot ask whether a read would block")]
    fn read_now(mut file: &File, buffer: &mut [u8]) -> io::Result<usize> {
        let mut question = libc::pollfd { fd: file.as_raw_fd(), events: libc::POLLIN, revents: 0 };
        // SAFETY: `question` is one valid `pollfd`.
        match unsafe { libc::poll(&mut question, 1, 0) } {
            -1 => Err(io::Error::last_os_error()),
            0 => Err(io::ErrorKind::WouldBlock.into()),
            _ => file.read(buffer),
        }
    }
}
