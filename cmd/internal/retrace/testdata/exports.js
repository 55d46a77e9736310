// Calls each export of a module with 0, and prints each error with its stack trace.
// It runs in Deno and in JavaScriptCore's shell.
Error.stackTraceLimit = 1000;
const isDeno = typeof Deno !== "undefined";
const bytes = isDeno ? Deno.readFileSync(Deno.args[0]) : read(arguments[0], "binary");
const instance = new WebAssembly.Instance(new WebAssembly.Module(bytes));
for (const f of Object.values(instance.exports)) {
  try {
    if (typeof f === "function") f(0);
  } catch (error) {
    if (isDeno) console.log(error.stack);
    else print(`${error}\n${error.stack}`);
  }
}
