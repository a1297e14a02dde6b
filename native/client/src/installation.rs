//! The one path that agents' configs name, and the versions behind it.
//!
//! `bin/patchbay` leads to `versions/<v>/patchbay`. It only ever advances, so an editor with an
//! older extension cannot take it back, and it outlives the folder of whichever extension put it there.

use std::{
    env::consts::EXE_SUFFIX,
    fs, io,
    path::{Path, PathBuf},
};

use patchbay_config::{
    Home,
    home::{Lock, create_private_dir, entries},
};
use patchbay_files::IoContext;
use patchbay_protocol::{Result, VERSION};
use semver::Version;

/// Beside the binary, holds the TypeScript compiler that ships with it.
pub const COMPILER_FOLDER: &str = "typescript";

/// A hub of an earlier version may still run, and starts its children from its own folder.
const VERSIONS_KEPT: usize = 3;
/// What Patchbay keeps in its home folder, beside `bin`.
const OWN: [&str; 11] = [
    "cache",
    "clients",
    "config.json",
    "default-route.json",
    "history",
    "no-workspace",
    "oauth",
    "tls",
    "versions",
    "windows",
    "workspaces",
];

/// The path for agents' configs.
pub fn stable_binary(home: &Home) -> PathBuf {
    binary_in(&home.path().join("bin"))
}

/// Copies `binary`, which is of this version, behind [`stable_binary`], and returns that. Blocks.
pub fn install(home: &Home, binary: &Path) -> Result<PathBuf> {
    install_as(home, binary, &own_version())
}

/// The binary of a later version than this one, if one is installed.
pub fn successor(home: &Home) -> Option<PathBuf> {
    let (version, binary) = installed(home).pop()?;
    (version > own_version()).then_some(binary)
}

/// The path of this program that will go on leading to this version.
pub fn own_binary(home: &Home) -> Result<PathBuf> {
    let running =
        std::env::current_exe().and_then(patchbay_files::canonicalize).cannot("find", "this program")?;
    let versioned = binary_in(&versions_dir(home).join(VERSION));
    // On Windows the stable path is a file in its own right, which an upgrade replaces.
    let is_stable =
        cfg!(windows) && patchbay_files::canonicalize(stable_binary(home)).is_ok_and(|it| it == running);
    Ok(if is_stable && versioned.is_file() { versioned } else { running })
}

/// Deletes Patchbay's own files and folders, and returns whatever else `home` holds. Blocks.
pub fn purge(home: &Home) -> Result<Vec<PathBuf>> {
    let canonical = |path: &Path| patchbay_files::canonicalize(path).ok();
    let user_home = std::env::home_dir().and_then(|folder| canonical(&folder));
    if user_home.zip(canonical(home.path())).is_some_and(|(user_home, home)| user_home.starts_with(home)) {
        let cause = io::Error::other("it is not Patchbay's alone; delete Patchbay's files from it by hand");
        return Ok(Err(cause).cannot("purge", home.path())?);
    }
    let _ = fs::remove_file(stable_binary(home));
    let _ = fs::remove_dir(home.path().join("bin"));
    crate::liveness::remove_folder(home);
    // PATCHBAY_HOME may name a folder that holds other things too.
    let is_dedicated = home.path().ends_with(".patchbay");
    for path in
        entries(home.path()).filter(|path| is_dedicated || OWN.iter().any(|name| path.ends_with(name)))
    {
        if path.is_dir() { fs::remove_dir_all(&path) } else { fs::remove_file(&path) }
            .cannot("delete", path)?;
    }
    let _ = fs::remove_dir(home.path());
    Ok(entries(home.path()).collect())
}

fn install_as(home: &Home, source: &Path, version: &Version) -> Result<PathBuf> {
    let stable = stable_binary(home);
    let folder = versions_dir(home).join(version.to_string());
    create_private_dir(&folder)?;
    let _lock = Lock::wait_for(&versions_dir(home).join("lock"))?;
    let target = binary_in(&folder);
    // A later build of the same version replaces an earlier one.
    let built = |path: &Path| fs::metadata(path).and_then(|file| file.modified());
    let source_built = built(source).cannot("read", source)?;
    if !built(&target).is_ok_and(|target_built| target_built >= source_built) {
        let copy = |staged: &Path| {
            fs::copy(source, staged)?;
            let copied = fs::File::options().write(true).open(staged)?;
            copied.set_modified(source_built)?;
            copied.sync_all()
        };
        // The binary comes last, since a version counts as complete once it is there.
        copy_compiler(source, &folder)?;
        replace(&target, copy).cannot("write", &target)?;
    }

    let mut versions = installed(home);
    let newest = versions.last().map_or(target, |(_, binary)| binary.clone());
    if built(&stable).ok() != built(&newest).ok() || !leads_to(&stable, &newest) {
        create_private_dir(&home.path().join("bin"))?;
        replace(&stable, |staged| link(&newest, staged)).cannot("write", &stable)?;
    }
    versions.truncate(versions.len().saturating_sub(VERSIONS_KEPT));
    for folder in versions.iter().filter_map(|(_, binary)| binary.parent()) {
        // Windows refuses while the program runs, and the next installation tries again.
        let _ = fs::remove_dir_all(folder);
    }
    Ok(stable)
}

