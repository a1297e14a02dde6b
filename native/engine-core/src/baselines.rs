//! What the workspace was like when each agent's hook last ran.

use std::collections::{BTreeSet, VecDeque};

use patchbay_index::query::Baseline;

/// Nothing says when a session has ended, so the oldest are forgotten.
const MAX_SESSIONS: usize = 32;

pub struct Session {
    pub baseline: Baseline,
    /// The files whose syntax errors it has been told of. Their baselines wait until they parse again.
    pub unparsable: BTreeSet<String>,
}

/// By the agent's id for its conversation. The one that was used last comes last.
#[derive(Default)]
pub struct Baselines(VecDeque<(String, Session)>);

impl Baselines {
    pub fn get(&mut self, id: &str) -> Option<&mut Session> {
        let index = self.0.iter().position(|(known, _)| known == id)?;
        let used = self.0.remove(index)?;
        self.0.push_back(used);
        self.0.back_mut().map(|(_, session)| session)
    }

    pub fn start(&mut self, id: &str, baseline: Baseline) {
        self.0.retain(|(known, _)| known != id);
        self.0.drain(..(self.0.len() + 1).saturating_sub(MAX_SESSIONS));
        self.0.push_back((id.to_owned(), Session { baseline, unparsable: BTreeSet::new() }));
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whoever changed these files has been told what that broke, so nobody else is.
    pub fn settle(&mut self, now: &Baseline, paths: &[String]) {
        let paths: BTreeSet<_> = paths.iter().map(String::as_str).collect();
        for (_, session) in &mut self.0 {
            session.baseline = session.baseline.with_files_of(now, |path| paths.contains(path));
        }
    }
}
