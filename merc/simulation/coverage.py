"""Which actions of the source a search never did.

Every step of a linear process keeps the routes of the source's actions that it stands for. A site has fired if the
turns that lead to it are on the route of a step that fired. Equal text in equal surroundings shares its steps, and so
do clustered summands, so a site may be taken to have fired when its twin did. It is never the other way round.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import NamedTuple

from merc._core.terms.pool import NO_TERM
from merc.model import forms
from merc.model.linear import Linear, Turn
from merc.simulation.records import Place
from merc.simulation.sites import Site, Sites


class NeverFired(NamedTuple):
    actions: list[str]  # the names that the processes use, but never did
    summands: list[Place]  # the actions that were never done, though what comes before them was
    behind: list[Place]  # those that were never done since they come after one of these


class Coverage:
    """Steps are given by their positions in `linear.steps`."""

    def __init__(self, linear: Linear) -> None:
        if linear.recipe is None or not linear.has_routes:
            raise ValueError("this linear process was not made for exploring a specification")
        self.linear = linear
        self.pool = linear.pool
        self.sites = Sites(linear.recipe)
        self._all = self._reached(self.sites.roots, lambda site, position: True)

    def places(self, step: int) -> list[Place]:
        """The actions of the source that a step stands for."""
        turns = self._turns([step])
        sequences = [site for site in self._all if self.pool.tag(site.term) == forms.SEQUENCE]
        bodies = [site for site in self._all if site.parent is None]
        starts = [*self.sites.roots, *bodies, *(self.sites.parts(sequence)[1] for sequence in sequences)]
        return self._places(self._done(starts, turns))

    def never_fired(self, fired: Iterable[int]) -> NeverFired:
        done = self._done(self.sites.roots, self._turns(fired))
        others = [site for site in self._all if self.sites.is_action(site) and site not in done]
        if not others:
            return NeverFired([], [], [])
        offered = self._reached(self.sites.roots, lambda site, position: self._comes_up(site, position, done))
        return NeverFired(
            sorted(self._names(others) - self._names(done)),
            self._places(site for site in others if site in offered),
            self._places(site for site in others if site not in offered),
        )

    def _turns(self, steps: Iterable[int]) -> set[Turn]:
        routes = (route for step in steps for route in self.linear.steps[step].routes)
        return {turn for route in routes if self.pool.tag(route[-1][0]) != forms.DIST for turn in route}

    def _done(self, starts: list[Site], turns: set[Turn]) -> set[Site]:
        reached = self._reached(starts, lambda site, position: self._goes_on(site, position, turns))
        return {site for site in reached if self.sites.is_action(site) and (site.term, 0) in turns}

    def _goes_on(self, site: Site, position: int, turns: set[Turn]) -> bool:
        """Whether the search can have come from a site to its part."""
        tag = self.pool.tag(site.term)
        if tag == forms.CHOICE:
            return (site.term, position) in turns
        if tag == forms.SEQUENCE and self.sites.is_action(first := self.sites.parts(site)[0]):
            return (site.term, 0) in turns and (first.term, 0) in turns
        return True

    def _comes_up(self, site: Site, position: int, done: set[Site]) -> bool:
        """Whether a part comes after no action that was never done."""
        if self.pool.tag(site.term) != forms.SEQUENCE or position == 0:
            return True
        first = self.sites.parts(site)[0]
        return first in done or not self.sites.is_action(first)

    def _reached(self, starts: list[Site], is_open: Callable[[Site, int], bool]) -> dict[Site, None]:
        sites = self.sites
        found = dict.fromkeys(starts)
        pending = list(found)
        for site in pending:
            if (process := sites.model.callee(site.term)) != NO_TERM:
                following = [sites.body(process)]
            else:
                parts = [] if sites.is_action(site) else sites.parts(site)
                following = [part for position, part in enumerate(parts) if is_open(site, position)]
            pending += [part for part in following if part not in found]
            found.update(dict.fromkeys(following))
        return found

    def _names(self, sites: Iterable[Site]) -> set[str]:
        return {self.pool.name(action) for site in sites for action in self.sites.actions(site)}

    def _places(self, sites: Iterable[Site]) -> list[Place]:
        return sorted(map(self.sites.place, sites))
