//! `diagnostics`.

use std::{collections::BTreeMap, fmt};

use patchbay_engine_core::{
    editor::{self, Severity},
    failures,
    findings::{ByCause, Unjudged},
    page::Page,
    render::{ByFile, Count, Word, files_by_language},
};
use patchbay_git::{Changes, Content};
use patchbay_index::query::{Breakage, Cause, Finding, Location, Scope};
use patchbay_index::{Query, Reader};
use patchbay_runners::checkers;
use patchbay_tool::{Failure, Strings, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Context, Run, git};

const FILES_NAMED: usize = 5;

#[derive(Clone, Deserialize, JsonSchema)]
pub struct Diagnostics {
    /// A git revision, such as HEAD.
    since: Option<String>,
    /// Also run the project's compiler. Slow.
    #[serde(default)]
    deep: bool,
    scope: Option<Strings>,
    #[schemars(range(min = 1, max = 10_000))]
    limit: Option<usize>,
    cursor: Option<String>,
}

#[derive(Clone, Serialize, JsonSchema)]
struct Diagnostic {
    location: Location,
    severity: Severity,
    message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    source: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    code: Option<String>,
    /// With `since`, the change that broke it.
    #[serde(skip_serializing_if = "Option::is_none")]
    cause: Option<Cause>,
}

/// What was found, before it is cut to a scope and a page.
#[derive(Clone, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Found {
    /// `changes` with `since`. Else `editor`, or `syntax` when there is none to ask.
    backend: &'static str,
    /// Errors first.
    diagnostics: Vec<Diagnostic>,
    /// The number of files in each language that Patchbay does not check: with `since`, of the changed ones.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    unchecked: BTreeMap<&'static str, usize>,
    /// With `since`, how many source files differ.
    #[serde(skip_serializing_if = "Option::is_none")]
    changed_files: Option<usize>,
    /// Changed files with syntax errors. What they break elsewhere is not known.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    unparsable: Vec<String>,
    /// How many more problems are in files that you may not read.
    #[serde(skip_serializing_if = "Option::is_none")]
    hidden: Option<usize>,
    #[serde(flatten)]
    unjudged: Unjudged,
    /// With `deep`, the commands that were run.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    checkers: Vec<String>,
    /// With `deep`, why the others gave no answer.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    checkers_not_run: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Answer {
    #[serde(flatten)]
    found: Found,
    total: usize,
    #[serde(flatten)]
    page: Page,
    #[serde(skip)]
    since: Option<String>,
}

impl Tool for Diagnostics {
    const NAME: &str = "diagnostics";
    const DESCRIPTION: &str = "With `since`: the uses, calls and imports that changes have broken, with no build. \
        Without: the editor's errors, or else syntax errors.";
    const ACTS_AS: Option<(&str, &str)> = Some(("deep", "run_tests"));
    type Answer = Answer;
}

impl Run for Diagnostics {
    async fn run(self, context: Context<'_>) -> Result<Answer, Failure> {
        let changes = match self.since.clone().filter(|since| !since.trim().is_empty()) {
            Some(since) => Some(git::changes_since(context.root, since).await?),
            None => None,
        };
        let mut found = match changes.clone() {
            Some(changes) => {
                context.worker.run(move |reader| Ok(reader.broken_since(&changes))).await?.into()
            }
            None => {
                let from_editor = context.editor.diagnostics().await;
                let scope = self.scope.clone();
                context
                    .query(move |query| {
                        Ok(present(query, &failures::scope(query, scope.as_ref())?, from_editor))
                    })
                    .await?
            }
        };
        if self.deep {
            add_checkers(context, changes, &mut found).await?;
        }
        context.query(|query| self.answer(query, found)).await
    }
}

impl From<Breakage> for Found {
    fn from(breakage: Breakage) -> Self {
        let convert = |Finding { location, code, message, cause }| Diagnostic {
            location,
            severity: Severity::Error,
            message,
            source: Some("patchbay".into()),
            code: Some(Word(code).to_string()),
            cause: Some(cause),
        };
        Self {
            backend: "changes",
            diagnostics: breakage.findings.into_iter().map(convert).collect(),
            unchecked: breakage.unchecked,
            changed_files: Some(breakage.changed_files),
            unparsable: breakage.unparsable,
            unjudged: Unjudged { unjudged: breakage.unjudged },
            hidden: Some(breakage.hidden).filter(|&count| count > 0),
            ..Self::default()
        }
    }
}

/// All that is wrong now, as far as the editor and the parsers know.
fn present(query: &Query, scope: &Scope, from_editor: Option<Vec<editor::Diagnostic>>) -> Found {
    let backend = if from_editor.is_some() { "editor" } else { "syntax" };
    let mut all: Vec<_> = from_editor.into_iter().flatten().filter_map(|it| convert(query, it)).collect();
    // An editor checks only the files that it has open.
    let mut syntax = query.syntax_errors(scope);
    syntax.retain(|(location, _)| !all.iter().any(|it| it.location.file_id == location.file_id));
    all.extend(syntax.into_iter().map(|(location, message)| error(location, message, "syntax")));
    all.sort_by_cached_key(|it| (it.severity, it.location.file_id.clone(), it.location.start_line));
    Found {
        backend,
        diagnostics: all,
        unchecked: query.languages_without_syntax_check(scope),
        ..Found::default()
    }
}

fn error(location: Location, message: String, source: &str) -> Diagnostic {
    Diagnostic {
        location,
        severity: Severity::Error,
        message,
        source: Some(source.into()),
        code: None,
        cause: None,
    }
}

