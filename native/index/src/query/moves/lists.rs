//! Lists that commas separate, such as the names of an import, edited so that the other items stay as written.

use std::ops::Range;

use crate::text::last_word;

/// The items of the list that fills `within`, without white space and comments. Inner lists are not split.
pub(super) fn items(text: &str, within: Range<usize>) -> Vec<Range<usize>> {
    let mut items = Vec::new();
    let mut item: Option<Range<usize>> = None;
    let mut depth = 0;
    let mut at = within.start;
    while let Some(letter) = text[at..within.end].chars().next() {
        let rest = &text[at..within.end];
        if rest.starts_with("//") || letter == '#' && !text[..at].ends_with(char::is_alphanumeric) {
            at += rest.find('\n').unwrap_or(rest.len());
            continue;
        }
        if rest.starts_with("/*") {
            at += rest.find("*/").map_or(rest.len(), |end| end + 2);
            continue;
        }
        let end = at + letter.len_utf8();
        depth += i32::from(letter == '{') - i32::from(letter == '}');
        if letter == ',' && depth == 0 {
            items.extend(item.take());
        } else if !letter.is_whitespace() && letter != '\\' {
            item = Some(item.map_or(at, |item| item.start)..end);
        }
        at = end;
    }
    items.extend(item);
    items
}

/// The item that binds `name`: `name` itself, or `other as name`.
pub(super) fn position(text: &str, items: &[Range<usize>], name: &str) -> Option<usize> {
    items.iter().position(|item| text[item.clone()].rsplit(char::is_whitespace).next() == Some(name))
}

/// The item that binds `path` as `name`. It has no `as` if `name` is the last part of the path.
pub(super) fn aliased(path: &str, name: &str) -> String {
    if path.rsplit("::").next() == Some(name) { path.to_owned() } else { format!("{path} as {name}") }
}

/// The text without one of at least two items.
pub(super) fn without(text: &str, items: &[Range<usize>], index: usize) -> String {
    let item = &items[index];
    let line = line_start(text, item.start)..next_line(text, item.end);
    let has_own_line = text[line.start..item.start].trim().is_empty()
        && items.get(index + 1).is_none_or(|next| next.start >= line.end)
        && !text[item.end..line.end].contains(['}', ')', '\\'])
        && text[item.end..line.end].trim_start().starts_with(',');
    let cut = match items.get(index + 1) {
        _ if has_own_line => line,
        Some(next) => item.start..next.start,
        None => items[index - 1].end..item.end,
    };
    [&text[..cut.start], &text[cut.end..]].concat()
}

/// The text with a new item in a list that has some. A list that is in order stays so.
pub(super) fn with(text: &str, items: &[Range<usize>], new: &str) -> String {
    let key = |item: &str| last_word(item.split(" as ").next().unwrap_or(item)).to_lowercase();
    let keys: Vec<_> = items.iter().map(|item| key(&text[item.clone()])).collect();
    let index = if keys.is_sorted() { keys.partition_point(|other| *other <= key(new)) } else { items.len() };
    let neighbour = &items[index.min(items.len() - 1)];
    let indent = &text[line_start(text, neighbour.start)..neighbour.start];
    let has_own_lines = indent.trim().is_empty() && !text.contains('\\');
    let gap = if has_own_lines { format!("\n{indent}") } else { " ".to_owned() };
    let after = text[neighbour.end..next_line(text, neighbour.end)].trim_end();
    let (at, added) = if index < items.len() {
        (neighbour.start, format!("{new},{gap}"))
    } else if has_own_lines && after.starts_with(',') && !after.contains(['}', ')']) {
        (neighbour.end + after.len(), format!("{gap}{new},"))
    } else {
        (neighbour.end, format!(",{gap}{new}"))
    };
    [&text[..at], &added, &text[at..]].concat()
}

pub(super) fn line_start(text: &str, offset: usize) -> usize {
    text[..offset].rfind('\n').map_or(0, |newline| newline + 1)
}

/// Where the line after the one with `offset` starts.
pub(super) fn next_line(text: &str, offset: usize) -> usize {
    text[offset..].find('\n').map_or(text.len(), |newline| offset + newline + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn inside(text: &str) -> Vec<Range<usize>> {
        items(text, 1..text.len() - 1)
    }

    #[test]
    fn the_other_items_keep_their_layout_and_comments() {
        let lines = "{\n  a, // first, really\n  b as c,\n  e,\n}";
        assert_eq!(position(lines, &inside(lines), "c"), Some(1));
        assert_eq!(without(lines, &inside(lines), 0), "{\n  b as c,\n  e,\n}");
        assert_eq!(with(lines, &inside(lines), "d"), "{\n  a, // first, really\n  b as c,\n  d,\n  e,\n}");
        assert_eq!(with(lines, &inside(lines), "f"), "{\n  a, // first, really\n  b as c,\n  e,\n  f,\n}");
        let line = "{ b, a::{x, y} }";
        assert_eq!(without(line, &inside(line), 1), "{ b }");
        assert_eq!(without(line, &inside(line), 0), "{ a::{x, y} }");
    }
}
