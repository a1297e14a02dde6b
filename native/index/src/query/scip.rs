//! A compiler's own index, `index.scip` at the workspace's root, for files unchanged since it was made.
//!
//! A file's time proves nothing, since an old index may have been copied in. So the index takes a use away only
//! if it holds the text of its files, and that is the text of today. One changed file is enough to stop that,
//! since a changed re-export or type alters what a name means in other files. Otherwise it can only add uses.

use std::rc::Rc;
use std::time::SystemTime;

use protobuf::Message;
use rustc_hash::{FxHashMap, FxHashSet};
use scip::types::{Index, Occurrence, PositionEncoding, SymbolRole};
use xxhash_rust::xxh3::xxh3_64;

use super::Query;
use super::uses::{Use, Uses};
use crate::sources::{DefRef, FileId};
use crate::text::{Text, is_word_character};

const FILE_NAME: &str = "index.scip";

struct Site {
    line: u32,
    start: u32,
    symbol: u32,
    defines: bool,
}

struct Document {
    path: String,
    /// How many of the indexer's column units a character takes.
    width: fn(char) -> usize,
    occurrences: Vec<Site>,
    /// Of the text that was indexed. Most indexers leave that out.
    text_hash: Option<u64>,
}

struct Loaded {
    made: SystemTime,
    documents: Vec<Document>,
}

/// The documents that still describe their files, by their index.
type Fresh = FxHashMap<FileId, usize>;

#[derive(Default)]
pub(super) struct State {
    loaded: Option<Rc<Loaded>>,
    fresh: Option<Rc<Fresh>>,
}

impl State {
    pub fn after_change(self) -> Self {
        Self { fresh: None, ..self }
    }
}

fn read(bytes: &[u8]) -> Result<Vec<Document>, protobuf::Error> {
    let mut ids = FxHashMap::<String, u32>::default();
    let mut convert = |it: Occurrence| {
        // An identifier lies within one line. Older indexers give that as three numbers.
        let (line, start, end) = if it.has_single_line_range() {
            let range = it.single_line_range();
            (range.line, range.start_character, range.end_character)
        } else {
            let &[line, start, end] = &it.range[..] else { return None };
            (line, start, end)
        };
        let next = ids.len() as u32;
        let defines = it.symbol_roles & SymbolRole::Definition as i32 != 0;
        (start < end && !it.symbol.starts_with("local ")).then(|| Site {
            line: line as u32,
            start: start as u32,
            symbol: *ids.entry(it.symbol).or_insert(next),
            defines,
        })
    };
    let documents = Index::parse_from_bytes(bytes)?.documents.into_iter().map(|document| Document {
        path: document.relative_path.replace('\\', "/"),
        width: match document.position_encoding.enum_value_or_default() {
            PositionEncoding::UTF8CodeUnitOffsetFromLineStart => char::len_utf8,
            PositionEncoding::UTF32CodeUnitOffsetFromLineStart => |_| 1,
            _ => char::len_utf16,
        },
        text_hash: (!document.text.is_empty()).then(|| xxh3_64(document.text.as_bytes())),
        occurrences: document.occurrences.into_iter().filter_map(&mut convert).collect(),
    });
    Ok(documents.collect())
}

impl Document {
    fn offset(&self, text: &Text, site: &Site) -> u32 {
        text.offset(site.line.saturating_add(1), site.start, self.width)
    }

    /// An index from CI can be newer than a file and still describe another version of it.
    fn lines_up_with(&self, text: &Text) -> bool {
        self.occurrences.iter().all(|site| {
            let offset = self.offset(text, site) as usize;
            let (before, after) = text.as_str().split_at(offset);
            after.starts_with(|letter: char| !letter.is_whitespace())
                && !(before.ends_with(is_word_character) && after.starts_with(is_word_character))
        })
    }
}

pub struct ScipCoverage {
    pub files: usize,
    /// Those that seem unchanged since it was made.
    pub usable: usize,
    /// The same if all are known to be, and otherwise none.
    pub verified: usize,
}

