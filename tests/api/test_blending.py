import pytest
from typer.testing import CliRunner

from drawn_data import write_table
from molxlate.api.blend import BlendSummary, blend
from molxlate.api.submit import check_submission
from molxlate.cli.main import app
from molxlate.core.competition import FALLBACK_INCHI
from molxlate.io.tables import read_rows
from pictures import inchi

C2, C3, C4, C6, C9 = (inchi("C" * carbons) for carbons in (2, 3, 4, 6, 9))
INVALID, ALSO_INVALID = "InChI=1S/C3H8/c1-3-9", "InChI=1S/C3H8/c1-3-8"


@pytest.fixture
def output(tmp_path):
    return tmp_path / "blend.csv"


def files(folder, *tables):
    paths = [folder / f"{number}.csv" for number in range(len(tables))]
    for path, table in zip(paths, tables, strict=True):
        write_table(path, table.items() if isinstance(table, dict) else table)
    return paths


@pytest.mark.parametrize(
    ("answers", "weights", "expected"),
    [
        ([C2, C9, C9], None, C9),
        ([C2, C9, C6], None, C6),  # it lies between the others
        ([C2, C9, C9], [3, 1, 1], C2),
        ([C4, C3], None, C4),
        ([C4, C3], [1, 1.1], C3),
        ([C4, C3, C3], [0.3, 0.1, 0.2], C4),  # a tie, but for rounding
        ([INVALID, C3], None, C3),
        ([INVALID, ALSO_INVALID], None, INVALID),
        ([C3, INVALID, INVALID], None, INVALID),  # the score does not ask for validity
        ([FALLBACK_INCHI, FALLBACK_INCHI, INVALID], None, INVALID),
        (["", "no idea", C3], [9, 9, 1], C3),
        (["", FALLBACK_INCHI], None, FALLBACK_INCHI),
    ],
)
def test_the_answer_of_least_expected_distance_wins(answers, weights, expected, tmp_path, output):
    paths = files(tmp_path, *({"a": answer, "b": C2} for answer in answers))
    blend(paths, output, weights=weights, workers=1)
    assert [row.inchi for row in read_rows(output)] == [expected, C2]
    assert check_submission(output, paths[0]) == 2


def test_rows_are_matched_by_id_and_written_in_the_samples_order(tmp_path, output):
    sample, *paths = files(
        tmp_path,
        dict.fromkeys(["007", "1e5", "c", "d"], ""),
        {"c": C4, "d": "", "1e5": INVALID, "007": C2},
        {"007": C2, "c": C6, "d": "", "1e5": C3},
    )
    assert blend(paths, output, sample=sample, workers=1) == BlendSummary(4, 2, 2, 1)
    assert [row.inchi for row in read_rows(output)] == [C2, C3, C4, FALLBACK_INCHI]
    assert check_submission(output, sample) == 4


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        ({"a": C2}, "1.csv has other ids than .*0.csv: it lacks 1, such as 007$"),
        ({"a": C2, "x": C2, "y": C2}, "lacks 1, such as 007 and adds 2, such as x"),
        ({"a": C2, "7": C2}, "leading zeros"),
        ([("a", C2), ("007", C2), ("a", C3)], "line 4: a appears again"),
        ({"a": "CC", "007": "CCC"}, "1.csv holds no InChI"),
    ],
)
def test_files_that_do_not_match_are_refused(second, cause, tmp_path, output):
    with pytest.raises(ValueError, match=cause):
        blend(files(tmp_path, {"a": C2, "007": C3}, second), output)
    assert not output.exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("0.csv 1.csv -o 1.csv", "is an input"),
        ("0.csv 0.csv --sample 1.csv -o 1.csv", "is an input"),
        ("0.csv -o out.csv", "at least two"),
        ("0.csv 1.csv -o out.csv --weight 2", "for each of the 2 files"),
        ("0.csv 1.csv -o out.csv --weight 2 --weight nan", "above 0"),
        ("0.csv 1.csv -o out.sdf", "must end in .csv"),
    ],
)
def test_the_command_refuses_bad_arguments(arguments, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    before = {path: path.read_bytes() for path in files(tmp_path, {"a": C2}, {"a": C3})}
    result = CliRunner().invoke(app, ["blend", *arguments.split()])
    assert (result.exit_code, cause in result.stderr) == (2, True)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_the_command_takes_a_weight_for_each_file(tmp_path, output):
    paths = files(tmp_path, {"a": C2}, {"a": C3})
    arguments = [*paths, "-o", output, "--weight", 1, "--weight", 2]
    assert CliRunner().invoke(app, ["blend", *map(str, arguments)]).exit_code == 0
    assert [row.inchi for row in read_rows(output)] == [C3]
