//! What the file system says of a file. While that stays the same, the file is not read again.

use std::fs::Metadata;
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use bitcode::{Decode, Encode};

/// How coarse a file system's clock may be: one that counts whole seconds, and any other.
const COARSE_TICK: Duration = Duration::from_secs(2);
const FINE_TICK: Duration = Duration::from_millis(20);

/// Times are in nanoseconds since 1970.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode)]
pub(crate) struct Stamp {
    modified: u64,
    /// No program can set this one back, as `cp -p` does the other. It is 0 on Windows.
    changed: u64,
    pub size: u64,
    /// Archives give every file the same time.
    inode: u64,
    /// It is no link, folder or device.
    pub is_file: bool,
}

impl Stamp {
    /// Of a file whose metadata cannot be read.
    pub const UNKNOWN: Self = Self { modified: 0, changed: 0, size: 0, inode: 0, is_file: false };
    /// Equal to that of no file.
    pub const DOUBTED: Self = Self { inode: u64::MAX, ..Self::UNKNOWN };

    /// `None` if there is no such file.
    pub fn of_file(path: &Path) -> Option<Self> {
        path.metadata().ok().map(|metadata| Self::of(&metadata))
    }

    pub fn of(metadata: &Metadata) -> Self {
        let modified = metadata.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        let (changed, inode) = change_time_and_inode(metadata);
        Self {
            modified: modified.unwrap_or_default().as_nanos() as u64,
            changed,
            size: metadata.len(),
            inode,
            is_file: metadata.is_file(),
        }
    }

    pub fn modified(self) -> SystemTime {
        UNIX_EPOCH + Duration::from_nanos(self.modified)
    }

    /// Whether every write after `now` is sure to change it. One within the same tick of the clock may not.
    pub fn is_settled_at(self, now: SystemTime) -> bool {
        let last = Duration::from_nanos(if self.changed == 0 { self.modified } else { self.changed });
        let tick =
            if last.subsec_millis() * 1_000_000 == last.subsec_nanos() { COARSE_TICK } else { FINE_TICK };
        UNIX_EPOCH + last + tick < now
    }
}

/// Tells a folder from a later one at the same path, which may well be given the same inode.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct FolderIdentity(u64, Option<SystemTime>);

impl FolderIdentity {
    pub fn of(folder: &Path) -> Option<Self> {
        folder.metadata().ok().map(|metadata| Self(Stamp::of(&metadata).inode, metadata.created().ok()))
    }
}

#[cfg(unix)]
fn change_time_and_inode(metadata: &Metadata) -> (u64, u64) {
    use std::os::unix::fs::MetadataExt;
    let seconds = metadata.ctime() as u64;
    (seconds.wrapping_mul(1_000_000_000).wrapping_add(metadata.ctime_nsec() as u64), metadata.ino())
}

#[cfg(not(unix))]
fn change_time_and_inode(_: &Metadata) -> (u64, u64) {
    (0, 0)
}
