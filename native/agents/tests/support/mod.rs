//! A user with a scratch home folder.

#![allow(dead_code, reason = "each test file uses a part")]

use std::{
    fs,
    path::{Path, PathBuf},
};

use patchbay_agents::{Agent, Clients, Effect, Import, Outcome, Places, Scope, ServerFile, Trial};
use serde_json::Value;
use tempfile::TempDir;

pub struct User {
    pub folder: TempDir,
    pub clients: Clients,
}

impl User {
    pub fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let home = folder.path().join(".patchbay");
        let clients =
            Clients { places: Places::under(folder.path()), binary: home.join("bin/patchbay"), home };
        Self { folder, clients }
    }

    pub fn with(self, agent: Agent, content: impl AsRef<[u8]>) -> Self {
        let file = self.file(agent);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, content).unwrap();
        self
    }

    pub fn file(&self, agent: Agent) -> PathBuf {
        self.clients.survey().into_iter().find(|it| it.agent == agent).unwrap().file
    }

    pub fn text(&self, agent: Agent) -> String {
        fs::read_to_string(self.file(agent)).unwrap()
    }

    pub fn register(&self, agent: Agent) -> Outcome {
        self.clients.register(&[agent]).unwrap().remove(0)
    }

    /// Writes a file at a path below the home folder.
    pub fn write(&self, path: &str, content: impl ToString) -> PathBuf {
        let file = self.folder.path().join(path);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(&file, content.to_string()).unwrap();
        file
    }

    pub fn config(&self) -> ServerFile {
        ServerFile::patchbay(self.clients.home.join("config.json"))
    }

    pub fn begin_import(&self, scope: Scope, moving: bool) -> Import {
        let (found, failures) = self.clients.candidates(&Agent::ALL, scope);
        assert!(failures.is_empty(), "{failures:?}");
        self.clients.begin_import(&found, scope, moving).unwrap()
    }

    /// Finishes an import in which every server's trial goes the same way.
    pub fn finish_import(&self, import: Import, trial: Trial) -> Vec<Outcome> {
        let trials = import.names_to_try().into_iter().map(|name| (name, trial.clone())).collect();
        self.clients.finish_import(import, &trials).unwrap()
    }

    pub fn import(&self, scope: Scope, moving: bool) -> Vec<Effect> {
        effects(&self.finish_import(self.begin_import(scope, moving), Trial::Works))
    }
}

pub fn effects(outcomes: &[Outcome]) -> Vec<Effect> {
    outcomes.iter().map(|outcome| outcome.effect).collect()
}

pub fn read_json(file: &Path) -> Value {
    serde_json::from_str(&fs::read_to_string(file).unwrap()).unwrap()
}

pub fn names(config: &Path) -> Vec<String> {
    ServerFile::patchbay(config).servers().unwrap().keys().cloned().collect()
}
