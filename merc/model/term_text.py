"""Terms as mCRL2 text.

Widenings are left out, except where a reader would then choose another overload, or mCRL2 could not put them back.
"""

from __future__ import annotations

from collections.abc import Container, Iterable
from itertools import groupby

from merc._core import SortId, TermId
from merc._core.formats.printing import Printer
from merc._core.sorts.lattice import ACTION, BAG, BOOL, FBAG, FSET, FUNCTION, INT, LIST, NAT, POS, REAL, SET
from merc._core.terms.pool import (
    APPLICATION,
    BINDER,
    BUILTIN,
    EXISTS,
    FORALL,
    LAMBDA,
    MAX_SIZE,
    NUMBER,
    SYMBOL,
    VARIABLE,
    Pool,
)
from merc.model.data import NUMERIC_SORTS, WIDENINGS, Data
from merc.model.sort_text import sort_text
from merc.support.limits import MAX_PRINTED, TooLargeToPrint
from merc.support.numerals import numeral
from merc.syntax import precedence
from merc.syntax.names import fresh_name
from merc.syntax.precedence import ATOM, INFIX, POSTFIX, PREFIX

_QUANTIFIERS = {LAMBDA: "lambda", FORALL: "forall", EXISTS: "exists"}
_LITERALS = {"|>": "[]", "@insert": "{}", "@member": "{}", "@add": "{:}", "@copies": "{:}", "@prepend": "{:}"}
_PREFIXES = ("!", "-", "#")
_UPDATES = ("@update", "@store", "@stored")
_COMPREHENSIONS = ("@setOf", "@bagOf", "@set", "@bag")
_FAMILIES = {FUNCTION: FUNCTION, LIST: LIST, FSET: SET, SET: SET, FBAG: BAG, BAG: BAG}
_Text = tuple[str, int]  # with its level of precedence


def abbreviated(data: Data, term: TermId) -> str:
    """For a message."""
    pool = data.pool
    if pool.size(term) > 2000:
        return f"{pool.name(term)}(...)"
    text = TermPrinter(data, exact=False).text(term)
    return text if len(text) <= 160 else text[:157] + "..."


def literal_sort(number: int) -> SortId:
    """The narrowest sort of a whole number, which is the one that its text has."""
    return POS if number > 0 else NAT if number == 0 else INT


def tree_size(pool: Pool, term: TermId, known: dict[TermId, int]) -> int:
    """Shared parts count each time, so a few terms can have a size that is exponential in their number."""
    if pool.size(term) < MAX_SIZE:
        return pool.size(term)
    if term not in known:
        kind, head, arguments = pool.parts(term)
        own = tree_size(pool, head, known) if kind == APPLICATION else 1
        known[term] = own + sum([tree_size(pool, argument, known) for argument in arguments])
    return known[term]


