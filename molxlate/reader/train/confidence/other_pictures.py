"""Seeded pictures that hold no molecule, and pages that hold several."""

from collections.abc import Callable
from io import BytesIO
from random import Random

import cv2
import numpy as np
from matplotlib import cbook, font_manager
from matplotlib.figure import Figure
from PIL import Image, ImageDraw, ImageFont
from rdkit import Chem
from rdkit.Chem import Draw, rdChemReactions

Picture = Image.Image

_WORDS = """The mixture was stirred for 2 h then poured on ice Yield 83% Table Figure Scheme solvent
NMR found Results CHAPTER Index No. OH Nova Helix Pharma Labs ACME Co Input Output Start"""
_FAMILIES = ("DejaVu Sans", "DejaVu Serif", "DejaVu Sans Mono", "STIXGeneral")


def _words(rng: Random, count: int) -> str:
    return " ".join(rng.choices(_WORDS.split(), k=count))


def _font(rng: Random, size: int) -> ImageFont.FreeTypeFont:
    style = font_manager.FontProperties(
        family=rng.choice(_FAMILIES), weight=rng.choice([400, 400, 700])
    )
    return ImageFont.truetype(font_manager.findfont(style), size)


def _blank_page(width: int, height: int) -> tuple[Picture, ImageDraw.ImageDraw]:
    page = Image.new("RGB", (width, height), "white")
    return page, ImageDraw.Draw(page)


def text(rng: Random) -> Picture:
    size, lines, count = rng.randint(12, 40), rng.choice([1, 1, 2, 5, 15]), rng.randint(1, 8)
    page, pen = _blank_page(5 * size * (count + 1), 2 * size * (lines + 1))
    prose = "\n".join(_words(rng, count) for _ in range(lines))
    pen.text((size, size), prose, "black", _font(rng, size))
    return page


def logo(rng: Random) -> Picture:
    page, pen = _blank_page(480, 200)
    colour = rng.choice(["black", "navy", "crimson", "darkgreen", "darkorange"])
    for _ in range(rng.randint(1, 3)):
        x, y, radius = rng.randint(70, 120), rng.randint(70, 130), rng.randint(25, 60)
        fill, width = rng.choice([colour, None]), rng.randint(6, 14)
        if rng.random() < 0.4:
            pen.circle((x, y), radius, fill, colour, width)
        else:
            pen.regular_polygon((x, y, radius), rng.randint(3, 6), 0, fill, colour, width)
    pen.text((200, 100), _words(rng, 1), colour, _font(rng, rng.randint(30, 56)), anchor="lm")
    return page


def chart(rng: Random) -> Picture:
    figure = Figure((rng.uniform(3, 6), rng.uniform(2.5, 4)))
    axes, values = figure.subplots(), [rng.random() for _ in range(rng.randint(4, 12))]
    places, kind = range(len(values)), rng.choice(["line", "line", "bars", "dots", "pie"])
    if kind == "pie":
        axes.pie(values, labels=[_words(rng, 1) for _ in values])
    else:
        plot = {"line": axes.plot, "bars": axes.bar, "dots": axes.scatter}[kind]
        plot(places, values, color=rng.choice(["k", "C0"]))  # type: ignore[operator]
        axes.spines[["top", "right"]].set_visible(rng.random() < 0.5)
    axes.set_title(_words(rng, rng.randint(0, 3)))
    figure.savefig(buffer := BytesIO(), format="png")
    return Image.open(buffer)


def table(rng: Random) -> Picture:
    rows, columns, wide, tall = rng.randint(2, 8), rng.randint(2, 5), 120, rng.randint(30, 60)
    (page, pen), font = _blank_page(columns * wide + 40, rows * tall + 40), _font(rng, 16)
    for row, column in np.ndindex(rows, columns):
        left, top = 20 + column * wide, 20 + row * tall
        pen.rectangle((left, top, left + wide, top + tall), outline="black")
        pen.text((left + 10, top + 6), _words(rng, 1), "black", font)
    return page


def flow_chart(rng: Random) -> Picture:
    (page, pen), font = _blank_page(600, 400), _font(rng, 15)
    nodes = rng.sample([(x, y) for x in (100, 300, 500) for y in (70, 200, 330)], rng.randint(3, 7))
    for place, node in enumerate(nodes[1:], start=1):
        pen.line([node, rng.choice(nodes[:place])], "black", 2)
    for x, y in nodes:
        shape = rng.choice([pen.rectangle, pen.ellipse])
        shape((x - 55, y - 25, x + 55, y + 25), "white", "black", 2)
        pen.text((x, y), _words(rng, 1), "black", font, anchor="mm")
    return page


