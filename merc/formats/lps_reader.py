"""A binary .lps file as mCRL2 text, which is then checked like any other. docs/lps-format.md describes the layout."""

from __future__ import annotations

import re
from collections.abc import Iterable

from merc._core.formats.aterms import EMPTY_LIST, LIST_CELL, WORD, CutOff, Malformed, Reader, TooLarge
from merc._core.sorts.lattice import ACTION, BOOL, NAMED, NAT, REAL
from merc._core.terms.pool import LAMBDA, NO_TERM, NUMBER, TRUE, Pool
from merc.check.builtins import schemes
from merc.check.sorts import BASIC_SORTS
from merc.diagnostics.errors import LimitError, ParseError
from merc.diagnostics.source import Source
from merc.formats import lps_symbols as symbols
from merc.formats.lps_symbols import Import, Names, Unreadable
from merc.formats.lps_text import ProcessPrinter
from merc.model.data import FREE_CONSTRUCTOR, Data, Equation, Variant
from merc.model.linear import Linear, Step
from merc.support.limits import MAX_TEXT
from merc.syntax.names import NAME_PATTERN
from merc.syntax.parser import keywords

_HEADER_SIZE = len(symbols.MAGIC + symbols.VERSION)
_CONTAINERS = {name: kind for kind, name in symbols.CONTAINERS.items()}
_BINDERS = {name: tag for tag, name in symbols.BINDERS.items()}
_NAME = re.compile(NAME_PATTERN)
_ITEM_COST = 16  # of going through an item of a list, in characters; lists share their tails


def lps_as_text(content: bytes, source: Source) -> str:
    version = content[len(symbols.MAGIC) : _HEADER_SIZE]
    try:
        if not content.startswith(symbols.MAGIC[: len(content)]):
            raise Unreadable("it does not start as one")
        if len(content) >= _HEADER_SIZE and version != symbols.VERSION:
            found, wanted = f"0x{version.hex()}", f"0x{symbols.VERSION.hex()}"
            raise ParseError.at("lps-version", source, None, found=found, wanted=wanted)
        return _Document(_Stream(content), source).text()
    except TooLarge:
        notes = ["the limit holds for the text that an .lps file stands for"]
        raise LimitError.at("size-limit", source, None, notes, limit=MAX_TEXT >> 20) from None
    except CutOff:
        reason = "it is cut off"
    except Malformed:
        reason = "it is damaged"
    except Unreadable as fault:
        reason = str(fault)
    raise ParseError.at("bad-lps", source, None, reason=reason)


