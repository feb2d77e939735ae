"""Runs the code in the README and the guides, block by block, as a reader would."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import harness
from commands import harness_command
from harness.suite.document import Document
from harness.suite.load import load_suite
from samples import planted

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
GUIDES = ["README.md", *(f"docs/{name}.md" for name in ("getting-started", "suites", "python", "plugins"))]


def blocks(page):
    return re.findall(
        r"^```(\w*)\n(?:# file: (\S+)\n)?(.*?)^```", (ROOT / page).read_text("utf-8"), re.M | re.S
    )


@pytest.mark.parametrize("page", GUIDES)
def test_a_guide_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    rows = planted(1500)
    columns = {"userId": rows.users, "movieId": rows.items, "rating": rows.values.round().clip(1, 5)}
    pd.DataFrame(columns | {"timestamp": rows.times // harness.SECOND}).to_csv("ratings.csv", index=False)
    names, ran = {}, 0
    for language, file, code in blocks(page):
        if file:
            Path(file).write_text(code, "utf-8")
        elif language == "python":
            exec(compile(code, page, "exec"), names)
            ran += 1
        elif language == "sh":
            # The lines that install are run by .ci/run.
            for line in re.findall("^harness (.*)", code, re.M):
                done = harness_command(*shlex.split(line, comments=True))
                assert done.returncode == 0, f"{line}\n{done.stdout}{done.stderr}"
                ran += 1
    assert ran


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_suites_are_valid(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall("^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
            ]
    for language, _, code in blocks(page):
        part = Document.parse(code.encode(), page).value if language == "yaml" else None
        if isinstance(part, dict) and not part.keys() & {"plugins", "thresholds", "with"}:
            try:
                load_suite({"datasets": ["netflix_like"], "algorithms": ["baseline"]} | part)
            except harness.InputError as error:
                assert "not installed" in str(error)


def test_the_guide_quotes_the_example_package():
    quoted = {file: code for _, file, code in blocks("docs/plugins.md")}
    for name in ("within.py", "cliques.py"):
        assert quoted[name] == (ROOT / "plugins/example/src/harness_example" / name).read_text("utf-8")


def test_a_whole_algorithm_fits_in_twenty_lines_and_passes_mypy(tmp_path):
    pytest.importorskip("mypy")
    [code] = [code for _, file, code in blocks("docs/plugins.md") if file == "item_mean.py"]
    assert len(code.splitlines()) <= 20
    (tmp_path / "item_mean.py").write_text(code)
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", tmp_path / "item_mean.py"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
