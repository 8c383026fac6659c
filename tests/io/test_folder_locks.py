"""Every command that fills a folder refuses a second process, before it changes anything."""

import fcntl
import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

import molxlate.synth.folder
from molxlate.cli.main import app
from molxlate.io import locks, outputs
from molxlate.parallel.cores import ONE_THREAD_ENVIRONMENT
from molxlate.synth.dataset import synth

DEAD = 999_999_999  # no system has process ids so high


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("list.smi").write_text("CCO\nCCN\n")
    Path("pairs.csv").write_text("id,anchor,target,context,score\n1,a,b,C,1\n2,c,d,C,0\n")
    Path("out").mkdir()


@contextmanager
def held(folder):
    """As by another process: a lock belongs to one opening of its file."""
    with Path(folder, ".lock").open("ab") as file:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield


@pytest.mark.parametrize(
    "command",
    [
        "synth list.smi out",
        "preprocess data out",
        "train records out --preset tiny",
        "train-reader absent.smi out",
        "finetune data out --allow-missing",
        f"kaggle someone out --checkout {Path(__file__).parents[2]}",
        "export-reader out",
    ],
)
def test_a_command_refuses_a_folder_that_is_held(command):
    runner = CliRunner(env={**ONE_THREAD_ENVIRONMENT, "KERAS_BACKEND": "tensorflow"})
    with held("out"):
        result = runner.invoke(app, command.split())
    assert result.exit_code == 2
    assert "another process is" in result.stderr
    assert os.listdir("out") == [".lock"]


def test_the_studies_refuse_a_folder_that_is_held():
    from molxlate.studies.ask.drawings import train_ask_drawings
    from molxlate.studies.ask.train import train_ask
    from molxlate.studies.embed.config import EmbedConfig
    from molxlate.studies.embed.train import train_embed
    from molxlate.studies.match.config import MatchConfig
    from molxlate.studies.match.train import train_folds, train_match

    config = MatchConfig(folds=2, encoder=str(Path("out").absolute()))
    for train in (
        lambda: train_ask("absent.txt", "out"),
        lambda: train_ask_drawings("absent.smi", "out"),
        lambda: train_embed("out", EmbedConfig()),
        lambda: train_match("pairs.csv", "out", config),
        lambda: train_folds("pairs.csv", "out", config),
    ):
        with held("out"), pytest.raises(ValueError, match="another process is training"):
            train()
    assert os.listdir("out") == [".lock"]


def test_ablate_refuses_a_folder_that_is_held(monkeypatch):
    from molxlate.ablation import runner

    source = SimpleNamespace(count=lambda _: 1, identity=dict)
    monkeypatch.setattr(runner, "open_source", lambda _: source)
    Path("study.yml").write_text("base: {preset: tiny}\nfactors: {ema: [0.9]}\n")
    with held("out"), pytest.raises(ValueError, match="another process is writing in"):
        runner.ablate("records", "out", "study.yml", minutes=1e-9)
    assert os.listdir("out") == [".lock"]


def test_synth_holds_its_folder_while_it_draws_and_clears_old_drafts(monkeypatch):
    synth("list.smi", "out", workers=1)
    files, [lost, _] = set(Path("out").rglob("*")), Path("out").rglob("*.png")
    lost.rename(lost.with_name(f".{lost.name}.{DEAD}.part"))
    for name in (".image.part", f".synth.json.{DEAD}.part"):
        Path("out", name).touch()

    def write_image(*arguments, write=molxlate.synth.folder.write_image):
        with pytest.raises(BlockingIOError):
            held("out").__enter__()
        write(*arguments)

    monkeypatch.setattr(molxlate.synth.folder, "write_image", write_image)
    assert synth("list.smi", "out", workers=1).drawn == 1
    assert set(Path("out").rglob("*")) == files


def test_a_run_clears_the_drafts_of_killed_processes_and_no_others():
    from molxlate.nn.train.folder import MARK, claimed_run, locked

    run, live = Path("out"), f".o.csv.{os.getpid()}.part"
    for name in (".lock", "checkpoint.partial", f".best.npz.{DEAD}.part", live):
        (run / name).touch()
    with claimed_run(run, inputs=[]), locked(run):
        pass
    assert set(os.listdir(run)) == {MARK, live}


def test_a_folder_is_held_under_every_name_until_the_outermost_claim_ends():
    Path("link").symlink_to("out")
    with locks.claimed_folder(Path("out")), ThreadPoolExecutor(1) as other:
        with locks.claimed_folder(Path("link")):
            pass
        with pytest.raises(ValueError, match="another process is writing in link"):
            other.submit(locks.claimed_folder(Path("link")).__enter__).result()
    assert not os.listdir("out")


def test_a_claim_alone_leaves_no_folder():
    with locks.claimed_folder(Path("out/a/b")):
        assert Path("out/a/b", outputs.FOLDER_LOCK).exists()
    assert not os.listdir("out")


def test_a_claim_that_waits_takes_its_turn(monkeypatch):
    first = locks.claimed(Path("out/features.npz"))
    first.__enter__()
    waits = []
    monkeypatch.setattr(
        locks, "time", SimpleNamespace(sleep=lambda _: waits.append(first.__exit__(*[None] * 3)))
    )
    with locks.claimed(Path("out/features.npz"), wait=True):
        assert len(waits) == 1
