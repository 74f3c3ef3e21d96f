"""Reading and writing mCRL2's binary files, and renaming in the editor."""

import pytest
from goals import group, within
from inputs import family_file, needs_shared, usual_size

import merc
from merc.diagnostics.source import Source
from merc.lsp.document import Document
from merc.lsp.rename import rename
from merc.lsp.workspace import Workspace
from merc.statespace.lts_format import lts_pieces, read_lts

GRID = """act x, y: Nat;
proc P(i, j: Nat) = x(i) . P(i = (i + 1) mod 1000) + y(j) . P(j = (j + 1) mod 1000); init P(0, 0);"""


@needs_shared
@group("Loading the `.lps` of a large family", "", within(0.15), is_race=False)
@pytest.mark.parametrize("family", ["guards", "equations", "table", "plant"])
def test_load_lps(case, family, tmp_path):
    merc.linearise(merc.load(family_file(family, usual_size(family), tmp_path))).write(tmp_path / "x.lps")
    assert case.call(lambda: merc.load(tmp_path / "x.lps")).kind == "process"


@group("An `.lts` file with 1,000,000 states and 2,000,000 transitions", "", within(2), is_race=False)
@pytest.mark.parametrize("direction", ["write", "read"])
def test_lts(case, direction):
    lts = merc.explore(merc.loads(GRID))
    if direction == "write":
        assert case.call(lambda: b"".join(lts_pieces(lts)))
    else:
        content = b"".join(lts_pieces(lts))
        assert case.call(lambda: read_lts(content, "x.lts")).transitions == 2_000_000


@group("Renaming one of n parameters in n summands", "", within(1), is_race=False)
@pytest.mark.parametrize("size", [50, 500])
def test_rename(case, size):
    parameters = ", ".join(f"x{i}: Nat" for i in range(size))
    summands = " + ".join(f"a(x{i}) . P(x{i} = 1)" for i in range(size))
    text = f"act a: Nat; proc P({parameters}) = {summands}; init P({', '.join('0' * size)});"
    edits = case.call(lambda: rename(Document(Source(text, "m.mcrl2")), text.index("x0"), "y", Workspace()))
    assert len(edits["m.mcrl2"]) == 3
