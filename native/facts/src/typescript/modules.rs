//! Imports and exports, of ECMAScript and of CommonJS.

use oxc_ast::ast::*;
use oxc_span::GetSpan;

use super::classes::key_name;
use super::declarations::is_function;
use super::{Lowering, span};
use crate::builder::Span;
use crate::{DefId, Flags, Kind, Namespaces, NodeId, PassageKind, Role, ScopeId};

/// The export that `require` gives: what `module.exports` was set to, else the module itself.
const WHOLE_MODULE: &str = "export=";

impl Lowering<'_> {
    /// Inside a namespace, its exports are its own names.
    fn export_scope(&self) -> ScopeId {
        if self.b.scope == ScopeId::TOP { ScopeId::EXPORTS } else { self.b.scope }
    }

    fn export(&mut self, name: &str, pos: u32, value: NodeId) -> DefId {
        let def = self.b.import(self.export_scope(), name, pos, value);
        self.b[def].flags |= Flags::EXPORTED;
        def
    }

    fn source_module(&mut self, source: &StringLiteral) -> NodeId {
        self.b.module(&source.value, source.span.start)
    }

    fn imported(&mut self, module: NodeId, name: &ModuleExportName, role: Role) -> NodeId {
        self.b.member(module, &name.name(), name.span().start, Namespaces::ALL, role)
    }

    pub(super) fn module_declaration(&mut self, declaration: &ModuleDeclaration) {
        self.is_module = true;
        if matches!(
            declaration,
            ModuleDeclaration::ImportDeclaration(_)
                | ModuleDeclaration::ExportFromDeclaration(_)
                | ModuleDeclaration::ExportAllDeclaration(_)
        ) {
            self.b.passage(PassageKind::Import, span(declaration));
        }
        match declaration {
            ModuleDeclaration::ImportDeclaration(it) => self.import(it),
            ModuleDeclaration::ExportDeclaration(it) => {
                self.export_start = Some(it.span.start);
                self.declaration(&it.declaration);
                self.export_start = None;
            }
            ModuleDeclaration::ExportNamedDeclaration(it) => {
                for ExportSpecifier { local, exported, .. } in &it.specifiers {
                    let value =
                        self.b.name(&local.name(), local.span().start, Namespaces::ALL, Role::Reexport);
                    self.export(&exported.name(), exported.span().start, value);
                }
            }
            ModuleDeclaration::ExportFromDeclaration(it) => {
                let module = self.source_module(&it.source);
                for ExportSpecifier { local, exported, .. } in &it.specifiers {
                    let value = self.imported(module, local, Role::Reexport);
                    self.export(&exported.name(), exported.span().start, value);
                }
            }
            ModuleDeclaration::ExportAllDeclaration(it) => {
                let module = self.source_module(&it.source);
                match &it.exported {
                    Some(name) => _ = self.export(&name.name(), name.span().start, module),
                    None => self.b.star(self.export_scope(), module),
                }
            }
            ModuleDeclaration::ExportDefaultDeclaration(it) => self.export_default(it),
            ModuleDeclaration::TSExportAssignment(it) => {
                _ = self.export_value(WHOLE_MODULE, it.span.start, &it.expression, span(&**it))
            }
            ModuleDeclaration::TSNamespaceExportDeclaration(_) => {}
        }
    }

    fn import(&mut self, it: &ImportDeclaration) {
        let module = self.source_module(&it.source);
        for specifier in it.specifiers.iter().flatten() {
            let local = specifier.local();
            let value = match specifier {
                ImportDeclarationSpecifier::ImportSpecifier(it) => {
                    self.imported(module, &it.imported, Role::Import)
                }
                ImportDeclarationSpecifier::ImportDefaultSpecifier(_) => {
                    self.b.member(module, "default", local.span.start, Namespaces::ALL, Role::Import)
                }
                ImportDeclarationSpecifier::ImportNamespaceSpecifier(_) => module,
            };
            self.b.import(self.b.scope, &local.name, local.span.start, value);
        }
    }

    pub(super) fn import_equals(&mut self, it: &TSImportEqualsDeclaration) {
        let value = match &it.module_reference {
            TSModuleReference::ExternalModuleReference(path) => {
                self.require(&path.expression, it.id.span.start)
            }
            TSModuleReference::IdentifierReference(name) => {
                self.b.name(&name.name, name.span.start, Namespaces::ALL, Role::Import)
            }
            TSModuleReference::QualifiedName(name) => {
                let left = self.type_name(&name.left, Namespaces::ALL);
                self.b.member(left, &name.right.name, name.right.span.start, Namespaces::ALL, Role::Import)
            }
        };
        let def = self.declare(self.b.scope, &it.id, Kind::Import, span(it));
        self.b[def].value = value;
    }

    fn export_default(&mut self, it: &ExportDefaultDeclaration) {
        use ExportDefaultDeclarationKind as Default;
        let keyword = it.span.start + "export ".len() as u32;
        let (id, kind) = match &it.declaration {
            Default::FunctionDeclaration(function) => (function.id.as_ref(), Kind::Function),
            Default::ClassDeclaration(class) => (class.id.as_ref(), Kind::Class),
            Default::TSInterfaceDeclaration(interface) => {
                self.interface(interface);
                return self.export_name("default", keyword, &interface.id);
            }
            value => {
                self.export_value("default", keyword, value.to_expression(), span(it));
                return;
            }
        };
        let def = match id {
            Some(id) => {
                self.export_name("default", keyword, id);
                self.b.define(&id.name, id.span.start, kind, span(it))
            }
            None => self.b.define_in(self.export_scope(), "default", keyword, kind, span(it)),
        };
        match &it.declaration {
            Default::FunctionDeclaration(function) => self.constructor_function(def, function),
            Default::ClassDeclaration(class) => self.class(def, class),
            _ => {}
        }
    }

    /// Exports a declaration under a name that is not its own.
    fn export_name(&mut self, name: &str, pos: u32, declared: &BindingIdentifier) {
        let value = self.b.name(&declared.name, declared.span.start, Namespaces::ALL, Role::Implicit);
        self.export(name, pos, value);
    }

    /// Exports an expression: a name stays the symbol that it is, anything else becomes one.
    fn export_value(&mut self, name: &str, pos: u32, value: &Expression, extent: Span) -> NodeId {
        let named = match value {
            Expression::Identifier(id) => {
                let value = self.b.name(&id.name, id.span.start, Namespaces::ALL, Role::Reexport);
                self.export(name, pos, value);
                return value;
            }
            Expression::CallExpression(_) | Expression::StaticMemberExpression(_) if is_require(value) => {
                let value = self.expression(value);
                self.b.set_role(value, Role::Reexport);
                self.export(name, pos, value);
                return value;
            }
            Expression::FunctionExpression(function) => function.id.as_ref(),
            Expression::ClassExpression(class) => class.id.as_ref(),
            _ => None,
        };
        let def = match named.filter(|_| name == WHOLE_MODULE) {
            Some(id) => {
                self.export_name(name, pos, id);
                self.b.define(&id.name, id.span.start, Kind::Constant, extent)
            }
            None => self.b.define_in(self.export_scope(), name, pos, Kind::Constant, extent),
        };
        self.initialise(def, None, Some(value));
        if is_function(value) { self.b[def].node } else { self.b[def].value }
    }

    pub(super) fn require(&mut self, path: &StringLiteral, pos: u32) -> NodeId {
        self.is_module = true;
        let module = self.source_module(path);
        self.b.member(module, WHOLE_MODULE, pos, Namespaces::ALL, Role::Import)
    }

    /// Lowers `const … = require(…)` as the import that it is.
    pub(super) fn required(&mut self, it: &VariableDeclarator, scope: ScopeId) -> bool {
        let Some(init) = it.init.as_ref().filter(|init| is_require(init)) else { return false };
        let value = self.expression(init);
        self.b.set_role(value, Role::Import);
        self.bind(&it.id, value, Kind::Import, scope, span(it));
        true
    }

    /// Lowers `const name: typeof import("./file")["name"]`, by which tools declare what they import unasked.
    pub(super) fn auto_import(&mut self, it: &VariableDeclarator, scope: ScopeId) -> bool {
        let (Some(id), Some(annotation), None) =
            (it.id.get_binding_identifier(), &it.type_annotation, &it.init)
        else {
            return false;
        };
        let Some((source, name, pos)) = imported_value(&annotation.type_annotation) else { return false };
        let module = self.source_module(source);
        let value = self.b.member(module, name, pos, Namespaces::ALL, Role::Import);
        let def = self.declare(scope, id, Kind::Import, span(it));
        self.b[def].value = value;
        true
    }

    /// Whether this is CommonJS's `exports` or `module.exports`.
    pub(super) fn is_exports(&mut self, expression: &Expression) -> bool {
        self.javascript
            && (expression.is_specific_member_access("module", "exports")
                || expression.is_specific_id("exports") && self.b.visible_binding("exports").is_none())
    }

    pub(super) fn own_module(&mut self) -> NodeId {
        self.b.node(crate::Expr::Def(DefId::NONE))
    }

    /// Lowers `module.exports = …` and `exports.name = …`, and returns the value.
    pub(super) fn common_js_export(
        &mut self,
        target: &StaticMemberExpression,
        it: &AssignmentExpression,
    ) -> Option<NodeId> {
        let name = target.property.name.as_str();
        let pos = target.property.span.start;
        let whole = name == "exports" && target.object.is_specific_id("module");
        if self.b.scope != ScopeId::TOP || !(whole || self.is_exports(&target.object)) {
            return None;
        }
        self.is_module = true;
        match &it.right {
            // Compilers declare each export as undefined before they assign it.
            value if value.is_void_0() => Some(NodeId::NONE),
            Expression::ObjectExpression(object) if whole && !object.properties.is_empty() => {
                object.properties.iter().for_each(|property| self.export_property(property));
                Some(self.own_module())
            }
            value => Some(self.export_value(if whole { WHOLE_MODULE } else { name }, pos, value, span(it))),
        }
    }

    fn export_property(&mut self, property: &ObjectPropertyKind) {
        match property {
            ObjectPropertyKind::ObjectProperty(it) => match key_name(&it.key, self.source) {
                Some((name, pos)) => _ = self.export_value(name, pos, &it.value, span(&**it)),
                None => {
                    self.optional(it.key.as_expression());
                    self.expression(&it.value);
                }
            },
            ObjectPropertyKind::SpreadProperty(it) => {
                let source = self.expression(&it.argument);
                self.b.star(ScopeId::EXPORTS, source);
            }
        }
    }
}

fn is_require(expression: &Expression) -> bool {
    match expression {
        Expression::CallExpression(call) => call.is_require_call(),
        Expression::StaticMemberExpression(member) => member.object.is_require_call(),
        _ => false,
    }
}

/// The module and the export of `typeof import("module")["name"]` or `typeof import("module").name`.
fn imported_value<'t, 'a>(ty: &'t TSType<'a>) -> Option<(&'t StringLiteral<'a>, &'t str, u32)> {
    let import_of = |ty: &'t TSType<'a>| match ty {
        TSType::TSTypeQuery(query) => match &query.expr_name {
            TSTypeQueryExprName::TSImportType(import) => Some(import),
            _ => None,
        },
        _ => None,
    };
    if let TSType::TSIndexedAccessType(access) = ty
        && let TSType::TSLiteralType(key) = &access.index_type
        && let TSLiteral::StringLiteral(name) = &key.literal
    {
        let import = import_of(&access.object_type).filter(|import| import.qualifier.is_none())?;
        return Some((&import.source, &name.value, name.span.start + 1));
    }
    let import = import_of(ty)?;
    match &import.qualifier {
        Some(TSImportTypeQualifier::Identifier(name)) => Some((&import.source, &name.name, name.span.start)),
        _ => None,
    }
}
