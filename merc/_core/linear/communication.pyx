"""Applies `comm` to steps, and joins only those that communicate.

Trying every set of steps would take exponential time. So the search starts from one step, and follows each of its
actions to partners in the same step or in others, whose own actions are then followed in turn. The steps that it has
joined so far are a *link*. With `a|b -> c`,

    x > 0 -> a(x)   and   sum y . b(y)|d   give the link   sum y . x > 0 && x == y -> c(x)|d

An action in a rule either fires, with partners that have equal data, or stays *unfired*. The second is tried only if
the operators further out let its name through. The action is then remembered, since a step with all of a left side
unfired must have unequal data, and that can first show when steps are joined later on.
"""

cimport cython

from merc._core.alphabets.names cimport ActionNames, Multiset
from merc._core.base.guard cimport descend, poll, stack_floor
from merc._core.linear.algebra cimport StepAlgebra
from merc._core.linear.steps cimport FEW_NEEDED, CommRule, Step, Term, able_to_lead, distinct
from merc._core.terms.pool cimport FALSE, NO_TERM, TRUE, VALUE, Pool, head_of

cdef enum:
    ATTEMPTS_PER_LINK = 16  # of the budget; the search may try this many more than it keeps
    POLL_INTERVAL = 4096  # attempts
    NO_POSITION = -1
    PATTERN_BITS = 64

ctypedef unsigned long long Pattern  # a set of positions in an action's data, as bits


class TooManyLinks(Exception):
    """A product has outgrown its budget."""


@cython.final
@cython.no_gc
cdef class Occurrence:
    """An action in one of the steps."""

    cdef Py_ssize_t step
    cdef Py_ssize_t position
    cdef Term action


@cython.final
cdef class Role:
    """What the rules mean for one action symbol, and where it occurs."""

    cdef Multiset name
    cdef CommRule rule  # or None; the other fields are for a symbol that has one
    cdef tuple partners  # the symbols that it fires with, in order of name
    cdef list occurrences  # in order of step
    cdef dict by_pattern  # lists of occurrences, by the positions at which their data are values
    cdef dict indexes  # by such a pattern and a part of it: its occurrences, by their values at that part


@cython.final
@cython.freelist(32)
@cython.no_gc
cdef class Link:
    cdef tuple steps
    cdef object mask
    cdef tuple pending  # actions that have yet to fire or stay
    cdef tuple settled
    cdef Multiset names  # of the settled actions, and of the result whose partners are being sought
    cdef tuple conjuncts
    cdef tuple unfired

    cdef Link copy(self):
        cdef Link link = Link.__new__(Link)
        link.steps, link.mask, link.pending, link.settled = self.steps, self.mask, self.pending, self.settled
        link.names, link.conjuncts, link.unfired = self.names, self.conjuncts, self.unfired
        return link


cdef Link empty_link():
    cdef Link link = Link.__new__(Link)
    link.steps = link.pending = link.settled = link.conjuncts = link.unfired = ()
    link.mask = 0
    return link


cdef inline tuple without(tuple items, Py_ssize_t position):
    return items[:position] + items[position + 1:]


cdef tuple selected(tuple data, Pattern pattern):
    cdef Py_ssize_t position
    return tuple([data[position] for position in range(min(len(data), PATTERN_BITS)) if pattern >> position & 1])


def communicate(StepAlgebra algebra, rules, list steps, demand, Py_ssize_t budget):
    """The steps under `comm`. `demand` says for a multiset of names whether it can be part of one that gets out."""
    return Search(algebra, rules, steps, demand, budget).run()


