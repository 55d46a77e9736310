// google-java-format, built by TeaVM for WasmGC, through @scalar/java-fmt.
// One input is nested methods; the other is classes and tables.
import { logic, model } from "../programs.js";
import { times } from "../random.js";

export const compileOptions = { builtins: ["js-string"] };

// The package's index.js does no more than this, after reading its own file.
export async function load(module, require) {
  const { createFormat } = require("./corpus/java-fmt/dist/format.js");
  const runtime = require("./corpus/java-fmt/java_fmt.runtime.mjs");
  const { init, formatSync } = createFormat(async () => (await runtime.load(module, {})).exports);
  await init();
  return (members) => [formatSync(`import java.util.List;\nclass Main {\n${members}\n}`)];
}

const java = {
  header: "",
  list: (items) => `List.of(${items})`,
  variable: (name, value) => `var ${name}=${value};`,
  constant: (name, value) => `static final Object ${name}=${value};`,
  loop: (item, items) => `for (var ${item} : ${items})`,
  choice: (value, bodies) => `switch (${value}) {${bodies.map((body, i) => `case ${i}: ${body}`).join("")}}`,
  routine: (name) => `static Object ${name}(State state,List<Integer> input) throws Exception`,
  record: (name, fields) => `static class ${name} {${fields.map((field) => `private int ${field};`).join("")}}`,
};

export const inputs = {
  train: (r) => times(20, () => logic(r, java, 8)),
  time: (r) => times(6, () => model(r, java, 5)),
};
