// The trees that the map draws. Each holds every row, so that a box's sums count
// the rows that have no area in a view, such as removed functions. Nothing here
// recurses: a dominator tree is as deep as the longest chain of calls.

/**
 * A "scope" or a "folder" is left out where it holds only one thing. An "owner"
 * holds a function and what it keeps alive. A "crowd" stands for nodes too small to draw.
 * @typedef {"root" | "file" | "area" | "group" | "scope" | "folder" | "source" | "owner" | "crowd" | "row"} NodeKind
 */

/**
 * @typedef {object} TreeNode
 * @property {NodeKind} kind
 * @property {string} name
 * @property {TreeNode | null} parent
 * @property {TreeNode[]} children
 * @property {Map<string, TreeNode> | null} named its children by name, while the tree is built
 * @property {Row | null} row of a leaf
 * @property {Figures | null} figures of a leaf: those of its row, or of a portion of it
 * @property {Row | null} owner
 * @property {number} skipped of a crowd: how many of its parent's children are larger
 * @property {number} value its area; this and the rest are set by weigh
 * @property {number} count how many of its leaves the table lists
 * @property {number} bytes
 * @property {number} delta
 * @property {number} saving
 * @property {TreeNode | null} largest its leaf of the most area
 * @property {TreeNode[] | null} drawable its children that have an area, once they are sorted
 */

/**
 * @typedef {object} Tree
 * @property {TreeNode} root
 * @property {TreeNode[]} nodes parents first
 */

/**
 * @param {NodeKind} kind
 * @param {string} name
 * @param {Row | null} row
 * @returns {TreeNode}
 */
function newNode(kind, name, row = null) {
  return {
    kind, name, row, figures: row, parent: null, children: row ? NOTHING : [], named: null, owner: null, skipped: 0,
    value: 0, count: 0, bytes: 0, delta: 0, saving: 0, largest: null, drawable: null,
  };
}

/**
 * @param {TreeNode} parent
 * @param {TreeNode} child
 */
function adopt(parent, child) {
  child.parent = parent;
  parent.children.push(child);
  return child;
}

/**
 * Finds or makes an inner node.
 * @param {TreeNode} parent
 * @param {NodeKind} kind
 * @param {string} name
 */
function childNamed(parent, kind, name) {
  parent.named ??= new Map();
  const child = parent.named.get(name) ?? adopt(parent, newNode(kind, name));
  parent.named.set(name, child);
  return child;
}

/**
 * Finds or makes the box of a row's area, in its file and its core module.
 * @param {TreeNode} root
 * @param {Row} row
 */
function areaNode(root, row) {
  const file = row.file ? childNamed(root, "file", row.file) : root;
  const module = row.module && !isDiff ? childNamed(file, "file", row.module) : file;
  return childNamed(module, "area", row.area);
}

/**
 * Finds or makes the innermost of a row's groups.
 * @param {TreeNode} area
 * @param {string[]} groups
 */
function groupNode(area, groups) {
  let node = area;
  for (const name of groups) {
    if (node === area) node = childNamed(node, "group", name);
    else if (name !== node.name) node = childNamed(node, "scope", name);
  }
  return node;
}

/** Nests functions by crate, scope and generic name. */
function groupTree() {
  const root = newNode("root", "All");
  for (const row of countedRows) adopt(groupNode(areaNode(root, row), row.groups), newNode("row", row.name, row));
  return finishTree(root);
}

/** Puts inside each function what only it keeps alive. */
function retainedTree() {
  const root = newNode("root", "All");
  /** @type {Map<number, TreeNode>} */
  const boxes = new Map();
  for (const row of rows) {
    const owner = rows[row.dominator];
    if (owner && row.kind !== "import" && !boxes.has(owner.id)) boxes.set(owner.id, { ...newNode("owner", owner.name), owner });
  }
  for (const row of rows) {
    let parent = boxes.get(row.dominator) ?? areaNode(root, row);
    if (row.isUnreachable) parent = childNamed(parent, "group", "Unreachable");
    const box = boxes.get(row.id);
    adopt(box ? adopt(parent, box) : parent, newNode("row", row.name, row));
  }
  return finishTree(root);
}

/**
 * Finds or makes the box of a source file, inside those of its folders. Each is named by its whole path.
 * @param {TreeNode} outer
 * @param {string} source
 */
