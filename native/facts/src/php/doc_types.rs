//! The types in doc comments, as PHPStan and Psalm write them: `?Item`, `Item[]`, `array<int, Item>`,
//! `class-string<T>`, `array{id: int}`, `callable(Item): bool`.
//!
//! An array keeps only the type of its values.

use super::Lowering;
use super::docs::Tag;
use crate::{Expr, NodeId, Role};

/// Takes `sign` from the front of `rest`, if it is there.
fn eat(rest: &mut Tag, sign: &str) -> bool {
    let found = rest.text.starts_with(sign);
    if found {
        *rest = rest.after(sign.len());
    }
    found
}

/// Inside brackets a type may go on in the next line, after its `*`.
fn skip_margin(rest: &mut Tag) {
    while eat(rest, "*") {}
}

impl<'a> Lowering<'a> {
    /// The type that `text` begins with, and what follows it.
    pub(super) fn doc_type(&mut self, mut text: Tag<'a>) -> (NodeId, Tag<'a>) {
        (self.doc_union(&mut text), text)
    }

    fn doc_union(&mut self, rest: &mut Tag<'a>) -> NodeId {
        if !self.b.descend(rest.pos) {
            *rest = rest.after(rest.text.len());
            return NodeId::NONE;
        }
        let mut options = Vec::new();
        while options.is_empty() || eat(rest, "|") {
            let mut parts = vec![self.doc_operand(rest)];
            while !rest.text.starts_with("&$") && eat(rest, "&") {
                parts.push(self.doc_operand(rest));
            }
            options.push(self.b.intersection(&parts));
        }
        self.b.ascend();
        self.b.union(&options)
    }

    fn doc_operand(&mut self, rest: &mut Tag<'a>) -> NodeId {
        eat(rest, "?");
        let mut ty = if eat(rest, "(") { self.doc_parenthesized(rest) } else { self.doc_named(rest) };
        while eat(rest, "[]") {
            ty = self.b.builtin_of("array", &[ty]);
        }
        ty
    }

    /// A type in brackets, or a conditional one such as `($id is int ? Item : null)`, which is either result.
    fn doc_parenthesized(&mut self, rest: &mut Tag<'a>) -> NodeId {
        let condition = rest.text.split([')', '(']).next().and_then(|head| head.find(" ? "));
        if let Some(length) = condition {
            *rest = rest.after(length + 3);
        }
        let mut options = vec![self.doc_union(rest)];
        if eat(rest, ":") {
            options.push(self.doc_union(rest));
        }
        eat(rest, ")");
        self.b.union(&options)
    }

    fn doc_named(&mut self, rest: &mut Tag<'a>) -> NodeId {
        let is_part = |letter: char| letter.is_alphanumeric() || matches!(letter, '_' | '\\' | '-');
        let length = if rest.text.starts_with("$this") {
            5
        } else {
            rest.text.find(|it| !is_part(it)).unwrap_or(rest.text.len())
        };
        let Tag { text, pos } = *rest;
        let (name, following) = text.split_at(length);
        *rest = rest.after(length);
        if let Some(quote) = text.chars().next().filter(|it| matches!(it, '\'' | '"')) {
            *rest = rest.after(text[1..].find(quote).map_or(text.len(), |end| end + 2));
            return self.b.builtin("scalar");
        }
        if name.is_empty() || name.starts_with(|it: char| it.is_ascii_digit() || it == '-') {
            return NodeId::NONE;
        }
        let base = self.type_name(name, pos, Role::Type);
        match following.as_bytes() {
            [b'<', ..] => {
                let arguments = self.doc_list(rest, "<", ">");
                self.doc_generic(name, base, &arguments)
            }
            [b'{', ..] => {
                let values = self.doc_list(rest, "{", "}");
                let value = self.b.union(&values);
                self.b.builtin_of("array", &[value])
            }
            [b'(', ..] if name == "callable" || name.ends_with("Closure") => {
                let parameters = self.doc_list(rest, "(", ")");
                let result = if eat(rest, ":") { self.doc_union(rest) } else { NodeId::NONE };
                self.b.function_type(&parameters, result, pos..pos)
            }
            // Constants, as in `Order::STATE_*`.
            [b':', b':', ..] => {
                *rest = rest.after(
                    rest.text.find(|it| !is_part(it) && !matches!(it, ':' | '*')).unwrap_or(rest.text.len()),
                );
                NodeId::NONE
            }
            _ => base,
        }
    }

    fn doc_list(&mut self, rest: &mut Tag<'a>, open: &str, close: &str) -> Vec<NodeId> {
        let mut items = Vec::new();
        let mut goes_on = eat(rest, open);
        while goes_on {
            skip_margin(rest);
            if rest.text.starts_with(close) {
                break;
            }
            // The key of a shape's entry.
            let key = rest.text.trim_start_matches(|it: char| it.is_alphanumeric() || "_-'\"?".contains(it));
            if key.starts_with(':') && !key.starts_with("::") {
                *rest = rest.after(rest.text.len() - key.len() + 1);
            }
            items.push(self.doc_union(rest));
            // A parameter's name, or anything else that is not understood.
            *rest = rest.after(rest.text.find([',', '>', '}', ')']).unwrap_or(rest.text.len()));
            goes_on = eat(rest, ",");
        }
        eat(rest, close);
        items
    }

    fn doc_generic(&mut self, name: &str, base: NodeId, arguments: &[NodeId]) -> NodeId {
        let value = arguments.get(1).or(arguments.first()).copied().unwrap_or_default();
        let is_iterable =
            ["Collection", "Iterator", "Traversable", "Generator", "IteratorAggregate", "Paginator"]
                .iter()
                .any(|ending| name.ends_with(ending));
        match name {
            "array" | "list" | "non-empty-array" | "non-empty-list" | "iterable" => {
                self.b.builtin_of("array", &[value])
            }
            "class-string" => self.b.node(Expr::TypeOf(value)),
            _ if self.b.facts.expr(base).spelling().is_none() => base,
            // A library's class keeps no type arguments, so what it holds is stated beside it.
            _ if is_iterable => {
                let parts = [self.b.apply(base, arguments), self.b.builtin_of("Items", &[value])];
                self.b.intersection(&parts)
            }
            _ => self.b.apply(base, arguments),
        }
    }
}
