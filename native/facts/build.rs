//! Derives a crate's version from its own sources, so that no change can meet a stale store. The index uses it too.

use std::path::Path;
use std::{fs, io};

use xxhash_rust::xxh3::Xxh3;

fn digest(path: &Path, hasher: &mut Xxh3) -> io::Result<()> {
    if path.is_file() {
        hasher.update(&fs::read(path)?);
        return Ok(());
    }
    let mut entries = fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    entries.sort();
    entries.iter().try_for_each(|entry| digest(entry, hasher))
}

fn main() -> io::Result<()> {
    let mut hasher = Xxh3::new();
    for input in ["Cargo.toml", "src", "../text/src"] {
        println!("cargo::rerun-if-changed={input}");
        digest(Path::new(input), &mut hasher)?;
    }
    println!("cargo::rustc-env=SOURCE_DIGEST={:016x}", hasher.digest());
    Ok(())
}
