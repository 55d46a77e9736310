// What the reader has chosen, what follows from it, and its place in the page's address.

/**
 * A box that the reader zoomed into. In a view with another tree it still limits the rows.
 * @typedef {{tree: string, node: TreeNode}} Zoom
 */

/**
 * @typedef {object} State
 * @property {View} view
 * @property {boolean} isGzip
 * @property {Zoom[]} zooms at most one for each tree, the latest last
 * @property {number} skipped if not 0, the zoom is on the crowd after so many children
 * @property {string} query
 * @property {Row | null} selected
 * @property {Column | null} sort null is the view's own order
 * @property {boolean} descending
 */

/**
 * What a state shows.
 * @typedef {object} Scene
 * @property {TreeNode} zoomed the node that fills the map
 * @property {TreeNode[]} counted the leaves under it that its sums count
 * @property {TreeNode[]} leaves those of them that the table lists
 * @property {Map<Row, number>} here for each of their rows, the amount that lies under it
 * @property {number} elsewhere how many rows outside the zoom match the query
 */

/** @param {State} state */
const zoomedBox = (state) => state.zooms.find((zoom) => zoom.tree === state.view.tree)?.node ?? treeNamed(state.view.tree).root;

/**
 * Adds up, for each row, its leaves under a box.
 * @param {TreeNode} box
 */
function figuresUnder(box) {
  /** @type {Map<Row | null, Figures>} */
  const sums = new Map();
  for (const { row, figures } of leavesUnder(box)) {
    if (!figures) continue;
    const { bytes, delta, saving } = sums.get(row) ?? { bytes: 0, delta: 0, saving: 0 };
    sums.set(row, { ...figures, bytes: bytes + figures.bytes, delta: delta + figures.delta, saving: saving + figures.saving });
  }
  return sums;
}

/**
 * @param {TreeNode[]} leaves
 * @param {View["amount"]} amount
 */
function amountsByRow(leaves, amount) {
  /** @type {Map<Row, number>} */
  const sums = new Map();
  for (const leaf of leaves) {
    if (leaf.row) sums.set(leaf.row, (sums.get(leaf.row) ?? 0) + leaf[amount]);
  }
  return sums;
}

/**
 * @param {State} state
 * @returns {Scene}
 */
function sceneOf(state) {
  measureRows(state.isGzip);
  const isSearch = state.query.trim() !== "";
  const tree = treeNamed(state.view.tree);
  const matches = new Set(isSearch ? tree.nodes.filter(matcherOf(state.query)) : []);
  const limits = new Map(state.zooms.filter((zoom) => zoom.tree !== state.view.tree).map((zoom) => [zoom.tree, figuresUnder(zoom.node)]));
  const isIncluded = (/** @type {TreeNode} */ leaf) => (!isSearch || matches.has(leaf))
    && (!state.view.area || leaf.row?.area === state.view.area) && [...limits.values()].every((limit) => limit.has(leaf.row));
  weigh(tree, {
    // Under a zoom to some sources, only the part of a function that was written there counts.
    figures: (leaf) => isIncluded(leaf) ? limits.get("sources")?.get(leaf.row) ?? leaf.figures : null,
    lists: isSearch ? () => true : state.view.lists,
    value: state.view.value,
  });
  const box = zoomedBox(state);
  const zoomed = state.skipped > 0 && state.skipped < drawableChildren(box).length ? crowdOf(box, state.skipped) : box;
  const counted = leavesUnder(zoomed).filter((leaf) => leaf.largest);
  const leaves = counted.filter((leaf) => leaf.count > 0);
  const here = amountsByRow(leaves, state.view.amount);
  const everywhere = new Set([...matches].map((leaf) => leaf.row));
  return { zoomed, counted, leaves, here, elsewhere: isSearch ? everywhere.size - here.size : 0 };
}

/**
 * Returns the change of state that zooms to a node of a tree.
 * @param {Zoom[]} zooms those to keep, unless they are in that tree
 * @param {string} tree
 * @param {TreeNode} node
 */
function zoomedTo(zooms, tree, node) {
  const box = node.kind === "crowd" && node.parent ? node.parent : node;
  const others = zooms.filter((zoom) => zoom.tree !== tree);
  return { zooms: box.parent ? [...others, { tree, node: box }] : others, skipped: node.skipped };
}

/**
 * Returns the change of state that zooms out a step, or null at the top.
 * @param {State} state
 */
function zoomedOut(state) {
  const last = state.zooms.at(-1);
  if (state.skipped > 0) return { skipped: 0 };
  return last?.node.parent ? zoomedTo(state.zooms, last.tree, last.node.parent) : null;
}

/**
 * Returns the part of the address after "#".
 * @param {State} state
 */
function fragmentOf(state) {
  const fragment = new URLSearchParams({ view: state.view.name });
  if (state.isGzip) fragment.set("bytes", "gzip");
  for (const { tree, node } of state.zooms) {
    for (const name of addressOf(node)) fragment.append(tree, name);
  }
  if (state.skipped > 0) fragment.set("skip", String(state.skipped));
  if (state.query) fragment.set("search", state.query);
  if (state.selected) fragment.set("row", String(state.selected.id));
  if (state.sort) fragment.set(state.descending ? "down" : "up", state.sort.title);
  return fragment.toString();
}

/**
 * Reads what fragmentOf wrote. What this report does not have is left out.
 * @param {string} text
 * @returns {State}
 */
function stateOf(text) {
  const fragment = new URLSearchParams(text || report.start);
  const trees = new Set([...fragment.keys()].filter((key) => views.some((view) => view.tree === key)));
  const zooms = [...trees].map((tree) => ({ tree, node: nodeAt(treeNamed(tree), fragment.getAll(tree)) }));
  const sortTitle = fragment.get("down") ?? fragment.get("up");
  const selected = text ? Number(fragment.get("row") ?? -1) : report.selected;
  return {
    view: views.find((view) => view.name === fragment.get("view")) ?? views[0],
    isGzip: report.gzip && fragment.get("bytes") === "gzip",
    zooms: zooms.filter((zoom) => zoom.node.parent),
    skipped: Math.max(0, Math.trunc(Number(fragment.get("skip"))) || 0),
    query: fragment.get("search") ?? "",
    selected: rows[selected] ?? null,
    sort: columns.find((column) => column.title === sortTitle) ?? null,
    descending: !fragment.has("up"),
  };
}
