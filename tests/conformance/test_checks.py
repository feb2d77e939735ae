import numpy as np
import pytest

import harness
from commands import TEST_PLUGINS, harness_command
from harness.conformance import parametrize_with_checks
from harness.conformance.checks import (
    CHECKS,
    Check,
    Failed,
    NotApplicable,
    beats_a_constant,
    same_seed_same_result,
)
from harness.plugin.registry import Registry

REQUIRED = {"surprise": {"algorithm": "SlopeOne"}, "sklearn": {"algorithm": "Ridge"}}


@parametrize_with_checks(
    *(
        each.cls(**REQUIRED.get(each.name, {}))
        for each in Registry().all(harness.Algorithm)
        if each.origin.package == "recsys-harness" and not each.missing_requirement()
    )
)
def test_built_ins_keep_the_contract(algorithm, check):
    check(algorithm)


class ItemMeans(harness.Model):
    def __init__(self, means, fault):
        self.means, self.fault = means, fault

    def predict(self, queries):
        predictions = self.means[queries.items]
        if self.fault == "finite_predictions":
            return predictions.squeeze()
        if self.fault == "any_order_and_batching":
            return predictions - predictions.mean() + 3.5
        return predictions

    def vectors(self, queries):
        sign = -1 if self.fault == "fast_ranking_agrees" else 1
        return harness.Vectors(np.full((len(queries), 1), sign), self.means[:, None])

    def state(self):
        return super().state() | ({"means": self.means.round(1)} if self.fault == "survives_saving" else {})


class Faulty(harness.Algorithm):
    fault: str = ""

    def epochs(self, train, runtime):
        values = train.values
        if self.fault == "trains":
            self.values = values
        if self.fault == "read_only_inputs":
            values -= 0
        means = (np.bincount(train.items, values, train.n_items) + train.mean) / (train.item_counts + 1)
        if self.fault == "unseen_users_and_items":
            means = means[: train.items.max() + 1]
        if self.fault == "same_seed_same_result":
            means += np.random.default_rng().normal(0, 1e-6)
        yield ItemMeans(
            np.full_like(means, train.mean) if self.fault == "beats_a_constant" else means, self.fault
        )


@pytest.mark.parametrize("check", CHECKS, ids=lambda check: check.test.__name__)
def test_each_check_catches_its_fault_and_says_what_to_change(check):
    check(Faulty())
    with pytest.raises(Failed) as failure:
        check(Faulty(fault=check.test.__name__))
    assert check.test.__doc__.splitlines()[0] in str(failure.value)


def test_an_algorithm_may_disclaim_its_seed():
    class Unseeded(Faulty):
        reproducible = False

    with pytest.raises(NotApplicable):
        Check(same_seed_same_result)(Unseeded(fault="same_seed_same_result"))


def test_a_fault_in_training_is_reported_once():
    for check in CHECKS[1:]:
        with pytest.raises(NotApplicable, match="does not train"):
            check(Faulty(fault="trains"))


def test_an_algorithm_must_train_more_than_once():
    fits = iter([ItemMeans(np.zeros(1), "")])

    class Once(harness.Algorithm):
        def epochs(self, train, runtime):
            yield from fits

    with pytest.raises(Failed, match="yielded no model"):
        CHECKS[0](Once())


def test_probabilities_are_judged_on_labels():
    class Chances(harness.Algorithm):
        output = "probability"

        def epochs(self, train, runtime):
            likes = np.bincount(train.items, train.values == 1, train.n_items)
            yield ItemMeans((likes + 1) / (train.item_counts + 2), "")

    Check(beats_a_constant)(Chances())


def test_the_command():
    assert harness_command("check", "als", "--set", "factors=4").returncode == 0
    constant = harness_command("check", "unruly", "--plugin", TEST_PLUGINS)
    assert constant.returncode == 1
    assert "FAILED   beats a constant" in constant.stdout
    assert "fails 1 of" in constant.stdout
