//! Which front end reads a file, and which rules resolve it.

/// A set of resolution rules. Files of one [family](Language::family) can refer to each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Language {
    /// JavaScript too, and the scripts of Vue and Svelte.
    TypeScript,
    Python,
    Go,
    Rust,
    Java,
    Kotlin,
    /// C++ too.
    C,
    CSharp,
    Php,
    Ruby,
    /// Resolved by scope and name alone.
    Named(&'static str),
}

impl Language {
    /// The language that stands for all those whose files see each other's names.
    pub fn family(self) -> Self {
        if self == Self::Kotlin { Self::Java } else { self }
    }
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
    Kotlin,
    C,
    Cpp,
    CSharp,
    Php,
    Ruby,
    /// A notebook, whose cells of code are Python.
    Jupyter,
    ByName(NamedDialect),
}

/// The syntax of a language that is resolved by scope and name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum NamedDialect {
    Dart,
    Lua,
    Scala,
    Shell,
    Swift,
}

impl Dialect {
    pub fn from_extension(extension: &str) -> Option<Self> {
        Some(match extension {
            // Older projects for Windows write them in capitals. On Unix, `.C` is C++.
            "C" => Self::Cpp,
            _ if extension.contains(|it: char| it.is_ascii_uppercase()) => {
                return Self::from_extension(&extension.to_ascii_lowercase());
            }
            "ts" | "mts" | "cts" => Self::TypeScript,
            "tsx" => Self::Tsx,
            "js" | "jsx" | "mjs" | "cjs" => Self::JavaScript,
            "vue" => Self::Vue,
            "svelte" => Self::Svelte,
            "py" | "pyi" | "pyw" => Self::Python,
            "go" => Self::Go,
            "rs" => Self::Rust,
            "java" => Self::Java,
            "kt" | "kts" => Self::Kotlin,
            "c" => Self::C,
            "h" | "cc" | "cpp" | "cxx" | "hh" | "hpp" | "hxx" | "inl" | "ipp" | "tpp" => Self::Cpp,
            "cs" => Self::CSharp,
            "php" => Self::Php,
            "rb" | "rake" | "ru" | "jbuilder" => Self::Ruby,
            "ipynb" => Self::Jupyter,
            "dart" => Self::ByName(NamedDialect::Dart),
            "lua" => Self::ByName(NamedDialect::Lua),
            "scala" | "sc" => Self::ByName(NamedDialect::Scala),
            "sh" | "bash" | "zsh" => Self::ByName(NamedDialect::Shell),
            "swift" => Self::ByName(NamedDialect::Swift),
            _ => return None,
        })
    }

    pub fn language(self) -> Language {
        match self {
            Self::TypeScript | Self::Tsx | Self::JavaScript | Self::Vue | Self::Svelte => {
                Language::TypeScript
            }
            Self::Python | Self::Jupyter => Language::Python,
            Self::Go => Language::Go,
            Self::Rust => Language::Rust,
            Self::Java => Language::Java,
            Self::Kotlin => Language::Kotlin,
            Self::C | Self::Cpp => Language::C,
            Self::CSharp => Language::CSharp,
            Self::Php => Language::Php,
            Self::Ruby => Language::Ruby,
            Self::ByName(_) => Language::Named(self.name()),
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
            Self::Kotlin => "kotlin",
            Self::C => "c",
            Self::Cpp => "cpp",
            Self::CSharp => "csharp",
            Self::Php => "php",
            Self::Ruby => "ruby",
            Self::Jupyter => "jupyter",
            Self::ByName(NamedDialect::Dart) => "dart",
            Self::ByName(NamedDialect::Lua) => "lua",
            Self::ByName(NamedDialect::Scala) => "scala",
            Self::ByName(NamedDialect::Shell) => "shell",
            Self::ByName(NamedDialect::Swift) => "swift",
        }
    }
}
