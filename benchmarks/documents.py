"""Compare `molxlate extract` with OSRA: the same labelled pages, the same cores, one run.

    python benchmarks/documents.py SCORER SET...    (each holds files/, and its labels)

SCORER is the sets' own script: it takes a set and the two tables, and prints its figures as JSON.
Both readers are timed as whole processes. OSRA is given each page as a picture of 300 dpi, which
takes none of its time to make. It comes from `apt-get install osra`.
"""

import argparse
import csv
import json
import re
import resource
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import pypdfium2
from PIL import Image
from rdkit import Chem, rdBase

from measure import measured, run_molxlate
from molxlate.io.tables import read_table
from molxlate.parallel.cores import usable_cores
from molxlate.results.document import REACTION_COLUMNS, STRUCTURE_COLUMNS
from peers import PEER_ENVIRONMENT

TIME_LIMIT = 120  # seconds that OSRA may spend on one page
_OSRA_LINE = re.compile(r"(\S+) (\d+)x(\d+)-(\d+)x(\d+)")

Row = dict[str, object]


def stage(labelled: Path, scratch: Path) -> None:
    """Each page as pages/NUMBER/NAME, and as a picture in pictures/NUMBER/NAME.png."""
    files = labelled / "files"
    if (labelled / "pages.csv").exists():
        pages = [row[1:] for row in read_table(labelled / "pages.csv", "document", "page")]
    else:
        pages = [(file.name, "1") for file in files.iterdir()]
    for name, number in pages:
        page, picture = scratch / "pages" / number / name, scratch / "pictures" / number / name
        for folder in (page.parent, picture.parent):
            folder.mkdir(parents=True, exist_ok=True)
        if page.suffix == ".pdf":
            alone = pypdfium2.PdfDocument.new()
            alone.import_pages(pypdfium2.PdfDocument(files / name), number)
            alone.save(page)
            alone[0].render(scale=300 / 72).to_pil().save(f"{picture}.png")
        else:
            shutil.copyfile(files / name, page)
            shutil.copyfile(files / name, f"{picture}.png")


def read_with_molxlate(scratch: Path) -> tuple[list[Row], list[Row]]:
    tables = scratch / "structures.csv", scratch / "reactions.csv"
    run_molxlate(["extract", scratch / "pages", "-o", tables[0], "--reactions", tables[1]])
    structures, reactions = (
        [dict(row) for row in csv.DictReader(table.read_text("utf-8-sig").splitlines())]
        for table in tables
    )
    return structures, reactions


def read_with_osra(scratch: Path) -> tuple[list[Row], list[Row]]:
    with ThreadPoolExecutor(usable_cores()) as threads:
        pages = threads.map(_osra_rows, sorted((scratch / "pictures").glob("*/*.png")))
        return [row for page in pages for row in page], []


def _osra_rows(picture: Path) -> list[Row]:
    """A crash or a time-out gives none."""
    lines, command = "", ["osra", "--coordinates", "--resolution", "300", str(picture)]
    with suppress(subprocess.TimeoutExpired, subprocess.CalledProcessError):
        lines = subprocess.check_output(
            command, stderr=subprocess.DEVNULL, env=PEER_ENVIRONMENT, timeout=TIME_LIMIT, text=True
        )
    rows, size = list[Row](), Image.open(picture).size
    for number, (smiles, *corners) in enumerate(_OSRA_LINE.findall(lines), start=1):
        with rdBase.BlockLogs():
            molecule = Chem.MolFromSmiles(smiles)
            inchi = Chem.MolToInchi(molecule) if molecule and "*" not in smiles else ""
        box = (int(corner) / side for corner, side in zip(corners, size * 2, strict=True))
        kind = "markush" if "*" in smiles else "molecule"
        row = {"path": picture.with_suffix(""), "structure": number, "kind": kind}
        edges = dict(zip(("x0", "y0", "x1", "y1"), box, strict=True))
        rows.append({**row, "InChI": inchi, "SMILES": smiles, **edges})
    return rows


READERS = {"molxlate": read_with_molxlate, "osra": read_with_osra}


def figures(scorer: Path, labelled: Path, reader: str, scratch: Path) -> dict[str, float]:
    before = _core_seconds()
    with measured() as cost:
        tables = READERS[reader](scratch)
    pages = len(list((scratch / "pages").glob("*/*")))
    times = {"seconds a page": cost.seconds, "core-seconds a page": _core_seconds() - before}
    paths = [scratch / f"{reader}-{name}.csv" for name in ("structures", "reactions")]
    for path, columns, rows in zip(
        paths, (STRUCTURE_COLUMNS, REACTION_COLUMNS), tables, strict=True
    ):
        with path.open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, columns)
            writer.writeheader()
            writer.writerows(row | {"page": Path(str(row["path"])).parent.name} for row in rows)
    scores = json.loads(subprocess.check_output([sys.executable, scorer, labelled, *paths]))
    return {**scores, **{name: round(total / pages, 3) for name, total in times.items()}}


def _core_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("scorer", type=Path)
    parser.add_argument("sets", nargs="+", type=Path, metavar="SET")
    parser.add_argument("--readers", nargs="+", choices=READERS, default=list(READERS))
    options = parser.parse_args()
    if "osra" in options.readers and not shutil.which("osra"):
        parser.error("OSRA is not installed: `apt-get install osra`, or choose --readers")
    for labelled in options.sets:
        with TemporaryDirectory() as scratch:
            stage(labelled, Path(scratch))
            for reader in options.readers:
                found = figures(options.scorer, labelled, reader, Path(scratch))
                print(labelled.name, reader, json.dumps(found), flush=True)


if __name__ == "__main__":
    main()
