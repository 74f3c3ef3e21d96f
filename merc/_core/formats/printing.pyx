"""The text of the terms that make up nearly all of an LPS or a label: applications, operators and small numbers.

model/term_text.py extends the class with the rest, and has the rules for when text must show a sort.
"""

from libcpp.vector cimport vector

from merc._core.base.guard cimport descend, stack_floor
from merc._core.terms.pool cimport (
    APPLICATION, BINDER, BUILTIN, MAX_SIZE, SYMBOL, VARIABLE, Pool, argument_at, head_of, is_small,
)

cdef enum:
    MAX_REMEMBERED = 4096  # characters; keeping every level of a deep term would take quadratic memory

cdef enum Notation:
    UNKNOWN   # not asked yet
    CALL      # f(x, y)
    OPERATOR  # x + y
    PREFIX    # !x
    UNSHOWN   # a widening that the text leaves out
    SPECIAL   # the subclass does it

cdef dict NOTATIONS = {"call": CALL, "operator": OPERATOR, "prefix": PREFIX, "unshown": UNSHOWN, "special": SPECIAL}

cdef struct Syntax:  # of a function
    Notation notation
    int level, left, right  # of an operator: its own precedence, and the least that its operands need


cdef class Printer:
    """A subclass says how each function is written, in `_notation`, names each `_variable`, and prints what is left,
    in `_special`."""

    cdef readonly Pool pool
    cdef int atom, postfix, prefix  # levels of precedence
    cdef dict texts              # by term: its text and level
    cdef vector[Syntax] syntaxes  # by the term of a function
    cdef dict infix              # by operator: its levels
    cdef object widenings        # their names

    def __init__(self, Pool pool, dict infix, widenings, int prefix, int postfix, int atom):
        self.pool = pool
        self.infix = infix
        self.widenings = widenings
        self.prefix = prefix
        self.postfix = postfix
        self.atom = atom
        self.texts = {}

    def _swap_texts(self, dict texts):
        """Go on with other remembered texts, and give the present ones."""
        self.texts, texts = texts, self.texts
        return texts

    cpdef str text(self, int term, int least=0):
        """In brackets, if it binds less tightly than the level `least`."""
        cdef tuple found = self._with_level(term)
        return found[0] if <int>found[1] >= least else f"({<str>found[0]})"

    def joined(self, str separator, terms, int least=0):
        return separator.join([Printer.text(self, term, least) for term in terms])

    def assignments(self, dict values, int least):
        cdef list parts = []
        for variable, value in values.items():
            parts += (", ", Printer.text(self, variable), " = ", Printer.text(self, value, least))
        return "".join(parts[1:])

    cdef tuple _with_level(self, int term):
        found = self.texts.get(term)
        if found is None:
            descend(stack_floor())
            if self.pool.nodes[term].size == MAX_SIZE:
                self._check_size(term)
            found = self.new_text(term)
            if len(<str>(<tuple>found)[0]) <= MAX_REMEMBERED or self.pool.nodes[term].arity == 0:
                self.texts[term] = found
        return found

    def _levelled(self, int term):
        """The text, and its level of precedence."""
        return self._with_level(term)

    cdef tuple new_text(self, int term):
        cdef int position, head = self.pool.nodes[term].head, kind = self.pool.nodes[term].kind
        cdef Notation notation
        if kind == SYMBOL:
            return self.pool.name(term), self.atom
        if kind == VARIABLE:
            return self._variable(term), self.atom
        if is_small(self.pool, term) and self.pool.nodes[term].value >= 0:
            return str(self.pool.nodes[term].value), self.atom
        if kind != APPLICATION or self.pool.nodes[head].kind == BINDER:
            return self._special(term)
        notation = self.syntax_of(head).notation
        if notation == OPERATOR:
            return self._chain(term)
        if notation == PREFIX and self.pool.name(argument_at(self.pool, term, 0)) != "==":
            return self.pool.name(head) + Printer.text(self, argument_at(self.pool, term, 0), self.prefix), self.prefix
        if notation == UNSHOWN and self.has_plain_operand(term):
            return self._with_level(argument_at(self.pool, term, 0))
        if notation != CALL:
            return self._special(term)
        arguments = []
        for position in range(self.pool.nodes[term].arity):
            arguments.append(Printer.text(self, argument_at(self.pool, term, position)))
        return f"{Printer.text(self, head, self.postfix)}({', '.join(arguments)})", self.postfix

    cdef bint has_plain_operand(self, int widening) except -1:
        cdef int operand = argument_at(self.pool, widening, 0), head = head_of(self.pool, operand)
        if head == operand and self.pool.nodes[operand].kind != SYMBOL:
            return True
        if self.pool.nodes[head].kind != SYMBOL:
            return False
        return self.pool.nodes[head].flags & BUILTIN or self.syntax_of(head).notation == CALL

    cdef Syntax syntax_of(self, int function) except *:
        cdef Syntax syntax = Syntax(UNKNOWN, 0, 0, 0)
        if <size_t>function >= self.syntaxes.size():
            self.syntaxes.resize(function + 1, syntax)
        if self.syntaxes[function].notation == UNKNOWN:
            notation = self._notation(function)
            syntax.notation = NOTATIONS[notation]
            syntax.level, syntax.left, syntax.right = self.infix.get(self.pool.name(function), (-1, 0, 0))
            self.syntaxes[function] = syntax
        return self.syntaxes[function]

    cdef int level_of(self, int term) except -2:
        # Of the infix operator that the term applies, or -1.
        if self.pool.nodes[term].kind != APPLICATION or self.pool.nodes[term].arity != 2:
            return -1
        return self.syntax_of(self.pool.nodes[term].head).level if self.is_named_by_head(term) else -1

    cdef bint is_named_by_head(self, int term) noexcept:
        return self.pool.nodes[self.pool.nodes[term].head].kind == SYMBOL

    cpdef tuple _chain(self, int term):
        """Follow a chain of operators of one level in a loop, which keeps time and memory linear in its length."""
        cdef Syntax syntax = self.syntax_of(self.pool.nodes[term].head)
        cdef bint to_the_left = syntax.left == syntax.level
        cdef list parts = []
        while True:
            if to_the_left:
                parts.append(Printer.text(self, argument_at(self.pool, term, 1), syntax.right))
            else:
                parts.append(Printer.text(self, argument_at(self.pool, term, 0), syntax.left))
            parts.append(self.pool.name(term))
            term = argument_at(self.pool, term, 0 if to_the_left else 1)
            if self.pool.nodes[term].arity == 1 and self.pool.name(term) in self.widenings:
                if self.level_of(argument_at(self.pool, term, 0)) >= 0:
                    term = argument_at(self.pool, term, 0)
            if self.level_of(term) != syntax.level:
                break
        parts.append(Printer.text(self, term, syntax.level))
        if to_the_left:
            parts.reverse()
        return " ".join(parts), syntax.level
