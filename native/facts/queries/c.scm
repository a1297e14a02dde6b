(function_definition declarator: [
  (function_declarator declarator: (identifier) @name)
  (pointer_declarator declarator: (function_declarator declarator: (identifier) @name))
  (pointer_declarator declarator: (pointer_declarator declarator: (function_declarator declarator: (identifier) @name)))]) @function
(declaration declarator: [
  (function_declarator declarator: (identifier) @name)
  (pointer_declarator declarator: (function_declarator declarator: (identifier) @name))]) @prototype
(declaration declarator: [
  (identifier) @name
  (array_declarator declarator: (identifier) @name)
  (pointer_declarator declarator: (identifier) @name)
  (init_declarator declarator: [(identifier) @name (_ declarator: (identifier) @name)])]) @variable
(struct_specifier name: (type_identifier) @name body: (_)) @class
(union_specifier name: (type_identifier) @name body: (_)) @class
(enum_specifier name: (type_identifier) @name body: (_)) @enum
(type_definition type: (struct_specifier !name body: (_)) declarator: (type_identifier) @name) @class
(type_definition declarator: [(type_identifier) @name (_ declarator: (type_identifier) @name)]) @type
(enumerator name: (identifier) @name) @constant
(field_declaration declarator: [
  (field_identifier) @name
  (_ declarator: (field_identifier) @name)
  (function_declarator declarator: (parenthesized_declarator (_ declarator: (field_identifier) @name)))]) @field
(preproc_def name: (identifier) @name) @macro
(preproc_function_def name: (identifier) @name) @macro

(parameter_declaration declarator: [(identifier) @local (_ declarator: (identifier) @local)])
(field_expression argument: (_) @receiver field: (field_identifier) @member)
(field_designator (field_identifier) @member)
(call_expression function: [(identifier) @call (field_expression field: (_) @call)])

(_ type: [(type_identifier) @of (struct_specifier name: (type_identifier) @of)] declarator: [
  (identifier) @typed
  (field_identifier) @typed
  (type_identifier) @typed
  (pointer_declarator declarator: [(identifier) (field_identifier)] @typed)
  (init_declarator declarator: [(identifier) @typed (pointer_declarator declarator: (identifier) @typed)])])
