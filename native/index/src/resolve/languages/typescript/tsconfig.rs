//! What `tsconfig.json` and `jsconfig.json` say about where modules are.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use serde_json::Value;

use crate::{
    json::parse_json,
    paths::{self, ancestors, join},
    resolve::Resolver,
};

/// Stands for the folder of the project that extends the file in which it is written.
const CONFIG_DIR: &str = "${configDir}";

/// One project's options, with folders given from the workspace's root.
#[derive(Clone, Default)]
pub(super) struct Project {
    /// What `${configDir}` stands for.
    folder: String,
    base_url: Option<String>,
    /// The folder of the file that has `paths`, and its patterns.
    paths: Option<(String, serde_json::Map<String, Value>)>,
    /// The folders in which the patterns of `include` start.
    included: Option<Vec<String>>,
    pub out_dir: Option<String>,
    pub root_dir: Option<String>,
}

impl Project {
    /// Where `specifier` may be, by `paths` and then by `baseUrl`.
    fn candidates(&self, specifier: &str) -> Vec<String> {
        let mut found = Vec::new();
        if let Some((folder, patterns)) = &self.paths {
            let base = self.base_url.as_ref().unwrap_or(folder);
            found.extend(
                substitutions(patterns, specifier).iter().map(|target| locate(target, base, &self.folder)),
            );
        }
        found.extend(self.base_url.iter().map(|base| join(base, specifier)));
        found
    }

    fn includes(&self, folder: &str) -> bool {
        self.included.as_ref().is_none_or(|starts| starts.iter().any(|start| paths::is_within(folder, start)))
    }

