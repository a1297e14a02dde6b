//! The words of C and C++ that are no names.

use crate::preprocessor::Token;

/// What a word is to the declaration that it stands in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum WordClass {
    Name,
    /// `int`, `void` and the like.
    BasicType,
    /// It may stand on either side of a type, or after a declarator.
    Qualifier,
    /// It stands before the type.
    Specifier,
    /// `struct`, `class`, `union` or `enum`.
    Tag,
    /// Any other keyword.
    Keyword,
}

pub fn class_of(word: &str) -> WordClass {
    match word {
        "void" | "int" | "char" | "short" | "long" | "float" | "double" | "signed" | "unsigned" | "bool"
        | "_Bool" | "auto" => WordClass::BasicType,
        "const" | "volatile" | "restrict" | "__restrict" | "__restrict__" | "override" | "final"
        | "noexcept" | "inline" | "__inline" | "__inline__" | "_Atomic" | "_Complex" | "mutable" => {
            WordClass::Qualifier
        }
        "static" | "extern" | "typedef" | "virtual" | "explicit" | "friend" | "constexpr" | "consteval"
        | "constinit" | "register" | "thread_local" | "_Thread_local" | "_Noreturn" | "typename" => {
            WordClass::Specifier
        }
        "struct" | "class" | "union" | "enum" => WordClass::Tag,
        "if" | "else" | "for" | "while" | "do" | "switch" | "case" | "default" | "return" | "goto"
        | "break" | "continue" | "sizeof" | "new" | "delete" | "throw" | "try" | "catch" | "namespace"
        | "using" | "template" | "public" | "protected" | "private" | "operator" | "decltype" | "typeof"
        | "__typeof__" | "static_assert" | "_Static_assert" | "alignof" | "alignas" | "and" | "or"
        | "not" | "xor" | "requires" | "concept" | "co_await" | "co_return" | "co_yield" | "asm"
        | "__asm" | "__asm__" | "defined" | "this" => WordClass::Keyword,
        _ => WordClass::Name,
    }
}

/// Whether the name is written as macros are.
pub fn looks_like_macro(name: &str) -> bool {
    name.starts_with("__") || name.len() > 1 && !name.contains(|letter: char| letter.is_lowercase())
}

/// The prelude's class for a type that the grammar knows by itself, such as `unsigned long` or `size_t`.
pub fn basic_type(written: &str) -> Option<&'static str> {
    let is_unsigned = written.starts_with('u') || written.contains("unsigned") || written == "size_t";
    let has = |parts: &[&str]| parts.iter().any(|part| written.contains(part));
    Some(match written {
        "void" => return None,
        "bool" => "bool_",
        "char" | "char8_t" => "char_",
        "float" => "float_",
        _ if has(&["double"]) => "double_",
        _ if has(&["char", "int8"]) => ["signed_char_", "unsigned_char_"][usize::from(is_unsigned)],
        _ if has(&["short", "16"]) => ["short_", "unsigned_short_"][usize::from(is_unsigned)],
        _ if has(&["long", "64", "size", "ptr"]) => ["long_", "unsigned_long_"][usize::from(is_unsigned)],
        _ => ["int_", "unsigned_"][usize::from(is_unsigned)],
    })
}

pub fn is_name(token: &Token) -> bool {
    token.is_word() && class_of(token.text) == WordClass::Name
}
