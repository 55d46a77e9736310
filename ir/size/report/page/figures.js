// The sizes of rows, raw or as their shares of the gzip size.

/** @typedef {{b?: number, z?: number, d?: number, y?: number, s?: number}} StoredSizes bytes, gzip, the change in each, and the saving */

/**
 * The sizes of a row, or of the portion of a function that was written in one source file.
 * @typedef {object} Figures
 * @property {StoredSizes} sizes
 * @property {number} bytes in the chosen metric, as is the next
 * @property {number} delta
 * @property {number} saving
 * @property {string} status in a diff
 */

/**
 * @param {StoredSizes} sizes
 * @param {string} status
 * @returns {Figures}
 */
const figuresOf = (sizes, status) => ({ sizes, bytes: sizes.b ?? 0, delta: sizes.d ?? 0, saving: sizes.s ?? 0, status });

/**
 * Sets the figures of all the rows to one metric.
 * @param {boolean} isGzip
 */
function measureRows(isGzip) {
  /** @param {Figures} figures */
  const measure = (figures) => {
    figures.bytes = (isGzip ? figures.sizes.z : figures.sizes.b) ?? 0;
    figures.delta = (isGzip ? figures.sizes.y : figures.sizes.d) ?? 0;
  };
  for (const row of rows) {
    measure(row);
    row.portions.forEach(measure);
  }
}

/** @param {Figures} figures */
const rawBytes = (figures) => figures.sizes.b ?? 0;

const totalBytes = () => (state.isGzip ? report.new.gzip : report.new.bytes) ?? 0;

const byteUnit = () => state.isGzip ? "gzip byte" : "byte";
