// Runs a workload in Node.js or Bun. Outside a trial it makes one pass, and prints the
// digest. If the module has block counters, it saves their profile.
//
//   node workload.js REQUEST
import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { contend, start } from "./harness.js";

// Standard output is for the reply.
globalThis.console = new console.Console(process.stderr);

const request = JSON.parse(process.argv[2]);
const workload = await import(`./workloads/${request.workload}.js`);
const host = { require: createRequire(join(request.cache, "package.json")), read: (name) => readFileSync(request[name]) };

if (request.url) await contend(request, workload, host);

const { pass, instance } = await start(request, workload, host);
const digest = await pass();
if (request.counters) {
  const word = instance().exports.wasm_outline_profile;
  const file = Buffer.alloc(4 * word(0));
  for (let i = 0; 4 * i < file.length; i++) file.writeInt32LE(word(i), 4 * i);
  writeFileSync(request.counters, file);
}
// Go's runtime leaves timers behind, which would keep the process alive.
process.stdout.write(digest + "\n", () => process.exit(0));
