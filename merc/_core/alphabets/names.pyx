from merc._core.sorts.lattice cimport ACTION
from merc._core.terms.pool cimport BINDER, head_of


cdef class ActionNames:
    def __init__(self, Pool pool):
        self.pool, self.multisets = pool, Multisets()
        self.names, self.numbers, self.singletons = [], {}, {}

    cpdef int number(self, str name) except -1:
        number = self.numbers.get(name)
        if number is None:
            number = self.numbers[name] = len(self.names)
            self.names.append(name)
        return number

    cdef Multiset of_name(self, str name) except -1:
        multiset = self.singletons.get(name)
        if multiset is None:
            multiset = self.singletons[name] = self.multisets.of([self.number(name)])
        return multiset

    cpdef Multiset of_names(self, object names) except -1:
        if len(names) == 1:
            return self.of_name(names[0])
        return self.multisets.of([self.number(name) for name in names])

    cpdef Multiset of_actions(self, object actions) except -1:
        return self.of_names([self.pool.name(action) for action in actions])

    def names_in(self, alphabet):
        """The numbers of the names in some multisets."""
        cdef set found = set()
        for multiset in alphabet:
            found.update(self.multisets.names(multiset))
        return frozenset(found)

    def sequential_part(self, int process, dict bodies, dict operands_of):
        """What a process does through calls and the operators in `operands_of`, which has a slice for each tag.

        Gives the multi-actions of single actions, and the terms with any other operator, at which the search stops.
        """
        cdef Pool pool = self.pool
        cdef set multi_actions = set(), seen = {process}
        cdef list pending = [process], others = []
        cdef tuple operands
        cdef int term
        while pending:
            term = pending.pop()
            operands = ()
            if pool.nodes[term].sort == ACTION:
                multi_actions.add(self.of_name(pool.name(term)))
            elif pool.nodes[term].kind < BINDER:
                operands = (bodies[head_of(pool, term)],) if head_of(pool, term) in bodies else ()
            elif pool.nodes[term].head in operands_of:
                operands = pool.arguments(term)[operands_of[pool.nodes[term].head]]
            else:
                others.append(term)
            for operand in operands:
                if operand not in seen:
                    seen.add(operand)
                    pending.append(operand)
        return multi_actions, others
