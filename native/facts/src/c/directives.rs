//! What the parser was not given: directives, the bodies of macros, and hidden tokens.

use super::words::{WordClass, class_of, is_name};
use super::{Lowering, grammar, masking};
use crate::cst::{self, Syntax};
use crate::preprocessor::{self, Blanked, Token, TokenKind};
use crate::{DefId, Expr, Flags, Kind, Namespaces, NodeId, Role, ScopeId, ScopeKind};

/// A macro's body is parsed as that of a function. The opening is no longer than `#define X`.
const BODY_OPENING: &str = "int f(){";
const BODY_CLOSING: &str = "\n;}";

/// As in `#define HEADER struct node *next; int tag`.
fn declares_fields(body: &[Token]) -> bool {
    let is_plain = |token: &Token| match token.kind {
        TokenKind::Word => {
            class_of(token.text) != WordClass::Keyword
                && !matches!(token.text, "static" | "extern" | "typedef")
        }
        _ => matches!(token.text, ";" | "*" | "," | "[" | "]") || token.kind == TokenKind::Literal,
    };
    body.iter().all(is_plain)
        && body.iter().any(|it| it.text == ";")
        && body.windows(2).any(|pair| pair.iter().all(Token::is_word))
}

impl Lowering<'_, '_> {
    pub(super) fn lower_unparsed_before(&mut self, end: u32) {
        let mut loose = Vec::new();
        while let Some(token) = self.unparsed.next_if(|token| (token.start as u32) < end) {
            if token.kind == TokenKind::Directive { self.directive(token) } else { loose.push(token) }
        }
        self.loose_names(&loose, 0);
    }

    /// Takes each name for a use, with no grammar but `a.b` and `a->b`.
    fn loose_names(&mut self, tokens: &[Token], offset: usize) -> NodeId {
        let mut last = NodeId::NONE;
        for (index, token) in tokens.iter().enumerate().filter(|(_, token)| is_name(token)) {
            let text_at = |index: usize| tokens.get(index).map_or("", |token| token.text);
            let pos = (offset + token.start) as u32;
            let role = if text_at(index + 1) == "(" { Role::Call } else { Role::Read };
            let follows_name = tokens.get(index.wrapping_sub(2)).is_some_and(is_name);
            last = match text_at(index.wrapping_sub(1)) {
                operator @ ("." | "->" | "::") => {
                    let mut object = if follows_name { last } else { NodeId::NONE };
                    if operator == "->" {
                        object = self.pointee(object);
                    }
                    self.b.member(object, token.text, pos, Namespaces::VALUE | Namespaces::TYPE, role)
                }
                "struct" | "union" | "enum" => self.b.name(token.text, pos, Namespaces::TAG, Role::Type),
                _ => self.b.name(token.text, pos, super::types::ANY_NAME, role),
            };
        }
        last
    }

    fn directive(&mut self, directive: Token) {
        let (name, rest) = preprocessor::split_directive(directive.text);
        let offset = directive.range().end - rest.len();
        match name {
            "include" | "include_next" | "import" if rest.trim_start().starts_with(['"', '<']) => {
                let quoted = rest.trim_start();
                let path = quoted[1..].split(['"', '>']).next().unwrap_or_default();
                let header = self.b.module(path, (directive.range().end - quoted.len()) as u32);
                self.b.star(ScopeId::EXPORTS, header);
            }
            "define" => self.define_macro(directive, rest, offset),
            "error" | "warning" | "pragma" | "line" | "else" | "endif" => {}
            _ => {
                for token in preprocessor::tokens_in_directive(rest).iter().filter(|token| is_name(token)) {
                    self.b.name(token.text, (offset + token.start) as u32, Namespaces::MACRO, Role::Read);
                }
            }
        }
    }

