// Shortening names to the room that there is.

const LONGEST_LABEL = 400; // characters of a name that are worth looking at

/**
 * Divides a name into its path and its last part, minding brackets.
 * @param {string} name
 */
function splitName(name) {
  let depth = 0;
  let cut = 0;
  for (const { 0: mark, index } of name.matchAll(/->|[<([{]|[>)\]}]|::(?!<)|[./#](?=[^\d./])/g)) {
    const end = index + mark.length;
    if ("<([{".includes(mark)) depth++;
    else if (">)]}".includes(mark)) depth = Math.max(0, depth - 1);
    else if (depth === 0 && mark !== "->" && name[end] !== "{" && name[index - 1] !== " ") cut = end;
  }
  return [name.slice(0, cut), name.slice(cut)];
}

/**
 * Returns a row's name as elements, so that its path gives way before its last part.
 * @param {Row} row
 */
function nameParts(row) {
  const [path, last] = isFunction(row) ? splitName(row.name) : ["", row.name];
  return [el("span", { className: "path" }, path), el("span", {}, last)];
}

/**
 * Drops from a name the path of the nearest box around it that has a part of it.
 * @param {string} name
 * @param {TreeNode | null} box
 */
function relativeName(name, box) {
  for (; box; box = box.parent) {
    const rest = name.startsWith(box.name) && name.slice(box.name.length).match(/^(?:::|[./#])([^<].*)/);
    if (rest) return rest[1];
  }
  return name;
}

/**
 * Returns as many of the last parts of a path as fit, and at least one that says something.
 * @param {string} path
 * @param {number} room
 */
function pathEnd(path, room) {
  if (path.length <= room) return path;
  const telling = path.replace(/(\/src|\/lib){1,2}$/, "");
  const slash = telling.indexOf("/", telling.length - room);
  return telling.length <= room ? telling : telling.slice((slash < 0 ? telling.lastIndexOf("/") : slash) + 1);
}

/**
 * Returns the end of a group's name where its start would not tell it from the groups beside it.
 * @param {TreeNode} node
 * @param {number} room
 */
function tellingEnd(node, room) {
  const start = node.name.slice(0, Math.max(1, room - 1));
  const isAmbiguous = node.parent?.children.some((other) => other !== node && !other.row && other.name.startsWith(start));
  return isAmbiguous ? `…${node.name.slice(1 - Math.max(2, room))}` : null;
}

/**
 * Returns as much of a node's name as fits in so many characters.
 * @param {TreeNode} node
 * @param {TreeNode | null} around the box that it is shown in
 * @param {number} room
 */
function labelOf(node, around, room) {
  const name = node.name.slice(0, LONGEST_LABEL);
  if (node.row && !isFunction(node.row)) return name.replace(/^(data|custom section) /, "");
  if (node.kind === "crowd") return name;
  const relative = relativeName(name, around);
  if (node.kind === "file" && name.length > room && files.has(name)) return files.get(name)?.shortName ?? name;
  if (node.kind === "file" || node.kind === "folder" || node.kind === "source") return pathEnd(relative, room);
  const label = relative.replace(/(?<=[<(,&* ])(?:\w+::)+(?=\w)/g, ""); // without the paths of its arguments
  if (label.length <= room) return label;
  const last = label.match(/^func\[(\d+)\]$/)?.[1] ?? splitName(label)[1];
  return node.kind === "group" && last.length > room ? tellingEnd(node, room) ?? last : last;
}
