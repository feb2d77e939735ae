import numpy as np
import pandas as pd
import pytest

import harness
from files import feature_rows, written
from harness.data.reading import ReadOptions, context_of, read

IN_CONTEXT = "user,item,rating,mood,with,degrees\na,x,5,glad,Bo|Cy|Bo,21.5\na,x,2,sad,,\nb,x,3,glad,Cy,-4\n"


def test_with_context_the_rows_are_distinct(load):
    data = load(IN_CONTEXT, context="mood,with,degrees")
    assert data.duplicates == 0
    assert data.ratings.features.group_names == ("mood", "with", "degrees")
    assert feature_rows(data.ratings.features) == [
        {"mood=glad": 1, "with=Bo": 1, "with=Cy": 1, "degrees": 21.5},
        {"mood=sad": 1},
        {"mood=glad": 1, "with=Cy": 1, "degrees": -4},
    ]


def test_repeats_within_one_context_merge_on_request(load):
    text = IN_CONTEXT + "a,x,4,glad,,\n"
    assert load(text, context="mood").ratings.values.tolist() == [5, 2, 3, 4]
    assert load(text, context="mood", duplicates="latest").ratings.values.tolist() == [2, 3, 4]


def test_new_context_takes_the_training_numbering(load):
    like = load(IN_CONTEXT, context="mood,with,degrees").ratings.features
    columns = {"degrees": [3, None], "Mood": ["sad", "bored"], "with": [["Cy", "Di"], ["Bo"]]}
    for table in (columns, pd.DataFrame(columns)):
        assert feature_rows(context_of(table, like)) == [
            {"degrees": 3, "mood=sad": 1, "with=Cy": 1},
            {"with=Bo": 1},
        ]
    with pytest.raises(harness.InputError, match="Did you mean 'mood'"):
        context_of({"mod": ["sad"]}, like)


def rated_twice():
    rng = np.random.default_rng(0)
    pairs = pd.DataFrame([(u, i) for u in range(20) for i in range(5)], columns=["user", "item"])
    frame = pd.concat([pairs.assign(place="home"), pairs.assign(place="cinema")], ignore_index=True)
    return frame.assign(rating=rng.integers(1, 6, len(frame)))


def test_only_circumstances_become_context_unasked():
    frame = rated_twice()
    frame = frame.assign(
        title=frame["item"].map("Film {}".format),
        review=frame.index.map("Review {}".format),
        row=frame.index,
        verdict=np.where(frame["rating"] > 3, "good", "bad"),
    )
    data = read(frame)
    assert (len(data.ratings), data.ratings.features.group_names) == (200, ("place",))
    for other in (read(frame.drop(columns="place")), read(frame, ReadOptions(context=[]))):
        assert (len(other.ratings), other.ratings.features) == (100, None)


def test_a_column_does_not_excuse_copies_or_a_few_changes_of_mind():
    frame = rated_twice()
    copied = frame.assign(rating=np.tile(frame["rating"][:100], 2))
    for rows in (copied, frame[:105], frame.assign(time=frame.index)):
        assert len(read(rows).ratings) == 100


def test_attribute_tables(load, tmp_path):
    users = written(tmp_path, "users.txt", "b|31|4|02134\nz|50|2|10001\na||7|94043\n")
    items = written(tmp_path, "items.csv", 'title,movieId,genres\n"Up, Again",2,Comedy|Drama\n')
    data = load(
        "a,1,3\nb,2,4\n",
        user_attributes={"path": users, "columns": "user,age,job,zip", "categories": "job"},
        item_attributes=items,
    )
    catalog = data.ratings.catalog
    assert feature_rows(catalog.user_features) == [
        {"job=7": 1, "zip=94043": 1},
        {"age": 31, "job=4": 1, "zip=02134": 1},
    ]
    assert feature_rows(catalog.item_features) == [{}, {"genres=Comedy": 1, "genres=Drama": 1}]


def test_attribute_tables_without_numbers_and_with_typed_headers(load, tmp_path):
    items = written(tmp_path, "a.item", "item_id:token\tclass:token_seq\tyear:token\n1\tWar Drama\t1995\n")
    users = written(tmp_path, "users.csv", "id,gender\na,F\n")
    catalog = load("a,1,3\n", item_attributes=items, user_attributes=users).ratings.catalog
    assert (len(catalog.item_features.names), list(catalog.user_features.names)) == (3, ["gender=F"])


