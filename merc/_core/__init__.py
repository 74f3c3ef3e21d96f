"""The kernels, in Cython, grouped by their job.

They intern what they work on, so a term, a sort, a label or a state is a number. Each kind of number has a type of its
own here, so that mypy can tell them apart.

Each kernel is a module of its own, but all are linked into one library, since opening some forty would be a tenth of a
small run.
"""

import os
import sys
from importlib.machinery import EXTENSION_SUFFIXES, ExtensionFileLoader, ModuleSpec
from typing import NewType

TermId = NewType("TermId", int)  # in a Pool
SortId = NewType("SortId", int)  # in a Lattice
LabelId = NewType("LabelId", int)  # in a state space's table of labels
StateId = NewType("StateId", int)  # in a state space; as a target, a negative one stands for a distribution


class _KernelFinder:
    """Tells `import` where merc._core.GROUP.KERNEL is. A group's Python modules are left to the usual finders."""

    folder = os.path.dirname(__file__)
    library = os.path.join(folder, "kernels" + EXTENSION_SUFFIXES[0])

    def find_spec(self, name: str, path: object, target: object = None, /) -> ModuleSpec | None:
        if not name.startswith("merc._core.") or name.count(".") != 3:
            return None
        group, module = name.split(".")[2:]
        if os.path.exists(os.path.join(self.folder, group, module + ".py")):
            return None
        return ModuleSpec(name, ExtensionFileLoader(name, self.library), origin=self.library)


sys.meta_path.insert(0, _KernelFinder())
