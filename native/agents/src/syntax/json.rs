//! JSON with comments and trailing commas.

use std::borrow::Cow;

use jsonc_parser::{
    CollectOptions, CommentCollectionStrategy, ParseOptions, ParseResult, ast,
    common::{Range, Ranged},
    tokens::{Token, TokenAndRange},
};
use serde::Serialize;
use serde_json::{Map, Value, json, ser::PrettyFormatter};

use super::{Cut, Member, line_start, newline_of};

/// What an agent would refuse is a mistake here too.
const OPTIONS: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

pub(super) fn parse(text: &str) -> Result<Map<String, Value>, String> {
    let text = without_lone_surrogates(text);
    let parsed = jsonc_parser::parse_to_ast(&text, &CollectOptions::default(), &OPTIONS);
    match parsed.map_err(|error| error.to_string())?.value.map(Value::from) {
        None => Ok(Map::new()),
        Some(Value::Object(members)) => Ok(members),
        Some(_) => Err("the top level is not an object".into()),
    }
}

pub(super) fn insert(text: &str, section: &[&str], name: &str, member: &Member) -> Option<String> {
    let masked = without_lone_surrogates(text);
    let ParseResult { value, tokens, .. } = with_tokens(&masked)?;
    let newline = newline_of(text);
    let Some(root) = value else {
        let gap = if text.is_empty() || text.ends_with('\n') { "" } else { newline };
        return insert(&format!("{text}{gap}{{}}{newline}"), section, name, member);
    };
    let root = root.as_object()?;
    let mut object = root;
    for (depth, key) in section.iter().enumerate() {
        let Some(found) = find(object, key) else {
            // The first key that is missing is added, with all that belongs below it.
            let mut value = json!({name: member.value});
            for inner in section[depth + 1..].iter().rev() {
                value = json!({*inner: value});
            }
            return insert(text, &section[..depth], key, &Member::new(value));
        };
        object = found.value.as_object()?;
    }

    let properties: Vec<_> = object.properties.iter().map(|it| it.range).collect();
    let container = Container { range: object.range, elements: &properties, tokens: &tokens? };
    let next = member.before.as_deref().and_then(|next| find(object, next)).map(|next| next.range.start);
    container.add(text, root, Some(name), member, next)
}

/// The line, from 1, on which the member `name` of `section` begins.
pub(super) fn line_of(text: &str, section: &[&str], name: &str) -> Option<usize> {
    let masked = without_lone_surrogates(text);
    let root = with_tokens(&masked)?.value?;
    let start = find(descend(root.as_object()?, section)?, name)?.range.start;
    Some(text[..start].matches('\n').count() + 1)
}

/// Adds `item` at the end of the list `name` in `section`, making the list if need be.
pub(super) fn append(text: &str, section: &[&str], name: &str, item: &Value) -> Option<String> {
    let masked = without_lone_surrogates(text);
    let ParseResult { value, tokens, .. } = with_tokens(&masked)?;
    let root = value.as_ref().and_then(ast::Value::as_object);
    let Some((root, list)) = root.and_then(|root| Some((root, find(descend(root, section)?, name)?))) else {
        return insert(text, section, name, &Member::new(json!([item])));
    };
    let list = list.value.as_array()?;
    let items: Vec<_> = list.elements.iter().map(Ranged::range).collect();
    let container = Container { range: list.range, elements: &items, tokens: &tokens? };
    container.add(text, root, None, &Member::new(item.clone()), None)
}

/// Undoes what [`insert`] does, to the byte. Comments outside the member stay.
pub(super) fn remove(text: &str, path: &[&str], name: &str) -> Option<Cut> {
    let masked = without_lone_surrogates(text);
    let ParseResult { value, tokens, .. } = with_tokens(&masked)?;
    let root = value?;
    let object = descend(root.as_object()?, path)?;
    let at = object.properties.iter().rposition(|member| member.name.as_str() == name)?;
    let properties: Vec<_> = object.properties.iter().map(|it| it.range).collect();
    let container = Container { range: object.range, elements: &properties, tokens: &tokens? };
    Some(Cut {
        rest: container.without(text, at)?,
        source: text[properties[at].start..properties[at].end].to_owned(),
        before: object.properties.get(at + 1).map(|next| next.name.as_str().to_owned()),
    })
}

