//! Java. A class moves with its file, and takes the package of its new folder.

use std::collections::{BTreeMap, BTreeSet};

use patchbay_facts::{Expr, Flags, Kind, Language, ScopeId, ScopeKind};

use super::same_package::package_clause;
use super::{Rules, USUAL, empty_unless_there, same_package};
use crate::paths;
use crate::query::Query;
use crate::query::moves::draft::ImportSyntax;
use crate::query::moves::files::FileMove;
use crate::query::moves::lists::next_line;
use crate::query::moves::symbol::SymbolMove;
use crate::query::moves::{MoveError, Result};
use crate::sources::{DefRef, FileId};
use crate::text::{is_identifier, is_word_character};
use crate::workspace::Texts;

pub(super) const RULES: Rules = Rules {
    imports: ImportSyntax {
        top: |text| package_clause(text).map_or(0, |start| next_line(text, start)),
        ..USUAL.imports
    },
    extensions: &[".java"],
    prepare_destination,
    move_symbol,
    move_files,
    is_whole_file: |query, def| {
        query.sources.def(def).scope == ScopeId::TOP
            && query.name(def) == paths::stem(query.sources.path(def.file))
    },
    sees_members: |_| true,
    has_file_paths: false,
    ..USUAL
};

const SCANNED: &str = "a framework may look for it, or for its resources, only in certain packages";

/// For a class that shares its file with the one that the file is named after.
fn prepare_destination(query: &mut Query, from: FileId, to: &str) -> Result<Texts> {
    let sources = query.sources;
    if paths::parent(to) != sources.folder(from) {
        let why =
            "a class leaves its package only with a file of its own; move it to one in its package first";
        return Err(MoveError::BadDestination(why.into()));
    }
    let clause = match sources.package(from) {
        "" => String::new(),
        package => format!("package {package};\n"),
    };
    Ok(empty_unless_there(query, to, &clause))
}

fn move_symbol(this: &mut SymbolMove) -> Result<()> {
    let sources = this.query.sources;
    if sources.def(this.defs[0]).flags.has(Flags::EXPORTED) {
        return Err(MoveError::BadDestination("a public class needs a new file of its own name".into()));
    }
    for star in &sources.facts(this.from).stars {
        if let Some((_, statement)) =
            this.query.import_at(this.from, sources.facts(this.from)[star.source].pos)
        {
            this.plan.draft(this.to).add_import(statement.to_owned());
        }
    }
    same_package::carry_imports(this)
}

/// The package that a file will have: what its new folder has below a root of sources.
fn new_package(this: &FileMove, file: FileId) -> Result<String> {
    let sources = this.query.sources;
    let new_path = this.new_path(file);
    if paths::file_name(&new_path) != paths::file_name(sources.path(file)) {
        return Err(MoveError::BadDestination(
            "a Java file is named after its class; rename_symbol renames both".into(),
        ));
    }
    let folder = paths::parent(&new_path);
    let root_of = |other: FileId| {
        let root = sources.folder(other).strip_suffix(&sources.package(other).replace('.', "/"))?;
        Some(root.trim_end_matches('/'))
    };
    // A whole module may move, with its root.
    let own_root = root_of(file).map(|root| this.paths.after(root));
    let mut roots =
        own_root.into_iter().chain(sources.ids_in(Language::Java).filter_map(root_of).map(str::to_owned));
    let root = roots.find(|root| paths::is_within(folder, root));
    let package = root.map(|root| folder[root.len()..].trim_start_matches('/').replace('/', "."));

    let is_valid = |package: &String| {
        package.split('.').all(is_identifier) || package.is_empty() && sources.package(file).is_empty()
    };
    package.filter(is_valid).ok_or_else(|| {
        MoveError::BadDestination(format!(
            "`{folder}` is not a package's folder below a root of Java sources"
        ))
    })
}

/// The files whose package changes, each with its new one.
struct Packages(BTreeMap<FileId, String>);

impl Packages {
    fn of<'s>(&'s self, query: &'s Query, file: FileId) -> &'s str {
        self.0.get(&file).map_or_else(|| query.sources.package(file), String::as_str)
    }
}

fn move_files(this: &mut FileMove) -> Result<()> {
    let sources = this.query.sources;
    let mut packages = Packages(BTreeMap::new());
    for &file in this.files.iter().filter(|&&file| sources.language(file) == Language::Java) {
        let package = new_package(this, file)?;
        if package != sources.package(file) {
            packages.0.insert(file, package);
        }
    }
    let mut touched: BTreeSet<_> = packages.0.keys().copied().collect();
    let mut full_names = Vec::new();
    for (&file, new) in &packages.0 {
        let old = sources.package(file);
        let draft = this.plan.draft(file);
        match package_clause(draft.text).map(|start| start + "package ".len()) {
            Some(start) => draft.replace(start..start + draft.text[start..].find(';').unwrap_or(0), new),
            None => draft.insert(0, format!("package {new};\n\n")),
        }
        let classes = sources
            .members(file.def(patchbay_facts::DefId::NONE))
            .filter(|&def| sources.def(def).kind != Kind::Import);
        for class in classes {
            let name = this.query.name(class);
            touched.extend(sources.files_with_keyword(Language::Java, name));
            full_names.push((format!("{old}.{name}"), format!("{new}.{name}")));
            if sources.def(class).flags.has(Flags::DECORATED)
                || sources.text(file).as_str().contains("getResource")
            {
                this.plan.doubt(file, sources.def(class).pos, SCANNED);
            }
        }
        let is_emptied = sources
            .ids_in(Language::Java)
            .all(|it| sources.package(it) != old || packages.0.contains_key(&it));
        if is_emptied && !old.is_empty() {
            touched.extend(sources.files_with_keyword(Language::Java, old));
            full_names.push((format!("{old}.*"), format!("{new}.*")));
            this.old_names.push(old.to_owned());
        }
    }
    full_names.sort();
    full_names.dedup();
    this.old_names.extend(full_names.iter().map(|(old, _)| old.clone()));
    for file in sources.parsed(touched.into_iter().collect()) {
        respell_full_names(this, file, &full_names, &packages);
        import_former_neighbours(this, file, &packages)?;
        require_overrides_visible(this, file, &packages)?;
    }
    Ok(())
}

