"""Execute notebooks in order in a temporary folder, and store their outputs.

python notebooks/run.py                 all of them
python notebooks/run.py train infer     some of them
"""

import argparse
import os
import time
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
from nbclient import NotebookClient

NOTEBOOKS = {
    path.stem.partition("-")[2]: path for path in sorted(Path(__file__).parent.glob("*.ipynb"))
}
_HOST_SIGNS = ("KAGGLE_KERNEL_RUN_TYPE", "MOLXLATE_KAGGLE_ROOT", "COLAB_RELEASE_TAG")


def execute(
    name: str, folder: Path, environment: Mapping[str, str] | None = None, **settings: object
) -> nbformat.NotebookNode:
    """A notebook as it is after running in `folder`, with some of its settings changed.

    Its kernel is this Python, or the one that MOLXLATE_NOTEBOOK_PYTHON names.
    """
    notebook = nbformat.read(NOTEBOOKS[name], as_version=4)
    notebook.cells[1].source += "".join(f"\n{key} = {value!r}" for key, value in settings.items())
    client = NotebookClient(notebook, record_timing=False, coalesce_streams=True)
    if python := os.environ.get("MOLXLATE_NOTEBOOK_PYTHON"):
        client.create_kernel_manager().kernel_spec.argv[0] = python
    inherited = {key: value for key, value in os.environ.items() if key not in _HOST_SIGNS}
    inherited["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"
    return client.execute(cwd=str(folder), env={**inherited, **(environment or {})})


def store(notebook: nbformat.NotebookNode, path: Path, folder: Path) -> None:
    """Without what says more of this machine than of the notebook: its folder and its logs."""
    notebook.metadata.language_info = {"name": "python"}
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
    text = nbformat.writes(notebook).replace(f"{folder.resolve().as_posix()}/", "")
    path.write_text(text + "\n", encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(NOTEBOOKS))
    names = parser.parse_args().names or list(NOTEBOOKS)
    if unknown := [name for name in names if name not in NOTEBOOKS]:
        parser.error(f"no notebook is called {unknown[0]}: choose from {', '.join(NOTEBOOKS)}")
    with TemporaryDirectory() as folder:
        for name in filter(names.__contains__, NOTEBOOKS):
            start = time.monotonic()
            store(execute(name, Path(folder)), NOTEBOOKS[name], Path(folder))
            print(f"{NOTEBOOKS[name].name}: {time.monotonic() - start:.0f} s", flush=True)


if __name__ == "__main__":
    main()
