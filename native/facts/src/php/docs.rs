//! The tags of a doc comment.

/// What follows a tag's name, up to the next tag.
#[derive(Clone, Copy)]
pub struct Tag<'a> {
    pub text: &'a str,
    pub pos: u32,
}

impl<'a> Tag<'a> {
    /// The first `$name` that is no parameter inside a type, with its position.
    pub fn variable(self) -> Option<(&'a str, u32)> {
        let mut depth = 0;
        for (at, byte) in self.text.bytes().enumerate() {
            match byte {
                b'(' | b'{' => depth += 1,
                b')' | b'}' => depth -= 1,
                b'$' if depth == 0 && !self.text[at..].starts_with("$this") => {
                    return Some((leading_word(&self.text[at + 1..]), self.pos + at as u32 + 1));
                }
                b'\n' if depth == 0 => break,
                _ => {}
            }
        }
        None
    }

    pub fn after(self, length: usize) -> Self {
        let text = self.text[length..].trim_start();
        Self { text, pos: self.pos + (self.text.len() - text.len()) as u32 }
    }
}

pub fn leading_word(text: &str) -> &str {
    &text[..text.find(|letter: char| !letter.is_alphanumeric() && letter != '_').unwrap_or(text.len())]
}

/// Each tag with its name. Psalm's and PHPStan's versions of a tag are more exact, and come first.
#[derive(Clone, Default)]
pub struct Doc<'a>(Vec<(&'a str, Tag<'a>)>);

impl<'a> Doc<'a> {
    pub fn parse(comment: &'a str, pos: u32) -> Self {
        let comment = comment.trim_end_matches("*/");
        let begins_tag = |&at: &usize| comment[..at].trim_end_matches([' ', '\t']).ends_with('*');
        let starts: Vec<_> = memchr::memchr_iter(b'@', comment.as_bytes()).filter(begins_tag).collect();
        let mut exact = Vec::new();
        let mut plain = Vec::new();
        for (index, &start) in starts.iter().enumerate() {
            let text = &comment[start + 1..starts.get(index + 1).copied().unwrap_or(comment.len())];
            let name = text.split([' ', '\t', '\n', '(']).next().unwrap_or_default();
            let tag = Tag { text, pos: pos + start as u32 + 1 }.after(name.len());
            match name.strip_prefix("psalm-").or(name.strip_prefix("phpstan-")) {
                Some(name) => exact.push((name, tag)),
                None => plain.push((name, tag)),
            }
        }
        exact.extend(plain);
        Self(exact)
    }

    pub fn all(&self, names: &'static [&'static str]) -> impl Iterator<Item = Tag<'a>> {
        self.0.iter().filter(|(name, _)| names.contains(name)).map(|&(_, tag)| tag)
    }

    pub fn first(&self, names: &'static [&'static str]) -> Option<Tag<'a>> {
        self.all(names).next()
    }

    pub fn parameter(&self, name: &str) -> Option<Tag<'a>> {
        self.all(&["param"]).find(|tag| tag.variable().is_some_and(|(variable, _)| variable == name))
    }

    /// Whether it has an annotation such as `@Route(…)` or `@ORM\Column`, which a framework reads.
    pub fn is_annotated(&self) -> bool {
        self.0.iter().any(|(name, _)| {
            name.starts_with(char::is_uppercase) || matches!(*name, "required" | "before" | "after")
        })
    }
}
