"""Checked specifications."""

from __future__ import annotations

import os
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, cast, overload

from merc._core import TermId
from merc.check.checker import Checked, CheckedProcesses, check_specification
from merc.diagnostics.errors import Diagnostic, TypeCheckError
from merc.diagnostics.source import Source
from merc.formats.files import read_whole
from merc.support.guard import repeatable
from merc.support.limits import MAX_REWRITE_STEPS
from merc.syntax.tree import Node

if TYPE_CHECKING:
    from merc.api.system import SystemSpecification
    from merc.api.terms import Term
    from merc.check.typing_info import TypingInfo
    from merc.system.machine import Machine

LARGE_TEXT = 4 << 20  # characters; past this, typing information is not kept, but made again if it is asked for

# By name: terms, Python values, or mCRL2 expressions as text.
Values = Mapping[str, object]


class CheckedText:
    """A text that has passed the type checker. `str()` prints it back."""

    def __init__(self, checked: Checked) -> None:
        self._checked = checked
        self._source = checked.model.source

    @property
    def kind(self) -> str:
        """ "process", "data", "pbes", "pres" or "formula"."""
        return self._checked.kind

    @property
    def name(self) -> str:
        """The file's name, as diagnostics give it."""
        return self._source.name

    @property
    def text(self) -> str:
        """The text that spans refer to."""
        return self._source.text

    @property
    def tree(self) -> Node:
        return self._checked.tree

    @property
    def warnings(self) -> tuple[Diagnostic, ...]:
        """What is legal but nearly always a slip, in source order."""
        return self._warnings

    @cached_property
    def _warnings(self) -> tuple[Diagnostic, ...]:
        from merc.advice.warnings import find_warnings

        return tuple(repeatable(lambda: find_warnings(self._checked), self._source, self._checked.model.pool))

    @property
    def typing_info(self) -> TypingInfo:
        return self._typing_info

    @cached_property
    def _typing_info(self) -> TypingInfo:
        from merc.check.typing_info import TypingInfo

        checked = self._checked
        if isinstance(self, Specification) and len(self.text) > LARGE_TEXT:
            checked = repeatable(
                lambda: check_specification(self._source, self.kind), self._source, self._checked.model.pool
            )
        return TypingInfo(checked.walk)

    def __str__(self) -> str:
        return str(self.tree)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name}>"

    def _repr_markdown_(self) -> str:
        from merc.support.notebook import listing

        return listing(f"{type(self).__name__} `{self.name}`", str(self))


class Formula(CheckedText):
    """A modal formula."""

    def __init__(self, checked: Checked, specification: ProcessSpecification) -> None:
        super().__init__(checked)
        self._specification = specification

    def __reduce__(self) -> tuple[Any, ...]:
        return self._specification.check_formula, (self.text, self.name)


class Specification(CheckedText):
    """What all four kinds of specification have: their data."""

    def __reduce__(self) -> tuple[Any, ...]:
        # The text is much smaller than what is made from it, and checking it again is about as fast as unpickling.
        return loads, (self.text, self.kind, self.name)

    @property
    def system(self) -> SystemSpecification:
        """The built-in and generated functions and equations, for exactly the sorts that occur."""
        return self._system

    @cached_property
    def _system(self) -> SystemSpecification:
        from merc.api.system import SystemSpecification

        return repeatable(lambda: SystemSpecification(self._checked.model), self._source, self._checked.model.pool)

    def _machine(self, max_rewrites: int) -> Machine:
        """The last one is kept, with the functions that it has compiled."""
        from merc.system.machine import Machine
        from merc.system.theory import Theory

        last: Machine | None = vars(self).get("_last_machine")
        if last is None or last.max_steps != max_rewrites:
            theory = last.theory if last else Theory(self._checked.model.data)
            last = self._last_machine = Machine(theory, self._source, max_rewrites)
        return last

    def evaluate(
        self, expression: str, max_rewrites: int = MAX_REWRITE_STEPS, *, bindings: Values | None = None
    ) -> Term:
        """The value of a data expression. `bindings` gives values for its variables, such as a state's `values`."""
        from merc.api.terms import Terms
        from merc.check.closed import check_expression

        if isinstance(max_rewrites, Mapping):
            raise TypeError("pass the values of variables by keyword: evaluate(expression, bindings=...)")
        source, terms = (
            Source(expression, "<expression>"),
            Terms(self._checked.model.data, self._source, are_values=True),
        )

        def bound(name: str) -> TermId | str | None:
            return terms.adopt(bindings[name]) if bindings and name in bindings else None

        def work() -> TermId:
            term = check_expression(source, self._checked, bound if bindings else None)
            try:
                return self._machine(max_rewrites).value(term, lambda: (source, (0, len(expression))))
            except (RecursionError, KeyboardInterrupt):
                vars(self).pop("_last_machine", None)  # it may have been broken off while it was compiling
                raise

        return terms(repeatable(work, self._source, self._checked.model.pool))


