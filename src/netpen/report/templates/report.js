const table = document.querySelector("#gene-table");
if (table) {
  const body = table.tBodies[0];
  const rows = [...body.rows];
  const names = new Intl.Collator(undefined, { numeric: true });
  for (const header of table.tHead.rows[0].cells) {
    header.addEventListener("click", () => {
      const column = header.cellIndex;
      const sorted = header.getAttribute("aria-sort");
      const rising = sorted ? sorted === "descending" : column === 0;
      const compare = (a, b) =>
        column === 0 ? names.compare(a.textContent, b.textContent) : a.dataset.value - b.dataset.value;
      rows.sort((a, b) => (rising ? 1 : -1) * compare(a.cells[column], b.cells[column]));
      for (const other of header.parentNode.cells) other.removeAttribute("aria-sort");
      header.setAttribute("aria-sort", rising ? "ascending" : "descending");
      body.replaceChildren();
      for (const row of rows) body.append(row);
    });
  }
  document.querySelector("#gene-filter").addEventListener("input", (event) => {
    const wanted = event.target.value.trim().toLowerCase();
    for (const row of rows) row.hidden = !row.cells[0].textContent.toLowerCase().includes(wanted);
  });
}