impl Query<'_> {
    fn scip(&mut self) -> Option<(Rc<Loaded>, Rc<Fresh>)> {
        let path = self.root.join(FILE_NAME);
        let state = &mut self.cache.scip;
        let made = path.metadata().and_then(|metadata| metadata.modified()).ok();
        if made != state.loaded.as_ref().map(|loaded| loaded.made) {
            let documents = || {
                let parsed =
                    std::fs::read(&path).map_err(protobuf::Error::from).and_then(|bytes| read(&bytes));
                parsed
                    .inspect_err(|error| tracing::warn!("{FILE_NAME} is not used: {error}"))
                    .unwrap_or_default()
            };
            *state = State {
                loaded: made.map(|made| Rc::new(Loaded { made, documents: documents() })),
                fresh: None,
            };
        }
        let loaded = state.loaded.clone()?;
        let sources = self.sources;
        let fresh = state.fresh.get_or_insert_with(|| {
            let fresh = loaded.documents.iter().enumerate().filter_map(|(index, document)| {
                let id = sources.id(&document.path)?;
                let text = sources.text(id);
                let is_fresh = match document.text_hash {
                    Some(hash) => hash == xxh3_64(text.as_str().as_bytes()),
                    None => sources.file(id).stamp?.modified() <= loaded.made && document.lines_up_with(text),
                };
                is_fresh.then_some((id, index))
            });
            Rc::new(fresh.collect())
        });
        Some((loaded, fresh.clone()))
    }

    /// Whether each indexed file that it describes is known to be as it was.
    fn is_verified(&self, loaded: &Loaded, fresh: &Fresh) -> bool {
        loaded.documents.iter().all(|document| match self.sources.id(&document.path) {
            Some(file) => document.text_hash.is_some() && fresh.contains_key(&file),
            // Code that is ignored may be described too, but one that is gone has changed.
            None => self.sources.exists(&document.path),
        })
    }

    pub fn scip_coverage(&mut self) -> Option<ScipCoverage> {
        let (loaded, fresh) = self.scip()?;
        let verified = if self.is_verified(&loaded, &fresh) { fresh.len() } else { 0 };
        Some(ScipCoverage { files: loaded.documents.len(), usable: fresh.len(), verified })
    }

    /// Adds what the SCIP index has to `uses`. Unless `union` is set, it replaces them in its verified files.
    /// `None` if it does not know `def`; else whether some of the built-in engine's uses remain.
    pub fn merge_scip_uses(&mut self, def: DefRef, uses: &mut Uses, union: bool) -> Option<bool> {
        let (loaded, fresh) = self.scip()?;
        let home = &loaded.documents[*fresh.get(&def.file)?];
        let text = self.sources.text(def.file);
        let pos = self.sources.def(def).pos;
        let symbol = home
            .occurrences
            .iter()
            .find(|it| it.line + 1 == text.line_of(pos) && home.offset(text, it) == pos)?
            .symbol;
        let mut found = Vec::new();
        for (&file, &index) in fresh.iter() {
            let document = &loaded.documents[index];
            for site in document.occurrences.iter().filter(|it| it.symbol == symbol && !it.defines) {
                let offset = document.offset(self.sources.text(file), site);
                // In another version of the file, something else may stand there.
                let is_credible = document.text_hash.is_some()
                    || self.spelled_at(file, offset, self.name(def)).is_some()
                    || uses.resolved.iter().any(|known| known.place() == (file, offset));
                if is_credible && (file, offset) != (def.file, pos) {
                    found.push(self.use_at(file, offset));
                }
            }
        }
        let is_current = self.is_verified(&loaded, &fresh);
        let verified =
            |file: FileId| fresh.get(&file).filter(|_| is_current).map(|&index| &loaded.documents[index]);
        // Where the compiler resolved a use to something else, it is no longer possible.
        let is_settled = |it: &Use| {
            let text = self.sources.text(it.node.file);
            let line = text.line_of(it.pos);
            verified(it.node.file).is_some_and(|document| {
                let mut on_line = document.occurrences.iter().filter(|site| site.line + 1 == line);
                on_line.any(|site| document.offset(text, site) == it.pos)
            })
        };
        let confirmed: FxHashSet<_> = found.iter().map(Use::place).collect();
        uses.possible.retain(|it| !is_settled(it) && !confirmed.contains(&it.place()));
        uses.resolved.retain(|it| union || it.via.is_some() || verified(it.node.file).is_none());
        let is_mixed =
            union || uses.resolved.iter().chain(&uses.possible).any(|it| !confirmed.contains(&it.place()));
        uses.resolved.extend(found);
        self.arrange(uses);
        Some(is_mixed)
    }
}
