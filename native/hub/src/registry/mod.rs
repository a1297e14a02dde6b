//! Everything on offer at one moment, under the names that clients see, with policy applied.

mod apps;
mod mounts;
mod statuses;
mod uris;

use std::sync::{Arc, OnceLock};

use indexmap::IndexMap;
use patchbay_config::{
    Config,
    names::{self, printable, quoted, snake_case},
    policy::{OWN_SERVER, Rule, Subject},
};
use patchbay_protocol::{
    mcp::Era,
    wire::{Object, RpcError},
};
use patchbay_tool::{Toolsets, near_names};
use patchbay_upstream::{
    catalogue::{Catalogue, Entry, digest},
    tool::Tool,
};

pub use self::mounts::Mounts;
pub(crate) use self::uris::{alias, split_alias};
use crate::mount::Mount;

/// A tool under its listed name.
pub struct RegisteredTool {
    pub name: String,
    pub tool: Arc<Tool>,
    /// `None` for a tool that one of the hub's handlers answers.
    mount: Option<Arc<Mount>>,
    pub rule: Rule,
    qualified: String,
}

impl RegisteredTool {
    pub fn mount(&self) -> Option<&Arc<Mount>> {
        self.mount.as_ref()
    }

    pub fn server(&self) -> &str {
        self.mount().map_or(OWN_SERVER, |mount| mount.public_name())
    }

    pub fn subject(&self) -> Subject<'_> {
        Subject { server: self.server(), names: [&self.name, &self.qualified] }
    }

    /// `dryRun` is trusted only for Patchbay's own tools.
    pub fn may_write(&self, is_dry_run: bool) -> bool {
        !(self.tool.read_only || is_dry_run && self.tool.toolset.is_some())
    }

    /// Whether it is one of the engine's that run the workspace's code, as tests do.
    pub(crate) fn runs_workspace_code(&self) -> bool {
        self.mount().is_some_and(|mount| mount.is_own()) && self.tool.is_open_world()
    }

    /// The name of the tool that a call with these arguments also counts as.
    pub(crate) fn acts_as(&self, arguments: &serde_json::Value) -> Option<String> {
        self.mount().filter(|mount| mount.is_own())?;
        let (argument, tool): (String, String) =
            self.tool.declaration.meta().get(patchbay_tool::ACTS_AS_KEY)?;
        (arguments[argument] == true).then_some(tool)
    }

    /// The whole declaration, with its toolset and output schema.
    pub fn declaration(&self) -> Object {
        self.tool.declaration.clone().with("name", &self.name)
    }
}

/// The order of everything in it is stable.
pub struct Registry {
    pub config: Arc<Config>,
    /// What the hub's handlers offer.
    pub builtin: Arc<Catalogue>,
    /// Each server, with the catalogue that this was built from.
    pub mounts: Vec<(Arc<Mount>, Option<Arc<Catalogue>>)>,
    pub tools: IndexMap<String, RegisteredTool>,
    pub prompts: IndexMap<String, (Arc<Mount>, Entry)>,
    digests: OnceLock<[u64; 3]>,
}

impl Registry {
    pub fn new(
        config: Arc<Config>,
        builtin: Arc<Catalogue>,
        mounts: Vec<(Arc<Mount>, Option<Arc<Catalogue>>)>,
    ) -> Self {
        let mut registry = Self {
            config,
            builtin: builtin.clone(),
            mounts: mounts.clone(),
            tools: IndexMap::new(),
            prompts: IndexMap::new(),
            digests: OnceLock::new(),
        };
        let (own, mut others): (Vec<_>, Vec<_>) = mounts.into_iter().partition(|(mount, _)| mount.is_own());
        // Whoever comes first keeps a name, so servers without a prefix come last and cannot take another's.
        others.sort_by_key(|(mount, _)| !mount.has_prefix());
        own.iter().for_each(|(mount, catalogue)| registry.add_server(mount, catalogue));
        for tool in &builtin.tools {
            registry.add_tool(tool, None);
        }
        others.iter().for_each(|(mount, catalogue)| registry.add_server(mount, catalogue));
        registry
    }

    fn add_server(&mut self, mount: &Arc<Mount>, catalogue: &Option<Arc<Catalogue>>) {
        let Some(catalogue) = catalogue else { return };
        catalogue.tools.iter().for_each(|tool| self.add_tool(tool, Some(mount.clone())));
        if self.config.policy.for_server(mount.public_name()) == Rule::Deny {
            return;
        }
        for prompt in &catalogue.prompts {
            let is_taken = |name: &str| self.prompts.contains_key(name) || self.builtin.has_prompt(name);
            let name = names::choose(mount.public_name(), &prompt.key, mount.has_prefix(), is_taken);
            self.prompts.insert(name, (mount.clone(), prompt.clone()));
        }
    }

    fn add_tool(&mut self, tool: &Arc<Tool>, mount: Option<Arc<Mount>>) {
        let mut registered = RegisteredTool {
            name: String::new(),
            tool: tool.clone(),
            mount,
            rule: Rule::Deny,
            qualified: String::new(),
        };
        let has_prefix = registered.mount().is_some_and(|mount| mount.has_prefix());
        registered.name =
            names::choose(registered.server(), &tool.name, has_prefix, |name| self.tools.contains_key(name));
        registered.qualified = names::qualified(registered.server(), &tool.name);
        if tool.read_only || !self.config.policy.read_only {
            registered.rule = self.config.policy.for_tool(&registered.subject());
        }
        self.tools.insert(registered.name.clone(), registered);
    }

