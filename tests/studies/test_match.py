import csv
import io
import json
import shutil
import string
from random import Random

import numpy as np
import pytest

import molxlate
from molxlate.cli.models import chosen_model
from molxlate.nn import checkpoint
from molxlate.nn.backend import keras
from molxlate.results.model import Draft
from molxlate.results.options import DEFAULTS
from molxlate.results.reading import Candidate
from molxlate.studies import fit, runs
from molxlate.studies.match import candidates, train
from molxlate.studies.match.config import MINILM, MatchConfig
from molxlate.studies.match.encoders import load_encoder
from molxlate.studies.match.ensembles import evaluate_pairs, score_pairs
from molxlate.studies.match.network import MatchNetwork
from molxlate.studies.match.pairs import Pair, write_pairs
from molxlate.studies.match.reranker import MatchReranker
from molxlate.studies.match.scorer import Scorer, described, plain_cosines
from molxlate.studies.match.sequences import SequenceBuilder
from molxlate.studies.match.train import train_folds, train_match
from molxlate.studies.metrics import bootstrap_interval, pearson

RATINGS = {"g": 1, "m": 0.5, "b": 0}  # a target's first letter gives its score
PAIRS = [
    Pair(anchor, f"{letter} {Random(anchor + letter).choice('xyz')}", "c", score, anchor + letter)
    for anchor in "adefhijk"
    for letter, score in RATINGS.items()
]
QUICK = {"epochs": 30, "rate": 0.01, "folds": 2, "checkpoints": 1, "fgm": 0}


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    """A folder with a BERT of one block, which knows single letters."""
    import keras_hub

    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", ";", *string.ascii_lowercase]
    folder = tmp_path_factory.mktemp("encoder")
    keras.utils.set_random_seed(0)
    keras_hub.models.BertBackbone(len(tokens), 1, 2, 16, 16).save_to_preset(folder)
    keras_hub.tokenizers.BertTokenizer(tokens, lowercase=True).save_to_preset(folder)
    return str(folder)


@pytest.fixture(scope="module")
def root(tmp_path_factory, encoder, command):
    """Both folds are trained from a copy of the encoder, which is then lost."""
    root = tmp_path_factory.mktemp("match")
    write_pairs(PAIRS, root / "train.csv")
    (root / "titles.csv").write_text("code,title\nC,t u\nC01,v")
    settings = QUICK | {"encoder": shutil.copytree(encoder, root / "encoder")}
    options = [part for name, value in settings.items() for part in ("--set", f"{name}={value}")]
    options += ["--all-folds", "--titles", root / "titles.csv"]
    command("match", "train", root / "train.csv", root / "run", *options)
    return root


def test_folds_score_only_anchors_that_they_never_saw(root):
    (_, first), (_, second) = (described(root / "run" / fold) for fold in ("fold-0", "fold-1"))
    assert sorted(first.anchors + second.anchors) == [*"adefhijk"]
    assert first.titles == {"c": "t u"}
    whole = evaluate_pairs(root / "train.csv", root / "run")
    assert whole.pairs == PAIRS
    assert pearson(whole.scores, [pair.score for pair in PAIRS]) > 0.9
    rows = [row for row, pair in enumerate(PAIRS) if pair.anchor in second.anchors]
    own = Scorer.load(root / "run" / "fold-0").score(PAIRS[row] for row in rows)
    assert whole.scores[rows] == pytest.approx(own, abs=1e-5)
    with pytest.raises(ValueError, match="every anchor was trained on"):
        evaluate_pairs(PAIRS, [root / "run" / "fold-0", root / "run" / "fold-1"])


