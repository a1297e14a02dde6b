use std::fs;
use std::path::PathBuf;

use patchbay_index::query::Use;
use patchbay_index::{Query, STACK_SIZE, Workspace};
use tempfile::TempDir;

/// A scratch folder with a workspace and a cache in it.
pub struct Folder {
    scratch: TempDir,
    pub root: PathBuf,
}

impl Folder {
    pub fn with<P: AsRef<str>, T: AsRef<[u8]>>(files: impl IntoIterator<Item = (P, T)>) -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path().canonicalize().unwrap().join("project");
        fs::create_dir(&root).unwrap();
        let folder = Self { scratch, root };
        files.into_iter().for_each(|(path, text)| folder.write(path.as_ref(), text));
        folder
    }

    pub fn write(&self, path: &str, text: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub fn cache(&self) -> PathBuf {
        self.scratch.path().join("cache")
    }

    pub fn open(&self) -> Workspace {
        Workspace::open(&self.root, &self.cache(), &|_, _| {})
    }
}

/// Runs `test` on a thread like the engine's.
pub fn on_index_thread<T: Send>(test: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, test).unwrap();
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// `path:line:column`.
pub fn place(query: &Query, found: &Use) -> String {
    let at = query.reference(found).location;
    format!("{}:{}:{}", at.file_id, at.start_line, at.start_column)
}

/// The places of a symbol's proven uses, sorted.
pub fn uses(workspace: &mut Workspace, symbol: &str) -> Vec<String> {
    let mut query = workspace.query();
    let def = query.locate(symbol).unwrap();
    let mut places: Vec<_> = query.uses(def).resolved.iter().map(|found| place(&query, found)).collect();
    places.sort();
    places
}

/// Outside Linux, the system reports a change a moment after it is made.
pub fn await_watcher() {
    if cfg!(not(target_os = "linux")) {
        std::thread::sleep(std::time::Duration::from_millis(300));
    }
}
