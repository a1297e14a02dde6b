//! Text into a syntax tree.
//!
//! `ra_ap_syntax` has its own entry points, but those free each tree later on a thread with a small
//! stack, which deep code overflows, and validate more than an index needs.

use ra_ap_parser::{Edition, LexedStr, StrStep, TopEntryPoint};
use ra_ap_syntax::{AstNode, SyntaxNode};
use rowan::{GreenNodeBuilder, SyntaxKind};

/// Reads code of every edition but for `async` as a name, which 2015 allowed.
pub const EDITION: Edition = Edition::Edition2021;

/// The tree, and each error with its offset.
pub fn with_errors(entry: TopEntryPoint, text: &str) -> (SyntaxNode, Vec<(usize, String)>) {
    let lexed = LexedStr::new(EDITION, text);
    let mut errors: Vec<_> =
        lexed.errors().map(|(token, why)| (lexed.text_start(token), why.to_owned())).collect();
    let mut tree = GreenNodeBuilder::new();
    lexed.intersperse_trivia(&entry.parse(&lexed.to_input(EDITION)), &mut |step| match step {
        StrStep::Enter { kind } => tree.start_node(SyntaxKind(kind.into())),
        StrStep::Token { kind, text } => tree.token(SyntaxKind(kind.into()), text),
        StrStep::Exit => tree.finish_node(),
        StrStep::Error { msg, pos } => errors.push((pos, msg.to_owned())),
    });
    (SyntaxNode::new_root(tree.finish()), errors)
}

pub fn if_valid<N: AstNode>(entry: TopEntryPoint, text: &str) -> Option<N> {
    let (tree, errors) = with_errors(entry, text);
    N::cast(tree).filter(|_| errors.is_empty())
}