def photograph(rng: Random) -> Picture:
    """A part of the portrait that comes with Matplotlib."""
    left, top, side = rng.randint(0, 200), rng.randint(0, 280), rng.randint(150, 310)
    with Image.open(cbook.get_sample_data("grace_hopper.jpg", asfileobj=False)) as portrait:
        return portrait.crop((left, top, left + side, top + side)).resize((400, 400))


def noise(rng: Random) -> Picture:
    values = np.random.default_rng(rng.getrandbits(32)).random((rng.choice([30, 100, 400]),) * 2)
    if rng.random() < 0.6:
        values = np.where(values > rng.choice([0.01, 0.1, 0.5]), 1.0, 0.0)
    return Image.fromarray((255 * values).astype(np.uint8)).resize((400, 400))


def qr_code(rng: Random) -> Picture:
    code = Image.fromarray(cv2.QRCodeEncoder.create().encode(_words(rng, rng.randint(1, 8))))
    return code.resize((code.width * rng.randint(3, 12),) * 2, Image.Resampling.NEAREST)


NOT_MOLECULES: dict[str, Callable[[Random], Picture]] = {
    kind.__name__.replace("_", " "): kind
    for kind in (text, logo, chart, table, flow_chart, photograph, noise, qr_code)
}

_DRUGS = (
    "Cn1cnc2c1c(=O)n(C)c(=O)n2C",
    "CC(=O)Nc1ccc(O)cc1",
    "COc1ccc2cc(C(C)C(=O)OC)ccc2c1",
    "CN1C(=O)CN=C(c2ccccc2)c2cc(Cl)ccc21",
    "CC12CCC3c4ccc(O)cc4CCC3C1CCC2=O",
)
_BASES = ("CN(C)CCOC(c1ccccc1)c1ccccc1", "CN1CCCC1c1cccnc1", "CNCCC(Oc1ccc(F)cc1)c1ccccc1")
_ACIDS = ("CC(=O)Oc1ccccc1C(=O)O", "CC(C)Cc1ccc(C(C)C(=O)O)cc1", "OC(=O)Cc1ccc(Br)cc1Cl")
_SMALL = ("CCBr", "C=CC=O", "CC(=O)Cl", "C1CO1", "CCCN", "C#CCO", "CC(C)CCl")
_SALT_FORMERS = (
    "Cl",
    "CS(=O)(=O)O",
    "OC(=O)/C=C\\C(=O)O",
    "OC(=O)C(O)C(O)C(=O)O",
    "OC(=O)C(F)(F)F",
)
_ANIONS = ("CC(=O)Oc1ccccc1C(=O)[O-]", "[O-]S(=O)(=O)c1ccccc1")
_SOLVENTS = ("O", "CCO", "CC(C)=O", "CS(C)=O", "C1CCOC1", "CCOC(C)=O")


def _drawn(rng: Random, smiles: str) -> Picture:
    return Draw.MolToImage(Chem.MolFromSmiles(smiles), (rng.randint(500, 800), 350))  # type: ignore[no-any-return]


def _pair(rng: Random, *kinds: tuple[str, ...]) -> Picture:
    return _drawn(rng, ".".join(map(rng.choice, kinds)))


def _grid(rng: Random, listed: list[str]) -> Picture:
    molecules, side = list(map(Chem.MolFromSmiles, listed)), rng.randint(250, 400)
    return Draw.MolsToGridImage(molecules, rng.choice([2, 3]), (side, side))  # type: ignore[no-any-return]


def reaction(rng: Random) -> Picture:
    """One side is so small that it could pass for a solvent."""
    sides = rng.sample([rng.choice(_SMALL + _SOLVENTS[1:3]), rng.choice(_DRUGS)], 2)
    scheme = rdChemReactions.ReactionFromSmarts(">>".join(sides), useSmiles=True)
    return Draw.ReactionToImage(scheme, (rng.randint(250, 350), 250))  # type: ignore[no-any-return]


SEVERAL: dict[str, Callable[[Random], Picture]] = {
    "two large": lambda rng: _grid(rng, rng.sample(_DRUGS, 2)),
    "a grid": lambda rng: _grid(rng, rng.choices(_DRUGS + _BASES + _ACIDS, k=rng.randint(3, 9))),
    "large and small": lambda rng: _pair(rng, _DRUGS, _SMALL),
    "identical": lambda rng: _grid(rng, [rng.choice(_DRUGS + _ACIDS)] * 2),
    "an acid beside a base": lambda rng: _pair(rng, _ACIDS, _BASES),
    "a reaction": reaction,
}
ONE_COMPOUND: dict[str, Callable[[Random], Picture]] = {
    "ions": lambda rng: _pair(rng, _ANIONS, ("[Na+]", "[K+]", "C[N+](C)(C)C")),
    "a base and its acid": lambda rng: _pair(rng, _BASES, _SALT_FORMERS),
    "a solvate": lambda rng: _pair(rng, _DRUGS, _SOLVENTS),
}
