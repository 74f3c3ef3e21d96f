"""The data expressions and actions of a binary file, as terms. Each must be well sorted, and its functions declared."""

from __future__ import annotations

from collections.abc import Iterable

from merc._core import SortId, TermId
from merc._core.formats.aterm_reader import Importer, TooLarge
from merc._core.formats.aterms import WORD
from merc._core.sorts.lattice import ACTION, BOOL, NAT, REAL
from merc._core.terms.pool import LAMBDA, MAX_SIZE, NO_TERM
from merc.check.builtins import schemes
from merc.formats import lps_symbols as symbols
from merc.formats.aterm_stream import NAME
from merc.formats.importing import Import
from merc.formats.lps_symbols import Unreadable
from merc.formats.sort_reader import Sorts
from merc.model.term_text import tree_size
from merc.support.limits import MAX_PRINTED
from merc.syntax.names import FreshNames
from merc.syntax.parser import keywords

_BINDERS = {name: tag for tag, name in symbols.BINDERS.items()}
_FIRST_WORDS = {name: sort for sort, name in symbols.FIRST_WORD.items()}


def action_label(sorts: Sorts, aterm: int) -> TermId:
    stream = sorts.stream
    name, domain = stream.parts(aterm, "ActId", 2)
    sort = sorts.lattice.function([sorts.paid(part) for part in stream.items(domain)], ACTION)
    return sorts.data.pool.symbol(stream.name(name), sort)


