// The ways to look at a report: the views of the map, and the columns of the table.

/**
 * @typedef {object} View
 * @property {string} name
 * @property {string} help
 * @property {string} tree a key of treeBuilders
 * @property {(figures: Figures) => number} value a row's area
 * @property {(figures: Figures) => boolean} lists whether the table has a row, unless it is searched for
 * @property {"bytes" | "delta" | "saving"} amount what a cell says under its name
 * @property {string} [area] the only one whose rows count
 * @property {string} [sort] the column to sort by, if not the area
 */

/**
 * @typedef {object} Column
 * @property {string} title
 * @property {string} className which also says how soon it gives way where room is short
 * @property {(row: Row) => string | number | null} key null sorts last, either way
 * @property {(row: Row) => string} text
 * @property {boolean} [isText] it sorts upwards first
 * @property {string} [help]
 */

const RETAINED_HELP = "Retained is what would go if a function went: itself, and the functions and data that only it keeps alive, in raw bytes.";
const HERE_HELP = "Here is the part of a function that was written in these files. Inlined code counts where it was written.";
const GZIP_HELP = "A row's gzip size is its share of the compressed file. The shares sum to that size.";

/** @type {Map<string, () => Tree>} */
const treeBuilders = new Map([["groups", groupTree], ["retained", retainedTree], ["sources", sourceTree]]);
/** @type {Map<string, Tree>} */
const builtTrees = new Map();

/** @param {string} name */
function treeNamed(name) {
  const tree = builtTrees.get(name) ?? (treeBuilders.get(name) ?? groupTree)();
  builtTrees.set(name, tree);
  return tree;
}

/** @type {Omit<View, "name" | "help">} */
const BY_SIZE = {
  tree: "groups",
  value: (row) => row.bytes,
  lists: (row) => rawBytes(row) > 0 || row.delta !== 0,
  amount: "bytes",
};

/** @type {Omit<View, "name" | "help">} */
const BY_CHANGE = {
  tree: "groups",
  value: (row) => Math.abs(row.delta),
  lists: (row) => row.delta !== 0 || row.status !== "",
  amount: "delta",
};

const SOURCES = { name: "Sources", help: "The code, by the folder and the file where it was written", tree: "sources" };
const DATA = { name: "Data", help: "Only the data", area: "Data" };
const hasData = rows.some((row) => row.area === DATA.area);

/** @returns {View[]} */
function diffViews() {
  return [
    { ...BY_CHANGE, name: "Changes", help: "Area is the change" },
    ...report.sources ? [{ ...BY_CHANGE, ...SOURCES }] : [],
    ...hasData ? [{ ...BY_CHANGE, ...DATA }] : [],
    { ...BY_SIZE, name: isSet ? "Whole files" : "Whole file", help: "Area is the new size", sort: "New" },
  ];
}

/** @returns {View[]} */
function sizeViews() {
  /** @type {View[]} */
  const list = [
    { ...BY_SIZE, name: "Groups", help: "By crate, namespace or package", sort: "Bytes" },
    ...report.sources ? [{ ...BY_SIZE, ...SOURCES, sort: "Here" }] : [],
    ...hasData ? [{ ...BY_SIZE, ...DATA, sort: "Bytes" }] : [],
    { ...BY_SIZE, name: "Retained", help: "Each function holds what only it keeps alive", tree: "retained", sort: "Retained" },
  ];
  if (report.savings) {
    list.push({
      name: "Saving", help: "Area is what outlining would save", tree: "groups", sort: "Saving",
      value: (row) => Math.max(0, row.saving),
      lists: (row) => row.saving > 0,
      amount: "saving",
    });
  }
  return list;
}

const views = isDiff ? diffViews() : sizeViews();

/**
 * Returns what a cell says under its name.
 * @param {TreeNode} node
 */
function amountOf(node) {
  const amount = node[state.view.amount];
  return state.view.amount === "delta" ? signed(amount, roughly) : roughly(Math.max(0, amount));
}

/**
 * @param {string} title
 * @param {string} className
 * @param {(row: Row) => string} textOf
 * @returns {Column}
 */
function textColumn(title, className, textOf) {
  return { title, className, isText: true, key: (row) => textOf(row) || null, text: textOf };
}

/**
 * A column of figures, which is blank where a row has none.
 * @param {string} title
 * @param {string} className
 * @param {(row: Row) => number | null} figureOf
 * @param {(n: number) => string} format
 * @returns {Column}
 */
function figureColumn(title, className, figureOf, format = comma) {
  const key = (/** @type {Row} */ row) => figureOf(row) || null;
  return { title, className, key, text: (row) => key(row) === null ? "" : format(key(row) ?? 0) };
}

/** @returns {Column[]} */
function figureColumns() {
  const here = { ...figureColumn("Here", "here", (row) => scene.here.get(row) ?? null, isDiff ? signed : comma), help: HERE_HELP };
  const inSources = report.sources ? [here] : [];
  if (isDiff) {
    return [
      textColumn("Status", "minor", (row) => row.status),
      figureColumn("Old", "spare optional", (row) => row.kind === "other" ? null : row.bytes - row.delta),
      figureColumn("New", "minor", (row) => row.bytes),
      figureColumn("Change", "change", (row) => row.delta, signed),
      ...inSources,
    ];
  }
  return [
    ...inSources,
    figureColumn("Bytes", "raw", rawBytes),
    ...report.gzip ? [figureColumn("Gzip", "gzip", (row) => row.sizes.z ?? null)] : [],
    figureColumn("Share", "spare optional", (row) => row.bytes, (bytes) => percent(bytes, totalBytes())),
    { ...figureColumn("Retained", "minor", (row) => row.retained), help: RETAINED_HELP },
    ...report.savings ? [figureColumn("Saving", "minor", (row) => row.saving)] : [],
  ];
}

const columns = [
  textColumn("Name", "name", (row) => row.name),
  ...isSet ? [textColumn("File", "group", (row) => files.get(row.file)?.shortName ?? "")] : [],
  textColumn("Group", isSet ? "group second" : "group", groupOf),
  ...figureColumns(),
];
