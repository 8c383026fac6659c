"""A table of drawings or structures to one web page that needs no other file and no network."""

import gzip
import json
import os
from base64 import b64encode
from collections import Counter
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from molxlate.api import models
from molxlate.api.read import Groups, groups_of
from molxlate.app.document_pictures import MOST_PAGES, PagePicture, picture_pages
from molxlate.app.figures import LEGEND
from molxlate.app.pictures import PicturedRow, find_drawings, picture_rows
from molxlate.app.reaction_cards import ReactionCard, read_reactions
from molxlate.app.rows import Prediction, read_predictions
from molxlate.app.templates import page_file, render
from molxlate.app.triage import FAILED, RIGHT, WITHHELD, Triage, label_of, read_labels, triage
from molxlate.core.paths import StrPath, paths_among
from molxlate.io.outputs import whole_file
from molxlate.reader.folder import open_reader
from molxlate.results.options import Options
from molxlate.translator.folder import is_translator

MOST_PICTURES = 2_000
MOST_ROWS = 100_000
ROWS_A_PAGE = 50


@dataclass(frozen=True)
class ReportSummary:
    """Where a report is, and how much of the predictions it holds."""

    path: Path
    rows: int  # in the predictions
    listed: int  # in the report, as text
    pictured: int
    not_found: int  # pictured rows whose drawing was not found
    changed: int = 0  # pictured pages that no longer hold the structures of their rows

    def __str__(self) -> str:
        return (
            f"{self.path}: {self.listed:,} of {self.rows:,} rows, {self.pictured:,} with pictures"
            + f"; {self.not_found:,} drawings were not found, see --images" * bool(self.not_found)
            + f"; {self.changed:,} pages no longer match their rows" * bool(self.changed)
        )


def report(
    predictions: StrPath,
    output: StrPath = "report.html",
    *,
    labels: StrPath | None = None,
    reactions: StrPath | None = None,
    pictures: int = 200,
    skip: int = 0,
    images: StrPath | None = None,
    model: models.ModelChoice = None,
    groups: Groups = None,
    workers: int | None = None,
) -> ReportSummary:
    """Write a page on which to check an output of `predict` or `extract` by eye.

    The `pictures` rows that most need a look, after the first `skip`, get pictures. `images` is a
    folder that holds the drawings or documents, if they are no longer at their paths. `model` and
    `groups` are those that the rows were read with. `reactions` is the other table of `extract`.
    """
    source, output = Path(predictions), Path(output)
    if output.suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"{output}: the report's name must end in .html")
    if not 0 <= pictures <= MOST_PICTURES or skip < 0:
        raise ValueError(
            f"a report has 0 to {MOST_PICTURES:,} rows with pictures, and skips 0 or more: "
            "use --skip for the next ones"
        )
    options = Options(groups_of(groups))
    # A translator finds no atoms, so the shipped reader stands in for it.
    run = Path(model).absolute() if isinstance(model, str | os.PathLike) else None
    reader = None if run and is_translator(run) else run
    open_reader(reader)  # a broken run should fail now
    true = read_labels(Path(labels)) if labels else {}
    cards = read_reactions(Path(reactions), pictures) if reactions else None

    # The file is read twice, so that millions of rows need not be held to choose among them.
    order = triage(read_predictions(source), true)
    total = len(order.groups)
    if skip >= total:
        raise ValueError(f"{source} has no rows" + f" after the first {skip:,}" * bool(skip))
    pictured = dict.fromkeys(order.by_need[skip : skip + pictures])
    listed = set(order.by_need[skip * (total > MOST_ROWS) :][:MOST_ROWS])
    rows = {
        place: row if place in pictured else row._replace(molfile="")
        for place, row in enumerate(read_predictions(source))
        if place in listed
    }

    chosen = [rows[place] for place in pictured]
    files = find_drawings(chosen, source.parent, Path(images) if images else None)
    subjects = [
        PicturedRow(row, file, _wrong_label(row, true))
        for row, file in zip(chosen, files, strict=True)
    ]
    drawings = [*files, *(row.path for row in rows.values())]
    is_of_documents = all(row.place for row in rows.values())
    with whole_file(
        output, inputs=[*paths_among(source, labels, groups, reactions), *drawings]
    ) as page:
        if is_of_documents:
            html, pages = picture_pages(subjects, reader, options, workers)
            places = list(rows)  # in reading order
        else:
            html, pages = picture_rows(subjects, reader, options, workers), []
            places = [place for place in order.by_confidence if place in rows]
        changed = sum(each.is_changed for each in pages)
        summary = ReportSummary(output, total, len(rows), len(pictured), files.count(""), changed)
        shown = dict(zip(pictured, html, strict=True))
        columns = _columns({place: rows[place] for place in places}, order, shown, true)
        notes = _notes(summary, order, skip, bool(true), is_of_documents)
        page.write(_page(source.name, columns, pages, notes, cards))
    return summary