    /// `text` is what follows `#define`, and lies at `offset`.
    fn define_macro(&mut self, directive: Token, text: &str, offset: usize) {
        let tokens = preprocessor::tokens_in_directive(text);
        let Some((name, rest)) = tokens.split_first().filter(|(name, _)| name.is_word()) else { return };
        let takes_arguments = text[name.range().end..].starts_with('(');
        let header_length = if takes_arguments {
            rest.iter().position(|it| it.text == ")").map_or(rest.len(), |at| at + 1)
        } else {
            0
        };
        let (header, body) = rest.split_at(header_length);
        let place = |token: &Token| (offset + token.start) as u32;
        let end = (offset + tokens[tokens.len() - 1].range().end) as u32;

        // A macro belongs to no scope but the file's.
        let scope = std::mem::replace(&mut self.b.scope, ScopeId::TOP);
        let def = self.b.define(name.text, place(name), Kind::Macro, directive.start as u32..end);
        self.b[def].flags |= Flags::EXPORTED;
        let outer = self.b.open_function(def);
        let mut parameters: Vec<DefId> = Vec::new();
        for token in header.iter().filter(|token| token.is_word()) {
            parameters.push(self.b.parameter(token.text, place(token), NodeId::NONE, Flags::NONE));
        }
        if takes_arguments && parameters.is_empty() {
            // That tells `f()` from a macro that takes no brackets.
            parameters.push(self.b.parameter("", place(name), NodeId::NONE, Flags::REST));
        }
        self.b[def].parameters = self.b.def_list(&parameters);
        let value = if !takes_arguments && declares_fields(body) {
            let fields = self.b.anonymous(Kind::Struct, place(name)..end);
            self.b[fields].flags = Flags::NONE;
            self.b.open_body(fields, ScopeKind::Members);
            self.macro_body(text, body, offset);
            self.b.node(Expr::Def(fields))
        } else {
            self.macro_body(text, body, offset)
        };
        self.b.close_function(outer);
        self.b[def].value = value;
        self.b.scope = scope;
    }

    fn macro_body(&mut self, text: &str, body: &[Token], offset: usize) -> NodeId {
        match body {
            [] => return NodeId::NONE,
            [only] if is_name(only) => return self.loose_names(body, offset),
            _ if !body.iter().any(is_name) => {
                return body
                    .iter()
                    .find(|it| it.kind == TokenKind::Literal)
                    .map_or(NodeId::NONE, |it| self.literal(it.text));
            }
            _ => {}
        }
        let code = as_function(text, body);
        let mut masked = Blanked::of(&code);
        let hidden = masking::mask(&preprocessor::tokens_in_directive(&code), &mut masked);
        let masked = masked.as_str();
        let dialect = self.dialect;
        let start = offset + body[0].start;
        self.b.at_offset(start.saturating_sub(BODY_OPENING.len()) as u32, |builder| {
            // A body need not be whole code, so its errors are none of the file's.
            let errors = builder.facts.errors.len();
            let tree = cst::parse(builder, &grammar(dialect), masked);
            builder.facts.errors.truncate(errors);
            let Some(tree) = tree else { return NodeId::NONE };
            let mut lowering = Lowering::new(builder, masked, dialect, hidden);
            let mut value = NodeId::NONE;
            for part in tree.root_node().parts() {
                value = lowering.statements(part.field("body").filter(|_| part.start() == 0).unwrap_or(part));
            }
            lowering.lower_unparsed_before(u32::MAX);
            value
        })
    }

    pub(super) fn pointee(&mut self, pointer: NodeId) -> NodeId {
        self.b.node(Expr::Index { object: pointer, key: NodeId::NONE })
    }
}

/// The tokens of a macro's body in their places, as the body of a function. `a ## b` becomes one name.
fn as_function(text: &str, body: &[Token]) -> String {
    let mut code = String::with_capacity(text.len() + BODY_OPENING.len() + BODY_CLOSING.len());
    code += BODY_OPENING;
    let mut copied = body[0].start;
    let mut previous = "";
    for token in body {
        let is_pasted = (token.text == "##" || previous == "##") && !code.trim_end().ends_with(',');
        code.extend(std::iter::repeat_n(if is_pasted { '_' } else { ' ' }, token.start - copied));
        code += match token.text {
            "##" if is_pasted => "__",
            "##" => "  ",
            "#" => " ",
            other => other,
        };
        copied = token.range().end;
        previous = token.text;
    }
    code + BODY_CLOSING
}
