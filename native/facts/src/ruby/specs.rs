//! The groups and examples of RSpec and Minitest, as symbols that are named by their descriptions.

use tree_sitter::Node;

use super::{Context, Lowering};
use crate::builder::Builder;
use crate::cst::{Lower, Syntax};
use crate::{DefId, Flags, Kind, Namespaces, NodeId, ScopeKind};

const GROUPS: [&str; 6] =
    ["describe", "context", "feature", "shared_examples", "shared_examples_for", "shared_context"];
const EXAMPLES: [&str; 5] = ["it", "specify", "example", "scenario", "test"];
const HELPERS: [&str; 3] = ["let", "let!", "subject"];

impl Lowering<'_> {
    pub(super) fn is_in_group(&self) -> bool {
        self.b[self.b.facts[self.context.home].owner].flags.has(Flags::TEST)
    }

    /// Lowers the call if it is a group, an example or a `let`.
    pub(super) fn spec(&mut self, name: &str, call: Node, arguments: &[Node]) -> Option<NodeId> {
        let block = call.field("block").filter(|_| !self.context.method.is_some())?;
        if call.field("receiver").is_some_and(|receiver| receiver.text(self.source) != "RSpec") {
            return None;
        }
        let is_in_group = self.is_in_group();
        if GROUPS.contains(&name) && !arguments.is_empty() {
            self.group(call, arguments, block);
        } else if EXAMPLES.contains(&name) && (is_in_group || self.is_in_class() && !arguments.is_empty()) {
            self.lower_all(arguments.to_vec());
            let kind = if self.is_in_class() { Kind::Method } else { Kind::Function };
            let def = self.declare_described(call, arguments, kind, block);
            self.method_body(def, block, false);
        } else if HELPERS.contains(&name) && is_in_group {
            let written = arguments.first().and_then(|&name| self.literal_name(name));
            let (name, pos) = written.unwrap_or(("subject", call.start()));
            let def = self.declare_method(name, pos, call.span());
            self.b[def].header_end = block.start();
            self.method_body(def, block, false);
        } else {
            return None;
        }
        Some(Builder::NOTHING)
    }

    /// One without a description is named by its keyword.
    fn declare_described(&mut self, call: Node, arguments: &[Node], kind: Kind, block: Node) -> DefId {
        let written = arguments
            .first()
            .copied()
            .filter(|it| it.kind() != "pair")
            .or(call.field("method"))
            .unwrap_or(call);
        let line = written.text(self.source).lines().next().unwrap_or_default();
        let quote = usize::from(line.starts_with(['"', '\'', ':']));
        let name = line[quote..].trim_end_matches(['"', '\'']);
        // A class's own name would make every search for that class ambiguous.
        let (name, pos) =
            match call.field("method").filter(|_| written.kind() != "string" && !arguments.is_empty()) {
                Some(keyword) => {
                    (&self.source[keyword.start_byte()..written.start_byte() + line.len()], keyword.start())
                }
                None => (name, written.start() + quote as u32),
            };
        let def = self.b.define_in(self.context.home, name, pos, kind, call.span());
        self.b[def].namespaces = Namespaces::NONE;
        self.b[def].flags |= Flags::TEST;
        self.b[def].header_end = block.start();
        def
    }

    fn group(&mut self, call: Node, arguments: &[Node], block: Node) {
        let described = self.lower_all(arguments.to_vec())[0];
        let def = self.declare_described(call, arguments, Kind::Module, block);
        let outer_scope = self.b.open_body(def, ScopeKind::Module);
        let home = self.b.open_block();
        let context = Context { home, is_on_class: false, method_flags: Flags::EXPORTED, ..self.context };
        let outer = std::mem::replace(&mut self.context, context);
        if matches!(arguments[0].kind(), "constant" | "scope_resolution") {
            let class =
                self.b.define("described_class", block.start(), Kind::Variable, block.start()..block.start());
            self.b[class].value = described;
        }
        block.field("parameters").map(|it| it.parts()).into_iter().flatten().for_each(|it| self.bind_all(it));
        self.lower_field(block, "body");
        self.context = outer;
        self.b.scope = outer_scope;
    }
}
