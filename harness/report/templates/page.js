"use strict";

// A click on a heading sorts best first, and a second click reverses that. Blanks stay last.
for (const table of document.querySelectorAll("table.sortable")) {
  const headings = [...table.tHead.rows[0].cells];
  const rows = [...table.tBodies[0].rows];
  headings.forEach((heading, column) => {
    const isText = heading.classList.contains("text");
    const key = (row) => (isText ? row.cells[column].textContent : row.cells[column].dataset.order);
    const compare = isText ? new Intl.Collator(undefined, { numeric: true }).compare : (a, b) => a - b;
    const known = rows.filter((row) => key(row) !== undefined);
    if (known.length < 2) return;
    const button = document.createElement("button");
    button.title = "Sort";
    button.append(...heading.childNodes);
    heading.append(button);
    heading.addEventListener("click", () => {
      const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
      for (const other of headings) other.removeAttribute("aria-sort");
      heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
      const sorted = [...known].sort((a, b) => sign * compare(key(a), key(b)));
      table.tBodies[0].append(...sorted, ...rows.filter((row) => !known.includes(row)));
    });
  });
}

// Pointing at an algorithm in a plot or its key fades the others, in every plot.
const marks = document.querySelectorAll("figure [data-series]");
let pointedAt;
document.addEventListener("pointerover", (event) => {
  const series = event.target.closest("figure [data-series]")?.dataset.series;
  if (series === pointedAt) return;
  pointedAt = series;
  for (const mark of marks) mark.classList.toggle("faded", series !== undefined && mark.dataset.series !== series);
});

// Tabs show one article at a time. Without scripts they are links down the page.
const tabs = [...document.querySelectorAll(".tabs a")];
function show(chosen) {
  for (const tab of tabs) {
    if (tab === chosen) tab.setAttribute("aria-current", "true");
    else tab.removeAttribute("aria-current");
    document.querySelector(tab.hash).classList.toggle("shown", tab === chosen);
  }
}
for (const tab of tabs) {
  tab.addEventListener("click", (event) => {
    event.preventDefault();
    show(tab);
    history.replaceState(null, "", tab.hash);
  });
}
if (tabs.length) {
  document.body.classList.add("tabbed");
  show(tabs.find((tab) => tab.hash === location.hash) ?? document.querySelector(".tabs [aria-current]") ?? tabs[0]);
}
