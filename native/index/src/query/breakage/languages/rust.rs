//! Rust, in which a macro may add any item, and a library's trait any method.

use patchbay_facts::{DefId, Expr, Flags, Kind, Namespaces, PassageKind, ScopeId};

use super::{Lack, Past, Rules, Unbound, is_among};
use crate::paths;
use crate::query::Query;
use crate::query::breakage::FindingKind;
use crate::query::breakage::arguments::Signatures;
use crate::query::breakage::faults::Omission;
use crate::query::breakage::places::Site;
use crate::resolve::{Callee, Holder, Target};
use crate::sources::{DefRef, FileId, NodeRef};
use crate::text::has_word;

const PRELUDE: &str = "bool char str f32 f64 i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize drop size_of size_of_val \
    align_of align_of_val Copy Send Sized Sync Unpin Drop Fn FnMut FnOnce AsyncFn AsyncFnMut AsyncFnOnce Box ToOwned \
    Clone PartialEq PartialOrd Eq Ord AsRef AsMut Into From Default Iterator Extend IntoIterator DoubleEndedIterator \
    ExactSizeIterator Option Some None Result Ok Err String ToString Vec TryFrom TryInto FromIterator Future \
    IntoFuture std core alloc proc_macro test self";
const STANDARD_MACROS: &str = "assert assert_eq assert_ne cfg column compile_error concat dbg debug_assert \
    debug_assert_eq debug_assert_ne env eprint eprintln file format format_args include include_bytes include_str line \
    matches module_path option_env panic print println stringify thread_local todo try unimplemented unreachable vec \
    write writeln";
/// What a derive, or a blanket implementation of the standard library, gives to a type.
const PROVIDED: &str = "clone clone_from default eq ne cmp partial_cmp lt le gt ge max min hash fmt into from try_into \
    try_from to_string to_owned borrow borrow_mut into_iter as_ref as_mut type_id";
/// Standard traits, with the methods that they require.
const STANDARD_TRAITS: [(&str, &str); 23] = [
    ("Display", "fmt"),
    ("Debug", "fmt"),
    ("Default", "default"),
    ("Drop", "drop"),
    ("Clone", "clone"),
    ("PartialEq", "eq"),
    ("PartialOrd", "partial_cmp"),
    ("Ord", "cmp"),
    ("Hash", "hash"),
    ("From", "from"),
    ("TryFrom", "try_from"),
    ("FromStr", "from_str"),
    ("AsRef", "as_ref"),
    ("Borrow", "borrow"),
    ("Deref", "deref"),
    ("DerefMut", "deref_mut"),
    ("Index", "index"),
    ("Iterator", "next"),
    ("DoubleEndedIterator", "next_back"),
    ("IntoIterator", "into_iter"),
    ("FromIterator", "from_iter"),
    ("Extend", "extend"),
    ("Future", "poll"),
];

pub(super) static RULES: Rules = Rules {
    is_excused: |query, file, _| !is_compiled(query, file),
    is_global: |name| is_among(PRELUDE, name),
    is_undefined,
    is_module_missing,
    lacks_member,
    other_absence: |_, _| None,
    may_be_inherited: |query, def| {
        let is_of_library_trait = query.overrides_only_library(def);
        query.is_member(def) && (is_of_library_trait || is_among(PROVIDED, query.name(def)))
    },
    is_hidden: Some(is_hidden),
    signatures,
    wrong_type: |query, argument, overload, parameter| query.wrong_primitive(argument, overload, parameter),
    omission: |query, site| match site {
        Site::Node(literal) => missing_fields(query, literal),
        Site::Def(block) => missing_items(query, block),
        Site::Conversion(_) => None,
    },
    overrides_nothing,
    literals_name_no_type: false,
    has_implicit_interfaces: false,
};

/// Whether a chain of `mod` items leads to the file from one that Cargo builds.
fn is_compiled(query: &mut Query, file: FileId) -> bool {
    let root = query.resolver.rust_crate_root(file);
    let path = query.sources.path(root);
    matches!(paths::file_name(path), "lib.rs" | "main.rs" | "build.rs")
        || matches!(paths::file_name(paths::parent(path)), "tests" | "examples" | "benches" | "bin")
            && !paths::parent(path).ends_with("src/tests")
        || query.sources.manifests("Cargo.toml").any(|(manifest, text)| {
            let inside = path.strip_prefix(paths::parent(manifest)).map(|rest| rest.trim_start_matches('/'));
            inside.is_some_and(|inside| text.contains(&format!("\"{inside}\"")))
        })
}

