"""`molxlate label-pages`."""

from pathlib import Path
from typing import Annotated

import typer

from molxlate.cli import options
from molxlate.io.tables import read_table


def label_pages(
    documents: Annotated[list[Path], typer.Argument(help="PDFs, or pictures of pages.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder to write.")],
    skip: Annotated[
        list[Path] | None,
        typer.Option(metavar="TABLE", help="Leave out the `document` and `page` of each row."),
    ] = None,
    workers: options.Workers = None,
) -> None:
    """Cut unlabelled documents into pages for `train-detector` and drawings for `train-reader`."""
    from molxlate.documents.train.labelling import label_pages

    rows = (row for table in skip or () for row in read_table(table, "document", "page"))
    skipped = {(name, int(page)) for _, name, page in rows}
    count = label_pages(documents, output, skip=skipped, workers=workers)
    typer.echo(f"{count:,} pages read, and written to {output}", err=True)
