//! `macro_rules!`: matches a call's tokens against a macro's rules, and writes out the result.

use std::ops::Range;

use ra_ap_parser::{Input, PrefixEntryPoint, Step};
use ra_ap_syntax::{SyntaxKind, SyntaxToken, T};
use rustc_hash::FxHashMap;

use super::parse::EDITION;

#[derive(Clone)]
pub struct Token {
    pub token: SyntaxToken,
    /// Where it is in the file.
    pub pos: u32,
}

impl Token {
    fn kind(&self) -> SyntaxKind {
        self.token.kind()
    }

    fn text(&self) -> &str {
        self.token.text()
    }

    fn end(&self) -> u32 {
        self.pos + self.text().len() as u32
    }
}

enum Piece {
    Plain(Token),
    /// `$name`, which in a matcher has a kind, such as `expr`.
    Variable {
        name: Token,
        kind: Option<Token>,
    },
    Repeated {
        pieces: Vec<Piece>,
        separator: Vec<Token>,
    },
}

pub struct Rules(Vec<(Vec<Piece>, Vec<Piece>)>);

/// A variable, and which round of each repetition around it.
type Key<'a> = (&'a str, Vec<usize>);

#[derive(Clone)]
struct Fragment {
    tokens: Range<usize>,
    /// It stays one operand wherever it is put.
    is_expression: bool,
}

pub struct Expansion {
    /// Starts with a space.
    pub text: String,
    /// Where each token starts in the text, and in the file.
    pub origins: Vec<(u32, u32)>,
}

/// The length of the token, or of the bracketed group, that `tokens` starts with.
fn tree_length(tokens: &[Token]) -> Option<usize> {
    let mut depth = 0_usize;
    for (index, token) in tokens.iter().enumerate() {
        match token.kind() {
            T!['('] | T!['['] | T!['{'] => depth += 1,
            T![')'] | T![']'] | T!['}'] => depth = depth.checked_sub(1)?,
            _ => {}
        }
        if depth == 0 {
            return Some(index + 1);
        }
    }
    None
}

/// What is inside the group that `tokens` starts with, and what follows it.
fn split_group(tokens: &[Token]) -> Option<(&[Token], &[Token])> {
    let length = tree_length(tokens)?;
    Some((tokens.get(1..length - 1)?, &tokens[length..]))
}

fn pieces(mut tokens: &[Token], is_matcher: bool) -> Option<Vec<Piece>> {
    let mut all = Vec::new();
    loop {
        let piece;
        (piece, tokens) = match tokens {
            [] => return Some(all),
            [dollar, name, rest @ ..] if dollar.kind() == T![$] => match (name.kind(), rest) {
                (T![crate], _) => (Piece::Plain(name.clone()), rest),
                (T!['('], _) => {
                    let (inner, rest) = split_group(&tokens[1..])?;
                    let operator = rest.iter().position(|it| matches!(it.kind(), T![*] | T![+] | T![?]))?;
                    // In `$(…)+*`, the plus separates.
                    let is_separator = operator == 0 && rest.get(1).is_some_and(|it| it.kind() == T![*]);
                    let (separator, rest) = rest.split_at(operator + usize::from(is_separator));
                    (
                        Piece::Repeated { pieces: pieces(inner, is_matcher)?, separator: separator.into() },
                        &rest[1..],
                    )
                }
                (_, [_colon, kind, rest @ ..]) if is_matcher => {
                    (Piece::Variable { name: name.clone(), kind: Some(kind.clone()) }, rest)
                }
                _ => (Piece::Variable { name: name.clone(), kind: None }, rest),
            },
            [plain, rest @ ..] => (Piece::Plain(plain.clone()), rest),
        };
        all.push(piece);
    }
}

