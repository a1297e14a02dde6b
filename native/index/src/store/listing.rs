//! One workspace's files as they last were, so that a start only has to compare their stamps.
//!
//! The file is a checksum of the rest, then sections: the contents, and the tables of the postings.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
    sync::Arc,
};

use bitcode::{Decode, Encode};
use memmap2::Mmap;
use patchbay_facts::{Mapping, sections};
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use super::{
    Entry, Store, create_private,
    mappings::{give_back_pages, map},
};
use crate::{
    lock::locked,
    stamp::Stamp,
    summary::Summary,
    words::{Postings, Slot},
};

/// The one that the postings were last mapped from.
pub(super) struct MappedListing {
    map: Arc<Mmap>,
    path: PathBuf,
    stamp: Option<Stamp>,
}

pub(crate) struct Listing {
    pub contents: Contents,
    pub postings: Postings,
}

#[derive(Default, Encode, Decode)]
pub(crate) struct Contents {
    /// Sorted by path.
    pub rows: Vec<Row>,
    /// The root comes first.
    pub folders: Vec<(String, Stamp)>,
    /// The files that say what is ignored, by their full paths.
    pub rule_files: Vec<(String, Stamp)>,
    pub repositories: Vec<String>,
    /// The files that keep their folders from being walked.
    pub markers: Vec<String>,
    /// What has to be walked whatever the stamps say.
    pub to_scan: Vec<String>,
}

#[derive(Encode, Decode)]
pub(crate) struct Row {
    pub path: String,
    pub stamp: Stamp,
    /// `None` for a file that has to be read at each start, such as a manifest.
    pub content: Option<Content>,
}

#[derive(Encode, Decode)]
pub(crate) enum Content {
    Source { slot: Slot, entry: Entry, summary: Summary },
    Text { slot: Slot, why_skipped: Option<String>, is_binary: bool },
}

impl Store {
    pub(super) fn listing_path(&self, root: &Path) -> PathBuf {
        self.path(xxh3_64(root.as_os_str().as_encoded_bytes()), "listing")
    }

    pub fn has_listing(&self, root: &Path) -> bool {
        self.listing_path(root).exists()
    }

    /// `None` if there is none, or it is damaged.
    pub fn listing(&self, root: &Path) -> Option<Listing> {
        let path = self.listing_path(root);
        let mapped = MappedListing { stamp: Stamp::of_file(&path), map: Arc::new(map(&path)?), path };
        let mapping: Mapping = mapped.map.clone();
        mapped.check().then_some(())?;
        *locked(&self.mapped_listing) = Some(mapped);
        let (contents, postings) = split(&mapping)?;
        Some(Listing { contents: bitcode::decode(contents).ok()?, postings })
    }

    /// Whether something has changed the bytes of the postings that are in use. It says so once.
    pub fn is_listing_overwritten(&self) -> bool {
        let is_overwritten = |mapped: &mut MappedListing| {
            let now = Stamp::of_file(&mapped.path);
            std::mem::replace(&mut mapped.stamp, now) != now && !mapped.check()
        };
        locked(&self.mapped_listing).take_if(is_overwritten).is_some()
    }

    /// Returns the same postings, mapped from the new file.
    pub fn save_listing(&self, root: &Path, contents: &Contents, postings: &Postings) -> Option<Postings> {
        let unfinished = self.path(fastrand::u64(..), "unfinished");
        let save = || {
            self.create_folder()?;
            write(create_private(&unfinished)?, contents, postings)?;
            let mapped = map(&unfinished);
            fs::rename(&unfinished, self.listing_path(root)).map(|()| mapped)
        };
        let mapped = save().inspect_err(|error| {
            self.warn_of(error);
            fs::remove_file(&unfinished).ok();
        });
        let (map, path) = (Arc::new(mapped.ok()??), self.listing_path(root));
        let mapping: Mapping = map.clone();
        *locked(&self.mapped_listing) = Some(MappedListing { map, stamp: Stamp::of_file(&path), path });
        Some(split(&mapping)?.1)
    }
}

impl MappedListing {
    /// Whether it is intact. If not, it is removed.
    fn check(&self) -> bool {
        let is_intact = self
            .map
            .split_first_chunk()
            .is_some_and(|(checksum, rest)| u64::from_le_bytes(*checksum) == xxh3_64(rest));
        // That has read all of it, and queries need little.
        give_back_pages(&self.map);
        if !is_intact {
            tracing::warn!("rebuilding {}, which is damaged", self.path.display());
            fs::remove_file(&self.path).ok();
        }
        is_intact
    }
}

fn write(mut file: fs::File, contents: &Contents, postings: &Postings) -> io::Result<()> {
    let encoded = bitcode::encode(contents);
    let contents: Vec<&[u8]> = std::iter::once(&encoded[..]).chain(postings.tables()).collect();
    let headers: Vec<_> = contents.iter().map(|content| sections::header(content.len())).collect();
    let parts = || {
        let sections = headers.iter().zip(&contents);
        sections.flat_map(|(header, content)| [&header[..], content, sections::padding(content.len())])
    };
    let mut checksum = Xxh3::new();
    parts().for_each(|part| checksum.update(part));
    file.write_all(&checksum.digest().to_le_bytes())?;
    parts().try_for_each(|part| file.write_all(part))
}

fn split(mapping: &Mapping) -> Option<(&[u8], Postings)> {
    let mut reader = sections::Reader::new(mapping, size_of::<u64>()..(**mapping).as_ref().len());
    Some((reader.bytes()?, Postings::read(&mut reader)?))
}
