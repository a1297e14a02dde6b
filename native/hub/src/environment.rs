//! The user's environment, which a program started from the dock or by an agent does not inherit.

use std::{
    env,
    ffi::{OsStr, OsString},
};

pub use patchbay_process::Environment;
use tokio::sync::OnceCell;

/// What says who the user is, where their toolchains are, and how this machine reaches the network.
const NEUTRAL: &[&str] = &[
    "HOME",
    "USER",
    "LOGNAME",
    "SHELL",
    "PATH",
    "LANG",
    "TZ",
    "TMPDIR",
    "DISPLAY",
    "WAYLAND_DISPLAY",
    "DBUS_SESSION_BUS_ADDRESS",
    "SSH_AUTH_SOCK",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "ALL_PROXY",
    "NO_PROXY",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "CARGO_HOME",
    "RUSTUP_HOME",
    "GOROOT",
    "GOPATH",
    "GOMODCACHE",
    "JAVA_HOME",
    "PYENV_ROOT",
    "VIRTUAL_ENV",
    "CONDA_PREFIX",
    "VOLTA_HOME",
];
const NEUTRAL_PREFIXES: [&str; 3] = ["PATCHBAY_", "LC_", "XDG_"];
/// Set in an editor's extension host, and would turn a program built on Electron into plain Node.
const EDITOR_VARIABLE: &str = "ELECTRON_RUN_AS_NODE";

/// This process's environment, completed by the login shell's. The shell runs once, when first needed.
pub async fn of_user() -> Environment {
    static LOGIN: OnceCell<Environment> = OnceCell::const_new();
    let login = LOGIN.get_or_init(login::environment).await.clone();
    merge(login, env::vars_os().filter(|(name, _)| name != EDITOR_VARIABLE))
}

/// Whether a hub that serves every agent may inherit this variable from one of them.
pub(crate) fn is_neutral(name: &OsStr) -> bool {
    let name = name.to_string_lossy().to_ascii_uppercase();
    // Windows has no login shell to ask, and its programs fail without the system's variables.
    cfg!(windows) || NEUTRAL.contains(&&*name) || NEUTRAL_PREFIXES.iter().any(|it| name.starts_with(it))
}

/// The process's own values win. Its PATH keeps what it adds, such as a virtual environment, in front.
fn merge(mut login: Environment, own: impl Iterator<Item = (OsString, OsString)>) -> Environment {
    for (name, mut value) in own {
        if name == "PATH"
            && let Some(usual) = login.get(&name)
        {
            let usual: Vec<_> = env::split_paths(usual).collect();
            let added = env::split_paths(&value).filter(|folder| !usual.contains(folder));
            value = env::join_paths(added.chain(usual.iter().cloned())).unwrap_or_else(|_| value.clone());
        }
        login.insert(name, value);
    }
    login
}

#[cfg(unix)]
mod login {
    use std::{env, ffi::OsStr, io, os::unix::ffi::OsStrExt, process::Stdio, time::Duration};

    use process_wrap::tokio::{CommandWrap, KillOnDrop, ProcessSession};
    use tokio::{
        io::{AsyncBufReadExt, AsyncReadExt, BufReader},
        process::Command,
        time::timeout,
    };

    use super::Environment;

    const PATIENCE: Duration = Duration::from_secs(10);
    const MAX_OUTPUT_BYTES: u64 = 4 << 20;
    /// Sets the variables apart from what a profile prints. Any shell, fish and csh too, can run it.
    const SCRIPT: &str = r"/usr/bin/printf '\0BEGIN\0'; /usr/bin/env -0; /usr/bin/printf 'END\0'";
    /// These describe the shell that was asked, not the user.
    const INCIDENTAL: [&str; 4] = ["_", "PWD", "OLDPWD", "SHLVL"];

    pub async fn environment() -> Environment {
        let shell =
            env::var_os("SHELL").filter(|shell| !shell.is_empty()).unwrap_or_else(|| "/bin/sh".into());
        ask(&shell).await.unwrap_or_else(|error| {
            tracing::warn!(
                "cannot read the environment of {}, so PATH may be short: {error}",
                shell.display()
            );
            Environment::new()
        })
    }

    async fn ask(shell: &OsStr) -> io::Result<Environment> {
        let mut command = Command::new(shell);
        // Version managers set PATH in the interactive profile. csh takes `-l` only by itself.
        let flags: &[_] = if shell.as_bytes().ends_with(b"csh") { &["-ic"] } else { &["-i", "-l", "-c"] };
        // In the workspace, a hook such as direnv's could run what the repository supplies.
        command
            .args(flags)
            .arg(SCRIPT)
            .current_dir(env::home_dir().filter(|home| home.is_dir()).unwrap_or_else(|| "/".into()));
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut command = CommandWrap::from(command);
        // In a session of its own, the shell cannot take the user's terminal.
        let mut child = command.wrap(KillOnDrop).wrap(ProcessSession).spawn()?;
        let stdout = child.stdout().take().ok_or(io::ErrorKind::BrokenPipe)?;

        // What a profile leaves running may hold the pipe open, so its end is not waited for.
        let read = async {
            let mut fields = BufReader::new(stdout.take(MAX_OUTPUT_BYTES)).split(0);
            while fields.next_segment().await?.is_some_and(|field| field != b"BEGIN") {}
            let mut found = Environment::new();
            while let Some(field) = fields.next_segment().await? {
                let Some(at) = field.iter().position(|byte| *byte == b'=') else { return Ok(found) };
                let (name, value) = (OsStr::from_bytes(&field[..at]), OsStr::from_bytes(&field[at + 1..]));
                if !INCIDENTAL.iter().any(|incidental| name == *incidental) {
                    found.insert(name.into(), value.into());
                }
            }
            Err(io::Error::other("it ended before it listed its variables"))
        };
        let found = timeout(PATIENCE, read).await.unwrap_or_else(|_| Err(io::ErrorKind::TimedOut.into()));
        if found.is_err() {
            let _ = child.start_kill();
        }
        found
    }
}

#[cfg(windows)]
mod login {
    /// Every program is given the user's whole environment.
    pub async fn environment() -> super::Environment {
        super::Environment::new()
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn the_shell_orders_the_path_and_the_process_has_the_last_word() {
        let of = |pairs: &[(&str, &str)]| -> Environment {
            pairs.iter().map(|(name, value)| (name.into(), value.into())).collect()
        };
        let login = of(&[("PATH", "/pyenv:/usr/bin"), ("KEY", "profile"), ("EDITOR", "vi")]);
        let own = of(&[("PATH", "/usr/bin:/venv"), ("KEY", "typed")]);
        let expected = of(&[("PATH", "/venv:/pyenv:/usr/bin"), ("KEY", "typed"), ("EDITOR", "vi")]);
        assert_eq!(merge(login, own.into_iter()), expected);
    }
}
