import gc
import io
import json
import weakref
import zipfile

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import harness
from commands import TEST_PLUGINS, harness_command, small_suite, wait_until
from execution.fake_package import install_fake_package
from samples import planted

BUILT_INS = [
    "baseline",
    "popular",
    "knn",
    "funk_svd",
    "biased_svd",
    "svdpp",
    "timesvdpp",
    "als",
    "ials",
    "fm",
    "bayesian_fm",
]


@pytest.fixture(scope="module")
def frame():
    rows = planted()
    columns = {"user": rows.users + 1000, "item": [f"film {n}" for n in rows.items], "rating": rows.values}
    return pd.DataFrame(columns | {"timestamp": rows.times // harness.SECOND})


@pytest.fixture(scope="module")
def als(frame):
    return harness.fit("als", frame, factors=5)


def test_a_file_and_a_frame_with_integer_ids_predict_alike(frame, als, tmp_path):
    frame.to_csv(tmp_path / "r.csv", index=False)
    from_file = harness.fit("als", harness.load(tmp_path / "r.csv"), factors=5)
    assert (
        from_file.predict("1001", "film 2")
        == als.predict(1001, "film 2")
        == als.predict([1001.0], ["film 2"])
    )
    assert np.abs(als.predict(frame.user, frame["item"]) - frame.rating).mean() < 0.35


def test_unknown_ids_get_the_mean(frame, als):
    assert als.predict("nobody", "nothing") == pytest.approx([frame.rating.mean()], abs=0.02)
    assert als.predict([], []).shape == (0,)


def test_recommend_is_the_sorted_predictions_without_seen_items(frame, als):
    lists = als.recommend([1003, "nobody"], n=5)
    assert list(lists) == ["user", "rank", "item", "score"]
    for user in (1003, "nobody"):
        unseen = pd.Index(als.items).difference(frame["item"][frame.user == user])
        best = pd.Series(als.predict(user, unseen), unseen).nlargest(5)
        found = lists[lists.user == user]
        assert (list(found["item"]), list(found["rank"])) == (list(best.index), [1, 2, 3, 4, 5])
        np.testing.assert_allclose(found.score, best)
    assert sorted(als.recommend(1003, n=10_000, exclude_seen=False)["item"]) == sorted(als.items)
    assert len(als.recommend()) == 150 * 10


def test_matrices_are_filled_in():
    whole = np.add.outer(np.linspace(1, 3, 30), np.linspace(0, 2, 20))
    holes = np.random.default_rng(0).random(whole.shape) < 0.3
    filled = harness.fit("baseline", np.where(holes, np.nan, whole)).complete().to_numpy()
    np.testing.assert_allclose(filled[~holes], whole[~holes], rtol=1e-6)
    np.testing.assert_allclose(filled[holes], whole[holes], atol=0.35)
    np.testing.assert_allclose(
        harness.fit("baseline", sparse.csr_array(whole * ~holes)).complete(), filled, rtol=1e-5
    )


def test_factors_are_read_by_id(frame):
    funk = harness.fit("funk_svd", frame, factors=7)
    assert (funk.user_factors.shape, funk.item_factors.shape) == ((150, 7), (100, 7))
    product = funk.user_factors.loc["1004"] @ funk.item_factors.loc["film 9"]
    assert funk.predict(1004, "film 9") == pytest.approx([product], rel=1e-5)


@pytest.mark.parametrize("name", [name for name in BUILT_INS if name not in ("popular", "ials")])
def test_new_users_are_folded_in(frame, name):
    old, new = frame[frame.user < 1130], frame[frame.user >= 1130]
    told, asked = new.iloc[: len(new) * 3 // 4], new.iloc[len(new) * 3 // 4 :]
    model = harness.fit(name, old)
    folded = model.fold_in(told)
    before, after = (
        np.abs(each.predict(asked.user, asked["item"]) - asked.rating).mean() for each in (model, folded)
    )
    assert after < (0.97 if name == "baseline" else 0.8) * before
    assert not set(folded.recommend(1130, n=100)["item"]) & set(told["item"][told.user == 1130])


def test_times_and_context_reach_the_model():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"user": rng.integers(0, 40, 3000), "item": rng.integers(0, 400, 3000)})
    rows["when"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 700, 3000), "D")
    rows["mood"] = rng.choice(["good", "bad"], 3000)
    rows["rating"] = 2 + (rows.mood == "good") + (rows.when.dt.year > 2020) + rng.normal(0, 0.1, 3000)
    ratings = harness.load(rows, columns={"time": "when"}, context=["mood"])
    good, bad = harness.fit("fm", ratings).predict(1, 1, context={"mood": ["good", "bad"]})
    assert good - bad > 0.7
    early, late = harness.fit("timesvdpp", ratings).predict(1, 1, times=["2020-02-01", "2021-11-01"])
    assert late - early > 0.5


