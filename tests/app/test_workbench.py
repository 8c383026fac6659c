"""Whole jobs in a browser: with the shipped networks, and then with stand-ins for what is rare."""

import csv
import json
import os
import re
from base64 import b64encode
from contextlib import closing
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from urllib.request import urlopen

import pytest
from PIL import Image
from playwright.sync_api import expect
from rdkit import Chem

import molxlate
from browsing import unreadable_texts
from fake_model import CRASHES, R_GROUP, WAITS, FakeModel, alkane, png, waiting_worker
from fake_pages import BLANK, open_extractor, save_pdf
from molxlate.api import models
from molxlate.app.server import Server
from molxlate.app.uploads import UploadReader
from molxlate.app.workbench import held_files
from molxlate.results.document import Contents
from molxlate.results.reading import Box, Candidate
from pictures import drawing, inchi, side_by_side

EXAMPLES = Path(__file__).parents[2] / "examples"
JSME = os.environ.get("MOLXLATE_JSME")
NASTY = '=1+<img src=x onerror=alert(1)><script>alert("2") \'**b** $x ${alert(3)} {{z}} é.png'
PHENOL = "Oc1ccc(Cl)cc1"
CROWDED, UNSURE = 50, 7  # widths, as in `fake_model`


@pytest.fixture(scope="module")
def server():
    with closing(Server(UploadReader(workers=1), editor=JSME)) as server:
        yield server


def upload(name, contents):
    if not isinstance(contents, bytes):
        contents.save(file := BytesIO(), "PNG")
        contents = file.getvalue()
    return {"name": name, "mimeType": "", "buffer": contents}


def drop(tab, *files, then):
    tab.set_input_files("#choose", files)
    expect(tab.locator("#summary")).to_have_text(re.compile(f"{then}(?!.*Reading)"))


def exported(tab, kind, rows="All rows"):
    tab.get_by_label("Rows to export").select_option(label=rows)
    tab.get_by_label("Format").select_option(label=kind)
    with tab.expect_download() as download:
        tab.get_by_role("button", name="Export").click()
    return download.value.path()


def exported_rows(tab, kind="CSV"):
    return list(csv.DictReader(exported(tab, kind).read_text("utf-8").splitlines()))


def shows(tab, smiles):
    expect(tab.locator("#card .card > .text code").first).to_have_text(inchi(smiles))


def drag(tab, start, end):
    """Between two points in fractions of the page."""
    tab.locator(".preview").scroll_into_view_if_needed()
    page = tab.locator(".preview").bounding_box()
    for (x, y), button in ((start, tab.mouse.down), (end, tab.mouse.up)):
        tab.mouse.move(page["x"] + x * page["width"], page["y"] + y * page["height"], steps=2)
        button()


@pytest.mark.parametrize(("scheme", "width"), [("light", 1300), ("dark", 400)])
def test_a_paper_becomes_a_checked_table(server, tab, scheme, width):
    tab.emulate_media(color_scheme=scheme)
    tab.set_viewport_size({"width": width, "height": 900})
    tab.goto(server.url)
    paper = upload("paper.pdf", (EXAMPLES / "paper.pdf").read_bytes())
    drop(tab, paper, upload("cut.pdf", paper["buffer"][:2000]), then="7 structures in 2 files")
    expect(tab.locator("#files .error:visible")).to_have_text(re.compile("PDF is cut off"))
    expect(tab.locator(".box:not(.arrow)")).to_have_text(["1", "2", "3", "4", "5a", "5b", "5c"])
    confidences = list(map(float, tab.locator("#list span").all_inner_texts()))
    assert confidences == sorted(confidences)

    tab.get_by_label("Structure 2: 2").click()
    shows(tab, "CC(=O)Nc1ccc(O)cc1")
    tab.locator(".overlay circle", has_text=re.compile(r"^\s*NH? ")).click()
    tab.keyboard.type("S\n")
    shows(tab, "CC(=O)Sc1ccc(O)cc1")
    tab.keyboard.type("l2b\n")
    expect(tab.locator("#card h3")).to_have_text("2b")
    assert not unreadable_texts(tab)
    assert tab.evaluate("document.documentElement.scrollWidth") == width
    assert tab.locator("#card code").first.bounding_box()["width"] > 340
    assert tab.evaluate("getComputedStyle(document.body).colorScheme") == scheme

    least_sure = tab.locator("#list b").filter(has_not_text="2b").all_inner_texts()
    tab.keyboard.type("aarru")
    expect(tab.locator("#list [aria-current=true] b")).to_have_text(least_sure[2])
    summary = "7 structures in 2 files: 4 to check, 2 accepted, 1 rejected. 1 file with errors."
    expect(tab.locator("#summary")).to_have_text(summary)
    tab.reload()
    expect(tab.locator("#summary")).to_have_text(summary)

    accepted = Chem.SDMolSupplier(exported(tab, "SDF", "Accepted rows"))
    by_review = {molecule.GetProp("review"): molecule for molecule in accepted}
    corrected = by_review["corrected"]
    assert (len(accepted), corrected.GetProp("label")) == (2, "2b")
    assert Chem.MolToInchi(corrected) == corrected.GetProp("InChI") == inchi("CC(=O)Sc1ccc(O)cc1")
    rows = exported_rows(tab)
    assert [row["path"] for row in rows] == ["paper.pdf"] * 7 + ["cut.pdf"]
    assert "cut off" in rows[-1]["error"]


