//! Java, whose libraries are not read, and whose annotation processors add members and classes.

use patchbay_facts::{Expr, Flags, Kind, Namespaces, Role, ScopeId};

use super::{Lack, Past, Rules, Unbound, is_abstract, is_among};
use crate::query::Query;
use crate::query::breakage::FindingKind;
use crate::query::breakage::arguments::Signatures;
use crate::query::breakage::faults::Omission;
use crate::query::breakage::places::Site;
use crate::resolve::{Callee, Holder, Lineage};
use crate::sources::{DefRef, NodeRef};
use crate::text::has_word;

/// Those of `java.lang` that a library or a workspace is also likely to declare, or a file to import.
const LANG: &str = "Object String StringBuilder StringBuffer CharSequence Integer Long Short Byte Character Boolean Double \
    Float Number Void Math System Runtime Thread ThreadLocal Runnable Class ClassLoader Package Module Process Record Enum \
    Iterable Comparable Cloneable AutoCloseable Appendable Readable Override Deprecated SuppressWarnings SafeVarargs \
    FunctionalInterface Throwable Error Exception RuntimeException IllegalArgumentException IllegalStateException \
    UnsupportedOperationException NullPointerException InterruptedException SecurityException AssertionError";
const OF_OBJECT: &str = "equals hashCode toString getClass clone finalize notify notifyAll wait";
const OF_ENUM: &str = "values valueOf name ordinal compareTo getDeclaringClass describeConstable";
/// Standard interfaces, with the methods that they require.
const STANDARD_INTERFACES: [(&str, &str); 12] = [
    ("Runnable", "run"),
    ("Callable", "call"),
    ("Comparable", "compareTo"),
    ("Comparator", "compare"),
    ("Iterable", "iterator"),
    ("Iterator", "hasNext next"),
    ("AutoCloseable", "close"),
    ("Closeable", "close"),
    ("Supplier", "get"),
    ("Consumer", "accept"),
    ("Function", "apply"),
    ("Predicate", "test"),
];

pub(super) static RULES: Rules = Rules {
    is_excused: |query, file, _| query.sources.path(file).ends_with("module-info.java"),
    is_global: |name| is_among(LANG, name) || is_among(OF_OBJECT, name),
    is_undefined,
    is_module_missing: |_, _, old_path| old_path.is_some(),
    lacks_member,
    other_absence: |_, _| None,
    may_be_inherited,
    is_hidden: Some(is_hidden),
    signatures,
    wrong_type: |query, argument, overload, parameter| {
        let is_wrong = query.resolver.rejects(argument, overload, parameter);
        is_wrong.then(|| format!("takes another type for `{}`", query.name(parameter)))
    },
    omission: |query, site| if let Site::Def(class) = site { missing_methods(query, class) } else { None },
    overrides_nothing,
    literals_name_no_type: false,
    has_implicit_interfaces: false,
};

/// Whether the member may override a library's. Without `@Override` it does not, where its author writes that at all.
fn may_be_inherited(query: &mut Query, def: DefRef) -> bool {
    let sources = query.sources;
    let it = sources.def(def);
    if it.kind != Kind::Method || it.flags.has(Flags::CONSTRUCTOR | Flags::PRIVATE | Flags::STATIC) {
        return false;
    }
    let name = query.name(def);
    let is_marked = |def: DefRef| sources.text_before_name(def).contains("@Override");
    let highest = query.resolver.bases_of(def).last().copied().unwrap_or(def);
    let marks_overrides = || !sources.files_with_keyword(sources.language(def.file), "Override").is_empty();
    is_among(OF_OBJECT, name)
        || is_among(OF_ENUM, name) && sources.def(query.owner(def)).kind == Kind::Enum
        || query.resolver.may_override_library(highest) && (is_marked(highest) || !marks_overrides())
}

fn uses_lombok(query: &Query, lineage: &Lineage) -> bool {
    let mut own = lineage.classes.iter().filter(|class| class.file.is_workspace());
    own.any(|class| query.sources.text(class.file).as_str().contains("lombok"))
}

/// Whether Lombok may write a member of this name.
fn may_be_generated(query: &Query, lineage: &Lineage, name: &str) -> bool {
    let is_accessor = ["get", "set", "is", "with", "builder", "toBuilder", "canEqual", "of"]
        .iter()
        .any(|it| name.starts_with(it));
    let is_field = |class: &DefRef| query.sources.members(*class).any(|it| query.name(it) == name);
    uses_lombok(query, lineage)
        && (is_accessor
            || name == "log"
            || name.ends_with("Builder")
            || name == "Fields"
            || lineage.classes.iter().any(is_field))
}