class _Stream:
    """The aterms of a file, each taken apart only as what it must be.

    They are shared, so a small file can stand for a vast text. All work on them is paid for out of one allowance.
    """

    def __init__(self, content: bytes) -> None:
        self.aterms, outputs = Reader(content, _HEADER_SIZE, MAX_TEXT // 4).read()
        self._outputs = iter(outputs)
        self._allowance = MAX_TEXT
        self._keywords = keywords()

    def spend(self, characters: int) -> None:
        self._allowance -= characters
        if self._allowance < 0:
            raise TooLarge

    def take(self) -> int:
        aterm = next(self._outputs, None)
        if aterm is None:
            raise Unreadable("it ends too early")
        return aterm

    def count(self) -> range:
        return range(*self.parts(self.take(), WORD, 1))

    def counted(self) -> list[int]:
        return [self.take() for _ in self.count()]

    def finish(self) -> None:
        if next(self._outputs, None) is not None:
            raise Unreadable("something follows the initial state")

    def function(self, aterm: int) -> str:
        return self.aterms[aterm][0]

    def arguments(self, aterm: int, function: str) -> tuple[int, ...]:
        """Empty if it has another function."""
        found = self.aterms[aterm]
        return found[1:] if found[0] == function else ()

    def parts(self, aterm: int, function: str, arity: int) -> tuple[int, ...]:
        found = self.aterms[aterm]
        if found[0] != function or len(found) != arity + 1:
            raise self.misplaced(aterm, function)
        return found[1:]

    def misplaced(self, aterm: int, wanted: str) -> Unreadable:
        return Unreadable(f"it has {self.function(aterm)[:80]!a} in the place of {wanted}")

    def items(self, aterm: int) -> list[int]:
        items = []
        while self.aterms[aterm] != (EMPTY_LIST,):
            item, aterm = self.parts(aterm, LIST_CELL, 2)
            items.append(item)
        self.spend(_ITEM_COST * len(items))
        return items

    def string(self, aterm: int) -> str:
        if len(self.aterms[aterm]) != 1:
            raise self.misplaced(aterm, "a name")
        self.spend(len(self.function(aterm)))
        return self.function(aterm)

    def name(self, aterm: int, *, optional: bool = False) -> str:
        """A declared name. Anything else would change the meaning of the text around it."""
        name = self.string(aterm)
        if (name or not optional) and (not _NAME.fullmatch(name) or name in self._keywords):
            raise Unreadable(f"it declares {name[:80]!a}, which is no name")
        return name


_Shape = tuple[tuple[str, tuple[tuple[str, int], ...], str], ...]  # of a struct: constructors, fields, recognisers


class _Sorts:
    """Declares the file's sorts. Every struct gets a name, and structs that read the same are one sort."""

    def __init__(self, stream: _Stream, data: Data) -> None:
        self.stream = stream
        self.data = data
        self.lattice = data.pool.sorts
        self._definitions: dict[str, int | None] = {}
        for aterm in stream.counted():
            self._declare(aterm, None)
        for aterm in stream.counted():
            self._declare(*stream.parts(aterm, "SortRef", 2))
        self._resolved: dict[int, int] = {}
        self._resolving: set[int] = set()
        self._sizes: dict[int, int] = {}
        self._structs = self._named_structs()
        shapes = self._merge_equal_structs()
        for name, definition in self._definitions.items():
            data.sort_names[name] = self.lattice.named(name) if definition is None else self.paid(definition)
        for sort, shape in shapes.items():
            data.sort_names.setdefault(self.lattice.name(sort), sort)
            data.structs[sort] = [self._variant(sort, *variant) for variant in shape]

    def _declare(self, sort: int, definition: int | None) -> None:
        name = self.stream.name(*self.stream.parts(sort, "SortId", 1))
        if self._definitions.setdefault(name, definition) != definition:
            raise Unreadable(f"it declares the sort {name[:80]} twice")

    def _named_structs(self) -> dict[int, int]:
        stream, names = self.stream, Names(self._definitions)
        structs = {}
        for name, definition in self._definitions.items():
            if definition is not None and stream.function(definition) == "SortStruct" and definition not in structs:
                structs[definition] = self.lattice.named(name)
        for aterm, found in enumerate(stream.aterms):
            if found[0] == "SortStruct" and len(found) > 1 and aterm not in structs:
                structs[aterm] = self.lattice.named(names.fresh("Struct"))
        return structs

    def _merge_equal_structs(self) -> dict[int, _Shape]:
        while True:
            shapes: dict[int, _Shape] = {}
            for aterm, sort in self._structs.items():
                if sort not in shapes:
                    shapes[sort] = self._shape(aterm)
            first: dict[_Shape, int] = {}
            same = {sort: first.setdefault(shape, sort) for sort, shape in shapes.items()}
            if len(first) == len(shapes):
                return shapes
            self._structs = {aterm: same[sort] for aterm, sort in self._structs.items()}
            self._resolved.clear()

    def _shape(self, struct: int) -> _Shape:
        stream = self.stream
        variants = []
        for variant in stream.items(*stream.parts(struct, "SortStruct", 1)):
            constructor, listed, recogniser = stream.parts(variant, "StructCons", 3)
            fields = [stream.parts(field, "StructProj", 2) for field in stream.items(listed)]
            typed = tuple([(stream.name(name, optional=True), self.paid(sort)) for name, sort in fields])
            variants.append((stream.name(constructor), typed, stream.name(recogniser, optional=True)))
        if not variants:
            raise Unreadable("a struct has no constructors")
        return tuple(variants)

    def _variant(self, sort: int, name: str, fields: tuple[tuple[str, int], ...], recogniser: str) -> Variant:
        def observer(name: str, result: int) -> int:
            return self.data.declare(name, self.lattice.function([sort], result)) if name else NO_TERM

        constructor = self.data.declare(name, self.lattice.function([s for _, s in fields], sort), FREE_CONSTRUCTOR)
        return Variant(constructor, tuple([observer(*field) for field in fields]), observer(recogniser, BOOL))

    def resolve(self, aterm: int) -> int:
        sort = self._resolved.get(aterm)
        if sort is None:
            sort = self._resolved[aterm] = self._resolve(aterm)
        return sort

    def paid(self, aterm: int) -> int:
        """A sort that the text will spell out."""
        sort = self.resolve(aterm)
        self.stream.spend(self.size(sort))
        return sort

    def _resolve(self, aterm: int) -> int:
        stream = self.stream
        function = stream.function(aterm)
        if aterm in self._structs:
            return self._structs[aterm]
        if function == "SortArrow":
            listed, result = stream.parts(aterm, function, 2)
            return self.lattice.function([self.resolve(part) for part in stream.items(listed)], self.resolve(result))
        if function == "SortCons":
            container, element = stream.parts(aterm, function, 2)
            if stream.string(container) not in _CONTAINERS:
                raise stream.misplaced(container, "a container")
            return self.lattice.container(_CONTAINERS[stream.function(container)], self.resolve(element))
        name = stream.string(*stream.parts(aterm, "SortId", 1))
        if name in BASIC_SORTS or name == symbols.WORD_SORT:
            return BASIC_SORTS.get(name, NAT)
        if name not in self._definitions:
            raise Unreadable(f"the sort {name[:80]!a} is not declared")
        if (definition := self._definitions[name]) is None:
            return self.lattice.named(name)
        if definition in self._resolving:
            raise Unreadable(f"the sort {name[:80]} is defined by itself")
        self._resolving.add(definition)
        sort = self.resolve(definition)
        self._resolving.remove(definition)
        return sort

    def size(self, sort: int) -> int:
        """About the length of its text."""
        size = self._sizes.get(sort)
        if size is None:
            if self.lattice.kind(sort) == NAMED:
                size = len(self.lattice.name(sort))
            else:
                size = sum([self.size(part) + 4 for part in self.lattice.arguments(sort)])
            self._sizes[sort] = size = min(size, MAX_TEXT + 1)
        return size


class _Terms:
    """The file's data expressions and actions as terms. They must be well typed, and their functions declared."""

    def __init__(self, stream: _Stream, sorts: _Sorts, actions: Iterable[int]) -> None:
        self.stream = stream
        self.sorts = sorts
        self.pool = pool = sorts.data.pool
        self.actions = set(actions)
        self.functions = {symbol for overloads in sorts.data.functions.values() for symbol in overloads}
        self.names = Names([*sorts.data.functions, *map(pool.name, self.actions), *schemes(), *keywords()])
        self.builtins = Import(sorts.data, self.names)
        self._variables: dict[tuple[str, int], int] = {}
        self._converted: dict[int, tuple[int, int]] = {}  # each term with about the length of its text

    def term(self, aterm: int, sort: int | None = None) -> int:
        """A term that the text will spell out."""
        term, size = self._convert(aterm)
        self.stream.spend(size)
        if sort is not None and self.pool.sort(term) != sort:
            raise Unreadable("a term does not have the sort that its place needs")
        return term

    def variable(self, aterm: int) -> int:
        self.stream.parts(aterm, "DataVarId", 2)
        return self.term(aterm)

    def variables(self, listed: int) -> tuple[int, ...]:
        return tuple([self.variable(aterm) for aterm in self.stream.items(listed)])

    def values(self, listed: int, sorts: tuple[int, ...]) -> list[int]:
        aterms = self.stream.items(listed)
        if len(aterms) != len(sorts):
            raise Unreadable("an action or the initial state has the wrong number of arguments")
        return [self.term(aterm, sort) for aterm, sort in zip(aterms, sorts)]

    def action(self, aterm: int) -> int:
        label, arguments = self.stream.parts(aterm, "Action", 2)
        symbol = _action_label(self.sorts, label)
        if symbol not in self.actions:
            raise Unreadable(f"the action {self.pool.name(symbol)[:80]} is not declared")
        return self.pool.apply(symbol, self.values(arguments, self.pool.sorts.domain(self.pool.sort(symbol))))

    def _convert(self, aterm: int) -> tuple[int, int]:
        found = self._converted.get(aterm)
        if found is None:
            term, size = self._new(aterm)
            if size > MAX_TEXT:
                raise TooLarge
            found = self._converted[aterm] = term, size
        return found

    def _new(self, aterm: int) -> tuple[int, int]:
        stream = self.stream
        function = stream.function(aterm)
        if len(parts := stream.arguments(aterm, "DataAppl")) > 1:
            adds_word = len(parts) == 3 and stream.function(parts[2]) == WORD
            if adds_word and self.builtins.is_next_word(self._convert(parts[0])[0]):
                return self._long_number(aterm, parts[0])
            return self._application(*parts)
        if function in ("DataVarId", "OpIdNoIndex"):
            spelling, sort = stream.parts(aterm, function, 2)
            make = self._variable if function == "DataVarId" else self._symbol
            term = make(stream.string(spelling), self.sorts.paid(sort))
            declaration = self.sorts.size(self.pool.sort(term)) if function == "DataVarId" else 0
            return term, len(self.pool.name(term)) + declaration + 1
        if function == WORD:
            return self.pool.number(stream.parts(aterm, WORD, 1)[0], NAT), 1
        if function == "Binder":
            return self._binder(*stream.parts(aterm, function, 3))
        if function == "Whr":
            return self._where(*stream.parts(aterm, function, 2))
        raise stream.misplaced(aterm, "a data expression")

    def _variable(self, name: str, sort: int) -> int:
        if (name, sort) not in self._variables:
            legal = "".join(_NAME.findall(name)) or "x"
            self._variables[name, sort] = self.pool.variable(self.names.fresh(legal), sort)
        return self._variables[name, sort]

    def _symbol(self, name: str, sort: int) -> int:
        if name in self.sorts.data.functions and (symbol := self.pool.symbol(name, sort)) in self.functions:
            return symbol
        return self.builtins.symbol(name, sort)

    def _application(self, function: int, *aterms: int) -> tuple[int, int]:
        pool = self.pool
        head, size = self._convert(function)
        domain = pool.sorts.domain(pool.sort(head))
        arguments = []
        for aterm, sort in zip(aterms, domain):
            argument, argument_size = self._convert(aterm)
            if pool.sort(argument) == sort:
                arguments.append(argument)
            size += argument_size + (self.sorts.size(sort) if sort > REAL else 2)  # the text may have to show the sort
        if not len(arguments) == len(aterms) == len(domain):
            raise Unreadable(f"the arguments of {pool.name(head)[:80] or 'a function'} do not have its sorts")
        return self._sized(self.builtins.application(head, arguments), size)

    def _sized(self, term: int, size: int) -> tuple[int, int]:
        if self.pool.kind(term) == NUMBER:
            size = self.pool.fraction(term)[0].bit_length() // 3 + 1
            self.stream.spend(size)
        return term, size

    def _long_number(self, aterm: int, function: int) -> tuple[int, int]:
        """All its words at once, since making each shorter number on the way would take quadratic time."""
        stream = self.stream
        words: list[int] = []
        while len(cell := stream.arguments(aterm, "DataAppl")) == 3 and cell[0] == function:
            if not (word := stream.arguments(cell[2], WORD)):
                break
            words += word
            aterm = cell[1]
        stream.spend(_ITEM_COST * len(words))
        (head, _), (leading, size) = self._convert(function), self._convert(aterm)
        sort = self.pool.sort(leading)
        if self.pool.sort(head) != self.pool.sorts.function([sort, NAT], sort):
            raise Unreadable("a number does not have its sort")
        return self._sized(self.builtins.with_words(head, leading, words[::-1]), size + symbols.WORD_BITS * len(words))

    def _binder(self, binder: int, listed: int, aterm: int) -> tuple[int, int]:
        tag, variables = _BINDERS.get(self.stream.string(binder)), self.stream.items(listed)
        if tag is None:
            raise self.stream.misplaced(binder, "a binder")
        return self._bound(tag, variables, aterm)

    def _bound(self, tag: int, declared: list[int], aterm: int) -> tuple[int, int]:
        variables = [self.variable(variable) for variable in declared]
        body, size = self._convert(aterm)
        if not variables or (tag != LAMBDA and self.pool.sort(body) != BOOL):
            raise Unreadable("a binder has no variables, or a body of the wrong sort")
        size += self.sorts.size(self.pool.sort(body)) + sum([self._convert(variable)[1] for variable in declared])
        return self.pool.bind(tag, variables, body), size + len("lambda . ")

    def _where(self, body: int, listed: int) -> tuple[int, int]:
        definitions = [self.stream.parts(aterm, "DataVarIdInit", 2) for aterm in self.stream.items(listed)]
        function, size = self._bound(LAMBDA, [variable for variable, _ in definitions], body)
        values = [self._convert(value) for _, value in definitions]
        if tuple([self.pool.sort(value) for value, _ in values]) != self.pool.sorts.domain(self.pool.sort(function)):
            raise Unreadable("a `whr` gives a variable a value of another sort")
        return self.pool.apply(function, [value for value, _ in values]), size + sum([size for _, size in values])


def _action_label(sorts: _Sorts, aterm: int) -> int:
    stream = sorts.stream
    name, domain = stream.parts(aterm, "ActId", 2)
    sort = sorts.lattice.function([sorts.paid(part) for part in stream.items(domain)], ACTION)
    return sorts.data.pool.symbol(stream.name(name), sort)


class _Document:
    """Takes the stream's outputs in their order."""

    def __init__(self, stream: _Stream, source: Source) -> None:
        if (marker := stream.string(stream.take())) != symbols.MARKER:
            raise Unreadable(f"it holds a {marker[:80].replace('_', ' ')!a}")
        self.stream = stream
        self.source = source
        self.data = data = Data(Pool())
        self.sorts = sorts = _Sorts(stream, data)
        for constructor in self._declared_functions():
            data.constructors.setdefault(data.pool.sorts.result(data.pool.sort(constructor)), []).append(constructor)
        data.mappings = self._declared_functions()
        self._equations = stream.counted()
        self.actions = list(dict.fromkeys([_action_label(sorts, label) for label in stream.items(stream.take())]))
        self.terms = _Terms(stream, sorts, self.actions)

    def _declared_functions(self) -> list[int]:
        """Those that are new; a struct has declared its own."""
        stream, data = self.stream, self.data
        known = {symbol for overloads in data.functions.values() for symbol in overloads}
        parts = [stream.parts(aterm, "OpIdNoIndex", 2) for aterm in stream.counted()]
        declared = dict.fromkeys([data.declare(stream.name(name), self.sorts.paid(sort)) for name, sort in parts])
        return [symbol for symbol in declared if symbol not in known]

    def text(self) -> str:
        linear = self._process()  # first, so that its variables keep their names
        self.data.equations = [self._equation(aterm) for aterm in self._equations]
        terms = [*linear.terms(), *(term for equation in self.data.equations for term in equation[:3])]
        definitions = "".join(self.terms.builtins.define_stand_ins(terms))
        return ProcessPrinter(linear).document() + (definitions and f"\n{definitions}")

    def _equation(self, aterm: int) -> Equation:
        _, condition, left, right = self.stream.parts(aterm, "DataEqn", 4)  # the text declares the variables it uses
        term = self.terms.term
        return Equation(term(condition, BOOL), term(left), term(right))

    def _process(self) -> Linear:
        stream, terms = self.stream, self.terms
        global_variables = [terms.variable(aterm) for aterm in stream.counted()]
        parameters = terms.variables(stream.take())
        steps = [self._step() for _ in stream.count()]
        deadlocks = [self._deadlock() for _ in stream.count()]
        listed, distribution = stream.parts(stream.take(), "LinearProcessInit", 2)
        stream.finish()
        values = terms.values(listed, tuple([self.data.pool.sort(parameter) for parameter in parameters]))
        start = self._drawing(Step((), (), (), dict(zip(parameters, values))), distribution)
        if len(start.updates) != len(parameters):
            raise Unreadable("it has a parameter twice")
        name = terms.names.fresh("P")
        return Linear(
            self.data, self.actions, global_variables, start, steps, deadlocks, True, self.source, _nowhere, name
        )

    def _step(self) -> Step:
        stream, terms = self.stream, self.terms
        distribution = stream.take()
        step = self._guard()
        step.actions = tuple([terms.action(aterm) for aterm in stream.items(stream.take())])
        step.time = self._time()
        for assignment in stream.items(stream.take()):
            variable, value = stream.parts(assignment, "DataVarIdInit", 2)
            parameter = terms.variable(variable)
            if parameter in step.updates:
                raise Unreadable("a summand assigns to a parameter twice")
            step.updates[parameter] = terms.term(value, self.data.pool.sort(parameter))
        return self._drawing(step, distribution)

    def _deadlock(self) -> Step:
        step = self._guard()
        step.time = self._time()
        return step

    def _guard(self) -> Step:
        variables = self.terms.variables(self.stream.take())
        condition = self.terms.term(self.stream.take(), BOOL)
        return Step(variables, () if condition == TRUE else (condition,), (), {})

    def _time(self) -> int:
        stream = self.stream
        aterm = stream.take()
        if stream.function(aterm) == "DataVarId":
            name, _ = stream.parts(aterm, "DataVarId", 2)
            if stream.string(name) == symbols.NO_TIME:
                return NO_TERM
        return self.terms.term(aterm, REAL)

    def _drawing(self, step: Step, distribution: int) -> Step:
        variables, density = self.stream.parts(distribution, "Distribution", 2)
        step.draws = self.terms.variables(variables)
        if step.draws:
            step.density = self.terms.term(density, REAL)
        return step


def _nowhere(term: int) -> None:
    return None
