//! Collects the facts of one file as a front end walks it.

mod expressions;
mod finish;
pub mod narrowing;

use std::ops::{Index, IndexMut, Range};

use rustc_hash::FxHashMap;

use crate::{
    Def, DefId, Expr, Facts, Flags, InternedName, Kind, Language, List, Name, Namespaces, Node, NodeId,
    Passage, PassageKind, Scope, ScopeId, ScopeKind, SyntaxError, builder::narrowing::Block,
};

/// Deeper syntax is left out, which bounds the stack that a front end needs.
const MAX_DEPTH: u32 = 4000;
const MAX_ERRORS: usize = 20;

pub type Span = Range<u32>;

/// The state of the function around the one being lowered.
pub struct OuterFunction {
    scope: ScopeId,
    function: DefId,
    returns: Vec<NodeId>,
    block: Block,
}

pub struct Builder {
    pub facts: Facts,
    pub scope: ScopeId,
    pub function: DefId,
    pub block: Block,
    language: Language,
    interned_names: FxHashMap<Name, InternedName>,
    first_bindings: FxHashMap<(ScopeId, InternedName), DefId>,
    builtins: Vec<(&'static str, NodeId)>,
    returns: Vec<NodeId>,
    depth: u32,
}

impl Builder {
    pub const NOTHING: NodeId = NodeId(1);

    pub fn new(language: Language, text: &str) -> Self {
        let end = text.len() as u32;
        let mut builder = Self {
            facts: Facts {
                lists: vec![0].into(),
                nodes: Vec::with_capacity(text.len() / 12).into(),
                ..Facts::default()
            },
            scope: ScopeId::TOP,
            function: DefId::NONE,
            block: Block::function(end),
            language,
            interned_names: FxHashMap::with_capacity_and_hasher(text.len() / 80, Default::default()),
            first_bindings: FxHashMap::with_capacity_and_hasher(text.len() / 100, Default::default()),
            builtins: Vec::new(),
            returns: Vec::new(),
            depth: 0,
        };
        let top = Scope { kind: ScopeKind::Module, parent: ScopeId::TOP, owner: DefId::NONE };
        builder.facts.scopes.to_mut().extend([top, top]);
        builder.interned("");
        builder.node(Expr::Unknown);
        builder.node(Expr::Nothing);
        builder.anonymous(Kind::Module, 0..end);
        builder
    }

    pub fn interned(&mut self, text: &str) -> InternedName {
        let name = Name::new(text);
        *self.interned_names.entry(name).or_insert_with(|| {
            self.facts.strings.to_mut().push_str(text);
            self.facts.string_ends.push(self.facts.strings.len() as u32);
            self.facts.names.push(name);
            InternedName(self.facts.names.len() as u32 - 1)
        })
    }

    pub fn error(&mut self, pos: u32, message: impl ToString) {
        if self.facts.errors.len() < MAX_ERRORS {
            self.facts.errors.push(SyntaxError { pos, message: message.to_string() });
        }
    }

    pub fn passage(&mut self, kind: PassageKind, span: Span) {
        self.facts.passages.push(Passage { kind, start: span.start, end: span.end });
    }

    /// Enters one level of syntax, unless that is too deep. Pair with [`Builder::ascend`].
    pub fn descend(&mut self, pos: u32) -> bool {
        if self.depth == MAX_DEPTH {
            self.error(pos, format!("nested more than {MAX_DEPTH} levels deep; the rest is not indexed"));
            return false;
        }
        self.depth += 1;
        true
    }

    pub fn ascend(&mut self) {
        self.depth -= 1;
    }

    /// Runs `lower` on a piece of the file that was parsed alone, and moves what it adds to `offset`.
    pub fn at_offset<T>(&mut self, offset: u32, lower: impl FnOnce(&mut Self) -> T) -> T {
        self.relocated(|pos| pos.saturating_add(offset), lower)
    }

    /// The same, where `place` gives the position in the file for each one in the piece.
    pub fn relocated<T>(&mut self, place: impl Fn(u32) -> u32, lower: impl FnOnce(&mut Self) -> T) -> T {
        let first_node = self.facts.nodes.len();
        let first_def = self.facts.defs.len();
        let first_flow = self.facts.flows.len();
        let first_passage = self.facts.passages.len();
        let result = lower(self);
        for passage in &mut self.facts.passages[first_passage..] {
            passage.start = place(passage.start);
            passage.end = place(passage.end);
        }
        for node in &mut self.facts.nodes[first_node..] {
            node.pos = place(node.pos);
        }
        for def in &mut self.facts.defs[first_def..] {
            for pos in [&mut def.pos, &mut def.start, &mut def.end, &mut def.header_end] {
                *pos = place(*pos);
            }
        }
        for flow in &mut self.facts.flows[first_flow..] {
            for pos in [&mut flow.start, &mut flow.certain_until, &mut flow.until] {
                *pos = place(*pos);
            }
        }
        result
    }