fn convert(query: &Query, it: editor::Diagnostic) -> Option<Diagnostic> {
    let location = query.location_of(&it.place.into())?;
    let code = it.code.map(|code| code.as_str().map_or_else(|| code.to_string(), str::to_owned));
    Some(Diagnostic {
        location,
        severity: it.severity,
        message: it.message,
        source: it.source,
        code,
        cause: None,
    })
}

async fn add_checkers(
    context: Context<'_>,
    changes: Option<Changes>,
    found: &mut Found,
) -> Result<(), Failure> {
    let all_files = |reader: &mut Reader| Ok(reader.query().source_paths());
    let files = match &changes {
        Some(changes) => changes.keys().cloned().collect(),
        None => context.worker.run(all_files).await?,
    };
    let bytes = |(path, content)| match content {
        Content::Absent => Some((path, None)),
        Content::Bytes(bytes) => Some((path, Some(bytes))),
        Content::NotRead => None,
    };
    let earlier = changes.map(|changes| changes.into_iter().filter_map(bytes).collect());
    let request = checkers::Request {
        root: context.root.to_owned(),
        environment: context.environment().await,
        files,
        earlier,
    };
    let report = checkers::run(request).await;
    let known: std::collections::HashSet<_> =
        found.diagnostics.iter().map(|it| (it.location.file_id.clone(), it.location.start_line)).collect();
    let new = report.problems.into_iter().filter(|it| !known.contains(&(it.path.clone(), it.line)));
    found.diagnostics.extend(new.map(|it| {
        error(
            Location { file_id: it.path, start_line: it.line, start_column: it.column, end_line: None },
            it.message,
            it.checker,
        )
    }));
    found.diagnostics.sort_by_key(|it| it.severity);
    found.checkers = report.ran;
    found.checkers_not_run = report.not_run;
    Ok(())
}

impl Diagnostics {
    fn answer(self, query: &mut Query, mut found: Found) -> Result<Answer, Failure> {
        let scope = failures::scope(query, self.scope.as_ref())?;
        // A message may quote the code that it is about.
        found
            .diagnostics
            .retain(|it| scope.contains(&it.location.file_id) && !query.is_denied(&it.location.file_id));
        let total = found.diagnostics.len();
        let page = Page::new(total, self.cursor.as_deref(), self.limit.unwrap_or(100), "narrow by scope")?;
        found.diagnostics = found.diagnostics.drain(page.range.clone()).collect();
        Ok(Answer { found, total, page, since: self.since })
    }
}

/// Whether an answer's text has any problem in it. Its heading begins with their number.
pub fn reports_problems(text: &str) -> bool {
    let is_count = |line: &str| line.starts_with(|first| matches!(first, '1'..='9'));
    text.lines().next().is_some_and(is_count)
}

impl Answer {
    fn heading(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let found = &self.found;
        let since = self.since.as_deref().unwrap_or_default().trim();
        match (found.backend, found.changed_files) {
            (_, Some(0)) if self.total == 0 => write!(f, "no source file differs from {since}"),
            (_, Some(files)) => {
                write!(
                    f,
                    "{} found since {since}, in a check of {}",
                    Count(self.total, "new problem"),
                    Count(files, "changed file")
                )?;
                let is_shallow = self.total == 0 && found.checkers.is_empty();
                if is_shallow {
                    f.write_str(" (names, imports, arguments and required members, but not types: `deep` runs the compiler)")
                } else {
                    Ok(())
                }
            }
            ("editor", _) => write!(f, "{} (editor)", Count(self.total, "problem")),
            _ if !found.checkers.is_empty() => write!(f, "{}", Count(self.total, "problem")),
            _ => write!(
                f,
                "{} (no editor is attached, so types and lints are not checked)",
                Count(self.total, "syntax error")
            ),
        }
    }

    fn limits(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let found = &self.found;
        if !found.unchecked.is_empty() {
            let what = if found.changed_files.is_some() { "changed files whose uses are" } else { "syntax" };
            write!(f, "\n{what} not checked by Patchbay: {}", files_by_language(&found.unchecked))?;
        }
        if !found.unparsable.is_empty() {
            let named = found.unparsable[..found.unparsable.len().min(FILES_NAMED)].join(", ");
            write!(
                f,
                "\nwhat {} with syntax errors may break is not known: {named}",
                Count(found.unparsable.len(), "file")
            )?;
        }
        write!(f, "{}", found.unjudged)?;
        found.hidden.iter().try_for_each(|&count| {
            write!(f, "\n{} in files that you may not read", Count(count, "more problem"))
        })?;
        found.checkers.iter().take(FILES_NAMED).try_for_each(|command| write!(f, "\nran {command}"))?;
        found.checkers_not_run.iter().take(FILES_NAMED).try_for_each(|why| write!(f, "\nnot checked: {why}"))
    }
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.heading(f)?;
        self.limits(f)?;
        let mut files = ByFile::default();
        let mut causes = ByCause::default();
        for it in &self.found.diagnostics {
            if let Some(cause) = &it.cause {
                causes.row(f, cause, &it.location, &it.message)?;
                continue;
            }
            files.row(f, &it.location.file_id)?;
            let Location { start_line, start_column, .. } = it.location;
            write!(
                f,
                "{start_line}:{start_column} {}: {}",
                Word(it.severity),
                it.message.replace('\n', " ")
            )?;
            it.code.iter().try_for_each(|code| write!(f, " [{code}]"))?;
        }
        self.page.fmt(f)
    }
}
