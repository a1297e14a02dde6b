//! Embeds the session servers in `servers/`, as a table of kind, file name and text.

use std::{env, fmt::Write, fs, io, path::Path};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=servers");
    let mut files = Vec::new();
    for kind in fs::read_dir(std::path::absolute("servers")?)? {
        files.extend(fs::read_dir(kind?.path()).into_iter().flatten().flatten().map(|file| file.path()));
    }
    files.retain(|file| file.extension().is_some_and(|it| it == "py" || it == "cjs" || it == "st"));
    files.sort();
    let name = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let mut table = String::new();
    for file in &files {
        let kind = name(file.parent().unwrap_or(file));
        let _ = writeln!(table, "({kind:?}, {:?}, include_str!({file:?})),", name(file));
    }
    fs::write(
        Path::new(&env::var_os("OUT_DIR").unwrap_or_default()).join("servers.rs"),
        format!("&[{table}]"),
    )
}
