import pytest
from pydantic import ValidationError

from harness.suite.thresholds import Thresholds


@pytest.mark.parametrize(
    ("typed", "share"), [("10%", 0.1), (" 7.5 % ", 0.075), (0.1, 0.1), ("200%", 2), (0, 0)]
)
def test_a_share_may_be_typed_either_way_and_survives_saving(typed, share):
    saved = Thresholds(time=typed).model_dump(mode="json")
    assert Thresholds.model_validate(saved).time_share == pytest.approx(share)


@pytest.mark.parametrize("typed", [10, -0.1, "-5%", "5 s", True, float("nan"), None])
def test_an_ambiguous_or_senseless_share_is_refused(typed):
    with pytest.raises(ValidationError, match="give a percentage such as 10%"):
        Thresholds(memory=typed)


@pytest.mark.parametrize(
    ("metric", "base", "margin"),
    [("rmse", 4, 0.01), ("mae", 4, 0.08), ("auc", 4, 0.001), ("auc", 0.02, 0.0001)],
)
def test_a_metric_has_an_amount_a_share_or_the_default(metric, base, margin):
    thresholds = Thresholds(metrics={"rmse": "1e-2", "mae": "2%"})
    assert thresholds.metric_margin(metric, base) == pytest.approx(margin)


def test_an_override_needs_all_its_labels_and_later_ones_win():
    cases = [{"algorithm": "knn", "time": "20%"}, {"algorithm": "knn", "dataset": "shop", "time": "0%"}]
    thresholds = Thresholds(cases=cases)
    places = [("knn", "films"), ("knn", "shop"), ("als", "shop")]
    assert [thresholds.for_case(*place, "kfold").time_share for place in places] == [0.2, 0, 0.05]
