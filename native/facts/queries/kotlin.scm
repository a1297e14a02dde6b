(class_declaration "interface" name: (identifier) @name) @interface
(class_declaration "class" name: (identifier) @name) @class
(object_declaration name: (identifier) @name) @class
(type_alias type: (identifier) @name) @type
(function_declaration name: (identifier) @name) @function
(property_declaration (variable_declaration (identifier) @name)) @variable
(class_parameter ["val" "var"] (identifier) @name) @field
(enum_entry (identifier) @name) @constant

(parameter (identifier) @local)
(variable_declaration (identifier) @local)
(navigation_expression . (_) @receiver (identifier) @member .)
(call_expression . [(identifier) @call (navigation_expression (identifier) @call .)])

(parameter (identifier) @typed (user_type . (identifier) @of .))
(class_parameter (identifier) @typed (user_type . (identifier) @of .))
(variable_declaration (identifier) @typed (user_type . (identifier) @of .))
