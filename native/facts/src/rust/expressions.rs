//! Rust's expressions and statements.

use ra_ap_syntax::AstNode;
use ra_ap_syntax::ast::{self, BinaryOp, HasArgList, HasGenericArgs, HasLoopBody, LiteralKind};

use super::{Lowering, child, children};
use crate::builder::Builder;
use crate::{DefId, Expr, Kind, Namespaces, NodeId, Role};

impl Lowering<'_> {
    pub(super) fn expression(&mut self, expression: Option<ast::Expr>) -> NodeId {
        let Some(expression) = expression.filter(|it| self.b.descend(self.start(it))) else {
            return NodeId::NONE;
        };
        let node = self.lower_expression(&expression);
        self.b.ascend();
        node
    }

    pub(super) fn operands(&mut self, node: &impl AstNode) -> Vec<NodeId> {
        children(node.syntax()).map(|operand| self.expression(Some(operand))).collect()
    }

    fn scoped(&mut self, lower: impl FnOnce(&mut Self) -> NodeId) -> NodeId {
        let outer = self.b.open_block();
        let value = lower(self);
        self.b.scope = outer;
        value
    }

    fn lower_expression(&mut self, expression: &ast::Expr) -> NodeId {
        use ast::Expr as E;
        let operand = || child(expression.syntax());
        match expression {
            E::PathExpr(it) => self.path(it.path(), Namespaces::VALUE, Role::Read),
            E::FieldExpr(it) => {
                let (object, Some(name)) = (self.expression(it.expr()), it.name_ref()) else {
                    return NodeId::NONE;
                };
                match name.as_tuple_field() {
                    Some(index) => self.b.element(object, index),
                    None => {
                        self.b.member(object, name.text(), self.start(&name), Namespaces::FIELD, Role::Read)
                    }
                }
            }
            E::MethodCallExpr(it) => self.method_call(it),
            E::CallExpr(it) => {
                let callee = self.expression(it.expr());
                let arguments = it.arg_list().map(|list| self.operands(&list)).unwrap_or_default();
                self.b.call(callee, &arguments)
            }
            // It may be a route.
            E::Literal(it) if it.token().text().starts_with("\"/") => {
                self.b.string(it.token().text().trim_matches('"'), "str")
            }
            E::Literal(it) => self.b.builtin(match it.kind() {
                LiteralKind::String(_) => "str",
                LiteralKind::Bool(_) => "bool",
                LiteralKind::Char(_) => "char",
                LiteralKind::Byte(_) => "u8",
                LiteralKind::ByteString(_) | LiteralKind::CString(_) => "Slice",
                LiteralKind::IntNumber(_) | LiteralKind::FloatNumber(_) => "Number",
            }),
            E::RefExpr(_) | E::ParenExpr(_) | E::PrefixExpr(_) => self.expression(operand()),
            E::TryExpr(_) => {
                let value = self.expression(operand());
                self.b.implicit_member(value, "__try__")
            }
            E::AwaitExpr(_) => {
                let value = self.expression(operand());
                self.b.node(Expr::Await(value))
            }
            E::CastExpr(it) => {
                self.expression(it.expr());
                let ty = self.ty(it.ty());
                self.b.typed(NodeId::NONE, ty)
            }
            E::BinExpr(it) => self.binary(it),
            E::IndexExpr(it) => {
                let object = self.expression(it.base());
                let key = self.expression(it.index());
                self.b.node(Expr::Index { object, key })
            }
            E::RangeExpr(it) => {
                let bounds = self.operands(it);
                self.b.collection("Range", &bounds)
            }
            E::ArrayExpr(it) => self.array(it, "Slice"),
            E::TupleExpr(it) => {
                let items = self.operands(it);
                self.b.tuple(&items)
            }
            E::RecordExpr(it) => self.record(it),
            E::BlockExpr(it) if it.async_token().is_some() => {
                let value = self.block(it);
                self.b.collection("Awaitable", &[value])
            }
            E::BlockExpr(it) => self.block(it),
            E::IfExpr(it) => {
                let then = self.scoped(|this| {
                    this.expression(it.condition());
                    this.expression(it.then_branch().map(E::BlockExpr))
                });
                let otherwise = match it.else_branch() {
                    Some(ast::ElseBranch::Block(block)) => self.block(&block),
                    Some(ast::ElseBranch::IfExpr(next)) => self.expression(Some(E::IfExpr(next))),
                    None => Builder::NOTHING,
                };
                self.b.union(&[then, otherwise])
            }
            E::LetExpr(it) => {
                let value = self.expression(it.expr());
                self.pattern(it.pat(), value, self.end(it));
                NodeId::NONE
            }
            E::MatchExpr(it) => self.match_expression(it),
            E::ForExpr(it) => {
                let iterable = self.expression(it.iterable());
                let item = self.b.node(Expr::Iterate(iterable));
                self.scoped(|this| {
                    this.pattern(it.pat(), item, this.start(it));
                    this.expression(it.loop_body().map(E::BlockExpr))
                })
            }
            E::ClosureExpr(it) => self.closure(it),
            E::ReturnExpr(it) => {
                let value = self.expression(it.expr());
                self.b.returned(value);
                Builder::NOTHING
            }
            E::BreakExpr(_) | E::ContinueExpr(_) => {
                self.expression(operand());
                Builder::NOTHING
            }
            E::MacroExpr(it) => self.expression_macro(it.macro_call()),
            _ => self.scoped(|this| {
                this.operands(expression);
                NodeId::NONE
            }),
        }
    }

    pub(super) fn array(&mut self, it: &ast::ArrayExpr, class: &str) -> NodeId {
        let mut items = self.operands(it);
        if it.semicolon_token().is_some() {
            items.truncate(1);
        }
        items.dedup();
        self.b.collection(class, &items)
    }

    pub(super) fn block(&mut self, block: &ast::BlockExpr) -> NodeId {
        self.scoped(|this| {
            let mut diverges = false;
            for statement in block.statements() {
                diverges = false;
                match statement {
                    ast::Stmt::Item(item) => this.item(&item),
                    ast::Stmt::ExprStmt(it) => diverges = this.expression(it.expr()) == Builder::NOTHING,
                    ast::Stmt::LetStmt(it) => {
                        let ty = this.ty(it.ty());
                        let value = this.expression(it.initializer());
                        this.expression(
                            it.let_else().and_then(|it| it.block_expr()).map(ast::Expr::BlockExpr),
                        );
                        let value = this.b.annotated(value, ty);
                        this.pattern(it.pat(), value, this.end(&it));
                    }
                }
            }
            match block.tail_expr() {
                None if diverges => Builder::NOTHING,
                None => this.b.tuple(&[]),
                tail => this.expression(tail),
            }
        })
    }

    fn match_expression(&mut self, it: &ast::MatchExpr) -> NodeId {
        let subject = self.expression(it.expr());
        let lower_arm = |arm: ast::MatchArm| {
            self.scoped(|this| {
                this.pattern(arm.pat(), subject, this.start(&arm));
                arm.guard().map(|guard| this.operands(&guard));
                this.expression(arm.expr())
            })
        };
        let values: Vec<_> = it.match_arm_list().iter().flat_map(|list| list.arms()).map(lower_arm).collect();
        self.b.union(&values)
    }

    fn binary(&mut self, it: &ast::BinExpr) -> NodeId {
        let left = self.expression(it.lhs());
        let right = self.expression(it.rhs());
        match it.op_kind() {
            Some(BinaryOp::Assignment { op }) => {
                self.b.assign(left, right);
                if let (None, Some(local)) = (op, self.local_named_by(left)) {
                    self.b.add_value(local, right);
                }
                self.b.tuple(&[])
            }
            Some(BinaryOp::ArithOp(_)) => left,
            _ => self.b.builtin("bool"),
        }
    }

    /// The local that `node` names, unless its type is written out.
    fn local_named_by(&mut self, node: NodeId) -> Option<DefId> {
        let Expr::Name { name, .. } = self.b.facts.expr(node) else { return None };
        let defs = (self.b.function.0..self.b.facts.defs.len() as u32).rev().map(DefId);
        let local = defs.take(200).find(|&def| self.b[def].name == name)?;
        let is_stated = matches!(self.b.facts.expr(self.b[local].value), Expr::Typed { .. });
        let text = self.b.facts.text(name).to_owned();
        (self.b[local].kind == Kind::Variable && !is_stated && self.b.visible_binding(&text).is_some())
            .then_some(local)
    }

    fn method_call(&mut self, it: &ast::MethodCallExpr) -> NodeId {
        let (object, Some(name)) = (self.expression(it.receiver()), it.name_ref()) else {
            return NodeId::NONE;
        };
        let callee = self.b.member(object, name.text(), self.start(&name), Namespaces::METHOD, Role::Call);
        let callee = self.with_generic_arguments(callee, it.generic_arg_list());
        let arguments = it.arg_list().map(|list| self.operands(&list)).unwrap_or_default();
        // A collection that starts empty gets its item type from what is put in.
        if matches!(name.text(), "push" | "push_back" | "insert")
            && let Some(local) = self.local_named_by(object)
        {
            let filled = match arguments[..] {
                [key, value] => Some(self.b.tuple(&[key, value])),
                _ => arguments.first().copied(),
            };
            let first = self.b[local].value;
            let items = self.b.list(filled.as_slice());
            self.b[local].value = self.b.node(Expr::Filled { collection: first, items });
        }
        self.b.call(callee, &arguments)
    }

    fn record(&mut self, it: &ast::RecordExpr) -> NodeId {
        let ty = self.path(it.path(), Namespaces::TYPE, Role::Call);
        let list = it.record_expr_field_list();
        let mut entries = Vec::new();
        for field in list.iter().flat_map(|list| list.fields()) {
            let value = self.expression(field.expr());
            entries.extend(field.field_name().map(|name| self.b.key(name.text(), self.start(&name), value)));
        }
        let has_rest = list.as_ref().is_some_and(|list| list.dotdot_token().is_some());
        let rest = self.expression(list.and_then(|list| list.spread()));
        self.b.typed(rest, ty);
        if has_rest {
            entries.push(self.b.node(Expr::Spread(rest)));
        }
        self.b.record(ty, &entries)
    }

    fn closure(&mut self, it: &ast::ClosureExpr) -> NodeId {
        let def = self.b.anonymous(Kind::Function, self.span(it.syntax()));
        let outer = self.b.open_function(def);
        self.parameters(def, None, it.param_list());
        self.b[def].ty = self.ty(it.ret_type().and_then(|returns| returns.ty()));
        let value = self.expression(it.body());
        self.b.returned(value);
        self.b.close_function(outer);
        self.b.def_node(def)
    }
}
