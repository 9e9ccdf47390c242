// The page reads well without this. It adds sorting, the choice of columns, and picking a machine out.
const table = document.getElementById("machines");
const heads = [...table.tHead.rows[0].cells];
const filter = document.getElementById("filter");
const [search, all] = filter.querySelectorAll("input");

function chooseColumns() {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  for (const [at, head] of heads.entries()) {
    if (!head.dataset.name) continue;
    const wanted = words.length
      ? words.every((word) => head.dataset.name.toLowerCase().includes(word))
      : all.checked || "leading" in head.dataset;
    if (head.hidden === wanted) for (const row of table.rows) row.cells[at].hidden = !wanted;
  }
}

// A cell with no value goes last, whichever the direction.
function sortBy(head) {
  const sign = head.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  const key = (row) => row.cells[head.cellIndex].dataset.value ?? row.cells[head.cellIndex].textContent.trim();
  const order = head.dataset.name ? (a, b) => a - b : new Intl.Collator(undefined, { numeric: true }).compare;
  const rows = [...table.tBodies[0].rows];
  rows.sort((a, b) => (key(a) === "") - (key(b) === "") || sign * order(key(a), key(b)));
  table.tBodies[0].append(...rows);
  for (const each of heads) each.removeAttribute("aria-sort");
  head.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
}

function partsOf(element) {
  const owner = element.closest?.("[data-machine]");
  return owner ? [...document.querySelectorAll(`[data-machine="${owner.dataset.machine}"]`)] : [];
}

for (const head of heads) head.addEventListener("click", () => sortBy(head));
addEventListener("mouseover", (event) => {
  for (const each of document.querySelectorAll(".pointed")) each.classList.remove("pointed");
  const parts = partsOf(event.target);
  for (const each of parts) each.classList.add("pointed");
  document.body.classList.toggle("pointing", parts.length > 0);
});
addEventListener("change", (event) => {
  for (const each of partsOf(event.target)) each.classList.toggle("off", !event.target.checked);
});
filter.hidden = false;
filter.addEventListener("input", chooseColumns);
chooseColumns();
