//! A copy of the workspace as it was, for a checker to run on.

use std::fs;
use std::io;
use std::path::Path;

use ignore::WalkBuilder;
use tempfile::TempDir;

use super::Earlier;

/// Installed packages, which the copy shares.
const SHARED_FOLDERS: [&str; 4] = ["node_modules", ".venv", "venv", "vendor"];

pub fn make(root: &Path, earlier: &Earlier) -> io::Result<TempDir> {
    let copy = tempfile::Builder::new().prefix("patchbay-earlier-").tempdir()?;
    let mut folders = std::collections::BTreeSet::new();
    let is_own =
        |name: &std::ffi::OsStr| name != ".git" && SHARED_FOLDERS.iter().all(|shared| name != *shared);
    let walk = WalkBuilder::new(root)
        .hidden(false)
        .require_git(false)
        .filter_entry(move |entry| is_own(entry.file_name()))
        .build();
    for entry in walk.flatten().filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file())) {
        let file = entry.into_path();
        let Ok(path) = file.strip_prefix(root) else { continue };
        folders.extend(path.ancestors().skip(1).map(Path::to_owned));
        if !earlier.contains_key(&crate::job::relative(&file, root)) {
            fs::create_dir_all(copy.path().join(path).with_file_name(""))?;
            fs::copy(&file, copy.path().join(path))?;
        }
    }
    for (path, bytes) in earlier {
        if let Some(bytes) = bytes {
            fs::create_dir_all(copy.path().join(path).with_file_name(""))?;
            fs::write(copy.path().join(path), bytes)?;
        }
    }
    for shared in folders.iter().flat_map(|folder| SHARED_FOLDERS.map(|name| folder.join(name))) {
        let link = copy.path().join(&shared);
        if root.join(&shared).is_dir() && !link.exists() && link.parent().is_some_and(Path::exists) {
            #[cfg(unix)]
            std::os::unix::fs::symlink(root.join(&shared), link)?;
            #[cfg(windows)]
            std::os::windows::fs::symlink_dir(root.join(&shared), link)?;
        }
    }
    Ok(copy)
}