/// Whether a macro call that stands among items has the name, or takes in a file.
fn may_be_made_by_macro(query: &Query, file: FileId, name: &str) -> bool {
    let text = query.sources.text(file);
    let facts = query.sources.facts(file);
    facts.passages(PassageKind::MacroInput).any(|range| {
        let input = text.slice(range.start, range.end);
        (input.starts_with("include!") || input.contains("include_proto!") || has_word(input, name))
            && matches!(query.sources.def(query.enclosing(file, range.start)).kind, Kind::Module)
    })
}

fn is_undefined(query: &mut Query, &Unbound { node, name, past }: &Unbound) -> bool {
    let is_macro = matches!(query.sources.expr(node), Expr::Name { namespaces: Namespaces::MACRO, .. });
    if is_macro {
        // `#[macro_use]` brings in a library's, unseen.
        return past.own().is_some()
            && !is_among(STANDARD_MACROS, name)
            && !query.resolver.resolve(node).has_defs();
    }
    let is_dependency =
        query.sources.manifests("Cargo.toml").flat_map(|(_, text)| text.lines()).any(|line| {
            // A key, a table's name, or the name that a package gives itself.
            let key =
                if line.starts_with("name") { line } else { line.split('=').next().unwrap_or_default() };
            has_word(&key.replace('-', "_"), name)
        });
    let is_qualifier =
        matches!(query.sources.expr(node), Expr::Name { namespaces: Namespaces::TYPE | Namespaces::ALL, .. });
    if is_dependency && is_qualifier && name.starts_with(char::is_lowercase)
        || may_be_made_by_macro(query, node.file, name)
    {
        return false;
    }
    // The 2015 edition starts an import at the crate's root.
    let is_in_import = query
        .sources
        .facts(node.file)
        .passage_at(PassageKind::Import, query.sources.facts(node.file)[node.id].pos)
        .is_some();
    match past {
        Past::New => !is_in_import && !has_item_macro(query, node.file) && query.is_importable(node, name),
        Past::Own { .. } | Past::Imported | Past::Sound => true,
    }
}

/// Whether the file calls a macro among its items, which may define names that its input does not have.
fn has_item_macro(query: &Query, file: FileId) -> bool {
    let mut inputs = query.sources.facts(file).passages(PassageKind::MacroInput);
    inputs.any(|range| {
        query.sources.def(query.enclosing(file, range.start)).kind == Kind::Module
            && !query.sources.text(file).slice(range.start, range.end).starts_with(['{', '('])
    })
}

fn is_module_missing(query: &mut Query, node: NodeRef, old_path: Option<&str>) -> bool {
    let sources = query.sources;
    let facts = sources.facts(node.file);
    let Some(&declaration) = facts.holding(node.id).first() else { return false };
    let declaration = node.file.def(declaration);
    let name = query.name(declaration);
    let folder = sources.folder(node.file);
    let bases = [folder.to_owned(), paths::join(folder, paths::stem(sources.path(node.file)))];
    let mut places = bases
        .iter()
        .flat_map(|base| [format!("{name}.rs"), format!("{name}/mod.rs")].map(|it| paths::join(base, &it)));
    let is_plain = !query.header(declaration).contains("#[") && facts.owner(declaration.id) == DefId::NONE;
    old_path.is_some() || is_plain && !places.any(|path| sources.exists(&path) || sources.is_ignored(&path))
}

