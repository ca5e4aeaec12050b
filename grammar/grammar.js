/**
 * @file The Faultweave language, for tree-sitter.
 *
 * A keyword is a keyword only where the parser can accept it, which makes most of the language's
 * contextual keywords work by themselves. The exceptions are in `LABEL_KEYWORDS` and `QUANTIFIERS`.
 */

/// <reference path="node_modules/tree-sitter-cli/dsl.d.ts" />

const PREC = {
  range: 1,
  conditional: 2,
  implies: 3,
  or: 4,
  and: 5,
  compare: 6,
  bit_or: 7,
  bit_xor: 8,
  bit_and: 9,
  shift: 10,
  sum: 11,
  product: 12,
  unary: 13,
  postfix: 14,
};

/** Words that may begin a member or go on with one, but are a label if a colon follows. */
const LABEL_KEYWORDS = ["initial", "final", "entry", "exit", "signal", "timer", "ignore", "priority", "traces"];

/** Words that begin a quantifier, but are otherwise names. */
const QUANTIFIERS = ["any", "all", "count"];

/** @param {RuleOrLiteral} element */
const commas = (element) => seq(element, repeat(seq(",", element)));

/**
 * Elements between brackets, perhaps with a comma after the last.
 * @param {string} open
 * @param {RuleOrLiteral} element
 * @param {string} close
 */
const list = (open, element, close) => seq(open, optional(seq(commas(element), optional(","))), close);

/**
 * Items between braces.
 * @param {RuleOrLiteral[]} items
 */
const braces = (...items) => seq("{", repeat(choice(...items, ";")), "}");

/** @param {GrammarSymbols<string>} $ */
const name = ($) => field("name", $.identifier);

/** @param {GrammarSymbols<string>} $ */
const titled = ($) => seq(name($), optional(field("title", $.string)));

/** @param {GrammarSymbols<string>} $ */
const indexed = ($) => seq(name($), optional($.instances), optional(field("title", $.string)));

/** @param {GrammarSymbols<string>} $ */
const value = ($) => seq("=", field("value", $._expression));

/** @param {GrammarSymbols<string>} $ */
const typed = ($) => seq(":", field("type", $._expression));

/**
 * A declaration that claims something of the system.
 * @param {GrammarSymbols<string>} $
 * @param {string} keyword
 * @param {RuleOrLiteral} claim
 */
const check = ($, keyword, claim) => seq(keyword, indexed($), optional($.tolerates), claim, optional($.traces));

