"""Copies the labelled cases without those whose label is a fault of mCRL2: sound_cases.py FROM TO"""

import json
import sys
from pathlib import Path

DANCING_LINKS = "corpus/software_models/Knuths_dancing_links/Dancing_links/Dancing_links_spec.mcrl2"
WRONG_LABELS: list[dict[str, object]] = [
    # mCRL2's type checker gives the wrong verdict on these two edits of a sort.
    {"file": DANCING_LINKS, "offset": 767},
    {"file": DANCING_LINKS, "offset": 462},
    # mCRL2 has sqrt(2^64 - 1) = 2^32, but sqrt rounds down, to 2^32 - 1.
    {"name": "value-40"},
    {"name": "value-114"},
    {"name": "value-553"},
    # mCRL2 gives up on a bounded `forall`, and leaves it in the label where the value is `true`.
    {"file": "corpus/academic/prime_numbers/prime.mcrl2", "method": "regular"},
    # The label is of a cut-off run of lps2lts that explored one initial state of many.
    {"file": "corpus/probabilistic/game_of_goose/game_of_goose_stochastic.mcrl2", "method": "regular"},
    {"file": "corpus/probabilistic/spinning_mule_woolhouse/spinning_mule.mcrl2", "method": "regular"},
    {"file": "corpus/probabilistic/spinning_mule_woolhouse/spinning_mule_woolhouse.mcrl2", "method": "regular"},
]


def is_wrong(row: dict[str, object]) -> bool:
    return any(wrong.items() <= row.items() for wrong in WRONG_LABELS)


def main(source: Path, target: Path) -> None:
    for cases in sorted(source.glob("*.jsonl")):
        lines = cases.read_bytes().splitlines(keepends=True)
        sound = [line for line in lines if not is_wrong(json.loads(line))]
        (target / cases.name).write_bytes(b"".join(sound))
        if len(sound) < len(lines):
            print(f"{cases.stem}: {len(lines) - len(sound)} cases with a wrong label are left out")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
