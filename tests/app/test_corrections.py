"""Corrections and exports, on a sketch of 2-aminopropan-1-ol."""

import csv
import json
from dataclasses import replace
from io import BytesIO, StringIO
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest
from indigo import Indigo
from openpyxl import load_workbook
from rdkit import Chem
from rdkit.Chem import rdChemReactions

import molxlate
from molxlate.app.layout import inchi_of
from molxlate.app.rows import read_predictions
from molxlate.app.workbench.corrections import Change, changed
from molxlate.app.workbench.entries import CheckedPage, Entry
from molxlate.app.workbench.exports import export
from molxlate.app.workbench.routes import _Export
from molxlate.chem.molecule import to_molecule
from molxlate.chem.sketch import TEXT, Atom, Bond, BondKind, Note, Sketch
from molxlate.documents.pages import PicturePage
from molxlate.images.loader import load_ink
from molxlate.reader.train.finetune.pairs import sample_pairs
from molxlate.results.document import Reaction, Structure
from molxlate.results.reading import LOW_CONFIDENCE, Box, Kind, Reading
from pictures import captioned, drawing, inchi

ATOMS = [
    Atom("C", 20, 60),
    Atom("C", 46, 45),
    Atom("C", 72, 60),
    Atom("O", 98, 45),
    Atom("N", 46, 15),
]
BONDS = [Bond(0, 1), Bond(1, 2), Bond(2, 3), Bond(1, 4)]
WEDGE = Change("bond", "wedge", 3)


def entry(*changes, atoms=ATOMS, bonds=BONDS, notes=()):
    """An unsure reading, after some changes."""
    molecule = to_molecule(Sketch(atoms, bonds, list(notes)))
    reading = Reading(molecule.inchi, molecule.smiles, molecule.molfile, 0.3)
    reading = replace(reading, atoms=atoms, bonds=bonds, notes=notes, warnings=(LOW_CONFIDENCE,))
    ink = np.zeros((80, 120), np.uint8)
    ink[40:42, 30:100] = 255
    row = Entry.of(Structure(1, Box(0.1, 0.1, 1, 1), reading.withhold_below(0.5)), PicturePage(ink))
    for change in changes:
        row = changed(row, change, {"Qx": "*CCF"})
    return row


def table(page, name="structures.csv", only_accepted=False):
    return list(csv.DictReader(StringIO(export([page], name, only_accepted).decode())))


def page_of(*entries, **fields):
    numbered = tuple(replace(each, number=number) for number, each in enumerate(entries, 1))
    return CheckedPage("paper.pdf", 3, numbered, size=(120, 80), **fields)


def test_accepting_gives_a_withheld_guess_its_inchi():
    assert (entry().inchi, entry().review) == ("", "")
    row = entry(Change("accept"))
    assert (row.inchi, row.error, row.warning, row.review) == (inchi("CC(N)CO"), "", "", "accepted")
    assert entry(Change("smiles", "OCC(C)N")) == row


@pytest.mark.parametrize(
    ("changes", "smiles"),
    [
        ([Change("atom", "S", 3)], "CC(N)CS"),
        ([Change("atom", "O-", 3)], "CC(N)C[O-]"),
        ([Change("atom", "NH3+", 4)], "CC([NH3+])CO"),
        ([Change("atom", "CO2Et", 3)], "CC(N)CC(=O)OCC"),
        ([Change("atom", "MeO", 0)], "COC(N)CO"),
        ([Change("atom", "Qx", 3)], "CC(N)CCCF"),
        ([Change("atom", "D", 0)], "[2H]C(N)CO"),
        ([Change("atom", "13C", 0)], "[13CH3]C(N)CO"),
        ([Change("atom", "13CH3", 0)], "[13CH3]C(N)CO"),
        ([Change("atom", "18F", 3)], "CC(N)C[18F]"),
        ([Change("atom", "N3", 3)], "CC(N)CN=[N+]=[N-]"),
        ([Change("atom", "O\N{MINUS SIGN}", 3)], "CC(N)C[O-]"),
        *(
            ([Change("delete bond", index=2), Change("atom", ion, 3)], "CC(C)N.[Mg+2]")
            for ion in ("Mg2+", "Mg+2", "Mg++")
        ),
        ([Change("smiles", "ClCC(C)N |$R1;;;;$|")], "CC(N)CCl"),
        ([Change("bond", "double", 2)], "CC(N)C=O"),
        ([WEDGE], "C[C@@H](N)CO"),
        ([Change("bond", "hash", 3)], "C[C@H](N)CO"),
        ([WEDGE, WEDGE], "CC(N)CO"),
        ([Change("delete atom", index=0)], "NCCO"),
        ([Change("delete bond", index=2)], "CC(N)C.O"),
        ([Change("join", index=3, other=4)], "CC1NOC1"),
        ([Change("grow", index=3, point=(105, 52))], "CC(N)COC"),
        ([Change("smiles", "C[C@H](N)/C=C\\CO")], "C[C@H](N)/C=C\\CO"),
        ([Change("smiles", "CC=CC[13CH2]N.Cl")], "CC=CC[13CH2]N.Cl"),
        ([Change("molfile", Chem.MolToMolBlock(Chem.MolFromSmiles("C[C@H](F)O")))], "C[C@H](F)O"),
    ],
)
def test_a_correction_is_exported_as_that_molecule_in_every_notation(changes, smiles):
    sdf = export([page_of(entry(*changes))], "structures.sdf", True)
    (molecule,) = Chem.ForwardSDMolSupplier(BytesIO(sdf))
    assert Chem.MolToSmiles(molecule) == molecule.GetProp("SMILES") == Chem.CanonSmiles(smiles)
    assert molecule.GetProp("InChI") == inchi(smiles)
    assert (molecule.GetProp("review"), molecule.GetProp("error")) == ("corrected", "")
    loaded = Indigo().loadMolecule(sdf.decode())
    assert loaded.canonicalSmiles() == Indigo().loadMolecule(smiles).canonicalSmiles()


