"""What the studies read, and how they batch it. Nothing here trains."""

import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rdkit import Chem

from molxlate.nn.config import parse_settings
from molxlate.results.reading import Candidate
from molxlate.studies.ask.chemistry import QUESTIONS, answers_about, gist
from molxlate.studies.ask.config import AskConfig
from molxlate.studies.ask.name_swaps import NameSwap
from molxlate.studies.ask.question_set import QuestionSet
from molxlate.studies.ask.regions import snake_order
from molxlate.studies.ask.stories import Question, WordVocabulary, facts_of, read_stories, words_of
from molxlate.studies.batches import by_size, in_order, shuffled_batches, split
from molxlate.studies.embed.config import EmbedConfig
from molxlate.studies.embed.tokenizer import BytePairTokenizer
from molxlate.studies.match.candidates import candidate_pairs
from molxlate.studies.match.config import MatchConfig
from molxlate.studies.match.pairs import (
    Pair,
    check_ids,
    folds_of,
    pairs_of,
    read_titles,
    write_submission,
)
from molxlate.studies.match.sequences import ANCHOR, PhraseTokenizer, SequenceBuilder
from molxlate.studies.metrics import pearson, spearman
from molxlate.studies.runs import describe, description
from molxlate.studies.texts import read_lines, sentences_of

quickly = settings(max_examples=40, deadline=None, derandomize=True)
LETTERS = PhraseTokenizer(
    lambda texts: [[*map(ord, text.strip())] for text in texts], *map(ord, "^| ")
)


def saved(folder, content):
    (path := folder / "file").write_bytes(content.encode() if isinstance(content, str) else content)
    return path


@quickly
@given(st.lists(st.integers(1, 200), min_size=1, max_size=90), st.integers(1, 9))
def test_an_epoch_holds_every_example_whole_in_full_batches(lengths, batch_size):
    batches = shuffled_batches(lengths, batch_size, np.random.default_rng(0))
    assert len(batches) == math.ceil(len(lengths) / batch_size)
    assert {row for rows, _ in batches for row in rows} == set(range(len(lengths)))
    assert all(len(rows) == batch_size for rows, _ in batches)
    assert all(lengths[row] <= size for rows, size in batches for row in rows)
    rows = in_order(by_size(lengths, most_rows=4), lambda rows, _: rows)
    assert rows == list(range(len(lengths)))


def test_what_is_held_out_is_spread_evenly():
    assert split(range(10), 0.2) == ([0, 1, 2, 3, 5, 6, 7, 8], [4, 9])
    assert split(range(3), 0) == ([0, 1, 2], [])


def test_correlations():
    assert spearman([1, 2, 3, 4], [1, 10, 100, 1000]) == pytest.approx(1)
    assert pearson([1, 2, 3], [1, 3, 2]) == pytest.approx(0.5)
    assert math.isnan(pearson([1, 1], [1, 2]))


def test_sentences_survive_abbreviations_decimals_and_wrapping():
    text = 'Dr. Wu used 2.5 g, e.g. NaCl,\nas in Fig. 3. "It works!" 12 did not.\n\nA title'
    assert sentences_of(text) == [
        "Dr. Wu used 2.5 g, e.g. NaCl, as in Fig. 3.",
        '"It works!"',
        "12 did not.",
        "A title",
    ]


def test_units_and_numbered_steps_end_sentences():
    expected = ["Steps:", "1. Heat to 80 °C.", "Add 1 M.", "2. Ask J. Wu.", "no more."]
    assert sentences_of("Steps:\n1. Heat to 80 °C. Add 1 M.\n2. Ask J. Wu. no more.") == expected


def test_a_list_of_texts_on_the_command_line():
    changes = parse_settings(['eval_sentences=[It was good, "Bad, all of it"]'])
    assert EmbedConfig.load(**changes).eval_sentences == ("It was good", "Bad, all of it")


