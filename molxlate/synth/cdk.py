"""Layouts and drawings by CDK, from a Java program that each process starts once.

It needs Debian's `libcdk-java` and a JDK.
"""

import os
import shutil
import subprocess
import threading
from functools import cache
from pathlib import Path
from random import Random

import numpy as np
from rdkit import Chem

from molxlate.synth import colour
from molxlate.synth.drawing import Drawing
from molxlate.synth.layout import load, to_figure
from molxlate.synth.molecules import UndrawableError
from molxlate.synth.toolkits import abbreviate_ends

_JARS = Path("/usr/share/java")
_OTHER_JARS = "beam-core", "beam-func", "guava", "slf4j-api", "slf4j-nop", "vecmath"
_MARGIN = 2.5 + 1.2j  # bond lengths: room for a label


def has_cdk() -> bool:
    return (_JARS / "cdk-renderawt.jar").exists() and shutil.which("javac") is not None


@cache
def _server(_process: int, _thread: int) -> subprocess.Popen[bytes]:
    """It ends when this process does, which closes its input."""
    if not has_cdk():
        raise ValueError("the cdk style needs: apt install libcdk-java default-jdk")
    jars = [*_JARS.glob("cdk-*[a-z].jar"), *(_JARS / f"{name}.jar" for name in _OTHER_JARS)]
    frugal = "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Xmx256m", "-Djava.awt.headless=true"
    program = Path(__file__).with_name("Depict.java")
    command = ["java", *frugal, "-cp", os.pathsep.join(map(str, sorted(jars))), str(program)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def _ask(*fields: str) -> bytes:
    server = _server(os.getpid(), threading.get_ident())
    assert server.stdin
    assert server.stdout
    server.stdin.write("\t".join(fields).encode() + b"\n")
    server.stdin.flush()
    if not (length := server.stdout.read(4)):
        raise OSError("CDK's Java program stopped")
    if not (answer := server.stdout.read(int.from_bytes(length, "big"))):
        raise UndrawableError("CDK cannot draw it")
    return answer


def cdk_layout(molecule: Chem.Mol) -> str:
    return _ask(Chem.MolToSmiles(molecule, kekuleSmiles=True)).decode()


def draw_with_cdk(molfile: str, rng: Random, font: Path, *, faithful: bool) -> Drawing:
    """CDK is given each atom's pixel, so the truth is exact."""
    figure, bond_length = to_figure(molfile), rng.uniform(38, 56)
    points = figure.points()
    points += _MARGIN - complex(points.real.min(), points.imag.min())
    corner = bond_length * (complex(points.real.max(), points.imag.max()) + _MARGIN)
    pixels, width, height = bond_length * points, round(corner.real), round(corner.imag)
    labels = {} if faithful else abbreviate_ends(figure, load(molfile), rng)
    numbered = not faithful and rng.random() < 0.15
    atoms = [
        f"{at.real}|{at.imag}|{labels.get(index, ('',))[0]}|{index + 1 if numbered else ''}"
        for index, at in enumerate(pixels.tolist())
    ]
    font_size, stroke = bond_length * rng.triangular(0.4, 0.75, 0.5), rng.uniform(0.6, 1.5)
    hash_step, methyls = bond_length * rng.uniform(0.1, 0.2), int(rng.random() < 0.25)
    settings = width, height, bond_length, font_size, stroke, hash_step, methyls
    rows = _ask(molfile.replace("\n", "|"), str(font), " ".join(map(str, settings)), *atoms)
    ink = np.frombuffer(rows, np.uint8).reshape(height, width).copy()
    drawing = figure.drawn(ink, pixels, bond_length, [])
    return drawing if faithful else colour.coloured(drawing, figure.rings, rng, often=True)
