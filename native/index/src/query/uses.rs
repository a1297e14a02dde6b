//! A use of a symbol, and how one is described. [`super::references`] finds them.

use patchbay_facts::{Expr, Facts, NodeId, Role};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::excerpt::SourceLines;
use super::{Location, Query, Scope};
use crate::sources::{DefRef, FileId, NodeRef};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ReferenceKind {
    Call,
    Read,
    Write,
    Import,
    Reexport,
    Type,
    Extends,
    /// Another declaration of the symbol, such as a prototype.
    Declaration,
}

impl ReferenceKind {
    pub(super) fn of(role: Role) -> Option<Self> {
        Some(match role {
            Role::Call => Self::Call,
            Role::Read => Self::Read,
            Role::Write => Self::Write,
            Role::Import => Self::Import,
            Role::Reexport => Self::Reexport,
            Role::Type => Self::Type,
            Role::Extends => Self::Extends,
            Role::Implicit => return None,
        })
    }

    /// Whether it only passes the name on.
    pub fn is_import(self) -> bool {
        matches!(self, Self::Import | Self::Reexport | Self::Declaration)
    }
}

/// One use, cheap to keep. [`Query::reference`] describes it.
#[derive(Clone, Copy, Debug)]
pub struct Use {
    pub(super) node: NodeRef,
    pub(super) pos: u32,
    pub kind: ReferenceKind,
    /// The overridden or overriding member that the use resolves to, if not the symbol itself.
    pub(super) via: Option<DefRef>,
}

impl Use {
    pub(super) fn place(&self) -> (FileId, u32) {
        (self.node.file, self.pos)
    }
}

/// Direct uses come first, then those through a related member, then imports; tests after other code.
#[derive(Clone, Default)]
pub struct Uses {
    pub resolved: Vec<Use>,
    /// The name is the same, and the receiver is unknown.
    pub possible: Vec<Use>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Reference {
    pub location: Location,
    pub kind: ReferenceKind,
    /// The definition that the use is in; empty at the top of a file.
    pub container: String,
    /// The line, or the whole call, capped.
    pub text: String,
    /// The overridden or overriding member that this use names.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub via: Option<String>,
}

impl<'a> Query<'a> {
    /// A use that another backend found, with what the facts know about that place.
    pub(super) fn use_at(&self, file: FileId, pos: u32) -> Use {
        let node = self.uses_in(file, pos..pos + 1).next().unwrap_or(file.node(NodeId::NONE));
        Use { pos, ..self.use_of(node) }
    }

    pub(super) fn use_of(&self, node: NodeRef) -> Use {
        let it = &self.sources.facts(node.file)[node.id];
        let kind = it.expr.spelling().and_then(|(_, role)| ReferenceKind::of(role));
        Use { node, pos: it.pos, kind: kind.unwrap_or(ReferenceKind::Read), via: None }
    }

    /// Puts them in the order that [`Uses`] promises, each place once.
    pub(super) fn arrange(&self, uses: &mut Uses) {
        for list in [&mut uses.resolved, &mut uses.possible] {
            list.sort_by_key(|it| (it.place(), it.via.is_some(), it.node.id));
            list.dedup_by_key(|it| it.place());
            let mut tests = (None, false);
            list.sort_by_cached_key(|it| {
                if tests.0 != Some(it.node.file) {
                    tests = (Some(it.node.file), self.is_test_file(it.node.file));
                }
                (it.kind.is_import(), it.via.is_some(), tests.1)
            });
        }
        let mut resolved: Vec<_> = uses.resolved.iter().map(Use::place).collect();
        resolved.sort_unstable();
        uses.possible.retain(|it| resolved.binary_search(&it.place()).is_err());
    }

    /// The definition that a use is in.
    pub fn container(&self, found: &Use) -> DefRef {
        self.enclosing(found.node.file, found.pos)
    }

    pub fn path_of(&self, found: &Use) -> &'a str {
        self.sources.path(found.node.file)
    }

    pub fn is_in(&self, found: &Use, scope: &Scope) -> bool {
        scope.contains(self.path_of(found))
    }

    pub fn reference(&self, found: &Use) -> Reference {
        let (file, pos) = found.place();
        let container = self.enclosing(file, pos);
        Reference {
            location: self.location(file, pos),
            kind: found.kind,
            container: if container.id.is_some() && !self.is_hidden(file) {
                self.qualified_name(container)
            } else {
                String::new()
            },
            text: self.use_text(file, pos, found.kind == ReferenceKind::Call),
            via: found.via.map(|def| self.shown_name(def)),
        }
    }

    /// The line of a use, with `radius` lines on each side.
    pub fn lines_around(&self, found: &Use, radius: u32) -> SourceLines<'a> {
        let line = self.sources.text(found.node.file).line_of(found.pos);
        self.lines(found.node.file, line.saturating_sub(radius), line + radius)
    }

    /// What the name hangs on, such as `model._meta.`; empty for a bare name.
    pub fn receiver(&self, found: &Use) -> String {
        let facts = self.sources.facts(found.node.file);
        match facts.expr(found.node.id) {
            Expr::Member { object, .. } if !self.is_hidden(found.node.file) => {
                format!("{}.", spelled_path(facts, object, 2))
            }
            _ => String::new(),
        }
    }
}

/// The last `length` names of an expression such as `a.b().c`.
pub(super) fn spelled_path(facts: &Facts, node: NodeId, length: usize) -> String {
    match facts.expr(node) {
        Expr::Member { name, .. } if length == 1 => facts.text(name).to_owned(),
        Expr::Member { object, name, .. } => {
            format!("{}.{}", spelled_path(facts, object, length - 1), facts.text(name))
        }
        Expr::Name { name, .. } => facts.text(name).to_owned(),
        Expr::This(_) => "this".to_owned(),
        Expr::Super(_) => "super".to_owned(),
        Expr::Call { callee, .. } if facts.expr(callee).spelling().is_some() => {
            format!("{}()", spelled_path(facts, callee, 1))
        }
        Expr::Index { object, key: NodeId::NONE } if facts.expr(object).spelling().is_some() => {
            spelled_path(facts, object, length)
        }
        Expr::Index { object, .. } | Expr::Element { of: object, .. }
            if facts.expr(object).spelling().is_some() =>
        {
            format!("{}[]", spelled_path(facts, object, 1))
        }
        _ => "(…)".to_owned(),
    }
}
