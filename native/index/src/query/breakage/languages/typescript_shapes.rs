//! The members that TypeScript requires of an object literal, of a JSX element and of a class.

use patchbay_facts::{Expr, Flags, Kind, Name, Role};

use super::typescript::{OF_OBJECT, is_named_outright, is_typed};
use super::{is_abstract, is_among};
use crate::query::Query;
use crate::query::breakage::FindingKind;
use crate::query::breakage::faults::Omission;
use crate::resolve::Lineage;
use crate::sources::{DefRef, NodeRef};
use crate::text::has_word;

/// `None` unless the compiler holds the value at `node` to the type that its place expects, as it does not under a
/// cast. It is `true` if that type is written out, and not inferred or chosen among overloads.
pub(super) fn is_checked_place(query: &mut Query, node: NodeRef) -> Option<bool> {
    let sources = query.sources;
    let facts = sources.facts(node.file);
    let parent = sources.parent(node);
    match sources.expr(parent) {
        Expr::Key { .. }
        | Expr::Record { .. }
        | Expr::Collection { .. }
        | Expr::Tuple(_)
        | Expr::Union(_) => {
            // Inside a union, the type of a member depends on which alternative was taken.
            let is_literal = matches!(sources.expr(parent), Expr::Record { .. });
            if is_literal && query.resolver.lineage_expected(parent).is_none() {
                return None;
            }
            is_checked_place(query, parent)
        }
        Expr::Typed { ty, .. } => facts.holding(node.id).iter().any(|&id| facts[id].ty == ty).then_some(true),
        Expr::Returned { function, .. } => facts[function].ty.is_some().then_some(true),
        Expr::Assigned { .. } => Some(false),
        Expr::Call { .. } => {
            let index = sources.operands(parent).iter().position(|&it| it == node)?;
            let Some(callee) = query.resolver.callee_of(parent) else {
                // A component that a library has wrapped.
                let is_element = matches!(sources.expr(node), Expr::Record { ty, .. } if !ty.is_some());
                let is_added = matches!(sources.callee_name(parent), "push" | "unshift" | "add");
                return (is_element || is_added).then_some(false);
            };
            let [overload] = &callee.overloads[..] else { return None };
            let parameter = *overload.parameters.get(index)?;
            let is_generic = sources.def(overload.def).type_parameters.is_some();
            let is_fixed = query.resolver.has_fixed_type(parameter);
            (is_typed(query, overload.def.file) && (is_fixed || !is_generic)).then(|| {
                is_fixed && !is_generic && callee.variable.is_none() && is_named_outright(query, parent)
            })
        }
        _ => None,
    }
}

pub(super) fn missing_properties(query: &mut Query, literal: NodeRef) -> Option<Omission> {
    let sources = query.sources;
    let Expr::Record { ty, .. } = sources.expr(literal) else { return None };
    let is_computed =
        |&entry: &NodeRef| matches!(sources.expr(entry), Expr::Key { role: Role::Implicit, .. });
    let has_unknown_keys = match sources.expr(literal.with(ty)) {
        Expr::Def(object) => {
            sources.facts(literal.file)[object].supertypes.is_some()
                || sources.operands(literal).iter().any(is_computed)
        }
        _ => false,
    };
    if has_unknown_keys || !is_typed(query, literal.file) || query.keys_of(literal).is_none() {
        return None;
    }
    let is_written = is_checked_place(query, literal)?;
    let wanted = query.resolver.lineage_expected(literal)?;
    let mut required = query.resolver.required_members(literal);
    let keys = query.keys_of(literal)?;
    let is_element = !ty.is_some();
    required.retain(|(name, def)| {
        let has_defaults = is_element && sources.text(def.file).as_str().contains("defaultProps");
        // A class's fields do not record whether they are optional.
        let is_of_type = def.file.is_workspace()
            && is_typed(query, def.file)
            && sources.def(sources.owner(*def)).kind != Kind::Class;
        let is_given = keys.contains(&&**name) || is_element && &**name == "children";
        is_of_type && !is_given && !has_defaults && !is_inherited_by_all(name)
    });
    let missing: Vec<_> = required.iter().map(|&(_, def)| def).collect();
    let omission = Omission::of_members(query, FindingKind::MissingField, None, &missing)?;
    let is_declared = |def: &DefRef| {
        wanted.classes.contains(&sources.owner(*def))
            && (sources.def(*def).ty.is_some() || sources.def(*def).flags.has(Flags::SIGNATURE))
    };
    Some(Omission { is_certain: is_written && missing.iter().all(is_declared), ..omission })
}

