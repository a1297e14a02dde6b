//! Whether two texts are one definition, before and after a rename or a move.

use rustc_hash::FxHashSet;

use super::words::identifiers;

/// Two texts are one definition under two names if they share this much of their words.
pub(super) const ALIKE: f32 = 0.6;
/// What is added to that share if they have one name.
pub(super) const SAME_NAME: f32 = 0.4;
/// Fewer words than this are alike by chance.
const MIN_WORDS: usize = 6;

pub(super) fn words(text: &str) -> FxHashSet<&str> {
    identifiers(text).collect()
}

/// From 0 to 1.
pub(super) fn likeness(own: &FxHashSet<&str>, other: &FxHashSet<&str>) -> f32 {
    let shared = own.intersection(other).count();
    shared as f32 / (own.len() + other.len() - shared).max(MIN_WORDS) as f32
}
