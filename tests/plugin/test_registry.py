import re
import sys

import pytest

import harness
from commands import TEST_PLUGINS, harness_command
from harness.plugin.registry import Registry
from harness.suite.load import choose

HOOK = "import harness\nfrom harness_plugins.svd import Baseline\n@harness.hookimpl\n"
SUBCLASS = HOOK + "def harness_algorithms(): return {'mine': Mine}\nclass Mine(Baseline):\n    "


@pytest.fixture
def install(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    names = []

    def package(name, source):
        names.append(name)
        (tmp_path / f"{name}.py").write_text(source)
        (tmp_path / f"{name}-1.2.dist-info").mkdir()
        (tmp_path / f"{name}-1.2.dist-info/METADATA").write_text(f"Name: {name}\nVersion: 1.2\n")
        (tmp_path / f"{name}-1.2.dist-info/entry_points.txt").write_text(f"[harness]\nplugin = {name}\n")

    yield package
    for name in names:
        sys.modules.pop(name, None)


def test_every_built_in_loads():
    registry = Registry()
    assert registry.problems == registry.conflicts() == []


def test_an_entry_point_is_found(install):
    install("third", HOOK + "def harness_algorithms(): return {'mine': Baseline}")
    assert str(Registry().find(harness.Algorithm, "mine").origin) == "third 1.2"


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("import not_there", "No module named 'not_there'"),
        ("raise SystemExit(3)", "SystemExit"),
        ("def harness_algorithms(): return {}", "Mark one with @harness.hookimpl"),
        (HOOK + "def harness_algorithm(): return {}", "Did you mean 'harness_algorithms'?"),
        (HOOK + "def harness_algorithms(): return [Baseline]", "must return a dict"),
        (HOOK + "def harness_algorithms(): {'a': Baseline}", "names and classes, not None"),
        (SUBCLASS + "def __init__(self, damping=1): self.damping = damping", "cannot have __init__"),
        (SUBCLASS + "requires: tuple = ('torch',)", "Mine.requires must have no annotation"),
        (SUBCLASS + "needs = 'times'", "Mine.needs must be a tuple"),
        (SUBCLASS + "output = 'scores'", "Did you mean 'score'?"),
        (HOOK + "def harness_metrics(): return {'m': Baseline}", "a subclass of harness.Metric"),
        (HOOK + "def harness_algorithms(): return {'a': harness.Algorithm}", "must define epochs"),
        ("import harness\nclass A(harness.Algorithm):\n    epochs: int = 3", "Call the parameter `n_epochs`"),
    ],
)
@pytest.mark.filterwarnings("ignore:Field name")
def test_a_broken_plugin_is_named_and_the_others_load(install, source, cause):
    install("broken", source)
    registry = Registry()
    [problem] = registry.problems
    assert "broken 1.2" in problem
    assert cause in problem
    assert registry.find(harness.Algorithm, "baseline").name == "baseline"


@pytest.mark.parametrize(
    "body",
    [
        "weights: harness.Model = None",
        "weights: 'Undefined' = None",
        "link: object = print",
        "def model_post_init(self, context): raise KeyError('k')",
    ],
)
def test_parameters_that_cannot_be_checked_or_saved(install, body):
    install("odd", SUBCLASS + body)
    with pytest.raises(harness.InputError, match="the parameters of Mine do not work"):
        choose(Registry(), harness.Algorithm, "mine")


def test_two_claims_on_a_name(install):
    install("rival", HOOK + "def harness_algorithms(): return {'als': Baseline}")
    with pytest.raises(harness.InputError, match=r"'als' is claimed by recsys-harness \S+ and rival 1.2"):
        Registry().find(harness.Algorithm, "als")


def test_a_missing_extra_says_what_to_install(install):
    needy = "class Needy(Baseline):\n    requires = ('not_there.sub',)\n    install = 'needy[all]'\n"
    install("needy", HOOK + "def harness_algorithms(): return {'needy': Needy}\n" + needy)
    with pytest.raises(harness.InputError, match=re.escape('pip install "needy[all]"')):
        choose(Registry(), harness.Algorithm, "needy")


def test_a_broken_plugin_file_gives_its_line(tmp_path):
    (tmp_path / "mine.py").write_text("x = 1\ny = 1 / 0\n")
    with pytest.raises(harness.InputError, match=r"mine\.py:2: ZeroDivisionError"):
        Registry([tmp_path / "mine.py"])


def test_two_plugin_files_of_one_name(tmp_path):
    first, second = (tmp_path / folder / "mine.py" for folder in "ab")
    for file in (first, second):
        file.parent.mkdir()
        file.write_text(HOOK + f"def harness_algorithms(): return {{'{file.parent.name}': Baseline}}")
    assert Registry([first, first]).find(harness.Algorithm, "a").origin.package == "mine.py"
    with pytest.raises(harness.InputError, match="have the same name"):
        Registry([first, second])


def test_list_shows_packages_parameters_and_needs():
    everything = harness_command("list", "--plugin", TEST_PLUGINS).stdout
    for text in (
        "algorithms from recsys-harness 0.",
        "from unruly_plugins.py",
        "kfold",
        "rmse",
        "netflix_like",
    ):
        assert text in everything
    one = harness_command("list", "timesvdpp").stdout
    assert "Needs from the data: ratings, ids, times" in one
    assert re.search(r"item_bins +30 +Time bins", one)
    unknown = harness_command("list", "timesvd")
    assert (unknown.returncode, "Did you mean 'timesvdpp'?" in unknown.stderr) == (2, True)
