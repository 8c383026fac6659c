"""Time the app's HTTP API against `read`, and the report on a long file of predictions.

python benchmarks/checking.py IMAGES    (a folder of drawings)

The long file repeats the drawings' rows under new ids. So its page compresses somewhat better
than one of different molecules would.
"""

import argparse
import csv
import shutil
import statistics
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from http.client import HTTPConnection
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

import molxlate
from measure import measured, run_molxlate
from molxlate.batch.finding import find_images
from molxlate.checking.desk import Desk
from molxlate.checking.serving import Server

MOST_DRAWINGS = 500
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


def milliseconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return 1000 * (time.perf_counter() - start)


def time_app(files: list[str]) -> None:
    with closing(Server(Desk())) as server:
        connection = HTTPConnection("127.0.0.1", server.port)

        def post(route: str, file: bytes) -> None:
            connection.request("POST", route, file)
            connection.getresponse().read()

        ways: dict[str, Callable[[bytes], object]] = {
            "`read`, warm": molxlate.read,
            "`POST /api/read`": partial(post, "/api/read"),
            "the app's page, with its pictures": partial(post, "/api/cards"),
        }
        drawings = [Path(file).read_bytes() for file in files]
        times = [[milliseconds(partial(way, file)) for way in ways.values()] for file in drawings]
    for place, name in enumerate(ways):
        median = statistics.median(row[place] for row in times)
        extra = statistics.median(row[place] - row[0] for row in times)
        print(f"| {name} | {median:.1f} ms, {extra:.1f} ms over `read` |")


def time_report(files: list[str], count: int, scratch: Path) -> None:
    few, many, page = scratch / "few.csv", scratch / "many.csv", scratch / "report.html"
    molxlate.predict(files, few)
    with few.open(encoding="utf-8") as source, many.open("w", encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(source)
        writer = csv.writer(file)
        writer.writerow(header)
        for number, (image_id, inchi, smiles, chance, *rest) in enumerate(
            islice(cycle(rows), count)
        ):
            # By rounds, so that the least confident rows are different drawings.
            chance = str((number // len(rows) + float(chance)) / (count // len(rows) + 1))[:8]
            writer.writerow([f"{image_id}-{number}", inchi, smiles, chance, *rest])
    with measured() as cost:
        run_molxlate(["report", many, "-o", page])
    size = f"a page of {page.stat().st_size / 1e6:.1f} MB"
    print(
        f"| `report`, {count:,} rows | {cost.seconds:.1f} s, {cost.peak_megabytes:.0f} MB, {size} |"
    )

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        tab = browser.new_page()
        steps: dict[str, Callable[[], object]] = {
            "opening it": lambda: (tab.goto(page.as_uri()), tab.wait_for_selector(".card")),
            "its next page": lambda: tab.click("#next"),
            "its first search": lambda: tab.fill("#search", "C1"),
        }
        for name, step in steps.items():
            print(f"| {name} | {milliseconds(step):.0f} ms |")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("images", type=Path, metavar="IMAGES")
    parser.add_argument("--rows", type=int, default=50_000, help="of the long file")
    options = parser.parse_args()
    files = find_images([options.images])[:MOST_DRAWINGS]
    print("| what | result |\n| --- | --- |")
    time_app(files[:100])
    with TemporaryDirectory() as scratch:
        time_report(files, options.rows, Path(scratch))


if __name__ == "__main__":
    main()
