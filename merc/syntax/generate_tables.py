"""Run at build time: has Lark compute the grammar's LALR(1) tables, and stores them for the driver.

Importing Lark takes longer than a whole small run of merc, so an installed merc only reads the result.
"""

from __future__ import annotations

import marshal
import sys
from array import array
from pathlib import Path
from typing import Any

from lark import Lark
from lark.grammar import Rule
from lark.parsers.lalr_analysis import Shift

STARTS = ["specification", "formula_file", "expression", "name_set", "allow_set", "rename_set", "comm_set"]
LEAVES = ("NAME", "NUMBER")


def describe(rule: Rule, nonterminals: dict[str, int]) -> tuple[int, str, bool, bytes]:
    """How to reduce: the nonterminal, the node's kind, whether a lone child replaces it, and each symbol's role."""
    name = str(rule.origin.name)
    has_text = rule.options.keep_all_tokens
    roles = bytearray()
    for symbol in rule.expansion:
        if not symbol.is_term:
            roles += b"s" if symbol.name.startswith("_") else b"c"  # spliced children, or one child
        elif symbol.name in LEAVES:
            roles += b"c"
        else:
            roles += b"t" if has_text else b"-"  # the node's text, or punctuation
            has_text = False
    kind = "" if name.startswith("_") else str(rule.alias or name.partition("{")[0])
    return nonterminals[name], sys.intern(kind), rule.options.expand1 and not rule.alias, bytes(roles)


def generate(grammar: str) -> dict[str, Any]:
    lark = Lark(grammar, parser="lalr", lexer="basic", start=STARTS, maybe_placeholders=False)
    table = lark.parser.parser._parse_table
    spellings = {t.name: t.pattern.value for t in lark.terminals if t.name not in LEAVES}
    used = {str(symbol.name) for rule in lark.rules for symbol in rule.expansion if symbol.is_term}
    terminals = ["$END", *LEAVES, *sorted(used - {*LEAVES})]
    names = [*terminals, *sorted({str(rule.origin.name) for rule in lark.rules})]
    columns = {name: column for column, name in enumerate(names)}
    rules = {rule: number for number, rule in enumerate(lark.rules)}
    # 0 is an error, n + 1 goes to state n, and -n - 1 reduces by rule n.
    actions = array("h", bytes(2 * len(names) * len(table.states)))
    for state, row in table.states.items():
        for name, (action, target) in row.items():
            actions[state * len(names) + columns[name]] = target + 1 if action is Shift else -rules[target] - 1
    return {
        "terminals": [spellings.get(name, name) for name in terminals],
        "width": len(names),
        "actions": actions.tobytes(),
        "rules": [describe(rule, columns) for rule in rules],
        "starts": {start: (table.start_states[start], table.end_states[start]) for start in STARTS},
    }


if __name__ == "__main__":
    Path(sys.argv[1]).write_bytes(marshal.dumps(generate(Path(__file__).with_name("grammar.lark").read_text())))
