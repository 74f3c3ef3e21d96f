"""The HTML page, in a real browser, and the drawings for notebooks."""

import os
import pickle
import shutil
from xml.etree import ElementTree

import pytest
from browser import Browser

import merc
from merc.cli import main
from merc.report import page

needs_dot = pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz's dot")
MARKUP = "</script><img src=x onerror=window.hacked=1><!-- &amp; \U0001f600"


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
    if program is None or os.name != "posix":
        pytest.skip("needs Chromium")
    browser = Browser(program, tmp_path_factory.mktemp("profile"))
    yield browser
    browser.close()


@pytest.fixture
def browser(chromium):
    """No page may fail, break its policy, or ask for anything but itself."""
    yield chromium
    assert chromium.seen("Runtime.exceptionThrown", "Log.entryAdded") == []
    assert len(chromium.seen("Network.requestWillBeSent")) == 1


@pytest.fixture
def out(tmp_path):
    return tmp_path / "report.html"


def run(*arguments):
    return main(list(map(str, arguments)))


def test_stepping_through_a_counterexample(browser, examples, out):
    formulas = [examples / f"{name}.mcf" for name in ("no_deadlock", "no_duplicates")]
    assert run("verify", examples / "transfer.mcrl2", *formulas, "-e", "<oops>true", "--evidence", out) == 1
    browser.open(out)
    badges = browser.value("[...document.querySelectorAll('.badge')].map(node => node.textContent)")
    assert badges == ["holds", "does not hold", "no verdict"]
    assert browser.texts(".lanes text") == ["Sender", "Link", "Receiver"]
    assert (browser.texts(".counter"), browser.texts("mark")) == (["9 / 9"], ["deliver(m)"])
    browser.press("Home", "ArrowLeft", "ArrowRight", "ArrowRight")
    assert (browser.texts(".counter"), browser.texts("mark")) == (["2 / 9"], ["send(m)", "enter(m)"])
    assert browser.texts(".step.current title") == ["tau [sent(ping)]"]
    assert (browser.texts(".moved .name"), browser.texts(".changed")) == (["Sender", "Link"], ["m = ping"])
    assert browser.texts(".where") == ["Try, line 10", "Link, line 12", "Receiver, line 15"]
    browser.press("]")
    assert "oops" in browser.texts(".message")[0]
    browser.press("[")
    assert browser.texts(".counter") == ["2 / 9"]


@needs_dot
@pytest.mark.parametrize("theme", ["light", "dark"])
def test_a_state_space_with_a_deadlock(browser, examples, out, theme):
    assert run("explore", examples / "philosophers.mcrl2", out, "--set", "N=2") == 0
    browser.open(out, theme)
    assert browser.texts(".offer") == [f"offers {a}" for a in ("take(0, 1)", "lay(0, 0)", "take(1, 0)", "lay(1, 1)")]
    assert len(browser.texts(".edge")) == 12 + 1  # and the arrow at the start
    assert browser.texts(".edge.taken text") == ["taken(0, 0)", "taken(1, 1)"]
    (tooltip,) = browser.texts(".node.marked.current title")
    assert "Fork(fork = 1, holder = 1)" in tooltip
    red = browser.value("+getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]")
    assert (red > 128) == (theme == "light")


def test_a_lasso_and_a_tree_after_pickling(browser, out):
    door = merc.loads("act a, b, c; proc P(n: Nat) = a . (n < 1) -> P(n + 1) <> P() + b . c . delta; init P(0);")
    verdicts = pickle.loads(pickle.dumps(merc.verify(door, ["mu X . [a]X", "<a><a>true && <b><c>true"])))
    merc.write_report(out, verdicts)
    browser.open(out)
    assert "repeat for ever" in browser.texts(".ending")[0]
    browser.press("]", "Home")
    seen = {}
    for _ in range(4):
        browser.press("j")
        seen[browser.texts(".step.current title")[0]] = browser.texts(".values code")
    assert seen == {"a": ["n = 1"], "b": ["n = 0"], "c": ["n = 0"]}


