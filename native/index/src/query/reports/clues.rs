//! What a bug report says that can be looked up: its words, names, paths, stack frames and quoted text.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::derived::Term;
use crate::query::words::{Vocabulary, identifiers, split_identifier, whole_term};
use crate::text::is_word_character;

/// Of a longer report, the start and the end are read.
pub const MAX_REPORT_BYTES: usize = 64 << 10;
const TITLE_WEIGHT: f32 = 3.0;
const COMMON_WEIGHT: f32 = 0.3;
/// The words that most reports have, whatever they are about.
const COMMON: &str = "about actual add additional after all also any available because been before behavior behaviour \
    but bug case cause change context could current describe description did doesn don during environment error even example \
    expect expected fail feature file fine fix following found get give had has have if information instead issue just last \
    like line look make may me might more most need new no not now one only other our out output please possible problem \
    py python raise recent reproduce result return run same see seem set should show so some steps still such summary \
    system than thanks their them then these they think though traceback try use user version want was way were while \
    will without work would you your";
/// A run of this many words that a report shares with code is a quotation.
const QUOTED_WORDS: usize = 4;

/// A line of a stack trace, or any `path:line`.
pub(super) struct Frame<'t> {
    pub path: &'t str,
    pub line: Option<u32>,
    pub function: Option<&'t str>,
    /// How many frames of its trace are nearer to where it was thrown. `None` outside a trace.
    pub depth: Option<usize>,
}

#[derive(Default)]
pub(super) struct Clues<'t> {
    /// Sorted, each with its weight and a word that it comes from.
    pub terms: Vec<(Term, f32, &'t str)>,
    pub title_names: FxHashSet<&'t str>,
    /// The identifiers that are written as code is: called, dotted, quoted or compound. Each with its count.
    pub names: FxHashMap<&'t str, u32>,
    /// The two sides of each `a.b`, `a::b` or `a#b`.
    pub pairs: FxHashSet<(&'t str, &'t str)>,
    /// Dotted names, any of which may be a module's.
    pub dotted: Vec<&'t str>,
    pub frames: Vec<Frame<'t>>,
    /// Paths of URLs that the application may serve.
    pub urls: Vec<&'t str>,
    /// What may be the hashes of commits, as in "bisected to 4f8e7fd".
    pub commits: Vec<&'t str>,
    pub quotations: FxHashSet<u64>,
}

/// A hash of each run of words.
pub(super) fn runs_of_words(text: &str) -> Vec<u64> {
    let words: Vec<_> = identifiers(text).map(|word| xxhash_rust::xxh3::xxh3_64(word.as_bytes())).collect();
    words
        .windows(QUOTED_WORDS)
        .map(|run| run.iter().fold(0, |hash: u64, word| hash.rotate_left(17) ^ word))
        .collect()
}

fn is_hash(word: &str) -> bool {
    (matches!(word.len(), 7..=12) || word.len() == 40)
        && word.bytes().all(|it| it.is_ascii_hexdigit())
        && word.contains(char::is_numeric)
        && word.contains(char::is_lowercase)
}

/// The pieces of the text outside HTML comments, which are the instructions of a form.
fn without_comments(text: &str) -> impl Iterator<Item = &str> {
    let mut pieces = text.split("<!--");
    pieces
        .next()
        .into_iter()
        .chain(pieces.map(|piece| piece.split_once("-->").map_or(piece, |(_, rest)| rest)))
}

impl<'t> Clues<'t> {
    pub fn of(report: &'t str, vocabulary: &mut Vocabulary<'t>) -> Self {
        let report = report.trim();
        let half = MAX_REPORT_BYTES / 2;
        let parts = if report.len() > MAX_REPORT_BYTES {
            [
                &report[..report.floor_char_boundary(half)],
                &report[report.floor_char_boundary(report.len() - half)..],
            ]
        } else {
            [report, ""]
        };
        let mut clues = Self::default();
        let mut counts: FxHashMap<Term, (bool, u32, &str)> = FxHashMap::default();
        let mut trace = Vec::new();
        for (index, line) in parts.into_iter().flat_map(without_comments).flat_map(str::lines).enumerate() {
            clues.read_frame(line, &mut trace);
            clues.quotations.extend(runs_of_words(line));
            for token in line.split_whitespace() {
                clues.read_places(token);
                clues.commits.extend(
                    token.split(|it: char| !it.is_alphanumeric() && it != '-').filter(|it| is_hash(it)),
                );
                if token.contains("://") {
                    continue;
                }
                clues.read_names(token, index == 0);
                for identifier in identifiers(token).filter(|it| !is_hash(it)) {
                    let parts = split_identifier(identifier)
                        .filter_map(|word| Some((vocabulary.known_term(word)?, word)));
                    for (term, word) in parts.chain(whole_term(identifier).map(|term| (term, identifier))) {
                        let (is_in_title, count, _) = counts.entry(term).or_insert((false, 0, word));
                        if index == 0 { *is_in_title = true } else { *count += 1 }
                    }
                }
            }
        }
        // Python prints the innermost frame last.
        let count = trace.len();
        clues.frames.extend(
            trace
                .into_iter()
                .enumerate()
                .map(|(index, frame)| Frame { depth: Some(count - 1 - index), ..frame }),
        );

        let common: FxHashSet<_> =
            COMMON.split_whitespace().filter_map(|word| vocabulary.known_term(word)).collect();
        for (term, (is_in_title, count, word)) in counts {
            let in_body = if count == 0 { 0.0 } else { 1.0 + (count as f32).ln() };
            let discount = if common.contains(&term) || word.starts_with(char::is_numeric) {
                COMMON_WEIGHT
            } else {
                1.0
            };
            clues.terms.push((term, if is_in_title { TITLE_WEIGHT } else { 0.0 } + in_body * discount, word));
        }
        clues.terms.sort_unstable_by_key(|&(term, ..)| term);
        clues
    }

