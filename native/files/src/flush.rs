//! Makes many files outlast a power cut, for about the price of one.
//!
//! A full sync hands a file to the drive, and then waits until the drive has emptied its cache. The wait
//! is the costly part, and it covers all that the drive was handed before. So on macOS each file is only
//! handed over, and one full sync ends the batch. Linux syncs the whole file system instead. Windows has
//! neither, so there the syncs run side by side, and share their waits.

use std::{
    collections::BTreeMap,
    fs::File,
    io,
    path::{Path, PathBuf},
};

/// When this returns, what these files hold is on the disk. On Unix they may be folders too.
pub fn flush(paths: &[PathBuf]) -> io::Result<()> {
    let mut by_device: BTreeMap<u64, Vec<&Path>> = BTreeMap::new();
    for path in paths {
        by_device.entry(device_of(path)?).or_default().push(path);
    }
    by_device.values().try_for_each(|paths| flush_device(paths))
}

#[cfg(target_os = "linux")]
fn flush_device(paths: &[&Path]) -> io::Result<()> {
    // Syncing the file system also waits for what other programs wrote, so it pays only for many files.
    const MANY: usize = 16;
    if paths.len() >= MANY {
        return Ok(rustix::fs::syncfs(open(paths[0])?)?);
    }
    paths.iter().try_for_each(|path| open(path)?.sync_all())
}

/// On macOS, `fsync` stops at the drive's cache.
#[cfg(all(unix, not(target_os = "linux")))]
fn flush_device(paths: &[&Path]) -> io::Result<()> {
    let Some((last, others)) = paths.split_last() else { return Ok(()) };
    for path in others {
        rustix::fs::fsync(open(path)?)?;
    }
    open(last)?.sync_all()
}

#[cfg(windows)]
fn flush_device(paths: &[&Path]) -> io::Result<()> {
    const AT_ONCE: usize = 16;
    std::thread::scope(|scope| {
        let shares = paths.chunks(paths.len().div_ceil(AT_ONCE));
        let threads: Vec<_> = shares
            .map(|share| scope.spawn(move || share.iter().try_for_each(|path| open(path)?.sync_all())))
            .collect();
        threads.into_iter().try_for_each(|thread| thread.join().expect("syncing does not panic"))
    })
}

/// Windows syncs only what is open for writing.
fn open(path: &Path) -> io::Result<File> {
    File::options().read(true).write(cfg!(windows)).open(path)
}

#[cfg(unix)]
fn device_of(path: &Path) -> io::Result<u64> {
    Ok(std::os::unix::fs::MetadataExt::dev(&path.metadata()?))
}

/// One batch lies in one folder's tree, which on Windows is as good as one volume.
#[cfg(not(unix))]
fn device_of(_path: &Path) -> io::Result<u64> {
    Ok(0)
}
