//! What can be told of a file without parsing it, so that a question need not wait for files that it does not touch.

use crate::{Dialect, java};

#[derive(Debug, Default)]
pub struct Glance {
    /// What [`crate::Facts::package`] will be, if the start of the text shows that.
    pub package: Option<Box<str>>,
    /// The only names that the file may define or use without having them in its text. `None` if any may be.
    implied_names: Option<&'static [&'static str]>,
}

impl Glance {
    pub fn of(dialect: Dialect, text: &str) -> Self {
        let package = if dialect == Dialect::Java { java::package_of(text) } else { None };
        Self { package: package.map(Box::from), implied_names: implied_names(dialect) }
    }

    /// Whether the facts may have `name`, though the text does not.
    pub fn may_imply(&self, name: &str) -> bool {
        // Any other character may be written in many ways.
        let is_plain = name.bytes().all(|byte| byte.is_ascii_graphic());
        let fits =
            |implied: &&str| implied.strip_prefix('*').map_or(name == *implied, |end| name.ends_with(end));
        !is_plain || self.implied_names.is_none_or(|names| names.iter().any(fits))
    }
}

/// The names that a front end makes up, where `*` stands for any start. One that derives names from
/// others, as Vue's and Ruby's do, has no list.
fn implied_names(dialect: Dialect) -> Option<&'static [&'static str]> {
    Some(match dialect {
        Dialect::TypeScript | Dialect::Tsx | Dialect::JavaScript => {
            &["this", "default", "export=", "children", "__index__", "__call__", "__new__", "__iter__"]
        }
        Dialect::Python => &[
            "items",
            "__enter__",
            "__aenter__",
            "__add__",
            "__sub__",
            "__mul__",
            "__matmul__",
            "__truediv__",
            "__mod__",
            "__pow__",
            "__lshift__",
            "__rshift__",
            "__or__",
            "__xor__",
            "__and__",
            "__floordiv__",
        ],
        Dialect::Java => &["promote"],
        Dialect::CSharp => &["Promote"],
        Dialect::Kotlin => &[
            "Companion",
            "this",
            "it",
            "copy",
            "get",
            "set",
            "getValue",
            "plus",
            "minus",
            "times",
            "div",
            "rem",
        ],
        Dialect::Go => &["__index__", "__key__"],
        Dialect::Rust => &["__try__", "*_own"],
        Dialect::C | Dialect::Cpp | Dialect::ByName(_) => &[],
        Dialect::Vue | Dialect::Svelte | Dialect::Php | Dialect::Ruby | Dialect::Jupyter => return None,
    })
}
