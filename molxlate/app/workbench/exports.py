"""The checked table as a file: by `extract`'s own writers, or as a folder for `finetune`."""

from base64 import b64decode
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from hashlib import sha256
from io import BytesIO, StringIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, TypeAlias
from zipfile import ZipFile

from rdkit import Chem, rdBase

from molxlate.app.layout import molfile_like
from molxlate.app.workbench.entries import CheckedPage, Entry
from molxlate.chem.equations import reaction_smiles, rxnfile
from molxlate.documents.pages import PicturePage
from molxlate.documents.previews import crop_png
from molxlate.parallel.worker import note
from molxlate.results.document import REACTION_COLUMNS, STRUCTURE_COLUMNS, Reaction
from molxlate.results.reading import Box, Reading
from molxlate.results.rows import Row, reaction_rows, structure_rows
from molxlate.results.writers import output_to, write_csv

ExportName: TypeAlias = Literal[
    "structures.csv",
    "structures.tsv",
    "structures.sdf",
    "structures.jsonl",
    "structures.xlsx",
    "reactions.csv",
    "reactions.rdf",
    "finetune.zip",
]


def export(pages: Sequence[CheckedPage], name: ExportName, only_accepted: bool) -> bytes:
    if name == "finetune.zip":
        return _training_folder([entry for page in pages for entry in page.structures])
    is_of_reactions = name.startswith("reactions")
    columns = REACTION_COLUMNS if is_of_reactions else (*STRUCTURE_COLUMNS, "review")
    with TemporaryDirectory() as scratch:
        path = Path(scratch, name)
        table = output_to(path, columns, [path.suffix])
        with table.open() as append:
            for page in map(_accepted_part, pages) if only_accepted else pages:
                note(None)
                rows = _reactions(page) if is_of_reactions else _structures(page, path.suffix)
                append(table.format.formatted(rows)[0])
        return path.read_bytes()


def _accepted_part(page: CheckedPage) -> CheckedPage:
    accepted = tuple(entry for entry in page.structures if entry.verdict == "accepted")
    return replace(page, structures=accepted, error="")


def _structures(page: CheckedPage, suffix: str) -> list[Row]:
    entries = tuple(_for_table(entry, with_crop=suffix == ".xlsx") for entry in page.structures)
    reviews = [*(entry.review for entry in entries), ""]  # the last is for the page's own error
    rows = zip(structure_rows(replace(page, structures=entries)), reviews, strict=False)
    return [row._replace(cells=row.cells | {"review": review}) for row, review in rows]


def _for_table(entry: Entry, *, with_crop: bool) -> Entry:
    if entry.verdict == "rejected":  # people load the column of InChIs unchecked
        entry = replace(entry, reading=replace(entry.reading, inchi="", error="rejected by eye"))
    if with_crop and (cutout := entry.cutout()):
        entry = replace(entry, crop=crop_png(PicturePage(cutout.ink), Box(0, 0, 1, 1)))
    return entry


def _reactions(page: CheckedPage) -> list[Row]:
    """Those that still have all their structures, as these now are."""
    kept = {entry.number: entry for entry in page.structures if entry.verdict != "rejected"}
    whole = (each for each in page.reactions if {*each.reactants, *each.products} <= kept.keys())
    return reaction_rows(replace(page, reactions=tuple(_updated(each, kept) for each in whole)))


def _updated(reaction: Reaction, entries: dict[int, Entry]) -> Reaction:
    reactants, products = (
        [entries[n] for n in side] for side in (reaction.reactants, reaction.products)
    )
    reaction = replace(reaction, label=", ".join(each.label for each in products if each.label))
    if all(entry.smiles == entry.first_smiles for entry in (*reactants, *products)):
        return reaction
    # A reactant that is only written has no row: it is what the rows leave of the old SMILES.
    drawn = Counter(part for entry in reactants for part in _parts(entry.first_smiles or "*"))
    written = Counter(_parts(reaction.smiles.partition(">")[0])) - drawn
    formulas = [Reading(smiles=s, molfile=molfile_like(s, None)) for s in written.elements()]
    sides = [*(each.reading for each in reactants), *formulas], [each.reading for each in products]
    return replace(reaction, smiles=reaction_smiles(*sides), rxnfile=rxnfile(*sides))


def _parts(smiles: str) -> Iterator[str]:
    """Each molecule of a SMILES, canonical and without labels."""
    with rdBase.BlockLogs():
        mol = Chem.MolFromSmiles(smiles.partition(" ")[0])
    return filter(None, Chem.MolToSmiles(mol).split(".") if mol else [])


def _training_folder(entries: Sequence[Entry]) -> bytes:
    """Each drawing is named for its pixels, so the images of several exports can share a folder."""
    taught = {
        f"drawing-{sha256(entry.drawing.encode()).hexdigest()[:12]}": entry
        for entry in entries
        if entry.verdict == "accepted" and entry.inchi and entry.drawing
    }
    if not taught:
        raise ValueError("there is nothing to train on: accept or correct a drawn molecule first")
    labels = StringIO()
    labels.write("image_id,InChI\n")
    write_csv((Row({"image_id": name, "InChI": e.inchi}) for name, e in taught.items()), labels)
    with ZipFile(file := BytesIO(), "w") as archive:
        archive.writestr("labels.csv", labels.getvalue())
        for name, entry in taught.items():
            archive.writestr(f"images/{name}.png", b64decode(entry.drawing))
    return file.getvalue()