fn is_inherited_by_all(name: &str) -> bool {
    is_among("constructor toString toLocaleString valueOf hasOwnProperty", name)
}

/// Whether each class among these has its superclass in sight, and no interface that merges with it.
fn are_classes_known(query: &mut Query, lineage: &Lineage) -> bool {
    let sources = query.sources;
    lineage.classes.iter().filter(|&&it| sources.def(it).kind == Kind::Class).all(|&class| {
        let it = sources.def(class);
        let base =
            query.written_bases(class).first().copied().filter(|_| has_word(query.header(class), "extends"));
        let is_read = |lineage: Lineage| lineage.classes.first().is_some_and(|base| base.file.is_workspace());
        let is_named = |base: NodeRef| !sources.last_name(base).is_empty();
        let namesakes = sources.named(sources.language(class.file), query.name(class));
        let is_merged = it.name.is_some()
            && namesakes.into_iter().any(|other| {
                sources.def(other).kind == Kind::Interface
                    && (other.file == class.file || sources.owner(other).id.is_some())
            });
        is_typed(query, class.file)
            && !is_merged
            && base.is_none_or(|base| is_named(base) && is_read(query.resolver.lineage_written(base)))
    })
}

pub(super) fn missing_members(query: &mut Query, class: DefRef) -> Option<Omission> {
    let sources = query.sources;
    if sources.def(class).kind != Kind::Class || is_abstract(query, class) {
        return None;
    }
    let lineage = query.resolver.lineage(class);
    if !are_classes_known(query, &lineage) {
        return None;
    }
    let members =
        lineage.classes.iter().filter(|it| it.file.is_workspace()).flat_map(|&it| sources.members(it));
    let members = members.filter(|&it| {
        let def = sources.def(it);
        matches!(def.kind, Kind::Field | Kind::Method)
            && !def.flags.has(Flags::STATIC)
            && !(def.flags.has(Flags::LOCAL) && query.name(it).starts_with(['_', '[']))
    });
    let (provided, mut missing): (Vec<_>, Vec<_>) = members
        .partition(|&it| sources.def(sources.owner(it)).kind == Kind::Class && !is_abstract(query, it));
    // What a base class implements is that class's duty, so its subclasses are not at fault too.
    let bases = query.written_bases(class);
    let bases = bases.into_iter().map(|base| query.resolver.lineage_written(base).classes);
    let interfaces =
        bases.filter(|lineage| lineage.first().is_some_and(|&it| sources.def(it).kind != Kind::Class));
    let implemented: Vec<_> = interfaces.flatten().collect();
    missing.retain(|&it| {
        sources.def(sources.owner(it)).kind == Kind::Class || implemented.contains(&sources.owner(it))
    });
    let is_optional = |it: DefRef| {
        let after_name = sources
            .text(it.file)
            .slice(sources.def(it).pos + query.name(it).len() as u32, sources.def(it).end);
        sources.def(it).flags.has(Flags::OPTIONAL) || after_name.starts_with('?')
    };
    let mut seen: Vec<_> = provided.iter().map(|&it| query.name(it)).collect();
    missing.retain(|&it| {
        let is_first = !seen.contains(&query.name(it));
        seen.push(query.name(it));
        is_first && !is_optional(it) && !is_inherited_by_all(query.name(it))
    });
    Omission::of_members(query, FindingKind::MissingMethod, Some(class), &missing)
}

pub(super) fn overrides_nothing(query: &mut Query, method: DefRef) -> bool {
    let sources = query.sources;
    let name = query.name(method);
    if !has_word(sources.text_before_name(method), "override") || is_among(OF_OBJECT, name) {
        return false;
    }
    let lineage = query.resolver.lineage(query.owner(method));
    let has =
        |&base: &DefRef| sources.bound(base.file, sources.def(base).body, Name::new(name)).next().is_some();
    !lineage.classes.iter().skip(1).any(has) && are_classes_known(query, &lineage)
}
