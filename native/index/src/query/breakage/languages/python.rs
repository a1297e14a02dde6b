//! Python, in which a module or an object can be given any name while it runs.

use patchbay_facts::{Dialect, Expr, Flags, Kind, Name, Role, ScopeId};

use super::dataclasses::generated_parameters;
use super::{Lack, Past, Rules, Unbound, is_among};
use crate::paths;
use crate::query::Query;
use crate::query::breakage::FindingKind;
use crate::query::breakage::arguments::Signatures;
use crate::query::breakage::faults::Omission;
use crate::query::breakage::places::Site;
use crate::resolve::{Callee, Holder, Lineage};
use crate::sources::{DefRef, FileId, NodeRef};
use crate::text::has_word;

const BUILTINS: &str = "abs aiter all anext any ascii bin bool breakpoint bytearray bytes callable chr classmethod compile \
    complex copyright credits delattr dict dir divmod enumerate eval exec exit filter float format frozendict frozenset \
    getattr globals hasattr hash help hex id input int isinstance issubclass iter len license list locals map max \
    memoryview min next object oct open ord pow print property quit range repr reversed round set setattr slice sorted \
    staticmethod str sum super tuple type vars zip Ellipsis NotImplemented reveal_type _";
const EXCEPTIONS: &str = "BaseException BaseExceptionGroup Exception ExceptionGroup ArithmeticError AssertionError \
    AttributeError BlockingIOError BrokenPipeError BufferError ChildProcessError ConnectionAbortedError ConnectionError \
    ConnectionRefusedError ConnectionResetError EOFError EnvironmentError FileExistsError FileNotFoundError \
    FloatingPointError GeneratorExit IOError ImportError IndentationError IndexError InterruptedError IsADirectoryError \
    KeyError KeyboardInterrupt LookupError MemoryError ModuleNotFoundError NameError NotADirectoryError \
    NotImplementedError OSError OverflowError PermissionError ProcessLookupError PythonFinalizationError RecursionError \
    ReferenceError RuntimeError StopAsyncIteration StopIteration SyntaxError SystemError SystemExit TabError \
    TimeoutError TypeError UnboundLocalError UnicodeDecodeError UnicodeEncodeError UnicodeError UnicodeTranslateError \
    ValueError WindowsError ZeroDivisionError Warning BytesWarning DeprecationWarning EncodingWarning FutureWarning \
    ImportWarning PendingDeprecationWarning ResourceWarning RuntimeWarning SyntaxWarning UnicodeWarning UserWarning";
/// Python 2's, which code for both versions names.
const OLD_BUILTINS: &str =
    "unicode basestring long xrange raw_input unichr reduce file cmp buffer reload execfile";
/// Standard bases that give no public names but those below.
const PLAIN_BASES: &str = "object ABC Generic Protocol Enum IntEnum Flag IntFlag NamedTuple";
const OF_PLAIN_BASES: &str =
    "args with_traceback add_note errno strerror filename msg name value mro register count index";
/// Decorators whose result takes the same arguments.
const PLAIN_DECORATORS: &str = "staticmethod classmethod overload abstractmethod override final contextmanager \
    asynccontextmanager cache lru_cache deprecated dataclass total_ordering runtime_checkable";
/// With one of these, a module may bind names that are written nowhere.
const SIGNS_OF_COMPUTED_GLOBALS: [&str; 6] =
    ["globals()", "sys.modules[", "exec(", "locals().update", "vars().update", "global_enum"];

pub(super) static RULES: Rules = Rules {
    is_excused,
    is_global: |name| {
        is_dunder(name) || [BUILTINS, EXCEPTIONS, OLD_BUILTINS].iter().any(|names| is_among(names, name))
    },
    is_undefined,
    is_module_missing,
    lacks_member,
    other_absence: |_, _| None,
    may_be_inherited: |_, _| false,
    is_hidden: None,
    signatures,
    wrong_type: |query, argument, overload, parameter| {
        // A boolean is a number too.
        query.wrong_primitive(argument, overload, parameter).filter(|problem| problem.contains("a string"))
    },
    omission: |query, site| if let Site::Node(call) = site { abstract_methods(query, call) } else { None },
    overrides_nothing: |_, _| false,
    literals_name_no_type: false,
    has_implicit_interfaces: false,
};

