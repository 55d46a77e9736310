// Apps built by Vite's command, with the plugin from the packed files.

import assert from "node:assert/strict";
import { globSync, readFileSync } from "node:fs";
import { SourceMap } from "node:module";
import { join } from "node:path";
import { test } from "node:test";
import { runInChromium } from "./browser.js";
import { checkingApp, crashLine, digestsOf, folderWith, mixOf, only, outlined } from "./project.js";
import { releases, repetitiveModule, runTool, withSourceMap, write } from "./project.js";

/** @import { Files } from "./project.js" */

const module = repetitiveModule(1);

/** An app of one module, app.wasm. */
const plainApp = {
  "index.html": `<script type="module" src="./main.js"></script>`,
  "main.js": `import url from "./app.wasm?url"; console.log(url);`,
  "app.wasm": module,
};

/**
 * @param {string} options  the plugin's, as JavaScript
 * @param {string} rest  more members of the configuration
 * @returns {Files}
 */
function config(options = "", rest = "") {
  return { "vite.config.js": `import wasmOutline from "wasm-outline/vite"; export default { plugins: [wasmOutline(${options})], ${rest} };` };
}

/**
 * @param {Files} files
 * @param {string[]} args
 */
function build(files, ...args) {
  const app = folderWith(files);
  const { status, output } = runTool("vite", ["build", ...args], app);
  assert.equal(status, 0, output);
  return { app, dist: join(app, "dist"), output };
}

/** @param {Buffer} script */
function inlineModules(script) {
  return [...script.toString().matchAll(/data:application\/wasm;base64,([\w+/=]+)/g)].map((url) => Buffer.from(url[1], "base64"));
}

test("modules are outlined however they are imported, and run in Chromium", async () => {
  const forms = ["url", "init", "meta", "esm", "template", "worker", "dependency"];
  const modules = Object.fromEntries(forms.map((form, i) => [form, repetitiveModule(1000 * i)]));
  const small = repetitiveModule(7, "small");
  const { dist, output } = build({
    ...config("", "build: { manifest: true }"),
    "index.html": `<link rel="preload" href="./url.wasm" as="fetch" crossorigin><script type="module" src="./main.js"></script>`,
    "mix.js": `export const mix = async (url) => (await WebAssembly.instantiateStreaming(fetch(url))).instance.exports.mix(1);`,
    "worker.js": `import { mix } from "./mix.js"; mix(new URL("./worker.wasm", import.meta.url)).then(postMessage);`,
    "node_modules/library/package.json": `{"name": "library", "type": "module", "main": "index.js"}`,
    "node_modules/library/index.js": `export default new URL("dependency.wasm", import.meta.url);`,
    "main.js": `
      import { mix } from "./mix.js";
      import url from "./url.wasm?url";
      import init from "./init.wasm?init";
      import small from "./small.wasm?init";
      import * as esm from "./esm.wasm";
      import dependency from "library";
      const name = location.hash || "template";
      const worker = new Worker(new URL("./worker.js", import.meta.url), { type: "module" });
      const message = new Promise((resolve) => (worker.onmessage = resolve));
      document.title = JSON.stringify({
        url: await mix(url),
        init: (await init()).exports.mix(1),
        meta: await mix(new URL("./meta.wasm", import.meta.url)),
        esm: esm.mix(1),
        template: await mix(new URL(\`./some/\${name}.wasm\`, import.meta.url)),
        worker: (await message).data,
        dependency: await mix(dependency),
        small: (await small()).exports.mix(1),
      });`,
    "url.wasm": modules.url,
    "init.wasm": modules.init,
    "meta.wasm": modules.meta,
    "esm.wasm": modules.esm,
    "some/template.wasm": modules.template,
    "worker.wasm": modules.worker,
    "node_modules/library/dependency.wasm": modules.dependency,
    "small.wasm": small,
  });
  assert.doesNotMatch(output, /wasm-outline\]/);
  for (const form of forms) {
    assert.deepEqual(only(dist, `assets/${form}-*.wasm`).data, outlined(modules[form]), form);
  }
  assert.deepEqual(inlineModules(only(dist, "assets/index-*.js").data), [outlined(small)]);

  const { name } = only(dist, "assets/url-*.wasm");
  assert.ok(only(dist, "index.html").data.includes(name));
  assert.equal(JSON.parse(only(dist, ".vite/manifest.json").data.toString())["url.wasm"].file, name);

  const want = Object.entries({ ...modules, small }).map(([form, module]) => [form, mixOf(module)]);
  const { result, fetched } = await runInChromium(dist);
  assert.deepEqual(result, Object.fromEntries(want));
  assert.deepEqual(new Set(fetched.filter((path) => path.endsWith(".wasm"))), new Set(globSync("**/*.wasm", { cwd: dist }).map((name) => `/${name}`)));
});

test("names change when the outlined bytes do, and only then", () => {
  const names = (/** @type {string} */ options) => {
    const { dist } = build({ ...plainApp, ...config(options) });
    return [only(dist, "assets/*.wasm").name, only(dist, "assets/*.js").name];
  };
  const [first, same, other] = [names(""), names("{ verify: true }"), names("{ keep: 0 }")];
  assert.deepEqual(same, first);
  assert.notEqual(other[0], first[0]);
  assert.notEqual(other[1], first[1]);
});

test("the app's own pattern for names is kept", () => {
  const output = "{ assetFileNames: ({ source }) => `${source.length}/[name].[hash:12][extname]` }";
  const { dist } = build({ ...plainApp, ...config("", `build: { rolldownOptions: { output: ${output} } }`) });
  assert.match(only(dist, "**/*.wasm").name, new RegExp(`^${outlined(module).length}/app\\.\\w{12}\\.wasm$`));
});