    /// Whether this was built from the very catalogues that `catalogue_of` gives now.
    pub fn has_catalogues(&self, catalogue_of: impl Fn(&Mount) -> Option<Arc<Catalogue>>) -> bool {
        let address = |catalogue: &Option<Arc<Catalogue>>| catalogue.as_ref().map(Arc::as_ptr);
        self.mounts.iter().all(|(mount, built_from)| address(&catalogue_of(mount)) == address(built_from))
    }

    /// A number for each of the lists that can change, which changes with it.
    pub fn digests(&self) -> [u64; 3] {
        *self.digests.get_or_init(|| {
            let tools: Vec<_> = self
                .allowed()
                .map(|registered| (&registered.name, &registered.tool.declaration, is_listed(registered)))
                .collect();
            // A new server is first started when a client lists again, so clients must hear of it.
            let unseen: Vec<_> = (self.mounts.iter())
                .filter(|(mount, catalogue)| catalogue.is_none() && !mount.is_own())
                .map(|(mount, _)| mount.fingerprint())
                .collect();
            let resources = (self.resource_listing(), self.template_listing());
            [
                digest(&(tools, unseen, &self.config.toolsets)),
                digest(&resources),
                digest(&self.prompt_listing()),
            ]
        })
    }

    /// The tools that policy does not deny.
    pub fn allowed(&self) -> impl Iterator<Item = &RegisteredTool> {
        self.tools.values().filter(|registered| registered.rule != Rule::Deny)
    }

    /// The servers that policy does not deny, and whose catalogues are known.
    pub fn catalogues(&self) -> impl Iterator<Item = (&Arc<Mount>, &Catalogue)> {
        let known = self.mounts.iter().filter_map(|(mount, catalogue)| Some((mount, catalogue.as_deref()?)));
        known.filter(|(mount, _)| self.config.policy.for_server(mount.public_name()) != Rule::Deny)
    }

    /// What `tools/list` shows. Every byte of it is paid for in each conversation.
    ///
    /// `overridden` are the engine's tools that a handler answers, which are listed whatever their toolset.
    pub fn tool_listing(&self, toolsets: Option<&Toolsets>, overridden: &[String], era: Era) -> Vec<Object> {
        let toolsets = toolsets.unwrap_or(&self.config.toolsets);
        let is_chosen = |registered: &&RegisteredTool| {
            is_listed(registered)
                && registered
                    .tool
                    .toolset
                    .is_none_or(|it| toolsets.contains(it) || overridden.contains(&registered.name))
        };
        self.allowed()
            .filter(is_chosen)
            .map(|registered| {
                self.with_routed_app(registered, registered.tool.listing(&registered.name, era))
            })
            .collect()
    }

    pub fn prompt_listing(&self) -> Vec<Object> {
        let others =
            self.prompts.iter().map(|(name, (_, prompt))| prompt.declaration.clone().with("name", name));
        self.builtin.prompts.iter().map(|prompt| prompt.declaration.clone()).chain(others).collect()
    }

    pub fn find(&self, name: &str) -> Option<&RegisteredTool> {
        let in_full = || self.tools.values().find(|registered| registered.qualified == name);
        self.tools.get(name).or_else(in_full).or_else(|| self.find_respelled(name))
    }

    /// By its name in camel case, or by an alias.
    fn find_respelled(&self, name: &str) -> Option<&RegisteredTool> {
        let name = snake_case(name);
        self.tools
            .get(&name)
            .or_else(|| self.tools.values().find(|registered| registered.tool.aliases.contains(&name)))
    }

    /// The tool that code reaches as `mcp.server.tool`.
    pub fn named_in_code(&self, server: &str, tool: &str) -> Option<&RegisteredTool> {
        if server == OWN_SERVER {
            return self.find_respelled(tool).filter(|registered| registered.server() == OWN_SERVER);
        }
        self.tools.values().find(|registered| registered.tool.name == tool && registered.server() == server)
    }

    /// One of the user's servers.
    pub fn mount_named(&self, name: &str) -> Option<&Arc<Mount>> {
        self.mounts
            .iter()
            .map(|(mount, _)| mount)
            .find(|mount| !mount.is_own() && mount.public_name() == name)
    }

    pub fn unknown_tool(&self, name: &str) -> RpcError {
        for (mount, catalogue) in self.catalogues() {
            let is_meant =
                |tool: &String| tool == name || names::qualified(mount.public_name(), tool) == name;
            if let Some((_, why)) = catalogue.withheld.iter().find(|(tool, _)| is_meant(tool)) {
                return RpcError::invalid_params(format!(
                    "the tool `{}` is withheld: {why}",
                    printable(name)
                ));
            }
        }
        let mut near: Vec<_> =
            self.allowed().filter(|it| it.tool.name == name).map(|it| &*it.name).take(3).collect();
        if near.is_empty() {
            near = near_names(name, self.allowed().map(|registered| registered.name.as_str()));
        }
        let advice = match near.is_empty() {
            true if !self.config.problems.is_empty() => {
                "the config has problems, which `doctor` lists".to_owned()
            }
            true => "`search_tools` finds one by what it does".to_owned(),
            false => format!("did you mean {}?", quoted(near.into_iter(), " or ")),
        };
        RpcError::invalid_params(format!("unknown tool `{}`; {advice}", printable(name)))
    }
}

fn is_listed(registered: &RegisteredTool) -> bool {
    registered.mount().is_none_or(|mount| mount.is_listed())
}
