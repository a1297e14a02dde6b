//! What a condition proves about the types of the variables in it.

use oxc_ast::ast::*;
use oxc_span::GetSpan;

use super::{Lowering, span};
use crate::{Expr, NodeId, Test, builder::narrowing::Condition};

impl Lowering<'_> {
    pub(super) fn condition(&mut self, expression: &Expression) -> Condition {
        if !self.b.descend(expression.span().start) {
            return Condition::default();
        }
        let condition = match expression {
            Expression::UnaryExpression(it) if it.operator == UnaryOperator::LogicalNot => {
                Condition { node: self.b.builtin("Boolean"), ..self.condition(&it.argument).negated() }
            }
            Expression::LogicalExpression(it) => {
                let left = self.condition(&it.left);
                let right = self.condition(&it.right);
                self.b.join(left, right, span(&it.right), it.operator == LogicalOperator::And)
            }
            Expression::BinaryExpression(it) => {
                Condition { node: self.b.builtin("Boolean"), ..self.comparison(it) }
            }
            _ => {
                let node = self.expression(expression);
                match self.b.facts.expr(node) {
                    // `if (result.ok)` picks the members of a union by a boolean tag.
                    Expr::Member { object, name: property, .. } => {
                        let value = self.b.constant("Boolean", "false");
                        Condition {
                            node,
                            ..Condition::testing(object, |holds| Test::Tagged {
                                property,
                                value,
                                holds: !holds,
                            })
                        }
                    }
                    _ => self.b.guard(node),
                }
            }
        };
        self.b.ascend();
        condition
    }

    fn comparison(&mut self, it: &BinaryExpression) -> Condition {
        use BinaryOperator::*;
        if let (Expression::UnaryExpression(left), Expression::StringLiteral(right)) = (&it.left, &it.right)
            && left.operator == UnaryOperator::Typeof
        {
            let condition = self.type_test(&left.argument, &right.value);
            return if matches!(it.operator, Equality | StrictEquality) {
                condition
            } else {
                condition.negated()
            };
        }
        let left = self.expression(&it.left);
        let right = self.expression(&it.right);
        match (it.operator, self.b.facts.expr(left)) {
            (Instanceof, _) => Condition::testing(left, |holds| Test::Is { ty: right, holds }),
            (In, Expr::Text(property)) => Condition::testing(right, |holds| Test::Has { property, holds }),
            (
                Equality | StrictEquality | Inequality | StrictInequality,
                Expr::Member { object, name: property, .. },
            ) => {
                let equal = matches!(it.operator, Equality | StrictEquality);
                Condition::testing(object, |holds| Test::Tagged {
                    property,
                    value: right,
                    holds: holds == equal,
                })
            }
            _ => Condition::default(),
        }
    }

    fn type_test(&mut self, subject: &Expression, name: &str) -> Condition {
        let subject = self.expression(subject);
        let ty: NodeId = match name {
            "string" => self.b.builtin("String"),
            "number" => self.b.builtin("Number"),
            "boolean" => self.b.builtin("Boolean"),
            "function" => self.b.builtin("Function"),
            _ => return Condition::default(),
        };
        Condition::testing(subject, |holds| Test::Is { ty, holds })
    }
}
