"""The pictures of one row, which are made only when it is looked at."""

from collections.abc import Mapping

from molxlate.app.figures import candidate_figures, drawing_figure, in_cutout, reading_figure
from molxlate.app.templates import macro
from molxlate.app.workbench.corrections import Change, changed
from molxlate.app.workbench.entries import Entry, as_json


def view(groups: Mapping[str, str], entry: Entry, change: Change | None = None) -> str:
    """The row after a change, if there is one, and the HTML of its pictures and candidates."""
    if change:
        entry = changed(entry, change, groups)
    reading, cutout = entry.reading, entry.cutout()
    figures = [drawing_figure(cutout.ink, in_cutout(reading, cutout))] if cutout else []
    figures.append(reading_figure(reading, "Corrected to" * entry.is_corrected))
    others = [each.smiles for each in reading.candidates]
    candidates = candidate_figures(reading) if others not in ([], [reading.smiles]) else []
    return as_json(entry=entry, pictures=macro("pictures", [], figures), candidates=candidates)