fn lacks_member(query: &mut Query, lack: &Lack) -> bool {
    let sources = query.sources;
    if !lack.absence.is_certain {
        return false;
    }
    match &lack.absence.holder {
        &Holder::Module(file, scope) => {
            let is_open = query.has_open_star(file, &[scope]);
            let is_sure = match lack.past {
                Past::Own { .. } => !(is_open && lack.is_redeclared),
                // A derive may make a name from that of its type, as `ConfigBuilder` from `Config`.
                _ => !is_open && !has_item_macro(query, file) && !is_derived_name(query, file, lack.name),
            };
            is_sure && !may_be_made_by_macro(query, file, lack.name)
        }
        Holder::Type(lineage) => {
            let Some(&class) = lineage.classes.first() else { return false };
            let is_field = matches!(
                sources.expr(lack.node),
                Expr::Key { .. } | Expr::Member { namespaces: Namespaces::FIELD, .. }
            );
            let is_variant = sources.def(class).kind == Kind::Enum
                && lack.name.starts_with(char::is_uppercase)
                && lack.name.contains(char::is_lowercase);
            if is_field || is_variant {
                let is_plain = class.file.is_workspace() && !sources.def(class).flags.has(Flags::DECORATED);
                let is_sure = || {
                    matches!(sources.expr(lack.node), Expr::Key { .. })
                        || !query.has_member_anywhere(lack.node, lack.name)
                };
                let is_value =
                    !matches!(sources.expr(lack.node), Expr::Member { namespaces: Namespaces::TYPE, .. });
                return lack.past.own().is_some() || is_plain && is_value && is_sure();
            }
            let blocks = query.resolver.blocks_of(class);
            let in_macro = |def: &DefRef| {
                let it = sources.def(*def);
                let mut inputs = sources.facts(def.file).passages(PassageKind::MacroInput);
                may_be_made_by_macro(query, def.file, lack.name)
                    || inputs.any(|range| {
                        (it.start..it.end).contains(&range.start)
                            && !query.is_member(query.enclosing(def.file, range.start))
                            && has_word(sources.text(def.file).slice(range.start, range.end), lack.name)
                    })
            };
            lack.past.was_only_own() && !lack.is_redeclared && !blocks.iter().chain([&class]).any(in_macro)
        }
        Holder::Package(_) => false,
    }
}

fn is_derived_name(query: &Query, file: FileId, name: &str) -> bool {
    let name = name.replace('_', "").to_lowercase();
    query.symbols_of(file).any(|def| {
        query.header(def).starts_with("#[") && name.contains(&query.name(def).replace('_', "").to_lowercase())
    })
}

/// An item without `pub` is seen in its module, and in those inside that.
fn is_hidden(query: &Query, def: DefRef, node: NodeRef) -> bool {
    let sources = query.sources;
    let it = sources.def(def);
    let is_private =
        if it.kind == Kind::Import { !it.flags.has(Flags::EXPORTED) } else { it.flags.has(Flags::PRIVATE) };
    let is_in_variant = sources.def(sources.owner(def)).kind == Kind::Variant;
    if !is_private || is_in_variant || it.kind == Kind::Macro {
        return false;
    }
    let inline = query
        .owners_of(def.file, it.scope)
        .into_iter()
        .find(|&owner| sources.def(owner).kind == Kind::Module);
    if def.file == node.file {
        let pos = sources.facts(node.file)[node.id].pos;
        return inline
            .is_some_and(|module| !(sources.def(module).start..sources.def(module).end).contains(&pos));
    }
    let path = sources.path(def.file);
    let is_beside_children =
        matches!(paths::stem(path), "lib" | "main" | "mod" | "build") || !path.contains("src/");
    let children = if is_beside_children { paths::parent(path) } else { paths::without_extension(path) };
    let has_path_attribute = sources.text(def.file).as_str().contains("path = \"");
    !has_path_attribute && !paths::is_within(sources.path(node.file), children)
}

fn signatures(query: &mut Query, call: NodeRef, callee: &Callee) -> Option<Signatures> {
    let sources = query.sources;
    // A parameter or a field may be there for one platform only.
    let has_attribute = |def: DefRef| {
        sources.text(def.file).slice(sources.def(def).pos, sources.def(def).header_end).contains("#[")
    };
    let is_variadic = |def: DefRef| query.header(def).contains("...");
    if callee.overloads.iter().any(|it| has_attribute(it.def) || is_variadic(it.def)) {
        return None;
    }
    let is_method_call =
        matches!(sources.expr(sources.callee(call)?), Expr::Member { namespaces: Namespaces::METHOD, .. });
    let is_on_self =
        sources.qualifier(sources.callee(call)?).is_some_and(|object| sources.last_name(object) == "self");
    let is_plain = callee.overloads.iter().all(|it| !sources.def(it.def).flags.has(Flags::DECORATED));
    // A library's trait may have a method of that name, for a reference to the type or for what holds it.
    let is_inherent = callee.overloads.iter().all(|it| {
        !sources.def(sources.owner(it.def)).supertypes.is_some()
            && sources.def(sources.owner(it.def)).kind != Kind::Interface
    });
    Some(Signatures::as_declared(query, callee, is_plain && is_inherent && (!is_method_call || is_on_self)))
}

