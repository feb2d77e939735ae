import json
from functools import cache

import jsonschema
import pytest

from commands import harness_command
from harness.suite.bundled import bundled_suites
from harness.suite.document import Document


@cache
def validator_with(*plugins):
    schema = json.loads(harness_command("schema", *(f"--plugin={file}" for file in plugins)).stdout)
    jsonschema.Draft202012Validator.check_schema(schema)
    return jsonschema.Draft202012Validator(schema)


@pytest.mark.parametrize("name", bundled_suites())
def test_bundled_suites_fit_the_schema(name):
    path = bundled_suites()[name]
    suite = Document.read(path).value
    validator = validator_with(*(path.parent / file for file in suite.get("plugins", [])))
    assert not list(validator.iter_errors(suite))


@pytest.mark.parametrize(
    "algorithm",
    ["alss", {"use": "als", "with": {"factor": 3}}, {"use": "als", "with": {"epochs": 0}}, {"name": "a"}],
)
def test_the_schema_knows_each_plugin(algorithm):
    validator = validator_with()
    assert validator.is_valid(
        {"datasets": ["netflix_like"], "algorithms": [{"use": "als", "with": {"epochs": 3}}]}
    )
    assert not validator.is_valid({"datasets": ["netflix_like"], "algorithms": [algorithm]})
