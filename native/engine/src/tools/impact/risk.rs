//! How risky a change is. "Low" and "no test reaches it" are claims, made only of what was followed to its end.

use patchbay_engine_core::render::Count;
use patchbay_index::query::{Effects, Gap, GapReason};
use schemars::JsonSchema;
use serde::Serialize;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Low,
    Medium,
    High,
}

#[derive(Serialize, JsonSchema)]
pub struct Risk {
    pub level: Level,
    /// Empty if no code has changed, nor any file that code may read.
    pub reasons: Vec<String>,
}

/// Whether direct uses of the change may lie beyond `gap`.
fn may_hide_uses(gap: &Gap) -> bool {
    // Without types, every use of the name is counted as a possible one.
    gap.distance == 0 && !matches!(gap.reason, GapReason::NoTypes | GapReason::DocTest | GapReason::Prose)
}

impl Risk {
    pub fn of(effects: &Effects, is_public: bool, modules: usize) -> Self {
        let mut risk = Self { level: Level::Low, reasons: Vec::new() };
        let is_complete = !effects.gaps.iter().any(may_hide_uses);
        let dangling: usize = effects.removed.iter().map(|removed| removed.dangling.len()).sum();
        if dangling > 0 {
            risk.add(Level::High, format!("{} of what was removed", Count(dangling, "unresolved use")));
        }
        if !effects.extended.is_empty() {
            let types = Count(effects.extended.len(), "type");
            risk.add(Level::Medium, format!("{types} gained a member that its users may have to cover"));
        }
        if !effects.changed.is_empty() {
            let uses = risk.count_uses(effects, modules);
            if uses + dangling + effects.extended.len() == 0 && is_complete {
                risk.add(
                    Level::Low,
                    format!("no use outside tests{}", if is_public { ", but it is public" } else { "" }),
                );
            }
        }
        if !effects.removed.is_empty() && dangling == 0 && is_complete {
            risk.add(Level::Low, "nothing uses what was removed".into());
        }
        risk.count_gaps(effects, is_complete);
        if !effects.changed.is_empty() && effects.tests.is_empty() {
            let is_certain = effects.gaps.is_empty();
            let reason = if is_certain { "no test reaches it" } else { "which tests reach it is not known" };
            risk.add(Level::Low, reason.into());
        }
        risk
    }

    fn add(&mut self, level: Level, reason: String) {
        self.level = self.level.max(level);
        self.reasons.push(reason);
    }

    /// A possible use counts as much as a proven one: it is the kind that no compiler will catch.
    fn count_uses(&mut self, effects: &Effects, modules: usize) -> usize {
        let direct = effects.impact.callers.iter().filter(|caller| caller.distance == 1);
        let proven: usize = direct.clone().filter(|it| !it.possible).map(|it| it.uses.len()).sum();
        let possible: usize = direct.filter(|it| it.possible).map(|it| it.uses.len()).sum();
        let relatives = effects.impact.overrides.len() + effects.impact.bases.len();
        let level = match proven + possible + 2 * relatives + modules {
            0..=5 if possible == 0 => Level::Low,
            0..=24 => Level::Medium,
            _ => Level::High,
        };
        if proven > 0 {
            self.add(level, Count(proven, "direct use").to_string());
        }
        if possible > 0 {
            self.add(level, format!("{} that could not be resolved", Count(possible, "possible use")));
        }
        if modules > 1 {
            self.add(level, format!("{modules} modules touched"));
        }
        if relatives > 0 {
            self.add(level, format!("{} to keep in step", Count(relatives, "related definition")));
        }
        proven + possible
    }

    fn count_gaps(&mut self, effects: &Effects, is_complete: bool) {
        if !effects.mentions.is_empty() {
            // Those in tests hide no use.
            let level = if is_complete { Level::Low } else { Level::Medium };
            self.add(level, format!("{} that may use it", Count(effects.mentions.len(), "mention")));
        }
        if effects.gaps.iter().any(|gap| gap.reason == GapReason::CutShort) {
            self.add(Level::High, "it reaches more code than was followed: run every test".into());
        } else if !is_complete && effects.mentions.is_empty() {
            self.add(Level::Medium, "not all of its effects could be followed".into());
        }
    }
}
