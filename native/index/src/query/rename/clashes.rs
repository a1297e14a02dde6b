//! Finds out whether a new name is taken, or would change what any name means.

use patchbay_facts::{Dialect, Expr, Flags, Kind, Language, Name, Role, ScopeId, Spaces};

use super::family::{Family, Sides};
use super::{Draft, RenameError};
use crate::query::Query;
use crate::sources::{DefRef, FileId};

/// A place in the renamed text, and what is wrong there.
type Fault = (FileId, u32, String);

impl Query<'_> {
    /// Looks for declarations of `new_name` that cannot stand beside the renamed ones.
    pub(super) fn find_clash(&mut self, family: &Family, new_name: &str) -> Result<(), RenameError> {
        let sources = self.sources;
        let is_renamed = |def: &DefRef| match family.sites.get(&(def.file, sources.def(*def).pos)) {
            Some(Sides::Whole) => true,
            Some(_) => family.defs.contains(&sources.primary(*def)),
            None => false,
        };
        let renamed: Vec<_> =
            sources.named(family.language, Name::new(family.name)).filter(is_renamed).collect();
        for other in sources.named(family.language, Name::new(new_name)) {
            if renamed.iter().any(|&def| self.would_collide(def, other)) {
                let location = self.location(other.file, sources.def(other).pos);
                let problem = format!("`{}` is declared already", self.qualified_name(other));
                return Err(RenameError::Clash { location, problem });
            }
        }
        let strayed = family
            .sites
            .keys()
            .find_map(|&(file, pos)| Some((file, pos, self.loses_meaning(family, file, pos, new_name)?)));
        strayed.map_or(Ok(()), |(file, pos, why)| {
            Err(RenameError::Clash {
                location: self.location(file, pos),
                problem: format!("`{new_name}` {why}"),
            })
        })
    }

    /// Some languages read more from a name than which symbol it is.
    fn loses_meaning(&self, family: &Family, file: FileId, pos: u32, new_name: &str) -> Option<&'static str> {
        let (sources, def) = (self.sources, *family.defs.first()?);
        let is_small = !new_name.starts_with(char::is_uppercase);
        match sources.file(file).dialect {
            Dialect::Go if is_small && sources.folder(file) != sources.folder(def.file) => {
                Some("would not be exported, and another package uses it")
            }
            Dialect::Tsx | Dialect::JavaScript
                if new_name.starts_with(char::is_lowercase)
                    && family.name.starts_with(char::is_uppercase) =>
            {
                let is_tag = sources.text(file).line_before(pos).ends_with('<')
                    && sources.def(def).spaces.meets(Spaces::VALUE);
                is_tag.then_some("would be taken for an HTML tag here")
            }
            Dialect::Python
                if new_name.starts_with("__") && !new_name.ends_with("__") && self.is_member(def) =>
            {
                let class = sources.def(sources.owner(def));
                (file != def.file || !(class.start..class.end).contains(&pos))
                    .then_some("would be private to its class, and this is outside it")
            }
            _ => None,
        }
    }

    fn would_collide(&mut self, def: DefRef, other: DefRef) -> bool {
        let (sources, language) = (self.sources, self.sources.language(def.file));
        let (it, taken) = (sources.def(def), sources.def(other));
        let parameters = |def: DefRef| sources.facts(def.file).defs_in(sources.def(def).parameters).len();
        let can_coexist = match language {
            _ if [it.kind, taken.kind].contains(&Kind::Impl) || !it.spaces.meets(taken.spaces) => true,
            Language::TypeScript => it.flags.has(Flags::STATIC) != taken.flags.has(Flags::STATIC),
            Language::Java => it.kind == Kind::Method && parameters(def) != parameters(other),
            _ => false,
        };
        if can_coexist {
            return false;
        }
        if def.file == other.file && it.scope == taken.scope {
            return true;
        }
        if it.scope == ScopeId::TOP && taken.scope == ScopeId::TOP {
            let shares_package = match language {
                Language::Go => true,
                Language::Java => ![it.kind, taken.kind].contains(&Kind::Import),
                _ => false,
            };
            return shares_package && sources.folder(def.file) == sources.folder(other.file);
        }
        let classes =
            [def, other].map(|def| self.is_member(def).then(|| self.resolver.owner_class(def)).flatten());
        let [Some(mine), Some(theirs)] = classes else { return false };
        if mine == theirs || self.ancestors(mine).contains(&theirs) {
            return true;
        }
        // An heir of both would have one of the two hidden.
        self.descendants(vec![mine])
            .into_iter()
            .any(|heir| heir == theirs || self.ancestors(heir).contains(&theirs))
    }

    /// In the renamed sources, each use of the new name must mean the symbol just if it was renamed.
    pub(super) fn check_renamed(&mut self, draft: &Draft) -> Result<(), Fault> {
        let (sources, name) = (self.sources, &draft.new_name);
        for (&file, &before) in &draft.errors {
            if let Some(error) = sources.facts(file).errors.get(before) {
                return Err((file, error.pos, format!("with `{name}` it does not parse: {}", error.message)));
            }
        }
        let is_new = |this: &Self, file: FileId, pos: u32| {
            let mut moves = draft.moves.get(&file).into_iter().flatten();
            !file.is_prelude()
                && this.spelled_at(file, pos, name).is_some_and(|pos| moves.any(|it| it.to == pos))
        };
        for file in sources.ids_in(draft.language) {
            let facts = sources.facts(file);
            for (id, role) in facts.sym(Name::new(name)).into_iter().flat_map(|sym| facts.spellings(sym)) {
                let (pos, meaning) = (facts[id].pos, self.resolver.resolve(file.node(id)));
                if role == Role::Implicit || !meaning.has_defs() || meaning.undecided {
                    continue;
                }
                let means_symbol = meaning.defs().any(|def| is_new(self, def.file, sources.def(def).pos));
                let problem = match (is_new(self, file, pos), means_symbol) {
                    (true, false) if !matches!(facts.expr(id), Expr::Key { .. }) => {
                        format!("this use would mean another `{name}`")
                    }
                    (false, true) => format!("this `{name}` would come to mean the renamed symbol"),
                    _ => continue,
                };
                return Err((file, pos, problem));
            }
        }
        Ok(())
    }
}
