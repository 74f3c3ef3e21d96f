"""The Language Server Protocol, on standard input and output."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer
from pygls.uris import from_fs_path, to_fs_path

from merc import __version__
from merc.check.builtins import schemes
from merc.check.typing_info import Typed
from merc.diagnostics.source import Span
from merc.lsp.document import NAME, Document, is_formula
from merc.lsp.outline import Item, outline
from merc.lsp.positions import Positions
from merc.lsp.references import Place, declaration_of, find_references
from merc.lsp.rename import Refusal, rename, renameable_word
from merc.lsp.workspace import Workspace
from merc.syntax.parser import keywords

SETTLING_TIME = 0.005  # seconds; edits that queued up during one check get only one more
MAX_DIAGNOSTICS = 500  # for one document; editors slow down on more
NO_SPECIFICATION = "only the syntax is checked: open the .mcrl2 file that this formula is about, or name it alike"
# Each is a member of both SymbolKind and CompletionItemKind.
_KINDS = {
    "sort": "Struct", "constructor": "Constructor", "mapping": "Function", "projection": "Field",
    "recogniser": "Function", "action": "Event", "process": "Class", "propositional variable": "Class",
}  # fmt: skip


class Server(LanguageServer):
    def __init__(self) -> None:
        # Whole texts are asked for, since pygls applies partial edits with other line ends than editors have.
        super().__init__("merc", __version__, lsp.TextDocumentSyncKind.Full)
        self.files = Workspace()
        self.positions = Positions()
        self.uris: dict[str, str] = {}  # of the open documents, as the editor spells them
        self.has_shut_down = False
        self._published: dict[str, tuple[Document, int | None]] = {}
        self._timer: asyncio.TimerHandle | None = None

    def document(self, identifier: lsp.TextDocumentIdentifier) -> Document:
        return self._named(_name(identifier.uri))

    def cursor(self, identifier: lsp.TextDocumentIdentifier, position: lsp.Position) -> tuple[Document, int]:
        document = self.document(identifier)
        return document, self.positions.offset(document.source, position)

    def uri(self, name: str) -> str:
        return self.uris.get(name) or from_fs_path(name) or name

    def ranges(self, name: str, spans: list[Span]) -> list[lsp.Range]:
        source = self._named(name).source
        return [self.positions.range(source, span) for span in spans]

    def locations(self, places: list[Place]) -> list[lsp.Location]:
        sources = {name: self._named(name).source for name in dict(places)}
        return [lsp.Location(self.uri(name), self.positions.range(sources[name], span)) for name, span in places]

    def update(self, uri: str) -> None:
        self.uris[_name(uri)] = uri
        self.files.open_texts[_name(uri)] = self.workspace.get_text_document(uri).source
        self._publish_soon()

    def close(self, uri: str) -> None:
        if self.uris.pop(_name(uri), None):
            self.files.close(_name(uri))
            self._published.pop(uri, None)
            self.text_document_publish_diagnostics(lsp.PublishDiagnosticsParams(uri, []))
            self._publish_soon()

    def _named(self, name: str) -> Document:
        if document := self.files.document(name):
            return document
        raise JsonRpcException(f"cannot read {name}", lsp.LSPErrorCodes.RequestFailed)

    def _publish_soon(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_later(SETTLING_TIME, self._publish)

    def _publish(self) -> None:
        """A formula counts as changed when its specification has."""
        for name, uri in self.uris.items():
            document, version = state = self._named(name), self.workspace.get_text_document(uri).version
            if self._published.get(uri) != state:
                self._published[uri] = state
                diagnostics = list(self._diagnostics(document))
                self.text_document_publish_diagnostics(lsp.PublishDiagnosticsParams(uri, diagnostics, version))

    def _diagnostics(self, document: Document) -> Iterator[lsp.Diagnostic]:
        for found in document.diagnostics[:MAX_DIAGNOSTICS]:
            place, message = self.positions.range(document.source, found.span), "\n".join([found.message, *found.notes])
            severity = lsp.DiagnosticSeverity[found.severity.title()]
            yield lsp.Diagnostic(place, message, severity, found.code, source="merc")
        if document.lacks_specification:
            start, severity = self.positions.range(document.source, Span(0, 0)), lsp.DiagnosticSeverity.Information
            yield lsp.Diagnostic(start, NO_SPECIFICATION, severity, "no-specification", source="merc")


def _name(uri: str) -> str:
    path = to_fs_path(uri)
    return os.path.normpath(path) if path else uri


def _initialize(ls: Server, params: lsp.InitializeParams) -> None:
    ls.positions = Positions(ls.workspace.position_encoding or "utf-16")
    options = params.initialization_options
    path = options.get("specification") if isinstance(options, dict) else None
    if isinstance(path, str) and not is_formula(path):
        ls.files.configured = os.path.abspath(os.path.join(ls.workspace.root_path or "", path))


def _shut_down(ls: Server, params: None) -> None:
    ls.has_shut_down = True


def _changed(ls: Server, params: lsp.DidOpenTextDocumentParams | lsp.DidChangeTextDocumentParams) -> None:
    ls.update(params.text_document.uri)


def _closed(ls: Server, params: lsp.DidCloseTextDocumentParams) -> None:
    ls.close(params.text_document.uri)


def _hover(ls: Server, params: lsp.HoverParams) -> lsp.Hover | None:
    document, offset = ls.cursor(params.text_document, params.position)
    word = document.word_at(offset)
    if word and offset < word.end and (meanings := document.meanings(word)):
        span = word
    elif typed := document.expression_at(offset):
        span, meanings = typed.span, [typed]
    else:
        return None
    text = "\n".join(["```mcrl2", *map(_description, meanings), "```"])
    return lsp.Hover(lsp.MarkupContent(lsp.MarkupKind.Markdown, text), ls.positions.range(document.source, span))


def _description(typed: Typed) -> str:
    if typed.role == "sort":
        return f"sort {typed.name}" + (f" = {typed.sort}" if typed.sort not in ("", typed.name) else "")
    return f"{typed.role} {typed.name}".strip() + (f": {typed.sort}" if typed.sort else "")


def _definition(ls: Server, params: lsp.DefinitionParams) -> list[lsp.Location]:
    document, offset = ls.cursor(params.text_document, params.position)
    word = document.word_at(offset)
    return ls.locations([declaration_of(typed) for typed in document.meanings(word)] if word else [])


def _references(ls: Server, params: lsp.ReferenceParams) -> list[lsp.Location]:
    document, offset = ls.cursor(params.text_document, params.position)
    word = document.word_at(offset)
    places = find_references(word, document, ls.files, params.context.include_declaration) if word else ()
    return ls.locations(list(places))


@contextmanager
def _refusals_reported() -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        raise JsonRpcException(str(refusal), lsp.LSPErrorCodes.RequestFailed) from None


def _prepare_rename(ls: Server, params: lsp.PrepareRenameParams) -> lsp.Range:
    document, offset = ls.cursor(params.text_document, params.position)
    with _refusals_reported():
        return ls.positions.range(document.source, renameable_word(document, offset))


def _rename(ls: Server, params: lsp.RenameParams) -> lsp.WorkspaceEdit:
    with _refusals_reported():
        edits = rename(*ls.cursor(params.text_document, params.position), params.new_name, ls.files)
    ranges = {ls.uri(name): ls.ranges(name, spans) for name, spans in edits.items()}
    return lsp.WorkspaceEdit({uri: [lsp.TextEdit(place, params.new_name) for place in ranges[uri]] for uri in ranges})


def _outline(ls: Server, params: lsp.DocumentSymbolParams) -> list[lsp.DocumentSymbol]:
    document = ls.document(params.text_document)

    def symbol(item: Item) -> lsp.DocumentSymbol:
        whole, name = (ls.positions.range(document.source, span) for span in (item.span, item.selection))
        kind, children = lsp.SymbolKind[_KINDS.get(item.role, "Variable")], list(map(symbol, item.children))
        return lsp.DocumentSymbol(item.name, kind, whole, name, detail=item.sort or None, children=children or None)

    return list(map(symbol, outline(document)))


def _completion(ls: Server, params: lsp.CompletionParams) -> list[lsp.CompletionItem]:
    """Variables come first, then the user's other names, the built-in functions and the keywords."""
    document, offset = ls.cursor(params.text_document, params.position)
    if document.is_in_comment(offset):
        return []
    overloads: dict[str, list[Typed]] = {}
    for typed in document.in_scope(offset):
        overloads.setdefault(typed.name, []).append(typed)
    offers = [
        (name, _KINDS.get(meanings[0].role, "Variable"), "; ".join(map(_description, meanings)))
        for name, meanings in overloads.items()
    ]
    offers += [(name, "Function", "built-in") for name in sorted(schemes().keys() - keywords()) if NAME.fullmatch(name)]
    offers += [(word, "Keyword", "keyword") for word in sorted(keywords())]
    return [
        lsp.CompletionItem(name, kind=lsp.CompletionItemKind[kind], detail=detail, sort_text=f"{rank:07}")
        for rank, (name, kind, detail) in enumerate(offers)
    ]


