//! The workspace's files: which may be touched, and replacing one in a single step.

use std::fs;
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};

use crate::error::{Error, IoContext, Result};

/// The place of a file that lies in `root`, is reached through no link, and is not git's.
pub(super) fn locate(root: &Path, path: &str) -> Result<PathBuf> {
    let forbid = |why| Err(Error::Forbidden(path.to_owned(), why));
    let mut place = root.to_owned();
    for part in Path::new(path).components() {
        match part {
            Component::Normal(name) if name.eq_ignore_ascii_case(".git") => return forbid("it is git's"),
            Component::Normal(name) => place.push(name),
            _ => return forbid("it is not a plain path inside the workspace"),
        }
        if place.is_symlink() {
            return forbid("it is reached through a symbolic link, which could lead out of the workspace");
        }
    }
    if place == root { forbid("it is the workspace itself") } else { Ok(place) }
}

/// `None` if there is no such file.
pub(super) fn read(file: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(file) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        read => read.map(Some).cannot("read", file),
    }
}

/// Always the same, so that one left by a crash can be found.
pub(super) fn staging_place(file: &Path) -> PathBuf {
    file.with_file_name(format!(".{:.100}.patchbay", file.file_name().unwrap_or_default().to_string_lossy()))
}

pub(super) fn mode(file: &Path) -> Option<u32> {
    #[cfg(unix)]
    return fs::metadata(file).ok().map(|it| std::os::unix::fs::MetadataExt::mode(&it) & 0o7777);
    #[cfg(not(unix))]
    return file.exists().then_some(0o666);
}

/// Writes the bytes beside `file`, with `mode` and the file's owner, ready to take its place.
pub(super) fn stage(file: &Path, bytes: &[u8], mode: Option<u32>) -> io::Result<PathBuf> {
    let staged = staging_place(file);
    let _ = fs::remove_file(&staged);
    let mut options = fs::File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, mode.unwrap_or(0o666));
    let mut handle = options.write(true).create_new(true).open(&staged)?;
    handle.write_all(bytes)?;
    #[cfg(unix)]
    if let Some(mode) = mode {
        use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
        if let Ok(old) = fs::metadata(file) {
            // Only root may give a file away, and only root needs to.
            let _ = fchown(&handle, Some(old.uid()), Some(old.gid()));
        }
        handle.set_permissions(fs::Permissions::from_mode(mode))?;
    }
    #[cfg(not(unix))]
    let _ = mode;
    handle.sync_all()?;
    Ok(staged)
}

/// Makes the renames in a folder outlast a power cut. Windows has no way to, and no need.
pub(super) fn sync_folder(folder: &Path) {
    let _ = fs::File::open(folder).and_then(|folder| folder.sync_all());
}
