"""The stages of linearisation, in order.

1. `network.py` finds the components, and `components.py` gives each its steps.
2. `composition.py` applies the operators, and `timing.py` makes the components wait for each other.
3. `reduction.py` removes what cannot matter.
4. For an LPS, the unions are written out and like steps are clustered. An explorer needs neither.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from functools import cache, cached_property, partial
from itertools import product
from typing import TYPE_CHECKING

from merc._core import TermId
from merc._core.linear.clustering import cluster
from merc._core.linear.dataflow import has_huge_term
from merc._core.terms.pool import NO_TERM
from merc.diagnostics.source import Span
from merc.linear.calls import Calls
from merc.linear.components import Component, Components
from merc.linear.composition import Composer
from merc.linear.context import Context, Options
from merc.linear.first_steps import FirstSteps
from merc.linear.network import Structure, without_inert_operators
from merc.linear.reduction import reduce
from merc.linear.termination import could_be_mistaken, declared_termination, new_termination
from merc.model import forms
from merc.model.linear import Linear, Recipe, Start, Step
from merc.model.network import Operated, Tree
from merc.model.processes import Processes
from merc.support.limits import MAX_ALPHABET
from merc.syntax.names import numbered

if TYPE_CHECKING:
    from merc.linear.witnesses import Witnesses

# How many summands with the same actions become one. Fewer are easier to read apart, and so is a generated table.
CLUSTERED = range(7, 257)
# Whether an operator does nothing is only worth finding out if that is faster than applying it.
SMALL_ALPHABET = 64
# Declarations in all components. Past this, only the first has those that it does not use.
MAX_REPEATED_ACTIONS = 20_000
FEW_STEPS = 16  # an LPS with more is not dominated by a few functions, and unrolling would make it too large
_FEATURES = {"time": forms.AT, "probability": forms.DIST}


class Lineariser:
    """Finds the components and the operators over them, and composes them. It serves for one result."""

    def __init__(
        self,
        model: Processes,
        options: Options,
        terminate: str | None = None,
        witnesses: Callable[[Context], Witnesses] | None = None,
    ) -> None:
        """`terminate` names an action that already stands for successful termination."""
        self.context = context = Context(model, options)
        context.witnesses = witnesses(context) if witnesses else None
        context.keeps_routes = bool(witnesses)
        self.recipe = Recipe(model, options, terminate)
        pool = model.pool
        calls = Calls(context)
        self.uses = {
            feature: calls.reaches(calls.initial, tag, calls.leading_to(tag)) for feature, tag in _FEATURES.items()
        }
        self.is_timed = self.uses["time"] if options.timed is None else options.timed
        self.terminate = terminate or declared_termination(model) or new_termination(model, context.taken)
        context.taken.add(self.terminate)
        if could_be_mistaken(model):
            context.action(self.terminate, ())
        self.name = context.fresh("P")
        global_names = {
            own: pool.variable(context.fresh(pool.name(g)), pool.sort(g)) for own, g in calls.globals.items()
        }
        self.globals = list(global_names.values())
        self._global_names = global_names
        self._calls = calls

    @property
    def components(self) -> list[Component]:
        return self._parts[1]

    @cached_property
    def _parts(self) -> tuple[Tree, list[Component]]:
        context = self.context
        structure = Structure(context, self._calls)
        frames = FirstSteps(context, self._calls, self.is_timed)
        builder = Components(frames, self._global_names)
        tree, components = structure.tree, []
        for leaf, name in zip(structure.leaves, _distinct_names([leaf.name for leaf in structure.leaves])):
            suffix = f"_{name}" if len(structure.leaves) > 1 else ""
            components.append(builder.build(frames.pushes(leaf.term, leaf.environment), name, suffix))
        if self.recipe.terminate:
            for component in components:
                _recognise_termination(context, component, self.terminate)
        return tree, components

    @cached_property
    def tree(self) -> Tree:
        """The network, for storing: without any operator that is known to do nothing."""
        return self._simplified_tree(MAX_ALPHABET)

    @cached_property
    def _tree(self) -> Tree:
        """The network, for composing."""
        return self._simplified_tree(SMALL_ALPHABET)

    def _simplified_tree(self, limit: int) -> Tree:
        tree, components = self._parts
        if isinstance(tree, int) or not self.context.options.drop_inert_operators:
            return tree
        labels = self.context.labels
        labels.limit = limit
        summaries = [labels.summary({labels.of_actions(step.actions) for step in c.steps}) for c in components]
        return without_inert_operators(tree, labels, summaries)[0]

    def first_use(self, feature: str) -> Span | None:
        return self.context.model.first_place(_FEATURES[feature])

    def linear(self) -> Linear:
        context = self.context
        composer = Composer(context)
        start, steps, ends = self._composed(composer)
        deadlocks: list[Step] = []
        if self.is_timed:
            from merc.linear.timing import constrain

            steps, deadlocks = constrain(context, self.components, composer.unions(steps, self._place()) + ends)
            start, (steps, deadlocks) = reduce(context, start, steps, deadlocks)
        elif isinstance(self._tree, int):
            steps = composer.unions(steps, self._place()) + ends
        else:
            start, (steps, ends) = reduce(context, start, steps, ends)
            steps = composer.unions(steps, self._place()) + ends
        steps = cluster(context, steps, CLUSTERED)
        if context.data.equations and len(steps) <= FEW_STEPS and not context.keeps_routes:  # merc's explorer compiles
            from merc.linear.inlining import with_loops_unrolled

            steps = with_loops_unrolled(context, steps)
        return self._linear(start, steps, deadlocks, self.name)

    def network(self) -> Linear:
        """The steps with their masks, for an explorer that forms the unions in each state."""
        self.context.keeps_routes = True  # a search can then tell what never fired
        if self.is_timed or any(self.uses.values()):
            return self.linear()
        composer = Composer(self.context, clusters=False)
        start, steps, ends = self._composed(composer)
        if not isinstance(self._tree, int):
            start, (steps, ends) = reduce(self.context, start, steps, ends)
        steps = composer.for_exploring(steps, self._place()) + ends
        return self._linear(start, steps, [], self.name)._replace(has_unions=True)

    def separate(self) -> list[Linear]:
        """Each component alone. One that can terminate does so by the termination action."""
        names = [self.context.fresh(component.name) for component in self.components]
        parts = [(c.start, c.steps + self._terminations([c])) for c in self.components]
        linears = [
            self._linear(start, steps, [], name)._replace(recipe=self.recipe._replace(component=number))
            for number, ((start, steps), name) in enumerate(zip(parts, names))
        ]
        if len(linears) * len(self.context.actions) > MAX_REPEATED_ACTIONS:
            linears[1:] = map(_with_own_actions, linears[1:])
        return linears

    def _composed(self, composer: Composer) -> tuple[Start, list[Step], list[Step]]:
        start = self.context.joined([component.start for component in self.components])
        steps = self.components[0].steps
        if not isinstance(self._tree, int):
            steps = composer.steps(self._tree, [component.steps for component in self.components])
        return start, steps, self._terminations(self.components)

    def _terminations(self, components: list[Component]) -> list[Step]:
        steps = [self.context.joined(ends) for ends in product(*(component.ends for component in components))]
        for step in steps:
            step.actions = (self.context.action(self.terminate, ()),)
        return steps

    def _place(self) -> TermId:
        tree: Tree = self._tree
        while isinstance(tree, Operated):
            tree = tree.operand
        return self.context.model.initial if isinstance(tree, int) else tree.term

    def _linear(self, start: Start, steps: list[Step], deadlocks: list[Step], name: str) -> Linear:
        context, model = self.context, self.context.model
        linear = Linear(
            context.data,
            list(context.actions),
            self.globals,
            start,
            steps,
            deadlocks,
            self.is_timed,
            model.source,
            model.locate,
            name,
            self.terminate,
            recipe=self.recipe,
            has_routes=context.keeps_routes,
        )
        if has_huge_term(context.pool, [start, *steps, *deadlocks]):
            for step in (start, *steps, *deadlocks):
                _name_repeated_parts(context, step)
        return linear


def _with_own_actions(linear: Linear) -> Linear:
    used = dict.fromkeys(linear.pool.head(action) for step in linear.steps for action in step.actions)
    return linear._replace(actions=list(used))


def _name_repeated_parts(context: Context, step: Step) -> None:
    from merc._core.linear.sharing import with_sharing  # few models have huge terms

    shared = partial(with_sharing, context.machine.rewriter, cache(partial(context.abbreviation, "part")))
    step.conjuncts, step.actions = tuple(map(shared, step.conjuncts)), tuple(map(shared, step.actions))
    step.updates = {parameter: shared(value) for parameter, value in step.updates.items()}
    step.time, step.density = [term if term == NO_TERM else shared(term) for term in (step.time, step.density)]


def _recognise_termination(context: Context, component: Component, name: str) -> None:
    ends = [step for step in component.steps if [context.pool.name(action) for action in step.actions] == [name]]
    component.steps[:] = [step for step in component.steps if step not in ends]
    component.ends.extend(ends)


def _distinct_names(names: list[str]) -> list[str]:
    """Copies of one process are numbered."""
    totals = Counter(names)
    seen: Counter[str] = Counter()
    distinct = []
    for name in names:
        seen[name] += 1
        distinct.append(name if totals[name] == 1 else numbered(name, seen[name]))
    return distinct
