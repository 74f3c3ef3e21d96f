from itertools import islice
from random import Random

import pytest
from fuzz import fuzz


@pytest.mark.parametrize("target", ["text", "lps", "lts", "aut", "manifest"])
def test_mutated_input_gives_a_result_or_a_diagnostic(target, examples):
    texts = [file.read_text() for file in sorted(examples.glob("*.mcrl2"))]
    outcomes = list(islice(fuzz(target, texts, Random(0), lambda: True), 300))
    assert [failure for _, failure in outcomes if failure] == []
