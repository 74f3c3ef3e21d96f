"""`merc mcrl22lps`: the command line of mCRL2's tool of that name. docs/mcrl22lps.md says what each flag does."""

from __future__ import annotations

import sys
import time
from argparse import Namespace
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from merc import __version__
from merc.api.lps import linearise_with
from merc.api.specification import from_bytes
from merc.cli.console import check_output, read_input, show_diagnostics, write_result
from merc.formats.files import unwritable, write_whole
from merc.linear.context import Options

PROGRAM = "merc mcrl22lps"
DONE, FAILED = 0, 1  # mcrl22lps has no status of its own for wrong usage
_LOG_LEVELS = ("quiet", "error", "warning", "warn", "info", "status", "verbose", "debug", "trace")
_NO_EFFECT = "accepted; no effect"


class Flag(NamedTuple):
    name: str
    letter: str
    meaning: str
    value: str = ""  # its name in the help; in brackets if it may be left out
    choices: tuple[str, ...] = ()


FLAGS = (
    Flag("check-only", "e", "parse and type check; do not linearise"),
    Flag("no-rewrite", "o", "do not rewrite data terms; implies --no-constelm"),
    Flag("no-constelm", "", "keep the parameters that never change"),
    Flag("no-alpha", "z", "keep the operators that the alphabets show to be inert"),
    Flag("no-globvars", "f", "add no global variables; merc never does"),
    Flag("delta", "D", "let time pass in every state, by a summand true -> delta"),
    Flag("timed", "T", "keep how long time can pass; the default if the process uses time"),
    Flag("lin-method", "l", _NO_EFFECT, "NAME", ("regular", "regular2", "stack")),
    Flag("rewriter", "r", _NO_EFFECT, "NAME", ("jitty", "jittyc", "jittyp")),
    Flag("qlimit", "Q", _NO_EFFECT, "NUM"),
    Flag("statenames", "a", _NO_EFFECT),
    Flag("binary", "b", _NO_EFFECT),
    Flag("balance-summands", "", _NO_EFFECT),
    Flag("cluster", "c", _NO_EFFECT),
    Flag("no-cluster", "n", _NO_EFFECT),
    Flag("no-deltaelm", "g", _NO_EFFECT),
    Flag("no-sumelm", "m", _NO_EFFECT),
    Flag("newstate", "w", _NO_EFFECT),
    Flag("timings", "", "append the time taken to FILE, or to standard error", "[FILE]"),
    Flag("quiet", "q", "show no warnings"),
    Flag("verbose", "v", "say what is being done"),
    Flag("debug", "d", "the same as --verbose"),
    Flag("log-level", "", "quiet or error for --quiet; verbose, debug or trace for --verbose", "LEVEL", _LOG_LEVELS),
    Flag("help", "h", "show this help"),
    Flag("help-all", "", "the same as --help"),
    Flag("version", "", "show the version"),
)
_BY_SPELLING = {f"--{flag.name}": flag for flag in FLAGS} | {f"-{flag.letter}": flag for flag in FLAGS if flag.letter}
_EXCLUSIVE = (("quiet", "verbose"), ("quiet", "debug"))


class UsageError(Exception):
    """The command line is not one that mcrl22lps takes."""


def parse_command_line(arguments: Sequence[str]) -> tuple[dict[str, str], list[str]]:
    """The flags by their long names, with their values, and the file names."""
    given: dict[str, str] = {}
    files = []
    words = iter(arguments)
    for word in words:
        if word == "-" or not word.startswith("-"):
            files.append(word)
            continue
        for flag, value in [_long_flag(word)] if word.startswith("--") else _short_flags(word, words):
            if flag.name in given:
                raise UsageError(f"--{flag.name} is given more than once")
            if (flag.choices and value not in flag.choices) or (flag.value == "NUM" and not value.isdecimal()):
                raise UsageError(f"--{flag.name} takes {', '.join(flag.choices) or 'a whole number'}, not {value!r}")
            given[flag.name] = value
    if len(files) > 2 and not given.keys() & {"help", "help-all", "version"}:
        raise UsageError("there are more than two file names")
    for first, second in _EXCLUSIVE:
        if first in given and second in given:
            raise UsageError(f"--{first} and --{second} do not go together")
    if "newstate" in given and given.get("lin-method") == "stack":
        raise UsageError("--newstate and --lin-method=stack do not go together")
    return given, files