def test_a_weighted_submission_without_the_encoder_at_hand(root, command, tmp_path):
    folds, table = sorted((root / "run").iterdir()), root / "train.csv"
    (root / "encoder").rename(root / "away")
    try:
        weights = "--weight", 3, "--weight", 1
        command("match", "submit", table, *folds, *weights, "-o", tmp_path / "out.csv")
    finally:
        (root / "away").rename(root / "encoder")
    first, second = (score_pairs(PAIRS[::-1], fold)[::-1] for fold in folds)
    with (tmp_path / "out.csv").open() as file:
        header, *rows = csv.reader(file)
    assert (header, [row[0] for row in rows]) == (["id", "score"], [pair.id for pair in PAIRS])
    assert [float(row[1]) for row in rows] == pytest.approx(0.75 * first + 0.25 * second, abs=1e-4)
    assert "a weight for each" in command("match", "submit", table, *folds, *weights[:2], status=2)
    assert "is an input" in command("match", "submit", table, *folds, "-o", table, status=2)
    with pytest.raises(ValueError, match="trained on phrases"):
        MatchReranker(folds[0])


@pytest.mark.parametrize(("loss", "head"), [("bce", "mean"), ("mse", "lstm"), ("pearson", "mean")])
def test_each_loss_counts_each_pair_once(encoder, loss, head):
    config, loaded = MatchConfig(loss=loss, head=head), load_encoder(encoder)
    pairs = [*PAIRS[:4], Pair("d", "a b c d e", "c", 0.25)]
    network, builder = (
        MatchNetwork(config, loaded.backbone),
        SequenceBuilder(pairs, config, {}, loaded.phrase_tokenizer),
    )
    batch = builder.batch(builder.sequences(0), 32)
    logits = np.array(network.logits(batch))
    scores = 1 / (1 + np.exp(-np.array([logits[batch["owners"] == n][0] for n in range(5)])))
    truth = np.array([pair.score for pair in pairs])
    expected = {
        "bce": -np.mean(truth * np.log(scores) + (1 - truth) * np.log(1 - scores)),
        "mse": np.mean((scores - truth) ** 2),
        "pearson": 1 - pearson(scores, truth),
    }
    assert float(network(batch)["loss"]) == pytest.approx(expected[loss], abs=2e-3)
    if head == "lstm":
        lstm, network.lstm = network.lstm, None
        assert not np.allclose(network.logits(batch), logits, atol=1e-3)
        network.lstm = lstm
    wider = np.array(network.logits(builder.batch(builder.sequences(0), 48)))[:, :32]
    assert np.allclose(wider[batch["owners"] >= 0], logits[batch["owners"] >= 0], atol=1e-4)


def test_a_scorer_with_fgm_awp_and_ema_weighs_candidates(encoder, tmp_path, monkeypatch, command):
    ethanol = Candidate("InChI=1S/C2H6O/c1-2-3/h3H,2H2,1H3", "CCO", 0.4)
    thiol = Candidate("InChI=1S/C2H6S/c1-2-3/h3H,2H2,1H3", "CCS", 0.5)
    draft = Draft(thiol.inchi, thiol.smiles, candidates=(thiol, ethanol))
    monkeypatch.setattr(candidates, "read", lambda _, **__: draft)
    (listing := tmp_path / "list.smi").write_text("CCO\nCCN\nnone")
    assert "2 pairs" in command("match", "candidates", listing, "-o", tmp_path / "pairs.csv")

    config = MatchConfig(encoder=encoder).but(**QUICK).but(folds=1, fgm=0.05, awp=0.01, ema=0.5)
    plans, make = [], fit.Plan
    monkeypatch.setattr(fit, "Plan", lambda *a, **k: plans.append(make(*a, **k)) or plans[0])
    train_match(tmp_path / "pairs.csv", tmp_path / "run", config)
    assert checkpoint.load_header(tmp_path / "run" / "best.npz")["weights"] == "ema"
    (plan,) = plans
    assert (plan.fgm, plan.awp) == (0.05, 0.01)
    (reading,) = chosen_model(None, [tmp_path / "run"], None, False).finish([draft], DEFAULTS)
    assert reading.inchi == ethanol.inchi
    caffeine = "examples/caffeine.png"
    assert molxlate.read(caffeine).inchi in command(
        "predict", caffeine, "--rerank", tmp_path / "run"
    )