/// Undoes what [`append`] does to a list that was there.
pub(super) fn remove_item(text: &str, section: &[&str], name: &str, at: usize) -> Option<String> {
    let masked = without_lone_surrogates(text);
    let ParseResult { value, tokens, .. } = with_tokens(&masked)?;
    let root = value?;
    let list = find(descend(root.as_object()?, section)?, name)?.value.as_array()?;
    let items: Vec<_> = list.elements.iter().map(Ranged::range).collect();
    Container { range: list.range, elements: &items, tokens: &tokens? }.without(text, at)
}

/// An object or a list.
struct Container<'a> {
    range: Range,
    elements: &'a [Range],
    /// Of the whole text.
    tokens: &'a [TokenAndRange<'a>],
}

impl Container<'_> {
    /// Writes the new element as its neighbours are written, before the one that starts at `next` or else last.
    fn add(
        &self,
        text: &str,
        root: &ast::Object,
        name: Option<&str>,
        member: &Member,
        next: Option<usize>,
    ) -> Option<String> {
        let newline = newline_of(text);
        let unit = root.properties.first().and_then(|first| indent_before(text, first.range.start));
        let outer = indent_of_line(text, self.range.start);
        let indent = match self.elements.last() {
            Some(last) => indent_before(text, last.start).map(str::to_owned),
            None if unit.is_none() && !root.properties.is_empty() => None,
            None => Some(format!("{outer}{}", unit.unwrap_or("  "))),
        };
        let (gap, value) = match &indent {
            Some(indent) => {
                let gap = format!("{newline}{indent}");
                let value = pretty(&member.value, unit.unwrap_or("  "))?.replace('\n', &gap);
                (gap, value)
            }
            None => (if text.contains("\": ") { " " } else { "" }.to_owned(), member.value.to_string()),
        };
        let colon = if gap.is_empty() { ":" } else { ": " };
        let label = name.map(|name| format!("{}{colon}", json!(name))).unwrap_or_default();
        let source = member.source.clone().unwrap_or(label + &value);

        let mut edited = text.to_owned();
        if let Some(next) = next {
            edited.insert_str(next, &format!("{source},{gap}"));
            return Some(edited);
        }
        let close = self.range.end - 1;
        let previous = before(self.tokens, close).next()?;
        // On one line, whatever followed a line comment would be part of it.
        let gap = if is_line_comment(previous) && indent.is_none() { newline } else { &gap };
        match self.elements.last() {
            Some(last) if comma_after(self.tokens, last.end).is_some() => {
                edited.insert_str(previous.range.end, &format!("{gap}{source},"));
            }
            Some(last) => {
                edited.insert_str(previous.range.end, &format!("{gap}{source}"));
                edited.insert(last.end, ',');
            }
            None if indent.is_some() && !text[previous.range.end..close].contains('\n') => {
                edited.replace_range(previous.range.end..close, &format!("{gap}{source}{newline}{outer}"));
            }
            None => edited.insert_str(previous.range.end, &format!("{gap}{source}")),
        }
        Some(edited)
    }

    /// The text without the element at index `at`, and without one comma.
    ///
    /// An element goes with its own comma and the space after it: `[1, 2, 3]` without `2` is `[1, 3]`. The last
    /// goes with the space before it, and with the comma before it if it has none of its own: `[1, 2]`.
    fn without(&self, text: &str, at: usize) -> Option<String> {
        let tokens = self.tokens;
        let Range { start, end } = *self.elements.get(at)?;
        let previous = before(tokens, start).next()?;
        let own_comma = comma_after(tokens, end);
        let tail = own_comma.filter(|comma| *comma == end).map_or(end, |comma| comma + 1);
        let following = tokens.iter().find(|token| token.range.start >= tail)?;

        let is_alone = previous.range.start == self.range.start && following.range.end == self.range.end;
        let span = if is_alone {
            previous.range.end..following.range.start
        } else if at + 1 < self.elements.len() {
            start..following.range.start
        } else if is_line_comment(previous) && !text[tail..following.range.start].contains('\n') {
            start..tail
        } else {
            previous.range.end..tail
        };
        let comma = match own_comma {
            Some(comma) => Some(comma).filter(|comma| !span.contains(comma)),
            None => at.checked_sub(1).and_then(|at| comma_after(tokens, self.elements[at].end)),
        };
        let mut spans: Vec<_> = comma.map(|comma| comma..comma + 1).into_iter().chain([span]).collect();
        spans.sort_by_key(|span| span.start);
        let mut rest = text.to_owned();
        spans.into_iter().rev().for_each(|span| rest.replace_range(span, ""));
        Some(rest)
    }
}

