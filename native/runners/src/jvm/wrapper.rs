//! `mvnw` and `gradlew` run the version that the project has chosen. They would also download it.

use std::{
    ffi::OsStr,
    path::{Path, PathBuf},
};

use crate::{
    job::{Workspace, relative},
    text::{pattern, read},
};

pub struct Wrapper {
    /// What it wraps.
    pub program: &'static str,
    pub script: &'static str,
    pub windows_extension: &'static str,
    pub properties: &'static str,
    /// Names the folder with its downloads.
    pub home_variable: &'static str,
    /// That folder otherwise, within the user's home.
    pub default_home: &'static str,
}

impl Wrapper {
    /// The wrapper if it has its download, else the program on the PATH, each with its name. Fails with a reason and its fix.
    pub fn choose(
        &self,
        workspace: &Workspace,
        folder: &Path,
    ) -> Result<(PathBuf, String), (String, String)> {
        let script =
            folder.join(self.script).with_extension(if cfg!(windows) { self.windows_extension } else { "" });
        if script.is_file() && self.has_download(workspace, folder) == Some(true) {
            return Ok((script, format!("./{}", self.script)));
        }
        let program = workspace.program(self.program).ok_or_else(|| {
            let place = relative(folder, &workspace.root);
            let reason = format!("The tests in `{place}` need {}, which is not on the PATH.", self.program);
            let once = format!("Run `./{} test` once in a terminal, which downloads it.", self.script);
            (reason, if script.is_file() { once } else { "Install it.".to_owned() })
        })?;
        Ok((program, self.program.to_owned()))
    }

    fn has_download(&self, workspace: &Workspace, folder: &Path) -> Option<bool> {
        let properties = read(&folder.join(self.properties))?;
        let archive =
            pattern!(r"(?m)^\s*distributionUrl\s*=.*/([^/\s]+)\.(?:zip|tar\.gz)").captures(&properties)?;
        let variable = |name| workspace.environment.get(OsStr::new(name)).map(PathBuf::from);
        let in_home = || Some(variable("HOME").or_else(|| variable("USERPROFILE"))?.join(self.default_home));
        let downloads = variable(self.home_variable).or_else(in_home)?.join("wrapper/dists");
        Some(
            [&archive[1], archive[1].trim_end_matches("-bin")]
                .iter()
                .any(|name| downloads.join(name).is_dir()),
        )
    }
}
