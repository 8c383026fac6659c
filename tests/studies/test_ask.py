import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from molxlate.nn import checkpoint
from molxlate.nn.backend import count_trainable
from molxlate.notebook.molecules import draw_png, example_molecules
from molxlate.studies.ask.asker import Asker
from molxlate.studies.ask.config import AskConfig, DrawingsConfig
from molxlate.studies.ask.drawings import ask_drawing, evaluate_drawings, train_ask_drawings
from molxlate.studies.ask.network import AttentionGRU, MemoryNetwork, positional_encoding
from molxlate.studies.ask.train import train_ask


def test_positional_encoding_follows_the_formula_whatever_the_padding():
    vectors = np.random.default_rng(0).normal(size=(5, 4)).astype("f")
    j, d = np.arange(1, 4)[:, None] / 3, np.arange(1, 5) / 4
    expected = (((1 - j) - d * (1 - 2 * j)) * vectors[:3]).sum(axis=0)
    assert np.allclose(positional_encoding(vectors, np.arange(5) < 3), expected, atol=1e-6)


def test_a_fact_without_attention_leaves_the_state_alone():
    gru, facts = AttentionGRU(4), np.random.default_rng(0).normal(size=(1, 3, 4)).astype("f")
    whole = gru(facts, np.array([[0.4, 0, 0.6]], "f"))
    assert np.allclose(whole, gru(facts[:, ::2], np.array([[0.4, 0.6]], "f")), atol=1e-6)
    assert not np.allclose(whole, gru(facts[:, ::-2], np.array([[0.6, 0.4]], "f")), atol=1e-3)


@pytest.mark.parametrize("update", ["relu", "gru"])
def test_tied_episodes_share_weights_and_padding_is_ignored(update):
    tied, one, untied = (
        MemoryNetwork(AskConfig(width=8, update=update, **changes), words=5, answers=3)
        for changes in ({"tied": True}, {"episodes": 1}, {})
    )
    assert count_trainable([tied]) == count_trainable([one]) < count_trainable([untied])
    batch = {
        "facts": np.array([[[1, 2], [3, 4]]], "int32"),
        "real": np.ones((1, 2), bool),
        "question": np.array([[5, 1]], "int32"),
    }
    wider = {k: np.pad(v, [(0, 0)] + [(0, 2)] * (v.ndim - 1)) for k, v in batch.items()}
    (logits, attention), (same, spread) = tied.forward(batch), tied.forward(wider)
    assert np.allclose(logits, same, atol=1e-5)
    assert np.allclose(spread, np.pad(attention, ((0, 0), (0, 0), (0, 2))), atol=1e-5)
    assert np.sum(attention, axis=-1) == pytest.approx(np.ones((1, 3)))


def test_input_dropout_acts_only_in_training_and_the_gru_update_has_gates():
    config = AskConfig(width=8, episodes=1, input_dropout=0.5, dropout=0)
    relu, gru = (MemoryNetwork(config.but(update=own), 5, 3) for own in ("relu", "gru"))
    assert count_trainable([gru]) - count_trainable([relu]) == (2 * 8 + 2) * 24 - (24 + 1) * 8
    words = np.array([[1, 2]], "int32")
    batch = {"facts": words[:, None], "real": np.ones((1, 1), bool), "question": words}
    assert np.allclose(relu.forward(batch)[0], relu.forward(batch)[0])
    assert not np.allclose(relu.forward(batch)[0], relu.forward(batch, training=True)[0])


def test_a_run_that_is_stopped_goes_on_to_the_same_weights(tmp_path, where_stories):
    config = AskConfig(width=4, episodes=1, epochs=2, held_out=0, input_dropout=0, dropout=0)
    assert not train_ask(where_stories, tmp_path / "broken", config, minutes=1e-9).finished
    for run in ("broken", "whole"):
        assert train_ask(where_stories, tmp_path / run, config).finished
    first, second = (checkpoint.load(tmp_path / run / "best.npz")[1] for run in ("broken", "whole"))
    assert all(map(np.allclose, first["model"], second["model"]))


def test_questions_about_drawings(tmp_path, command):
    config = DrawingsConfig(width=32, episodes=1, epochs=10, rate=0.01, held_out=0, checkpoints=1)
    molecules = example_molecules(330)
    train_ask_drawings([*molecules[:300], "none"], tmp_path / "run", config)
    run = Path(shutil.move(tmp_path / "run", tmp_path / "moved"))
    (folder := tmp_path / "images").mkdir()
    rows = ["image_id,InChI", "blank,InChI=1S/CH4/h1H4"]
    Image.new("L", (99, 99), 255).save(folder / "blank.png")
    for number, molecule in enumerate(molecules[300:]):
        png, inchi = draw_png(molecule, seed=number)
        (folder / f"{number}.png").write_bytes(png)
        rows.append(f'{number},"{inchi}"')
    (folder / "labels.csv").write_text("\n".join(rows))
    asker = Asker.load(run)
    rates = evaluate_drawings(asker, folder, folder / "labels.csv")["all"]
    assert rates.questions == 8 * 31
    assert 1 / 31 <= rates.error < 0.75 * rates.question_only_error  # the blank one counts as wrong

    png, _ = draw_png("Clc1ccc(Br)cc1")
    answer, regions = ask_drawing(asker, png, "is there any halogen")
    assert (answer.question, answer.attention.shape) == ("Is there a halogen?", (1, 8))
    assert (answer.text in ("yes", "no"), len(regions.points)) == (True, 8)
    with pytest.raises(ValueError, match="can answer only"):
        ask_drawing(asker, png, "How many halogens?")
    noise = np.random.default_rng(0).integers(256, size=(200, 200), dtype=np.uint8)
    with pytest.raises(ValueError, match="shows no molecule"):
        ask_drawing(asker, noise, "How many rings?")
    with pytest.raises(ValueError, match="trained on drawings"):
        asker.ask("Ada left.", "Is there a halogen?")
    plot = tmp_path / "plot.png"
    said = command("ask", "drawing", run, folder / "0.png", "How many rings?", "--plot", plot)
    assert "How many rings are there? " in said
    assert Image.open(plot).width == 900
