import json
import re
from html import unescape
from xml.etree import ElementTree

import matplotlib
import matplotlib.colors
import matplotlib.image
import pytest
from markdown_it import MarkdownIt

from commands import csv_rows
from harness.report.formats import printable
from harness.report.palette import trial_styles
from harness.report.reporters import harness_reporters
from harness.results.files import load_results, save_results
from harness.results.records import CurvePoint
from records import (
    HOSTILE,
    LAPTOP,
    NDCG,
    RMSE,
    dataset,
    details,
    folds,
    full_study,
    hostile_study,
    results,
    sweep_study,
    trial,
    tuned,
)

pytestmark = pytest.mark.filterwarnings("error")

BARE = {"value_counts": [], "user_activity": [], "item_popularity": []}


def written(run, folder, *reporters):
    folder.mkdir(exist_ok=True)
    for name in reporters or harness_reporters():
        harness_reporters()[name]().write(run, folder)
    return folder


def svg_texts(path):
    return [element.text for element in ElementTree.parse(path).iterfind(".//{*}text")]


def plot(folder, ending):
    (path,) = folder.glob(f"plots/*{ending}.svg")
    return path


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    return written(hostile_study(), tmp_path_factory.mktemp("hostile") / "run")


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    return written(sweep_study(), tmp_path_factory.mktemp("sweep"))


def test_the_csv_has_a_row_per_trial_with_exact_numbers(tmp_path):
    good = trial("a", metrics={"rmse": 0.1 + 0.2, "mae": -1.5}, parameters={"factors": 5})
    first, second = csv_rows(written(results(good, trial("b", status="crashed")), tmp_path, "csv"))
    assert " ".join(first) == (
        "dataset split fold repeat algorithm parameters status cached threads train_rows test_rows "
        "cold_share tune_seconds prepare_seconds fit_seconds predict_seconds peak_memory_mb "
        "rmse mae synthetic"
    )
    assert first["synthetic"] == "False"
    assert (float(first["rmse"]), first["mae"]) == (0.1 + 0.2, "-1.5")
    assert json.loads(first["parameters"]) == {"factors": 5}
    assert (second["status"], second["rmse"], second["fit_seconds"]) == ("crashed", "", "")


def test_the_csv_holds_no_formula(hostile):
    rows = csv_rows(hostile)
    assert {"'=1+1", "'@fails", "用户模型", "$x_1$"} <= {row["algorithm"] for row in rows}
    assert rows[0]["split"].startswith("'=")


def test_markdown_renders_every_label_as_typed(hostile):
    page = MarkdownIt().enable(["table", "strikethrough"]).render((hostile / "report.md").read_text("utf-8"))
    cells = {unescape(cell) for cell in re.findall(r"<td[^>]*>([^<]*)</td>", page)}
    assert set(map(printable, HOSTILE)) <= cells
    assert not re.search(r"<(script|img|a|i|b|em)\b", page)


def test_latex_escapes_every_special_sign(hostile):
    text = (hostile / "report.tex").read_text("utf-8")
    assert r"\$x\_1\$ & " in text
    assert r"{[}bold{]}100\% \& \textbackslash{}end\{table\} & " in text
    assert text.count(r"\end{table}") == 1
    assert (
        len({len(re.findall(r"(?<!\\)&", line)) for line in text.splitlines() if line.endswith(r"\\")}) == 1
    )


def test_the_page_and_plots_keep_labels_as_text(hostile):
    page = (hostile / "report.html").read_text("utf-8")
    assert "&lt;script&gt;alert(1)" in page
    assert not re.search(r"<script>alert|<img|<b>\$|<i>study|\x1b", page)
    assert {"$x_1$", "=1+1", "用户模型", HOSTILE[0]} <= set(svg_texts(plot(hostile, "against-fit-time")))


def test_files_stay_in_the_folder_under_plain_names(hostile):
    assert list(hostile.parent.iterdir()) == [hostile]
    assert all(re.fullmatch(r"[a-z0-9_-]+\.(svg|png)", path.name) for path in (hostile / "plots").iterdir())


