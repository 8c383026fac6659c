"""The Python API in a Jupyter kernel, beside the same code in a script."""

import json
import subprocess
import sys
from collections.abc import Iterator

from features.inputs import Inputs
from features.rows import Row

_CODE = """
import json, pathlib, tempfile, time
from molxlate_utils import evaluate, predict, read, read_many, submit

data, out = pathlib.Path({data!r}), pathlib.Path(tempfile.mkdtemp(dir={scratch!r}))
files = sorted(data.rglob("*.png"))
actions = [
    ("`read`, cold", 1, lambda: read(files[0])),
    ("`read`, warm", 20, lambda: list(map(read, files[:20]))),
    ("`read_many`", len(files), lambda: list(read_many(files))),
    ("`predict`", len(files), lambda: predict(data / "test", out / "answers.csv")),
    ("`submit`", len(files), lambda: submit(data, out / "submission.csv")),
    ("`evaluate`", len(files), lambda: evaluate(out / "answers.csv", out / "submission.csv")),
]
times = []
for name, count, action in actions:
    start = time.perf_counter()
    action()
    times.append((name, count, time.perf_counter() - start))
print(json.dumps(times))
"""


def notebook(inputs: Inputs) -> Iterator[Row]:
    from nbclient import NotebookClient
    from nbformat import v4

    data = inputs.competition(test=inputs.size(150, 20))
    code = _CODE.format(data=str(data), scratch=str(inputs.folder()))
    cell = v4.new_code_cell(code)  # type: ignore[no-untyped-call]
    client = NotebookClient(v4.new_notebook(cells=[cell]))  # type: ignore[no-untyped-call]
    client.create_kernel_manager().kernel_spec.argv[0] = sys.executable  # type: ignore[union-attr]
    outputs = client.execute().cells[0].outputs
    in_kernel = json.loads("".join(out.text for out in outputs if out.get("name") == "stdout"))
    in_script = json.loads(subprocess.check_output([sys.executable, "-c", code]))
    for (name, count, taken), (*_, peer) in zip(in_kernel, in_script, strict=True):
        yield Row(f"{name}, in a notebook", count, "image", taken, "a script", peer)
