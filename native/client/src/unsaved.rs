//! Which files have unsaved changes, in any editor window.
//!
//! Each window lists its own in a file under the home folder. So the list does not depend on a
//! connection: it holds while the window's hub is stopped, and no window can clear another's entry.
//!
//! A list counts while its window holds the lock beside it, and for a short time after the window
//! has gone. A window that reloads is gone for a few seconds, and comes back with the same changes.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use patchbay_config::{
    Home, Workspace,
    home::{Lock, create_private_dir, entries, read_state, write_state},
    ids::random_id,
};
use patchbay_protocol::Result;

/// How long a window may take to reload.
const RELOAD_GRACE: Duration = Duration::from_secs(30);
const LIST_EXTENSION: &str = "unsaved";

/// One window's list.
pub struct UnsavedFiles {
    home: Home,
    list: PathBuf,
    /// By the path that the editor gave, which may lead through a link.
    files: BTreeMap<String, PathBuf>,
    /// `None` once the window has closed.
    lock: Option<Lock>,
}

impl UnsavedFiles {
    pub fn new(home: &Home) -> Result<Self> {
        create_private_dir(&home.windows_dir())?;
        remove_lapsed(home);
        let list = home.windows_dir().join(random_id()).with_extension(LIST_EXTENSION);
        let lock = Some(Lock::wait_for(&lock_file(&list))?);
        write_state(&list, &Vec::<PathBuf>::new())?;
        Ok(Self { home: home.clone(), list, files: BTreeMap::new(), lock })
    }

    /// Writes only when a file becomes unsaved or saved, and not for each keystroke.
    pub fn set(&mut self, path: &str, is_unsaved: bool) -> Result<()> {
        if self.lock.is_none() || self.files.contains_key(path) == is_unsaved {
            return Ok(());
        }
        let file = canonical(Path::new(path));
        if is_unsaved {
            self.files.insert(path.to_owned(), file.clone());
        } else {
            self.files.remove(path);
        }
        write_state(&self.list, &self.files.values().collect::<Vec<_>>())?;
        // This window has taken over the changes of the one that it was before it reloaded.
        for list in lists(&self.home).filter(|list| !Lock::is_held(&lock_file(list))) {
            let mut files: BTreeSet<PathBuf> = read_state(&list).unwrap_or_default();
            if let Some(last_seen) = last_seen(&list)
                && files.remove(&file)
            {
                write_state(&list, &files)?;
                set_last_seen(&list, last_seen);
            }
        }
        Ok(())
    }

    /// Records that the window is still there, so that its grace counts from now if it is killed.
    pub fn renew(&self) {
        if self.lock.is_some() && !self.files.is_empty() {
            set_last_seen(&self.list, SystemTime::now());
        }
    }

    pub fn close(&mut self) {
        self.renew();
        self.lock = None;
        if self.files.is_empty() {
            remove(&self.list);
        }
    }
}

/// The unsaved files of `workspace`, from its root. They may be open in a window on another folder.
pub fn in_workspace(workspace: &Workspace) -> BTreeSet<String> {
    let mut unsaved = BTreeSet::new();
    for list in lists(workspace.home()).filter(|list| counts(list)) {
        for file in read_state::<Vec<PathBuf>>(&list).unwrap_or_default() {
            if let Ok(inside) = file.strip_prefix(workspace.root()) {
                unsaved.insert(inside.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"));
            }
        }
    }
    unsaved
}

fn counts(list: &Path) -> bool {
    // A clock that was set back must not make a list count for ever.
    let age = |time: SystemTime| time.elapsed().unwrap_or_else(|ahead| ahead.duration());
    Lock::is_held(&lock_file(list)) || last_seen(list).is_some_and(|time| age(time) < RELOAD_GRACE)
}

fn remove_lapsed(home: &Home) {
    for list in lists(home).filter(|list| !counts(list)) {
        remove(&list);
    }
}

fn remove(list: &Path) {
    let _ = fs::remove_file(list);
    let _ = fs::remove_file(lock_file(list));
}

/// The file itself may have been deleted.
fn canonical(file: &Path) -> PathBuf {
    let by_folder = || Some(patchbay_files::canonicalize(file.parent()?).ok()?.join(file.file_name()?));
    patchbay_files::canonicalize(file).ok().or_else(by_folder).unwrap_or_else(|| file.to_owned())
}

fn last_seen(list: &Path) -> Option<SystemTime> {
    fs::metadata(list).and_then(|metadata| metadata.modified()).ok()
}

fn set_last_seen(list: &Path, time: SystemTime) {
    let _ = fs::File::options().write(true).open(list).and_then(|file| file.set_modified(time));
}

fn lists(home: &Home) -> impl Iterator<Item = PathBuf> + use<> {
    entries(&home.windows_dir()).filter(|file| file.extension().is_some_and(|it| it == LIST_EXTENSION))
}

fn lock_file(list: &Path) -> PathBuf {
    list.with_extension("lock")
}
