// Runs a workload on a module, through the JavaScript of the module's own package.
//
// workloads/NAME.js exports `inputs`, which makes the jobs of the "train" input
// and of the "time" input, and `load`, which starts the package on the module
// and returns a function from a job to a list of outputs. It may also export
// the `compileOptions` that its package compiles the module with.
//
// A package keeps one instance in its own variables, so each module gets a copy
// of the package: the same files, seen through a link of its own. That takes
// Node's --preserve-symlinks.
import { createHash, randomBytes } from "node:crypto";
import { mkdtempSync, readFileSync, symlinkSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { Random } from "./random.js";

// The request type of workload.go.
export const request = JSON.parse(process.argv[2]);

// Standard output is for the reply.
globalThis.console = new console.Console(process.stderr);

const workload = await import(`./workloads/${request.workload}.js`);

export const jobs = workload.inputs[request.input](new Random(`${request.workload} ${request.input}`), request.cache);

// The CPU time of the whole process, in nanoseconds. That of a thread advances
// only at the scheduler's ticks.
export function clock() {
  const { user, system } = process.cpuUsage();
  return 1000 * (user + system);
}

// V8 shares compiled code between modules of equal bytes, so each gets a custom
// section with a name of its own.
export function distinctBytes(path) {
  const name = Buffer.from(randomBytes(8).toString("hex"));
  return Buffer.concat([readFileSync(path), Buffer.of(0, 1 + name.length, name.length), name]);
}

function freshRequire() {
  const link = join(mkdtempSync(join(request.scratch, "copy-")), "cache");
  symlinkSync(request.cache, link, "junction");
  return createRequire(join(link, "package.json"));
}

// Starts the package, with the module in place of any bytes that the package
// instantiates by itself. Returns the function that does a job, and the instance.
export async function start(bytes) {
  const module = new WebAssembly.Module(bytes, workload.compileOptions);
  const { Instance, compile, instantiate } = WebAssembly;
  let instance;
  const instantiateOurs = (imports) => (instance = new Instance(module, imports));
  WebAssembly.Instance = new Proxy(Instance, {
    construct: (_, [source, imports]) => (source === module ? instantiateOurs(imports) : new Instance(source, imports)),
  });
  WebAssembly.instantiate = async (source, imports) =>
    source === module ? instantiateOurs(imports) : { module, instance: instantiateOurs(imports) };
  WebAssembly.compile = async (source, options) => (source === module ? module : compile(source, options));
  const work = await workload.load(module, freshRequire());
  Object.assign(WebAssembly, { Instance, compile, instantiate });
  if (!instance) throw new Error(`${request.workload} did not instantiate the module that it was given`);
  return { work, instance };
}

// Does each job once, and returns a hash of all the outputs.
export async function digest(work) {
  const hash = createHash("sha256");
  for (const job of jobs) {
    for (const output of await work(job)) hash.update(output).update("\0");
  }
  return hash.digest("hex");
}

// Prints the result as JSON, and exits: Go's runtime leaves timers behind, which
// would keep Node alive.
export function reply(result) {
  process.stdout.write(JSON.stringify(result) + "\n", () => process.exit(0));
}
