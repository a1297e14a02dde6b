//! Writing the specifier of a file the way that the project writes others.
//!
//! No alias is looked up here. If `@/lib/a` led to `src/lib/a.ts`, then `@` stands for `src`, or `@/lib` for
//! `src/lib`. Each such guess is tried on the resolver, and a relative path is the last resort.

use crate::paths;
use crate::query::Query;
use crate::sources::FileId;

const SCRIPTS: [&str; 9] = [".d.ts", ".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs"];

/// A specifier, and the path of the file that it led to.
#[derive(Clone, Copy)]
pub(super) struct Model<'t> {
    pub specifier: &'t str,
    pub path: &'t str,
}

fn split_extension(path: &str) -> Option<(&str, &str)> {
    SCRIPTS.iter().find_map(|extension| Some((path.strip_suffix(extension)?, *extension)))
}

impl Model<'_> {
    /// The path of a file, with the ending that this specifier would give it.
    fn spell(&self, path: &str) -> String {
        let Some((stem, extension)) = split_extension(path) else { return path.to_owned() };
        match split_extension(self.specifier).map(|(_, written)| written) {
            Some(written) if written.contains("js") && extension.contains("ts") => {
                let compiled = [".mts", ".cts"].contains(&extension).then(|| extension.replace("ts", "js"));
                format!("{stem}{}", compiled.as_deref().unwrap_or(".js"))
            }
            Some(_) => path.to_owned(),
            None if paths::file_name(stem) == "index" && paths::file_name(self.specifier) != "index" => {
                paths::parent(stem).to_owned()
            }
            None => stem.to_owned(),
        }
    }

    /// The specifiers that may lead from `folder` to `path`, the most like this one first. The last is relative.
    pub fn candidates(&self, folder: &str, path: &str) -> Vec<String> {
        let spelled = self.spell(path);
        let mut candidates = Vec::new();
        let mut alias = self.specifier.to_owned();
        let mut base = self.spell(self.path);
        while !alias.starts_with('.')
            && !alias.is_empty()
            && paths::file_name(&alias) == paths::file_name(&base)
        {
            alias = paths::parent(&alias).to_owned();
            base = paths::parent(&base).to_owned();
            if paths::is_within(&spelled, &base) {
                candidates.push(paths::join(&alias, &spelled[base.len()..]));
            }
        }
        // `./a` may mean `a.ts` as well as `a/index.ts`.
        let in_full = split_extension(path).map_or(path, |(stem, _)| stem);
        candidates.extend([&spelled, in_full].map(|path| relative(folder, path)));
        candidates
    }
}

pub(super) fn relative(folder: &str, path: &str) -> String {
    match paths::relative(folder, path) {
        path if path.is_empty() => ".".into(),
        path if path == ".." || path.starts_with("../") => path,
        path => format!("./{path}"),
    }
}

impl Query<'_> {
    /// A specifier like the model's by which `importer` gets `target`.
    pub(super) fn specifier_for(&mut self, importer: FileId, target: FileId, model: Model) -> String {
        let sources = self.sources;
        let mut candidates = model.candidates(sources.folder(importer), sources.path(target));
        let found =
            candidates.iter().position(|it| self.resolver.own_module_named(importer, it) == Some(target));
        candidates.swap_remove(found.unwrap_or(candidates.len() - 1))
    }

    /// Whether a relative import would lead out of the importer's package.
    pub(super) fn leaves_package(&self, importer: &str, target: &str) -> bool {
        let package_of = |path| {
            paths::ancestors(paths::parent(path))
                .find(|it| self.sources.manifest(&paths::join(it, "package.json")).is_some())
        };
        package_of(importer) != package_of(target)
    }
}
