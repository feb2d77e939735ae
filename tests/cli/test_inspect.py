import json
import os
import subprocess
import sys

import pytest
from typer.testing import CliRunner

import harness
from files import written
from harness.cli.main import app

TEXT = "x;a;4,5;01/02/2024\nx;b;99;01/02/2024\nx;a;2;03/02/2024\ny;b;3;02/02/2024\n"
OPTIONS = ["--columns", "item,user,rating,time", "--missing", "99", "--date-format", "day-first"]


def inspect(*arguments):
    return CliRunner().invoke(app, ["inspect", *map(str, arguments)], catch_exceptions=False).stdout


def test_json(tmp_path):
    facts = json.loads(inspect(written(tmp_path, "a.csv", TEXT), "--json", *OPTIONS))
    expected = {
        "ratings": 2,
        "users": 2,
        "items": 2,
        "mean": 2.5,
        "min": 2,
        "max": 3,
        "duplicates": 1,
        "skipped": 1,
    }
    assert facts.items() >= expected.items()
    assert (facts["first_time"], facts["last_time"]) == ("2024-02-02T00:00:00Z", "2024-02-03T00:00:00Z")


def test_text_says_how_the_file_was_read(tmp_path):
    text = inspect(written(tmp_path, "a.csv", TEXT), *OPTIONS)
    for part in ("semicolons", "decimal comma", "day-first", "2 to 3, mean 2.5000", "duplicates  1"):
        assert part in text


@pytest.mark.parametrize("option", ["--scale", "--duplicates", "--encoding", "--header"])
def test_a_wrong_option_is_named(tmp_path, option):
    with pytest.raises(harness.InputError, match=f"^{option} 'often'"):
        inspect(written(tmp_path, "a.csv", TEXT), option, "often")


def test_an_error_is_printed_as_typed_in_any_locale(tmp_path):
    path = written(tmp_path, "a.csv", "user,item,rating\na,x,3\nb,x,用户\x1b[2J\n")
    plain = os.environ | {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    result = subprocess.run(
        [sys.executable, "-m", "harness", "inspect", path], capture_output=True, env=plain
    )
    assert result.returncode == 2
    assert "line 3: '用户\\x1b[2J'" in result.stderr.decode()