def test_a_double_bond_that_is_left_open_beside_a_defined_one_stays_open():
    row = entry(Change("smiles", smiles := r"CN=N/C=C/C"))
    assert row.inchi == inchi_of(row.reading.molfile) == inchi(smiles)


def test_the_reader_hands_on_the_notes_that_it_found():
    reading = molxlate.read(captioned(drawing("NCCc1ccc(Cl)cc1"), "HCl salt"), min_confidence=0)
    assert reading.inchi == to_molecule(reading.sketch).inchi == inchi("NCCc1ccc(Cl)cc1.Cl")
    assert reading.notes


def test_a_new_atom_lies_where_the_drawing_was_clicked():
    row = entry(Change("grow", index=3, point=(90, 50)))
    assert (row.reading.atoms[-1].x, row.reading.atoms[-1].y) == (
        row.area.x0 + 90,
        row.area.y0 + 50,
    )


def test_a_label_with_two_bonds_is_changed_and_deleted_whole():
    label = [Atom(TEXT, 40 + 9 * at, 45, text="SO2NH", anchor=at, label_id=0) for at in (0, 3)]
    drawn = {"atoms": [ATOMS[0], *label, Atom("C", 95, 60)], "bonds": [Bond(0, 1), Bond(2, 3)]}
    assert entry(Change("atom", "CH2NH", 2), **drawn).inchi == inchi("CCNC")
    assert entry(Change("atom", "O", 1), **drawn).inchi == inchi("COC")
    assert entry(Change("delete atom", index=1), **drawn).inchi == inchi("C.C")


def test_salts_and_racemates_outlast_a_correction():
    bonds = [*BONDS[:3], Bond(1, 4, BondKind.WEDGE)]
    row = entry(Change("atom", "S", 3), bonds=bonds, notes=(Note("rac"), Note("·HCl")))
    typed = entry(Change("smiles", row.smiles))
    for each in (row, typed):
        assert each.inchi == inchi_of(each.reading.molfile) == inchi("CC(N)CS.Cl")
        assert "|&1:" in each.smiles
    plain = Chem.MolToMolBlock(Chem.MolFromSmiles("C[C@H](N)CS"))
    assert "was racemic" in changed(row, Change("molfile", plain), {}).warning


def test_a_variable_has_no_inchi_and_keeps_its_name():
    row = entry(Change("atom", "R1", 3))
    through_editor = entry(Change("molfile", row.reading.molfile))
    for each in (row, through_editor, entry(Change("smiles", row.smiles))):
        assert (each.kind, each.inchi, each.error) == (Kind.MARKUSH, "", "")
        assert each.smiles == "*CC(C)N |$R1;;;;$|"
        assert "R1" in each.reading.molfile


