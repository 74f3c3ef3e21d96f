"""The IN of a command that takes any model or state space.

Each kind has its own imports, since start-up is most of a small run.
"""

from __future__ import annotations

import os
import re
import sys
from argparse import Namespace
from io import BytesIO
from typing import TYPE_CHECKING

from merc.cli.console import read_input, show_diagnostics
from merc.diagnostics.errors import Error

if TYPE_CHECKING:
    from merc.api.network import Network
    from merc.api.specification import Specification
    from merc.statespace.lts import LTS

STORED_STATE_SPACES = (".aut", ".lts")
_AUT_HEADER = rb"(?:\xef\xbb\xbf)?\s*des\s*\("


def load_model(name: str, options: Namespace) -> Specification | Network:
    """A specification, an LPS, or a network by its manifest or folder, after `--set`. Warnings are shown."""
    if _is_network(name):
        from merc.api.network import load_network

        _refuse_constants(options)
        return load_network(name)
    return load_specification(*read_input(name), options.constants)


def load_specification(content: bytes, name: str, constants: dict[str, str]) -> Specification:
    from merc.api.specification import from_bytes

    specification = from_bytes(content, name, constants=constants)
    show_diagnostics(specification.warnings)
    return specification


def _is_network(name: str) -> bool:
    return os.path.isdir(name) or name.lower().endswith(".json")


def _refuse_constants(options: Namespace) -> None:
    if options.constants:
        options.usage_error("--set needs a specification, not a network or a state space")


def load_state_space(name: str) -> LTS:
    from merc.api.stored import load_lts
    from merc.statespace.aut_reader import read_aut

    return read_aut(sys.stdin.buffer, "<stdin>") if name == "-" and sys.stdin else load_lts(name)


def load_subject(name: str, options: Namespace) -> Specification | Network | LTS:
    """A state space is known by its suffix, or on standard input by its header."""
    if name.lower().endswith(STORED_STATE_SPACES):
        _refuse_constants(options)
        return load_state_space(name)
    if name != "-":
        return load_model(name, options)
    content, name = read_input(name)
    if re.match(_AUT_HEADER, content):
        from merc.statespace.aut_reader import read_aut

        _refuse_constants(options)
        return read_aut(BytesIO(content), name, len(content))
    return load_specification(content, name, options.constants)


def load_pair(left: str, right: str, options: Namespace) -> list[Specification | Network | LTS]:
    """Each constant is set on every side that has it, which must be at least one."""
    unset = Namespace(constants={})
    subjects = {name: load_subject(name, unset) for name in dict.fromkeys([left, right])}
    if options.constants:
        subjects = dict(zip(subjects, _with_constants(list(subjects.values()), options)))
    return [subjects[left], subjects[right]]


def _with_constants(
    subjects: list[Specification | Network | LTS], options: Namespace
) -> list[Specification | Network | LTS]:
    from merc.api.specification import Specification, loads

    if not any(isinstance(subject, Specification) for subject in subjects):
        _refuse_constants(options)
    for name, value in options.constants.items():
        unknown: list[Error] = []
        sides = [(side, subject) for side, subject in enumerate(subjects) if isinstance(subject, Specification)]
        for side, specification in sides:
            try:
                subjects[side] = loads(specification.text, name=specification.name, constants={name: value})
            except Error as error:
                if error.diagnostics[0].code != "unknown-constant":
                    raise
                unknown.append(error)
        if len(unknown) == len(sides):
            raise unknown[0]
    return subjects