/// The classes whose members a bare name at `node` can mean.
fn classes_around(query: &mut Query, node: NodeRef) -> Vec<Lineage> {
    let Expr::Name { scope, .. } = query.sources.expr(node) else { return Vec::new() };
    let mut owners = query.owners_of(node.file, scope);
    owners.retain(|&owner| query.is_class(owner));
    owners.into_iter().map(|class| query.resolver.lineage(class)).collect()
}

fn is_undefined(query: &mut Query, &Unbound { node, name, past }: &Unbound) -> bool {
    let sources = query.sources;
    let around = classes_around(query, node);
    // `com` of `com.example.Shop` is bound by nothing.
    let may_be_package = name.starts_with(char::is_lowercase)
        && matches!(sources.expr(node), Expr::Name { namespaces, .. } if namespaces.contains(Namespaces::TYPE));
    if query.resolver.resolve(node).has_defs() && !matches!(past, Past::Imported)
        || around.iter().any(|it| may_be_generated(query, it, name))
    {
        return false;
    }
    match past {
        Past::Own { may_be_inherited, .. } => !may_be_inherited,
        // A base that is not read may have it as a member, which an import only repeated.
        Past::Imported | Past::Sound => {
            around.iter().all(Lineage::is_all_own)
                || name.starts_with(char::is_uppercase)
                    && name.contains(char::is_lowercase)
                    && !matches!(name, "Entry" | "Builder")
        }
        Past::New => {
            let is_type = matches!(sources.expr(node), Expr::Name { role: Role::Type | Role::Extends | Role::Call | Role::Read, namespaces, .. } if namespaces.contains(Namespaces::TYPE));
            is_type
                && !may_be_package
                && around.iter().all(Lineage::is_all_own)
                && is_imported_from_elsewhere(query, node, name)
        }
    }
}

/// Whether the type is known, and not as one of this file's own package, which a processor may generate.
fn is_imported_from_elsewhere(query: &mut Query, node: NodeRef, name: &str) -> bool {
    let sources = query.sources;
    let own = format!("{}.{name};", sources.package(node.file));
    let mut files = sources.files_naming(sources.language(node.file), name).into_iter();
    !files.any(|file| sources.text(file).as_str().contains(&own)) && query.is_importable(node, name)
}

fn lacks_member(query: &mut Query, lack: &Lack) -> bool {
    match &lack.absence.holder {
        Holder::Type(lineage) => {
            let is_closed = lineage.is_all_own();
            let is_implied = is_among(OF_OBJECT, lack.name) || is_among("class this super length", lack.name);
            let is_of_enum = is_among(OF_ENUM, lack.name)
                && lineage.classes.iter().any(|&it| query.sources.def(it).kind == Kind::Enum);
            if is_implied || is_of_enum || may_be_generated(query, lineage, lack.name) {
                return false;
            }
            match lack.past {
                Past::Own { may_be_inherited, .. } => is_closed || !may_be_inherited && !lack.is_redeclared,
                _ => {
                    is_closed
                        && !uses_lombok(query, lineage)
                        && !query.has_member_anywhere(lack.node, lack.name)
                }
            }
        }
        // A library or a processor may add classes to any package.
        Holder::Package(_) => lack.past.own().is_some(),
        Holder::Module(..) => false,
    }
}

fn is_hidden(query: &Query, def: DefRef, node: NodeRef) -> bool {
    let sources = query.sources;
    let flags = sources.def(def).flags;
    let is_in_package_only = !flags.has(Flags::EXPORTED | Flags::PROTECTED | Flags::LOCAL);
    sources.language(def.file) == sources.language(node.file)
        && def.file != node.file
        && !sources.text(def.file).as_str().contains("lombok")
        && (flags.has(Flags::PRIVATE)
            || is_in_package_only && sources.package(def.file) != sources.package(node.file))
}

fn signatures(query: &mut Query, call: NodeRef, callee: &Callee) -> Option<Signatures> {
    let sources = query.sources;
    let named = sources.callee(call)?;
    if callee
        .overloads
        .iter()
        .any(|it| it.def.file.is_workspace() && sources.language(it.def.file) != sources.language(call.file))
    {
        return None;
    }
    let lineages = match (callee.class, sources.qualifier(named)) {
        (Some(class), _) => vec![Lineage { classes: vec![class], ..Lineage::default() }],
        (None, Some(object)) => match query.resolver.holder_at(object)? {
            Holder::Type(lineage) => vec![lineage],
            _ => return None,
        },
        (None, None) => classes_around(query, named),
    };
    let name = sources.last_name(named);
    if lineages
        .iter()
        .any(|it| uses_lombok(query, it) && (callee.class.is_some() || may_be_generated(query, it, name)))
    {
        return None;
    }
    // Each static import of the name adds its overloads.
    let may_be_imported = callee.class.is_none()
        && sources.qualifier(named).is_none()
        && sources.facts(call.file).stars.iter().any(|it| it.scope == ScopeId::TOP);
    let is_implied = is_among(OF_OBJECT, name) || is_among(OF_ENUM, name);
    Some(Signatures::as_declared(
        query,
        callee,
        lineages.iter().all(Lineage::is_all_own) && !may_be_imported && !is_implied,
    ))
}

