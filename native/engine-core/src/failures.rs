//! Reads the arguments that name code, and says how to mend what fails.

use patchbay_index::query::{LocateError, Scope, ScopeError};
use patchbay_index::{DefRef, Query};
use patchbay_tool::{ErrorCode, Failure, Strings};

use crate::denials;
use crate::render::Heading;

const MAX_CANDIDATES: usize = 20;
const MAX_ID_LENGTH: usize = 2000;

pub fn locate(query: &mut Query, id: &str) -> Result<DefRef, Failure> {
    locate_by(query, id, Query::locate)
}

/// For what only reads: a dependency's symbol will do too.
pub fn locate_anywhere(query: &mut Query, id: &str) -> Result<DefRef, Failure> {
    locate_by(query, id, Query::locate_anywhere)
}

/// For what acts on a definition: a line that only uses a symbol must not lead there.
pub fn locate_in_place(query: &mut Query, id: &str) -> Result<DefRef, Failure> {
    locate_by(query, id, Query::locate_in_place)
}

fn locate_by<'a>(
    query: &mut Query<'a>,
    id: &str,
    find: fn(&mut Query<'a>, &str) -> Result<DefRef, LocateError>,
) -> Result<DefRef, Failure> {
    if id.trim().is_empty() || id.len() > MAX_ID_LENGTH {
        return Err(Failure::invalid_argument("symbolId", "expected a name, `path#Name` or `path:line`"));
    }
    let not_found = |message: String| Failure::new(ErrorCode::SymbolNotFound, message);
    find(query, id).map_err(|error| match error {
        LocateError::NoFile { path, near } if near.is_empty() => {
            not_found(format!("`{path}` is not an indexed file"))
                .fix("give the path from the workspace's root; ast_index_status lists skipped files")
        }
        LocateError::NoFile { path, near } => {
            not_found(format!("`{path}` is not an indexed file; did you mean one of these?")).fixes(near)
        }
        LocateError::Outside { name, installed } => {
            let fix = if installed.is_some() {
                "get_symbol shows it; grep finds its uses"
            } else {
                "grep finds its uses; if its package is installed, get_symbol takes `package#Type.member`"
            };
            not_found(format!("`{name}` at {id} is declared outside the workspace")).fix(fix)
        }
        LocateError::NotParsed { path, reason } => {
            not_found(format!("`{path}` is not parsed: {reason}")).fix("read the file itself")
        }
        LocateError::NoSymbol { near } => no_symbol(query, id, &near),
        LocateError::Denied { path } => denials::refusal_to_read(query, &path),
        LocateError::Ambiguous(all) => ambiguous(query, id, &all),
    })
}

fn no_symbol(query: &mut Query, id: &str, near: &[DefRef]) -> Failure {
    let not_found =
        |more: &str| Failure::new(ErrorCode::SymbolNotFound, format!("no symbol matches `{id}`{more}"));
    let unparsed = query.unparsed_files_with(id.rsplit(['.', '#']).next().unwrap_or_default());
    let unparsed = unparsed
        .iter()
        .take(5)
        .map(|it| format!("read {}, which has the name and is not parsed: {}", it.file_id, it.reason));
    if near.is_empty() {
        return not_found("")
            .fixes(unparsed)
            .fix("try search_symbols with part of the name, or query_ast_context");
    }
    not_found("; did you mean one of these?")
        .fixes(candidates(query, &near[..near.len().min(5)]))
        .fixes(unparsed)
}

pub fn ambiguous(query: &mut Query, id: &str, all: &[DefRef]) -> Failure {
    let more = all.len().checked_sub(MAX_CANDIDATES).filter(|&more| more > 0);
    let more =
        more.map(|more| format!("and {more} more: qualify the name, as in `Class.name` or `path#name`"));
    let message = format!("`{id}` fits {} symbols; pass the path:line of one", all.len());
    Failure::new(ErrorCode::AmbiguousSymbol, message).fixes(candidates(query, all)).fixes(more)
}

fn candidates(query: &mut Query, defs: &[DefRef]) -> Vec<String> {
    let mut defs = defs.to_vec();
    defs.sort_by_key(|&def| query.is_test(def));
    defs.iter().take(MAX_CANDIDATES).map(|&def| Heading(&query.symbol(def)).to_string()).collect()
}

pub fn scope(query: &Query, patterns: Option<&Strings>) -> Result<Scope, Failure> {
    query.scope(patterns.map_or(&[], |patterns| patterns)).map_err(|error| match error {
        ScopeError::BadGlob { pattern, problem } => {
            Failure::invalid_argument("scope", format!("`{pattern}` is not a valid glob: {problem}"))
        }
        ScopeError::NoFiles { pattern } => {
            Failure::invalid_argument("scope", format!("`{pattern}` matches no indexed file")).fix(
                "give a path, module or glob from the workspace's root; ignored files are not indexed, and get_architecture lists the folders",
            )
        }
    })
}

pub fn edit(error: patchbay_workbench::Error) -> Failure {
    use patchbay_workbench::Error;
    let (code, fix) = match &error {
        Error::Unfit(argument, problem) => return Failure::invalid_argument(argument, problem),
        Error::Syntax { .. } => (ErrorCode::CheckFailed, "nothing was changed; correct the source".into()),
        Error::Unsaved(_) => {
            (ErrorCode::Conflict, "have it saved or reverted in the editor, then try again".into())
        }
        Error::Stale(_) => (ErrorCode::Conflict, "nothing was changed; try again".into()),
        Error::Covered { later, .. } => {
            (ErrorCode::Conflict, format!("undo {later} first, or ask its author to"))
        }
        Error::Overtaken { edit, .. } => (
            ErrorCode::Conflict,
            format!("nothing was changed; reverse {edit} by hand, and let it go with keep_edit"),
        ),
        Error::Exists(_) => (ErrorCode::Conflict, "choose another name".into()),
        Error::Forbidden(..) | Error::Encoding(..) => (ErrorCode::Denied, "nothing was changed".into()),
        Error::NoEdit(_) => (
            ErrorCode::InvalidArguments,
            "status has the ids; for a week after an edit ends, list_edits gives its old text".into(),
        ),
        Error::Full(_) => (
            ErrorCode::TooLarge,
            "`commit` keeps your own; the user keeps everyone's with `patchbay edits keep all`".into(),
        ),
        Error::Journal(..) => {
            (ErrorCode::Internal, "update Patchbay; or move that folder away, which gives up undoing".into())
        }
        Error::Io(error) if error.cause.kind() == std::io::ErrorKind::PermissionDenied => {
            (ErrorCode::Denied, "ask the user to make the folder writable".into())
        }
        Error::Io(_) | Error::HalfMade { .. } => (ErrorCode::Internal, "check the disk's free space".into()),
    };
    Failure::new(code, error.to_string()).fix(fix)
}
