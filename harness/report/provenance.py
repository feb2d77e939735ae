"""What was run, on what data and where: all that is needed to repeat it."""

import yaml

from harness.report import formats
from harness.report.formats import counted
from harness.report.leaderboard import dataset_title
from harness.report.verdict import machine_name
from harness.results.records import DatasetRecord, Results


def start_time(results: Results) -> str:
    return f"{results.started[:10]} {results.started[11:16]} UTC"


def run_facts(results: Results) -> dict[str, str]:
    machines = [trial.machine or results.machine for trial in results.trials if trial.status == "ok"]
    kinds = {machine.kind: machine for machine in machines or [results.machine]}.values()
    facts = {
        "Started": start_time(results),
        "Work": _work(results),
        "Machine": "; ".join(f"{machine_name(m)}, {m.memory_gb:.0f} GB, Python {m.python}" for m in kinds),
        "Packages": ", ".join(f"{name} {version}" for name, version in results.packages.items()),
    }
    if results.git_commit:
        facts["Commit"] = results.git_commit[:12] + ", with uncommitted changes" * results.git_dirty
    if unseeded := dict.fromkeys(trial.algorithm for trial in results.trials if not trial.reproducible):
        facts["Not fixed by the seed"] = ", ".join(unseeded)
    return facts


def _work(results: Results) -> str:
    parts = [f"{counted(len(results.trials), 'trial')} in {formats.duration(results.wall_seconds)}"]
    if results.failures:
        parts.append(f"{len(results.failures):,} unfinished")
    if cached := sum(trial.cached for trial in results.trials):
        parts.append(f"{cached:,} cached")
    if threads := sorted({trial.threads for trial in results.trials}):
        parts.append(f"{threads[0]} to " * (len(threads) > 1) + f"{counted(threads[-1], 'thread')} each")
    if results.jobs > 1:
        parts.append(f"{results.jobs} side by side")
    return ", ".join(parts)


def suite_text(results: Results) -> str:
    suite = results.model_dump(mode="json", include={"suite"})["suite"]
    return yaml.safe_dump(suite, allow_unicode=True, sort_keys=False, default_flow_style=None)


def data_summary(data: DatasetRecord) -> str:
    sizes = [counted(data.ratings, "row")]
    if _has_ids(data):
        sizes += [counted(data.users, "user"), counted(data.items, "item")]
    return f"{dataset_title(data)}, {', '.join(sizes)}, fingerprint {data.fingerprint[:12]}"


def data_facts(data: DatasetRecord) -> dict[str, str]:
    facts = {"Rows": f"{data.ratings:,}"}
    if _has_ids(data):
        facts |= {"Users": f"{data.users:,}", "Items": f"{data.items:,}"}
        # With contexts, a pair may have several rows.
        if data.ratings <= data.users * data.items:
            facts["Density"] = formats.percent(data.ratings / (data.users * data.items))
    facts |= {"Feedback": data.feedback, "Values": f"{data.min:g} to {data.max:g}"}
    facts["Mean"] = formats.significant(data.mean)
    if data.first_time and data.last_time:
        facts["Dates"] = f"{data.first_time[:10]} to {data.last_time[:10]}"
    if data.duplicates:
        facts["Repeated pairs"] = f"{data.duplicates:,}"
    if data.skipped:
        facts["Skipped rows"] = f"{data.skipped:,}"
    return facts


def _has_ids(data: DatasetRecord) -> bool:
    """A plain feature table is recorded as one user for each row, and one item."""
    return (data.users, data.items) != (data.ratings, 1)
