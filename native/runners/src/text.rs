//! Reading and trimming what runners print.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use regex::Regex;
use url::Url;

use crate::event::Frame;

/// A regular expression that is compiled on first use.
macro_rules! pattern {
    ($source:expr) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($source).expect("the pattern is valid"));
        &*PATTERN
    }};
}
pub(crate) use pattern;

/// A project's file, or `None` if it is not there or is no text.
pub fn read(file: &Path) -> Option<String> {
    patchbay_text::decode_source(&file.to_string_lossy(), fs::read(file).ok()?)
}

/// Keeps the head and the tail of a text that is longer than `limit` bytes.
pub fn capped(text: &str, limit: usize) -> String {
    if text.len() <= limit {
        return text.to_owned();
    }
    let (head, tail) = (text.floor_char_boundary(limit / 2), text.ceil_char_boundary(text.len() - limit / 2));
    format!("{} […] {}", &text[..head], &text[tail..])
}

pub fn without_colour(text: &str) -> std::borrow::Cow<'_, str> {
    pattern!(r"\x1b(\[[0-9;?]*[A-Za-z])?").replace_all(text, "")
}

/// Lines of output, of which the first and the last stay when there are too many.
#[derive(Debug, Default)]
pub struct Transcript(String);

impl Transcript {
    const LIMIT: usize = 64 << 10;

    pub fn push(&mut self, line: &str) {
        self.0.push_str(line);
        self.0.push('\n');
        if self.0.len() > 2 * Self::LIMIT {
            self.0 = capped(&self.0, Self::LIMIT);
        }
    }

    pub fn text(&self) -> &str {
        &self.0
    }
}

/// Escapes what both JavaScript and Go read as syntax. Jest misreads any other escape on Windows.
pub fn escaped(text: &str) -> String {
    pattern!(r"[\\^$.*+?()\[\]{}|]").replace_all(text, r"\$0").into_owned()
}

/// The first `count` lines.
pub fn first_lines(text: &str, count: usize) -> String {
    text.lines().take(count).collect::<Vec<_>>().join("\n")
}

/// The places that a trace or a compiler names, in its order.
pub fn frames(text: &str) -> Vec<Frame> {
    static FORMS: LazyLock<[Regex; 7]> = LazyLock::new(|| {
        [
            r#"File "(.+?)", line (\d+)()"#,
            // Maven's compiler, the compilers of .NET, and the traces of .NET and PHP.
            r"^(?:\[ERROR\] )?(.+\.\w+):\[(\d+),(\d+)\]",
            r"^\s*(.+\.\w+)\((\d+),(\d+)\): error",
            r" in (.+?\.\w+)(?::line| on line) (\d+)()",
            r"^\s*at .*? \((.+):(\d+):(\d+)\)",
            r"^\s*(?:at |--> |[A-Za-z]*Error: )?((?:[A-Za-z]:|file:)?[^:]+\.\w+):(\d+)(?::(\d+))?",
            r"([^\s(]+\.\w+):(\d+)(?::(\d+))?",
        ]
        .map(|form| Regex::new(form).expect("the pattern is valid"))
    });
    let in_line = |line| {
        FORMS.iter().filter_map(move |form| {
            let found = form.captures(line)?;
            let column = found.get(3).and_then(|column| column.as_str().parse().ok());
            Some(Frame(path_of(&found[1]), found[2].parse().ok()?, column.unwrap_or(1)))
        })
    };
    text.lines().flat_map(in_line).collect()
}

fn path_of(text: &str) -> PathBuf {
    let from_url = Url::parse(text).ok().filter(|url| url.scheme() == "file");
    from_url.and_then(|url| url.to_file_path().ok()).unwrap_or_else(|| text.into())
}

/// The expected and the actual value, from the wordings that are customary.
pub fn comparison(message: &str) -> Option<(String, String)> {
    let forms = [
        pattern!(r"[Ee]xpected: ?<(?<expected>.*)>(?: but was|\. Actual): ?<(?<actual>.*)>"),
        pattern!(
            r"(?m)^Failed asserting that (?<actual>.+) (?:is identical to|matches expected) (?<expected>.+)\.$"
        ),
        pattern!(r"(?m)^\s*left: (?<actual>.*)\n\s*right: (?<expected>.*)"),
        pattern!(
            r"(?m)^\s*(?:[Ee]xpected|want) *: +(?<expected>.*)\n\s*(?:Received|[Aa]ctual|got|But was) *: +(?<actual>.*)"
        ),
        pattern!(r"(?m)(?:\bgot:?| =) +(?<actual>.+?)[,;]?\s+(?:want|wanted|expected):? +(?<expected>.+)$"),
        pattern!(r"(?m)\b(?:[Ww]ant|[Ee]xpected):? (?<expected>.+?)[,;]? (?:but )?got:? (?<actual>.+)$"),
    ];
    // Here the right side is what the value must not be.
    if message.contains("`left != right`") {
        return None;
    }
    let found = forms.iter().find_map(|form| form.captures(message))?;
    Some((found["expected"].trim().to_owned(), found["actual"].trim().to_owned()))
}
