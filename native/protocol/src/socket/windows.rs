//! A named pipe.

use std::{
    io,
    path::{Path, PathBuf},
    time::Duration,
};

use tokio::net::windows::named_pipe::{ClientOptions, NamedPipeClient, NamedPipeServer, ServerOptions};

const ERROR_PIPE_BUSY: i32 = 231;
const BUSY_ATTEMPTS: usize = 200;

pub type ClientStream = NamedPipeClient;
pub type ServerStream = NamedPipeServer;

/// A pipe is busy between one client's arrival and the hub's making the next instance.
pub async fn connect(path: &Path) -> io::Result<ClientStream> {
    for _ in 0..BUSY_ATTEMPTS {
        match ClientOptions::new().open(path) {
            Err(error) if error.raw_os_error() == Some(ERROR_PIPE_BUSY) => {}
            opened => return opened,
        }
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
    ClientOptions::new().open(path)
}

/// By default only a pipe's creator and administrators may write to it, and only locally.
pub struct Listener(NamedPipeServer, PathBuf);

impl Listener {
    pub fn bind(path: &Path) -> io::Result<Self> {
        Ok(Self(ServerOptions::new().create(path)?, path.into()))
    }

    pub async fn accept(&mut self) -> io::Result<NamedPipeServer> {
        let connected = self.0.connect().await;
        let instance = std::mem::replace(&mut self.0, ServerOptions::new().create(&self.1)?);
        connected.map(|()| instance)
    }
}
