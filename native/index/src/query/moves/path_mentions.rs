//! Paths in any text that a move of files leaves pointing at nothing: in configuration, scripts, styles and prose.

use std::borrow::Cow;
use std::collections::BTreeSet;

use super::files::FileMove;
use crate::derived::Region;
use crate::paths;
use crate::query::{Leftover, Mention, MentionedLine};
use crate::text::is_word_character;

const MAX_PATH: usize = 4096;
const OLD_PATH: &str = "the old path or name is still written here";
const OUTWARD: &str = "this path starts from the file's old place";

fn is_path_character(letter: char) -> bool {
    is_word_character(letter) || matches!(letter, '/' | '.' | '-')
}

/// The run of a path's characters around `offset`, and where it starts.
fn token_at(text: &str, offset: usize) -> (usize, &str) {
    let start = text[..offset].trim_end_matches(is_path_character).len();
    let length = text[start..].find(|letter| !is_path_character(letter)).unwrap_or(text.len() - start);
    (start, text[start..start + length].trim_end_matches('.'))
}

impl FileMove<'_, '_, '_> {
    /// Those that lead out of the `moved` files, and those that lead to them.
    pub fn path_mentions(&self, moved: &[String]) -> (Vec<Leftover>, Vec<Leftover>) {
        let sources = self.query.sources;
        let stem = paths::stem(self.paths.source());
        let name = if stem.is_empty() { paths::file_name(self.paths.source()) } else { stem };
        let finder = memchr::memmem::Finder::new(name);
        let code = sources.ids().map(|file| (sources.path(file), Cow::Borrowed(sources.text(file).as_str())));
        let others = sources
            .text_files
            .iter()
            .filter_map(|(path, file)| Some((path.as_str(), file.text(&sources.root)?)));
        let (mut outward, mut inward) = (Vec::new(), Vec::new());
        for (path, text) in code.chain(others) {
            let mention = |offset: usize| Mention { path, offset: offset as u32, region: Region::Code };
            // Each token is judged once, and each line listed once.
            let mut judged = 0;
            let mut listed = BTreeSet::new();
            let is_moved = moved.binary_search_by(|it| it.as_str().cmp(path)).is_ok();
            for (offset, _) in text.match_indices("./").filter(|_| is_moved) {
                let (start, token) = if offset < judged { continue } else { token_at(&text, offset) };
                judged = offset.max(start + token.len());
                let is_computed =
                    text[offset..].split(['`', '\n']).next().is_some_and(|it| it.contains("${"))
                        && text[..start].ends_with('`');
                if offset - start <= 1
                    && !self.plan.changes(path, offset)
                    && self.leads_elsewhere(path, token, is_computed)
                {
                    outward.push(mention(start));
                    listed.insert(start);
                }
            }
            judged = 0;
            for offset in finder.find_iter(text.as_bytes()) {
                let (start, token) = if offset < judged { continue } else { token_at(&text, offset) };
                judged = start + token.len();
                if token.len() <= MAX_PATH
                    && !listed.contains(&start)
                    && self.is_stale(path, start, token)
                    && !self.plan.changes(path, offset)
                {
                    inward.push(mention(start));
                    judged = super::lists::next_line(&text, offset);
                }
            }
        }
        let describe = |mentions: Vec<Mention>, reason| {
            let lines = self.query.describe_mentions(&mentions).into_iter();
            lines.map(|MentionedLine { location, text }| Leftover { location, text, reason }).collect()
        };
        (describe(outward, OUTWARD), describe(inward, OLD_PATH))
    }

    /// Whether `token`, at `offset` of the file at `path`, names something that moves, and no longer will.
    fn is_stale(&self, path: &str, offset: usize, token: &str) -> bool {
        let sources = self.query.sources;
        let is_import =
            sources.id(path).is_some_and(|file| self.query.import_at(file, offset as u32).is_some());
        if is_import {
            return false;
        }
        let has_name = |name: &String| {
            token.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        if self.old_names.iter().any(has_name) {
            return true;
        }
        // A manifest names what a build makes of the file: `dist/esm/a/b.js`, of `src/a/b.ts`.
        let built = self
            .paths
            .source()
            .strip_prefix(&paths::join(paths::parent(path), "src"))
            .map(paths::without_extension);
        if paths::file_name(path) == "package.json"
            && built.is_some_and(|it| {
                it.starts_with('/')
                    && token
                        .split_once(it)
                        .is_some_and(|(_, rest)| rest.is_empty() || rest.starts_with(['/', '.']))
            })
        {
            return true;
        }
        let new_folder = paths::parent(&self.paths.after(path)).to_owned();
        paths::ancestors(paths::parent(path)).enumerate().any(|(level, folder)| {
            let meant = paths::join(folder, token);
            let is_moved = |from: &String| {
                // A plain word is no path, and nor is `name.member`.
                let is_path = token.contains('/') || meant == *from && token.contains('.');
                is_path
                    && (paths::is_within(&meant, from)
                        || paths::without_extension(&meant) == paths::without_extension(from))
            };
            let still_holds = level == 0
                && self.paths.moved(&meant).is_some_and(|new| new == paths::join(&new_folder, token));
            self.paths.0.iter().any(|(from, _)| is_moved(from)) && !still_holds
        })
    }

    /// Whether a relative path in a file that moves led to something, and will lead elsewhere.
    fn leads_elsewhere(&self, path: &str, token: &str, is_computed: bool) -> bool {
        let meant = paths::join(paths::parent(path), token);
        let sources = self.query.sources;
        // A style sheet may leave out the extension.
        let exists =
            sources.exists(&meant) || sources.id(path).is_none() && sources.exists(paths::parent(&meant));
        (is_computed || token.contains(is_word_character) && exists)
            && !meant.starts_with("..")
            && self.paths.after(&meant) != paths::join(paths::parent(&self.paths.after(path)), token)
    }
}
