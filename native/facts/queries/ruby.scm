(class name: [(constant) @name (scope_resolution name: (constant) @name)]) @class
(module name: [(constant) @name (scope_resolution name: (constant) @name)]) @class
(method name: (_) @name) @function
(singleton_method name: (_) @name) @function
(assignment left: (constant) @name) @constant
(assignment left: (instance_variable) @name) @field
((call method: (identifier) @macro_name arguments: (argument_list (simple_symbol) @name)) @field
  (#match? @macro_name "^attr_(reader|writer|accessor)$"))

(method_parameters [(identifier) @local (_ name: (identifier) @local)])
(block_parameters (identifier) @local)
(assignment left: (identifier) @local)
(call receiver: (_) @receiver method: (identifier) @member)
(scope_resolution scope: (_) @receiver name: (constant) @member)
(call method: (identifier) @call)
