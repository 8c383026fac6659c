"""A folder for each notebook, as `kaggle kernels push` takes it."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

KERNEL_METADATA = "kernel-metadata.json"
_NOBODY = "USER/"  # the owner in the checkout's metadata


def read_metadata(path: Path, user: str) -> dict[str, Any]:
    """A metadata file of the checkout, with `user` as the owner of all that it names."""
    return dict(json.loads(path.read_text(encoding="utf-8").replace(f'"{_NOBODY}', f'"{user}/')))


def write_json(path: Path, value: Any) -> None:
    """In ASCII, because the Kaggle CLI reads in the locale's encoding."""
    path.write_text(json.dumps(value, indent=1) + "\n", encoding="ascii")


def write_kernels(checkout: Path, user: str, out: Path, parts: Mapping[str, int]) -> list[str]:
    """Write the folders, and give their names in an order in which they can run.

    A notebook with several `parts` becomes that many kernels, each with the output of the one
    before as an input. The CLI would let a kernel list itself, but it leaves the verdict to the
    server, which reports a source that it rejects and runs the kernel regardless: from nothing.
    """
    kernels = {
        path.parent.name: read_metadata(path, user)
        for path in (checkout / "kaggle").glob(f"*/{KERNEL_METADATA}")
    }
    for name, count in parts.items():
        if name not in kernels:
            raise ValueError(
                f"no notebook is called {name}: choose from {', '.join(sorted(kernels))}"
            )
        if count < 1:
            raise ValueError(f"{name} needs at least one part, not {count}")
    last = {kernels[name]["id"]: _part(kernels[name]["id"], count) for name, count in parts.items()}

    written = []
    for name, kernel in sorted(kernels.items(), key=lambda item: item[1]["code_file"]):
        notebook = _stripped(checkout / "notebooks" / kernel["code_file"])
        sources = [last.get(source, source) for source in kernel["kernel_sources"]]
        for number in range(1, parts.get(name, 1) + 1):
            before = [_part(kernel["id"], number - 1)] if number > 1 else []
            own = {
                "id": _part(kernel["id"], number),
                "title": _part(kernel["title"], number, " "),
                "kernel_sources": sources + before,
            }
            folder = out / _part(name, number)
            folder.mkdir()
            write_json(folder / KERNEL_METADATA, kernel | own)
            write_json(folder / kernel["code_file"], notebook)
            written.append(folder.name)
    return written


def _part(name: str, number: int, joint: str = "-") -> str:
    return name if number == 1 else f"{name}{joint}{number}"


def _stripped(path: Path) -> Any:
    """A notebook without its outputs, or a `dockerImageVersionId` to override the TPU's image."""
    try:
        notebook = json.loads(path.read_bytes())
        for cell in notebook["cells"]:
            if cell["cell_type"] == "code":
                cell.update(outputs=[], execution_count=None)
        kept = ("kernelspec", "language_info")
        notebook["metadata"] = {
            key: value for key, value in notebook["metadata"].items() if key in kept
        }
    except (ValueError, KeyError, TypeError) as error:
        raise ValueError(f"{path} is not a notebook: {error!r}") from error
    return notebook
