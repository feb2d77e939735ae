from dataclasses import replace

import numpy as np
import pytest

import harness
from harness_plugins.features import Design
from harness_plugins.peers.myfm import MyFM
from samples import held_out, planted, rmse, trained

pytest.importorskip("myfm", exc_type=ImportError)


def test_relation_blocks_hold_the_features_of_the_plain_matrix(capfd):
    train, test = held_out(planted(1500, 50, 40))
    algorithm = MyFM(factors=3, epochs=10)
    model = trained(algorithm, train)
    design = Design.of(train, algorithm.blocks(train), harness.Runtime())
    own, relations = model.inputs.matrices(test.queries)
    parts = [own, *(block.data[block.original_to_block] for block in relations)]
    plain = design.matrix(test.queries)

    assert len(relations) == 2
    assert sum(part.shape[1] for part in parts) == plain.shape[1] == len(model.inputs.groups)
    np.testing.assert_allclose(sum(part.sum(axis=1) for part in parts), plain.sum(axis=1), rtol=1e-5)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("likelihood", ["gaussian", "ordinal"])
def test_learns_planted_stars(likelihood):
    rows = planted()
    train, test = held_out(replace(rows, values=rows.values.round().clip(1, 5)))
    model = trained(MyFM(factors=4, epochs=50, likelihood=likelihood, features=["user", "item"]), train)
    assert rmse(model, train, test) < 0.5


def test_labels_get_probabilities():
    rows = planted()
    labels = replace(rows, values=rows.values > 3.5, catalog=replace(rows.catalog, feedback="labels"))
    train, test = held_out(labels)
    chances = trained(MyFM(factors=4, epochs=50, features=["user", "item"]), train).predict(test.queries)
    assert MyFM().output_for(train) == "probability"
    assert 0 <= chances.min() < chances.max() <= 1
    assert len(np.unique(chances)) > 100
    assert ((chances > 0.5) == test.values).mean() > 0.75
