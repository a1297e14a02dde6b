//! `check_step`, which `patchbay hook` calls.

use std::collections::BTreeSet;
use std::fmt;

use patchbay_engine_core::{findings::Broken, lock::locked};
use patchbay_index::Reader;
use patchbay_index::query::{Baseline, Breakage, FindingKind};
use patchbay_tool::Failure;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Context, git};

/// The whole text of an answer with no finding.
pub const NOTHING_BROKEN: &str = "nothing is known to be newly broken";

#[derive(Clone, Deserialize, JsonSchema)]
pub struct CheckStep {
    /// The agent's id for its conversation.
    session: String,
    /// The session begins: remember the present state, and report nothing.
    #[serde(default)]
    start: bool,
    /// The files that the step changed, from the workspace's root. Default: any.
    files: Option<Vec<String>>,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct Answer {
    #[serde(flatten)]
    broken: Broken,
}

tool!(
    CheckStep,
    "check_step",
    Admin,
    ReadOnly,
    "What is newly broken since this was last called for the session. An agent's hook calls it.",
    |self, context| -> Answer { Ok(Answer { broken: self.check(context).await?.into() }) }
);

impl CheckStep {
    fn counts(&self, path: &str) -> bool {
        self.files.as_ref().is_none_or(|files| files.iter().any(|file| file == path))
    }

    async fn check(self, context: Context<'_>) -> Result<Breakage, Failure> {
        let now = context.worker.run(|reader| Ok(reader.query().baseline())).await?;
        // What the user is typing is not the agent's doing.
        let unsaved = context.worker.run(|reader| Ok(reader.workspace().unsaved())).await?;
        let earlier = self.advance(context, &now, &unsaved);
        if self.start {
            return Ok(Breakage::default());
        }
        let step = self.clone();
        let counts = move |path: &str| step.counts(path) && !unsaved.contains(path);
        let mut breakage = match earlier.clone() {
            Some(earlier) => {
                let check =
                    move |reader: &mut Reader| Ok(reader.query().broken_since_baseline(&earlier, counts));
                context.worker.run(check).await?
            }
            // Its start was missed, or the hub has restarted since.
            None => {
                let Ok(mut changes) = git::changes_since(context.root, "HEAD".into()).await else {
                    return Ok(Breakage::default());
                };
                changes.retain(|path, _| counts(path));
                context.worker.run(move |reader| Ok(reader.broken_since(&changes))).await?
            }
        };
        if let Some(earlier) = earlier {
            self.hold_back_unparsable(context, &earlier, &mut breakage);
        }
        Ok(breakage)
    }

    /// Moves the session on before the check, so that one which is given up is not tried again at every step.
    /// Returns where the session was.
    fn advance(&self, context: Context<'_>, now: &Baseline, unsaved: &BTreeSet<String>) -> Option<Baseline> {
        let mut baselines = locked(&context.edits.baselines);
        let Some(session) = baselines.get(&self.session).filter(|_| !self.start) else {
            baselines.start(&self.session, now.clone());
            return None;
        };
        let later = session.baseline.with_files_of(now, |path| self.counts(path) && !unsaved.contains(path));
        let earlier = std::mem::replace(&mut session.baseline, later);
        if let Some(files) = &self.files {
            baselines.settle(now, files);
        }
        Some(earlier)
    }

    /// What a file with a syntax error breaks elsewhere is known only once it parses, so it keeps its baseline.
    fn hold_back_unparsable(&self, context: Context<'_>, earlier: &Baseline, breakage: &mut Breakage) {
        let mut baselines = locked(&context.edits.baselines);
        let Some(session) = baselines.get(&self.session) else { return };
        let errors = breakage.findings.iter().filter(|it| it.code == FindingKind::Syntax);
        let unparsable: BTreeSet<_> = errors.map(|it| it.location.file_id.clone()).collect();
        breakage.findings.retain(|it| {
            it.code != FindingKind::Syntax || !session.unparsable.contains(&it.location.file_id)
        });
        if !unparsable.is_empty() {
            session.baseline = session.baseline.with_files_of(earlier, |path| unparsable.contains(path));
        }
        session.unparsable.retain(|path| !self.counts(path));
        session.unparsable.extend(unparsable);
    }
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.broken.to_string().trim_start() {
            "" => f.write_str(NOTHING_BROKEN),
            text => f.write_str(text),
        }
    }
}
