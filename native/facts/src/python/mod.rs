//! Python, parsed by Ruff's parser.

mod annotations;
mod definitions;
mod expressions;
mod guards;

use ruff_python_ast::{self as ast, PySourceType, Stmt};
use ruff_text_size::Ranged;

use crate::builder::{Builder, Span};
use crate::{DefId, Expr, Flags, Namespaces, NodeId, PassageKind, Role, ScopeId, Test};

struct Lowering<'a> {
    b: &'a mut Builder,
    source: &'a str,
    /// The name of the enclosing method's first parameter, and the members of its class.
    receiver: Option<(&'a str, ScopeId)>,
    /// Names that `global` or `nonlocal` keep from being bound in a scope.
    outer_names: Vec<(ScopeId, &'a str)>,
}

pub fn lower(builder: &mut Builder, source: &str) {
    let parsed = ruff_python_parser::parse_unchecked_source(source, PySourceType::Python);
    for error in parsed.errors() {
        builder.error(error.location.start().into(), &error.error);
    }
    Lowering { b: builder, source, receiver: None, outer_names: Vec::new() }.statements(parsed.suite());
}

fn span(node: &impl Ranged) -> Span {
    node.start().into()..node.end().into()
}

fn start(node: &impl Ranged) -> u32 {
    node.start().into()
}

fn end(node: &impl Ranged) -> u32 {
    node.end().into()
}

fn exits(body: &[Stmt]) -> bool {
    matches!(body.last(), Some(Stmt::Return(_) | Stmt::Raise(_) | Stmt::Continue(_) | Stmt::Break(_)))
}

impl<'a> Lowering<'a> {
    fn statements(&mut self, body: &'a [Stmt]) {
        for statement in body {
            if self.b.descend(start(statement)) {
                self.statement(statement);
                self.b.ascend();
            }
        }
    }

    /// Lowers statements that may not run, after `bind` has bound the names that they see.
    fn branch_with(&mut self, body: &'a [Stmt], bind: impl FnOnce(&mut Self)) {
        let leaves_function = matches!(body.last(), Some(Stmt::Return(_) | Stmt::Raise(_)));
        let outer = self.b.open_branch(body.last().map_or(0, end), leaves_function);
        bind(self);
        self.statements(body);
        self.b.block = outer;
    }

    fn branch(&mut self, body: &'a [Stmt], known: &[(NodeId, Test)]) {
        if let Some(first) = body.first() {
            self.branch_with(body, |this| this.b.narrow_rest(known, start(first)));
        }
    }

    fn statement(&mut self, statement: &'a Stmt) {
        self.note_guard(statement);
        if matches!(statement, Stmt::Import(_) | Stmt::ImportFrom(_)) {
            self.b.passage(PassageKind::Import, span(statement));
        }
        match statement {
            Stmt::FunctionDef(function) => self.function(function),
            Stmt::ClassDef(class) => self.class(class),
            Stmt::TypeAlias(alias) => self.type_alias(alias),
            Stmt::Assign(assign) => self.assignment(assign),
            Stmt::AnnAssign(assign) => self.annotated_assignment(assign),
            Stmt::AugAssign(assign) => {
                self.note_public_names(&assign.target, &assign.value);
                self.expression(&assign.value);
                let target = self.expression(&assign.target);
                self.b.set_role(target, Role::Write);
            }
            Stmt::Return(it) => {
                let value = it.value.as_ref().map_or(Builder::NOTHING, |value| self.expression(value));
                self.b.returned(value);
            }
            Stmt::Delete(it) => {
                for target in &it.targets {
                    let target = self.expression(target);
                    self.b.set_role(target, Role::Write);
                }
            }
            Stmt::For(it) => {
                let iterable = self.expression(&it.iter);
                let item = self.b.node(Expr::Iterate(iterable));
                self.branch_with(&it.body, |this| {
                    this.bind(&it.target, item, start(&*it.target)..end(&*it.iter))
                });
                self.branch(&it.orelse, &[]);
            }
            Stmt::While(it) => {
                let condition = self.condition(&it.test);
                self.branch(&it.body, &condition.yes);
                self.branch(&it.orelse, &[]);
            }
            Stmt::If(it) => self.if_statement(it),
            Stmt::With(it) => self.with_statement(it),
            Stmt::Match(it) => self.match_statement(it),
            Stmt::Try(it) => self.try_statement(it),
            Stmt::Raise(it) => {
                for value in it.exc.iter().chain(&it.cause) {
                    self.expression(value);
                }
            }
            Stmt::Assert(it) => {
                let condition = self.condition(&it.test);
                self.b.narrow_rest(&condition.yes, end(it));
                self.optional(it.msg.as_deref());
            }
            Stmt::Import(import) => import.names.iter().for_each(|alias| self.import(alias)),
            Stmt::ImportFrom(import) => self.import_from(import),
            Stmt::Global(ast::StmtGlobal { names, .. }) | Stmt::Nonlocal(ast::StmtNonlocal { names, .. }) => {
                for name in names {
                    self.outer_names.push((self.b.scope, name.as_str()));
                    self.b.name(name, start(name), Namespaces::ALL, Role::Write);
                }
            }
            Stmt::Expr(it) if !it.value.is_string_literal_expr() => {
                self.expression(&it.value);
            }
            _ => {}
        }
    }

    fn if_statement(&mut self, it: &'a ast::StmtIf) {
        if self.source[it.test.range()].starts_with("__name__ ==") {
            self.b[DefId::NONE].flags |= Flags::MAIN;
        }
        let others = it.elif_else_clauses.iter().map(|clause| (clause.test.as_ref(), &clause.body[..]));
        let mut staying = Vec::new();
        let mut failed = Vec::new();
        let mut has_else = false;
        for (test, body) in std::iter::once((Some(&*it.test), &it.body[..])).chain(others) {
            let condition = test.map(|test| self.condition(test)).unwrap_or_default();
            has_else = test.is_none();
            self.branch(body, &condition.yes);
            self.b.narrow(&condition.no, body.last().map_or(0, end)..end(it));
            if !exits(body) {
                staying.push(if staying.is_empty() {
                    [&failed[..], &condition.yes].concat()
                } else {
                    Vec::new()
                });
            }
            failed.extend(condition.no);
        }
        if !has_else {
            staying.push(failed);
        }
        // What follows is reached through one branch alone, so it knows what that branch knew.
        if let [known] = &staying[..] {
            self.b.narrow_rest(known, end(it));
        }
    }

    fn with_statement(&mut self, it: &'a ast::StmtWith) {
        for item in &it.items {
            let manager = self.expression(&item.context_expr);
            if let Some(target) = &item.optional_vars {
                let mut entered =
                    self.b.implicit_call(manager, if it.is_async { "__aenter__" } else { "__enter__" }, &[]);
                if it.is_async {
                    entered = self.b.node(Expr::Await(entered));
                }
                self.bind(target, entered, span(item));
            }
        }
        self.statements(&it.body);
    }

    fn try_statement(&mut self, it: &'a ast::StmtTry) {
        self.statements(&it.body);
        for ast::ExceptHandler::ExceptHandler(handler) in &it.handlers {
            let caught = handler.type_.as_ref().map_or(NodeId::NONE, |classes| self.classes(classes));
            self.branch_with(&handler.body, |this| {
                if let Some(name) = &handler.name {
                    let value = this.b.typed(NodeId::NONE, caught);
                    this.bind_name(name, start(name), value, span(name));
                }
            });
        }
        self.branch(&it.orelse, &[]);
        self.statements(&it.finalbody);
    }

    fn match_statement(&mut self, it: &'a ast::StmtMatch) {
        let subject = self.expression(&it.subject);
        for case in &it.cases {
            self.branch_with(&case.body, |this| {
                let ty = this.pattern(&case.pattern, subject);
                if ty.is_some() {
                    this.b.narrow_rest(&[(subject, Test::Is { ty, holds: true })], end(&case.pattern));
                }
                this.optional(case.guard.as_deref());
            });
        }
    }

    /// Binds the names of a pattern. Returns the class that it proves `subject` to be of, if any.
    fn pattern(&mut self, pattern: &'a ast::Pattern, subject: NodeId) -> NodeId {
        use ast::Pattern::*;
        let mut ty = NodeId::NONE;
        let mut capture = None;
        match pattern {
            MatchValue(it) => _ = self.expression(&it.value),
            MatchSingleton(_) => {}
            MatchSequence(it) => {
                for (index, item) in it.patterns.iter().enumerate() {
                    let element = self.b.element(subject, index);
                    self.pattern(item, element);
                }
            }
            MatchMapping(it) => {
                for (key, value) in it.keys.iter().zip(&it.patterns) {
                    let key = self.expression(key);
                    let entry = self.b.node(Expr::Index { object: subject, key });
                    self.pattern(value, entry);
                }
                capture = it.rest.as_ref();
            }
            MatchClass(it) => {
                ty = self.expression(&it.cls);
                let instance = self.b.typed(NodeId::NONE, ty);
                for item in &it.arguments.patterns {
                    self.pattern(item, NodeId::NONE);
                }
                for keyword in &it.arguments.keywords {
                    let field =
                        self.b.member(instance, &keyword.attr, start(keyword), Namespaces::ALL, Role::Read);
                    self.pattern(&keyword.pattern, field);
                }
            }
            MatchStar(it) => capture = it.name.as_ref(),
            MatchAs(it) => {
                ty = it.pattern.as_ref().map_or(ty, |inner| self.pattern(inner, subject));
                capture = it.name.as_ref();
            }
            MatchOr(it) => {
                let options: Vec<_> =
                    it.patterns.iter().map(|option| self.pattern(option, subject)).collect();
                if options.iter().all(|option| option.is_some()) {
                    ty = self.b.union(&options);
                }
            }
        }
        if let Some(name) = capture {
            let value = self.b.annotated(subject, ty);
            self.bind_name(name, start(name), value, span(name));
        }
        ty
    }

    fn import(&mut self, alias: &'a ast::Alias) {
        let (name, path) = match &alias.asname {
            Some(name) => (name.as_str(), alias.name.as_str()),
            None => {
                // `import a.b` binds `a`, and depends on `a.b`.
                let top = alias.name.split('.').next().unwrap_or_default();
                if top != alias.name.as_str() {
                    self.b.module(&alias.name, start(alias));
                }
                (top, top)
            }
        };
        let module = self.b.module(path, start(alias));
        self.b.import(self.b.scope, name, start(alias.asname.as_ref().unwrap_or(&alias.name)), module);
    }

    fn import_from(&mut self, import: &'a ast::StmtImportFrom) {
        let path =
            ".".repeat(import.level as usize) + import.module.as_ref().map_or("", |path| path.as_str());
        let module = self.b.module(&path, start(import));
        for alias in &import.names {
            if alias.name.as_str() == "*" {
                self.b.star(self.b.scope, module);
                continue;
            }
            let value = self.b.member(module, &alias.name, start(alias), Namespaces::ALL, Role::Import);
            let local = alias.asname.as_ref().unwrap_or(&alias.name);
            self.b.import(self.b.scope, local, start(local), value);
        }
    }
}
