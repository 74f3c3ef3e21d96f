cimport cython
from cpython.unicode cimport PyUnicode_READ_CHAR

from merc._core.base.guard cimport poll
from merc._core.base.vectors cimport Vectors

cdef enum:
    POLL_MASK = 0xFFFF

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


cdef inline Py_UCS4 at(str text, Py_ssize_t i) noexcept:
    """`text[i]`, which would be a call for each character."""
    return PyUnicode_READ_CHAR(text, i)


cdef inline bint is_letter(Py_UCS4 c) noexcept:
    return "a" <= c <= "z" or "A" <= c <= "Z" or c == "_"


cdef inline bint is_digit(Py_UCS4 c) noexcept:
    return "0" <= c <= "9"


cdef inline bint is_blank(Py_UCS4 c) noexcept:
    # Past ASCII: Unicode's spaces, a byte order mark, and a no-break space saved in an 8-bit encoding.
    return c in " \n\t\r\f\v" or (c > 127 and (c.isspace() or c == 0xFEFF or c == 0xDCA0))


cdef inline Py_ssize_t end_of_line(str text, Py_ssize_t i) except -1:
    while i < len(text) and at(text, i) not in "\n\r":
        i += 1
    return i


cdef inline Py_ssize_t end_of_number(str text, Py_ssize_t i) except -1:
    if at(text, i) == "0":
        return i + 1
    while i < len(text) and is_digit(at(text, i)):
        i += 1
    return i


cdef inline Py_ssize_t read_word(str text, Py_ssize_t i, vector[int]& letters) except -1:
    """Returns where the word ends."""
    letters.clear()
    while True:
        letters.push_back(at(text, i))
        i += 1
        if i == len(text) or not (is_letter(at(text, i)) or is_digit(at(text, i)) or at(text, i) == "'"):
            return i


cdef inline int role_of(Scanner scanner, Terminal terminal) noexcept:
    return OTHER if terminal == STRAY else scanner.roles[terminal]


