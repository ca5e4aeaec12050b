; Where two patterns match the same node, the later one wins.

(identifier) @variable

((identifier) @type
  (#match? @type "^[A-Z]"))

((identifier) @constant
  (#match? @constant "^[A-Z][A-Z0-9_]+$"))

((identifier) @type.builtin
  (#any-of? @type.builtin "bool" "int" "duration" "rate" "real"))

((identifier) @variable.builtin
  (#eq? @variable.builtin "nominal"))

(const name: (identifier) @constant)
(variants (identifier) @constant)
(requirement name: (identifier) @constant)
(traces (identifier) @constant)

(type_alias name: (identifier) @type)
(enum name: (identifier) @type)
(machine name: (identifier) @type)
(mitigation name: (identifier) @type)
(component name: (identifier) @type)
(part component: (identifier) @type)

(state name: (identifier) @constructor)
(transition target: (identifier) @constructor)
(in_state state: (identifier) @constructor)

(transition label: (identifier) @label)
(field name: (identifier) @attribute)
(parameter name: (identifier) @variable.parameter)
(signal_parameter name: (identifier) @variable.parameter)
(named_argument name: (identifier) @variable.parameter)
(const_parameter name: (identifier) @constant)
(bindings (identifier) @variable.parameter)

(function name: (identifier) @function)
(input name: (identifier) @function)
(output name: (identifier) @function)
(message name: (identifier) @function)
(message_parameter name: (identifier) @function)
(trigger event: (identifier) @function)
(send event: (identifier) @function)
(effect event: (identifier) @function)
(call function: (identifier) @function)

(call
  function: (identifier) @function.builtin
  (#any-of? @function.builtin
    "min" "max" "abs" "len" "active" "sent"
    "and" "or" "not" "xor" "atleast" "inhibit" "pand" "held" "within" "latched" "total"
    "always" "eventually" "next" "until"))

(quantifier ["any" "all" "count"] @function.builtin)
"choose" @function.builtin

[
  "import" "tick" "const" "type" "enum" "fn" "signal" "input" "output" "message" "channel" "requirement"
  "component" "part" "fit"
  "while" "weight" "via" "within" "traces" "tolerates"
  "machine" "var" "clamp" "wrap" "timer" "ignore" "initial" "final" "state" "entry" "exit" "priority"
  "on" "after" "every" "when" "send" "let" "if" "else" "for" "in" "is"
  "fault" "permanent" "transient" "probability" "rate" "tested" "common" "beta"
  "override" "block" "freeze" "hold" "triggers" "drop" "corrupt" "duplicate" "delay"
  "invariant" "hazard" "property" "response" "scenario" "then" "avoid"
  "tree" "explains" "top" "gate" "event" "external"
  "failures" "failure" "mission" "mitigation" "alongside"
  "resume" "stop" "internal" "rollback" "and" "rollforward" "deferred" "retry"
  (role)
] @keyword

["=" "+=" "-=" "->" "=>" "||" "&&" "==" "!=" "<" "<=" ">" ">=" "+" "-" "*" "/" "%" "&" "|" "^" "<<" ">>" "!" "?" ".."] @operator
["(" ")" "[" "]" "{" "}"] @punctuation.bracket
["," ";" ":" "."] @punctuation.delimiter

[(number) (duration)] @constant.numeric
(boolean) @constant.builtin
(string) @string
(comment) @comment
(doc_comment) @comment.documentation
