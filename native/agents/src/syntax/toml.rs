//! TOML, which is edited by whole lines.

use std::ops::Range;

use serde_json::{Map, Value};
use toml_edit::{Document, InlineTable, Item, Key, TableLike};

use super::{Cut, Member, line_start, newline_of};

pub(super) fn parse(text: &str) -> Result<Map<String, Value>, String> {
    match Document::parse(text) {
        Ok(document) => Ok(members(document.as_table())),
        Err(error) => {
            let line = text
                .bytes()
                .take(error.span().map_or(0, |span| span.start))
                .filter(|it| *it == b'\n')
                .count();
            Err(format!("{} on line {}", error.message(), line + 1))
        }
    }
}

pub(super) fn insert(text: &str, section: &str, name: &str, member: &Member) -> Option<String> {
    let newline = newline_of(text);
    let source = match &member.source {
        Some(source) => source.clone(),
        None => {
            let line = |(key, value)| Some(format!("{newline}{} = {}", Key::new(key), to_toml(value)?));
            let lines: Option<String> = member.value.as_object()?.iter().map(line).collect();
            format!("[{section}.{}]{}", Key::new(name), lines?)
        }
    };
    let mut starts = text.match_indices('\n').map(|(at, _)| at + 1).chain([0]);
    let next =
        member.before.as_deref().and_then(|next| starts.find(|at| text[*at..].lines().next() == Some(next)));
    Some(match next {
        Some(at) => {
            let blank = if source.trim_start().starts_with('[') { newline } else { "" };
            format!("{}{source}{newline}{blank}{}", &text[..at], &text[at..])
        }
        None if text.is_empty() => format!("{source}{newline}"),
        // The file keeps its way of ending.
        None if text.ends_with('\n') => format!("{text}{newline}{source}{newline}"),
        None => format!("{text}{newline}{newline}{source}"),
    })
}

/// Undoes what [`insert`] does, to the byte.
pub(super) fn remove(text: &str, section: &str, name: &str) -> Option<Cut> {
    let document = Document::parse(text).ok()?;
    let mut spans = Vec::new();
    collect_spans(document.get(section)?.as_table()?.get(name)?, &mut spans);
    spans.sort_by_key(|span| span.start);

    let mut blocks: Vec<Range<usize>> = Vec::new();
    for span in spans {
        let end = text[span.end..].find(['\r', '\n']).map_or(text.len(), |end| span.end + end);
        let start = line_start(text, span.start);
        match blocks.last_mut() {
            Some(last) if start <= last.end || is_only_comments(&text[last.end..start]) => {
                last.end = last.end.max(end)
            }
            _ => blocks.push(start..end),
        }
    }
    let newline = newline_of(text);
    let source = blocks.iter().map(|block| &text[block.clone()]).collect::<Vec<_>>().join(newline);
    let before = text[blocks.last()?.end..].lines().find(|line| !line.trim().is_empty()).map(str::to_owned);

    let mut rest = text.to_owned();
    for block in blocks.into_iter().rev() {
        let (head, tail) = (&rest[..block.start], &rest[block.end..]);
        rest = if tail.trim().is_empty() && !head.is_empty() {
            without_last_block(head, tail)
        } else if source.trim_start().starts_with('[') {
            format!("{head}{}", after_line_end(after_line_end(tail)))
        } else {
            format!("{head}{}", after_line_end(tail))
        };
    }
    Some(Cut { rest, source, before })
}

/// Drops the blank line before the block too. The line before that keeps its own line end,
/// which in a file with both kinds need not be the block's.
fn without_last_block(head: &str, tail: &str) -> String {
    let shorter = before_line_end(head);
    if tail.is_empty() {
        before_line_end(shorter).to_owned()
    } else if shorter.ends_with('\n') {
        format!("{shorter}{}", after_line_end(tail))
    } else {
        format!("{head}{}", after_line_end(tail))
    }
}

fn after_line_end(text: &str) -> &str {
    text.strip_prefix("\r\n").or_else(|| text.strip_prefix('\n')).unwrap_or(text)
}

fn before_line_end(text: &str) -> &str {
    text.strip_suffix("\r\n").or_else(|| text.strip_suffix('\n')).unwrap_or(text)
}

fn is_only_comments(text: &str) -> bool {
    text.lines().map(str::trim).all(|line| line.is_empty() || line.starts_with('#'))
}

/// Where an item is written: its header if it has one, and each value under it.
fn collect_spans(item: &Item, spans: &mut Vec<Range<usize>>) {
    match item {
        Item::Table(table) => {
            spans.extend(table.span().filter(|_| !table.is_implicit() && !table.is_dotted()));
            table.iter().for_each(|(_, item)| collect_spans(item, spans));
        }
        _ => spans.extend(item.span()),
    }
}

fn members(table: &dyn TableLike) -> Map<String, Value> {
    let member = |(key, item): (&str, &Item)| {
        let value = match item {
            Item::None => Value::Null,
            Item::Value(value) => from_toml(value),
            Item::Table(table) => members(table).into(),
            Item::ArrayOfTables(tables) => tables.iter().map(|table| members(table)).collect(),
        };
        (key.to_owned(), value)
    };
    table.iter().map(member).collect()
}

fn from_toml(value: &toml_edit::Value) -> Value {
    use toml_edit::Value as Toml;
    match value {
        Toml::String(text) => text.value().as_str().into(),
        Toml::Integer(number) => (*number.value()).into(),
        Toml::Float(number) => (*number.value()).into(),
        Toml::Boolean(flag) => (*flag.value()).into(),
        Toml::Datetime(time) => time.value().to_string().into(),
        Toml::Array(items) => items.iter().map(from_toml).collect(),
        Toml::InlineTable(table) => members(table).into(),
    }
}

fn to_toml(value: &Value) -> Option<toml_edit::Value> {
    Some(match value {
        Value::Null => return None,
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => number.as_i64().map(Into::into).or(number.as_f64().map(Into::into))?,
        Value::String(text) => text.into(),
        Value::Array(items) => items.iter().map(to_toml).collect::<Option<toml_edit::Array>>()?.into(),
        Value::Object(members) => {
            let members = members.iter().map(|(key, value)| Some((key, to_toml(value)?)));
            members.collect::<Option<InlineTable>>()?.into()
        }
    })
}
