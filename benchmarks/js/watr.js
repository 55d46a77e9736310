// Runs watr's optimiser, a peer that also outlines, with its defaults.
//
//   node watr.js CACHE IN.wat OUT.wasm
import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { resolve } from "node:path";

const [cache, input, output] = process.argv.slice(2);
const require = createRequire(resolve(cache, "package.json"));
const optimize = require("watr/optimize").default;
const compile = require("watr/compile").default;
writeFileSync(output, compile(optimize(readFileSync(input, "utf8"))));
