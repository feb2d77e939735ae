"""The lines of JSON between the gate and its samplers. The base's sampler may be of another release."""

from pathlib import Path

from harness.results.records import Record, Results

PROTOCOL = 1


class Briefing(Record):
    """A sampler's one argument."""

    protocol: int = PROTOCOL
    #: The suite as the user has it.
    suite: Path
    #: The user's checkout, and this side's copy of it.
    original: Path
    checkout: Path
    #: If None, the suite decides.
    threads: int | None


class Greeting(Record):
    """A sampler's first line: the trials that it can run, none of them measured yet, or why it cannot."""

    plan: Results | None = None
    error: str | None = None


class Request(Record):
    """The answer is a Trial."""

    #: A position in the plan.
    trial: int
    threads: int
    #: A new number gets a new process.
    sitting: int
