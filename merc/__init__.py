"""Verify, explore, reduce and compare mCRL2 specifications.

>>> import merc
>>> spec = merc.loads("act a, b; init a . b;")
>>> merc.explore(merc.linearise(spec))
<LTS: 4 states, 3 transitions, 0 deadlocks>
>>> merc.verify(spec, "[true* . a] <b> true").holds
True
"""

from importlib import import_module

from merc import _loading  # noqa: F401

__version__ = "0.2.0"

TYPE_CHECKING = False  # importing `typing` can wait until the command has switched the cycle collector off
if TYPE_CHECKING:
    from merc.api.behaviour import alphabet, explore
    from merc.api.finding import Finding, find
    from merc.api.lps import LPS, linearise
    from merc.api.network import Network, linearise_compositional, load_network
    from merc.api.relations import Comparison, compare, reduce
    from merc.api.reports import write_report
    from merc.api.simulation import Component, Move, State, Transition, simulate
    from merc.api.specification import (
        DataSpecification,
        Formula,
        PbesSpecification,
        PresSpecification,
        ProcessSpecification,
        Specification,
        load,
        loads,
        parse,
    )
    from merc.api.stored import combine, load_lts
    from merc.api.summands import Distribution, Summand
    from merc.api.system import Equation, SystemSpecification
    from merc.api.terms import Action, Application, Binder, Number, Symbol, Term, Variable
    from merc.api.verification import Verdict, solve, verify
    from merc.check.typing_info import Typed, TypingInfo
    from merc.diagnostics.errors import (
        Diagnostic,
        Error,
        EvaluationError,
        LimitError,
        LinearisationError,
        ParseError,
        TypeCheckError,
    )
    from merc.diagnostics.source import Span
    from merc.model.values import Struct
    from merc.statespace.labels import Label
    from merc.statespace.lts import LTS
    from merc.syntax.tree import Node

# A module is imported when one of its names is first used, since start-up is most of a small run.
_MODULES = {
    "api.behaviour": "alphabet explore",
    "api.finding": "Finding find",
    "api.reports": "write_report",
    "api.stored": "combine load_lts",
    "api.verification": "Verdict solve verify",
    "api.relations": "Comparison compare reduce",
    "api.simulation": "Component Move State Transition simulate",
    "api.lps": "LPS linearise",
    "api.network": "Network linearise_compositional load_network",
    "api.specification": "DataSpecification Formula PbesSpecification PresSpecification ProcessSpecification "
    "Specification load loads parse",
    "api.summands": "Distribution Summand",
    "api.system": "Equation SystemSpecification",
    "api.terms": "Action Application Binder Number Symbol Term Variable",
    "check.typing_info": "Typed TypingInfo",
    "diagnostics.errors": "Diagnostic Error EvaluationError LimitError LinearisationError ParseError TypeCheckError",
    "diagnostics.source": "Span",
    "model.values": "Struct",
    "statespace.labels": "Label",
    "statespace.lts": "LTS",
    "syntax.tree": "Node",
}

__all__ = [
    "LPS", "LTS", "Action", "Application", "Binder", "Comparison", "Component", "DataSpecification", "Diagnostic",
    "Distribution", "Equation", "Error", "EvaluationError", "Finding", "Formula", "Label", "LimitError",
    "LinearisationError", "Move", "Network", "Node", "Number", "ParseError", "PbesSpecification", "PresSpecification",
    "ProcessSpecification", "Span", "Specification", "State", "Struct", "Summand", "Symbol", "SystemSpecification",
    "Term", "Transition", "TypeCheckError", "Typed", "TypingInfo", "Variable", "Verdict", "alphabet", "combine",
    "compare", "explore", "find", "linearise", "linearise_compositional", "load", "load_lts", "load_network", "loads",
    "parse", "reduce", "simulate", "solve", "verify", "write_report",
]  # fmt: skip

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for module, names in _MODULES.items():
            if name in names.split():
                value = globals()[name] = getattr(import_module(f"merc.{module}"), name)
                return value
        raise AttributeError(f"module 'merc' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
