cimport cython
from libc.stdlib cimport free

from merc._core.base.guard cimport poll
from merc._core.base.memory cimport push, reserve

cdef enum:  # roles
    OTHER, ATOM, PREFIX, INFIX, PLUS, STAR, DOT, ARROW, OTHERWISE, COLON, BAR, SEPARATOR, SEMICOLON, GREATER
    OPEN_ROUND, OPEN_SQUARE, OPEN_CURLY, WHERE, CLOSE_ROUND, CLOSE_SQUARE, CLOSE_CURLY, END
    BINDER, DATA_SECTION, PROCESS_SECTION

cdef dict SPELLINGS = {
    ATOM: "NAME NUMBER true false", PREFIX: "! - #", PLUS: "+", STAR: "*", DOT: ".", ARROW: "->", OTHERWISE: "<>",
    INFIX: "=> || && == != < <= >= in |> <| ++ / div mod", GREATER: ">",
    COLON: ":", BAR: "|", SEPARATOR: ", =", SEMICOLON: ";",
    OPEN_ROUND: "(", OPEN_SQUARE: "[", OPEN_CURLY: "{", WHERE: "whr",
    CLOSE_ROUND: ")", CLOSE_SQUARE: "]", CLOSE_CURLY: "}", END: "end",
    BINDER: "forall exists lambda", DATA_SECTION: "sort cons map var glob eqn act pbes pres form",
    PROCESS_SECTION: "proc init",
}


cdef inline bint is_letter(Py_UCS4 c) noexcept:
    return "a" <= c <= "z" or "A" <= c <= "Z" or c == "_"


cdef inline bint is_digit(Py_UCS4 c) noexcept:
    return "0" <= c <= "9"


cdef inline bint is_blank(Py_UCS4 c) noexcept:
    # Past ASCII: Unicode's spaces, a byte order mark, and a no-break space saved in an 8-bit encoding.
    return c in " \n\t\r\f\v" or (c > 127 and (c.isspace() or c == 0xFEFF or c == 0xDCA0))


@cython.final
cdef class Tokens:
    def __dealloc__(self):
        free(self.items)
        free(self.levels)

    cdef int add(self, int terminal, Py_ssize_t start, Py_ssize_t end) except -1:
        reserve(&self.items, &self.capacity, self.count + 1, sizeof(Token))
        self.items[self.count] = Token(terminal, start, end, -1, 0, 0)
        self.count += 1
        return 0 if self.count & 0xFFFF else poll()


