import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared():
    """The folder with the corpus and the labelled cases, beside the clone unless MERC_SHARED names it."""
    folder = Path(os.environ.get("MERC_SHARED", Path(__file__).resolve().parents[2] / "shared"))
    if not (folder / "cases").is_dir():
        pytest.skip("needs ../shared, or MERC_SHARED")
    return folder


@pytest.fixture(scope="session")
def mcrl2():
    """The folder with mCRL2's programs."""
    if "MCRL2_BIN" not in os.environ:
        pytest.skip("needs mCRL2's programs in MCRL2_BIN")
    return Path(os.environ["MCRL2_BIN"])


@pytest.fixture(scope="session")
def examples():
    return Path(__file__).resolve().parents[1] / "examples"
