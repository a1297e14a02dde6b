use std::fs;
use std::path::PathBuf;
use std::process::Command;

use patchbay_index::query::{Filter, Scope, Use};
use patchbay_index::{DefRef, Query, Reader, STACK_SIZE, Workspace};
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

    pub fn open(&self) -> Reader {
        Reader::new(Workspace::new(&self.root, &self.cache()))
    }

    /// One that can neither read a store nor write one.
    pub fn open_without_store(&self) -> Reader {
        let file = self.scratch.path().join("file");
        fs::write(&file, "").unwrap();
        Reader::new(Workspace::new(&self.root, &file.join("cache")))
    }

    pub fn indexed(&self) -> Reader {
        let reader = self.open();
        reader.workspace().index();
        reader
    }

    pub fn git(&self, command: &str) {
        let settings =
            ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"];
        let output = Command::new("git")
            .args(settings)
            .args(command.split(' '))
            .current_dir(&self.root)
            .output()
            .unwrap();
        assert!(output.status.success(), "git {command}: {}", String::from_utf8_lossy(&output.stderr));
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
pub fn uses(workspace: &mut Reader, symbol: &str) -> Vec<String> {
    let mut places: Vec<_> = ask(workspace, |query| {
        let def = query.locate(symbol).unwrap();
        query.uses(def).resolved.iter().map(|found| place(query, found)).collect()
    });
    places.sort();
    places
}

/// Outside Linux, the system reports a change a moment after it is made.
pub fn await_watcher() {
    if cfg!(not(target_os = "linux")) {
        std::thread::sleep(std::time::Duration::from_millis(300));
    }
}

/// As the engine asks: over again if the query is interrupted.
pub fn ask<T>(reader: &mut Reader, mut ask: impl FnMut(&mut Query) -> T) -> T {
    reader.run(Default::default(), None, |reader| ask(&mut reader.query())).unwrap()
}

/// All that `find_references` says of a symbol.
pub fn references(query: &mut Query, def: DefRef) -> String {
    let uses = query.uses(def);
    let mentions = query.mentions(def, &uses);
    let places = |list: &[_]| list.iter().map(|found| place(query, found)).collect::<Vec<_>>();
    let found = [places(&uses.resolved), places(&uses.possible)];
    format!("{:?} {found:?} {:?}", query.symbol(def), query.describe_mentions(&mentions))
}

/// Every symbol with its uses, and the architecture. `order` decides which symbol is asked about first.
pub fn answers(reader: &mut Reader, order: &mut fastrand::Rng) -> Vec<String> {
    ask(reader, |query| {
        let mut symbols = query.search(None, &Filter::default());
        order.shuffle(&mut symbols);
        let mut answers: Vec<_> = symbols.into_iter().map(|def| references(query, def)).collect();
        answers.push(format!("{:?}", query.architecture(2, &Scope::default(), true)));
        answers.sort();
        answers
    })
}

/// A file or folder that was written within a tick of the clock is not taken on trust at the next start.
pub fn let_stamps_settle() {
    std::thread::sleep(std::time::Duration::from_millis(25));
}
