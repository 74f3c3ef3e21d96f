cimport cython

from merc._core.sorts.constraints cimport BROKEN, KNOWN
from merc._core.sorts.lattice cimport NO_SORT
from merc._core.terms.pool cimport NO_TERM


@cython.final
@cython.no_gc
cdef class Declared:
    def __cinit__(self, str role, Node name, source, tuple domain=(), Node result=None, Node scope=None):
        self.role, self.name, self.source = role, name, source
        self.domain, self.result, self.scope = domain, result, scope


@cython.final
@cython.no_gc
cdef class Local:
    def __cinit__(self, int operation, int payload, int detail, Declared declared):
        self.operation, self.payload, self.detail, self.declared = <Operation>operation, payload, detail, declared

    @property
    def variable(self):
        """Not for a variable of `whr`, whose payload is the constraint that defines it."""
        return self.payload


cdef class Scopes:
    """The signature resolves sorts, and the report is told of faults; both are in merc/check."""

    def __init__(self, Pool pool, signature, report, reserved):
        self.pool, self.solver, self.signature, self.report = pool, Solver(pool), signature, report
        self.functions, self.reserved = signature.data.functions, reserved
        self.scope, self.variables, self.hiding = {}, [], []

    cpdef list declare(self, object declarations, Node scope, str role="variable"):
        cdef list locals_ = []
        cdef Node name
        cdef int sort, variable
        for declaration in declarations:
            names, sort_node = declaration.children
            sort, source = self.signature.sort(sort_node), self.report.source
            for name in names.children:
                declared = Declared(role, name, source, (), sort_node, scope)
                variable = NO_TERM if sort == NO_SORT else self.pool.variable(name.text, sort)
                locals_.append(Local(BROKEN if sort == NO_SORT else KNOWN, variable, len(self.variables), declared))
                self.variables.append(declared)
        return locals_

    cpdef list enter(self, list locals_, bint mentions=True):
        cdef list shadowed = []
        cdef dict seen = {}
        cdef Local local
        cdef Node name
        for local in locals_:
            name = local.declared.name
            if mentions:
                self.solver.append(local.operation, local.payload, 0, local.detail)
                self.solver.origins.append_node(name)
            if name.text in seen:
                self.report.duplicate("duplicate-variable", name, seen[name.text])
                local = Local(BROKEN, local.payload, local.detail, local.declared)
            elif name.text in self.functions:
                self.hiding.append(local.declared)
            elif name.text in self.reserved:
                self.report.error("builtin-name", name, name=name.text, role="variable")
            seen[name.text] = local.declared
            shadowed.append((name.text, self.scope.get(name.text)))
            self.scope[name.text] = local
        return shadowed

    cpdef leave(self, list shadowed):
        for name, outer in reversed(shadowed):
            if outer is None:
                del self.scope[name]
            else:
                self.scope[name] = outer
