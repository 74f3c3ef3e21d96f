"""Runs the cases in checker/.

Each line there is a specification, with `init delta;` understood, or a formula. Comments after it say what must hold:
``% CODE `TEXT` `` for each error in order, with the text that it marks, or ``% `TEXT` is SORT``.
"""

import re
import subprocess
from pathlib import Path
from typing import NamedTuple

import pytest

import merc

FOR_FORMULAS = """
    sort D = struct d1 | d2;
    map N: Nat; ok: Bool; f: Nat -> Bool;
    act a, b; c: Nat; e: D; o: Nat; o: Int;
    glob g: Nat;
    proc P(m: Nat) = a . P(m) + c(g) . P(m);
    init P(0);
"""


class Case(NamedTuple):
    topic: str
    line: int
    text: str
    errors: list[tuple[str, str]]
    sorts: dict[str, str]

    def __str__(self):
        return f"{self.topic}.txt:{self.line}"


def read_cases():
    for path in sorted(Path(__file__).with_name("checker").glob("*.txt")):
        for number, line in enumerate(path.read_text().splitlines(), 1):
            if line and not line.startswith("%"):
                text, *expectations = line.split("  % ")
                if path.stem != "formulas" and "init " not in text:
                    text += " init delta;"
                errors = [re.fullmatch(r"(\S+) `(.*)`", item).groups() for item in expectations if item[0] != "`"]
                sorts = dict(item[1:].split("` is ") for item in expectations if item[0] == "`")
                yield Case(path.stem, number, text, errors, sorts)


CASES = list(read_cases())


@pytest.mark.parametrize("case", CASES, ids=str)
def test_case(case):
    check = merc.loads(FOR_FORMULAS).check_formula if case.topic == "formulas" else merc.loads
    try:
        checked = check(case.text)
    except (merc.ParseError, merc.TypeCheckError) as error:
        assert [(fault.code, case.text[slice(*fault.span)]) for fault in error.diagnostics] == case.errors
    else:
        assert not case.errors
        sorts = {case.text[slice(*typed.span)]: typed.sort for typed in checked.typing_info}
        assert {text: sorts[text] for text in case.sorts} == case.sorts
        assert str(check(str(checked))) == str(checked)


@pytest.mark.parametrize("topic", sorted({case.topic for case in CASES} - {"formulas", "inferred_sorts"}))
def test_mcrl2_gives_the_same_verdicts_except_for_the_departures(topic, mcrl2):
    def is_accepted(text):
        system = re.search(r"\b(pbes|pres) \w", text)
        command = [mcrl2 / f"txt2{system[1]}"] if system else [mcrl2 / "mcrl22lps", "--check-only"]
        return subprocess.run(command, input=text.encode(), capture_output=True).returncode == 0

    cases = [case for case in CASES if case.topic == topic]
    differing = [case for case in cases if is_accepted(case.text) == bool(case.errors)]
    assert differing == (cases if topic == "departures" else [])
