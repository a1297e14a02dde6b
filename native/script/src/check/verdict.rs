//! Which of the compiler's complaints keep a script from running.
//!
//! One does if the script is all but sure to fail there: it misuses a tool, or a name that nothing
//! declares. Much that TypeScript rejects is valid JavaScript, and gets only a warning.

use std::ops::Range;

use super::{DECLARATIONS, compiler::Diagnostic};
use crate::script::Script;

// The compiler's codes.
pub const UNKNOWN_NAME: [u32; 9] = [2304, 2552, 2580, 2581, 2583, 2584, 2591, 2867, 2868];
pub const UNKNOWN_KEY: u32 = 7053;
pub const UNKNOWN_PROPERTY: [u32; 3] = [2339, 2551, UNKNOWN_KEY];
const NOT_ASSIGNABLE: [u32; 12] = [2322, 2345, 2353, 2418, 2554, 2555, 2559, 2561, 2739, 2740, 2741, 2820];
const NOT_ITERABLE: u32 = 2488;
const IMPLICIT_ANY: Range<u32> = 7000..7100;

pub enum Verdict {
    Error,
    Warning,
    Silence,
}

/// `own` is what the compiler says of the same script when `mcp` is `any`.
pub fn judge(found: &Diagnostic, own: &[Diagnostic], script: &Script) -> Verdict {
    let (range, name) = subject(found, script);
    let is_about_tools = !own.iter().any(|it| it.range == found.range && it.code == found.code);
    let message = &found.message;
    let is_fatal = match found.code {
        code if UNKNOWN_NAME.contains(&code) => !may_be_undeclared(name, &script.text, range.start),
        _ if !is_about_tools => false,
        code if UNKNOWN_PROPERTY.contains(&code) => {
            let is_computed =
                code == UNKNOWN_KEY && !message.contains("type '\"") && !message.contains("type '0'");
            // A longer message says that only some members of a union lack it.
            let is_on_union = code == 2339 && message.contains('\n');
            !(is_computed
                || is_on_union
                || message.contains("type '{}'")
                || is_assigned(&script.text[range.end..])
                || may_have_changed(name, &script.text, range.start))
        }
        NOT_ITERABLE => !message.contains("'unknown'") && !message.contains("'{}'"),
        code if NOT_ASSIGNABLE.contains(&code) => {
            // An object that the script has added to holds more than its type says.
            let may_have_grown =
                !name.starts_with('{') && message.contains("missing") && own.iter().any(adds_a_property);
            (script.is_in_call(range.start) || found.cites(DECLARATIONS))
                && !is_only_too_wide(message)
                && !may_have_grown
        }
        _ => false,
    };
    match is_fatal {
        true => Verdict::Error,
        false if IMPLICIT_ANY.contains(&found.code) => Verdict::Silence,
        false => Verdict::Warning,
    }
}

/// What a complaint points at.
pub fn subject<'a>(found: &Diagnostic, script: &'a Script) -> (Range<usize>, &'a str) {
    let [start, end] = [found.range.start, found.range.end].map(|it| script.offset_at(it.line, it.character));
    (start..end, &script.text[start..end])
}

fn adds_a_property(found: &Diagnostic) -> bool {
    UNKNOWN_PROPERTY.contains(&found.code)
}

fn is_assigned(after: &str) -> bool {
    let after = after.trim_start_matches([']', ' ']).trim_start_matches("??").trim_start_matches("||");
    after.starts_with('=') && !after.starts_with("==") && !after.starts_with("=>")
}

/// Whether the script sets a property of this name somewhere, or gives its object's variable a second value.
fn may_have_changed(property: &str, text: &str, at: usize) -> bool {
    let is_word = |char: char| char.is_alphanumeric() || matches!(char, '_' | '$');
    let assignments = |target: &str| {
        let is_whole =
            |start: usize| target.starts_with('.') || !text[..start].ends_with(|it| is_word(it) || it == '.');
        text.match_indices(target)
            .filter(|(start, _)| is_whole(*start) && is_assigned(&text[start + target.len()..]))
            .count()
    };
    let variable =
        text[..at].trim_end_matches(['.', '?']).rsplit(|it| !is_word(it)).next().unwrap_or_default();
    let is_mutable = ["let", "var"].iter().any(|keyword| text.contains(&format!("{keyword} {variable} ")));
    assignments(&format!(".{property}")) > 0 || is_mutable && assignments(variable) > 1
}

/// JavaScript lets a name be tested or assigned without a declaration, and a type is gone when the script runs.
fn may_be_undeclared(name: &str, text: &str, at: usize) -> bool {
    let is_whole = |start: usize| {
        !text[..start].ends_with(|char: char| char.is_alphanumeric() || matches!(char, '_' | '.'))
    };
    let is_excused = |(start, _): (usize, &str)| {
        let after = &text[start + name.len()..];
        is_whole(start)
            && (text[..start].ends_with("typeof ") || is_assigned(after) || after.starts_with(" of "))
    };
    text[..at].ends_with(" as ") || text.match_indices(name).any(is_excused)
}

/// `let kind = "call"` is a `string` to the compiler, and `[1, 2]` no pair, though each may be just right.
fn is_only_too_wide(message: &str) -> bool {
    let reason = message.lines().last().unwrap_or_default().trim_start();
    let wants = |given: &str, is_narrower: fn(&str) -> bool| {
        let wanted = reason.strip_prefix(&format!("Type '{given}' is not assignable to type '"));
        let is_plain = |wanted: &&str| !wanted.starts_with("readonly ") && !wanted.starts_with('{');
        wanted
            .filter(is_plain)
            .is_some_and(|wanted| wanted.trim_end_matches("'.").split(" | ").any(is_narrower))
    };
    let is_vague = |line: &str| {
        let given = line
            .split_once("ype '")
            .and_then(|(_, rest)| rest.split_once("' "))
            .map_or("", |(given, _)| given);
        let is_union = given.contains(" | ") && !given.contains(['{', '(', '"']);
        matches!(given, "unknown" | "object")
            || is_union
            || given.starts_with("Record<")
            || given.starts_with("{ [")
    };
    // An enum may go by the name of its alias.
    message.lines().any(is_vague)
        || reason.contains("but source may have")
        || wants("string", |it| it.starts_with('"') || it.starts_with(char::is_uppercase))
        || wants("number", |it| it.parse::<f64>().is_ok())
        || wants("boolean", |it| matches!(it, "true" | "false"))
}
