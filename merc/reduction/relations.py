"""The equivalences and preorders, each as what it can observe.

Every relation is coarser than a bisimilarity, its *base*. Work starts by reducing modulo that, which is cheap, and it
is the congruence by which the components of a network shrink. A new relation is a row here, and a method if it needs
one.
"""

from enum import Enum, auto
from typing import NamedTuple

from merc.diagnostics.errors import listed


class Method(Enum):
    """What decides a relation on the quotient by its base."""

    BASE = auto()  # nothing more: the relation is its base
    WEAK_BISIMULATION = auto()  # strong bisimilarity of the weak steps; needs `is_weak`
    SIMULATION = auto()  # a game in which `tau` is a step like any other, so not with `is_weak`; `refusals` is "ready"
    SUBSETS = auto()  # inclusion of traces, and of the `refusals`, `chaos` and `futures` at their ends


class Relation(NamedTuple):
    name: str
    method: Method
    is_weak: bool = False  # `tau` is silent, and the base is branching bisimilarity
    divergence: bool = False  # it sees endless `tau` steps, if only in that such a state is not stable
    refusals: bool = False  # it sees what a state cannot do
    chaos: bool = False  # after a trace on which the right can diverge, anything goes
    futures: bool = False  # it sees which traces a state cannot do

    @property
    def is_bisimilarity(self) -> bool:
        return self.method in (Method.BASE, Method.WEAK_BISIMULATION)


def _by_name(*relations: Relation) -> dict[str, Relation]:
    return {relation.name: relation for relation in relations}


_BISIMILARITIES = _by_name(
    Relation("bisim", Method.BASE, refusals=True),
    Relation("branching-bisim", Method.BASE, is_weak=True, refusals=True),
    Relation("dpbranching-bisim", Method.BASE, is_weak=True, divergence=True, refusals=True),
    Relation("weak-bisim", Method.WEAK_BISIMULATION, is_weak=True, refusals=True),
    Relation("dpweak-bisim", Method.WEAK_BISIMULATION, is_weak=True, divergence=True, refusals=True),
)
_TRACES = _by_name(Relation("trace", Method.SUBSETS), Relation("weak-trace", Method.SUBSETS, is_weak=True))
_SIMULATIONS = _by_name(Relation("sim", Method.SIMULATION), Relation("ready-sim", Method.SIMULATION, refusals=True))
_REFINEMENTS = _by_name(
    Relation("weak-failures", Method.SUBSETS, is_weak=True, divergence=True, refusals=True),
    Relation("failures-divergence", Method.SUBSETS, is_weak=True, divergence=True, refusals=True, chaos=True),
    Relation("impossible-futures", Method.SUBSETS, is_weak=True, futures=True),
)

# A row's table says where it is offered. An equivalence that is no bisimilarity is its preorder both ways.
REDUCTIONS = _BISIMILARITIES | _TRACES
EQUIVALENCES = REDUCTIONS | _SIMULATIONS
PREORDERS = _SIMULATIONS | _TRACES | _REFINEMENTS


def named(name: str, relations: dict[str, Relation], kind: str) -> Relation:
    if name not in relations:
        raise ValueError(f"{kind} must be {listed(list(relations), 'or')}, not {name!r}")
    return relations[name]