fn is_dunder(name: &str) -> bool {
    name.starts_with("__") && name.ends_with("__")
}

fn is_excused(query: &mut Query, file: FileId, pos: u32) -> bool {
    let line = query.line_at(file, pos);
    let signs = [
        "type: ignore",
        "type:ignore",
        "pyright: ignore",
        "ty: ignore",
        "F821",
        "F822",
        "pylint: disable",
        "hasattr(",
        "raises(",
        "Raises(",
    ];
    // A cell sees what the cells that were run before it left.
    query.sources.file(file).dialect == Dialect::Jupyter
        || signs.iter().any(|sign| line.contains(sign))
        || line.trim_end().ends_with("# noqa")
}

fn has_computed_globals(query: &Query, file: FileId) -> bool {
    let text = query.sources.text(file).as_str();
    SIGNS_OF_COMPUTED_GLOBALS.iter().any(|sign| text.contains(sign))
        || query.sources.bound(file, ScopeId::TOP, Name::of("__getattr__")).next().is_some()
}

/// `global name` binds it from inside a function.
fn is_written_in(query: &Query, file: FileId, name: &str) -> bool {
    let mut sites = query.sites_in(file, Name::new(name));
    sites.any(|site| matches!(query.sources.expr(site), Expr::Name { role: Role::Write, .. }))
}

fn is_undefined(query: &mut Query, &Unbound { node, name, past }: &Unbound) -> bool {
    let sources = query.sources;
    let pos = sources.facts(node.file)[node.id].pos;
    let is_in_all = matches!(sources.expr(node), Expr::Name { role: Role::Reexport, .. });
    let text = sources.text(node.file).as_str();
    let has_computed = SIGNS_OF_COMPUTED_GLOBALS.iter().any(|sign| text.contains(sign))
        && (is_in_all || past.own().is_none());
    if has_computed
        || is_written_in(query, node.file, name)
        || is_in_all && (has_computed_globals(query, node.file) || is_submodule(query, node.file, name))
    {
        return false;
    }
    if !matches!(past, Past::New) {
        return !query.is_assigned_somewhere(node, name) || !is_installed_as_builtin(query, node, name);
    }
    // The facts keep a walrus inside its comprehension, and a class's names from quoted annotations in it.
    let is_near = |def: DefRef| {
        let owner = sources.def(sources.owner(def));
        (owner.start..owner.end).contains(&pos)
            && !sources.def(def).flags.has(Flags::ASSIGNED)
            && sources.def(def).kind != Kind::Method
    };
    let is_quoted = sources.text(node.file).line_before(pos).ends_with(['"', '\'']) && !is_in_all;
    // A file that imports nothing is often run inside another program, which gives it names.
    let imports_nothing =
        sources.facts(node.file).passages(patchbay_facts::PassageKind::Import).next().is_none();
    !sources.named_in(node.file, Name::new(name)).any(is_near)
        && !is_installed_as_builtin(query, node, name)
        && !is_submodule(query, node.file, name)
        && (!is_quoted && !imports_nothing || query.is_importable(node, name))
}

fn is_installed_as_builtin(query: &Query, node: NodeRef, name: &str) -> bool {
    let sources = query.sources;
    let mut files = sources.files_with_keyword(sources.language(node.file), "builtins").into_iter();
    files.any(|file| {
        let text = sources.text(file).as_str();
        [format!("builtins.{name} ="), format!("builtins, \"{name}\""), format!("builtins, '{name}'")]
            .iter()
            .any(|it| text.contains(it))
    })
}

fn is_submodule(query: &Query, file: FileId, name: &str) -> bool {
    paths::stem(query.sources.path(file)) == "__init__"
        && may_be_module(query, &paths::join(query.sources.folder(file), name))
}

