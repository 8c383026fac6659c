from io import BytesIO
from pathlib import Path
from types import SimpleNamespace

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from PIL import Image

from molxlate import read
from molxlate.api.trial import Trial
from molxlate.plots.ablation import plot_intervals, plot_positions, plot_tradeoffs
from molxlate.plots.answers import plot_answers, plot_attention
from molxlate.plots.curves import plot_curves
from molxlate.plots.readings import plot_gallery, plot_reading
from molxlate.results.reading import Kind, Reading

CAFFEINE = Path(__file__).parents[2] / "examples" / "caffeine.png"
BAD_MATH = r"$\nosuch{$"


def drawn(figure):
    assert Image.open(BytesIO(figure._repr_png_())).width == 900
    return figure.axes


def results(seeds, value="2"):
    same = {"factor": "serial_blocks", "distance": 1, "training_seconds": 1, "images_per_second": 1}
    arms = [("1", 0.5, 1000, 80), (value, 0.7, 3000, 40)]
    return pd.DataFrame(
        same
        | {"value": name, "seed": seed, "baseline": name == "1", "exact": exact + seed / 100}
        | {"parameters": size, "decoded_per_second": speed}
        for seed in range(seeds)
        for name, exact, size, speed in arms
    )


def test_each_atom_is_marked_where_it_was_found():
    reading = read(CAFFEINE)
    marks = drawn(plot_reading(CAFFEINE, reading))[1].texts
    assert [mark.get_position() for mark in marks] == [(atom.x, atom.y) for atom in reading.atoms]
    assert len(marks) >= 14


def test_a_bad_file_keeps_its_place_and_its_name_is_not_mathematics(tmp_path):
    reading = Reading(path=str(tmp_path / BAD_MATH), error=BAD_MATH, kind=Kind.UNREADABLE)
    first = drawn(plot_gallery([reading]))[0]
    assert first.get_title() == first.get_xlabel() == BAD_MATH
    assert mpl.rcParams["text.parse_math"]
    with pytest.raises(ValueError, match="nothing to plot"):
        plot_gallery([])


def test_the_worst_answer_comes_first_with_its_edits_picked_out():
    readings = [Reading(inchi, path=str(CAFFEINE)) for inchi in ("abcd", "aXcd", "")]
    texts = drawn(plot_answers(Trial(readings[:2], ["abcd"] * 2), 1, worst=True))[1].texts
    assert texts[0].get_text().startswith("distance 1")
    assert [t.get_text() for t in texts if t.get_weight() == "bold"] == [" b  ", " X  "]
    assert len(drawn(plot_answers(Trial(readings, ["abcd" * 100] * 3)))) == 6


@pytest.mark.parametrize(
    ("tokens", "titles"), [(("/", "C", "-", "12"), ["/[C]", "/C-[12]"]), ((), [])]
)
def test_attention_is_shown_for_elements_and_numbers(tokens, titles):
    image, maps = np.eye(32, dtype=np.uint8), np.ones((len(tokens), 32, 32), np.float32)
    panels = drawn(plot_attention(SimpleNamespace(image=image, tokens=tokens, maps=maps)))
    assert [axes.get_title() for axes in panels if axes.images] == titles


def test_curves_show_what_a_run_has_logged(tmp_path):
    with pytest.raises(ValueError, match="holds no log"):
        plot_curves(tmp_path)
    (tmp_path / "log.csv").write_text("step,seconds,rate,loss\n5,1,0.1,3\n9,2,0.1,2\n")
    loss, _ = drawn(plot_curves(tmp_path))
    assert loss.lines[0].get_xydata().tolist() == [[5, 3], [9, 2]]


@pytest.mark.parametrize(("seeds", "margin"), [(3, 2.484), (1, 0)])
def test_intervals_are_over_seeds(seeds, margin):
    levels, changes, distances = drawn(plot_intervals(results(seeds, BAD_MATH)))
    (low, _), (high, _) = levels.collections[0].get_segments()[0]
    assert (high - low) / 2 == pytest.approx(margin, abs=0.01)
    assert changes.lines[0].get_xdata()[0] == pytest.approx(20)
    assert distances.lines[0].get_xdata()[0] == 0
    assert levels.get_yticklabels()[1].get_text() == f"serial_blocks = {BAD_MATH}"


def test_tradeoffs_place_each_arm():
    speed, size = drawn(plot_tradeoffs(results(3)))
    assert speed.lines[1].get_xydata()[0] == pytest.approx([40, 71])
    assert size.lines[1].get_xydata()[0] == pytest.approx([3, 71])


def test_positions_pool_the_seeds_and_mark_the_boundaries():
    positions = pd.DataFrame(
        {"factor": "serial_blocks", "value": "2", "seed": seed, "position": place}
        | {"reached": 100 if place < 3 else 5, "wrong": place + 2 * seed, "block": place // 2}
        for seed in range(2)
        for place in range(4)
    )
    rates, boundary = drawn(plot_positions(positions))[0].lines
    assert rates.get_ydata() == pytest.approx([1, 2, 3, float("nan")], nan_ok=True)
    assert boundary.get_xdata()[0] == 1.5
