"""Two data sets that need no download, for the suites `context` and `classification`."""

import numpy as np

import harness


class Outings(harness.Dataset):
    """Made-up ratings of places to visit. Some places suit rain or children, and others do not."""

    synthetic = True

    def load(self, runtime: harness.Runtime) -> harness.Data:
        import pandas as pd

        rng, rows, n_users, n_places = runtime.rng(), 30_000, 400, 120
        users, places = rng.integers(n_users, size=rows), rng.integers(n_places, size=rows)
        weather, company = rng.integers(3, size=(2, rows))
        tastes, traits = rng.normal(0, 0.6, (n_users, 3)), rng.normal(0, 0.6, (n_places, 3))
        suits_weather, suits_company = rng.normal(0, 0.4, (2, n_places, 3))
        liking = (tastes[users] * traits[places]).sum(axis=1) + rng.normal(3.4, 0.5, rows)
        liking += suits_weather[places, weather] + suits_company[places, company]
        table = {
            "user": users,
            "item": places,
            "rating": liking.round().clip(1, 5),
            "weather": np.array(["sun", "cloud", "rain"])[weather],
            "company": np.array(["alone", "friends", "children"])[company],
        }
        return harness.Data(harness.load(pd.DataFrame(table), context=["weather", "company"]))


class BreastCancer(harness.Dataset):
    """Breast Cancer Wisconsin (Wolberg, Street and Mangasarian 1995), as scikit-learn ships it."""

    requires = ("sklearn.datasets",)
    install = "scikit-learn"

    def load(self, runtime: harness.Runtime) -> harness.Data:
        from sklearn.datasets import load_breast_cancer

        return harness.Data(harness.load(load_breast_cancer(as_frame=True).frame, layout="features"))


@harness.hookimpl
def harness_datasets() -> dict[str, type[harness.Dataset]]:
    return {"breast_cancer": BreastCancer, "outings": Outings}