@cython.final
cdef class Scanner:
    def __cinit__(self, list terminals):
        numbers = {spelling: number for number, spelling in enumerate(terminals)}
        for role, spellings in SPELLINGS.items():
            for spelling in spellings.split():
                self.roles[numbers[spelling]] = role
        self.condition = numbers["_CONDITION"]
        self.then = numbers["_THEN"]
        self.comprehension = numbers["_COMPREHENSION"]
        self.operand = numbers["_OPERAND"]
        self.end_operand = numbers["_END_OPERAND"]
        self.one_or_more = numbers["_ONE_OR_MORE"]
        self.zero_or_more = numbers["_ZERO_OR_MORE"]
        self.keywords, self.symbols = {}, {}
        for spelling, number in numbers.items():
            if number in (END_OF_TEXT, NAME, NUMBER) or spelling[0] == "_":
                continue
            if spelling[0].isalpha():
                self.keywords[spelling] = number
                continue
            self.symbols[spelling] = number
            self.longest[ord(spelling[0])] = max(self.longest[ord(spelling[0])], len(spelling))
            if len(spelling) == 1:
                self.single[ord(spelling)] = number
            elif len(spelling) == 2:
                self.pairs[ord(spelling[0])][ord(spelling[1])] = number

    cdef int scan(self, str text, bint internal, vector[Token]& tokens, list words) except -1:
        cdef Py_ssize_t i = 0
        cdef Py_UCS4 c
        cdef Token token
        cdef vector[int] letters
        cdef Vectors spellings = Vectors()  # numbers the different words, so that each becomes a string only once
        cdef vector[Token] first_uses       # by that number
        cdef size_t number
        while i < len(text):
            c = at(text, i)
            if is_blank(c):
                i += 1
                continue
            if c == "%":
                i = end_of_line(text, i)
                continue
            token = Token(start=i, end=i + 1, word=0, opener=-1, markers=0, marker=0, terminal=STRAY)
            if is_letter(c) or (internal and c == "@"):
                token.end = read_word(text, i, letters)
                number = spellings.intern(letters.data(), letters.size())
                if number == first_uses.size():
                    word = text[i:token.end]
                    token.terminal, token.word = self.keywords.get(word, NAME), len(words)
                    words.append(word)
                    first_uses.push_back(token)
                token.terminal, token.word = first_uses[number].terminal, first_uses[number].word
            elif is_digit(c):
                token.terminal, token.end = NUMBER, end_of_number(text, i)
            elif internal and c == '"':
                token.terminal, token.word, token.end = NAME, len(words), text.index('"', i + 1) + 1
                words.append(text[i + 1:token.end - 1])
            elif c < 128:
                self.scan_symbol(text, &token)
            tokens.push_back(token)
            i = token.end
            if tokens.size() & POLL_MASK == 0:
                poll()
        i = 0 if tokens.empty() else tokens.back().end
        tokens.push_back(Token(start=i, end=i, word=0, opener=-1, markers=0, marker=0, terminal=END_OF_TEXT))
        return 0

    cdef int scan_symbol(self, str text, Token* token) except -1:
        cdef Py_ssize_t start = token.start
        cdef Py_UCS4 first = at(text, start), second = 0
        if start + 1 < len(text):
            second = at(text, start + 1)
        if self.longest[first] == 3 and start + 3 <= len(text) and text[start:start + 3] in self.symbols:
            token.terminal, token.end = self.symbols[text[start:start + 3]], start + 3
        elif second < 128 and self.pairs[first][second]:
            token.terminal, token.end = self.pairs[first][second], start + 2
        elif self.single[first]:
            token.terminal = self.single[first]
        return 0

    cdef int mark(self, vector[Token]& tokens, bint is_formula) except -1:
        cdef vector[Bracket] brackets  # the open ones, inside one that stands for the whole declaration
        cdef vector[int] arrows        # the conditions' `->` that have no `<>` yet
        cdef Bracket* inner
        cdef int i, role, following
        cdef bint is_data, in_process = False
        brackets.push_back(Bracket(-1, 0, 0, False, False, False))
        for i in range(<int>tokens.size() - 1):
            role, following = role_of(self, tokens[i].terminal), role_of(self, tokens[i + 1].terminal)
            inner = &brackets.back()
            if role == PLUS or role == STAR:
                if is_formula and following in (CLOSE_SQUARE, CLOSE_ROUND, GREATER, DOT, PLUS, STAR):
                    tokens[i].terminal = self.one_or_more if role == PLUS else self.zero_or_more
            elif role == DOT:
                inner.in_sort = inner.in_binder = False
            elif role == BINDER:
                inner.in_binder = True
            elif role == OTHERWISE:
                if <int>arrows.size() > inner.arrows:
                    tokens[arrows.back()].terminal = self.then
                    arrows.pop_back()
            elif role in (ARROW, COLON, BAR, SEPARATOR):
                if not inner.in_binder:
                    inner.operand = i + 1
                if role == COLON:
                    inner.in_sort = True
                elif role == ARROW and in_process and not inner.is_data and not inner.in_sort:
                    arrows.push_back(i)
                    self.mark_condition(tokens.data(), i)
                elif role == BAR and inner.in_sort and not inner.in_binder and brackets.size() > 1:
                    if role_of(self, tokens[inner.opener].terminal) == OPEN_CURLY:
                        tokens[inner.opener].terminal = self.comprehension
            elif role in (OPEN_ROUND, OPEN_SQUARE, OPEN_CURLY, WHERE):
                is_data = inner.is_data or inner.in_sort or role != OPEN_ROUND
                brackets.push_back(Bracket(i, arrows.size(), i + 1, is_data, False, False))
            elif role in (CLOSE_ROUND, CLOSE_SQUARE, CLOSE_CURLY, END) and brackets.size() > 1:
                tokens[i].opener = inner.opener
                arrows.resize(inner.arrows)
                brackets.pop_back()
                if role == END and following in (PREFIX, INFIX, GREATER, PLUS, STAR, DOT, OPEN_ROUND, OPEN_SQUARE):
                    tokens[i].terminal = self.end_operand
                    tokens[brackets.back().operand].marker = self.operand
                    tokens[brackets.back().operand].markers += 1
            elif role in (SEMICOLON, DATA_SECTION, PROCESS_SECTION):
                arrows.clear()
                brackets.assign(1, Bracket(-1, 0, i + 1, False, False, False))
                if role != SEMICOLON:
                    in_process = role == PROCESS_SECTION
        return 0

    cdef void mark_condition(self, Token* tokens, Py_ssize_t arrow) noexcept:
        """Walk back over the unit before `->`: argument lists, an atom, and prefix operators."""
        cdef Py_ssize_t first = arrow
        while first and role_of(self, tokens[first - 1].terminal) == CLOSE_ROUND:
            if tokens[first - 1].opener < 0:
                return
            first = tokens[first - 1].opener
        if first and role_of(self, tokens[first - 1].terminal) == ATOM:
            first -= 1
        if first == arrow:
            return
        while first and role_of(self, tokens[first - 1].terminal) == PREFIX:
            first -= 1
        tokens[first].marker = self.condition
        tokens[first].markers = 1

    cdef bint ends_declaration(self, Terminal terminal) noexcept:
        return role_of(self, terminal) == SEMICOLON

    cdef bint starts_section(self, Terminal terminal) noexcept:
        return role_of(self, terminal) in (DATA_SECTION, PROCESS_SECTION)
