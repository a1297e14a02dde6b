//! Changing methods and classes.

use patchbay_engine_core::failures;
use patchbay_index::query::Scope;
use patchbay_index::{DefRef, Query};
use patchbay_tool::{ErrorCode, Failure};
use patchbay_workbench::{Document, Placement};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{ClassName, MethodName, classes, dictionary, is_method};
use crate::tools::edit::{Draft, check_length};

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CompileMethod {
    #[serde(flatten)]
    class: ClassName,
    /// One whole method.
    source: String,
    /// Only an image has these.
    #[serde(rename = "category")]
    _category: Option<String>,
    /// The static side. In files, the source says which it is.
    is_meta: Option<bool>,
}

change!(
    CompileMethod,
    "compile_method",
    "Adds a method to a class, or replaces the one with its name.",
    |self, query| {
        check_length("source", &self.source)?;
        let class = self.class.locate(query)?;
        let (home, class_name) = (query.home_of_methods(class), query.qualified_name(class));
        let (anchor, members) = (query.anchor(home), query.members(class));
        let trial = Document::of(&anchor).and_then(|document| document.add_method(anchor.id, &self.source));
        let (added, selector) = trial.map_err(failures::edit)?;
        if self.is_meta == Some(true) && !selector.is_static {
            return Err(Failure::invalid_argument("isMeta", "the source is not that of a static method"));
        }
        let is_same = |&def: &DefRef| {
            let anchor = query.anchor(def);
            query.name(def) == selector.name
                && Document::of(&anchor).is_ok_and(|it| it.is_replaced_by(anchor.id, &selector))
        };
        let name = format!("{class_name}.{}", selector.name);
        match members.into_iter().filter(is_same).collect::<Vec<_>>()[..] {
            [] => Draft::at(query, home, format!("added {name}"), |_, _| Ok(added)),
            [old] => Draft::at(query, old, format!("replaced {name}"), |document, id| {
                document.replace(id, &self.source)
            }),
            ref several => Err(failures::ambiguous(query, &name, several).fix("edit_symbol takes those")),
        }
    }
);

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CompileClassDefinition {
    source: String,
    /// Where a new class goes.
    dictionary_name: Option<String>,
}

change!(
    CompileClassDefinition,
    "compile_class_definition",
    "Adds a class, or redefines the one with its name, keeping the methods that the source leaves out.",
    |self, query| {
        check_length("source", &self.source)?;
        let scope = dictionary(query, self.dictionary_name.as_deref())?;
        let (file, name) = self.home(query, &scope)?;
        if !classes(query, scope).into_iter().any(|def| query.qualified_name(def) == name) {
            let file = file.ok_or_else(|| {
                Failure::invalid_argument(
                    "dictionaryName",
                    format!("`{name}` is new, so name the module that it goes in"),
                )
            })?;
            return Draft::at(query, file, format!("added {name}"), |it, id| {
                it.insert(id, Placement::After, &self.source)
            });
        }
        let class =
            ClassName { class_name: name.clone(), dictionary_name: self.dictionary_name }.locate(query)?;
        Draft::at(query, class, format!("redefined {name}"), |document, id| {
            document.redefine(id, &self.source)
        })
    }
);

impl CompileClassDefinition {
    /// The file that a new class would go in, if that is clear, and the name of the class.
    fn home(&self, query: &Query, scope: &Scope) -> Result<(Option<DefRef>, String), Failure> {
        let mut files: Vec<_> =
            query.files().filter(|&file| scope.contains(query.anchor(file).path)).collect();
        files.sort_by_key(|&file| (query.is_test(file), query.module_of(file).len()));
        let (mut tried, mut first_error) = (Vec::new(), None);
        for &file in &files {
            let dialect = query.anchor(file).dialect;
            if tried.contains(&dialect) || !query.is_resolved_by_type(file) {
                continue;
            }
            tried.push(dialect);
            match Document::class_defined_by(&self.source, dialect) {
                Ok(name) => {
                    let is_around_all =
                        files.iter().all(|&other| query.module_of(other).starts_with(query.module_of(file)));
                    return Ok((Some(file).filter(|_| is_around_all), name));
                }
                Err(error) => first_error = first_error.or(Some(error)),
            }
        }
        Err(first_error.map_or_else(
            || Failure::new(ErrorCode::SymbolNotFound, "there is no source file to put it in"),
            failures::edit,
        ))
    }
}

#[derive(Clone, Deserialize, JsonSchema)]
pub struct DeleteMethod(MethodName);

change!(
    DeleteMethod,
    "delete_method",
    "Deletes a method, with its comment and decorators.",
    |self, query| {
        match self.0.locate(query, false)? {
            method if is_method(query, method) => Draft::deletion(query, method),
            _ => Err(Failure::invalid_argument("selector", "it names a field; edit_symbol deletes those")),
        }
    }
);

#[derive(Clone, Deserialize, JsonSchema)]
pub struct DeleteClass(ClassName);

change!(DeleteClass, "delete_class", "Deletes a class with its methods.", |self, query| {
    let class = self.0.locate(query)?;
    let mut draft = Draft::deletion(query, class)?;
    let mut parts = [vec![class], query.parts_outside(class)].concat();
    parts.sort();
    draft.changes.clear();
    for parts in parts.chunk_by(|&a, &b| query.anchor(a).path == query.anchor(b).path) {
        let ids: Vec<_> = parts.iter().map(|&part| query.anchor(part).id).collect();
        draft.changes.extend(
            Draft::at(query, parts[0], String::new(), |document, _| document.delete_all(&ids))?.changes,
        );
    }
    Ok(draft)
});

#[derive(Clone, Deserialize, JsonSchema)]
pub struct SetClassComment {
    #[serde(flatten)]
    class: ClassName,
    comment: String,
}

change!(SetClassComment, "set_class_comment", "Sets a class's doc comment or docstring.", |self, query| {
    check_length("comment", &self.comment)?;
    let class = self.class.locate(query)?;
    let summary = format!("commented {}", query.qualified_name(class));
    Draft::at(query, class, summary, |document, id| document.set_comment(id, &self.comment))
});