def test_a_table_that_describes_nobody_is_refused(load, tmp_path):
    with pytest.raises(harness.InputError, match=r"items\.csv describes none.*'001'"):
        load("a,1,3\n", item_attributes=written(tmp_path, "items.csv", "item,genre\n001,Drama\n"))


def test_libfm_agrees_with_scikit_learn(tmp_path):
    datasets = pytest.importorskip("sklearn.datasets")
    rng = np.random.default_rng(0)
    matrix = (rng.normal(size=(40, 12)) * (rng.random((40, 12)) < 0.2)).astype(np.float32)
    labels = rng.choice([-1, 1], 40)
    paths = [str(tmp_path / name) for name in ("train.txt", "test.txt")]
    for path, part in zip(paths, (slice(30), slice(30, None)), strict=True):
        datasets.dump_svmlight_file(
            matrix[part], labels[part], path, comment="Made up", query_id=labels[part] + 1
        )
    data = read(paths[0], ReadOptions(test=paths[1]))
    rows = data.ratings
    assert np.array_equal(rows.features.to_scipy().toarray(), matrix[:, list(map(int, rows.features.names))])
    assert np.array_equal(rows.values, labels > 0)
    assert (rows.catalog.feedback, rows.catalog.has_ids, data.given[0].test.sum()) == ("labels", False, 10)


def test_one_hot_fields_become_groups(load):
    features = load("4 0:1 7:1\n2.5 1:1 99999999999:1\n3 0:1 7:1\n").ratings.features
    assert (list(features.names), features.groups.tolist()) == (["0", "1", "7", "99999999999"], [0, 0, 1, 1])


@pytest.mark.parametrize("line", ["1 2", "1 a:1", "1 2:x", "x 2:1", "1 2:nan", "1 -2:1"])
def test_a_bad_libfm_line(load, line):
    with pytest.raises(harness.InputError, match=r"ratings\.csv, line 3"):
        load(f"1 1:1\n\n{line}\n")


def test_a_table_of_features(load):
    data = load("id,size,colour,label\n1,2.5,red,1\n2,0,blue,0\n3,1,red,\n")
    assert feature_rows(data.ratings.features) == [{"size": 2.5, "colour=red": 1}, {"colour=blue": 1}]
    assert (data.ratings.catalog.feedback, data.ratings.catalog.has_ids, data.skipped) == ("labels", False, 1)
    classes = load("size,diagnosis\n2,M\n3,B\n", layout="features", columns="rating=diagnosis")
    assert classes.ratings.values.tolist() == [1, 0]


def test_the_breast_cancer_table():
    frame = pytest.importorskip("sklearn.datasets").load_breast_cancer(as_frame=True).frame
    rows = read(frame).ratings
    assert np.array_equal(
        rows.features.to_scipy().toarray(), frame.drop(columns="target").to_numpy(np.float32)
    )
    assert np.array_equal(rows.values, frame["target"])


def test_a_word_among_numbers_is_reported(load):
    text = "a,b,c,label\n" + "".join(f"{n},1,1,{n % 2}\n" for n in range(30)) + "ten,1,1,1\n"
    with pytest.raises(harness.InputError, match="row 31 of the data: 'ten' in column 'a'"):
        load(text)


def test_libfm_rows_without_a_label_are_skipped(load, tmp_path):
    test = written(tmp_path, "test.libfm", "2 3:1\n")
    data = load("99 1:1\n3 2:1\n4 1:1\n", "a.libfm", missing="99", test=test)
    assert (data.ratings.values.tolist(), data.skipped) == ([3, 4, 2], 1)
    assert feature_rows(data.ratings.features) == [{"2": 1}, {"1": 1}, {"3": 1}]
    assert data.given[0].test.tolist() == [False, False, True]


def test_a_table_of_features_is_not_implicit_feedback(load):
    with pytest.raises(harness.InputError, match="needs users and items"):
        load("0 1:1\n3 2:1\n", "a.libfm", feedback="implicit")
