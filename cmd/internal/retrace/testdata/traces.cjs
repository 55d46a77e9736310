// Calls the exported and stored functions of a module with a few arguments. Prints,
// for each function, the stack traces of its traps and of its calls to imports,
// or null if it ran too long. Usage: traces.cjs MODULE MEMORY, where MEMORY
// describes an imported one in JSON.
const fs = require("node:fs");
const vm = require("node:vm");

const maxFunctions = 150;
const maxImportCalls = 20;
Error.stackTraceLimit = Infinity;
const compiled = new WebAssembly.Module(fs.readFileSync(process.argv[2]));
let traces = [];

function instantiate() {
  const imports = {};
  for (const { module, name, kind } of WebAssembly.Module.imports(compiled)) {
    imports[module] ??= {};
    // A string converts to a number of any type.
    const host = () => {
      if (traces.push(new Error(name).stack) > maxImportCalls) throw new Error("enough");
      return "0";
    };
    imports[module][name] = kind === "memory" ? new WebAssembly.Memory(JSON.parse(process.argv[3])) : host;
  }
  const exports = Object.values(new WebAssembly.Instance(compiled, imports).exports);
  const stored = (table) => Array.from({ length: table.length }, (_, i) => table.get(i));
  return exports.flatMap((e) => (e instanceof WebAssembly.Table ? stored(e) : e)).filter((f) => typeof f === "function");
}

function call(f) {
  for (const argument of ["0", "1", "1024", "-16"]) {
    try {
      f(...Array(f.length).fill(argument));
    } catch (error) {
      // How deep the stack gets depends on the size of its frames.
      if (error instanceof RangeError) return null;
      if (error instanceof WebAssembly.RuntimeError) traces.push(error.stack);
    }
  }
  return traces.join("\n");
}

const count = instantiate().length;
const results = [];
for (let i = 0; i < count; i += Math.ceil(count / maxFunctions)) {
  traces = [];
  const f = instantiate()[i];
  globalThis.run = () => call(f);
  try {
    results.push(vm.runInThisContext("run()", { timeout: 50 }));
  } catch {
    results.push(null);
  }
}
console.log(JSON.stringify(results));
