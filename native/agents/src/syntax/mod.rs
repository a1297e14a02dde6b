//! Adding and removing one member of a document, by splicing its text.
//!
//! The parsers' own editors tidy what is around a change, so the parsers are used only to find positions.

mod json;
pub(crate) mod lists;
mod section;
mod splice;
mod toml;

pub(crate) use section::Section;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
pub(crate) use splice::Splice;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Syntax {
    /// With comments and trailing commas.
    Json,
    Toml,
}

/// A member of a document, with what it takes to put it back as it was.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Member {
    pub value: Value,
    /// Its own text, with any comments inside it.
    pub source: Option<String>,
    /// What it stood before: a name in JSON, and a line in TOML.
    pub before: Option<String>,
    /// How it was taken out.
    pub removal: Option<Splice>,
}

impl Member {
    pub fn new(value: Value) -> Self {
        Self { value, source: None, before: None, removal: None }
    }
}

impl Syntax {
    pub fn parse(self, text: &str) -> Result<Map<String, Value>, String> {
        match self {
            Self::Json => json::parse(text),
            Self::Toml => toml::parse(text),
        }
        .map_err(|error| format!("it does not parse ({error}); fix it and try again"))
    }

    /// Adds `name`, which must be new, to `section`, making that if need be.
    pub fn insert(
        self,
        text: &str,
        section: &Section,
        name: &str,
        member: &Member,
    ) -> Result<String, String> {
        let mut expected = self.parse(text)?;
        let members = section.make_in(&mut expected).ok_or_else(|| section.not_an_object_error())?;
        members.insert(name.to_owned(), member.value.clone());
        let restored = member.removal.as_ref().and_then(|removal| removal.undo(text));
        if let Some(restored) = restored.filter(|restored| self.parses_to(restored, &expected, section)) {
            return Ok(restored);
        }
        let insert = |member: &Member| {
            let edited = match self {
                Self::Json => json::insert(text, &section.keys(), name, member),
                Self::Toml => toml::insert(text, section.only_key()?, name, member),
            };
            edited.filter(|edited| self.parses_to(edited, &expected, section))
        };
        // Its old text or place may no longer fit.
        let as_new = || insert(&Member::new(member.value.clone()));
        insert(member).or_else(as_new).ok_or_else(|| by_hand("add", name, section))
    }

    /// Takes `name` out of `section`, if it is there.
    pub fn remove(
        self,
        text: &str,
        section: &Section,
        name: &str,
    ) -> Result<Option<(String, Member)>, String> {
        let mut expected = self.parse(text)?;
        let members = section.make_in(&mut expected);
        let Some(value) = members.and_then(|members| members.shift_remove(name)) else { return Ok(None) };
        let cut = match self {
            Self::Json => json::remove(text, &section.keys(), name),
            Self::Toml => section.only_key().and_then(|key| toml::remove(text, key, name)),
        };
        let cut = cut.filter(|cut| self.parses_to(&cut.rest, &expected, section));
        let Cut { rest, source, before } = cut.ok_or_else(|| by_hand("remove", name, section))?;
        let removal = Some(Splice::between(text, &rest));
        Ok(Some((rest, Member { value, source: Some(source), before, removal })))
    }

    /// The line, from 1, on which `name` begins. Known only in JSON.
    pub fn line_of(self, text: &str, section: &Section, name: &str) -> Option<usize> {
        json::line_of(text, &section.keys(), name).filter(|_| self == Self::Json)
    }

    /// The text without `section`, if that is written out and holds nothing, not even a comment.
    pub fn without_empty(self, text: &str, section: &Section) -> Option<String> {
        let mut expected = self.parse(text).ok().filter(|_| self == Self::Json)?;
        expected.shift_remove(section.only_key()?);
        let cut = json::remove(text, &[], section.only_key()?).filter(|cut| cut.source.ends_with("{}"))?;
        self.parses_to(&cut.rest, &expected, section).then_some(cut.rest)
    }

    /// No edit is trusted until the result has been read back.
    fn parses_to(self, text: &str, expected: &Map<String, Value>, section: &Section) -> bool {
        self.parse(text).is_ok_and(|mut found| {
            // In TOML a section with no members need not be written.
            if section.is_in(expected) {
                section.make_in(&mut found);
            }
            found == *expected
        })
    }
}

struct Cut {
    rest: String,
    source: String,
    before: Option<String>,
}

fn by_hand(action: &str, name: &str, section: &Section) -> String {
    format!("`{section}` is written in a way that Patchbay cannot edit safely; {action} `{name}` by hand")
}

fn newline_of(text: &str) -> &'static str {
    if text.contains("\r\n") { "\r\n" } else { "\n" }
}

fn line_start(text: &str, at: usize) -> usize {
    text[..at].rfind('\n').map_or(0, |newline| newline + 1)
}

#[cfg(test)]
mod tests;