    /// `File "a.py", line 3, in f` goes to `python`. `at f (a.js:3:1)` and `at a.B.f(B.java:3)` come innermost first.
    fn read_frame(&mut self, line: &'t str, python: &mut Vec<Frame<'t>>) {
        let line = line.trim_start_matches([' ', '\t', '>']);
        let number = |text: &str| crate::text::first_word(text).parse().ok();
        let name = |text: &'t str| text.split('(').next().map(|it| crate::text::last_word(it.trim_end()));
        if let Some((path, rest)) = line.strip_prefix("File \"").and_then(|rest| rest.split_once("\", line "))
        {
            python.push(Frame {
                path,
                line: number(rest),
                function: rest.split_once(" in ").and_then(|(_, it)| name(it)),
                depth: None,
            });
        } else if let Some((place, function)) = line
            .split_once(" in ")
            .filter(|(place, _)| place.contains(".py") && !place.trim_start_matches("File ").contains(' '))
        {
            let (path, rest) =
                place.trim_start_matches("File ").split_once(".py").map_or((place, ""), |(stem, rest)| {
                    (&place.trim_start_matches("File ")[..stem.len() + 3], rest)
                });
            python.push(Frame {
                path,
                line: number(rest.trim_start_matches(':')),
                function: name(function),
                depth: None,
            });
        } else if let Some((function, place)) = line.strip_prefix("at ").and_then(|rest| rest.split_once('('))
        {
            let mut parts = place.trim_end_matches(')').rsplitn(3, ':').collect::<Vec<_>>();
            parts.reverse();
            let depth = Some(self.frames.iter().filter(|it| it.depth.is_some()).count());
            self.frames.push(Frame {
                path: parts[0],
                line: parts.get(1).and_then(|it| number(it)),
                function: name(function),
                depth,
            });
        }
    }

    /// A path, as in `src/a.rs:3` and in a link to `…/blob/main/src/a.rs#L3`, or the path of a URL.
    fn read_places(&mut self, token: &'t str) {
        let is_part = |letter: char| is_word_character(letter) || "/\\.-".contains(letter);
        let mut rest = token;
        while let Some(start) = rest.find(is_part) {
            let end = rest[start..].find(|it| !is_part(it)).map_or(rest.len(), |length| start + length);
            let (path, after) = (rest[start..end].trim_end_matches('.'), &rest[end..]);
            let extension = path.rsplit_once('.').map(|(_, extension)| extension);
            if extension.is_some_and(|it| patchbay_facts::Dialect::from_extension(it).is_some()) {
                let line = after
                    .strip_prefix("#L")
                    .or(after.strip_prefix(':'))
                    .and_then(|it| crate::text::first_word(it).parse().ok());
                self.frames.push(Frame { path, line, function: None, depth: None });
            } else if extension.is_some() && !path.contains(['/', '\\']) {
                self.dotted.push(path);
            } else if extension.is_none()
                && path.len() > 1
                && path.starts_with('/')
                && !path.starts_with("//")
            {
                self.urls.push(path);
            }
            rest = after;
        }
    }

    fn read_names(&mut self, token: &'t str, is_title: bool) {
        let mut previous: Option<(&str, usize)> = None;
        for name in identifiers(token) {
            let start = name.as_ptr() as usize - token.as_ptr() as usize;
            let (before, after) = (&token[..start], &token[start + name.len()..]);
            let owner = previous
                .filter(|&(_, end)| matches!(&token[end..start], "." | "::" | "#" | "()." | ".prototype."));
            self.pairs.extend(owner.map(|(owner, _)| (owner, name)));
            let is_dotted = before.ends_with('.')
                || after.strip_prefix('.').is_some_and(|it| it.starts_with(is_word_character));
            let is_code = is_dotted
                || after.starts_with(['(', '`'])
                || before.ends_with('`')
                || name.contains('_')
                || whole_term(name).is_some();
            if is_title {
                self.title_names.insert(name);
            }
            if is_code {
                *self.names.entry(name).or_default() += 1;
            }
            previous = Some((name, start + name.len()));
        }
    }
}
