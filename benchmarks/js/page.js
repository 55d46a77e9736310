// Prints the script of a page that takes part in a trial. It holds a workload and its packages.
//
//   bun page.js REQUEST
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

const request = JSON.parse(process.argv[2]);
const quote = JSON.stringify;
const workload = join(import.meta.dirname, "workloads", `${request.workload}.js`);
const packages = [...readFileSync(workload, "utf8").matchAll(/require\((".*?")\)/g)].map(([call, name]) => `${name}: () => ${call}`);

// It lies in the cache, from where the packages are found.
const entry = join(request.cache, "entry.js");
const source = `
  import { contend } from ${quote(join(import.meta.dirname, "harness.js"))};
  import * as workload from ${quote(workload)};
  const packages = { ${packages} };
  contend({ ...${quote(request)}, url: location.origin }, workload, {
    require: (name) => packages[name](),
    read: async (name) => (await fetch(name)).bytes(),
  });`;

// A workload may read the files in the folder of its name.
function inlineFiles(build) {
  build.onResolve({ filter: /^node:fs$/ }, ({ importer }) => (importer === workload ? { path: "fs", namespace: "inline" } : undefined));
  build.onLoad({ filter: /./, namespace: "inline" }, () => {
    const folder = workload.replace(/\.js$/, "");
    const files = Object.fromEntries(readdirSync(folder).map((name) => [name, readFileSync(join(folder, name), "utf8")]));
    return { contents: `export const readFileSync = (url) => (${quote(files)})[url.pathname.split("/").pop()];` };
  });
}

const { outputs } = await globalThis.Bun.build({
  entrypoints: [entry], files: { [entry]: source }, target: "browser", plugins: [{ name: "files", setup: inlineFiles }],
});
console.log(await outputs[0].text());
