"""Feeds mutated inputs to a reader, and on through checking, linearising and exploring.

    python tests/fuzz.py text|lps|lts|aut|manifest SECONDS [SPECIFICATION...]

Anything but a merc.Error is a finding, and so is an LPS that does not read back. Findings are kept in fuzz-findings/.
"""

import re
import signal
import sys
import tempfile
import time
import traceback
from contextlib import suppress
from pathlib import Path
from random import Random

from operational import Generator, specification_text

import merc
from merc.statespace.lts_format import lts_pieces, read_lts

SLOW = 20  # seconds for one input
PIECES = b"""( ) [ ] { } , ; : . + - * | || -> <> @ == < && ! # |> ++ 0 1 4294967296 18446744073709551616
    true x tau delta sum dist lambda forall exists whr end if in div Nat Real List Set Bag struct
    " / null \\ \xff \x00""".split()


class Unreadable(Exception):
    pass


def mutated(content, random, is_text):
    parts = re.findall(rb"\w+|\s+|->|<>|&&|\|\||==|.", content) if is_text else [bytes([byte]) for byte in content]
    for _ in range(random.choice([1, 1, 1, 2, 3])):
        here, there = random.randrange(len(parts)), random.randrange(len(parts))
        alike = [part for part in random.choices(parts, k=30) if part[:1].isalpha() == parts[here][:1].isalpha()]
        new = random.choice(PIECES) if is_text else bytes([ord(parts[here]) ^ 1 << random.randrange(8)])
        choices = [
            [new],
            [new],
            [new, parts[here]],
            [],
            parts[there : there + random.randrange(1, 20)],
            *[alike[:1]] * 3,
        ]
        parts[here : here + 1] = random.choice(choices) if len(parts) > 1 else [new]
    return b"".join(parts)


def explore(process):
    lts = merc.explore(process, max_states=50, max_rewrites=20_000)
    repr(lts)
    return lts


def use_specification(path):
    specification = merc.load(path)
    str(specification), specification.warnings, specification.typing_info.at(40), merc.alphabet(specification)
    lps = merc.linearise(specification, max_summands=500)
    lps.write(path.with_name("again.lps"))
    try:
        again = merc.loads(str(lps)), merc.load(path.with_name("again.lps"))
    except merc.Error as error:
        raise Unreadable(str(error)) from None
    for process in (specification, *again):
        explore(process)


def use_aut(path):
    lts = merc.load_lts(path)
    repr(lts), lts.source, lts.distributions, lts.write(path.with_name("again.dot"))
    merc.combine([lts, lts], comm="a|b -> c", max_states=50).write(path.with_name("again.aut"))


def use_lts(path):
    lts = read_lts(path.read_bytes(), path.name)
    repr(lts), lts.labels, lts.distributions, lts.write(path.with_name("again.aut"))
    read_lts(b"".join(lts_pieces(lts)), "again.lts")


def prepare(target, text, folder):
    """The file to mutate, and what to do with it."""
    if target == "text":
        (path := folder / "input.mcrl2").write_text(re.sub(r"%.*", "", text))
        return path, use_specification
    specification = merc.loads(text)
    if target == "lps":
        merc.linearise(specification, max_summands=500).write(folder / "input.lps")
        return folder / "input.lps", use_specification
    if target == "lts":
        (folder / "input.lts").write_bytes(b"".join(lts_pieces(explore(specification))))
        return folder / "input.lts", use_lts
    if target == "aut":
        explore(specification).write(folder / "input.aut")
        return folder / "input.aut", use_aut
    merc.linearise_compositional(specification).write(folder)
    return folder / "manifest.json", lambda path: explore(merc.load_network(path))


def fuzz(target, texts, random, keep_going):
    """Yields each input, with the traceback of its finding or None."""
    while keep_going():
        generated = specification_text(*Generator(random).specification())
        with tempfile.TemporaryDirectory() as folder, suppress(merc.Error):
            path, use = prepare(target, random.choice(texts) if random.random() < 0.8 else generated, Path(folder))
            original = path.read_bytes()
            for _ in range(20):
                path.write_bytes(content := mutated(original, random, target not in ("lps", "lts")))
                try:
                    with suppress(merc.Error):
                        use(path)
                except Exception:
                    yield content, traceback.format_exc(-3)
                else:
                    yield content, None


def main(target, seconds, *files):
    def too_slow(*_):
        raise TimeoutError

    files = [*Path(__file__).parents[1].glob("examples/*.mcrl2"), *map(Path, files)]
    texts = [file.read_text(errors="replace") for file in files]
    end = time.monotonic() + float(seconds)
    signal.signal(signal.SIGALRM, too_slow)
    count = findings = 0
    for content, failure in fuzz(target, texts, Random(), lambda: time.monotonic() < end):
        signal.alarm(SLOW)
        count += 1
        if failure:
            findings += 1
            Path("fuzz-findings").mkdir(exist_ok=True)
            Path(f"fuzz-findings/{target}-{count}").write_bytes(content)
            print(f"{target}-{count}: {failure}", flush=True)
    print(f"{target}: {count} inputs, {findings} findings")
    return findings > 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
