"""Files as people save them, and as large as people bring them."""

import pytest

import merc
from merc.support import limits
from merc.syntax import parser

CLEAN = "% café\nact a: Nat;\ninit a(1) . a(2);\n"
FAULTY = CLEAN.replace("2", "true")
SAVED = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "tabs": lambda text: text.replace(" ", "\t").encode(),
    "no-break spaces": lambda text: text.replace(" ", "\xa0").encode(),
    "no-break spaces in latin-1": lambda text: text.replace(" ", "\xa0").encode("latin-1"),
    "no final newline": lambda text: text.rstrip().encode(),
    "a comment at the very end": lambda text: (text + "% end").encode(),
    "windows-1252": lambda text: text.replace("é", "é…€").encode("cp1252"),
    "mac roman": lambda text: text.encode("mac-roman"),
}


def fault(path):
    with pytest.raises(merc.ParseError) as caught:
        merc.load(path)
    return caught.value.diagnostics[0]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "my modèle.mcrl2"


@pytest.mark.parametrize("way", SAVED)
def test_a_saved_file_reads_like_the_clean_one(way, path):
    path.write_bytes(SAVED[way](CLEAN))
    assert str(merc.load(path)) == str(merc.loads(CLEAN))
    path.write_bytes(SAVED[way](FAULTY))
    with pytest.raises(merc.TypeCheckError) as caught:
        merc.load(path)
    assert str(caught.value).splitlines()[:3] == [
        f"{path}:3:15: error[mismatch]: expected Nat, found Bool",
        " 3 | init a(1) . a(true);",
        "   |               ^^^^",
    ]


@pytest.mark.parametrize(
    ("content", "code"),
    [
        (CLEAN.encode("utf-16"), "utf-16"),
        (CLEAN.encode("utf-16-le"), "utf-16"),
        (CLEAN.encode("utf-16-be"), "utf-16"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "binary-input"),
        (b"", "empty-input"),
        (b"% nothing yet\r\n", "empty-input"),
        (b"% no deadlock\n[true*]<true>true", "formula-as-specification"),
        (b"nu X . <a>X", "formula-as-specification"),
        (b"form true;", "formula-as-specification"),
        (b'des (0,1,2)\n(0,"a",1)\n', "wrong-kind"),
    ],
)
def test_what_is_no_specification_is_called_by_its_name(content, code, path):
    path.write_bytes(content)
    assert fault(path).code == code


def test_a_missing_file_and_a_folder_are_unreadable(path):
    with pytest.raises(merc.Error, match="unreadable"):
        merc.load(path)
    with pytest.raises(merc.Error, match="unreadable"):
        merc.load(path.parent)


@pytest.mark.parametrize(
    ("text", "encoding", "words"),
    [
        ("act a; init true → a;", "utf-8", ["rightwards arrow", "write `->`"]),
        ("act a; init (1 < 2) → a;", "utf-8", ["rightwards arrow"]),
        ("map i: Int; eqn i = \N{MINUS SIGN}1;", "utf-8", ["minus sign", "write `-`"]),
        ("act a\N{RIGHT SINGLE QUOTATION MARK};", "utf-8", ["quotation mark", "write `'`"]),
        ("act café;", "utf-8", ["`é`", "letters a-z"]),
        ("act café;", "latin-1", ["the byte 0xE9"]),
        ("act a\N{ZERO WIDTH SPACE};", "utf-8", ["zero width space"]),
        ("\x1b[1mact a;", "utf-8", ["colour code"]),
    ],
)
def test_a_pasted_character_is_named(text, encoding, words, path):
    path.write_bytes(text.encode(encoding))
    message = str(fault(path))
    assert [word for word in ["stray-character", *words] if word not in message] == []
    assert message.encode()  # it has no undecoded bytes


DEEP, LONG = 2_000, 100_000
LARGE = {
    "brackets": f"map n: Nat; eqn n = {'(1 + ' * DEEP}1{')' * DEEP};",
    "if": f"map n: Nat; eqn n = {'if(true, 0, ' * DEEP}1{')' * DEEP};",
    "else": f"act a; init {'true -> a <> ' * DEEP}a;",
    "sorts": f"map l: {'List(' * DEEP}Nat{')' * DEEP}; eqn l = {'[' * DEEP}1{']' * DEEP};",
    "operators": f"act a, b; init {'hide({b}, ' * DEEP}a{')' * DEEP};",
    "aliases": "sort " + "".join(f"A{i} = A{i + 1}; " for i in range(DEEP)) + f"A{DEEP};",
    "sum": f"map n: Nat; eqn n = {' + '.join(['1'] * LONG)};",
    "conjunction": f"pbes nu X = {' && '.join(['X'] * LONG)}; init X;",
    "choice": f"act a; init {' + '.join(['a'] * LONG)};",
    "number": f"map n: Nat; eqn n = {'7' * 10_000};",
}


@pytest.mark.parametrize("shape", LARGE)
def test_deep_and_long_text_is_checked_and_printed(shape):
    specification = merc.loads(LARGE[shape])
    assert specification.warnings == ()
    ignored = str.maketrans("", "", " \n()")
    assert str(specification).translate(ignored) == LARGE[shape].translate(ignored)


@pytest.mark.parametrize(
    ("operand", "code"),
    [
        ("-" * (limits.MAX_NESTING + 1) + "1", "nesting-limit"),
        ("(" * 5 * limits.MAX_NESTING, "nesting-limit"),
        ("9" * (limits.MAX_NUMBER_BITS // 3), "number-limit"),
    ],
    ids=["tree", "brackets", "number"],
)
def test_past_a_limit_comes_a_limit_error(operand, code):
    with pytest.raises(merc.LimitError, match=code):
        merc.loads(f"map i: Int; eqn i = {operand};")


def test_past_the_size_limit_too(monkeypatch):
    monkeypatch.setattr(parser, "MAX_TEXT", 1 << 20)
    with pytest.raises(merc.LimitError, match="limit of 1 MB"):
        merc.loads("init delta;" + " " * (1 << 20))
