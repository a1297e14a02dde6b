//! What a rename cannot decide: code that may depend on the name, and words that may refer to it.

use std::{collections::BTreeMap, rc::Rc};

use patchbay_facts::{Expr, Flags, Kind};
use rustc_hash::FxHashSet;

use super::Leftover;
use super::family::{Family, Place};
use crate::query::languages::{StructuralTyping, rules};
use crate::query::{Mention, MentionedLine, Query, Use};
use crate::resolve::Target;
use crate::sources::DefRef;
use crate::text::is_word_character;

const UNKNOWN_RECEIVER: &str = "the receiver's type is unknown";
const DERIVED: &str = "this name is derived from the old one";
const COMPUTED: &str = "the old name may be put together here";
const SAME_SHAPE: &str = "a type of the same shape may be used in its place";
const LIBRARY: &str = "a library may call it by its old name";
const CONDITIONAL: &str = "only some builds define it, and in the others the old name may be a library's";
const CONVENTION: &str = "a framework may find it, or its file, route, view or table, by the old name";
const KEY: &str = "a string may be used as its key";
const KEYWORD: &str = "a library may take this keyword for its name, as in a query";
const ALTERNATIVE: &str = "this binds the same name in the same scope";
const FIXTURE: &str = "a framework fills this parameter by the function's name";
const STORED: &str = "its name may be a key in serialized data";
const NOT_INDEXED: &str = "this file is not indexed";
const MENTION: &str = "the old name is in a string, a comment or markup";
const OTHER_TEXT: &str = "the old name is in a file that is not parsed";

