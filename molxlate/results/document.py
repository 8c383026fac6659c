"""What is found in a document: its pages, and the structures and reactions on each."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from molxlate.results.reading import Box, Kind, Reading

if TYPE_CHECKING:
    from molxlate.chem.descriptors import Descriptors

Cells: TypeAlias = dict[str, str | float | None]  # a row by its columns; None is a missing number

STRUCTURE_COLUMNS = (
    *("path", "page", "structure", "label", "kind"),
    *("InChI", "SMILES", "confidence", "error", "warning"),
    *("x0", "y0", "x1", "y1", "template", "InChIKey", "formula", "weight"),
)
REACTION_COLUMNS = (
    *("path", "page", "reaction", "label", "reactants", "products"),
    *("conditions", "SMILES", "confidence", "template"),
)


@dataclass(frozen=True)
class Structure:
    """One drawing on a page, or a compound that was made from one."""

    number: int  # on its page, in reading order, from 1
    box: Box | None  # without its label, in fractions of the page as it is shown; None if not drawn
    reading: Reading  # its atoms are in the units of the page's size
    label: str = ""
    template: int | None = None  # the number of the Markush structure that it was made from
    crop: bytes = field(default=b"", repr=False, compare=False)  # the box, as a small PNG

    @property
    def kind(self) -> Kind:
        """Molecule, Markush or fragment. One that could not be read counts as a molecule."""
        kind = self.reading.kind
        return kind if kind in (Kind.MARKUSH, Kind.FRAGMENT) else Kind.MOLECULE

    @property
    def inchi(self) -> str:
        return self.reading.inchi

    @property
    def smiles(self) -> str:
        return self.reading.smiles

    @property
    def confidence(self) -> float:
        return float(self.reading.confidence)

    @property
    def error(self) -> str:
        return self.reading.error

    @property
    def warning(self) -> str:
        return self.reading.warning

    @property
    def inchikey(self) -> str:
        """Like the formula and the weight, it is given only where the InChI is."""
        return self._descriptors.inchikey

    @property
    def formula(self) -> str:
        return self._descriptors.formula

    @property
    def weight(self) -> float | None:
        """In g/mol."""
        return self._descriptors.weight

    @cached_property
    def _descriptors(self) -> "Descriptors":
        from molxlate.chem.descriptors import describe  # RDKit is slow to import

        return describe(self.inchi, self.smiles)

    def export(self) -> Cells:
        """Its row of the table, but for the path and the page."""
        corners = [round(float(corner), 4) for corner in self.box] if self.box else [None] * 4
        return {
            "structure": self.number,
            "label": self.label,
            "kind": self.kind.value,
            "InChI": self.inchi,
            "SMILES": self.smiles,
            "confidence": round(self.confidence, 4),
            "error": self.error,
            "warning": self.warning,
            **dict(zip(Box._fields, corners, strict=True)),
            "template": self.template,
            "InChIKey": self.inchikey,
            "formula": self.formula,
            "weight": self.weight,
        }

    def _repr_html_(self) -> str:
        from molxlate.results.document_display import structures_html

        return structures_html([self])


@dataclass(frozen=True)
class Reaction:
    """One arrow on a page, or a reaction that was made from a general one."""

    number: int  # on its page, from 1
    reactants: tuple[int, ...]  # the numbers of structures on that page
    products: tuple[int, ...]
    smiles: str  # with a * where it is general
    confidence: float
    conditions: str = ""
    label: str = ""
    template: int | None = None  # the number of the general reaction that it was made from
    box: Box | None = None  # the arrow's, in fractions of the page; None if not drawn
    rxnfile: str = field(default="", repr=False)

    def export(self) -> Cells:
        """Its row of the table, but for the path and the page."""
        return {
            "reaction": self.number,
            "label": self.label,
            "reactants": " ".join(map(str, self.reactants)),
            "products": " ".join(map(str, self.products)),
            "conditions": self.conditions,
            "SMILES": self.smiles,
            "confidence": round(self.confidence, 4),
            "template": self.template,
        }

    def _repr_html_(self) -> str:
        from molxlate.results.document_display import reactions_html

        return reactions_html([self])


class Contents(NamedTuple):
    """What reading a page gives."""

    structures: tuple[Structure, ...] = ()
    reactions: tuple[Reaction, ...] = ()
    error: str = ""  # why some of it is missing


@dataclass(frozen=True)
class Page:
    """The structures and reactions on a page, or the reason why it was not read."""

    path: str  # empty for a document that was given in memory
    number: int | None  # from 1; None stands for a whole file that could not be opened
    structures: tuple[Structure, ...] = ()
    error: str = ""
    size: tuple[float, float] = (0, 0)  # as it is shown: in points if it is a PDF's, else in pixels
    preview: bytes = field(default=b"", repr=False, compare=False)  # a JPEG, if it has structures
    reactions: tuple[Reaction, ...] = ()

    def export(self) -> list[Cells]:
        """A row for each structure, and then one for the page's own error, if it has one."""
        empty: Cells = dict.fromkeys(STRUCTURE_COLUMNS, "") | dict.fromkeys(_NUMBERS)
        rows = [structure.export() for structure in self.structures]
        if self.error:
            rows.append({"error": self.error})
        return [empty | {"path": self.path, "page": self.number} | row for row in rows]

    def export_reactions(self) -> list[Cells]:
        return [{"path": self.path, "page": self.number} | each.export() for each in self.reactions]

    def _repr_html_(self) -> str:
        from molxlate.results.document_display import pages_html

        return pages_html([self])


@dataclass(frozen=True)
class Document:
    """The pages that were asked for, in order."""

    path: str
    pages: tuple[Page, ...] = field(repr=False)

    @property
    def structures(self) -> list[Structure]:
        return [structure for page in self.pages for structure in page.structures]

    @property
    def reactions(self) -> list[Reaction]:
        return [reaction for page in self.pages for reaction in page.reactions]

    def export(self) -> list[Cells]:
        """The rows of `molxlate extract`'s table, as `pandas.DataFrame` takes them."""
        return [row for page in self.pages for row in page.export()]

    def export_reactions(self) -> list[Cells]:
        """The rows of the table that `--reactions` writes."""
        return [row for page in self.pages for row in page.export_reactions()]

    def _repr_html_(self) -> str:
        from molxlate.results.document_display import pages_html

        return pages_html(self.pages)


_NUMBERS = "structure", "confidence", *Box._fields, "template", "weight"
