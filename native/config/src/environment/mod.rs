//! Which variables each program gets.
//!
//! A hub serves many callers, so it has no variables to give. They come from the caller, whose proxy
//! or command sends its own, and from the user's login profile, which a program that was started from
//! the dock or by an agent does not inherit.
//!
//! | For                                  | Below the caller's own                              |
//! |--------------------------------------|-----------------------------------------------------|
//! | Tests, sessions and host scripts     | The whole profile                                   |
//! | Another MCP server                   | The profile's PATH, toolchains and proxies          |
//! | `${VAR}`, which an entry asks for    | The profile, and what the hub was started with      |

#[cfg(unix)]
mod login_shell;
#[cfg(windows)]
mod windows_profile;

use std::{
    env,
    ffi::{OsStr, OsString},
};

pub use patchbay_process::Environment;
use tokio::sync::OnceCell;

/// Says who the user is, and where the system keeps things. It is the same for every caller.
const IDENTITY: &[&str] = &[
    "HOME",
    "USER",
    "LOGNAME",
    "SHELL",
    "ZDOTDIR",
    "TMPDIR",
    "PATCHBAY_HOME",
    "CARGO_HOME",
    "GOPATH",
    "GOMODCACHE",
    "XDG_RUNTIME_DIR",
    "DISPLAY",
    "WAYLAND_DISPLAY",
    "DBUS_SESSION_BUS_ADDRESS",
    // Windows, whose programs fail without these.
    "ALLUSERSPROFILE",
    "APPDATA",
    "COMPUTERNAME",
    "COMSPEC",
    "HOMEDRIVE",
    "HOMEPATH",
    "LOCALAPPDATA",
    "NUMBER_OF_PROCESSORS",
    "OS",
    "PATHEXT",
    "SYSTEMDRIVE",
    "SYSTEMROOT",
    "TEMP",
    "TMP",
    "USERDOMAIN",
    "USERNAME",
    "USERPROFILE",
    "WINDIR",
];
const IDENTITY_PREFIXES: &[&str] = &["PROCESSOR_", "PROGRAMDATA", "PROGRAMFILES", "COMMONPROGRAMFILES"];

/// Says how the user likes things. Callers differ in these, and none is a secret.
const PREFERENCES: &[&str] = &["LANG", "TZ"];
const PREFERENCE_PREFIXES: &[&str] = &["LC_", "XDG_"];

/// Says how this machine finds programs and reaches the network. The hub needs these for itself.
const REACH: &[&str] = &[
    "PATH",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "ALL_PROXY",
    "NO_PROXY",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "NODE_EXTRA_CA_CERTS",
    "REQUESTS_CA_BUNDLE",
];

/// Says where a toolchain is, without which its program on the PATH may not start.
const TOOLCHAINS: &[&str] = &[
    "ASDF_DATA_DIR",
    "ASDF_DIR",
    "BUN_INSTALL",
    "CARGO_HOME",
    "CONDA_PREFIX",
    "DENO_INSTALL",
    "DOCKER_HOST",
    "DOTNET_ROOT",
    "FNM_DIR",
    "GEM_HOME",
    "GEM_PATH",
    "GOMODCACHE",
    "GOPATH",
    "GOROOT",
    "JAVA_HOME",
    "MISE_DATA_DIR",
    "NVM_DIR",
    "PNPM_HOME",
    "PYENV_ROOT",
    "PYENV_VERSION",
    "RBENV_ROOT",
    "RUSTUP_HOME",
    "VIRTUAL_ENV",
    "VOLTA_HOME",
];

/// These describe one shell or process, and would be wrong in any other. The last is set in an editor's
/// extension host, and would turn a program built on Electron into plain Node.
const INCIDENTAL: [&str; 5] = ["_", "PWD", "OLDPWD", "SHLVL", "ELECTRON_RUN_AS_NODE"];

/// For the user's own code: tests, sessions, and scripts outside the sandbox.
pub async fn for_code(caller: &Environment) -> Environment {
    overlay(profile().await.clone(), caller)
}

/// For another MCP server, which must not get a secret of the profile's that its caller would not give it.
pub async fn for_server(caller: &Environment) -> Environment {
    let mut harmless = profile().await.clone();
    harmless.retain(|name, _| is_for_hub(name) || is_among(name, TOOLCHAINS));
    overlay(harmless, caller)
}

/// What `${VAR}` in an entry may name. Only a hub that the user ran by hand, or in the editor, adds to it.
pub async fn for_expansion(caller: &Environment) -> Environment {
    overlay(of_user().await, caller)
}

/// This process's variables over the profile's, for looking up a program when there is no caller.
pub async fn of_user() -> Environment {
    for_code(&of_this_process()).await
}

/// Stands for the variables of a caller that sends none, as over HTTP, and of a server that all share.
pub fn of_nobody() -> Environment {
    let mut own = of_this_process();
    own.retain(|name, _| is_identity(name) || name == "PATH");
    own
}