test("a source map follows its module, and a change to it alone changes both names", () => {
  const names = [6, 7].map((line) => {
    const { dist } = build({ ...plainApp, ...config(), ...withSourceMap("app.wasm", module, line) }, "--sourcemap");
    const built = only(dist, "assets/*.wasm");
    assert.ok(built.data.length < module.length);
    assert.equal(crashLine(built.path), line);
    return [built.name, only(dist, "assets/*.wasm.map").name];
  });
  assert.equal(new Set(names.flat()).size, 4);
});

test("a build without source maps publishes none, unless asked", () => {
  const files = { ...plainApp, ...withSourceMap("app.wasm", module, 6) };
  const without = build({ ...files, ...config() });
  assert.deepEqual(globSync("**/*.map", { cwd: without.dist }), []);
  assert.match(without.output, /app\.wasm: .*not published/);

  const asked = only(build({ ...files, ...config("{ sourceMap: true }") }).dist, "assets/*.wasm");
  assert.equal(crashLine(asked.path), 6);
  assert.equal(asked.name, only(without.dist, "assets/*.wasm").name);
});

test("a library's inlined module is outlined, and its script's map stays true", () => {
  const line = `export const url = new URL("./app.wasm", import.meta.url); export function after() { throw new Error("marker"); }`;
  const lib = `build: { sourcemap: true, lib: { entry: "main.js", formats: ["es"], fileName: "lib" } }`;
  const { dist } = build({ ...plainApp, "main.js": line, ...config("", lib) });
  const script = only(dist, "lib.js").data;
  assert.deepEqual(inlineModules(script), [outlined(module)]);
  assert.ok(script.length < module.length);

  const before = script.toString().split("throw")[0].split("\n");
  const map = new SourceMap(JSON.parse(only(dist, "lib.js.map").data.toString()));
  const entry = map.findEntry(before.length - 1, before[before.length - 1].length);
  assert.equal("originalColumn" in entry && entry.originalColumn, line.indexOf("throw"));
});

test("a script that is copied as an asset has its module outlined, and a name that follows it", () => {
  const scriptWith = (/** @type {Buffer} */ module) => `load("data:;base64,${module.toString("base64")}");`;
  const files = { ...plainApp, "core.js": scriptWith(module), "main.js": `import url from "./core.js?url"; console.log(url);` };
  const { dist } = build({ ...files, ...config() });
  const { name, data } = only(dist, "assets/core-*.js");
  assert.equal(data.toString(), scriptWith(outlined(module)));
  assert.ok(only(dist, "assets/index-*.js").data.includes(name));
  assert.notEqual(only(build({ ...files, ...config("() => false") }).dist, "assets/core-*.js").name, name);
});

test("a script's digests follow the module, be it a file or inlined, and the script's name follows them", async () => {
  for (const module of [repetitiveModule(1), repetitiveModule(1, "small")]) {
    const files = { "index.html": plainApp["index.html"], ...checkingApp(module) };
    const { dist } = build({ ...files, ...config() }, "--sourcemap");
    assert.deepEqual((await runInChromium(dist)).result, [mixOf(module), digestsOf(outlined(module))]);
    const other = build({ ...files, ...config("{ keep: 0 }") }, "--sourcemap");
    assert.notEqual(only(other.dist, "assets/digests-*.js").name, only(dist, "assets/digests-*.js").name);
  }
});

test("a digest that cannot be updated fails the build by name", () => {
  const link = `<link rel="preload" href="./app.wasm" as="fetch" integrity="${digestsOf(module)[0]}">`;
  const app = folderWith({ ...plainApp, ...config(), "index.html": link + plainApp["index.html"] });
  const { status, output } = runTool("vite", ["build"], app);
  assert.equal(status, 1);
  assert.match(output, /index\.html records the digest that \S+app\.wasm had/);
});

test("a module that is named after its digest is left as it is", () => {
  const name = `${digestsOf(module).at(-1)}.wasm`;
  const main = `import url from "./${name}?url"; console.log(url);`;
  const { dist, output } = build({ ...plainApp, ...config(), [name]: module, "main.js": main });
  const built = only(dist, "assets/*.wasm");
  assert.deepEqual(built.data, module);
  assert.ok(only(dist, "assets/*.js").data.includes(built.name));
  assert.match(output, /not outlined, as its name holds its digest/);
});

test("a module that the program refuses fails the build by name, and can be left out", () => {
  const truncated = module.subarray(0, -1);
  const { app } = build({ ...plainApp, ...config() });
  write(app, { "app.wasm": truncated });
  const { status, output } = runTool("vite", ["build"], app);
  assert.equal(status, 1);
  assert.match(output, /app\.wasm: .*offset 0x/);

  const excused = build({ ...plainApp, "app.wasm": truncated, ...config(`(path) => !path.endsWith("/app.wasm") && {}`) });
  assert.deepEqual(only(excused.dist, "assets/*.wasm").data, truncated);
  assert.doesNotMatch(excused.output, /wasm-outline\]/);
  assert.deepEqual(readFileSync(join(excused.app, "app.wasm")), truncated);
});

test("the previous release may be the output folder, which Vite empties, or not exist yet", () => {
  const { module, shipped, next } = releases();
  const files = { ...plainApp, "app.wasm": module };
  for (const options of [`{ previous: "dist" }`, `() => ({ previous: "dist/assets" })`]) {
    const { dist, output } = build({ ...files, ...config(options), "dist/assets/app-Bu87Kycj.wasm": shipped });
    assert.ok(only(dist, "assets/*.wasm").data.equals(next), output);
  }
  const { dist, output } = build({ ...files, ...config(`{ previous: "shipped" }`) });
  assert.match(output, /first release/);
  assert.ok(only(dist, "assets/*.wasm").data.equals(outlined(module, "--target=js")));
});
