"""Which actions of the source a search never did.

Every step of a linear process keeps the routes of the source's actions that it stands for. A site has fired if the
turns that lead to it are on the route of a step that fired. Equal text in equal surroundings shares its steps, and so
do clustered summands, so a site may be taken to have fired when its twin did. It is never the other way round.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from merc._core.terms.pool import NO_TERM
from merc.model import forms
from merc.model.linear import Linear, Turn
from merc.simulation.sites import Site, Sites

if TYPE_CHECKING:
    from merc.simulation.records import Place


class NeverFired:
    """No NamedTuple, since making one of those would add to the start-up of every `merc explore`."""

    def __init__(self, actions: list[str], summands: list[Place], behind: list[Place]) -> None:
        self.actions = actions  # the names that the processes use but never did, and the results that need those
        self.summands = summands  # the actions that were never done, though what comes before them was
        self.behind = behind  # those that were never done since they come after one of these

    def json(self) -> dict[str, object]:
        summands, behind = ([place.json() for place in places] for places in (self.summands, self.behind))
        return {"actions": self.actions, "summands": summands, "behind": behind}


class Coverage:
    """Steps are given by their positions in `linear.steps`."""

    def __init__(self, linear: Linear) -> None:
        if linear.recipe is None or not linear.has_routes:
            raise ValueError("this linear process was not made for exploring a specification")
        self.linear = linear
        self.pool = linear.pool
        self.sites = Sites(linear.recipe)
        self._following: dict[Site, list[Site]] = {}  # for every site: its parts, or the body that it calls
        self._actions: dict[Site, None] = {}
        self._choices: set[Site] = set()
        self._sequences: dict[Site, None] = {}
        self._survey()

    def _survey(self) -> None:
        sites = self.sites
        pending = list(sites.roots)
        for site in pending:
            if site in self._following:
                continue
            tag = self.pool.tag(site.term)
            if tag == forms.CHOICE:
                self._choices.add(site)
                following = sites.parts(site)
            elif tag == forms.SEQUENCE:
                self._sequences[site] = None
                following = sites.parts(site)
            elif sites.is_action(site):
                self._actions[site] = None
                following = []
            elif (process := sites.model.callee(site.term)) != NO_TERM:
                following = [sites.body(process)]
            else:
                following = sites.parts(site)
            self._following[site] = following
            pending += following

    def places(self, step: int) -> list[Place]:
        """The actions of the source that a step stands for."""
        turns = self._turns([step])
        bodies = [site for site in self._following if site.parent is None]
        starts = [*self.sites.roots, *bodies, *(self._following[sequence][1] for sequence in self._sequences)]
        return self._places(self._done(starts, turns))

    def never_fired(self, fired: Iterable[int]) -> NeverFired:
        done = self._done(self.sites.roots, self._turns(fired))
        others = [site for site in self._actions if site not in done]
        if not others:
            return NeverFired([], [], [])
        offered = self._reached(self.sites.roots, lambda site: self._coming_up(site, done))
        return NeverFired(
            sorted(self._with_results(self._names(self._actions)) - self._with_results(self._names(done))),
            self._places(site for site in others if site in offered),
            self._places(site for site in others if site not in offered),
        )

    def _turns(self, steps: Iterable[int]) -> set[Turn]:
        routes = {route for step in steps for route in self.linear.steps[step].routes}
        return {turn for route in routes if self.pool.tag(route[-1][0]) != forms.DIST for turn in route}

    def _done(self, starts: list[Site], turns: set[Turn]) -> set[Site]:
        reached = self._reached(starts, lambda site: self._taken(site, turns))
        return {site for site in self._actions if site in reached and (site.term, 0) in turns}

    def _taken(self, site: Site, turns: set[Turn]) -> list[Site]:
        """The parts to which the search can have come from a site."""
        parts = self._following[site]
        if site in self._choices:
            return [part for position, part in enumerate(parts) if (site.term, position) in turns]
        if site in self._sequences and parts[0] in self._actions:
            return parts if (site.term, 0) in turns and (parts[0].term, 0) in turns else []
        return parts

    def _coming_up(self, site: Site, done: set[Site]) -> list[Site]:
        """The parts that come after no action that was never done."""
        parts = self._following[site]
        is_stuck = site in self._sequences and parts[0] in self._actions and parts[0] not in done
        return parts[:1] if is_stuck else parts

    def _reached(self, starts: list[Site], onward: Callable[[Site], list[Site]]) -> set[Site]:
        found: set[Site] = set()
        pending = list(starts)
        for site in pending:
            if site not in found:
                found.add(site)
                pending += onward(site)
        return found

    def _names(self, sites: Iterable[Site]) -> set[str]:
        return {self.pool.name(action) for site in sites for action in self.sites.actions(site)}

    def _with_results(self, names: set[str]) -> set[str]:
        """And all that `comm` and `rename` could make of them."""
        rules = [item for operator in self.sites.model.operators for item in operator.items if item[1]]
        while new := {result for left, result in rules if result not in names and names.issuperset(left)}:
            names = names | new
        return names

    def _places(self, sites: Iterable[Site]) -> list[Place]:
        return sorted(map(self.sites.place, sites))
