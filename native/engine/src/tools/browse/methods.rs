//! Reading and finding methods.

use std::fmt;

use patchbay_engine_core::{
    failures,
    page::Page,
    render::{ByFile, Count},
};
use patchbay_index::query::{Location, ReferenceKind, Scope, SymbolKind, Use};
use patchbay_index::{DefRef, Query};
use patchbay_tool::Failure;
use patchbay_workbench::Document;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{ClassName, MethodName, Paging, Source, classes, is_method, symbols};

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Method {
    /// Empty for a function outside any class.
    class_name: String,
    /// Empty for code at the top of a file.
    selector: String,
    is_meta: bool,
    /// Only an image has these.
    #[serde(skip_serializing_if = "Option::is_none")]
    category: Option<String>,
    /// Its signature, or in a search the line that was found.
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    location: Option<Location>,
    /// The use has the name, and a receiver of unknown type.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    possible: bool,
}

impl Method {
    pub fn of(query: &Query, def: DefRef) -> Self {
        let symbol = query.symbol(def);
        let name = if query.anchor(def).id.is_some() { &symbol.qualified_name } else { "" };
        let (class, selector) =
            name.rsplit_once('.').unwrap_or(if query.is_class(def) { (name, "") } else { ("", name) });
        Self {
            class_name: class.into(),
            selector: selector.into(),
            is_meta: query.is_static(def),
            category: None,
            text: Some(symbol.signature),
            location: Some(symbol.location),
            possible: false,
        }
    }

    fn around(query: &Query, &(found, possible): &(Use, bool)) -> Self {
        let reference = query.reference(&found);
        Self {
            text: Some(reference.text),
            location: Some(reference.location),
            possible,
            ..Self::of(query, query.container(&found))
        }
    }