/// How many of `tokens` make one fragment of this kind.
fn fragment_length(kind: &str, tokens: &[Token]) -> Option<usize> {
    let first = tokens.first().map_or(SyntaxKind::EOF, Token::kind);
    let entry = match kind {
        "tt" => return tree_length(tokens),
        "ident" => return (first == SyntaxKind::IDENT || first.is_keyword(EDITION)).then_some(1),
        "lifetime" => return (first == SyntaxKind::LIFETIME_IDENT).then_some(1),
        "literal" if first == T![-] => return Some(1 + fragment_length(kind, &tokens[1..])?),
        "literal" => return (first.is_literal() || matches!(first, T![true] | T![false])).then_some(1),
        "vis" if first != T![pub] => return Some(0),
        "vis" => PrefixEntryPoint::Vis,
        "block" => PrefixEntryPoint::Block,
        "stmt" => PrefixEntryPoint::Stmt,
        "pat" => PrefixEntryPoint::PatTop,
        "pat_param" => PrefixEntryPoint::Pat,
        "ty" => PrefixEntryPoint::Ty,
        "path" => PrefixEntryPoint::Path,
        "item" => PrefixEntryPoint::Item,
        "meta" => PrefixEntryPoint::MetaItem,
        _ => PrefixEntryPoint::Expr,
    };
    let mut input = Input::with_capacity(tokens.len());
    for (index, token) in tokens.iter().enumerate() {
        input.push(token.kind(), EDITION);
        if tokens.get(index + 1).is_some_and(|next| next.pos == token.end()) {
            input.was_joint();
        }
    }
    let mut length = 0;
    for step in entry.parse(&input).iter() {
        match step {
            Step::Token { n_input_tokens, .. } => length += usize::from(n_input_tokens),
            Step::FloatSplit { .. } => length += 1,
            Step::Error { .. } => return None,
            Step::Enter { .. } | Step::Exit => {}
        }
    }
    (1..=tokens.len()).contains(&length).then_some(length)
}

struct Matcher<'a> {
    input: &'a [Token],
    at: usize,
    rounds: Vec<usize>,
    bound: Vec<(Key<'a>, Fragment)>,
}

impl<'a> Matcher<'a> {
    fn take(&mut self, wanted: &Token) -> Option<()> {
        self.input.get(self.at).filter(|next| next.text() == wanted.text()).map(|_| self.at += 1)
    }

    fn matches(&mut self, pieces: &'a [Piece]) -> Option<()> {
        pieces.iter().try_for_each(|piece| match piece {
            Piece::Plain(wanted) => self.take(wanted),
            Piece::Variable { name, kind } => {
                let kind = kind.as_ref()?.text();
                let tokens = self.at..self.at + fragment_length(kind, &self.input[self.at..])?;
                self.at = tokens.end;
                let is_expression = kind.starts_with("expr") && tokens.len() > 1;
                self.bound.push(((name.text(), self.rounds.clone()), Fragment { tokens, is_expression }));
                Some(())
            }
            Piece::Repeated { pieces, separator } => {
                for round in 0.. {
                    let before = (self.at, self.bound.len());
                    self.rounds.push(round);
                    let separated = round == 0 || separator.iter().all(|it| self.take(it).is_some());
                    let goes_on = separated && self.matches(pieces).is_some() && self.at > before.0;
                    self.rounds.pop();
                    if !goes_on {
                        self.at = before.0;
                        self.bound.truncate(before.1);
                        break;
                    }
                }
                Some(())
            }
        })
    }
}

struct Writer<'a> {
    input: &'a [Token],
    /// Every round that a variable takes part in; the innermost has its fragment.
    bound: FxHashMap<Key<'a>, Option<Fragment>>,
    rounds: Vec<usize>,
    /// Which of the input's tokens have been written.
    written: Vec<bool>,
    /// The rule's own variables that share a name with the caller's.
    renamed: Vec<&'a str>,
    limit: usize,
    last_end: u32,
    out: Expansion,
}

impl<'a> Writer<'a> {
    fn push(&mut self, token: &Token) {
        // Tokens that touch may be one operator.
        if std::mem::replace(&mut self.last_end, token.end()) != token.pos {
            self.out.text.push(' ');
        }
        self.out.origins.push((self.out.text.len() as u32, token.pos));
        self.out.text.push_str(token.text());
    }

    fn has_round(&self, pieces: &'a [Piece]) -> bool {
        pieces.iter().any(|piece| match piece {
            Piece::Plain(_) => false,
            Piece::Variable { name, .. } => self.bound.contains_key(&(name.text(), self.rounds.clone())),
            Piece::Repeated { pieces, .. } => self.has_round(pieces),
        })
    }