def test_pictures_add_up_and_their_boxes_and_bonds_can_be_changed(server, tab, monkeypatch):
    monkeypatch.setattr(held_files, "MOST_HELD", 0)  # so that a box needs its file sent again
    tab.goto(server.url)
    pair = side_by_side(drawing("CCOC(=O)c1ccccc1"), drawing("Nc1ccncc1"))
    drop(tab, upload("pair.png", pair), then="2 structures in 1 file")
    drop(tab, upload(NASTY, (EXAMPLES / "caffeine.png").read_bytes()), then="3 structures")
    reading = molxlate.read(EXAMPLES / "caffeine.png")
    expect(tab.locator("#card h3")).to_have_text(NASTY)
    expect(tab.locator(".overlay circle")).to_have_count(len(reading.atoms))
    assert tab.inner_text(".confidence") == f"confidence {reading.confidence:.3f}"
    with tab.expect_download() as download:
        tab.get_by_text("Download the molfile").click()
    assert download.value.path().read_text() == reading.molfile
    tab.get_by_label("Copy the InChI").first.click()
    assert tab.evaluate("navigator.clipboard.readText()") == reading.inchi

    tab.keyboard.press("ControlOrMeta+V")
    expect(tab.get_by_role("alert")).to_contain_text("That was text or a link")
    tab.evaluate(
        """png => navigator.clipboard.write([new ClipboardItem({"image/png": new Blob(
            [Uint8Array.from(atob(png), (byte) => byte.charCodeAt())], {type: "image/png"})})])""",
        b64encode(upload("", drawing(PHENOL))["buffer"]).decode(),
    )
    tab.keyboard.press("ControlOrMeta+V")
    shows(tab, PHENOL)
    tab.locator(".overlay circle", has_text=re.compile(r"^\s*(OH?|HO) ")).click()
    tab.get_by_role("button", name="Add a bond").click()
    tab.locator(".overlay").click(position={"x": 8, "y": 8})
    shows(tab, "COc1ccc(Cl)cc1")
    tab.locator(".overlay path").last.click()
    tab.get_by_role("button", name="triple").click()
    expect(tab.locator("#card .error")).to_contain_text("valence of 4")
    tab.keyboard.press("ControlOrMeta+Z")
    shows(tab, "COc1ccc(Cl)cc1")
    tab.keyboard.type("sC1CC\n")
    expect(tab.get_by_role("alert")).to_have_text("that SMILES is no valid molecule")

    tab.locator("#files").get_by_text("pair.png").click()
    shows(tab, "CCOC(=O)c1ccccc1")
    tab.get_by_role("button", name="Remove row").click()
    shows(tab, "Nc1ccncc1")
    middle = (drawing("CCOC(=O)c1ccccc1").width + 30) / pair.width
    tab.get_by_role("button", name="Add a box").click()
    drag(tab, (middle, 0.99), (-0.01, -0.01))
    shows(tab, "CCOC(=O)c1ccccc1")
    expect(tab.locator(".box")).to_have_text(["#2", "#3"])
    drag(tab, (0.1, 0.5), (0.1 + middle, 0.5))
    shows(tab, "Nc1ccncc1")
    expect(tab.locator("#summary")).to_contain_text("4 structures in 3 files")

    tab.get_by_role("button", name="Remove all").click()
    expect(tab.locator("#summary")).to_contain_text("0 structures")
    tab.get_by_role("button", name="Undo").click()
    assert exported_rows(tab)[2]["path"] == f"'{NASTY}"
    tab.get_by_role("button", name="Remove all").click()
    expect(tab.locator("#summary")).to_contain_text("0 structures")
    tab.reload()
    drop(tab, upload("one.png", drawing(PHENOL)), then="1 structure in 1 file")


