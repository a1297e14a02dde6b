//! The command line.

use std::path::PathBuf;

use clap::{Parser, Subcommand};
use patchbay_tool::Toolsets;

use crate::{
    agents,
    hook::Hook,
    options::Options,
    query_flags::{Architecture, Cache, Check, Grep, History, Impact, Move, References, Rename, Search},
    services::Keeper,
};

#[derive(Parser)]
#[command(name = "patchbay", version, about)]
pub struct Cli {
    #[command(flatten)]
    pub options: Options,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Index the workspace, and show how to connect an agent and what to ask it
    Init,
    /// Serve MCP on stdio; this is the command that agents run
    Mcp {
        /// The toolsets to list, separated by commas: core, admin, browse or all
        #[arg(long, value_name = "NAMES")]
        toolsets: Option<Toolsets>,
        /// Use the hub that listens on this socket, and never start one
        #[arg(long, value_name = "PATH")]
        proxy_socket: Option<PathBuf>,
        /// Follow the editor window that has the default route, wherever this is started
        #[arg(long, conflicts_with = "proxy_socket")]
        default_route: bool,
    },
    /// Find symbols by name
    Search(Search),
    /// Find text in any file, grouped by the definition that holds it
    Grep(Grep),
    /// Show a definition, and the commits that changed it
    History(History),
    /// List the application's routes, or find the handler of one
    Routes {
        /// Such as /items/7 or "POST /orders"
        url: Option<String>,
    },
    /// List the uses of a symbol
    #[command(alias = "refs")]
    References(References),
    /// Show what a change to a symbol, or a git diff, affects
    Impact(Impact),
    /// Show the modules, their dependencies and their cycles
    Architecture(Architecture),
    /// Rename a symbol with its uses
    Rename(Rename),
    /// Move a definition, file or folder, with its imports
    Move(Move),
    /// List what is newly broken since a git revision; exits with 1 if anything is
    Check(Check),
    /// Tell an agent what its last step broke; this is the command that its hooks run
    Hook(Hook),
    /// List the edits made through Patchbay, or keep or undo them
    Edits(crate::edits::Edits),
    /// Start, select and use live sessions
    Session {
        #[command(subcommand)]
        command: Option<crate::sessions::Command>,
    },
    /// List every tool, or one server's
    Tools { server: Option<String> },
    /// Call any tool
    Call {
        tool: String,
        /// One JSON object, or any number of key=value
        arguments: Vec<String>,
    },
    #[command(flatten)]
    Scripts(crate::scripts::Command),
    #[command(flatten)]
    Servers(crate::servers::Command),
    #[command(flatten)]
    Permissions(crate::permissions::Command),
    /// Show who serves the workspace and who is connected; fails if nobody serves it
    Status,
    /// Check that Patchbay works here, with a fix for each problem
    Doctor,
    /// Print the URL of the HTTP endpoint, with its token
    Url {
        /// The URL for clients of the legacy HTTP+SSE transport
        #[arg(long)]
        sse: bool,
        /// The HTTPS URL; see `patchbay certificate`
        #[arg(long)]
        tls: bool,
    },
    /// Show the HTTPS endpoint's certificate file, and the command that trusts it
    Certificate,
    /// Append the resources that a text mentions as @server:scheme://path
    Expand {
        /// [default: standard input]
        text: Option<String>,
    },
    /// Expand mentions, and run prompts and scripts, interactively
    Repl,
    #[command(flatten)]
    Agents(agents::Command),
    /// Run a headless hub in the foreground
    Serve {
        /// Exit after this long with no client
        #[arg(long, value_name = "SECONDS")]
        idle_timeout: Option<u32>,
        /// The HTTP port to try first [default: the workspace's last, else the next free one from 27101]
        #[arg(long, value_parser = clap::value_parser!(u16).range(1..))]
        port: Option<u16>,
        /// Started by another command: report on stdout, log to a file, and exit when idle
        #[arg(long, hide = true)]
        detached: bool,
    },
    /// Stop the workspace's hub
    Stop,
    /// Fill, prune or measure the index cache
    #[command(subcommand)]
    Cache(Cache),
    /// Print the completions for a shell
    Completions { shell: clap_complete::Shell },
    /// Print the JSON Schema of the config files
    Schema,
    /// Run the code engine as a child of a hub
    #[command(hide = true)]
    Engine {
        #[arg(long)]
        cache_dir: PathBuf,
        #[arg(long)]
        journal_dir: PathBuf,
    },
    /// Check scripts as a child of a hub
    #[command(hide = true)]
    Checker { compiler: PathBuf, folder: PathBuf },
    /// Run scripts as a child of a hub
    #[command(hide = true)]
    Worker,
    /// Debug one run as a child of a hub
    #[command(hide = true)]
    Debugger { root: PathBuf },
    /// Have a compiled program run by the debugger that started its build tool
    #[command(hide = true)]
    StandIn { language: String, program: PathBuf, args: Vec<String> },
    /// Keep a session running between hubs
    #[command(hide = true)]
    Keeper(Keeper),
}

#[test]
fn the_command_line_is_consistent() {
    <Cli as clap::CommandFactory>::command().debug_assert();
}
