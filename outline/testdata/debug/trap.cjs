// Calls each exported function of a module with 0, and prints the frames of its trap.
const bytes = require("node:fs").readFileSync(process.argv[2]);
const stacks = {};
for (const [name, f] of Object.entries(new WebAssembly.Instance(new WebAssembly.Module(bytes)).exports)) {
  try {
    if (typeof f === "function") f(0);
  } catch (trap) {
    const frames = trap.stack.matchAll(/at (?:\S+\.)?(\S+) \(wasm:.*:(0x[0-9a-f]+)\)/g);
    stacks[name] = [...frames].map(([, name, offset]) => ({ name, offset: Number(offset) }));
  }
}
console.log(JSON.stringify(stacks));
