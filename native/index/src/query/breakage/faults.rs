//! What seems to be wrong at one place, in one state of the workspace.

use patchbay_facts::{Expr, Kind, Name, Namespaces, Role};

use super::FindingKind;
use super::arguments::WrongArguments;
use super::languages::Rules;
use super::places::Site;
use crate::query::Query;
use crate::resolve::{Absence, Holder};
use crate::sources::{DefRef, NodeRef};

pub(super) enum Fault {
    UnboundName,
    MissingModule,
    MissingMember(Absence),
    NotVisible(DefRef),
    WrongArguments(WrongArguments),
    Omission(Omission),
    OverridesNothing,
}

/// Members that a literal or a type must have, and has not.
pub(super) struct Omission {
    pub kind: FindingKind,
    /// The type that lacks them, unless it is a literal's.
    pub of: Option<DefRef>,
    /// What requires them, as a message names it.
    pub required_by: String,
    /// Each with its declaration, unless that is a library's.
    pub missing: Vec<(String, Option<DefRef>)>,
    /// It is a fault even in new code. Else it is one only where the same code was sound before.
    pub is_certain: bool,
}

impl Omission {
    pub fn of_members(
        query: &Query,
        kind: FindingKind,
        of: Option<DefRef>,
        missing: &[DefRef],
    ) -> Option<Self> {
        let owners = query.owners_of(missing.first()?.file, query.sources.def(missing[0]).scope);
        let named = owners.into_iter().map(|owner| query.name(owner)).find(|name| !name.is_empty());
        Some(Self {
            kind,
            of,
            required_by: named.unwrap_or_default().to_owned(),
            missing: missing.iter().map(|&def| (query.name(def).to_owned(), Some(def))).collect(),
            is_certain: true,
        })
    }
}

impl Fault {
    pub fn kind(&self) -> FindingKind {
        match self {
            Self::UnboundName => FindingKind::UndefinedName,
            Self::MissingModule => FindingKind::MissingModule,
            Self::MissingMember(_) => FindingKind::MissingMember,
            Self::NotVisible(_) => FindingKind::NotVisible,
            Self::WrongArguments(_) => FindingKind::WrongArguments,
            Self::Omission(omission) => omission.kind,
            Self::OverridesNothing => FindingKind::OverridesNothing,
        }
    }

    /// Drops from this fault what `old` had already. Returns whether anything is left.
    pub fn exceeds(&mut self, old: &Self) -> bool {
        match (self, old) {
            (Self::Omission(new), Self::Omission(old)) => {
                new.missing.retain(|(name, _)| old.missing.iter().all(|(other, _)| other != name));
                !new.missing.is_empty()
            }
            (new, old) => new.kind() != old.kind(),
        }
    }

    pub fn is_certain(&self) -> bool {
        match self {
            Self::WrongArguments(wrong) => wrong.is_certain,
            Self::Omission(omission) => omission.is_certain,
            _ => true,
        }
    }

    /// Whether an untouched line must have a changed declaration to blame.
    pub fn needs_cause(&self) -> bool {
        matches!(self, Self::WrongArguments(_) | Self::Omission(_)) && !self.is_certain()
    }

    /// The declarations that the place does not agree with.
    pub fn declarations(&self) -> Vec<DefRef> {
        match self {
            Self::NotVisible(def) => vec![*def],
            Self::WrongArguments(wrong) => wrong.declarations.clone(),
            Self::Omission(omission) => {
                omission.missing.iter().filter_map(|&(_, def)| def).chain(omission.of).collect()
            }
            _ => Vec::new(),
        }
    }
}

impl Query<'_> {
    pub(super) fn fault_at(&mut self, site: Site, rules: &Rules) -> Option<Fault> {
        let Site::Node(node) = site else {
            if let Site::Def(def) = site
                && self.sources.def(def).kind.is_callable()
            {
                return (rules.overrides_nothing)(self, def).then_some(Fault::OverridesNothing);
            }
            return (rules.omission)(self, site).map(Fault::Omission);
        };
        match self.sources.expr(node) {
            Expr::Module(_) => {
                let is_found =
                    self.resolver.resolve(node).has_defs() || self.resolver.holder_at(node).is_some();
                (!is_found).then_some(Fault::MissingModule)
            }
            Expr::Call { .. } => {
                let wrong = self.wrong_arguments(node, rules).map(Fault::WrongArguments);
                wrong.or_else(|| (rules.omission)(self, site).map(Fault::Omission))
            }
            Expr::Record { .. } => (rules.omission)(self, site).map(Fault::Omission),
            Expr::Name { role: Role::Implicit, .. }
            | Expr::Member { role: Role::Implicit, .. }
            | Expr::Key { role: Role::Implicit, .. } => None,
            Expr::Name { .. } if self.resolver.is_unbound(node) && !self.is_built_in(node, rules) => {
                Some(Fault::UnboundName)
            }
            Expr::Name { .. } => self.invisible(node, rules),
            Expr::Member { .. } | Expr::Key { .. } => match self.resolver.absence(node) {
                Some(absence) => Some(Fault::MissingMember(absence)),
                None => (rules.other_absence)(self, node)
                    .map(Fault::MissingMember)
                    .or_else(|| self.invisible(node, rules)),
            },
            _ => None,
        }
    }

    fn is_built_in(&self, node: NodeRef, rules: &Rules) -> bool {
        let is_macro = matches!(self.sources.expr(node), Expr::Name { namespaces: Namespaces::MACRO, .. });
        !is_macro && (rules.is_global)(self.sources.last_name(node))
    }

    fn invisible(&mut self, node: NodeRef, rules: &Rules) -> Option<Fault> {
        let is_hidden = rules.is_hidden?;
        let sources = self.sources;
        let name = Name::new(sources.last_name(node));
        // Of `module.name`, what counts is the module's own binding, which may be an import of something public.
        let mut bindings: Vec<_> =
            match sources.qualifier(node).and_then(|object| self.resolver.holder_at(object)) {
                Some(Holder::Module(file, scope)) => sources.bound(file, scope, name).collect(),
                _ => Vec::new(),
            };
        bindings.retain(|&def| sources.def(def).kind != Kind::Impl);
        if bindings.is_empty() {
            // A name that its own file imports is judged at the import.
            if sources.qualifier(node).is_none()
                && sources.named_in(node.file, name).any(|it| sources.def(it).kind == Kind::Import)
            {
                return None;
            }
            bindings = self.resolver.resolve(node).defs().collect();
        }
        let are_hidden = bindings
            .iter()
            .all(|&def| def.id.is_some() && def.file.is_workspace() && is_hidden(self, def, node));
        bindings.first().copied().filter(|_| are_hidden).map(Fault::NotVisible)
    }
}