class Terms:
    """The kernel `Importer` does plain applications and numbers, and calls `_new` for the rest."""

    def __init__(self, sorts: Sorts, actions: Iterable[TermId]) -> None:
        self.stream = sorts.stream
        self.sorts = sorts
        self.pool = pool = sorts.data.pool
        self.actions = set(actions)
        self.functions = {symbol for overloads in sorts.data.functions.values() for symbol in overloads}
        self.names = FreshNames([*sorts.data.functions, *map(pool.name, self.actions), *schemes(), *keywords()])
        self.builtins = Import(sorts.data, self.names)
        self._importer = Importer(self.stream.aterms, pool, self._new)
        self._convert = self._importer.term
        self._variables: dict[tuple[str, SortId], TermId] = {}
        self._labels: dict[int, TermId] = {}
        self._sizes: dict[TermId, int] = {}

    def term(self, aterm: int, sort: SortId | None = None) -> TermId:
        term = self._convert(aterm)
        if sort is not None and self.pool.sort(term) != sort:
            raise Unreadable("a term does not have the sort that its place needs")
        if self.pool.size(term) == MAX_SIZE and tree_size(self.pool, term, self._sizes) > MAX_PRINTED:
            raise TooLarge
        return term

    def variable(self, aterm: int) -> TermId:
        self.stream.parts(aterm, "DataVarId", 2)
        return self._convert(aterm)

    def variables(self, listed: int) -> tuple[TermId, ...]:
        variables = tuple([self.variable(aterm) for aterm in self.stream.items(listed)])
        if len(set(variables)) < len(variables):
            raise Unreadable("it declares a variable or parameter twice")
        return variables

    def values(self, aterms: list[int], sorts: tuple[SortId, ...]) -> list[TermId]:
        if len(aterms) != len(sorts):
            raise Unreadable("an action or a state has the wrong number of arguments")
        return [self.term(aterm, sort) for aterm, sort in zip(aterms, sorts)]

    def multi_action(self, listed: int) -> tuple[TermId, ...]:
        return tuple([self._action(aterm) for aterm in self.stream.items(listed)])

    def _action(self, aterm: int) -> TermId:
        pool = self.pool
        label, arguments = self.stream.parts(aterm, "Action", 2)
        if label not in self._labels:
            self._labels[label] = action_label(self.sorts, label)
        symbol = self._labels[label]
        if symbol not in self.actions:
            raise Unreadable(f"the action {pool.name(symbol)[:80]} is not declared")
        return pool.apply(symbol, self.values(self.stream.items(arguments), pool.sorts.domain(pool.sort(symbol))))

    def time(self, aterm: int) -> TermId:
        """NO_TERM if there is none."""
        variable = self.stream.arguments(aterm, "DataVarId")
        if variable and self.stream.function(variable[0]) == symbols.NO_TIME:
            return NO_TERM
        return self.term(aterm, REAL)

    def _new(self, aterm: int) -> TermId:
        stream = self.stream
        function = stream.function(aterm)
        if len(parts := stream.arguments(aterm, "DataAppl")) > 1:
            adds_word = len(parts) == 3 and stream.function(parts[2]) == WORD
            if adds_word and self.builtins.is_next_word(self._convert(parts[0])):
                return self._long_number(aterm, parts[0])
            return self._application(*parts)
        if function in ("DataVarId", "OpIdNoIndex"):
            spelling, sort = stream.parts(aterm, function, 2)
            make = self._variable if function == "DataVarId" else self._symbol
            return make(stream.string(spelling), self.sorts.paid(sort))
        if function == WORD:
            return self.pool.number(stream.parts(aterm, WORD, 1)[0], NAT)
        if function == "Binder":
            return self._binder(*stream.parts(aterm, function, 3))
        if function == "Whr":
            return self._where(*stream.parts(aterm, function, 2))
        raise stream.misplaced(aterm, "a data expression")

    def _variable(self, name: str, sort: SortId) -> TermId:
        if (name, sort) not in self._variables:
            legal = "".join(NAME.findall(name)) or "x"
            self._variables[name, sort] = self.pool.variable(self.names.fresh(legal), sort)
        return self._variables[name, sort]

    def _symbol(self, name: str, sort: SortId) -> TermId:
        if name in self.sorts.data.functions and (symbol := self.pool.symbol(name, sort)) in self.functions:
            return symbol
        symbol = self.builtins.symbol(name, sort)
        if self.builtins.reshapes(symbol):
            self._importer.reshaped.add(symbol)
        if name in _FIRST_WORDS and sort == self.pool.sorts.function([NAT], _FIRST_WORDS[name]):
            self._importer.word_sorts[symbol] = _FIRST_WORDS[name]
        return symbol

    def _application(self, function: int, *aterms: int) -> TermId:
        pool = self.pool
        head, arguments = self._convert(function), [self._convert(aterm) for aterm in aterms]
        if tuple(map(pool.sort, arguments)) != pool.sorts.domain(pool.sort(head)):
            raise Unreadable(f"the arguments of {pool.name(head)[:80] or 'a function'} do not have its sorts")
        return self.builtins.application(head, arguments)

    def _long_number(self, aterm: int, function: int) -> TermId:
        """All its words at once, since making each shorter number on the way would take quadratic time."""
        stream = self.stream
        words: list[int] = []
        while len(cell := stream.arguments(aterm, "DataAppl")) == 3 and cell[0] == function:
            if not (word := stream.arguments(cell[2], WORD)):
                break
            words += word
            aterm = cell[1]
        stream.spend(symbols.WORD_BITS * len(words))
        head, leading = self._convert(function), self._convert(aterm)
        sort = self.pool.sort(leading)
        if self.pool.sort(head) != self.pool.sorts.function([sort, NAT], sort):
            raise Unreadable("a number does not have its sort")
        return self.builtins.with_words(head, leading, words[::-1])

    def _binder(self, binder: int, listed: int, aterm: int) -> TermId:
        tag = _BINDERS.get(self.stream.string(binder))
        if tag is None:
            raise self.stream.misplaced(binder, "a binder")
        return self._bound(tag, self.variables(listed), aterm)

    def _bound(self, tag: int, variables: tuple[TermId, ...], aterm: int) -> TermId:
        body = self._convert(aterm)
        if not variables or (tag != LAMBDA and self.pool.sort(body) != BOOL):
            raise Unreadable("a binder has no variables, or a body of the wrong sort")
        return self.pool.bind(tag, variables, body)

    def _where(self, body: int, listed: int) -> TermId:
        definitions = dict(map(self.assignment, self.stream.items(listed)))
        return self.pool.apply(self._bound(LAMBDA, tuple(definitions), body), definitions.values())

    def assignment(self, aterm: int) -> tuple[TermId, TermId]:
        declared, value = self.stream.parts(aterm, "DataVarIdInit", 2)
        variable = self.variable(declared)
        return variable, self.term(value, self.pool.sort(variable))