def test_lines_as_people_save_them(tmp_path):
    assert read_lines(saved(tmp_path, "\ufeffone \r\n\r\n twö\r")) == ["one", "twö"]
    for encoding in ("utf-16", "utf-16-le", "cp1252"):
        with pytest.raises(ValueError, match="not UTF-8"):
            read_lines(saved(tmp_path, "twö".encode(encoding)))


def test_a_config_finds_its_data_beside_itself(tmp_path):
    file = saved(tmp_path, "Data files: [a.txt]\neval-sentences:\n - Good.\n - Bad.\nwidth: 8")
    config = EmbedConfig.load(file, heads=2)
    assert config.data_files == (str(tmp_path / "a.txt"),)
    assert (config.eval_sentences, config.width, config.heads) == (("Good.", "Bad."), 8, 2)
    assert EmbedConfig.load(file, data_files=["b.txt"]).data_files == ("b.txt",)


@pytest.mark.parametrize(
    ("kind", "changes", "cause"),
    [
        (EmbedConfig, {"epoch": 3}, "did you mean epochs"),
        (EmbedConfig, {"width": 30}, "divide by"),
        (EmbedConfig, {"eval_sentences": ["one"]}, "must list 2"),
        (MatchConfig, {"fold": 5}, "counts from 0"),
        (MatchConfig, {"loss": "focal"}, "one of bce, mse, pearson"),
        (MatchConfig, {"loss": "pearson", "siblings": "none"}, "batch_size of 8"),
        (AskConfig, {"episodes": 0}, "at least 1"),
        (AskConfig, {"rate": 0}, "more than 0"),
    ],
)
def test_wrong_settings_are_named(kind, changes, cause):
    with pytest.raises(ValueError, match=cause):
        kind.load(**changes)


def test_a_run_of_another_study_or_a_newer_format_is_refused(tmp_path):
    describe(tmp_path, "ask", AskConfig())
    with pytest.raises(ValueError, match="a run of ask"), description(tmp_path, "embed"):
        pass
    file = tmp_path / "study.json"
    file.write_text(file.read_text().replace('format": 1', 'format": 2'))
    with pytest.raises(ValueError, match="newer molxlate"), description(tmp_path, "ask"):
        pass


@quickly
@given(st.text(min_size=1).filter(str.strip), st.integers(2, 9))
def test_any_text_is_tokenized_whole_in_pieces(text, most):
    tokenizer = BytePairTokenizer.learn(["some words", "some more words"], EmbedConfig())
    (whole,), _ = tokenizer.pieces([text], 10**6)
    pieces, owners = tokenizer.pieces([text], most)
    assert [token for piece in pieces for token in piece] == whole
    assert all(0 < len(piece) <= most for piece in pieces)
    assert owners == [0] * len(pieces)


@pytest.mark.parametrize(
    "content",
    [
        "id,anchor,target,context,score\n7,acid,target,A47,0.5\n",
        'id,"notes, misc",anchor,target,context,score\n7,,acid,target,A47,0.5\n',
        "\ufeffScore;Context;Target;Anchor;ID;note\r\n\r\n0,5;A47;target; acid ;7;x\r\n;;;;;\r\n",
        "Ratings\nid\tanchor\ttarget\tcontext\tscore\n7\tacid\ttarget\tA47\t.5\n"
        "id\tanchor\ttarget\tcontext\tscore",
    ],
)
def test_pairs_as_people_save_them(tmp_path, content):
    assert pairs_of(saved(tmp_path, content), rated=True) == [("acid", "target", "A47", 0.5, "7")]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("anchor,target,score\na,b,75", "line 2: the score is '75'"),
        ("anchor,target\na,b", "line 2: the score is missing"),
        ("anchor,target,score\na,,1", "line 2: the target is empty"),
        ("anchor,target,score\na,b, c,1", "line 2: more cells"),
        ("anchor,target,score,score\na,b,1,0", "score heads two columns"),
        ("anchor,target,score\n", "holds no pairs"),
    ],
)
def test_faults_in_pairs_are_named(tmp_path, content, cause):
    with pytest.raises(ValueError, match=cause):
        pairs_of(saved(tmp_path, content), rated=True)


