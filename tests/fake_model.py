"""A stand-in model for testing what surrounds it: a picture's width says what it "reads"."""

import ctypes
import os
import subprocess
import sys
import time
from io import BytesIO
from pathlib import Path

import psutil
from PIL import Image
from rdkit import Chem

from molxlate.core.errors import CodedWarning
from molxlate.results.reading import Kind, Reading

# A picture 20 + n pixels wide is the alkane with n carbons, except for these n.
DECLINED, R_GROUP, DOUBTFUL, RAISES, CRASHES, HANGS, WAITS = range(101, 108)


def picture(carbons):
    image = Image.new("L", (20 + carbons, 20), 255)
    image.paste(0, (5, 9, 15, 11))
    return image


def png(carbons):
    buffer = BytesIO()
    picture(carbons).save(buffer, "PNG")
    return buffer.getvalue()


def save(path, carbons):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(png(carbons))
    return path


def alkane(carbons):
    return Chem.MolToInchi(Chem.MolFromSmiles("C" * carbons))


class FakeModel:
    def __init__(self, folder):
        if folder is not None and not folder.is_dir():
            raise FileNotFoundError(f"no run at {folder}")
        self._tag = "".join(file.read_text() for file in folder.glob("*.onnx")) if folder else ""

    def read(self, ink, options):
        """Files in the working folder stand for the state of the machine."""
        carbons = ink.shape[1] - 20
        if carbons == CRASHES or os.path.exists("broken machine"):
            ctypes.string_at(0)
        if carbons == HANGS and not os.path.exists("go"):
            sum(range(10**18))  # in C, holding the GIL and deaf to signals
        if carbons == WAITS:
            Path(f"{os.getpid()}.waiting").touch()
            while not os.path.exists("go"):
                time.sleep(0.01)
        if carbons == RAISES:
            raise IndexError("a bug")
        if carbons == R_GROUP:
            molfile = Chem.MolToMolBlock(Chem.MolFromSmiles("*CO"))
            return Reading(smiles="*CO", molfile=molfile, kind=Kind.MARKUSH, error="has an R group")
        if carbons == DECLINED and not options.competition:
            return Reading(kind=Kind.NO_STRUCTURE, error="no molecule found")
        smiles, warning = "C" * carbons, "stray ink" if carbons == DOUBTFUL else self._tag
        return Reading(
            inchi=alkane(carbons),
            smiles=smiles,
            molfile=Chem.MolToMolBlock(Chem.MolFromSmiles(smiles)),
            confidence=0.98765,
            warnings=(CodedWarning("stray-ink", warning),) if warning else (),
        )


def wait_for(condition):
    """Its first value that is true. The limit only ends a test that has failed."""
    for _ in range(12_000):
        if value := condition():
            return value
        time.sleep(0.01)
    raise AssertionError("it never happened")


def waiting_worker(folder):
    """The process that has reached the picture `WAITS`, or will."""
    mark = wait_for(lambda: next(folder.glob("*.waiting"), None))
    mark.unlink()
    return psutil.Process(int(mark.stem))


def start_command(folder, command, before="", **options):
    body = f"{before}\nfrom molxlate.cli.main import app\napp({command.split()!r})"
    return start_script(folder, body, **options)


def start_script(folder, body, **options):
    """Start a script that has no `__main__` guard and uses the fake model."""
    script = folder / "script.py"
    script.write_text(
        "import sys\n"
        f"sys.path.insert(0, {str(Path(__file__).parent)!r})\n"
        "import fake_model, molxlate.api.models\n"
        "molxlate.api.models.open_reader = fake_model.FakeModel\n" + body,
        encoding="utf-8",
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, script], cwd=folder, **pipes, **options)