/// Whether there is a module at `stem`, or a build may make one there.
fn may_be_module(query: &Query, stem: &str) -> bool {
    let sources = query.sources;
    let compiled = format!("{}.", paths::file_name(stem));
    let mut entries = std::fs::read_dir(query.root.join(paths::parent(stem))).into_iter().flatten().flatten();
    ["py", "pyi", "pyx", "c", "cpp", "py.in"].iter().any(|it| sources.exists(&format!("{stem}.{it}")))
        || sources.ids_under(stem).next().is_some()
        || sources.is_ignored(&format!("{stem}.py"))
        || sources.is_ignored(&format!("{stem}/__init__.py"))
        || entries.any(|entry| {
            entry
                .file_name()
                .to_str()
                .is_some_and(|it| it.starts_with(&compiled) && (it.ends_with(".so") || it.ends_with(".pyd")))
        })
}

/// A build often makes these, and they are committed nowhere.
fn looks_generated(name: &str) -> bool {
    name.starts_with('_') || name == "version" || name.contains("_pb2")
}

fn is_module_missing(query: &mut Query, node: NodeRef, old_path: Option<&str>) -> bool {
    let sources = query.sources;
    let specifier = query.name_at(Site::Node(node));
    let dotted = specifier.trim_start_matches('.');
    let level = specifier.len() - dotted.len();
    if level > 0 {
        let Some(base) = paths::ancestors(sources.folder(node.file)).nth(level - 1) else { return false };
        let stem = paths::join(base, &dotted.replace('.', "/"));
        return !dotted.is_empty()
            && !may_be_module(query, &stem)
            && (old_path.is_some()
                || !dotted.split('.').any(looks_generated) && is_in_plain_package(query, &stem));
    }
    match old_path {
        Some(path) => {
            // A copy of a library may have made way for the library itself.
            let top = dotted.split('.').next().unwrap_or_default();
            let is_whole_gone = paths::ancestors(paths::parent(path))
                .find(|it| paths::file_name(it) == top)
                .is_none_or(|it| sources.ids_under(it).next().is_none());
            let may_be_found = is_whole_gone && may_be_library(query, top)
                || may_be_on_path(query, node.file, dotted)
                || may_be_module(query, paths::without_extension(path));
            !may_be_found
        }
        None => {
            let Some((top, rest)) = dotted.split_once('.') else { return false };
            let Some(package) = query.resolver.own_module_named(node.file, top) else { return false };
            let stem = paths::join(sources.folder(package), &rest.replace('.', "/"));
            paths::stem(sources.path(package)) == "__init__"
                && !rest.split('.').any(looks_generated)
                && is_in_plain_package(query, &stem)
                && !may_be_module(query, &stem)
        }
    }
}

/// Whether the folder of `stem` is a package that has no modules but its files.
fn is_in_plain_package(query: &Query, stem: &str) -> bool {
    query.sources.id(&paths::join(paths::parent(stem), "__init__.py")).is_some_and(|file| {
        let text = query.sources.text(file).as_str();
        !["__path__", "declare_namespace", "sys.modules", "meta_path"].iter().any(|sign| text.contains(sign))
    })
}

/// Whether a file elsewhere has the module's name, and the importer or its tests add folders to `sys.path`.
fn may_be_on_path(query: &Query, importer: FileId, dotted: &str) -> bool {
    let sources = query.sources;
    let mut folders = paths::ancestors(sources.folder(importer));
    let changes_path = |file: FileId| sources.text(file).as_str().contains("sys.path");
    let is_configured = |path: String| {
        sources
            .text_files
            .get(&path)
            .and_then(|it| it.text(query.root))
            .is_some_and(|it| it.contains("pythonpath"))
    };
    let has_other_path = changes_path(importer)
        || folders.any(|folder| {
            sources.id(&paths::join(folder, "conftest.py")).is_some_and(changes_path)
                || ["pyproject.toml", "pytest.ini", "setup.cfg"]
                    .iter()
                    .any(|name| is_configured(paths::join(folder, name)))
        });
    let endings = [".py", "/__init__.py"].map(|ending| format!("/{}{ending}", dotted.replace('.', "/")));
    has_other_path
        && sources.files.iter().any(|file| endings.iter().any(|ending| file.path.ends_with(ending)))
}

