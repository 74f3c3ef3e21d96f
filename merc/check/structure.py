"""Which sections each kind of input has, and in which order."""

from __future__ import annotations

from merc.diagnostics.errors import Diagnostic, diagnose
from merc.diagnostics.source import Source
from merc.syntax.tree import Node

_DATA = ("sort", "cons", "map", "var", "eqn")

# For each kind: its name in messages, the sections that may repeat, and those that stand exactly once.
_KINDS = {
    "data": ("a data specification", _DATA, ()),
    "process": ("a process specification", (*_DATA, "glob", "act", "proc"), ("init",)),
    "pbes": ("a PBES", (*_DATA, "glob"), ("pbes", "init")),
    "pres": ("a PRES", (*_DATA, "glob"), ("pres", "init")),
    "formula": ("a formula file", (*_DATA, "act"), ("form",)),
}
_SYSTEM_ORDER = {"glob": 1, "pbes": 2, "pres": 2, "init": 3}


def detect_kind(tree: Node) -> str:
    keywords = {section.text for section in tree.children}
    for kind in ("pbes", "pres"):
        if kind in keywords:
            return kind
    return "data" if keywords and keywords.issubset(_DATA) else "process"


def check_structure(tree: Node, kind: str, source: Source) -> list[Diagnostic]:
    name, repeatable, single = _KINDS[kind]
    sections = tree.children
    if not sections:
        return [] if kind == "data" else [diagnose("empty-input", source, None)]
    errors = []
    seen: set[str] = set()
    stage = 0
    for section, following in zip(sections, [*sections[1:], tree]):
        keyword = section.text
        place = (section.start, section.start + len(keyword))
        if keyword == "form" and kind != "formula":
            return [diagnose("formula-as-specification", source, place)]
        if keyword not in repeatable and keyword not in single:
            errors.append(diagnose("misplaced-section", source, place, section=keyword, kind=name))
        elif keyword in seen and (keyword in single or (keyword == "glob" and kind != "process")):
            errors.append(diagnose("repeated-section", source, place, section=keyword, kind=name))
        elif keyword == "var" and following.text != "eqn":
            errors.append(diagnose("variables-without-equations", source, place))
        elif kind in ("pbes", "pres"):
            if _SYSTEM_ORDER.get(keyword, 0) < stage:
                errors.append(diagnose("section-order", source, place, section=keyword, kind=name, equations=kind))
            elif keyword == "init" and section.children[0].kind != "instance":
                errors.append(diagnose("initial-formula", source, section.children[0].span, kind=name))
            stage = max(stage, _SYSTEM_ORDER.get(keyword, 0))
        seen.add(keyword)
    end = (tree.end - 1, tree.end)
    return errors or [diagnose("missing-section", source, end, section=s, kind=name) for s in single if s not in seen]
