"""Faults of syntax, names and sorts."""

ERRORS = {
    # Reading
    "utf-16": "this file is saved as UTF-16; save it as UTF-8",
    "binary-input": "this is a binary file, not mCRL2 text",
    "empty-input": "there is no specification here: the text is empty or only has comments",
    "formula-as-specification": "this is a modal formula, not a specification; check it with `--formula`",
    "wrong-kind": "this is {found}, but {wanted} is needed",
    # Syntax
    "syntax": "expected {expected}, found {found}",
    "stray-character": "{character} cannot stand here",
    "reserved-word": "`{word}` is a reserved word, so it cannot be a name",
    "missing-semicolon": "a `;` is missing after this",
    "missing-section": "{kind} needs a section `{section}`",
    "repeated-section": "{kind} has only one section `{section}`",
    "misplaced-section": "{kind} cannot have a section `{section}`",
    "section-order": "this `{section}` comes too late; {kind} has its data, then `glob`, `{equations}` and `init`",
    "variables-without-equations": "a `var` section must be followed by an `eqn` section",
    "initial-formula": "{kind} starts from one propositional variable",
    # Declarations
    "undeclared": "no {role} `{name}` is declared here",
    "duplicate-sort": "the sort `{name}` is defined twice",
    "repeated-struct": "`{name}` repeats the `struct` of `{first}`; for a second name, write `{name} = {first}`",
    "circular-alias": "the sort `{name}` is defined by itself: {cycle}",
    "empty-sort": "the sort `{name}` has no values, since each of its constructors needs one already",
    "unbounded-recursive-sort": "the sort `{name}` contains itself inside a function, Set or Bag sort",
    "product-sort": "`#` can only stand between the argument sorts of a function or action",
    "constructor-target": "`{sort}` cannot get constructors; only the user's own sorts can",
    "duplicate-function": "`{name}` is declared twice with one sort",
    "overloaded-constant": "the constant `{name}` is declared with two sorts; only functions can be overloaded",
    "builtin-name": "`{name}` is a built-in function, so it cannot name a {role}",
    "duplicate-variable": "the variable `{name}` is declared twice",
    "variable-is-function": "`{name}` is already a function or constant, so it cannot name a variable",
    "duplicate-declaration": "`{name}` is declared twice",
    "action-and-process": "`{name}` is both an action and a process",
    "struct-in-expression": "a `struct` must be declared in the specification",
    # Sorts of expressions
    "mismatch": "expected {expected}, found {found}",
    "no-overload": "{name} cannot be applied to {found}",
    "ambiguous": "{name} is ambiguous here",
    "argument-count": "{name} takes {takes}, but is given {given}",
    "not-a-function": "{name} has the sort {sort}, so it takes no arguments",
    # Processes and formulas
    "unknown-parameter": "`{name}` has no parameter `{parameter}`",
    "unassigned-parameter": "this call of `{name}` gives no value for {parameters}",
    "duplicate-assignment": "`{name}` is assigned twice",
    "action-with-assignments": "`{name}` is an action, so it takes no assignments or empty brackets",
    "rule-sorts": "the actions in this `{operator}` rule must have the same sorts",
    "overlapping-rules": "`{name}` is on the left of two rules of this `{operator}`",
    "chained-communication": "`{name}` is the result of this rule and on the left of another; nest two `comm`s",
    "misplaced-operator": "`{operator}` cannot stand in {language}",
    "not-monotonic": "`{name}` stands under an odd number of negations, so its fixed point may not exist",
    "faulty-template": "the system specification is at fault: {reason}",
    "nesting-limit": "this is nested deeper than the limit of {limit:,} levels",
}

WARNINGS = {
    "action-never-allowed": "`{name}` can occur under this `allow`, but is never let through or communicated",
    "rule-never-fires": "this rule never fires, since {names} cannot occur under this `comm`",
    "unbound-variable": "`{name}` does not occur on the left side, so this equation is never used",
    "short-binder": "the scope of this `{binder}` ends before the `{operator}` at {place}",
}
