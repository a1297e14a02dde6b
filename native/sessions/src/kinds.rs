//! The kinds of session that can be started, and the servers behind them.

use std::{path::PathBuf, sync::Arc};

use patchbay_config::{
    Workspace, environment,
    home::{create_private_dir, write_private},
    names::quoted,
};
use patchbay_hub::{mount::Mount, registry::Registry};
use patchbay_process::{Environment, Python, programs};
use patchbay_protocol::Result;
use patchbay_tool::{ErrorCode, Failure};
use patchbay_upstream::supervisor::ServerSpec;
use schemars::JsonSchema;
use serde::Serialize;

use crate::store;

pub const PYTHON: &str = "python";
/// The editor's debug sessions, which only the user starts.
pub const DEBUG: &str = "debug";
/// The source of the shipped servers: each file's kind, name and text.
///
/// The program hands it in, so that editing a server rebuilds none of the hub.
pub type ServerFiles = &'static [(&'static str, &'static str, &'static str)];

pub struct Shipped {
    kind: &'static str,
    /// As editors name it.
    language: &'static str,
    program: &'static str,
    flags: &'static [&'static str],
    main: &'static str,
    how_to_get: &'static str,
    /// Two sessions of the kind can run without sharing anything. Each then has a keeper.
    pub(crate) has_copies: bool,
}

const SHIPPED: [Shipped; 3] = [
    Shipped {
        kind: PYTHON,
        language: "python",
        program: "python3",
        flags: &[],
        main: "main.py",
        how_to_get: "Install Python 3.8 or later, or make a virtual environment in the workspace.",
        has_copies: true,
    },
    Shipped {
        kind: "node",
        language: "javascript",
        program: "node",
        flags: &[],
        main: "main.cjs",
        how_to_get: "Install Node 18 or later.",
        has_copies: true,
    },
    Shipped {
        kind: "smalltalk",
        language: "smalltalk",
        program: "gst",
        flags: &["-q", "-f"],
        main: "main.st",
        how_to_get: "Install GNU Smalltalk 3.2.",
        has_copies: false,
    },
];

#[derive(Serialize, JsonSchema)]
pub struct KindReport {
    pub kind: String,
    pub available: bool,
    /// The program that it would run, or what is missing.
    pub detail: String,
}

pub enum Kind {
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
}

pub(crate) fn language_of(kind: &str) -> &'static str {
    SHIPPED.iter().find(|shipped| shipped.kind == kind).map_or("plaintext", |shipped| shipped.language)
}

impl Shipped {
    /// How to start its server for a caller who has these variables.
    pub(crate) async fn prepare(
        &self,
        workspace: &Workspace,
        files: ServerFiles,
        caller: &Environment,
    ) -> Result<(ServerSpec, Environment), Failure> {
        let mut environment = environment::for_code(caller).await;
        let program = self.find(workspace, &mut environment)?;
        let (main, state) =
            self.unpack(workspace, files).map_err(|it| Failure::new(ErrorCode::Internal, it.to_string()))?;
        environment.insert("PATCHBAY_SESSION_STATE".into(), state.into());
        let args = self.flags.iter().map(Into::into).chain([main.into()]).collect();
        Ok((ServerSpec { name: self.kind.into(), program, args, cwd: workspace.root().into() }, environment))
    }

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
    fn unpack(&self, workspace: &Workspace, files: ServerFiles) -> Result<(PathBuf, PathBuf)> {
        let [server, state] = ["server", "state"].map(|it| store::folder(workspace).join(self.kind).join(it));
        create_private_dir(&server)?;
        create_private_dir(&state)?;
        for (_, name, text) in files.iter().filter(|(kind, ..)| *kind == self.kind) {
            write_private(&server.join(name), text.as_bytes())?;
        }
        Ok((server.join(self.main), state))
    }
}

/// Runs nothing: a virtual environment's interpreter is a program from the workspace.
pub async fn survey(workspace: &Workspace, registry: &Registry, caller: &Environment) -> Vec<KindReport> {
    let environment = environment::for_code(caller).await;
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
