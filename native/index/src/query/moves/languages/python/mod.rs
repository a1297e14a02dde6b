//! Python.

mod files;
mod loading;
mod modules;
mod statements;
mod symbol;

use super::{Loading, Rules, USUAL, empty_unless_there};
use crate::query::moves::draft::ImportSyntax;

pub(super) const RULES: Rules = Rules {
    imports: ImportSyntax {
        without: statements::without,
        merged: statements::merged,
        top: statements::top,
        blank_lines: 2,
    },
    extensions: &[".py"],
    prepare_destination: |query, from, to| {
        modules::require_importable(query, query.sources.path(from), to)?;
        let mut texts = modules::missing_packages(query, to);
        texts.extend(empty_unless_there(query, to, ""));
        Ok(texts)
    },
    move_symbol: symbol::mend,
    move_files: files::mend,
    sees_members: |is_in_body| is_in_body,
    // A stub.
    companions: |from, to| vec![(format!("{from}i"), format!("{to}i"))],
    words_of_place: &["__file__", "__package__", "globals()", "modules[__name__]"],
    plain_decorators: Some(&[
        "asynccontextmanager",
        "cache",
        "contextmanager",
        "dataclass",
        "define",
        "final",
        "lru_cache",
        "overload",
        "runtime_checkable",
        "total_ordering",
        "unique",
        "wraps",
    ]),
    loading: Some(Loading {
        steps: loading::steps,
        first: loading::packages_around,
        attempts: symbol::ATTEMPTS,
        is_fatal: true,
        depends_on_paths: true,
    }),
    ..USUAL
};
