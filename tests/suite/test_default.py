import pandas as pd
import pytest

from harness.data.reading import ReadOptions
from harness.suite.default import default_suite
from harness.suite.load import load_suite, with_default_metrics

IDS = {"user": list("aabbcc"), "item": list("xyxzyz")}
STARS, LABELS = [1, 2, 3, 4, 5, 3], [0, 1, 0, 1, 1, 0]
MACHINES = ["fm", "bayesian_fm"]


@pytest.mark.parametrize(
    ("columns", "algorithms", "first_metric"),
    [
        (
            IDS | {"rating": STARS},
            ["baseline", "funk_svd", "biased_svd", "svdpp", "als", "knn", *MACHINES],
            "rmse",
        ),
        (IDS, ["popular", "ials", "fm"], "ndcg@10"),
        (IDS | {"rating": LABELS}, MACHINES, "log_loss"),
        (
            {"height": [1.5, 2.5] * 3, "width": LABELS, "depth": LABELS[::-1], "target": STARS},
            MACHINES,
            "rmse",
        ),
    ],
)
def test_the_comparison_suits_the_data_and_its_text_can_be_extended(
    tmp_path, columns, algorithms, first_metric
):
    path = tmp_path / "no, #1 café.csv"
    pd.DataFrame(columns).to_csv(path, index=False)
    suite, text = default_suite(path, ReadOptions())
    assert [each.label for each in suite.algorithms] == algorithms
    metrics = [each.label for each in suite.metrics]
    assert metrics[0] == first_metric

    # Another data set, indented like the other lists, and the metrics left to their default.
    edited = text.replace("datasets:\n", "datasets:\n  - netflix_like\n").rpartition("metrics:")[0]
    (tmp_path / "suite.yaml").write_text(edited, "utf-8")
    again = load_suite(tmp_path / "suite.yaml")
    assert again.datasets[1].plugin.path == path
    feedback = suite.datasets[0].loaded.ratings.catalog.feedback
    assert [each.label for each in with_default_metrics(again, [feedback]).metrics] == metrics