def _flag(spelling: str) -> Flag:
    if spelling not in _BY_SPELLING:
        raise UsageError(f"there is no flag {spelling}")
    return _BY_SPELLING[spelling]


def _long_flag(word: str) -> tuple[Flag, str]:
    spelling, equals, value = word.partition("=")
    flag = _flag(spelling)
    if equals and not flag.value:
        raise UsageError(f"{spelling} takes no value")
    if flag.value.isalpha() and not value:
        raise UsageError(f"{spelling} needs a value, as in {spelling}={flag.value}")
    return flag, value


def _short_flags(word: str, later_words: Iterator[str]) -> Iterator[tuple[Flag, str]]:
    """A flag with a value ends its bundle. The value is the rest of the word, or else the next word."""
    for end, letter in enumerate(word[1:], 2):
        flag = _flag(f"-{letter}")
        if flag.value:
            yield flag, word[end:] or next(later_words, "")
            return
        yield flag, ""


def _help() -> str:
    lines = [
        f"Usage: {PROGRAM} [OPTION]... [INFILE [OUTFILE]]",
        "Linearise the specification in INFILE to a binary LPS in OUTFILE. The standard streams are the defaults.",
        "",
    ]
    for flag in FLAGS:
        value = flag.value and ("=" + flag.value).replace("=[", "[=")
        lines.append(f"  {f'-{flag.letter},' if flag.letter else '':3} {f'--{flag.name}{value}':20} {flag.meaning}")
    return "\n".join(lines)


def run(options: Namespace) -> int:
    try:
        given, files = parse_command_line(options.arguments)
    except UsageError as error:
        print(f"{PROGRAM}: {error}\nTry '{PROGRAM} --help' for more information.", file=sys.stderr)
        return FAILED
    if "help" in given or "help-all" in given:
        print(_help())
    elif "version" in given:
        print(f"mcrl22lps merc {__version__}, for mCRL2 202407 to 202607")
    else:
        started = time.perf_counter()
        check_output(given.get("timings"), files[:1])
        _convert(given, *files)
        if "timings" in given:
            _report_timings(given["timings"], time.perf_counter() - started)
    return DONE


def _options(given: dict[str, str]) -> Options:
    return Options(
        rewrite="no-rewrite" not in given,
        eliminate_constants="no-rewrite" not in given and "no-constelm" not in given,
        drop_inert_operators="no-alpha" not in given,
        timed=True if "timed" in given else False if "delta" in given else None,
    )


def _convert(given: dict[str, str], input_name: str = "-", output_name: str = "-") -> None:
    level = given.get("log-level") or next((name for name in ("quiet", "verbose", "debug") if name in given), "info")

    def log(least: str, message: str) -> None:
        if _LOG_LEVELS.index(level) >= _LOG_LEVELS.index(least):
            print(message, file=sys.stderr)

    if "check-only" not in given:
        check_output(output_name, [input_name])
    content, name = read_input(input_name)
    log("verbose", f"checking {name}")
    specification = from_bytes(content, name, "process")
    if level not in ("quiet", "error"):
        show_diagnostics(specification.warnings)
    if "check-only" in given:
        log("info", f"{name} contains a well-formed mCRL2 specification")
        return
    log("verbose", "linearising")
    lps = linearise_with(specification, _options(given))
    log("verbose", f"writing {lps!r} to {'standard output' if output_name == '-' else output_name}")
    if output_name == "-":
        write_result([bytes(lps)])
    else:
        write_whole(output_name, [bytes(lps)])


def _report_timings(path: str, seconds: float) -> None:
    """In mcrl22lps's layout, which scripts parse."""
    report = f"- tool: mcrl22lps\n  timing:\n    total: {seconds:.3f}s (user: {time.process_time():.3f}s)\n"
    if not path:
        sys.stderr.write(report)
        return
    try:
        with open(path, "a") as file:
            file.write(report)
    except OSError as error:
        raise unwritable(path, error) from error
