"""A search gives the same result with any number of threads, and specialised code gives what plain code does."""

import signal
import threading

import pytest

import merc
from merc.api.subjects import explorable
from merc.statespace.search import Search
from merc.support.guard import guarded

BOARD = """
sort Cell = struct empty | full;
map  at: Nat # List(Cell) -> Cell; put: Nat # Cell # List(Cell) -> List(Cell); run: Nat # Nat # List(Cell) -> Bool;
     either: Bool # Bool -> Bool; size: Nat;
var  i, n: Nat; c, d: Cell; l: List(Cell); b: Bool; m: List(Cell);
eqn  size = 14;
     i == 0 -> at(i, c |> l) = c;   i > 0 -> at(i, c |> l) = at(Int2Nat(i - 1), l);
     at(i, if(b, l, m)) = if(b, at(i, l), at(i, m));
     put(0, d, c |> l) = d |> l;    put(succ(i), d, c |> l) = c |> put(i, d, l);
     either(true, b) = true;        either(false, b) = b;
     run(i, n, l) = either(n == 4, i < size && run(i + 1, if(at(i, l) == full, n + 1, 0), l));
act  fill: Nat; four;
proc P(l: List(Cell)) = sum i: Nat . (at(i, l) == empty && i < size) -> fill(i) . P(put(i, full, l))
                      + run(0, 0, l) -> four . P(l);
init P([empty, empty, empty, empty, empty, empty, empty, empty, empty, empty, empty, empty, empty, empty]);
"""
NETWORK = """
act a, b: Nat # Nat;
proc C(id, n: Nat) = a(id, n) . C(id, (n + 1) mod 5) + (n > 2) -> b(id, n) . C(id, 0);
init allow({a, b, a | b}, C(0, 0) || C(1, 0) || C(2, 0) || C(3, 0) || C(4, 0) || C(5, 0));
"""
# Lambdas, large numbers and this sum all need Python now and then, so the helpers give states back.
GIVES_BACK = """
act a: Nat; f: Nat -> Nat;
proc P(n: Nat, s: FSet(Nat)) = (n < 3000) -> a(0) . P(2 * n + 1, s) + (n < 3000) -> a(1) . P(2 * n + 2, s + {n mod 3})
   + (n mod 97 == 0) -> a(exp(n + 2, 30)) . P() + (n mod 61 == 0) -> f(lambda k: Nat . k + n) . P()
   + sum k: Nat . (n mod 89 == 0 && k * k == n mod 5) -> a(k) . P();
init P(0, {});
"""
CHANCE = """
act step: Nat;
proc P(x, y: Nat) = (x + y < 120) -> step(x mod 3)
                  . dist b: Bool[if(b, 1 / 3, 2 / 3)] . (b -> P(x + 1, y) <> P(x, y + 1));
init P(0, 0);
"""


def everything(lts):
    return lts.states, lts.explored, lts.labels, lts.label.tolist(), lts.target.tolist(), lts.distributions


@pytest.mark.parametrize("max_states", [None, 5000])
@pytest.mark.parametrize("text", [BOARD, NETWORK, GIVES_BACK, CHANCE], ids=["board", "network", "python", "chance"])
def test_the_number_of_threads_changes_nothing(text, max_states):
    specification = merc.loads(text)
    alone = merc.explore(specification, max_states, threads=1)
    assert alone.states >= 5000
    for threads in (2, 5):
        assert everything(merc.explore(specification, max_states, threads=threads)) == everything(alone)


def test_the_board_has_the_transitions_that_python_finds():
    lts = merc.explore(merc.loads(BOARD))
    boards = [format(board, "014b") for board in range(1 << 14)]
    fours = lts.label.tolist().count(lts.labels.index("four"))
    assert (lts.states, fours) == (1 << 14, sum("1111" in board for board in boards))
    assert lts.transitions - fours == sum(board.count("0") for board in boards)


FAULTY = """act a: Nat; proc P(n: Nat) = a(0) . P(2 * n + 1) + a(1) . P(2 * n + 2)
    + (n > 9000 && n mod 7 == 0) -> a(Int2Nat(9000 - n)) . P(); init P(0);"""


@pytest.mark.parametrize("threads", [1, 4])
def test_the_first_fault_is_reported_and_none_past_the_cut(threads):
    specification = merc.loads(FAULTY)
    with pytest.raises(merc.EvaluationError, match=r"Int2Nat\(-2\)"):
        merc.explore(specification, threads=threads)
    assert merc.explore(specification, max_states=18000, threads=threads).states == 18000


def test_states_can_be_read_once_the_search_rests():
    linear = explorable(merc.loads("act a: Nat; proc P(n: Nat) = (n < 3) -> a(n) . P(n + 1); init P(0);"))
    search = Search(linear)
    search.advance()
    assert search.lts().states == 4
    assert [linear.pool.fraction(*search.values(state))[0] for state in range(4)] == [0, 1, 2, 3]


def test_states_can_be_expanded_in_any_order():
    linear = explorable(merc.loads(NETWORK))

    def work():
        search = Search(linear, threads=3)
        seen, waiting, count = {0}, [0], 0
        while waiting:
            search.expand([*reversed(waiting), *waiting])
            edges = [edge for state in waiting for edge in search.space.edges(state)]
            waiting, count = list({target for _, target in edges} - seen), count + len(edges)
            seen.update(waiting)
        assert {(move.label, move.target) for move in search.moves(77)} == set(search.space.edges(77))
        assert search.space.number(search.values(77)) == 77
        return len(seen), count

    whole = merc.explore(merc.loads(NETWORK))
    assert guarded(work, linear.source) == (whole.states, whole.transitions)


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs timer signals")
@pytest.mark.parametrize("guard", ["true", "n < 5000 || loop(n)"])
def test_an_interrupt_stops_the_search_and_its_threads(guard):
    specification = merc.loads(f"""map loop: Nat -> Bool; var n: Nat; eqn loop(n) = loop(n + 1);
        act a: Nat; proc P(n: Nat) = ({guard}) -> a(n mod 3) . P(2 * n + 1) + a(0) . P(2 * n + 2); init P(0);""")
    usual = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.2)
        with pytest.raises(KeyboardInterrupt):
            merc.explore(specification, max_states=10**9, max_rewrites=10**15, threads=3)
    finally:
        signal.signal(signal.SIGALRM, usual)
    assert [thread for thread in threading.enumerate() if thread.name == "merc helper"] == []
