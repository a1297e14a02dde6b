//! A connected Unix socket that wakes its process only when there is something to do.
//!
//! tokio's own always waits for room to write as well. The system then wakes the writer each time that
//! its peer has read a message: two needless wake-ups in every call through the proxy. This one asks
//! about room only after a write has found none.

use std::{
    io::{self, Read, Write},
    net::Shutdown,
    os::unix::net::UnixStream,
    pin::Pin,
    task::{Context, Poll, ready},
};

use tokio::io::{AsyncRead, AsyncWrite, Interest, ReadBuf, unix::AsyncFd};

pub struct Stream {
    socket: AsyncFd<UnixStream>,
    /// A second handle, kept while the socket is full.
    awaiting_room: Option<AsyncFd<UnixStream>>,
}

impl Stream {
    pub(super) fn new(socket: tokio::net::UnixStream) -> io::Result<Self> {
        Ok(Self { socket: register(socket.into_std()?, Interest::READABLE)?, awaiting_room: None })
    }
}

#[expect(unsafe_code, reason = "tokio's streams cannot be registered for one direction")]
fn register(socket: UnixStream, interest: Interest) -> io::Result<AsyncFd<UnixStream>> {
    // SAFETY: the socket owns its descriptor, and is never replaced.
    Ok(unsafe { AsyncFd::register_with_interest(socket, interest) }?)
}

impl AsyncRead for Stream {
    fn poll_read(self: Pin<&mut Self>, context: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        loop {
            let mut readiness = ready!(self.socket.poll_read_ready(context))?;
            let Ok(read) = readiness.try_io(|socket| socket.get_ref().read(buffer.initialize_unfilled()))
            else {
                continue;
            };
            let length = read?;
            // A short read has emptied the socket, which spares asking again.
            if length > 0 && length < buffer.remaining() {
                readiness.clear_ready();
            }
            buffer.advance(length);
            return Poll::Ready(Ok(()));
        }
    }
}

impl AsyncWrite for Stream {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        loop {
            match self.socket.get_ref().write(bytes) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
                written => {
                    self.awaiting_room = None;
                    return Poll::Ready(written);
                }
            }
            let handle = match self.awaiting_room.take() {
                Some(handle) => handle,
                None => register(self.socket.get_ref().try_clone()?, Interest::WRITABLE)?,
            };
            ready!(self.awaiting_room.insert(handle).poll_write_ready(context))?.clear_ready();
        }
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(self.socket.get_ref().shutdown(Shutdown::Write))
    }
}

#[cfg(test)]
mod tests {
    use tokio::io::{AsyncReadExt, AsyncWriteExt};

    use super::*;

    #[tokio::test]
    async fn more_than_the_socket_holds_arrives_whole_and_then_its_end() {
        let (near, far) = tokio::net::UnixStream::pair().unwrap();
        let (mut near, mut far) = (Stream::new(near).unwrap(), Stream::new(far).unwrap());
        let sent: Vec<u8> = (0..3_000_000).map(|it| (it % 251) as u8).collect();
        let mut received = Vec::new();
        let send = async {
            near.write_all(&sent).await?;
            near.shutdown().await
        };
        tokio::try_join!(send, far.read_to_end(&mut received)).unwrap();
        assert!(received == sent);
    }
}
