"""A stand-in model for testing what surrounds it: a picture's width says what it "reads"."""

import os
import subprocess
import sys
from io import BytesIO
from pathlib import Path

from PIL import Image
from rdkit import Chem

from molxlate.result import Reading

# A picture 20 + n pixels wide is the alkane with n carbons, except for these n.
DECLINED, R_GROUP, DOUBTFUL, RAISES, CRASHES = range(101, 106)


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
    def __init__(self, folder, groups=()):
        if folder is not None and not folder.is_dir():
            raise FileNotFoundError(f"no run at {folder}")

    def read(self, ink, *, competition=False):
        carbons = ink.shape[1] - 20
        if carbons == CRASHES:
            os._exit(9)
        if carbons == RAISES:
            raise IndexError("a bug")
        if carbons == R_GROUP:
            molfile = Chem.MolToMolBlock(Chem.MolFromSmiles("*CO"))
            return Reading(smiles="*CO", molfile=molfile, error="has an R group")
        if carbons == DECLINED and not competition:
            return Reading(error="no molecule found")
        smiles = "C" * carbons
        return Reading(
            inchi=alkane(carbons),
            smiles=smiles,
            molfile=Chem.MolToMolBlock(Chem.MolFromSmiles(smiles)),
            confidence=0.98765,
            warning="stray ink" if carbons == DOUBTFUL else "",
        )


def start_script(folder, body, **options):
    """Start a script that has no `__main__` guard and uses the fake model."""
    script = folder / "script.py"
    script.write_text(
        "import sys\n"
        f"sys.path.insert(0, {str(Path(__file__).parent)!r})\n"
        "import fake_model, molxlate.models\n"
        "molxlate.models.load_model = fake_model.FakeModel\n" + body
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, script], cwd=folder, **pipes, **options)