@cython.final
cdef class Search:
    cdef StepAlgebra algebra
    cdef Pool pool
    cdef ActionNames names
    cdef list steps
    cdef object demand
    cdef dict rules  # by each name on the left
    cdef dict roles  # by action symbol
    cdef list links  # those that have nothing pending
    cdef Py_ssize_t seed  # the step that the search started from; only later ones are joined to it
    cdef Py_ssize_t budget
    cdef Py_ssize_t attempts
    cdef char* floor

    def __init__(self, StepAlgebra algebra, rules, list steps, demand, Py_ssize_t budget):
        self.algebra, self.pool, self.names = algebra, algebra.pool, algebra.names
        self.steps, self.demand, self.budget = steps, demand, budget
        self.rules, self.roles, self.links = {}, {}, []
        self.floor = stack_floor()
        for left, result in rules:
            self.rules.update(dict.fromkeys(left, CommRule(left, result)))
        for number in range(len(steps)):
            self.index(number)

    cdef Role role(self, Term action):
        cdef Term symbol = head_of(self.pool, action)
        cdef Role role = self.roles.get(symbol)
        if role is not None:
            return role
        name = self.pool.name(symbol)
        role = self.roles[symbol] = Role.__new__(Role)
        role.name, role.rule = self.names.of_name(name), self.rules.get(name)
        if role.rule is not None:
            partners = sorted(role.rule.left)
            partners.remove(name)
            role.partners = tuple([self.pool.symbol(partner, self.pool.nodes[symbol].sort) for partner in partners])
            role.occurrences, role.by_pattern, role.indexes = [], {}, {}
        return role

    cdef int index(self, Py_ssize_t number) except -1:
        cdef Occurrence occurrence
        cdef Role role
        cdef Py_ssize_t position
        for position, action in enumerate((<Step>self.steps[number]).actions):
            role = self.role(action)
            if role.rule is None:
                continue
            occurrence = Occurrence.__new__(Occurrence)
            occurrence.step, occurrence.position, occurrence.action = number, position, action
            role.occurrences.append(occurrence)
            role.by_pattern.setdefault(self.pattern_of(self.pool.arguments(action)), []).append(occurrence)
        return 0

    cdef Pattern pattern_of(self, tuple data) except? 0:
        cdef Pattern pattern = 0
        cdef Py_ssize_t position
        for position in range(min(len(data), PATTERN_BITS)):
            if self.pool.nodes[<Term>data[position]].flags & VALUE:
                pattern |= <Pattern>1 << position
        return pattern

    cdef list run(self):
        """Each link is found once, from the step in it with the lowest number."""
        cdef list untouched = [], built = []
        cdef Step step
        cdef Link link
        for number, step in enumerate(self.steps):
            self.seed = number
            if not self.has_rule(step):
                untouched.append(step)
                continue
            link = self.joined(empty_link(), step, NO_POSITION)
            if link is not None:
                self.settle(link)
        for link in self.links:
            step = self.built(link)
            if step is not None:
                built.append(step)
                if len(built) % POLL_INTERVAL == 0:
                    poll()
        return untouched + distinct(built)

    cdef bint has_rule(self, Step step) except -1:
        for action in step.actions:
            if self.role(action).rule is not None:
                return True
        return False

    cdef Step built(self, Link link):
        cdef Step step = self.algebra.joined(link.steps)
        step.actions = link.settled
        step.conjuncts += link.conjuncts
        step.unfired += link.unfired
        return self.algebra.simplified(step) if link.conjuncts or step.time != NO_TERM or step.unfired else step

    cdef int attempt(self) except -1:
        descend(self.floor)
        self.attempts += 1
        if len(self.links) > self.budget or self.attempts // ATTEMPTS_PER_LINK > self.budget:
            raise TooManyLinks
        return poll() if self.attempts % POLL_INTERVAL == 0 else 0

    cdef bint add_name(self, Link link, Multiset name) except -1:
        """Whether the link can still get out afterwards."""
        link.names = self.names.multisets.merge(link.names, name)
        return self.demand[link.names]

    cdef Link joined(self, Link link, Step step, Py_ssize_t consumed):
        """The link with one more step, of which one action has fired. None if it cannot get out."""
        cdef Role role
        cdef Py_ssize_t position
        link = link.copy()
        for position, action in enumerate(step.actions):
            if position == consumed:
                continue
            role = self.role(action)
            if role.rule is not None:
                link.pending += (action,)
            elif self.add_name(link, role.name):
                link.settled += (action,)
            else:
                return None
        link.steps += (step,)
        link.mask = link.mask | step.mask
        return link

    cdef int settle(self, Link link) except -1:
        """Let the first pending action fire, and let it stay."""
        self.attempt()
        if not link.pending:
            self.links.append(link)
            return 0
        cdef Role role = self.role(link.pending[0])
        cdef tuple data = self.pool.arguments(link.pending[0])
        # Partners that are certain to match are as good as any others, so then there is no choice to make.
        cdef tuple rest = self.without_partners(link.pending[1:], role.partners, data)
        cdef Link firing = link.copy()
        if self.all_occur(role.partners) and self.add_name(firing, self.names.of_name(role.rule.result)):
            firing.pending = link.pending[1:] if rest is None else rest
            self.seek(firing, role.rule, role.partners if rest is None else (), data, self.seed)
        if rest is None:
            self.leave_unfired(link, role)
        return 0

    cdef bint all_occur(self, tuple symbols) except -1:
        """Whether each is in the seed or in a later step."""
        cdef list occurrences
        for symbol in symbols:
            occurrences = self.role(symbol).occurrences
            if not occurrences or (<Occurrence>occurrences[len(occurrences) - 1]).step < self.seed:
                return False
        return True

    cdef tuple without_partners(self, tuple pending, tuple symbols, tuple data):
        """None unless each symbol is pending with just these data."""
        if len(pending) < len(symbols):
            return None
        for symbol in symbols:
            partner = self.pool.apply(symbol, data)
            if partner not in pending:
                return None
            pending = without(pending, pending.index(partner))
        return pending

    cdef int leave_unfired(self, Link link, Role role) except -1:
        """The first pending action stays, and so do its copies: those that fire have done so before."""
        action = link.pending[0]
        link = link.copy()
        for _ in range(link.pending.count(action)):
            if not self.add_name(link, role.name):
                return 0
            link.conjuncts += self.algebra.cannot_fire(role.rule, action, link.unfired)
            if FALSE in link.conjuncts:
                return 0
            if self.all_get_out(role.rule.left):
                link.unfired += ((role.rule, action),)
            link.settled += (action,)
        link.pending = tuple([other for other in link.pending if other != action])
        return self.settle(link)

    cdef bint all_get_out(self, tuple names) except -1:
        for name in names:
            if not self.demand[self.names.of_name(name)]:
                return False
        return True

    cdef int seek(self, Link link, CommRule rule, tuple wanted, tuple data, Py_ssize_t after) except -1:
        """Find a partner for each symbol in `wanted`. Steps for a repeated one are taken in order, from `after`."""
        cdef Link longer
        cdef Occurrence occurrence
        cdef Step step
        cdef Py_ssize_t position
        if not wanted:
            link = link.copy()
            link.settled += (self.algebra.action(rule.result, data),)
            return self.settle(link)
        self.attempt()
        cdef Term symbol = wanted[0]
        cdef tuple rest = wanted[1:]
        cdef bint repeats = len(rest) > 0 and rest[0] == symbol
        for position, action in enumerate(link.pending):
            if head_of(self.pool, action) == symbol and link.pending.index(action) == position:
                longer = link.copy()
                longer.pending = without(link.pending, position)
                self.equate(longer, rule, rest, data, action, after if repeats else self.seed)
        cdef list candidates = self.candidates(self.role(symbol), data)
        if repeats:
            candidates = self.promising(candidates, link, symbol, wanted.count(symbol), after)
        for occurrence in candidates:
            step = self.steps[occurrence.step]
            if occurrence.step <= after or step.mask & link.mask:
                continue
            longer = self.joined(link, step, occurrence.position)
            if longer is not None:
                action = step.actions[occurrence.position]
                self.equate(longer, rule, rest, data, action, occurrence.step if repeats else self.seed)
        return 0

    cdef list promising(self, list candidates, Link link, Term symbol, Py_ssize_t needed, Py_ssize_t after):
        """Those that leave enough later steps to supply the rest."""
        cdef Occurrence occurrence
        cdef Step step
        cdef dict supplies = {}
        needed -= len([action for action in link.pending if head_of(self.pool, action) == symbol])
        if needed <= FEW_NEEDED:
            return candidates
        for number in sorted([occurrence.step for occurrence in candidates if occurrence.step > after]):
            step = self.steps[number]
            if not step.mask & link.mask:
                supplies[step] = supplies.get(step, 0) + 1
        cdef set leaders = able_to_lead(supplies, needed)
        return [occurrence for occurrence in candidates if self.steps[occurrence.step] in leaders]

    cdef list candidates(self, Role role, tuple data):
        """The occurrences that have no other value than `data` where both have one."""
        cdef Pattern pattern, own = self.pattern_of(data)
        cdef Occurrence occurrence
        cdef list found = []
        cdef dict index
        if own == 0:
            return role.occurrences
        for pattern, occurrences in role.by_pattern.items():
            index = role.indexes.get((pattern, pattern & own))
            if index is None:
                index = role.indexes[pattern, pattern & own] = {}
                for occurrence in occurrences:
                    values = selected(self.pool.arguments(occurrence.action), pattern & own)
                    index.setdefault(values, []).append(occurrence)
            found += index.get(selected(data, pattern & own), ())
        return found

    cdef int equate(self, Link link, CommRule rule, tuple wanted, tuple data, Term partner, Py_ssize_t after) except -1:
        """Add to `link` that the partner has these data, and go on with the simpler of each two equal terms."""
        cdef Term a, b, equality
        cdef list common = []
        for a, b in zip(data, self.pool.arguments(partner)):
            equality = TRUE if a == b else self.algebra.simplifier.simplify(self.algebra.equal(a, b))
            if equality == FALSE:
                return 0
            if equality != TRUE:
                link.conjuncts += (equality,)
            common.append(b if self.is_simpler(b, a) else a)
        return self.seek(link, rule, wanted, tuple(common), after)

    cdef bint is_simpler(self, Term a, Term b) noexcept:
        if self.pool.nodes[a].flags & VALUE:
            return True
        return self.pool.nodes[a].size < self.pool.nodes[b].size and not self.pool.nodes[b].flags & VALUE
