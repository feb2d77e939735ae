"""Everything around the kernels, beside its fastest peer or, where it has none, the limit of the hardware.

Needs the extras `peers`, `dask` and `optuna`. The data is synthetic. Prints a Markdown table, for the groups
and numbers of ratings that are named, or else for all:  python benchmarks/interfaces.py [GROUP|SIZE ...]
"""

import json
import os
import subprocess
import sys
import tempfile
from contextlib import chdir, redirect_stdout
from functools import partial
from pathlib import Path
from time import perf_counter

import cornac
import numpy as np
import pandas as pd
import surprise
from distributed import LocalCluster
from implicit.cpu.als import AlternatingLeastSquares
from implicit.evaluation import ranking_metrics_at_k
from scipy import sparse
from sklearn import metrics, model_selection
from surprise.model_selection import GridSearchCV, RandomizedSearchCV, cross_validate
from threadpoolctl import threadpool_limits

import harness
from harness.evaluation.folds import folds_of
from harness.evaluation.judge import Judge, measure
from harness.evaluation.metrics import AUC, MAE, MAP, NDCG, RMSE
from harness.evaluation.settings import Ranking
from harness.evaluation.splits import Holdout, KFold
from harness_plugins.als import ImplicitALS

#: Users and items, by the number of ratings: the shapes of MovieLens.
SHAPES = {50: (10, 20), 100_000: (943, 1682), 1_000_000: (6040, 3706), 10_000_000: (69_878, 10_677)}
RUNTIME = harness.Runtime(threads=2)
SGD = {"factors": 32, "epochs": 20, "learning_rate": 0.005, "regularization": 0.02}
SUITE = {"algorithms": [{"use": "biased_svd", "with": SGD}], "splits": "kfold", "reporters": ["csv"]}
GRID, RANGE = [0.01, 0.02, 0.05, 0.1], {"low": 0.01, "high": 0.1}
SURPRISE_SCRIPT = """import surprise as s
data = s.Dataset.load_from_file("ratings.csv", s.Reader(sep=",", skip_lines=1))
s.model_selection.cross_validate(s.SVD(32), data, verbose=True)"""


def frame_of(size):
    rng, (n_users, n_items) = np.random.default_rng(0), SHAPES[size]
    users, items = np.divmod(rng.choice(n_users * n_items, size, replace=False), n_items)
    return pd.DataFrame({"user": users, "item": items, "rating": rng.integers(1, 6, size).astype(float)})


def matrix_of(rows):
    return sparse.csr_matrix((rows.values, (rows.users, rows.items)), (rows.n_users, rows.n_items))


def for_surprise(frame):
    return surprise.Dataset.load_from_df(frame, surprise.Reader())


def run(frame, suite=SUITE, **options):
    results = harness.run(suite, frame, fresh=True, **options)
    assert not results.failures, results.failures
    return results.to_frame()


def splitting(frame):
    rows = harness.load(frame)
    data, columns = harness.Data(rows), (rows.users, rows.items, rows.values)

    def ours(split):
        return sum(len(test) for _, test in folds_of(split, data, RUNTIME))

    def five_folds():
        for sides in model_selection.KFold(shuffle=True).split(rows.users):
            _ = [column[side] for column in columns for side in sides]

    holdout = partial(model_selection.train_test_split, *columns, test_size=0.2)
    yield "Hold out a fifth", partial(ours, Holdout()), "scikit-learn", holdout
    yield "Cut five folds", partial(ours, KFold()), "scikit-learn", five_folds