@pytest.mark.parametrize("name", BUILT_INS)
def test_a_saved_model_predicts_the_same(frame, name, tmp_path):
    model = harness.fit(name, frame)
    model.save(tmp_path / "m")
    loaded = harness.load_model(tmp_path / "m")
    users, items = [*frame.user[:200], "nobody"], ["nothing", *frame["item"][:200]]
    assert (loaded.predict(users, items) == model.predict(users, items)).all()
    pd.testing.assert_frame_equal(loaded.recommend(), model.recommend())


def rewritten(path, member, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, change(content) if name == member else content)


def test_a_damaged_or_foreign_file_is_explained(als, tmp_path):
    path = tmp_path / "m"
    als.save(path)
    whole = path.read_bytes()
    middle = len(whole) // 2
    for content, message in (
        (whole[:-100], "cut short"),
        (b"user,item\n", "not a model"),
        (whole[:middle] + bytes(200) + whole[middle + 200 :], "damaged"),
    ):
        path.write_bytes(content)
        with pytest.raises(harness.InputError, match=message):
            harness.load_model(path)
    path.write_bytes(whole)
    rewritten(path, "header.json", lambda header: json.dumps(json.loads(header) | {"version": 99}))
    with pytest.raises(harness.InputError, match="version 99"):
        harness.load_model(path)


@pytest.mark.parametrize("name", BUILT_INS)
def test_no_array_of_the_wrong_shape_or_range_crashes_a_kernel(frame, name, tmp_path):
    path = tmp_path / "m"
    harness.fit(name, frame[:1000], **({} if name in ("popular", "knn") else {"epochs": 3})).save(path)
    whole, refused = path.read_bytes(), 0

    def spoil(content, how):
        array, spoilt = np.load(io.BytesIO(content)), io.BytesIO()
        np.save(spoilt, how(array))
        return spoilt.getvalue()

    for member in [name for name in zipfile.ZipFile(path).namelist() if name.endswith(".npy")]:
        for how in (
            lambda array: array[:1],
            lambda array: array + 10**8 if array.dtype.kind == "i" else array[..., :1],
        ):
            path.write_bytes(whole)
            rewritten(path, member, lambda content, how=how: spoil(content, how))
            try:
                harness.load_model(path).recommend(n=3)
            except (ValueError, IndexError, harness.ModelError):
                refused += 1
    assert refused


def test_a_model_whose_plugin_has_changed_is_refused_on_loading(frame, tmp_path, monkeypatch):
    model = harness.fit("popular", frame)
    model.save(tmp_path / "m")
    monkeypatch.setattr(type(model.model), "predict", lambda self, queries: self.renamed[queries.items])
    with pytest.raises(harness.InputError, match=r"code of 'popular' has changed.*renamed"):
        harness.load_model(tmp_path / "m")


