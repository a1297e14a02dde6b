//! Code mode: scripts over every tool, with the declarations, search and prompts that teach it.

mod execute;
mod execution;
mod named_tools;
mod prompts;
mod ranking;
mod resources;
mod runtimes;
mod search;

use std::sync::{Arc, Weak};

use async_trait::async_trait;
use parking_lot::Mutex;
use patchbay_hub::{
    registry::Registry,
    router::{BuiltinTool, Call, Handler},
};
use patchbay_protocol::{
    control::DECLARATIONS_URI,
    wire::{Object, Outcome, Raw},
};
use patchbay_sessions::Sessions;

use self::{
    execute::{CompilePython, EvalPython, ExecuteCode},
    prompts::{PROMPTS, Prompt},
    runtimes::{GetRuntimeCapabilities, ListRuntimes, RuntimeHealthCheck},
    search::SearchTools,
};
use crate::{declarations, scripts::Scripts};

pub(crate) struct CodeMode {
    scripts: Arc<Scripts>,
    sessions: Arc<Sessions>,
    /// For each registry that is still in use.
    declarations: Mutex<Vec<(Weak<Registry>, Arc<str>)>>,
}

impl CodeMode {
    pub fn new(scripts: Arc<Scripts>, sessions: Arc<Sessions>) -> Self {
        Self { scripts, sessions, declarations: Mutex::default() }
    }

    /// The TypeScript declarations of every tool. One registry always gives the very same text, so the checker is sent it once.
    fn declarations(&self, registry: &Arc<Registry>) -> Arc<str> {
        let mut known = self.declarations.lock();
        known.retain(|(registry, _)| registry.strong_count() > 0);
        if let Some((_, text)) = known.iter().find(|(known, _)| known.as_ptr() == Arc::as_ptr(registry)) {
            return text.clone();
        }
        let text: Arc<str> = declarations::file(registry, None).unwrap_or_default().into();
        known.push((Arc::downgrade(registry), text.clone()));
        text
    }
}

#[async_trait]
impl Handler for CodeMode {
    fn tools(self: Arc<Self>) -> Vec<BuiltinTool> {
        vec![
            BuiltinTool::new::<ExecuteCode, _>(&self),
            BuiltinTool::new::<ListRuntimes, _>(&self),
            BuiltinTool::new::<SearchTools, _>(&self),
            BuiltinTool::new::<GetRuntimeCapabilities, _>(&self),
            BuiltinTool::new::<RuntimeHealthCheck, _>(&self),
            BuiltinTool::new::<EvalPython, _>(&self),
            BuiltinTool::new::<CompilePython, _>(&self),
        ]
    }

    fn resources(&self) -> Vec<Object> {
        vec![resources::listed()]
    }

    fn resource_templates(&self) -> Vec<Object> {
        vec![resources::template()]
    }

    fn prompts(&self) -> Vec<Object> {
        PROMPTS.iter().map(Prompt::listing).collect()
    }

    async fn read_resource(&self, call: &Call, uri: &str) -> Option<Raw> {
        if !uri.starts_with(DECLARATIONS_URI) {
            return None;
        }
        resources::read(&*call.complete_registry().await, uri)
    }

    async fn get_prompt(&self, call: &Call, name: &str, arguments: &Object) -> Option<Outcome> {
        let prompt = Prompt::named(name)?;
        Some(prompt.get(&*call.complete_registry().await, arguments))
    }

    /// Servers for the template, and tools for the prompts.
    fn completions(&self, call: &Call, reference: &Object) -> Option<Vec<String>> {
        let registry = call.registry();
        if let Some(uri) = reference.get::<String>("uri") {
            let servers = registry.mounts.iter().map(|(mount, _)| mount.public_name().to_owned());
            return uri.starts_with(DECLARATIONS_URI).then(|| servers.collect());
        }
        Prompt::named(&reference.get::<String>("name")?)?;
        Some(registry.allowed().map(|registered| registered.name.clone()).collect())
    }

    async fn stop(&self) {
        self.scripts.helpers.stop().await;
    }
}