def scoring(frame):
    rows = harness.load(frame)
    labels = harness.load(frame.assign(rating=frame.rating // 4), feedback="labels")
    scores = np.random.default_rng(0).uniform(1, 5, len(rows))

    def ours(rows, **chosen):
        return partial(measure, chosen, harness.Outcome(rows, rows, scores, scores, None, RUNTIME))

    def errors():
        metrics.root_mean_squared_error(rows.values, scores), metrics.mean_absolute_error(rows.values, scores)

    yield "RMSE and MAE", ours(rows, rmse=RMSE(), mae=MAE()), "scikit-learn", errors
    auc = partial(metrics.roc_auc_score, labels.values, scores)
    yield "AUC", ours(labels, auc=AUC()), "scikit-learn", auc


def models(frame):
    def fit_peer():
        peer = AlternatingLeastSquares(64, iterations=2, num_threads=RUNTIME.threads)
        seen = sparse.csr_matrix((frame.rating, (frame.user.factorize()[0], frame["item"].factorize()[0])))
        peer.fit(seen, show_progress=False)
        return peer, seen

    def save_peer():
        peer.save("peer.npz"), sparse.save_npz("seen.npz", seen, compressed=False)

    def load_peer():
        peer.load("peer.npz"), sparse.load_npz("seen.npz")

    fit = partial(harness.fit, "ials", frame, factors=64, epochs=2, threads=RUNTIME.threads)
    model, (peer, seen), user = fit(), fit_peer(), frame.user[0]
    one = partial(peer.recommend, 0, seen[0])
    everyone = partial(peer.recommend, np.arange(seen.shape[0]), seen)
    yield "`fit` from a DataFrame", fit, "implicit", fit_peer
    yield "`recommend`, one user", partial(model.recommend, user), "implicit", one
    yield "`recommend`, all users", model.recommend, "implicit", everyone
    yield "`save`", lambda: model.save("model"), "implicit and SciPy", save_peer
    yield "`load_model`", lambda: harness.load_model("model"), "implicit and SciPy", load_peer
    [(train, test)] = folds_of(Holdout(), harness.Data(harness.load(frame[["user", "item"]])), RUNTIME)
    [fitted] = ImplicitALS(factors=64, epochs=1).epochs(train, RUNTIME)
    judge = partial(Judge, train, test, {"ndcg": NDCG(), "map": MAP()}, "score", Ranking(), RUNTIME)
    theirs = partial(ranking_metrics_at_k, peer, matrix_of(train), matrix_of(test), show_progress=False)
    yield "nDCG and MAP of all users", lambda: judge().verdict(fitted), "implicit", theirs


def predicting(frame):
    model, peer = harness.fit("biased_svd", frame, **SGD), surprise.SVD(32, n_epochs=1)
    peer.fit(for_surprise(frame).build_full_trainset())
    rows = list(frame.itertuples(index=False, name=None))
    pair, pairs = rows[0][:2], (frame.user, frame["item"])
    yield "`predict`, one pair", partial(model.predict, *pair), "Surprise", partial(peer.predict, *pair)
    yield "`predict`, all pairs", partial(model.predict, *pairs), "Surprise", partial(peer.test, rows)


def running(frame):
    def by_cornac():
        folds = cornac.eval_methods.CrossValidation(list(frame.itertuples(index=False, name=None)))
        model = cornac.models.MF(k=32, max_iter=20, learning_rate=0.005, num_threads=RUNTIME.threads)
        errors = [cornac.metrics.RMSE(), cornac.metrics.MAE()]
        cornac.Experiment(folds, [model], errors, user_based=False).run()

    def by_surprise():
        cross_validate(surprise.SVD(32), for_surprise(frame))

    def command(*arguments):
        return partial(subprocess.run, [sys.executable, *arguments], check=True, capture_output=True)

    frame.to_csv("ratings.csv", index=False)
    dataset = {"use": "file", "with": {"path": "ratings.csv"}}
    Path("suite.yaml").write_text(json.dumps(SUITE | {"datasets": [dataset]}))
    ours, cli = partial(run, frame), partial(command, "-m", "harness", "run", "--fresh")
    yield "`harness.run`, five folds", ours, "Cornac", by_cornac
    if len(frame) > 100_000:
        return
    yield "`harness.run`, five folds", ours, "Surprise", by_surprise
    yield "`harness run`, five folds", cli("suite.yaml"), "A Surprise script", command("-c", SURPRISE_SCRIPT)
    if len(frame) == min(SHAPES):
        imports = command("-c", "import matplotlib.figure, pyarrow.compute, scipy.special")
        yield "`harness run FILE`, with its report", cli("ratings.csv"), "Importing its libraries", imports


def tuned(values):
    """Four candidates, each on two halves of the training rows, and then the best on them all."""
    entry = {"use": "biased_svd", "with": {"factors": 32}, "tuning": {"folds": 2, "trials": 4}}
    return SUITE | {"algorithms": [entry | {"tune": {"regularization": values}}], "splits": "holdout"}


def tuning(frame):
    def theirs(search, values, **options):
        space = {"n_factors": [32], "reg_all": values}
        return lambda: search(surprise.SVD, space, cv=2, refit=True, **options).fit(for_surprise(frame))

    at_random = theirs(RandomizedSearchCV, np.linspace(0.01, 0.1).tolist(), n_iter=4)
    yield "Tune a grid of four", partial(run, frame, tuned(GRID)), "Surprise", theirs(GridSearchCV, GRID)
    yield "Tune a range, by Optuna", partial(run, frame, tuned(RANGE)), "Surprise", at_random


def sharing(frame):
    def beside_its_fits(name, times, **options):
        """At best, the run takes `times` the sum of its final fits."""
        start = perf_counter()
        fits = run(frame, **options).fit_seconds.sum() * times
        return name, perf_counter() - start, "Limit: its fits alone", fits

    yield beside_its_fits("Five folds, one job", 1)
    yield beside_its_fits("Tune a grid of four", 5, suite=tuned(GRID))
    yield beside_its_fits("Five folds, `jobs=2`", 1 / 2, jobs=2)
    with LocalCluster(n_workers=2, host="127.0.0.1", dashboard_address=None, silence_logs=50) as cluster:
        run(frame[:50], scheduler=cluster.scheduler_address)
        yield beside_its_fits("Five folds, two Dask workers", 1 / 2, scheduler=cluster.scheduler_address)


#: With the most ratings at which the peer is quick enough to wait for.
GROUPS = {splitting: 1e7, scoring: 1e7, models: 1e7, predicting: 1e6, running: 1e6, tuning: 1e5, sharing: 1e7}


def seconds(job):
    """The best call in a fifth of a second; of two, unless one takes a second. A number is a time already."""
    if not callable(job):
        return job
    times = []
    while sum(times) < (0.2 if times[1:] else 1):
        start = perf_counter()
        job()
        times.append(perf_counter() - start)
    return min(times)


def main(names):
    groups = [group for group in GROUPS if group.__name__ in names] or GROUPS
    frames = {size: frame_of(size) for size in [int(name) for name in names if name.isdigit()] or SHAPES}
    table = partial(print, file=sys.stdout, flush=True)
    table("| Job | Ratings | Ours, ms | Peer or limit | Its ms | Times faster |\n|---|--:|--:|---|--:|--:|")
    # implicit is at its fastest with one BLAS thread, and Cornac prints its results.
    with (
        tempfile.TemporaryDirectory() as folder,
        chdir(folder),
        threadpool_limits(1, "blas"),
        redirect_stdout(None),
    ):
        os.environ["HARNESS_CACHE"] = folder
        for group, size in ((group, size) for group in groups for size in frames if size <= GROUPS[group]):
            for job, ours, peer, theirs in group(frames[size]):
                ours, theirs = 1000 * seconds(ours), 1000 * seconds(theirs)
                table(f"| {job} | {size:,} | {ours:,.3f} | {peer} | {theirs:,.3f} | {theirs / ours:.2f} |")


if __name__ == "__main__":
    main(sys.argv[1:])
