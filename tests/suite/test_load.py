import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import harness
from harness.suite.bundled import bundled_suites
from harness.suite.load import load_suite

HEAD = "datasets: [netflix_like]\nalgorithms:\n"
FILE = "algorithms: als\ndatasets:\n- use: file\n  with:\n    path: r.csv\n    "


@pytest.fixture
def load(tmp_path):
    def from_text(text):
        (tmp_path / "s.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_suite(tmp_path / "s.yaml")

    return from_text


def test_values_mean_what_their_authors_mean(load):
    suite = load(
        "datasets: [{use: movielens, name: no, with: {size: 1m}}, {use: netflix_like, name: 1.10}]\n"
        "algorithms:\n- {use: biased_svd, name: 007,"
        " with: {learning_rate: 1e-3, epochs: 1_000, standardize: no}}"
    )
    [algorithm] = suite.algorithms
    assert [each.label for each in (*suite.datasets, algorithm)] == ["no", "1.10", "007"]
    assert suite.datasets[0].plugin.size == "1m"
    plugin = algorithm.plugin
    assert (plugin.learning_rate, plugin.n_epochs, plugin.standardize) == (0.001, 1000, False)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "datasets: [netflix_like]\nalgoritms: [als]",
            "2: unknown key 'algoritms'. Did you mean 'algorithms'?",
        ),
        (HEAD + "- biassed_svd", "3: unknown algorithm 'biassed_svd'. Did you mean 'biased_svd'?"),
        (HEAD + "- use: als\n  with:\n    factor: 3", "5: unknown key 'factor'. Did you mean 'factors'?"),
        (HEAD + "- use: als\n  with:\n    n_epochs: 3", "5: unknown key 'n_epochs'. Did you mean 'epochs'?"),
        (HEAD + "- use: als\n  factors: 3", "4: unknown key 'factors'. An entry is a bare name, or `use"),
        (HEAD + "- als:\n    factors: 3", "3: unknown key 'als'. An entry is a bare name, or `use: NAME`"),
        (HEAD + "- use: als\n  seed: 3", "4: unknown key 'seed'. It belongs at the top level"),
        (
            HEAD + "- use: als\n  with:\n    tune: {factors: [1]}",
            "5: unknown key 'tune'. It belongs in an entry",
        ),
        (HEAD + "- use: als\n  tuning: {fold: 3}", "4: unknown key 'fold'. Did you mean 'folds'?"),
        (HEAD + "- als\nseed: 1\nseed: 2", "5: the key 'seed' is repeated; it is also on line 4."),
        (HEAD + "- use: als\n  with: {factors: many}", "4: factors: should be a valid integer, not 'many'."),
        (HEAD + "- use: als\n  with: {factors: true}", "4: factors: should be a number, not true."),
        (
            HEAD + "- use: funk_svd\n  with: {learning_rate: -1}",
            "4: learning_rate: should be greater than 0 or 'auto'",
        ),
        (HEAD + "- use: als\n  tune:\n    factors: [1, -2]", "5: factors: should be greater than or equal"),
        (HEAD + "- use: als\n  tune:\n    factors: {low: 1}", "5: 'high' is missing."),
        (HEAD + "- use: als\n  sweep:\n    factrs: [1]", "5: unknown key 'factrs'. Did you mean 'factors'?"),
        (
            HEAD + "- use: als\n  with: {factors: 2}\n  tune: {factors: [1]}",
            "5: 'factors' is set here and under",
        ),
        (
            HEAD + "- use: als\n  only: {splits: [kfolds]}",
            "4: none of the splits is called 'kfolds'. Did you",
        ),
        (HEAD + "- als\n- als", "4: two algorithms are called 'als'. Give one a `name:`."),
        (HEAD + "- als\nmetrics: [rmse, ndgc@10]", "4: unknown metric 'ndgc'. Did you mean 'ndcg'?"),
        (HEAD + "- als\nmetrics: [ndcg@ten]", "4: k: should be a valid integer"),
        (HEAD + "- als\nplugins: [gone.py]", "4: there is no plugin file"),
        (HEAD + "\t- als", "3: YAML does not allow a tab here."),
        ("seed:\xa00\n" + HEAD + "- als", "1: this line or the one before has a no-break space."),
        ("```yaml\n" + HEAD + "- als\n```", "1: this is a Markdown fence"),
        (HEAD + "- !!python/object/apply:os.getcwd []", "3: a suite cannot use the YAML tag"),
        (HEAD + "- als\n---\nseed: 1", "5: a second YAML document"),
        (HEAD.encode() + b"- als # caf\xe9\n", "3: this is not plain UTF-8 text."),
        (HEAD + "- use: als\n  with:\n\xa0\xa0factors: 3", "5: this line or the one before has a no-break"),
        (HEAD + "- use: als\n with: {factors: 3}", "4: this line does not line up with those above it."),
        (HEAD + "- use: als\n    with: {factors: 3}", "4: a key cannot start here. Check its indentation"),
        (HEAD + "-als\nseed: 1", "3: each line needs `key: value` or `- item`"),
        (HEAD + '- als\nplugins: "C:\\Users\\a.py"', "4: a backslash between double quotes is an escape."),
        (HEAD + "- als\nmetrics: rmse, mae", "4: 'rmse, mae' is not one name. A list goes in brackets"),
        (HEAD + "- als\nmetrics: auc@5", "4: 'auc' has no parameter k, so it takes no @5."),
        (
            HEAD + "- {use: als, sweep: {factors: 3}}",
            "3: factors: should be a valid list, not 3. A list goes",
        ),
        (HEAD + "- {use: als, with: {epochs: [3]}}", "3: epochs: should be a valid integer, not [3]. To try"),
        (HEAD + "- {use: als, with: {epochs: }}", "3: epochs: should be a valid integer, not empty."),
        (HEAD + "- {use: als, tuning: {folds: 3}}", "3: algorithms: `tuning:` does nothing without `tune:`"),
        (
            HEAD + "- als\nsplits: {use: cutoff, with: {date: 6/1/05}}",
            "4: date: should be a date such as 2005",
        ),
        ("datasets: [r.csv]\nalgorithms: als", "1: 'r.csv' is not the name of a data set. For a file, write"),
        (FILE + "scale: [5]", "6: scale: should be a list of 2 values."),
        (
            FILE + "sample_users: 5",
            "6: unknown key 'sample_users'. It belongs under the data set's `filters:`",
        ),
        ("datasets: [file]\nalgorithms: [als]", "1: 'path' is missing."),
        ("datasets: [netflix_like]", "1: 'algorithms' is missing."),
        ("", " a suite needs the keys"),
    ],
)
def test_a_fault_is_reported_with_its_line(load, text, message):
    with pytest.raises(harness.InputError, match=re.escape(f"s.yaml:{message}")) as error:
        load(text)
    assert "\n" not in str(error.value)


