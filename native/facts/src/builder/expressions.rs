//! Adds expressions, each after its operands.

use super::Builder;
use crate::{DefId, Expr, InternedName, List, Namespaces, Node, NodeId, Role, ScopeId, Star, TypeOperator};

const MAX_STRING: usize = 128;

impl Builder {
    pub fn node(&mut self, expr: Expr) -> NodeId {
        self.node_at(expr, 0)
    }

    /// Adds an expression, which becomes the context of those operands that have none yet.
    pub fn node_at(&mut self, expr: Expr, pos: u32) -> NodeId {
        let id = NodeId(self.facts.nodes.len() as u32);
        self.facts.nodes.push(Node { expr, pos, up: NodeId::NONE });
        let (operand, list) = match expr {
            Expr::Call { callee, arguments, .. } => (callee, arguments),
            Expr::Record { entries: list, .. }
            | Expr::Collection { items: list, .. }
            | Expr::Tuple(list)
            | Expr::Union(list) => (NodeId::NONE, list),
            Expr::Key { value, .. }
            | Expr::Typed { value, .. }
            | Expr::Assigned { value, .. }
            | Expr::Returned { value, .. }
            | Expr::Await(value)
            | Expr::Apply { base: value, .. } => (value, List::NONE),
            _ => return id,
        };
        self.adopt(operand, id);
        let start = list.0 as usize + 1;
        for index in start..start + self.facts.lists[start - 1] as usize {
            self.adopt(NodeId(self.facts.lists[index]), id);
        }
        id
    }

    fn adopt(&mut self, operand: NodeId, parent: NodeId) {
        let node = &mut self.facts.nodes[operand.0 as usize];
        if operand > Self::NOTHING && !node.up.is_some() {
            node.up = parent;
        }
    }

    fn ids(&mut self, ids: impl ExactSizeIterator<Item = u32>) -> List {
        if ids.len() == 0 {
            return List::NONE;
        }
        let list = List(self.facts.lists.len() as u32);
        self.facts.lists.push(ids.len() as u32);
        self.facts.lists.to_mut().extend(ids);
        list
    }

    pub fn list(&mut self, nodes: &[NodeId]) -> List {
        self.ids(nodes.iter().map(|node| node.0))
    }

    pub fn def_list(&mut self, defs: &[DefId]) -> List {
        self.ids(defs.iter().map(|def| def.0))
    }

    pub fn name(&mut self, text: &str, pos: u32, namespaces: Namespaces, role: Role) -> NodeId {
        let name = self.interned(text);
        self.node_at(Expr::Name { name, scope: self.scope, namespaces, role }, pos)
    }

    pub fn member(
        &mut self,
        object: NodeId,
        text: &str,
        pos: u32,
        namespaces: Namespaces,
        role: Role,
    ) -> NodeId {
        let name = self.interned(text);
        self.node_at(Expr::Member { object, name, namespaces, role }, pos)
    }

    /// A member that may be an extension, and so keeps its scope.
    pub fn scoped_member(
        &mut self,
        object: NodeId,
        text: &str,
        pos: u32,
        namespaces: Namespaces,
        role: Role,
    ) -> NodeId {
        let member = self.member(object, text, pos, namespaces, role);
        if self.facts.scope_changes.last().is_none_or(|&(_, scope)| scope != self.scope) {
            self.facts.scope_changes.push((member, self.scope));
        }
        member
    }

    pub fn implicit_member(&mut self, object: NodeId, text: &str) -> NodeId {
        self.member(object, text, 0, Namespaces::ALL, Role::Implicit)
    }

    /// A method call that the language makes by itself.
    pub fn implicit_call(&mut self, object: NodeId, method: &str, arguments: &[NodeId]) -> NodeId {
        let callee = self.implicit_member(object, method);
        self.call(callee, arguments)
    }

    pub fn key(&mut self, text: &str, pos: u32, value: NodeId) -> NodeId {
        let name = self.interned(text);
        self.node_at(Expr::Key { name, value, scope: self.scope, role: Role::Write }, pos)
    }

    /// The argument that a block or lambda after a call's brackets is.
    pub fn trailing_argument(&mut self, value: NodeId) -> NodeId {
        self.node(Expr::Key { name: InternedName::NONE, value, scope: self.scope, role: Role::Implicit })
    }

    /// Changes what a use does, once the syntax around it has shown that.
    pub fn set_role(&mut self, node: NodeId, new: Role) {
        match &mut self.facts.nodes[node.0 as usize].expr {
            Expr::Name { role, .. } | Expr::Member { role, .. } | Expr::Key { role, .. }
                if *role != Role::Implicit =>
            {
                *role = new
            }
            &mut Expr::Apply { base, .. } => self.set_role(base, new),
            _ => {}
        }
    }

    pub fn call(&mut self, callee: NodeId, arguments: &[NodeId]) -> NodeId {
        self.invoke(callee, arguments, false)
    }

    pub fn construct(&mut self, class: NodeId, arguments: &[NodeId]) -> NodeId {
        self.invoke(class, arguments, true)
    }

