//! JavaScript and TypeScript, through Node's inspector. `preloads/node` makes an adapter of that.

use std::{io, path::Path};

use async_trait::async_trait;
use patchbay_tool::Failure;
use serde_json::{Value, json};
use tokio::process::Command;

use super::{Attachment, Language, Setup, command_with, not_started, unavailable};
use crate::start::Settings;

const SOURCES: [(&str, &str); 9] = [
    ("adapter.cjs", include_str!("../../preloads/node/adapter.cjs")),
    ("attach.cjs", include_str!("../../preloads/node/attach.cjs")),
    ("inspector.cjs", include_str!("../../preloads/node/inspector.cjs")),
    ("link.cjs", include_str!("../../preloads/node/link.cjs")),
    ("preload.cjs", include_str!("../../preloads/node/preload.cjs")),
    ("relay.cjs", include_str!("../../preloads/node/relay.cjs")),
    ("breakpoints.cjs", include_str!("../../preloads/node/breakpoints.cjs")),
    ("scripts.cjs", include_str!("../../preloads/node/scripts.cjs")),
    ("values.cjs", include_str!("../../preloads/node/values.cjs")),
];
const HOW_TO_GET: &str = "Install Node.js 20 or later.";

pub struct Node;

fn preload(setup: &mut Setup) -> io::Result<()> {
    setup.write(&SOURCES)?;
    let folder = setup.scratch.path_with_slashes();
    setup.append_options("NODE_OPTIONS", &format!("--require \"{folder}/preload.cjs\""));
    Ok(())
}

#[async_trait]
impl Language for Node {
    fn name(&self) -> &'static str {
        "node"
    }

    fn adapter_name(&self) -> &'static str {
        "Node's inspector"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["js", "cjs", "mjs", "jsx", "ts", "cts", "mts", "tsx", "vue", "svelte"]
    }

    async fn instrument(&self, setup: &mut Setup, _: &Path) -> Result<(), Failure> {
        preload(setup).map_err(not_started("Node's inspector"))
    }

    fn command(&self, file: &Path, setup: &Setup) -> Result<Command, Failure> {
        let folder = setup.project_of(file, "package.json");
        let mut command = command_with(setup.required("node", HOW_TO_GET)?, &setup.environment, folder);
        let is_typed = file.extension().is_some_and(|it| it.to_string_lossy().contains("ts"));
        if is_typed && folder.ancestors().any(|it| it.join("node_modules/tsx").is_dir()) {
            command.arg("--import=tsx");
        }
        command.arg(file);
        Ok(command)
    }

    async fn attach(&self, port: u32, setup: &Setup, _: Settings) -> Result<Attachment, Failure> {
        setup.write(&SOURCES).map_err(not_started("Node's inspector"))?;
        let mut command = command_with(setup.required("node", HOW_TO_GET)?, &setup.environment, &setup.root);
        command.args(["--experimental-websocket", "--no-warnings"]).arg(setup.folder().join("attach.cjs"));
        let output =
            command.arg(port.to_string()).kill_on_drop(true).output().await.map_err(not_started("node"))?;
        if output.status.success() {
            return Ok(Attachment::Announced);
        }
        let why = String::from_utf8_lossy(&output.stderr);
        Err(unavailable(format!("Node's inspector at 127.0.0.1:{port} was not reached: {:.300}", why.trim()))
            .fix(format!("Start the program with `node --inspect={port} …`.")))
    }

    fn attach_arguments(&self, _: u16, settings: Settings) -> Value {
        json!({"sendsOutput": settings.needs_output})
    }

    fn error_breakpoints(&self, settings: Settings) -> Option<(&'static str, Value)> {
        let filter = match settings {
            Settings { stops_on_failure: true, .. } => "failure",
            Settings { stops_on_crash: true, .. } => "uncaught",
            _ => return None,
        };
        Some(("setExceptionBreakpoints", json!({"filters": [filter]})))
    }
}