class TermPrinter(Printer):
    """With `exact`, the text reads back as the same term. Without, values look as they do in mCRL2's output.

    Variables that differ get names that differ, since mCRL2 lets none hide one of another sort.
    """

    def __init__(
        self,
        data: Data,
        *,
        exact: bool,
        as_value: bool = False,
        internal: bool = False,
        actions: Iterable[TermId] = (),
        reserved: Container[str] = (),
    ) -> None:
        self.data = data
        pool = data.pool
        super().__init__(pool, INFIX, WIDENINGS, PREFIX, POSTFIX, ATOM)
        self.exact = exact
        self.as_value = as_value  # spell the body of a function as mCRL2 does, without `!=`, `>` and `>=`
        self.internal = internal  # show the internal functions, rather than their notations
        self.reserved = reserved  # names that no variable may have, besides those of the functions in `data`
        self._sizes: dict[TermId, int] = {}
        self._sorts: dict[SortId, str] = {}
        self._names: dict[TermId, str] = {}
        self._taken: set[str] = set()
        self._in_pattern = False
        self._overloaded: dict[TermId, set[int]] = {}  # with the positions at which a rival could take the argument too
        rivals: dict[tuple[str, int, bool], list[TermId]] = {}
        overloads = (symbol for symbols in data.functions.values() if len(symbols) > 1 for symbol in symbols)
        for symbol in (*overloads, *actions) if exact else ():
            sort = pool.sort(symbol)
            key = pool.name(symbol), len(pool.sorts.domain(sort)), pool.sorts.result(sort) == ACTION
            rivals.setdefault(key, []).append(symbol)
        for symbols in (symbols for symbols in rivals.values() if len(symbols) > 1):
            columns = zip(*[pool.sorts.domain(pool.sort(symbol)) for symbol in symbols])
            positions = {position for position, column in enumerate(columns) if self._are_confusable(set(column))}
            self._overloaded.update(dict.fromkeys(symbols, positions))

    def _are_confusable(self, sorts: set[SortId]) -> bool:
        """Whether one literal could have two of the sorts."""
        families = [_FAMILIES.get(self.pool.sorts.kind(s), NAT if POS <= s <= REAL else -1 - s) for s in sorts]
        return len(set(families)) < len(families)

    def left_side(self, term: TermId) -> str:
        """The left side of an equation, where a lambda would keep it from matching."""
        if not self._overloaded or self._overloaded.keys().isdisjoint(self.pool.leaves([term])):
            return self.text(term, precedence.BINDER + 1)
        texts, self._in_pattern = self._swap_texts({}), True
        text = self.text(term, precedence.BINDER + 1)
        self._swap_texts(texts)
        self._in_pattern = False
        return text

    def sort(self, sort: SortId) -> str:
        if sort not in self._sorts:
            self._sorts[sort] = sort_text(self.pool.sorts, sort)
        return self._sorts[sort]

    def declarations(self, variables: Iterable[TermId]) -> str:
        if not self.as_value:
            return ", ".join([f"{self.text(v)}: {self.sort(self.pool.sort(v))}" for v in variables])
        groups = groupby(variables, self.pool.sort)
        return ", ".join([f"{','.join(map(self.text, group))}: {self.sort(sort)}" for sort, group in groups])

    def forget_variables(self) -> None:
        """Start a part of the text that shares no variables with the earlier parts."""
        self._swap_texts({})
        self._names, self._taken = {}, set()

    # What the kernel asks

    def _notation(self, function: TermId) -> str:
        pool, name = self.pool, self.pool.name(function)
        if not pool.flags(function) & BUILTIN:
            return "special" if function in self._overloaded else "call"
        if self.internal and name not in INFIX and name not in ("!", "#"):
            return "call"
        if name in _LITERALS or (self.as_value and name in (">", ">=")):
            return "special"
        if name in INFIX and len(pool.sorts.domain(pool.sort(function))) == 2:
            return "operator"
        if name in WIDENINGS:
            return "unshown"
        if name in _PREFIXES:
            return "prefix"
        return "special" if name in (*_UPDATES, *_COMPREHENSIONS) else "call"

    def _check_size(self, term: TermId) -> None:
        if tree_size(self.pool, term, self._sizes) > MAX_PRINTED:
            raise TooLargeToPrint

    def _special(self, term: TermId) -> _Text:
        kind, head, arguments = self.pool.parts(term)
        if kind == APPLICATION:
            return self._application(term, head, arguments)
        if kind == NUMBER:
            return self._number(term)
        body = (self._typed if head == LAMBDA else self.text)(arguments[-1], precedence.BINDER)
        return f"{_QUANTIFIERS[head]} {self.declarations(arguments[:-1])}. {body}", precedence.BINDER

    # Each kind of term

    def _variable(self, variable: TermId) -> str:
        if variable not in self._names:
            name = fresh_name(
                self.pool.name(variable).partition("@")[0], self._taken, self.data.functions, self.reserved
            )
            self._names[variable] = name
            self._taken.add(name)
        return self._names[variable]

    def _number(self, term: TermId) -> _Text:
        numerator, denominator = self.pool.fraction(term)
        if denominator != 1:
            return f"{numeral(numerator)} / {numeral(denominator)}", INFIX["/"][0]
        return numeral(numerator), ATOM if numerator >= 0 else PREFIX

    def _application(self, term: TermId, head: TermId, arguments: tuple[TermId, ...]) -> _Text:
        pool, text = self.pool, self.text
        if pool.flags(head) & BUILTIN:
            return self._builtin(term, pool.name(head), arguments)
        if pool.kind(head) == BINDER and self.exact:
            *variables, body = pool.arguments(head)
            definitions = [f"{text(v)} = {self._typed(a, precedence.BINDER)}" for v, a in zip(variables, arguments)]
            return f"{text(body)} whr {', '.join(definitions)} end", precedence.WHERE
        if unclear := self._overloaded.get(head):
            shown = [(self._typed if i in unclear else text)(argument) for i, argument in enumerate(arguments)]
        else:
            shown = [text(argument) for argument in arguments]
        return f"{text(head, POSTFIX)}({', '.join(shown)})", POSTFIX

    def _builtin(self, term: TermId, name: str, arguments: tuple[TermId, ...]) -> _Text:
        pool, text = self.pool, self.text
        first = arguments[0]
        if name in _LITERALS:
            return self._literal(term, name)
        if name in (">", ">="):
            return self._chain(pool.call(name.replace(">", "<"), BOOL, *reversed(arguments)))
        if name in WIDENINGS:
            is_curried = pool.kind(first) == APPLICATION and pool.kind(pool.head(first)) != SYMBOL
            is_needed = self.exact and name[0] != "@" and (is_curried or pool.head(first) in self._overloaded)
            return (f"{name}({text(first)})", POSTFIX) if is_needed else self._levelled(first)
        is_inequality = name == "!" and pool.name(first) == "==" and pool.kind(first) == APPLICATION
        if is_inequality and not (self.internal or self.as_value):
            level, left, right = INFIX["!="]
            a, b = pool.arguments(first)
            return f"{text(a, left)} != {text(b, right)}", level
        if name in _PREFIXES:
            return name + text(first, PREFIX), PREFIX
        if name in _UPDATES:
            return self._updates(term)
        return self._comprehension(term, arguments)

    def _updates(self, term: TermId) -> _Text:
        """All that one function makes in a row, so that the text of each shorter row is not made and remembered."""
        pool, text, update = self.pool, self.text, self.pool.head(term)
        entries = []
        while pool.head(term) == update != term:
            term, key, value = pool.arguments(term)
            entries.append((key, value))
        function = text(term, POSTFIX)
        return function + "".join([f"[{text(key)} -> {text(value)}]" for key, value in reversed(entries)]), POSTFIX

    def _literal(self, term: TermId, name: str, *, typed: bool = False) -> _Text:
        pool = self.pool
        empty = _LITERALS[name]
        items = []
        while _LITERALS.get(pool.name(term)) == empty:
            element, *count, term = pool.arguments(term)
            least = precedence.BINDER if empty != "[]" or pool.is_value(term) else INFIX["|>"][1]
            shown = self._typed(element, least) if typed else self.text(element, least)
            items.append(f"{shown}: {self.text(count[0], least)}" if count else shown)
        listed = f"{empty[0]}{', '.join(items)}{empty[-1]}"
        if pool.name(term) == empty:
            return listed, ATOM
        if empty == "[]":
            return " |> ".join([*items, self.text(term, INFIX["|>"][2])]), INFIX["|>"][0]
        return f"{listed} + {self.text(term, INFIX['+'][2])}", INFIX["+"][0]

    def _comprehension(self, term: TermId, arguments: tuple[TermId, ...]) -> _Text:
        pool = self.pool
        function, *rest = arguments
        if pool.name(function) in ("@nothing", "@never"):
            return self.text(rest[0]), ATOM
        if pool.name(function) == "@everything":
            return "!" + self.text(rest[0], PREFIX), PREFIX
        is_lambda = pool.kind(function) == BINDER
        element = (
            pool.arguments(function)[0] if is_lambda else pool.variable("x@", *pool.sorts.arguments(pool.sort(term)))
        )
        body = self._applied(function, element)
        if rest and pool.arguments(rest[0]):
            if pool.sorts.kind(pool.sort(term)) == SET:
                body = pool.call("!=", BOOL, body, pool.call("in", BOOL, element, rest[0]))
            else:
                body = pool.call("+", NAT, body, pool.call("count", NAT, element, rest[0]))
        return f"{{ {self.declarations([element])} | {self.text(body)} }}", ATOM

    def _applied(self, function: TermId, element: TermId) -> TermId:
        pool = self.pool
        parts = pool.arguments(function)
        if pool.kind(function) == BINDER:
            return pool.substitute(parts[1], {parts[0]: element})
        if pool.name(function) in ("@not", "@or"):
            return pool.call("!" if len(parts) == 1 else "||", BOOL, *(self._applied(part, element) for part in parts))
        return pool.apply(function, [element])

    # Showing a term's sort

    def _typed(self, term: TermId, least: int = 0) -> str:
        """The text of a term, such that it has the term's sort wherever it stands."""
        if not self.exact or self._shows_sort(term):
            return self.text(term, least)
        pool, sort, name = self.pool, self.pool.sort(term), self.pool.name(term)
        if pool.kind(term) == NUMBER:
            numerator = pool.fraction(term)[0]
            return f"{NUMERIC_SORTS[literal_sort(numerator)]}2{self.sort(sort)}({self.text(term)})"
        if name in WIDENINGS and name[0] != "@":
            return f"{name}({self.text(pool.arguments(term)[0])})"
        if name in _LITERALS:
            text, level = self._literal(term, name, typed=True)
            return text if level >= least else f"({text})"
        if self._in_pattern:
            return self.text(term, least)
        identity = pool.variable("x@typed", sort)
        return f"(lambda {self.declarations([identity])}. {self.text(identity)})({self.text(term)})"

    def _shows_sort(self, term: TermId) -> bool:
        pool, sort = self.pool, self.pool.sort(term)
        kind, head, arguments = pool.parts(term)
        if kind == NUMBER:
            numerator, denominator = pool.fraction(term)
            return sort == (REAL if denominator != 1 else literal_sort(numerator))
        if kind in (VARIABLE, BINDER) or sort == BOOL or not pool.flags(pool.head(term)) & BUILTIN:
            return kind != SYMBOL or pool.sorts.kind(sort) != FUNCTION or len(self.data.functions[pool.name(term)]) == 1
        name = pool.name(head if kind == APPLICATION else term)
        if kind == SYMBOL or name in WIDENINGS or name in _LITERALS:
            return False
        if name == "if":
            return self._shows_sort(arguments[1]) or self._shows_sort(arguments[2])
        if sort > REAL and pool.sorts.kind(sort) not in _FAMILIES:
            return True
        if name in ("+", "*", "-") and sort in (NAT, INT, REAL) and pool.size(term) < 100:
            return all(map(self._shows_sort, arguments)) or (sort == REAL and any(map(self._shows_sort, arguments)))
        is_fixed = name in ("#", "mod", "count", "/", "floor", "ceil", "round", "sqrt") or name[:-3].endswith("2")
        return is_fixed or (pool.size(term) < 100 and self._shows_sort(arguments[0]) and name not in ("min", "max"))
