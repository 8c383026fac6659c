import json
import os
import re
import shlex
import signal
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from http.client import HTTPConnection
from io import BytesIO
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import quote

import numpy as np
import psutil
import pytest
from PIL import Image

import molxlate
from fake_model import png
from fake_pages import save_pdf
from molxlate.app.server import Server
from molxlate.app.uploads import UploadReader
from molxlate.core import platforms
from molxlate.core.errors import CodedWarning
from molxlate.results.model import BatchModel
from molxlate.results.reading import Candidate, Reading
from pictures import drawing, inchi

ROOT = Path(__file__).parents[2]
CAFFEINE = ROOT / "examples" / "caffeine.png"
PHENOL = "Oc1ccc(Cl)cc1"


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """`molxlate serve`, with a folder of its own for temporary files."""
    home = tmp_path_factory.mktemp("home")
    (home / "secret.txt").write_text("secret")
    (home / "groups.csv").write_text("name,SMILES\nQx,*CCF\n")
    variables = {"TMPDIR": str(home), "KAGGLE_KERNEL_RUN_TYPE": "Interactive"}
    # Any attempt to look up or reach another machine is noted and stopped.
    script = (
        "import sys\n"
        "def watch(event, details):\n"
        "    if event in ('socket.connect', 'socket.getaddrinfo'):\n"
        "        print('reached out:', details, file=sys.stderr)\n"
        "        raise OSError\n"
        "sys.addaudithook(watch)\n"
        "from molxlate.cli.main import app\n"
        "app()"
    )
    command = [sys.executable, "-c", script, "serve", "--port", "0", "--groups", "groups.csv"]
    command += ["--workers", "1"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=home, env=os.environ | variables, **pipes) as process:
        try:
            url = re.search(r"http://127.0.0.1:(\d+)/", process.stdout.readline())
            assert url, process.stderr.read()
            yield SimpleNamespace(url=url[0], port=int(url[1]), home=home, pid=process.pid)
        finally:
            process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60)[1].strip() == ""
        assert process.returncode == 130


def ask(server, path, body=None, **headers):
    with closing(HTTPConnection("127.0.0.1", server.port, timeout=60)) as connection:
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        connection.request("GET" if body is None else "POST", path, body, headers)
        response = connection.getresponse()
        return response.status, response.read().decode()


def saved(image, kind, **options):
    file = BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def test_the_api_gives_predict_s_rows_for_files_as_people_save_them(served, tmp_path):
    plain = drawing(PHENOL)
    grey, exif = np.asarray(plain.convert("L")), Image.Exif()
    exif[0x0112] = 6  # the orientation
    clear = Image.new("RGBA", plain.size)
    clear.putalpha(Image.fromarray(255 - grey))
    files = {
        "clear.png": saved(clear, "PNG"),
        "deep.png": saved(Image.fromarray(grey.astype(np.uint16) * 16 + 300), "PNG"),
        "turned.jpg": saved(plain.rotate(90, expand=True), "JPEG", exif=exif),
        "pages.tif": saved(plain, "TIFF", save_all=True, append_images=[drawing("CC(=O)NCCO")]),
        "group.png": saved(drawing("*c1ccccc1O", ["Qx"]), "PNG"),
        "huge.png": saved(Image.new("1", (7000, 6000)), "PNG"),
        "cut.png": saved(plain, "PNG")[:300],
        "empty.png": b"",
        "paper.pdf": b"%PDF-1.4",
    }
    answers = []
    for name, file in files.items():
        (tmp_path / name).write_bytes(file)
        status, rows = ask(served, f"/api/read?name={quote(str(tmp_path / name))}", file)
        assert status == 200
        answers += map(json.loads, rows.splitlines())
    output = tmp_path / "out.jsonl"
    molxlate.predict([tmp_path / name for name in files], output, groups=served.home / "groups.csv")
    assert answers == list(map(json.loads, output.read_text().splitlines()))
    right = [inchi(PHENOL)] * 4 + [inchi("CC(=O)NCCO"), inchi("FCCc1ccccc1O")]
    assert [row["InChI"] for row in answers] == right + [""] * 4


def test_the_documented_examples_run(served):
    page = (ROOT / "docs" / "checking.md").read_text("utf-8").replace("7860", str(served.port))
    curl, python = (
        re.search(f"```{kind}\n(.+?)```", page, re.DOTALL)[1] for kind in ("bash", "python")
    )
    options = {"cwd": ROOT, "text": True, "env": os.environ | {"no_proxy": "127.0.0.1"}}
    expected = molxlate.read(CAFFEINE).inchi
    assert json.loads(subprocess.check_output(shlex.split(curl), **options))["InChI"] == expected
    assert subprocess.check_output([sys.executable, "-c", python], **options).split()[0] == expected


def test_it_listens_only_on_loopback_and_keeps_and_serves_no_file(served):
    key = json.loads(ask(served, "/workbench/files", CAFFEINE.read_bytes())[1])["key"]
    page = json.loads(ask(served, f"/workbench/files/{key}/1", b"")[1])["page"] | {"preview": ""}
    asked = {"pages": [page], "name": "structures.csv", "only_accepted": False}
    assert molxlate.read(CAFFEINE).inchi in ask(served, "/workbench/export", json.dumps(asked))[1]
    process = psutil.Process(served.pid)
    sockets = [each for one in (process, *process.children()) for each in one.net_connections()]
    listening = [each.laddr for each in sockets if each.status == "LISTEN"]
    assert listening == [("127.0.0.1", served.port)]
    secret = served.home / "secret.txt"
    for path in (f"/pages/{'..%2F' * 20}{secret}", "/pages/app.html", "/jsme/jsme.nocache.js"):
        assert ask(served, path)[0] == 404
    assert "file is empty" in ask(served, f"/api/read?name={secret}", b"")[1]
    assert sorted(path.name for path in served.home.rglob("*")) == ["groups.csv", "secret.txt"]


