// The panel beside the table, and what it says of the selected row.

const MOST_LINKS = 200;
const INFERRED_HELP = "An inferred step rests on a constant that looks like an address, or like a slot in the table.";

/**
 * Says in a line what there is to know of a box or a row.
 * @param {{row: Row | null, bytes: number, delta: number, saving: number, count: number}} node
 */
function factsOf({ row, bytes, delta, saving, count }) {
  const facts = [];
  if (delta !== 0) facts.push(`${signed(delta)} ${byteUnit()}s${row?.status ? `, ${row.status}` : ""}`);
  else facts.push(row?.status);
  if (bytes > 0) facts.push(`${plural(bytes, byteUnit())}${isDiff ? " now" : ""}, ${percent(bytes, totalBytes())} of the ${isSet ? "total" : "file"}`);
  if (row && bytes !== row.bytes) facts.push(`of its ${comma(row.bytes)}`);
  if (row?.retained && row.retained > rawBytes(row)) facts.push(`retains ${comma(row.retained)}${state.isGzip ? " raw" : ""}`);
  if (saving !== 0) facts.push(`outlining saves ${comma(saving)}${state.isGzip ? " raw" : ""}`);
  if (row) facts.push(row.file, row.module, remarkOn(row));
  else facts.push(plural(count, state.view.tree === "sources" ? "part" : "row"));
  return facts.filter(Boolean).join(" · ");
}

/**
 * @param {string} title
 * @param {HTMLElement[]} items
 * @param {number} count how many there are, if the items are only the first
 */
function titledList(title, items, count = items.length) {
  const list = el("ol", {});
  for (const item of items) list.append(item);
  if (count > items.length) list.append(el("li", { className: "faint" }, `${comma(count - items.length)} more`));
  return items.length > 0 ? [el("h3", {}, title), list] : [];
}

/**
 * What stands beside a link.
 * @typedef {{text: string, title?: string, className?: string}} Note
 */

/**
 * @param {HTMLElement} link
 * @param {Note} note
 */
function linkItem(link, { text, title = text, className = "faint" }) {
  return el("li", {}, link, el("span", { className, title }, text));
}

/**
 * Lists rows, each of which can be selected in turn.
 * @param {string} title
 * @param {Row[]} list
 * @param {(row: Row) => Note} noteOn
 */
function rowLinks(title, list, noteOn) {
  const items = list.slice(0, MOST_LINKS).map((row) => {
    const hint = row.hint.startsWith('"') ? row.hint : "";
    const link = button(() => choose({ selected: row }), { className: "split", title: row.name }, ...nameParts(row), el("em", {}, hint));
    return linkItem(link, noteOn(row));
  });
  return titledList(title, items, list.length);
}

/**
 * Is rowLinks, with the number of rows after the title.
 * @type {typeof rowLinks}
 */
const countedLinks = (title, list, noteOn) => rowLinks(`${title} (${comma(list.length)})`, list, noteOn);

/** @param {Row[]} list */
const byRetained = (list) => list.sort((a, b) => (b.retained ?? b.bytes) - (a.retained ?? a.bytes));

/** @param {Row[]} list */
const byChange = (list) => list.sort((a, b) => Math.abs(b.delta) - Math.abs(a.delta));

/**
 * @param {Row} row
 * @returns {Note}
 */
const retainedNote = (row) => ({ text: row.area === "Imports" ? "import" : roughly(row.retained ?? row.bytes) });

/**
 * @param {{delta: number, status?: string}} change
 * @returns {Note}
 */
const changeNote = ({ delta, status }) => ({ text: delta === 0 && status ? status : signed(delta), className: trend(delta) });

/**
 * @param {Row} row
 * @returns {Note}
 */
function reasonNote(row) {
  if (!isInferred(row)) return { text: row.reason.replace(/,? (by|which) the one above.*/, ""), title: row.reason };
  return { text: row.reason.includes(" in data ") ? "inferred, through data" : "inferred", title: row.reason, className: "inferred" };
}

/**
 * Lists where a function's code was written. A click shows that file.
 * @param {Row} row
 */
function sourceLinks(row) {
  const view = views.find((candidate) => candidate.tree === "sources");
  if (!view) return [];
  const portions = row.portions.toSorted((a, b) => b.bytes - a.bytes).slice(0, MOST_LINKS);
  return titledList("Written in", portions.map((portion) => {
    const showSource = () => {
      const box = treeNamed(view.tree).nodes.find((node) => node.figures === portion)?.parent;
      if (box) navigate({ view, query: "", sort: null, descending: true, ...zoomedTo([], view.tree, box) });
    };
    const folder = folderOf(portion.source);
    const link = button(showSource, { className: "split", title: portion.source },
      el("span", { className: "path" }, folder), el("span", {}, portion.source.slice(folder.length)));
    return linkItem(link, portion.delta === 0 ? { text: roughly(portion.bytes) } : changeNote(portion));
  }));
}

/** @param {Row} row */
function rowDetails(row) {
  const path = whyPath(row);
  const holders = rows.filter((other) => other.calls.includes(row.id));
  const held = byRetained(row.calls.map((id) => rows[id]));
  const close = button(() => choose({ selected: null }), { id: "close", title: "Clear the selection (Esc)", ariaLabel: "Clear the selection" }, "×");
  return [
    close,
    el("h2", {}, ...nameParts(row)),
    el("p", { className: "faint" }, factsOf({ ...row, row, count: 1 })),
    ...rowLinks("Why it is here", path, reasonNote),
    ...path.some(isInferred) ? [el("p", { className: "faint" }, INFERRED_HELP)] : [],
    ...rowLinks("Needed by", rows[row.neededBy] ? [rows[row.neededBy]] : [], changeNote),
    ...countedLinks("Called by", byRetained(holders.filter(isFunction)), retainedNote),
    ...countedLinks("Used by", byRetained(row.users.map((id) => rows[id])), retainedNote),
    ...countedLinks("Held in", holders.filter((holder) => !isFunction(holder)), retainedNote),
    ...countedLinks("Came or went with it", byChange(rows.filter((other) => other.neededBy === row.id)), changeNote),
    ...rowLinks(`${isFunction(row) ? "Calls" : "Holds"} (${comma(held.length)}), with what each retains`, held, retainedNote),
    ...countedLinks("Data that it uses", byRetained(rows.filter((other) => other.users.includes(row.id))), retainedNote),
    ...sourceLinks(row),
  ];
}

function drawDetails() {
  $("details").replaceChildren(...state.selected ? rowDetails(state.selected) : overview());
  $("details").scrollTop = 0;
}
