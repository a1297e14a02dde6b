//! A Unix socket that only its user can reach.

use std::{
    fs, io,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use tokio::net::{UnixListener, UnixStream};

use super::stream::Stream;

pub type ClientStream = Stream;
pub type ServerStream = Stream;

pub async fn connect(path: &Path) -> io::Result<ClientStream> {
    Stream::new(UnixStream::connect(path).await?)
}

pub struct Listener(UnixListener, PathBuf);

impl Listener {
    pub fn bind(path: &Path) -> io::Result<Self> {
        let _ = fs::remove_file(path);
        let listener = Self(UnixListener::bind(path)?, path.into());
        fs::set_permissions(path, fs::Permissions::from_mode(0o600))?;
        Ok(listener)
    }

    pub async fn accept(&mut self) -> io::Result<ServerStream> {
        Stream::new(self.0.accept().await?.0)
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.1);
    }
}
