"""What is done differently for a large text, the parse tables, and merging structs."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import merc
from merc.api import specification
from merc.model.data import merge_equal_structs


def test_a_large_text_still_has_typing_information_and_places(monkeypatch):
    monkeypatch.setattr(specification, "LARGE_TEXT", 10)
    text = "map f: Nat -> Int; eqn f(0) = 1; act a, b: Int; init allow({b}, a(f(0)) . (a(1) || a(2)));"
    spec = merc.loads(text)
    assert spec.typing_info.at(text.index("f(0))")).sort == "Nat -> Int"
    assert [warning.code for warning in spec.warnings] == ["action-never-allowed"]
    assert spec.evaluate("f(0)") == 1
    with pytest.raises(merc.LinearisationError) as caught:
        merc.linearise(merc.loads("act a; init a . (a || a);"))
    assert caught.value.diagnostics[0].span == (17, 23)


def test_the_parse_tables_do_not_depend_on_the_hash_seed(tmp_path):
    pytest.importorskip("lark")
    syntax = Path(merc.__file__).with_name("syntax")
    command = [sys.executable, "-P", syntax / "generate_tables.py", tmp_path / "tables"]
    subprocess.run(command, env=os.environ | {"PYTHONHASHSEED": "7"}, check=True)
    assert (tmp_path / "tables").read_bytes() == (syntax / "grammar.tables").read_bytes()


def test_merging_structs_goes_on_with_those_that_contain_them():
    fields, same = {1: "Nat", 2: "Nat", 3: 1, 4: 2, 5: "Bool"}, {}
    merge_equal_structs(fields, lambda sort: same.get(fields[sort], fields[sort]), same.update)
    assert same == {2: 1, 4: 3}
