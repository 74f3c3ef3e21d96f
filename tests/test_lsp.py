"""The language server, through a real client on standard input and output. In a text, `^` marks the cursor."""

import asyncio
import re
import subprocess
import sys

import pytest
import pytest_lsp
from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException

from merc.cli import main

SERVER = pytest_lsp.ClientServerConfig([sys.executable, "-m", "merc", "lsp"])
TIME_LIMIT = 60  # seconds; only so that a lost message fails its test

MODEL = """\
sort D = struct d1 | d2;
map f: Nat -> Nat;
    f: D -> D;
act send: D;
    send: Nat;
proc P(n: Nat) = sum d: D . send(f(d)) . send(f(n)) . P(n + 1);
init P(0);
"""


def marked(text, excerpt):
    assert text.count(excerpt.replace("^", "")) == 1
    return text.replace(excerpt.replace("^", ""), excerpt)


class Editor:
    """Keeps the texts of a folder, and converts positions on its own."""

    def __init__(self, client, folder, codec="utf-16-le"):
        self.client, self.folder, self.codec = client, folder, codec
        self.texts, self.versions = {}, {}

    def uri(self, name):
        return (self.folder / name).as_uri()

    def save(self, name, text):
        (self.folder / name).parent.mkdir(exist_ok=True)
        (self.folder / name).write_text(text)
        self.texts[self.uri(name)] = text

    async def type(self, text, name="model.mcrl2"):
        """Open or change a document. Returns its diagnostics as (code, the marked text)."""
        uri = self.uri(name)
        self.cursor = lsp.TextDocumentIdentifier(uri), self.position(text.partition("^")[0])
        text = self.texts[uri] = text.replace("^", "")
        version = self.versions[uri] = self.versions.get(uri, 0) + 1
        self.client.diagnostics.pop(uri, None)
        if version == 1:
            item = lsp.TextDocumentItem(uri, "mcrl2", version, text)
            self.client.text_document_did_open(lsp.DidOpenTextDocumentParams(item))
        else:
            document = lsp.VersionedTextDocumentIdentifier(version, uri)
            changes = [lsp.TextDocumentContentChangeWholeDocument(text)]
            self.client.text_document_did_change(lsp.DidChangeTextDocumentParams(document, changes))
        return await self.diagnostics(name)

    def close(self, uri):
        del self.versions[uri]
        self.client.text_document_did_close(lsp.DidCloseTextDocumentParams(lsp.TextDocumentIdentifier(uri)))

    async def diagnostics(self, name):
        uri = self.uri(name)
        async with asyncio.timeout(TIME_LIMIT):
            while uri not in self.client.diagnostics:
                await asyncio.sleep(0.002)
        return [(found.code, self.texts[uri][self.slice(uri, found.range)]) for found in self.client.diagnostics[uri]]

    def position(self, before):
        *lines, last = re.split(r"\r\n?|\n", before)
        return lsp.Position(len(lines), len(last.encode(self.codec)) // len(" ".encode(self.codec)))

    def slice(self, uri, place):
        lines = re.findall(r"[^\r\n]*(?:\r\n?|\n|$)", self.texts[uri])

        def offset(position):
            before = lines[position.line].encode(self.codec)[: position.character * len(" ".encode(self.codec))]
            return len("".join(lines[: position.line]) + before.decode(self.codec))

        return slice(offset(place.start), offset(place.end))

    def replaced(self, uri, edits):
        text = self.texts[uri]
        for place, new in sorted(((self.slice(uri, place), new) for place, new in edits), reverse=True):
            text = text[: place.start] + new + text[place.stop :]
        return text

    def starred(self, locations):
        """Each text that has any of the locations, with a `*` in their places."""
        uris = dict.fromkeys(location.uri for location in locations)
        return [self.replaced(uri, [(found.range, "*") for found in locations if found.uri == uri]) for uri in uris]

    async def hover(self):
        found = await self.client.text_document_hover_async(lsp.HoverParams(*self.cursor))
        return found and found.contents.value.splitlines()[1:-1]

    async def definition(self):
        return self.starred(await self.client.text_document_definition_async(lsp.DefinitionParams(*self.cursor)))

    async def references(self, with_declaration=True):
        params = lsp.ReferenceParams(lsp.ReferenceContext(with_declaration), *self.cursor)
        return self.starred(await self.client.text_document_references_async(params))

    async def rename(self, new):
        edit = await self.client.text_document_rename_async(lsp.RenameParams(*self.cursor, new))
        return [self.replaced(uri, [(e.range, e.new_text) for e in edits]) for uri, edits in edit.changes.items()]

    async def outline(self):
        return await self.client.text_document_document_symbol_async(lsp.DocumentSymbolParams(self.cursor[0]))

    async def completions(self):
        items = await self.client.text_document_completion_async(lsp.CompletionParams(*self.cursor))
        return {item.label: item.detail for item in items}


@pytest_lsp.fixture(config=SERVER, scope="module")
async def client(lsp_client: pytest_lsp.LanguageClient):
    await lsp_client.initialize_session(lsp.InitializeParams(pytest_lsp.client_capabilities("visual-studio-code")))
    yield
    await lsp_client.shutdown_session()


@pytest_lsp.fixture(config=SERVER)
async def fresh_client(lsp_client: pytest_lsp.LanguageClient):
    yield
    await lsp_client.shutdown_session()


@pytest.fixture
def editor(client, tmp_path):
    editor = Editor(client, tmp_path)
    yield editor
    for uri in list(editor.versions):
        editor.close(uri)


class TestDiagnostics:
    async def test_they_follow_the_edits(self, editor):
        assert await editor.type(MODEL) == []
        assert await editor.type(MODEL.replace("P(0)", "P(zero)")) == [("undeclared", "zero")]
        assert await editor.type(MODEL.replace("n + 1", "n +")) == [("syntax", ")")]
        assert await editor.type(MODEL) == []

    async def test_a_warning_has_its_severity_and_advice(self, editor):
        assert await editor.type("act a, b; init allow({a}, a . b);") == [("action-never-allowed", "allow")]
        (warning,) = editor.client.diagnostics[editor.uri("model.mcrl2")]
        assert warning.severity == lsp.DiagnosticSeverity.Warning
        assert "add it to the set" in warning.message

    @pytest.mark.parametrize("keyword", ["pbes", "pres"])
    async def test_equation_systems_are_told_by_their_text(self, editor, keyword):
        assert await editor.type(f"{keyword} mu X(n: Nat) = X(m); init ^X(0);", "system.txt") == [("undeclared", "m")]
        assert await editor.hover() == ["propositional variable X: Nat"]

    @pytest.mark.parametrize(("text", "code"), [("", "empty-input"), ("\0\1", "binary-input"), (")", "syntax")])
    async def test_a_hopeless_text_has_one_and_no_answers(self, editor, text, code):
        assert [found for found, _ in await editor.type(text)] == [code]
        assert (await editor.hover(), await editor.definition(), list(await editor.outline())) == (None, [], [])

    async def test_a_text_past_a_limit_says_so(self, editor):
        number = "9" * 400_000
        assert await editor.type(f"act a: Nat; init a({number});") == [("number-limit", number)]

    async def test_closing_clears_them(self, editor):
        assert await editor.type("init a;") == [("undeclared", "a")]
        del editor.client.diagnostics[editor.uri("model.mcrl2")]
        editor.close(editor.uri("model.mcrl2"))
        assert await editor.diagnostics("model.mcrl2") == []


class TestNavigation:
    @pytest.mark.parametrize(
        ("cursor", "expected"),
        [
            ("^f(d)", ["mapping f: D -> D"]),
            ("^f(n)", ["mapping f: Nat -> Nat"]),
            ("se^nd(f(n", ["action send: Nat"]),
            ("d: ^D .", ["sort D = struct d1 | d2"]),
            ("n ^+ 1", ["built-in +: Nat # Pos -> Pos"]),
            ("f^(d)", ["expression: D"]),
            ("^init", None),
        ],
    )
    async def test_hover(self, editor, cursor, expected):
        await editor.type(marked(MODEL, cursor))
        assert await editor.hover() == expected

    @pytest.mark.parametrize(("cursor", "declaration"), [("^f(d)", "f: D"), ("f^(n)", "f: Nat"), ("f(^d)", "d: D .")])
    async def test_definition_is_the_chosen_overload(self, editor, cursor, declaration):
        await editor.type(marked(MODEL, cursor))
        assert await editor.definition() == [re.sub(rf"\b{re.escape(declaration)}", "*" + declaration[1:], MODEL)]

    async def test_references_keep_overloads_and_scopes_apart(self, editor):
        await editor.type("act a: Nat; a: Bool; init hide({a}, a(true) . ^a(1)); % a")
        assert await editor.references() == ["act *: Nat; a: Bool; init hide({*}, a(true) . *(1)); % a"]
        await editor.type("act a: Nat; proc P(^x: Nat) = a(x) . sum x: Nat . a(x) . P(x = x); init P(1);")
        expected = "act a: Nat; proc P(x: Nat) = a(*) . sum x: Nat . a(x) . P(* = x); init P(1);"
        assert await editor.references(with_declaration=False) == [expected]

    async def test_outline(self, editor):
        await editor.type(MODEL)
        symbols = await editor.outline()
        assert [(symbol.name, symbol.kind.name, symbol.detail) for symbol in symbols] == [
            ("D", "Struct", None),
            ("f", "Function", "Nat -> Nat"),
            ("f", "Function", "D -> D"),
            ("send", "Event", "D"),
            ("send", "Event", "Nat"),
            ("P", "Class", "Nat"),
            ("init", "Class", None),
        ]
        assert [child.name for child in symbols[0].children] == ["d1", "d2"]

    async def test_completion_offers_what_is_in_scope(self, editor):
        await editor.type(marked(MODEL, "f(^d)"))
        offers = await editor.completions()
        assert (offers["d"], offers["n"]) == ("variable d: D", "parameter n: Nat")
        assert offers["send"] == "action send: D; action send: Nat"
        assert {"head", "forall", "d1"} <= offers.keys()
        await editor.type(marked(MODEL, "P(^0)"))
        assert not {"d", "n"} & (await editor.completions()).keys()
        await editor.type(MODEL + "% ^")
        assert await editor.completions() == {}


class TestFaultyDocuments:
    @pytest.mark.parametrize("rest", ["send(^", "send(f(^;", "send(^\ninit P(0);", "(n < ^\ninit P(0);", "se^ ) ;"])
    async def test_completion_in_an_unfinished_process(self, editor, rest):
        assert await editor.type(MODEL.partition("send(f(d))")[0] + rest)
        assert {"d", "n", "P", "send"} <= (await editor.completions()).keys()

    async def test_names_before_and_after_a_syntax_error(self, editor):
        faulty = MODEL.replace("send(f(n))", "send(f(n) +)")
        await editor.type(marked(faulty, "^f(d)"))
        assert await editor.hover() == ["mapping f: D -> D"]
        await editor.type(marked(faulty, "^n + 1"))
        assert await editor.hover() == ["parameter n: Nat"]
        await editor.type(marked(faulty, "init ^P"))
        assert await editor.references() == [faulty.replace("P", "*")]
        assert "P" in [symbol.name for symbol in await editor.outline()]

    async def test_a_missing_semicolon_loses_no_declaration(self, editor):
        await editor.type("act a;\nproc P = a . Q\n     Q = a . P;\ninit ^Q;")
        assert await editor.definition() == ["act a;\nproc P = a . Q\n     * = a . P;\ninit Q;"]

    async def test_a_call_that_fits_no_overload_shows_them_all(self, editor):
        await editor.type(MODEL.replace("f(d)", "^f(true)"))
        assert await editor.hover() == ["mapping f: Nat -> Nat", "mapping f: D -> D"]


class TestRename:
    @pytest.mark.parametrize(
        "text",
        [
            pytest.param(
                "map ^*: Nat -> Nat; x: Bool -> Bool; act a: Nat; init x(true) -> a(*(1)); % x", id="overload"
            ),
            pytest.param("act a: Nat; proc P(x: Nat) = a(x) . sum ^*: Nat . a(*) . P(x = *); init P(1);", id="scope"),
            pytest.param("sort ^* = struct x; act a: *; init a(x);", id="namespace"),
            pytest.param("act ^*, b, c: Nat; *, b, c; init comm({* | b -> c}, *(1) || *);", id="overloads-in-a-set"),
            pytest.param(
                "act a; proc P(^*: Nat) = a . Q(); Q(*: Nat) = a . P(*); R(x: Nat) = a; init P(1);", id="passed"
            ),
            pytest.param("act a; proc P(*: Nat) = sum ^*: Nat . a . P(); init P(1);", id="passed-from-a-sum"),
            pytest.param("map f: struct ^* | y; g: struct * | y; eqn f = *;", id="repeated-struct"),
            pytest.param("act ^*; proc P = * . ) * . P; init * . missing;", id="errors"),
            pytest.param("pbes mu ^*(n: Nat) = *(n + 1); init *(0);", id="pbes"),
        ],
    )
    async def test_the_starred_names_change(self, editor, text):
        await editor.type(text.replace("*", "x"))
        assert await editor.rename("fresh") == [text.replace("^", "").replace("*", "fresh")]

    async def test_a_name_may_be_one_that_is_used_elsewhere(self, editor):
        await editor.type("act a: Nat; proc P(^x: Nat) = a(x); Q(y: Nat) = a(y); init P(1);")
        assert await editor.rename("y") == ["act a: Nat; proc P(y: Nat) = a(y); Q(y: Nat) = a(y); init P(1);"]

    async def test_it_mends_a_clash_with_a_built_in_name(self, editor):
        assert await editor.type("act a: Nat; proc P(^head: Nat) = a(head); init P(head([1]));")
        assert await editor.rename("h") == ["act a: Nat; proc P(h: Nat) = a(h); init P(head([1]));"]

    @pytest.mark.parametrize(
        ("text", "new", "reason"),
        [
            ("act ^a; init a;", "sum", "reserved word"),
            ("act ^a; init a;", "a b", "not a name"),
            ("act a: Nat; init a(^abs(1));", "size", "that you declared"),
            ("act ^a, b; init a . b;", "b", "would cause an error"),
            ("map c: Nat; act a: Nat; init sum ^x: Nat . a(x);", "c", "would cause an error"),
            ("map ^c, d: Nat; act a: Nat; init a(c);", "d", "change the meaning"),
            ("act a: Nat; proc P(y: Nat) = sum ^x: Nat . a(y); init P(1);", "y", "change the meaning"),
            ("act a; proc P(y: Nat) = sum ^x: Nat . a . P(); init P(1);", "y", "change the meaning"),
            ("act ^a: Nat; b; init hide({b}, a(1) . b);", "b", "change the meaning"),
            ("act ^a: Nat; a: Bool; proc P = ) a(1); init a(true);", "b", "first mend the error"),
            ("act a; proc P(^x: Nat) = a; Q(x: Nat) = a . ) P(); init P(1);", "y", "first mend the error"),
        ],
    )
    async def test_an_unsafe_one_is_refused(self, editor, text, new, reason):
        await editor.type(text)
        with pytest.raises(JsonRpcException, match=reason):
            await editor.rename(new)

    async def test_preparing_gives_the_word(self, editor):
        await editor.type("act go; init g^o;")
        place = await editor.client.text_document_prepare_rename_async(lsp.PrepareRenameParams(*editor.cursor))
        assert editor.replaced(editor.uri("model.mcrl2"), [(place, "*")]) == "act go; init *;"


class TestFormulas:
    @pytest.mark.parametrize(
        ("files", "formula"),
        [
            (["right.mcrl2"], "live.mcf"),
            (["other.mcrl2", "right.mcrl2"], "right.live.mcf"),
            (["r.mcrl2", "r_two.mcrl2"], "r_two_live.mcf"),
            (["right_spec.mcrl2"], "properties/live.mcf"),
        ],
    )
    async def test_the_specification_is_found_on_disk(self, editor, files, formula):
        for name in files:
            editor.save(name, "act go; init go;" if name == files[-1] else "init delta;")
        assert await editor.type("[^go]<stop>true", formula) == [("undeclared", "stop")]
        assert await editor.definition() == ["act *; init go;"]

    async def test_the_open_specification_is_used_as_it_is_typed(self, editor):
        editor.save("one.mcrl2", "init delta;")
        editor.save("two.mcrl2", "init delta;")
        assert await editor.type("[go]true", "live.mcf") == [("no-specification", "")]
        for text, expected in [("act go; init go;", []), ("act stop; init stop;", [("undeclared", "go")])]:
            del editor.client.diagnostics[editor.uri("live.mcf")]
            await editor.type(text, "two.mcrl2")
            assert await editor.diagnostics("live.mcf") == expected

    async def test_the_editor_can_name_the_specification(self, fresh_client, tmp_path):
        editor = Editor(fresh_client, tmp_path)
        editor.save("live.mcrl2", "init delta;")
        editor.save("models/main.mcrl2", "act go; init go;")
        options = {"specification": "models/main.mcrl2"}
        params = lsp.InitializeParams(
            lsp.ClientCapabilities(), root_uri=tmp_path.as_uri(), initialization_options=options
        )
        await fresh_client.initialize_session(params)
        assert await editor.type("[go]<stop>true", "live.mcf") == [("undeclared", "stop")]

    async def test_references_and_rename_cross_files(self, editor):
        editor.save("model.mcrl2", "act go; init go;")
        editor.save("closed.mcf", "<go>true")
        await editor.type("[true*.^go]false", "open.mcf")
        assert await editor.references() == ["act *; init *;", "[true*.*]false", "<*>true"]
        assert await editor.rename("run") == ["act run; init run;", "[true*.run]false", "<run>true"]

    async def test_rename_reaches_the_formulas_that_fit_one_of_several_specifications(self, editor):
        editor.save("copy.mcrl2", "act go, both; init go;")
        editor.save("properties/live.mcf", "<go>true")
        editor.save("properties/alien.mcf", "<go.both>true")
        editor.save("only.mcf", "[go.stop]true")
        editor.save("unclear.mcf", "[go]true")
        await editor.type("act ^go, stop; init go;")
        assert sorted(await editor.rename("run")) == ["<run>true", "[run.stop]true", "act run, stop; init run;"]

    async def test_an_unfinished_formula(self, editor):
        editor.save("model.mcrl2", MODEL)
        await editor.type("nu X(k: Nat = 0) . forall e: D . [send(^", "live.mcf")
        assert {"X", "k", "e", "send", "d1"} <= (await editor.completions()).keys()
        assert [symbol.name for symbol in await editor.outline()] == ["X"]


@pytest.mark.parametrize(("encoding", "codec"), [(None, "utf-16-le"), ("utf-8", "utf-8"), ("utf-32", "utf-32-le")])
async def test_positions_count_the_agreed_units(fresh_client, tmp_path, encoding, codec):
    general = lsp.GeneralClientCapabilities(position_encodings=encoding and [encoding])
    await fresh_client.initialize_session(lsp.InitializeParams(lsp.ClientCapabilities(general=general)))
    editor = Editor(fresh_client, tmp_path, codec)
    text = "% é\u2028\f😀\r\nact a;\rproc P = 😀é; Q = ^a . b;\ninit a;"
    assert await editor.type(text) == [("stray-character", "😀"), ("undeclared", "b")]
    assert await editor.rename("go") == [re.sub(r"\^?\ba\b", "go", text)]


def test_a_clean_shutdown_is_silent():
    bodies = [
        '{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"capabilities": {}}}',
        '{"jsonrpc": "2.0", "id": 2, "method": "shutdown"}',
        '{"jsonrpc": "2.0", "method": "exit"}',
    ]
    requests = "".join(f"Content-Length: {len(body)}\r\n\r\n{body}" for body in bodies).encode()
    command = [sys.executable, "-m", "merc", "lsp", "--stdio", "--clientProcessId=1"]
    done = subprocess.run(command, input=requests, capture_output=True, timeout=60)
    assert (done.returncode, done.stderr, b'"id": 2' in done.stdout) == (0, b"", True)


def test_without_pygls_the_command_says_how_to_install_it(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "pygls", None)
    assert main(["lsp"]) == 1
    assert 'pip install ".[lsp]"' in capsys.readouterr().err
