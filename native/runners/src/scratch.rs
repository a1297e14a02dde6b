//! A job's temporary folder, and the processes that it has left behind.
//!
//! A daemon that a test starts leaves the job's process group. It still has the job's variables, so one of those
//! names the folder. A lock in the folder shows that the job's owner is alive.

use std::{
    env,
    fs::{self, File},
    io,
    path::Path,
};

use tempfile::TempDir;
use tokio::process::Command;

const PREFIX: &str = "patchbay-tests-";
const MARK: &str = "PATCHBAY_TEST_RUN";
const LOCK: &str = "owner";

pub struct Scratch {
    /// Declared first, since Windows does not remove a file that is open.
    _lock: File,
    folder: TempDir,
}

impl Scratch {
    pub fn create() -> io::Result<Self> {
        let folder = tempfile::Builder::new().prefix(PREFIX).tempdir()?;
        // It gets its name only when it is locked, or `remove_leftovers` could take a new folder for an old one.
        let unnamed = folder.path().join("owner.new");
        let lock = File::create(&unnamed)?;
        if lock.try_lock().is_ok() {
            fs::rename(unnamed, folder.path().join(LOCK))?;
        }
        Ok(Self { _lock: lock, folder })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// For `NODE_OPTIONS`, which reads a backslash as an escape. Windows takes either slash.
    pub fn path_with_slashes(&self) -> String {
        self.path().to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
    }

    pub fn mark(&self, command: &mut Command) {
        command.env(MARK, self.path());
    }

    pub fn end_strays(&self) {
        end_marked(self.path());
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        self.end_strays();
    }
}

/// Removes the folders of jobs whose owner was killed, and ends what is left of their processes.
pub fn remove_leftovers() {
    for entry in fs::read_dir(env::temp_dir()).into_iter().flatten().flatten() {
        let folder = entry.path();
        let lock = folder.join(LOCK);
        let is_left = entry.file_name().to_string_lossy().starts_with(PREFIX)
            && lock.is_file()
            && File::open(lock).is_ok_and(|lock| lock.try_lock().is_ok());
        if is_left {
            end_marked(&folder);
            // It may be another user's.
            let _ = fs::remove_dir_all(folder);
        }
    }
}

#[cfg(target_os = "linux")]
fn end_marked(folder: &Path) {
    use std::os::unix::ffi::OsStrExt;

    use rustix::process::{Pid, Signal, kill_process};

    /// A process may fork between the look and the kill.
    const ROUNDS: usize = 10;
    let mark = [MARK.as_bytes(), b"=", folder.as_os_str().as_bytes()].concat();
    let marked = |entry: fs::DirEntry| {
        let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
        let variables = fs::read(entry.path().join("environ")).ok()?;
        variables.split(|byte| *byte == 0).any(|variable| variable == mark).then_some(pid)
    };
    for _ in 0..ROUNDS {
        let pids = fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(marked);
        if pids.filter(|pid| kill_process(*pid, Signal::KILL).is_ok()).count() == 0 {
            break;
        }
    }
}

/// On Windows no process can leave its job. On macOS a daemon is not found.
#[cfg(not(target_os = "linux"))]
fn end_marked(_folder: &Path) {}
