//! Makes text with `#if` in it fit for a parser, without knowing which conditions hold.
//!
//! Every branch is kept, as if the directives were not there. That fails where branches are parts of one
//! construct:
//!
//! ```text
//! #ifdef WIDE
//! int open(wchar_t *path) {
//! #else
//! int open(char *path) {
//! #endif
//! ```
//!
//! So after a branch that does not begin and end where a statement could, the others are dropped. Text is taken out by
//! overwriting it with spaces, which keeps every position.

mod tokens;

use std::ops::Range;

pub use self::tokens::{Token, TokenKind, partners, tokens, tokens_in_directive};

/// A file's tokens, sorted by what becomes of them.
#[derive(Default)]
pub struct Branches<'s> {
    pub kept: Vec<Token<'s>>,
    pub dropped: Vec<Token<'s>>,
    pub directives: Vec<Token<'s>>,
}

struct Conditional {
    /// How many brackets were open, and how many tokens kept, where it began.
    depth: i32,
    kept: usize,
    state: State,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Keeping,
    /// In `#if 0`.
    DroppingThisBranch,
    DroppingAll,
}

/// The word after the `#`, and the rest.
pub fn split_directive(directive: &str) -> (&str, &str) {
    let text = directive[1..].trim_start();
    text.split_at(
        text.find(|letter: char| !letter.is_ascii_alphabetic() && letter != '_').unwrap_or(text.len()),
    )
}

pub fn is_conditional(directive: &str) -> bool {
    let (name, _) = split_directive(directive);
    matches!(name, "if" | "ifdef" | "ifndef" | "elif" | "elifdef" | "elifndef" | "else" | "endif")
}

fn ends_statement(tokens: &[Token]) -> bool {
    tokens.last().is_none_or(|last| matches!(last.text, ";" | "{" | "}" | "," | "]" | ":"))
}

pub fn branches(text: &str) -> Branches<'_> {
    sort_tokens(text, true)
}

/// Keeps one branch of each conditional, as a compiler might see the text.
pub fn first_branches(text: &str) -> Branches<'_> {
    sort_tokens(text, false)
}

fn sort_tokens(text: &str, keeps_later_branches: bool) -> Branches<'_> {
    let mut branches = Branches::default();
    let mut open: Vec<Conditional> = Vec::new();
    let mut depth = 0;
    for token in tokens(text) {
        let is_keeping = open.last().is_none_or(|it| it.state == State::Keeping);
        if token.kind != TokenKind::Directive {
            if is_keeping {
                depth +=
                    i32::from(matches!(token.text, "(" | "{")) - i32::from(matches!(token.text, ")" | "}"));
                branches.kept.push(token);
            } else {
                branches.dropped.push(token);
            }
            continue;
        }
        branches.directives.push(token);
        let (name, condition) = split_directive(token.text);
        match (name, open.last_mut()) {
            ("if" | "ifdef" | "ifndef", _) => {
                let state = if !is_keeping {
                    State::DroppingAll
                } else if condition.split_whitespace().next() == Some("0") {
                    State::DroppingThisBranch
                } else {
                    State::Keeping
                };
                open.push(Conditional { depth, kept: branches.kept.len(), state });
            }
            ("elif" | "elifdef" | "elifndef" | "else", Some(it)) if it.state != State::DroppingAll => {
                let (before, inside) = branches.kept.split_at(it.kept);
                let is_whole = inside.is_empty()
                    || keeps_later_branches
                        && depth == it.depth
                        && ends_statement(before)
                        && ends_statement(inside);
                it.state = if is_whole { State::Keeping } else { State::DroppingAll };
            }
            ("endif", _) => _ = open.pop(),
            _ => {}
        }
    }
    branches
}

/// A copy of some text, from which parts are taken out.
pub struct Blanked(Vec<u8>);

impl Blanked {
    pub fn of(text: &str) -> Self {
        Self(text.as_bytes().to_vec())
    }

    pub fn blank(&mut self, range: Range<usize>) {
        self.fill(range, b' ');
    }

    /// `range` must hold whole characters, and `letter` be ASCII.
    pub fn fill(&mut self, range: Range<usize>, letter: u8) {
        self.0[range].fill(letter);
    }

    pub fn as_str(&self) -> &str {
        str::from_utf8(&self.0).expect("whole characters were replaced")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kept(text: &str) -> String {
        branches(text).kept.iter().map(|token| token.text).collect()
    }

    #[test]
    fn branches_are_kept_unless_they_share_a_construct() {
        assert_eq!(kept("#if A\na;\n#elif B\nb;\n#else\nc;\n#endif\nd;"), "a;b;c;d;");
        assert_eq!(kept("#if A\nf(a) {\n#else\nf(b) {\n#if C\nc;\n#else\nd;\n#endif\n#endif\n}"), "f(a){}");
        assert_eq!(kept("#if 0\nf(a) {\n#else\nf(b) {\n#endif\n}"), "f(b){}");
        assert_eq!(kept("#define A /* x\n y */ b \\\n c\nR\"t(\n#if 0\n)t\" d"), "R\"t(\n#if 0\n)t\"d");
    }
}