@cython.final
cdef class Scanner:
    def __cinit__(self, list terminals):
        self.numbers = {spelling: number for number, spelling in enumerate(terminals)}
        for role, spellings in SPELLINGS.items():
            for spelling in spellings.split():
                self.roles[self.numbers[spelling]] = role
        self.condition = self.numbers["_CONDITION"]
        self.then = self.numbers["_THEN"]
        self.comprehension = self.numbers["_COMPREHENSION"]
        self.operand = self.numbers["_OPERAND"]
        self.end_operand = self.numbers["_END_OPERAND"]
        self.one_or_more = self.numbers["_ONE_OR_MORE"]
        self.zero_or_more = self.numbers["_ZERO_OR_MORE"]
        self.numbers = {spelling: n for spelling, n in self.numbers.items() if n > NUMBER and spelling[0] != "_"}
        for spelling, number in self.numbers.items():
            if not spelling[0].isalpha():
                self.longest[ord(spelling[0])] = max(self.longest[ord(spelling[0])], len(spelling))
                if len(spelling) == 1:
                    self.single[ord(spelling)] = number
                elif len(spelling) == 2:
                    self.pairs[ord(spelling[0])][ord(spelling[1])] = number

    cdef Tokens scan(self, str text, list words, bint internal):
        """The tokens of `text`; the text of each name and number is added to `words`.

        With `internal`, a name may start with `@`, and a quoted operator is a name.
        """
        cdef Tokens tokens = Tokens()
        cdef Py_ssize_t start, i = 0, length = len(text)
        cdef Py_UCS4 c
        cdef int terminal
        cdef dict known = dict(self.numbers)  # a keyword's terminal, or the one shared copy of a word
        while i < length:
            c = text[i]
            start = i
            i += 1
            if is_blank(c):
                continue
            if c == "%":
                while i < length and text[i] not in "\n\r":
                    i += 1
                continue
            if is_letter(c) or is_digit(c) or (internal and c == "@"):
                terminal = NUMBER if is_digit(c) else NAME
                while i < length and c != "0" and (
                    is_digit(text[i]) or (terminal == NAME and (is_letter(text[i]) or text[i] == "'"))
                ):
                    i += 1
                word = text[start:i]
                word = known.setdefault(word, word)
                if type(word) is str:
                    words.append(word)
                else:
                    terminal = word
            elif internal and c == '"':
                terminal = NAME
                i = text.index('"', i) + 1
                words.append(text[start + 1:i - 1])
            elif c > 127:
                terminal = STRAY
            elif self.longest[c] == 3 and text[start:start + 3] in self.numbers and start + 3 <= length:
                i = start + 3
                terminal = self.numbers[text[start:i]]
            elif i < length and text[i] < 128 and self.pairs[c][<Py_UCS4>text[i]]:
                terminal = self.pairs[c][<Py_UCS4>text[i]]
                i += 1
            else:
                terminal = self.single[c] or STRAY
            tokens.add(terminal, start, i)
        i = tokens.items[tokens.count - 1].end if tokens.count else 0
        tokens.add(END_OF_TEXT, i, i)
        return tokens

    cdef int mark(self, Tokens tokens, bint is_formula) except -1:
        cdef Py_ssize_t i, depth = 0
        cdef Token* items = tokens.items
        cdef Level* level
        cdef int role, following
        cdef bint in_process = False
        reserve(&tokens.levels, &tokens.levels_capacity, 1, sizeof(Level))
        tokens.levels[0] = Level(-1, 0, 0, False, False, False)
        for i in range(tokens.count - 1):
            role = self.roles[<unsigned char>items[i].terminal]
            following = self.roles[<unsigned char>items[i + 1].terminal]
            level = tokens.levels + depth
            if role <= INFIX:
                continue
            if role == PLUS or role == STAR:
                if is_formula and following in (CLOSE_SQUARE, CLOSE_ROUND, GREATER, DOT, PLUS, STAR):
                    items[i].terminal = self.one_or_more if role == PLUS else self.zero_or_more
            elif role == DOT:
                level.in_sort = level.in_binder = False
            elif role == BINDER:
                level.in_binder = True
            elif role == OTHERWISE:
                if tokens.arrows.size > level.arrows:
                    tokens.arrows.size -= 1
                    items[tokens.arrows.data[tokens.arrows.size]].terminal = self.then
            elif ARROW <= role <= SEPARATOR:
                if not level.in_binder:
                    level.operand = i + 1
                if role == COLON:
                    level.in_sort = True
                elif role == ARROW and in_process and not level.is_data and not level.in_sort:
                    push(&tokens.arrows, i)
                    self.mark_condition(tokens, i)
                elif role == BAR and level.in_sort and not level.in_binder and depth:
                    if self.roles[items[level.opener].terminal] == OPEN_CURLY:
                        items[level.opener].terminal = self.comprehension
            elif OPEN_ROUND <= role <= WHERE:
                depth += 1
                reserve(&tokens.levels, &tokens.levels_capacity, depth + 1, sizeof(Level))
                level = tokens.levels + depth - 1
                level[1] = Level(
                    i, tokens.arrows.size, i + 1, level.is_data or level.in_sort or role != OPEN_ROUND, False, False
                )
            elif CLOSE_ROUND <= role <= END and depth:
                items[i].opener = level.opener
                tokens.arrows.size = level.arrows
                depth -= 1
                if role == END and following in (PREFIX, INFIX, GREATER, PLUS, STAR, DOT, OPEN_ROUND, OPEN_SQUARE):
                    items[i].terminal = self.end_operand
                    items[(level - 1).operand].marker = self.operand
                    items[(level - 1).operand].markers += 1
            elif role == SEMICOLON or role >= DATA_SECTION:
                depth = tokens.arrows.size = 0
                tokens.levels[0] = Level(-1, 0, i + 1, False, False, False)
                if role != SEMICOLON:
                    in_process = role == PROCESS_SECTION
        return 0

    cdef void mark_condition(self, Tokens tokens, Py_ssize_t arrow) noexcept:
        """Walk back over the unit before `->`: prefix operators, an atom, and argument lists."""
        cdef Token* items = tokens.items
        cdef Py_ssize_t first = arrow
        while first and self.roles[<unsigned char>items[first - 1].terminal] == CLOSE_ROUND:
            if items[first - 1].opener < 0:
                return
            first = items[first - 1].opener
        if first and self.roles[<unsigned char>items[first - 1].terminal] == ATOM:
            first -= 1
        if first == arrow:
            return
        while first and self.roles[<unsigned char>items[first - 1].terminal] == PREFIX:
            first -= 1
        items[first].marker = self.condition
        items[first].markers = 1

    cdef bint ends_declaration(self, int terminal) noexcept:
        return self.roles[<unsigned char>terminal] == SEMICOLON

    cdef bint starts_section(self, int terminal) noexcept:
        return self.roles[<unsigned char>terminal] >= DATA_SECTION
