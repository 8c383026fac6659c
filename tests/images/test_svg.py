"""An SVG is rendered from its own bytes alone, at a size at which it can be read."""

import gzip
import re
from base64 import b64encode
from io import BytesIO

import numpy as np
import pytest
from indigo import Indigo
from indigo.renderer import IndigoRenderer
from PIL import Image
from rdkit import Chem
from rdkit.Chem.Draw import rdMolDraw2D

import molxlate
from molxlate.core.errors import ImageError
from molxlate.images import svg
from molxlate.images.loader import count_frames, load_ink
from molxlate.images.search import find_images
from pictures import drawing, inchi

SMILES = "C[C@H](N)C(=O)Oc1ccc(Cl)cc1Br"
LEFT = '<path d="M10 10V90" stroke="black"/>'


def document(body, size='viewBox="0 0 100 100"', prologue=""):
    names = 'xmlns="http://www.w3.org/2000/svg" xmlns:x="http://www.w3.org/1999/xlink"'
    return f"{prologue}<svg {names} {size}>{body}</svg>".encode()


def by_rdkit(*, as_text=False):
    canvas = rdMolDraw2D.MolDraw2DSVG(300, 200, -1, -1, as_text)
    canvas.drawOptions().clearBackground = False
    rdMolDraw2D.PrepareAndDrawMolecule(canvas, Chem.MolFromSmiles(SMILES))
    canvas.FinishDrawing()
    return canvas.GetDrawingText().encode()


def by_indigo():
    renderer = IndigoRenderer(indigo := Indigo())
    indigo.setOption("render-output-format", "svg")
    return bytes(renderer.renderToBuffer(indigo.loadMolecule(SMILES)))


def embedded(image):
    image.save(file := BytesIO(), "PNG")
    link = f"data:image/png;base64,{b64encode(file.getvalue()).decode()}"
    return document(f'<image width="100" height="100" x:href="{link}"/>')


@pytest.mark.parametrize(
    "make",
    [
        by_rdkit,
        by_indigo,
        pytest.param(lambda: by_rdkit(as_text=True), id="letters as text"),
        pytest.param(lambda: by_rdkit(as_text=True).replace(b"sans-serif", b"Nil"), id="no font"),
        pytest.param(lambda: gzip.compress(by_rdkit()), id="svgz"),
        pytest.param(lambda: by_rdkit().replace(b"0 0 300 200", b"0 0 3000 2000"), id="on a page"),
        pytest.param(lambda: embedded(drawing(SMILES)), id="embedded"),
    ],
)
def test_it_is_found_and_read_under_any_name(make, tmp_path):
    (tmp_path / "figure").write_bytes(make())
    (file,) = find_images([tmp_path])
    assert molxlate.read(file).inchi == inchi(SMILES)


def test_a_small_view_box_keeps_its_edge():
    edge = '<path d="M7.3 1V4M1 1V4" stroke="black" stroke-width=".05"/>'
    assert load_ink(document(edge, 'viewBox="0,0,7.4,4.4"'))[:, -20:].max() == 255


@pytest.mark.parametrize("name", ["{}/black.png", "black.png", "#black", "black.svg"])
@pytest.mark.parametrize(
    "element",
    [
        '<image x="50" width="40" height="40" href="{}"/>',
        '<image x="50" width="40" height="40" x:href="{}"/>',
        '<filter id="f"><feImage href="{}"/></filter>'
        '<rect x="50" width="40" height="40" filter="url(#f)"/>',
    ],
)
def test_no_other_file_shows(name, element, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for file in ("black.png", "#black"):
        Image.new("RGB", (9, 9)).save(file, "PNG")
    (tmp_path / "black.svg").write_bytes(document('<rect width="100" height="100"/>'))
    linking = document(LEFT + element.format(name.format(tmp_path)))
    assert np.array_equal(load_ink(linking), load_ink(document(LEFT)))


def test_plain_entities_are_filled_in_but_not_from_a_file(tmp_path):
    (tmp_path / "secret").write_text("secret")
    entities = f'<!ENTITY ink "black"><!ENTITY far SYSTEM "{tmp_path}/secret">'
    body = LEFT.replace("black", "&ink;") + '<text x="30" y="50">&far;</text>'
    prologue = f'\ufeff<?xml version="1.0"?>\n<!-- a > b -->\n<!DOCTYPE svg [{entities}]>\n'
    assert np.array_equal(load_ink(document(body, prologue=prologue)), load_ink(document(LEFT)))


NESTED = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
BAD = {
    "nested or too long": document("&e9;", prologue=f'<!DOCTYPE svg [<!ENTITY e0 "ha">{NESTED}]>'),
    "too long": document("&e;" * 99_000, prologue=f'<!DOCTYPE svg [<!ENTITY e "{"a" * 999}">]>'),
    "once it is unpacked": gzip.compress(document(" " * 21_000_000), 1),
    "more than 100 deep": document("<g>" * 300 + LEFT + "</g>" * 300),
    "truncated or damaged": by_rdkit()[:-30],
    "invalid size": document(LEFT, 'width="0" height="0"'),
    "blank": document(""),
}


@pytest.mark.parametrize("cause", BAD)
def test_a_bad_one_is_refused_with_its_cause(cause):
    with pytest.raises(ImageError, match=re.escape(cause)):
        load_ink(BAD[cause])


def test_an_embedded_picture_has_the_limit_of_any_other():
    with pytest.raises(ImageError, match="40,000,000 pixels"):
        load_ink(embedded(Image.new("1", (7000, 7000))))


def test_counting_frames_renders_nothing(monkeypatch):
    monkeypatch.delattr(svg, "resvg_py")
    assert count_frames(by_rdkit()) == 1
