"""Models whose answers the test chooses, and short ways to run them through the evaluation."""

import numpy as np

import harness
from harness.evaluation.metrics import harness_metrics
from harness.evaluation.procedure import evaluate
from harness.evaluation.settings import Procedure


class Answering(harness.Model):
    def __init__(self, answer, loss=None):
        self.answer, self.loss = answer, loss

    def predict(self, queries):
        return self.answer(queries)


def constant(value, loss=None):
    return Answering(lambda queries: np.full(len(queries), value), loss)


def table(scores):
    """A model that looks up users × items."""
    return Answering(lambda queries: np.asarray(scores, float)[queries.users, queries.items])


class Products(harness.Model):
    thread_safe = True

    def __init__(self, users, items):
        self.users, self.items = users, items

    def predict(self, queries):
        return np.einsum("nk,nk->n", self.users[queries.users], self.items[queries.items])

    def vectors(self, queries):
        return harness.Vectors(self.users[queries.users], self.items)


def yielding(*models, gives="rating"):
    class Scripted(harness.IterativeAlgorithm):
        output = gives

        def epochs(self, train, runtime):
            yield from models

    return Scripted(n_epochs=max(1, len(models)))


def metrics_named(*names):
    metrics = {}
    for name in names:
        use, _, k = name.partition("@")
        metrics[name] = harness_metrics()[use](**{"k": int(k)} if k else {})
    return metrics


def measured(algorithm, train, test, metrics=("rmse",), threads=1, on_epoch=lambda epoch: None, **procedure):
    metrics = metrics if isinstance(metrics, dict) else metrics_named(*metrics)
    runtime = harness.Runtime(0, threads)
    return evaluate(algorithm, Procedure(**procedure), metrics, train, test, runtime, on_epoch)


def scores_of(model, train, test, *metrics, gives="rating", **ranking):
    return measured(yielding(model, gives=gives), train, test, metrics, ranking=ranking).metrics
