//! Rust, parsed by rust-analyzer's parser. References are transparent: `&T` has the members of `T`.

mod expansion;
mod expressions;
mod macros;
mod parse;
mod patterns;
mod rules;
mod types;

use ra_ap_parser::TopEntryPoint;
use ra_ap_syntax::ast::{self, HasModuleItem, HasName};
use ra_ap_syntax::{AstNode, SyntaxKind, SyntaxNode};

use crate::builder::{Builder, Span};
use crate::{DefId, Expr, Flags, Kind, Namespaces, NodeId, PassageKind, Role, ScopeId, ScopeKind};

struct Lowering<'a> {
    b: &'a mut Builder,
    /// Where the tree being lowered starts in the file or expansion: a macro's arguments are parsed apart.
    offset: u32,
    macros: expansion::Macros,
    /// The members of the type that `Self` means here.
    this: Option<ScopeId>,
    /// Items of a trait, or of an implementation of one, are as public as the trait.
    in_trait: bool,
}

pub fn lower(builder: &mut Builder, source: &str) {
    let (tree, errors) = parse::with_errors(TopEntryPoint::SourceFile, source);
    errors.into_iter().for_each(|(pos, message)| builder.error(pos as u32, message));
    let mut lowering = Lowering {
        b: builder,
        offset: 0,
        macros: expansion::Macros::new(source),
        this: None,
        in_trait: false,
    };
    children(&tree).for_each(|item| lowering.item(&item));
}

fn child<N: AstNode>(node: &SyntaxNode) -> Option<N> {
    node.children().find_map(N::cast)
}

fn children<N: AstNode>(node: &SyntaxNode) -> impl Iterator<Item = N> + use<N> {
    node.children().filter_map(N::cast)
}

