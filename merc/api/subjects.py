"""Anything that has behaviour, as the linear process that the engine explores."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from merc.api.lps import LPS
from merc.api.specification import Specification, process_model
from merc.linear.context import Options
from merc.linear.lineariser import Lineariser
from merc.model.linear import Linear
from merc.support.guard import repeatable

if TYPE_CHECKING:
    from merc.api.network import Network


def explorable(process: LPS | Specification | Network) -> Linear:
    if isinstance(process, LPS):
        return process._linear
    if isinstance(process, Specification):
        model = process_model(process).model
        return repeatable(lambda: Lineariser(model, Options()).network(), model.source, model.pool)
    if hasattr(process, "_lineariser"):
        return repeatable(lambda: process._lineariser().network(), process._model.source, process._model.pool)
    hint = "; merc.load reads a file, and merc.loads a text" if isinstance(process, str | os.PathLike) else ""
    raise TypeError(f"expected a specification, an LPS or a network, not {type(process).__name__}{hint}")
