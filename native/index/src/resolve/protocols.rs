//! What loops, subscripts, destructuring and `await` give. The preludes say so through hidden members.

use patchbay_facts::{Expr, Kind, Language};

use super::types::{Bindings, Env};
use super::{Ident, Resolver, Ty, Type};
use crate::sources::NodeRef;

const ITEM: Ident = Ident::of("__item__");
const ENTRY: Ident = Ident::of("__index__");
const AWAITED: Ident = Ident::of("__awaited__");

impl Resolver<'_> {
    /// The standard type that a literal's type is a case of.
    pub(super) fn widen(&mut self, ty: Ty, language: Language) -> Ty {
        match (self.kind(ty), language) {
            (Type::Text(_), _) => self.standard(language, Ident::of("String"), &[]),
            (Type::Tuple(items), Language::TypeScript | Language::Python) => {
                let item = self.union(items.iter().copied());
                self.standard(
                    language,
                    if language == Language::Python { Ident::of("tuple") } else { Ident::of("Array") },
                    &[item],
                )
            }
            (Type::Tuple(_), _) => Ty::FOREIGN,
            _ => ty,
        }
    }

    /// What is left to say of an operation that no declaration describes.
    fn undescribed(&self, operand: Ty) -> Ty {
        self.opaque_result(&[operand])
    }

    fn method_result(&mut self, ty: Ty, method: Ident, language: Language) -> Option<Ty> {
        let method = self.member_type(ty, method, language)?;
        Some(self.result_of(method, language))
    }

    pub(super) fn iterate(&mut self, iterable: Ty, language: Language) -> Ty {
        self.map_options(iterable, |this, ty| {
            this.item_of(ty, language).unwrap_or_else(|| this.undescribed(ty))
        })
    }

    pub(super) fn item_of(&mut self, ty: Ty, language: Language) -> Option<Ty> {
        if language == Language::Rust {
            let item = self.member_type(ty, Ident::of("Item"), language)?;
            return Some(self.as_type(item));
        }
        if let (Type::Static(member), Language::Python) = (self.kind(ty), language) {
            return Some(member);
        }
        self.member_type(ty, ITEM, language).or_else(|| {
            let iterator = [Ident::of("__iter__"), Ident::of("__aiter__")]
                .into_iter()
                .find_map(|name| self.method_result(ty, name, language))?;
            self.member_type(iterator, ITEM, language)
                .or_else(|| self.method_result(iterator, Ident::of("__next__"), language))
        })
    }

    pub(super) fn awaited(&mut self, value: Ty, language: Language) -> Ty {
        self.map_options(value, |this, ty| match this.member_type(ty, AWAITED, language) {
            Some(inner) if language == Language::TypeScript => {
                this.bounded(inner, |this| this.awaited(inner, language))
            }
            Some(inner) => inner,
            None if language == Language::TypeScript && !matches!(this.kind(ty), Type::Foreign { .. }) => ty,
            None => match this.member_type(ty, Ident::of("Output"), language) {
                Some(output) => this.as_type(output),
                None => this.undescribed(ty),
            },
        })
    }

    pub(super) fn element(&mut self, whole: Ty, index: usize, language: Language) -> Ty {
        self.map_options(whole, |this, ty| match this.kind(ty) {
            Type::Tuple(items) => items.get(index).copied().unwrap_or(Ty::UNKNOWN),
            Type::Instance(def, env) if this.def(def).parameters.is_some() => {
                let field = this.defs(def.file, this.def(def).parameters).nth(index);
                field.map_or(Ty::UNKNOWN, |field| this.type_of_def(field, env, true))
            }
            Type::Instance(def, env) if language == Language::Python && this.is_named_tuple(ty) => {
                let field =
                    this.sources.members(def).filter(|&field| this.def(field).kind == Kind::Field).nth(index);
                field.map_or(Ty::UNKNOWN, |field| this.type_of_def(field, env, true))
            }
            _ if language == Language::Rust => this
                .member_type(ty, Ident::new(&index.to_string()), language)
                .unwrap_or_else(|| this.undescribed(ty)),
            _ => this
                .entry_of(ty, language)
                .or_else(|| this.item_of(ty, language))
                .unwrap_or_else(|| this.undescribed(ty)),
        })
    }

    fn is_named_tuple(&mut self, ty: Ty) -> bool {
        let class = self.standard_def(Language::Python, Ident::of("NamedTuple").name);
        class.is_some_and(|class| self.as_instance_of(ty, class).is_some())
    }

    /// What a subscript with an unknown key gives.
    pub(super) fn entry_of(&mut self, ty: Ty, language: Language) -> Option<Ty> {
        match language {
            Language::Python => self.method_result(ty, Ident::of("__getitem__"), language),
            Language::Rust => self.method_result(ty, Ident::of("index"), language),
            _ => self.member_type(ty, ENTRY, language),
        }
    }

    pub(super) fn index(&mut self, node: NodeRef, object: NodeRef, key: NodeRef) -> Ty {
        let (container, language) = (self.value(object), self.language(node.file));
        if let (Language::TypeScript, Expr::Name { name, .. }) = (language, self.expr(key)) {
            // A member whose key is a symbol is declared under that symbol's name, in brackets.
            let text = format!("[{}]", self.facts(key.file).text(name));
            if let Some(member) = self.member_type(container, Ident::new(&text), language) {
                return member;
            }
        }
        match (language, self.kind(container), self.expr(key)) {
            (Language::TypeScript, ..)
                if self.is_generic(container) || matches!(self.kind(container), Type::Static(_)) =>
            {
                self.deferred_value(node)
            }
            (Language::TypeScript, ..) => {
                let key = self.type_at(key);
                self.typescript_index(container, key)
            }
            (Language::Python | Language::Go, Type::Static(_) | Type::Function { .. }, written) => {
                let arguments = if let Expr::Tuple(items) = written {
                    self.nodes(node.file, items).collect()
                } else {
                    vec![key]
                };
                self.apply(object, arguments)
            }
            _ if self.is_range(key) => container,
            _ => self.map_options(container, |this, ty| {
                this.entry_of(ty, language).unwrap_or_else(|| this.undescribed(ty))
            }),
        }
    }

    /// Whether a subscript with this key is a slice.
    fn is_range(&mut self, key: NodeRef) -> bool {
        if !matches!(self.language(key.file), Language::Python | Language::Rust) {
            return false;
        }
        let key = self.value(key);
        matches!(self.kind(key), Type::Instance(def, _) if def.file.is_prelude() && matches!(self.ident_of(def).text, "slice" | "Range"))
    }

    pub(super) fn typescript_index(&mut self, container: Ty, key: Ty) -> Ty {
        let language = Language::TypeScript;
        self.map_options(container, |this, ty| {
            this.map_options(key, |this, key| {
                let named = if let Type::Text(name) = this.kind(key) {
                    this.member_type(ty, Ident { name, text: "" }, language)
                } else {
                    None
                };
                named.or_else(|| this.entry_of(ty, language)).unwrap_or_else(|| this.any_member(ty))
            })
        })
    }

    /// An object that is indexed by an unknown key gives one of its members.
    fn any_member(&mut self, ty: Ty) -> Ty {
        match self.kind(ty) {
            Type::Instance(def, env) if !def.file.is_prelude() && self.def(def).kind != Kind::Class => {
                let members: Vec<_> = self
                    .sources
                    .members(def)
                    .take(64)
                    .map(|member| self.type_of_def(member, env, true))
                    .collect();
                Some(self.union(members)).filter(|&ty| ty != Ty::NOTHING).unwrap_or(Ty::UNKNOWN)
            }
            _ => self.undescribed(ty),
        }
    }

    /// `collection`, with `item` for those of its type arguments that are open.
    pub(super) fn fill(&mut self, collection: Ty, item: Ty) -> Ty {
        let Type::Instance(def, env) = self.kind(collection) else { return collection };
        let parameters = self.type_parameters(def);
        if !def.file.is_prelude() || item == Ty::NOTHING {
            return collection;
        }
        let mut filled = Bindings::new();
        for (index, &parameter) in parameters.iter().enumerate() {
            let part =
                if parameters.len() == 1 { item } else { self.element(item, index, self.language(def.file)) };
            let known = self.binding(env, parameter).filter(|&ty| ty != Ty::UNKNOWN);
            filled.push((parameter, known.unwrap_or(part)));
        }
        let env: Env = self.env(filled);
        self.instance(def, env)
    }

    /// A stated type with its `_` filled in from the value.
    pub(super) fn completed(&mut self, stated: Ty, value: NodeRef) -> Ty {
        match self.kind(stated) {
            Type::Unknown => self.value(value),
            Type::Instance(_, env) if self.bindings(env).iter().any(|&(_, ty)| ty == Ty::UNKNOWN) => {
                let actual = self.value(value);
                let merged = self.union([stated, actual]);
                self.options(merged).first().copied().unwrap_or(stated)
            }
            _ => stated,
        }
    }
}