fn may_be_library(query: &Query, name: &str) -> bool {
    const OFTEN_COPIED: &str =
        "argparse enum typing dataclasses tomllib json pathlib statistics zoneinfo graphlib mock six";
    let sources = query.sources;
    let lists = sources.text_files.iter().filter(|(path, _)| {
        let name = paths::file_name(path);
        name.starts_with("requirements") || matches!(name, "pyproject.toml" | "setup.cfg" | "Pipfile")
    });
    let is_required = |text: &str| {
        text.lines().any(|line| {
            line.trim_start()
                .trim_start_matches(['"', '\''])
                .to_lowercase()
                .replace('-', "_")
                .split(|it: char| !it.is_alphanumeric() && it != '_')
                .next()
                == Some(name)
        })
    };
    is_among(OFTEN_COPIED, name)
        || lists.filter_map(|(_, file)| file.text(query.root)).any(|text| is_required(&text))
}

fn lacks_member(query: &mut Query, lack: &Lack) -> bool {
    let sources = query.sources;
    let Expr::Member { role, .. } = sources.expr(lack.node) else { return false };
    if role == Role::Write || is_dunder(lack.name) && lack.past.own().is_none() {
        return false;
    }
    let is_lacking = match &lack.absence.holder {
        &Holder::Module(file, scope) => {
            let is_open = query.has_open_star(file, &[scope]) || has_computed_star(query, file);
            lack.absence.is_certain
                && (!is_open
                    || lack.past.own().is_some() && !lack.is_redeclared && !has_computed_star(query, file))
                && !has_computed_globals(query, file)
                && !is_written_in(query, file, lack.name)
                && !is_submodule(query, file, lack.name)
                && (lack.past.own().is_some()
                    || !(looks_generated(lack.name) && paths::stem(sources.path(file)) == "__init__"))
        }
        Holder::Package(_) => lack.past.own().is_some(),
        Holder::Type(lineage) => !is_dunder(lack.name) && lacks_attribute(query, lack, lineage),
    };
    is_lacking && !query.is_assigned_somewhere(lack.node, lack.name)
}

/// Whether a star import takes from a module whose `__all__` or whose names are worked out when it runs.
fn has_computed_star(query: &mut Query, file: FileId) -> bool {
    query.sources.facts(file).stars.iter().any(|star| {
        match query.resolver.holder_at(file.node(star.source)) {
            Some(Holder::Module(source, _)) => {
                let text = query.sources.text(source).as_str();
                has_computed_globals(query, source)
                    || ["__all__.", "] + ", "__all__ + "].iter().any(|sign| text.contains(sign))
                        && text.contains("__all__")
            }
            _ => false,
        }
    })
}

/// Whether every base of these classes is read, or is a standard one that adds next to nothing.
pub(super) fn are_bases_known(query: &mut Query, lineage: &Lineage) -> bool {
    let mut read = lineage.classes.iter().filter(|class| !class.file.is_built_in());
    read.all(|&class| {
        query.written_bases(class).into_iter().all(|base| {
            let name = query.sources.last_name(base);
            let first = query.resolver.lineage_written(base).classes.first().copied();
            first.is_some_and(|it| !it.file.is_built_in())
                || is_among(PLAIN_BASES, name)
                || is_among(EXCEPTIONS, name)
        })
    })
}

