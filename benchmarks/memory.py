"""Peak memory of long jobs, summed over each command's processes.

    python benchmarks/memory.py [--share 0.01]

`predict` really reads every image, but all are links to one small drawing. `submit` resumes a
journal that lacks only its last 1,000 rows, so it holds, checks and writes every row, and reads
those 1,000; the other rows are made up, and have no image. In `evaluate`, 3% of the rows are wrong.
"""

import argparse
import json
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image, ImageDraw

from features.inputs import image_ids, write_table
from measure import MOLXLATE, measured, run_molxlate
from molxlate.api.submit import check_submission
from molxlate.core.competition import FALLBACK_INCHI, SAMPLE, image_path

IMAGES = 10_000, 100_000
ROWS = 160_000, 1_600_000
_LEFT_TO_READ = 1000
_WRONG_EVERY = 33


def predict(folder: Path, drawing: Path, count: int) -> list[object]:
    for image_id in image_ids(count):
        _link(image_path(folder, "images", image_id), drawing)
    return ["predict", folder / "images", "-o", folder / "out.csv"]


def submit(folder: Path, drawing: Path, count: int) -> list[object]:
    ids, output = image_ids(count), folder / "out.csv"
    write_table(folder / SAMPLE, ((image_id, "InChI=1S/H2O/h1H2") for image_id in ids))
    for image_id in {ids[0], *ids[-_LEFT_TO_READ:]}:
        _link(image_path(folder, "test", image_id), drawing)
    # A call with no time begins the journal, with one row.
    begin = "submit", folder, "-o", output, "--minutes", "0", "--allow-missing"
    subprocess.run([*MOLXLATE, *begin], capture_output=True)
    [journal] = folder.glob("*.journal")
    _, stamp, _ = json.loads(journal.read_text().splitlines()[-1])
    with journal.open("a") as file:
        for row in range(1, count - _LEFT_TO_READ):
            file.write(f"\n{json.dumps([row, stamp, _inchi(row)])}")
    return ["submit", folder, "-o", output]


def evaluate(folder: Path, _: Path, count: int) -> list[object]:
    rows = list(enumerate(image_ids(count)))
    labels = ((image_id, _inchi(row)) for row, image_id in rows)
    answers = ((image_id, _inchi(row + (row % _WRONG_EVERY == 0))) for row, image_id in rows)
    tables = write_table(folder / "answers.csv", answers), write_table(folder / "true.csv", labels)
    return ["evaluate", *tables]


def _inchi(number: int) -> str:
    """Of a usual length, and made distinct by its isotopes."""
    return FALLBACK_INCHI + "/i" + ",".join(f"{at}+{n}" for at, n in enumerate(str(number), 1))


def _draw(path: Path) -> Path:
    image = Image.new("L", (50, 50), 255)
    ImageDraw.Draw(image).regular_polygon((25, 25, 19), 5, outline=0)
    image.save(path)
    return path


def _link(path: Path, drawing: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(drawing)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--share", type=float, default=1, help="of the full sizes")
    share = parser.parse_args().share
    print("| command | rows | seconds | peak MB | bytes for each further row |")
    print("| --- | --- | --- | --- | --- |")
    for prepare, sizes in (predict, IMAGES), (submit, ROWS), (evaluate, ROWS):
        before: tuple[int, float] | None = None
        for count in (round(size * share) for size in sizes):
            with TemporaryDirectory() as temporary:
                folder = Path(temporary)
                arguments = prepare(folder, _draw(folder / "ring.png"), count)
                with measured() as cost:
                    run_molxlate(arguments)
                if prepare is submit:
                    check_submission(folder / "out.csv", folder / SAMPLE)
            peak = cost.peak_megabytes
            slope = f"{(peak - before[1]) * 1e6 / (count - before[0]):,.0f}" if before else ""
            cells = f"`{arguments[0]}`", f"{count:,}", f"{cost.seconds:.0f}", f"{peak:.0f}", slope
            print(f"| {' | '.join(cells)} |", flush=True)
            before = count, peak


if __name__ == "__main__":
    main()