def test_all_faults_are_reported_at_once(load):
    with pytest.raises(harness.InputError) as error:
        load("datasets: [netflix]\nalgorithms:\n- alss\n- {use: als, with: {k: 1}}\nmetrics: [rsme]")
    assert re.findall(r"s\.yaml:(\d)", str(error.value)) == ["1", "3", "4", "5"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(15)),
            "50,000 values",
        ),
        ("a: &a [*a]", "no finished &a"),
        ("[" * 100_000, "nested at most 20 deep"),
        ("#" * 300_000, "at most 256 KB"),
        (
            HEAD + f"- {{use: als, tune: {{factors: &n {list(range(1, 200))}, epochs: *n}}}}",
            "10,000 combinations",
        ),
    ],
    ids=["aliases", "cycle", "depth", "size", "grid"],
)
def test_limits(load, text, message):
    with pytest.raises(harness.InputError, match=message):
        load(text)


@pytest.mark.parametrize(
    "respell",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: f"---\n{text}\n...\n",
        lambda text: text.replace("[netflix_like]", "netflix_like") + "\nmetrics:\n",
        lambda text: text.replace("{factors: 3}", "{<<: {factors: 9}, factors: '3'}"),
    ],
)
def test_other_spellings_are_the_same_suite(load, respell):
    text = HEAD + "- use: als\n  name: café\n  with: {factors: 3}"
    assert load(respell(text)).as_dict() == load(text).as_dict()


def test_unnamed_twins_are_told_apart(load):
    suite = load(HEAD + "".join(f"- {{use: als, with: {{epochs: 2, factors: {k}}}}}\n" for k in (1, 2)))
    assert [each.label for each in suite.algorithms] == ["als factors=1", "als factors=2"]


def test_paths_start_at_the_suite(load, tmp_path):
    suite = load("datasets: [{use: file, with: {path: data/r.csv}}]\nalgorithms: [als]")
    assert suite.datasets[0].plugin.path == tmp_path / "data/r.csv"


@pytest.mark.parametrize("name", bundled_suites())
def test_bundled_suites_load_by_name(name):
    try:
        assert load_suite(name).algorithms
    except harness.InputError as error:
        if not all("not installed" in line for line in str(error).splitlines()):
            raise
        pytest.skip("needs the peers")


@pytest.mark.parametrize(
    ("typed", "meant"), [("movielense", "movielens"), ("shop", "shop.csv"), ("mine", "mine/suite.yaml")]
)
def test_a_near_miss_for_a_suite_or_a_file(tmp_path, monkeypatch, typed, meant):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine").mkdir()
    for name in ("shop.csv", "mine/suite.yaml"):
        (tmp_path / name).touch()
    with pytest.raises(harness.InputError, match=f"Did you mean '{meant}'"):
        harness.run(typed)


PIECES = [
    "use",
    "with",
    "tune",
    "sweep",
    "only",
    "name",
    "als",
    "factors",
    "metrics",
    "low",
    "&a ",
    "*a",
    "<<",
    "1",
]


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(
    st.lists(
        st.sampled_from([*PIECES, ": ", "- ", "\n", "\n  ", "[", "]", "{", "}", ", ", "~", "?"]), max_size=14
    )
)
def test_any_text_is_a_suite_or_a_message_with_its_file(tmp_path_factory, pieces):
    path = tmp_path_factory.getbasetemp() / "any.yaml"
    path.write_text(HEAD + "- use: als\n  " + "".join(pieces))
    try:
        assert load_suite(path).algorithms
    except harness.InputError as error:
        assert all(line.startswith(str(path)) for line in str(error).splitlines())
