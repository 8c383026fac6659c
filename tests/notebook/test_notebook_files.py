"""The notebooks as they are committed."""

import ast
import re
from pathlib import Path

import nbformat
import pytest
from run import NOTEBOOKS

import molxlate_utils

ROOT = Path(__file__).parents[2]
DEFINITIONS = (ast.FunctionDef, ast.ClassDef, ast.Lambda)


@pytest.fixture(params=NOTEBOOKS)
def path(request):
    return NOTEBOOKS[request.param]


@pytest.fixture
def cells(path):
    notebook = nbformat.read(path, as_version=4)
    nbformat.validate(notebook)
    return notebook.cells


def test_it_opens_with_a_title_its_settings_and_the_setup_cell(cells):
    title, settings, setup = cells[:3]
    assert (title.cell_type, title.source[:2]) == ("markdown", "# ")
    for statement in ast.parse(settings.source).body:
        assert ast.unparse(statement.targets[0]).isupper()
        ast.literal_eval(statement.value)
    assert setup.source == (ROOT / "kaggle" / "setup_cell.py").read_text(encoding="utf-8").strip()


def test_it_defines_only_parts_and_uses_only_molxlate_utils(cells):
    code = "\n".join(cell.source for cell in cells[3:] if cell.cell_type == "code")
    nodes = list(ast.walk(ast.parse(code)))
    for defined in (node for node in nodes if isinstance(node, DEFINITIONS)):
        assert list(map(ast.unparse, defined.decorator_list)) == ["mx.register"]
    imports = [ast.unparse(node) for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)]
    assert imports == ["import molxlate_utils as mx"]
    assert set(re.findall(r"\bmx\.(\w+)", code)) <= set(molxlate_utils.__all__)


def test_it_carries_the_outputs_of_one_run_from_the_top(cells):
    code = [cell for cell in cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1))
    outputs = [output for cell in code for output in cell.outputs]
    shown = [output.get("data", {}) for output in outputs]
    assert any("image/png" in data or "<img" in data.get("text/html", "") for data in shown)
    assert all(output.output_type != "error" for output in outputs)


def test_it_is_small_and_says_nothing_of_the_machine(path):
    assert path.stat().st_size < 300_000
    noise = r'[ "(]/(home|tmp|work|root|Users|var)/|jupyter\.widget|"stderr"|absl::|\d%\|'
    assert not re.search(noise, path.read_text(encoding="utf-8"))
