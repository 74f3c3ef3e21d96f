"""The language server, over its standard input and output."""

import json
import subprocess
from itertools import count

import pytest
from goals import group, within
from inputs import SHARED, needs_shared, text_of

pytestmark = needs_shared
MODEL = "corpus/industrial/ERTMS/version1A/section_I/SU/ertms-hl3.mcrl2"
ADDITIONS = {
    "no error": "map added: Nat;",
    "a type error": "map added: Nat; eqn added = true;",
    "a syntax error": "map",
}


def send(server, method, params, **request):
    body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **request}).encode()
    server.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
    server.stdin.flush()


def receive(server):
    headers = dict(line.split(b": ", 1) for line in iter(server.stdout.readline, b"\r\n"))
    return json.loads(server.stdout.read(int(headers[b"Content-Length"])))


@group("`merc lsp`, from an edit of the 75 KB ERTMS model to its diagnostics", "", within(0.2), is_race=False)
@pytest.mark.parametrize("addition", ADDITIONS)
def test_editor(case, merc_script, addition):
    uri, text, versions = (SHARED / MODEL).as_uri(), text_of(MODEL), count(2)

    def edit():
        version = next(versions)
        changes = [{"text": f"{text}\n{ADDITIONS[addition]} % version {version}"}]
        send(
            server,
            "textDocument/didChange",
            {"textDocument": {"uri": uri, "version": version}, "contentChanges": changes},
        )
        return receive(server)["params"]["diagnostics"]

    with subprocess.Popen([merc_script, "lsp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        send(server, "initialize", {"capabilities": {}}, id=1)
        receive(server)
        send(
            server,
            "textDocument/didOpen",
            {"textDocument": {"uri": uri, "languageId": "mcrl2", "version": 1, "text": text}},
        )
        receive(server)
        diagnostics = case.call(edit, most_rounds=15)
    assert sum(found["severity"] == 1 for found in diagnostics) == (addition != "no error")
