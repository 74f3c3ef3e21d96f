"""Everything under merc._core can be imported, though its kernels share one library."""

from importlib import import_module
from pathlib import Path

import pytest

import merc._core

CORE = Path(merc._core.__file__).parent
MODULES = sorted(path for path in CORE.glob("*/*") if path.suffix in (".py", ".pyi") and path.stem != "__init__")


@pytest.mark.parametrize("path", MODULES, ids=lambda path: f"{path.parent.name}.{path.stem}")
def test_each_module_comes_from_its_source_or_the_library(path):
    module = import_module(f"merc._core.{path.parent.name}.{path.stem}")
    assert Path(module.__file__).name.startswith(path.name if path.suffix == ".py" else "kernels.")