def test_pairs_in_python_are_read_by_their_names():
    frame = pd.DataFrame({"id": ["7"], "target": ["b"], "anchor": ["a"], "score": [1]})
    for rows in (frame, frame.to_dict("records"), frame.itertuples(), [("a", "b", "", 1, "7")]):
        assert pairs_of(rows, rated=True) == [("a", "b", "", 1, "7")]
    with pytest.raises(ValueError, match="pair 1 must hold an anchor and a target"):
        pairs_of(("salt", "NaCl"))
    for ids, cause in (["1.2E+15"], "a spreadsheet"), (["a", "a"], "given to 2"):
        with pytest.raises(ValueError, match=cause):
            check_ids([Pair("a", "b", id=own) for own in ids])


def test_a_submission_keeps_text_as_text(tmp_path):
    write_submission([Pair("=1+1", "b")], [0.25], tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == "anchor,target,context,score\n'=1+1,b,,0.25000\n"


def test_folds_are_even_and_keep_an_anchor_together():
    pairs = [Pair(anchor, "x") for anchor in [*"abcdef", "A"]]
    folds = folds_of(pairs, 3)
    assert sorted(folds.values()) == [0, 0, 1, 1, 2, 2]
    assert folds == folds_of(pairs[::-1], 3)


def texts_of(pairs, titles=None, **changes):
    builder = SequenceBuilder(pairs, MatchConfig(**changes), titles or {}, LETTERS)
    return sorted("".join(map(chr, sequence.tokens)) for sequence in builder.sequences(seed=0))


def test_what_each_option_adds_to_the_input(tmp_path):
    pairs = [Pair("a", "x", "C"), Pair("a", "x", "C"), Pair("a", "z", "D"), Pair("b", "w", "C")]
    assert texts_of(pairs, siblings="none") == ["^a|C|x|", "^a|C|x|", "^a|D|z|", "^b|C|w|"]
    assert texts_of(pairs) == ["^a|C|x|x|", "^a|D|z|", "^b|C|w|"]
    assert texts_of(pairs, siblings="anchor")[0] in ("^a|C|x|x|D|z|", "^a|D|z|C|x|x|")
    assert texts_of(pairs, sibling_anchors=2) == ["^a|C;b|x|x|", "^a|D|z|", "^b|C;a|w|"]
    titles = read_titles(saved(tmp_path, "code,title,section\nC,Chemistry,C"))
    assert texts_of(pairs, titles)[:2] == ["^a|Chemistry|x|x|", "^a|D|z|"]
    with pytest.raises(ValueError, match="longer than max_tokens"):
        texts_of([Pair("a", "x" * 200)])


@quickly
@given(
    st.lists(st.tuples(*[st.text("ab", min_size=1, max_size=6)] * 3), min_size=1, max_size=30),
    st.sampled_from(["none", "anchor", "context"]),
    st.integers(0, 3),
)
def test_sequences_hold_every_pair_once_and_never_overflow(rows, siblings, others):
    pairs = [Pair(anchor[:2], target, context) for anchor, target, context in rows]
    config = MatchConfig(siblings=siblings, sibling_anchors=others, max_tokens=16)
    found = {}
    for sequence in SequenceBuilder(pairs, config, {}, LETTERS).sequences(seed=1):
        assert len(sequence.tokens) <= 16
        own = {}
        for token, owner in zip(sequence.tokens, sequence.owners, strict=True):
            own[owner] = own.get(owner, "") + chr(token)
        for row in (owner for owner in own if owner >= 0):
            assert row not in found
            found[row] = own[ANCHOR] + own[row]
    assert found == {row: f"^{p.anchor}|{p.target}|" for row, p in enumerate(pairs)}


def test_candidates_are_told_by_what_sets_them_apart():
    candidates = [Candidate(Chem.MolToInchi(Chem.MolFromSmiles(s)), s, 0.5) for s in ("CCI", "CCC")]
    pairs = candidate_pairs(candidates)
    assert [pair.target for pair in pairs] == ["I H0 C, C H2 C I", "C H3 C, C H2 C C"]
    assert candidate_pairs(candidates[::-1]) == pairs[::-1]


@pytest.mark.parametrize(
    "content",
    [
        "1 Ada left.\n2 Where is Ada? \thall\t1\n3 Bo ran.\n1 Bo hid.\n2 Is Bo out?\tno\t1\n",
        "\ufeff1 Ada left. \r\n2 Where is Ada?  Hall  1\r\n\r\n1\tBo hid.\r\n2 Is Bo out\tno",
    ],
)
def test_stories_as_people_save_them(tmp_path, content):
    assert read_stories(saved(tmp_path, content)) == [
        [Question(("Ada left.",), "Where is Ada?", "hall")],
        [Question(("Bo hid.",), "Is Bo out?", "no")],
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("Ada left.", "line 1: it must begin with its number"),
        ("1 Ada left.\n3 Where?\tx", "line 2: its number must be 1 or 2"),
        ("1 Ada left.\n2 Where?", "line 2: the question has no answer"),
        ("1 Where?\tx", "line 1: a question must follow"),
        ("1 Ada left.", "no questions"),
    ],
)
def test_faults_in_stories_are_named(tmp_path, content, cause):
    with pytest.raises(ValueError, match=cause):
        read_stories(saved(tmp_path, content))


