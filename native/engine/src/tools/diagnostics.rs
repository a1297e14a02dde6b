//! `diagnostics`.

use std::{collections::BTreeMap, fmt};

use patchbay_index::{
    Query,
    query::{Location, Scope},
};
use patchbay_tool::{Failure, Strings, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Context, Run};
use crate::{
    editor::{self, Severity},
    failures,
    page::Page,
    render::{ByFile, Count, Word, files_by_language},
};

#[derive(Clone, Deserialize, JsonSchema)]
pub struct Diagnostics {
    scope: Option<Strings>,
    #[schemars(range(min = 1, max = 10_000))]
    limit: Option<usize>,
    cursor: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Diagnostic {
    location: Location,
    severity: Severity,
    message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    source: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    code: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Answer {
    /// `editor`, or `syntax` when there is none to ask.
    backend: &'static str,
    /// Errors first.
    diagnostics: Vec<Diagnostic>,
    total: usize,
    /// The number of files in each language whose syntax Patchbay does not check.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    unchecked: BTreeMap<&'static str, usize>,
    #[serde(flatten)]
    page: Page,
}

impl Tool for Diagnostics {
    const NAME: &str = "diagnostics";
    const DESCRIPTION: &str = "The editor's errors and warnings. With no editor, syntax errors only.";
    type Answer = Answer;
}

impl Run for Diagnostics {
    async fn run(self, context: Context<'_>) -> Result<Answer, Failure> {
        let from_editor = context.editor.diagnostics().await;
        context.query(|query| self.answer(query, from_editor)).await
    }
}

impl Diagnostics {
    fn answer(
        self,
        query: &mut Query,
        from_editor: Option<Vec<editor::Diagnostic>>,
    ) -> Result<Answer, Failure> {
        let scope = failures::scope(query, self.scope.as_ref())?;
        let backend = if from_editor.is_some() { "editor" } else { "syntax" };
        let mut all: Vec<_> =
            from_editor.into_iter().flatten().filter_map(|it| convert(query, &scope, it)).collect();
        // An editor checks only the files that it has open.
        let mut syntax = query.syntax_errors(&scope);
        syntax.retain(|(location, _)| !all.iter().any(|it| it.location.file_id == location.file_id));
        all.extend(syntax.into_iter().map(|(location, message)| Diagnostic {
            location,
            severity: Severity::Error,
            message,
            source: Some("syntax".into()),
            code: None,
        }));
        all.sort_by_cached_key(|it| (it.severity, it.location.file_id.clone(), it.location.start_line));
        let (total, page) = (
            all.len(),
            Page::new(all.len(), self.cursor.as_deref(), self.limit.unwrap_or(100), "narrow by scope")?,
        );
        let unchecked = query.languages_without_syntax_check(&scope);
        Ok(Answer { backend, diagnostics: all.drain(page.range.clone()).collect(), total, unchecked, page })
    }
}

fn convert(query: &Query, scope: &Scope, it: editor::Diagnostic) -> Option<Diagnostic> {
    let location = query.location_of(&it.place.into())?;
    // A message may quote the code that it is about.
    if !scope.contains(&location.file_id) || query.is_denied(&location.file_id) {
        return None;
    }
    let code = it.code.map(|code| code.as_str().map_or_else(|| code.to_string(), str::to_owned));
    Some(Diagnostic { location, severity: it.severity, message: it.message, source: it.source, code })
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.backend {
            "editor" => write!(f, "{} (editor)", Count(self.total, "problem"))?,
            _ => write!(
                f,
                "{} (no editor is attached, so types and lints are not checked)",
                Count(self.total, "syntax error")
            )?,
        }
        if !self.unchecked.is_empty() {
            write!(f, "\nsyntax not checked by Patchbay: {}", files_by_language(&self.unchecked))?;
        }
        let mut files = ByFile::default();
        for it in &self.diagnostics {
            files.row(f, &it.location.file_id)?;
            write!(
                f,
                "{}:{} {}: {}",
                it.location.start_line,
                it.location.start_column,
                Word(it.severity),
                it.message.replace('\n', " ")
            )?;
            it.code.iter().try_for_each(|code| write!(f, " [{code}]"))?;
        }
        self.page.fmt(f)
    }
}