def _wrong_label(row: Prediction, labels: dict[str, str]) -> str:
    label = label_of(row, labels)
    return "" if label == row.inchi else label


def _columns(
    rows: dict[int, Prediction], order: Triage, pictures: dict[int, str], labels: dict[str, str]
) -> dict[str, list[object]]:
    """The page's data. By column it compresses better than by row."""
    columns: dict[str, list[object]] = {
        name: [row[index] for row in rows.values()]
        for index, name in enumerate(Prediction._fields)
        if name != "molfile"
    }
    return columns | {
        "place": [row.place and row.place._asdict() for row in rows.values()],
        "row": [place + 1 for place in rows],
        "group": [order.groups[place] for place in rows],
        "label": [_wrong_label(row, labels) for row in rows.values()],
        "pictures": [pictures.get(place, "") for place in rows],
    }


def _notes(
    summary: ReportSummary, order: Triage, skip: int, labelled: bool, is_of_documents: bool
) -> list[str]:
    """A headline, and then every limit of the page."""
    counts, total = Counter(order.groups), summary.rows
    wrong = {name: count for name, count in counts.most_common() if name.startswith("wrong")}
    read = total - counts[FAILED] - counts[WITHHELD]
    withheld = f"{counts[WITHHELD]:,} withheld for low confidence, " * bool(counts[WITHHELD])
    notes = [f"{total:,} rows: {read:,} read, {withheld}{counts[FAILED]:,} failed."]
    if labelled:
        notes[0] += f" Against the labels, {counts[RIGHT]:,} right, {sum(wrong.values()):,} wrong."
        missing = f" Labels with no row: {order.missing:,}." if order.missing else ""
        notes.append(
            "A wrong row is counted under the first layer of its InChI that is not the label's, "
            f"and the atoms that differ are marked in yellow.{missing}"
        )
    if summary.listed < total:
        kinds = "".join(f" {name.capitalize()}: {count:,}." for name, count in wrong.items())
        notes.append(
            f"A report lists at most {MOST_ROWS:,} rows. This one lists, counts on its buttons and "
            f"searches {summary.listed:,}; --skip {skip + summary.listed} starts after them."
            + f" In the whole file:{kinds}"
            * bool(kinds)
        )
    if summary.pictured < total:
        after = skip + summary.pictured
        turns = "each kind of error take turns, and right rows come last"
        notes.append(
            f"Pictures are shown for {summary.pictured:,} rows: those that most need a look"
            + f", after the first {skip:,}" * bool(skip)
            + f". Failed rows and {turns if labelled else 'read rows take turns'}. "
            + f"For more, use --pictures (up to {MOST_PICTURES:,})"
            + f"; for the next ones, --skip {after}" * (after < total)
            + "."
        )
    if summary.not_found:
        notes.append(
            f"Rows whose file was not found: {summary.not_found:,}. Name its folder with --images."
        )
    if summary.changed:
        notes.append(f"Pages that no longer match their rows: {summary.changed:,}.")
    if is_of_documents:
        notes.append(
            f"In reading order, {ROWS_A_PAGE} rows at a time. Up to {MOST_PAGES} pages are shown "
            "whole. Click a box to go to its row, and any picture to enlarge it."
        )
    else:
        notes.append(
            f"Least confident first, {ROWS_A_PAGE} rows at a time. Drawings are shown as the model "
            "sees them, in grey, and at most 800 pixels across; click a picture to enlarge it."
        )
    return notes


def _page(
    title: str,
    columns: dict[str, list[object]],
    pages: list[PagePicture],
    notes: list[str],
    reactions: tuple[list[ReactionCard], int] | None,
) -> str:
    script = page_file("cards.js") + page_file("report.js")
    data = json.dumps(columns, separators=(",", ":"))
    return render(
        "report.html",
        title=title,
        notes=notes,
        legend=LEGEND,
        pages=pages,
        reactions=reactions,
        rows_a_page=ROWS_A_PAGE,
        data=b64encode(gzip.compress(data.encode(), 4, mtime=0)).decode(),
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )
