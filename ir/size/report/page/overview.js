// What the panel says while no row is selected: where to begin, among the rows in view.

const MOST_HIGHLIGHTS = 8;

/**
 * Ranks the boxes of a kind by what they have in view. A click zooms to one.
 * @param {string} title
 * @param {(node: TreeNode) => boolean} isListed
 */
function boxLinks(title, isListed) {
  const amount = isDiff ? "delta" : state.view.amount;
  const inView = amountsByRow(scene.counted, amount);
  const boxes = treeNamed("groups").nodes.filter(isListed).flatMap((node) => {
    const amounts = leavesUnder(node).flatMap((leaf) => leaf.row && inView.get(leaf.row) || []);
    return amounts.length > 0 ? { node, sum: amounts.reduce((a, b) => a + b) } : [];
  });
  boxes.sort((a, b) => Math.abs(b.sum) - Math.abs(a.sum));
  return titledList(`${title} (${comma(boxes.length)})`, boxes.map(({ node, sum }) => {
    const zoom = () => navigate({ view: state.view.tree === "groups" ? state.view : views[0], query: "", ...zoomedTo([], "groups", node) });
    const file = fileAround(node);
    const remark = (node.kind === "file" ? file?.history : file?.shortName) ?? "";
    const link = button(zoom, { className: "split", title: addressOf(node).join(" › ") }, el("span", {}, node.name), el("em", {}, remark));
    return linkItem(link, amount === "delta" ? changeNote({ delta: sum }) : { text: comma(sum) });
  }));
}

/**
 * Returns the file of a set that a node lies in.
 * @param {TreeNode} node
 */
function fileAround(node) {
  const outermost = pathTo(node)[1];
  return outermost?.kind === "file" ? files.get(outermost.name) : undefined;
}

/** @param {StoredFile} file */
function fileHeading({ name, history, totals }) {
  return [el("h2", {}, name), el("p", { className: "faint" }, [history, ...totals].filter(Boolean).join(" · "))];
}

/** @param {TreeNode} node */
function isRankedGroup(node) {
  return node.kind === "group" && node.parent?.name === "Code" || isDiff && node.kind === "area" && node.name !== "Code";
}

/**
 * Lists the functions that brought others or data in with them, or took them away.
 * @param {Set<Row | null>} inView
 */
function chargeLinks(inView) {
  const charges = new Map(report.charges.map((charge) => [rows[linkedRow(charge.row)], (state.isGzip ? charge.y : charge.d) ?? 0]));
  const deltaOf = (/** @type {Row} */ row) => charges.get(row) ?? 0;
  const needers = new Set([...inView].map((row) => rows[row?.neededBy ?? -1]));
  const listed = [...charges.keys()].filter((row) => inView.has(row) || needers.has(row));
  listed.sort((a, b) => Math.abs(deltaOf(b)) - Math.abs(deltaOf(a)));
  return countedLinks("With what they need", listed, (row) => changeNote({ delta: deltaOf(row) }));
}

/** @param {Row[]} inView */
function diffOverview(inView) {
  const strings = (/** @type {string} */ status) => byChange(inView.filter((row) => row.status === status && isString(row)));
  return [
    ...boxLinks("Change by group", isRankedGroup),
    ...chargeLinks(new Set(inView)),
    ...countedLinks("Strings that came", strings("added"), changeNote),
    ...countedLinks("Strings that went", strings("removed"), changeNote),
  ];
}

/** @param {Row[]} inView */
function sizeOverview(inView) {
  if (state.view.amount === "saving") return boxLinks("Saving by group", isRankedGroup);
  const keepers = byRetained(inView.filter((row) => (row.retained ?? 0) > rawBytes(row))).slice(0, MOST_HIGHLIGHTS);
  return [
    ...rowLinks("What keeps the most alive", keepers, retainedNote),
    ...keepers.length > 0 ? [el("p", { className: "faint" }, RETAINED_HELP)] : [],
    ...boxLinks("Size by group", isRankedGroup),
  ];
}

function overview() {
  const file = state.zooms.map((zoom) => fileAround(zoom.node)).find(Boolean);
  const help = el("p", { className: "faint" }, "Click a box to zoom in, and a row to see what keeps it alive. Esc goes back.");
  const inView = [...new Set(scene.counted.flatMap((leaf) => leaf.row ?? []))];
  return [
    ...file ? fileHeading(file) : [help, ...boxLinks(isDiff ? "Change by file" : "Size by file", (node) => node.kind === "file")],
    ...isDiff ? diffOverview(inView) : sizeOverview(inView),
  ];
}
