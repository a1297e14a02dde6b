//! Edits of a file that has no symbols, such as a template or a configuration file.

use crate::{Error, Placement, Result};

pub struct PlainText<'a> {
    pub path: &'a str,
    pub text: &'a str,
}

impl PlainText<'_> {
    /// `old` must occur once.
    pub fn replace_text(&self, old: &str, new: &str) -> Result<String> {
        if old.is_empty() {
            return Err(Error::Unfit("oldText", "it is empty".into()));
        }
        // A file may have both kinds of line end, and then only the text as it is given can match.
        let converted = self.with_line_ends(old);
        let old = if self.text.contains(&converted) { &converted } else { old };
        match self.text.match_indices(old).map(|(at, _)| at).collect::<Vec<_>>()[..] {
            [] => Err(Error::Unfit("oldText", "the file does not contain it".into())),
            [_] => self.checked(self.text.replacen(old, &self.with_line_ends(new), 1)),
            ref starts => Err(repeated("file", self.text, starts)),
        }
    }

    pub fn replace(&self, source: &str) -> Result<String> {
        self.checked(self.as_lines(source))
    }

    pub fn insert(&self, placement: Placement, source: &str) -> Result<String> {
        self.checked(match placement {
            Placement::Before => self.as_lines(source) + self.text,
            Placement::After if self.text.is_empty() || self.text.ends_with('\n') => {
                self.text.to_owned() + &self.as_lines(source)
            }
            Placement::After => [self.text, self.newline(), &self.as_lines(source)].concat(),
        })
    }

    fn newline(&self) -> &'static str {
        if self.text.contains("\r\n") { "\r\n" } else { "\n" }
    }

    fn with_line_ends(&self, text: &str) -> String {
        text.replace("\r\n", "\n").replace('\n', self.newline())
    }

    fn as_lines(&self, source: &str) -> String {
        let ending = if source.is_empty() || source.ends_with('\n') { "" } else { self.newline() };
        self.with_line_ends(source) + ending
    }

    /// Refuses to spoil JSON or TOML that was valid. JSON with comments is not judged.
    fn checked(&self, new: String) -> Result<String> {
        let Some((offset, message)) =
            syntax_error(self.path, &new).filter(|_| syntax_error(self.path, self.text).is_none())
        else {
            return Ok(new);
        };
        let before = &new[..new.floor_char_boundary(offset)];
        let line = before.matches('\n').count();
        Err(Error::Syntax {
            path: self.path.to_owned(),
            line: line + 1,
            column: before.rsplit('\n').next().unwrap_or_default().chars().count() + 1,
            message,
            text: format!("{:.200}", new.lines().nth(line).unwrap_or_default().trim()),
        })
    }
}

/// The offset and the message.
fn syntax_error(path: &str, text: &str) -> Option<(usize, String)> {
    match path.rsplit_once('.')?.1 {
        // These are read by programs that allow comments.
        "json" if ["tsconfig", "jsconfig", "eslintrc"].iter().any(|name| path.contains(name)) => None,
        "json" | "ipynb" => {
            let error = serde_json::from_str::<serde::de::IgnoredAny>(text).err()?;
            let line_start: usize =
                text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
            let message = error.to_string().split(" at line ").next()?.to_owned();
            Some((line_start + error.column().saturating_sub(1), message))
        }
        "toml" => {
            let error = text.parse::<toml::Table>().err()?;
            Some((error.span().map_or(0, |span| span.start), error.message().to_owned()))
        }
        _ => None,
    }
}

/// For an `oldText` that begins at each of `starts` in `text`.
pub(crate) fn repeated(within: &str, text: &str, starts: &[usize]) -> Error {
    const LINES_SHOWN: usize = 8;
    let line_of = |&start: &usize| (text[..start].matches('\n').count() + 1).to_string();
    let lines = starts.iter().take(LINES_SHOWN).map(line_of).collect::<Vec<_>>().join(", ");
    let more = if starts.len() > LINES_SHOWN { " and others" } else { "" };
    let times = starts.len();
    Error::Unfit(
        "oldText",
        format!(
            "the {within} contains it {times} times, at lines {lines}{more}; give more of the text around it"
        ),
    )
}
