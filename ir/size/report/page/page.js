
// The page: what the reader has chosen, and the parts that show it.

const $ = (id) => document.getElementById(id);

// el makes an element. Strings among its children become text nodes, never markup.
function el(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

const numbers = new Intl.NumberFormat("en");
const count = (n) => numbers.format(n);
const signed = (n, format = count) => (n > 0 ? "+" : n < 0 ? "−" : "") + format(Math.abs(n));
const percent = (part, whole, digits = 1) => `${(100 * part / whole).toFixed(digits)}%`;
const plural = (n, thing) => `${count(n)} ${thing}${n === 1 ? "" : "s"}`;
const trend = (delta) => delta > 0 ? "grew" : delta < 0 ? "shrank" : "faint";

function bytes(n) {
  const [unit, scale] = n >= 999500 ? ["MB", 1e6] : n >= 1000 ? ["KB", 1e3] : ["B", 1];
  return `${scale === 1 || n >= 100 * scale ? Math.round(n / scale) : (n / scale).toPrecision(3)} ${unit}`;
}

const sized = rows.filter((r) => r.bytes > 0);
const views = isDiff
  ? [
    { name: "Changes", help: "Area is the change", build: () => groupTree(rows.filter((r) => r.delta)), value: (r) => Math.abs(r.delta) },
    { name: "Whole file", sort: "New", help: "Area is the new size", build: () => groupTree(sized), value: (r) => r.bytes },
  ]
  : [
    { name: "Groups", sort: "Bytes", help: "By crate, namespace or package", build: () => groupTree(sized), value: (r) => r.bytes },
    { name: "Retained", sort: "Retained", help: "Each function holds those that only it keeps alive", build: () => retainedTree(sized), value: (r) => r.bytes },
    ...report.savings ? [{ name: "Saving", sort: "Saving", help: "Area is what outlining would save", build: () => groupTree(sized), value: (r) => Math.max(0, r.saving) }] : [],
  ];

const oldBytes = (r) => r.kind === "other" ? 0 : r.bytes - r.delta;
const figure = (title, of, show = (r) => of(r) ? count(of(r)) : "") => ({ title, of, show });
const columns = [
  { title: "Name", className: "name", of: (r) => r.name, show: (r) => r.name },
  { title: "Group", className: "group", of: groupOf, show: groupOf },
  ...isDiff
    ? [
      { title: "Status", of: (r) => r.status, show: (r) => r.status },
      figure("Old", oldBytes), figure("New", (r) => r.bytes),
      { ...figure("Change", (r) => r.delta, (r) => r.delta ? signed(r.delta) : ""), isChange: true },
    ]
    : [
      figure("Bytes", (r) => r.bytes), figure("Share", (r) => r.bytes, (r) => percent(r.bytes, report.new.bytes)),
      figure("Retained", (r) => r.retained, (r) => r.kind === "function" ? count(r.retained) : ""),
      ...report.savings ? [figure("Saving", (r) => r.saving)] : [],
    ],
];

const state = { view: null, zoom: null, selected: rows[report.selected], sort: null, descending: true, listed: [], shown: 0 };

// Colours. The largest groups get hues that are far apart; the rest share them.
const HUES = [255, 155, 65, 320, 200, 25, 110, 290, 178, 350];
const AREA_COLOURS = { Data: [85, 0.035], "Custom sections": [300, 0.02], Other: [255, 0.012], Code: [255, 0.02] };
const GREW = 32, SHRANK = 220, GREY = [255, 0.008, 0];
const ranks = (() => {
  const sums = new Map();
  for (const r of sized) if (r.groups) sums.set(groupOf(r), (sums.get(groupOf(r)) ?? 0) + r.bytes);
  return new Map([...sums].sort((a, b) => b[1] - a[1]).map(([name], rank) => [name, rank]));
})();

// colourOf returns a hue, a chroma and a shade. In a diff they grow with the share that changed.
function colourOf(node) {
  if (isDiff) {
    if (!node.delta) return GREY;
    const strength = Math.sqrt(Math.min(1, Math.abs(node.delta) / Math.max(1, node.bytes, node.bytes - node.delta)));
    return [node.delta > 0 ? GREW : SHRANK, 0.04 + (node.delta > 0 ? 0.1 : 0.06) * strength, strength];
  }
  const row = node.row ?? node.owner ?? node.largest;
  if (node.area || !row.groups) return [...AREA_COLOURS[node.area ?? areaOf(row)], 0];
  return [HUES[ranks.get(groupOf(row)) % HUES.length], 0.075, 0];
}

function paint(element, [hue, chroma, shade]) {
  element.style.cssText += `--hue:${hue};--chroma:${chroma};--shade:${shade}`;
  return element;
}

// splitName divides a name into its path and its last part, minding brackets.
function splitName(name) {
  let depth = 0, cut = 0;
  for (const { 0: mark, index } of name.matchAll(/->|[<([{]|[>)\]}]|::(?!<)|[./#](?=[^\d./])/g)) {
    if ("<([{".includes(mark)) depth++;
    else if (">)]}".includes(mark)) depth = Math.max(0, depth - 1);
    else if (depth === 0 && mark !== "->" && name[index + mark.length] !== "{" && name[index - 1] !== " ") cut = index + mark.length;
  }
  return [name.slice(0, cut), name.slice(cut)];
}

// within drops from a name the path of what holds it, and the paths of its arguments.
function within(name, outer) {
  const rest = outer && name.startsWith(outer) && name.slice(outer.length).match(/^(?:::|[./#])([^<].*)/);
  return (rest ? rest[1] : name).replace(/(?<=[<(,&* ])(?:\w+::)+(?=\w)/g, "");
}

// labelOf returns as much of a node's name as fits in so many characters.
function labelOf(node, room) {
  let name = node.name.slice(0, 400);
  if (node.row && !node.row.groups) name = name.replace(/^(data|custom section) /, "");
  let box = node.parent;
  while (box && !(name.startsWith(box.name) && /^(::|[./#])/.test(name.slice(box.name.length)))) box = box.parent;
  name = within(name, box?.name);
  const isPath = node.row?.groups || !node.row && !node.isCrowd;
  if (name.length > room && /^(func|data)\[\d+\]$/.test(name)) return name.slice(5, -1);
  return name.length > room && isPath ? splitName(name)[1] : name;
}

function amount(node) {
  if (state.view.name === "Saving") return bytes(Math.max(0, node.saving));
  return state.view.name === "Changes" ? signed(node.delta, bytes) : bytes(node.bytes);
}

const cellNodes = new WeakMap();

const [LETTER, LINE] = [6.4, 13]; // pixels, roughly

function drawCell({ node, level, isBox, x, y, w, h }) {
  const cell = el("div", { className: "cell" });
  cell.style.cssText = `left:${x}px;top:${y}px;width:${w}px;height:${h}px;`;
  const [hue, chroma, shade] = isBox && isDiff ? GREY : colourOf(node);
  paint(cell, [hue, chroma, isBox ? (level % 2) * 0.35 : shade]);
  if (!node.row) cell.classList.add(isBox ? "box" : node.isCrowd ? "crowd" : "shut");
  if (node.row?.dead) cell.classList.add("dead");
  cellNodes.set(cell, node);
  if (w < 36 || h < 16) return cell;

  const perLine = Math.floor((w - 7) / LETTER);
  const hasAmount = h >= 2 * LINE + 4 && amount(node).length <= perLine;
  const lines = isBox ? 1 : Math.min(4, Math.floor((h - 3) / LINE) - hasAmount);
  const name = labelOf(node, node.name.endsWith("]") ? perLine : perLine * Math.min(2, lines));
  // Lines may break after each part of a name.
  const parts = lines > 1 && perLine > 6 ? name.slice(0, 120).split(/(?<=::|[^_]_|[./<,(])/) : [name];
  const label = el("b", { className: parts.length > 1 ? "wraps" : "" }, ...parts.flatMap((part) => [part, el("wbr")]).slice(0, -1));
  label.style.maxHeight = `${lines * LINE + 2}px`;
  cell.append(label);
  if (isBox ? w > 7.2 * name.length + 66 : hasAmount) cell.append(el("span", {}, amount(node)));
  return cell;
}

function drawMap() {
  const map = $("map");
  const cells = document.createDocumentFragment();
  for (const cell of layOut(state.zoom, map.clientWidth, map.clientHeight)) cells.append(drawCell(cell));
  if (!cells.firstChild) cells.append(el("p", {}, $("search").value ? "Nothing matches." : "Nothing changed in size."));
  map.replaceChildren(cells);
  markSelected();
}

function pathTo(node) {
  const path = [];
  for (; node; node = node.parent) path.push(node);
  return path.reverse();
}

function drawCrumbs() {
  const path = pathTo(state.zoom);
  const parts = path.flatMap((node, i) => {
    if (i > 0 && i < path.length - 4) return i === 1 ? ["›", "…"] : [];
    const button = el("button", { type: "button", title: node.name, onclick: () => zoom(node) }, labelOf(node, 40));
    if (node === state.zoom) button.setAttribute("aria-current", "location");
    return i ? ["›", button] : [button];
  });
  const size = state.view.name === "Changes" ? signed(state.zoom.delta) : count(state.zoom.bytes);
  $("crumbs").replaceChildren(...parts, el("span", { id: "sum", className: "faint" }, `${plural(state.zoom.count, "row")}, ${size} bytes`));
}

function drawTable() {
  const { sort, descending } = state;
  const of = sort?.of ?? state.view.value;
  const keyed = rowsUnder(state.zoom).map((row) => ({ row, key: of(row) }));
  keyed.sort((a, b) => (a.key < b.key ? -1 : a.key > b.key ? 1 : 0) * (descending ? -1 : 1) || a.row.id - b.row.id);
  [state.listed, state.shown] = [keyed.map((k) => k.row), 0];
  $("columns").replaceChildren(...columns.map((column) => {
    const th = el("th", { className: column.className ?? "", scope: "col" }, el("button", { type: "button", onclick: () => sortBy(column) }, column.title));
    if (column === sort) th.setAttribute("aria-sort", descending ? "descending" : "ascending");
    return th;
  }));
  $("rows").replaceChildren();
  $("list").scrollTop = 0;
  listMore();
}

// nameParts lets a name's path give way before its last part, where room is short.
function nameParts(row) {
  const [path, last] = row.groups ? splitName(row.name) : ["", row.name];
  return [el("span", { className: "path" }, path), el("span", {}, last)];
}

function listMore() {
  const next = state.listed.slice(state.shown, state.shown + (report.top || 100));
  state.shown += next.length;
  for (const row of next) {
    const cells = columns.map((c) => el("td", { className: c.isChange ? trend(row.delta) : c.className ?? "" }, c.show(row)));
    cells[0].replaceChildren(el("div", { className: "split" },
      paint(el("i"), colourOf({ ...row, row })), ...nameParts(row), el("em", {}, row.dead ? "unreachable" : row.hint)));
    const tr = el("tr", {
      tabIndex: 0, title: row.name, className: row === state.selected ? "selected" : "",
      onclick: () => select(row), onkeydown: (event) => event.key === "Enter" && select(row),
    }, ...cells);
    cellNodes.set(tr, { row });
    $("rows").append(tr);
  }
  $("more").hidden = state.shown === state.listed.length;
  $("more").textContent = `Show more (${count(state.listed.length - state.shown)} left)`;
}

function sortBy(column) {
  state.descending = column === state.sort ? !state.descending : !column.className && column.title !== "Status";
  state.sort = column;
  drawTable();
  $("columns").children[columns.indexOf(column)].firstChild.focus();
}

function facts(node) {
  const row = node.row;
  const list = [];
  if (isDiff && node.delta) list.push(`${signed(node.delta)} bytes${row?.status ? `, ${row.status}` : ""}`);
  if (node.bytes) list.push(`${plural(node.bytes, "byte")}${isDiff ? " now" : ""}, ${percent(node.bytes, report.new.bytes)} of the file`);
  if (row?.retained > row?.bytes) list.push(`retains ${count(row.retained)}`);
  if (node.saving) list.push(`outlining saves ${count(node.saving)}`);
  if (!row) list.push(plural(node.count, "row"));
  return [...list, row?.module, row?.hint, row?.dead && "unreachable"].filter(Boolean).join(" · ");
}

// links lists functions, each of which can be selected in turn.
function links(title, list, note) {
  const most = 200;
  const items = list.slice(0, most).map((row, i) => el("li", {},
    el("button", { type: "button", className: "split", title: row.name, onclick: () => select(row) }, ...nameParts(row)),
    el("span", { className: "faint", title: note(row, i) }, note(row, i))));
  if (list.length > most) items.push(el("li", { className: "faint" }, `${count(list.length - most)} more`));
  return list.length ? [el("h3", {}, title), el("ol", {}, ...items)] : [];
}

function groupChanges() {
  const sums = new Map();
  for (const r of rows) if (r.delta) sums.set(groupOf(r), (sums.get(groupOf(r)) ?? 0) + r.delta);
  const items = [...sums].sort((a, b) => Math.abs(b[1]) - Math.abs(a[1])).slice(0, 50).map(([name, delta]) => el("li", {},
    el("button", { type: "button", onclick: () => { $("search").value = name; search(); } }, name),
    el("span", { className: trend(delta) }, signed(delta))));
  return items.length ? [el("h3", {}, "Change by group"), el("ol", {}, ...items)] : [];
}

function drawDetails() {
  const row = state.selected;
  const byRetained = (list) => list.sort((a, b) => b.retained - a.retained);
  const retained = (r) => r.kind === "import" ? "import" : bytes(r.retained);
  if (!row) {
    const keepers = byRetained(rows.filter((r) => r.retained > r.bytes)).slice(0, 8);
    $("details").replaceChildren(
      el("p", { className: "faint" }, "Click a box to zoom in, and a function to see what keeps it alive. Esc zooms out."),
      ...isDiff ? groupChanges() : links("What keeps the most alive", keepers, retained));
    return;
  }
  const path = [];
  for (let step = row; step?.reason; step = rows[step.from]) path.push(step);
  const callers = rows.filter((r) => r.calls.includes(row.id));
  $("details").replaceChildren(
    el("h2", {}, ...nameParts(row)), el("p", { className: "faint" }, facts({ ...row, row })),
    ...links("Why it is here", path.reverse(), (r) => r.reason.replace(/,? (by|which) the one above.*/, "")),
    ...links(`Calls (${count(row.calls.length)}), with what each retains`, byRetained(row.calls.map((id) => rows[id])), retained),
    ...links(`Called by (${count(callers.length)})`, byRetained(callers), retained));
  $("details").scrollTop = 0;
}

// markSelected outlines the innermost cell that holds the selected row.
function markSelected() {
  const row = state.selected;
  const holders = new Set(pathTo(row && state.view.tree.nodes.find((node) => node.row === row)));
  const cells = [...$("map").children];
  const cell = cells.findLast((c) => holders.has(cellNodes.get(c)));
  for (const c of cells) c.classList.toggle("selected", c === cell && !c.classList.contains("box"));
  for (const tr of $("rows").children) tr.classList.toggle("selected", cellNodes.get(tr).row === row);
}

function select(row) {
  state.selected = row;
  markSelected();
  drawDetails();
}

function zoom(node) {
  state.zoom = node;
  $("tip").hidden = true;
  drawCrumbs();
  drawTable();
  drawMap();
}

// search keeps the rows whose name or group has every word, and goes back to the top.
function search() {
  const words = $("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  for (const row of rows) {
    row.matches = words.every((word) =>
      (row.text ??= `${row.name} ${groupOf(row)} ${row.status} ${row.dead ? "unreachable" : ""}`.toLowerCase()).includes(word));
  }
  weigh(state.view.tree, state.view.value);
  zoom(state.view.tree.root);
}

function show(view) {
  view.tree ??= view.build();
  Object.assign(state, { view, descending: true, sort: columns.find((c) => c.title === view.sort) });
  for (const button of $("views").children) button.setAttribute("aria-pressed", button.textContent === view.name);
  search();
}

function drawHeader() {
  $("title").textContent = report.title;
  for (const [name, key] of [["File", "bytes"], ["Gzip", "gzip"], ["Brotli", "brotli"], ["Code", "code"]]) {
    const [now, before] = [report.new[key], report.old?.[key]];
    if (!now) continue;
    const dd = el("dd", { title: plural(now, "byte") }, bytes(now));
    if (before) dd.append(el("small", { className: trend(now - before) }, now === before ? "±0" : signed(now - before, bytes)));
    $("totals").append(el("div", {}, el("dt", {}, name), dd));
  }
  if (report.savings) {
    const saving = rows.reduce((sum, r) => sum + r.saving, 0);
    $("totals").append(el("div", {}, el("dt", {}, "Outlining saves"), el("dd", { className: "shrank" }, bytes(Math.max(0, saving)))));
  }
  for (const { text, passed } of report.notes) {
    const verdict = passed === undefined ? [] : [el("b", { className: passed ? "shrank" : "grew" }, passed ? "Within budget" : "Over budget")];
    $("notes").append(el("li", {}, ...verdict, text));
  }
  const key = (colour, text, className = "") => $("legend").append(paint(el("i", { className }), colour), text);
  if (isDiff) {
    key([GREW, 0.14, 1], "grew");
    key([SHRANK, 0.1, 1], "shrank");
  }
  if (rows.some((r) => r.dead)) key(GREY, "unreachable", "dead");
  $("views").append(...views.map((view) => el("button", { type: "button", title: view.help, onclick: () => show(view) }, view.name)));
}

// A click on a box zooms into it. One on a function selects it, and zooms one step towards it.
$("map").onclick = (event) => {
  const node = cellNodes.get(event.target);
  if (!node) return;
  if (node.row ?? node.owner) select(node.row ?? node.owner);
  const path = pathTo(node);
  const from = path.indexOf(state.zoom); // absent if the zoom is on a crowd
  const next = node.row ? from >= 0 && path.slice(from + 1).find((n) => !n.area) : node;
  if (next && !next.row) zoom(next);
};

$("map").onmousemove = (event) => {
  const [node, tip] = [cellNodes.get(event.target), $("tip")];
  if ((tip.hidden = !node)) return;
  tip.replaceChildren(el("b", {}, node.name.slice(0, 400)), facts(node));
  const below = event.clientY + 18;
  tip.style.left = `${Math.max(0, Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 8))}px`;
  tip.style.top = `${below + tip.offsetHeight > innerHeight ? event.clientY - tip.offsetHeight - 8 : below}px`;
};
$("map").onmouseleave = () => $("tip").hidden = true;
$("more").onclick = listMore;
$("search").oninput = search;
onresize = drawMap;
onkeydown = (event) => {
  if (event.target === $("search") && $("search").value) return;
  if (event.key === "Escape" && state.zoom.parent) zoom(state.zoom.parent);
  if (event.key === "/" && event.target !== $("search")) {
    event.preventDefault();
    $("search").focus();
  }
};

drawHeader();
drawDetails();
show(views[0]);
