//! PHP's variables, which the first use in a function declares, and which have the type of what was last assigned.

use tree_sitter::Node;

use super::Lowering;
use crate::cst::{Lower, Syntax};
use crate::{DefId, Expr, Flags, Kind, Namespaces, NodeId, Role};

impl<'a> Lowering<'a> {
    fn find_variable(&mut self, name: &str) -> Option<DefId> {
        let scopes = self.variable_scopes.iter().rev();
        scopes.into_iter().find_map(|&scope| {
            self.b.first_binding(scope, name).filter(|&def| self.b[def].namespaces == Namespaces::VALUE)
        })
    }

    fn declare_variable(&mut self, name: &str, pos: u32) -> DefId {
        let scope = self.variable_scopes[self.variable_scopes.len() - 1];
        let def = self.b.define_in(scope, name, pos, Kind::Variable, pos..pos + name.len() as u32);
        self.b[def].flags |= Flags::LOCAL;
        def
    }

    fn variable_use(&mut self, name: &str, pos: u32, role: Role) -> (DefId, NodeId) {
        let def = self.find_variable(name).unwrap_or_else(|| self.declare_variable(name, pos));
        (def, self.b.name(name, pos, Namespaces::VALUE, role))
    }

    pub(super) fn variable(&mut self, node: Node) -> NodeId {
        match &node.text(self.source)[1..] {
            "this" if self.class.is_some() => self.b.node(Expr::This(self.class)),
            name => self.variable_use(name, node.start() + 1, Role::Read).1,
        }
    }

    /// A closure's `use ($total)` makes a variable of its own.
    pub(super) fn capture(&mut self, variable: Node, value: NodeId) {
        let def = self.declare_variable(&variable.text(self.source)[1..], variable.start() + 1);
        self.b[def].value = value;
    }

    /// `/** @var Item $item */` gives the variable that type from here on, and in the next statement's assignment.
    pub(super) fn state_variable_types(&mut self, from: u32) {
        for tag in self.doc.clone().all(&["var"]) {
            let (name, pos) = tag.variable().unwrap_or(("", tag.pos));
            // The name may come first.
            let written = if tag.text.starts_with('$') { tag.after(name.len() + 1) } else { tag };
            let ty = self.doc_type(written).0;
            let value = self.b.instance_of(ty);
            self.stated_types.push((name, value));
            if !name.is_empty() {
                let (_, subject) = self.variable_use(name, pos, Role::Implicit);
                self.b.reassigned(subject, value, from);
            }
        }
    }

    /// Gives `target` the value, from `end` on.
    pub(super) fn assign(&mut self, target: Node, value: NodeId, end: u32) {
        if !self.b.descend(target.start()) {
            return;
        }
        match target.kind() {
            "variable_name" => {
                let name = &target.text(self.source)[1..];
                let stated =
                    self.stated_types.iter().find(|(stated, _)| stated.is_empty() || *stated == name);
                let value = stated.map_or(value, |&(_, stated)| stated);
                let (def, subject) = self.variable_use(name, target.start() + 1, Role::Write);
                self.b.reassigned(subject, value, end);
                self.add_value(def, value);
            }
            "by_ref" => target.parts().into_iter().for_each(|inner| self.assign(inner, value, end)),
            "list_literal" | "array_creation_expression" => self.destructure(target, value, end),
            "subscript_expression" => self.fill(target, value, end),
            _ => {
                let subject = self.lower(target);
                self.b.assign(subject, value);
                self.own_property(subject).into_iter().for_each(|field| self.add_value(field, value));
            }
        }
        self.b.ascend();
    }

    fn add_value(&mut self, def: DefId, value: NodeId) {
        if self.b[def].kind != Kind::Parameter {
            // An unknown value must count too, and `NONE` would be taken for no value.
            let value = value.some().unwrap_or_else(|| self.b.node(Expr::Unknown));
            self.b.add_value(def, value);
        }
    }

    /// The property that `$this->name` is, if the class has declared it.
    fn own_property(&mut self, access: NodeId) -> Option<DefId> {
        let Expr::Member { object, name, .. } = self.b.facts.expr(access) else { return None };
        matches!(self.b.facts.expr(object), Expr::This(_)).then_some(())?;
        let name = self.b.facts.text(name).to_owned();
        self.b.first_binding(self.class, &name).filter(|&def| self.b[def].kind == Kind::Field)
    }

    fn destructure(&mut self, list: Node, array: NodeId, end: u32) {
        let item = self.b.node(Expr::Index { object: array, key: NodeId::NONE });
        let tokens = list.tokens();
        for (index, &part) in tokens.iter().enumerate().filter(|(_, it)| it.is_named() && !it.is_extra()) {
            if tokens.get(index + 1).is_some_and(|next| next.kind() == "=>") {
                self.lower(part);
            } else if part.kind() == "array_element_initializer" {
                self.destructure(part, array, end);
            } else {
                self.assign(part, item, end);
            }
        }
    }

    /// `$items[] = $item` adds to what the array may hold.
    fn fill(&mut self, target: Node, value: NodeId, end: u32) {
        let [array, key @ ..] = &target.parts()[..] else { return };
        let subject = self.lower(*array);
        self.lower_optional(key.first().copied());
        let filled = self.b.collection("array", &[value]);
        let holder = if array.kind() == "variable_name" {
            let both = self.b.union(&[subject, filled]);
            self.b.reassigned(subject, both, end);
            self.find_variable(&array.text(self.source)[1..])
        } else {
            self.own_property(subject)
        };
        holder.into_iter().for_each(|def| self.add_value(def, filled));
    }
}
