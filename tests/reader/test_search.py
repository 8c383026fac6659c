"""Decoding, on evidence that is written out rather than seen."""

import math
from dataclasses import replace

import numpy as np
import pytest

from molxlate.chem.mixtures import count_structures
from molxlate.chem.molecule import to_molecule
from molxlate.chem.sketch import BondKind
from molxlate.reader import vocabulary as words
from molxlate.reader.evidence import Evidence, costs, weigh_margins
from molxlate.reader.search import Search

SINGLE, DOUBLE, TRIPLE = ((BondKind(kind), False) for kind in ("single", "double", "triple"))


def table(options, rows):
    probabilities = [[row.get(option, 1e-9) for option in options] for row in rows]
    return costs(np.log(np.reshape(probabilities, (-1, len(options)))))


def chain(symbols, links, lost=None):
    """A zigzag, with the probabilities of each atom's symbol and of each link."""
    count = len(symbols)
    return Evidence(
        points=np.array([(21.0 * place, 12.0 * (place % 2)) for place in range(count)]),
        bond_length=24.0,
        symbol_costs=table(words.SYMBOLS, [{s: 1} if isinstance(s, str) else s for s in symbols]),
        charge_costs=table(words.CHARGES, [{0: 1}] * count),
        hydrogen_costs=np.zeros((count, words.HYDROGENS)),
        lost_methyl_costs=table(words.LOST_METHYLS, lost or [{None: 1}] * count),
        pairs=np.array([(place, place + 1) for place in range(count - 1)]),
        link_costs=table(words.LINKS, links),
        turn_costs=np.zeros(4),
    )


def best(evidence, **options):
    graph = next(Search(evidence, **options).graphs())
    return to_molecule(graph.sketch).smiles, graph


def test_runners_up_follow_with_their_own_probabilities():
    graphs = list(Search(chain(["C", "C", {"O": 0.7, "S": 0.3}], [{SINGLE: 1}] * 2)).graphs())
    assert [to_molecule(graph.sketch).smiles for graph in graphs[:2]] == ["CCO", "CCS"]
    assert [graph.probability for graph in graphs[:2]] == pytest.approx([0.7, 0.3], abs=1e-3)
    assert graphs[0].sketch.atoms[2].confidence == pytest.approx(0.7, abs=1e-3)


def test_valence_overrules_the_less_certain_choice():
    smiles, graph = best(chain("CCF", [{SINGLE: 1}, {DOUBLE: 0.6, SINGLE: 0.4}]))
    assert smiles == "CCF"
    assert 0.4 < graph.probability < 0.95
    assert not graph.repaired


def test_a_clear_bond_that_cannot_be_is_dropped_and_reported():
    smiles, graph = best(chain("CCF", [{SINGLE: 1}, {TRIPLE: 1}]))
    assert "F" in smiles
    assert graph.repaired
    assert graph.probability < 0.01


def test_one_molecule_takes_a_faint_bond_to_join_two_pieces():
    evidence = chain("CCCO", [{SINGLE: 1}, {None: 0.97, SINGLE: 0.03}, {SINGLE: 1}])
    assert best(evidence)[0] == "CC.CO"
    assert best(evidence, one_molecule=True)[0] == "CCCO"


def test_a_lost_methyl_is_put_where_its_stroke_went():
    lost = [{None: 1}, {None: 1}, {(1, 0): 0.9, None: 0.1}]
    smiles, graph = best(chain("CCO", [{SINGLE: 1}] * 2, lost))
    assert smiles == "CCOC"
    assert (graph.sketch.atoms[-1].x, graph.sketch.atoms[-1].y) == (42 + 24, 0)


@pytest.mark.parametrize(
    ("margins", "restored"),
    [((2, 1, 1, 1), True), ((1, 1, 1, 1), False), ((2, 3, 1, 0.5), False), ((1, 1, 2, 1), False)],
)
def test_only_one_wide_margin_among_even_ones_speaks_for_a_lost_methyl(margins, restored):
    lost = table(words.LOST_METHYLS, [{None: 0.98, (1, 0): 0.02}])
    room = np.add([margins], (0, 1, 3, 1))  # the atom is the rightmost ink
    probability = math.exp(-weigh_margins(lost, room, np.array(margins, float))[0, 1])
    assert (probability > 0.5) == restored


@pytest.mark.parametrize(
    ("smiles", "count"),
    [
        ("c1ccccc1", 1),
        ("NCCc1ccccc1.Cl.O", 1),
        ("NCCc1ccccc1.OC(=O)/C=C\\C(=O)O", 1),
        ("NCCc1ccccc1.NCCc1ccccc1.Cc1ccc(S(=O)(=O)O)cc1", 1),
        ("CCCC[N+](CCCC)(CCCC)CCCC.[O-]C(=O)c1ccccc1", 1),
        ("c1ccccc1O.c1ccccc1N", 2),
        ("CCO.CC(C)=O.CCCBr", 3),
        ("c1ccccc1C(=O)O.c1ccccc1C(=O)OC.c1ccccc1", 3),
        ("*c1ccccc1.Cl |$R1;;;;;;;$|", 1),
    ],
)
def test_a_salt_is_one_structure(smiles, count):
    assert count_structures(smiles) == count


@pytest.mark.parametrize("seed", range(8))
def test_a_graph_scores_the_same_however_it_was_reached(seed):
    rng, pairs = np.random.default_rng(seed), np.argwhere(np.triu(np.ones((6, 6)), 1))
    blank = chain("CCCCCC", [{SINGLE: 1}] * 5)
    shapes = {name: own.shape for name, own in vars(blank).items() if name.endswith("_costs")}
    shapes["link_costs"] = len(pairs), len(words.LINKS)
    logits = {name: rng.normal(0, 2, shape) for name, shape in shapes.items()}
    for name in ("symbol_costs", "link_costs"):
        logits[name][:, 0] += 4  # so that atoms and links come and go
    noisy = replace(blank, pairs=pairs, **{name: costs(own) for name, own in logits.items()})
    search = Search(noisy, metals={0})
    scored = search._explore()
    assert len(scored) > 100
    for choices, score in scored.items():
        points = [search._point(point, choices) for point in range(6)]
        assert score == search._score(points, *search._fragments(choices))
