//! Language front ends: the text of one source file in, its [`Facts`] out.
//!
//! A front end lowers its language to one small vocabulary of definitions, scopes and expressions.
//! It never sees another file, a path or the disk, so its output can be cached by content.

mod builder;
mod by_interned;
mod by_name;
mod c;
mod components;
mod csharp;
mod cst;
mod expr;
mod glance;
mod go;
mod held;
pub mod inflection;
mod java;
mod kotlin;
mod language;
mod layout;
mod mapped;
mod model;
mod notebook;
mod php;
mod preprocessor;
mod python;
mod ruby;
mod rust;
pub mod sections;
mod stored;
mod typescript;

pub use expr::{Expr, Flow, Namespaces, Node, Role, Test, TypeOperator};
pub use glance::Glance;
pub use held::{Held, Mapping, Table};
pub use language::{Dialect, Language, NamedDialect};
pub use mapped::Mapped;
pub use model::{
    Def, DefId, Facts, Flags, InternedName, Kind, List, Name, NodeId, Passage, PassageKind, Scope, ScopeId,
    ScopeKind, Shorthand, Star, SyntaxError,
};

/// Changes whenever the same text could give different facts.
pub const EXTRACTOR_VERSION: &str = env!("SOURCE_DIGEST");

/// Parses `text`. Broken code gives the facts of what could be read, and its errors.
pub fn extract(dialect: Dialect, text: &str) -> Facts {
    let mut builder = builder::Builder::new(dialect.language(), text);
    match dialect {
        Dialect::TypeScript | Dialect::Tsx | Dialect::JavaScript => {
            typescript::lower(&mut builder, text, dialect)
        }
        Dialect::Vue => components::vue::lower(&mut builder, text),
        Dialect::Svelte => components::svelte::lower(&mut builder, text),
        Dialect::Python => python::lower(&mut builder, text),
        Dialect::Go => go::lower(&mut builder, text),
        Dialect::Rust => rust::lower(&mut builder, text),
        Dialect::Java => java::lower(&mut builder, text),
        Dialect::Kotlin => kotlin::lower(&mut builder, text),
        Dialect::C | Dialect::Cpp => c::lower(&mut builder, text, dialect),
        Dialect::CSharp => csharp::lower(&mut builder, text),
        Dialect::Php => php::lower(&mut builder, text),
        Dialect::Ruby => ruby::lower(&mut builder, text),
        Dialect::Jupyter => notebook::lower(&mut builder, text),
        Dialect::ByName(named) => by_name::lower(&mut builder, text, by_name::grammar(named)),
    }
    builder.finish()
}