export default grammar({
  name: "faultweave",

  word: ($) => $.identifier,

  extras: ($) => [/[\s\p{White_Space}\uFEFF]/u, $.comment, $.doc_comment],

  supertypes: ($) => [$._declaration, $._statement, $._expression],

  conflicts: ($) => [
    // After a transition, `traces` either goes on with it or labels the next; the token after it tells.
    [$.transition],
    // `count(` begins a quantifier only if `in` comes two tokens later.
    [$._expression, $.quantifier],
  ],

  rules: {
    source_file: ($) => repeat(choice($._declaration, ";")),

    _declaration: ($) =>
      choice(
        $.import,
        $.tick,
        $.const,
        $.type_alias,
        $.enum,
        $.function,
        $.signal,
        $.input,
        $.output,
        $.message,
        $.channel,
        $.requirement,
        $.machine,
        $.fault,
        $.invariant,
        $.hazard,
        $.response,
        $.property,
        $.scenario,
        $.common,
        $.tree,
        $.failures,
        $.mitigation,
        $.component,
        $.part,
      ),

    import: ($) => seq("import", field("path", $.string)),
    tick: ($) => seq("tick", $._expression),
    const: ($) => seq("const", name($), optional(typed($)), value($), optional($._fit)),
    type_alias: ($) => seq("type", name($), "=", field("type", $._expression)),
    enum: ($) => seq("enum", name($), $.variants),
    variants: ($) => list("{", $.identifier, "}"),
    function: ($) => seq("fn", name($), $.parameters, typed($), value($)),
    signal: ($) => seq("signal", name($), optional($.instances), typed($), value($)),
    input: ($) =>
      seq("input", name($), optional($.parameters), optional($.while), optional(seq("weight", $._expression))),
    output: ($) => seq("output", name($), optional($.parameters), optional($.within)),
    message: ($) => seq("message", name($), optional($.parameters), optional(seq("via", field("channel", $._reference)))),
    channel: ($) => seq("channel", name($), $.arguments, optional($.within)),
    requirement: ($) => seq("requirement", name($), field("title", $.string)),

    parameters: ($) => list("(", $.parameter, ")"),
    instances: ($) => list("[", $.parameter, "]"),
    parameter: ($) => seq(name($), typed($)),
    while: ($) => seq("while", $._expression),
    within: ($) => seq("within", $._expression),
    guard: ($) => seq("if", $._expression),
    traces: ($) => seq("traces", commas($._reference)),
    tolerates: ($) => seq("tolerates", $._expression),
    data: ($) => seq(choice("probability", "rate"), $._figure, optional(seq("tested", $._expression))),

    // Components

    component: ($) => seq("component", titled($), optional($.component_parameters), $.component_body),
    component_parameters: ($) => list("(", choice($.signal_parameter, $.const_parameter, $.message_parameter), ")"),
    signal_parameter: ($) =>
      seq(field("name", choice($.identifier, alias(choice("const", "message"), $.identifier))), typed($), optional(value($))),
    const_parameter: ($) => seq("const", name($), typed($), optional(seq(value($), optional($._fit)))),
    message_parameter: ($) => seq("message", name($), optional($.parameters)),
    component_body: ($) => braces($._declaration),
    part: ($) => seq("part", indexed($), "=", field("component", $.identifier), optional($.named_arguments)),
    named_arguments: ($) => list("(", $.named_argument, ")"),
    named_argument: ($) => seq(name($), ":", field("value", $._expression), optional($._fit)),

    // Machines

    machine: ($) => seq(optional($.role), "machine", indexed($), $.machine_body),
    role: () => choice("plant", "sensor", "controller", "actuator"),
    machine_body: ($) => braces($.variable, $.signal, $.timer, $.state, $.ignore, $.transition),
    variable: ($) => seq("var", name($), typed($), optional(choice("clamp", "wrap")), value($)),
    timer: ($) => seq("timer", name($)),
    ignore: ($) => seq("ignore", commas($._reference)),
    state: ($) => seq(repeat(choice("initial", "final")), "state", titled($), optional($.state_body)),
    state_body: ($) => braces($.action, $.state, $.ignore, $.transition),
    action: ($) => seq(choice("entry", "exit"), $.block),

    transition: ($) =>
      seq(
        optional("priority"),
        optional(seq(field("label", $._label), ":")),
        $.trigger,
        optional($.guard),
        optional(seq("->", field("target", $.identifier))),
        optional($.block),
        optional($.traces),
      ),
    _label: ($) => choice($.identifier, alias(choice(...LABEL_KEYWORDS), $.identifier)),
    trigger: ($) =>
      choice(
        seq("on", field("event", $._reference), optional($.bindings)),
        seq(choice("after", "every"), $._expression),
        seq("when", $._expression, optional(seq("for", $._expression))),
      ),
    bindings: ($) => list("(", $.identifier, ")"),

    block: ($) => braces($._statement),
    _statement: ($) => choice($.send, $.let, $.if, $.for, $.assignment, $.timer_call),
    send: ($) => seq("send", field("event", $._reference), optional($.arguments)),
    let: ($) => seq("let", name($), value($)),
    if: ($) => seq("if", $._expression, $.block, optional(seq("else", choice($.if, $.block)))),
    for: ($) => seq("for", name($), "in", $._expression, $.block),
    assignment: ($) => seq($.path, choice("=", "+=", "-="), field("value", $._expression)),
    timer_call: ($) => seq($.path, $.arguments),
    path: ($) => seq($.identifier, repeat($._step)),
    _reference: ($) => choice($.identifier, alias($.long_path, $.path)),
    long_path: ($) => prec.right(1, seq($.identifier, repeat1($._step))),
    _step: ($) => choice(seq(".", $.identifier), $._indices),
    _indices: ($) => seq("[", commas($._expression), optional(","), "]"),

    // Faults

    fault: ($) =>
      seq(
        "fault",
        indexed($),
        choice("permanent", "transient"),
        optional($.while),
        optional($.data),
        optional($.fault_body),
      ),
    fault_body: ($) => braces($.effect, $.extra_transitions, $.send),
    effect: ($) =>
      choice(
        seq("override", $.path, value($)),
        seq(choice("block", "freeze", "hold"), $.path),
        seq("triggers", commas($.path)),
        seq("drop", field("event", $._reference), optional($.guard)),
        seq("corrupt", field("event", $._reference), "=", $.arguments),
        seq("duplicate", field("event", $._reference)),
        seq("delay", field("event", $._reference), $._expression),
      ),
    common: ($) => seq("common", titled($), "beta", $._expression, "=", commas($.path)),
    extra_transitions: ($) => seq("in", $.path, braces($.transition)),

    // Properties and fault trees

    invariant: ($) => check($, "invariant", value($)),
    hazard: ($) => check($, "hazard", value($)),
    property: ($) => check($, "property", value($)),
    response: ($) => check($, "response", seq("=", "when", $._expression, "then", $._expression, $.within)),
    scenario: ($) =>
      check($, "scenario", seq(value($), repeat(seq("then", $._expression)), optional(seq("avoid", $._expression)))),

    tree: ($) => seq("tree", indexed($), repeat(choice($.tolerates, $.explains)), $.tree_body, optional($.traces)),
    explains: ($) => seq("explains", $._reference),
    tree_body: ($) => braces($.top, $.gate, $.event),
    top: ($) => seq("top", value($)),
    gate: ($) => seq("gate", indexed($), value($)),
    event: ($) => seq("event", indexed($), optional(choice(value($), "external")), optional($.data)),

    // Failure tables

    failures: ($) => seq("failures", titled($), optional(seq("mission", $._expression)), braces($.failure)),
    failure: ($) => seq("failure", indexed($), braces($.field)),
    field: ($) => seq(name($), ":", commas($._figure), optional($.within)),
    mitigation: ($) => seq("mitigation", titled($), optional("alongside"), "then", $.rule, optional($.machine_body)),
    rule: ($) =>
      choice(
        "resume",
        "stop",
        "internal",
        seq("rollback", $.path, optional(seq("and", "stop"))),
        seq(choice("rollforward", "deferred"), $.path),
        seq("retry", $._expression),
      ),

    // Expressions. Types and the formulas of fault trees have the same shapes.

    _expression: ($) =>
      choice(
        $.identifier,
        alias(choice(...QUANTIFIERS), $.identifier),
        $.number,
        $.duration,
        $.boolean,
        $.string,
        $.parenthesized,
        $.array,
        $.repeat,
        $.unary,
        $.binary,
        $.in_state,
        $.conditional,
        $.range,
        $.member,
        $.index,
        $.call,
        $.choose,
        $.quantifier,
      ),
    // `fit` is a unit only where no statement or label can follow, since those may begin with that name.
    _figure: ($) => seq($._expression, optional($._fit)),
    _fit: ($) => seq("fit", optional(seq(choice("+", "-", "*", "/"), $._figure))),
    parenthesized: ($) => seq("(", $._figure, ")"),
    array: ($) => list("[", $._figure, "]"),
    repeat: ($) => seq("[", $._figure, ";", field("length", $._expression), "]"),
    unary: ($) => prec(PREC.unary, seq(choice("!", "-"), $._expression)),
    binary: ($) => {
      /** @param {RuleOrLiteral} operator */
      const infix = (operator) =>
        seq(field("left", $._expression), field("operator", operator), field("right", $._expression));
      return choice(
        prec.right(PREC.implies, infix("=>")),
        prec.left(PREC.or, infix("||")),
        prec.left(PREC.and, infix("&&")),
        prec.left(PREC.compare, infix(choice("==", "!=", "<", "<=", ">", ">="))),
        prec.left(PREC.bit_or, infix("|")),
        prec.left(PREC.bit_xor, infix("^")),
        prec.left(PREC.bit_and, infix("&")),
        prec.left(PREC.shift, infix(choice("<<", ">>"))),
        prec.left(PREC.sum, infix(choice("+", "-"))),
        prec.left(PREC.product, infix(choice("*", "/", "%"))),
      );
    },
    in_state: ($) => prec.left(PREC.compare, seq(field("machine", $._expression), "is", field("state", $.identifier))),
    conditional: ($) => prec.right(PREC.conditional, seq($._expression, "?", $._figure, ":", $._expression)),
    range: ($) => prec.left(PREC.range, seq($._expression, "..", $._expression)),
    member: ($) => prec(PREC.postfix, seq(field("owner", $._expression), ".", choice(name($), "*"))),
    index: ($) => prec(PREC.postfix, seq(field("array", $._expression), $._indices)),
    call: ($) => prec(PREC.postfix, seq(field("function", $._expression), $.arguments)),
    arguments: ($) => list("(", seq($._expression, optional($.guard)), ")"),
    choose: ($) => seq("choose", $.arguments),
    quantifier: ($) => seq(choice(...QUANTIFIERS), "(", name($), "in", $._expression, ":", $._expression, ")"),

    identifier: () => token(choice(/[\p{XID_Start}_]\p{XID_Continue}*/u, /`[^`\r\n]+`/)),
    number: () => token(choice(/\d[\d_]*(\.\d[\d_]*)?([eE][+-]?\d[\d_]*)?/, /0[xX][\da-fA-F_]+/, /0[bB][01_]+/)),
    duration: () => /\d[\d_]*(ms|s|min|h)/,
    boolean: () => choice("true", "false"),
    string: () => /"([^"\\\r\n]|\\[^\r\n])*"/,
    doc_comment: () => token(prec(1, /\/\/\/[^\r\n]*/)),
    comment: () => token(choice(/\/\/[^\r\n]*/, /\/\*[^*]*\*+([^/*][^*]*\*+)*\//)),
  },
});