fn is_conditional(query: &Query, def: DefRef) -> bool {
    query.sources.text_before_name(def).contains("#[cfg")
}

fn missing_fields(query: &mut Query, literal: NodeRef) -> Option<Omission> {
    let sources = query.sources;
    let Expr::Record { ty, .. } = sources.expr(literal) else { return None };
    let class = query.resolver.struct_of(literal)?;
    // `cfg` may choose among several of one name.
    let meanings = query.resolver.resolve(literal.with(ty)).targets;
    let keys = query
        .keys_of(literal)
        .filter(|_| meanings.iter().filter(|it| matches!(it, Target::Def { .. })).count() < 2)?;
    let fields = sources
        .members(class)
        .filter(|&it| sources.def(it).kind == Kind::Field && !is_conditional(query, it));
    let missing: Vec<_> = fields.filter(|&it| !keys.contains(&query.name(it))).collect();
    Omission::of_members(query, FindingKind::MissingField, None, &missing)
}

/// The trait that an `impl` block implements, if that is the workspace's and no macro writes its items.
fn own_trait(query: &mut Query, block: DefRef) -> Option<DefRef> {
    let written =
        *query.written_bases(block).first().filter(|_| query.sources.def(block).kind == Kind::Impl)?;
    let implemented = *query.resolver.lineage_written(written).classes.first()?;
    let is_own = implemented.file.is_workspace() && query.sources.def(implemented).kind == Kind::Interface;
    (is_own && !calls_macro(query, implemented)).then_some(implemented)
}

/// Whether a macro is called among the items of a trait or an `impl` block.
fn calls_macro(query: &Query, def: DefRef) -> bool {
    let it = query.sources.def(def);
    let members: Vec<_> = query.sources.members(def).map(|member| query.sources.def(member)).collect();
    let mut inputs = query.sources.facts(def.file).passages(PassageKind::MacroInput);
    inputs.any(|range| {
        let is_in_member = members.iter().any(|member| member.start < range.start && range.end <= member.end);
        range.start < it.end && it.start < range.end && !is_in_member
    })
}

fn missing_items(query: &mut Query, block: DefRef) -> Option<Omission> {
    let sources = query.sources;
    if sources.def(block).kind != Kind::Impl || calls_macro(query, block) {
        return None;
    }
    let own: Vec<_> = sources.members(block).map(|it| query.name(it)).collect();
    let Some(implemented) = own_trait(query, block) else {
        return query.omission_of_standard(block, &STANDARD_TRAITS, |name| own.contains(&name));
    };
    let is_required = |&item: &DefRef| match sources.def(item).kind {
        Kind::Method => {
            sources.def(item).flags.has(Flags::SIGNATURE) && !query.header(item).contains("Self: Sized")
        }
        Kind::Constant => !query.whole_text(item).contains('='),
        Kind::TypeParameter => {
            sources.def(item).flags.has(Flags::ASSOCIATED) && !query.whole_text(item).contains('=')
        }
        _ => false,
    };
    let required = sources.members(implemented).filter(is_required).filter(|&it| !is_conditional(query, it));
    let missing: Vec<_> = required.filter(|&it| !own.contains(&query.name(it))).collect();
    let omission = Omission::of_members(query, FindingKind::MissingMethod, Some(block), &missing)?;
    // An attribute may write the rest, as those that delegate do.
    let has_attribute =
        sources.text(block.file).slice(sources.def(block).start, sources.def(block).end).starts_with("#[");
    Some(Omission { is_certain: !has_attribute, ..omission })
}

fn overrides_nothing(query: &mut Query, method: DefRef) -> bool {
    let Some(implemented) = own_trait(query, query.owner(method)) else { return false };
    let sources = query.sources;
    let has_attribute = |def: DefRef| query.header(def).contains("#[cfg");
    let mut namesakes = sources.members(implemented).filter(|&it| query.name(it) == query.name(method));
    sources.def(method).scope != ScopeId::TOP
        && !sources.def(implemented).flags.has(Flags::DECORATED)
            | query.header(implemented).contains("async_trait")
        && !has_attribute(method)
        && !namesakes.any(|it| query.arity(it) == query.arity(method) || has_attribute(it))
}
