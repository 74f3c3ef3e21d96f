"""How tightly the data operators bind, for the printers. grammar.lark is the definition."""

from __future__ import annotations

WHERE, BINDER, PREFIX, POSTFIX, ATOM = 0, 1, 13, 14, 15

_LEVELS = ["=>", "||", "&&", "== !=", "< <= > >= in", "|>", "<|", "++", "+ -", "/ div mod", "* ."]
_RIGHT_ASSOCIATIVE = ("=>", "||", "&&", "|>")

# For each infix operator: its own level, and the least levels of its left and right operands.
INFIX = {
    operator: (level, level + 1, level) if operator in _RIGHT_ASSOCIATIVE else (level, level, level + 1)
    for level, operators in enumerate(_LEVELS, BINDER + 1)
    for operator in operators.split()
}
