
// The treemap: squarified (Bruls, Huizing and van Wijk), and drawn only as far
// as can be seen, so its cost depends on the screen and not on the module.

const HEADING = 18; // pixels above a box's children
const LEAST_AREA = 110; // of a cell, in square pixels
const MOST_LEVELS = 6;

// squarify calls place(node, x, y, width, height) for each of the nodes, which come largest first.
function squarify(nodes, x, y, width, height, place) {
  const scale = width * height / nodes.reduce((sum, n) => sum + n.value, 0);
  for (let start = 0; start < nodes.length;) {
    const side = Math.min(width, height);
    let end = start, area = 0, least = Infinity, most = 0, best = Infinity;
    for (; end < nodes.length; end++) {
      const next = nodes[end].value * scale;
      [least, most] = [Math.min(least, next), Math.max(most, next)];
      const thick = ((area + next) / side) ** 2;
      const worst = Math.max(most / thick, thick / least);
      if (worst > best) break;
      [best, area] = [worst, area + next];
    }
    const thickness = area / side;
    let along = 0;
    for (const node of nodes.slice(start, end)) {
      const length = node.value * scale / thickness;
      if (width >= height) place(node, x, y + along, thickness, length);
      else place(node, x + along, y, length, thickness);
      along += length;
    }
    if (width >= height) [x, width] = [x + thickness, width - thickness];
    else [y, height] = [y + thickness, height - thickness];
    start = end;
  }
}

// visible returns a node's children, with those too small to draw in one crowd.
function visible(node, area, isTop) {
  const children = childrenOf(node);
  let n = children.findIndex((c) => c.value / node.value * area < LEAST_AREA);
  if (n < 0 || n === children.length - 1) return children;
  // Zooming into a crowd must bring some of it into view.
  if (isTop) n = Math.max(n, Math.min(children.length - 2, 400));
  return [...children.slice(0, n), crowd(node, children.slice(n))];
}

// layOut returns the cells under top, each box before what it holds.
function layOut(top, width, height) {
  const cells = [];
  const fill = (node, x, y, w, h, level) => squarify(visible(node, w * h, level === 0), x, y, w, h, (child, cx, cy, cw, ch) => {
    const gap = child.row ? 1 : 2;
    const [left, upper] = [Math.round(cx), Math.round(cy)];
    const cell = { node: child, level, x: left, y: upper, w: Math.round(cx + cw) - left - gap, h: Math.round(cy + ch) - upper - gap };
    if (cell.w < 1 || cell.h < 1) return;
    // A group stays one labelled tile until there is room to read what is in it.
    const room = level < 2 ? cell.w > 64 && cell.h > 52 : cell.w > 130 && cell.h > 84;
    cell.isBox = !child.row && !child.isCrowd && room && level < MOST_LEVELS;
    cells.push(cell);
    if (cell.isBox) fill(child, cell.x + 3, cell.y + HEADING, cell.w - 5, cell.h - HEADING - 2, level + 1);
  });
  if (top.value > 0 && width > 0 && height > 0) fill(top, 0, 0, width + 2, height + 2, 0);
  return cells;
}
