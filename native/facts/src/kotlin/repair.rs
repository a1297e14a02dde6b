//! Parses Kotlin, after rewriting the spellings that the grammar misreads. Every position is kept.
//!
//! The grammar takes a keyword for a name wherever a keyword cannot stand, so a misreading is often no error:
//! `public open class A { … }` is also the infix call `public.open(class).A { … }`, and the class is lost.

use tree_sitter::{Node, Tree};

use crate::builder::Builder;
use crate::cst;
use crate::preprocessor::{Blanked, Token, partners, tokens};

/// How many tokens of type parameters, annotations and modifiers may stand between `class` and `constructor`.
const MAX_CLASS_HEADER_TOKENS: usize = 60;

/// The tree, and where the classes begin whose modifiers had to be taken out.
pub fn parse(builder: &mut Builder, source: &str) -> Option<(Tree, Vec<u32>)> {
    let tokens = tokens(source);
    let mut repair = Repair { source, partners: partners(&tokens), tokens, text: Blanked::of(source) };
    for index in 0..repair.tokens.len() {
        match (repair.text_at(index), repair.text_at(index + 1)) {
            ("@", _) => repair.annotation(index),
            ("class", _) => repair.class_header(index),
            (",", "->") => repair.text.blank(repair.tokens[index].range()),
            ("private" | "protected" | "internal", "set") => repair.end_statement(index + 1),
            _ => {}
        }
    }
    let language = tree_sitter_kotlin_sg::LANGUAGE.into();
    let mut tree = cst::parse_quietly(&language, repair.text.as_str())?;
    let stripped = repair.strip_misread_modifiers(&tree);
    if !stripped.is_empty() {
        tree = cst::parse_quietly(&language, repair.text.as_str())?;
    }
    cst::record_errors(builder, &tree);
    Some((tree, stripped))
}

struct Repair<'s> {
    source: &'s str,
    tokens: Vec<Token<'s>>,
    partners: Vec<Option<usize>>,
    text: Blanked,
}

impl<'s> Repair<'s> {
    fn text_at(&self, index: usize) -> &'s str {
        self.tokens.get(index).map_or("", |token| token.text)
    }

    fn end_of(&self, index: usize) -> usize {
        self.tokens[index].range().end
    }

    fn ends_line(&self, index: usize) -> bool {
        self.source[self.end_of(index)..].starts_with(['\n', '\r'])
    }

    fn annotation(&mut self, at: usize) {
        let mut name = at + 1;
        while matches!(self.text_at(name + 1), "." | ":") {
            name += 2;
        }
        let Some(&Some(close)) = self.partners.get(name + 1).filter(|_| self.text_at(name + 1) == "(") else {
            return;
        };
        // In `return@label (x)` and `this@Outer(x)`, the `@` follows a word.
        if self.source[..self.tokens[at].start].ends_with(char::is_alphanumeric) {
            return;
        }
        if self.end_of(name) < self.tokens[name + 1].start {
            // `@Composable () -> Unit`: the brackets are the type's, not the annotation's.
            self.text.blank(self.tokens[at].start..self.end_of(name));
        } else if self.ends_line(close) && !matches!(self.text_at(close - 1), "(" | ",") {
            // `@Tag(x,)` is no expression. The line break makes room for the comma.
            let bracket = self.tokens[close].start;
            self.text.fill(bracket..bracket + 1, b',');
            self.text.fill(bracket + 1..bracket + 2, b')');
        }
    }

    /// Joins a primary constructor that stands on a line of its own to its class.
    fn class_header(&mut self, class: usize) {
        let mut header = (class + 1..class + MAX_CLASS_HEADER_TOKENS)
            .take_while(|&index| !matches!(self.text_at(index), "{" | "}" | "class" | "fun" | "val" | "var"));
        let Some(constructor) = header.find(|&index| self.text_at(index) == "constructor") else { return };
        if self.text_at(class.wrapping_sub(1)) != "::" {
            for index in class + 1..constructor {
                self.text.blank(self.end_of(index)..self.tokens[index + 1].start);
            }
        }
    }

    /// A statement that begins with `class` can only be a class.
    fn strip_misread_modifiers(&mut self, tree: &Tree) -> Vec<u32> {
        let mut stripped = Vec::new();
        for index in 1..self.tokens.len() {
            let (before, keyword) = (self.tokens[index - 1], self.tokens[index]);
            if !matches!(keyword.text, "class" | "interface" | "object")
                || matches!(before.text, "::" | "`" | "companion")
            {
                continue;
            }
            let name = tree.root_node().descendant_for_byte_range(keyword.start, keyword.range().end);
            let around =
                std::iter::successors(name.filter(|it| it.kind() == "simple_identifier"), Node::parent);
            let calls =
                around.skip(1).take_while(|it| matches!(it.kind(), "infix_expression" | "prefix_expression"));
            if let Some(statement) = calls.last() {
                let kept = if before.text == "enum" { before.start } else { keyword.start };
                self.text.blank(statement.start_byte().min(kept)..kept);
                stripped.push(kept as u32);
            }
        }
        stripped
    }

    fn end_statement(&mut self, last: usize) {
        if self.ends_line(last) {
            self.text.fill(self.end_of(last)..self.end_of(last) + 1, b';');
        }
    }
}
