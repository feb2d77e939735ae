"""Samples the base and the working tree in turn, until each case is settled or the time is up."""

import itertools
import time
from collections import Counter
from collections.abc import Callable, Iterator

from harness.regression.comparison import Comparison, Finding, compare_runs
from harness.regression.messages import Request
from harness.regression.runs import (
    FIRST_MEMORY,
    THREADED_TIME,
    Case,
    Samples,
    case_of,
    seconds_of,
    unmeasured,
)
from harness.regression.sides import Sampler
from harness.report.formats import counted
from harness.results.records import Trial

#: Pairs per case in a sitting, which is the life of one worker process on each side.
_ROUNDS = range(8, 32)
_THREADED_ROUNDS = range(4, 16)
#: A process can be lucky or unlucky for its whole life, so a change in cost is sampled in this many.
_SITTINGS_TO_CONFIRM = 3


def run_gate(base: Sampler, new: Sampler, budget: float, note: Callable[[str], None]) -> Comparison:
    """Accuracy, time and memory get one sample on each side, even past the `budget` of seconds."""
    # The working tree's first, so that a mistake in the suite is reported as the user's.
    working_tree = _Contender(new)
    gate = _Gate(_Contender(base), working_tree, budget)
    single = threaded = list(working_tree.run.cases)
    for sitting in itertools.count():
        note(f"Sampling {counted(len({*single, *threaded}), 'case')}{' again' if sitting else ''}.")
        gate.sample_on_one_thread(sitting, single)
        gate.sample_on_all_threads(sitting, threaded)
        comparison = gate.comparison()
        doubts = [finding for finding in comparison.findings if gate.doubts(finding)]
        if not doubts or not gate.has_time():
            break
        single = list(dict.fromkeys(each.case for each in doubts if not _is_threaded(each)))
        threaded = list(dict.fromkeys(each.case for each in doubts if _is_threaded(each)))
    return comparison


def _is_threaded(finding: Finding) -> bool:
    return finding.kind == "accuracy" or finding.measure == THREADED_TIME


class _Contender:
    """One side's sampler, with what it has found so far."""

    def __init__(self, sampler: Sampler) -> None:
        plan = sampler.plan()
        self.sampler = sampler
        self.run = unmeasured(plan, sampler.label)
        self.threads = plan.trials[0].threads
        #: Each case's folds, as positions in the plan.
        self.folds: dict[Case, list[int]] = {}
        for position, trial in enumerate(plan.trials):
            self.folds.setdefault(case_of(trial), []).append(position)


class _Gate:
    def __init__(self, base: _Contender, new: _Contender, budget: float) -> None:
        self._base, self._new = base, new
        self._deadline = time.monotonic() + budget
        self._sittings: Counter[tuple[Case, bool]] = Counter()
        self._pairs: Counter[Case] = Counter()
        self._repeats: Counter[Case] = Counter()

    def has_time(self) -> bool:
        return time.monotonic() < self._deadline

    def comparison(self) -> Comparison:
        comparison = compare_runs(self._base.run, self._new.run, paired=True)
        for case, samples in self._new.run.cases.items():
            if self._new.threads > 1 and self._comparable(case) and THREADED_TIME not in samples.costs:
                comparison.omissions["Threaded time not compared, since the budget ran out"].append(case)
        return comparison

    def doubts(self, finding: Finding) -> bool:
        sittings = self._sittings[finding.case, _is_threaded(finding)]
        if not self._comparable(finding.case) or finding.verdict == "unchanged":
            return False
        if finding.verdict != "inconclusive":
            return finding.kind != "accuracy" and sittings < _SITTINGS_TO_CONFIRM
        (estimate, low, high), margin = finding.change, finding.rule.margin
        if high - low < margin:
            return False  # It is known well, and lies at the threshold.
        # On a busy machine threaded time may never settle, so it is pursued only while it looks worse.
        return finding.measure != THREADED_TIME or estimate > margin / 2

    def sample_on_one_thread(self, sitting: int, cases: list[Case]) -> None:
        """Time and memory, on the first fold."""
        self._sittings.update((case, False) for case in cases)
        for case, warm in self._rounds(cases, _ROUNDS, whatever_the_time=0 if sitting else 2):
            if self._comparable(case):
                for samples, trial in self._pair(sitting, case, fold=0, threads=1):
                    # A first trial has cold caches, but only it shows memory that is kept for reuse.
                    if warm:
                        samples.add_costs(trial)
                    else:
                        samples.add_cost(FIRST_MEMORY, trial.peak_memory_mb)

    def sample_on_all_threads(self, sitting: int, cases: list[Case]) -> None:
        """Accuracy on every fold, as a run would find it, and time to show that the threads still help."""
        self._sittings.update((case, True) for case in cases)
        threads = self._new.threads
        for case, warm in self._rounds(cases, _THREADED_ROUNDS, whatever_the_time=0 if sitting else 1):
            repeat = self._repeats[case]
            sides = [side for side in (self._base, self._new) if case in side.folds]
            exact = all(side.run.cases[case].reproducible for side in sides)
            # The second repeat tests whether the first was as exact as the plugin claims.
            if repeat and (not self._comparable(case) or (exact and threads == 1 and repeat > 1)):
                continue
            self._repeats[case] += 1
            for fold in range(1 if repeat and exact else max(len(side.folds[case]) for side in sides)):
                for samples, trial in self._pair(sitting, case, fold, threads):
                    samples.add_outcome(trial.model_copy(update={"repeat": repeat}))
                    if warm and threads > 1:
                        samples.add_cost(THREADED_TIME, sum(seconds_of(trial)))

    def _rounds(
        self, cases: list[Case], rounds: range, whatever_the_time: int
    ) -> Iterator[tuple[Case, bool]]:
        """Each case in turn, so that its samples are spread over time, and whether it has warmed up."""
        started = warmed = time.monotonic()
        for number in range(1 + rounds.stop):
            # Quick cases get more rounds, until sampling has taken as long as starting up did.
            if number > rounds.start and time.monotonic() - warmed > warmed - started:
                return
            for case in cases:
                if number >= whatever_the_time and not self.has_time():
                    return
                yield case, number > 0
            if not number:
                warmed = time.monotonic()

    def _comparable(self, case: Case) -> bool:
        base, new = self._base.run.cases.get(case), self._new.run.cases[case]
        return base is not None and base.data == new.data and not (base.failure or new.failure)

    def _pair(self, sitting: int, case: Case, fold: int, threads: int) -> list[tuple[Samples, Trial]]:
        """The trials that worked. Who goes first alternates, since the second finds warmer caches."""
        self._pairs[case] += 1
        worked = []
        for side in (self._base, self._new) if self._pairs[case] % 2 else (self._new, self._base):
            positions, samples = side.folds.get(case, []), side.run.cases.get(case)
            if samples and not samples.failure and fold < len(positions):
                trial = side.sampler.run(Request(trial=positions[fold], threads=threads, sitting=sitting))
                if trial.status == "ok":
                    worked.append((samples, trial))
                else:
                    samples.add_outcome(trial)
        return worked
