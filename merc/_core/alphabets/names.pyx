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
