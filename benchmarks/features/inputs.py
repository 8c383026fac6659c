"""The inputs that the parts share, made from a folder of drawings and a list of molecules."""

import csv
import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from io import BytesIO
from itertools import cycle, islice
from pathlib import Path
from tempfile import mkdtemp

from PIL import Image
from rdkit import Chem, rdBase

from molxlate.core.competition import LABELS, SAMPLE, image_path
from molxlate.images.search import find_images
from molxlate.synth.lists import read_entries

_MOLECULES = 2000


@dataclass(frozen=True)
class Inputs:
    drawings: Path
    molecules: Path
    run: Path | None
    scratch: Path
    quick: bool

    def size(self, full: int, quick: int) -> int:
        return quick if self.quick else full

    def folder(self) -> Path:
        """A new and empty one."""
        return Path(mkdtemp(dir=self.scratch))

    @cached_property
    def files(self) -> list[Path]:
        return [Path(file) for file in find_images([self.drawings])]

    def by_size(self) -> dict[str, list[Path]]:
        """A fair sample of the files, and the smallest and the largest of them."""
        files, count = sorted(self.files, key=lambda file: file.stat().st_size), self.size(20, 5)
        return {"median": self.files[: 10 * count], "small": files[:count], "large": files[-count:]}

    @cached_property
    def smiles(self) -> list[str]:
        return [entry.text for entry in islice(read_entries(self.molecules), _MOLECULES)]

    @cached_property
    def short_list(self) -> Path:
        """The first molecules, so that reading a long list is not what is timed."""
        path = self.folder() / "molecules.smi"
        path.write_text("\n".join(self.smiles), encoding="utf-8")
        return path

    @cached_property
    def inchis(self) -> list[str]:
        with rdBase.BlockLogs():
            molecules = filter(None, map(Chem.MolFromSmiles, self.smiles))
            return list(filter(None, map(Chem.MolToInchi, molecules)))

    def competition(self, train: int = 0, test: int = 0, *, sideways: bool = False) -> Path:
        """Copies of the drawings in the competition's layout, under other molecules' labels.

        With `sideways`, every other test image is turned a quarter, left and right in turn.
        """
        data = self.folder()
        for split, table, count in ("train", LABELS, train), ("test", SAMPLE, test):
            ids = image_ids(count, split)
            write_table(data / table, zip(ids, cycle(self.inchis)))
            for place, image_id in enumerate(ids):
                turns = (0, 1, 0, 3)[place % 4] if sideways and split == "test" else 0
                path = image_path(data, split, image_id)
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(self._png(place % len(self.files), turns))
        return data

    def _png(self, place: int, turns: int) -> bytes:
        if not turns:
            return self.files[place].read_bytes()
        with Image.open(self.files[place]) as image, BytesIO() as turned:
            image.rotate(90 * turns, expand=True).save(turned, "PNG")
            return turned.getvalue()


def image_ids(count: int, salt: str = "") -> list[str]:
    return [hashlib.sha256(f"{salt}{n}".encode()).hexdigest()[:12] for n in range(count)]


def write_table(path: Path, rows: Iterable[tuple[str, str]]) -> Path:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(("image_id", "InChI"))
        writer.writerows(rows)
    return path
