"""Two runs side by side: a verdict on each measure of each case, and what could not be compared."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from statistics import fmean, median
from typing import Any, Literal, get_args

from harness.regression.runs import FIRST_MEMORY, MEMORY, PHASES, THREADED_TIME, TIME, Case, Run
from harness.regression.verdicts import Change, Rule, Verdict, cost_change, score_change
from harness.suite.thresholds import Thresholds

Kind = Literal["accuracy", "time", "memory"]
KINDS: tuple[Kind, ...] = get_args(Kind)

_COSTS: dict[str, Kind] = {
    **dict.fromkeys((TIME, *PHASES, THREADED_TIME), "time"),
    **dict.fromkeys((MEMORY, FIRST_MEMORY), "memory"),
}

#: Two runs made at different times differ by this share of a time, however steady each is.
_DRIFT = 0.05


@dataclass(frozen=True)
class Finding:
    case: Case
    kind: Kind
    measure: str
    base: float
    new: float
    change: Change
    rule: Rule

    @property
    def verdict(self) -> Verdict:
        return self.change.verdict(self.rule)


@dataclass
class Comparison:
    base: Run
    new: Run
    #: Whether the two runs' samples were taken in turn, so that they can be judged in pairs.
    paired: bool
    findings: list[Finding] = field(default_factory=list)
    #: Cases with a trial that failed or is missing, and the cause.
    failures: dict[Case, str] = field(default_factory=dict)
    #: What was not compared and why, with the cases to which that applies.
    omissions: dict[str, list[Case]] = field(default_factory=lambda: defaultdict(list))

    def having(self, verdict: Verdict) -> list[Finding]:
        return [finding for finding in self.findings if finding.verdict == verdict]

    @property
    def exit_status(self) -> int:
        if self.failures or self.having("regressed"):
            return 1
        return 0 if self.findings else 3


def compare_runs(base: Run, new: Run, kinds: Collection[Kind] = KINDS, paired: bool = False) -> Comparison:
    """By the new run's thresholds."""
    comparison = Comparison(base, new, paired)
    related = {case.dataset for case in base.cases} & {case.dataset for case in new.cases}
    for case in new.cases | base.cases:
        before, after = base.cases.get(case), new.cases.get(case)
        if after and after.failure:
            comparison.failures[case] = after.failure
        elif not related:
            comparison.omissions["Not compared, since the runs have no data set in common"].append(case)
        elif not after:
            comparison.failures[case] = "missing: the base has it and the new run does not"
        elif not before:
            comparison.omissions["Not compared, since the base does not have it"].append(case)
        elif before.failure:
            reason = f"Not compared, since the base has no result ({before.failure})"
            comparison.omissions[reason].append(case)
        elif difference := differences(before.data, after.data):
            comparison.omissions[f"Not compared, since the data is different ({difference})"].append(case)
        else:
            _compare_case(comparison, case, kinds)
    return comparison


def differences(base: dict[str, Any], new: dict[str, Any]) -> str:
    """In words, or empty if there are none."""
    changed = [key for key in base | new if base.get(key) != new.get(key)]
    return "; ".join(f"{key}: {base.get(key)}, now {new.get(key)}" for key in changed)


def score_rule(thresholds: Thresholds, metric: str, base: float, higher_is_better: bool) -> Rule:
    margin = thresholds.metric_margin(metric, base)
    return Rule(margin, stray_amount=0.05 * abs(base), higher_is_better=higher_is_better)


def cost_rule(thresholds: Thresholds, measure: str, base: float, paired: bool = False) -> Rule:
    if _COSTS[measure] == "memory":
        margin = max(thresholds.memory_share * base, thresholds.least_mb)
        return Rule(margin, stray_factor=1.03, stray_amount=thresholds.least_mb / 2)
    share = thresholds.time_share
    if measure == THREADED_TIME:
        share = max(share, thresholds.threaded_time_share)
    return Rule(
        margin=max(share * base, thresholds.least_seconds),
        # A busy machine can halve a trial's speed, and keep a short one waiting for several time slices.
        stray_factor=2,
        stray_amount=40 * thresholds.least_seconds,
        drift=0 if paired else _DRIFT * base,
    )


def _compare_case(comparison: Comparison, case: Case, kinds: Collection[Kind]) -> None:
    before, after = comparison.base.cases[case], comparison.new.cases[case]
    # Fewer repeats are only fewer samples, but a lost fold is a lost trial.
    if lost := {fold for fold, _ in before.trials} - {fold for fold, _ in after.trials}:
        comparison.failures[case] = f"missing: the base has fold {min(lost)} and the new run does not"
        return
    thresholds = comparison.new.thresholds.for_case(*case)
    if "accuracy" in kinds:
        _compare_scores(comparison, case, thresholds)
    if set(kinds) == {"accuracy"}:
        return
    if difference := differences(before.setup, after.setup):
        reason = f"Time and memory not compared, since the machines or their use are unlike ({difference})"
        comparison.omissions[reason].append(case)
        return
    for measure, kind in _COSTS.items():
        if kind in kinds and (base := before.costs.get(measure)) and (new := after.costs.get(measure)):
            rule = cost_rule(thresholds, measure, median(base), comparison.paired)
            change = cost_change(base, new, rule, comparison.paired)
            comparison.findings.append(Finding(case, kind, measure, median(base), median(new), change, rule))


def _compare_scores(comparison: Comparison, case: Case, thresholds: Thresholds) -> None:
    before, after = comparison.base.cases[case], comparison.new.cases[case]
    for metric, base_scores in before.scores.items():
        if metric not in comparison.new.metrics:
            comparison.omissions[f"{metric} not compared, since the new run does not ask for it"].append(case)
            continue
        new_scores = after.scores.get(metric, {})
        if not (shared := base_scores.keys() & new_scores.keys()):
            comparison.failures[case] = f"missing: the base has {metric} and the new run leaves it blank"
            continue
        base, new = _by_repeat(base_scores, shared), _by_repeat(new_scores, shared)
        rule = score_rule(thresholds, metric, fmean(base), comparison.new.metrics[metric])
        if before.reproducible and after.reproducible:
            exact = fmean(new) - fmean(base)
            change = Change(exact, exact, exact)
        else:
            change = score_change(base, new, rule)
        comparison.findings.append(Finding(case, "accuracy", metric, fmean(base), fmean(new), change, rule))


def _by_repeat(scores: dict[tuple[int, int], float], trials: Collection[tuple[int, int]]) -> list[float]:
    """The mean over the folds, for each repeat that ran them all."""
    repeats = defaultdict(list)
    for fold, repeat in sorted(trials):
        repeats[repeat].append(scores[fold, repeat])
    n_folds = max(map(len, repeats.values()))
    return [fmean(folds) for folds in repeats.values() if len(folds) == n_folds]
