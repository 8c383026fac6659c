import json
from pathlib import Path

import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from molxlate.notebook.molecules import draw_png, example_molecules
from molxlate.studies.embed.config import EmbedConfig
from molxlate.studies.embed.embedder import Embedder, key_sentences
from molxlate.studies.embed.evaluation import judge_molecules, read_rated, tf_idf_cosines
from molxlate.studies.embed.neighbours import nearest
from molxlate.studies.embed.network import Autoencoder, orthogonality_loss, projection
from molxlate.studies.embed.priors import inverse_document_frequencies, subword_vectors
from molxlate.studies.embed.train import train_embed

PETS, DEEDS = ("cat", "dog", "hen", "fox", "owl"), ("runs", "eats", "naps", "hides", "sings")
PLACES = ("indoors", "outside", "upstairs", "nearby")
LINES = [f"{pet} {deed} {place}" for pet in PETS for deed in DEEDS for place in PLACES]
SMALL = "width: 32\nepochs: 24\nbatch_size: 16\nrate: 0.01\ncheckpoints: 2\nheld_out: 0.1\n"


@pytest.fixture(scope="module")
def run(tmp_path_factory, command):
    root = tmp_path_factory.mktemp("embed")
    (root / "lines.txt").write_text("\n".join(LINES))
    config = root / "config.yml"
    config.write_text(f"{SMALL}data_files: [lines.txt]\neval_sentences: [cat runs, dog eats]")
    assert "finished after 24 epochs" in command("embed", "train", root / "run", "--config", config)
    return root / "run"


@pytest.fixture(scope="module")
def embedder(run):
    return Embedder.load(run)


def test_projection_and_orthogonality():
    states, context = np.array([[[3.0, 4], [0, 5]]], "f"), np.array([[2.0, 0]], "f")
    assert np.ravel(projection(states, context)) == pytest.approx([1.5, 0], abs=1e-5)
    assert float(orthogonality_loss(np.array([[2.0, 0], [0, 3]]))) == pytest.approx(0, abs=1e-6)
    assert float(orthogonality_loss(np.array([[2.0, 0], [1, 1]]))) == pytest.approx(0.5)


@pytest.mark.parametrize("model", ["transformer", "lstm"])
def test_padding_is_ignored_and_the_decoder_cannot_look_ahead(model):
    network = Autoencoder(EmbedConfig(model=model, width=8), vocabulary=9)
    short, long, other = (np.array([t], "int32") for t in ([1, 2, 3], [1, 2, 3, 0, 0], [1, 2, 8]))
    context = network.context(short)
    assert np.allclose(context, network.context(long), atol=1e-5)
    losses, changed = (np.array(network.token_losses(t, context))[0] for t in (short, other))
    assert np.allclose(losses[:2], changed[:2], atol=1e-5)
    # Whatever follows the first two tokens, the probabilities of all that could add up to one.
    endings = np.array([[1, 2, last] for last in range(1, 9)], "int32")
    probabilities = np.exp(
        -np.array(network.token_losses(endings, np.repeat(context, 8, axis=0)))[:, 2]
    )
    assert 0.5 < probabilities.sum() < 1  # the rest is padding's


def test_the_orthogonality_loss_counts_by_its_weight():
    network, batch = Autoencoder(EmbedConfig(width=8), 9), {"tokens": np.array([[1, 2], [2, 3]])}
    turned, network.orthogonal = network(batch), 0
    difference = float(turned["loss"] - network(batch)["loss"])
    assert 0 < difference == pytest.approx(10 * float(turned["overlap"]), abs=1e-4)


def test_with_priors_the_loss_weighs_tokens_by_their_rarity_and_training_lowers_it(embedder):
    idf = embedder.network.idf.numpy()
    untrained = Embedder.untrained(embedder.config, embedder.tokenizer, idf).network
    tokens = np.array(embedder.tokenizer.pieces(["cat runs indoors"], 8)[0], "int32")
    losses = []
    for network in (untrained, embedder.network):
        each = network.token_losses(tokens, network.context(tokens))
        measures = network({"tokens": tokens})
        losses.append(float(measures["loss"] - network.orthogonal * measures["overlap"]))
        assert losses[-1] == pytest.approx(np.average(each, weights=idf[tokens]), rel=1e-4)
    assert losses[1] < losses[0] / 2


def test_priors_liken_spellings_and_favour_rare_tokens(embedder):
    idf = inverse_document_frequencies([[1, 1, 2], [1]], ["Ġ?", "a", "b", "é"])
    assert idf == pytest.approx([0.1, *1 + np.log([1, 3 / 2, 3])])
    plays, played, cat = subword_vectors(["plays", "played", "cat"], 1024, seed=0)
    assert plays @ played > 0.3 > 0.1 > abs(plays @ cat)

    config, tokenizer = embedder.config, embedder.tokenizer
    ([cat], [indoors]), _ = tokenizer.pieces(["cat", "indoors"], 8)
    stored = embedder.network.idf.numpy()
    assert stored[cat] > stored[indoors] > 1  # a fifth of the lines, and a quarter
    for token, word in ((cat, "cat"), (indoors, "indoors")):
        idf = np.where(np.arange(tokenizer.size) == token, 100, 1).astype("f")
        both, alone = Embedder.untrained(config, tokenizer, idf).embed(["cat indoors", word])
        assert both @ alone > 0.8


