// The brotli crate through brotli-wasm: compress text at several qualities, and
// expand it again. One input is prose; the other is JSON records.
import { many, times } from "../random.js";

export async function load(module, require) {
  const { default: init, compress, decompress } = require("./corpus/brotli/pkg.web/brotli_wasm.js");
  await init(module);
  return ([text, quality]) => {
    const compressed = compress(text, { quality });
    return [compressed, decompress(compressed)];
  };
}

const utf8 = (text) => new TextEncoder().encode(text);

const prose = (r, lines) => utf8(many(lines, () => r.sentence(4, 20) + "."));

const records = (r, count) =>
  utf8(JSON.stringify(times(count, (id) => ({ id, name: r.sentence(1, 3), seen: r.date(), colour: r.colour(), price: r.decimal(1, 500) }))));

export const inputs = {
  train: (r) => [[prose(r, 3000), 11], [prose(r, 20000), 6], [prose(r, 30000), 2]],
  time: (r) => [[records(r, 2000), 5], [records(r, 75), 11], [records(r, 800), 9], [records(r, 4000), 1]],
};
