"""Three built-in algorithms, each with a fault that plants.json, beside this file, can switch on."""

import json
import time
from pathlib import Path

import numpy as np

import harness
from harness_plugins.als.explicit import ALS
from harness_plugins.svd.sgd import BiasedSVD
from harness_plugins.svdpp.plain import SVDpp

PLANTS = json.loads(Path(__file__).with_name("plants.json").read_text("utf-8"))


class Slowed(BiasedSVD):
    """After each epoch, burns a share of the processor time that the epoch took."""

    def epochs(self, train, runtime):
        started = time.thread_time()
        for model in super().epochs(train, runtime):
            until = time.thread_time() + PLANTS["slowdown"] * (time.thread_time() - started)
            while time.thread_time() < until:
                pass
            yield model
            started = time.thread_time()


class Wrapped(harness.Model):
    def __init__(self, model, offset=0.0, ballast=None):
        self.model, self.offset, self.ballast = model, offset, ballast

    def predict(self, queries):
        return self.model.predict(queries) + self.offset


class Blunted(ALS):
    """Predicts too high by a constant."""

    offset: float = PLANTS["offset"]

    def epochs(self, train, runtime):
        for model in super().epochs(train, runtime):
            yield Wrapped(model, self.offset)


class Bloated(SVDpp):
    """Holds on to some megabytes from the start of training to the end of scoring."""

    def epochs(self, train, runtime):
        ballast = np.ones(int(PLANTS["ballast_mb"] * 2**20), np.uint8)
        for model in super().epochs(train, runtime):
            yield Wrapped(model, ballast=ballast)


@harness.hookimpl
def harness_algorithms():
    return {"slowed": Slowed, "blunted": Blunted, "bloated": Bloated}
