import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client

import numpy as np
import pytest
from rdkit import Chem
from rdkit.Chem import Draw

import molxlate
from fake_model import png
from molxlate.api import accelerator
from molxlate.core import hardware
from molxlate.nn import devices
from molxlate.parallel.relay import relayed
from molxlate.reader.networks import batched

MOLECULES = ["C[C@H](N)C(=O)Nc1ccc(Cl)cc1", "Cn1cnc2c1c(=O)n(C)c(=O)n2C", "Oc1ccncc1"]
LONG = "O" + "C" * 21 + "N"  # wider than the first canvas


def drawn(smiles, width=400):
    return np.asarray(Draw.MolToImage(Chem.MolFromSmiles(smiles), size=(width, 300)))


def inchi(smiles):
    return Chem.MolToInchi(Chem.MolFromSmiles(smiles))


def ask(relay, question):
    with Client(relay.address, authkey=relay.secret) as connection:
        connection.send(question)
        return connection.recv()


def test_requests_that_come_during_a_batch_are_answered_together():
    sizes, asked = [], threading.Barrier(7)

    def double(questions):
        if not sizes:
            asked.wait()
            threading.Event().wait(0.5)  # for the threads that attend them
        sizes.append(len(questions))
        return [2 * question for question in questions]

    def ask_and_say(question):
        with Client(relay.address, authkey=relay.secret) as connection:
            connection.send(question)
            asked.wait()
            return connection.recv()

    with relayed(double) as relay, ThreadPoolExecutor(6) as threads:
        assert list(threads.map(ask_and_say, range(6))) == [0, 2, 4, 6, 8, 10]
    assert len(sizes) <= 2


def test_only_those_with_the_secret_are_answered():
    with relayed(list) as relay:
        with pytest.raises(AuthenticationError):
            ask(relay._replace(secret=b"a guess"), 1)
        assert ask(relay, 1) == 1


def test_a_device_that_fails_leaves_the_work_to_the_workers(caplog):
    with relayed(lambda questions: [1 / question for question in questions]) as relay:
        assert [ask(relay, question) for question in (1, 0, 1)] == [1, None, None]
    assert caplog.text.count("going on without the accelerator") == 1


def test_workers_read_through_the_keras_model(monkeypatch):
    answered, detect = [], batched.BatchDetector.__call__

    def counted(detector, crops):
        answered.extend(detections := detect(detector, crops))
        return detections

    monkeypatch.setattr(batched.BatchDetector, "__call__", counted)
    monkeypatch.setattr(devices, "accelerator", lambda: "gpu")  # the CPU stands in for one
    monkeypatch.setattr(batched, "_BUCKETS", [batched._Bucket(176, 272, 32)])
    pictures = [*map(drawn, MOLECULES), drawn(LONG, 900), b"no picture"]
    readings = list(molxlate.read_many(pictures, accelerator=True, workers=2))
    assert [r.inchi for r in readings] == [*map(inchi, [*MOLECULES, LONG]), ""]
    assert sum(found is not None for found in answered) >= len(MOLECULES)
    assert None in answered
    ours, theirs = (
        sorted((a.x, a.y) for a in r.atoms) for r in (readings[0], molxlate.read(pictures[0]))
    )
    assert np.linalg.norm(np.array(ours)[:, None] - theirs, axis=2).min(axis=1).max() < 4


def test_a_crop_goes_to_the_smallest_bucket_that_holds_it_and_its_points(monkeypatch):
    from molxlate.images.loader import load_ink
    from molxlate.reader.folder import SHIPPED
    from molxlate.reader.reader import Reader

    buckets = [batched._Bucket(176, 272, 13), batched._Bucket(176, 288, 32)]
    monkeypatch.setattr(batched, "_BUCKETS", buckets)
    crops = [Reader().views(load_ink(drawn(smiles)))[0].crop.scaled for smiles in MOLECULES[1:]]
    many, few, blank = batched.BatchDetector(SHIPPED, 2)([*crops, np.zeros((16, 16), np.uint8)])
    assert (len(few.logits[0]), len(many.logits[0]), blank) == (13, 32, None)
    assert len(few.points) >= 7
    assert len(many.points) >= 14


def test_asking_for_an_accelerator_that_is_not_there_is_an_error():
    with pytest.raises(ValueError, match="no GPU or TPU"):
        list(molxlate.read_many([b""], accelerator=True))


@pytest.mark.usefixtures("fake_model")
@pytest.mark.parametrize("options", [{}, {"accelerator": None}, {"accelerator": False}])
def test_no_job_is_long_enough_to_use_one_unasked(monkeypatch, options):
    monkeypatch.setattr(hardware, "has_tpu", lambda: True)
    monkeypatch.setattr(devices, "accelerator", lambda: "tpu")
    monkeypatch.setattr(accelerator, "on_accelerator", lambda *_: pytest.fail("it was used"))
    with closing(molxlate.read_many([png(2)] * 10**6, workers=1, **options)) as readings:
        assert next(readings).smiles == "CC"
