"""What a leaderboard says, in words: the answer, the fine print and the failures."""

from dataclasses import dataclass
from statistics import fmean

from harness.evaluation.statistics import LEVEL
from harness.report import formats
from harness.report.formats import counted, duration, listed
from harness.report.leaderboard import Board, Standing, grouped
from harness.results.records import Machine, Trial

CACHED = "†"
TIED = "≈"
BEST = "*"

_FEW_TEST_ROWS = 1000
#: The share of a score by which two seeds of one algorithm may well differ.
_SEED_LUCK = 0.005
_OUTCOMES = {"timeout": "timed out", "out_of_memory": "ran out of memory", "interrupted": "was interrupted"}


@dataclass(frozen=True)
class Failure:
    """The trials of one algorithm on one board that ended in the same way."""

    summary: str
    #: A plugin's traceback, or nothing.
    detail: str


def answer(board: Board) -> list[str]:
    """Sentences: the most accurate algorithm and the fastest that is as good, then what qualifies that."""
    if not board.ranked:
        if any(standing.whole for standing in board.standings):
            return ["No algorithm is ranked, since no metric applies."]
        if any(standing.folds for standing in board.standings):
            return ["No algorithm finished every fold, so none is ranked."]
        return ["No trial finished, so there is nothing to rank."]
    metric, (best, *others) = board.metrics[0].name, board.ranked
    places = formats.decimals(standing.scores[metric].mean for standing in board.ranked)
    score = f"{metric} {best.scores[metric].mean:.{places}f}"
    if not others:
        return [f"{best.label} is the only algorithm ranked, with {score}.", *_other_leaders(board)]

    opening = f"{best.label} is the most accurate, with {score}"
    if as_good(board):
        return [*_among_equals(board, opening), *_other_leaders(board)]
    gap = abs(others[0].scores[metric].mean - best.scores[metric].mean)
    lead = f"{gap:.{places}f} ahead of {others[0].label}"
    if any(standing.scores[metric].p_value is None for standing in others):
        untested = f"The gap is untested, since there is no {metric} for each of several users."
        return [f"{opening}, {lead}.", untested, *_other_leaders(board)]
    margin = f"It is {lead}."
    if len(board.folds) == 1 and gap < _SEED_LUCK * abs(best.scores[metric].mean):
        margin += " On a single split, so small a gap may not hold under another seed."
    return [f"{opening}, and no other is as good.", margin, *_other_leaders(board)]


def _among_equals(board: Board, opening: str) -> list[str]:
    best, quick = board.ranked[0], fastest(board)
    ties = f"{listed(row.label for row in as_good(board))} cannot be told apart from {best.label}."
    if (rows := sum(fold.test_rows for fold in board.folds)) < _FEW_TEST_ROWS:
        ties += f" With {counted(rows, 'test row')}, only a large difference could show."
    if quick is None:
        return [f"{opening}.", ties]
    if quick is best:
        return [f"{opening}, and the fastest of those that are as good.", ties]
    times = f"{quick.label} fits in {fit_time(quick)}, and {best.label} in {fit_time(best)}."
    return [f"{opening}; {quick.label} is the fastest that is as good.", ties, times]


def as_good(board: Board) -> list[Standing]:
    """The ranked algorithms, other than the first, that cannot be told apart from it."""
    scores = ((standing, standing.scores[board.metrics[0].name]) for standing in board.ranked[1:])
    return [standing for standing, score in scores if score.best or score.tied]


def fastest(board: Board) -> Standing | None:
    """The quickest to fit of the best and those as good. None if they were timed on unlike machines."""
    # Whatever outscores one that is as good is good enough too, even if its own gap could be told.
    last = max((board.ranked.index(standing) for standing in as_good(board)), default=0)
    equals = board.ranked[: last + 1]
    kinds = {standing.elsewhere and standing.elsewhere.kind for standing in equals}
    if len(kinds) != 1 or any(standing.fit_seconds is None for standing in equals):
        return None
    return min(equals, key=lambda standing: standing.fit_seconds or 0)


def fit_time(standing: Standing) -> str:
    caveats = ["cached"] * standing.cached + ["on another machine"] * bool(standing.elsewhere)
    if tuning := standing.cost("tune_seconds"):
        caveats.append(f"after {duration(tuning)} of tuning")
    return duration(standing.fit_seconds or 0) + (f" ({', '.join(caveats)})" if caveats else "")


