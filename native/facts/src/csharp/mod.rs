//! C#, parsed by tree-sitter.

mod classes;
mod expressions;
mod members;
mod patterns;
mod queries;
mod statements;
mod types;

use std::borrow::Cow;

use tree_sitter::Node;

use crate::builder::Builder;
use crate::cst::{self, Lower, Syntax, parts_of};
use crate::preprocessor::{self, Blanked};
use crate::{Flags, Namespaces, NodeId, Role, ScopeId};

/// A name in an expression may be a variable, a group of methods, a type or a namespace.
const ANY_NAME: Namespaces = Namespaces::VALUE.union(Namespaces::METHOD).union(Namespaces::TYPE);

struct Lowering<'a> {
    b: &'a mut Builder,
    source: &'a str,
    /// The members of the class being lowered.
    class: ScopeId,
    /// What stands before the `?` of the `?.` being lowered.
    tested_receiver: NodeId,
}

pub fn lower(builder: &mut Builder, source: &str) {
    let language = tree_sitter_c_sharp::LANGUAGE.into();
    let text = without_conditionals(source, preprocessor::branches);
    let Some(tree) = cst::parse(builder, &language, &text) else { return };
    // Branches that are each right may not parse side by side, so errors are those of one choice among them.
    if !builder.facts.errors.is_empty() && source.contains("#el") {
        builder.facts.errors.clear();
        cst::parse(builder, &language, &without_conditionals(source, preprocessor::first_branches));
    }
    Lowering { b: builder, source: &text, class: ScopeId::TOP, tested_receiver: NodeId::NONE }
        .lower_parts(tree.root_node());
}

/// The grammar would skip all but the first branch of an `#if`.
fn without_conditionals(source: &str, choose: fn(&str) -> preprocessor::Branches) -> Cow<'_, str> {
    if !source.contains("#if") {
        return source.into();
    }
    let branches = choose(source);
    let conditionals = branches.directives.iter().filter(|it| preprocessor::is_conditional(it.text));
    let mut text = Blanked::of(source);
    conditionals.chain(&branches.dropped).for_each(|token| text.blank(token.range()));
    text.as_str().to_owned().into()
}

impl Lowering<'_> {
    fn namespace(&mut self, node: Node) {
        let name = node.field("name");
        let outer = self.b.open_inner_namespace(name.map_or("", |name| name.text(self.source)));
        for part in node.parts().into_iter().filter(|&part| Some(part) != name) {
            self.lower(part);
        }
        if node.field("body").is_some() {
            self.b.scope = outer;
        }
    }

    fn using(&mut self, node: Node) {
        let Some(target) = node.parts().pop() else { return };
        let scope = if node.has_token("global") { ScopeId::EXPORTS } else { self.b.scope };
        if node.field("name").is_none() && !node.has_token("static") {
            let namespace =
                self.b.module(target.text(self.source).trim_start_matches("global::"), target.start());
            return self.b.star(scope, namespace);
        }
        let value = self.ty(target);
        self.b.set_role(value, Role::Import);
        match node.field("name") {
            Some(alias) => {
                let def = self.b.import(scope, alias.text(self.source), alias.start(), value);
                self.b[def].namespaces = Namespaces::TYPE;
            }
            None => self.b.star(scope, value),
        }
    }

    /// Lowers the attributes of a declaration, and returns what its modifiers say.
    fn modifiers(&mut self, declaration: Node) -> Flags {
        let mut flags = Flags::NONE;
        for part in declaration.parts() {
            match part.kind() {
                "attribute_list" => part.parts().into_iter().for_each(|it| flags |= self.attribute(it)),
                "modifier" => {
                    flags |= match part.text(self.source) {
                        "public" => Flags::EXPORTED,
                        "protected" => Flags::PROTECTED,
                        "private" | "file" => Flags::PRIVATE,
                        "static" => Flags::STATIC,
                        "const" => Flags::STATIC | Flags::CONST,
                        "async" => Flags::ASYNC,
                        "override" => Flags::OVERRIDES,
                        "partial" => Flags::PARTIAL,
                        "this" => Flags::RECEIVER,
                        "params" => Flags::REST,
                        _ => Flags::NONE,
                    }
                }
                _ => {}
            }
        }
        if flags.has(Flags::PROTECTED) { flags.difference(Flags::PRIVATE) } else { flags }
    }

    /// An attribute is a call of its class, whose name may lack the ending `Attribute`.
    fn attribute(&mut self, node: Node) -> Flags {
        let Some(name) = node.field("name") else { return Flags::NONE };
        let class = self.qualified(name, Namespaces::MACRO | Namespaces::TYPE, Role::Call);
        let mut arguments = Vec::new();
        let mut properties = Vec::new();
        for argument in parts_of(node.part("attribute_argument_list")) {
            let value = self.argument(argument);
            if argument.has_token("=") { properties.push(value) } else { arguments.push(value) }
        }
        self.b.construct(class, &arguments);
        if !properties.is_empty() {
            self.b.record(class, &properties);
        }
        match name.text(self.source).rsplit('.').next().unwrap_or_default() {
            "Test" | "TestCase" | "TestCaseSource" | "TestMethod" | "DataTestMethod" => Flags::TEST,
            name if name.ends_with("Fact") || name.ends_with("Theory") => Flags::TEST,
            "Obsolete" | "MethodImpl" | "SuppressMessage" | "Pure" | "Flags" | "Serializable" => Flags::NONE,
            _ => Flags::DECORATED,
        }
    }
}