def test_names_that_look_alike_as_files_do_not_overwrite_each_other(tmp_path):
    names = ["电影", "图书"]
    trials = [trial("a", dataset=name, peak_memory_mb=None) for name in names]
    written(results(*trials, datasets=[dataset(name, **BARE) for name in names]), tmp_path, "html")
    assert {svg_texts(path)[1] for path in tmp_path.glob("plots/*.svg")} == {"电影, kfold", "图书, kfold"}


def test_every_plot_is_saved_twice_and_is_not_blank(hostile):
    drawings = list(hostile.glob("plots/*.svg"))
    assert len(drawings) == 12
    for drawing in drawings:
        pixels = matplotlib.image.imread(drawing.with_suffix(".png"))[..., :3]
        plot_area = pixels[150 : 150 + 300, 120:]
        assert (plot_area.max(axis=2) - plot_area.min(axis=2) > 0.1).sum() > 1000, drawing.name


def test_synthetic_data_is_called_synthetic_everywhere(sweep):
    assert "synthetic" in (sweep / "report.md").read_text("utf-8")
    assert {row["synthetic"] for row in csv_rows(sweep)} == {"True"}
    captions = re.findall(r"\\caption.*", (sweep / "report.tex").read_text("utf-8"))
    assert [("synthetic" in caption) for caption in captions] == [True, True]
    assert all("Synthetic data" in svg_texts(path)[1] for path in sweep.glob("plots/*.svg"))


def test_a_sweep_gets_a_table_and_a_plot(sweep):
    assert "| algorithm | 10 | 50 | 200 |" in (sweep / "report.md").read_text("utf-8")
    assert {"10", "50", "200", "svd", "svdpp"} <= set(svg_texts(plot(sweep, "rmse-against-factors")))


def test_the_page_needs_no_other_file(sweep):
    page = (sweep / "report.html").read_text("utf-8")
    assert not re.findall(r"""(?:src=|href=|url\(|@import )(?!["']?(?:#|data:))""", page)


def test_a_time_from_another_machine_is_left_off_the_plots(tmp_path):
    extras = details(0.9, 1) | {"segments": []}
    trials = [trial("a", **extras), trial("b", **extras), trial("away", machine=LAPTOP, **extras)]
    written(results(*trials, datasets=[dataset(**BARE)]), tmp_path, "html")
    shown = ["away" in svg_texts(plot(tmp_path, name)) for name in ("fit-time", "by-time", "rmse-by-epoch")]
    assert shown == [False, False, True]


def test_rankers_that_give_no_rating_get_a_plot_of_their_own(tmp_path):
    trials = [trial("svd", ndcg=0.1), trial("ials", None, ndcg=0.3)]
    written(results(*trials, metrics=[RMSE, NDCG], datasets=[dataset(**BARE)]), tmp_path, "html")
    assert "ials" not in svg_texts(plot(tmp_path, "rmse-against-fit-time"))
    assert {"svd", "ials"} <= set(svg_texts(plot(tmp_path, "ndcg-10-against-fit-time")))


def test_crowded_leaders_are_named_in_a_close_up(tmp_path):
    leaders = [trial(f"model {n}", 0.9 + n / 1e4, peak_memory_mb=None) for n in range(8)]
    written(results(*leaders, trial("crude", 1.2), datasets=[dataset(**BARE)]), tmp_path, "html")
    whole = set(svg_texts(plot(tmp_path, "kfold-rmse-against-fit-time")))
    close_up = set(svg_texts(plot(tmp_path, "close-up-rmse-against-fit-time")))
    assert whole & {"model 0", "model 7", "crude"} == {"model 0", "crude"}
    assert {leader.algorithm for leader in leaders} <= close_up


def test_a_png_and_its_svg_put_a_marker_in_the_same_place(sweep):
    drawing = plot(sweep, "rmse-against-factors")
    pixels = matplotlib.image.imread(drawing.with_suffix(".png"))
    markers = ElementTree.parse(drawing).findall(".//{*}path[@stroke='white']")
    assert len(markers) == 4
    for marker in markers:
        for x, y in re.findall(r"M([\d.]+) ([\d.]+)", marker.get("d")):
            assert matplotlib.colors.to_hex(pixels[int(2 * float(y)), int(2 * float(x))]) == marker.get(
                "fill"
            )


