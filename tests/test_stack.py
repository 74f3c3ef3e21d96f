"""Work gets as large a stack as it needs, and its caller notices nothing of that."""

import _thread
import contextvars
import gc
import signal
import subprocess
import sys
import threading
import time

import pytest

import merc
from merc.diagnostics.source import Source
from merc.support import stack
from merc.support.guard import guarded, repeatable

WINDOWS_STACK = 255 << 20


def depth(levels):
    """Recurses through C, as `map` does, so it needs stack as well as frames."""
    return levels and 1 + sum(map(depth, [levels - 1]))


def test_this_version_of_python_grants_the_frames():
    """If this fails on a new version, see merc_add_frames in stack.h."""
    assert guarded(lambda: depth(50_000), Source("")) == 50_000


def test_work_that_overflows_is_not_run_again(monkeypatch):
    monkeypatch.setattr(stack, "DEEP_STACK", 16 << 20)
    runs = []

    def endless():
        return endless()

    with pytest.raises(merc.LimitError, match="recursion-limit"):
        guarded(lambda: runs.append(1) or endless(), Source(""))
    assert runs == [1]


@pytest.mark.parametrize(("levels", "changes_threads"), [(10, False), (50_000, True)])
def test_repeatable_work_changes_threads_only_if_it_must(levels, changes_threads):
    def work():
        return guarded(lambda: depth(levels), Source("")), threading.get_ident()

    reached, thread = repeatable(work, Source(""))
    assert (reached, thread != threading.get_ident()) == (levels, changes_threads)
    assert not stack.is_trying()


def test_a_host_with_a_high_recursion_limit_does_not_crash():
    program = (
        "import sys, merc; sys.setrecursionlimit(10**7); n = 60_000;"
        "print(merc.loads('map c: ' + 'List(' * n + 'Nat' + ')' * n + ';').kind,"
        "merc.loads('pbes nu X = ' + 'forall b: Bool . ' * n + 'X; init X;').kind)"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "data pbes\n"


def test_deep_input_fits_in_the_stack_that_windows_allows(monkeypatch):
    monkeypatch.setattr(stack, "DEEP_STACK", WINDOWS_STACK)
    text = "act a: Nat; proc P(n: Nat) = a(" + "if(n == 1, 1, " * 20_000 + "0" + ")" * 20_001 + " . P(1); init P(0);"
    assert str(merc.linearise(merc.loads(text))).count("if(") == 20_000


def test_a_stack_that_is_refused_gives_way_to_a_smaller_one(monkeypatch):
    stack_size = _thread.stack_size

    def choosy(size=0):
        if size > 32 << 20:
            raise ValueError("size not valid")
        return stack_size(size)

    monkeypatch.setattr(_thread, "stack_size", choosy)
    assert guarded(lambda: depth(5000), Source("")) == 5000


def test_the_work_sees_the_collector_and_the_context_of_its_caller():
    variable = contextvars.ContextVar("variable")
    variable.set(7)
    assert guarded(lambda: (gc.isenabled(), variable.get()), Source("")) == (True, 7)


def test_nested_work_stays_in_its_thread():
    source = Source("")
    assert guarded(lambda: guarded(threading.get_ident, source) == threading.get_ident(), source)


def interrupted():
    _thread.interrupt_main()
    for _ in range(10_000):
        time.sleep(0.001)


@pytest.fixture
def listening():
    """A background job starts with Ctrl-C ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def test_ctrl_c_reaches_the_work(listening):
    with pytest.raises(KeyboardInterrupt):
        guarded(interrupted, Source(""))


def test_the_work_can_answer_ctrl_c(listening):
    def work():
        try:
            return interrupted()
        except KeyboardInterrupt:
            return "found so far"

    assert guarded(work, Source("")) == "found so far"
