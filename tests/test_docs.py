"""The manual says what merc does.

A page's blocks run in order, in a folder with a copy of examples/. A `console` block has commands after `$ `, each with
its output; a `pycon` block is a doctest; an `mcrl2` block that starts with `% NAME.mcrl2` is saved under that name.
"""

import doctest
import os
import re
import shlex
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

import merc
from merc.cli.arguments import COMMANDS, parse_arguments
from merc.diagnostics.messages import ERRORS
from merc.support import limits

ROOT = Path(__file__).resolve().parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.M | re.S)


def read(page):
    return (ROOT / page).read_text(encoding="utf-8")


def output_of(command):
    script = f'merc() {{ {shlex.quote(sys.executable)} -m merc "$@"; }}; exec 2>&1; {command}'
    environment = os.environ | {"PYTHONPATH": str(Path(merc.__file__).parents[1])}
    return subprocess.run(["sh", "-c", script], stdout=subprocess.PIPE, text=True, env=environment).stdout


@pytest.mark.skipif(not shutil.which("sh"), reason="the examples need a POSIX shell")
@pytest.mark.parametrize(
    "page", [page for page in PAGES if re.search("^```(console|pycon)$", read(page), re.M)], ids=lambda page: page.name
)
def test_the_examples_give_the_output_shown(page, examples, tmp_path, monkeypatch):
    shutil.copytree(examples, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, block in BLOCK.findall(read(page)):
        if language == "mcrl2" and (name := re.match(r"% (\S+\.mcrl2)\n", block)):
            Path(name[1]).write_text(block)
        elif language == "console":
            commands = re.findall(r"^\$ (.*)$", block, re.M)
            assert "".join(f"$ {command}\n{output_of(command)}" for command in commands) == block
        elif language == "pycon":
            session = doctest.DocTestParser().get_doctest(block, names, page.name, str(page), None)
            results = doctest.DocTestRunner(verbose=False).run(session, clear_globs=False)
            assert results.attempted and not results.failed
            names = session.globs


def anchors(page):
    headings = re.findall(r"^#+ (.*)$", BLOCK.sub("", read(page)), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    prose = re.sub(r"`[^`\n]*`", "", BLOCK.sub("", read(page)))
    broken = []
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append((name, anchor))
    assert broken == []


def test_the_readme_lists_every_page():
    assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in read("README.md")] == []


def test_the_limits_page_has_the_limits_in_force():
    units = {"": 1, "MiB": 1 << 20, "GiB": 1 << 30}
    rows = re.findall(r"\| ([\d,]+) ?(\w*) \| `(?:([\w.]+)\.)?([A-Z_]+)` \|", read("docs/limits.md"))
    for number, unit, module, name in rows:
        actual = getattr(import_module(f"merc.{module}") if module else limits, name)
        if name != "DEEP_STACK" or sys.platform != "win32":
            assert int(number.replace(",", "")) * units[unit] == actual, name
    central = {name for name in vars(limits) if name.startswith("MAX_")}
    assert {name for _, _, module, name in rows if not module} == central
    assert set(re.findall(r"`(\w+-limit)`", read("docs/limits.md"))) == {c for c in ERRORS if c.endswith("-limit")}
    assert f"{limits.MAX_SUMMANDS:,} summands and exploration at {limits.MAX_STATES:,} states" in read("README.md")


def test_the_rules_of_evaluation_give_the_values_shown():
    section = read("docs/language.md").partition("\n## Evaluation\n")[2].partition("\n## ")[0]
    specification = merc.loads(BLOCK.search(section)[2])
    shown = dict(re.findall(r"\| `([^`]*)` \| `([^`]*)` \|$", section, re.M))
    assert shown and {expression: str(specification.evaluate(expression)) for expression in shown} == shown


@pytest.mark.parametrize("command", [name for name in COMMANDS if name not in ("mcrl22lps", "lsp")])
def test_the_commands_page_has_every_option(command, capsys):
    with pytest.raises(SystemExit):
        parse_arguments([command, "--help"])
    names = re.findall(r"^  (-\S+(?: \S+)*)", capsys.readouterr().out, re.M)  # without the explanations
    options = set(re.findall(r"--[a-z-]+", " ".join(names))) - {"--help"}
    synopsis = read("docs/commands.md").partition(f"\n## {command}\n\n```text")[2].partition("```")[0]
    assert set(re.findall(r"--[a-z-]+", synopsis)) == options


def test_the_api_page_has_every_public_name():
    assert [name for name in merc.__all__ if not re.search(rf"`(merc\.)?{name}\b", read("docs/api.md"))] == []
