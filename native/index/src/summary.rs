//! The little that is asked of every source file at once, which is known without opening its facts.

use bitcode::{Decode, Encode};
use patchbay_facts::{DefId, Facts, Flags};

#[derive(Clone, Encode, Decode)]
pub(crate) struct Summary {
    pub symbols: u32,
    pub has_errors: bool,
    /// Those of the file itself.
    pub flags: Flags,
    pub package: String,
    /// The path of each namespace that it opens.
    pub namespaces: Vec<String>,
}

impl Summary {
    pub fn of(facts: &Facts) -> Self {
        let mut namespaces: Vec<_> =
            facts.namespaces.iter().map(|&(_, path)| facts.text(path).to_owned()).collect();
        namespaces.sort_unstable();
        namespaces.dedup();
        Self {
            symbols: facts.symbols().count() as u32,
            has_errors: !facts.errors.is_empty(),
            flags: facts[DefId::NONE].flags,
            package: facts.text(facts.package).to_owned(),
            namespaces,
        }
    }
}
