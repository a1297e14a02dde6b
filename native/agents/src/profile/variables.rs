//! References to variables, from an agent's syntax into Patchbay's.
//!
//! Agents differ in what they expand, and in what they make of a variable that is not set. Patchbay
//! expands every `${…}`, and refuses to start a server whose variable is not set. So a text is
//! rewritten to give the server what the agent gave it:
//!
//! | The agent | Its text | In Patchbay |
//! |---|---|---|
//! | does not expand this form | `${D}` | `$${D}`, a literal `${D}` |
//! | makes an unset variable empty | `{env:KEY}` | `${KEY:-}` |
//! | leaves an unset one, in an argument that a shell may expand | `${D}` | `${D:-$${D}}` |
//! | leaves an unset one in a setting, which is then optional | `${KEY}` | `${KEY:-}` |

use serde_json::Value;

/// Patchbay gives these a value itself.
const EDITOR_VARIABLES: [&str; 5] =
    ["workspaceFolder", "workspaceFolderBasename", "userHome", "pathSeparator", "/"];
/// Only an editor can answer these.
const EDITOR_QUESTIONS: [&str; 4] = ["${input:", "${command:", "${config:", "${workspaceFolder:"];

/// A way to refer to a variable.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Form {
    /// `${NAME}` and `${NAME:-default}`. If it is not set, the text stays.
    Braced,
    /// `$NAME`. If it is not set, the text stays.
    Bare,
    /// This start, such as `${env:`, then `NAME}`. If it is not set, it is empty.
    Prefixed(&'static str),
    /// VS Code's own variables, such as `${workspaceFolder}`.
    Editor,
}

/// What one agent expands.
pub(crate) struct VariableSyntax {
    pub forms: &'static [Form],
    /// The starts of references that Patchbay does not support.
    pub unsupported: &'static [&'static str],
    /// The fields in which a variable that is not set is empty, whatever its form.
    pub unset_is_empty_in: &'static [&'static str],
}

/// A reference at the start of a text.
struct Reference {
    length: usize,
    rewritten: String,
}

impl VariableSyntax {
    pub const NONE: Self = Self::of(&[]);

    pub const fn of(forms: &'static [Form]) -> Self {
        Self { forms, unsupported: &[], unset_is_empty_in: &[] }
    }

    /// Rewrites every text in one of an entry's fields.
    pub fn rewrite_field(&self, field: &str, value: &Value) -> Result<Value, String> {
        match value {
            Value::String(text) => self.rewrite(field, text).map(Value::from),
            Value::Array(items) => items.iter().map(|item| self.rewrite_field(field, item)).collect(),
            Value::Object(members) => members
                .iter()
                .map(|(key, member)| Ok((key.clone(), self.rewrite_field(field, member)?)))
                .collect(),
            other => Ok(other.clone()),
        }
    }

    fn rewrite(&self, field: &str, text: &str) -> Result<String, String> {
        let questions: &[_] = if self.forms.contains(&Form::Editor) { &EDITOR_QUESTIONS } else { &[] };
        if let Some(start) = self.unsupported.iter().chain(questions).find(|start| text.contains(**start)) {
            return Err(format!(
                "Patchbay does not support the `{start}…}}` in its `{field}`; use a variable"
            ));
        }
        // A command that holds its arguments is treated as they are.
        let field = if field == "command" && text.contains(' ') { "args" } else { field };
        let mut rewritten = String::new();
        let mut rest = text;
        while let Some(next) = rest.chars().next() {
            if let Some(reference) = self.forms.iter().find_map(|form| self.reference_at(rest, *form, field))
            {
                if rewritten.ends_with('$') {
                    return Err(format!(
                        "its `{field}` has a `$` right before a variable, which Patchbay would read as an escape"
                    ));
                }
                rewritten += &reference.rewritten;
                rest = &rest[reference.length..];
                continue;
            }
            if rest.starts_with("${") {
                rewritten.push('$');
            }
            rewritten.push(next);
            rest = &rest[next.len_utf8()..];
        }
        Ok(rewritten)
    }

    fn reference_at(&self, text: &str, form: Form, field: &str) -> Option<Reference> {
        let written = match form {
            Form::Bare => {
                let name = text.strip_prefix('$')?.split(|char| !is_name_character(char)).next()?;
                &text[..=name.len()]
            }
            Form::Prefixed(start) if text.starts_with(start) => &text[..=text.find('}')?],
            Form::Braced | Form::Editor if text.starts_with("${") => &text[..=text.find('}')?],
            _ => return None,
        };
        let inside = match form {
            Form::Bare => &written[1..],
            Form::Prefixed(start) => &written[start.len()..written.len() - 1],
            Form::Braced | Form::Editor => &written[2..written.len() - 1],
        };
        let rewritten = match (form, inside.split_once(":-")) {
            (Form::Editor, _) if inside == "workspaceRoot" => "${workspaceFolder}".into(),
            (Form::Editor, _) if EDITOR_VARIABLES.contains(&inside) => written.into(),
            (Form::Editor, _) => return None,
            (Form::Braced, Some((name, _))) if is_name(name) => written.into(),
            _ if !is_name(inside) => return None,
            _ => match self.fallback(written, inside, form, field) {
                Some(fallback) => format!("${{{inside}:-{fallback}}}"),
                None => format!("${{{inside}}}"),
            },
        };
        Some(Reference { length: written.len(), rewritten })
    }

    /// What the server gets if the variable is not set. With `None` it does not start, and Patchbay says why.
    fn fallback(&self, written: &str, name: &str, form: Form, field: &str) -> Option<String> {
        let is_always_set = matches!(name, "HOME" | "PATH") || EDITOR_VARIABLES.contains(&name);
        match form {
            _ if is_always_set => None,
            _ if self.unset_is_empty_in.contains(&field) => Some(String::new()),
            // It may be no reference at all, as in the password `pa$word`.
            Form::Bare => Some(written.into()),
            _ if matches!(field, "command" | "cwd") => None,
            Form::Braced if field == "args" => Some(format!("${written}")),
            _ => Some(String::new()),
        }
    }
}

/// A text in Patchbay's syntax, with `${NAME}` for each way in which that variable may have been imported.
pub(crate) fn without_fallbacks(text: &str) -> String {
    let mut plain = text.replace("${env:", "${");
    for after_start in plain.clone().split("${").skip(1) {
        let Some((name, _)) = after_start.split_once(":-") else { continue };
        for fallback in [String::new(), format!("${name}"), format!("$${{{name}}}")] {
            plain = plain.replace(&format!("${{{name}:-{fallback}}}"), &format!("${{{name}}}"));
        }
    }
    plain
}

fn is_name(text: &str) -> bool {
    text.starts_with(|char: char| !char.is_ascii_digit()) && text.chars().all(is_name_character)
}

fn is_name_character(char: char) -> bool {
    char.is_ascii_alphanumeric() || char == '_'
}
