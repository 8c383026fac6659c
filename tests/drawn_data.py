"""A small folder in the competition's layout, from RDKit's plain drawings."""

import csv
from functools import cache
from io import BytesIO

from molxlate.core.competition import image_path
from pictures import drawing, inchi

SMILES = [
    f"{chain}{group}"
    for chain in ("OCC", "NCCC", "ClCC(C)", "OC(=O)CC", "N#CC", "FC(F)C")
    for group in ("O", "N", "Br", "c1ccncc1", "C(=O)OC")
]
LABELS = {f"{7919 * number**3:012x}"[::-1]: inchi(s) for number, s in enumerate(SMILES, start=1)}
TEST_IDS = ["f00000000000", "000000001234", "a00000000000"]


@cache
def png(smiles):
    file = BytesIO()
    drawing(smiles, scale=20).save(file, "PNG")
    return file.getvalue()


def write_image(data, split, image_id, content):
    path = image_path(data, split, image_id)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def write_table(path, rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([("image_id", "InChI"), *rows])


def write_data(data):
    for split, ids in (("train", LABELS), ("test", TEST_IDS)):
        for image_id, smiles in zip(ids, SMILES, strict=False):
            write_image(data, split, image_id, png(smiles))
    write_table(data / "train_labels.csv", LABELS.items())
    write_table(data / "sample_submission.csv", [(name, "InChI=1S/H2O/h1H2") for name in TEST_IDS])
    return data
