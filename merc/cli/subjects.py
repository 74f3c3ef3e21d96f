"""The IN of a command that takes any model or state space."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from merc.api.specification import Specification, from_bytes
from merc.cli.console import read_input, show_diagnostics

if TYPE_CHECKING:
    from merc.api.network import Network
    from merc.statespace.lts import LTS

STORED_STATE_SPACES = (".aut",)


def load_model(name: str) -> Specification | Network:
    """A specification, an LPS, or a network by its manifest or folder. Warnings are shown."""
    if os.path.isdir(name) or name.lower().endswith(".json"):
        from merc.api.network import load_network

        return load_network(name)
    specification = from_bytes(*read_input(name))
    show_diagnostics(specification.warnings)
    return specification


def load_subject(name: str) -> Specification | Network | LTS:
    if name.lower().endswith(STORED_STATE_SPACES):
        from merc.api.stored import load_lts

        return load_lts(name)
    return load_model(name)
