"""The page as Chromium lays it out."""

import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

from harness.report.reporters import HtmlReporter
from records import LAPTOP, dataset, folds, full_study, hostile_study, results

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]

LAYOUT_FAULTS = """() => {
  const faults = [];
  if (document.documentElement.scrollWidth > innerWidth) faults.push("the page is wider than the screen");
  for (const svg of document.querySelectorAll("svg")) {
    if (!svg.checkVisibility()) continue;
    const frame = svg.getBoundingClientRect();
    const texts = [...svg.querySelectorAll("text")].map((t) => [t.textContent, t.getBoundingClientRect()]);
    texts.forEach(([name, a], index) => {
      if (a.left < frame.left || a.right > frame.right || a.top < frame.top || a.bottom > frame.bottom)
        faults.push(`${name} is cut off in ${svg.ariaLabel}`);
      for (const [other, b] of texts.slice(0, index))
        if (a.left < b.right && b.left < a.right && a.top + 1 < b.bottom && b.top + 1 < a.bottom)
          faults.push(`${name} overlaps ${other} in ${svg.ariaLabel}`);
    });
  }
  return faults;
}"""


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def opened(browser, tmp_path):
    page, surprises = browser.new_page(offline=True), []
    for event in ("pageerror", "dialog", "requestfailed"):
        page.on(event, lambda surprise: surprises.append(surprise))

    def open_report(run):
        HtmlReporter().write(run, tmp_path)
        page.goto((tmp_path / "report.html").as_uri())
        return page

    yield open_report
    page.close()
    assert not surprises


def test_a_click_sorts_the_leaderboard_and_what_cannot_be_ranked_stays_last(opened):
    page = opened(
        results(
            *folds("best", 0.8, 10),
            *folds("elsewhere", 0.85, 0.001, machine=LAPTOP),
            *folds("quick", 0.9, 0.9),
            *folds("middling", 1.0, 2),
            *folds("broken", status="failed"),
        )
    )
    table = page.get_by_role("region", name="Leaderboard")

    def sorted_by(heading):
        table.get_by_role("button", name=heading, exact=True).click()
        return table.locator("td.name span").all_inner_texts()

    assert sorted_by("fit") == ["quick", "middling", "best", "elsewhere", "broken"]
    assert sorted_by("fit") == ["best", "middling", "quick", "elsewhere", "broken"]
    assert sorted_by("algorithm") == ["best", "broken", "elsewhere", "middling", "quick"]
    assert sorted_by("rmse ↓") == ["best", "elsewhere", "quick", "middling", "broken"]


def test_tabs_switch_between_splits(opened):
    holdout = [*folds("a", 0.8, split="holdout"), *folds("b", 0.9, split="holdout")]
    page = opened(results(*holdout, *folds("a", 0.9), *folds("b", 0.8)))
    assert page.locator(".answer:visible").inner_text().startswith("a is the most accurate")
    page.get_by_role("link", name="films, kfold").click()
    assert page.locator(".answer:visible").inner_text().startswith("b is the most accurate")


def crowd():
    """Twenty-five algorithms on nearly one spot, as when a parameter makes no difference."""
    alike = [one for n in range(25) for one in folds(f"biased_svd factors={n}", 0.9 + n / 1e5, 1 + n / 100)]
    return results(*alike, *folds("baseline", 1.0, 0.001), datasets=[dataset(synthetic=True)])


STUDIES = {str(n): full_study(n, splits=["kfold"]) for n in (1, 8, 25)}


@pytest.mark.parametrize(
    "run", [*STUDIES.values(), hostile_study(), crowd()], ids=[*STUDIES, "hostile", "crowd"]
)
def test_no_label_overlaps_or_is_cut_off_on_a_desktop_or_a_phone(opened, run):
    page = opened(run)
    for width in (1280, 360):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.locator("svg:visible").count() >= 5
        assert page.evaluate(LAYOUT_FAULTS) == []