fn lacks_attribute(query: &mut Query, lack: &Lack, lineage: &Lineage) -> bool {
    let sources = query.sources;
    let Some(&class) = lineage.classes.first() else { return false };
    let has_plain_base = !lineage.is_all_own();
    let is_enum = lineage.classes.iter().any(|&it| it.file.is_built_in() && query.name(it) == "Enum");
    let is_provable = match lack.past {
        Past::Own { .. } => !(lack.is_redeclared && sources.def(class).flags.has(Flags::DECORATED)),
        _ => {
            is_enum
                && lineage.is_static
                && lack.name.starts_with(char::is_uppercase)
                && !query.has_member_anywhere(lack.node, lack.name)
        }
    };
    if !is_provable || has_plain_base && is_among(OF_PLAIN_BASES, lack.name) {
        return false;
    }
    // The value may be an instance of any subclass, and a mixin relies on its neighbours there.
    let mut family = vec![lineage.clone()];
    if !lineage.is_static || lineage.is_this {
        let below = query.descendants(vec![class]).split_off(1);
        family.extend(below.into_iter().map(|it| query.resolver.lineage(it)));
    }
    let quoted = [format!("\"{}\"", lack.name), format!("'{}'", lack.name)];
    let may_give = |query: &Query, class: DefRef| {
        let has = |name| sources.bound(class.file, sources.def(class).body, Name::new(name)).next().is_some();
        let text = query.whole_text(class);
        let sets_by_string =
            ["setattr(", "__setattr__(", "__slots__", "__dict__"].iter().any(|it| text.contains(it))
                && quoted.iter().any(|it| text.contains(it))
                || ["__dict__.update(", "vars(self).update(", "self.__dict__ ="]
                    .iter()
                    .any(|it| text.contains(it));
        !class.file.is_built_in()
            && (has("__getattr__") || has("__getattribute__") || has(lack.name) || sets_by_string)
    };
    let is_known = |query: &mut Query, it: &Lineage| {
        are_bases_known(query, it) && !it.classes.iter().any(|&class| may_give(query, class))
    };
    // A use is broken for the class itself whatever its subclasses have, unless it is there to be extended.
    let (own, below) = family.split_at(1);
    is_known(query, &own[0]) && (below.iter().all(|it| is_known(query, it)) || is_instantiated(query, class))
}

fn is_instantiated(query: &mut Query, class: DefRef) -> bool {
    query.uses(class).resolved.iter().any(|it| it.kind == crate::query::ReferenceKind::Call)
}

/// The names of a definition's decorators.
pub(super) fn decorators<'a>(query: &Query<'a>, def: DefRef) -> impl Iterator<Item = &'a str> + use<'a> {
    let lines =
        query.sources.text_before_name(def).lines().filter_map(|line| line.trim_start().strip_prefix('@'));
    lines.filter_map(|line| line.split(['(', ' ', '#']).next()?.rsplit('.').next())
}

fn is_wrapped(query: &Query, def: DefRef) -> bool {
    let sources = query.sources;
    let it = sources.def(def);
    // As in `load = cached(load)`.
    let is_rebound = query.sites_in(def.file, sources.facts(def.file).name(it.name)).any(|site| {
        matches!(sources.expr(site), Expr::Name { role: Role::Write, scope, .. } if scope == it.scope || !it.scope.is_some())
    });
    is_rebound || decorators(query, def).any(|name| !is_among(PLAIN_DECORATORS, name))
}

fn signatures(query: &mut Query, call: NodeRef, callee: &Callee) -> Option<Signatures> {
    let sources = query.sources;
    if callee.variable.is_some() {
        return None;
    }
    if let Some(class) = callee.class {
        return constructor(query, class, callee);
    }
    if callee.overloads.iter().any(|it| is_wrapped(query, it.def) || query.name(it.def) == "__new__") {
        return None;
    }
    let Some(object) = sources.qualifier(sources.callee(call)?) else {
        return Some(Signatures::as_declared(query, callee, true));
    };
    let is_certain = match query.resolver.holder_at(object)? {
        Holder::Type(lineage) => {
            let owner = query.owner(callee.overloads[0].def);
            // A base that is not read may come before the one that has the method.
            if lineage.classes.first() != Some(&owner) && !are_bases_known(query, &lineage) {
                return None;
            }
            // What `super()` means depends on the class of the instance, and a subclass may take other arguments.
            let is_super = matches!(sources.expr(object), Expr::Super(_));
            let is_stated = lineage.is_this
                || lineage.is_static
                || query.own_definition(object).is_some_and(|it| sources.def(it).ty.is_some());
            !is_super && is_stated && query.resolver.overrides_of(callee.overloads[0].def).is_empty()
        }
        Holder::Module(..) | Holder::Package(_) => true,
    };
    Some(Signatures::as_declared(query, callee, is_certain))
}

