"use strict";

function sortBy(table, header) {
  const direction = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of header.parentElement.cells) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
  const rows = [...table.tBodies[0].rows].sort((first, second) => {
    const [a, b] = [first, second].map((row) => row.cells[header.cellIndex]);
    if (!a.textContent || !b.textContent) return !a.textContent - !b.textContent;
    if (a.dataset.n && b.dataset.n) return direction * (a.dataset.n - b.dataset.n);
    return direction * a.textContent.localeCompare(b.textContent, "en", { numeric: true });
  });
  table.tBodies[0].append(...rows);
}

function addFilter(table) {
  const input = Object.assign(document.createElement("input"), {
    type: "search", placeholder: "Filter these rows", ariaLabel: "Filter the rows of the table below",
  });
  input.addEventListener("input", () => {
    const words = input.value.toLowerCase().split(/\s+/);
    for (const row of table.tBodies[0].rows) {
      const text = [...row.cells].map((cell) => cell.textContent).join(" ").toLowerCase();
      row.hidden = !words.every((word) => text.includes(word));
    }
  });
  table.parentElement.before(input);
}

for (const table of document.querySelectorAll(".table table")) {
  for (const header of table.tHead.rows[0].cells) {
    const button = Object.assign(document.createElement("button"), { textContent: header.textContent });
    button.addEventListener("click", () => sortBy(table, header));
    header.replaceChildren(button);
  }
  for (const cell of table.querySelectorAll("td")) cell.classList.toggle("short", cell.textContent.length < 20);
  if (table.tBodies[0].rows.length > 12) addFilter(table);
}