def test_text_from_a_model_stays_text(browser, out):
    model = merc.loads(f"% {MARKUP}\r\nact a: Bool;\r\ninit a(1 < 2) . delta;", name=MARKUP)
    merc.write_report(out, [merc.verify(model, model.check_formula(f"% {MARKUP}\n[true]false", MARKUP))])
    browser.open(out)
    assert browser.texts(".comment") == [f"% {MARKUP}"] * 2
    assert browser.texts("mark") == ["a(1 < 2)"]
    assert browser.value("[document.querySelector('h1').textContent, document.images.length]") == [MARKUP, 0]


@needs_dot
def test_labels_from_a_file_stay_text(browser, out, tmp_path):
    label = MARKUP + ' id="x" \\N'
    (tmp_path / "in.aut").write_text(f'des (0,1,2)\n(0,"{label}",1)\n', encoding="utf-8")
    assert run("reduce", tmp_path / "in.aut", out, "-e", "bisim") == 0
    browser.open(out)
    assert browser.texts(".edge.current text") == browser.texts(".step title") == [label]
    assert browser.value("document.images.length") == 0


def test_a_long_trace_in_a_long_text_shows_its_end(browser, out, monkeypatch):
    monkeypatch.setattr(page, "MAX_PAGE_STEPS", 5)
    text = "% filler\n" * 40_000 + "act a; proc P(n: Nat) = (n < 200) -> a . P(n + 1); init P(0);"
    merc.write_report(out, merc.find(merc.loads(text)))
    assert out.stat().st_size < 40_000
    browser.open(out)
    browser.press("Home")
    assert browser.texts(".values code") == ["n = 195"]
    assert browser.texts(".trace small") == ["195 earlier steps not shown"]


def test_partners_that_stand_far_apart_are_both_in_view(browser, out):
    gap = "\n" * 200
    merc.write_report(
        out, merc.find(merc.loads(f"act s, r, c; proc A = s . A;{gap}B = r . B; init comm({{s|r -> c}}, A || B);"), "c")
    )
    browser.open(out)
    assert browser.texts(".fold") == ["197 more lines"]
    tops = browser.value("[...document.querySelectorAll('mark')].map(node => node.getBoundingClientRect().top)")
    assert len(tops) == 2 and all(0 < top < 400 for top in tops)
    browser.press("Home", "End")
    assert len(browser.texts(".fold")) == 1


def test_without_graphviz_there_is_still_a_page(examples, out, monkeypatch, capsys):
    monkeypatch.setenv("PATH", "")
    assert run("explore", examples / "philosophers.mcrl2", out) == 0
    assert "apt install graphviz" in capsys.readouterr().err
    text = out.read_text(encoding="utf-8")
    assert "apt install graphviz" in text and 'class="step"' in text
    assert merc.explore(merc.loads("act a; init a;"))._repr_html_() is None


def test_a_large_graph_is_not_drawn(examples, out):
    lts = merc.explore(merc.load(examples / "philosophers.mcrl2", constants={"N": 5}))
    lts.write(out)
    assert "is not drawn" in out.read_text(encoding="utf-8")
    assert lts._repr_html_() is None


@needs_dot
def test_notebooks_get_drawings_without_scripts(examples):
    model = merc.load(examples / "transfer.mcrl2")
    drawn = {
        "deliver(ping)": merc.verify(model, examples / "no_duplicates.mcf"),
        "tau [timeout]": merc.find(model, "divergence"),
        "1/6": merc.explore(merc.load(examples / "dice.mcrl2")),
    }
    for text, result in drawn.items():
        tree = ElementTree.fromstring(f"<div>{result._repr_html_()}</div>")
        assert text in [node.text for node in tree.iter("text")]
        assert {node.tag for node in tree.iter()}.isdisjoint(["script", "style"])
