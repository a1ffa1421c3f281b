// Tabs, sorting and filtering on the overview.
"use strict";

const tabs = [...document.querySelectorAll("nav a")];
const byName = new Intl.Collator(undefined, { numeric: true }).compare;

function showTab() {
  const chosen = tabs.find((tab) => tab.hash === location.hash) ?? tabs[0];
  for (const tab of tabs) {
    byId(`${tab.hash.slice(1)}-tab`).hidden = tab !== chosen;
    tab.ariaCurrent = tab === chosen ? "page" : null;
  }
  filterRows();
}

function filterRows() {
  const wanted = byId("filter").value.toLowerCase();
  for (const row of document.querySelectorAll(".tab:not([hidden]) tbody tr")) {
    row.hidden = !row.textContent.toLowerCase().includes(wanted);
  }
}

function sortBy(heading) {
  const isNumber = heading.classList.contains("number");
  const ascends = heading.ariaSort ? heading.ariaSort === "descending" : !isNumber;
  for (const other of heading.parentElement.cells) other.ariaSort = null;
  heading.ariaSort = ascends ? "ascending" : "descending";
  const body = heading.closest("table").tBodies[0];
  const keyed = [...body.rows].map((row) => {
    const text = row.cells[heading.cellIndex].textContent;
    return [isNumber ? parseFloat(text.replaceAll(",", "")) : text, row];
  });
  const compare = isNumber ? (a, b) => a - b : byName;
  // A row with no figure goes last, either way.
  keyed.sort(([a], [b]) => Number.isNaN(a) - Number.isNaN(b) || (ascends ? compare(a, b) : compare(b, a)) || 0);
  for (const [, row] of keyed) body.append(row);
}

for (const button of document.querySelectorAll("th button")) {
  button.addEventListener("click", () => sortBy(button.parentElement));
}
tabs.forEach((tab, index) => (keys[index + 1] = () => (location.hash = tab.hash)));
byId("filter").addEventListener("input", filterRows);
addEventListener("hashchange", showTab);
showTab();
