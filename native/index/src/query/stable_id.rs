//! Ids that survive restarts and edits elsewhere in a file, and never name two symbols.
//!
//! An id is `@`, five characters of a hash of the path, and five of a hash of the name. Five characters are
//! 25 bits, so among some thousands of files two share them. Where another file, or another definition in
//! the file, has the same five, the id goes on with five more of each hash.
//!
//! Namesakes in one file, such as overloads, are told apart by their headers. Were they only counted, deleting
//! the first would hand its id to the second. Those with the same header too, such as Go's `init` functions,
//! are hashed as "second of three", so their ids lapse when one comes or goes.

use std::rc::Rc;

use patchbay_facts::{DefId, Kind};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::Query;
use crate::sources::{DefRef, FileId};

const DIGITS: usize = 5;
const BITS: usize = 5 * DIGITS;
const SHORT_LENGTH: usize = 1 + 2 * DIGITS;
const LONG_LENGTH: usize = 1 + 4 * DIGITS;

fn short_part(hash: u64) -> u64 {
    hash & ((1 << BITS) - 1)
}

fn digits(hash: u64) -> impl Iterator<Item = char> {
    (0..DIGITS).filter_map(move |digit| char::from_digit((hash >> (5 * digit) & 31) as u32, 32))
}

fn long_id(path_hash: u64, name_hash: u64) -> String {
    let parts = [path_hash, name_hash, path_hash >> BITS, name_hash >> BITS];
    std::iter::once('@').chain(parts.into_iter().flat_map(digits)).collect()
}

/// The short parts that several of these hashes have.
fn shared_parts(hashes: &[u64]) -> Rc<[u64]> {
    let mut hashes = hashes.to_vec();
    hashes.sort_unstable_by_key(|&hash| (short_part(hash), hash));
    hashes.dedup();
    let pairs = hashes.windows(2).map(|pair| (short_part(pair[0]), short_part(pair[1])));
    pairs.filter(|(a, b)| a == b).map(|(part, _)| part).collect()
}

fn ranked_hash(hash: u64, rank: usize, count: usize) -> u64 {
    xxh3_64_with_seed(format!("{rank}/{count}").as_bytes(), hash)
}

pub(super) fn is_stable_id(text: &str) -> bool {
    text.starts_with('@')
        && matches!(text.len(), SHORT_LENGTH | LONG_LENGTH)
        && text.bytes().skip(1).all(|byte| byte.is_ascii_alphanumeric())
}

/// The files that have each short part of a path's hash.
pub(super) type PathParts = FxHashMap<u64, SmallVec<[FileId; 1]>>;

impl<'a> Query<'a> {
    pub(super) fn stable_id(&self, def: DefRef) -> String {
        if def.file.is_dependency() {
            let name = if def.id.is_some() { self.qualified_name(def) } else { String::new() };
            return format!("{}#{name}", self.sources.path(def.file));
        }
        let path_hash = self.path_hash(def.file);
        let name_hash = self.name_hash(def);
        let is_path_shared = self.files_with_part(short_part(path_hash)).len() > 1;
        let shared: Rc<[u64]> =
            self.once(("shared short parts", def.file), || shared_parts(self.name_hashes(def.file)));
        let is_name_shared = shared.contains(&short_part(name_hash));
        let mut id = long_id(path_hash, name_hash);
        if !is_path_shared && !is_name_shared {
            id.truncate(SHORT_LENGTH);
        }
        id
    }