impl Query<'_> {
    /// The possible uses, and the mentions.
    pub(super) fn leftovers(&mut self, def: DefRef, family: &Family) -> (Vec<Leftover>, Vec<Leftover>) {
        let mut doubts: BTreeMap<Place, &'static str> = BTreeMap::new();
        let members: Vec<_> = family.defs.iter().copied().filter(|&def| self.is_member(def)).collect();
        for &def in &family.defs {
            doubts.extend(self.uses(def).possible.iter().map(|it| (it.place(), UNKNOWN_RECEIVER)));
        }
        doubts.extend(self.uses_by_frameworks(def).iter().map(|it| (it.place(), FIXTURE)));
        doubts.extend(self.unplaced_keywords(family).into_iter().map(|place| (place, UNKNOWN_RECEIVER)));
        doubts.retain(|&(file, pos), _| {
            self.spelled_at(file, pos, family.name)
                .is_some_and(|pos| !family.sites.contains_key(&(file, pos)))
        });
        for &def in &family.defs {
            let computed = (self.rules(def.file).computed_uses)(self, def);
            doubts.extend(computed.into_iter().map(|place| (place, COMPUTED)));
            let spellings = (self.rules(def.file).other_spellings)(self, def);
            let uses = self.uses(def);
            for (file, pos) in uses.resolved.iter().chain(&uses.possible).map(Use::place) {
                if !family.sites.contains_key(&(file, pos))
                    && spellings.iter().any(|it| self.spelled_at(file, pos, it).is_some())
                {
                    doubts.entry((file, pos)).or_insert(DERIVED);
                }
            }
        }
        let sources = self.sources;
        let place = |def: DefRef| (def.file, sources.def(def).pos);
        for other in sources.named(family.language, family.name) {
            let it = sources.def(other);
            let is_beside = |def: &DefRef| {
                def.file == other.file
                    && sources.def(*def).scope == it.scope
                    && sources.def(*def).namespaces.intersects(it.namespaces)
            };
            if family.sites.contains_key(&place(other)) {
                continue;
            }
            if it.kind == Kind::Import && family.defs.iter().any(is_beside) {
                doubts.insert(place(other), ALTERNATIVE);
            }
            if self.is_member(other) && members.iter().any(|&def| self.may_stand_in(def, other)) {
                doubts.entry(place(other)).or_insert(SAME_SHAPE);
            }
        }
        if let Some(&def) = members.iter().find(|&&def| self.may_serve_library(def, family)) {
            doubts.insert(place(def), LIBRARY);
        }
        if (self.rules(def.file).rename.may_hide_library_name)(self, def) {
            doubts.insert(place(def), CONDITIONAL);
        }
        if let Some(&def) = family.defs.iter().find(|&&def| self.is_named_for_framework(def)) {
            doubts.insert(place(def), CONVENTION);
        }
        doubts
            .extend(members.iter().filter(|&&def| self.is_serialized(def)).map(|&def| (place(def), STORED)));
        let [likely, mentions] = self.mentioned(def, family, &doubts);
        let describe = |((file, pos), reason)| self.leftover(file, pos, reason);
        let mut doubts: Vec<_> = doubts.into_iter().collect();
        doubts.sort_by_key(|&(_, reason)| reason);
        // Code comes before strings, which are many and seldom matter.
        (doubts.into_iter().map(describe).chain(likely).collect(), mentions)
    }

    /// Keyword arguments that fill no known parameter, and may be handed on to one that is renamed.
    fn unplaced_keywords(&mut self, family: &Family) -> Vec<Place> {
        let sources = self.sources;
        let parameters = family.defs.iter().filter(|&&def| sources.def(def).kind == Kind::Parameter);
        let owners = parameters.map(|&def| sources.owner(def));
        let functions: Vec<_> = owners
            .map(|it| self.name(if self.is_constructor(it) { sources.owner(it) } else { it }))
            .collect();
        let mut places = Vec::new();
        for &(file, pos) in family.code.iter().filter(|_| !functions.is_empty()) {
            let Some(key) =
                self.uses_in(file, pos..pos + 1).find(|&it| matches!(sources.expr(it), Expr::Key { .. }))
            else {
                continue;
            };
            let call = sources.parent(key);
            let Some(callee) = sources.callee(call) else { continue };
            // The function is called, or is given to something like `partial`.
            let names_function = sources
                .operands(call)
                .into_iter()
                .chain([callee])
                .any(|it| functions.contains(&sources.last_name(it)));
            let is_own = self.resolver.resolve(callee).defs().any(|def| def.file.is_workspace());
            if (names_function || is_own)
                && self.resolver.parameter_named_by(key).is_none()
                && !self.resolver.resolve(key).has_defs()
            {
                places.push((file, pos));
            }
        }
        places
    }

    /// Where types fit by their shape, one whose members another has may take its values.
    fn may_stand_in(&mut self, def: DefRef, other: DefRef) -> bool {
        let sources = self.sources;
        let language = self.sources.language(def.file);
        let are_literals = [def, other].iter().all(|&it| sources.def(sources.owner(it)).node.is_some());
        let fields = |def: DefRef| sources.members(sources.owner(def)).map(|it| self.name(it));
        match rules(language).rename.structural_typing {
            StructuralTyping::None => false,
            // Structs with the same fields can be converted to each other.
            StructuralTyping::Interfaces => {
                sources.def(def).kind == Kind::Field && fields(def).eq(fields(other))
            }
            StructuralTyping::All => {
                (!are_literals || def.file == other.file) && (self.fits(def, other) || self.fits(other, def))
            }
        }
    }

    fn is_serialized(&self, def: DefRef) -> bool {
        matches!(self.sources.def(def).kind, Kind::Field | Kind::Variant)
            && (self.rules(def.file).rename.is_serialized)(self, def)
    }

    fn may_serve_library(&mut self, def: DefRef, family: &Family) -> bool {
        !self.sources.def(def).flags.has(Flags::PRIVATE)
            && (self.rules(def.file).rename.may_serve_library)(self, def, family)
    }

    /// Whether a library is given an object with the member, or declares it, or calls it by its name.
    pub(in crate::query) fn is_given_or_overrides(&mut self, member: DefRef, family: &Family) -> bool {
        family.given_away.contains(&member)
            || self.is_used_unseen(member)
            || self.resolver.may_override_library(member)
    }

    /// Whether the workspace uses a library's member of this name.
    pub(in crate::query) fn is_library_member(&mut self, family: &Family) -> bool {
        family.code.iter().any(|&(file, pos)| {
            let nodes: Vec<_> = self.uses_in(file, pos..pos + 1).collect();
            nodes.into_iter().any(|node| {
                matches!(self.sources.facts(file).expr(node.id), Expr::Member { .. })
                    && !self.is_on_unknown_import(node)
                    && self.resolver.resolve(node).targets.iter().any(|it| matches!(it, Target::Other(_)))
            })
        })
    }

    /// Why a mention may be a use that the rename breaks, if there is more reason than its spelling.
    fn doubt_about(&self, mention: &Mention, family: &Family, has_members: bool) -> Option<&'static str> {
        let dialect = crate::paths::dialect(mention.path)?;
        if dialect.language().family() != family.language.family() {
            return None;
        }
        let Some(file) = self.sources.id(mention.path) else { return Some(NOT_INDEXED) };
        let (before, rest) = self.sources.text(file).as_str().split_at(mention.offset as usize);
        let after = rest.strip_prefix(family.name)?;
        let is_quoted = ['"', '\''].iter().any(|&quote| before.ends_with(quote) && after.starts_with(quote));
        (is_quoted && has_members).then_some(KEY)
    }

    /// As in `filter(name=…)` or `filter(author__name__gt=…)`.
    fn is_in_keyword(&self, mention: &Mention) -> bool {
        let Some(file) = self.sources.id(mention.path) else { return false };
        let (before, rest) = self.sources.text(file).as_str().split_at(mention.offset as usize);
        let start = before.trim_end_matches(is_word_character).len() as u32;
        let keys: Rc<FxHashSet<u32>> = self.once(("keys", file), || {
            let nodes = self.sources.facts(file).nodes.iter();
            Rc::new(nodes.filter(|node| matches!(node.expr, Expr::Key { .. })).map(|node| node.pos).collect())
        });
        rest.trim_start_matches(is_word_character).starts_with('=') && keys.contains(&start)
    }

    /// The mentions that are likely to be uses, and the others.
    fn mentioned(
        &mut self,
        def: DefRef,
        family: &Family,
        doubts: &BTreeMap<Place, &str>,
    ) -> [Vec<Leftover>; 2] {
        let is_listed =
            |file, offset| family.sites.contains_key(&(file, offset)) || doubts.contains_key(&(file, offset));
        let mentions = self.mentions_of(&self.subject(def), is_listed);
        let has_members = family.defs.iter().any(|&def| self.is_member(def));
        let [mut likely, mut others] = [Vec::new(), Vec::new()];
        for (mention, MentionedLine { location, text }) in
            mentions.iter().zip(self.describe_mentions(&mentions))
        {
            match self.doubt_about(mention, family, has_members) {
                Some(reason) => likely.push(Leftover { location, text, reason }),
                None if has_members && self.is_in_keyword(mention) => {
                    others.push(Leftover { location, text, reason: KEYWORD })
                }
                None if self.is_indexed(mention.path) => {
                    others.push(Leftover { location, text, reason: MENTION })
                }
                None => others.push(Leftover { location, text, reason: OTHER_TEXT }),
            }
        }
        likely.sort_by_key(|leftover| leftover.reason == KEY);
        others.sort_by_key(|leftover| (leftover.reason != KEYWORD, leftover.reason == MENTION));
        [likely, others]
    }
}
