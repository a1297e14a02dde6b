//! The kinds of session that can be started, and the servers behind them.

use std::{path::PathBuf, sync::Arc};

use patchbay_process::{Environment, Python, programs};
use patchbay_tool::{ErrorCode, Failure};
use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    Result, ServerSpec, Workspace, environment,
    home::{create_private_dir, write_private},
    mounts::{Mount, Signals},
    names::quoted,
    registry::Registry,
    router::Call,
    supervisor::Server,
};

pub(crate) const PYTHON: &str = "python";
/// The editor's debug sessions, which only the user starts.
pub(super) const DEBUG: &str = "debug";
const FILES: &[(&str, &str, &str)] = include!(concat!(env!("OUT_DIR"), "/sessions.rs"));

pub(super) struct Shipped {
    kind: &'static str,
    program: &'static str,
    flags: &'static [&'static str],
    main: &'static str,
    how_to_get: &'static str,
    /// Two sessions of the kind can run without sharing anything.
    has_copies: bool,
}

const SHIPPED: [Shipped; 3] = [
    Shipped {
        kind: PYTHON,
        program: "python3",
        flags: &[],
        main: "main.py",
        how_to_get: "Install Python 3.8 or later, or make a virtual environment in the workspace.",
        has_copies: true,
    },
    Shipped {
        kind: "node",
        program: "node",
        flags: &[],
        main: "main.cjs",
        how_to_get: "Install Node 18 or later.",
        has_copies: true,
    },
    Shipped {
        kind: "smalltalk",
        program: "gst",
        flags: &["-q", "-f"],
        main: "main.st",
        how_to_get: "Install GNU Smalltalk 3.2.",
        has_copies: false,
    },
];

#[derive(Serialize, JsonSchema)]
pub(crate) struct KindReport {
    pub kind: String,
    pub available: bool,
    /// The program that it would run, or what is missing.
    pub detail: String,
}

pub(super) enum Kind {
    Shipped(&'static Shipped),
    /// A server whose entry says `session: true`.
    Configured(Arc<Mount>),
}

impl Kind {
    /// A configured server takes the place of a shipped kind with its name.
    fn all(registry: &Registry) -> Vec<Self> {
        let mounts = registry.mounts.iter().map(|(mount, _)| mount);
        let configured: Vec<_> = mounts.filter(|mount| mount.entry().is_some_and(|it| it.session)).collect();
        let shipped =
            SHIPPED.iter().filter(|it| configured.iter().all(|mount| mount.public_name() != it.kind));
        shipped
            .map(Self::Shipped)
            .chain(configured.iter().map(|&mount| Self::Configured(mount.clone())))
            .collect()
    }

    pub fn named(name: &str, registry: &Registry) -> Result<Self, Failure> {
        let mut all = Self::all(registry);
        match all.iter().position(|kind| kind.name() == name) {
            Some(at) => Ok(all.swap_remove(at)),
            None if name == DEBUG => Err(Failure::new(ErrorCode::NoSession, "no debug session is running")
                .fix("Ask the user to start debugging in the editor.")),
            None => {
                Err(Failure::new(ErrorCode::NoSession, format!("there is no session or kind `{name:.80}`"))
                    .fix(format!(
                        "The kinds are {}; `list_sessions` has the ids.",
                        quoted(all.iter().map(Self::name), ", ")
                    )))
            }
        }
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Shipped(shipped) => shipped.kind,
            Self::Configured(mount) => mount.public_name(),
        }
    }

    pub fn has_copies(&self) -> bool {
        matches!(self, Self::Shipped(shipped) if shipped.has_copies)
    }

    /// A server that runs, and the program or address that it is.
    pub async fn start(&self, call: &Call, signals: Signals) -> Result<(Arc<Server>, String), Failure> {
        let shipped = match self {
            Self::Shipped(shipped) => shipped,
            Self::Configured(mount) => {
                // Only the user starts again what the user has stopped.
                if call.back.client.is_operator {
                    mount.server.resume().await?;
                }
                return Ok((
                    mount.server.clone(),
                    mount.entry().and_then(|it| it.target()).unwrap_or_default(),
                ));
            }
        };
        let (workspace, mut environment) = (&call.core.workspace, environment::of_user().await);
        let program = shipped.find(workspace, &mut environment)?;
        let (main, state) =
            shipped.unpack(workspace).map_err(|it| Failure::new(ErrorCode::Internal, it.to_string()))?;
        environment.insert("PATCHBAY_SESSION_STATE".into(), state.into());
        let args = shipped.flags.iter().map(Into::into).chain([main.into()]).collect();
        let detail = program.display().to_string();
        let spec = ServerSpec { name: shipped.kind.into(), program, args, cwd: workspace.root().into() };
        Ok((
            Arc::new(Server::once(spec, environment, Arc::new(move |event| signals.on_event(event)))),
            detail,
        ))
    }
}

impl Shipped {
    fn find(&self, workspace: &Workspace, environment: &mut Environment) -> Result<PathBuf, Failure> {
        let root = workspace.root();
        let found = match self.kind {
            PYTHON => Python::of(root, root, environment)
                .inspect(|it| it.activate(environment))
                .map(|it| it.program),
            _ => programs(self.program, environment, root).into_iter().next(),
        };
        let missing =
            || Failure::new(ErrorCode::ServerUnavailable, format!("`{}` is not on the PATH", self.program));
        found.ok_or_else(|| missing().fix(self.how_to_get))
    }

    /// Writes the server's files. Returns the one to run, and the folder for what it stores.
    fn unpack(&self, workspace: &Workspace) -> Result<(PathBuf, PathBuf)> {
        let [server, state] =
            ["server", "state"].map(|it| workspace.state_dir().join("sessions").join(self.kind).join(it));
        create_private_dir(&server)?;
        create_private_dir(&state)?;
        for (_, name, text) in FILES.iter().filter(|(kind, ..)| *kind == self.kind) {
            write_private(&server.join(name), text.as_bytes())?;
        }
        Ok((server.join(self.main), state))
    }
}

/// Runs nothing: a virtual environment's interpreter is a program from the workspace.
pub(crate) async fn survey(workspace: &Workspace, registry: &Registry) -> Vec<KindReport> {
    let environment = environment::of_user().await;
    let report = |kind: &Kind| {
        let found = match kind {
            Kind::Shipped(shipped) => {
                shipped.find(workspace, &mut environment.clone()).map(|it| it.display().to_string())
            }
            Kind::Configured(mount) => Ok(mount.entry().and_then(|it| it.target()).unwrap_or_default()),
        };
        let available = found.is_ok();
        let detail = found.unwrap_or_else(|it| format!("{}. {}", it.message, it.suggested_fixes.join(" ")));
        KindReport { kind: kind.name().into(), available, detail }
    };
    Kind::all(registry).iter().map(report).collect()
}
