//! Which program a name stands for.

use std::{
    collections::BTreeMap,
    env,
    ffi::OsString,
    fs,
    path::{MAIN_SEPARATOR_STR, Path, PathBuf},
};

use patchbay_files::canonicalize;

use crate::poetry;

/// A child's variables.
pub type Environment = BTreeMap<OsString, OsString>;

fn path_variable(environment: &Environment) -> Option<(&OsString, &OsString)> {
    environment.iter().find(|(name, _)| name.eq_ignore_ascii_case("PATH"))
}

/// The programs of this name on the PATH, leaving out any that the workspace at `root` could supply.
pub fn programs(name: &str, environment: &Environment, root: &Path) -> Vec<PathBuf> {
    let is_foreign = |path: &PathBuf| {
        // A program from the Microsoft Store is an alias, which cannot be resolved. Its folder can.
        let by_folder = |error| {
            path.parent().filter(|_| cfg!(windows) && !path.is_symlink()).map_or(Err(error), canonicalize)
        };
        path.is_absolute() && canonicalize(path).or_else(by_folder).is_ok_and(|real| !real.starts_with(root))
    };
    let folders = path_variable(environment).into_iter().flat_map(|(_, path)| env::split_paths(path));
    folders
        .filter(is_foreign)
        .filter_map(|folder| which::which_in(name, Some(&folder), &folder).ok())
        .filter(is_foreign)
        .collect()
}

/// A project's Python. It may be a program from the workspace, so run it only when asked to run its code.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Python {
    /// The interpreter.
    pub program: PathBuf,
    /// The virtual or conda environment that it belongs to.
    pub prefix: Option<PathBuf>,
}

impl Python {
    /// That of the nearest environment from `folder` up to `root`, else of the active one, else the PATH's.
    pub fn of(folder: &Path, root: &Path, environment: &Environment) -> Option<Self> {
        let mut active = ["VIRTUAL_ENV", "CONDA_PREFIX"]
            .into_iter()
            .filter_map(|name| environment.get(&OsString::from(name)).map(PathBuf::from));
        Self::nearest(folder, root, environment).or_else(|| active.find_map(Self::in_prefix)).or_else(|| {
            let names = if cfg!(windows) { ["python", "py"] } else { ["python3", "python"] };
            let found = names.into_iter().flat_map(|name| programs(name, environment, root));
            // Windows has an alias there even with no Python installed, which only opens the Store.
            let program =
                found.min_by_key(|path| path.parent().is_some_and(|it| it.ends_with("WindowsApps")))?;
            Some(Self { program, prefix: None })
        })
    }

    /// That of the nearest project from `folder` up to `root` which has an environment.
    pub fn nearest(folder: &Path, root: &Path, environment: &Environment) -> Option<Self> {
        let mut folders = folder.ancestors().take_while(|folder| folder.starts_with(root));
        folders.find_map(|folder| Self::of_project(folder, environment))
    }

    /// The projects up to two levels below `folder` that have an environment, such as `backend`.
    pub fn below(folder: &Path, environment: &Environment) -> Vec<(PathBuf, Self)> {
        let mut found = Vec::new();
        for child in source_folders_in(folder) {
            match Self::of_project(&child, environment) {
                Some(python) => found.push((child, python)),
                None => found.extend(source_folders_in(&child).into_iter().filter_map(|project| {
                    Self::of_project(&project, environment).map(|python| (project, python))
                })),
            }
        }
        found
    }

    /// `path` is an interpreter, or the folder of an environment.
    pub fn at(path: PathBuf) -> Option<Self> {
        if path.is_dir() {
            return Self::in_prefix(path);
        }
        let prefix = path.ancestors().skip(1).take(2).find(|it| is_environment(it)).map(Path::to_owned);
        Some(Self { program: path, prefix })
    }

    fn of_project(folder: &Path, environment: &Environment) -> Option<Self> {
        let inside = environments_in(folder).into_iter().find_map(Self::in_prefix);
        inside.or_else(|| Self::in_prefix(poetry::environment_of(folder, environment)?))
    }

    fn in_prefix(prefix: PathBuf) -> Option<Self> {
        let places = ["bin/python", "Scripts/python.exe", "python.exe"];
        let program = places.into_iter().map(|place| prefix.join(place)).find(|path| path.is_file())?;
        Some(Self { program, prefix: Some(prefix) })
    }

    /// Does what the environment's `activate` script would, so that its other programs are found too.
    pub fn activate(&self, environment: &mut Environment) {
        let (Some(prefix), Some(folder)) = (&self.prefix, self.program.parent()) else { return };
        let (name, path) = path_variable(environment)
            .map_or(("PATH".into(), OsString::new()), |(name, path)| (name.clone(), path.clone()));
        // On Windows, conda keeps the interpreter at the top, and programs and their libraries below it.
        let below = ["Library/mingw-w64/bin", "Library/usr/bin", "Library/bin", "Scripts", "bin"];
        let below = below
            .iter()
            .filter(|_| folder == prefix)
            .map(|name| prefix.join(name.replace('/', MAIN_SEPARATOR_STR)));
        let folders = [folder.to_owned()].into_iter().chain(below.filter(|it| it.is_dir()));
        if let Ok(path) = env::join_paths(folders.chain(env::split_paths(&path))) {
            environment.insert(name, path);
        }
        if prefix.join("conda-meta").is_dir() {
            environment.insert("CONDA_PREFIX".into(), prefix.into());
        }
        environment.insert("VIRTUAL_ENV".into(), prefix.into());
        environment.remove(&OsString::from("PYTHONHOME"));
    }
}

fn is_environment(path: &Path) -> bool {
    path.join("pyvenv.cfg").is_file() || path.join("conda-meta").is_dir()
}

fn source_folders_in(folder: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = entry.file_name();
        let is_generated = name.as_encoded_bytes().starts_with(b".")
            || ["node_modules", "target", "build", "dist", "vendor"].iter().any(|it| name == *it);
        if !is_generated && entry.file_type().is_ok_and(|it| it.is_dir()) {
            found.push(entry.path());
        }
    }
    found.sort();
    found
}

/// The usual names come first.
fn environments_in(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut found: Vec<_> = entries.map(|entry| entry.path()).filter(|it| is_environment(it)).collect();
    found.sort_by_key(|path| (!path.ends_with(".venv"), !path.ends_with("venv"), path.clone()));
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_conda_environment_of_windows_puts_its_scripts_on_the_path() {
        let root = tempfile::tempdir().unwrap();
        let prefix = root.path().join("env");
        for folder in ["conda-meta", "Scripts"] {
            fs::create_dir_all(prefix.join(folder)).unwrap();
        }
        fs::write(prefix.join("python.exe"), "").unwrap();
        let mut environment = Environment::from([("PATH".into(), "elsewhere".into())]);
        Python::of(root.path(), root.path(), &environment).unwrap().activate(&mut environment);
        let folders: Vec<_> = env::split_paths(&environment[&OsString::from("PATH")]).collect();
        assert_eq!(folders, [prefix.clone(), prefix.join("Scripts"), "elsewhere".into()]);
    }
}
