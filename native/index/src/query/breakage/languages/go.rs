//! Go, in which all that a package or a type has is written out.

use patchbay_facts::{Expr, Kind, Name, ScopeId};

use super::{Lack, Past, Rules, Unbound, is_among};
use crate::paths;
use crate::query::Query;
use crate::query::breakage::FindingKind;
use crate::query::breakage::arguments::Signatures;
use crate::query::breakage::faults::Omission;
use crate::query::breakage::places::Site;
use crate::resolve::{Callee, Holder};
use crate::sources::{FileId, NodeRef};

const UNIVERSE: &str = "any bool byte comparable complex64 complex128 error float32 float64 int int8 int16 int32 int64 \
    rune string uint uint8 uint16 uint32 uint64 uintptr true false iota nil append cap clear close complex copy delete \
    imag len make max min new panic print println real recover _";

pub(super) static RULES: Rules = Rules {
    is_excused,
    is_global: |name| is_among(UNIVERSE, name),
    is_undefined,
    is_module_missing: |_, _, old_path| old_path.is_some(),
    lacks_member,
    other_absence: |_, _| None,
    may_be_inherited: |_, _| false,
    is_hidden: None,
    signatures,
    wrong_type: |query, argument, overload, parameter| query.wrong_primitive(argument, overload, parameter),
    omission: |query, site| match site {
        Site::Conversion(value) => missing_methods(query, value),
        Site::Node(literal) => missing_values(query, literal),
        Site::Def(_) => None,
    },
    overrides_nothing: |_, _| false,
    literals_name_no_type: false,
    has_implicit_interfaces: true,
};

fn is_excused(query: &mut Query, file: FileId, _: u32) -> bool {
    let is_passed_over = query.sources.path(file).split('/').any(|part| part.starts_with(['_', '.']));
    is_passed_over || query.sources.text(file).as_str().contains("//go:build ignore")
}

/// Whether the folder may have more files than the index does, since generated ones are not committed.
fn may_have_generated_files(query: &Query, folder: &str) -> bool {
    paths::ancestors(folder).any(|folder| {
        let rules = query
            .sources
            .text_files
            .get(&paths::join(folder, ".gitignore"))
            .and_then(|it| it.text(query.root));
        rules.is_some_and(|rules| rules.lines().any(|line| line.trim_end().ends_with(".go")))
    })
}

fn is_undefined(query: &mut Query, &Unbound { node, past, .. }: &Unbound) -> bool {
    let sources = query.sources;
    let facts = sources.facts(node.file);
    // A library's package need not be named like its path. If it is not, that name has no use.
    let is_misnamed = |&id: &patchbay_facts::DefId| {
        let Expr::Module(path) = facts.expr(facts[id].value) else { return false };
        let is_standard = !facts.text(path).split('/').next().unwrap_or_default().contains('.');
        facts[id].kind == Kind::Import
            && !is_standard
            && facts.text(facts[id].name) != "_"
            && query.sites_in(node.file, facts.name(facts[id].name)).next().is_none()
    };
    let is_qualifier = sources.follower(node).id.is_some();
    if is_qualifier && facts.bound_in(ScopeId::TOP).iter().any(is_misnamed) {
        return false;
    }
    !matches!(past, Past::New) || !may_have_generated_files(query, sources.folder(node.file))
}

fn lacks_member(query: &mut Query, lack: &Lack) -> bool {
    let folder = match &lack.absence.holder {
        Holder::Package(files) => files.first().map(|&file| query.sources.folder(file)),
        Holder::Type(lineage)
            if lineage.classes.iter().all(|class| query.sources.def(*class).kind != Kind::Variant) =>
        {
            // A key in the literal of a map is a value.
            let is_key_of_map =
                matches!(query.sources.expr(lack.node), Expr::Key { .. }) && !lineage.is_all_own();
            lineage.classes.first().filter(|_| !is_key_of_map).map(|class| query.sources.folder(class.file))
        }
        _ => None,
    };
    let Some(folder) = folder else { return false };
    // The prelude's slices, maps and numbers have no members to give.
    let is_certain = match &lack.absence.holder {
        Holder::Type(lineage) => {
            !lineage.has_unread
                && lineage
                    .classes
                    .iter()
                    .all(|&it| it.file.is_workspace() || query.name(it).starts_with(char::is_lowercase))
        }
        _ => lack.absence.is_certain,
    };
    let is_new_and_sure = || {
        let may_be_mistyped =
            matches!(lack.absence.holder, Holder::Type(_)) && query.has_member_anywhere(lack.node, lack.name);
        !may_be_mistyped && !may_have_generated_files(query, folder)
    };
    is_certain && (lack.past.own().is_some() || is_new_and_sure())
}