    fn write(&mut self, pieces: &'a [Piece]) -> Option<()> {
        for (index, piece) in pieces.iter().enumerate() {
            match piece {
                Piece::Plain(token) => {
                    let before = index.checked_sub(1).map(|before| &pieces[before]);
                    let is_member = matches!(before, Some(Piece::Plain(it)) if it.kind() == T![.]);
                    self.push(token);
                    if !is_member && self.renamed.contains(&token.text()) {
                        self.out.text.push_str("_own");
                    }
                }
                Piece::Variable { name, .. } => {
                    let mut keys =
                        (0..=self.rounds.len()).map(|depth| (name.text(), self.rounds[..depth].to_vec()));
                    let Fragment { tokens, is_expression } =
                        keys.find_map(|key| self.bound.get(&key)?.clone())?;
                    self.out.text.push_str(if is_expression { "(" } else { "" });
                    self.input[tokens.clone()].iter().for_each(|token| self.push(token));
                    self.out.text.push_str(if is_expression { ")" } else { "" });
                    self.written[tokens].fill(true);
                }
                Piece::Repeated { pieces, separator } => {
                    for round in 0.. {
                        self.rounds.push(round);
                        let has_round = self.has_round(pieces);
                        if has_round {
                            separator.iter().filter(|_| round > 0).for_each(|token| self.push(token));
                            self.write(pieces)?;
                        }
                        self.rounds.pop();
                        if !has_round {
                            break;
                        }
                    }
                }
            }
        }
        (self.out.text.len() <= self.limit).then_some(())
    }
}

/// The names that follow `let` or `let mut`.
fn own_variables(pieces: &[Piece]) -> Vec<&str> {
    let mut names = Vec::new();
    for pair in pieces.windows(2) {
        if let [Piece::Plain(keyword), Piece::Plain(name)] = pair
            && matches!(keyword.kind(), T![let] | T![mut])
            && name.kind() == SyntaxKind::IDENT
            && name.text().starts_with(char::is_lowercase)
        {
            names.push(name.text());
        }
    }
    for piece in pieces {
        if let Piece::Repeated { pieces, .. } = piece {
            names.extend(own_variables(pieces));
        }
    }
    names
}

impl Rules {
    /// Reads `(matcher) => {result}; …`.
    pub fn read(mut tokens: &[Token]) -> Option<Self> {
        let mut rules = Vec::new();
        while !tokens.is_empty() {
            let (matcher, rest) = split_group(tokens)?;
            let (result, rest) = split_group(rest.get(2..)?)?;
            rules.push((pieces(matcher, true)?, pieces(result, false)?));
            tokens = rest.get(1..).unwrap_or_default();
        }
        Some(Self(rules))
    }

    /// `None` if no rule fits, if the text would be longer than `limit`, or if the rule drops a name that
    /// it was given, which may be a use all the same.
    pub fn expand(&self, input: &[Token], limit: usize) -> Option<Expansion> {
        let (matched, result) = self.0.iter().find_map(|(pieces, result)| {
            let mut matcher = Matcher { input, at: 0, rounds: Vec::new(), bound: Vec::new() };
            matcher.matches(pieces).filter(|()| matcher.at == input.len()).map(|()| (matcher.bound, result))
        })?;
        let mut bound = FxHashMap::default();
        for ((name, rounds), fragment) in &matched {
            bound.extend((1..rounds.len()).map(|depth| ((*name, rounds[..depth].to_vec()), None)));
            bound.insert((*name, rounds.clone()), Some(fragment.clone()));
        }
        let mut renamed = own_variables(result);
        renamed.retain(|name| input.iter().any(|token| token.text() == *name));
        let (written, out) = (vec![false; input.len()], Expansion { text: " ".into(), origins: Vec::new() });
        let mut writer =
            Writer { input, bound, rounds: Vec::new(), written, renamed, limit, last_end: 0, out };
        writer.write(result)?;
        let mut given = matched.iter().flat_map(|(_, fragment)| fragment.tokens.clone());
        given
            .all(|index| writer.written[index] || input[index].kind() != SyntaxKind::IDENT)
            .then_some(writer.out)
    }
}