@pytest.mark.skipif(not JSME, reason="set MOLXLATE_JSME to the folder of the JSME editor")
def test_a_molecule_is_redrawn_in_jsme(server, tab):
    tab.goto(server.url)
    drop(tab, upload("a.png", drawing("C[C@H](N)c1ccccc1")), then="1 structure")
    tab.get_by_role("button", name="Redraw").click()
    tab.wait_for_selector("iframe[data-ready]")
    editor = tab.frame(url=f"{server.url}editor")
    editor.evaluate(
        "async () => (await applet).readMolFile((await applet).molFile().replace(' N ', ' O '))"
    )
    tab.get_by_role("button", name="Use this molecule").click()
    shows(tab, "C[C@H](O)c1ccccc1")


def crowded_extractor(load_reader, options):
    """Like `fake_pages`', with two more kinds of page."""
    read_page = open_extractor(load_reader, options)

    def read(page):
        contents, carbons = read_page(page), round(page.size[0]) - 20
        if carbons not in (CROWDED, UNSURE):
            return contents
        (first,) = contents.structures
        if carbons == UNSURE:
            guesses = Candidate(alkane(7), "C" * 7, 0.4), Candidate(inchi("CCS"), "CCS", 0.25)
            reading = replace(first.reading, confidence=0.4, candidates=guesses)
            return Contents((replace(first, reading=reading),))
        boxes = (
            Box(x / 10, y / 10, x / 10 + 0.09, y / 10 + 0.09) for x in range(10) for y in range(10)
        )
        return Contents(
            tuple(
                replace(first, number=n, box=box, label=f"{n}x") for n, box in enumerate(boxes, 1)
            )
        )

    return read


@pytest.fixture(scope="module")
def fake_server():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(models, "open_reader", FakeModel)
        patch.setattr(models, "open_extractor", crowded_extractor)
        server = Server(UploadReader(workers=1))
    with closing(server):
        yield server


