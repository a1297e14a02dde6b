//! Local sockets: a Unix socket in a private folder, or a named pipe on Windows.

#[cfg(unix)]
mod stream;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
pub use unix::{ClientStream, Listener, ServerStream, connect};
#[cfg(windows)]
pub use windows::{ClientStream, Listener, ServerStream, connect};