def test_a_model_with_too_few_items_is_refused_on_loading(frame, tmp_path):
    model = harness.fit("popular", frame)
    model.model.scores = model.model.scores[:-1]
    model.save(tmp_path / "m")
    with pytest.raises(harness.InputError, match="damaged"):
        harness.load_model(tmp_path / "m")


def test_loaded_rows_are_freed_without_a_collection(frame):
    gc.disable()
    try:
        values = weakref.ref(harness.load(frame).values)
        # A helper thread may hold them until it next wakes.
        wait_until(lambda: values() is None)
    finally:
        gc.enable()


def test_save_never_replaces_another_kind_of_file(als, tmp_path):
    (tmp_path / "ratings.csv").write_text("precious")
    with pytest.raises(harness.InputError, match="left alone"):
        als.save(tmp_path / "ratings.csv")
    with pytest.raises(harness.InputError, match=r"ratings\.csv is a file"):
        als.save(tmp_path / "ratings.csv" / "model")


def test_bad_arguments_are_explained(frame, als):
    with pytest.raises(harness.InputError, match="Did you mean 'factors'"):
        harness.fit("als", frame, factor=3)
    with pytest.raises(harness.InputError, match="Did you mean 'separator'"):
        harness.load(frame, seperator=";")
    with pytest.raises(harness.InputError, match="needs times"):
        harness.fit("timesvdpp", frame[["user", "item", "rating"]])
    with pytest.raises(harness.InputError, match="differ in length"):
        als.predict([1, 2], [1, 2, 3])
    with pytest.raises(harness.ModelError, match="diverged"):
        harness.fit("biased_svd", frame, learning_rate=10)


def test_a_suite_runs_on_a_frame(frame):
    table = harness.run(small_suite(), frame).to_frame()
    assert list(table.algorithm) == ["baseline", "biased_svd"] * 2
    assert (table.train_rows + table.test_rows == len(frame)).all()


def test_from_a_file_to_recommendations_in_three_commands(frame, tmp_path):
    frame[:1500].replace({"item": {"film 1": "=1+1"}, "user": {1001: "007"}}).to_csv(
        tmp_path / "r.csv", index=False
    )
    ran = harness_command("run", "r.csv", cwd=tmp_path)
    assert ran.returncode == 0, ran.stderr
    assert "timesvdpp" in ran.stdout
    assert harness_command("fit", "reports/r", cwd=tmp_path).returncode == 0
    table = pd.read_csv(tmp_path / "reports/r/results.csv").groupby("algorithm").rmse.mean()
    assert harness.load_model(tmp_path / "model.harness").algorithm == table.idxmin()
    listed = harness_command(
        "recommend", "model.harness", "-u", "007", "-n", 500, "--keep-seen", cwd=tmp_path
    ).stdout
    assert listed.startswith("user,rank,item,score\n007,1,")
    assert ",'=1+1," in listed
    assert harness_command("recommend", "model.harness", "--out", "r.csv", cwd=tmp_path).returncode == 2

    again = harness.run(tmp_path / "reports/r/suite.yaml")
    assert all(trial.cached for trial in again.trials)


def test_clicks_get_ranking_models(frame):
    results = harness.run(frame[["user", "item"]][:1000])
    assert {trial.algorithm for trial in results.trials} == {"popular", "ials", "fm"}
    assert (results.metrics[0].name, results.failures) == ("ndcg@10", [])


def test_a_model_from_a_plugin_file_needs_that_file(tmp_path):
    (tmp_path / "s.yaml").write_text(json.dumps(small_suite()))
    assert harness_command("fit", "s.yaml", "--algorithm", "unruly", cwd=tmp_path).returncode == 0
    without = harness_command("recommend", "model.harness", cwd=tmp_path)
    assert (without.returncode, "Install the plugin that has 'unruly'" in without.stderr) == (2, True)
    assert (
        harness_command("recommend", "model.harness", "--plugin", TEST_PLUGINS, cwd=tmp_path).returncode == 0
    )


