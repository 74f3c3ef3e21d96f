"""Process expressions with their places in the source.

Terms are shared, so the two `a . P` in `b . a . P + c . a . P` are one term, and one control point of the LPS. A *site*
is one occurrence. Sites are made when they are first visited, and the text is parsed only once a place is asked for.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from merc._core import TermId
from merc._core.sorts.lattice import ACTION
from merc._core.terms.pool import NO_TERM
from merc.diagnostics.source import Span
from merc.linear.calls import Calls
from merc.linear.context import Context
from merc.linear.frames import Frames
from merc.linear.network import Leaf, Structure
from merc.model import forms
from merc.model.linear import Recipe
from merc.syntax.parser import parse
from merc.syntax.tree import Node

if TYPE_CHECKING:
    from merc.simulation.records import Place

INITIAL = "init"  # stands for a process name in the initial process


class Site:
    """Operand `position` of `parent`; or the whole of an equation's right side, or of the initial process."""

    __slots__ = ("equation", "is_tail", "node", "parent", "parts", "place", "position", "scope", "term")

    def __init__(
        self, term: TermId, equation: TermId, scope: tuple[TermId, ...], parent: Site | None = None, position: int = 0
    ):
        self.term = term
        self.equation = equation  # the process in whose equation it stands, or NO_TERM
        self.scope = scope  # the parameters and bound variables that can be named here
        self.parent = parent
        self.position = position
        self.is_tail = False  # it goes on to the end of its parent, which is a sequence
        self.parts: list[Site] | None = None
        self.node: Node | None = None
        self.place: Place | None = None


class Sites:
    def __init__(self, recipe: Recipe) -> None:
        self.model = recipe.model
        self.pool = recipe.model.pool
        self.context = Context(recipe.model, recipe.options)
        self.calls = Calls(self.context)
        self._frames = Frames(self.context, self.calls, timed=False)
        self._bodies: dict[TermId, Site] = {}
        self._operands: dict[Site, Sequence[Node]] = {}
        leaves = Structure(self.context, self.calls).leaves
        self.leaves = leaves if recipe.component is None else [leaves[recipe.component]]
        self.roots = [self._root(leaf) for leaf in self.leaves]  # where each component starts

    def body(self, process: TermId) -> Site:
        if process not in self._bodies:
            self._bodies[process] = Site(
                self.calls.bodies[process], process, self.model.definitions[process].parameters
            )
        return self._bodies[process]

    def process_name(self, site: Site) -> str:
        return INITIAL if site.equation == NO_TERM else self.model.process_name(site.equation)

    def is_action(self, site: Site) -> bool:
        """Whether it is `tau`, an action, or actions joined by `|`."""
        pool, term = self.pool, site.term
        if pool.tag(term) == forms.SYNCHRONISATION:
            return all(pool.sort(operand) == ACTION for operand in pool.arguments(term))
        return pool.tag(term) == forms.TAU or pool.sort(term) == ACTION

    def actions(self, site: Site) -> tuple[TermId, ...]:
        """The actions of a site for which `is_action` holds."""
        return (site.term,) if self.pool.sort(site.term) == ACTION else self.pool.arguments(site.term)

    def parts(self, site: Site) -> list[Site]:
        """The operands that are processes. A sequence has two: its first operand, and the rest."""
        if site.parts is None:
            site.parts = self._make_parts(site)
        return site.parts

    def _make_parts(self, site: Site) -> list[Site]:
        pool, tag, operands = self.pool, self.pool.tag(site.term), self.pool.arguments(site.term)
        if tag < 0 or tag == forms.ASSIGNMENT_CALL:
            return []
        if tag == forms.SEQUENCE:
            return self._halves(site, len(operands))
        if tag in (forms.SUM, forms.DIST):
            body = operands[-1] if tag == forms.SUM else pool.argument(operands[-1], 1)
            scope = {pool.name(variable): variable for variable in (*site.scope, *operands[:-1])}
            return [Site(body, site.equation, tuple(scope.values()), site, -1)]
        positions = range(len(operands))
        if tag == forms.AT:
            positions = positions[:1]
        elif tag in (forms.CONDITION, forms.OPERATOR):
            positions = positions[1:]
        return [Site(operands[position], site.equation, site.scope, site, position) for position in positions]

    def _halves(self, sequence: Site, length: int) -> list[Site]:
        """Nest a sequence to the right, as the lineariser does."""
        whole = sequence
        for position in range(length - 1):
            first, rest = self._frames.split(whole.term)
            tail = Site(rest, sequence.equation, sequence.scope, sequence, position + 1)
            tail.is_tail = position + 2 < length
            whole.parts = [Site(first, sequence.equation, sequence.scope, sequence, position), tail]
            whole = tail
        return self.parts(sequence)

    def below(self, sites: Sequence[Site]) -> Iterator[Site]:
        """The sites and all their parts, in the order of the text."""
        pending = list(reversed(sites))
        while pending:
            site = pending.pop()
            yield site
            pending += reversed(self.parts(site))

    def _root(self, leaf: Leaf) -> Site:
        found = [] if self.calls.is_call(leaf.term) else self._in_networks[leaf.term]
        if not found:
            return Site(leaf.term, NO_TERM, tuple(leaf.environment))
        found.append(found.pop(0))  # equal components take their places in turn
        return found[-1]

    @cached_property
    def _in_networks(self) -> dict[TermId, list[Site]]:
        """By their terms, the sites at which a component can start."""
        networks = [self.body(process) for process in sorted(self.calls.leading_to(forms.PARALLEL))]
        found = defaultdict(list)
        for site in self.below([Site(self.calls.initial, NO_TERM, ()), *networks]):
            if site.parent is None or self.pool.tag(site.parent.term) != forms.SEQUENCE:
                found[site.term].append(site)
        return found

    def place(self, site: Site) -> Place:
        if site.place is None:
            from merc.simulation.records import Place  # a search in which everything fires starts sooner without it

            node = self.node(site)
            end = self.node(site.parent).end if site.parent and site.is_tail else node.end
            site.place = Place.of(self.model.source, Span(node.start, end))
        return site.place

    def node(self, site: Site) -> Node:
        """The syntax tree has the same shape as the term."""
        way_up = []
        while site.node is None and site.parent is not None:
            way_up.append(site)
            site = site.parent
        node = site.node or self._right_sides[site.equation]
        for part in reversed(way_up):
            if site not in self._operands:
                self._operands[site] = self._operand_nodes(site, node)
            node = part.node = self._operands[site][part.position]
            site = part
        return node

    def _operand_nodes(self, site: Site, node: Node) -> Sequence[Node]:
        """The text of a binary LPS has a long choice in bracketed groups, where its term has none."""
        nodes: Sequence[Node] = node.children
        count = len(self.pool.arguments(site.term)) if node.kind == "choice" else 0
        while len(nodes) < count and nodes[0].kind == "choice":
            nodes = [part for group in nodes for part in (group.children if group.kind == "choice" else [group])]
        return nodes

    @cached_property
    def _right_sides(self) -> dict[TermId, Node]:
        sections = parse(self.model.source).children
        equations = [equation for section in sections if section.text == "proc" for equation in section.children]
        found = {process: equation.children[-1] for process, equation in zip(self.model.definitions, equations)}
        found[NO_TERM] = next(section.children[0] for section in sections if section.text == "init")
        return found
