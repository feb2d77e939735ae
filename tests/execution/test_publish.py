from concurrent.futures import ThreadPoolExecutor

import pytest

import harness
from commands import csv_rows, harness_command, small_suite, write_suite
from harness.results.files import load_results

REPORTERS = """
import harness

class Note(harness.Reporter):
    file: str = "notes/a.txt"

    def write(self, results, folder):
        (folder / self.file).parent.mkdir(exist_ok=True)
        (folder / self.file).write_text(results.started)

@harness.hookimpl
def harness_reporters():
    return {"note": Note}
"""


@pytest.fixture
def with_note(tmp_path):
    (tmp_path / "reporters.py").write_text(REPORTERS)
    return lambda file: {
        "plugins": [str(tmp_path / "reporters.py")],
        "reporters": [{"use": "note", "with": {"file": file}}, "csv"],
    }


def test_only_files_that_the_harness_wrote_are_replaced_or_deleted(tmp_path, with_note):
    out = tmp_path / "out"
    (out / "notes").mkdir(parents=True)
    (out / "results.csv").write_text("the user's own")
    (out / "notes/mine.txt").write_text("mine")
    harness.run(small_suite(**with_note("notes/a.txt")), out=out)
    harness.run(small_suite(**with_note("notes/b.txt")), out=out)
    (out / "notes/b.txt").write_text("edited")
    harness.run(small_suite(**with_note("notes/c.txt")), out=out)
    assert sorted(path.name for path in (out / "notes").iterdir()) == ["b.txt", "c.txt", "mine.txt"]
    assert sorted(path.name for path in out.glob("*.csv")) == ["results.1.csv", "results.csv"]
    assert (out / "results.1.csv").read_text() == "the user's own"


def test_a_reporter_that_fails_loses_no_results(tmp_path, with_note):
    done = harness_command(
        "run", write_suite(tmp_path, **with_note("no/such/folder/a.txt")), "--out", tmp_path
    )
    assert done.returncode == 1
    assert "The reporter 'note' failed" in done.stderr
    assert len(load_results(tmp_path).trials) == len(csv_rows(tmp_path)) == 4


def test_runs_into_one_folder_leave_one_whole_run(tmp_path):
    with ThreadPoolExecutor() as threads:
        list(threads.map(lambda seed: harness.run(small_suite(seed=seed), out=tmp_path), range(3)))
    trials = load_results(tmp_path).trials
    assert [float(row["rmse"]) for row in csv_rows(tmp_path)] == pytest.approx(
        [t.metrics["rmse"] for t in trials]
    )
    assert [t.tallies["mae"].mean for t in trials] == pytest.approx([t.metrics["mae"] for t in trials])
    assert len(list(tmp_path.iterdir())) == 4


def test_a_folder_that_cannot_be_made_is_found_before_the_work(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(harness.InputError, match="is a file"):
        harness.run(small_suite(), out=tmp_path / "file" / "out")


def test_drawing_again_deletes_nothing(tmp_path, with_note):
    harness.run(small_suite(**with_note("mine.txt")), out=tmp_path)
    assert harness_command("report", tmp_path).returncode == 0
    assert (tmp_path / "mine.txt").exists()


def test_runs_with_failures_keep_the_last_one_without(tmp_path):
    good = harness.run(small_suite(), out=tmp_path)
    for _ in range(2):
        harness.run(small_suite(algorithms=[{"use": "unruly", "with": {"does": "raise"}}]), out=tmp_path)
        assert load_results(tmp_path / "last-complete").started == good.started


def test_sources_of_one_name_get_folders_of_their_own(tmp_path):
    for owner in ("a", "b", "a"):
        (tmp_path / owner).mkdir(exist_ok=True)
        suite = write_suite(tmp_path / owner, name=owner).replace(tmp_path / owner / "study.yaml")
        assert harness_command("run", suite, cwd=tmp_path).returncode == 0
    found = {folder.name: load_results(folder).name for folder in (tmp_path / "reports").iterdir()}
    assert found == {"study": "a", "study-2": "b"}


def test_the_data_is_never_where_the_results_go(tmp_path):
    (tmp_path / "results.csv").write_text("user,item,rating\na,x,1\na,y,2\nb,x,3\n")
    with pytest.raises(harness.InputError, match="would be its output"):
        harness.run(tmp_path / "results.csv", out=tmp_path)
