//! A class browser's edits: a method or a class is compiled into its place, whether it is new or not.

use patchbay_facts::{DefId, Dialect, Flags, Kind, Language};

use super::layout::dedent;
use super::{Document, Placement};
use crate::{Error, Result};

/// What tells a method from the others of its class.
pub struct Selector {
    pub name: String,
    pub is_static: bool,
    /// Java's overloads differ in these.
    parameter_types: Vec<String>,
}

impl Document {
    /// What the body of `class` declares, without the fields that its methods assign.
    pub(super) fn members(&self, class: DefId) -> impl Iterator<Item = DefId> {
        let is_member = move |&id: &DefId| {
            self.facts[id].scope == self.facts[class].body
                && self.facts[id].kind != Kind::TypeParameter
                && !self.facts[id].flags.has(Flags::ASSIGNED)
        };
        self.facts.symbols().filter(is_member)
    }

    fn methods(&self, class: DefId) -> impl Iterator<Item = DefId> {
        let has_bodies = self.facts[class].kind != Kind::Interface;
        self.members(class).filter(move |&id| {
            has_bodies && self.facts[id].body.is_some() && !self.facts[id].kind.has_members()
        })
    }

    /// Whether a class cannot have both `method` and one with this selector.
    pub fn is_replaced_by(&self, method: DefId, other: &Selector) -> bool {
        let own = self.selector(method);
        let has_two_sides = self.language() == Language::TypeScript;
        (own.name == other.name && own.parameter_types == other.parameter_types)
            && (!has_two_sides || own.is_static == other.is_static)
    }

    fn selector(&self, method: DefId) -> Selector {
        let parameters =
            self.facts.defs_in(self.facts[method].parameters).filter(|_| self.language() == Language::Java);
        let written_type = |id: DefId| {
            let before = &self.text[..self.facts[id].pos as usize];
            before[before.rfind(['(', ',']).map_or(0, |at| at + 1)..].replace("final ", "").trim().to_owned()
        };
        let (name, is_static) = (self.name(method).to_owned(), self.facts.is_static(method, self.language()));
        Selector { name, is_static, parameter_types: parameters.map(written_type).collect() }
    }

    /// Adds the one method in `source` to `home`, which is a class or a block of its methods.
    pub fn add_method(&self, home: DefId, source: &str) -> Result<(Self, Selector)> {
        let added = self.add_member(home, source)?;
        // A second definition of a name is no symbol of its own, so all are looked at.
        let is_new = |&id: &DefId| {
            let it = &added.facts[id];
            added.edited.contains(&(it.pos as usize))
                && it.body.is_some()
                && it.name.is_some()
                && !it.flags.has(Flags::LOCAL)
                && !matches!(it.kind, Kind::Impl | Kind::Object)
        };
        let mut found: Vec<_> = added.facts.def_ids().filter(is_new).collect();
        found.dedup_by_key(|id| added.facts[*id].name);
        let class = self.name(home);
        match found[..] {
            [method] if added.name(added.facts.owner(method)) == class => {
                let selector = added.selector(method);
                Ok((added, selector))
            }
            _ => Err(Error::Unfit("source", format!("expected exactly one method of `{class}`"))),
        }
    }

    fn add_member(&self, home: DefId, source: &str) -> Result<Self> {
        let (def, extent, layout) = (&self.facts[home], self.extent(home), self.layout());
        let name = self.name(home);
        match self.language() {
            Language::Go if def.kind != Kind::Interface => {
                let owns = |&id: &DefId| {
                    self.facts[id].kind == Kind::Method && self.name(self.facts.owner(id)) == name
                };
                let last = self.facts.symbols().filter(owns).last().unwrap_or(home);
                let is_grouped = !self.indent_at(self.extent(last).start).is_empty();
                return self.insert(if is_grouped { DefId::NONE } else { last }, Placement::After, source);
            }
            Language::Rust if !matches!(def.kind, Kind::Impl | Kind::Interface) => {
                if def.type_parameters.is_some()
                    || self.text[def.pos as usize + name.len()..].starts_with('<')
                {
                    let why = "the type is generic and has no `impl` block; add one with edit_symbol";
                    return Err(Error::Unfit("className", why.into()));
                }
                let method = self.fit(source, layout.step())?;
                return self.insert(
                    home,
                    Placement::After,
                    &format!("impl {name} {{\n{}{method}\n}}", layout.step()),
                );
            }
            _ => {}
        }
        let indent = self.body_indent(home);
        let member = [layout.newline, &indent, &self.fit(source, &indent)?].concat();
        let body = self.text[extent.clone()].trim_end_matches(';');
        if self.language() == Language::Python {
            let header = ["pass", "..."]
                .iter()
                .find_map(|it| body.strip_suffix(it).filter(|rest| rest.trim_end().ends_with(':')));
            return match header.filter(|_| self.members(home).next().is_none()) {
                Some(header) => self.splice(extent.start + header.trim_end().len()..extent.end, &member),
                None => self.splice(
                    self.line_end(extent.end)..self.line_end(extent.end),
                    &[layout.newline, &member].concat(),
                ),
            };
        }
        let inside = body
            .strip_suffix('}')
            .ok_or(Error::Unfit("className", "it has no body to hold a method".into()))?;
        let blank = if inside.trim_end().ends_with('{') { "" } else { layout.newline };
        let with = [blank, &member, layout.newline, self.indent_at(extent.start)].concat();
        self.splice(extent.start + inside.trim_end().len()..extent.start + inside.len(), &with)
    }

