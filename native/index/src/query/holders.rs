//! Ways to a symbol that never name it.
//!
//! `Object.values(routes)` reads every member of `routes`, `asdict(order)` every field of its class, and a
//! framework that is given a class calls what methods it likes. So whoever uses a symbol's **holder**, the
//! class, object or module around it, may be affected when the symbol changes.

use std::rc::Rc;

use patchbay_facts::{DefId, Flags, Kind};

use super::{Mention, Query, Uses, Visibility};
use crate::sources::{DefRef, FileId, Sources};
use crate::text::first_word;

impl Query<'_> {
    /// What must also count as changed when `def` does. `has_users` says whether any code names it.
    pub(super) fn holder_of(&mut self, def: DefRef, has_users: bool) -> Option<DefRef> {
        if !def.id.is_some() || self.is_test(def) {
            return None;
        }
        let it = self.sources.def(def);
        let owner = self.sources.owner(def);
        if !owner.id.is_some() {
            let is_picked = self.picks_globals_by_name(def.file)
                || self.visibility(def) == Visibility::Public && self.is_module_escaping(def.file);
            return (is_picked || self.runs_at_import(def)).then(|| def.file.def(DefId::NONE));
        }
        if !self.is_member(def) {
            return None;
        }
        let holder = self.class_of(def).unwrap_or(owner);
        let is_held = !it.kind.is_callable()
            || self.sources.def(owner).kind == Kind::Object
            || it.flags.has(Flags::CONSTRUCTOR)
            || !has_users && self.has_duck_typing(def) && !it.flags.has(Flags::PRIVATE)
            || self.is_picked_by_computed_name(def);
        is_held.then_some(holder)
    }

    /// Whether any object with the right method will do, so that a library can call one that it never declared.
    pub(super) fn has_duck_typing(&self, def: DefRef) -> bool {
        self.rules(def.file).has_duck_typing
    }

    /// Whether it is a variable whose value comes from a call, which may do more than give a value.
    fn runs_at_import(&self, def: DefRef) -> bool {
        matches!(self.sources.def(def).kind, Kind::Variable | Kind::Constant)
            && self.rules(def.file).initializers_run_at_import
            && self.whole_text(def).contains('(')
    }

    /// As in `globals()[name]`.
    pub(super) fn picks_globals_by_name(&self, file: FileId) -> bool {
        let is_there = |pick: &&str| self.sources.text(file).as_str().contains(pick);
        self.once(("picks globals", file), || self.rules(file).picks_of_globals.iter().any(is_there))
    }

    /// Whether its class, or a base of that, picks members as `getattr(self, "visit_" + kind)` and `this[name]` do.
    pub(super) fn is_picked_by_computed_name(&mut self, member: DefRef) -> bool {
        let openings = self.rules(member.file).picks_of_members;
        if openings.is_empty() {
            return false;
        }
        let Some(class) = self.class_of(member) else { return false };
        let name = self.name(member);
        let question = ("picked starts", class);
        let starts: Rc<[String]> = self.known(question).unwrap_or_else(|| {
            let family = [self.ancestors(class), vec![class]].concat();
            let texts =
                family.iter().filter(|class| class.file.is_workspace()).map(|&class| self.whole_text(class));
            let picks =
                texts.flat_map(|text| openings.iter().flat_map(|opening| text.split(opening).skip(1)));
            self.once(question, || picks.filter_map(computed_start).map(str::to_owned).collect())
        });
        starts.iter().any(|start| name.starts_with(start))
    }

    /// Whether a string names the class or a subclass, as settings do that hand a class to a framework.
    pub(super) fn is_named_in_string(&mut self, class: DefRef) -> bool {
        if !self.has_duck_typing(class) {
            return false;
        }
        let sources = self.sources;
        let question = ("named in a string", class);
        self.known(question).unwrap_or_else(|| {
            let mut family = self.subtypes(class);
            family.insert(class);
            let is_named = family.into_iter().any(|class| {
                self.any_mention(class, &Uses::default(), |it| {
                    it.may_be_use() && is_in_dotted_path(sources, &it)
                })
            });
            self.once(question, || is_named)
        })
    }

    /// Whether a library may call or read any member of the class.
    pub(super) fn is_given_to_library(&mut self, class: DefRef) -> bool {
        let members: Vec<_> = self.sources.members(class).collect();
        self.sources.def(class).flags.has(Flags::DECORATED)
            || members.into_iter().any(|member| self.resolver.may_override_library(member))
            || self.is_named_in_string(class)
    }
}

/// As in `"accounts.backends.Backend"` or `"app.main:Worker"`, unlike a type in quotes.
fn is_in_dotted_path(sources: &Sources, mention: &Mention) -> bool {
    match sources.id(mention.path) {
        Some(file) => sources.text(file).as_str()[..mention.offset as usize].ends_with(['.', ':']),
        None => true,
    }
}

/// What every name starts with that the expression at the start of `code` may give. `None` if it computes no name:
/// plain text is a mention.
fn computed_start(code: &str) -> Option<&str> {
    let code = code.trim_start();
    let Some(text) = code.strip_prefix('f').unwrap_or(code).strip_prefix(['"', '\'', '`']) else {
        return (!code.starts_with("Symbol.")).then_some("");
    };
    let (start, rest) = text.split_at(first_word(text).len());
    let is_plain =
        rest.strip_prefix(['"', '\'', '`']).is_some_and(|it| it.trim_start().starts_with([',', ')', ']']));
    (!is_plain).then_some(start)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_computed_name_keeps_its_written_start() {
        let may_compute =
            |code, name: &str| computed_start(code).is_some_and(|start| name.starts_with(start));
        for code in
            [" name)", r#" "visit_" + kind)"#, r#" f"visit_{kind}")"#, "`visit_${kind}`]", " '%s_num' % it)"]
        {
            assert!(may_compute(code, "visit_num"), "{code}");
        }
        for code in [r#" "on_" + kind)"#, r#" "visit", None)"#, "Symbol.iterator]"] {
            assert!(!may_compute(code, "visit_num"), "{code}");
        }
    }
}
