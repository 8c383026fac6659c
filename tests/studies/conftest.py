from random import Random

import pytest
from typer.testing import CliRunner

from molxlate.cli.main import app


@pytest.fixture(scope="session")
def command():
    def run(*arguments, status=0):
        result = CliRunner().invoke(app, [*map(str, arguments)], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.output

    return run


@pytest.fixture(scope="session")
def where_stories(tmp_path_factory):
    """Three people each go somewhere, and one of them is asked after."""
    rng, lines, people = Random(0), [], ["Ada", "Bo", "Cy"]
    for _ in range(300):
        rooms = {name: rng.choice(["lab", "hall", "yard"]) for name in rng.sample(people, 3)}
        lines += [f"{n} {name} is in the {rooms[name]}." for n, name in enumerate(rooms, start=1)]
        lines.append(f"4 Where is {(name := rng.choice(people))}?\t{rooms[name]}")
    (file := tmp_path_factory.mktemp("stories") / "stories.txt").write_text("\n".join(lines))
    return file
