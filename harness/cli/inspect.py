"""`harness inspect`: how a file is read."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from harness.cli.read_options import checked, with_read_options

_BAR_WIDTH = 30
_MOST_BARS = 12


@with_read_options
def inspect(
    file: Annotated[Path, typer.Argument(help="A file of ratings, or a folder in the Netflix Prize layout.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, for another program.")] = False,
    *,
    read_options: dict[str, Any],
) -> None:
    """Show how a file is read: its columns, counts, scale, dates, repeats and skipped rows."""
    from harness.data.profile import profile
    from harness.data.reading import read

    facts = profile(read(file, checked(read_options)))
    typer.echo(json.dumps(facts) if as_json else "\n".join(_described(facts)))


def _described(facts: dict[str, Any]) -> list[str]:
    def spread(name: str, each: str) -> str:
        fewest, median, most = (facts[each][percentile] for percentile in (0, 50, 100))
        return f"{facts[name]:,}, with {fewest:,} to {most:,} rows each (median {median:,})"

    kind = {"ratings": "", "implicit": " (implicit feedback)", "labels": " (labels)"}[facts["feedback"]]
    lines = {
        "ratings": f"{facts['ratings']:,}{kind}",
        "users": spread("users", "user_activity"),
        "items": spread("items", "item_popularity"),
        "values": f"{facts['min']:g} to {facts['max']:g}, mean {facts['mean']:.4f}",
        "times": f"{facts['first_time']} to {facts['last_time']}" if facts["first_time"] else "none",
        "duplicates": f"{facts['duplicates']:,}",
        "skipped": f"{facts['skipped']:,}",
    }
    return [*facts["notes"], "", *(f"{name:<12}{text}" for name, text in lines.items()), *_bars(facts)]


def _bars(facts: dict[str, Any]) -> list[str]:
    counts = facts["value_counts"]
    if not 1 < len(counts) <= _MOST_BARS:
        return []
    most = max(count for _, count in counts)
    bars = [
        (value, "#" * round(_BAR_WIDTH * count / most), count / facts["ratings"]) for value, count in counts
    ]
    return ["", *(f"{value:>10g}  {bar:<{_BAR_WIDTH}} {share:6.1%}" for value, bar, share in bars)]
