// The table of the rows that are in view.

const ROWS_AT_A_TIME = report.top || 100;
// The table grows to show a selected row that is no further down than this.
const MOST_ROWS_TO_REVEAL = 1000;

/** @type {Row[]} In the table's order. The first of them have a line each. */
let listedRows = [];

/** Returns the column that the table is sorted by, unless that is the area. */
function sortColumn() {
  const title = state.isGzip && state.view.sort === "Bytes" ? "Gzip" : state.view.sort;
  return state.sort ?? columns.find((column) => column.title === title);
}

function sortedRows() {
  const keyOf = sortColumn()?.key ?? ((/** @type {Row} */ row) => Math.abs(scene.here.get(row) ?? 0));
  const direction = state.descending ? -1 : 1;
  const keyed = [...scene.here.keys()].map((row) => ({ row, key: keyOf(row) }));
  keyed.sort((a, b) => {
    if (a.key === b.key) return b.row.bytes - a.row.bytes || a.row.id - b.row.id;
    if (a.key === null || b.key === null) return a.key === null ? 1 : -1;
    return a.key < b.key ? -direction : direction;
  });
  return keyed.map(({ row }) => row);
}

/** @param {Row} row */
function drawLine(row) {
  const cells = columns.map((column) => el("td", { className: column.className }, column.text(row)));
  cells[0].replaceChildren(el("div", { className: "split" }, paint(el("i", {}), rowColour(row)), ...nameParts(row), el("em", {}, remarkOn(row))));
  cells.find((cell) => cell.className === "change")?.classList.add(trend(row.delta));
  cells[columns.findIndex((column) => column === sortColumn())]?.classList.add("sorted");
  return el("tr", { tabIndex: -1, title: row.name, className: row === state.selected ? "selected" : "" }, ...cells);
}

function listMore() {
  const shown = $("rows").childElementCount;
  for (const row of listedRows.slice(shown, shown + ROWS_AT_A_TIME)) $("rows").append(drawLine(row));
  const left = listedRows.length - $("rows").childElementCount;
  $("more").hidden = left === 0;
  $("more").textContent = `Show more (${comma(left)} left)`;
}

function drawTable() {
  const sorted = sortColumn();
  elementsIn($("columns")).forEach((heading, i) => {
    const order = state.descending ? "descending" : "ascending";
    heading.ariaSort = columns[i] === sorted ? order : null;
    heading.classList.toggle("sorted", columns[i] === sorted);
  });
  const isSources = [state.view, ...state.zooms].some(({ tree }) => tree === "sources");
  $("caption").textContent = sorted?.help ?? [isSources ? HERE_HELP : "", state.isGzip ? GZIP_HELP : ""].find(Boolean) ?? "";
  $("list").classList.toggle("in-sources", isSources);
  $("list").classList.toggle("in-gzip", state.isGzip);
  listedRows = sortedRows();
  $("rows").replaceChildren();
  $("list").scrollTop = 0;
  listMore();
  setTabStop(elementsIn($("rows"))[0]);
}

/**
 * The lines are one stop for Tab, and the arrow keys move among them.
 * @param {HTMLElement | undefined} line
 */
function setTabStop(line) {
  for (const other of elementsIn($("rows"))) other.tabIndex = other === line ? 0 : -1;
}

/** Marks the selected row's line, and returns it if the table has it. */
function markSelectedLine() {
  const place = state.selected ? listedRows.indexOf(state.selected) : -1;
  while (place < MOST_ROWS_TO_REVEAL && place >= $("rows").childElementCount) listMore();
  const lines = elementsIn($("rows"));
  lines.forEach((line, i) => line.classList.toggle("selected", i === place));
  return lines[place];
}

/**
 * Scrolls the table, but not the page, to a line.
 * @param {HTMLElement} line
 */
function revealLine(line) {
  const list = $("list");
  const [inner, outer] = [line.getBoundingClientRect(), list.getBoundingClientRect()];
  if (inner.top < outer.top + $("columns").offsetHeight || inner.bottom > outer.bottom) list.scrollTop += inner.top - outer.top - outer.height / 2;
  setTabStop(line);
}

/** @param {Column} column */
function sortBy(column) {
  choose({ sort: column, descending: column === sortColumn() ? !state.descending : !column.isText });
}

function listenToTable() {
  const widest = signed(Math.max(report.new.bytes, report.old?.bytes ?? 0));
  $("list").style.setProperty("--figure", `${widest.length}ch`);
  for (const column of columns) {
    const control = button(() => sortBy(column), { title: column.help ?? "" }, column.title);
    $("columns").append(el("th", { className: column.className, scope: "col" }, control));
  }
  const body = $("rows");
  const lineOf = (/** @type {Event} */ event) => /** @type {HTMLElement} */ (event.target).closest("tr") ?? undefined;
  const selectLine = (/** @type {Event} */ event) => {
    choose({ selected: listedRows[lineOf(event)?.sectionRowIndex ?? -1] ?? null });
    $("details").scrollIntoView({ block: "nearest" }); // On a phone it lies below the table.
  };
  body.addEventListener("click", selectLine);
  body.addEventListener("focusin", (event) => setTabStop(lineOf(event)));
  body.addEventListener("keydown", (event) => {
    if (event.key === "Enter") selectLine(event);
    moveFocus(event, elementsIn(body), ["ArrowUp"], ["ArrowDown"]);
  });
  $("more").addEventListener("click", () => {
    const firstNew = body.childElementCount;
    listMore();
    elementsIn(body)[firstNew].focus({ preventScroll: true });
  });
}
