//! Local sockets: a Unix socket in a private folder, or a named pipe on Windows.

pub use platform::{ClientStream, Listener, ServerStream, connect};

#[cfg(unix)]
mod platform {
    use std::{
        fs, io,
        os::unix::fs::PermissionsExt,
        path::{Path, PathBuf},
    };

    use tokio::net::{UnixListener, UnixStream};

    pub type ClientStream = UnixStream;
    pub type ServerStream = UnixStream;

    pub async fn connect(path: &Path) -> io::Result<ClientStream> {
        UnixStream::connect(path).await
    }

    pub struct Listener(UnixListener, PathBuf);

    impl Listener {
        pub fn bind(path: &Path) -> io::Result<Self> {
            let _ = fs::remove_file(path);
            let listener = Self(UnixListener::bind(path)?, path.into());
            fs::set_permissions(path, fs::Permissions::from_mode(0o600))?;
            Ok(listener)
        }

        pub async fn accept(&mut self) -> io::Result<UnixStream> {
            Ok(self.0.accept().await?.0)
        }
    }

    impl Drop for Listener {
        fn drop(&mut self) {
            let _ = fs::remove_file(&self.1);
        }
    }
}

#[cfg(windows)]
mod platform {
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
}
