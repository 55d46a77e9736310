// Drawing the map, and moving about it by mouse and by keyboard.

// The size of a label's text, roughly, in pixels.
const LETTER_WIDTH = 6.4;
const BOLD_LETTER_WIDTH = 7.2;
const LINE_HEIGHT = 13;
const LABEL_PADDING = { w: 7, h: 3 };
const LEAST_LABELLED = { w: 36, h: 16 };
const AMOUNT_WIDTH = 66;
const MOST_LINES = 4;
const LEAST_WRAPPED_LETTERS = 7;
const LONGEST_WRAPPED_LABEL = 120;
const ALTERNATE_SHADE = 0.35; // tells a box from the one around it
// Tab stops at so many of the largest cells. The arrow keys reach them all.
const MOST_TAB_STOPS = 12;
const TIP_OFFSET = { x: 14, y: 18 };
const TIP_MARGIN = 8;

/** @type {Map<EventTarget | null, Cell>} */
let cellsByElement = new Map();

/**
 * Returns the cell that a click leads to: the outermost around it that is more
 * than an area. So a click anywhere in a package opens that package.
 * @param {Cell} cell
 */
function stepTowards(cell) {
  let step = cell;
  for (let outer = cell.outer; outer; outer = outer.outer) {
    if (outer.node.kind !== "area") step = outer;
  }
  return step.node.kind === "crowd" ? step.outer ?? step : step;
}

/** @param {Cell} cell */
function activateCell(cell) {
  const step = stepTowards(cell);
  const selected = cell.node.row ?? cell.node.owner ?? state.selected;
  if (step.node.row) choose({ selected });
  else navigate({ selected, ...zoomedTo(state.zooms, state.view.tree, step.node) });
}

/** @param {Cell} cell */
function cellColour({ node, level, isOpen }) {
  if (!isOpen) return nodeColour(node);
  return { ...isDiff ? GREY : nodeColour(node), shade: (level % 2) * ALTERNATE_SHADE };
}

/**
 * Returns a cell's name and its amount, as far as there is room.
 * @param {Cell} cell
 */
