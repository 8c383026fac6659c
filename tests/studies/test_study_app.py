"""A run on stories through its commands, and then both studies through the app."""

import json
import re
from contextlib import closing
from http.client import HTTPConnection

import numpy as np
import pytest
from playwright.sync_api import expect

from browsing import unreadable_texts
from molxlate.app.server import Server
from molxlate.app.uploads import UploadReader
from molxlate.studies.embed.config import EmbedConfig
from molxlate.studies.embed.train import train_embed

STORY = "Ada is in the lab.\nBo is in the yard.\nCy is in the hall."
NASTY = "<img src=x onerror=alert(1)> ${alert(2)} {{z}} **b**"


@pytest.fixture(scope="module")
def runs(tmp_path_factory, where_stories, command):
    root = tmp_path_factory.mktemp("runs")
    settings = ["width=16", "episodes=2", "epochs=30", "rate=0.02", "checkpoints=1"]
    command("ask", "train", where_stories, root / "where", *(f"--set={own}" for own in settings))
    train_embed(root / "texts", EmbedConfig(width=8, epochs=1), ["a cat", "a dog"])
    return root


@pytest.fixture(scope="module")
def server(runs):
    with closing(Server(UploadReader(studies=[runs / "where", runs / "texts"]))) as server:
        yield server


def post(server, path, body):
    with closing(HTTPConnection("127.0.0.1", server.port, timeout=120)) as connection:
        connection.request("POST", path, body if isinstance(body, str) else json.dumps(body))
        response = connection.getresponse()
        return response.status, json.load(response)


def test_the_commands(runs, where_stories, command, tmp_path):
    assert command("ask", "evaluate", runs / "where", where_stories).startswith(
        "0.00% wrong of 300"
    )
    (story := tmp_path / "story.txt").write_text(STORY)
    assert "Where is Bo? yard (" in command("ask", "story", runs / "where", story, "Where is Bo?")
    assert "the word 'di'" in command(
        "ask", "story", runs / "where", story, "Where is Di?", status=2
    )
    assert "a run of embed" in command("ask", "story", runs / "texts", story, "Who?", status=2)


def test_the_api(server):
    _, found = post(server, "/api/ask", {"story": STORY, "question": "where is cy"})
    assert (found["answer"], found["facts"]) == ("hall", STORY.splitlines())
    assert np.sum(found["attention"], axis=1) == pytest.approx([1, 1])
    _, found = post(server, "/api/embed", {"texts": ["a cat", "a dog", "A cat"]})
    assert found["vectors"][0] == pytest.approx(found["vectors"][2], abs=1e-5)
    assert found["vectors"][0] != pytest.approx(found["vectors"][1], abs=1e-2)
    _, found = post(server, "/api/condense", {"text": "A cat. A dog. A cat.", "sentences": 1})
    assert found == {"sentences": ["A cat."]}


@pytest.mark.parametrize(
    ("path", "body", "cause"),
    [
        ("embed", "a cat", "the body: Invalid JSON"),
        ("embed", {"texts": "a cat"}, "texts: "),
        ("embed", {"texts": ["a"] * 1001}, "1 to 1,000 texts"),
        ("condense", {"text": "a" * 1_000_001}, "too long"),
        ("condense", {"text": " "}, "empty"),
        ("ask", {"story": STORY, "question": "?"}, "question is empty"),
        ("ask", {"story": "", "question": "Where is Bo?"}, "1 to 512 sentences"),
        ("ask", {"story": STORY, "question": "Where is Bo?", "task": "2"}, "one of where"),
    ],
)
def test_faults_in_requests_are_named(server, path, body, cause):
    status, found = post(server, f"/api/{path}", body)
    assert (status, cause in found["detail"]) == (400, True), found


def test_without_runs_it_says_how_to_get_one():
    with pytest.raises(ValueError, match="molxlate embed train"):
        UploadReader().studies.embed(["a cat"])


def test_the_tabs(server, tab):
    tab.route("**/workbench/start", lambda route: route.fulfill(json={"workers": 1}))
    tab.emulate_media(color_scheme="dark")
    tab.goto(server.url)
    tab.get_by_role("tab", name="Ask about a story").click()
    story, question = (tab.get_by_role("textbox", name=name) for name in ("Story", "Question"))
    expect(story).not_to_have_value("")
    story.fill("")
    tab.get_by_role("button", name="Load a story").click()
    expect(story).to_have_value(re.compile(" is in the "))
    story.fill(STORY)
    question.fill("Where is Bo?")
    tab.get_by_role("button", name="Answer").click()
    assert tab.locator(".card h3").inner_text() == "yard"
    assert tab.locator(".shaded td").count() == 3 * 2
    assert not unreadable_texts(tab)

    tab.get_by_role("tab", name="Embed texts").click()
    tab.get_by_label("Texts, one a line").fill(f"a cat\n{NASTY}")
    tab.get_by_role("button", name="Embed", exact=True).click()
    assert tab.locator(".shaded:visible tr:last-child th").inner_text() == f"2. {NASTY}"
    tab.get_by_label("A long text").fill(NASTY)
    tab.get_by_role("button", name="Condense").click()
    assert tab.locator(".card p:visible").inner_text() == NASTY
