"""Installing the packages, the Cython one included, is part of .ci/check-wheel."""

import tomllib

import pytest

import harness
from commands import harness_command
from harness.scaffold.package import write_package


def test_a_new_plugin_keeps_the_contract(tmp_path):
    assert harness_command("new-plugin", "My-idea2", cwd=tmp_path).returncode == 0
    folder = tmp_path / "My-idea2"
    [module] = tomllib.loads((folder / "pyproject.toml").read_text())["project"]["entry-points"][
        "harness"
    ].values()
    checked = harness_command("check", "My-idea2", "--plugin", folder / "src" / module / "__init__.py")
    assert checked.returncode == 0, checked.stdout
    assert "harness gate" in (folder / ".github/workflows/harness.yaml").read_text()


@pytest.mark.parametrize(
    ("name", "cause"),
    [("../up", "cannot name"), ('a"b', "cannot name"), ("als", "is taken"), ("here", "exists")],
)
def test_a_bad_name_writes_nothing(tmp_path, name, cause):
    (tmp_path / "here").mkdir()
    with pytest.raises(harness.InputError, match=cause):
        write_package(name, tmp_path, cython=False)
    assert [path.name for path in tmp_path.rglob("*")] == ["here"]
