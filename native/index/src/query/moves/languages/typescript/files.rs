//! The specifiers that a move of files changes.

use patchbay_facts::Language;

use super::specifiers::{Model, relative};
use crate::paths;
use crate::query::moves::Result;
use crate::query::moves::files::FileMove;
use crate::sources::FileId;

pub(super) const OTHER_PACKAGE: &str = "this import now leads into another package by a relative path";
const ALIAS: &str = "this alias or package's name led to the old place, and was replaced by a path";
const CONVENTION: &str = "a framework may find this file by its path";

/// What stands before a string that names a module, though it is no import.
pub(super) const MOCKS: [&str; 8] = [
    ".mock(",
    ".doMock(",
    ".unmock(",
    ".requireActual(",
    ".requireMock(",
    ".importActual(",
    ".importMock(",
    ".unstable_mockModule(",
];
const OTHER_OPENINGS: [&str; 4] =
    ["require.resolve(", "import.meta.resolve(", "<reference path=", "new URL("];

/// Each string right after one of `openings`, and where its text starts.
pub(super) fn strings_after<'t>(text: &'t str, openings: &[&str]) -> Vec<(usize, &'t str)> {
    let mut strings = Vec::new();
    for opening in openings {
        for start in memchr::memmem::find_iter(text.as_bytes(), opening) {
            let rest = text[start + opening.len()..].trim_start();
            let Some(quote) = rest.chars().next().filter(|it| matches!(it, '"' | '\'')) else { continue };
            let Some((string, after)) = rest[1..].split_once(quote) else { continue };
            // Any other URL is relative to the page.
            if *opening != "new URL("
                || after.trim_start_matches([',', ' ', '\n', '\r']).starts_with("import.meta.url")
            {
                strings.push((text.len() - rest.len() + 1, string));
            }
        }
    }
    strings
}

pub(super) fn mend(this: &mut FileMove) -> Result<()> {
    let sources = this.query.sources;
    for file in sources.parsed(sources.ids_in(Language::TypeScript).collect()) {
        let text = sources.text(file).as_str();
        let mut strings = [strings_after(text, &MOCKS), strings_after(text, &OTHER_OPENINGS)].concat();
        for (node, specifier) in this.query.specifiers_in(file) {
            let from = text.floor_char_boundary(this.query.pos(node) as usize);
            let near = &text[from..text.floor_char_boundary(from + specifier.len() + 40)];
            let quoted = near
                .find(['"', '\'', '`'])
                .map(|quote| from + quote + 1)
                .filter(|&at| text[at..].starts_with(specifier));
            strings.extend(quoted.map(|start| (start, specifier)));
        }
        for (start, string) in strings {
            // A bundler's `?raw` stays.
            let specifier = string.split('?').next().unwrap_or_default();
            if let Some(new) = respelled(this, file, start as u32, specifier).filter(|new| new != specifier) {
                this.plan.draft(file).replace(start..start + specifier.len(), new);
            }
        }
        if this.is_moved(file) && this.query.is_loaded_by_convention(file.def(patchbay_facts::DefId::NONE)) {
            this.plan.doubt(file, 0, CONVENTION);
        }
    }
    Ok(())
}

fn respelled(this: &mut FileMove, file: FileId, pos: u32, specifier: &str) -> Option<String> {
    let sources = this.query.sources;
    let importer = this.new_path(file);
    let Some(target) = this.query.resolver.own_module_named(file, specifier) else {
        return respelled_asset(this, file, specifier);
    };
    if !this.is_moved(file) && !this.is_moved(target) {
        return None;
    }
    let new_target = this.new_path(target);
    let later = this.later.sources;
    let (importer_later, target_later) = (later.id(&importer)?, later.id(&new_target)?);
    // `./a.js` would still find `a.tsx`, but not `a.mts`; the resolver is more lenient than a build.
    let keeps_extension = new_target.rsplit('.').next() == sources.path(target).rsplit('.').next();
    if keeps_extension
        && this.later.resolver.own_module_named(importer_later, specifier) == Some(target_later)
    {
        return None;
    }
    let new = this.later.specifier_for(
        importer_later,
        target_later,
        Model { specifier, path: sources.path(target) },
    );
    if new.starts_with('.')
        && this.later.leaves_package(&importer, &new_target)
        && !(specifier.starts_with('.')
            && this.query.leaves_package(sources.path(file), sources.path(target)))
    {
        this.plan.doubt(file, pos, OTHER_PACKAGE);
    } else if new.starts_with('.') && !specifier.starts_with('.') && !specifier.contains('/') {
        this.plan.doubt(file, pos, ALIAS);
    }
    Some(new)
}

/// For a style, an image or data, and for a module that a build has yet to make.
fn respelled_asset(this: &FileMove, file: FileId, specifier: &str) -> Option<String> {
    let sources = this.query.sources;
    let folder = paths::parent(&this.new_path(file)).to_owned();
    if specifier.starts_with('.') {
        let old = paths::join(sources.folder(file), specifier);
        // `./data` may mean `data.json`.
        let new = match this
            .paths
            .moved(&format!("{old}.json"))
            .filter(|_| !sources.exists(&old) && sources.exists(&format!("{old}.json")))
        {
            Some(new) => paths::without_extension(&new).to_owned(),
            None => this.paths.after(&old),
        };
        return (paths::join(&folder, specifier) != new).then(|| relative(&folder, &new));
    }
    let (_, rest) =
        specifier.split_once('/').filter(|(alias, _)| matches!(*alias, "@" | "~" | "$lib" | "src"))?;
    let bases = paths::ancestors(sources.folder(file));
    let old = bases.map(|base| paths::join(base, rest)).find(|path| sources.exists(path))?;
    let new = this.paths.moved(&old)?;
    Model { specifier, path: &old }.candidates(&folder, &new).into_iter().next()
}
