// Unpacks the module of the npm package ripgrep, which keeps it in a script.
//
//   node ripgrep.js SCRIPT OUTPUT
import { writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { brotliDecompressSync } from "node:zlib";

const [script, output] = process.argv.slice(2);
const { getCompressedBytes } = await import(pathToFileURL(script));
writeFileSync(output, brotliDecompressSync(getCompressedBytes()));
