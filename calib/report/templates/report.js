// The page reads well without this. It adds the filter, and opens whatever a link points at.
const filter = document.getElementById("filter");
const [search, choice, tally] = filter.children;
const rows = [...document.querySelectorAll(".parameter")];

function applyFilter() {
  const words = search.value.toLowerCase().split(/\s+/);
  for (const row of rows) {
    const name = row.querySelector(".name").textContent.toLowerCase();
    row.hidden = !words.every((word) => name.includes(word)) || !["", row.dataset.status].includes(choice.value);
  }
  tally.value = `${rows.filter((row) => !row.hidden).length} of ${rows.length}`;
}

function reveal(hash) {
  const target = document.getElementById(decodeURIComponent(hash.slice(1)));
  if (!target) return;
  if (target.hidden) {
    search.value = choice.value = "";
    applyFilter();
  }
  for (let fold = target.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  target.scrollIntoView();
}

filter.hidden = false;
filter.addEventListener("input", applyFilter);
addEventListener("hashchange", () => reveal(location.hash));
addEventListener("click", (event) => {
  // A link to where the page already is changes no hash.
  if (event.target.closest("a")?.hash === location.hash) reveal(location.hash);
});
applyFilter();
reveal(location.hash);