def test_a_long_leaderboard_plots_its_top_and_tabulates_all(tmp_path):
    trials = [trial(f"model {n}", 0.9 + n / 100, 1 + n, **details(0.9, 1, epochs=2)) for n in range(40)]
    page = (
        written(results(*trials, datasets=[dataset(**BARE)]), tmp_path, "html") / "report.html"
    ).read_text("utf-8")
    assert "first 25 rows" in page and "model 39" in page
    for name, shown in [("rmse-by-epoch", 25), ("user-activity", 25), ("kfold-rmse-against-fit-time", 30)]:
        assert sum(text.startswith("model") for text in svg_texts(plot(tmp_path, name))) == shown


@pytest.mark.parametrize("memory", [None, 0.2])
def test_parameters_are_shown_where_there_is_no_memory_to_plot(tmp_path, memory):
    run = results(trial("a", peak_memory_mb=memory, parameters={"depth": 7}), datasets=[dataset(**BARE)])
    assert "depth=7" in (written(run, tmp_path, "html") / "report.html").read_text("utf-8")
    assert not list(tmp_path.glob("plots/*memory*"))


def test_a_row_without_a_rank_does_not_set_the_relative_time(tmp_path):
    trials = [trial("svd", fit=2), trial("mean", 1.0, fit=0.5), trial("popular", None, fit=0.001, ndcg=0.1)]
    text = (written(results(*trials, metrics=[RMSE, NDCG]), tmp_path, "markdown") / "report.md").read_text(
        "utf-8"
    )
    assert re.findall(r"[\d.,]+×", text) == ["4.0×", "1.0×", "0.0020×"]


FLAT = [CurvePoint(epoch=epoch, seconds=0, loss=0, held_out=0) for epoch in (1, 2)]
ODD_RUNS = {
    "no trial": [],
    "all failed": folds("a", status="failed", cause="no"),
    "all interrupted": [trial("a", **tuned(0.9)), trial("a", fold=1, status="interrupted")],
    "no metric applies": [trial("a", None)],
    "no tallies or costs": [trial(n, tallies={}, fit_seconds=None, peak_memory_mb=None) for n in "ab"],
    "all zero": [trial(n, 0, 0, peak_memory_mb=0, curve=FLAT, curve_metric="rmse") for n in "ab"],
    "huge and tiny": [trial("a", 1e-9, 1e-7), trial("b", 1e12, 1e6)],
    "swept words": [
        trial(f"a {json.dumps(v)}", swept={"x": v}, swept_from="a") for v in ("auto", 0, None, [1, 2], True)
    ],
}


@pytest.mark.parametrize("trials", ODD_RUNS.values(), ids=ODD_RUNS)
def test_odd_runs_are_reported_without_nonsense(trials, tmp_path):
    written(results(*trials, datasets=[dataset(**BARE)]), tmp_path)
    for name in ("report.html", "report.md", "report.tex"):
        assert not re.search(r"\b(nan|inf|None)\b", (tmp_path / name).read_text("utf-8"))


def test_saved_results_draw_the_same_files_whatever_the_matplotlibrc(tmp_path):
    run = full_study(2, splits=["holdout"], datasets=[dataset(**BARE)])
    save_results(run, tmp_path)
    first = written(run, tmp_path / "first")
    with matplotlib.rc_context({"text.usetex": True, "text.hinting": "no_hinting", "font.style": "italic"}):
        again = written(load_results(tmp_path), tmp_path / "again")
    for file in first.rglob("*.*"):
        assert file.read_bytes() == (again / file.relative_to(first)).read_bytes(), file.name


def test_every_algorithm_has_a_look_of_its_own():
    for run in (full_study(25), sweep_study()):
        styles = trial_styles(run.trials).values()
        assert len({(style.colour, style.marker) for style in styles}) == len(styles)
