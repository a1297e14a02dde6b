//! A class browser's view of the workspace. A dictionary is a module, and a selector is a method's name.
//!
//! A session whose code lives in an image answers the same tools in the same shapes, without locations.

pub mod classes;
pub mod dictionaries;
pub mod edits;
pub mod methods;
pub mod tests;

use std::fmt;

use patchbay_engine_core::{failures, page::Page};
use patchbay_index::query::{Filter, Location, Scope, SymbolKind};
use patchbay_index::{DefRef, Query};
use patchbay_tool::{ErrorCode, Failure, near_names};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ClassName {
    class_name: String,
    dictionary_name: Option<String>,
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MethodName {
    #[serde(flatten)]
    class: ClassName,
    selector: String,
    /// The static side.
    is_meta: Option<bool>,
}

#[derive(Clone, Deserialize, JsonSchema)]
struct Paging {
    /// Default 200.
    #[schemars(range(min = 1, max = 10_000))]
    limit: Option<usize>,
    cursor: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Source {
    source: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    location: Option<Location>,
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.location.iter().try_for_each(|it| writeln!(f, "{}:{}", it.file_id, it.start_line))?;
        f.write_str(&self.source)
    }
}

impl Paging {
    /// One page of `all`, described, and how many there are.
    fn cut<T, R>(&self, all: &[T], describe: impl FnMut(&T) -> R) -> Result<(Vec<R>, usize, Page), Failure> {
        let page = Page::new(all.len(), self.cursor.as_deref(), self.limit.unwrap_or(200), "raise limit")?;
        Ok((all[page.range.clone()].iter().map(describe).collect(), all.len(), page))
    }
}

fn dictionary(query: &Query, name: Option<&str>) -> Result<Scope, Failure> {
    query.scope(&Vec::from_iter(name.map(str::to_owned))).map_err(|_| {
        let name = name.unwrap_or_default();
        let near = near_names(name, query.files().map(|file| query.module_of(file)));
        Failure::new(ErrorCode::SymbolNotFound, format!("there is no dictionary `{name:.200}`"))
            .fixes(near.into_iter().map(str::to_owned))
            .fix("list_dictionaries names them all")
    })
}

fn symbols(query: &mut Query, scope: Scope, kinds: &[SymbolKind]) -> Vec<DefRef> {
    query.search(None, &Filter { scope, kinds: kinds.into(), ..Filter::default() })
}

/// Go's named types are among them, since they have methods.
fn classes(query: &mut Query, scope: Scope) -> Vec<DefRef> {
    let mut found = symbols(
        query,
        scope,
        &[SymbolKind::Class, SymbolKind::Interface, SymbolKind::Enum, SymbolKind::Type],
    );
    found.retain(|&def| query.is_class(def));
    found
}

fn is_method(query: &Query, def: DefRef) -> bool {
    matches!(query.kind(def), SymbolKind::Method | SymbolKind::Function) || query.is_property(def)
}

impl ClassName {
    fn locate(&self, query: &mut Query) -> Result<DefRef, Failure> {
        let (scope, name) = (dictionary(query, self.dictionary_name.as_deref())?, self.class_name.trim());
        let mut found = classes(query, scope);
        found.retain(|&def| query.name(def) == name || query.qualified_name(def) == name);
        match found[..] {
            [only] => Ok(only),
            [] if self.dictionary_name.is_some() => Err(Failure::new(
                ErrorCode::SymbolNotFound,
                format!("that dictionary has no class `{name:.200}`"),
            )),
            [] => match failures::locate(query, name)? {
                def if query.is_class(def) || query.is_test_class(def) => Ok(def),
                _ => Err(Failure::invalid_argument("className", format!("`{name}` is not a class"))),
            },
            _ => Err(Failure::new(
                ErrorCode::AmbiguousSymbol,
                format!("`{name}` fits {} classes; give dictionaryName", found.len()),
            )
            .fixes(found.iter().take(20).map(|&def| query.module_of(def).to_owned()))),
        }
    }
}

impl MethodName {
    /// With `inherited`, the nearest in the class's ancestors will do.
    fn locate(&self, query: &mut Query, inherited: bool) -> Result<DefRef, Failure> {
        let class = self.class.locate(query)?;
        let selector = self.selector.trim().trim_end_matches("()");
        let ancestors = if inherited && query.is_class(class) { query.ancestors(class) } else { Vec::new() };
        for owner in [class].into_iter().chain(ancestors) {
            let mut found = query.members(owner);
            found.retain(|&def| {
                query.name(def) == selector && self.is_meta.is_none_or(|it| it == query.is_static(def))
            });
            if found.iter().any(|&def| !query.is_static(def)) {
                found.retain(|&def| !query.is_static(def));
            }
            match found[..] {
                [] => {}
                [only] => return Ok(only),
                _ => {
                    return Err(failures::ambiguous(query, selector, &found)
                        .fix("get_symbol and edit_symbol take those"));
                }
            }
        }
        let members = query.members(class);
        let near = near_names(selector, members.iter().map(|&def| query.name(def)));
        let side = match self.is_meta {
            Some(true) => "static ",
            Some(false) => "instance ",
            None => "",
        };
        let message = format!("`{}` has no {side}method `{selector:.200}`", query.qualified_name(class));
        Err(Failure::new(ErrorCode::SymbolNotFound, message).fixes(near.into_iter().map(str::to_owned)))
    }
}
