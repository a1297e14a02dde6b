//! What `tsconfig.json` and `jsconfig.json` say about where modules are.

use std::rc::Rc;

use serde_json::Value;

use crate::paths::{self, ancestors, join};
use crate::resolve::Resolver;

const MAX_EXTENDS: usize = 8;

/// One project's options, with folders given from the workspace's root.
#[derive(Clone, Default)]
pub(super) struct Project {
    base_url: Option<String>,
    /// The folder of the file that has `paths`, and its patterns.
    paths: Option<(String, serde_json::Map<String, Value>)>,
    pub out_dir: Option<String>,
    pub root_dir: Option<String>,
}

impl Project {
    /// Where `specifier` may be, by `paths` and then by `baseUrl`.
    pub fn candidates(&self, specifier: &str) -> Vec<String> {
        let mut found = Vec::new();
        if let Some((folder, patterns)) = &self.paths {
            let base = self.base_url.as_ref().unwrap_or(folder);
            found.extend(substitutions(patterns, specifier).iter().map(|target| join(base, target)));
        }
        found.extend(self.base_url.iter().map(|base| join(base, specifier)));
        found
    }
}

/// The targets of the pattern that matches `specifier` best, with their `*` filled in.
pub(super) fn substitutions(patterns: &serde_json::Map<String, Value>, specifier: &str) -> Vec<String> {
    let matching = patterns.iter().filter_map(|(pattern, targets)| match pattern.split_once('*') {
        None => (pattern == specifier).then_some((usize::MAX, "", targets)),
        Some((prefix, suffix)) => {
            Some((prefix.len(), specifier.strip_prefix(prefix)?.strip_suffix(suffix)?, targets))
        }
    });
    let Some((_, star, targets)) = matching.max_by_key(|&(length, ..)| length) else { return Vec::new() };
    strings_in(targets).into_iter().map(|target| target.replace('*', star)).collect()
}

/// Every string in `value`: with no build to consult, all of an export's conditions are tried.
pub(super) fn strings_in(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(strings_in).collect(),
        Value::Object(fields) => fields.values().flat_map(strings_in).collect(),
        _ => Vec::new(),
    }
}

pub(super) fn parse_json(text: &str) -> Option<Value> {
    jsonc_parser::parse_to_serde_value(text, &Default::default()).ok()
}

impl Resolver<'_> {
    /// The nearest project above `folder`, then those that it references.
    pub(super) fn projects_for(&mut self, folder: &str) -> Rc<[Project]> {
        let mut configs = ancestors(folder).flat_map(|folder| {
            ["tsconfig.json", "jsconfig.json", "tsconfig.base.json"].map(|name| join(folder, name))
        });
        let Some(path) = configs.find(|path| self.sources.manifest(path).is_some()) else {
            return Rc::new([]);
        };
        if let Some(projects) = self.memo.layout.tsconfigs.get(&path) {
            return projects.clone();
        }
        let config = self.sources.manifest(&path).and_then(parse_json).unwrap_or_default();
        let references =
            config["references"].as_array().into_iter().flatten().filter_map(|it| it["path"].as_str());
        let references: Vec<_> = references.map(|reference| join(paths::parent(&path), reference)).collect();
        let projects: Rc<[Project]> = std::iter::once(&path)
            .chain(&references)
            .map(|path| {
                let mut project = Project::default();
                self.read_project(path, &mut project, 0);
                project
            })
            .collect();
        self.memo.layout.tsconfigs.insert(path, projects.clone());
        projects
    }

    fn read_project(&mut self, path: &str, project: &mut Project, depth: usize) {
        let spellings = [path.to_owned(), format!("{path}.json"), join(path, "tsconfig.json")];
        let found = spellings
            .iter()
            .find_map(|path| Some((paths::parent(path), parse_json(self.sources.manifest(path)?)?)));
        let Some((folder, config)) = found.filter(|_| depth < MAX_EXTENDS) else { return };
        for base in strings_in(&config["extends"]) {
            let base = match self.workspace_package(base, folder) {
                Some((package, rest)) if !base.starts_with('.') => join(&package.folder, &rest),
                _ => join(folder, base),
            };
            self.read_project(&base, project, depth + 1);
        }
        let options = &config["compilerOptions"];
        for (key, slot) in [
            ("baseUrl", &mut project.base_url),
            ("outDir", &mut project.out_dir),
            ("rootDir", &mut project.root_dir),
        ] {
            *slot = options[key].as_str().map(|relative| join(folder, relative)).or(slot.take());
        }
        if let Some(patterns) = options["paths"].as_object() {
            project.paths = Some((folder.to_owned(), patterns.clone()));
        }
    }
}
