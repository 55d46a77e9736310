// What stands above the map: the totals, the notes, the switches and the crumbs.

const MOST_CRUMBS = 4;
const CRUMB_LETTERS = 40;

/**
 * @param {string} name
 * @param {string} help
 * @param {string} className
 * @param {...(Node | string)} value
 */
function addTotal(name, help, className, ...value) {
  $("totals").append(el("div", { title: help }, el("dt", {}, name), el("dd", { className }, ...value)));
}

function drawTotals() {
  if (isDiff) {
    for (const [name, sign] of /** @type {const} */ ([["Grew", 1], ["Shrank", -1]])) {
      const changed = countedRows.filter((row) => Math.sign(row.sizes.d ?? 0) === sign);
      const delta = changed.reduce((sum, row) => sum + (row.sizes.d ?? 0), 0);
      addTotal(name, `${signed(delta)} bytes in ${plural(changed.length, "row")}`, trend(delta), signed(delta, roughly));
    }
  }
  for (const [name, key] of /** @type {const} */ ([[isSet ? "Files" : "File", "bytes"], ["Gzip", "gzip"], ["Brotli", "brotli"], ["Code", "code"]])) {
    const [now, before] = [report.new[key], report.old?.[key]];
    if (!now) continue;
    const change = before ? [el("small", { className: trend(now - before) }, now === before ? "±0" : signed(now - before, roughly))] : [];
    addTotal(name, plural(now, "byte") + (key === "code" ? " in the type, function and code sections" : ""), "", roughly(now), ...change);
  }
  if (report.savings) addTotal("Outlining saves", plural(report.saving, "byte"), "shrank", roughly(Math.max(0, report.saving)));
}

function drawLegend() {
  const addKey = (/** @type {Colour} */ colour, /** @type {string} */ text, className = "") => {
    $("legend").append(paint(el("i", { className }), colour), text);
  };
  if (isDiff) {
    addKey(GREW, "grew");
    addKey(SHRANK, "shrank");
  }
  if (rows.some((row) => row.isUnreachable)) addKey(GREY, "unreachable", "dead");
}

/** Draws the parts that never change. */
function drawHeader() {
  $("title").textContent = report.title;
  $("tally").textContent = report.tally;
  drawTotals();
  drawLegend();
  for (const { text, passed } of report.notes) {
    const verdict = el("b", { className: passed ? "shrank" : "grew" }, passed ? "Within budget" : "Over budget");
    $("notes").append(el("li", {}, passed === undefined ? "" : verdict, text));
  }
  for (const view of views) {
    $("views").append(button(() => navigate({ view, skipped: 0, sort: null, descending: true }), { title: view.help }, view.name));
  }
  if (report.gzip) {
    $("metrics").append(
      button(() => choose({ isGzip: false, skipped: 0 }), { title: "Bytes in the file" }, "Raw"),
      button(() => choose({ isGzip: true, skipped: 0 }), { title: GZIP_HELP }, "Gzip"));
  }
}

/** Returns a crumb for each step from the top to the zoom. */
function crumbSteps() {
  const steps = [{ node: treeNamed(state.view.tree).root, change: { zooms: /** @type {Zoom[]} */ ([]), skipped: 0 } }];
  state.zooms.forEach((zoom, i) => {
    // Where the zoom went on in another tree, that tree's outer boxes would only repeat the first's.
    const path = pathTo(zoom.node).filter((node) => node.parent && (i === 0 || node === zoom.node || node.kind !== "area" && node.kind !== "file"));
    for (const node of path) steps.push({ node, change: zoomedTo(state.zooms.slice(0, i), zoom.tree, node) });
  });
  if (scene.zoomed.kind === "crowd") steps.push({ node: scene.zoomed, change: { zooms: state.zooms, skipped: state.skipped } });
  return steps;
}

function drawCrumbs() {
  const steps = crumbSteps();
  /** @type {(Node | string)[]} */
  const crumbs = steps.flatMap(({ node, change }, i) => {
    if (i > 0 && i < steps.length - MOST_CRUMBS) return i === 1 ? ["›", "…"] : [];
    const crumb = button(() => navigate(change), { title: node.name }, labelOf(node, node.parent, CRUMB_LETTERS));
    if (i === steps.length - 1) crumb.ariaCurrent = "location";
    return i > 0 ? ["›", crumb] : [crumb];
  });
  const { bytes, delta, saving } = scene.zoomed;
  const sum = {
    bytes: `${comma(bytes)} ${byteUnit()}s`, delta: `${signed(delta)} ${byteUnit()}s`, saving: `${plural(saving, "byte")} saved`,
  }[state.view.amount];
  crumbs.push(el("span", { id: "sum", className: "faint" }, `${plural(listedRows.length, "row")}, ${sum}`));
  if (scene.elsewhere > 0) {
    crumbs.push(button(() => navigate({ zooms: [], skipped: 0 }), { id: "elsewhere" }, `${comma(scene.elsewhere)} elsewhere`));
  }
  $("crumbs").replaceChildren(...crumbs);
}

function drawTools() {
  elementsIn($("views")).forEach((control, i) => {
    control.ariaPressed = String(views[i] === state.view);
  });
  elementsIn($("metrics")).forEach((control) => {
    control.ariaPressed = String(state.isGzip === (control.textContent === "Gzip"));
  });
  if (searchBox.value !== state.query) searchBox.value = state.query;
  drawCrumbs();
}