@pytest.fixture
def fake_tab(fake_server, tab, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tab.goto(fake_server.url)
    return tab


def test_a_long_document_can_be_cancelled_and_holds_up_nobody(fake_server, fake_tab, tmp_path):
    tab = fake_tab
    tab.set_input_files("#choose", save_pdf("long.pdf", UNSURE, R_GROUP, WAITS, CRASHES, BLANK, 3))
    waiting_worker(tmp_path)
    expect(tab.locator("#files li")).to_contain_text("2 of 6 pages, 3 structures")
    with urlopen(f"{fake_server.url}workbench/files", png(5), timeout=60) as response:
        key = json.load(response)["key"]
    with urlopen(f"{fake_server.url}workbench/files/{key}/1", b"", timeout=60) as response:
        assert json.load(response)["page"]["structures"][0]["reading"]["inchi"] == alkane(5)

    expect(tab.locator("#card .error")).to_contain_text("accept or correct it")
    expect(tab.locator(".candidate")).to_have_count(1)
    tab.keyboard.press("2")
    shows(tab, "CCS")
    tab.get_by_label("Search all rows").fill("=4A")
    expect(tab.locator("#card header")).to_contain_text("made from structure 1")
    expect(tab.locator(".reactions li")).to_have_text("(IV) → =4a -78 °C")
    tab.get_by_role("textbox", name="SMILES").fill("CCN")
    (reaction,) = exported_rows(tab, "Reactions, CSV")
    assert ">>CCN" in reaction["SMILES"]

    tab.get_by_role("button", name="Cancel", exact=True).click()
    assert exported_rows(tab)[-1]["error"] == "only 2 of the file's 6 pages were read"
    Path("go").touch()
    tab.reload()
    tab.get_by_role("button", name="Go on").click()
    expect(tab.locator("#files li")).to_contain_text("6 pages, 5 structures")
    expect(tab.locator("#files .error")).to_contain_text("page 4: a worker process crashed")
    assert [row["page"] for row in exported_rows(tab)] == ["1", "2", "2", "3", "4", "6"]


def test_a_second_tab_takes_over_and_no_correction_is_lost(fake_server, fake_tab):
    first = fake_tab
    drop(first, save_pdf("a.pdf", R_GROUP).absolute(), then="2 structures")
    second = first.context.new_page()
    second.goto(fake_server.url)
    expect(second.locator("#summary")).to_contain_text("2 to check")
    second.keyboard.press("a")
    expect(second.locator("#summary")).to_contain_text("1 accepted")

    expect(first.get_by_role("dialog")).to_contain_text("opened in another tab")
    first.keyboard.type("jr")
    first.get_by_role("button", name="Work here instead").click()
    expect(first.locator("#summary")).to_contain_text("1 to check, 1 accepted, 0 rejected")
    expect(second.get_by_role("dialog")).to_be_visible()


def test_a_document_goes_on_after_the_server_is_started_again(tab, tmp_path, monkeypatch):
    monkeypatch.setattr(models, "open_reader", FakeModel)
    monkeypatch.setattr(models, "open_extractor", open_extractor)
    monkeypatch.chdir(tmp_path)
    with closing(Server(UploadReader(workers=1))) as server:
        tab.goto(server.url)
        tab.set_input_files("#choose", save_pdf("long.pdf", 2, WAITS, 3))
        waiting_worker(tmp_path)
        shows(tab, "CC")
        tab.keyboard.type("sCCN\n")
        shows(tab, "CCN")
    expect(tab.locator("#files .error")).to_be_visible()
    Path("go").touch()
    with closing(Server(UploadReader(workers=1), port=server.port)):
        tab.get_by_role("button", name="Try again").click()
        expect(tab.locator("#files li")).to_contain_text("3 pages, 3 structures")
        assert [row["review"] for row in exported_rows(tab)] == ["corrected", "", ""]


def test_each_picture_has_a_row_and_a_name_of_its_own(fake_tab):
    pictures = png(2), png(3), Image.new("L", (40, 40), "white")
    drop(fake_tab, *(upload("image.png", each) for each in pictures), then="in 3 files")
    assert [(row["path"], row["SMILES"], row["error"][:14]) for row in exported_rows(fake_tab)] == [
        ("image.png", "CC", ""),
        ("image (2).png", "CCC", ""),
        ("image (3).png", "", "image is blank"),
    ]


def test_a_double_click_counts_once_and_redo_does_not_undo(server, tab):
    tab.goto(server.url)
    drop(tab, *(upload("a.png", drawing(PHENOL)) for _ in range(2)), then="2 structures")
    tab.get_by_role("button", name="Reject").dblclick()
    tab.keyboard.press("ControlOrMeta+Shift+Z")
    assert sorted(row["review"] for row in exported_rows(tab)) == ["", "rejected"]

    tab.locator(".overlay circle").first.click()
    tab.locator("#delete-atom").evaluate("button => { button.click(); button.click(); }")
    expect(tab.locator("#summary")).to_contain_text("1 accepted")
    (row,) = (row for row in exported_rows(tab) if row["review"] == "corrected")
    assert Chem.MolFromSmiles(row["SMILES"]).GetNumAtoms() == 7


def test_two_thousand_structures_make_few_elements(fake_tab):
    tab = fake_tab
    drop(tab, save_pdf("crowded.pdf", *[CROWDED] * 20).absolute(), then="2,000 structures")
    tab.keyboard.type("aaar")
    expect(tab.locator("#summary")).to_contain_text("1,996 to check, 3 accepted, 1 rejected")
    tab.get_by_role("button", name="Later").click()
    expect(tab.locator("#range")).to_have_text(re.compile("51.100 of 1,996"))
    assert tab.locator("*").count() < 1000
    assert len(exported_rows(tab)) == 2000
