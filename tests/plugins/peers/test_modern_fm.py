from dataclasses import replace

import pytest
from sklearn.metrics import roc_auc_score

import harness
from harness_plugins.fm import FactorizationMachine
from harness_plugins.peers.modern_fm import ModernFM
from samples import held_out, planted, real_data, rmse, trained

pytest.importorskip("modern_fm")


def test_fm_is_as_accurate_at_equal_settings():
    train, test = held_out(harness.load(real_data("ml-100k/u.data")))
    settings = {
        "features": ["user", "item"],
        "factors": 16,
        "epochs": 20,
        "learning_rate": 0.01,
        "regularization": 0.05,
        "init_std": 0.1,
    }
    theirs = rmse(trained(ModernFM(**settings), train), train, test)
    ours = rmse(trained(FactorizationMachine(standardize=False, **settings), train), train, test)
    assert ours - 0.002 <= theirs < 0.94


def test_labels_get_the_classifier():
    rows = planted()
    train, test = held_out(
        replace(rows, values=rows.values > 3.5, catalog=replace(rows.catalog, feedback="labels"))
    )
    chances = trained(ModernFM(learning_rate=0.05, regularization=0.01), train).predict(test.queries)
    assert ModernFM().output_for(train) == "probability"
    assert 0 < chances.min() < chances.max() < 1
    assert roc_auc_score(test.values, chances) > 0.75