def test_arguments_in_other_forms(frame, als):
    expected = als.predict([1001, 1002], "film 3")
    for users in (
        np.array([[1001], [1002]]),
        [[1001], [1002]],
        pd.DataFrame({"u": [1001, 1002]}),
        iter([1001, 1002]),
    ):
        assert (als.predict(users, "film 3") == expected).all()
    assert len(als.recommend({1001, 1002}, n=2.0)) == 4
    suite = small_suite(algorithms=("baseline", {"use": "als", "sweep": {"factors": np.arange(2, 4)}}))
    assert [trial.swept for trial in harness.run(suite).trials[:3]] == [{}, {"factors": 2}, {"factors": 3}]
    for call, message in (
        (lambda: als.predict(np.ones((2, 2)), 1), "one column"),
        (lambda: als.recommend(1001, n=0), "whole number"),
        (lambda: als.fold_in(frame, colums="x"), "Did you mean 'columns'"),
        (lambda: als.fold_in(harness.load(frame[["user", "item"]])), "these are implicit"),
        (lambda: harness.load(harness.load(frame), scale=(0, 9)), "read already"),
        (lambda: harness.run(frame, threads=10**9), "at most 1,024"),
        (lambda: harness.run(frame, frame), "is no suite"),
        (lambda: harness.load(frame, test="other.csv"), "would be trained on"),
    ):
        with pytest.raises(harness.InputError, match=message):
            call()


def test_loaded_ratings_keep_their_log_for_a_split_by_time():
    rng = np.random.default_rng(0)
    clicks = pd.DataFrame(rng.integers(0, 30, (2000, 2)), columns=["user", "item"])
    clicks["timestamp"] = 10**9 + np.arange(2000)
    suite = small_suite(algorithms=["popular"], splits=["cutoff"])
    [direct], [loaded] = (harness.run(suite, data).trials for data in (clicks, harness.load(clicks)))
    assert loaded.train_rows == direct.train_rows == len(clicks[:1600].drop_duplicates(["user", "item"]))


def test_recommend_replaces_only_an_earlier_list(als, tmp_path):
    als.save(tmp_path / "m")
    for content, status in (("\nnotes\n", 2), ("user,rank,item,score\n", 0)):
        (tmp_path / "out").write_text(content)
        assert harness_command("recommend", "m", "--out", "out", cwd=tmp_path).returncode == status
        assert ((tmp_path / "out").read_text() == content) == bool(status)


@pytest.mark.parametrize("known", [["1", "2", "a b", "True"], ["1.0", "2.0", "3.0"], ["é", "1", "1.5", "K"]])
def test_an_id_means_the_same_alone_and_in_a_long_column(known):
    model = harness.fit("baseline", pd.DataFrame({"user": known, "item": "x", "rating": range(len(known))}))
    assert len(set(model.predict(known, "x"))) == len(known)
    for user in (1, 1.0, "1", "1.0", " 1", np.int8(2), 7, 1.5, "a b", "e\u0301", "\u212a", "", True):
        assert model.predict(user, "x") == model.predict([user] * 2000, "x")[0], user


@pytest.mark.parametrize("name", ["als", "timesvdpp", "knn"])
def test_users_get_the_same_lists_one_by_one_as_all_at_once(frame, name):
    model = harness.fit(name, frame)
    for exclude_seen in (True, False):
        alone = [model.recommend(user, exclude_seen=exclude_seen) for user in model.users[:20]]
        together = model.recommend(exclude_seen=exclude_seen)[:200]
        pd.testing.assert_frame_equal(pd.concat(alone, ignore_index=True), together)


def test_a_plugin_that_is_installed_later_is_found(frame, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(harness.InputError, match="unknown algorithm"):
        harness.fit("only_here", frame)
    install_fake_package(tmp_path, "1.0")
    assert harness.fit("only_here", frame).algorithm == "only_here"