def test_what_is_past_a_limit_or_from_another_site_is_refused(served):
    assert ask(served, "/api/read", b"", Content_Length="200000001")[0] == 413
    assert ask(served, "/api/read", b"", Content_Type="multipart/form-data")[0] == 415
    assert ask(served, "/api/read", b"", Sec_Fetch_Site="cross-site")[0] == 403
    assert ask(served, "/workbench/files", b"", Sec_Fetch_Site="same-site")[0] == 403
    assert ask(served, "/workbench/files/unknown/1", b"")[0] == 410
    assert ask(served, "/workbench/row", b"{}")[0] == 400
    assert ask(served, "/", Host="rebound.invalid")[0] == 400
    page = Image.new("L", (9, 9))
    book = saved(page, "TIFF", save_all=True, append_images=[page] * 50)
    assert "more than 50 frames" in json.loads(ask(served, "/api/read", book)[1])["error"]


def test_a_busy_port_and_a_missing_run_or_editor_are_named(served, tmp_path):
    with pytest.raises(ValueError, match="choose another --port"):
        molxlate.serve(port=served.port)
    with pytest.raises((ValueError, OSError), match="nothing"):
        molxlate.serve(model=tmp_path / "nothing", port=served.port)
    with pytest.raises(ValueError, match="give the folder of the JSME editor"):
        molxlate.serve(editor=tmp_path, port=served.port)


def test_with_a_translator_pictures_are_its_own_and_pdfs_the_shipped_reader_s(fake_pages, tmp_path):
    class Ethanol(BatchModel):
        batch_size, fingerprint, finish = 1, "", None

        def drafter(self, options):
            return lambda: SimpleNamespace(read=lambda *_: Reading(inchi("CCO"), "CCO", "", 1.0))

    with closing(Server(UploadReader(Ethanol(), workers=1))) as server:
        for file, smiles in (png(3), "CCO"), (save_pdf(tmp_path / "a.pdf", 3).read_bytes(), "CCC"):
            key = json.loads(ask(server, "/workbench/files", file)[1])["key"]
            page = json.loads(ask(server, f"/workbench/files/{key}/1", b"")[1])["page"]
            assert [each["reading"]["smiles"] for each in page["structures"]] == [smiles]


def test_other_candidates_are_drawn_and_warnings_stay_text(monkeypatch):
    runner_up = Candidate(inchi("CCS"), "CCS", 0.25)
    sure = molxlate.read(CAFFEINE)
    warning = CodedWarning("markup", "<i>")
    unsure = replace(sure, warnings=(warning,), candidates=(sure.candidates[0], runner_up))
    uploads = UploadReader()
    monkeypatch.setattr(uploads, "read", lambda *_: [unsure])
    first, _, second = uploads.cards(CAFFEINE.read_bytes(), "").split('class="candidate"')
    assert '<p class="warning">&lt;i&gt;</p>' in first
    assert set(re.findall(r"bond-\d+", second)) == {"bond-0", "bond-1"}
    assert "0.250" in second
    assert runner_up.inchi in second


def test_in_a_real_kernel_the_cell_ends_and_its_frame_shows_the_app(tab, tmp_path):
    from jupyter_client.manager import run_kernel

    messages = []
    with run_kernel() as kernel:
        cell = "import molxlate; server = molxlate.serve(workers=1)"
        reply = kernel.execute_interactive(cell, output_hook=messages.append, timeout=120)
        assert reply["content"]["status"] == "ok", reply["content"]["evalue"]
        (shown,) = (each["content"] for each in messages if each["msg_type"] == "display_data")
        (tmp_path / "cell.html").write_text(shown["data"]["text/html"])
        tab.goto((tmp_path / "cell.html").as_uri())
        frame = tab.frame_locator("iframe")
        frame.locator("input[type=file]").set_input_files(CAFFEINE)
        assert frame.locator("#card code").first.inner_text() == molxlate.read(CAFFEINE).inchi


@pytest.fixture
def displayed(monkeypatch):
    """What a notebook would be given to show."""
    things = []
    monkeypatch.setattr("IPython.get_ipython", lambda: SimpleNamespace(kernel=None))
    monkeypatch.setattr("IPython.display.display", lambda *shown: things.extend(shown))
    return things


def test_on_colab_the_port_goes_to_colab_s_own_proxy(displayed, monkeypatch):
    output = SimpleNamespace(serve_kernel_port_as_iframe=lambda port, **_: displayed.append(port))
    monkeypatch.setitem(sys.modules, "google.colab.output", output)
    monkeypatch.setattr(platforms, "host", lambda: "colab")
    with closing(molxlate.serve()) as server:
        assert displayed == [server.port]
        assert server.is_private
        assert ask(server, "/", Host="proxy.invalid")[0] == 200
    with pytest.raises(ConnectionRefusedError):
        ask(server, "/")


def test_on_kaggle_a_widget_takes_the_place_of_the_server(displayed, monkeypatch):
    monkeypatch.setenv("KAGGLE_KERNEL_RUN_TYPE", "Interactive")
    assert molxlate.serve() is None
    button, cards = displayed[-1].children
    file = {"name": "<b>.png", "type": "", "size": 0, "last_modified": 0}
    button.set_state({"value": [file | {"content": memoryview(CAFFEINE.read_bytes())}]})
    assert molxlate.read(CAFFEINE).inchi in cards.value
    assert "&lt;b&gt;.png" in cards.value
    assert button.value == ()
