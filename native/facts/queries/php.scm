(class_declaration name: (name) @name) @class
(trait_declaration name: (name) @name) @class
(interface_declaration name: (name) @name) @interface
(enum_declaration name: (name) @name) @enum
(enum_case name: (name) @name) @constant
(function_definition name: (name) @name) @function
(method_declaration name: (name) @name) @function
(property_declaration (property_element (variable_name (name) @name))) @field
(const_declaration (const_element . (name) @name)) @constant

(variable_name (name) @local)
(member_access_expression object: (_) @receiver name: (name) @member)
(nullsafe_member_access_expression object: (_) @receiver name: (name) @member)
(member_call_expression object: (_) @receiver name: (name) @member @call)
(nullsafe_member_call_expression object: (_) @receiver name: (name) @member @call)
(scoped_call_expression scope: (_) @receiver name: (name) @member @call)
(class_constant_access_expression . (_) @receiver (name) @member .)
(function_call_expression function: (name) @call)
(object_creation_expression (name) @call)

(simple_parameter type: (named_type (name) @of) name: (variable_name (name) @typed))
(property_declaration type: (named_type (name) @of) (property_element (variable_name (name) @typed)))
