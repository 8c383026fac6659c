"""The app's HTTP API and the report, which is also opened in Chromium."""

import csv
import shutil
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from http.client import HTTPConnection
from itertools import cycle, islice
from pathlib import Path

import molxlate
from features.inputs import Inputs
from features.rows import Row, command, median_seconds, seconds

_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


def app(inputs: Inputs) -> Iterator[Row]:
    from molxlate.app.server import Server
    from molxlate.app.uploads import UploadReader

    with closing(Server(UploadReader())) as server:
        connection = HTTPConnection("127.0.0.1", server.port)

        def post(file: bytes) -> None:
            connection.request("POST", "/api/read", file)
            if (response := connection.getresponse()).status != 200 or not response.read():
                raise SystemExit(f"the app answered with {response.status}")

        for name, files in inputs.by_size().items():
            drawings = [file.read_bytes() for file in files[:20]]
            list(map(post, drawings))  # so that neither way is the first to meet them
            taken, peer = (
                median_seconds(partial(way, drawing) for drawing in drawings)
                for way in (post, molxlate.read)
            )
            yield Row(f"`POST /api/read`, a {name} file", 1, "image", taken, "`read`", peer)


def report(inputs: Inputs) -> Iterator[Row]:
    """Its time goes on reading the pictured rows' drawings again, so `predict` is its floor."""
    folder, files = inputs.folder(), inputs.files[: inputs.size(200, 40)]
    for pictured, count in (20, 20), (len(files), inputs.size(50_000, 1000)):
        few, many = folder / f"few-{count}.csv", folder / f"many-{count}.csv"
        floor = command("predict", *files[:pictured], "-o", few).seconds
        header, *rows = csv.reader(few.read_text(encoding="utf-8").splitlines())
        with many.open("w", encoding="utf-8", newline="") as file:
            again = islice(enumerate(cycle(rows)), count)
            csv.writer(file).writerows([header, *([f"{n}-{row[0]}", *row[1:]] for n, row in again)])
        cost = command("report", many, "-o", folder / f"{count}.html", "--pictures", pictured)
        yield Row.of("`report`", count, "row", cost, f"`predict` on {pictured} images", floor)
    large, small = _opening(folder / f"{count}.html", folder / "20.html")
    yield Row("opening that report", count, "row", large, "one of 20 rows", small)


def _opening(*pages: Path) -> list[float]:
    from playwright.sync_api import sync_playwright

    def show(page: Path) -> None:
        tab.goto(page.as_uri())
        tab.wait_for_selector(".card")

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=_QUIET)
        tab = browser.new_page()
        show(pages[-1])
        return [seconds(partial(show, page)) for page in pages]
