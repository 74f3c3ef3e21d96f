"""How tightly the operators bind, for whatever writes mCRL2 text. A higher level binds more tightly.

grammar.lark is the definition; the tests print and parse every pair of operators to hold this table against it.
"""

from __future__ import annotations

# Levels are only compared within one of these four languages; ATOM is the highest in each.
STRUCT, FUNCTION, PRODUCT = range(3)
CHOICE, SUM, PARALLEL, LEFT_MERGE, CONDITION, UNTIL, SEQUENCE, AT, SYNCHRONISATION = range(9)
ALTERNATIVES, PATH, REPETITION, QUANTIFIER, PLUS, IMPLIES, OR, AND, SCALED, FACTOR, MODALITY, NEGATION = range(12)
WHERE, BINDER, PREFIX, POSTFIX, ATOM = 0, 1, 13, 14, 15

CONNECTIVES = {"+": PLUS, "=>": IMPLIES, "||": OR, "&&": AND}  # of formulas; all group to the right

_LEVELS = ["=>", "||", "&&", "== !=", "< <= > >= in", "|>", "<|", "++", "+ -", "/ div mod", "* ."]
_RIGHT_ASSOCIATIVE = ("=>", "||", "&&", "|>")

# For each infix operator: its own level, and the least levels of its left and right operands.
INFIX = {
    operator: (level, level + 1, level) if operator in _RIGHT_ASSOCIATIVE else (level, level, level + 1)
    for level, operators in enumerate(_LEVELS, BINDER + 1)
    for operator in operators.split()
}