fn descend<'a>(root: &'a ast::Object<'a>, path: &[&str]) -> Option<&'a ast::Object<'a>> {
    path.iter().try_fold(root, |object, key| find(object, key)?.value.as_object())
}

fn with_tokens(text: &str) -> Option<ParseResult<'_>> {
    let collect = CollectOptions { comments: CommentCollectionStrategy::AsTokens, tokens: true };
    jsonc_parser::parse_to_ast(text, &collect, &OPTIONS).ok()
}

/// Of members that share a name, the last counts.
fn find<'a>(object: &'a ast::Object<'a>, name: &str) -> Option<&'a ast::ObjectProp<'a>> {
    object.properties.iter().rfind(|member| member.name.as_str() == name)
}

fn before<'a>(tokens: &'a [TokenAndRange<'a>], at: usize) -> impl Iterator<Item = &'a TokenAndRange<'a>> {
    tokens.iter().rev().skip_while(move |token| token.range.end > at)
}

fn comma_after(tokens: &[TokenAndRange], at: usize) -> Option<usize> {
    let is_comment =
        |token: &TokenAndRange| matches!(token.token, Token::CommentLine(_) | Token::CommentBlock(_));
    let next = tokens.iter().find(|token| token.range.start >= at && !is_comment(token))?;
    (next.token == Token::Comma).then_some(next.range.start)
}

fn is_line_comment(token: &TokenAndRange) -> bool {
    matches!(token.token, Token::CommentLine(_))
}

fn indent_of_line(text: &str, at: usize) -> &str {
    let line = &text[line_start(text, at)..at];
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

/// The indentation of what begins at `at`, if that is first on its line.
fn indent_before(text: &str, at: usize) -> Option<&str> {
    Some(indent_of_line(text, at)).filter(|indent| line_start(text, at) + indent.len() == at)
}

fn pretty(value: &Value, unit: &str) -> Option<String> {
    let formatter = PrettyFormatter::with_indent(unit.as_bytes());
    let mut serializer = serde_json::Serializer::with_formatter(Vec::new(), formatter);
    value.serialize(&mut serializer).ok()?;
    String::from_utf8(serializer.into_inner()).ok()
}

/// JavaScript writes half a character where it has cut a string short, as in Claude Code's history.
/// Each becomes U+FFFD, which takes the same room, so that positions still hold.
fn without_lone_surrogates(text: &str) -> Cow<'_, str> {
    let unit = |at: usize| u16::from_str_radix(text.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let (mut masked, mut from) = (Cow::Borrowed(text), 0);
    while let Some(found) =
        text.as_bytes().get(from..).and_then(|rest| rest.iter().position(|it| *it == b'\\'))
    {
        let at = from + found;
        from = at + 2;
        match unit(at) {
            Some(0xD800..=0xDBFF) if matches!(unit(at + 6), Some(0xDC00..=0xDFFF)) => from = at + 12,
            Some(0xD800..=0xDFFF) => masked.to_mut().replace_range(at..at + 6, "\\uFFFD"),
            _ => {}
        }
    }
    masked
}
