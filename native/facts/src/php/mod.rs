//! PHP, parsed by tree-sitter, with the types in its doc comments.
//!
//! The name of a variable or a property is taken without its `$`.

mod classes;
mod doc_types;
mod docs;
mod expressions;
mod functions;
mod names;
mod statements;
mod variables;

use rustc_hash::FxHashMap;
use tree_sitter::Node;

use self::docs::Doc;
use crate::builder::Builder;
use crate::cst::{self, Lower, Syntax};
use crate::{NodeId, ScopeId};

struct Lowering<'a> {
    b: &'a mut Builder,
    source: &'a str,
    /// The members of the class being lowered.
    class: ScopeId,
    /// The scope that the current namespace's declarations go in.
    namespace: ScopeId,
    /// What each name that `use` has brought in stands for.
    imports: FxHashMap<&'a str, String>,
    /// The comment above the statement or member being lowered.
    doc: Doc<'a>,
    /// The variables to which that comment gives a type.
    stated_types: Vec<(&'a str, NodeId)>,
    /// The scopes whose variables are in reach, the innermost last. Only an arrow function sees more than its own.
    variable_scopes: Vec<ScopeId>,
}

pub fn lower(builder: &mut Builder, source: &str) {
    let Some(tree) = cst::parse(builder, &tree_sitter_php::LANGUAGE_PHP.into(), source) else { return };
    // A template may open with `<?xml`.
    if !source.contains("<?php") {
        builder.facts.errors.clear();
    }
    let mut lowering = Lowering {
        b: builder,
        source,
        class: ScopeId::TOP,
        namespace: ScopeId::TOP,
        imports: FxHashMap::default(),
        doc: Doc::default(),
        stated_types: Vec::new(),
        variable_scopes: vec![ScopeId::TOP],
    };
    lowering.statements(tree.root_node());
}

impl Lowering<'_> {
    /// Lowers statements or members, each with the doc comment above it.
    fn statements(&mut self, block: Node) {
        for part in block.named_children(&mut block.walk()) {
            if part.kind() == "comment" {
                let text = part.text(self.source);
                if text.starts_with("/*") {
                    self.doc = Doc::parse(text, part.start());
                    if !self.b.is_in_class_body() {
                        self.state_variable_types(part.end());
                    }
                }
            } else {
                self.lower(part);
                self.doc = Doc::default();
                self.stated_types.clear();
            }
        }
    }
}
