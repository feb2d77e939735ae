"""The built-in metrics."""

from harness.evaluation.metrics.errors import MAE, RMSE
from harness.evaluation.metrics.labels import AUC, Accuracy, LogLoss
from harness.evaluation.metrics.relevance import MAP, MRR, NDCG, HitRate, Precision, Recall
from harness.evaluation.metrics.variety import Coverage, Diversity, Novelty
from harness.plugin.hooks import hookimpl
from harness.plugin.metric import Metric


@hookimpl
def harness_metrics() -> dict[str, type[Metric]]:
    return {
        "rmse": RMSE,
        "mae": MAE,
        "accuracy": Accuracy,
        "auc": AUC,
        "log_loss": LogLoss,
        "precision": Precision,
        "recall": Recall,
        "hit_rate": HitRate,
        "mrr": MRR,
        "map": MAP,
        "ndcg": NDCG,
        "coverage": Coverage,
        "novelty": Novelty,
        "diversity": Diversity,
    }
