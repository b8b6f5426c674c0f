// Paper cannot be clicked, so folded parts open for printing.
let folded = [];
addEventListener("beforeprint", () => {
  folded = [...document.querySelectorAll("details:not([open])")];
  for (const part of folded) part.open = true;
});
addEventListener("afterprint", () => {
  for (const part of folded) part.open = false;
});

// The page holds its own copy of each file, so that its downloads work wherever it is sent.
for (const link of document.querySelectorAll("a[data-hex]")) {
  const hex = link.dataset.hex;
  const bytes = new Uint8Array(hex.length / 2).map((_, k) => parseInt(hex.slice(2 * k, 2 * k + 2), 16));
  link.href = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
}

const table = document.querySelector("#gene-table");
const rows = table ? [...table.tBodies[0].rows] : [];
const names = new Intl.Collator(undefined, { numeric: true });

function sortBy(header) {
  const column = header.cellIndex;
  const sorted = header.getAttribute("aria-sort");
  const rising = sorted ? sorted === "descending" : column === 0;
  const compare = (a, b) =>
    column === 0 ? names.compare(a.textContent, b.textContent) : a.dataset.value - b.dataset.value;
  rows.sort((a, b) => (rising ? 1 : -1) * compare(a.cells[column], b.cells[column]));
  for (const other of header.parentNode.cells) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", rising ? "ascending" : "descending");
  table.tBodies[0].replaceChildren();
  for (const row of rows) table.tBodies[0].append(row);
}

// What became of a gene that the table lacks. The page lists the genes under each fate.
function fateOf(typed, fates, matches) {
  const wanted = typed.toLowerCase();
  if (!wanted || rows.some((row) => row.cells[0].textContent.toLowerCase() === wanted)) return "";
  for (const [fate, genes] of fates.known) {
    const gene = genes.find((name) => name.toLowerCase() === wanted);
    if (gene) return `${gene} ${fate}`;
  }
  return matches ? "" : `No gene in the table matches “${typed}”. ${fates.unknown}`;
}

for (const header of table?.tHead.rows[0].cells ?? []) {
  header.addEventListener("click", () => sortBy(header));
}
const message = document.querySelector("#gene-status");
const fates = message && JSON.parse(message.dataset.fates);
document.querySelector("#gene-filter")?.addEventListener("input", (event) => {
  const typed = event.target.value.trim();
  for (const row of rows) {
    row.hidden = !row.cells[0].textContent.toLowerCase().includes(typed.toLowerCase());
  }
  message.textContent = fateOf(typed, fates, rows.some((row) => !row.hidden));
});
