//! The text of `import` and `from … import` statements, and where they can stand.

use std::ops::Range;

use crate::query::Query;
use crate::query::moves::lists::{self, line_start, next_line};
use crate::sources::FileId;

pub(super) struct Statement<'t> {
    text: &'t str,
    /// What follows `from`.
    pub module: Option<&'t str>,
    items: Vec<Range<usize>>,
}

impl<'t> Statement<'t> {
    /// The import at `pos` of a file.
    pub fn at(query: &Query<'t>, file: FileId, pos: u32) -> Option<Self> {
        Self::parse(query.import_at(file, pos)?.1)
    }

    pub fn parse(text: &'t str) -> Option<Self> {
        let is_keyword = |&(at, _): &(usize, &str)| {
            (at == 0 || text[..at].ends_with([' ', '\t', '\n']))
                && text[at + "import".len()..].starts_with([' ', '\t', '(', '*', '\\'])
        };
        let (keyword, _) = text.match_indices("import").find(is_keyword)?;
        let module =
            text[..keyword].strip_prefix("from").map(|it| it.trim_matches([' ', '\t', '\\', '\r', '\n']));
        let mut list = keyword + "import".len()..text.len();
        if text.ends_with(')') {
            list = list.start + text[list.clone()].find('(')? + 1..text.len() - 1;
        }
        Some(Self { text, module, items: lists::items(text, list) })
    }

    pub fn items(&self) -> impl Iterator<Item = &'t str> {
        self.items.iter().map(|item| &self.text[item.clone()])
    }

    /// `import a.b` binds `a`.
    fn position(&self, name: &str) -> Option<usize> {
        let is_dotted = |item: &str| !item.contains(' ') && item.split('.').next() == Some(name);
        lists::position(self.text, &self.items, name).or_else(|| self.items().position(is_dotted))
    }

    pub fn item_of(&self, name: &str) -> Option<&'t str> {
        self.items().nth(self.position(name)?)
    }
}

pub(super) fn without(text: &str, name: &str) -> Option<String> {
    let statement = Statement::parse(text)?;
    let index = statement.position(name)?;
    Some(if statement.items.len() == 1 {
        String::new()
    } else {
        lists::without(text, &statement.items, index)
    })
}

pub(super) fn merged(text: &str, new: &str) -> Option<String> {
    let (old, added) = (Statement::parse(text)?, Statement::parse(new)?);
    let item = added.items().next().filter(|_| added.items.len() == 1 && old.module == added.module)?;
    if old.items().any(|it| it == item) {
        return Some(text.to_owned());
    }
    let can_grow = old.module.is_some() && item != "*" && old.items().all(|it| it != "*");
    can_grow.then(|| lists::with(text, &old.items, item))
}

/// The start of the first token from `offset` on that is no comment.
fn skip_comments(text: &str, mut offset: usize) -> usize {
    loop {
        offset = text.len() - text[offset..].trim_start().len();
        if !text[offset..].starts_with('#') {
            return offset;
        }
        offset = next_line(text, offset);
    }
}

/// The line after the string that starts at `offset`, if one does.
fn after_docstring(text: &str, offset: usize) -> Option<usize> {
    let rest = text[offset..].strip_prefix(['r', 'u']).unwrap_or(&text[offset..]);
    let quote = ["\"\"\"", "'''", "\"", "'"].into_iter().find(|quote| rest.starts_with(quote))?;
    let end = text.len() - rest.len() + quote.len() + rest[quote.len()..].find(quote)?;
    Some(next_line(text, end))
}

/// After the docstring, or else after the comments that are not about the first statement.
pub(super) fn top(text: &str) -> usize {
    let is_special = |line: &str| line.starts_with("#!") || line.starts_with('#') && line.contains("coding");
    after_docstring(text, skip_comments(text, 0))
        .unwrap_or_else(|| super::super::after_heading(text, is_special, |line| line.starts_with('#')))
}

/// Where a function's first statement can go, and its indentation. `None` if its body is on the line of `def`.
pub(super) fn start_of_body(text: &str, header_end: usize) -> Option<(usize, &str)> {
    let colon = header_end + text.get(header_end..)?.find(':')?;
    let first = skip_comments(text, colon + 1);
    let indent = &text[line_start(text, first)..first];
    indent.trim().is_empty().then(|| (after_docstring(text, first).unwrap_or(next_line(text, colon)), indent))
}

#[test]
fn names_leave_and_join_any_form_of_statement() {
    assert_eq!(
        without("from a import (\n    b,  # why\n    c as d,\n)", "b").unwrap(),
        "from a import (\n    c as d,\n)"
    );
    assert_eq!(without("from importer import b, \\\n    c", "c").unwrap(), "from importer import b");
    assert_eq!(without("import a.b, c", "a").unwrap(), "import c");
    assert_eq!(merged("from a import b, d", "from a import c").unwrap(), "from a import b, c, d");
    assert_eq!(merged("import a", "import b"), None);
    assert_eq!(top("#!/bin/python\n'''Doc.\n'''\nx = 1\n"), 26);
}
