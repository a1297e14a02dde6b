//! The `patchbay` binary: the CLI, the stdio proxy, the headless hub and the hub's children.

mod agents;
mod check;
mod cli;
mod edits;
mod hook;
mod mentions;
mod options;
mod output;
mod permissions;
mod queries;
mod query_flags;
mod repl;
mod scripts;
mod servers;
mod services;
mod sessions;
mod setup;
mod terminal;
mod typed_paths;

use std::{io, process::ExitCode};

use anyhow::Result;
use clap::{CommandFactory, Parser};
use clap_complete::Shell;

use crate::{
    cli::{Cli, Command},
    options::Options,
};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    #[cfg(windows)]
    match patchbay_client::detached::start_again() {
        Ok(false) => {}
        Ok(true) => return ExitCode::SUCCESS,
        Err(_) => return ExitCode::FAILURE,
    }
    let Cli { options, command } = match Cli::try_parse() {
        Ok(cli) => cli,
        // To an agent, the status of a usage error means that its tool's result is to be replaced.
        Err(error) if hook::is_invoked() => {
            let _ = error.print();
            return ExitCode::SUCCESS;
        }
        Err(error) => error.exit(),
    };
    let result = match command {
        Command::Engine { cache_dir, journal_dir } => services::engine(&options, cache_dir, journal_dir),
        Command::Checker { compiler, folder } => ended(patchbay_script::serve_checks(&compiler, &folder)),
        Command::Worker => ended(patchbay_script::serve_runs()),
        Command::Hook(hook) => Ok(hook::run(hook, &options)),
        command => block_on(run(command, &options)),
    };
    result.unwrap_or_else(|error| match error.downcast_ref::<io::Error>() {
        // Whoever was reading has what they wanted, as with `patchbay tools | head`.
        Some(error) if error.kind() == io::ErrorKind::BrokenPipe => ExitCode::SUCCESS,
        _ => output::error(&error, &options),
    })
}

fn ended(served: io::Result<()>) -> Result<ExitCode> {
    Ok(served.map(|()| ExitCode::SUCCESS)?)
}

/// One thread is enough to route messages, and saves a wake-up on each of them.
fn block_on(work: impl Future<Output = Result<ExitCode>>) -> Result<ExitCode> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(work)
}

async fn run(command: Command, options: &Options) -> Result<ExitCode> {
    match command {
        Command::Mcp { toolsets, proxy_socket, default_route } => {
            services::proxy(options, toolsets, proxy_socket, default_route).await
        }
        Command::Serve { idle_timeout, port, detached } => {
            services::serve(options, idle_timeout, port, detached).await
        }
        Command::Keeper(keeper) => services::keeper(keeper).await,
        Command::Debugger { root } => ended(patchbay_debugger::serve(root).await),
        Command::StandIn { language, program, args } => {
            Ok(patchbay_debugger::stand_in(language, program, args).await?.into())
        }
        Command::Stop => services::stop(options).await,
        Command::Status => setup::status(options).await,
        Command::Doctor => setup::doctor(options).await,
        Command::Init => setup::init(options).await,
        Command::Url { sse, tls } => setup::url(options, sse, tls).await,
        Command::Certificate => setup::certificate(options),
        Command::Completions { shell } => completions(shell),
        Command::Schema => setup::schema(options),
        Command::Expand { text } => mentions::expand(options, text).await,
        Command::Repl => repl::run(options).await,
        Command::Agents(command) => agents::run(command, options).await,
        Command::Tools { server } => queries::tools(options, server).await,
        Command::Call { tool, arguments } => queries::call(options, &tool, &arguments).await,
        Command::Search(arguments) => queries::ask(options, "search_symbols", arguments).await,
        Command::Grep(arguments) => {
            queries::ask(options, "search_text", arguments.with_paths_as_scope()).await
        }
        Command::History(arguments) => queries::ask(options, "get_symbol", arguments).await,
        Command::Routes { url } => queries::routes(options, url).await,
        Command::References(arguments) => queries::ask(options, "find_references", arguments).await,
        Command::Impact(arguments) => queries::ask(options, "analyze_impact", arguments).await,
        Command::Architecture(arguments) => queries::ask(options, "get_architecture", arguments).await,
        Command::Rename(arguments) => queries::ask(options, "rename_symbol", arguments).await,
        Command::Move(arguments) => queries::ask(options, "move_symbol", arguments).await,
        Command::Check(arguments) => check::run(options, arguments).await,
        Command::Edits(edits) => edits::run(options, edits).await,
        Command::Session { command } => sessions::run(options, command).await,
        Command::Servers(command) => servers::run(options, command).await,
        Command::Permissions(command) => permissions::run(options, command).await,
        Command::Cache(action) => queries::cache(options, action).await,
        Command::Scripts(command) => scripts::run(options, command).await,
        Command::Engine { .. } | Command::Checker { .. } | Command::Worker | Command::Hook(_) => {
            unreachable!("these need no runtime")
        }
    }
}

fn completions(shell: Shell) -> Result<ExitCode> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "patchbay", &mut script);
    output::verbatim(&String::from_utf8_lossy(&script))?;
    Ok(ExitCode::SUCCESS)
}
