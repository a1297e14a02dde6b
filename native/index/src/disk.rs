//! Reads files, and never through a link, which could show an agent any file on the machine.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

pub(crate) const MAX_FILE_SIZE: u64 = 4 << 20;

/// For what was a plain file a moment ago. A link or a pipe may have taken its place.
pub(crate) fn open(place: &Path) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::custom_flags(&mut options, libc::O_NOFOLLOW | libc::O_NONBLOCK);
    options.read(true).open(place)
}

/// At most one byte more than [`MAX_FILE_SIZE`].
pub(crate) fn read(place: &Path, expected_size: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(expected_size as usize + 1);
    open(place)?.take(MAX_FILE_SIZE + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}