    fn over(self, base: Self) -> Self {
        Self {
            folder: self.folder,
            base_url: self.base_url.or(base.base_url),
            paths: self.paths.or(base.paths),
            included: self.included.or(base.included),
            out_dir: self.out_dir.or(base.out_dir),
            root_dir: self.root_dir.or(base.root_dir),
        }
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

impl Resolver<'_> {
    /// Where the projects of `folder` say that `specifier` may be.
    pub(super) fn aliased_paths(&mut self, folder: &str, specifier: &str) -> Vec<String> {
        let mut projects = self.projects_for(folder).to_vec();
        projects.sort_by_key(|project| !project.includes(folder));
        let candidates: Vec<_> = projects.iter().flat_map(|it| it.candidates(specifier)).collect();
        candidates.into_iter().map(|path| self.without_detour(path)).collect()
    }

    /// A config above the workspace gives paths that leave it and come back, as `../app/src` does.
    fn without_detour(&self, path: String) -> String {
        let rest = path.trim_start_matches("../");
        let levels = (path.len() - rest.len()) / "../".len();
        let place = self.sources.root.ancestors().nth(levels).map(|folder| folder.join(rest));
        match place.as_ref().and_then(|place| place.strip_prefix(&self.sources.root).ok()) {
            Some(inside) if levels > 0 => inside.to_string_lossy().replace('\\', "/"),
            _ => path,
        }
    }

    /// The nearest project above `folder`, then those that it references.
    pub(super) fn projects_for(&mut self, folder: &str) -> Rc<[Project]> {
        let mut configs = ancestors(folder).flat_map(|folder| {
            ["tsconfig.json", "jsconfig.json", "tsconfig.base.json"].map(|name| join(folder, name))
        });
        let Some(path) = configs.find(|path| self.sources.manifest(path).is_some()) else {
            return Rc::new([]);
        };
        if let Some(projects) = self.memo.languages.typescript.tsconfigs.get(&path) {
            return projects.clone();
        }
        let config = self.sources.manifest(&path).and_then(parse_json).unwrap_or_default();
        let references =
            config["references"].as_array().into_iter().flatten().filter_map(|it| it["path"].as_str());
        let references: Vec<_> = references.map(|reference| join(paths::parent(&path), reference)).collect();
        let projects: Rc<[Project]> = std::iter::once(&path)
            .chain(&references)
            .filter_map(|path| {
                let (path, config) = self.find_config(path)?;
                Some(self.read_project(&path, &config, paths::parent(&path), &mut FxHashMap::default()))
            })
            .collect();
        self.memo.languages.typescript.tsconfigs.insert(path, projects.clone());
        projects
    }

    /// The options of `config`, over those of the files that it extends. `seen` holds each file's, once known.
    fn read_project(
        &mut self,
        path: &str,
        config: &Value,
        project_folder: &str,
        seen: &mut FxHashMap<String, Project>,
    ) -> Project {
        if let Some(project) = seen.get(path) {
            return project.clone();
        }
        // A file that extends itself gains nothing by it.
        seen.insert(path.to_owned(), Project::default());
        let folder = paths::parent(path);
        let mut project = Project::default();
        for specifier in strings_in(&config["extends"]) {
            if let Some((path, config)) = self.find_base(specifier, folder) {
                project = self.read_project(&path, &config, project_folder, seen).over(project);
            }
        }
        let options = &config["compilerOptions"];
        let folder_option = |key: &str| Some(locate(options[key].as_str()?, folder, project_folder));
        let own = Project {
            folder: project_folder.to_owned(),
            base_url: folder_option("baseUrl"),
            paths: options["paths"].as_object().map(|patterns| (folder.to_owned(), patterns.clone())),
            included: config["include"].is_array().then(|| {
                let start = |pattern: &str| {
                    locate(pattern.split('*').next().unwrap_or_default(), folder, project_folder)
                };
                strings_in(&config["include"]).into_iter().map(start).collect()
            }),
            out_dir: folder_option("outDir"),
            root_dir: folder_option("rootDir"),
        };
        let project = own.over(project);
        seen.insert(path.to_owned(), project.clone());
        project
    }

    /// The file that `extends` names: by its path, in a package of the workspace, or in an installed one.
    fn find_base(&mut self, specifier: &str, folder: &str) -> Option<(String, Value)> {
        if specifier.starts_with('.') {
            return self.find_config(&join(folder, specifier));
        }
        if let Ok(inside) = std::path::Path::new(specifier).strip_prefix(&self.sources.root) {
            return self.find_config(&inside.to_string_lossy().replace('\\', "/"));
        }
        if let Some((package, rest)) = self.workspace_package(specifier, folder) {
            return self.find_in_package(&package.folder, &rest);
        }
        let (name, rest) = specifier.split_at(super::modules::package_name(specifier).len());
        let above_root = (1..self.sources.root.ancestors().count()).map(|levels| "../".repeat(levels));
        let mut folders = ancestors(folder).map(str::to_owned).chain(above_root);
        folders.find_map(|folder| {
            let package = join("", &format!("{folder}/node_modules/{name}"));
            self.find_in_package(&package, rest.trim_start_matches('/'))
        })
    }

    fn find_in_package(&self, package: &str, rest: &str) -> Option<(String, Value)> {
        let manifest = self.read_json(&join(package, "package.json")).unwrap_or_default();
        let mut targets = match manifest["exports"].as_object() {
            Some(exports) => substitutions(exports, format!("./{rest}").trim_end_matches('/')),
            None => Vec::new(),
        };
        if rest.is_empty() {
            targets.extend(manifest["tsconfig"].as_str().map(str::to_owned));
        }
        targets.push(rest.to_owned());
        targets.iter().find_map(|target| self.find_config(&join(package, target)))
    }

    fn find_config(&self, path: &str) -> Option<(String, Value)> {
        let spellings = [path.to_owned(), format!("{path}.json"), join(path, "tsconfig.json")];
        spellings.into_iter().find_map(|path| self.read_json(&path).map(|config| (path, config)))
    }

    /// A config may have any name, and be generated, installed or outside the workspace.
    fn read_json(&self, path: &str) -> Option<Value> {
        if let Some(text) = self.sources.manifest(path) {
            return parse_json(text);
        }
        parse_json(&self.sources.dependencies.read_text(path)?)
    }
}

/// The path that an option has, from the workspace's root.
fn locate(written: &str, folder: &str, project_folder: &str) -> String {
    match written.strip_prefix(CONFIG_DIR) {
        Some(rest) => join(project_folder, rest),
        None => join(folder, written),
    }
}
