//! Modules, as a class browser's dictionaries.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use patchbay_engine_core::{
    page::Page,
    render::{Count, Word, joined},
};
use patchbay_index::{DefRef, Query};
use patchbay_tool::{ErrorCode, Failure};
use patchbay_workbench::{Change, new_module};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Paging, dictionary};
use crate::tools::edit::Draft;

#[derive(Clone, Deserialize, JsonSchema)]
pub struct ListDictionaries(Paging);

#[derive(Serialize, JsonSchema)]
pub struct Dictionaries {
    dictionaries: Vec<String>,
    total: usize,
    #[serde(flatten)]
    page: Page,
}

view!(
    ListDictionaries,
    "list_dictionaries",
    "Every dictionary: a module, package or namespace.",
    |self, query| -> Dictionaries {
        let all: BTreeSet<_> = query.files().map(|file| query.module_of(file)).collect();
        let (dictionaries, total, page) = self.0.cut(&Vec::from_iter(all), |&name| name.to_owned())?;
        Ok(Dictionaries { dictionaries, total, page })
    }
);

impl fmt::Display for Dictionaries {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.dictionaries.join("\n"), self.page)
    }
}

fn files_of(query: &Query, name: &str) -> Result<Vec<DefRef>, Failure> {
    let scope = dictionary(query, Some(name))?;
    Ok(query.files().filter(|&file| scope.contains(query.anchor(file).path)).collect())
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ListDictionaryEntries {
    dictionary_name: String,
    #[serde(flatten)]
    paging: Paging,
}

#[derive(Serialize, JsonSchema)]
pub struct Entries {
    entries: Vec<Entry>,
    total: usize,
    #[serde(flatten)]
    page: Page,
}

#[derive(Serialize, JsonSchema)]
struct Entry {
    name: String,
    /// A symbol's kind.
    kind: String,
}

view!(
    ListDictionaryEntries,
    "list_dictionary_entries",
    "What a dictionary defines at its top level.",
    |self, query| -> Entries {
        let mut defs: Vec<_> = files_of(query, &self.dictionary_name)?
            .into_iter()
            .flat_map(|file| query.members(file))
            .collect();
        defs.retain(|&def| !query.qualified_name(def).contains('.'));
        let entry =
            |&def: &DefRef| Entry { name: query.name(def).into(), kind: Word(query.kind(def)).to_string() };
        self.paging.cut(&defs, entry).map(|(entries, total, page)| Entries { entries, total, page })
    }
);

impl fmt::Display for Entries {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut by_kind = BTreeMap::<_, Vec<_>>::new();
        self.entries.iter().for_each(|it| by_kind.entry(&it.kind).or_default().push(&it.name));
        Count(self.total, "name").fmt(f)?;
        by_kind.iter().try_for_each(|(kind, names)| write!(f, "\n{kind}: {}", joined(names, " ")))?;
        self.page.fmt(f)
    }
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Named {
    /// Its whole path from the workspace's root, with slashes or dots.
    dictionary_name: String,
}

impl Named {
    fn path(&self) -> String {
        let name = self.dictionary_name.trim().trim_end_matches('/');
        if name.contains('/') { name.to_owned() } else { name.replace("::", "/").replace('.', "/") }
    }
}

#[derive(Clone, Deserialize, JsonSchema)]
pub struct AddDictionary(Named);

change!(
    AddDictionary,
    "add_dictionary",
    "Makes an empty module, in the language of the nearest code.",
    |self, query| {
        let path = self.0.path();
        let is_name = |part: &str| {
            !part.is_empty() && part.chars().all(|it| it.is_alphanumeric() || matches!(it, '_' | '-'))
        };
        if !path.split('/').all(is_name) {
            return Err(Failure::invalid_argument(
                "dictionaryName",
                "expected names inside the workspace, such as shop/tax",
            ));
        } else if query.files().any(|file| query.module_of(file) == path) {
            return Err(Failure::new(ErrorCode::Conflict, format!("the dictionary {path} exists already")));
        }
        let nearness = |&file: &DefRef| {
            query.anchor(file).path.split('/').zip(path.split('/')).take_while(|(a, b)| a == b).count()
        };
        let nearest = query.files().filter(|&file| query.is_resolved_by_type(file)).max_by_key(nearness);
        let module = nearest.and_then(|nearest| new_module(&path, query.anchor(nearest).dialect));
        let (file, text) = module.ok_or_else(|| {
            Failure::invalid_argument("dictionaryName", "no code shows which language it should be in")
        })?;
        Ok(Draft::new(
            format!("added {file}"),
            vec![Change { path: file, old: None, new: Some(text), like: None }],
        ))
    }
);

#[derive(Clone, Deserialize, JsonSchema)]
pub struct RemoveDictionary(Named);

change!(
    RemoveDictionary,
    "remove_dictionary",
    "Deletes a module's source files. It must hold no other module.",
    |self, query| {
        let path = self.0.path();
        let (own, inner): (Vec<_>, Vec<_>) =
            files_of(query, &path)?.into_iter().partition(|&file| query.module_of(file) == path);
        if own.is_empty() || !inner.is_empty() {
            let names: BTreeSet<_> = inner.iter().map(|&file| query.module_of(file).to_owned()).collect();
            let failure = Failure::invalid_argument(
                "dictionaryName",
                "it holds or fits other dictionaries; remove each by its whole path",
            );
            return Err(failure.fixes(names.into_iter().take(20)));
        }
        let removal = |&file: &DefRef| {
            let anchor = query.anchor(file);
            Change { path: anchor.path.into(), old: Some(anchor.text.into()), new: None, like: None }
        };
        Ok(Draft::new(format!("removed {path}"), own.iter().map(removal).collect()))
    }
);
