"""Networks: one LPS for each parallel component, and the operators over them."""

from __future__ import annotations

import os
from contextlib import suppress

from merc.api.lps import LPS
from merc.api.specification import Specification, load, process_model
from merc.diagnostics.errors import LinearisationError
from merc.diagnostics.source import Source
from merc.formats import manifest
from merc.formats.files import make_folder, write_all
from merc.linear.context import Options
from merc.linear.lineariser import Lineariser
from merc.model.processes import Processes
from merc.support.guard import guarded
from merc.support.numerals import counted


class Network:
    """`str()` gives the operators over the components' names, in mCRL2's spelling."""

    def __init__(self, model: Processes, terminate: str | None = None) -> None:
        self._model = model
        self._terminate = terminate
        lineariser = self._lineariser()
        for feature, is_used in lineariser.uses.items():
            if is_used:
                raise LinearisationError.at(
                    "not-compositional", model.source, lineariser.first_use(feature), feature=feature
                )
        self._components = tuple(map(LPS, lineariser.separate()))
        self._tree = lineariser.tree
        self._termination = lineariser.terminate

    def _lineariser(self) -> Lineariser:
        return Lineariser(self._model, Options(), self._terminate)

    @property
    def components(self) -> tuple[LPS, ...]:
        return self._components

    def write(self, folder: str | os.PathLike[str], *, force: bool = False) -> None:
        """Store each component as mCRL2 text, and `manifest.json`, in the place of a network that is there.

        Other files in the folder stay. One that has the name of an output is replaced only with `force`.
        """
        files = self._files(folder)
        if not force:
            manifest.refuse_foreign(files)
        stale = manifest.stale_components(files, self._model.source.name)
        make_folder(folder)
        text = guarded(
            lambda: manifest.dumps(self._tree, files[:-1], self._termination), self._model.source, self._model.pool
        )
        contents = [*map(str, self._components), text]
        write_all(zip(files, ([content.encode()] for content in contents)))
        for file in stale:
            with suppress(OSError):  # the new network is whole, and a later one can replace this file
                os.remove(file)

    def _files(self, folder: str | os.PathLike[str]) -> list[str]:
        """The number keeps names apart on file systems that ignore case."""
        names = [f"{number}-{lps._linear.name[:100]}.mcrl2" for number, lps in enumerate(self._components, 1)]
        return [os.path.join(folder, name) for name in (*names, manifest.NAME)]

    def __str__(self) -> str:
        names = [component._linear.name for component in self._components]
        return guarded(lambda: manifest.expression(self._tree, names), self._model.source, self._model.pool)

    def __repr__(self) -> str:
        return f"<Network of {counted(len(self._components), 'component')}>"

    def _repr_markdown_(self) -> str:
        from merc.support.notebook import listing

        return listing(repr(self)[1:-1], "\n".join([str(self), "", *map(repr, self._components)]))


def linearise_compositional(specification: Specification) -> Network:
    """Linearise each parallel component alone. A specification without `||` is a network of one."""
    model = process_model(specification).model
    return guarded(lambda: Network(model), model.source, model.pool)


def load_network(path: str | os.PathLike[str]) -> Network:
    """Read what `Network.write` stored, given the folder or its manifest."""
    from merc.formats.joining import join  # storing a network, which the command does, needs none of it

    path = os.fspath(os.path.join(path, manifest.NAME) if os.path.isdir(path) else path)

    def work() -> Network:
        stored = manifest.read(path)
        components = [process_model(load(file)).model for file in stored.files]
        return Network(join(components, stored.tree, path), stored.terminate)

    return guarded(work, Source("", path))
