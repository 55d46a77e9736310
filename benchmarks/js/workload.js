// Does a workload's jobs once on one module, and prints a digest of the output.
// If the module has block counters, it saves their profile.
//
//   node --preserve-symlinks workload.js REQUEST
import { readFileSync, writeFileSync } from "node:fs";
import { digest, reply, request, start } from "./harness.js";

const { work, instance } = await start(readFileSync(request.modules[0]));
const result = await digest(work);
const word = instance.exports.wasm_outline_profile;

if (request.counters) {
  const file = Buffer.alloc(4 * word(0));
  for (let i = 0; 4 * i < file.length; i++) file.writeInt32LE(word(i), 4 * i);
  writeFileSync(request.counters, file);
}
reply(result);
