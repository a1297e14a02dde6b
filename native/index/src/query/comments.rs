//! Tells the text that cannot run, such as comments, from the text that can.
//!
//! One pass over a file follows its strings and comments, so that `*p = 1` is not taken for the middle of a
//! block comment, nor `# Title` in a string for a line comment. It is no parser, so it errs towards code:
//! a block comment counts only if it begins its line, and a line comment only after white space.

use std::ops::Range;

use patchbay_facts::Language;

use super::languages::rules;
use crate::{
    derived::{Region, Regions},
    sources::{FileId, Sources},
};

/// Worked out once for each text.
pub(super) fn regions(sources: &Sources, file: FileId) -> &Regions {
    let text = sources.text(file).as_str();
    sources.file(file).regions.get_or_init(|| Regions::of(text, sources.language(file)))
}

impl Regions {
    pub fn of(text: &str, language: Language) -> Self {
        let syntax = &rules(language).syntax;
        let mut regions = Vec::new();
        if syntax.signs_of_live_comments.iter().any(|sign| text.contains(sign)) {
            return Self(regions.into());
        }
        let mut is_in_example = false;
        let mut offset = 0;
        while let Some(skipped) = text.as_bytes()[offset..].iter().position(|byte| b"/#-\"'`".contains(byte))
        {
            offset += skipped;
            let (before, rest) = text.split_at(offset);
            let starts_with = |markers: &[&str]| markers.iter().any(|marker| rest.starts_with(marker));
            let line_length = || rest.find('\n').unwrap_or(rest.len());
            let (length, region) = if starts_with(syntax.line_comments)
                && !before.ends_with(|it: char| !it.is_whitespace())
            {
                let is_tested = starts_with(syntax.tested_comments);
                let is_fence = is_tested && rest[3..line_length()].trim_start().starts_with("```");
                let is_example = is_tested && (is_in_example || is_fence);
                is_in_example ^= is_fence;
                (line_length(), if is_example { Region::DocTest } else { Region::Comment })
            } else if syntax.has_block_comments && rest.starts_with("/*") && begins_line(before) {
                (rest[2..].find("*/").map_or(rest.len(), |end| end + 4), Region::Comment)
            } else if let Some((open, close)) = syntax.long_strings.iter().find(|it| rest.starts_with(it.0)) {
                let is_docstring = syntax.has_docstrings && follows_header(before);
                let length = open.len() + string_length(&rest[open.len()..], close, false);
                (length, if is_docstring { Region::Docstring } else { Region::String })
            } else if starts_with(syntax.short_strings) {
                (1 + string_length(&rest[1..], &rest[..1], true), Region::Code)
            } else {
                (1, Region::Code)
            };
            let is_directive =
                region == Region::Comment && syntax.directives.iter().any(|it| rest[..length].contains(it));
            if region != Region::Code && !is_directive {
                regions.push((offset as u32..(offset + length) as u32, region));
            }
            offset += length;
        }
        Self(regions.into())
    }

    pub fn at(&self, offset: usize) -> Region {
        self.around(offset).map_or(Region::Code, |(_, region)| *region)
    }

    fn around(&self, offset: usize) -> Option<&(Range<u32>, Region)> {
        let offset = offset as u32;
        let index = self.0.partition_point(|(range, _)| range.end <= offset);
        self.0.get(index).filter(|(range, _)| range.contains(&offset))
    }

    /// What the `line` that starts at `start` is. A blank one counts as a comment, unless it is in a string.
    pub fn of_line(&self, start: usize, line: &str) -> Region {
        let first = start + line.len() - line.trim_start().len();
        match self.around(first) {
            Some((range, region)) if range.end as usize >= start + line.trim_end().len() => *region,
            None if line.trim().is_empty() => Region::Comment,
            _ => Region::Code,
        }
    }
}

fn begins_line(before: &str) -> bool {
    let before = before.trim_end_matches([' ', '\t']);
    before.is_empty() || before.ends_with('\n')
}

/// Whether a string here is the first statement of a file, a class or a function.
fn follows_header(before: &str) -> bool {
    let code = before.trim_end();
    let closes_header = || {
        let line = code.rsplit('\n').next().unwrap_or_default().trim_start();
        line.ends_with(':') && ["def ", "async def ", "class ", ")"].iter().any(|it| line.starts_with(it))
    };
    begins_line(before) && (code.is_empty() || closes_header())
}

/// The length of a string's body, with its closing quote.
fn string_length(body: &str, close: &str, ends_with_line: bool) -> usize {
    let bytes = body.as_bytes();
    let mut offset = 0;
    while offset < bytes.len() {
        if bytes[offset..].starts_with(close.as_bytes()) {
            return offset + close.len();
        }
        match bytes[offset] {
            b'\n' if ends_with_line => return offset,
            b'\\' => offset += 2,
            _ => offset += 1,
        }
    }
    bytes.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(language: Language, text: &str) -> Vec<Region> {
        let regions = Regions::of(text, language);
        text.lines().map(|line| regions.of_line(line.as_ptr().addr() - text.as_ptr().addr(), line)).collect()
    }

    #[test]
    fn only_what_cannot_run_is_a_comment() {
        use Region::{Code, Comment, DocTest, String};
        let go = "/*\n * a\n */\n*p = 1\n/* a */ f()\n//go:embed a\ns := `\n// b\n`\n// c";
        let expected = [Comment, Comment, Comment, Code, Code, Code, Code, String, String, Comment];
        assert_eq!(lines(Language::Go, go), expected);
        let python = "s = '''\n# Title\n\n'''\n# a\n\n*rest, = x";
        assert_eq!(lines(Language::Python, python), [Code, String, String, String, Comment, Comment, Code]);
        let script = "/**\n * @jest-environment node\n */\n/** a */";
        assert_eq!(lines(Language::TypeScript, script), [Code, Code, Code, Comment]);
        let rust = "f('\"');\n/// a\n/// ```\n/// f();\n/// ```\n/// b";
        assert_eq!(lines(Language::Rust, rust), [Code, Comment, DocTest, DocTest, DocTest, Comment]);
    }

    #[test]
    fn any_text_is_read_to_its_end() {
        let pieces =
            ["//", "///", "/*", "*/", "# ", "\"", "'", "`", "```", "r#\"", "\\", "\n", " ", "é", "a:"];
        let mut random = fastrand::Rng::with_seed(11);
        for _ in 0..2000 {
            let text: std::string::String = (0..12).map(|_| pieces[random.usize(..pieces.len())]).collect();
            for language in [Language::Rust, Language::Python, Language::Go, Language::Java] {
                let Regions(regions) = Regions::of(&text, language);
                assert!(
                    regions
                        .iter()
                        .all(|(range, _)| text.get(range.start as usize..range.end as usize).is_some()),
                    "{text:?}"
                );
                assert!(regions.windows(2).all(|pair| pair[0].0.end <= pair[1].0.start), "{text:?}");
            }
        }
    }
}
