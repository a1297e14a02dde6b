//! C and C++, parsed by tree-sitter once the directives and the macros that would break it are taken out.

mod classes;
mod declarations;
mod directives;
mod expressions;
mod functions;
mod masking;
mod types;
mod words;

use std::iter::Peekable;
use std::vec::IntoIter;

use tree_sitter::{Language, Node};

use crate::builder::Builder;
use crate::cst::{self, Lower, Syntax};
use crate::preprocessor::{self, Blanked, Token};
use crate::{DefId, Dialect, Flags, NodeId, ScopeId};

struct Lowering<'a, 's> {
    b: &'a mut Builder,
    /// What the parser was given.
    source: &'a str,
    dialect: Dialect,
    /// What the parser was not given, in order. Each is lowered when the walk has passed it.
    unparsed: Peekable<IntoIter<Token<'s>>>,
    /// The members of the class being lowered.
    class: ScopeId,
    /// What the last `public:`, `private:` or `namespace {` says of the declarations after it.
    access: Flags,
    /// The `template <…>` that the next declaration belongs to.
    template: Option<Template>,
}

struct Template {
    start: u32,
    parameters: Vec<DefId>,
    /// The scope that the declaration's name goes in.
    outer: ScopeId,
}

pub fn lower(builder: &mut Builder, source: &str, dialect: Dialect) {
    builder[DefId::NONE].flags |= Flags::PASTES.when(source.contains("##"));
    let branches = preprocessor::branches(source);
    let mut text = Blanked::of(source);
    let mut unparsed = [branches.directives, branches.dropped].concat();
    unparsed.iter().for_each(|token| text.blank(token.range()));
    unparsed.extend(masking::mask(&branches.kept, &mut text));
    let text = text.as_str();
    if let Some(tree) = cst::parse(builder, &grammar(dialect), text) {
        let mut lowering = Lowering::new(builder, text, dialect, unparsed);
        lowering.statements(tree.root_node());
        lowering.lower_unparsed_before(u32::MAX);
    }
}

fn grammar(dialect: Dialect) -> Language {
    if dialect == Dialect::C { tree_sitter_c::LANGUAGE.into() } else { tree_sitter_cpp::LANGUAGE.into() }
}

impl<'a, 's> Lowering<'a, 's> {
    fn new(
        builder: &'a mut Builder,
        source: &'a str,
        dialect: Dialect,
        mut unparsed: Vec<Token<'s>>,
    ) -> Self {
        unparsed.sort_by_key(|token| token.start);
        let unparsed = unparsed.into_iter().peekable();
        Self {
            b: builder,
            source,
            dialect,
            unparsed,
            class: ScopeId::TOP,
            access: Flags::EXPORTED,
            template: None,
        }
    }

    /// Lowers the children of a block, and returns the value of the last.
    fn statements(&mut self, block: Node) -> NodeId {
        let mut value = NodeId::NONE;
        for statement in block.parts() {
            self.lower_unparsed_before(statement.start());
            value = self.lower(statement);
        }
        self.lower_unparsed_before(block.end());
        value
    }
}
