//! Which folder a hub serves, and where that hub keeps its state.

use std::{
    env,
    path::{Path, PathBuf},
};

use patchbay_files::IoContext;
use patchbay_protocol::{Error, Result};

use crate::{Home, home::create_private_dir, ids};

const CONFIG_FILE: &str = ".patchbay.json";
const VACANT_FOLDER: &str = "no-workspace";

/// A canonical project folder, which has at most one hub.
#[derive(Clone, Debug)]
pub struct Workspace {
    root: PathBuf,
    home: Home,
    id: String,
}

impl Workspace {
    /// The workspace whose root is exactly `folder`.
    pub fn at(folder: &Path, home: Home) -> Result<Self> {
        let root = patchbay_files::canonicalize(folder).cannot("open the workspace", folder)?;
        if let Some(reason) = why_not_a_workspace(&root) {
            return Err(Error::NotAWorkspace { path: root, reason });
        }
        Ok(Self::recorded(root, home))
    }

    /// The workspace at a root that was canonical when it was written down.
    pub fn recorded(root: PathBuf, home: Home) -> Self {
        // A drive letter for a network folder may come and go, and the workspace's state must stay.
        let resolved = if cfg!(windows) { dunce::canonicalize(&root).ok() } else { None };
        let id = ids::sha256(resolved.as_ref().unwrap_or(&root).as_os_str().as_encoded_bytes(), 8);
        Self { root, home, id }
    }

    /// A placeholder for when no workspace is chosen. Its hub serves only the user's own MCP servers.
    pub fn vacant(home: Home) -> Result<Self> {
        let folder = home.path().join(VACANT_FOLDER);
        create_private_dir(&folder)?;
        Self::at(&folder, home)
    }

    pub fn is_vacant(&self) -> bool {
        self.root.ends_with(VACANT_FOLDER)
            && patchbay_files::canonicalize(self.home.path().join(VACANT_FOLDER))
                .is_ok_and(|it| it == self.root)
    }

    /// The workspace of a client that starts in `folder`, unless that says nothing about its work:
    /// `/`, the home folder, or an application's dot folder there.
    pub fn of_client_in(folder: &Path, home: Home) -> Result<Option<Self>> {
        let is_settings = |root: &Path| {
            let top =
                user_home().and_then(|home| Some(root.strip_prefix(home).ok()?.iter().next()?.to_owned()));
            top.is_some_and(|top| top.as_encoded_bytes().starts_with(b".")) && !is_marked(root)
        };
        match Self::containing(folder, home) {
            Ok(workspace) => Ok((!is_settings(&workspace.root)).then_some(workspace)),
            Err(Error::NotAWorkspace { path, .. }) if Self::is_root_or_home(&path) => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Whether a canonical path is `/` or the home folder, where clients start that have no project.
    pub fn is_root_or_home(path: &Path) -> bool {
        path.parent().is_none() || user_home().is_some_and(|home| home == path)
    }

    /// The nearest folder from `folder` upward that holds `.git` or `.patchbay.json`, else `folder`.
    pub fn containing(folder: &Path, home: Home) -> Result<Self> {
        Self::at(&Self::root_for(folder)?, home)
    }

    pub(crate) fn root_for(folder: &Path) -> Result<PathBuf> {
        let folder = patchbay_files::canonicalize(folder).cannot("open the workspace", folder)?;
        let marked = folder.ancestors().find(|path| is_marked(path) && why_not_a_workspace(path).is_none());
        Ok(marked.unwrap_or(&folder).to_owned())
    }

    /// Whether it holds `.git` or `.patchbay.json`, and so is surely a project.
    pub fn is_marked(&self) -> bool {
        is_marked(&self.root)
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn home(&self) -> &Home {
        &self.home
    }

    /// The path under [`root`](Self::root) of a file that an editor may have reached through a link.
    pub fn locate(&self, file: &str) -> Option<String> {
        let file = Path::new(file);
        // The file itself may have been deleted.
        let path = patchbay_files::canonicalize(file.parent()?).ok()?.join(file.file_name()?);
        path.starts_with(&self.root).then(|| path.into_os_string().into_string().ok())?
    }

    pub fn declarations_file(&self) -> PathBuf {
        self.state_dir().join("mcp.d.ts")
    }

    /// Where a headless hub writes its log.
    pub fn log_file(&self) -> PathBuf {
        self.state_dir().join("hub.log")
    }

    /// Where all that one server prints goes, whichever hub runs it.
    pub fn server_log_file(&self, server: &str) -> PathBuf {
        self.state_dir().join("servers").join(ids::sha256(server, 8) + ".log")
    }

    pub fn state_dir(&self) -> PathBuf {
        self.home.workspaces_dir().join(&self.id)
    }

    pub fn config_file(&self) -> PathBuf {
        self.root.join(CONFIG_FILE)
    }

    /// A name that is the same for every process with this workspace and home.
    pub fn short_name(&self) -> String {
        ids::sha256(self.state_dir().as_os_str().as_encoded_bytes(), 12)
    }
}

fn is_marked(folder: &Path) -> bool {
    folder.join(".git").exists() || folder.join(CONFIG_FILE).exists()
}

fn user_home() -> Option<PathBuf> {
    patchbay_files::canonicalize(env::home_dir()?).ok()
}

/// Why a canonical path cannot be a workspace.
fn why_not_a_workspace(path: &Path) -> Option<&'static str> {
    if !path.is_dir() {
        Some("it is not a folder")
    } else if path.parent().is_none() {
        Some("it is the root of the file system")
    } else if user_home().is_some_and(|home| home == path) {
        Some("it is your home folder")
    } else if path.to_str().is_none() {
        Some("its path is not valid Unicode")
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn the_nearest_marked_folder_is_the_workspace() {
        let temp = tempfile::tempdir().unwrap();
        let top = patchbay_files::canonicalize(temp.path()).unwrap();
        for folder in ["repo/.git", "repo/src/deep", "repo/worktree/src", "repo/app/src", "plain/src"] {
            fs::create_dir_all(top.join(folder)).unwrap();
        }
        fs::write(top.join("repo/worktree/.git"), "gitdir: elsewhere").unwrap();
        fs::write(top.join("repo/app/.patchbay.json"), "{}").unwrap();

        for (folder, root) in [
            ("repo/src/deep", "repo"),
            ("repo/worktree/src", "repo/worktree"),
            ("repo/app/src/../src", "repo/app"),
            ("plain/src", "plain/src"),
        ] {
            let workspace = Workspace::containing(&top.join(folder), Home::at(&top)).unwrap();
            assert_eq!(workspace.root(), top.join(root));
        }
    }

    #[test]
    fn the_root_is_never_a_workspace() {
        let error = Workspace::at(Path::new("/"), Home::at("unused")).unwrap_err();
        assert!(error.to_string().contains("--workspace"), "{error}");
    }
}
