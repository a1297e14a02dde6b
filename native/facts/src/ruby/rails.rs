//! What Rails' macros declare and name in the body of a class: associations, scopes and callbacks.

use tree_sitter::Node;

use super::Lowering;
use crate::builder::Builder;
use crate::cst::{Lower, Syntax};
use crate::inflection::{camel_case, singular};
use crate::{Expr, Flags, Namespaces, NodeId, Role};

/// Options whose symbols name methods of the instance.
const OPTIONS_WITH_METHODS: [&str; 5] = ["if", "unless", "with", "only", "except"];

fn takes_methods(name: &str) -> bool {
    let is_callback = ["before_", "after_", "around_"].iter().any(|moment| {
        ["", "skip_", "prepend_", "append_"]
            .iter()
            .any(|prefix| name.strip_prefix(prefix).is_some_and(|it| it.starts_with(moment)))
    });
    is_callback || matches!(name, "validate" | "helper_method" | "layout")
}

impl Lowering<'_> {
    pub(super) fn rails_macro(&mut self, name: &str, call: Node, arguments: &[Node]) -> Option<NodeId> {
        match name {
            "belongs_to" | "has_one" => self.association(call, arguments, false)?,
            "has_many" | "has_and_belongs_to_many" => self.association(call, arguments, true)?,
            "scope" => self.scope(call, arguments)?,
            "delegate" => self.rails_delegate(call, arguments)?,
            "class_methods" => {
                let body = call.field("block")?.field("body");
                self.with_class_methods(|this| _ = this.lower_optional(body));
            }
            "cattr_accessor" | "mattr_accessor" | "cattr_reader" | "mattr_reader" | "class_attribute" => {
                self.with_class_methods(|this| {
                    this.accessors(call, arguments, Namespaces::METHOD | Namespaces::FIELD)
                });
            }
            _ if takes_methods(name) || name.starts_with("validates") || name == "rescue_from" => {
                self.callback(name, call, arguments)
            }
            _ => return None,
        }
        Some(Builder::NOTHING)
    }

    /// Its block and its lambdas run on an instance.
    fn callback(&mut self, name: &str, call: Node, arguments: &[Node]) {
        let outer = self.context;
        self.context.is_on_class = false;
        let instance = self.instance();
        let mut named: Vec<_> =
            OPTIONS_WITH_METHODS.iter().filter_map(|key| self.option(arguments, key)).collect();
        if takes_methods(name) || name == "validates" {
            named.extend(arguments);
        }
        named.retain(|it| it.kind() != "string");
        self.use_methods(instance, &named, Role::Call);
        self.lower_all(arguments.to_vec());
        call.field("block").map(|block| self.block(block));
        self.context = outer;
    }

    fn association(&mut self, call: Node, arguments: &[Node], is_collection: bool) -> Option<()> {
        let (name, pos) = self.literal_name(*arguments.first()?)?;
        let named = |key| self.option(arguments, key).and_then(|it| self.literal_name(it));
        let (through, source, class_name) = (named("through"), named("source"), named("class_name"));
        let mut ty = match class_name {
            Some((path, pos)) => self.constant_in_string(path, pos),
            None if self.option(arguments, "polymorphic").is_some() => NodeId::NONE,
            None => {
                let stem = source.map_or(name, |(source, _)| source);
                let class = camel_case(&if is_collection { singular(stem) } else { stem.to_owned() });
                self.b.name(&class, pos, Namespaces::TYPE, Role::Type)
            }
        };
        if is_collection {
            ty = self.b.builtin_of("Relation", &[ty]);
        }
        let def = self.attribute(name, pos, Namespaces::METHOD | Namespaces::FIELD, call.span());
        self.b[def].ty = ty;
        // Rails acts on it by itself, as when a record is destroyed.
        self.b[def].flags |= Flags::DECORATED;
        if let Some((through, pos)) = through {
            let instance = self.instance();
            self.method_use(Some(instance), through, pos, Role::Read);
        }
        self.lower_all(arguments.to_vec());
        call.field("block").map(|block| self.block(block));
        Some(())
    }

    fn constant_in_string(&mut self, path: &str, mut pos: u32) -> NodeId {
        let mut constant = None;
        for part in path.split("::") {
            constant = Some(match constant {
                None if part.is_empty() => self.b.module("::", pos),
                None => self.b.name(part, pos, Namespaces::TYPE, Role::Type),
                Some(outer) => self.b.member(outer, part, pos, Namespaces::TYPE, Role::Type),
            });
            pos += part.len() as u32 + 2;
        }
        constant.unwrap_or_default()
    }

    /// A scope is a method of the class that gives a relation of its records.
    fn scope(&mut self, call: Node, arguments: &[Node]) -> Option<()> {
        let [name, body] = *arguments else { return None };
        let (name, pos) = self.literal_name(name)?;
        self.with_class_methods(|this| {
            let def = this.declare_method(name, pos, call.span());
            let record = this.b.node(Expr::This(this.context.home));
            this.b[def].ty = this.b.builtin_of("Relation", &[record]);
            this.b[def].header_end = body.start();
            match body.field("block").or(Some(body).filter(|it| it.kind() == "lambda")) {
                Some(function) => this.method_body(def, function, false),
                None => _ = this.lower(body),
            }
        });
        Some(())
    }

    /// With a `prefix`, the methods that it declares have names that are not written.
    fn rails_delegate(&mut self, call: Node, arguments: &[Node]) -> Option<()> {
        let target = self.literal_name(self.option(arguments, "to")?);
        let names = self.literal_names(arguments);
        let has_prefix = self.option(arguments, "prefix").is_some();
        for def in self.delegate(call, target, &names).into_iter().filter(|_| has_prefix) {
            self.b[def].flags |= Flags::LOCAL;
            self.b[def].namespaces = Namespaces::NONE;
        }
        self.lower_all(arguments.to_vec());
        Some(())
    }
}
