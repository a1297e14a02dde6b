//! What each language takes as a name.

use patchbay_facts::Language;

use super::RenameError;
use crate::query::languages::rules;

const MAX_LENGTH: usize = 200;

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
    let rules = &rules(language).rename;
    let is_name = bare
        .strip_suffix(rules.name_endings)
        .unwrap_or(bare)
        .chars()
        .all(|letter| is_name_part(letter) && (rules.names_take_dollar || letter != '$'))
        && bare.starts_with(|letter: char| !letter.is_numeric() && is_name_part(letter))
        && bare.len() <= MAX_LENGTH;
    let reserved = rules.reserved_member_names.filter(|_| is_member).unwrap_or(rules.reserved_words);
    let is_reserved = reserved.split(' ').any(|word| word == bare);
    let new = if is_private { format!("#{bare}") } else { bare.to_owned() };
    match () {
        () if !is_name => Err(RenameError::BadName("expected one identifier, with no class or path".into())),
        () if is_reserved => Err(RenameError::BadName(format!("`{bare}` is a reserved word"))),
        () if new == old => Err(RenameError::BadName("that is its name already".into())),
        () => Ok(new),
    }
}