function cellLabel({ node, outer, isOpen, w, h }) {
  if (w < LEAST_LABELLED.w || h < LEAST_LABELLED.h) return [];
  const amount = amountOf(node);
  const perLine = Math.floor((w - LABEL_PADDING.w) / LETTER_WIDTH);
  const allLines = Math.floor((h - LABEL_PADDING.h) / LINE_HEIGHT);
  const amountLines = allLines >= 2 && amount.length <= perLine ? 1 : 0;
  const lines = isOpen ? 1 : Math.min(MOST_LINES, allLines - amountLines);
  const groupRoom = Math.floor((w - LABEL_PADDING.w) / BOLD_LETTER_WIDTH);
  const rowRoom = node.name.endsWith("]") ? perLine : perLine * Math.min(2, lines);
  const name = labelOf(node, outer?.node ?? scene.zoomed, node.kind === "group" ? groupRoom : rowRoom);

  // Lines may break after each part of a name.
  const wraps = lines > 1 && perLine >= LEAST_WRAPPED_LETTERS;
  const hint = node.row?.hint.startsWith('"') && lines > 2 ? ` ${node.row.hint}` : "";
  const parts = wraps ? (name + hint).slice(0, LONGEST_WRAPPED_LABEL).split(/(?<=::|[^_]_|[./<,( ])/) : [name];
  const label = el("b", { className: parts.length > 1 ? "wraps" : "" }, ...parts.flatMap((part) => [el("wbr", {}), part]).slice(1));
  label.style.maxHeight = `${lines * LINE_HEIGHT + LABEL_PADDING.h - 1}px`;
  const hasAmount = isOpen ? w > BOLD_LETTER_WIDTH * name.length + AMOUNT_WIDTH : amountLines > 0;
  return hasAmount ? [label, el("span", {}, amount)] : [label];
}

/** @param {Cell} cell */
function drawCell(cell) {
  const { node, x, y, w, h } = cell;
  const element = el("div", { className: "cell" }, ...cellLabel(cell));
  element.style.cssText = `left:${x}px;top:${y}px;width:${w}px;height:${h}px;`;
  if (cell.isOpen) element.classList.add("box");
  else if (!node.row) element.classList.add(node.kind === "crowd" ? "crowd" : "shut");
  if (node.row?.isUnreachable) element.classList.add("dead");
  if (stepTowards(cell) === cell) {
    Object.assign(element, { role: "button", tabIndex: -1, ariaLabel: `${node.name.slice(0, LONGEST_LABEL)}, ${amountOf(node)}` });
  } else {
    element.ariaHidden = "true";
  }
  return paint(element, cellColour(cell));
}

/** Returns the cells that the keyboard can reach. */
const stepElements = () => elementsIn($("map")).filter((element) => element.role === "button");

function emptyMapText() {
  if (state.query.trim() && scene.leaves.length === 0) return scene.elsewhere > 0 ? "Nothing here matches." : "Nothing matches.";
  if (scene.leaves.length > 0) return "The rows below have no area in this view.";
  return isDiff && state.zooms.length === 0 ? "Nothing changed in size." : "There is nothing here in this view.";
}

function drawMap() {
  const map = $("map");
  const drawn = document.createDocumentFragment();
  cellsByElement = new Map();
  for (const cell of layOut(scene.zoomed, map.clientWidth, map.clientHeight)) cellsByElement.set(drawn.appendChild(drawCell(cell)), cell);
  if (cellsByElement.size === 0) drawn.append(el("p", {}, emptyMapText()));
  map.replaceChildren(drawn);
  const valueOf = (/** @type {HTMLElement} */ element) => cellsByElement.get(element)?.node.value ?? 0;
  for (const element of stepElements().sort((a, b) => valueOf(b) - valueOf(a)).slice(0, MOST_TAB_STOPS)) element.tabIndex = 0;
  $("tip").hidden = true;
}

/** Outlines the closed cells that hold the selected row. */
function markSelectedCells() {
  const leaves = state.selected ? scene.leaves.filter((leaf) => leaf.row === state.selected) : [];
  const holders = new Set(leaves.flatMap(pathTo));
  for (const element of elementsIn($("map"))) {
    const cell = cellsByElement.get(element);
    const nodes = cell?.node.kind === "crowd" ? cell.node.children : [cell?.node];
    element.classList.toggle("selected", !cell?.isOpen && nodes.some((node) => node && holders.has(node)));
  }
}

/**
 * Focuses the cell of a node, or else the first.
 * @param {TreeNode} node
 */
function focusCell(node) {
  const steps = stepElements();
  const element = steps.find((step) => cellsByElement.get(step)?.node === node) ?? steps[0] ?? $("map");
  element.focus({ preventScroll: true });
}

/**
 * @param {Cell} cell
 * @param {number} x
 * @param {number} y
 */
function showTip(cell, x, y) {
  const tip = $("tip");
  tip.hidden = false;
  tip.replaceChildren(el("b", {}, cell.node.name.slice(0, LONGEST_LABEL)), factsOf(cell.node));
  const below = y + TIP_OFFSET.y;
  tip.style.left = `${Math.max(0, Math.min(x + TIP_OFFSET.x, innerWidth - tip.offsetWidth - TIP_MARGIN))}px`;
  tip.style.top = `${below + tip.offsetHeight > innerHeight ? y - tip.offsetHeight - TIP_MARGIN : below}px`;
}

/**
 * An arrow key goes to the next or the previous cell in the order of size. Unlike
 * a move across the screen, that reaches every cell.
 * @param {KeyboardEvent} event
 */
function onMapKey(event) {
  const cell = cellsByElement.get(event.target);
  if (!cell || hasModifier(event)) return;
  if (event.key === "Enter" || event.key === " ") {
    event.preventDefault();
    activateCell(cell);
  }
  moveFocus(event, stepElements(), ["ArrowLeft", "ArrowUp"], ["ArrowRight", "ArrowDown"]);
}

function listenToMap() {
  const map = $("map");
  const hideTip = () => {
    $("tip").hidden = true;
  };
  map.addEventListener("click", (event) => {
    const cell = cellsByElement.get(event.target);
    if (cell) activateCell(cell);
  });
  map.addEventListener("mousemove", (event) => {
    const cell = cellsByElement.get(event.target);
    if (cell) showTip(cell, event.clientX, event.clientY);
    else hideTip();
  });
  map.addEventListener("focusin", (event) => {
    const cell = cellsByElement.get(event.target);
    const { x, y } = map.getBoundingClientRect();
    if (cell && map.querySelector(":focus-visible")) showTip(cell, x + cell.x, y + cell.y);
  });
  map.addEventListener("keydown", onMapKey);
  map.addEventListener("mouseleave", hideTip);
  map.addEventListener("focusout", hideTip);
}