/// In imports, code, strings and comments alike, since a class's full name can mean nothing else.
fn respell_full_names(
    this: &mut FileMove,
    file: FileId,
    full_names: &[(String, String)],
    packages: &Packages,
) {
    let text = this.query.sources.text(file).as_str();
    for (old, new) in full_names.iter().filter(|(old, _)| !old.starts_with('.')) {
        for (start, _) in text.match_indices(old) {
            let end = start + old.len();
            if text[..start].ends_with(|it| is_word_character(it) || it == '.')
                || text[end..].starts_with(is_word_character)
            {
                continue;
            }
            let is_neighbour =
                new.rsplit_once('.').is_some_and(|(package, _)| package == packages.of(this.query, file));
            match this.query.import_at(file, start as u32) {
                Some(_) if is_neighbour && text[end..].starts_with(';') => {
                    this.plan.draft(file).rewrite_import(start as u32, |_| String::new())
                }
                Some(_) => this
                    .plan
                    .draft(file)
                    .rewrite_import(start as u32, |statement| statement.replacen(old, new, 1)),
                None => this.plan.draft(file).replace(start..end, new),
            }
        }
    }
}

/// Imports what the file got from its package or from a star, and now would not. Fails if it may no longer see that.
fn import_former_neighbours(this: &mut FileMove, file: FileId, packages: &Packages) -> Result<()> {
    let sources = this.query.sources;
    for node in this.query.nodes_of(file).filter(|&node| sources.expr(node).spelling().is_some()) {
        let Some(def) = this.query.target_of(node).filter(|def| def.file.is_workspace() && def.id.is_some())
        else {
            continue;
        };
        let package = packages.of(this.query, def.file).to_owned();
        let is_affected = packages.0.contains_key(&file) || packages.0.contains_key(&def.file);
        if !is_affected
            || package == packages.of(this.query, file)
            || sources.language(def.file) != Language::Java
        {
            continue;
        }
        let (pos, name) = (this.query.pos(node), this.query.name(def));
        if sources.package(file) == sources.package(def.file)
            && !is_visible_outside(this.query, def, file, pos)
        {
            let problem = format!(
                "this uses `{}`, which is visible only in its package; make that public first",
                this.query.qualified_name(def)
            );
            return Err(this.query.obstacle(file, pos, problem));
        }
        let is_bare =
            matches!(sources.expr(node), Expr::Name { .. }) && this.query.binding_of(node).is_none();
        if is_bare && sources.def(def).scope == ScopeId::TOP {
            this.plan.draft(file).add_import(format!("import {package}.{name};"));
        }
    }
    Ok(())
}

/// A method that only its package sees cannot be overridden from another.
fn require_overrides_visible(this: &mut FileMove, file: FileId, packages: &Packages) -> Result<()> {
    let sources = this.query.sources;
    for method in this.query.symbols_of(file).filter(|&it| sources.def(it).kind == Kind::Method) {
        for base in this.query.resolver.bases_of(method).into_iter().filter(|it| it.file.is_workspace()) {
            let is_parted = sources.package(file) == sources.package(base.file)
                && packages.of(this.query, file) != packages.of(this.query, base.file);
            if is_parted && !sources.def(base).flags.has(Flags::EXPORTED | Flags::PROTECTED) {
                let problem = format!(
                    "this overrides `{}`, which is visible only in its package",
                    this.query.qualified_name(base)
                );
                return Err(this.query.obstacle(file, sources.def(method).pos, problem));
            }
        }
    }
    Ok(())
}

/// Whether code at `pos` of a file in another package may use it.
fn is_visible_outside(query: &mut Query, def: DefRef, file: FileId, pos: u32) -> bool {
    let sources = query.sources;
    let it = sources.def(def);
    let is_declared =
        matches!(sources.facts(def.file)[it.scope].kind, ScopeKind::Members | ScopeKind::Module);
    if it.flags.has(Flags::EXPORTED | Flags::LOCAL)
        || !is_declared
        || matches!(it.kind, Kind::Variant | Kind::TypeParameter)
    {
        return true;
    }
    // Lombok's accessors and a record's lead to their field.
    if it.flags.has(Flags::PRIVATE) {
        return true;
    }
    let around = std::iter::successors(Some(query.enclosing(file, pos)), |&it| {
        it.id.some().map(|_| sources.owner(it))
    });
    let classes: Vec<_> = around.filter(|&it| query.is_class(it)).collect();
    it.flags.has(Flags::PROTECTED)
        && classes.into_iter().any(|class| query.ancestors(class).contains(&sources.owner(def)))
}