fn signatures(query: &mut Query, call: NodeRef, callee: &Callee) -> Option<Signatures> {
    let sources = query.sources;
    // `T(x)` converts, and `T.Method(x)` takes its receiver as an argument.
    let receiver =
        sources.qualifier(sources.callee(call)?).and_then(|object| query.resolver.holder_at(object));
    if callee.class.is_some() || matches!(receiver, Some(Holder::Type(lineage)) if lineage.is_static) {
        return None;
    }
    if let [only] = sources.operands(call)[..]
        && matches!(sources.expr(only), Expr::Call { .. })
    {
        // The results of one call can be all the arguments of another.
        let inner = query.resolver.callee_of(only)?;
        let gives_several =
            |def: crate::DefRef| matches!(sources.expr(def.file.node(sources.def(def).ty)), Expr::Tuple(_));
        if inner.overloads.iter().any(|overload| gives_several(overload.def)) {
            return None;
        }
    }
    Some(Signatures::as_declared(query, callee, true))
}

/// A literal without keys must have a value for each field.
fn missing_values(query: &mut Query, literal: NodeRef) -> Option<Omission> {
    let sources = query.sources;
    let entries = sources.operands(literal);
    let has_no_keys = entries.iter().all(|&entry| !matches!(sources.expr(entry), Expr::Key { .. }));
    if !matches!(sources.expr(literal), Expr::Record { .. }) || entries.is_empty() || !has_no_keys {
        return None;
    }
    let class = query.resolver.struct_of(literal).filter(|&it| !sources.def(it).ty.is_some())?;
    // A blank field has no name, and so is not among the members.
    if crate::text::has_word(query.whole_text(class), "_") {
        return None;
    }
    let fields = sources.members(class).filter(|&it| sources.def(it).kind == Kind::Field);
    let missing: Vec<_> = fields.skip(entries.len()).collect();
    let omission = Omission::of_members(query, FindingKind::MissingField, None, &missing)?;
    Some(Omission { is_certain: !has_twin(query, class), ..omission })
}

/// Whether its package declares the type again, for another platform.
fn has_twin(query: &Query, class: crate::DefRef) -> bool {
    let sources = query.sources;
    let beside = sources.ids_directly_in(sources.folder(class.file)).filter(|&file| file != class.file);
    let mut namesakes =
        beside.flat_map(|file| sources.bound(file, ScopeId::TOP, Name::new(query.name(class))));
    namesakes.any(|def| query.is_class(def))
}

fn missing_methods(query: &mut Query, value: NodeRef) -> Option<Omission> {
    let sources = query.sources;
    if !matches!(
        sources.expr(value),
        Expr::Name { .. } | Expr::Member { .. } | Expr::Call { .. } | Expr::Record { .. }
    ) {
        return None;
    }
    let facts = sources.facts(value.file);
    let wanted = match facts
        .holding(value.id)
        .iter()
        .find(|&&id| facts[id].kind == Kind::Variable)
        .and_then(|&id| facts[id].ty.some())
    {
        Some(declared) => query.resolver.lineage_written(value.with(declared)),
        None => query.resolver.lineage_expected(value)?,
    };
    wanted
        .classes
        .first()
        .filter(|&&it| it.file.is_workspace() && sources.def(it).kind == Kind::Interface)?;
    let Holder::Type(given) = query.resolver.holder_at(value)? else { return None };
    let class = *given
        .classes
        .first()
        .filter(|&&it| sources.def(it).kind == Kind::Struct && it.file.is_workspace())?;
    if given.is_static || given.has_unread {
        return None;
    }
    let interfaces = wanted.classes.iter().filter(|&&it| sources.def(it).kind == Kind::Interface);
    let required =
        interfaces.flat_map(|&it| sources.members(it)).filter(|&it| sources.def(it).kind == Kind::Method);
    let mut missing: Vec<_> = required.collect();
    missing.retain(|&method| {
        let own = query.resolver.members_of_instance(class, query.name(method));
        !own.defs().any(|def| query.arity(def) == query.arity(method))
    });
    let omission = Omission::of_members(query, FindingKind::MissingMethod, Some(class), &missing)?;
    let is_certain = !has_twin(query, class) && !may_have_generated_files(query, sources.folder(class.file));
    Some(Omission { is_certain, ..omission })
}
