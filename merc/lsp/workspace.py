"""The open documents and the files beside them, and which specification each formula belongs to."""

from __future__ import annotations

from pathlib import Path

from merc.diagnostics.errors import Error
from merc.diagnostics.source import Source
from merc.formats.files import read_whole
from merc.lsp.document import Document, is_formula


class Workspace:
    """Documents go by their paths. The text in the editor comes before the text on disk."""

    def __init__(self) -> None:
        self.open_texts: dict[str, str] = {}
        self.configured: str | None = None  # the specification for every formula
        self._documents: dict[str, Document] = {}

    def close(self, name: str) -> None:
        del self.open_texts[name]
        self._documents = {other: self._documents[other] for other in self.open_texts if other in self._documents}

    def document(self, name: str) -> Document | None:
        """The present version; None if it cannot be read."""
        try:
            text = self.open_texts[name] if name in self.open_texts else Source.decode(read_whole(name), name).text
        except Error:
            return None
        chosen = self._specification_for(name) if is_formula(name) else None
        specification = self.document(chosen) if chosen else None
        known = self._documents.get(name)
        if known is None or known.source.text != text or known.specification is not specification:
            known = self._documents[name] = Document(Source(text, name), specification)
        return known

    def family(self, document: Document) -> list[Document]:
        """A document's specification, followed by all the formulas about it that are open or lie near it."""
        specification = document.specification or document
        if is_formula(specification.name):
            return [document]
        folder = Path(specification.name).parent
        near = [*_files(folder, ".mcf"), *_files(folder / "properties", ".mcf")]
        names = dict.fromkeys(name for name in (*self.open_texts, *near) if is_formula(name))
        formulas = (self._formula_about(specification, name) for name in names)
        return [specification, *filter(None, formulas)]

    def _formula_about(self, specification: Document, name: str) -> Document | None:
        """The formula of that name, if it belongs to the specification.

        Where names do not tell, a formula in `properties` belongs to each specification that it type checks against,
        and any other to the only one.
        """
        if chosen := self._specification_for(name):
            return self.document(name) if chosen == specification.name else None
        candidates = self._candidates(name)
        formula = self.document(name) if specification.name in candidates else None
        if formula is None:
            return None
        own = Document(formula.source, specification)
        if own.has_errors:
            return None
        if Path(name).parent.name == "properties":
            return own
        rivals = (self.document(other) for other in candidates if other != specification.name)
        return own if all(Document(formula.source, rival).has_errors for rival in rivals if rival) else None

    def _candidates(self, formula: str) -> list[str]:
        folder = Path(formula).parent
        return self._specifications_in(folder) or self._specifications_in(folder.parent)

    def _specification_for(self, formula: str) -> str | None:
        if self.configured:
            return self.configured
        candidates = self._candidates(formula)
        like_named = [name for name in candidates if _is_like_named(formula, name)]
        if like_named:
            return max(like_named, key=len)
        if len(candidates) > 1 and formula in self.open_texts:
            candidates = [name for name in candidates if name in self.open_texts]
        return candidates[0] if len(candidates) == 1 else None

    def _specifications_in(self, folder: Path) -> list[str]:
        opened = [name for name in self.open_texts if Path(name).parent == folder and name.lower().endswith(".mcrl2")]
        return sorted({*opened, *_files(folder, ".mcrl2")})


def _files(folder: Path, suffix: str) -> list[str]:
    try:
        return sorted(str(path) for path in folder.iterdir() if path.suffix.lower() == suffix and path.is_file())
    except OSError:
        return []


def _is_like_named(formula: str, specification: str) -> bool:
    """abp.mcf, abp.live.mcf and abp_live.mcf all go with abp.mcrl2, and with abp_spec.mcrl2."""
    stem = Path(specification).stem.removesuffix("_spec")
    return Path(formula).name.startswith((f"{stem}.", f"{stem}_", f"{stem}-"))
