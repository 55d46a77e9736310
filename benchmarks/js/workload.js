// Runs one workload on one module, and prints as JSON a digest of the output
// and how long the work took.
//
//   node workload.js CACHE NAME train|time MODULE [COUNTERS]
//
// workloads/NAME.js exports `inputs`, which makes each of the two inputs, and
// `load`, which starts the package's own JavaScript on the module and returns
// a function from an input to a list of outputs. Only that function is timed,
// which includes V8's lazy compilation and its tiering up.
//
// With COUNTERS, the module is an instrumented one, and its profile is saved.
import { createHash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { resolve } from "node:path";
import { Random } from "./random.js";

const [cache, name, inputName, modulePath, countersPath] = process.argv.slice(2);
const workload = await import(`./workloads/${name}.js`);
const module = new WebAssembly.Module(readFileSync(modulePath));

// The packages keep their instance to themselves. Catching it gives the counters,
// and proves that the package runs this module and not its own copy.
let instance;
const { Instance, instantiate } = WebAssembly;
const caught = (source, made) => (source === module ? (instance = made) : made);
WebAssembly.Instance = new Proxy(Instance, { construct: (_, args) => caught(args[0], new Instance(...args)) });
WebAssembly.instantiate = async (...args) => caught(args[0], await instantiate(...args));

const work = await workload.load(module, createRequire(resolve(cache, "package.json")));
if (!instance) throw new Error(`${name} did not instantiate ${modulePath}`);
const input = workload.inputs[inputName](new Random(`${name} ${inputName}`));

const startCPU = process.threadCpuUsage();
const start = process.hrtime.bigint();
const outputs = await work(input);
const wall = Number(process.hrtime.bigint() - start);
const { user, system } = process.threadCpuUsage(startCPU);

if (countersPath) {
  const word = instance.exports.wasm_outline_profile;
  const file = Buffer.alloc(4 * word(0));
  for (let i = 0; 4 * i < file.length; i++) file.writeInt32LE(word(i), 4 * i);
  writeFileSync(countersPath, file);
}

const hash = createHash("sha256");
for (const output of outputs) hash.update(output).update("\0");
const bytes = outputs.reduce((sum, output) => sum + output.length, 0);
const result = { digest: hash.digest("hex"), bytes, wall, cpu: 1000 * (user + system) };
// Go's runtime leaves timers behind, which would keep Node alive.
process.stdout.write(JSON.stringify(result) + "\n", () => process.exit(0));