def test_a_typed_story():
    story = "1 Ada left. Bo ran\n\n2. Who left?\tAda\t1\n3) Bo hid!\nWhere is Bo?"
    assert facts_of(story) == ["Ada left.", "Bo ran", "Bo hid!"]
    for story in (
        "1 Ada left.\n2 Where is Ada? \thall\t1\n3 Bo met Ada.\n4 Who met Ada? Bo 3",
        "Ada\nleft. Bo met\nAda.",
        "ada left. bo met ada.",
        "ada left\nbo met ada",
    ):
        assert [*map(words_of, facts_of(story))] == [["ada", "left"], ["bo", "met", "ada"]]
    with pytest.raises(ValueError, match="'kitchn': did you mean kitchen"):
        WordVocabulary(["kitchen"]).encode(["Kitchn."])


def test_names_are_swapped_alike_in_story_question_and_answer():
    words, answers = WordVocabulary(["ada", "bo", "hall", "in", "lab"]), ["hall", "lab", "no"]
    questions = [Question(("Ada in lab", "Bo in hall"), "Ada in?", own) for own in ("lab", "no")]
    batch = QuestionSet.of_stories(questions, words, answers).batch(np.arange(40) % 2, 4)
    new = NameSwap(["ada/bo", "lab hall"], words, answers)(batch, np.random.default_rng(0))
    assert len({tuple(story[0]) for story in new["facts"]}) == 4
    assert (new["facts"][:, 0, 0] == new["question"][:, 0]).all()
    assert (new["facts"][:, 0, ::2] != new["facts"][:, 1, ::2]).all()
    rooms = [words.words[number - 1] for number in new["facts"][::2, 0, 2]]
    assert [answers[place] for place in new["answer"][::2]] == rooms
    assert set(new["answer"][1::2]) == {2}
    with pytest.raises(ValueError, match="only some"):
        NameSwap(["ada/lab"], words, answers)


def test_questions_about_a_molecule():
    answers = [answer for _, answer in answers_about(Chem.MolFromSmiles("N#Cc1ccc2sccc2c1.Cl"))]
    assert answers == ["2", "1", "0", "yes", "no", "yes", "yes", "yes"]
    assert len(set(map(gist, QUESTIONS))) == len(QUESTIONS)
    assert gist("does it contain any Sulphur") == gist("Is there a sulfur?")
    assert gist("Is there no sulfur?") != gist("Is there a sulfur?")


def test_regions_go_down_one_strip_and_up_the_next():
    assert snake_order(np.array([(40, 0), (0, 30), (40, 30), (0, 0)])).tolist() == [3, 1, 2, 0]
