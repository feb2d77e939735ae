import json

import jsonschema
import pytest

from commands import harness_command
from harness.suite.bundled import bundled_suites
from harness.suite.document import Document


@pytest.fixture(scope="module")
def validator():
    schema = json.loads(harness_command("schema").stdout)
    jsonschema.Draft202012Validator.check_schema(schema)
    return jsonschema.Draft202012Validator(schema)


@pytest.mark.parametrize("name", bundled_suites())
def test_bundled_suites_fit_the_schema(validator, name):
    assert not list(validator.iter_errors(Document.read(bundled_suites()[name]).value))


@pytest.mark.parametrize(
    "algorithm",
    ["alss", {"use": "als", "with": {"factor": 3}}, {"use": "als", "with": {"epochs": 0}}, {"name": "a"}],
)
def test_the_schema_knows_each_plugin(validator, algorithm):
    assert validator.is_valid(
        {"datasets": ["netflix_like"], "algorithms": [{"use": "als", "with": {"epochs": 3}}]}
    )
    assert not validator.is_valid({"datasets": ["netflix_like"], "algorithms": [algorithm]})
