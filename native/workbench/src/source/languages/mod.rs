//! All that edits need to know about a language. The [`Rules`] have no defaults, and each language is a module.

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

use patchbay_facts::{DefId, Dialect, Language};

use super::lexer::Token;
use super::{Document, Role};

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

/// Gives the path and the text of an empty module with this name.
type NewModule = fn(&str, Dialect) -> (String, String);

pub(super) struct Rules {
    /// Why a symbol can only be shown, if it cannot be changed.
    pub reason_against_edits: Option<&'static str>,
    /// Why taking this definition out would change those after it.
    pub reason_against_deleting: fn(&Document, DefId) -> Option<&'static str>,
    /// How the lines begin that must stay at the top of a file.
    pub first_lines: &'static [&'static str],
    /// Whether it has `#if` and `#endif`.
    pub has_conditionals: bool,
    /// Whether indentation makes a block, which then holds `pass` if nothing else, and may open with a docstring.
    pub has_indented_blocks: bool,
    /// What closes the body of a class, where indentation does not.
    pub body_end: &'static str,
    /// The comment or string that the text begins with, and its length.
    pub token: fn(&str) -> Option<(Token, usize)>,
    /// The length of the decorator that the text begins with.
    pub decorator: fn(&str, &Rules) -> Option<usize>,
    /// For a file that does not show its own.
    pub indent_step: &'static str,
    pub blank_lines_at_top_level: usize,
    /// Whether a statement without its semicolon may take in the next line.
    pub statements_may_run_on: bool,
    /// Whether commas can part the members of a type. An enum's variants always may.
    pub members_end_with_commas: bool,
    /// The lines of a doc comment with this text.
    pub doc_comment: fn(&str) -> Vec<String>,
    pub is_doc_comment: fn(&str) -> bool,
    /// What a definition is among those that share its name.
    pub role: fn(&Document, DefId) -> Role,
    pub namesakes: Namesakes,
    pub methods: Methods,
    /// The file, and its text, that makes an empty module at this path.
    pub new_module: Option<NewModule>,
}

/// What lets two methods of one type have the same name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Namesakes {
    None,
    OneIsStatic,
    ParameterTypes,
    /// They implement different traits, which shows in their parameters.
    Traits,
}

/// Where the methods of a type are written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Methods {
    InBody,
    AfterType,
    InImplBlock,
}

fn line_comment(prefix: &str, text: &str) -> Vec<String> {
    text.lines().map(|line| format!("{prefix} {line}").trim_end().to_owned()).collect()
}

fn block_comment(text: &str) -> Vec<String> {
    let text = text.replace("*/", "*\\/");
    if !text.contains('\n') {
        return vec![format!("/** {text} */")];
    }
    [vec!["/**".into()], line_comment(" *", &text), vec![" */".into()]].concat()
}

fn is_marked_as_doc(comment: &str) -> bool {
    comment.starts_with("///") || comment.starts_with("/**")
}
