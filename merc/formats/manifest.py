"""The manifest of a stored network. docs/formats.md describes it."""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from typing import Any, NamedTuple

from merc.check.operators import parse_operator
from merc.diagnostics.errors import Error, ParseError
from merc.diagnostics.source import Source
from merc.formats.files import Path, read_whole
from merc.formats.outputs import is_own_lps
from merc.model.network import Operated, Parallel, Tree

NAME = "manifest.json"
FORMAT = "merc-network"
VERSION = 1
_OPERATORS = ("allow", "block", "comm", "hide", "rename")


class Manifest(NamedTuple):
    files: list[str]
    tree: Tree
    terminate: str


def dumps(tree: Tree, files: Sequence[str], terminate: str) -> str:
    def encode(node: Tree) -> dict[str, object]:
        if isinstance(node, int):
            return {"component": node}
        if isinstance(node, Parallel):
            return {"parallel": [encode(part) for part in node.parts]}
        return {"operator": node.operator.kind, "set": node.operator.set_text(), "operand": encode(node.operand)}

    components = [os.path.basename(file) for file in files]
    document = {"format": FORMAT, "version": VERSION, "components": components, "terminate": terminate}
    return json.dumps(document | {"network": encode(tree)}, indent=1) + "\n"


def read(path: Path) -> Manifest:
    source = Source.decode(read_whole(path), path)
    if source.is_utf16:
        raise ParseError.at("utf-16", source, None)

    def fault(reason: str) -> ParseError:
        return ParseError.at("bad-manifest", source, None, reason=reason)

    def decode(node: Any) -> Tree:
        match node:
            case {"component": int(number)} if 0 <= number < len(files):
                return number
            case {"parallel": [_, *_] as parts}:
                return Parallel([decode(part) for part in parts])
            case {"operator": str(kind), "set": str(names), "operand": operand} if kind in _OPERATORS:
                try:
                    operator = parse_operator(kind, names)
                except Error as error:
                    raise fault(f"in the set of `{kind}`: {error.diagnostics[0].message}") from None
                return Operated(operator, decode(operand))
        raise fault("each node of `network` must be a known `component`, a `parallel` or an `operator`")

    try:
        document = json.loads(source.text)
    except json.JSONDecodeError as error:
        raise ParseError.at("bad-manifest", source, (error.pos, error.pos + 1), reason=error.msg.lower()) from None
    except ValueError:
        raise fault("a number in it is too long") from None
    match document:
        case {"format": "merc-network", "version": version} if version != VERSION:
            raise fault(f"it has format version {version}, and this merc reads version {VERSION}")
        case {
            "format": "merc-network",
            "version": _,
            "components": [*files],
            "terminate": str(name),
            "network": network,
        }:
            if not all(isinstance(file, str) and file.isprintable() for file in files):
                raise fault("`components` must list file names")
            return Manifest([os.path.join(os.path.dirname(path), file) for file in files], decode(network), name)
    raise fault(f'it needs "format": "{FORMAT}", and `version`, `components`, `terminate` and `network`')


def _listed_in(path: str) -> list[str] | None:
    """The files of a stored network's components; None if there is no manifest."""
    try:
        return read(path).files
    except Error:
        return None


def refuse_foreign(files: Sequence[str]) -> None:
    """Of the files to write, the last is the manifest. Only what merc wrote may be replaced."""
    *components, path = files
    foreign = [file for file in components if os.path.lexists(file) and not is_own_lps(file)]
    if os.path.lexists(path) and _listed_in(path) is None:
        foreign.append(path)
    if foreign:
        notes = ["move it away; `--force` and `force=True` replace it"]
        raise Error.at("foreign-file", Source("", foreign[0]), None, notes)


def stale_components(files: Sequence[str], model_file: str) -> list[str]:
    """What merc wrote for the network that `files` replace, and that is no longer needed."""
    path = files[-1]
    needed = {os.path.realpath(file).casefold() for file in (*files, model_file)}  # the file system may ignore case
    return [
        file
        for file in _listed_in(path) or ()
        if os.path.dirname(file) == os.path.dirname(path)
        and os.path.realpath(file).casefold() not in needed
        and is_own_lps(file)
    ]


def expression(tree: Tree, components: Sequence[str]) -> str:
    """The network as an mCRL2 process expression."""
    if isinstance(tree, int):
        return components[tree]
    if isinstance(tree, Parallel):
        return " || ".join([expression(part, components) for part in tree.parts])
    return f"{tree.operator.kind}({tree.operator.set_text()}, {expression(tree.operand, components)})"
