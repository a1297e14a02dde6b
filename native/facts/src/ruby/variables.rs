//! Ruby's variables. Each has the types of all that is ever assigned to it.

use tree_sitter::Node;

use super::Lowering;
use crate::cst::{Lower, Syntax};
use crate::{DefId, Expr, Flags, Kind, Namespaces, NodeId, Role};

impl Lowering<'_> {
    pub(super) fn local_variable(&mut self, name: &str) -> Option<DefId> {
        let mut scope = self.b.scope;
        loop {
            let found = self
                .b
                .first_binding(scope, name)
                .filter(|&def| matches!(self.b[def].kind, Kind::Variable | Kind::Parameter));
            if found.is_some() || scope == self.context.locals || !scope.is_some() {
                return found;
            }
            scope = self.b.facts[scope].parent;
        }
    }

    /// `@count`, or `@@count`, which is the class's.
    pub(super) fn instance_variable(&mut self, node: Node) -> NodeId {
        let name = node.text(self.source).trim_start_matches('@');
        let object = if node.kind() == "class_variable" { self.class_object() } else { self.this() };
        self.b.member(object, name, node.end() - name.len() as u32, Namespaces::VALUE, Role::Read)
    }

    pub(super) fn assignment(&mut self, node: Node) -> NodeId {
        let Some(target) = node.field("left") else { return NodeId::NONE };
        if matches!(target.kind(), "constant" | "scope_resolution") {
            return self.assign_constant(target, node);
        }
        let operator = node.field("operator").map_or("=", |operator| operator.kind());
        // `order.total += 1` calls the reader too.
        let reads = operator != "=" && matches!(target.kind(), "call" | "element_reference");
        if target.kind() == "identifier" {
            self.bind(target);
        }
        let value = self.lower_field(node, "right");
        let value = if matches!(operator, "=" | "||=" | "&&=") { value } else { NodeId::NONE };
        let variable = self.assign(target, value, node);
        if reads && let Expr::Member { object, name, .. } = self.b.facts.expr(variable) {
            let name = self.b.facts.text(name).to_owned();
            self.b.member(object, &name, self.b.facts[variable].pos, Namespaces::METHOD, Role::Write);
        }
        if operator == "=" {
            value
        } else if reads {
            NodeId::NONE
        } else {
            variable
        }
    }

    /// The local variable that `name` is, which is declared here if it is new.
    fn bind(&mut self, name: Node) -> DefId {
        let text = name.text(self.source);
        self.local_variable(text)
            .unwrap_or_else(|| self.b.define(text, name.start(), Kind::Variable, name.span()))
    }

    /// Declares the names in a pattern or a destructured parameter, whose values are not known.
    pub(super) fn bind_all(&mut self, pattern: Node) {
        let mut waiting = vec![pattern];
        while let Some(node) = waiting.pop() {
            match node.kind() {
                "identifier" => _ = self.assign(node, NodeId::NONE, node),
                "keyword_pattern" if node.field("value").is_none() => {
                    node.field("key").into_iter().for_each(|key| _ = self.bind(key));
                }
                kind if kind.ends_with("_pattern") && !kind.contains("reference")
                    || kind.ends_with("_parameter") =>
                {
                    waiting.extend(node.parts())
                }
                _ => _ = self.lower(node),
            }
        }
    }

    pub(super) fn assign(&mut self, target: Node, value: NodeId, whole: Node) -> NodeId {
        // An unknown value must count too, and `NONE` would be taken for no value.
        let value = value.some().unwrap_or_else(|| self.b.node(Expr::Unknown));
        let (def, variable) = match target.kind() {
            "identifier" => (
                Some(self.bind(target)),
                self.b.name(target.text(self.source), target.start(), Namespaces::VALUE, Role::Write),
            ),
            "instance_variable" | "class_variable" => {
                (self.assigned_field(target, whole), self.instance_variable(target))
            }
            "call" | "element_reference" => return self.writer_call(target),
            "left_assignment_list" | "destructured_left_assignment" | "rest_assignment"
                if self.b.descend(target.start()) =>
            {
                target.parts().into_iter().for_each(|part| _ = self.assign(part, NodeId::NONE, whole));
                self.b.ascend();
                return NodeId::NONE;
            }
            _ => return self.lower(target),
        };
        self.b.set_role(variable, Role::Write);
        def.into_iter().for_each(|def| self.b.add_value(def, value));
        variable
    }

    /// An instance variable is declared by its first assignment in any method, unless it has an accessor.
    fn assigned_field(&mut self, variable: Node, whole: Node) -> Option<DefId> {
        self.is_in_class().then_some(())?;
        let name = variable.text(self.source).trim_start_matches('@');
        let is_static = self.context.is_on_class || variable.kind() == "class_variable";
        let key = (self.context.home, name.to_owned(), is_static);
        if let Some(&def) = self.instance_variables.get(&key) {
            return Some(def);
        }
        let def = self.b.define_in(
            self.context.home,
            name,
            variable.end() - name.len() as u32,
            Kind::Field,
            whole.span(),
        );
        self.b[def].namespaces = Namespaces::VALUE;
        self.b[def].flags |= Flags::ASSIGNED | Flags::PROTECTED | Flags::STATIC.when(is_static);
        self.instance_variables.insert(key, def);
        Some(def)
    }
}
