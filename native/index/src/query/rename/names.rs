//! What each language takes as a name.

use patchbay_facts::Language;

use super::RenameError;

const MAX_LENGTH: usize = 200;

/// Reserved words that the parsers let pass as names.
fn reserved(language: Language) -> &'static str {
    match language {
        Language::Go => {
            "break case chan const continue default defer else fallthrough for func go goto if import interface \
             map package range return select struct switch type var _"
        }
        Language::Java => {
            "abstract assert boolean break byte case catch char class const continue default do double else enum \
             extends false final finally float for goto if implements import instanceof int interface long native \
             new null package private protected public return short static strictfp super switch synchronized \
             this throw throws transient true try void volatile while _"
        }
        Language::TypeScript => {
            "arguments await eval implements interface let package private protected public static yield"
        }
        Language::Rust => "crate self Self super _",
        Language::Python | Language::Named(_) => "",
    }
}

pub(super) fn is_name_part(letter: char) -> bool {
    letter.is_alphanumeric() || matches!(letter, '_' | '$')
}

/// The new name as it is to be written.
pub(super) fn checked(
    old: &str,
    new: &str,
    language: Language,
    is_member: bool,
) -> Result<String, RenameError> {
    let is_private = old.starts_with('#');
    let bare = if is_private { new.strip_prefix('#').unwrap_or(new) } else { new };
    let takes_dollar = matches!(language, Language::TypeScript | Language::Java);
    let is_name = bare.chars().all(|letter| is_name_part(letter) && (takes_dollar || letter != '$'))
        && bare.starts_with(|letter: char| !letter.is_numeric())
        && bare.len() <= MAX_LENGTH;
    let is_reserved = match language {
        Language::TypeScript if is_member => bare == "constructor",
        _ => reserved(language).split(' ').any(|word| word == bare),
    };
    let new = if is_private { format!("#{bare}") } else { bare.to_owned() };
    match () {
        () if !is_name => Err(RenameError::BadName("expected one identifier, with no class or path".into())),
        () if is_reserved => Err(RenameError::BadName(format!("`{bare}` is a reserved word"))),
        () if new == old => Err(RenameError::BadName("that is its name already".into())),
        () => Ok(new),
    }
}