impl Lowering<'_> {
    fn start(&self, node: &impl AstNode) -> u32 {
        self.position(node.syntax().text_range().start())
    }

    fn end(&self, node: &impl AstNode) -> u32 {
        self.position(node.syntax().text_range().end())
    }

    /// The node without the comments that the parser attaches to its front.
    fn span(&self, node: &SyntaxNode) -> Span {
        if self.macros.is_expanding() {
            return self.expanded_span(node);
        }
        let first = node.children_with_tokens().find(|element| !element.kind().is_trivia());
        let start = first.map_or(node.text_range(), |first| first.text_range()).start();
        self.position(start)..self.position(node.text_range().end())
    }

    /// What a macro has written is in no one stretch of the file.
    fn note_passage(&mut self, kind: PassageKind, node: &SyntaxNode) {
        if !self.macros.is_expanding() {
            let span = self.span(node);
            self.b.passage(kind, span);
        }
    }

    fn declare(&mut self, node: &SyntaxNode, kind: Kind) -> DefId {
        let span = self.span(node);
        let name = child::<ast::Name>(node);
        let pos = name.as_ref().map_or(span.start, |name| self.start(name));
        let def = self.b.define(name.as_ref().map_or("", |name| name.text()), pos, kind, span);
        let is_public = child::<ast::Visibility>(node).map(|it| it.syntax().text() == "pub");
        self.b[def].flags |= match is_public {
            Some(public) => Flags::EXPORTED.when(public),
            None if self.in_trait || kind == Kind::Variant => Flags::EXPORTED,
            None => Flags::PRIVATE,
        };
        for attribute in children::<ast::Attr>(node) {
            let text = attribute.syntax().to_string();
            let name = text.trim_start_matches("#[").split(['(', ']', ' ']).next().unwrap_or_default();
            let inert = matches!(
                name,
                "inline"
                    | "derive"
                    | "allow"
                    | "expect"
                    | "cfg"
                    | "cfg_attr"
                    | "doc"
                    | "must_use"
                    | "cold"
                    | "repr"
            );
            self.b[def].flags |= Flags::TEST.when(name.ends_with("test") || text == "#[cfg(test)]")
                | Flags::EXPORTED.when(name == "macro_export")
                | Flags::DECORATED.when(!inert);
        }
        let is_body = |kind| {
            use SyntaxKind::*;
            matches!(
                kind,
                BLOCK_EXPR | RECORD_FIELD_LIST | VARIANT_LIST | ASSOC_ITEM_LIST | ITEM_LIST | TOKEN_TREE
            )
        };
        if let Some(body) = node.children().find(|part| is_body(part.kind())) {
            let start = self.position(body.text_range().start());
            if (pos..self.b[def].end).contains(&start) {
                self.b[def].header_end = start;
            }
        }
        def
    }

    /// Lowers `members` in the body of `def`, after its generic parameters.
    fn body(&mut self, def: DefId, node: &SyntaxNode, members: impl FnOnce(&mut Self)) {
        let outer = (self.b.open_body(def, ScopeKind::Members), self.this, self.in_trait);
        if !matches!(self.b[def].kind, Kind::Alias | Kind::Variant) {
            self.this = Some(self.b.scope);
        }
        self.generics(def, node);
        members(self);
        (self.b.scope, self.this, self.in_trait) = outer;
    }

    fn item(&mut self, item: &ast::Item) {
        if !self.b.descend(self.start(item)) {
            return;
        }
        let node = item.syntax();
        match item {
            ast::Item::Fn(it) => self.function(it),
            ast::Item::Struct(_) | ast::Item::Union(_) => {
                let def = self.declare(node, Kind::Struct);
                self.body(def, node, |this| this.fields(def, child(node)));
            }
            ast::Item::Enum(it) => {
                let def = self.declare(node, Kind::Enum);
                self.body(def, node, |this| {
                    it.variant_list().iter().flat_map(|list| list.variants()).for_each(|it| this.variant(&it))
                });
            }
            ast::Item::Trait(it) => {
                let def = self.declare(node, Kind::Interface);
                self.body(def, node, |this| {
                    let supertraits = this.bounds(child(node));
                    this.associated_items(def, &supertraits, it.assoc_item_list());
                });
            }
            ast::Item::Impl(it) => self.implementation(it),
            ast::Item::TypeAlias(it) => self.type_alias(it),
            ast::Item::Const(_) | ast::Item::Static(_) => {
                let is_variable = matches!(item, ast::Item::Static(_));
                let def = self.declare(node, if is_variable { Kind::Variable } else { Kind::Constant });
                let ty = self.ty(child(node));
                let value = self.expression(child(node));
                self.b.annotated(value, ty);
                self.b[def].ty = ty;
            }
            ast::Item::Module(it) => self.module(it),
            ast::Item::Use(it) => {
                self.note_passage(PassageKind::Import, node);
                let role =
                    if child::<ast::Visibility>(node).is_some() { Role::Reexport } else { Role::Import };
                it.use_tree().into_iter().for_each(|tree| self.use_tree(&tree, None, role));
            }
            ast::Item::ExternCrate(it) => {
                if let (Some(original), Some(alias)) = (it.name_ref(), it.rename().and_then(|it| it.name())) {
                    let name = if original.text() == "self" { "crate" } else { original.text() };
                    let value = self.b.name(name, self.start(&original), Namespaces::TYPE, Role::Implicit);
                    self.b.import(self.b.scope, alias.text(), self.start(&alias), value);
                }
            }
            ast::Item::ExternBlock(it) => it
                .extern_item_list()
                .iter()
                .flat_map(|list| children(list.syntax()))
                .for_each(|it| self.item(&it)),
            ast::Item::MacroRules(_) | ast::Item::MacroDef(_) => {
                self.declare(node, Kind::Macro);
                children(node).for_each(|rules| self.loose_tokens(&rules));
                if let ast::Item::MacroRules(it) = item {
                    self.remember_rules(it);
                }
            }
            ast::Item::MacroCall(it) => self.item_macro(it),
            ast::Item::AsmExpr(_) => {}
        }
        self.b.ascend();
    }

    fn module(&mut self, it: &ast::Module) {
        let def = self.declare(it.syntax(), Kind::Module);
        if let Some(list) = it.item_list() {
            let outer = self.b.open_body(def, ScopeKind::Module);
            list.items().for_each(|item| self.item(&item));
            self.b.scope = outer;
            return;
        }
        let attributes = children::<ast::Attr>(it.syntax()).map(|attribute| attribute.syntax().to_string());
        // Of several `cfg_attr` paths, the first stands for the module.
        let path = attributes
            .filter(|text| text.starts_with("#[path") || text.starts_with("#[cfg_attr"))
            .find_map(|text| {
                let (_, rest) = text.split_once("path =").or_else(|| text.split_once("path="))?;
                Some(rest.split('"').nth(1)?.to_owned())
            });
        let specifier = path.unwrap_or_else(|| self.b.facts.text(self.b[def].name).to_owned());
        self.b[def].value = self.b.module(&specifier, self.b[def].pos);
    }

    fn fields(&mut self, owner: DefId, list: Option<ast::FieldList>) {
        if !matches!(list, Some(ast::FieldList::RecordFieldList(_))) {
            self.b[owner].namespaces = Namespaces::TYPE | Namespaces::VALUE;
        }
        let mut positional = Vec::new();
        for field in list.iter().flat_map(|list| list.syntax().children()) {
            let def = if field.kind() == SyntaxKind::TUPLE_FIELD {
                let span = self.span(&field);
                let def = self.b.define(&positional.len().to_string(), span.start, Kind::Field, span);
                self.b[def].flags |= Flags::LOCAL;
                positional.push(def);
                def
            } else {
                self.declare(&field, Kind::Field)
            };
            self.b[def].ty = self.ty(child(&field));
        }
        self.b[owner].parameters = self.b.def_list(&positional);
    }

    fn variant(&mut self, it: &ast::Variant) {
        let def = self.declare(it.syntax(), Kind::Variant);
        self.body(def, it.syntax(), |this| this.fields(def, it.field_list()));
        self.expression(it.const_arg().and_then(|it| it.expr()));
    }

    fn implementation(&mut self, it: &ast::Impl) {
        let target = it.self_ty();
        let head = target.iter().flat_map(|ty| ty.syntax().descendants()).find_map(ast::Path::cast);
        let name = head.and_then(|path| path.segment()?.name_ref());
        let span = self.span(it.syntax());
        let def = self.b.define(name.as_ref().map_or("", |name| name.text()), span.start, Kind::Impl, span);
        self.body(def, it.syntax(), |this| {
            this.b[def].ty = this.ty(target);
            let implemented = Vec::from_iter(it.trait_().map(|ty| this.ty(Some(ty))));
            this.associated_items(def, &implemented, it.assoc_item_list());
        });
    }

    fn associated_items(&mut self, owner: DefId, traits: &[NodeId], list: Option<ast::AssocItemList>) {
        traits.iter().for_each(|&it| self.b.set_role(it, Role::Extends));
        self.b[owner].supertypes = self.b.list(traits);
        self.in_trait = self.b[owner].kind == Kind::Interface || !traits.is_empty();
        for item in list.iter().flat_map(|list| children::<ast::Item>(list.syntax())) {
            self.item(&item);
            // Choosing a trait's type or constant is a use of it.
            let namespaces =
                if matches!(item, ast::Item::TypeAlias(_)) { Namespaces::TYPE } else { Namespaces::VALUE };
            if let (Kind::Impl, [implemented], ast::Item::TypeAlias(_) | ast::Item::Const(_)) =
                (self.b[owner].kind, traits, &item)
                && let Some(name) = child::<ast::Name>(item.syntax())
            {
                self.b.member(*implemented, name.text(), self.start(&name), namespaces, Role::Extends);
            }
        }
    }

    fn type_alias(&mut self, it: &ast::TypeAlias) {
        let scope = self.b.facts[self.b.scope];
        let associated = Flags::ASSOCIATED.when(scope.kind == ScopeKind::Members);
        if self.b[scope.owner].kind == Kind::Interface && scope.kind == ScopeKind::Members {
            // To its trait, an associated type is one more parameter.
            let def = self.declare(it.syntax(), Kind::TypeParameter);
            self.b[def].flags = self.b[def].flags.difference(Flags::LOCAL) | associated;
            let bounds = self.bounds(child(it.syntax()));
            self.b[def].ty = self.b.intersection(&bounds);
            return;
        }
        let def = self.declare(it.syntax(), Kind::Alias);
        self.b[def].flags |= associated;
        self.body(def, it.syntax(), |this| this.b[def].ty = this.ty(it.ty()));
    }

    fn function(&mut self, it: &ast::Fn) {
        let is_member = self.b.facts[self.b.scope].kind == ScopeKind::Members;
        let def = self.declare(it.syntax(), if is_member { Kind::Method } else { Kind::Function });
        let receiver = it.param_list().and_then(|list| list.self_param());
        self.b[def].flags |= Flags::ASYNC.when(it.async_token().is_some())
            | Flags::SIGNATURE.when(it.body().is_none())
            | Flags::STATIC.when(is_member && receiver.is_none());
        if self.b.scope == ScopeId::TOP && self.b.facts.text(self.b[def].name) == "main" {
            self.b[DefId::NONE].flags |= Flags::MAIN;
        }
        let outer = (self.b.open_function(def), std::mem::take(&mut self.in_trait));
        self.generics(def, it.syntax());
        let receiver = receiver.map(|receiver| {
            self.b[def].namespaces = Namespaces::VALUE | Namespaces::METHOD;
            self.ty(receiver.ty());
            let ty = self.this_type();
            self.b.parameter("self", self.start(&receiver), ty, Flags::RECEIVER)
        });
        self.parameters(def, receiver, it.param_list());
        self.b[def].ty = it.ret_type().map_or(Builder::NOTHING, |returns| self.ty(returns.ty()));
        if let Some(body) = it.body() {
            let value = self.block(&body);
            self.b.returned(value);
        }
        self.b.close_function(outer.0);
        self.in_trait = outer.1;
    }

    fn parameters(&mut self, function: DefId, receiver: Option<DefId>, list: Option<ast::ParamList>) {
        let mut ids = Vec::from_iter(receiver);
        for parameter in list.iter().flat_map(|list| list.params()) {
            let ty = self.ty(parameter.ty());
            let name =
                parameter.pat().and_then(|pattern| ast::IdentPat::cast(pattern.syntax().clone())?.name());
            let pos = name.as_ref().map_or(self.start(&parameter), |name| self.start(name));
            let id = self.b.parameter(name.as_ref().map_or("", |name| name.text()), pos, ty, Flags::NONE);
            if name.is_none() {
                let whole = self.b.node(Expr::Def(id));
                self.pattern(parameter.pat(), whole, self.end(&parameter));
            }
            ids.push(id);
        }
        self.b[function].parameters = self.b.def_list(&ids);
    }

    fn this_type(&mut self) -> NodeId {
        self.this.map_or(NodeId::NONE, |members| self.b.node(Expr::This(members)))
    }

    fn use_tree(&mut self, tree: &ast::UseTree, prefix: Option<(NodeId, String)>, role: Role) {
        let segments: Vec<_> =
            tree.path().iter().flat_map(|path| path.segments()).filter_map(|it| it.name_ref()).collect();
        let is_leaf = tree.use_tree_list().is_none() && tree.star_token().is_none();
        let mut path = prefix;
        let mut pos = self.start(tree);
        for (index, segment) in segments.iter().enumerate() {
            if segment.text() == "self" && path.is_some() {
                continue;
            }
            let namespaces =
                if is_leaf && index + 1 == segments.len() { Namespaces::ALL } else { Namespaces::TYPE };
            let qualifier = path.map(|(node, _)| node);
            path = Some((self.segment(qualifier, segment, namespaces, role), segment.text().to_owned()));
            pos = self.start(segment);
        }
        if let Some(list) = tree.use_tree_list().filter(|_| self.b.descend(pos)) {
            list.use_trees().for_each(|inner| self.use_tree(&inner, path.clone(), role));
            self.b.ascend();
        } else if let Some((value, name)) = path {
            if !is_leaf {
                return self.b.star(self.b.scope, value);
            }
            let def = match tree.rename().map(|rename| rename.name()) {
                Some(Some(alias)) => self.b.import(self.b.scope, alias.text(), self.start(&alias), value),
                Some(None) => self.b.import(self.b.scope, "_", pos, value),
                None => self.b.import(self.b.scope, &name, pos, value),
            };
            self.b[def].flags |= Flags::EXPORTED.when(role == Role::Reexport);
        }
    }
}
