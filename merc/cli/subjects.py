"""The IN of a command that takes any model or state space.

Each kind has its own imports, since start-up is most of a small run.
"""

from __future__ import annotations

import os
import re
import sys
from io import BytesIO
from typing import TYPE_CHECKING

from merc.cli.console import read_input, show_diagnostics

if TYPE_CHECKING:
    from merc.api.network import Network
    from merc.api.specification import Specification
    from merc.statespace.lts import LTS

STORED_STATE_SPACES = (".aut", ".lts")


def load_model(name: str) -> Specification | Network:
    """A specification, an LPS, or a network by its manifest or folder. Warnings are shown."""
    if os.path.isdir(name) or name.lower().endswith(".json"):
        from merc.api.network import load_network

        return load_network(name)
    return _specification(*read_input(name))


def _specification(content: bytes, name: str) -> Specification:
    from merc.api.specification import from_bytes

    specification = from_bytes(content, name)
    show_diagnostics(specification.warnings)
    return specification


def load_state_space(name: str) -> LTS:
    from merc.api.stored import load_lts
    from merc.statespace.aut_reader import read_aut

    return read_aut(sys.stdin.buffer, "<stdin>") if name == "-" and sys.stdin else load_lts(name)


def load_subject(name: str) -> Specification | Network | LTS:
    """A state space is known by its suffix, or on standard input by its header."""
    if name.lower().endswith(STORED_STATE_SPACES):
        return load_state_space(name)
    if name != "-":
        return load_model(name)
    content, name = read_input(name)
    if re.match(rb"(?:\xef\xbb\xbf)?\s*des\s*\(", content):
        from merc.statespace.aut_reader import read_aut

        return read_aut(BytesIO(content), name, len(content))
    return _specification(content, name)
