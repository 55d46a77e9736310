// The report, as page_data.go writes it, and its rows.

/** @typedef {{bytes: number, code: number, gzip?: number, brotli?: number}} Totals */

/** @typedef {{name: string, shortName: string, history: string, totals: string[]}} StoredFile */

/**
 * A row as it is stored. Its text, but for the name, is a place in the report's strings.
 * @typedef {StoredSizes & {
 *   n: string, r?: number, x?: (StoredSizes & {f: number})[], q?: boolean,
 *   k: number, a: number, p?: number, m?: number, g?: number[], w?: number, h?: number, t?: number,
 *   f?: number, o?: number, e?: number, c?: number[], u?: number[]}} StoredRow
 */

/**
 * @typedef {object} StoredReport
 * @property {string} title
 * @property {string} tally of a diff: how many functions or files came, went, grew and shrank
 * @property {Totals} new
 * @property {Totals} [old]
 * @property {boolean} savings
 * @property {number} saving
 * @property {boolean} gzip whether the rows have shares of that size
 * @property {boolean} sources whether functions have portions
 * @property {boolean} byGeneric whether the groups are the instances of one function
 * @property {number} top how many rows the table lists at a time, or 0
 * @property {string} start the state to open in, if the address has none
 * @property {number} selected a row, or -1
 * @property {{text: string, passed?: boolean}[]} notes
 * @property {StoredFile[]} files of a set
 * @property {(StoredSizes & {row: number})[]} charges of a diff: each function's change with all that it needs
 * @property {string[]} strings
 * @property {StoredRow[]} rows
 */

/**
 * A run of bytes that no other row has, or an import, or in a diff what was removed.
 * @typedef {object} RowParts
 * @property {number} id its place in rows
 * @property {string} name
 * @property {string} kind
 * @property {string} area the box at the top of the map, such as Code
 * @property {string} file in a set
 * @property {string} module in a component
 * @property {string[]} groups the boxes that it lies in within its area, the outermost first
 * @property {string} hint
 * @property {number | null} retained in raw bytes
 * @property {(Figures & {source: string})[]} portions
 * @property {boolean} isOnlyInSources
 * @property {string} reason how the row `from` keeps it alive
 * @property {number} from a row or -1, as are the next two
 * @property {number} dominator
 * @property {number} neededBy in a diff, the function that it came or went with
 * @property {number[]} calls or what a table of functions holds
 * @property {number[]} users of a piece of data
 * @property {boolean} isUnreachable
 * @property {string} searchText once it is needed
 * @typedef {Figures & RowParts} Row
 */

/** @type {StoredReport} */
const report = JSON.parse($("data").textContent ?? "");
const isDiff = report.old !== undefined;

/** @param {number} [place] */
const storedText = (place) => report.strings[place ?? 0];

/** @param {number} [link] */
const linkedRow = (link) => (link ?? 0) - 1;

/** @type {never[]} Shared by the many rows that have nothing in a list. */
const NOTHING = [];

/** @type {Row[]} */
const rows = report.rows.map((stored, id) => {
  const kind = storedText(stored.k);
  const status = storedText(stored.t);
  return {
    id, kind, status,
    sizes: stored,
    bytes: stored.b ?? 0,
    delta: stored.d ?? 0,
    saving: stored.s ?? 0,
    name: stored.n,
    area: storedText(stored.a),
    file: storedText(stored.p),
    module: storedText(stored.m),
    groups: stored.g?.map(storedText) ?? NOTHING,
    hint: storedText(stored.h),
    retained: stored.r ?? null,
    portions: stored.x?.map((sizes) => ({ ...figuresOf(sizes, ""), source: storedText(sizes.f) })) ?? NOTHING,
    isOnlyInSources: stored.q ?? false,
    reason: storedText(stored.w),
    from: linkedRow(stored.f),
    dominator: linkedRow(stored.o),
    neededBy: linkedRow(stored.e),
    calls: stored.c?.map(linkedRow) ?? NOTHING,
    users: stored.u?.map(linkedRow) ?? NOTHING,
    isUnreachable: kind === "function" && !stored.w && status !== "removed",
    searchText: "",
  };
});

/** The rows that sum to the file. */
const countedRows = rows.filter((row) => !row.isOnlyInSources);

const files = new Map(report.files.map((file) => [file.name, file]));
const isSet = files.size > 0;

/** @param {Row} row */
const groupOf = (row) => row.groups[0] ?? row.area;

/** @param {Row} row */
const isFunction = (row) => row.kind === "function" || row.kind === "import";

/** @param {Row} row */
const isString = (row) => row.kind === "piece" && row.name.startsWith('"');

/** @param {Row} row */
const isInferred = (row) => row.reason.startsWith("inferred");

/**
 * Returns what helps the reader to place a row, in a few words.
 * @param {Row} row
 */
function remarkOn(row) {
  const user = rows[row.users[0] ?? (row.kind === "piece" ? row.from : -1)];
  const others = row.users.length > 1 ? ` and ${comma(row.users.length - 1)} more` : "";
  const needer = rows[row.neededBy];
  const remarks = [row.isUnreachable ? "unreachable" : "", row.kind === "import" ? "import" : "", row.hint];
  if (needer) remarks.push(`${row.status === "removed" ? "was " : ""}needed by ${needer.name.slice(0, LONGEST_LABEL)}`);
  else if (user) remarks.push(`used by ${user.name.slice(0, LONGEST_LABEL)}${others}`);
  else if (row.kind === "piece" && row.area === "Data") remarks.push("no known user");
  return remarks.filter(Boolean).join(" · ");
}

/**
 * Returns the path that keeps a row alive, from its root down.
 * @param {Row} row
 */
function whyPath(row) {
  const path = [];
  for (let step = row; step?.reason; step = rows[step.from]) path.push(step);
  return path.reverse();
}

/**
 * Returns a test for the leaves that have every word of a query. Punctuation
 * between letters stands for any other, since toolchains spell one name in many
 * ways: Go's linker writes regexp/syntax as regexp_syntax, and (*Writer).Close as __Writer_.Close.
 * @param {string} query
 * @returns {(leaf: TreeNode) => boolean}
 */
function matcherOf(query) {
  /** @param {string} text */
  const literal = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const patterns = query.toLowerCase().split(/\s+/).filter(Boolean).map((word) => {
    const parts = word.replace(/^\(\*/, "").split(/(?<=[\p{L}\p{N}])[^\p{L}\p{N}]+(?=[\p{L}\p{N}])/u);
    return new RegExp(parts.map(literal).join("[^\\p{L}\\p{N}\\n]+"), "u");
  });
  return ({ row, figures }) => {
    if (!row) return false;
    const source = figures && "source" in figures ? String(figures.source).toLowerCase() : "";
    return patterns.every((pattern) => pattern.test(searchTextOf(row)) || pattern.test(source));
  };
}

/** @param {Row} row */
function searchTextOf(row) {
  // The other hints name a caller or a callee, which would match with all its neighbours.
  const quoted = row.hint.includes('"') ? row.hint : "";
  const mark = row.isUnreachable ? "unreachable" : "";
  row.searchText ||= [row.name, ...row.groups, row.area, row.file, row.status, quoted, mark].join("\n").toLowerCase();
  return row.searchText;
}