fn copy_compiler(binary: &Path, version_folder: &Path) -> Result<()> {
    let folder = version_folder.join(COMPILER_FOLDER);
    for file in entries(&binary.with_file_name(COMPILER_FOLDER)) {
        let target = folder.join(file.file_name().unwrap_or_default());
        create_private_dir(&folder)?;
        replace(&target, |staged| fs::copy(&file, staged).map(drop)).cannot("write", &target)?;
    }
    Ok(())
}

/// Every complete version, oldest first.
fn installed(home: &Home) -> Vec<(Version, PathBuf)> {
    let complete = |folder: PathBuf| {
        let version = Version::parse(folder.file_name()?.to_str()?).ok()?;
        Some((version, binary_in(&folder))).filter(|(_, binary)| binary.is_file())
    };
    let mut versions: Vec<_> = entries(&versions_dir(home)).filter_map(complete).collect();
    versions.sort();
    versions
}

/// Puts what `make` makes at `path` in one step.
fn replace(path: &Path, make: impl FnOnce(&Path) -> io::Result<()>) -> io::Result<()> {
    let staged = path.with_extension("new");
    let _ = fs::remove_file(&staged);
    make(&staged)?;
    fs::rename(&staged, path).or_else(|error| {
        if !cfg!(windows) {
            return Err(error);
        }
        // Windows lets a running program be moved, but not replaced.
        let is_aside = |file: &PathBuf| file.extension().is_some_and(|extension| extension == "old");
        entries(path.parent().unwrap_or(path)).filter(is_aside).for_each(|file| drop(fs::remove_file(file)));
        fs::rename(path, path.with_extension(format!("{}.old", std::process::id())))?;
        fs::rename(&staged, path)
    })
}

#[cfg(unix)]
fn link(binary: &Path, at: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(binary, at)
}

/// A symbolic link would need a privilege.
#[cfg(windows)]
fn link(binary: &Path, at: &Path) -> io::Result<()> {
    fs::hard_link(binary, at).or_else(|_| fs::copy(binary, at).map(drop))
}

fn leads_to(stable: &Path, binary: &Path) -> bool {
    cfg!(windows) || fs::read_link(stable).is_ok_and(|target| target == binary)
}

fn own_version() -> Version {
    Version::parse(VERSION).expect("Cargo accepts only a valid version")
}

fn versions_dir(home: &Home) -> PathBuf {
    home.path().join("versions")
}

fn binary_in(folder: &Path) -> PathBuf {
    folder.join(format!("patchbay{EXE_SUFFIX}"))
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, SystemTime};

    use super::*;

    #[test]
    fn the_stable_path_only_advances_and_outlives_its_source() {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::at(folder.path().join("home"));
        let source = folder.path().join("source");
        let steps = [
            ("90.9.0", "first", "first"),
            ("90.10.0", "later", "later"),
            ("90.9.1", "earlier", "later"),
            ("90.10.0", "rebuilt", "rebuilt"),
            ("91.0.0", "last", "last"),
        ];
        for (second, (version, content, expected)) in (1..).zip(steps) {
            fs::write(&source, content).unwrap();
            let built = SystemTime::UNIX_EPOCH + Duration::from_secs(second);
            fs::File::options().write(true).open(&source).unwrap().set_modified(built).unwrap();
            let stable = install_as(&home, &source, &version.parse().unwrap()).unwrap();
            fs::remove_file(&source).unwrap();
            assert_eq!(fs::read_to_string(stable).unwrap(), expected);
        }
        assert_eq!(installed(&home).len(), VERSIONS_KEPT);
        assert_eq!(fs::read_to_string(successor(&home).unwrap()).unwrap(), "last");
    }

    #[test]
    fn a_purge_leaves_nothing_of_a_proxy_that_has_run() {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::at(folder.path().join("state"));
        drop(crate::liveness::Alive::announce(&home, "key").unwrap());
        assert_eq!(purge(&home).unwrap(), Vec::<PathBuf>::new());
    }
}