    pub fn define(&mut self, text: &str, pos: u32, kind: Kind, span: Span) -> DefId {
        self.define_in(self.scope, text, pos, kind, span)
    }

    pub fn define_in(&mut self, scope: ScopeId, text: &str, pos: u32, kind: Kind, span: Span) -> DefId {
        let id = DefId(self.facts.defs.len() as u32);
        let name = self.interned(text);
        let local = id.is_some() && (kind == Kind::TypeParameter || self.is_local(scope));
        self.facts.defs.push(Def {
            name,
            kind,
            flags: Flags::LOCAL.when(local),
            namespaces: if text.is_empty() { Namespaces::NONE } else { namespaces_of(self.language, kind) },
            pos,
            start: span.start,
            end: span.end,
            header_end: span.end,
            scope,
            body: ScopeId::NONE,
            ty: NodeId::NONE,
            value: NodeId::NONE,
            node: NodeId::NONE,
            supertypes: List::NONE,
            parameters: List::NONE,
            type_parameters: List::NONE,
            primary: id,
        });
        if !matches!(kind, Kind::Impl) {
            self.first_bindings.entry((scope, name)).or_insert(id);
        }
        id
    }

    fn is_local(&self, scope: ScopeId) -> bool {
        let scope = self.facts[scope];
        matches!(scope.kind, ScopeKind::Function | ScopeKind::Block)
            || self[scope.owner].flags.has(Flags::LOCAL)
    }

    pub fn anonymous(&mut self, kind: Kind, span: Span) -> DefId {
        self.define("", span.start, kind, span)
    }

    /// A variable that the code before `visible_from` cannot see.
    pub fn local(&mut self, text: &str, pos: u32, visible_from: u32, ty: NodeId, value: NodeId) -> DefId {
        let id = self.define(text, pos, Kind::Variable, pos..visible_from);
        let def = &mut self[id];
        def.flags |= Flags::SEQUENTIAL | Flags::LOCAL;
        (def.ty, def.value) = (ty, value);
        id
    }

    pub fn parameter(&mut self, text: &str, pos: u32, ty: NodeId, flags: Flags) -> DefId {
        let id = self.define(text, pos, Kind::Parameter, pos..pos + text.len() as u32);
        self[id].ty = ty;
        self[id].flags |= flags;
        id
    }

    pub fn import(&mut self, scope: ScopeId, text: &str, pos: u32, value: NodeId) -> DefId {
        let id = self.define_in(scope, text, pos, Kind::Import, pos..pos + text.len() as u32);
        self[id].value = value;
        id
    }

    /// The expression that stands for `def`, and gives it a context.
    pub fn def_node(&mut self, def: DefId) -> NodeId {
        self[def].node = self.node_at(Expr::Def(def), self[def].pos);
        self[def].node
    }

    pub fn first_binding(&mut self, scope: ScopeId, text: &str) -> Option<DefId> {
        let name = self.interned(text);
        self.first_bindings.get(&(scope, name)).copied()
    }

    /// The nearest binding of `text` that has been seen so far.
    pub fn visible_binding(&mut self, text: &str) -> Option<DefId> {
        let mut scope = self.scope;
        loop {
            let found =
                self.first_binding(scope, text).filter(|_| self.facts[scope].kind != ScopeKind::Members);
            if found.is_some() || scope == ScopeId::TOP {
                return found;
            }
            scope = self.facts[scope].parent;
        }
    }

    /// Opens a block, and returns the scope to restore after it.
    pub fn open_block(&mut self) -> ScopeId {
        self.open(ScopeKind::Block, self.facts[self.scope].owner)
    }

    /// Opens the body of `def`, and returns the scope to restore after it.
    pub fn open_body(&mut self, def: DefId, kind: ScopeKind) -> ScopeId {
        let outer = self.open(kind, def);
        self[def].body = self.scope;
        outer
    }