/// Whether a class among these extends a library's, which may implement anything.
fn extends_library(query: &mut Query, lineage: &Lineage) -> bool {
    lineage.classes.iter().any(|&class| {
        let it = query.sources.def(class);
        let has_superclass =
            it.kind == Kind::Class && (!it.name.is_some() || has_word(query.header(class), "extends"));
        let base = query.written_bases(class).first().copied().filter(|_| has_superclass);
        base.is_some_and(|base| {
            !query.resolver.lineage_written(base).classes.first().is_some_and(|it| it.file.is_workspace())
        })
    })
}

fn missing_methods(query: &mut Query, class: DefRef) -> Option<Omission> {
    let sources = query.sources;
    let it = sources.def(class);
    // An enum's constants may each have a body.
    let has_bodies = || {
        sources
            .members(class)
            .any(|it| sources.def(it).kind == Kind::Variant && query.whole_text(it).ends_with('}'))
    };
    if !(it.kind == Kind::Class || it.kind == Kind::Enum && !has_bodies()) || is_abstract(query, class) {
        return None;
    }
    let lineage = query.resolver.lineage(class);
    let is_all_java = lineage
        .classes
        .iter()
        .all(|it| !it.file.is_workspace() || sources.language(it.file) == sources.language(class.file));
    if !is_all_java || uses_lombok(query, &lineage) || extends_library(query, &lineage) {
        return None;
    }
    let own = lineage.classes.iter().filter(|it| it.file.is_workspace());
    let methods = own.flat_map(|&it| sources.members(it)).filter(|&it| sources.def(it).kind == Kind::Method);
    let (mut missing, with_body): (Vec<_>, Vec<_>) = methods.partition(|&it| {
        sources.def(it).flags.has(Flags::SIGNATURE)
            && !has_word(sources.text_before_name(it), "native")
            && sources.def(it).primary == it.id
    });
    let is_enum = it.kind == Kind::Enum;
    let is_implied = |name: &str| is_among(OF_OBJECT, name) || is_enum && is_among(OF_ENUM, name);
    let all_required = missing.clone();
    missing.retain(|&required| {
        let alike = |other: &&DefRef| {
            query.name(**other) == query.name(required) && query.arity(**other) == query.arity(required)
        };
        // Overloads of one arity are told apart only by counting them.
        let overloads =
            all_required.iter().filter(alike).filter(|&&other| query.owner(other) == query.owner(required));
        !is_implied(query.name(required)) && with_body.iter().filter(alike).count() < overloads.count()
    });
    missing.dedup_by_key(|it| query.name(*it));
    let names: Vec<_> = with_body.iter().map(|&it| query.name(it)).collect();
    Omission::of_members(query, FindingKind::MissingMethod, Some(class), &missing).or_else(|| {
        query.omission_of_standard(class, &STANDARD_INTERFACES, |name| {
            names.contains(&name) || is_implied(name)
        })
    })
}

fn overrides_nothing(query: &mut Query, method: DefRef) -> bool {
    let sources = query.sources;
    let name = query.name(method);
    let class = query.owner(method);
    if !sources.text_before_name(method).contains("@Override")
        || is_among(OF_OBJECT, name)
        || sources.def(class).parameters.is_some()
    {
        return false;
    }
    let lineage = query.resolver.lineage(class);
    let mut inherited = lineage.classes.iter().skip(1).flat_map(|&base| sources.members(base));
    let is_all_java =
        lineage.classes.iter().all(|it| sources.language(it.file) == sources.language(class.file));
    !inherited.any(|it| query.name(it) == name && query.arity(it) == query.arity(method))
        && is_all_java
        && !uses_lombok(query, &lineage)
        && (lineage.is_all_own() || has_only_markers(query, &lineage))
}

/// Whether the only interfaces of libraries among its ancestors are those without methods.
fn has_only_markers(query: &mut Query, lineage: &Lineage) -> bool {
    lineage.classes.iter().all(|&class| {
        class.file.is_workspace()
            && query.written_bases(class).into_iter().all(|base| {
                matches!(query.sources.last_name(base), "Serializable" | "Cloneable" | "RandomAccess")
                    || query
                        .resolver
                        .lineage_written(base)
                        .classes
                        .first()
                        .is_some_and(|it| it.file.is_workspace())
            })
    })
}
