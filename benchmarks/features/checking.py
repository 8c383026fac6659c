"""The app's HTTP API and the report. `checking.py` times their pages in a browser."""

import csv
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from http.client import HTTPConnection
from itertools import cycle, islice

import molxlate
from features.material import Material
from features.rows import Row, command, median_seconds


def app(material: Material) -> Iterator[Row]:
    from molxlate.checking.desk import Desk
    from molxlate.checking.serving import Server

    with closing(Server(Desk())) as server:
        connection = HTTPConnection("127.0.0.1", server.port)

        def post(file: bytes) -> None:
            connection.request("POST", "/api/read", file)
            if (response := connection.getresponse()).status != 200 or not response.read():
                raise SystemExit(f"the app answered with {response.status}")

        for name, files in material.by_size().items():
            drawings = [file.read_bytes() for file in files[:20]]
            list(map(post, drawings))  # so that neither way is the first to meet them
            taken, peer = (
                median_seconds(partial(way, drawing) for drawing in drawings)
                for way in (post, molxlate.read)
            )
            yield Row(f"`POST /api/read`, a {name} file", 1, "image", taken, "`read`", peer)


def report(material: Material) -> Iterator[Row]:
    """Its time goes on reading the pictured rows' drawings again, so `predict` is its floor."""
    folder, files = material.folder(), material.files[: material.size(200, 40)]
    for pictured, count in (20, 20), (len(files), material.size(50_000, 1000)):
        few, many = folder / f"few-{count}.csv", folder / f"many-{count}.csv"
        floor = command("predict", *files[:pictured], "-o", few).seconds
        header, *rows = csv.reader(few.read_text(encoding="utf-8").splitlines())
        with many.open("w", encoding="utf-8", newline="") as file:
            again = islice(enumerate(cycle(rows)), count)
            csv.writer(file).writerows([header, *([f"{n}-{row[0]}", *row[1:]] for n, row in again)])
        cost = command("report", many, "-o", folder / f"{count}.html", "--pictures", pictured)
        yield Row.of("`report`", count, "row", cost, f"`predict` on {pictured} images", floor)
