"""The app's HTTP API, and its workbench and the report in Chromium."""

import csv
import shutil
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from http.client import HTTPConnection
from itertools import cycle, islice
from pathlib import Path
from typing import TYPE_CHECKING

import pypdfium2

import molxlate
from features.inputs import Inputs
from features.rows import Row, command, median_seconds, seconds

if TYPE_CHECKING:
    from playwright.sync_api import Page

_PAPER = Path(__file__).parents[2] / "examples" / "paper.pdf"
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


def workbench(inputs: Inputs) -> Iterator[Row]:
    """From a drop or a key until the molecule is drawn, once the workers have started."""
    from playwright.sync_api import expect

    from molxlate.app.server import Server
    from molxlate.app.uploads import UploadReader

    def until_drawn(act: Callable[[], object]) -> None:
        act()
        tab.wait_for_selector("#card article:not(.old) img")
        tab.eval_on_selector("#card article", "card => card.classList.add('old')")

    def finish() -> None:
        expect(tab.locator("#summary")).not_to_contain_text("Reading", timeout=3_600_000)

    def key_press() -> float:
        return median_seconds([partial(until_drawn, partial(tab.keyboard.press, "a"))] * 15)

    short, long = _repeated(inputs, 30), _repeated(inputs, inputs.size(256, 30))
    molxlate.extract(_PAPER)
    floor = seconds(partial(molxlate.extract, _PAPER))
    with closing(Server(UploadReader())) as server, _tab() as tab:
        tab.goto(server.url)
        tab.wait_for_selector("body[data-ready]", timeout=600_000)
        first = seconds(partial(until_drawn, partial(tab.set_input_files, "#choose", short)))
        yield Row(
            "the app's first structure of a PDF", 30, "page", first, "`extract`, a page", floor
        )
        finish()
        few = key_press()
        tab.set_input_files("#choose", long)
        expect(tab.locator("#summary")).to_contain_text("2 files")
        finish()
        count = int(tab.inner_text("#summary").split()[0].replace(",", ""))
        yield Row("accepting a row in the app", count, "row", key_press(), "after 30 pages", few)


def _repeated(inputs: Inputs, pages: int) -> Path:
    """The sample page, with its seven structures."""
    pdf, path = pypdfium2.PdfDocument.new(), inputs.folder() / "paper.pdf"
    pdf.import_pages(pypdfium2.PdfDocument(_PAPER), [0] * pages)
    pdf.save(path)
    return path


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
    def show(page: Path) -> None:
        tab.goto(page.as_uri())
        tab.wait_for_selector(".card")

    with _tab() as tab:
        show(pages[-1])
        return [seconds(partial(show, page)) for page in pages]


@contextmanager
def _tab() -> Iterator["Page"]:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=_QUIET)
        yield browser.new_page()
