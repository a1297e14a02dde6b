//! Python's type annotations, quoted ones included.

use ruff_python_ast::{self as ast, Expr as E};

use super::{Lowering, span, start};
use crate::builder::Builder;
use crate::{Expr, Flags, Kind, Namespaces, NodeId, Role};

/// `c` of `a.b.c`; empty for anything that is no name.
pub(super) fn last_name(expression: &E) -> &str {
    match expression {
        E::Name(name) => &name.id,
        E::Attribute(attribute) => &attribute.attr,
        _ => "",
    }
}

/// Whether subscripting this makes a type even outside an annotation, as in an alias.
pub(super) fn is_typing_form(expression: &E) -> bool {
    matches!(
        last_name(expression),
        "Union"
            | "Optional"
            | "Callable"
            | "Tuple"
            | "Type"
            | "Literal"
            | "Annotated"
            | "List"
            | "Dict"
            | "Set"
            | "Sequence"
            | "Iterable"
            | "Iterator"
            | "Mapping"
            | "list"
            | "dict"
            | "tuple"
    ) && expression
        .as_attribute_expr()
        .is_none_or(|it| matches!(last_name(&it.value), "typing" | "t" | "abc"))
}

impl Lowering<'_> {
    pub(super) fn annotation(&mut self, expression: &E) -> NodeId {
        if !self.b.descend(start(expression)) {
            return NodeId::NONE;
        }
        let node = match expression {
            E::Name(it) => self.b.name(&it.id, start(it), Namespaces::ALL, Role::Type),
            E::Attribute(it) => {
                let object = self.annotation(&it.value);
                self.b.member(object, &it.attr, start(&it.attr), Namespaces::ALL, Role::Type)
            }
            E::Subscript(it) => self.generic(it),
            E::BinOp(it) => {
                let options = [self.annotation(&it.left), self.annotation(&it.right)];
                self.b.union(&options)
            }
            E::StringLiteral(it) => it
                .as_single_part_string()
                .and_then(|string| ruff_python_parser::parse_string_annotation(self.source, string).ok())
                .map_or(NodeId::NONE, |parsed| self.annotation(parsed.expr())),
            E::NoneLiteral(_) => Builder::NOTHING,
            other => self.value_in_annotation(other),
        };
        self.b.ascend();
        node
    }

    /// A quoted annotation's tree is short-lived, so its values get a lowering of their own.
    fn value_in_annotation(&mut self, expression: &E) -> NodeId {
        Lowering { b: self.b, source: self.source, receiver: None, outer_names: Vec::new() }
            .expression(expression)
    }

    fn annotations(&mut self, expressions: &[E]) -> Vec<NodeId> {
        expressions.iter().map(|expression| self.annotation(expression)).collect()
    }

    fn generic(&mut self, it: &ast::ExprSubscript) -> NodeId {
        let base = self.annotation(&it.value);
        let arguments =
            it.slice.as_tuple_expr().map_or(std::slice::from_ref(&*it.slice), |tuple| &tuple.elts);
        match (last_name(&it.value), arguments) {
            ("Union" | "Optional", _) => {
                let options = self.annotations(arguments);
                self.b.union(&options)
            }
            ("Literal", _) => {
                let options: Vec<_> = arguments.iter().map(|value| self.value_in_annotation(value)).collect();
                let values = self.b.union(&options);
                self.b.node(Expr::TypeOf(values))
            }
            (
                "Annotated" | "ClassVar" | "Final" | "Required" | "NotRequired" | "InitVar" | "TypeGuard"
                | "TypeIs",
                [ty, rest @ ..],
            ) => {
                for metadata in rest {
                    self.value_in_annotation(metadata);
                }
                self.annotation(ty)
            }
            ("Type" | "type", [ty]) => {
                let ty = self.annotation(ty);
                self.b.node(Expr::TypeOf(ty))
            }
            ("Tuple" | "tuple", [item, E::EllipsisLiteral(_)]) => {
                let item = self.annotation(item);
                self.b.builtin_of("tuple", &[item])
            }
            ("Tuple" | "tuple", _) => {
                let items = self.annotations(arguments);
                self.b.tuple(&items)
            }
            ("Callable", [parameters, returns]) => {
                let types = match parameters {
                    E::List(list) => self.annotations(&list.elts),
                    other => {
                        self.annotation(other);
                        Vec::new()
                    }
                };
                let def = self.b.anonymous(Kind::Function, span(it));
                let ids: Vec<_> =
                    types.into_iter().map(|ty| self.b.parameter("", start(it), ty, Flags::NONE)).collect();
                self.b[def].parameters = self.b.def_list(&ids);
                self.b[def].ty = self.annotation(returns);
                self.b.def_node(def)
            }
            _ => {
                let arguments = self.annotations(arguments);
                self.b.apply(base, &arguments)
            }
        }
    }
}
