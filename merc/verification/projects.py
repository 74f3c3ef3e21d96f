"""The project files of mcrl2ide: XML that names a specification, and properties in the folder `properties`."""

from __future__ import annotations

import os
from typing import NamedTuple
from xml.etree import ElementTree

from merc.diagnostics.errors import ParseError
from merc.diagnostics.source import Source
from merc.formats.files import read_whole


class Project(NamedTuple):
    specification: str
    properties: list[str]  # the paths of `.mcf` files, and of `.equ` files, which hold an equivalence


def read_project(path: str) -> Project:
    source = Source("", path)
    try:
        root = ElementTree.fromstring(read_whole(path))
    except (ElementTree.ParseError, ValueError, LookupError) as error:  # the last two are for an odd encoding
        raise ParseError.at("bad-project", source, None, reason=error) from None
    specification = root.findtext(".//spec")
    if not specification:
        raise ParseError.at("bad-project", source, None, reason="it has no `spec` element with a file's name")
    folder = os.path.dirname(path)
    stems = [os.path.join(folder, "properties", element.text or "") for element in root.iter("property")]
    return Project(os.path.join(folder, specification.strip()), list(map(_property_file, stems)))


def _property_file(stem: str) -> str:
    is_equivalence = os.path.exists(f"{stem}.equ") and not os.path.exists(f"{stem}.mcf")
    return f"{stem}.equ" if is_equivalence else f"{stem}.mcf"
