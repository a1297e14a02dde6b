//! Widens the visibility of what a move would put out of a user's reach.

use patchbay_facts::{Expr, Flags, Kind, Name, Role, ScopeKind};

use crate::query::Query;
use crate::query::moves::plan::Plan;
use crate::resolve::Holder;
use crate::sources::{DefRef, FileId, NodeRef};

impl Query<'_> {
    /// Makes `def` visible in the module `user`, if it would not be from `home`, the module that it will be in.
    pub(super) fn widen(&self, plan: &mut Plan, def: DefRef, home: &[&str], user: &[&str]) {
        let sources = self.sources;
        let it = sources.def(def);
        let owner = sources.def(sources.owner(def));
        let is_declared =
            matches!(sources.facts(def.file)[it.scope].kind, ScopeKind::Module | ScopeKind::Members);
        let inherits = matches!(owner.kind, Kind::Interface | Kind::Enum | Kind::Variant)
            || owner.kind == Kind::Impl && owner.supertypes.is_some();
        let has_visibility = !matches!(
            it.kind,
            Kind::Impl | Kind::Macro | Kind::Parameter | Kind::TypeParameter | Kind::Variant | Kind::Import
        );
        if !def.id.is_some() || !is_declared || inherits || !has_visibility || it.flags.has(Flags::LOCAL) {
            return;
        }
        let text = sources.text(def.file).as_str();
        let pos = it.pos as usize;
        let start = text[..pos].rfind(['\n', '{', ',', ']']).map_or(0, |at| at + 1);
        let start = text.len() - text[start..].trim_start().len();
        widen_at(plan, def.file, start, home, user);
    }

    /// The same for each field of a tuple struct, which has no name to be found by.
    pub(super) fn widen_fields(&self, plan: &mut Plan, tuple: DefRef, home: &[&str], user: &[&str]) {
        let it = self.sources.def(tuple);
        let text = self.sources.text(tuple.file).slice(it.pos, it.end);
        let mut depth = 0;
        let mut is_inside = false;
        for (at, letter) in text.char_indices() {
            let starts_field = letter == '(' && depth == 0 || letter == ',' && depth == 1 && is_inside;
            is_inside |= starts_field;
            match letter {
                '(' | '<' | '[' => depth += 1,
                '>' if text[..at].ends_with('-') => {}
                ')' | '>' | ']' => depth -= 1,
                _ => {}
            }
            if letter == '{' || is_inside && depth == 0 {
                return;
            }
            let lines = text[at + letter.len_utf8()..].split_inclusive('\n');
            let comments: usize = lines
                .take_while(|line| line.trim().is_empty() || line.trim_start().starts_with(['/', '#']))
                .map(str::len)
                .sum();
            let field = text[at + letter.len_utf8() + comments..].trim_start();
            if starts_field && !field.starts_with(')') {
                widen_at(plan, tuple.file, it.end as usize - field.len(), home, user);
            }
        }
    }

    /// The tuple struct that the node builds, matches, or takes a field of.
    pub(super) fn tuple_opened_by(&mut self, node: NodeRef) -> Option<DefRef> {
        let text = self.sources.text(node.file).as_str();
        let after = &text[self.word_range(node).map_or(0, |it| it.end)..];
        let def = match self.sources.expr(node) {
            Expr::Element { of, .. } => self.class_at(node.with(of))?,
            _ if self.word_range(node).is_none() => return None,
            _ if after.starts_with(['(', ')', ',']) => self.target_of(node).filter(|_| {
                after.starts_with('(')
                    || matches!(self.sources.expr(node), Expr::Name { role: Role::Read, .. })
            })?,
            _ => return None,
        };
        Some(def).filter(|&def| def.file.is_workspace() && self.sources.def(def).kind == Kind::Struct)
    }

    fn class_at(&mut self, value: NodeRef) -> Option<DefRef> {
        let Holder::Type(lineage) = self.resolver.holder_at(value)? else { return None };
        lineage.classes.first().copied()
    }

    /// Makes each module on the way to the one with `pos` of `file` visible in `user`.
    pub(super) fn widen_path(&mut self, plan: &mut Plan, file: FileId, pos: u32, user: &[&str]) {
        let modules = self.modules_around(file, pos);
        let path = self.module_path_at(file, pos);
        for (depth, &module) in modules.iter().enumerate() {
            self.widen(plan, module, &path[..depth], user);
        }
    }

    /// What must be visible for the code at a node.
    pub(super) fn reached_by(&mut self, node: NodeRef) -> Vec<DefRef> {
        let sources = self.sources;
        let Some(def) = sources
            .expr(node)
            .spelling()
            .and_then(|_| self.target_of(node))
            .filter(|def| def.file.is_workspace())
        else {
            return Vec::new();
        };
        // The types in its signature must be as visible as it is, if a caller gets values of them.
        let it = sources.def(def);
        let signature = it.pos..if it.kind.is_callable() {
            it.header_end
        } else if it.kind == Kind::Field {
            it.end
        } else {
            it.pos
        };
        let types: Vec<_> = self
            .nodes_of(def.file)
            .filter(|&it| signature.contains(&self.pos(it)) && matches!(sources.expr(it), Expr::Name { .. }))
            .collect();
        let types: Vec<_> =
            types.into_iter().filter_map(|it| self.target_of(it)).filter(|it| it.file == def.file).collect();
        // Each platform may have its own.
        let variants = sources
            .bound(def.file, it.scope, Name::new(self.name(def)))
            .filter(|&other| sources.def(other).kind == it.kind);
        variants.chain(types).collect()
    }
}

/// For the declaration that starts at `start`.
fn widen_at(plan: &mut Plan, file: FileId, start: usize, home: &[&str], user: &[&str]) {
    let draft = plan.draft(file);
    let text = &draft.text[start..];
    if text.starts_with("pub(super) ") && !user.starts_with(&home[..home.len().saturating_sub(1)]) {
        draft.replace(start..start + "pub(super)".len(), "pub(crate)");
    } else if !text.starts_with("pub ") && !text.starts_with("pub(") && !user.starts_with(home) {
        draft.insert(start, "pub(crate) ");
    }
}
