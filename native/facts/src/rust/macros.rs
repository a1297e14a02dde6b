//! Macro calls. Where one cannot be expanded, arguments that read as code are lowered as code.

use ra_ap_parser::TopEntryPoint;
use ra_ap_syntax::ast::{self, HasModuleItem};
use ra_ap_syntax::{AstNode, SourceFile, SyntaxKind, SyntaxToken, T};

use super::{Lowering, children, parse};
use crate::builder::Builder;
use crate::{DefId, Namespaces, NodeId, PassageKind, Role};

const FORMATTING: [&str; 22] = [
    "format",
    "format_args",
    "print",
    "println",
    "eprint",
    "eprintln",
    "write",
    "writeln",
    "panic",
    "unreachable",
    "todo",
    "assert",
    "assert_eq",
    "assert_ne",
    "debug_assert",
    "trace",
    "debug",
    "info",
    "warn",
    "error",
    "bail",
    "anyhow",
];

/// The text between a token tree's delimiters.
fn contents(tree: &ast::TokenTree) -> String {
    let text = tree.syntax().to_string();
    text.get(1..text.len().saturating_sub(1)).unwrap_or_default().to_owned()
}

fn name_of(call: &ast::MacroCall) -> String {
    call.path()
        .and_then(|path| path.segment()?.name_ref())
        .map(|name| name.text().to_owned())
        .unwrap_or_default()
}