def serve(requests: BinaryIO, replies: BinaryIO) -> int:
    """Answer one editor until it leaves. The exit status is 0 if it asked for a shutdown first."""
    server = Server()
    server.feature(lsp.INITIALIZE)(_initialize)
    server.feature(lsp.SHUTDOWN)(_shut_down)
    server.feature(lsp.TEXT_DOCUMENT_DID_OPEN)(_changed)
    server.feature(lsp.TEXT_DOCUMENT_DID_CHANGE)(_changed)
    server.feature(lsp.TEXT_DOCUMENT_DID_CLOSE)(_closed)
    server.feature(lsp.TEXT_DOCUMENT_HOVER)(_hover)
    server.feature(lsp.TEXT_DOCUMENT_DEFINITION)(_definition)
    server.feature(lsp.TEXT_DOCUMENT_REFERENCES)(_references)
    server.feature(lsp.TEXT_DOCUMENT_PREPARE_RENAME)(_prepare_rename)
    server.feature(lsp.TEXT_DOCUMENT_RENAME)(_rename)
    server.feature(lsp.TEXT_DOCUMENT_DOCUMENT_SYMBOL)(_outline)
    server.feature(lsp.TEXT_DOCUMENT_COMPLETION)(_completion)
    server.start_io(requests, replies)
    return 0 if server.has_shut_down else 1
