//! TypeScript's types.

use oxc_ast::ast::*;
use oxc_span::GetSpan;

use super::declarations::Signature;
use super::{Lowering, span};
use crate::builder::Builder;
use crate::{DefId, Expr, Kind, Namespaces, NodeId, Role, ScopeKind, TypeOperator};

impl Lowering<'_> {
    /// `NONE` where there is no annotation. One that says `any` is an expression of its own.
    pub(super) fn annotation(&mut self, annotation: Option<&TSTypeAnnotation>) -> NodeId {
        let Some(annotation) = annotation else { return NodeId::NONE };
        self.ty(&annotation.type_annotation).some().unwrap_or_else(|| self.b.node(Expr::Unknown))
    }

    pub(super) fn type_parameters(&mut self, owner: DefId, parameters: Option<&TSTypeParameterDeclaration>) {
        let ids: Vec<_> =
            parameters.iter().flat_map(|it| &it.params).map(|it| self.type_parameter(it)).collect();
        self.b[owner].type_parameters = self.b.def_list(&ids);
    }

    pub(super) fn type_parameter(&mut self, it: &TSTypeParameter) -> DefId {
        let def = self.b.define(&it.name.name, it.name.span.start, Kind::TypeParameter, span(it));
        self.b[def].ty = it.constraint.as_ref().map_or(NodeId::NONE, |bound| self.ty(bound));
        self.b[def].value = it.default.as_ref().map_or(NodeId::NONE, |default| self.ty(default));
        def
    }

    pub(super) fn with_type_arguments(
        &mut self,
        base: NodeId,
        arguments: Option<&TSTypeParameterInstantiation>,
    ) -> NodeId {
        let arguments = arguments.map(|it| self.types(&it.params)).unwrap_or_default();
        self.b.apply(base, &arguments)
    }

    pub(super) fn named_type(
        &mut self,
        name: &TSTypeName,
        arguments: Option<&TSTypeParameterInstantiation>,
    ) -> NodeId {
        let base = self.type_name(name, Namespaces::TYPE);
        self.with_type_arguments(base, arguments)
    }

    pub(super) fn type_name(&mut self, name: &TSTypeName, namespaces: Namespaces) -> NodeId {
        match name {
            TSTypeName::IdentifierReference(it) => {
                self.b.name(&it.name, it.span.start, namespaces, Role::Type)
            }
            TSTypeName::QualifiedName(it) => {
                let left = self.type_name(&it.left, namespaces);
                self.b.member(left, &it.right.name, it.right.span.start, namespaces, Role::Type)
            }
            TSTypeName::ThisExpression(it) => self.this_value(it.span.start),
        }
    }

    fn types(&mut self, types: &[TSType]) -> Vec<NodeId> {
        types.iter().map(|ty| self.ty(ty)).collect()
    }

    pub(super) fn ty(&mut self, ty: &TSType) -> NodeId {
        if !self.b.descend(ty.span().start) {
            return NodeId::NONE;
        }
        let node = self.lower_type(ty);
        self.b.ascend();
        node
    }

    fn lower_type(&mut self, ty: &TSType) -> NodeId {
        use TSType as T;
        match ty {
            T::TSTypeReference(it) => self.named_type(&it.type_name, it.type_arguments.as_deref()),
            T::TSStringKeyword(_) => self.b.builtin("String"),
            T::TSNumberKeyword(_) | T::TSBigIntKeyword(_) => self.b.builtin("Number"),
            T::TSBooleanKeyword(_) => self.b.builtin("Boolean"),
            T::TSSymbolKeyword(_) => self.b.builtin("Symbol"),
            T::TSNullKeyword(_) | T::TSUndefinedKeyword(_) | T::TSVoidKeyword(_) => Builder::NOTHING,
            T::TSNeverKeyword(_) => self.b.node(Expr::Never),
            T::TSUnknownKeyword(_) => self.b.node(Expr::Top),
            T::TSObjectKeyword(_) => self.b.builtin("NonPrimitive"),
            T::TSThisType(_) => self.this.map_or(NodeId::NONE, |members| self.b.node(Expr::This(members))),
            T::TSLiteralType(it) => match &it.literal {
                TSLiteral::StringLiteral(text) => self.literal(&text.value),
                TSLiteral::BooleanLiteral(value) => self.b.constant("Boolean", value.as_str()),
                TSLiteral::TemplateLiteral(it) => self.template(&it.quasis, &[], it.span.start),
                number => self.b.constant("Number", &self.source[number.span()]),
            },
            T::TSTemplateLiteralType(it) => {
                let types = self.types(&it.types);
                self.template(&it.quasis, &types, it.span.start)
            }
            T::TSArrayType(it) => {
                let item = self.ty(&it.element_type);
                self.b.builtin_of("Array", &[item])
            }
            T::TSTupleType(it) => {
                // `[...T]` is `T`, written so that a literal is taken for a tuple.
                if let [TSTupleElement::TSRestType(rest)] = &it.element_types[..] {
                    return self.ty(&rest.type_annotation);
                }
                let items: Vec<_> =
                    it.element_types.iter().map(|element| self.tuple_element(element)).collect();
                self.b.tuple(&items)
            }
            T::TSNamedTupleMember(it) => self.tuple_element(&it.element_type),
            T::TSUnionType(it) => {
                let options = self.types(&it.types);
                self.b.union(&options)
            }
            T::TSIntersectionType(it) => {
                let parts = self.types(&it.types);
                self.b.intersection(&parts)
            }
            T::TSParenthesizedType(it) => self.ty(&it.type_annotation),
            T::JSDocNullableType(it) => self.ty(&it.type_annotation),
            T::TSTypeOperatorType(it) => {
                let operand = self.ty(&it.type_annotation);
                if it.operator == TSTypeOperatorOperator::Keyof {
                    self.b.computed(TypeOperator::Keyof, &[operand], it.span.start)
                } else {
                    operand
                }
            }
            T::TSTypePredicate(it) => self.annotation(it.type_annotation.as_deref()),
            T::TSIndexedAccessType(it) => {
                let operands = [self.ty(&it.object_type), self.ty(&it.index_type)];
                // `Cart["total"]` names a member, as `cart["total"]` does.
                if let T::TSLiteralType(key) = &it.index_type
                    && let TSLiteral::StringLiteral(name) = &key.literal
                {
                    let value = self.b.node(Expr::Unknown);
                    let object = self.b.typed(value, operands[0]);
                    self.b.member(object, &name.value, name.span.start + 1, Namespaces::VALUE, Role::Type);
                }
                self.b.computed(TypeOperator::IndexedAccess, &operands, it.span.start)
            }
            T::TSTypeQuery(it) => {
                let value = match &it.expr_name {
                    TSTypeQueryExprName::TSImportType(import) => self.import_type(import),
                    name => self.type_name(name.to_ts_type_name(), Namespaces::VALUE),
                };
                let value = self.with_type_arguments(value, it.type_arguments.as_deref());
                self.b.node(Expr::TypeOf(value))
            }
            T::TSImportType(it) => self.import_type(it),
            T::TSTypeLiteral(it) => self.structural(ty, |this| this.signatures(&it.members)),
            T::TSMappedType(it) => self.mapped(it),
            T::TSFunctionType(it) => {
                let type_parameters = it.type_parameters.as_deref();
                let this = it.this_param.as_deref();
                self.function_type(
                    ty,
                    Signature {
                        type_parameters,
                        this,
                        parameters: &it.params,
                        returns: Some(&it.return_type),
                    },
                )
            }
            T::TSConstructorType(it) => {
                let type_parameters = it.type_parameters.as_deref();
                self.function_type(
                    ty,
                    Signature {
                        type_parameters,
                        this: None,
                        parameters: &it.params,
                        returns: Some(&it.return_type),
                    },
                )
            }
            T::TSConditionalType(it) => self.conditional(it),
            T::TSInferType(it) => {
                // It is bound for the whole conditional type, however deep it is written.
                let inner = self.b.scope;
                while self.b.facts[self.b.scope].kind != ScopeKind::Block && self.b.scope.is_some() {
                    self.b.scope = self.b.facts[self.b.scope].parent;
                }
                let def = self.type_parameter(&it.type_parameter);
                self.b.scope = inner;
                self.b.def_node(def)
            }
            _ => NodeId::NONE,
        }
    }

    fn function_type(&mut self, ty: &TSType, signature: Signature) -> NodeId {
        let def = self.b.anonymous(Kind::Function, span(ty));
        self.bodiless(def, signature);
        self.b.node(Expr::Def(def))
    }

    fn structural(&mut self, ty: &TSType, members: impl FnOnce(&mut Self)) -> NodeId {
        let def = self.b.anonymous(Kind::Object, span(ty));
        let outer = self.b.open_body(def, ScopeKind::Members);
        members(self);
        self.b.scope = outer;
        self.b.node(Expr::Def(def))
    }

    fn tuple_element(&mut self, element: &TSTupleElement) -> NodeId {
        match element {
            TSTupleElement::TSOptionalType(it) => self.ty(&it.type_annotation),
            TSTupleElement::TSRestType(it) => {
                let object = self.ty(&it.type_annotation);
                let key = self.b.builtin("Number");
                self.b.computed(TypeOperator::IndexedAccess, &[object, key], it.span.start)
            }
            _ => self.ty(element.to_ts_type()),
        }
    }

    fn import_type(&mut self, it: &TSImportType) -> NodeId {
        let module = self.b.module(&it.source.value, it.source.span.start);
        let named =
            it.qualifier.as_ref().map_or(module, |qualifier| self.import_qualifier(module, qualifier));
        self.with_type_arguments(named, it.type_arguments.as_deref())
    }

    fn import_qualifier(&mut self, module: NodeId, qualifier: &TSImportTypeQualifier) -> NodeId {
        let (object, name) = match qualifier {
            TSImportTypeQualifier::Identifier(name) => (module, &**name),
            TSImportTypeQualifier::QualifiedName(it) => (self.import_qualifier(module, &it.left), &it.right),
        };
        self.b.member(object, &name.name, name.span.start, Namespaces::ALL, Role::Type)
    }
}
