"""The sorts of a binary file."""

from __future__ import annotations

from merc._core import SortId, TermId
from merc._core.sorts.lattice import BOOL, NAMED, NAT
from merc._core.terms.pool import NO_TERM
from merc.check.sorts import BASIC_SORTS
from merc.formats import lps_symbols as symbols
from merc.formats.aterm_stream import Stream
from merc.formats.lps_symbols import Unreadable
from merc.model.data import FREE_CONSTRUCTOR, Data, Variant, merge_equal_structs
from merc.support.limits import MAX_TEXT
from merc.syntax.names import FreshNames

_CONTAINERS = {name: kind for kind, name in symbols.CONTAINERS.items()}
_Shape = tuple[tuple[str, tuple[tuple[str, SortId], ...], str], ...]  # of a struct: constructors, fields, recognisers


class Sorts:
    """Declares the file's sorts. Every struct gets a name, and structs that read the same are one sort."""

    def __init__(self, stream: Stream, data: Data) -> None:
        self.stream = stream
        self.data = data
        self.lattice = data.pool.sorts
        self._definitions: dict[str, int | None] = {}
        for aterm in stream.counted():
            self._declare(aterm, None)
        for aterm in stream.counted():
            self._declare(*stream.parts(aterm, "SortRef", 2))
        self._resolved: dict[int, SortId] = {}
        self._resolving: set[int] = set()
        self._sizes: dict[SortId, int] = {}
        self._structs = self._named_structs()
        shapes = self._merge_equal_structs()
        for name, definition in self._definitions.items():
            data.sort_names[name] = self.lattice.named(name) if definition is None else self.paid(definition)
        for sort, shape in shapes.items():
            data.sort_names.setdefault(self.lattice.name(sort), sort)
            data.structs[sort] = [self._variant(sort, *variant) for variant in shape]

    def _declare(self, aterm: int, definition: int | None) -> None:
        name = self.stream.name(*self.stream.parts(aterm, "SortId", 1))
        if self._definitions.setdefault(name, definition) != definition:
            raise Unreadable(f"it declares the sort {name[:80]} twice")

    def _named_structs(self) -> dict[int, SortId]:
        stream, names = self.stream, FreshNames(self._definitions)
        structs = {}
        for name, definition in self._definitions.items():
            if definition is not None and stream.function(definition) == "SortStruct" and definition not in structs:
                structs[definition] = self.lattice.named(name)
        for aterm in stream.aterms.applications_of("SortStruct"):
            if aterm not in structs:
                structs[aterm] = self.lattice.named(names.fresh("Struct"))
        return structs

    def _merge_equal_structs(self) -> dict[SortId, _Shape]:
        """The shapes of the structs that are left."""
        aterms = {sort: aterm for aterm, sort in reversed(self._structs.items())}
        shapes: dict[SortId, _Shape] = {}

        def shape(sort: SortId) -> _Shape:
            shapes[sort] = self._shape(aterms[sort])
            return shapes[sort]

        def merge(same: dict[SortId, SortId]) -> None:
            self._structs = {aterm: same.get(sort, sort) for aterm, sort in self._structs.items()}
            self._resolved.clear()
            shapes.clear()

        merge_equal_structs(self._structs.values(), shape, merge)
        return shapes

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

    def _variant(self, sort: SortId, name: str, fields: tuple[tuple[str, SortId], ...], recogniser: str) -> Variant:
        def observer(name: str, result: SortId) -> TermId:
            return self.data.declare(name, self.lattice.function([sort], result)) if name else NO_TERM

        constructor = self.data.declare(name, self.lattice.function([s for _, s in fields], sort), FREE_CONSTRUCTOR)
        return Variant(constructor, tuple([observer(*field) for field in fields]), observer(recogniser, BOOL))

    def resolve(self, aterm: int) -> SortId:
        sort = self._resolved.get(aterm)
        if sort is None:
            sort = self._resolved[aterm] = self._resolve(aterm)
        return sort

    def paid(self, aterm: int) -> SortId:
        """A sort that the text will spell out."""
        sort = self.resolve(aterm)
        self.stream.spend(self.size(sort))
        return sort

    def _resolve(self, aterm: int) -> SortId:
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

    def size(self, sort: SortId) -> int:
        """About the length of its text."""
        size = self._sizes.get(sort)
        if size is None:
            if self.lattice.kind(sort) == NAMED:
                size = len(self.lattice.name(sort))
            else:
                size = sum([self.size(part) + 4 for part in self.lattice.arguments(sort)])
            self._sizes[sort] = size = min(size, MAX_TEXT + 1)
        return size
