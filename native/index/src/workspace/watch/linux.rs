//! inotify, read when asked. With no thread in between, every finished write is already in the queue.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use inotify::{EventMask, Inotify, WatchMask, Watches};
use rustc_hash::FxHashMap;

use super::Changes;
use crate::lock::locked;

/// The magic numbers of file systems that others change without a word to this kernel: NFS, 9P (WSL's
/// `/mnt/c`), CIFS, SMB2, FUSE (sshfs, virtiofs), VirtualBox's shared folders, Ceph and Lustre.
const SHARED_FILE_SYSTEMS: [u32; 8] =
    [0x6969, 0x0102_1997, 0xFF53_4D42, 0xFE53_4D42, 0x6573_5546, 0x786F_4256, 0x00C3_6400, 0x0BD0_0BD0];

pub struct Watcher {
    queue: Option<(Mutex<Inotify>, Watches)>,
    folders: Mutex<FxHashMap<i32, PathBuf>>,
    misses_changes: AtomicBool,
}

impl Watcher {
    pub fn new(root: &Path) -> Self {
        let queue = Inotify::init().ok().map(|inotify| {
            let watches = inotify.watches();
            (Mutex::new(inotify), watches)
        });
        let is_shared =
            rustix::fs::statfs(root).is_ok_and(|it| SHARED_FILE_SYSTEMS.contains(&(it.f_type as u32)));
        Self {
            misses_changes: AtomicBool::new(queue.is_none() || is_shared),
            queue,
            folders: Mutex::default(),
        }
    }

    /// Whether some changes go unseen, so that the caller has to poll.
    pub fn misses_changes(&self) -> bool {
        self.misses_changes.load(Ordering::Relaxed)
    }

    pub fn watch(&self, folder: &Path) {
        let Some((_, watches)) = &self.queue else { return };
        let events =
            WatchMask::MODIFY | WatchMask::ATTRIB | WatchMask::CREATE | WatchMask::DELETE | WatchMask::MOVE;
        match watches.clone().add(folder, events | WatchMask::ONLYDIR) {
            Ok(watch) => {
                drop(locked(&self.folders).insert(watch.get_watch_descriptor_id(), folder.to_owned()))
            }
            Err(error) if error.kind() == ErrorKind::StorageFull => {
                self.misses_changes.store(true, Ordering::Relaxed)
            }
            // The folder is gone again, or cannot be read.
            Err(_) => {}
        }
    }

    pub fn drain(&self) -> Changes {
        let mut changes = Changes::default();
        let Some((queue, _)) = &self.queue else { return changes };
        let mut queue = locked(queue);
        let mut folders = locked(&self.folders);
        let mut buffer = [0; 4096];
        while let Ok(events) = queue.read_events(&mut buffer) {
            for event in events {
                let watch = event.wd.get_watch_descriptor_id();
                changes.overflowed |= event.mask.contains(EventMask::Q_OVERFLOW);
                if event.mask.contains(EventMask::IGNORED) {
                    folders.remove(&watch);
                } else if let (Some(folder), Some(name)) = (folders.get(&watch), event.name) {
                    changes.paths.push(folder.join(name));
                }
            }
        }
        changes.paths.sort_unstable();
        changes.paths.dedup();
        changes
    }
}
