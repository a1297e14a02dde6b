//! The edits that make a module's statements fit for a function, and have that return the script's value.

use std::{collections::HashSet, ops::Range};

use oxc_ast::ast::{
    CallExpression, Declaration, ExportDefaultDeclarationKind, Expression, IdentifierReference,
    ImportDeclaration, ImportDeclarationSpecifier, ImportMeta, Program, Statement,
};
use oxc_ast_visit::{Visit, walk};
use oxc_span::{GetSpan, Span};

/// Replaces a range of the script.
pub type Edit = (Range<usize>, String);

/// What a script uses, at any depth.
#[derive(Default)]
pub struct Uses {
    /// The arguments of each `mcp.server.tool(…)`, with their parentheses.
    pub calls: Vec<Range<usize>>,
    names: HashSet<String>,
    import_metas: Vec<Span>,
}

fn range(span: Span) -> Range<usize> {
    span.start as usize..span.end as usize
}

/// In order. The value is the default export, else the last expression, else a last function that nothing calls.
pub fn edits_for(program: &Program, code: &str, uses: &Uses) -> Vec<Edit> {
    let mut edits: Vec<Edit> = uses.import_metas.iter().map(|&span| (range(span), "__meta".into())).collect();
    let mut result = None;
    for statement in &program.body {
        let whole = range(statement.span());
        let keyword_before = |kept: Span| whole.start..kept.start as usize;
        match statement {
            Statement::ImportDeclaration(import) => edits.push((whole, as_dynamic(import, code))),
            Statement::ExportNamedDeclaration(_) => edits.push((whole, ";".into())),
            Statement::ExportDeclaration(export) => {
                edits.push((keyword_before(export.declaration.span()), ";".into()))
            }
            Statement::ExportDefaultDeclaration(export) => {
                let name = match &export.declaration {
                    ExportDefaultDeclarationKind::FunctionDeclaration(function) => function.name(),
                    _ => None,
                };
                let binding = if name.is_some() { ";" } else { ";const __default = " };
                edits.extend([
                    (keyword_before(export.declaration.span()), binding.into()),
                    (whole.end..whole.end, ";".into()),
                ]);
                result = Some(name.map_or("__default", |name| name.as_str()));
            }
            _ => {}
        }
    }
    let is_empty =
        |it: &&Statement| matches!(it, Statement::ExportNamedDeclaration(_) | Statement::EmptyStatement(_));
    let last = program.body.iter().rfind(|it| !is_empty(it));
    let expression = match last {
        Some(Statement::ExpressionStatement(it)) => Some(it.span),
        Some(_) => None,
        None => program.directives.last().map(|text| text.span),
    };
    let uncalled =
        || program.body.iter().filter_map(function_name).filter(|name| !uses.names.contains(*name));
    let entry = || {
        last.and_then(function_name).and(uncalled().find(|name| *name == "main").or(uncalled().next_back()))
    };
    match (result.or_else(entry), expression) {
        (Some(name), _) => edits.push((code.len()..code.len(), format!("\n;return {name}"))),
        (None, Some(span)) => edits.push((span.start as usize..span.start as usize, ";return ".into())),
        (None, None) => {}
    }
    edits.sort_by_key(|(range, _)| (range.start, range.end));
    edits
}

fn function_name<'a>(statement: &Statement<'a>) -> Option<&'a str> {
    let declaration = match statement {
        Statement::ExportDeclaration(export) => &export.declaration,
        other => other.as_declaration()?,
    };
    let Declaration::FunctionDeclaration(function) = declaration else { return None };
    Some(function.name()?.as_str())
}

fn as_dynamic(import: &ImportDeclaration, code: &str) -> String {
    let module = format!("await import({})", import.source.span.source_text(code));
    let bind = |specifier: &ImportDeclarationSpecifier| {
        let name = &specifier.local().name;
        match specifier {
            _ if import.import_kind.is_type() => format!("type {name} = any;"),
            ImportDeclarationSpecifier::ImportSpecifier(it) if it.import_kind.is_type() => {
                format!("type {name} = any;")
            }
            ImportDeclarationSpecifier::ImportSpecifier(it) => {
                format!("const {{ {}: {name} }} = {module};", it.imported.span().source_text(code))
            }
            ImportDeclarationSpecifier::ImportDefaultSpecifier(_) => {
                format!("const {name} = ({module}).default;")
            }
            ImportDeclarationSpecifier::ImportNamespaceSpecifier(_) => format!("const {name} = {module};"),
        }
    };
    match &import.specifiers {
        Some(specifiers) => format!(";{}", specifiers.iter().map(bind).collect::<String>()),
        None => format!(";{module};"),
    }
}

impl<'a> Visit<'a> for Uses {
    fn visit_call_expression(&mut self, call: &CallExpression<'a>) {
        fn object<'e, 'a>(of: &'e Expression<'a>) -> Option<&'e Expression<'a>> {
            Some(of.get_inner_expression().as_member_expression()?.object())
        }
        if object(&call.callee).and_then(object).is_some_and(|root| root.is_specific_id("mcp")) {
            self.calls.push(call.callee.span().end as usize..call.span.end as usize);
        }
        walk::walk_call_expression(self, call);
    }

    fn visit_identifier_reference(&mut self, identifier: &IdentifierReference<'a>) {
        self.names.insert(identifier.name.to_string());
    }

    fn visit_import_meta(&mut self, meta: &ImportMeta) {
        self.import_metas.push(meta.span);
    }
}