def test_a_correction_may_pass_through_what_is_no_molecule():
    halfway = Change("accept"), Change("bond", "triple", 2)
    row = entry(*halfway)
    assert (row.inchi, row.smiles, row.reading.molfile, row.review) == ("", "", "", "")
    assert "valence of 3" in row.error
    with pytest.raises(ValueError, match="no molecule to accept"):
        entry(*halfway, Change("accept"))
    assert entry(*halfway, Change("atom", "N", 3)).inchi == inchi("CC(N)C#N")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (Change("smiles", "C1CC"), "no valid molecule"),
        (Change("smiles", "CC O"), "no valid molecule"),
        (Change("smiles", ""), "no valid molecule"),
        (Change("smiles", "C" * 1000), "more than 999"),
        (Change("smiles", "CC[C@H](N)CS |&1:1|"), "not a stereocentre"),
        (Change("smiles", "CCC(*)N |$;;R1;;$|"), "R1 is not on a"),
        (Change("molfile", "nothing"), "no valid molecule"),
        (Change("atom", " ", 0), "write an element"),
        (Change("atom", "N", 5), "no such atom"),
        (Change("join", index=0, other=1), "none between them"),
    ],
)
def test_a_senseless_change_is_refused(change, cause):
    with pytest.raises(ValueError, match=cause):
        entry(change)


def test_exports_say_what_was_checked_and_the_report_reads_them(tmp_path):
    accepted = replace(entry(Change("accept")), label="=3-7")
    page = page_of(entry(), accepted, replace(accepted, verdict="rejected"), error="timed out")
    rows = table(page)
    assert [row["review"] for row in rows] == ["", "accepted", "rejected", ""]
    assert [row["InChI"] for row in rows] == ["", inchi("CC(N)CO"), "", ""]
    assert [(row["structure"], row["label"]) for row in table(page, only_accepted=True)] == [
        ("2", "'=3-7")
    ]
    for suffix in ("tsv", "sdf", "jsonl", "xlsx"):
        (path := tmp_path / f"structures.{suffix}").write_bytes(export([page], path.name, False))
        assert [row.inchi for row in read_predictions(path)] == [row["InChI"] for row in rows]
    assert len(load_workbook(path).active._images) == 2 * 3


def test_a_reaction_follows_its_structures_and_keeps_a_reactant_that_is_only_text():
    reaction = Reaction(1, (1,), (2,), "OCC(C)N.Ic1ccccc1>>OCC(C)N", 0.9)

    def exported(*entries):
        return [
            row["SMILES"]
            for row in table(page_of(*entries, reactions=(reaction,)), "reactions.csv")
        ]

    assert exported(entry(), entry()) == [reaction.smiles]
    assert exported(entry(), entry(Change("atom", "Ph", 3))) == [
        "CC(N)CO.Ic1ccccc1>>CC(N)Cc1ccccc1"
    ]
    page = page_of(entry(), entry(Change("atom", "S", 3)), reactions=(reaction,))
    block = export([page], "reactions.rdf", False).decode().partition("$RFMT\n")[2]
    written = rdChemReactions.ReactionFromRxnBlock(block)
    assert rdChemReactions.ReactionToSmiles(written).endswith(">>CC(N)CS")
    assert written.GetNumReactantTemplates() == 2
    relabelled = page_of(entry(), replace(entry(), label="2b"), reactions=(reaction,))
    assert table(relabelled, "reactions.csv")[0]["label"] == "2b"
    assert exported(entry(), replace(entry(), verdict="rejected")) == exported(entry()) == []


def test_a_page_that_a_browser_stored_can_still_be_corrected_and_exported():
    """The file stands for users' work, so never write it again: a new version gets another."""
    stored = json.loads(Path(__file__).with_name("stored_page_1.json").read_text("utf-8"))
    asked = {"pages": [stored], "name": "structures.csv", "only_accepted": False}
    (page,) = _Export.model_validate_json(json.dumps(asked)).pages
    assert [(row["label"], row["InChI"], row["review"]) for row in table(page)] == [
        ("2b", inchi("CC(N)CS.Cl"), "corrected"),
        ("3", "", ""),
    ]
    assert table(page, "reactions.csv")[0]["conditions"] == "NaSH"
    assert changed(page.structures[0], Change("atom", "F", 3), {}).inchi == inchi("CC(N)CF.Cl")


def test_finetune_takes_the_accepted_drawings(tmp_path):
    corrected = entry(Change("atom", "S", 3))
    undrawn = replace(entry(Change("accept")), box=None, drawing="", area=None, template=1)
    page = page_of(corrected, entry(), entry(Change("atom", "R1", 3)), undrawn)
    ZipFile(BytesIO(export([page], "finetune.zip", False))).extractall(tmp_path)
    ((_, label, (image,)),) = sample_pairs(tmp_path, 10, 0)
    assert label == inchi("CC(N)CS")
    assert np.array_equal(load_ink(tmp_path / image), corrected.cutout().ink)
    with pytest.raises(ValueError, match="nothing to train on"):
        export([page_of(entry())], "finetune.zip", False)
