//! What a move of one definition cannot mend, and leaves for the caller to judge.

use super::{PLACE, SymbolMove};
use crate::paths;
use crate::query::moves::languages;
use crate::query::{Leftover, MentionedLine, Query, Uses};
use crate::sources::{DefRef, NodeRef};
use crate::text::has_word;
use patchbay_facts::{Expr, Flags, Role};

const FRAMEWORK: &str = "a framework may find it only where it was, or only if its new file is loaded";
const MENTION: &str = "its old place may be meant here";
const LOOSE: &str = "this stays and runs when the old file is loaded, which may now be later or never";

impl SymbolMove<'_, '_> {
    /// Such as a component's template, or an `import()` of a computed name.
    pub(super) fn doubt_relative_paths(&mut self) {
        let sources = self.query.sources;
        let text = sources.text(self.from).as_str();
        for offset in
            self.offsets_of("./").into_iter().filter(|_| sources.folder(self.from) != sources.folder(self.to))
        {
            let is_path = text[..offset].trim_end_matches('.').ends_with(['"', '\'', '`']);
            if is_path && !self.plan.changes(sources.path(self.from), offset) {
                self.plan.doubt(self.from, offset as u32, PLACE);
            }
        }
    }

    /// A statement outside all definitions stays, and may have been there for the moved code or for its importers.
    pub(super) fn doubt_loose_statements(&mut self, runs_at_load: impl Fn(&Query, NodeRef) -> bool) {
        let sources = self.query.sources;
        let text = sources.text(self.from);
        let needed: Vec<_> = self.needs().into_iter().map(|need| need.name).collect();
        for node in self.query.nodes_of(self.from) {
            let acts = matches!(
                sources.expr(node),
                Expr::Member { role: Role::Call | Role::Write, .. } | Expr::Name { role: Role::Call, .. }
            );
            let first = self.query.chain(node)[0];
            let pos = self.query.pos(first);
            if acts
                && self.query.word_range(first).is_some()
                && text.line_before(pos).is_empty()
                && !self.is_moved(self.from, pos)
                && runs_at_load(self.query, first)
                && !self.query.enclosing(self.from, pos).id.is_some()
            {
                let is_related = needed.contains(&self.query.word(first))
                    || matches!(sources.expr(node), Expr::Member { role: Role::Write, .. })
                        && self.query.binding_of(first).is_none();
                if is_related {
                    self.plan.doubt(self.from, pos, LOOSE);
                }
            }
        }
    }

    pub(super) fn doubt_frameworks(&mut self, def: DefRef) {
        let it = self.query.sources.def(def);
        let may_register = it.flags.has(Flags::TEST) || languages::may_register_itself(self.query, def);
        if may_register
            || self.query.is_loaded_by_convention(def)
            || self.query.is_named_for_framework(def)
            || !self.query.uses_by_frameworks(def).is_empty()
        {
            self.plan.doubt(self.from, it.pos, FRAMEWORK);
        }
    }

    /// The name in text that was not changed, where the old module is named near it.
    pub(super) fn mentions(&mut self, def: DefRef) -> Vec<Leftover> {
        let sources = self.query.sources;
        let module = paths::file_name(paths::module(sources.path(self.from)));
        let mut found = self.query.mentions(def, &Uses::default());
        found.retain(|it| !self.plan.changes(it.path, it.offset as usize));
        let names_module =
            |text: &str| text.contains(module) && (module.contains(['-', '.']) || has_word(text, module));
        let lines = self.query.describe_mentions(&found);
        let mut mentions = Vec::new();
        for (mention, MentionedLine { location, text }) in found.iter().zip(lines) {
            let is_in_importer = mention.may_be_use()
                && sources.id(mention.path).is_some_and(|file| {
                    self.query.specifiers_in(file).iter().any(|(_, specifier)| names_module(specifier))
                        && !sources.facts(file).stars.is_empty()
                });
            let is_spied_on = mention.may_be_use()
                && ["spyOn", "stub", "patch", "getattr", "setattr"].iter().any(|it| text.contains(it));
            let names_both = if module == self.name {
                text.matches(module).count() > 1 || text.contains('/')
            } else {
                names_module(&text)
            };
            if names_both || is_spied_on || is_in_importer {
                mentions.push(Leftover { location, text, reason: MENTION });
            }
        }
        mentions
    }
}
