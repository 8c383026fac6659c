"""The pictures of a report's rows.

A file of predictions holds no atoms, so each drawing is read again. That reading lends its marks
and layout only if it is the file's molecule: what is shown always comes from the file.
"""

import os
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice, takewhile
from operator import attrgetter, eq
from pathlib import Path, PureWindowsPath
from typing import NamedTuple, TypeAlias, TypeVar

from rdkit import Chem

from molxlate.api.jobs import TIMEOUT
from molxlate.app.differences import differing_atoms, nearest_tautomer
from molxlate.app.figures import absent_figure, drawing_figure, molecule_figure
from molxlate.app.layout import inchi_of, laid_out, smiles_of
from molxlate.app.rows import Prediction
from molxlate.app.templates import macro
from molxlate.core.errors import ImageError
from molxlate.images.ink import Pixels
from molxlate.images.loader import load_frames
from molxlate.images.search import find_images, most_readable
from molxlate.parallel.isolation import Isolated
from molxlate.parallel.worker import note
from molxlate.reader.folder import open_reader
from molxlate.results.display import as_drawn, from_molfile
from molxlate.results.model import Model
from molxlate.results.options import Options
from molxlate.results.reading import Reading

Result = TypeVar("Result")
Smiles: TypeAlias = Mapping[str, str | None]  # of each InChI; None if it crashes the parser

CRASHED = macro("pictures", ["This row has no pictures: making them crashed or took too long."], [])
NOT_FOUND = "file not found; see --images"


class PicturedRow(NamedTuple):
    """A row that gets pictures."""

    row: Prediction
    file: str  # empty if the drawing was not found
    label: str  # the true InChI, if it is not the row's


def find_drawings(rows: Sequence[Prediction], beside: Path, images: Path | None) -> list[str]:
    """Each row's file under `images`, or else at its own path from here or from `beside`."""
    if images is None:
        options = ((row.path, os.path.join(beside, row.path)) for row in rows)
        return [next(filter(os.path.isfile, paths), "") for paths in options]
    if not images.is_dir():
        raise ValueError(f"{images} is not a folder")
    names = [PureWindowsPath(row.path or f"{row.image_id}.any") for row in rows]
    by_stem: dict[str, list[str]] = {name.stem: [] for name in names}
    for file in find_images([images]):
        by_stem.get(os.path.splitext(os.path.basename(file))[0], []).append(file)
    return [_closest(name, by_stem[name.stem]) for name in names]


def _closest(name: PureWindowsPath, files: Sequence[str]) -> str:
    """The file whose path ends most like `name`; none if two are equally close and readable."""
    matches = (map(eq, name.parts[::-1], PureWindowsPath(file).parts[::-1]) for file in files)
    likeness = [sum(takewhile(bool, parts)) for parts in matches]
    best = max(likeness, default=0)
    closest = most_readable([f for f, like in zip(files, likeness, strict=True) if like == best])
    return closest[0] if len(closest) == 1 else ""


def picture_rows(
    subjects: Sequence[PicturedRow], reader: Path | None, options: Options, workers: int | None
) -> list[str]:
    """The HTML of each subject's pictures."""
    done = in_workers(
        partial(_picture_file, reader, options), subjects, attrgetter("file"), workers
    )
    html = {
        subject: pictures
        for job, results in done
        for subject, pictures in zip(job, results or [CRASHED] * len(job), strict=True)
    }
    return [html[subject] for subject in subjects]


def in_workers(
    picture: Callable[[Smiles, Sequence[PicturedRow]], Result],
    subjects: Sequence[PicturedRow],
    key: Callable[[PicturedRow], Hashable],
    workers: int | None,
) -> list[tuple[list[PicturedRow], Result | None]]:
    """The subjects that share each `key`, with their pictures, or None if making those failed."""
    isolated = Isolated(workers)
    # Parsed first and on their own, so that an InChI that crashes RDKit costs no other picture.
    inchis = list({inchi for each in subjects for inchi in (each.row.inchi, each.label) if inchi})
    smiles = dict(zip(inchis, isolated.map(smiles_of, inchis), strict=True))
    by_key = defaultdict[Hashable, list[PicturedRow]](list)
    for subject in subjects:
        by_key[key(subject)].append(subject)
    jobs = list(by_key.values())
    return list(zip(jobs, isolated.map(partial(picture, smiles), jobs, TIMEOUT), strict=True))


