//! Reading classes.

use std::collections::BTreeSet;
use std::fmt;

use patchbay_engine_core::{
    page::Page,
    render::{Count, joined},
};
use patchbay_index::query::{Location, Scope};
use patchbay_index::{DefRef, Query};
use patchbay_tool::Failure;
use patchbay_workbench::{DefId, Document};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::methods::Method;
use super::{ClassName, Paging, Source, classes, dictionary, is_method};

const MAX_SUBCLASSES: usize = 1000;

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Class {
    name: String,
    dictionary_name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    location: Option<Location>,
}

impl Class {
    fn of(query: &Query, def: DefRef) -> Self {
        let symbol = query.symbol(def);
        Self {
            name: symbol.qualified_name,
            dictionary_name: symbol.module_id,
            location: Some(symbol.location),
        }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Classes {
    classes: Vec<Class>,
    total: usize,
    #[serde(flatten)]
    page: Page,
}

impl Classes {
    pub(super) fn of(query: &Query, defs: &[DefRef], paging: &Paging) -> Result<Self, Failure> {
        paging.cut(defs, |&def| Class::of(query, def)).map(|(classes, total, page)| Self {
            classes,
            total,
            page,
        })
    }
}

impl fmt::Display for Classes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.total, if self.total == 1 { "class" } else { "classes" })?;
        for group in self.classes.chunk_by(|a, b| a.dictionary_name == b.dictionary_name) {
            write!(f, "\n{}: {}", group[0].dictionary_name, joined(group.iter().map(|it| &it.name), " "))?;
        }
        self.page.fmt(f)
    }
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ListClasses {
    dictionary_name: String,
    #[serde(flatten)]
    paging: Paging,
}

view!(
    ListClasses,
    "list_classes",
    "The classes in a dictionary, which is a module or package.",
    |self, query| -> Classes {
        let found = classes(query, dictionary(query, Some(&self.dictionary_name))?);
        Classes::of(query, &found, &self.paging)
    }
);

#[derive(Clone, Deserialize, JsonSchema)]
pub struct ListAllClasses(Paging);

view!(ListAllClasses, "list_all_classes", "Every class, by dictionary.", |self, query| -> Classes {
    let found = classes(query, Scope::default());
    Classes::of(query, &found, &self.0)
});

#[derive(Clone, Deserialize, JsonSchema)]
pub struct DescribeClass(ClassName);

#[derive(Serialize, JsonSchema)]
pub struct Description {
    #[serde(flatten)]
    class: Class,
    definition: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    comment: Option<String>,
    /// Nearest first.
    superclasses: Vec<String>,
    fields: Vec<String>,
    methods: Vec<Method>,
}

view!(
    DescribeClass,
    "describe_class",
    "A class's heading, comment, superclasses, fields and methods.",
    |self, query| -> Description {
        let class = self.0.locate(query)?;
        let (methods, fields): (Vec<_>, Vec<_>) =
            query.members(class).into_iter().partition(|&def| is_method(query, def));
        Ok(Description {
            class: Class::of(query, class),
            definition: query.signature(class),
            comment: query.doc(class),
            superclasses: query.ancestors(class).into_iter().map(|def| query.qualified_name(def)).collect(),
            fields: fields.into_iter().map(|def| query.name(def).to_owned()).collect(),
            methods: methods.into_iter().map(|def| Method::of(query, def)).collect(),
        })
    }
);

impl fmt::Display for Description {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.class.location.iter().try_for_each(|it| write!(f, "{}:{} ", it.file_id, it.start_line))?;
        f.write_str(&self.definition)?;
        self.comment.iter().try_for_each(|comment| write!(f, "\n{comment}"))?;
        for (label, names) in [("inherits", &self.superclasses), ("fields", &self.fields)] {
            if !names.is_empty() {
                write!(f, "\n{label}: {}", names.join(", "))?;
            }
        }
        write!(f, "\n{}", Count(self.methods.len(), "method"))?;
        self.methods.iter().try_for_each(|method| write!(f, "\n  {}", method.heading()))
    }
}

/// The text that `read` takes from a definition's file.
pub(super) fn source(query: &Query, def: DefRef, read: fn(&Document, DefId) -> String) -> Source {
    let anchor = query.anchor(def);
    let document = Document::parse(anchor.path.into(), anchor.dialect, anchor.text.into());
    Source { source: read(&document, anchor.id), location: Some(query.symbol(def).location) }
}

#[derive(Clone, Deserialize, JsonSchema)]
pub struct GetClassDefinition(ClassName);

view!(GetClassDefinition, "get_class_definition", "A class's source without its methods.", |self,
                                                                                            query|
 -> Source {
    self.0.locate(query).map(|class| source(query, class, Document::definition))
});

#[derive(Clone, Deserialize, JsonSchema)]
pub struct ExportClassSource(ClassName);

view!(
    ExportClassSource,
    "export_class_source",
    "A class's whole source, with all of its methods.",
    |self, query| -> Source {
        let class = self.0.locate(query)?;
        let mut whole = source(query, class, Document::source);
        for part in query.parts_outside(class) {
            whole.source += &format!("\n\n{}", source(query, part, Document::source).source);
        }
        Ok(whole)
    }
);

#[derive(Clone, Deserialize, JsonSchema)]
pub struct GetClassHierarchy(ClassName);

#[derive(Serialize, JsonSchema)]
pub struct Hierarchy {
    /// Nearest first.
    superclasses: Vec<Class>,
    /// Each after the class that it extends. The first 1,000.
    subclasses: Vec<Subclass>,
    #[serde(skip)]
    name: String,
}

#[derive(Serialize, JsonSchema)]
struct Subclass {
    #[serde(flatten)]
    class: Class,
    /// 1 for a direct subclass.
    depth: usize,
}

view!(GetClassHierarchy, "get_class_hierarchy", "A class's superclasses and subclasses.", |self,
                                                                                           query|
 -> Hierarchy {
    let class = self.0.locate(query)?;
    let (mut subclasses, mut seen, mut waiting) = (Vec::new(), BTreeSet::new(), vec![(class, 0)]);
    while let Some((def, depth)) = waiting.pop().filter(|_| subclasses.len() < MAX_SUBCLASSES) {
        if seen.insert(def) {
            subclasses.extend((depth > 0).then(|| Subclass { class: Class::of(query, def), depth }));
            waiting.extend(query.subtypes(def).into_iter().rev().map(|subclass| (subclass, depth + 1)));
        }
    }
    let superclasses = query.ancestors(class).into_iter().map(|def| Class::of(query, def)).collect();
    Ok(Hierarchy { superclasses, subclasses, name: query.qualified_name(class) })
});

impl fmt::Display for Hierarchy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)?;
        self.superclasses.iter().try_for_each(|it| write!(f, " < {}", it.name))?;
        for Subclass { class, depth } in &self.subclasses {
            write!(f, "\n{:1$}{2} ({3})", "", depth * 2, class.name, class.dictionary_name)?;
        }
        if self.subclasses.len() == MAX_SUBCLASSES {
            f.write_str("\nand maybe more; ask about a subclass")
        } else {
            Ok(())
        }
    }
}
