"""The compounds that a page's lists and tables make of its Markush structures."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from molxlate.chem.definitions import read_definitions
from molxlate.chem.diagram import InvalidMolecule
from molxlate.chem.substitution import as_value, variables_of
from molxlate.chem.values import make_compound
from molxlate.core.errors import CodedWarning
from molxlate.documents.finding.detector import Layout
from molxlate.documents.labels.assignment import caption
from molxlate.documents.labels.numbering import in_series
from molxlate.documents.r_groups.entries import MOST_COMPOUNDS, Entry, Fragment, stem
from molxlate.documents.r_groups.lists import find_lists
from molxlate.documents.r_groups.tables import TableReader
from molxlate.documents.r_groups.templates import Assigned, Drawing, assign
from molxlate.documents.text.page_text import PageText
from molxlate.results.document import Structure
from molxlate.results.options import Options
from molxlate.results.reading import DOUBTFUL, LOW_CONFIDENCE, Candidate, Kind, Reading

_MOST_SHOWN = 4  # reasons in one warning, and labels for each
_NOT_FOUND = "{} is defined, but was not found in the structure"
_LOST_VARIABLE = 0.3  # the certainty of a molecule that should have had one


def with_compounds(
    structures: Sequence[Structure], text: PageText, layout: Layout, options: Options
) -> list[Structure]:
    """The structures of `text.drawings`, and after them each compound that the page defines.

    A Markush structure gains a warning if a definition of it makes no compound.
    """
    drawings, fragments = list[Drawing](), list[Fragment]()
    for structure, box in zip(structures, text.drawings, strict=True):
        if structure.kind is Kind.FRAGMENT:
            value = as_value(structure.smiles)
            fragments.append(Fragment(box, value, structure.label, structure.confidence))
        else:
            is_open = structure.kind is Kind.MARKUSH
            names = variables_of(structure.reading.sketch, options.groups) if is_open else ()
            drawings.append(Drawing(structure, box, frozenset(names)))
    templates = [drawing for drawing in drawings if drawing.variables]
    near = [template.box for template in templates]
    variables = {name for template in templates for name in template.variables}
    blocks = find_lists(text, near, fragments)
    blocks += TableReader(text, layout, variables, fragments).tables(near)
    assigned = [each for block in blocks for each in assign(block, drawings, text, layout)]
    labels = {each.entry.label for each in assigned} | {one.label for one in structures}

    found = list(structures)
    for drawing in drawings:
        found[drawing.structure.number - 1] = _doubted_if_listed(drawing, text)
    for template in templates:
        number, room = template.structure.number, MOST_COMPOUNDS + len(structures) - len(found)
        series = _Series(template.structure, variables, fragments, options.groups)
        for label, reading in series.made([a for a in assigned if a.template is template], room):
            found.append(Structure(len(found) + 1, None, reading, in_series(label, labels), number))
        found[number - 1] = series.with_faults()
    return found


def _doubted_if_listed(drawing: Drawing, text: PageText) -> Structure:
    """A molecule over a list of compounds, such as "3a, R = H", has lost its variable."""
    structure = drawing.structure
    lines = caption(text, drawing.box) if structure.inchi and "," in structure.label else []
    names = [name for line in lines for own in read_definitions(line.text) for name in own.values]
    if len(names) < 2:
        return structure
    why = CodedWarning("unresolved", _NOT_FOUND.format(names[0]))
    reading = replace(
        structure.reading,
        confidence=_LOST_VARIABLE * structure.confidence,
        warnings=(why, *structure.reading.warnings),
    )
    return replace(structure, reading=reading)


def to_compound(
    template: Reading,
    entry: Entry,
    groups: Mapping[str, str],
    certainty: float = 1,
    on_page: Collection[str] = (),
) -> Reading:
    """Raises `InvalidMolecule` if the entry, which has one value for each variable, makes none.

    `certainty` is that the entry is this structure's. `on_page` are other structures' variables.
    """
    values = {name: value for name, (value,) in entry.values.items()}
    drawn, nested = variables_of(template.sketch, groups), "".join(values.values())
    for name in [name for name in values if name not in drawn and name not in nested]:
        # An X may have left in a reaction, but an R was more likely lost or misread.
        if name.startswith("R") or name not in on_page:
            raise InvalidMolecule(_NOT_FOUND.format(name))
        del values[name]
    molecule, spelling = make_compound(
        template.sketch, values, groups, is_recognised=entry.confidence < 1
    )
    # OCR's confidence is a mean over characters, of which a value has a few.
    confidence = template.confidence * certainty * spelling * entry.confidence**2
    warnings = [warning for warning in template.warnings if warning.code != "indefinite"]
    warnings += [*molecule.warnings, *[LOW_CONFIDENCE] * (confidence < DOUBTFUL)]
    return replace(
        template,
        inchi=molecule.inchi,
        smiles=molecule.smiles,
        molfile=molecule.molfile,
        confidence=confidence,
        kind=Kind.MOLECULE,
        candidates=(Candidate(molecule.inchi, molecule.smiles, confidence),),
        error="",
        warnings=tuple(dict.fromkeys(warnings)),
    )


@dataclass
class _Series:
    """The compounds of one Markush structure, and why some of its entries make none."""

    template: Structure
    on_page: set[str]
    fragments: Sequence[Fragment]
    groups: Mapping[str, str]
    faults: dict[str, list[str]] = field(default_factory=dict)  # the labels that have each

    def made(self, assigned: Sequence[Assigned], room: int) -> Iterator[tuple[str, Reading]]:
        listed = [each.entry.compounds(is_alone=len(assigned) == 1) for each in assigned]
        if (count := sum(map(len, listed))) > room:
            self.faults[f"a page may define at most {MOST_COMPOUNDS} compounds"] = []
            return
        own = self.template.label if count == 1 and "," not in self.template.label else ""
        seen = set()
        for (_, entry, certainty), compounds in zip(assigned, listed, strict=True):
            # A list with one open value, such as "H, alkyl", is open as a whole.
            for compound, reading in self._readings(entry, compounds, certainty):
                label = compound.label or own
                if len(label) == 1 and label.islower():  # the b of 3b
                    label = stem(self.template.label) + label
                if (label, reading.inchi) not in seen:
                    seen.add((label, reading.inchi))
                    yield label, reading

    def _readings(
        self, entry: Entry, compounds: Sequence[Entry], certainty: float
    ) -> list[tuple[Entry, Reading]]:
        try:
            if not compounds:
                raise InvalidMolecule("the lists of values are not paired")
            return [(compound, self._reading(compound, certainty)) for compound in compounds]
        except InvalidMolecule as fault:
            self.faults.setdefault(str(fault), []).extend(filter(None, [entry.label]))
            return []

    def _reading(self, compound: Entry, certainty: float) -> Reading:
        drawn = {fragment.smiles: fragment.confidence for fragment in self.fragments}
        for (value,) in compound.values.values():
            certainty *= drawn.get(value, 1)
        made = to_compound(self.template.reading, compound, self.groups, certainty, self.on_page)
        return replace(made, box=None, atoms=(), bonds=(), notes=())

    def with_faults(self) -> Structure:
        reasons = [
            f"{_first_few(labels, ', ')} not resolved: {fault}".lstrip()
            for fault, labels in self.faults.items()
        ]
        reading = self.template.reading
        why = [CodedWarning("unresolved", _first_few(reasons, "; "))] * bool(reasons)
        return replace(self.template, reading=replace(reading, warnings=(*reading.warnings, *why)))


def _first_few(texts: Sequence[str], between: str) -> str:
    others = len(texts) - _MOST_SHOWN
    return between.join(texts[:_MOST_SHOWN]) + f" and {others} more" * (others > 0)
