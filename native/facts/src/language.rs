//! Which front end reads a file, and which rules resolve it.

use crate::tags::GRAMMARS;

/// A set of resolution rules. Files of one language can refer to each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Language {
    /// JavaScript too, and the scripts of Vue and Svelte.
    TypeScript,
    Python,
    Go,
    Rust,
    Java,
    /// Resolved by scope and name alone. Holds the family: C and C++ share one.
    Named(&'static str),
}

/// A syntax.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dialect {
    TypeScript,
    Tsx,
    JavaScript,
    Vue,
    Svelte,
    Python,
    Go,
    Rust,
    Java,
    /// A grammar with a query file.
    Tagged(u8),
}

impl Dialect {
    pub fn from_extension(extension: &str) -> Option<Self> {
        Some(match extension {
            "ts" | "mts" | "cts" => Self::TypeScript,
            "tsx" => Self::Tsx,
            "js" | "jsx" | "mjs" | "cjs" => Self::JavaScript,
            "vue" => Self::Vue,
            "svelte" => Self::Svelte,
            "py" | "pyi" | "pyw" => Self::Python,
            "go" => Self::Go,
            "rs" => Self::Rust,
            "java" => Self::Java,
            _ => Self::Tagged(GRAMMARS.iter().position(|it| it.extensions.contains(&extension))? as u8),
        })
    }

    pub fn language(self) -> Language {
        match self {
            Self::TypeScript | Self::Tsx | Self::JavaScript | Self::Vue | Self::Svelte => {
                Language::TypeScript
            }
            Self::Python => Language::Python,
            Self::Go => Language::Go,
            Self::Rust => Language::Rust,
            Self::Java => Language::Java,
            Self::Tagged(grammar) => Language::Named(GRAMMARS[usize::from(grammar)].family),
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::TypeScript => "typescript",
            Self::Tsx => "tsx",
            Self::JavaScript => "javascript",
            Self::Vue => "vue",
            Self::Svelte => "svelte",
            Self::Python => "python",
            Self::Go => "go",
            Self::Rust => "rust",
            Self::Java => "java",
            Self::Tagged(grammar) => GRAMMARS[usize::from(grammar)].name,
        }
    }
}
