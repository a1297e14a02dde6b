//! The workspace's files: which may be touched, and writing one.

use std::{
    fs,
    io::{self, Seek, Write as _},
    path::{Component, Path, PathBuf},
};

use patchbay_files::IoContext;

use super::{attributes, store::Step};
use crate::error::{Error, Result};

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
        read => Ok(read.map(Some).cannot("read", file)?),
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

/// Writes the bytes beside `file`, with `mode`, ready to take its place once it is flushed.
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
        handle.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(mode))?;
    }
    #[cfg(not(unix))]
    let _ = mode;
    Ok(staged)
}

/// A write that is ready to be made.
pub(super) enum Write {
    /// This file takes the other's place, in one step.
    Rename(PathBuf),
    /// A new file would lack something that the old one has.
    InPlace(Vec<u8>),
}

impl Write {
    pub fn prepare(file: &Path, bytes: Vec<u8>, step: &Step) -> io::Result<Self> {
        fs::create_dir_all(file.parent().unwrap_or(file))?;
        let staged = stage(file, &bytes, mode(file).or(step.mode))?;
        if !file.exists() {
            // A file with no model keeps what it inherits from its folder.
            if step.mode.is_some() {
                attributes::write(&staged, &step.attributes);
            }
        } else if !attributes::copy(file, &staged) {
            fs::remove_file(&staged)?;
            return Ok(Self::InPlace(bytes));
        }
        Ok(Self::Rename(staged))
    }

    /// Must come before [`finish`](Self::finish), or a power cut could leave an empty file in the old one's place.
    pub fn flush_all<'a>(writes: impl IntoIterator<Item = &'a Self>) -> io::Result<()> {
        let staged = writes.into_iter().filter_map(|write| match write {
            Self::Rename(staged) => Some(staged.clone()),
            Self::InPlace(_) => None,
        });
        patchbay_files::flush(&staged.collect::<Vec<_>>())
    }

    pub fn finish(self, file: &Path) -> io::Result<()> {
        match self {
            Self::Rename(staged) => fs::rename(staged, file),
            Self::InPlace(bytes) => {
                let old = fs::read(file)?;
                let mut handle = fs::File::options().write(true).open(file)?;
                overwrite(&mut handle, &bytes).inspect_err(|_| drop(overwrite(&mut handle, &old)))
            }
        }
    }
}

/// The file is cut to length last, so that it is never empty and its old bytes always fit back in.
fn overwrite(handle: &mut fs::File, bytes: &[u8]) -> io::Result<()> {
    handle.rewind()?;
    handle.write_all(bytes)?;
    handle.set_len(bytes.len() as u64)?;
    handle.sync_all()
}

/// Whether `now` is what a crash leaves of writing `new` over `old` in place: the start of the one,
/// and then the rest of the other.
pub(super) fn is_torn(now: &[u8], old: &[u8], new: &[u8]) -> bool {
    let written = now.iter().zip(new).take_while(|(a, b)| a == b).count();
    now != old && now != new && now[written..] == *old.get(written..).unwrap_or_default()
}

/// Makes the renames in these folders outlast a power cut. Windows has no way to, and no need.
pub(super) fn sync_folders(folders: impl IntoIterator<Item = PathBuf>) {
    if cfg!(unix) {
        let existing: Vec<_> = folders.into_iter().filter(|folder| folder.is_dir()).collect();
        let _ = patchbay_files::flush(&existing);
    }
}
