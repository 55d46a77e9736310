// Runs a workload on a module, through the JavaScript of the module's own package. It works in Node.js, Bun and browsers.
//
// workloads/NAME.js exports `inputs`, which makes the jobs of the "train" input
// and of the "time" input, and `load`, which starts the package on the module
// and returns a function from a job to a list of outputs. It may also export
// the `compileOptions` that its package compiles the module with.
//
// A request is the type of workload.go. A host has `require`, for the packages, and
// `read`, which returns the bytes of the request's "module" or "stdin".
import { Random } from "./random.js";

// Starts the package, with the module in place of any bytes that the package instantiates by itself.
// Returns a function that makes a pass over the jobs, and one that returns the latest instance.
export async function start(request, workload, host) {
  const jobs = await workload.inputs[request.input](new Random(`${request.workload} ${request.input}`), request, host);
  const module = new WebAssembly.Module(await host.read("module"), workload.compileOptions);
  const { Instance, compile, instantiate } = WebAssembly;
  let instance;
  const instantiateOurs = (imports) => (instance = new Instance(module, imports));
  WebAssembly.Instance = new Proxy(Instance, {
    construct: (_, [source, imports]) => (source === module ? instantiateOurs(imports) : new Instance(source, imports)),
  });
  WebAssembly.instantiate = async (source, imports) =>
    source === module ? instantiateOurs(imports) : { module, instance: instantiateOurs(imports) };
  WebAssembly.compile = async (source, options) => (source === module ? module : compile(source, options));
  const work = await workload.load(module, host.require);
  Object.assign(WebAssembly, { Instance, compile, instantiate });

  // Returns a hash of all the outputs.
  async function pass() {
    const outputs = [];
    for (const job of jobs) outputs.push(new Blob(await work(job))); // a copy, since the next job may reuse the memory
    if (!instance) throw new Error(`${request.workload} did not instantiate the module that it was given`);
    const hash = await crypto.subtle.digest("SHA-256", await new Blob(outputs).arrayBuffer());
    return new Uint8Array(hash).toHex();
  }
  return { pass, instance: () => instance };
}

// Takes part in a trial: each report returns when the next pass is due. See contender.go.
export async function contend(request, workload, host) {
  const report = (path, body) => fetch(`${request.url}/${path}`, { method: "POST", body });
  try {
    const { pass } = await start(request, workload, host);
    for (;;) await report("pass", await pass());
  } catch (error) {
    await report("failure", `${error}\n${error.stack}`);
  }
}