    /// A constructor's call of another, which has a position since it spells no name.
    pub fn delegate(&mut self, class: NodeId, arguments: &[NodeId], pos: u32) -> NodeId {
        let arguments = self.list(arguments);
        self.node_at(Expr::Call { callee: class, arguments, construct: true }, pos)
    }

    fn invoke(&mut self, callee: NodeId, arguments: &[NodeId], construct: bool) -> NodeId {
        self.set_role(callee, Role::Call);
        let arguments = self.list(arguments);
        self.node(Expr::Call { callee, arguments, construct })
    }

    pub fn module(&mut self, specifier: &str, pos: u32) -> NodeId {
        let specifier = self.interned(specifier);
        self.node_at(Expr::Module(specifier), pos)
    }

    pub fn builtin(&mut self, name: &'static str) -> NodeId {
        if let Some(&(_, node)) = self.builtins.iter().find(|(known, _)| *known == name) {
            return node;
        }
        let interned = self.interned(name);
        let node = self.node(Expr::Builtin(interned));
        self.builtins.push((name, node));
        node
    }

    pub fn builtin_of(&mut self, name: &'static str, arguments: &[NodeId]) -> NodeId {
        let base = self.builtin(name);
        self.apply(base, arguments)
    }

    pub fn apply(&mut self, base: NodeId, arguments: &[NodeId]) -> NodeId {
        if arguments.is_empty() {
            return base;
        }
        let arguments = self.list(arguments);
        self.node(Expr::Apply { base, arguments })
    }

    pub fn collection(&mut self, class: &str, items: &[NodeId]) -> NodeId {
        let class = self.interned(class);
        let items = self.list(items);
        self.node(Expr::Collection { class, items })
    }

    pub fn record(&mut self, ty: NodeId, entries: &[NodeId]) -> NodeId {
        let entries = self.list(entries);
        self.node(Expr::Record { ty, entries })
    }

    pub fn tuple(&mut self, items: &[NodeId]) -> NodeId {
        let items = self.list(items);
        self.node(Expr::Tuple(items))
    }

    pub fn union(&mut self, options: &[NodeId]) -> NodeId {
        self.combine(options, Expr::Union, Self::NOTHING)
    }

    pub fn intersection(&mut self, parts: &[NodeId]) -> NodeId {
        self.combine(parts, Expr::Intersection, NodeId::NONE)
    }

    fn combine(&mut self, parts: &[NodeId], make: fn(List) -> Expr, empty: NodeId) -> NodeId {
        match parts {
            [] => empty,
            [only] => *only,
            _ => {
                let parts = self.list(parts);
                self.node(make(parts))
            }
        }
    }

    pub fn computed(&mut self, operator: TypeOperator, operands: &[NodeId], pos: u32) -> NodeId {
        let operands = self.list(operands);
        self.node_at(Expr::Computed { operator, operands, scope: self.scope }, pos)
    }

    pub fn text(&mut self, text: &str) -> NodeId {
        let text = self.interned(text);
        self.node(Expr::Text(text))
    }

    /// A string of the standard class `class` that is joined from `parts`, which are kept since it may be a route.
    pub fn joined_string(&mut self, parts: &[NodeId], class: &'static str) -> NodeId {
        let parts = self.tuple(parts);
        let class = self.builtin(class);
        self.typed(parts, class)
    }

    /// A string of the standard class `class`. Its text is kept if it could be a name, a path or a route.
    pub fn string(&mut self, text: &str, class: &'static str) -> NodeId {
        let is_route =
            text.split_once(" /").is_some_and(|(method, _)| method.bytes().all(|it| it.is_ascii_uppercase()));
        let is_kept = text.len() <= MAX_STRING && (is_route || !text.contains(char::is_whitespace));
        if is_kept { self.text(text) } else { self.builtin(class) }
    }

    pub fn constant(&mut self, class: &str, text: &str) -> NodeId {
        let class = self.interned(class);
        let text = self.interned(text);
        self.node(Expr::Constant { class, text })
    }

    /// An instance of the type `ty`.
    pub fn instance_of(&mut self, ty: NodeId) -> NodeId {
        self.typed(NodeId::NONE, ty)
    }

    pub fn element(&mut self, of: NodeId, index: usize) -> NodeId {
        self.node(Expr::Element { of, index: index as u32 })
    }

    pub fn typed(&mut self, value: NodeId, ty: NodeId) -> NodeId {
        self.node(Expr::Typed { value, ty })
    }

    /// `value` with the type `ty`, if one is stated.
    pub fn annotated(&mut self, value: NodeId, ty: NodeId) -> NodeId {
        if ty.is_some() { self.typed(value, ty) } else { value }
    }

    pub fn assign(&mut self, target: NodeId, value: NodeId) {
        self.set_role(target, Role::Write);
        self.node(Expr::Assigned { value, target });
    }

    pub fn returned(&mut self, value: NodeId) {
        self.node(Expr::Returned { value, function: self.function });
        self.returns.push(value);
    }

    pub fn star(&mut self, scope: ScopeId, source: NodeId) {
        self.facts.stars.push(Star { scope, source });
    }
}