    pub fn heading(&self) -> String {
        let text = self.text.as_deref().unwrap_or(&self.selector);
        if self.is_meta && !text.contains("static") { format!("{text} [static]") } else { text.to_owned() }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Methods {
    methods: Vec<Method>,
    total: usize,
    #[serde(flatten)]
    page: Page,
    #[serde(skip)]
    are_lines: bool,
}

impl Methods {
    fn declared(query: &Query, defs: &[DefRef], paging: &Paging) -> Result<Self, Failure> {
        let (methods, total, page) = paging.cut(defs, |&def| Method::of(query, def))?;
        Ok(Self { methods, total, page, are_lines: false })
    }

    /// The places that use any of `defs`, proven ones first.
    fn using(
        query: &mut Query,
        defs: &[DefRef],
        paging: &Paging,
        is_wanted: fn(ReferenceKind) -> bool,
    ) -> Result<Self, Failure> {
        let uses = query.uses_of_all(defs);
        let marked =
            uses.resolved.iter().map(|&it| (it, false)).chain(uses.possible.iter().map(|&it| (it, true)));
        let marked: Vec<_> = marked.filter(|(it, _)| is_wanted(it.kind)).collect();
        let (methods, total, page) = paging.cut(&marked, |found| Method::around(query, found))?;
        Ok(Self { methods, total, page, are_lines: true })
    }
}

impl fmt::Display for Methods {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Count(self.total, if self.are_lines { "place" } else { "method" }).fmt(f)?;
        let mut files = ByFile::default();
        for (method, location) in self.methods.iter().filter_map(|it| Some((it, it.location.as_ref()?))) {
            files.row(f, &location.file_id)?;
            let name = if self.are_lines {
                format!("{}.{}", method.class_name, method.selector)
            } else {
                method.class_name.clone()
            };
            let text =
                if self.are_lines { method.text.clone().unwrap_or_default() } else { method.heading() };
            match name.trim_matches('.') {
                "" => write!(f, "{} {text}", location.start_line)?,
                name => write!(f, "{} {name}: {text}", location.start_line)?,
            }
            f.write_str(if method.possible { "  [possible]" } else { "" })?;
        }
        self.page.fmt(f)
    }
}

fn all_methods(query: &mut Query) -> Vec<DefRef> {
    let mut found =
        symbols(query, Scope::default(), &[SymbolKind::Method, SymbolKind::Function, SymbolKind::Field]);
    found.retain(|&def| is_method(query, def));
    found
}

fn implementors(query: &mut Query, selector: &str) -> Vec<DefRef> {
    let mut found = all_methods(query);
    found.retain(|&def| query.name(def) == selector.trim());
    found
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ListMethods {
    #[serde(flatten)]
    class: ClassName,
    /// Only the static side, or only the other.
    is_meta: Option<bool>,
    #[serde(flatten)]
    paging: Paging,
}

view!(ListMethods, "list_methods", "The methods that a class defines itself.", |self, query| -> Methods {
    let class = self.class.locate(query)?;
    let mut found = query.members(class);
    found.retain(|&def| is_method(query, def) && self.is_meta.is_none_or(|it| it == query.is_static(def)));
    Methods::declared(query, &found, &self.paging)
});

#[derive(Clone, Deserialize, JsonSchema)]
pub struct GetMethodSource(MethodName);

view!(GetMethodSource, "get_method_source", "A method's source, with its comment.", |self,
                                                                                     query|
 -> Source {
    self.0.locate(query, true).map(|def| classes::source(query, def, Document::source))
});

#[derive(Clone, Deserialize, JsonSchema)]
struct Selector {
    selector: String,
    #[serde(flatten)]
    paging: Paging,
}

#[derive(Clone, Deserialize, JsonSchema)]
pub struct FindImplementors(Selector);

view!(FindImplementors, "find_implementors", "Every method and function with this name.", |self,
                                                                                           query|
 -> Methods {
    let found = implementors(query, &self.0.selector);
    Methods::declared(query, &found, &self.0.paging)
});

#[derive(Clone, Deserialize, JsonSchema)]
pub struct FindSenders(Selector);

view!(
    FindSenders,
    "find_senders",
    "The methods that call or use any method with this name.",
    |self, query| -> Methods {
        let found = implementors(query, &self.0.selector);
        Methods::using(query, &found, &self.0.paging, |kind| {
            !kind.is_import() && kind != ReferenceKind::Extends
        })
    }
);

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FindReferencesTo {
    object_name: String,
    #[serde(flatten)]
    paging: Paging,
}

view!(
    FindReferencesTo,
    "find_references_to",
    "The methods that refer to a class or a global.",
    |self, query| -> Methods {
        let def = failures::locate(query, &self.object_name)?;
        Methods::using(query, &[def], &self.paging, |kind| !kind.is_import())
    }
);

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SearchMethodSource {
    #[schemars(length(min = 1))]
    term: String,
    /// Default true.
    ignore_case: Option<bool>,
    #[serde(flatten)]
    paging: Paging,
}

view!(
    SearchMethodSource,
    "search_method_source",
    "The methods whose source contains a text.",
    |self, query| -> Methods {
        let fold =
            |text: &str| if self.ignore_case == Some(false) { text.to_owned() } else { text.to_lowercase() };
        let (term, all) = (fold(&self.term), all_methods(query));
        let first_match = |&def: &DefRef| {
            let source = query.source(def);
            let (line, text) =
                (source.first_line..).zip(source.lines).find(|(_, text)| fold(text).contains(&term))?;
            Some((def, line, text))
        };
        let (methods, total, page) = self.paging.cut(
            &all.iter().filter_map(first_match).collect::<Vec<_>>(),
            |&(def, line, text)| {
                let method = Method::of(query, def);
                let location = method.location.clone().map(|it| Location {
                    start_line: line,
                    start_column: 1,
                    end_line: None,
                    ..it
                });
                Method { text: Some(format!("{:.160}", text.trim())), location, ..method }
            },
        )?;
        Ok(Methods { methods, total, page, are_lines: true })
    }
);
