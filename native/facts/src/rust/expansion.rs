//! Lowers what a call of one of the file's own macros stands for, at the places that its tokens came from.

use std::rc::Rc;

use ra_ap_parser::TopEntryPoint;
use ra_ap_syntax::ast::{self, HasModuleItem, HasName};
use ra_ap_syntax::{AstNode, SourceFile, SyntaxNode, TextSize};
use rustc_hash::FxHashMap;

use super::rules::{Rules, Token};
use super::{Lowering, child, parse};
use crate::NodeId;
use crate::builder::Span;

/// Matching takes time by the square of this.
const MAX_TOKENS: usize = 1500;
const MAX_NESTING: usize = 12;

pub struct Macros {
    rules: FxHashMap<String, Rc<Rules>>,
    /// How many more bytes the file's macros may write.
    budget: usize,
    /// For each expansion that is being lowered, where its tokens start in its text and in the file.
    origins: Vec<Vec<(u32, u32)>>,
    /// Where the outermost call starts. What lies before it comes from a macro's rules.
    call_start: u32,
}

impl Macros {
    pub fn new(source: &str) -> Self {
        Self {
            rules: FxHashMap::default(),
            budget: 50_000 + 2 * source.len(),
            origins: Vec::new(),
            call_start: 0,
        }
    }

    pub fn is_expanding(&self) -> bool {
        !self.origins.is_empty()
    }
}

impl Lowering<'_> {
    /// The place in the file of an offset in the tree being lowered.
    pub(super) fn position(&self, offset: TextSize) -> u32 {
        let offset = self.offset + u32::from(offset);
        let Some(origins) = self.macros.origins.last() else { return offset };
        let token = origins.partition_point(|&(start, _)| start <= offset).saturating_sub(1);
        origins.get(token).map_or(self.macros.call_start, |&(start, pos)| pos + offset.saturating_sub(start))
    }

    fn tokens(&self, node: &SyntaxNode) -> Vec<Token> {
        let tokens = node.descendants_with_tokens().filter_map(|element| element.into_token());
        let tokens = tokens.filter(|token| !token.kind().is_trivia());
        tokens.map(|token| Token { pos: self.position(token.text_range().start()), token }).collect()
    }

    /// The tokens between a tree's delimiters, unless they are too many.
    fn contents(&self, tree: &ast::TokenTree) -> Option<Vec<Token>> {
        let tokens = self.tokens(tree.syntax());
        Some(tokens.get(1..tokens.len().checked_sub(1)?).filter(|it| it.len() <= MAX_TOKENS)?.to_vec())
    }

    /// A definition is made of the rule's tokens and of the call's. It is where its name is.
    pub(super) fn expanded_span(&self, node: &SyntaxNode) -> Span {
        let is_given = |pos: u32| pos >= self.macros.call_start;
        let anchor = child::<ast::Name>(node).map_or(node.text_range(), |name| name.syntax().text_range());
        let anchor = self.position(anchor.start());
        let beside = self.tokens(node).into_iter().filter(|it| is_given(it.pos) == is_given(anchor));
        beside.fold(anchor..anchor, |span, it| {
            span.start.min(it.pos)..span.end.max(it.pos + it.token.text().len() as u32)
        })
    }

    pub(super) fn remember_rules(&mut self, it: &ast::MacroRules) {
        let Some(name) = it.name().map(|name| name.text().to_owned()) else { return };
        match it.token_tree().and_then(|tree| Rules::read(&self.contents(&tree)?)) {
            Some(rules) => self.macros.rules.insert(name, Rc::new(rules)),
            None => self.macros.rules.remove(&name),
        };
    }

    pub(super) fn expand_items(&mut self, call: &ast::MacroCall) -> Option<()> {
        let parse = |text: &str| parse::if_valid::<SourceFile>(TopEntryPoint::SourceFile, text);
        self.expand(call, parse, |this, file| file.items().for_each(|item| this.item(&item)))
    }

    pub(super) fn expand_expression(&mut self, call: &ast::MacroCall) -> Option<NodeId> {
        // The brace takes the place of the leading space.
        let parse = |text: &str| {
            parse::if_valid::<ast::Expr>(TopEntryPoint::Expr, &format!("{{{}}}", text.get(1..)?))
        };
        self.expand(call, parse, |this, block| this.expression(Some(block)))
    }

    fn expand<Tree, R>(
        &mut self,
        call: &ast::MacroCall,

        parse: impl FnOnce(&str) -> Option<Tree>,
        lower: impl FnOnce(&mut Self, Tree) -> R,
    ) -> Option<R> {
        let name = call.path()?.segment()?.name_ref()?;
        let rules =
            self.macros.rules.get(name.text()).filter(|_| self.macros.origins.len() < MAX_NESTING)?.clone();
        let input = self.contents(&call.token_tree()?)?;
        // Every attempt costs, so that those which fail are bounded too.
        self.macros.budget = self.macros.budget.checked_sub(input.len() + 1)?;
        let expansion = rules.expand(&input, self.macros.budget)?;
        self.macros.budget -= expansion.text.len();
        let tree = parse(&expansion.text)?;
        if !self.macros.is_expanding() {
            self.macros.call_start = self.start(call);
        }
        self.macros.origins.push(expansion.origins);
        let lowered = self.shifted(0, |this| lower(this, tree));
        self.macros.origins.pop();
        Some(lowered)
    }
}
