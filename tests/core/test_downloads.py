"""With no network, that is what the message blames. The hub is a closed port of this machine."""

import socket
import time
from pathlib import Path

import huggingface_hub
import pytest
from huggingface_hub import constants, file_download

from molxlate.notebook.bundle import build_for_kaggle
from molxlate.studies.match.encoders import load_encoder
from molxlate.translator.networks.trunks import pretrained_backbone

pytestmark = pytest.mark.usefixtures("no_host")

FETCHES = {
    "set weights": lambda: pretrained_backbone("hf://owner/name"),
    "set encoder": lambda: load_encoder("owner/name"),
    "--no-dataset": lambda: build_for_kaggle("alice", "out", checkout=Path(__file__).parents[2]),
}


@pytest.fixture(autouse=True)
def _closed_hub(monkeypatch, tmp_path):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        hub = f"http://127.0.0.1:{unheard.getsockname()[1]}"
        file_url = f"{hub}/{{repo_id}}/resolve/{{revision}}/{{filename}}"
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(constants, "ENDPOINT", hub)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", file_url)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
        monkeypatch.setattr(time, "sleep", lambda _: None)  # between its tries
        assert file_download.hf_hub_url("owner/name", "config.json").startswith(hub)
        yield


@pytest.mark.parametrize("advice", FETCHES)
def test_a_hub_that_cannot_be_reached_is_named(advice):
    with pytest.raises(ValueError, match=rf"^cannot download hf://.*refused.*internet.*{advice}"):
        FETCHES[advice]()


def test_offline_mode_is_named(monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(ValueError, match="HF_HUB_OFFLINE is set"):
        load_encoder("owner/name")


def test_a_preset_on_kaggle_fails_in_the_same_words(monkeypatch):
    def unknown_host(*_):
        raise OSError("max retries exceeded") from socket.gaierror(-2, "name not known")

    monkeypatch.setattr("kagglehub.model_download", unknown_host)
    with pytest.raises(ValueError, match=r"^cannot download bert_tiny_en_uncased.*name not known"):
        load_encoder("bert_tiny_en_uncased")


def test_the_network_is_blamed_only_if_the_hub_does_not_answer(monkeypatch):
    with pytest.raises(ValueError, match="cannot be reached"):
        load_encoder("owner/name")
    monkeypatch.setattr(huggingface_hub, "get_hf_file_metadata", lambda _: None)
    with pytest.raises(ValueError, match=r"has no config\.json"):
        load_encoder("owner/name")