impl Lowering<'_> {
    /// Runs `lower` on a tree whose text starts at `offset` in the file or expansion.
    pub(super) fn shifted<R>(&mut self, offset: u32, lower: impl FnOnce(&mut Self) -> R) -> R {
        let outer = std::mem::replace(&mut self.offset, offset);
        let result = lower(self);
        self.offset = outer;
        result
    }

    pub(super) fn item_macro(&mut self, call: &ast::MacroCall) {
        let Some(tree) = call.token_tree() else { return };
        self.note_passage(PassageKind::MacroInput, call.syntax());
        if self.expand_items(call).is_some() || self.item_arguments(call, &tree).is_some() {
            self.path(call.path(), Namespaces::MACRO, Role::Call);
        } else {
            self.expression_macro(Some(call.clone()));
        }
    }

    fn item_arguments(&mut self, call: &ast::MacroCall, tree: &ast::TokenTree) -> Option<()> {
        // `lazy_static!` writes `static ref`.
        let text = contents(tree).replace("static ref ", "static     ");
        let parse = |text: &str| parse::if_valid::<SourceFile>(TopEntryPoint::SourceFile, text);
        let parsed = parse(&text).or_else(|| parse(&format!("{text}\n;")))?;
        let first = self.b.facts.defs.len() as u32;
        self.shifted(self.shift_of(tree) + 1, |this| parsed.items().for_each(|item| this.item(&item)));
        if name_of(call).ends_with("thread_local") {
            for def in (first..self.b.facts.defs.len() as u32).map(DefId) {
                if self.b[def].scope == self.b.scope {
                    self.b[def].ty = self.b.builtin_of("LocalKey", &[self.b[def].ty]);
                }
            }
        }
        Some(())
    }

    fn shift_of(&self, tree: &ast::TokenTree) -> u32 {
        self.offset + u32::from(tree.syntax().text_range().start())
    }

    pub(super) fn expression_macro(&mut self, call: Option<ast::MacroCall>) -> NodeId {
        let Some((call, tree)) = call.and_then(|call| Some((call.clone(), call.token_tree()?))) else {
            return NodeId::NONE;
        };
        self.path(call.path(), Namespaces::MACRO, Role::Call);
        let name = name_of(&call);
        if name.contains("quote") || matches!(name.as_str(), "stringify" | "cfg") {
            self.note_passage(PassageKind::Guarded, call.syntax());
        } else if !FORMATTING.contains(&name.as_str()) && name != "vec" {
            self.note_passage(PassageKind::MacroInput, call.syntax());
        }
        if let Some(value) = self.expand_expression(&call) {
            return value;
        }
        if FORMATTING.contains(&name.as_str()) {
            self.captured_names(&tree);
        }
        let value = self.macro_arguments(&name, &tree).unwrap_or_else(|| {
            self.loose_tokens(&tree);
            NodeId::NONE
        });
        match name.as_str() {
            "ready" | "try" => self.b.implicit_member(value, "__try__"),
            "format" => self.b.builtin("String"),
            "concat" | "stringify" | "env" | "include_str" => self.b.builtin("str"),
            "matches" | "cfg" => self.b.builtin("bool"),
            "write" | "writeln" => self.b.builtin("Result"),
            "panic" | "unreachable" | "todo" | "unimplemented" | "bail" => Builder::NOTHING,
            _ => value,
        }
    }

    /// Parses the arguments as a list of expressions, as `value, pattern`, or as statements.
    fn macro_arguments(&mut self, name: &str, tree: &ast::TokenTree) -> Option<NodeId> {
        let text = contents(tree);
        let start = self.shift_of(tree);
        let parse = |text: String| parse::if_valid::<ast::Expr>(TopEntryPoint::Expr, &text);
        if name.ends_with("matches") {
            let comma = tree.syntax().children_with_tokens().find(|token| token.kind() == T![,])?;
            let (value, pattern) = text
                .split_at(usize::from(comma.text_range().start() - tree.syntax().text_range().start()) - 1);
            let pattern = pattern[1..].trim_end().trim_end_matches(',');
            let arm = parse(format!("match {value}{{{pattern}\n=> ()}}"))?;
            return Some(self.shifted(start + 1 - "match ".len() as u32, |this| this.expression(Some(arm))));
        }
        if let Some(ast::Expr::ArrayExpr(list)) = parse(format!("[{text}]")) {
            return Some(self.shifted(start, |this| match name {
                "vec" | "smallvec" => this.array(&list, "Vec"),
                _ => {
                    let values: Vec<_> =
                        children(list.syntax()).map(|argument| this.macro_argument(argument)).collect();
                    values
                        .first()
                        .copied()
                        .filter(|_| matches!(name, "dbg" | "pin" | "ready" | "try"))
                        .unwrap_or_default()
                }
            }));
        }
        let block = parse(format!("{{{text}}}"))?;
        self.shifted(start, |this| this.expression(Some(block)));
        Some(NodeId::NONE)
    }

    /// In `name = value`, the name is the macro's own.
    fn macro_argument(&mut self, argument: ast::Expr) -> NodeId {
        match &argument {
            ast::Expr::BinExpr(it) if it.op_kind() == Some(ast::BinaryOp::Assignment { op: None }) => {
                self.expression(it.rhs())
            }
            _ => self.expression(Some(argument)),
        }
    }

    /// The `name` of each `{name}` and `{:name$}` in a format string.
    fn captured_names(&mut self, tree: &ast::TokenTree) {
        let mut tokens = tree.syntax().children_with_tokens().filter_map(|element| element.into_token());
        let Some(template) = tokens.find(|token| token.kind() == SyntaxKind::STRING) else { return };
        // In `format!("{n}", n = 1)`, the name is the macro's own.
        let rest: Vec<_> = tokens.filter(|token| !token.kind().is_trivia()).collect();
        let is_given =
            |it: &&[SyntaxToken]| it[0].kind() == T![,] && it[2].kind() == T![=] && it[3].kind() != T![=];
        let given: Vec<_> = rest.windows(4).filter(is_given).map(|it| it[1].text()).collect();
        let text = template.text().replace("{{", "  ");
        let is_part = |letter: char| letter.is_alphanumeric() || letter == '_';
        for (brace, _) in text.match_indices('{') {
            let inside = text[brace + 1..].split(['}', '{']).next().unwrap_or_default();
            let mut names = vec![(0, inside.split(':').next().unwrap_or_default())];
            for (dollar, _) in inside.match_indices('$') {
                let start = inside[..dollar].trim_end_matches(is_part).len();
                // In `{:0width$}`, the zero is a flag.
                let name = inside[start..dollar].trim_start_matches('0');
                names.push((dollar - name.len(), name));
            }
            for (offset, name) in names {
                if name.starts_with(|it: char| it.is_alphabetic() || it == '_')
                    && name.chars().all(is_part)
                    && !given.contains(&name)
                {
                    let pos = self.position(template.text_range().start()) + (brace + 1 + offset) as u32;
                    self.b.name(name, pos, Namespaces::VALUE, Role::Read);
                }
            }
        }
    }

    /// Finds paths and members in tokens that are no code by themselves, such as a macro's rules.
    pub(super) fn loose_tokens(&mut self, tree: &ast::TokenTree) {
        self.note_passage(PassageKind::MacroInput, tree.syntax());
        let tokens = tree.syntax().descendants_with_tokens().filter_map(|element| element.into_token());
        let tokens: Vec<SyntaxToken> = tokens.filter(|token| !token.kind().is_trivia()).collect();
        let kind = |index: usize| tokens.get(index).map_or(SyntaxKind::EOF, SyntaxToken::kind);
        let is_path_separator = |index: usize| kind(index) == T![:] && kind(index.wrapping_add(1)) == T![:];
        let mut last = (usize::MAX, NodeId::NONE);
        for (index, token) in tokens.iter().enumerate() {
            if !matches!(token.kind(), SyntaxKind::IDENT | T![crate] | T![super] | T![Self] | T![self]) {
                continue;
            }
            let before = |distance: usize| index.wrapping_sub(distance);
            let left = |distance| if last.0 == before(distance) { last.1 } else { NodeId::NONE };
            let called = kind(index + 1) == T!['('];
            let (qualifier, namespaces) = match kind(before(1)) {
                T![$] if token.kind() != T![crate] => continue,
                T![fn] | T![let] | T![struct] | T![enum] | T![mod] => continue,
                T![.] if kind(before(2)) != T![.] => {
                    (Some(left(2)), if called { Namespaces::METHOD } else { Namespaces::FIELD })
                }
                _ if is_path_separator(before(2)) => (Some(left(3)), Namespaces::ALL),
                _ if kind(index + 1) == T![!] && kind(index + 2) != T![=] => (None, Namespaces::MACRO),
                _ if is_path_separator(index + 1) => (None, Namespaces::TYPE),
                // A field of a struct literal, or a parameter.
                _ if kind(index + 1) == T![:] => (Some(NodeId::NONE), Namespaces::FIELD),
                _ => (None, Namespaces::VALUE | Namespaces::TYPE | Namespaces::MACRO),
            };
            let pos = self.position(token.text_range().start());
            last = (
                index,
                self.word(
                    qualifier,
                    token.text(),
                    pos,
                    namespaces,
                    if called { Role::Call } else { Role::Read },
                ),
            );
        }
    }
}
