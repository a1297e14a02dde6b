//! A class browser's edits: a method or a class is compiled into its place, whether it is new or not.

use patchbay_facts::{DefId, Dialect, Flags, Kind};

use super::languages::{Methods, Namesakes, rules};
use super::layout::dedent;
use super::{Document, Placement, Role};
use crate::{Error, Result};

/// What tells a method from the others of its class.
pub struct Selector {
    pub name: String,
    pub is_static: bool,
    role: Role,
    /// Its signature without names. Overloads differ in it, and so do a Rust trait's implementations.
    types: String,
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

    /// Every declaration of them, setters and overloads too.
    fn methods(&self, class: DefId) -> impl Iterator<Item = DefId> {
        let has_bodies = self.facts[class].kind != Kind::Interface;
        self.facts.def_ids().filter(move |&id| {
            has_bodies && self.facts[id].scope == self.facts[class].body && self.is_function(id)
        })
    }

    /// Whether a method with this selector is a new version of `member`, or of one of its accessors.
    pub fn is_replaced_by(&self, member: DefId, other: &Selector) -> bool {
        self.declarations(member).any(|part| self.is_function(part) && self.is_same(part, other))
    }

    fn is_same(&self, method: DefId, other: &Selector) -> bool {
        let own = self.selector(method);
        let is_told_apart = match self.rules.namesakes {
            Namesakes::None => false,
            Namesakes::OneIsStatic => own.is_static != other.is_static,
            Namesakes::ParameterTypes => own.types != other.types,
            Namesakes::Traits => {
                self.facts[self.facts.owner(method)].supertypes.is_some() && own.types != other.types
            }
        };
        own.name == other.name && own.role == other.role && !is_told_apart
    }

    fn selector(&self, method: DefId) -> Selector {
        let def = &self.facts[method];
        let name = self.name(method).to_owned();
        let mut types = String::new();
        let mut copied = def.pos as usize + name.len();
        for parameter in self.facts.defs_in(def.parameters) {
            types += self.text.get(copied..self.facts[parameter].pos as usize).unwrap_or_default();
            copied = self.facts[parameter].pos as usize + self.name(parameter).len();
        }
        if self.rules.namesakes == Namesakes::Traits {
            types += self
                .text
                .get(copied..def.header_end as usize)
                .unwrap_or_default()
                .split("->")
                .next()
                .unwrap_or_default();
        }
        let types = types.replace("final ", "").split_whitespace().collect();
        Selector {
            is_static: self.facts.is_static(method, self.dialect.language()),
            role: self.role(method),
            name,
            types,
        }
    }

    /// Adds the one method in `source` to `home`, which is a class or a block of its methods.
    pub fn add_method(&self, home: DefId, source: &str) -> Result<(Self, Selector)> {
        let added = self.add_member(home, source)?;
        let mut found: Vec<_> = added.written().collect();
        found.sort_by_key(|&id| added.role(id) != Role::Main);
        found.dedup_by_key(|id| added.facts[*id].name);
        let class = self.name(home);
        match found[..] {
            [method]
                if added.facts[method].body.is_some() && added.name(added.facts.owner(method)) == class =>
            {
                let selector = added.selector(method);
                Ok((added, selector))
            }
            _ => Err(Error::Unfit("source", format!("expected exactly one method of `{class}`"))),
        }
    }

    fn add_member(&self, home: DefId, source: &str) -> Result<Self> {
        let def = &self.facts[home];
        let extent = self.extent(home);
        let layout = self.layout();
        let name = self.name(home);
        match self.rules.methods {
            Methods::AfterType if def.kind != Kind::Interface => {
                let owns = |&id: &DefId| {
                    self.facts[id].kind == Kind::Method && self.name(self.facts.owner(id)) == name
                };
                let last = self.facts.symbols().filter(owns).last().unwrap_or(home);
                let is_grouped = !self.indent_at(self.extent(last).start).is_empty();
                return self.insert(if is_grouped { DefId::NONE } else { last }, Placement::After, source);
            }
            Methods::InImplBlock if !matches!(def.kind, Kind::Impl | Kind::Interface) => {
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
        if self.rules.has_indented_blocks {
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
            .strip_suffix(self.rules.body_end)
            .ok_or(Error::Unfit("className", "it has no body to hold a method".into()))?;
        let blank = if inside.trim_end().ends_with('{')
            || inside.trim_end().len() + extent.start == def.header_end as usize
        {
            ""
        } else {
            layout.newline
        };
        let with = [blank, &member, layout.newline, self.indent_at(extent.start)].concat();
        self.splice(extent.start + inside.trim_end().len()..extent.start + inside.len(), &with)
    }

    /// A class as it is written, without its methods.
    pub fn definition(&self, class: DefId) -> String {
        let extent = self.extent(class);
        let mut text = String::new();
        let mut copied = extent.start;
        for method in self.methods(class).map(|id| self.declaration(id)) {
            text += self.text.get(copied..method.start).unwrap_or_default().trim_end();
            copied = copied.max(self.past_trailer(method.end)).min(extent.end);
        }
        text += &self.text[copied..extent.end];
        if self.rules.has_indented_blocks && text.ends_with(':') {
            text.extend(["\n", &self.body_indent(class), "pass"]);
        }
        dedent(&text, self.indent_at(extent.start))
    }

    /// Replaces a class, keeping those of its methods that `source` does not define.
    pub fn redefine(&self, class: DefId, source: &str) -> Result<Self> {
        let name = self.name(class);
        let start = self.extent(class).start;
        let find = |document: &Self| {
            let mut later = document.facts.symbols().filter(|&id| document.facts[id].pos as usize >= start);
            later
                .find(|&id| document.name(id) == name)
                .ok_or_else(|| Error::Unfit("source", format!("it does not define `{name}`")))
        };
        let mut document = self.replace(class, source)?;
        let defined: Vec<_> = document.methods(find(&document)?).map(|id| document.selector(id)).collect();
        let is_replaced = |id| defined.iter().any(|new| self.is_same(id, new));
        let mut kept = Vec::new();
        for method in self.methods(class).filter(|&id| !is_replaced(id)) {
            let extent = self.declaration(method);
            if self.indent_at(extent.start) != self.body_indent(class) && self.rules.has_indented_blocks {
                let why =
                    format!("`{}` is defined under a condition, so it must be given too", self.name(method));
                return Err(Error::Unfit("source", why));
            }
            kept.push(
                [self.indent_at(extent.start), &self.text[extent.start..self.past_trailer(extent.end)]]
                    .concat(),
            );
        }
        if !kept.is_empty() {
            document = document.add_member(find(&document)?, &kept.join("\n\n"))?;
        }
        Ok(document)
    }

    /// The name of the one class that `source` defines in `dialect`.
    pub fn class_defined_by(source: &str, dialect: Dialect) -> Result<String> {
        // Some languages parse only after a line such as `package source`.
        let (_, preface) = new_module("source", dialect).unwrap_or_default();
        let empty = Self::parse("source".into(), dialect, preface);
        let document = empty.insert(DefId::NONE, Placement::After, source)?;
        let classes = document.written().filter(|&id| document.facts[id].kind.has_members());
        match classes.collect::<Vec<_>>()[..] {
            [class] => Ok(document.name(class).to_owned()),
            _ => Err(Error::Unfit("source", "expected exactly one class".into())),
        }
    }
}

/// The file, and its text, that makes an empty module at `path`, if the language has such a thing.
pub fn new_module(path: &str, dialect: Dialect) -> Option<(String, String)> {
    rules(dialect.language()).new_module.map(|new_module| new_module(path, dialect))
}
