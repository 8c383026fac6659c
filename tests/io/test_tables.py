import pytest

from molxlate.io.tables import read_rows

ETHANOL = "InChI=1S/C2H6O/c1-2-3/h3H,2H2,1H3"
CLEAN = f'image_id,InChI\n007,"{ETHANOL}"\n12e4,\n'


def read(tmp_path, content):
    path = tmp_path / "table.csv"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return [(row.image_id, row.inchi) for row in read_rows(path)]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("\n", "\n\n,\n"),
        f"```csv\n{CLEAN}```\n",
        CLEAN.replace("image_id", "ImageId"),
        "My labels; March\n\n" + CLEAN,
        CLEAN.replace("12e4", "image_id,InChI\n12e4"),
        f"IMAGE_ID;inchi\n007;{ETHANOL}\n12e4;",
        f"Image ID\tInChI\n007\t{ETHANOL}\n12e4\n",
        f'"InChI", "note", "image_id"\n"{ETHANOL}", "a", " 007 "\n, b, 12e4\n',
    ],
)
def test_tables_as_people_save_them(tmp_path, content):
    assert read(tmp_path, content) == [("007", ETHANOL), ("12e4", "")]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no header"),
        ("id,smiles\n1,C\n", "no header"),
        ("image_id,InChI,inchi\n", "two columns"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (CLEAN.replace('"', ""), "line 2: more cells"),
        ("title\n" + CLEAN[:35], "line 3: .*cut short"),
        (CLEAN.replace("007", ""), "line 2: image_id is empty"),
        (CLEAN.replace("12e4", "1.20E+05"), "line 3: a spreadsheet"),
    ],
)
def test_faults_are_named(tmp_path, content, cause):
    with pytest.raises(ValueError, match=cause):
        read(tmp_path, content)
