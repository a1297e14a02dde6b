//! One module for each language: its [`Rules`], and the code that only those rules call.

mod by_name;
mod c;
mod csharp;
mod go;
mod java;
mod kotlin;
mod php;
mod python;
mod ruby;
mod rust;
mod typescript;

use patchbay_facts::Language;

use super::rules::Rules;

pub(super) fn rules(language: Language) -> &'static Rules {
    match language {
        Language::TypeScript => &typescript::RULES,
        Language::Python => &python::RULES,
        Language::Go => &go::RULES,
        Language::Rust => &rust::RULES,
        Language::Java => &java::RULES,
        Language::Kotlin => &kotlin::RULES,
        Language::C => &c::RULES,
        Language::CSharp => &csharp::RULES,
        Language::Php => &php::RULES,
        Language::Ruby => &ruby::RULES,
        Language::Named(_) => &by_name::RULES,
    }
}

/// What each language has worked out about the workspace, on first need.
#[derive(Default)]
pub(super) struct Caches {
    by_name: by_name::Cache,
    c: c::Cache,
    csharp: csharp::Cache,
    go: go::Cache,
    java: java::Cache,
    python: python::Cache,
    ruby: ruby::Cache,
    rust: rust::Cache,
    typescript: typescript::Cache,
}
