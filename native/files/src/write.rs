//! Writing so that nobody sees half a file, or a file that is not theirs.

use std::{
    fs,
    io::{self, Write},
    path::Path,
};

/// Who may read a file that [`replace`] writes.
pub enum Access {
    /// The user alone.
    Private,
    /// Whoever could read the file that is replaced. A new file is as any other that the user makes.
    Usual,
}

/// Puts `bytes` at `path` in one step. After a power cut the file may be empty, so it must be one that can be made again.
pub fn replace(path: &Path, bytes: &[u8], access: Access) -> io::Result<()> {
    stage(path, bytes, access)?.persist(path)?;
    Ok(())
}

/// Writes `bytes` to a temporary file beside `path`, ready to take its place.
pub fn stage(path: &Path, bytes: &[u8], access: Access) -> io::Result<tempfile::NamedTempFile> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    if matches!(access, Access::Usual) {
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    }
    let mut staged = builder.prefix(".patchbay").tempfile_in(path.parent().unwrap_or(path))?;
    if let (Access::Usual, Ok(old)) = (access, fs::metadata(path)) {
        staged.as_file().set_permissions(old.permissions())?;
    }
    staged.write_all(bytes)?;
    Ok(staged)
}

/// Creates a folder, and its parents, that only the user can enter.
pub fn create_private_dir(path: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// Opens a file that only the user can read, to read it and append to it. It is created if need be.
pub fn open_private(path: &Path) -> io::Result<fs::File> {
    let mut options = fs::File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.create(true).read(true).append(true).open(path)
}
