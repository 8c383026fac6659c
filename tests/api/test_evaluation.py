import tracemalloc

import pytest

import molxlate

WATER, METHANE = "InChI=1S/H2O/h1H2", "InChI=1S/CH4/h1H4"


@pytest.fixture
def evaluate(tmp_path):
    def run(predictions, labels, **options):
        paths = tmp_path / "predictions.csv", tmp_path / "labels.csv"
        for path, rows in zip(paths, (predictions, labels), strict=True):
            lines = [f"{image_id},{inchi}\n" for image_id, inchi in rows]
            path.write_text("".join(["image_id,InChI\n", *lines]), encoding="utf-8")
        return molxlate.evaluate(*paths, **options)

    return run


def test_rows_match_by_id_and_a_missing_one_is_wrong(evaluate):
    labels = [("a", WATER), ("b", METHANE), ("c", WATER), ("d", WATER)]
    result = evaluate([("x", WATER), ("b", METHANE), ("a", WATER), ("a", WATER), ("d", "")], labels)
    assert (result.count, result.missing, result.unlabelled) == (4, 1, 1)
    assert result.exact.value == result.valid.value == 0.5
    assert result.mean_distance.value == len(WATER) / 2
    assert result.errors == {"no prediction": 2}
    assert "counted as wrong: 1" in str(result)


def test_a_row_that_is_repeated_as_it_was_counts_once(evaluate):
    labels = [("a", WATER), ("b", METHANE), ("a", WATER), ("c", WATER + "/i1D"), ("d", METHANE)]
    result = evaluate([*labels[::-1], ("x", WATER), ("x", WATER)], labels)
    assert (result.count, result.exact.value, result.unlabelled) == (4, 1, 1)


def test_memory_holds_the_ids_and_not_the_inchis(tmp_path):
    table = tmp_path / "labels.csv"
    with table.open("w", encoding="utf-8") as file:
        file.write("image_id,InChI\n")
        file.writelines(f"i{n},InChI=1S/C{n}{'H' * 5000}\n" for n in range(4000))
    evaluate = molxlate.evaluate  # which imports its modules
    tracemalloc.start()
    try:
        assert evaluate(table, table).exact.value == 1
        assert tracemalloc.get_traced_memory()[1] < table.stat().st_size / 4
    finally:
        tracemalloc.stop()


def test_an_accent_matches_however_it_is_composed(evaluate):
    assert evaluate([("cafe\u0301", WATER)], [("caf\u00e9", WATER)]).exact.value == 1


def test_workers_give_the_same_scores(evaluate):
    labels = [(f"i{n}", WATER) for n in range(5000)]
    predictions = [(f"i{n}", f"junk{n}" if n % 10 else METHANE) for n in range(5000)]
    assert evaluate(predictions, labels, workers=2).valid.value == 0.1


@pytest.mark.parametrize(
    ("predictions", "labels", "cause"),
    [
        ([("a", WATER), ("a", METHANE)], [("a", WATER)], "predictions.csv, line 3: a appears"),
        ([("a", WATER)], [("a", WATER), ("a", METHANE)], "labels.csv, line 3: a appears"),
        ([("a", ""), ("a", WATER)], [("a", WATER)], "predictions.csv, line 3: a appears"),
        ([("x", WATER), ("x", METHANE)], [("a", WATER)], "predictions.csv, line 3: x appears"),
        ([("a.png", WATER)], [("a", WATER)], "share no image_id"),
        ([("a", WATER), ("7", WATER)], [("a", WATER), ("007", WATER)], "leading zeros"),
        ([("a", WATER)], [("a", "")], "label of a is not an InChI"),
        ([("a", WATER)], [], "no labels"),
    ],
)
def test_what_cannot_be_scored_fairly_is_refused(evaluate, predictions, labels, cause):
    with pytest.raises(ValueError, match=cause):
        evaluate(predictions, labels)