fn constructor(query: &mut Query, class: DefRef, callee: &Callee) -> Option<Signatures> {
    let sources = query.sources;
    let lineage = query.resolver.lineage(class);
    let initializer = callee.overloads[0].def;
    let declaring = if initializer == class { None } else { Some(query.owner(initializer)) };
    if let Some(parameters) = generated_parameters(query, &lineage, declaring) {
        return parameters.map(|parameters| Signatures {
            parameters: vec![parameters; callee.overloads.len()],
            is_certain: true,
        });
    }
    let takes_over = |query: &Query, it: DefRef| {
        let has_new = sources.bound(it.file, sources.def(it).body, Name::of("__new__")).next().is_some();
        let has_metaclass = sources.def(it).value.is_some() && !has_word(query.header(it), "ABCMeta");
        !it.file.is_built_in() && (has_new || has_metaclass || is_wrapped(query, it))
    };
    let is_known = match declaring {
        Some(owner) => owner == class || are_bases_known(query, &lineage),
        None => {
            !lineage.has_unread
                && lineage
                    .classes
                    .iter()
                    .all(|&it| it.file.is_workspace() || is_among("object ABC Generic", query.name(it)))
        }
    };
    let is_enum = lineage.classes.iter().any(|&it| it.file.is_built_in() && query.name(it) == "Enum");
    let is_plain = is_known && !is_enum && !callee.overloads.iter().any(|it| is_wrapped(query, it.def));
    let is_own_doing = !lineage.classes.iter().any(|&it| takes_over(query, it));
    // With a metaclass or `__new__`, `__init__` nearly always still gets the arguments.
    let is_likely = declaring.is_some()
        && !lineage.classes.iter().any(|&it| it.file.is_workspace() && is_wrapped(query, it));
    (is_plain && (is_own_doing || is_likely))
        .then(|| Signatures::as_declared(query, callee, is_own_doing && !lineage.has_unread))
}

/// A class with an abstract method cannot be called.
fn abstract_methods(query: &mut Query, call: NodeRef) -> Option<Omission> {
    let sources = query.sources;
    let class =
        query.own_definition(sources.callee(call)?).filter(|&it| sources.def(it).kind == Kind::Class)?;
    let lineage = query.resolver.lineage(class);
    let is_enforced = |&it: &DefRef| {
        if it.file.is_built_in() {
            is_among("ABC Protocol", query.name(it))
        } else {
            has_word(query.header(it), "ABCMeta")
        }
    };
    if !lineage.classes.iter().any(is_enforced) || !are_bases_known(query, &lineage) {
        return None;
    }
    let read = || lineage.classes.iter().copied().filter(|it| !it.file.is_built_in());
    if read().any(|it| {
        is_wrapped(query, it)
            || sources.bound(it.file, sources.def(it).body, Name::of("__new__")).next().is_some()
    }) {
        return None;
    }
    let mut seen = Vec::new();
    let mut missing: Vec<_> = read()
        .flat_map(|it| sources.members(it))
        .filter(|&it| !sources.def(it).flags.has(Flags::ASSIGNED))
        .collect();
    missing.retain(|&member| {
        let is_nearest = !seen.contains(&query.name(member));
        seen.push(query.name(member));
        is_nearest && decorators(query, member).any(|name| name.starts_with("abstract"))
    });
    Omission::of_members(query, FindingKind::MissingMethod, Some(class), &missing)
}
