"""Run at build time: has Lark compute the grammar's LALR(1) tables, and stores them for the driver.

Importing Lark takes longer than a whole small run of merc, so an installed merc only reads the result.
"""

from __future__ import annotations

import marshal
import sys
from array import array
from pathlib import Path
from typing import Any, NamedTuple

from lark import Lark
from lark.common import ParserConf
from lark.grammar import Rule
from lark.parsers.lalr_analysis import LALR_Analyzer, Shift

STARTS = ["specification", "formula_file", "expression", "name_set", "allow_set", "rename_set", "comm_set"]
LEAVES = ("NAME", "NUMBER")
_MARSHAL_VERSION = 2  # later ones write an object in a way that depends on how many references it has


class Production(NamedTuple):
    """How to reduce by a rule."""

    nonterminal: str
    length: int
    kind: str | None  # of the node; None if the rule makes none, and passes its children on
    text_position: int  # of the terminal that is the node's text, or -1


def describe(rule: Rule) -> Production:
    name = str(rule.origin.name)
    punctuation = [symbol.is_term and symbol.name not in LEAVES for symbol in rule.expansion]
    parts = [symbol.name for symbol, is_punctuation in zip(rule.expansion, punctuation) if not is_punctuation]
    # In Lark, `_rule` is spliced into its parent, and `?rule` is replaced by a lone child.
    is_replaced = rule.options.expand1 and not rule.alias and len(parts) == 1 and not parts[0].startswith("_")
    kind = None if name.startswith("_") or is_replaced else str(rule.alias or name.partition("{")[0])
    text_position = punctuation.index(True) if rule.options.keep_all_tokens and any(punctuation) else -1
    return Production(name, len(rule.expansion), kind, text_position)


def number_states(table: Any) -> dict[Any, int]:
    """In the order of a search from the start states. Lark's own order depends on the hash seed."""
    order = [table.start_states[start] for start in STARTS]
    numbers = {state: number for number, state in enumerate(order)}
    for state in order:
        for _, (action, target) in sorted(table.states[state].items()):
            if action is Shift and target not in numbers:
                numbers[target] = len(order)
                order.append(target)
    return numbers


def generate(grammar: str) -> dict[str, Any]:
    # Only the rules are wanted of this, and an Earley parser is the cheapest to set up.
    lark = Lark(grammar, parser="earley", lexer="basic", start=STARTS, maybe_placeholders=False)
    analyser = LALR_Analyzer(ParserConf(lark.rules, {}, STARTS), strict=False)
    analyser.compute_lalr()  # type: ignore[no-untyped-call]
    table = analyser.parse_table
    spellings = {t.name: t.pattern.value for t in lark.terminals if t.name not in LEAVES}
    used = {str(symbol.name) for rule in lark.rules for symbol in rule.expansion if symbol.is_term}
    terminals = ["$END", *LEAVES, *sorted(used - {*LEAVES})]
    symbols = [*terminals, *sorted({str(rule.origin.name) for rule in lark.rules})]
    columns = {name: column for column, name in enumerate(symbols)}
    productions = [describe(rule) for rule in lark.rules]
    rules = {rule: number for number, rule in enumerate(lark.rules)}
    kinds = sorted({"", "name", "number"} | {production.kind for production in productions if production.kind})
    states = number_states(table)
    actions = array("h", [0]) * (len(symbols) * len(states))  # driver.pxd has the encoding
    for state, number in states.items():
        for name, (action, target) in table.states[state].items():
            actions[number * len(symbols) + columns[name]] = (
                states[target] + 1 if action is Shift else -rules[target] - 1
            )
    return {
        "terminals": [spellings.get(name, name) for name in terminals],
        "kinds": kinds,
        "width": len(symbols),
        "actions": actions.tobytes(),
        "productions": [
            (columns[name], length, kinds.index(kind) if kind else None, text_position)
            for name, length, kind, text_position in productions
        ],
        "starts": {start: (states[table.start_states[start]], states[table.end_states[start]]) for start in STARTS},
    }


def stored(tables: dict[str, Any]) -> bytes:
    """The actions are most of the file. They come last and as they are, so that reading them needs no copy."""
    actions: bytes = tables["actions"]
    description = marshal.dumps(tables | {"actions": len(actions)}, _MARSHAL_VERSION)
    return description + bytes(len(description) % 2) + actions


if __name__ == "__main__":
    tables = generate(Path(__file__).with_name("grammar.lark").read_text())
    Path(sys.argv[1]).write_bytes(stored(tables))
