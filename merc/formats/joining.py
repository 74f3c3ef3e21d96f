"""The components of a stored network, which are specifications of their own, as one model.

Each file repeats the declarations and equations that it shares with the others. They stand once in the model, so a copy
that was edited in one file only is refused: whichever were taken, the other would be overruled in silence.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import zip_longest

from merc._core import SortId, TermId
from merc._core.sorts.lattice import PROCESS, REAL
from merc._core.terms.pool import CONSTRUCTOR, VALUE, Pool
from merc.diagnostics.errors import ParseError, TypeCheckError
from merc.diagnostics.source import Source, Span
from merc.formats.copying import Copy
from merc.model import forms
from merc.model.data import Data, Equation, Variant
from merc.model.logic import root_symbol
from merc.model.network import Parallel, Tree
from merc.model.processes import Definition, Operator, Processes
from merc.syntax.names import FreshNames

Locate = Callable[[TermId], Span | None]


def join(components: Sequence[Processes], tree: Tree, manifest: str) -> Processes:
    """The model's text, which messages quote, is that of the components one after another."""
    source = Source("\n".join(component.source.text for component in components), manifest)
    return _Joiner(Processes(Data(Pool()), source), components).model(tree)


class _Places:
    """Where a term first stands in the joined text."""

    def __init__(self) -> None:
        self.parts: list[tuple[dict[TermId, TermId], Locate, int]] = []  # a component's own terms, places and offset

    def __call__(self, term: TermId) -> Span | None:
        for originals, locate, offset in self.parts:
            if term in originals and (span := locate(originals[term])):
                return Span(span.start + offset, span.end + offset)
        return None


class _ComponentCopy(Copy):
    """Processes belong to their component, and operators are numbered in the joined model."""

    def __init__(self, component: Processes, joined: Processes, names: FreshNames) -> None:
        super().__init__(component.pool, joined.pool)
        self.component = component
        self.joined = joined
        self._names = {
            name: names.fresh(name) for name in dict.fromkeys(map(component.process_name, component.definitions))
        }

    def _leaf(self, term: TermId) -> TermId:
        if term not in self.component.definitions:
            return super()._leaf(term)
        name, mark, homonym = self.source.name(term).partition("@")
        return self.target.symbol(self._names[name] + mark + homonym, self.sort(self.source.sort(term)))

    def _form(self, form: TermId, operands: list[TermId]) -> TermId:
        if self.source.tag(form) != forms.OPERATOR:
            return super()._form(form, operands)
        return _operated(self.joined, self.component.operator(self.source.argument(form, 0)), operands[1])


def _operated(model: Processes, operator: Operator, operand: TermId) -> TermId:
    model.operators.append(operator)
    return model.pool.form(forms.OPERATOR, [model.pool.number(len(model.operators) - 1, REAL), operand], PROCESS)