def _picture_file(
    reader: Path | None,
    options: Options,
    smiles: Smiles,
    subjects: Sequence[PicturedRow],
) -> list[str]:
    """The rows of one file, whose frames are decoded only once."""
    model, file = open_reader(reader), subjects[0].file
    # A row with no molecule has no marks, and its drawing may be one that stalls the model.
    wanted = {row.frame for row, _, _ in subjects if row.inchi or row.smiles}
    last = max(subject.row.frame for subject in subjects)
    html: dict[PicturedRow, str] = {}
    frames: Iterator[Pixels | ImageError] = load_frames(file) if file else iter(())
    for frame, ink in enumerate(islice(frames, last), start=1):
        note(frame)  # the time limit is for each frame, and for each row
        again = _read(model, ink, options) if frame in wanted else Reading()
        html |= {s: row_pictures(s, ink, again, smiles) for s in subjects if s.row.frame == frame}
    absent = ImageError("the file has no such frame" if file else NOT_FOUND)
    return [html.get(each) or row_pictures(each, absent, Reading(), smiles) for each in subjects]


def _read(model: Model, ink: Pixels | ImageError, options: Options) -> Reading:
    try:
        return Reading() if isinstance(ink, ImageError) else model.read(ink, options)
    except Exception:  # noqa: BLE001 - a drawing that breaks the model is one to show
        return Reading()


def is_same(row: Prediction, again: Reading) -> bool:
    """A row may lack an InChI that the model gave, if that was too unsure."""
    return row.inchi == again.inchi if row.inchi else row.smiles == again.smiles


def row_pictures(
    subject: PicturedRow, ink: Pixels | ImageError, again: Reading, smiles: Smiles
) -> str:
    """The drawing, the row's molecule and its label's. `again` is what the ink now reads as."""
    note(None)
    row, drawn, notes = subject.row, as_drawn(again.molfile, again.atoms, again.bonds), []
    agrees = is_same(row, again)
    if isinstance(ink, ImageError):
        figures = [absent_figure(f"Not shown: {ink}", "Drawing")]
    else:
        figures = [drawing_figure(ink, again if agrees else replace(again, atoms=(), bonds=()))]
        if not agrees:
            notes.append(
                f"Read again, this drawing gave {again.smiles or 'no molecule'}, so it has no "
                "marks. The row may be from another model or image; its own molecule is shown."
            )
        elif row.confidence is not None and abs(row.confidence - again.confidence) > 0.01:
            notes.append(
                "The marks are from reading the drawing again, which gave the same molecule "
                f"with confidence {again.confidence:.3f}."
            )

    from_inchi = smiles.get(row.inchi) or ""
    is_smiles_right = not row.inchi or inchi_of(row.smiles) == row.inchi
    molecule = drawn if agrees else _own_molecule(row, drawn, is_smiles_right, from_inchi)
    if row.smiles and not is_smiles_right and row.smiles != again.smiles * agrees:
        notes.append("This row's SMILES does not give its InChI. The InChI is what is drawn.")
    true = None
    if true_smiles := smiles.get(subject.label):
        true = laid_out(nearest_tautomer(true_smiles, molecule), molecule or drawn)
    ours, theirs = differing_atoms(molecule, true) if true and molecule else ([], [])
    if molecule:
        figures.append(molecule_figure(molecule, "Read as", ours))
    else:
        figures.append(
            absent_figure("Not a valid InChI" if row.inchi else "No molecule", "Read as")
        )
    if true:
        figures.append(molecule_figure(true, "Label", theirs))
    elif subject.label:
        figures.append(absent_figure("Not a valid InChI", "Label"))
    return macro("pictures", notes, figures)


def _own_molecule(
    row: Prediction, like: Chem.Mol | None, is_smiles_right: bool, from_inchi: str
) -> Chem.Mol | None:
    """The row's molfile has the drawing's layout, and its SMILES the drawn tautomer."""
    if row.molfile and inchi_of(row.molfile) == row.inchi:
        return from_molfile(row.molfile)
    return laid_out(row.smiles if is_smiles_right else from_inchi, like)