class DataSpecification(Specification):
    """Sorts, functions and equations."""


class PbesSpecification(Specification):
    """A parameterised Boolean equation system."""


class PresSpecification(Specification):
    """A parameterised real equation system."""


class ProcessSpecification(Specification):
    """Data, actions, process equations and an initial process."""

    def check_formula(self, text: str, name: str = "<formula>") -> Formula:
        """Type check the text of an .mcf file against this specification's data and actions."""
        from merc.check.modal import check_formula

        source = Source(text, name)
        # It gets a pool of its own, so there is none to lock.
        return Formula(repeatable(lambda: check_formula(source, self._checked).raise_errors(), source), self)


KINDS: dict[str, type[Specification]] = {
    "process": ProcessSpecification,
    "data": DataSpecification,
    "pbes": PbesSpecification,
    "pres": PresSpecification,
}


def from_source(source: Source, kind: str | None, constants: Values | None = None) -> Specification:
    if kind is not None and kind not in KINDS:
        raise ValueError(f"kind must be one of {', '.join(KINDS)}, not {kind!r}")
    checked = repeatable(lambda: check_specification(source, kind).raise_errors(), source)
    if len(source.text) > LARGE_TEXT:
        checked.walk.solver.forget_constraints()
    if not constants:
        return KINDS[checked.kind](checked)
    from merc.check.constants import with_constants
    from merc.formats.outputs import has_own_layout
    from merc.model.values import spelling

    texts = {name: spelling(value) for name, value in constants.items()}
    # The text of a binary LPS has that layout too.
    is_linearised = has_own_layout(source.text.replace("\r\n", "\n").encode("ascii", "replace"))
    changed = repeatable(lambda: with_constants(checked, texts, is_linearised=is_linearised), source)
    return from_source(changed, checked.kind)


def from_bytes(
    content: bytes, name: str | os.PathLike[str], kind: str | None = None, constants: Values | None = None
) -> Specification:
    if content.startswith(b"\0\x8b\xaf") or (b"\0" in content[:1] and os.fspath(name).lower().endswith(".lps")):
        from merc.api.lps_file import load_lps

        return load_lps(content, name, kind, constants)
    return from_source(Source.decode(content, name), kind, constants)


@overload
def load(
    path: str | os.PathLike[str], kind: Literal["process"], *, constants: Values | None = None
) -> ProcessSpecification: ...
@overload
def load(
    path: str | os.PathLike[str], kind: str | None = None, *, constants: Values | None = None
) -> Specification: ...
def load(path: str | os.PathLike[str], kind: str | None = None, *, constants: Values | None = None) -> Specification:
    """Parse and type check a file.

    `kind` overrides what its text shows: "process", "pbes", "pres" or "data". `constants` gives constants other values
    than their equations do, as in `{"N": 5}`.
    """
    return from_bytes(read_whole(path), path, kind, constants)


@overload
def loads(
    text: str, kind: Literal["process"], name: str = ..., *, constants: Values | None = None
) -> ProcessSpecification: ...
@overload
def loads(text: str, kind: str | None = None, name: str = ..., *, constants: Values | None = None) -> Specification: ...
def loads(
    text: str, kind: str | None = None, name: str = "<text>", *, constants: Values | None = None
) -> Specification:
    """Parse and type check a text, as `load` does a file. Diagnostics call it `name`."""
    return from_source(Source(text, name), kind, constants)


def parse(text: str) -> Node:
    """The untyped tree of a specification or a modal formula. `str()` prints it back."""
    from merc.syntax import parser

    source = Source(text)
    return repeatable(lambda: parser.parse(source, "formula_file"), source)


def process_model(specification: Specification) -> CheckedProcesses:
    if not isinstance(specification, Specification):
        raise TypeError(f"expected a specification from merc.load or merc.loads, not {type(specification).__name__}")
    if specification.kind != "process":
        found = "a data specification" if specification.kind == "data" else f"a {specification.kind.upper()}"
        raise TypeCheckError.at(
            "wrong-kind", specification._source, None, found=found, wanted="a process specification"
        )
    return cast("CheckedProcesses", specification._checked)