class _Joiner:
    def __init__(self, joined: Processes, components: Sequence[Processes]) -> None:
        self.joined = joined
        self.pool = joined.pool
        names = FreshNames(component.pool.name(action) for component in components for action in component.actions)
        self.copies = [_ComponentCopy(component, joined, names) for component in components]
        self._first: dict[tuple[str, object], tuple[object, Source]] = {}  # the first copy of each shared thing
        self._equations: dict[TermId, tuple[list[Equation], Source]] = {}  # likewise, by function

    def model(self, tree: Tree) -> Processes:
        joined = self.joined
        self._declare_functions()  # before any term has them, since terms take over their flags
        for copy in self.copies:
            self._add_sorts(copy)
        joined.locate = places = _Places()
        starts, offset = [], 0
        for copy in self.copies:
            component = copy.component
            self._add_equations(copy)
            joined.actions += copy.terms(component.actions)
            joined.globals += copy.terms(component.globals)
            for symbol, (parameters, body) in component.definitions.items():
                joined.definitions[copy.term(symbol)] = Definition(copy.terms(parameters), copy.term(body))
            starts.append(copy.term(component.initial))
            places.parts.append((copy.originals(), component.locate, offset))
            offset += len(component.source.text) + 1
        joined.actions, joined.globals = list(dict.fromkeys(joined.actions)), list(dict.fromkeys(joined.globals))
        joined.initial = self._process(tree, starts)
        return joined

    def _is_new(self, what: str, key: object, meaning: object, source: Source) -> bool:
        """Whether no earlier component has this thing. One that has it must mean the same."""
        if (what, key) not in self._first:
            self._first[what, key] = meaning, source
            return True
        if self._first[what, key][0] != meaning:
            raise _conflict(what, source, None, self._first[what, key][1])
        return False

    def _declare_functions(self) -> None:
        data, flags = self.joined.data, dict[tuple[str, SortId], int]()
        for copy in self.copies:
            own, source = copy.source, copy.component.source
            for name, symbols in copy.component.data.functions.items():
                for symbol in symbols:
                    sort = copy.sort(own.sort(symbol))
                    flags[name, sort] = flags.get((name, sort), CONSTRUCTOR | VALUE) & own.flags(symbol)
                    overload = sort if self.pool.sorts.domain(sort) else None  # a constant cannot have two sorts
                    meaning = sort, own.flags(symbol) & CONSTRUCTOR
                    self._is_new(f"the declaration of `{name}`", overload, meaning, source)
        for (name, sort), flag in flags.items():
            data.declare(name, sort, flag)
        data.mappings = list(dict.fromkeys(m for copy in self.copies for m in copy.terms(copy.component.data.mappings)))

    def _add_sorts(self, copy: _ComponentCopy) -> None:
        own, data = copy.component.data, self.joined.data
        for name, sort in own.sort_names.items():
            variants = [
                Variant(copy.term(v.constructor), tuple(map(copy.term, v.projections)), copy.term(v.recogniser))
                for v in own.structs.get(sort, ())
            ]
            image, constructors = copy.sort(sort), list(copy.terms(own.constructors.get(sort, ())))
            if self._is_new(f"the sort `{name}`", None, (image, variants, constructors), copy.component.source):
                data.sort_names[name] = image
                if variants:
                    data.structs[image] = variants
                if constructors:
                    data.constructors[image] = constructors

    def _add_equations(self, copy: _ComponentCopy) -> None:
        """A function has the same equations, in the same order, in all components that have any for it."""
        source = copy.component.source
        by_function: dict[TermId, list[Equation]] = {}
        for equation in copy.component.data.equations:
            image = copy.equation(equation)._replace(span=equation.span)
            by_function.setdefault(root_symbol(self.pool, image.left), []).append(image)
        for function, equations in by_function.items():
            earlier, other = self._equations.setdefault(function, (equations, source))
            if earlier is equations:
                self.joined.data.equations += [equation._replace(span=None) for equation in equations]
            for first, second in zip_longest(earlier, equations):
                if not (first and second and self._is_same(first, second)):
                    what = f"the definition of `{self.pool.name(function)}`"
                    if second:
                        raise _conflict(what, source, second.span, other)
                    raise _conflict(what, other, first.span, source)

    def _is_same(self, first: Equation, second: Equation) -> bool:
        """Up to the names of their variables."""
        if first[:3] == second[:3]:
            return True
        pool = self.pool
        ours, theirs = pool.free_in(first[:3]), pool.free_in(second[:3])
        if list(map(pool.sort, ours)) != list(map(pool.sort, theirs)):
            return False
        return pool.substitute_all(first[:3], dict(zip(ours, theirs))) == second[:3]

    def _process(self, tree: Tree, starts: list[TermId]) -> TermId:
        if isinstance(tree, int):
            return starts[tree]
        if isinstance(tree, Parallel):
            parts = [self._process(part, starts) for part in tree.parts]
            return parts[0] if len(parts) == 1 else self.pool.form(forms.PARALLEL, parts, PROCESS)
        self._check(tree.operator)
        return _operated(self.joined, tree.operator, self._process(tree.operand, starts))

    def _check(self, operator: Operator) -> None:
        sorts = self._action_sorts
        for names, result in operator.items:
            named = [*names, result] if result else names
            if undeclared := [name for name in named if name not in sorts]:
                reason = f"no component declares the action `{undeclared[0]}`"
            elif result and not set.intersection(*[sorts[name] for name in named]):
                reason = f"`{result}` and what becomes it have different sorts"
            else:
                continue
            raise ParseError.at("bad-manifest", self.joined.source, None, reason=f"in `{operator.kind}`, {reason}")

    @cached_property
    def _action_sorts(self) -> dict[str, set[SortId]]:
        sorts: dict[str, set[SortId]] = {}
        for action in self.joined.actions:
            sorts.setdefault(self.pool.name(action), set()).add(self.pool.sort(action))
        return sorts


def _conflict(what: str, source: Source, span: Span | None, other: Source) -> TypeCheckError:
    notes = ["components share their data: make the same change in each, or store the network again from its model"]
    return TypeCheckError.at("conflicting-components", source, span, notes, what=what, other=other.name)
