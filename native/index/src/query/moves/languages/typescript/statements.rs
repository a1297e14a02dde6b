//! The text of `import` and `export … from` statements.

use std::ops::Range;

use crate::query::Query;
use crate::query::moves::lists;
use crate::sources::FileId;

/// `import type Default, { a, b as c } from "./specifier" with { … };`, in pieces.
pub(super) struct Statement<'t> {
    text: &'t str,
    /// `import`, `import type`, `export` or `export type`.
    pub keywords: &'t str,
    /// What stands outside the braces: `Default`, `* as all`.
    plain: Vec<&'t str>,
    braces: Option<Range<usize>>,
    items: Vec<Range<usize>>,
    /// Without its quotes. Empty in `export { a }`.
    specifier: Range<usize>,
    /// Where `from` begins, or would.
    from: usize,
}

impl<'t> Statement<'t> {
    /// The import at `pos` of a file.
    pub fn at(query: &Query<'t>, file: FileId, pos: u32) -> Option<Self> {
        Self::parse(query.import_at(file, pos)?.1)
    }

    pub fn parse(text: &'t str) -> Option<Self> {
        let all = ["import type ", "export type ", "import", "export"];
        let keywords =
            all.into_iter().find(|it| text.starts_with(it) && !text.starts_with("import type from"))?;
        let first_quote = text.find(['"', '\'']).unwrap_or(text.len());
        let open = text.find('{').filter(|&open| open < first_quote);
        let braces = match open {
            Some(open) => Some(open..open + text[open..].find('}')? + 1),
            None => None,
        };
        let rest = braces.as_ref().map_or(0, |braces| braces.end);
        let specifier = match text[rest..].find(['"', '\'']).map(|at| rest + at) {
            Some(quote) => quote + 1..quote + 1 + text[quote + 1..].find(&text[quote..=quote])?,
            None => rest..rest,
        };
        let from = text[rest..specifier.start].rfind("from").map_or(rest.max(keywords.len()), |at| rest + at);
        let plain = text
            .get(keywords.len()..open.unwrap_or(from))?
            .split(',')
            .map(str::trim)
            .filter(|it| !it.is_empty());
        let items = braces.as_ref().map(|braces| lists::items(text, braces.start + 1..braces.end - 1));
        Some(Self {
            text,
            keywords: text[..keywords.len()].trim_end(),
            plain: plain.collect(),
            braces,
            items: items.unwrap_or_default(),
            specifier,
            from,
        })
    }

    pub fn specifier(&self) -> &'t str {
        &self.text[self.specifier.clone()]
    }

    /// What binds `name`, as it would stand alone between the keywords and `from`.
    pub fn clause_of(&self, name: &str) -> Option<String> {
        match lists::position(self.text, &self.items, name) {
            Some(index) => Some(format!("{{ {} }}", &self.text[self.items[index].clone()])),
            None => self.plain.iter().find(|it| binds(it, name)).map(|it| (*it).to_owned()),
        }
    }

    /// Another statement with these quotes and this ending.
    pub fn like(&self, keywords: &str, clause: &str, specifier: &str) -> String {
        let quote = &self.text[self.specifier.start - 1..self.specifier.start];
        format!("{keywords} {clause} from {quote}{specifier}{}", &self.text[self.specifier.end..])
    }

    /// The same statement, with no attributes.
    pub fn style(&self) -> String {
        let quote = &self.text[self.specifier.end..=self.specifier.end];
        format!("import {quote}{quote}{}", if self.text.ends_with(';') { ";" } else { "" })
    }
}

fn binds(clause: &str, name: &str) -> bool {
    clause.rsplit(' ').next() == Some(name)
}

pub(super) fn is_type_only(statement: &str) -> bool {
    Statement::parse(statement).is_some_and(|it| it.keywords.ends_with("type"))
}

pub(super) fn without(text: &str, name: &str) -> Option<String> {
    let statement = Statement::parse(text)?;
    let mut clauses = statement.plain.clone();
    match lists::position(text, &statement.items, name) {
        Some(index) if statement.items.len() > 1 => {
            return Some(lists::without(text, &statement.items, index));
        }
        Some(_) => {}
        None => {
            clauses.remove(clauses.iter().position(|it| binds(it, name))?);
            clauses
                .extend(statement.braces.filter(|_| !statement.items.is_empty()).map(|braces| &text[braces]));
        }
    }
    if clauses.is_empty() {
        return Some(String::new());
    }
    Some(format!("{} {} {}", statement.keywords, clauses.join(", "), &text[statement.from..]))
}

pub(super) fn merged(text: &str, new: &str) -> Option<String> {
    let (old, added) = (Statement::parse(text)?, Statement::parse(new)?);
    let is_alike =
        old.keywords == added.keywords && old.specifier() == added.specifier() && added.plain.is_empty();
    let [item] = &added.items[..] else { return None };
    let item = &new[item.clone()];
    match old.items.iter().any(|it| text[it.clone()] == *item) {
        _ if !is_alike || old.items.is_empty() => None,
        true => Some(text.to_owned()),
        false => Some(lists::with(text, &old.items, item)),
    }
}

#[test]
fn a_name_leaves_any_form_of_statement() {
    let rest = |text, name| without(text, name).unwrap();
    assert_eq!(rest("import D, { a } from './x';", "a"), "import D from './x';");
    assert_eq!(rest("import D, { a } from './x';", "D"), "import { a } from './x';");
    assert_eq!(rest("import D, * as all from './x'", "all"), "import D from './x'");
    assert_eq!(rest("export { type a as b, from } from \"x\"", "b"), "export { from } from \"x\"");
    assert_eq!(rest("import type { A } from './x';", "A"), "");
    assert_eq!(rest("export { a, b };", "a"), "export { b };");
    assert_eq!(without("import { a } from './x';", "b"), None);
}