def test_an_unfinished_fold_joins_no_ensemble(encoder, tmp_path):
    (summary,) = train_folds(PAIRS, tmp_path, MatchConfig(encoder=encoder), minutes=0)
    assert not summary.finished
    with pytest.raises(ValueError, match="holds no study"):
        score_pairs(PAIRS, tmp_path)


def test_the_held_out_fold_does_not_choose_the_weights(encoder, tmp_path, monkeypatch):
    falling = iter([0.9, 0.1])
    monkeypatch.setattr(train, "pearson", lambda *_: next(falling))
    config = MatchConfig(encoder=encoder, epochs=2, folds=2, fgm=0)
    assert train_match(PAIRS, tmp_path, config).measures["pearson"] == 0.1


def test_only_a_run_of_the_first_release_keeps_its_former_defaults(tmp_path):
    begun = MatchConfig().but(**MatchConfig.former_defaults())
    runs.describe(tmp_path, "match", begun)
    assert runs.as_begun(tmp_path, MatchConfig(), None) == MatchConfig()
    stored = json.loads((tmp_path / runs.STUDY).read_text())
    del stored["defaults"]
    (tmp_path / runs.STUDY).write_text(json.dumps(stored))
    runs.describe(tmp_path, "match", begun)  # as at its next checkpoint
    said = []
    assert runs.as_begun(tmp_path, MatchConfig(), said.append).encoder == MINILM
    assert "fgm=0.0, orders=2" in said[0]
    assert runs.as_begun(tmp_path, MatchConfig(rate=0.5), None) == begun.but(rate=0.5)


def test_an_interval_draws_whole_groups():
    values = np.random.default_rng(0).normal(size=100).repeat(25)
    for groups, independent in ((np.arange(2500) // 25, 100), (np.arange(2500), 2500)):
        low, high = bootstrap_interval(lambda rows: values[rows].mean(), groups)
        assert low < values.mean() < high
        assert high - low == pytest.approx(2 * 1.96 * values.std() / independent**0.5, rel=0.15)


def test_deberta_by_microsofts_name_trains_with_fgm_and_opens_offline(tmp_path, monkeypatch):
    """A random DeBERTa-v3 of one block stands in for KerasHub's preset."""
    import keras_hub
    import sentencepiece

    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter([" ".join([*string.ascii_lowercase, ";"])]),
        model_writer=(proto := io.BytesIO()),
        model_type="word",
        vocab_size=31,
        **{f"{kind}_id": n for n, kind in enumerate(("pad", "bos", "eos", "unk"))},
        pad_piece="[PAD]",
        bos_piece="[CLS]",
        eos_piece="[SEP]",
        unk_piece="[UNK]",
    )
    keras.utils.set_random_seed(0)
    preset = tmp_path / "preset"
    keras_hub.models.DebertaV3Backbone(32, 1, 2, 16, 16, bucket_size=8).save_to_preset(preset)
    keras_hub.tokenizers.DebertaV3Tokenizer(proto.getvalue()).save_to_preset(preset)
    with monkeypatch.context() as patch:
        folders = {"deberta_v3_small_en": str(preset)}
        for kind in (keras_hub.models.Backbone, keras_hub.tokenizers.Tokenizer):
            load = kind.from_preset
            patch.setattr(kind, "from_preset", lambda n, *a, f=load, **k: f(folders[n], *a, **k))
        config = MatchConfig(encoder="microsoft/deberta-v3-small").but(
            **QUICK | {"fgm": 0.01, "folds": 1}
        )
        train_match(PAIRS, tmp_path / "run", config)
    shutil.rmtree(preset)
    assert pearson(score_pairs(PAIRS, tmp_path / "run"), [pair.score for pair in PAIRS]) > 0.9


def test_an_encoder_by_name():
    near, far = plain_cosines([("table salt", "sodium chloride"), ("table salt", "jazz piano")])
    assert near > far + 0.3


def test_a_folder_that_is_no_encoder(tmp_path):
    with pytest.raises(ValueError, match="cannot load the encoder"):
        load_encoder(str(tmp_path))
