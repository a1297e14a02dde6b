(function_definition declarator: [
  (function_declarator declarator: [(identifier) (field_identifier)] @name)
  (_ (function_declarator declarator: [(identifier) (field_identifier)] @name))]) @function
(function_definition declarator: [
  (function_declarator declarator: (qualified_identifier scope: (_) @owner name: (identifier) @name))
  (_ (function_declarator declarator: (qualified_identifier scope: (_) @owner name: (identifier) @name)))]) @function
(declaration declarator: [
  (function_declarator declarator: (identifier) @name)
  (_ (function_declarator declarator: (identifier) @name))]) @prototype
(field_declaration declarator: [
  (function_declarator declarator: (field_identifier) @name)
  (_ (function_declarator declarator: (field_identifier) @name))]) @prototype
(declaration declarator: [
  (identifier) @name
  (array_declarator declarator: (identifier) @name)
  (pointer_declarator declarator: (identifier) @name)
  (init_declarator declarator: [(identifier) @name (pointer_declarator (identifier) @name) (reference_declarator (identifier) @name)])]) @variable
(class_specifier name: (type_identifier) @name body: (_)) @class
(struct_specifier name: (type_identifier) @name body: (_)) @class
(union_specifier name: (type_identifier) @name body: (_)) @class
(enum_specifier name: (type_identifier) @name body: (_)) @enum
(namespace_definition name: (namespace_identifier) @name) @module
(type_definition type: (struct_specifier !name body: (_)) declarator: (type_identifier) @name) @class
(type_definition declarator: [(type_identifier) @name (_ declarator: (type_identifier) @name)]) @type
(alias_declaration name: (type_identifier) @name) @type
(enumerator name: (identifier) @name) @constant
(field_declaration declarator: [
  (field_identifier) @name
  (array_declarator (field_identifier) @name)
  (pointer_declarator (field_identifier) @name)
  (reference_declarator (field_identifier) @name)]) @field
(preproc_def name: (identifier) @name) @macro
(preproc_function_def name: (identifier) @name) @macro

(parameter_declaration declarator: [(identifier) @local (_ (identifier) @local)])
(for_range_loop declarator: [(identifier) @local (_ (identifier) @local)])
(field_expression argument: (_) @receiver field: (field_identifier) @member)
(qualified_identifier scope: (_) @receiver name: [(identifier) (type_identifier)] @member)
(call_expression function: [(identifier) @call (field_expression field: (_) @call) (qualified_identifier name: (_) @call)])

(_ type: [
  (type_identifier) @of
  (struct_specifier name: (type_identifier) @of)
  (qualified_identifier scope: (namespace_identifier) @namespace name: (type_identifier) @of (#not-eq? @namespace "std"))
] declarator: [
  (identifier) @typed
  (field_identifier) @typed
  (type_identifier) @typed
  (pointer_declarator [(identifier) (field_identifier)] @typed)
  (reference_declarator [(identifier) (field_identifier)] @typed)
  (init_declarator declarator: [(identifier) @typed (pointer_declarator (identifier) @typed) (reference_declarator (identifier) @typed)])])
