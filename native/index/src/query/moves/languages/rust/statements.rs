//! The text of `use` declarations.

use std::ops::Range;

use crate::query::moves::lists;

/// Where the tree is, between `use` and `;`.
fn tree_of(text: &str) -> Option<Range<usize>> {
    let keyword =
        text.match_indices("use ").find(|&(at, _)| at == 0 || text[..at].ends_with(char::is_whitespace))?.0;
    Some(keyword + "use ".len()..text.rfind(';')?)
}

/// Its attributes and visibility, and `use `.
pub(super) fn opening(text: &str) -> &str {
    tree_of(text).map_or("use ", |tree| &text[..tree.start])
}

fn braces_of(text: &str, tree: &Range<usize>) -> Option<Range<usize>> {
    Some(tree.start + text[tree.clone()].find('{')?..tree.end)
}

/// What is left of a tree without the leaf that binds `name`.
fn tree_without(tree: &str, parent: &str, name: &str) -> Option<String> {
    let Some(braces) = braces_of(tree, &(0..tree.len())) else {
        let last = tree.rsplit([' ', ':']).next()?;
        return (last == name || last == "self" && parent == name).then(String::new);
    };
    let prefix = &tree[..braces.start];
    let parent = prefix.trim_end_matches(':').rsplit(':').next().unwrap_or_default();
    let items = lists::items(tree, braces.start + 1..braces.end - 1);
    let (index, rest) = items
        .iter()
        .enumerate()
        .find_map(|(index, item)| Some((index, tree_without(&tree[item.clone()], parent, name)?)))?;
    Some(match items.len() {
        _ if !rest.is_empty() => [&tree[..items[index].start], &rest, &tree[items[index].end..]].concat(),
        1 => String::new(),
        2 if &tree[items[1 - index].clone()] == "self" => prefix.trim_end_matches(':').to_owned(),
        2 if !tree[items[1 - index].clone()].starts_with("self ") && !tree.contains('\n') => {
            format!("{prefix}{}", &tree[items[1 - index].clone()])
        }
        _ => lists::without(tree, &items, index),
    })
}

pub(super) fn without(text: &str, name: &str) -> Option<String> {
    let tree = tree_of(text)?;
    let rest = tree_without(text[tree.clone()].trim(), "", name)?;
    Some(if rest.is_empty() { rest } else { format!("{}{rest};", &text[..tree.start]) })
}

pub(super) fn merged(text: &str, new: &str) -> Option<String> {
    let (path, item) = new.strip_suffix(';')?.rsplit_once("::")?;
    let rest = text.strip_prefix(path)?.strip_prefix("::")?.strip_suffix(';')?;
    if !rest.starts_with('{') {
        let [first, second] = if rest < item { [rest, item] } else { [item, rest] };
        return (!rest.contains(':')).then(|| format!("{path}::{{{first}, {second}}};"));
    }
    let items = lists::items(text, path.len() + "::{".len()..text.len() - "};".len());
    let is_there = items.iter().any(|it| text[it.clone()] == *item);
    (!items.is_empty()).then(|| if is_there { text.to_owned() } else { lists::with(text, &items, item) })
}

#[test]
fn a_leaf_leaves_a_tree_of_any_depth() {
    let rest = |text, name| without(text, name).unwrap();
    assert_eq!(rest("use a::{b::{c, d}, e};", "c"), "use a::{b::d, e};");
    assert_eq!(rest("pub use a::{b::{c}, e as f};", "c"), "pub use a::e as f;");
    assert_eq!(rest("use a::b::{self, c};", "c"), "use a::b;");
    assert_eq!(rest("use a::b::{self, c};", "b"), "use a::b::c;");
    assert_eq!(rest("#[cfg(unix)]\nuse a::b;", "b"), "");
    assert_eq!(merged("use a::c;", "use a::b;").unwrap(), "use a::{b, c};");
}
