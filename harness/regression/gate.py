"""Samples the base and the working tree in turn, until each case is settled or the time is up."""

import itertools
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing

from harness.regression.comparison import Comparison, Finding, compare_runs
from harness.regression.messages import Request
from harness.regression.runs import MEMORY, THREADED_TIME, Case, Samples, case_of, seconds_of, unmeasured
from harness.regression.sides import Sampler, Side
from harness.report.formats import counted
from harness.results.records import Trial

#: Pairs per case in a sitting: one pair of fresh processes.
_ROUNDS = 8
_THREADED_ROUNDS = 4
#: A process can be lucky or unlucky for its whole life, so a change in cost must show in this many sittings.
_SITTINGS_TO_CONFIRM = 3


def run_gate(
    base: Side,
    new: Side,
    budget: float,
    threads: int | None = None,
    note: Callable[[str], None] = lambda message: None,
) -> Comparison:
    """Every trial runs at least once on each side, even past the `budget` of seconds."""
    deadline = time.monotonic() + budget
    with closing(Sampler(base, threads)) as before, closing(Sampler(new, threads)) as after:
        # The working tree's first, so that a mistake in the suite is reported as the user's.
        working_tree = _Contender(after)
        gate = _Gate(_Contender(before), working_tree, deadline)
        single, threaded = list(working_tree.run.cases), list(working_tree.run.cases)
        for sitting in itertools.count():
            note(f"Sampling {counted(len({*single, *threaded}), 'case')}{' again' if sitting else ''}.")
            gate.sit(sitting, single, threaded)
            comparison = gate.comparison()
            doubts = [finding for finding in comparison.findings if gate.doubts(finding)]
            if not doubts or not gate.has_time():
                break
            single = list(dict.fromkeys(each.case for each in doubts if not _on_all_threads(each)))
            threaded = list(dict.fromkeys(each.case for each in doubts if _on_all_threads(each)))
    return comparison


def _on_all_threads(finding: Finding) -> bool:
    return finding.kind == "accuracy" or finding.measure == THREADED_TIME


class _Contender:
    """One side's sampler, with what it has found so far."""

    def __init__(self, sampler: Sampler) -> None:
        plan = sampler.plan()
        self.sampler = sampler
        self.run = unmeasured(plan, sampler.side.label)
        self.threads = plan.trials[0].threads
        #: Each case's folds, as positions in the plan.
        self.folds: dict[Case, list[int]] = {}
        for position, trial in enumerate(plan.trials):
            self.folds.setdefault(case_of(trial), []).append(position)


class _Gate:
    def __init__(self, base: _Contender, new: _Contender, deadline: float) -> None:
        self._base, self._new = base, new
        self._deadline = deadline
        self._sittings: Counter[tuple[Case, bool]] = Counter()
        self._pairs: Counter[Case] = Counter()
        self._repeats: Counter[Case] = Counter()

    def has_time(self) -> bool:
        return time.monotonic() < self._deadline

    def comparison(self) -> Comparison:
        return compare_runs(self._base.run, self._new.run, paired=True)

    def doubts(self, finding: Finding) -> bool:
        if self._new.run.cases[finding.case].failure:
            return False
        if finding.verdict == "inconclusive":
            return True
        sittings = self._sittings[finding.case, _on_all_threads(finding)]
        return (
            finding.kind != "accuracy" and finding.verdict != "unchanged" and sittings < _SITTINGS_TO_CONFIRM
        )

    def sit(self, sitting: int, single: list[Case], threaded: list[Case]) -> None:
        """Accuracy comes from the suite's own thread count, as in a run. Costs come from one thread."""
        for case, warm in self._rounds(sitting, threaded, _THREADED_ROUNDS, True):
            self._sample_accuracy(sitting, case, warm)
        for case, warm in self._rounds(sitting, single, _ROUNDS, False):
            for samples, trial in self._pair(sitting, case, 0, 1):
                # A process's first trial pays for cold caches, but only it shows memory that is kept for reuse.
                if warm:
                    samples.add_times(trial)
                else:
                    samples.add_cost(MEMORY, trial.peak_memory_mb)

    def _rounds(
        self, sitting: int, cases: list[Case], rounds: int, threaded: bool
    ) -> Iterator[tuple[Case, bool]]:
        """Each case in turn, so that its samples are spread over time, and whether it has warmed up."""
        for number, case in itertools.product(range(1 + rounds), cases):
            if not self.has_time() and (sitting or number):
                return
            if not number:
                self._sittings[case, threaded] += 1
            if not number or self._comparable(case):
                yield case, number > 0

    def _comparable(self, case: Case) -> bool:
        base, new = self._base.run.cases.get(case), self._new.run.cases[case]
        return base is not None and base.data == new.data and not (base.failure or new.failure)

    def _sample_accuracy(self, sitting: int, case: Case, warm: bool) -> None:
        repeat, threads = self._repeats[case], self._new.threads
        self._repeats[case] += 1
        sides = [side for side in (self._base, self._new) if case in side.folds]
        exact = all(side.run.cases[case].reproducible for side in sides)
        if warm and exact and threads == 1 and repeat > 1:
            return
        for fold in range(1 if repeat and exact else max(len(side.folds[case]) for side in sides)):
            for samples, trial in self._pair(sitting, case, fold, threads):
                samples.add_outcome(trial.model_copy(update={"repeat": repeat}))
                if warm and threads > 1:
                    samples.add_cost(THREADED_TIME, sum(seconds_of(trial)))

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
