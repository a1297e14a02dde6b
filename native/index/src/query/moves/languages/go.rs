//! Go, within one package: its files share their names, and each has its own imports.

use patchbay_facts::Kind;

use super::{Rules, USUAL, empty_unless_there, same_package};
use crate::paths;
use crate::query::Query;
use crate::query::moves::draft::ImportSyntax;
use crate::query::moves::files::FileMove;
use crate::query::moves::lists::next_line;
use crate::query::moves::symbol::SymbolMove;
use crate::query::moves::{MoveError, Result};
use crate::sources::FileId;
use crate::text::is_among;
use crate::workspace::Texts;

pub(super) const RULES: Rules = Rules {
    imports: ImportSyntax { top: end_of_package_clause, ..USUAL.imports },
    extensions: &[".go"],
    prepare_destination,
    move_symbol,
    move_files,
    methods_are_top_level: true,
    has_file_paths: false,
    words_of_place: &["//go:embed", "//go:linkname", "C."],
    ..USUAL
};

const PLATFORMS: &str = "aix android darwin dragonfly freebsd illumos ios js linux netbsd openbsd plan9 solaris wasip1 \
    windows 386 amd64 arm arm64 loong64 mips mips64 mips64le mipsle ppc64 ppc64le riscv64 s390x wasm test";

fn end_of_package_clause(text: &str) -> usize {
    same_package::package_clause(text).map_or(0, |start| next_line(text, start))
}

fn build_line(text: &str) -> Option<&str> {
    text[..end_of_package_clause(text)].lines().find(|line| line.starts_with("//go:build"))
}

/// The endings of a file's name that decide which builds have it.
fn suffixes(path: &str) -> Vec<&str> {
    let parts: Vec<_> = paths::stem(path).split('_').skip(1).collect();
    parts.into_iter().rev().take_while(|part| is_among(PLATFORMS, part)).collect()
}

fn require_same_builds(from: &str, to: &str) -> Result<()> {
    if paths::parent(from) != paths::parent(to) {
        return Err(MoveError::BadDestination(
            "in Go, Patchbay moves code only within its package's folder".into(),
        ));
    }
    if suffixes(from) != suffixes(to) || !to.ends_with(".go") {
        return Err(MoveError::BadDestination(
            "that file's name puts it in other builds than the old file; keep the same suffix, such as `_test.go` or `_linux.go`".into(),
        ));
    }
    Ok(())
}

fn prepare_destination(query: &mut Query, from: FileId, to: &str) -> Result<Texts> {
    let sources = query.sources;
    require_same_builds(sources.path(from), to)?;
    let constraint = build_line(sources.text(from).as_str());
    if let Some(to) = sources.id(to)
        && (sources.package(to) != sources.package(from)
            || build_line(sources.text(to).as_str()) != constraint)
    {
        return Err(MoveError::BadDestination(
            "that file has another package clause or `//go:build` line".into(),
        ));
    }
    let constraint = constraint.map(|line| format!("{line}\n\n")).unwrap_or_default();
    Ok(empty_unless_there(query, to, &format!("{constraint}package {}\n", sources.package(from))))
}

fn move_symbol(this: &mut SymbolMove) -> Result<()> {
    let sources = this.query.sources;
    let facts = sources.facts(this.from);
    if let Some(star) = facts.stars.first() {
        return Err(this.obstacle_at(
            this.from.node(star.source),
            "Patchbay cannot tell which names this dot import gives",
        ));
    }
    // A package's name need not be the end of its path. Such an import seems unused, and its name undefined.
    for id in facts.def_ids().filter(|&id| facts[id].kind == Kind::Import) {
        let name = facts.text(facts[id].name);
        if name != "_" && this.query.top_level_uses(this.from, name).is_empty() {
            this.plan.doubt(
                this.from,
                facts[id].pos,
                "this package's name is not known, so its import was not moved",
            );
        }
    }
    if sources.facts(this.to).passages.is_empty() {
        return carry_into_new_block(this);
    }
    same_package::carry_imports(this)
}

/// A draft adds to the imports that a file has, and Go's first need a keyword around them.
fn carry_into_new_block(this: &mut SymbolMove) -> Result<()> {
    let sources = this.query.sources;
    let mut specs = Vec::new();
    for need in this.needs().into_iter().filter(|need| sources.def(need.binding).kind == Kind::Import) {
        let pos = sources.def(need.binding).pos;
        specs.extend(this.query.import_at(this.from, pos).map(|(_, spec)| spec));
        if this.uses_left(need.name).is_empty() {
            this.plan.draft(this.from).remove_import(pos, need.name);
        }
    }
    specs.sort_by_key(|spec| spec.split('"').nth(1));
    match specs[..] {
        [] => {}
        [only] => this.plan.draft(this.to).add_import(format!("import {only}")),
        _ => this.plan.draft(this.to).add_import(format!("import (\n\t{}\n)", specs.join("\n\t"))),
    }
    Ok(())
}

fn move_files(this: &mut FileMove) -> Result<()> {
    let sources = this.query.sources;
    let files = this.files.iter().filter(|&&file| sources.path(file).ends_with(".go"));
    files
        .map(|&file| (sources.path(file), this.new_path(file)))
        .try_for_each(|(from, to)| require_same_builds(from, &to))
}