    /// Every definition that `id` fits. One that was given out before a namesake came may fit several.
    pub(super) fn with_stable_id(&self, id: &str) -> Vec<DefRef> {
        let mut found = Vec::new();
        // The lowest digit comes first.
        let part = u64::from_str_radix(&id[1..=DIGITS].chars().rev().collect::<String>(), 32);
        for &file in part.map_or(&[][..], |part| self.files_with_part(part)) {
            let path_hash = self.path_hash(file);
            let fits = |hash: u64| {
                digits(hash).eq(id[1 + DIGITS..SHORT_LENGTH].chars())
                    && long_id(path_hash, hash).starts_with(id)
            };
            let earlier = found.len();
            for (index, &hash) in self.name_hashes(file).iter().enumerate() {
                let def = file.def(DefId(index as u32));
                if fits(hash) && self.sources.primary(def) == def {
                    found.push(def);
                }
            }
            // Since the id was given out, its symbol may have gained its first namesake, or lost its last.
            if found.len() == earlier {
                found.extend(self.symbols_of(file).filter(|&def| {
                    let plain = self.plain_hash(def);
                    fits(plain) || fits(ranked_hash(self.header_hash(def, plain), 0, 1))
                }));
            }
        }
        found
    }

    fn files_with_part(&self, part: u64) -> &[FileId] {
        let all = self.cache.path_parts.get_or_init(|| {
            let mut all = PathParts::with_capacity_and_hasher(self.sources.files.len(), Default::default());
            self.sources
                .ids()
                .for_each(|file| all.entry(short_part(self.path_hash(file))).or_default().push(file));
            all
        });
        all.get(&part).map_or(&[], |files| files)
    }

    fn path_hash(&self, file: FileId) -> u64 {
        xxh3_64(self.sources.path(file).as_bytes())
    }

    /// Tells a definition from the others in its file, in this version and in the next.
    pub(super) fn name_hash(&self, def: DefRef) -> u64 {
        self.name_hashes(def.file)[def.id.0 as usize]
    }

    /// The hash of a definition that has no namesake.
    fn plain_hash(&self, def: DefRef) -> u64 {
        let is_symbol = self.sources.facts(def.file).is_symbol(def.id);
        xxh3_64(format!("{}#0{is_symbol}", self.qualified_name(def)).as_bytes())
    }

    /// Adds the headers of `def` and of its owner, which in Rust names the trait. White space does not count.
    fn header_hash(&self, def: DefRef, plain: u64) -> u64 {
        let text = self.sources.text(def.file);
        let mut headers = String::new();
        for part in [self.sources.owner(def), def].into_iter().filter(|part| part.id.is_some()) {
            let it = self.sources.def(part);
            let start = if it.kind == Kind::Impl { it.start } else { it.pos };
            if part == def || it.kind == Kind::Impl {
                headers.extend(text.slice(start, it.header_end.max(start)).split_whitespace());
            }
        }
        xxh3_64_with_seed(headers.as_bytes(), plain)
    }

    /// The hash of each definition, by its id.
    fn name_hashes(&self, file: FileId) -> &'a [u64] {
        let facts = self.sources.facts(file);
        self.sources.file(file).name_hashes.get_or_init(|| {
            // The file itself has no name, since it would share that with the class in it.
            let mut hashes = vec![xxh3_64(b"")];
            hashes.extend(facts.def_ids().map(|id| self.plain_hash(file.def(id))));
            let mut namesakes = FxHashMap::<u64, Vec<DefId>>::default();
            for id in facts.def_ids().filter(|&id| facts[id].primary == id) {
                namesakes.entry(hashes[id.0 as usize]).or_default().push(id);
            }
            for (plain, ids) in namesakes.into_iter().filter(|(_, ids)| ids.len() > 1) {
                let mut by_header = FxHashMap::<u64, Vec<DefId>>::default();
                for id in ids {
                    let header =
                        if facts.is_symbol(id) { self.header_hash(file.def(id), plain) } else { plain };
                    by_header.entry(header).or_default().push(id);
                }
                for (header, ids) in by_header {
                    for (rank, id) in ids.iter().enumerate() {
                        hashes[id.0 as usize] = ranked_hash(header, rank, ids.len());
                    }
                }
            }
            for id in facts.def_ids() {
                hashes[id.0 as usize] = hashes[facts[id].primary.0 as usize];
            }
            hashes.into()
        })
    }
}
