"""The built-in reporters. Every command loads this module, so each imports what it draws with on use."""

import csv
import json
from pathlib import Path
from typing import Any

from harness.plugin.hooks import hookimpl
from harness.plugin.reporter import Reporter
from harness.report.escaping import spreadsheet_text
from harness.results.records import Results


class CsvReporter(Reporter):
    """Writes results.csv, with one row for each trial."""

    def write(self, results: Results, folder: Path) -> None:
        with (folder / "results.csv").open("w", encoding="utf-8", newline="") as file:
            rows = [results.columns, *(row.values() for row in results.rows())]
            csv.writer(file).writerows(map(_csv_field, row) for row in rows)


def _csv_field(value: Any) -> Any:
    if isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return spreadsheet_text(value) if isinstance(value, str) else value


class MarkdownReporter(Reporter):
    """Writes report.md, for a pull request."""

    def write(self, results: Results, folder: Path) -> None:
        from harness.report.markdown import markdown_report

        (folder / "report.md").write_text(markdown_report(results), "utf-8")


class HtmlReporter(Reporter):
    """Writes report.html, which opens offline, and its plots under plots/ as SVG and PNG."""

    def write(self, results: Results, folder: Path) -> None:
        from harness.report.html import html_report

        (folder / "report.html").write_text(html_report(results, folder / "plots"), "utf-8")


class LatexReporter(Reporter):
    """Writes report.tex, with tables for a paper."""

    def write(self, results: Results, folder: Path) -> None:
        from harness.report.latex import latex_tables

        (folder / "report.tex").write_text(latex_tables(results), "utf-8")


@hookimpl
def harness_reporters() -> dict[str, type[Reporter]]:
    return {"csv": CsvReporter, "markdown": MarkdownReporter, "html": HtmlReporter, "latex": LatexReporter}
