//! Rewriting a text file that another program may be writing too.

use std::{
    fs, io,
    path::{Path, PathBuf},
    thread::sleep,
    time::{Duration, Instant},
};

use patchbay_files::Access;
use patchbay_text::Decoded;

use crate::{Error, Result};

/// `~/.claude.json` holds history too, and has been seen at tens of megabytes.
const MAX_BYTES: u64 = 256 << 20;
const ATTEMPTS: usize = 10;
/// Claude Code touches a lock that it holds, and counts one that is this old as abandoned.
const STALE_LOCK: Duration = Duration::from_secs(10);
const LOCK_PATIENCE: Duration = Duration::from_secs(15);

/// A file's text. One that is missing is empty.
pub(crate) fn read(file: &Path) -> Result<String> {
    Ok(decode(file, &bytes_of(file)?)?.text)
}

/// Replaces the file's text with what `edit` makes of it, in one step and in the same encoding.
///
/// `edit` runs again if the file changes meanwhile. Nothing is written if it returns `None`.
pub(crate) fn rewrite(file: &Path, mut edit: impl FnMut(&str) -> Result<Option<String>>) -> Result<bool> {
    if edit(&read(file)?)?.is_none() {
        return Ok(false);
    }
    create_private_dir(file.parent().unwrap_or(file))?;
    let _lock = FolderLock::take(file)?;
    for _ in 0..ATTEMPTS {
        let before = bytes_of(file)?;
        let Decoded { text, encoding } = decode(file, &before)?;
        let Some(text) = edit(&text)? else { return Ok(false) };
        let target = through_links(file)?;
        let bytes = encoding.encode(&text).map_err(|error| Error::refused(file, error.to_string()))?;
        let staged = stage(&target, &bytes).map_err(Error::cannot("write", file))?;
        // Most agents take no lock, so this is the last moment to notice one of them.
        if bytes_of(file)? == before {
            staged.persist(&target).map_err(|error| Error::cannot("write", file)(error.error))?;
            return Ok(true);
        }
    }
    Err(Error::refused(file, "another program keeps changing it; close that and try again"))
}

/// Deletes a file that holds no settings, and no comment either.
pub(crate) fn remove_if_empty(file: &Path) -> Result<()> {
    let is_empty = || read(file).map(|text| matches!(text.trim(), "" | "{}"));
    if file.is_symlink() || !file.exists() || !is_empty()? {
        return Ok(());
    }
    let _lock = FolderLock::take(file)?;
    if is_empty()? { fs::remove_file(file).map_err(Error::cannot("delete", file)) } else { Ok(()) }
}

pub(crate) fn create_private_dir(folder: &Path) -> Result<()> {
    patchbay_files::create_private_dir(folder).map_err(Error::cannot("create", folder))
}

fn bytes_of(file: &Path) -> Result<Vec<u8>> {
    match fs::metadata(file) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
        // Opening a named pipe would block.
        Ok(found) if !found.is_file() => Err(Error::refused(file, "it is not a regular file")),
        Ok(found) if found.len() > MAX_BYTES => Err(Error::refused(file, "it is larger than 256 MiB")),
        _ => fs::read(file).map_err(Error::cannot("read", file)),
    }
}

/// A config is often a link into a repository of dotfiles, and must stay one.
fn through_links(file: &Path) -> Result<PathBuf> {
    match file.is_symlink() {
        true => patchbay_files::canonicalize(file).map_err(Error::cannot("follow the link", file)),
        false => Ok(file.into()),
    }
}

/// The new content beside `target`, with its permissions, or else readable by the user alone.
fn stage(target: &Path, bytes: &[u8]) -> io::Result<tempfile::NamedTempFile> {
    let existing = fs::metadata(target).ok();
    if existing.as_ref().is_some_and(|existing| existing.permissions().readonly()) {
        return Err(io::Error::other("it is read-only; make it writable, or edit it where it is managed"));
    }
    // It may hold secrets, so it is private until it has the old file's owner.
    let staged = patchbay_files::stage(target, bytes, Access::Private)?;
    if let Some(existing) = existing {
        // Under `sudo`, the file must not become root's.
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            let _ = fchown(staged.as_file(), Some(existing.uid()), Some(existing.gid()));
        }
        staged.as_file().set_permissions(existing.permissions())?;
    }
    staged.as_file().sync_all()?;
    Ok(staged)
}

/// The folder `FILE.lock`, which is how Claude Code guards its config. It keeps Patchbay's own writers apart too.
struct FolderLock(PathBuf);

impl FolderLock {
    fn take(file: &Path) -> Result<Self> {
        let (folder, started) = (file.with_added_extension("lock"), Instant::now());
        while started.elapsed() < LOCK_PATIENCE {
            match fs::create_dir(&folder) {
                Ok(()) => return Ok(Self(folder)),
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                Err(error) => return Err(Error::cannot("lock", file)(error)),
            }
            let touched = fs::metadata(&folder).and_then(|folder| folder.modified());
            if touched.is_ok_and(|touched| touched.elapsed().is_ok_and(|age| age > STALE_LOCK)) {
                let _ = fs::remove_dir(&folder);
            }
            sleep(Duration::from_millis(5));
        }
        Err(Error::refused(file, format!("another program holds {}; try again", folder.display())))
    }
}

impl Drop for FolderLock {
    fn drop(&mut self) {
        let _ = fs::remove_dir(&self.0);
    }
}

fn decode(file: &Path, bytes: &[u8]) -> Result<Decoded> {
    patchbay_text::decode(bytes).map_err(|error| Error::refused(file, error.to_string()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_made_meanwhile_is_kept() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("config");
        let mut calls = 0;
        let edit = |text: &str| {
            calls += 1;
            if calls == 2 {
                fs::write(&file, "theirs").unwrap();
            }
            Ok(Some(format!("{text} ours")))
        };
        assert!(rewrite(&file, edit).unwrap());
        assert_eq!(read(&file).unwrap(), "theirs ours");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
