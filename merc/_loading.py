"""Tells `import` where merc's modules are. A small run loads about a hundred, which is most of its time.

Each kernel is a module of its own, merc._core.GROUP.KERNEL, but all are linked into one library, which is opened once.
The usual finders cannot know that, and they would list every folder to find the other modules.
"""

import os
import sys
from collections.abc import Sequence
from importlib.machinery import EXTENSION_SUFFIXES, ExtensionFileLoader, ModuleSpec, SourceFileLoader


class _Finder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None, /) -> ModuleSpec | None:
        """None leaves the name to the usual finders."""
        if not name.startswith("merc.") or not path:
            return None
        stem = path[0] + os.sep + name.rpartition(".")[2]
        if os.access(stem + ".py", os.F_OK):
            return _source_spec(name, stem + ".py")
        if name.startswith("merc._core.") and name.count(".") == 3:
            return ModuleSpec(name, ExtensionFileLoader(name, _KERNELS), origin=_KERNELS)
        if os.access(stem + os.sep + "__init__.py", os.F_OK):
            package = _source_spec(name, stem + os.sep + "__init__.py")
            package.submodule_search_locations = [stem]
            return package
        return None


def _source_spec(name: str, file: str) -> ModuleSpec:
    spec = ModuleSpec(name, SourceFileLoader(name, file), origin=file)
    spec.has_location = True
    return spec


_KERNELS = os.path.join(os.path.dirname(__file__), "_core", "kernels" + EXTENSION_SUFFIXES[0])
sys.meta_path.insert(0, _Finder())
