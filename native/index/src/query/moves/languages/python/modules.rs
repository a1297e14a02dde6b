//! The dotted name of a module, from its path.

use patchbay_facts::Language;

use crate::paths;
use crate::query::Query;
use crate::query::moves::lists::aliased;
use crate::query::moves::{MoveError, Result};
use crate::sources::FileId;
use crate::text::{is_among, is_identifier};
use crate::workspace::Texts;

const STANDARD_MODULES: &str = "\
    abc aifc argparse array ast asynchat asyncio asyncore atexit audioop base64 bdb binascii bisect builtins bz2 \
    cProfile calendar cgi cgitb chunk cmath cmd code codecs codeop collections colorsys compileall concurrent \
    configparser contextlib contextvars copy copyreg crypt csv ctypes curses dataclasses datetime dbm decimal \
    difflib dis distutils doctest email encodings ensurepip enum errno faulthandler fcntl filecmp fileinput fnmatch \
    fractions ftplib functools gc genericpath getopt getpass gettext glob graphlib grp gzip hashlib heapq hmac html \
    http imaplib imghdr imp importlib inspect io ipaddress itertools json keyword linecache locale logging lzma \
    mailbox mailcap marshal math mimetypes mmap modulefinder msilib msvcrt multiprocessing netrc nis nntplib nt \
    ntpath nturl2path numbers opcode operator optparse os ossaudiodev pathlib pdb pickle pickletools pipes pkgutil \
    platform plistlib poplib posix posixpath pprint profile pstats pty pwd py_compile pyclbr pydoc pyexpat queue \
    quopri random re readline reprlib resource rlcompleter runpy sched secrets select selectors shelve shlex shutil \
    signal site smtpd smtplib sndhdr socket socketserver spwd sqlite3 sre_compile sre_constants sre_parse ssl stat \
    statistics string stringprep struct subprocess sunau symtable sys sysconfig syslog tabnanny tarfile telnetlib \
    tempfile termios textwrap threading time timeit tkinter token tokenize tomllib trace traceback tracemalloc tty \
    turtle types typing unicodedata unittest urllib uu uuid venv warnings wave weakref webbrowser winreg winsound \
    wsgiref xdrlib xml xmlrpc zipapp zipfile zipimport zlib zoneinfo";

/// The path that a module's name spells: without `.py`, and without `/__init__`.
pub(super) fn module_path(path: &str) -> &str {
    match path.strip_suffix(".py").or(path.strip_suffix(".pyi")) {
        Some(stem) if paths::file_name(stem) == "__init__" => paths::parent(stem),
        stem => stem.unwrap_or(path),
    }
}

fn is_package(query: &Query, folder: &str) -> bool {
    query.sources.id(&paths::join(folder, "__init__.py")).is_some()
}

/// The folder from which absolute imports of the module at `path` start.
///
/// `__init__.py` files do not tell: a package may lack them, and a root may have one. So the imports that the project
/// has are asked first: the root is the nearest folder above whose child on the way they spell.
pub(super) fn root_of(query: &mut Query, path: &str) -> String {
    let sources = query.sources;
    let module = module_path(path);
    for top in paths::ancestors(module).filter(|top| !top.is_empty()).collect::<Vec<_>>().into_iter().rev() {
        let name = paths::file_name(top);
        for file in sources.files_with_keyword(Language::Python, name).into_iter().take(200) {
            for (node, specifier) in query.specifiers_in(file) {
                let spelled = || paths::join(paths::parent(top), &specifier.replace('.', "/"));
                if specifier.split('.').next() == Some(name)
                    && path_at(query, node).is_some_and(|it| it == spelled())
                {
                    return paths::parent(top).to_owned();
                }
            }
        }
    }
    let folders = paths::ancestors(paths::parent(module)).filter(|folder| !folder.is_empty());
    let outermost = folders.filter(|folder| is_package(query, folder)).last();
    paths::parent(outermost.unwrap_or(module)).to_owned()
}