def test_typeset_punctuation_is_as_typed(embedder):
    typeset, typed = embedder.embed(
        ["\u201cCat\u2019s\u201d \u2014 naps\u3001", '"cat\'s" - naps,']
    )
    np.testing.assert_allclose(typeset, typed, atol=1e-6)


def test_training_leaves_the_priors_token_vectors_alone(embedder):
    untrained = Embedder.untrained(
        embedder.config, embedder.tokenizer, embedder.network.idf.numpy()
    )
    np.testing.assert_array_equal(embedder.network.words.kernel, untrained.network.words.kernel)


def test_it_learns_to_reconstruct_held_out_lines_and_logs_angles(run, tmp_path):
    # With the priors' fixed token vectors, it would learn so few lines by heart.
    train_embed(tmp_path / "run", EmbedConfig.load(run.parent / "config.yml", priors=False))
    events = EventAccumulator(str(tmp_path / "run" / "tensorboard")).Reload()
    losses = [event.value for event in events.Scalars("validation_latest/held_out_loss")]
    assert min(losses) < 1.25  # without its context vector, a decoder could at best reach 1.53
    angles = [event.value for event in events.Scalars("validation_latest/angle_1_2")]
    kept = Embedder.load(tmp_path / "run").angles(["cat runs", "dog eats"])[1, 2]
    assert angles[np.argmin(losses)] == pytest.approx(kept, abs=0.01)


def test_a_vector_depends_on_its_whole_text_and_on_no_other(embedder):
    long = "cat runs " * 200
    vectors = embedder.embed(["cat runs", " CAT\n runs ", long, long + "owl sings " * 200, "猫"])
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-5)
    assert np.allclose(vectors[:2], embedder.embed(["cat runs"]), atol=1e-5)
    assert vectors[2] @ vectors[3] < 0.95
    assert embedder.embed([]).shape == (0, 32)
    with pytest.raises(ValueError, match="text 2 is empty"):
        embedder.embed(["cat", " "])


def test_key_sentences_cover_the_topics_in_order():
    vectors = np.array([(0, 1), (1, 0), (1, 0), (1, 0), (0, 1)], "f")
    assert key_sentences([*"abcde"], vectors, 1) == ["b"]
    assert key_sentences([*"abcde"], vectors, 2) == ["a", "b"]
    assert key_sentences([*"abbba"], vectors, 3) == ["a", "b"]


def test_the_commands(run, embedder, command, tmp_path):
    (text := tmp_path / "text.txt").write_text("Cat runs.\nOwl sings. Cat runs nearby.")
    assert command("embed", "condense", run, text, "--sentences", 1).startswith("Cat runs")
    command("embed", "vectors", run, text, "-o", tmp_path / "out.jsonl")
    first = json.loads((tmp_path / "out.jsonl").read_text().splitlines()[0])
    assert first["vector"] == pytest.approx(embedder.embed([first["text"]])[0], abs=1e-5)
    assert "is an input" in command("embed", "vectors", run, text, "-o", text, status=2)
    text.write_text("cat runs,cat runs,5\ncat runs,cat eats,2\ncat runs,owl sings,0")
    assert "on 3 pairs: 1.000" in command("embed", "evaluate", run, text)
    assert "other settings" in command("embed", "train", run, text, status=2)


def test_rated_pairs_and_tf_idf(tmp_path):
    (file := tmp_path / "sts.csv").write_text(
        'Sentence 1;Sentence 2;score\r\n"a; b";c, d;2,5\r\n\r\n'
    )
    assert read_rated(file) == [("a; b", "c, d", 2.5)]
    for text in ("a,b,1\nc,d,e,2\n", "\na,b,n/a\nc,d,2", 'a\tb\t1\n"c\td\t2'):
        file.write_text(text)
        with pytest.raises(ValueError, match="line 2"):
            read_rated(file)
    rare, common = 1 + np.log(3 / 2), 1
    assert tf_idf_cosines(["a b", "A c"]) == pytest.approx([common / (rare**2 + common)])


def test_molecules_with_the_recurrent_stack(tmp_path, command):
    library, said = [*example_molecules(60), "OC(=O)c1ccccc1Cl", "no molecule"], []
    config = EmbedConfig(kind="smiles", model="lstm", width=16, epochs=1)
    train_embed(tmp_path / "run", config, library, report=said.append)
    assert "passing over 1 " in said[0]
    embedder, (png, inchi) = Embedder.load(tmp_path / "run"), draw_png("Clc1ccccc1C(O)=O", "rdkit")
    found = nearest(embedder, inchi, [*library, inchi], count=3)
    assert found.nearest[0] == ("OC(=O)c1ccccc1Cl", pytest.approx(1, abs=1e-5))
    assert found.nearest[1].cosine < 0.9999
    assert (found.searched, found.passed_over) == (62, 1)
    assert judge_molecules(embedder, library, neighbours=5).trained > 2 * 5 / 60
    amide = embedder.embed(["CC(=O)NC", "InChI=1S/C3H7NO/c1-3(5)4-2/h1-2H3,(H,4,5)"])
    assert np.allclose(*amide, atol=1e-5)
    with pytest.raises(ValueError, match="text 1 is no SMILES or InChI"):
        embedder.embed(["C1CC"])

    Path(picture := tmp_path / "drawing.png").write_bytes(png)
    Path(listing := tmp_path / "library.smi").write_text("\n".join(library))
    assert "1.000\tOC(=O)c1ccccc1Cl" in command(
        "embed", "nearest", tmp_path / "run", picture, listing
    )