function sourceNode(outer, source) {
  let node = outer;
  for (const slash of source.matchAll(/(?<=[^/:])\//g)) node = childNamed(node, "folder", source.slice(0, slash.index));
  return childNamed(node, "source", source);
}

/** Nests the portions of functions by the folder and the file where they were written. */
function sourceTree() {
  const root = newNode("root", "All");
  /** @type {Map<string, TreeNode>} */
  const boxes = new Map();
  for (const row of rows) {
    for (const portion of row.portions) {
      const key = `${row.file}\n${portion.source}`;
      const box = boxes.get(key) ?? sourceNode(row.file ? childNamed(root, "file", row.file) : root, portion.source);
      boxes.set(key, box);
      adopt(box, newNode("row", row.name, row)).figures = portion;
    }
  }
  return finishTree(root);
}

/** @param {TreeNode} node */
const isPassage = (node) => node.kind === "scope" || node.kind === "folder";

/**
 * Drops the scopes and folders that hold just one node, and lists the rest.
 * @param {TreeNode} root
 * @returns {Tree}
 */
function finishTree(root) {
  const nodes = [root];
  for (const node of nodes) {
    node.named = null;
    node.children.forEach((child, i) => {
      while (isPassage(child) && child.children.length === 1) child = child.children[0];
      child.parent = node;
      node.children[i] = child;
      nodes.push(child);
    });
  }
  return { root, nodes };
}

/**
 * How the rows count in a view.
 * @typedef {object} Weights
 * @property {(leaf: TreeNode) => Figures | null} figures what counts of a leaf, if it counts at all
 * @property {(figures: Figures) => boolean} lists whether the table has it
 * @property {(figures: Figures) => number} value its area
 */

/**
 * Adds up the rows under each node.
 * @param {Tree} tree
 * @param {Weights} weights
 */
function weigh(tree, weights) {
  for (const node of tree.nodes) {
    const figures = node.row ? weights.figures(node) : null;
    node.value = figures ? weights.value(figures) : 0;
    node.count = figures && weights.lists(figures) ? 1 : 0;
    node.bytes = figures?.bytes ?? 0;
    node.delta = figures?.delta ?? 0;
    node.saving = figures?.saving ?? 0;
    node.largest = figures ? node : null;
    node.drawable = null;
  }
  for (let i = tree.nodes.length - 1; i > 0; i--) {
    const node = tree.nodes[i];
    if (node.parent) addTo(node.parent, node);
  }
}

/**
 * @param {TreeNode} sum
 * @param {TreeNode} node
 */
function addTo(sum, node) {
  sum.value += node.value;
  sum.count += node.count;
  sum.bytes += node.bytes;
  sum.delta += node.delta;
  sum.saving += node.saving;
  if (node.largest && node.largest.value >= (sum.largest?.value ?? 0)) sum.largest = node.largest;
}

/**
 * Returns the children that have an area, largest first.
 * @param {TreeNode} node
 */
function drawableChildren(node) {
  node.drawable ??= node.children.filter((child) => child.value > 0).sort((a, b) => b.value - a.value);
  return node.drawable;
}

/**
 * Returns a node for all but the largest few of a node's drawable children.
 * @param {TreeNode} node
 * @param {number} skipped
 */
function crowdOf(node, skipped) {
  const children = drawableChildren(node).slice(skipped);
  const crowd = newNode("crowd", `${comma(children.length)} smaller`);
  crowd.parent = node.kind === "crowd" ? node.parent : node;
  crowd.skipped = node.skipped + skipped;
  crowd.children = children;
  for (const child of children) addTo(crowd, child);
  return crowd;
}

/** @param {TreeNode} ancestor */
function leavesUnder(ancestor) {
  const nodes = [ancestor];
  for (const node of nodes) {
    for (const child of node.children) nodes.push(child);
  }
  return nodes.filter((node) => node.row);
}

/**
 * Returns the nodes from the root down to this one.
 * @param {TreeNode | null} node
 */
function pathTo(node) {
  const path = [];
  for (; node; node = node.parent) path.push(node);
  return path.reverse();
}

/**
 * Returns the names that lead to a node. An owner goes by its row, as its path may be very long.
 * @param {TreeNode} node
 */
function addressOf(node) {
  if (node.owner) return [`@${node.owner.id}`];
  return pathTo(node).slice(1).filter((step) => step.kind !== "crowd").map((step) => step.name);
}

/**
 * Follows an address as far as it leads.
 * @param {Tree} tree
 * @param {string[]} address
 */
function nodeAt(tree, address) {
  let node = tree.root;
  if (/^@\d+$/.test(address[0])) return tree.nodes.find((box) => box.owner?.id === Number(address[0].slice(1))) ?? node;
  for (const name of address) {
    const child = node.children.find((box) => box.name === name && !box.row);
    if (!child) break;
    node = child;
  }
  return node;
}
