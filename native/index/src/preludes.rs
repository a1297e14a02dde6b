//! The built-in files. Each says what a library does with the types put into it.

use std::sync::OnceLock;

use patchbay_facts::{Dialect, Language};

use crate::file::File;
use crate::file_id::{FileId, Origin};

/// The language that each describes, and the one that it is written in. PHP and Ruby cannot write generic types,
/// and borrow Kotlin's syntax.
const PRELUDES: [(Language, Dialect, &str); 11] = [
    (Language::TypeScript, Dialect::TypeScript, include_str!("../prelude/typescript.txt")),
    (Language::Python, Dialect::Python, include_str!("../prelude/python.txt")),
    (Language::Go, Dialect::Go, include_str!("../prelude/go.txt")),
    (Language::Rust, Dialect::Rust, include_str!("../prelude/rust.txt")),
    (Language::Java, Dialect::Java, include_str!("../prelude/java.txt")),
    (Language::Python, Dialect::Python, include_str!("../prelude/django.txt")),
    (Language::Kotlin, Dialect::Kotlin, include_str!("../prelude/kotlin.txt")),
    (Language::C, Dialect::Cpp, include_str!("../prelude/cpp.txt")),
    (Language::CSharp, Dialect::CSharp, include_str!("../prelude/csharp.txt")),
    (Language::Php, Dialect::Kotlin, include_str!("../prelude/php.txt")),
    (Language::Ruby, Dialect::Kotlin, include_str!("../prelude/ruby.txt")),
];

pub const DJANGO: FileId = FileId::new(Origin::BuiltIn, 5);

/// The file that describes the standard library of `language`.
pub fn standard_library(language: Language) -> Option<FileId> {
    let index = PRELUDES.iter().position(|&(described, ..)| described == language)?;
    Some(FileId::new(Origin::BuiltIn, index))
}

/// The same, and then that of the language's family.
pub fn standard_libraries(language: Language) -> impl Iterator<Item = FileId> {
    let family = Some(language.family()).filter(|&family| family != language);
    standard_library(language).into_iter().chain(family.and_then(standard_library))
}

/// Parses the file when it is first asked for.
pub fn file(id: FileId) -> &'static File {
    static FILES: [OnceLock<File>; PRELUDES.len()] = [const { OnceLock::new() }; PRELUDES.len()];
    FILES[id.index()].get_or_init(|| {
        let (_, dialect, text) = PRELUDES[id.index()];
        File::parsed(String::new(), dialect, text.to_owned())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_preludes_parse() {
        for (index, (.., text)) in PRELUDES.iter().enumerate() {
            let errors = &file(FileId::new(Origin::BuiltIn, index)).facts.get().unwrap().errors;
            let lines: Vec<_> =
                errors.iter().map(|it| (&it.message, text[it.pos as usize..].lines().next())).collect();
            assert!(lines.is_empty(), "{lines:?}");
        }
    }
}