    /// A class as it is written, without its methods.
    pub fn definition(&self, class: DefId) -> String {
        let (extent, mut text) = (self.extent(class), String::new());
        let mut copied = extent.start;
        for method in self.methods(class).map(|id| self.extent(id)) {
            text += self.text.get(copied..method.start).unwrap_or_default().trim_end();
            copied = copied.max(self.past_trailer(method.end)).min(extent.end);
        }
        text += &self.text[copied..extent.end];
        if self.language() == Language::Python && text.ends_with(':') {
            text.extend(["\n", &self.body_indent(class), "pass"]);
        }
        dedent(&text, self.indent_at(extent.start))
    }

    /// Replaces a class, keeping those of its methods that `source` does not define.
    pub fn redefine(&self, class: DefId, source: &str) -> Result<Self> {
        let (name, start) = (self.name(class), self.extent(class).start);
        let find = |document: &Self| {
            let mut later = document.facts.symbols().filter(|&id| document.facts[id].pos as usize >= start);
            later
                .find(|&id| document.name(id) == name)
                .ok_or_else(|| Error::Unfit("source", format!("it does not define `{name}`")))
        };
        let mut document = self.replace(class, source)?;
        let defined: Vec<_> = document.methods(find(&document)?).map(|id| document.selector(id)).collect();
        let kept = self
            .methods(class)
            .filter(|&id| !defined.iter().any(|new| self.is_replaced_by(id, new)))
            .map(|id| self.extent(id));
        let kept: Vec<_> =
            kept.map(|extent| [self.indent_at(extent.start), &self.text[extent]].concat()).collect();
        if !kept.is_empty() {
            document = document.add_member(find(&document)?, &kept.join("\n\n"))?;
        }
        Ok(document)
    }

    /// The name of the one class that `source` defines in `dialect`.
    pub fn class_defined_by(source: &str, dialect: Dialect) -> Result<String> {
        let preface = if dialect == Dialect::Go { "package source" } else { "" };
        let empty = Self::parse("source".into(), dialect, preface.into());
        let document = empty.insert(DefId::NONE, Placement::After, source)?;
        let classes =
            document.declared_in(0..document.text.len()).filter(|&id| document.facts[id].kind.has_members());
        match classes.collect::<Vec<_>>()[..] {
            [class] => Ok(document.name(class).to_owned()),
            _ => Err(Error::Unfit("source", "expected exactly one class".into())),
        }
    }
}

/// The file, and its text, that makes an empty module at `path`.
pub fn new_module(path: &str, dialect: Dialect) -> (String, String) {
    let name = path.rsplit('/').next().unwrap_or(path);
    match dialect.language() {
        Language::Python => (format!("{path}/__init__.py"), String::new()),
        Language::Go => (format!("{path}/{name}.go"), format!("package {}\n", name.replace('-', "_"))),
        Language::Rust => (format!("{path}.rs"), String::new()),
        Language::Java => {
            let package = ["java/", "src/"]
                .iter()
                .find_map(|root| path.rsplit_once(root))
                .map_or(path, |(_, rest)| rest);
            (format!("{path}/package-info.java"), format!("package {};\n", package.replace('/', ".")))
        }
        _ => (format!("{path}.{}", if dialect == Dialect::JavaScript { "js" } else { "ts" }), String::new()),
    }
}
