// Exits 0 if V8 accepts the module, and otherwise says why not.
//
//   node validate.js MODULE
import { readFileSync } from "node:fs";

new WebAssembly.Module(readFileSync(process.argv[2]));