/// What a headless hub is started with. It passes none of it on but [`of_nobody`].
pub fn for_hub() -> Environment {
    let mut own = of_this_process();
    own.retain(|name, _| is_for_hub(name));
    own
}

/// What a proxy sends for its agent. `PWD` says where the agent looks for its own settings.
pub fn of_agent() -> Environment {
    let mut own = of_this_process();
    own.extend(env::current_dir().map(|folder| ("PWD".into(), folder.into())));
    own
}

pub fn of_this_process() -> Environment {
    let mut own = Environment::new();
    for (name, value) in env::vars_os() {
        if !INCIDENTAL.iter().any(|incidental| name == *incidental) {
            own.insert(canonical(name), value);
        }
    }
    own
}

/// Variables as they travel in JSON, which cannot hold one that is not Unicode.
pub(crate) type Pairs = Vec<(String, String)>;

pub fn to_pairs(environment: Environment) -> Pairs {
    let as_text =
        |(name, value): (OsString, OsString)| Some((name.into_string().ok()?, value.into_string().ok()?));
    environment.into_iter().filter_map(as_text).collect()
}

pub fn from_pairs(pairs: Pairs) -> Environment {
    pairs.into_iter().map(|(name, value)| (canonical(name.into()), value.into())).collect()
}

/// Windows ignores the case of a name, so `Path` must replace `PATH`.
pub fn canonical(name: OsString) -> OsString {
    if cfg!(windows) { name.to_ascii_uppercase() } else { name }
}

fn is_among(name: &OsStr, names: &[&str]) -> bool {
    names.iter().any(|known| name.eq_ignore_ascii_case(known))
}

fn is_identity(name: &OsStr) -> bool {
    let name_text = name.to_string_lossy();
    is_among(name, IDENTITY) || IDENTITY_PREFIXES.iter().any(|prefix| name_text.starts_with(prefix))
}

fn is_for_hub(name: &OsStr) -> bool {
    let is_preference = PREFERENCE_PREFIXES.iter().any(|prefix| name.to_string_lossy().starts_with(prefix));
    is_identity(name) || is_preference || is_among(name, PREFERENCES) || is_among(name, REACH)
}

/// Why the variables of the user's profile are not known, if they are not.
pub async fn profile_problem() -> Option<&'static str> {
    read_profile().await.problem.as_deref()
}

async fn profile() -> &'static Environment {
    &read_profile().await.variables
}

struct Profile {
    variables: Environment,
    problem: Option<String>,
}

/// It is read once, when it is first needed.
async fn read_profile() -> &'static Profile {
    #[cfg(unix)]
    use login_shell::environment;
    #[cfg(windows)]
    use windows_profile::environment;

    static PROFILE: OnceCell<Profile> = OnceCell::const_new();
    let read = async || {
        let mut variables = of_this_process();
        variables.retain(|name, _| is_identity(name));
        match environment(&variables).await {
            Ok(found) => {
                // On Windows the result does not follow from `variables`, which may name another home folder.
                let identity = if cfg!(windows) { variables.clone() } else { Environment::new() };
                variables.extend(found.into_iter().chain(identity));
                Profile { variables, problem: None }
            }
            Err(why) => {
                let problem = format!("your profile's variables, such as PATH, are not known, because {why}");
                tracing::warn!("{problem}");
                Profile { variables, problem: Some(problem) }
            }
        }
    };
    PROFILE.get_or_init(read).await
}

/// The values of `top` win. Its PATH keeps what it adds, such as a virtual environment, in front.
fn overlay(mut base: Environment, top: &Environment) -> Environment {
    for (name, value) in top.iter().filter(|(name, _)| !is_among(name, &INCIDENTAL)) {
        let value = match base.get(name) {
            Some(usual) if name == "PATH" => with_additions(usual, value),
            _ => value.clone(),
        };
        base.insert(name.clone(), value);
    }
    base
}

fn with_additions(usual_path: &OsStr, own_path: &OsStr) -> OsString {
    let usual: Vec<_> = env::split_paths(usual_path).collect();
    let added = env::split_paths(own_path).filter(|folder| !usual.contains(folder));
    env::join_paths(added.chain(usual.iter().cloned())).unwrap_or_else(|_| own_path.to_owned())
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn the_shell_orders_the_path_and_the_caller_has_the_last_word() {
        let of = |pairs: &[(&str, &str)]| -> Environment {
            pairs.iter().map(|(name, value)| (name.into(), value.into())).collect()
        };
        let profile = of(&[("PATH", "/pyenv:/usr/bin"), ("KEY", "profile"), ("EDITOR", "vi")]);
        let caller = of(&[("PATH", "/usr/bin:/venv"), ("KEY", "typed")]);
        let expected = of(&[("PATH", "/venv:/pyenv:/usr/bin"), ("KEY", "typed"), ("EDITOR", "vi")]);
        assert_eq!(overlay(profile, &caller), expected);
    }
}
