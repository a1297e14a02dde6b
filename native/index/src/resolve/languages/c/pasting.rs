//! The places where a macro puts a name together with `##`, and so may use a symbol without spelling it.

use std::rc::Rc;

use patchbay_facts::{Flags, Kind};

use super::LANGUAGE;
use crate::resolve::Resolver;
use crate::sources::FileId;
use crate::text::{first_word, last_word};

/// A shorter word would be the start or the end of too many names.
const MIN_AFFIX_LENGTH: usize = 2;

/// One `##`, with the words beside it that are no parameters of its macro.
pub(super) struct Paste {
    place: (FileId, u32),
    prefix: Option<String>,
    suffix: Option<String>,
}

impl Resolver<'_> {
    pub(crate) fn pastes_of(&mut self, name: &str) -> Vec<(FileId, u32)> {
        let all = self.memo.languages.c.pastes.clone().unwrap_or_else(|| self.find_pastes());
        self.memo.languages.c.pastes = Some(all.clone());
        let may_make = |paste: &&Paste| {
            let rest = paste.prefix.as_ref().map_or(Some(name), |prefix| name.strip_prefix(prefix));
            let rest =
                rest.and_then(|rest| paste.suffix.as_ref().map_or(Some(rest), |it| rest.strip_suffix(it)));
            rest.is_some()
        };
        all.iter().filter(may_make).map(|paste| paste.place).collect()
    }

    fn find_pastes(&self) -> Rc<[Paste]> {
        let mut pastes = Vec::new();
        let files: Vec<_> = self.sources.ids_in(LANGUAGE).collect();
        self.sources.load_recent(&files);
        for file in files.into_iter().filter(|&file| self.sources.summary(file).flags.has(Flags::PASTES)) {
            let (facts, text) = (self.facts(file), self.sources.text(file).as_str());
            for definition in facts.defs.iter().filter(|it| it.kind == Kind::Macro && it.parameters.is_some())
            {
                let start = definition.start as usize;
                let body = text.get(start..definition.end as usize).unwrap_or_default();
                let affix = |word: &str| {
                    let mut parameters = facts.defs_in(definition.parameters);
                    let is_parameter = parameters.any(|id| facts.text(facts[id].name) == word);
                    (word.len() >= MIN_AFFIX_LENGTH && !is_parameter).then(|| word.to_owned())
                };
                for (at, _) in body.match_indices("##") {
                    let prefix = affix(last_word(body[..at].trim_end()));
                    let suffix = affix(first_word(body[at + 2..].trim_start()));
                    if prefix.is_some() || suffix.is_some() {
                        pastes.push(Paste { place: (file, (start + at) as u32), prefix, suffix });
                    }
                }
            }
        }
        pastes.into()
    }
}
