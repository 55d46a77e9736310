// The same plugin under Rollup, by itself and with Rollup's other plugins for modules.

import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { rollup } from "rollup";
import { runInChromium } from "./browser.js";
import { checkingApp, crashLine, digestsOf, folderWith, mixOf, only, outlined } from "./project.js";
import { repetitiveModule, requireInstalled, withSourceMap } from "./project.js";

/** @import { Plugin } from "rollup" */
/** @import { Files } from "./project.js" */

/** @type {typeof import("../npm/types/vite.js").default} */
const wasmOutline = requireInstalled("wasm-outline/vite").default;

/** @type {(name: string) => Record<string, (options?: object) => Plugin>} */
const requirePlugin = createRequire(import.meta.url);

/**
 * Builds main.js.
 * @param {Files} files
 * @param {Plugin[]} plugins
 */
async function build(files, ...plugins) {
  const app = folderWith(files);
  const [dist, cache] = [join(app, "dist"), join(app, "cache")];
  /** @type {string[]} */
  const warnings = [];
  const onwarn = (/** @type {{ message: string }} */ warning) => warnings.push(warning.message);
  const bundle = await rollup({ input: join(app, "main.js"), plugins: [...plugins, wasmOutline({ cache })], onwarn, logLevel: "warn" });
  await bundle.write({ dir: dist, sourcemap: true });
  await bundle.close();
  return { dist, warnings };
}

test("?url, ?init and new URL are outlined, and run in Chromium", async () => {
  const modules = [1, 2, 3].map((seed) => repetitiveModule(seed));
  const files = {
    "dist/index.html": `<script type="module" src="main.js"></script>`,
    "main.js": `
      import url from "./url.wasm?url";
      import init from "./init.wasm?init";
      const load = async (url) => (await WebAssembly.instantiateStreaming(fetch(url))).instance;
      const instances = [await load(url), await init(), await load(new URL("./meta.wasm", import.meta.url))];
      document.title = JSON.stringify(instances.map((instance) => instance.exports.mix(1)));`,
    "url.wasm": modules[0],
    "init.wasm": modules[1],
    ...withSourceMap("meta.wasm", modules[2], 6),
  };
  const { dist, warnings } = await build(files, requirePlugin("@web/rollup-plugin-import-meta-assets").importMetaAssets());
  assert.deepEqual(warnings, []);
  assert.deepEqual(only(dist, "assets/url-*.wasm").data, outlined(modules[0]));
  assert.deepEqual(only(dist, "assets/init-*.wasm").data, outlined(modules[1]));
  const meta = only(dist, "assets/meta-*.wasm");
  assert.ok(meta.data.length < modules[2].length);
  assert.equal(crashLine(meta.path), 6);
  assert.deepEqual((await runInChromium(dist)).result, modules.map(mixOf));
});

test("a script's digests follow the module", async () => {
  const module = repetitiveModule(1);
  const files = { "dist/index.html": `<script type="module" src="main.js"></script>`, ...checkingApp(module) };
  const { dist } = await build(files, requirePlugin("@web/rollup-plugin-import-meta-assets").importMetaAssets());
  assert.deepEqual((await runInChromium(dist)).result, [mixOf(module), digestsOf(outlined(module))]);
});

test("a module that @rollup/plugin-url inlines is outlined", async () => {
  const module = repetitiveModule(1);
  const files = { "main.js": `export { default } from "./app.wasm";`, "app.wasm": module };
  const { dist, warnings } = await build(files, requirePlugin("@rollup/plugin-url").default({ include: "**/*.wasm" }));
  const { default: url } = await import(pathToFileURL(join(dist, "main.js")).href);
  assert.equal(url, `data:application/wasm;base64,${outlined(module).toString("base64")}`);
  assert.deepEqual(warnings, []);
});

test("a module that another plugin hashes for itself keeps its bytes, with a warning", async () => {
  const module = repetitiveModule(1);
  const files = { "main.js": `export { default } from "./app.wasm";`, "app.wasm": module };
  const plugins = [
    requirePlugin("@rollup/plugin-wasm").wasm({ maxFileSize: 0 }),
    requirePlugin("@rollup/plugin-url").default({ include: "**/*.wasm", limit: 0 }),
  ];
  for (const plugin of plugins) {
    const { dist, warnings } = await build(files, plugin);
    assert.deepEqual(only(dist, "*.wasm").data, module);
    assert.equal(warnings.length, 1);
    assert.match(warnings[0], /app\.wasm is not outlined.*\?url/);
  }
});
