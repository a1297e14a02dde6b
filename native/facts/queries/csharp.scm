(class_declaration name: (identifier) @name) @class
(struct_declaration name: (identifier) @name) @class
(record_declaration name: (identifier) @name) @class
(interface_declaration name: (identifier) @name) @interface
(enum_declaration name: (identifier) @name) @enum
(delegate_declaration name: (identifier) @name) @type
(method_declaration name: (identifier) @name) @function
(constructor_declaration name: (identifier) @name) @function
(local_function_statement name: (identifier) @name) @function
(property_declaration name: (identifier) @name) @field
(field_declaration (variable_declaration (variable_declarator name: (identifier) @name))) @field
(event_field_declaration (variable_declaration (variable_declarator name: (identifier) @name))) @field
(enum_member_declaration name: (identifier) @name) @constant

(parameter name: (identifier) @local)
(variable_declarator name: (identifier) @local)
(foreach_statement left: (identifier) @local)
(member_access_expression expression: _ @receiver name: [(identifier) @member (generic_name (identifier) @member)])
(member_binding_expression name: (identifier) @member)
(invocation_expression function: [(identifier) @call (member_access_expression name: (identifier) @call)])
(object_creation_expression type: (identifier) @call)

(parameter type: [(identifier) @of (nullable_type (identifier) @of)] name: (identifier) @typed)
(property_declaration type: [(identifier) @of (nullable_type (identifier) @of)] name: (identifier) @typed)
(variable_declaration type: [(identifier) @of (nullable_type (identifier) @of)] (variable_declarator name: (identifier) @typed))
(variable_declaration type: (implicit_type)
  (variable_declarator name: (identifier) @typed (object_creation_expression type: (identifier) @of)))