/// The [`module_path`] of the workspace's module or folder that a node stands for.
pub(super) fn path_at(query: &mut Query, node: crate::sources::NodeRef) -> Option<String> {
    match query.module_file_at(node) {
        Some(file) => Some(module_path(query.sources.path(file)).to_owned()),
        None => query
            .resolver
            .package_at(node)
            .filter(|folder| query.sources.ids_under(folder).next().is_some())
            .map(|it| it.to_string()),
    }
}

/// The root for a new path. It is the old one's if it can be, unless the new path lies in another project.
pub(super) fn root_after_move(query: &mut Query, old: &str, new: &str) -> String {
    let sources = query.sources;
    let old_root = root_of(query, old);
    let is_own = |file: &FileId| {
        sources.language(*file) == Language::Python && !paths::is_within(sources.path(*file), old)
    };
    let inhabited =
        paths::ancestors(paths::parent(new)).take_while(|folder| !paths::is_within(&old_root, folder));
    let neighbour = inhabited.into_iter().find_map(|folder| sources.ids_directly_in(folder).find(is_own));
    match neighbour {
        Some(file) if is_package(query, sources.folder(file)) || !paths::is_within(new, &old_root) => {
            root_of(query, sources.path(file))
        }
        _ if paths::is_within(new, &old_root) => old_root,
        _ => String::new(),
    }
}

pub(super) fn dotted(root: &str, module: &str) -> String {
    module.get(root.len()..).unwrap_or_default().trim_start_matches('/').replace('/', ".")
}

/// How a file in `folder` names a module after `from`. It is relative if that is wanted, and both are in one package.
pub(super) fn specifier(root: &str, module: &str, folder: &str, wants_relative: bool) -> String {
    let absolute = dotted(root, module);
    let top = paths::join(root, absolute.split('.').next().unwrap_or_default());
    if !wants_relative || absolute.is_empty() || !paths::is_within(folder, &top) {
        return absolute;
    }
    let relative = paths::relative(folder, module);
    let parts: Vec<_> = relative.split('/').filter(|part| !part.is_empty()).collect();
    let ups = parts.iter().take_while(|part| **part == "..").count();
    ".".repeat(ups + 1) + &parts[ups..].join(".")
}

pub(super) fn require_importable(query: &mut Query, old: &str, new: &str) -> Result<()> {
    let name = dotted(&root_after_move(query, old, new), module_path(new));

    if !name.split('.').all(is_identifier) {
        return Err(MoveError::BadDestination(format!("Python cannot import `{name}`")));
    }
    let sources = query.sources;
    if sources.id(new).is_none() && is_among(STANDARD_MODULES, &name) {
        return Err(MoveError::BadDestination(format!("`{name}` is a module of the standard library")));
    }
    let twin = [format!("{}.py", module_path(new)), format!("{}/__init__.py", module_path(new))];
    match twin.iter().find(|path| *path != new && *path != old && sources.id(path).is_some()) {
        Some(other) => Err(MoveError::BadDestination(format!("`{other}` is the module `{name}` already"))),
        None => Ok(()),
    }
}

/// An `__init__.py` for each new folder above `path`, if those are inside a package.
pub(super) fn missing_packages(query: &Query, path: &str) -> Texts {
    let folders: Vec<_> = paths::ancestors(paths::parent(path)).collect();
    let new = folders.iter().take_while(|folder| !query.root.join(folder).is_dir()).count();
    if !folders.get(new).is_some_and(|existing| is_package(query, existing)) {
        return Texts::new();
    }
    folders[..new].iter().map(|folder| (paths::join(folder, "__init__.py"), Some(String::new()))).collect()
}

/// The statement that imports the module `name` as `local`. `package` is empty for a top-level module.
pub(super) fn import_of_module(package: &str, name: &str, local: &str) -> String {
    let item = aliased(name, local);
    if package.is_empty() { format!("import {item}") } else { format!("from {package} import {item}") }
}

/// The [`module_path`] that a specifier such as `..a.b` names from `folder`. `None` if it is not relative.
pub(super) fn relative_path(folder: &str, specifier: &str) -> Option<String> {
    let name = specifier.trim_start_matches('.');
    let ups = (specifier.len() - name.len()).checked_sub(1)?;
    Some(paths::join(folder, &("../".repeat(ups) + &name.replace('.', "/"))))
}