def _other_leaders(board: Board) -> list[str]:
    """Where the first metric's winner is neither the best nor tied with it."""
    lost = []
    for metric in board.metrics[1:]:
        rows, score = board.ordered_by(metric), board.ranked[0].scores.get(metric.name)
        if rows and not (score and (score.best or score.tied)):
            lost.append((rows[0].label, metric.name))
    leads = [
        f"{label} leads on {listed((metric for _, metric in won), most=3)}"
        for label, won in grouped(lost, lambda pair: pair[0]).items()
    ]
    return [f"{'; '.join(leads)}."] if leads else []


def split_summary(board: Board) -> str:
    if not (started := [fold for fold in board.folds if fold.train_rows]):
        return "no trial started"
    train, test, cold = (
        fmean(getattr(fold, column) for fold in started)
        for column in ("train_rows", "test_rows", "cold_share")
    )
    folds = f"{len(board.folds)} folds of " if len(board.folds) > 1 else ""
    return f"{folds}{train:,.0f} training and {test:,.0f} test rows, {formats.percent(cold)} cold"


def legend(board: Board, best: str = BEST) -> list[str]:
    """What the marks in the board's table mean. `best` says how the best score is marked."""
    scores = [score for standing in board.standings for score in standing.scores.values()]
    notes = [f"{best} best."] if len(board.ranked) > 1 else []
    if any(score.tied for score in scores):
        notes.append(f"{TIED} cannot be told apart from the best (paired test by user, {LEVEL:.0%} level).")
    if any(score.spread is not None for score in scores):
        notes.append("± standard deviation over folds.")
    if any(standing.cached for standing in board.standings):
        notes.append(f"{CACHED} cached: timed in an earlier run.")
    if any(standing.folds and not standing.whole for standing in board.standings):
        notes.append("Scores in brackets lack a fold, and are not ranked.")
    if letters := machine_letters(board):
        notes.append(f"Times are compared on {machine_name(board.machine)}.")
        others = {letters[row.label]: row.elsewhere for row in board.standings if row.elsewhere}
        notes += [f"[{letter}] timed on {machine_name(m)}, and not compared." for letter, m in others.items()]
    elif any(len(row.timed) < sum(map(len, row.folds)) for row in board.standings):
        notes.append(f"Times count only the trials that ran on {machine_name(board.machine)}.")
    return notes


def machine_letters(board: Board) -> dict[str, str]:
    """For each algorithm that was timed on an unlike machine, a letter from B on for that machine's kind."""
    away = [(row.label, row.elsewhere.kind) for row in board.standings if row.elsewhere]
    kinds = list(dict.fromkeys(kind for _, kind in away))
    return {label: chr(ord("B") + kinds.index(kind)) for label, kind in away}


def machine_name(machine: Machine) -> str:
    return f"{machine.cpu} ({counted(machine.cores, 'core')}, {machine.system})"


def failures(board: Board) -> list[Failure]:
    """Interrupted trials share one entry, since they share one cause."""
    found, interrupted = [], 0
    for standing in board.standings:
        interrupted += sum(trial.status == "interrupted" for trial in standing.trials)
        failed = (trial for trial in standing.trials if trial.status not in ("ok", "interrupted"))
        for (status, cause), trials in grouped(failed, lambda t: (t.status, _error_parts(t)[0])).items():
            folds = [str(fold) for fold in sorted({trial.fold for trial in trials})]
            where = f" on fold{'s' * (len(folds) > 1)} {listed(folds, most=6)}"
            if len(folds) == len(board.folds):
                where = " on every fold" if len(folds) > 1 else ""
            summary = f"{standing.label} {_OUTCOMES.get(status, status)}{where}"
            found.append(
                Failure(f"{summary}: {cause}" if cause else f"{summary}.", _error_parts(trials[0])[1])
            )
    if interrupted:
        found.append(Failure(f"The run was interrupted with {counted(interrupted, 'trial')} unfinished.", ""))
    return found


def _error_parts(trial: Trial) -> tuple[str, str]:
    cause, _, detail = (trial.error or "").strip().partition("\n")
    return cause, detail
