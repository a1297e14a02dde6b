//! What a caller may choose about a new session: its folder, its interpreter and its Jupyter kernel.

use std::path::{Path, PathBuf};

use patchbay_files::canonicalize;
use patchbay_process::{Environment, programs};
use patchbay_tool::Failure;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct StartOptions {
    /// The workspace's folder to run in. Its project's Python is used. Default: the root, or the notebook's folder.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cwd: Option<String>,
    /// The program to run: a path, a name on the PATH, or a virtual environment's folder.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub interpreter: Option<String>,
    /// For jupyter: a running notebook's path or a connection file, to join that kernel; or a kernel's name, to start one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kernel: Option<String>,
}

impl StartOptions {
    /// The notebook or connection file that `kernel` names. `None` if it is a kernel's name.
    pub(crate) fn kernel_file(&self, root: &Path) -> Option<PathBuf> {
        let path = root.join(self.kernel.as_ref()?);
        let is_file = path.extension().is_some_and(|it| it == "ipynb" || it == "json");
        is_file.then(|| canonicalize(&path).unwrap_or(path))
    }

    pub(crate) fn folder(&self, root: &Path) -> Result<PathBuf, Failure> {
        let Some(cwd) = &self.cwd else {
            let beside_kernel = self.kernel_file(root).and_then(|file| canonicalize(file.parent()?).ok());
            return Ok(beside_kernel.filter(|it| it.starts_with(root)).unwrap_or(root.into()));
        };
        let refusal = |why| {
            Failure::invalid_argument("cwd", format!("`{cwd:.200}` {why}"))
                .fix("Give a folder's path from the workspace's root.")
        };
        match canonicalize(root.join(cwd)) {
            Ok(folder) if !folder.starts_with(root) => Err(refusal("is outside the workspace")),
            Ok(folder) if folder.is_dir() => Ok(folder),
            _ => Err(refusal("is not a folder")),
        }
    }

    /// The file or folder that `interpreter` names. A link is not followed: a virtual environment's Python is one.
    pub(crate) fn interpreter(
        &self,
        root: &Path,
        variables: &Environment,
    ) -> Result<Option<PathBuf>, Failure> {
        let Some(name) = &self.interpreter else { return Ok(None) };
        let is_bare_name = Path::new(name).components().count() == 1;
        let on_path = if is_bare_name { programs(name, variables, root).into_iter().next() } else { None };
        let path = on_path.unwrap_or(root.join(name));
        if !path.exists() {
            return Err(Failure::invalid_argument("interpreter", format!("`{name:.200}` was not found"))
                .fix("Give a name on the PATH, an absolute path, or a path from the workspace's root."));
        }
        Ok(Some(path))
    }
}
