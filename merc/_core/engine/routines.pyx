cimport cython
from libc.stdlib cimport free

from merc._core.rewriting.arithmetic cimport EQUAL, INDEX, LENGTH, operation_of
from merc._core.rewriting.rewriter cimport Rewriter
from merc._core.sorts.lattice cimport BOOL, NAT
from merc._core.terms.pool cimport APPLICATION, BUILTIN, FORALL, NO_TERM, SYMBOL, TRUE, TUPLE

cdef enum:
    MAX_VARIANTS = 8192
    MAX_VARIANTS_OF_ONE = 1024


@cython.final
cdef class Recipe:
    pass


cdef class Routines:
    def __init__(self, Rewriter rewriter, int max_candidates):
        self.rewriter, self.theory, self.pool = rewriter, rewriter.theory, rewriter.pool
        self.max_candidates = max_candidates
        self.store = Store(rewriter.order)
        self.translator = Translator(self.store, rewriter.max_bits)
        self.recipes, self.field_positions = [], {}
        self.numbers, self.equations, self.folded, self.calling, self.variants = {}, {}, {}, {}, {}

    def __dealloc__(self):
        for routine in self.by_number:
            free(routine.code)
            free(routine.cases)

    @cython.final
    cdef Routine* add(self, Recipe recipe) except NULL:
        cdef Routine* routine
        self.table.resize(self.table.size() + 1)
        routine = &self.table.back()
        routine.number, routine.function = len(self.recipes), NO_TERM
        routine.arity = recipe.modes.count(EVALUATED) + recipe.modes.count(DELAYED)
        if self.pool.nodes[recipe.term].kind == SYMBOL and not self.pool.nodes[recipe.term].flags & BUILTIN:
            routine.function = recipe.term
            routine.is_memoised = routine.arity <= MEMO_ARGUMENTS and DELAYED not in recipe.modes
        self.recipes.append(recipe)
        self.lock.lock()
        try:
            self.by_number.push_back(routine)
        finally:
            self.lock.unlock()
        return routine

    @cython.final
    cdef Routine* for_term(self, Term term, tuple variables, tuple modes, bint is_hot) except NULL:
        cdef Recipe recipe
        key = term, variables, modes, is_hot
        if key not in self.numbers:
            recipe = Recipe()
            recipe.term, recipe.variables, recipe.modes, recipe.is_hot = key
            self.numbers[key] = self.add(recipe).number
        return self.by_number[self.numbers[key]]

    @cython.final
    cdef Routine* for_function(self, Term symbol, tuple modes, bint is_hot, bint is_curried=False) except NULL:
        cdef Recipe recipe
        key = symbol, is_curried, modes, is_hot
        if key not in self.numbers:
            recipe = Recipe()
            recipe.term, recipe.is_curried, recipe.modes, recipe.is_hot = key
            self.numbers[key] = self.add(recipe).number
        return self.by_number[self.numbers[key]]

    @cython.final
    cdef bint may_specialise(self, Term term, tuple modes) except -1:
        cdef set known = self.variants.setdefault(term, set())
        if modes not in known and len(known) < MAX_VARIANTS_OF_ONE and self.variant_count < MAX_VARIANTS:
            known.add(modes)
            self.variant_count += 1
        return modes in known

    @cython.final
    cdef list equations_of(self, Term symbol, int depth):
        cdef Pool pool = self.pool
        cdef Term left
        cdef list by_depth = self.equations.get(symbol)
        if by_depth is None:
            by_depth = [[], [], []]
            # A list's own equations would only walk to its end, and make for a puzzling message.
            is_final = operation_of(pool, symbol) in (INDEX, LENGTH) and not self.theory.own_equations(symbol)
            equations = [] if is_final else self.rewriter.normal_equations(symbol)
            for equation in equations:
                left = equation[1]
                if pool.nodes[left].kind != APPLICATION:
                    by_depth[0].append(equation)
                else:
                    by_depth[2 if pool.nodes[pool.nodes[left].head].kind == APPLICATION else 1].append(equation)
            if operation_of(pool, symbol) == EQUAL:
                by_depth[1] += extensionality(pool, symbol)
            if pool.nodes[symbol].flags & BUILTIN and pool.name(symbol) in ("@add", "@update"):
                by_depth[1].insert(0, tree_equation(pool, symbol))
            self.equations[symbol] = by_depth
        return by_depth[depth]


cdef tuple tree_equation(Pool pool, Term symbol):
    """Goes straight to a key in a tree (see trees.pxd), where the equations in spec/ would walk along the chain.

        n > 0 && @is_searchable(b, x) -> @add(x, n, b) = @put(b, (x, count(x, b) + n))
        @is_searchable(f, x) -> @update(f, x, v) = if(@same(@last_leaf(f)(x), v), @remove(f, x), @put(f, (x, v)))
    """
    sort = pool.sorts.result(pool.sort(symbol))
    variables = [pool.variable(f"x@{i}", part) for i, part in enumerate(pool.sorts.domain(pool.sort(symbol)))]
    if pool.name(symbol) == "@add":
        key, copies, tree = variables
        is_positive = pool.call("<", BOOL, pool.number(0, NAT), copies)
        condition = pool.call("&&", BOOL, is_positive, pool.call("@is_searchable", BOOL, tree, key))
        total = pool.call("+", NAT, pool.call("count", NAT, key, tree), copies)
        right = pool.call("@put", sort, tree, pool.form(TUPLE, [key, total]))
    else:
        tree, key, value = variables
        condition = pool.call("@is_searchable", BOOL, tree, key)
        is_repeated = pool.call("@same", BOOL, pool.apply(pool.call("@last_leaf", sort, tree), [key]), value)
        changed = pool.call("@put", sort, tree, pool.form(TUPLE, [key, value]))
        right = pool.call("if", sort, is_repeated, pool.call("@remove", sort, tree, key), changed)
    return condition, pool.apply(symbol, variables), right


cdef list extensionality(Pool pool, Term equality):
    """Functions are equal if they agree everywhere."""
    sort = pool.sorts.domain(pool.sort(equality))[0]
    points = [pool.variable(f"x@{i}", part) for i, part in enumerate(pool.sorts.domain(sort))]
    if not points:
        return []
    f, g = pool.variable("f@", sort), pool.variable("g@", sort)
    agree = pool.call("==", BOOL, pool.apply(f, points), pool.apply(g, points))
    return [(TRUE, pool.apply(equality, [f, g]), pool.bind(FORALL, points, agree))]
