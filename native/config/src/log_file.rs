//! A log on disk that cannot outgrow its limit.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use patchbay_files::{create_private_dir, open_private};

/// A full file is set aside, in place of the one that was set aside before.
const MAX_BYTES: u64 = 4 << 20;

/// Opens the file for each write, so several writers can share it, and it may be deleted at any time.
#[derive(Clone)]
pub struct LogFile(PathBuf);

impl LogFile {
    pub fn at(path: PathBuf) -> Self {
        Self(path)
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn append(&self, bytes: &[u8]) -> io::Result<()> {
        match fs::metadata(&self.0) {
            // If this fails the log only grows longer.
            Ok(file) if file.len() > MAX_BYTES => drop(fs::rename(&self.0, self.older_file())),
            Ok(_) => {}
            // Only the last folder, so that a late line does not bring back a home folder that was purged.
            Err(_) => {
                if let Some(folder) = self.0.parent().filter(|it| it.parent().is_some_and(Path::is_dir)) {
                    create_private_dir(folder)?;
                }
            }
        }
        open_private(&self.0)?.write_all(bytes)
    }

    /// Its last lines, oldest first, some of which may be in the file that was set aside.
    pub fn last_lines(&self, count: usize) -> Vec<String> {
        let bytes =
            [self.older_file(), self.0.clone()].map(|file| fs::read(file).unwrap_or_default()).concat();
        let mut lines: Vec<_> =
            String::from_utf8_lossy(&bytes).lines().rev().take(count).map(str::to_owned).collect();
        lines.reverse();
        lines
    }

    fn older_file(&self) -> PathBuf {
        self.0.with_extension("old.log")
    }
}

impl Write for LogFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.append(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
