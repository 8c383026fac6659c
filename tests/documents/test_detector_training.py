from random import Random

import cv2
import numpy as np
import pytest

from molxlate.documents.finding.detector import detect
from molxlate.documents.pages import PicturePage
from molxlate.documents.train.labelling import label_pages
from molxlate.documents.train.run import train_detector
from molxlate.images.marks import Mark
from molxlate.notebook.paper import FIGURE, write_example_paper
from molxlate.synth.pages import blocks
from molxlate.synth.pages.house_style import HouseStyle
from molxlate.synth.pages.layouts import draw_page

MOLECULES = [*FIGURE.values(), "CCO", "c1ccncc1"]


def pieces(mask):
    return cv2.connectedComponents(mask.astype(np.uint8))[0] - 1


def test_a_seed_fixes_a_page_and_its_truth():
    first, again, other = (draw_page(MOLECULES, (), Random(seed)) for seed in (0, 0, 1))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize("seed", range(4))
def test_structures_that_touch_stay_apart_in_the_truth(seed):
    style = HouseStyle.random(MOLECULES, (), Random(seed))
    parts = [style.structure(), style.structure()]
    both = blocks.row(parts, 1, tight=True)
    counts = [pieces(block[..., blocks.MARK] == Mark.STRUCTURE) for block in (both, *parts)]
    assert counts[0] >= counts[1] + counts[2] >= 2


def test_pages_are_labelled_and_trained_on(tmp_path):
    paper = write_example_paper(tmp_path / "paper.pdf")
    assert label_pages([paper], tmp_path / "none", skip={("paper.pdf", 1)}) == 0
    assert label_pages([paper], tmp_path / "real") == 1
    truth = cv2.imread(str(tmp_path / "real/pages/paper-1.png"))
    assert pieces(truth[..., blocks.MARK] == Mark.STRUCTURE) >= 6
    assert len(list((tmp_path / "real/drawings/paper").iterdir())) == 7

    (molecules := tmp_path / "molecules.smi").write_text("\n".join(MOLECULES))
    run, page = tmp_path / "run", PicturePage(truth[..., blocks.INK].copy())
    assert train_detector(molecules, run, pages=tmp_path / "real/pages", steps=2, rate=1e-5) == 2
    ours, shipped = (layout.marks == Mark.STRUCTURE for layout in (detect(page, run), detect(page)))
    assert (ours & shipped).sum() / (ours | shipped).sum() > 0.8