    /// Opens the body of the namespace at the full, dotted `path`, and returns the scope to restore after it.
    pub fn open_namespace(&mut self, path: &str) -> ScopeId {
        let outer = self.open(ScopeKind::Module, DefId::NONE);
        let path = self.interned(path);
        self.facts.namespaces.push((self.scope, path));
        outer
    }

    /// The same for a namespace inside the current one.
    pub fn open_inner_namespace(&mut self, name: &str) -> ScopeId {
        match self.facts.namespace_around(self.scope) {
            "" => self.open_namespace(name),
            outer => self.open_namespace(&format!("{outer}.{name}")),
        }
    }

    pub fn is_in_class_body(&self) -> bool {
        self.facts[self.scope].kind == ScopeKind::Members
    }

    fn open(&mut self, kind: ScopeKind, owner: DefId) -> ScopeId {
        self.facts.scopes.push(Scope { kind, parent: self.scope, owner });
        std::mem::replace(&mut self.scope, ScopeId(self.facts.scopes.len() as u32 - 1))
    }

    pub fn open_function(&mut self, def: DefId) -> OuterFunction {
        let block = Block::function(self[def].end);
        OuterFunction {
            scope: self.open_body(def, ScopeKind::Function),
            function: std::mem::replace(&mut self.function, def),
            returns: std::mem::take(&mut self.returns),
            block: std::mem::replace(&mut self.block, block),
        }
    }

    pub fn close_function(&mut self, outer: OuterFunction) {
        let def = self.function;
        let returns = std::mem::replace(&mut self.returns, outer.returns);
        if !self[def].flags.has(Flags::SIGNATURE | Flags::GENERATOR) {
            self[def].value = self.union(&returns);
        }
        (self.scope, self.function, self.block) = (outer.scope, outer.function, outer.block);
    }

    /// The type of a function with these parameters and this result.
    pub fn function_type(&mut self, parameter_types: &[NodeId], result: NodeId, span: Span) -> NodeId {
        let def = self.anonymous(Kind::Function, span.clone());
        self[def].flags |= Flags::SIGNATURE | Flags::LOCAL;
        let outer = self.open_function(def);
        let parameters: Vec<_> =
            parameter_types.iter().map(|&ty| self.parameter("", span.start, ty, Flags::NONE)).collect();
        self[def].parameters = self.def_list(&parameters);
        self[def].ty = result;
        self.close_function(outer);
        self.def_node(def)
    }

    /// Records one more value that `def` may hold or, for a generator, yield.
    pub fn add_value(&mut self, def: DefId, value: NodeId) {
        let earlier = self[def].value;
        self[def].value = if earlier.is_some() {
            // Not `union`: the values keep their own contexts.
            let both = self.list(&[earlier, value]);
            self.facts.nodes.push(Node { expr: Expr::Union(both), pos: 0, up: NodeId::NONE });
            NodeId(self.facts.nodes.len() as u32 - 1)
        } else {
            value
        };
    }

    pub fn yielded(&mut self, value: NodeId) {
        let function = self.function;
        self[function].flags |= Flags::GENERATOR;
        self.add_value(function, value);
    }
}

fn namespaces_of(language: Language, kind: Kind) -> Namespaces {
    use Kind::*;
    match (language, kind) {
        (_, Impl) => Namespaces::NONE,
        (Language::Python | Language::Go | Language::Named(_), _) | (_, Import) => Namespaces::ALL,
        (Language::TypeScript, Class | Enum | Module) | (Language::TypeScript | Language::Rust, Variant) => {
            Namespaces::VALUE | Namespaces::TYPE
        }
        (_, Module | Class | Interface | Enum | Struct | Alias | TypeParameter) => Namespaces::TYPE,
        (Language::C, Field) => Namespaces::VALUE | Namespaces::FIELD,
        (
            Language::Java | Language::Kotlin | Language::CSharp | Language::Php | Language::Ruby,
            Function | Method,
        ) => Namespaces::METHOD,
        (Language::Php, Field) => Namespaces::FIELD,
        (Language::Ruby, Constant) => Namespaces::TYPE,
        (Language::Rust, Field) => Namespaces::FIELD,
        (_, Macro) => Namespaces::MACRO,
        _ => Namespaces::VALUE,
    }
}

impl Index<DefId> for Builder {
    type Output = Def;

    fn index(&self, id: DefId) -> &Def {
        &self.facts[id]
    }
}

impl IndexMut<DefId> for Builder {
    fn index_mut(&mut self, id: DefId) -> &mut Def {
        &mut self.facts.defs[id.0 as usize]
    }
}
