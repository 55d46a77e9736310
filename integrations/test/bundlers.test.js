// One app under each bundler: it has a module as a file, and a dependency with modules in strings.

import assert from "node:assert/strict";
import { globSync, readFileSync, symlinkSync } from "node:fs";
import { SourceMap } from "node:module";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { rspack } from "@rspack/core";
import * as esbuild from "esbuild";
import { rollup } from "rollup";
import webpack from "webpack";
import { runInChromium } from "./browser.js";
import { checkout, digestsOf, folderWith, mixOf, only, outlined, repetitiveModule, requireInstalled } from "./project.js";
import { runTool, withSourceMap } from "./project.js";

/** @import { Files } from "./project.js" */

const modules = [1, 2, 3].map((seed) => repetitiveModule(seed));
const [file, inBase64, inCharacters] = modules;

/** As Emscripten writes it. */
const characters = inCharacters.toString("latin1").replace(/['\\\n\r]/g, (c) => ({ "\n": "\\n", "\r": "\\r" })[c] ?? `\\${c}`);

const library = [
  `const bytesOf = (text) => Uint8Array.from(text, (c) => c.charCodeAt(0));`,
  `export const embedded = [bytesOf(atob("${inBase64.toString("base64")}")), bytesOf('${characters}')];`,
  `export function fail() { throw new Error("marker"); }`,
].join(" ");

/** The page's title has the size and mix(1) of each module. */
const report = `async function report(url) {
  const modules = [await (await fetch(url)).bytes(), ...embedded];
  const run = (bytes) => new WebAssembly.Instance(new WebAssembly.Module(bytes)).exports.mix(1);
  document.title = JSON.stringify(modules.map((bytes) => [bytes.length, run(bytes)]));
  globalThis.fail = fail;
}`;

/** @param {Files} more */
function appWith(more) {
  return folderWith({
    "package.json": `{"type": "module"}`,
    "dist/index.html": `<meta charset="utf-8"><script type="module" src="main.js"></script>`,
    "app.wasm": file,
    "node_modules/library/package.json": `{"name": "library", "type": "module", "main": "index.js"}`,
    "node_modules/library/index.js": library,
    "main.js": `import url from "./app.wasm?url"; import { embedded, fail } from "./node_modules/library/index.js";
      ${report} report(url);`,
    ...more,
  });
}

/** @param {string} site */
async function assertRunsOutlined(site) {
  const { result } = await runInChromium(site);
  const runs = /** @type {number[][]} */ (result);
  assert.deepEqual(runs.map(([, mix]) => mix), modules.map(mixOf));
  // A module in base 64 may gain up to five bytes, so that it needs no padding.
  runs.forEach(([size], i) => assert.ok(Math.abs(size - outlined(modules[i]).length) <= 5, `module ${i} has ${size} bytes`));
}

/**
 * Requires that a script's map is true of what follows the strings.
 * @param {string} path
 */
function assertMapIsTrue(path) {
  const lines = readFileSync(path, "utf8").split(/throw (?:new )?Error\(["'`]marker/)[0].split("\n");
  const map = new SourceMap(JSON.parse(readFileSync(`${path}.map`, "utf8")));
  const entry = map.findEntry(lines.length - 1, lines[lines.length - 1].length);
  assert.equal("originalColumn" in entry && entry.originalColumn, library.indexOf("throw"));
}

/** @param {string} log */
function assertEachHasALine(log) {
  assert.match(log, /app\.wasm: [\d,]+ -> [\d,]+ bytes \(-[\d.]+%\), gzip -/);
  assert.match(log, /index\.js: [\d,]+ -> [\d,]+ bytes \(-[\d.]+%\), gzip -/);
}

/**
 * The manual's rule, under webpack or Rspack.
 * @param {any} bundler  Their types differ, though this configuration suits both.
 * @param {string} app
 */
async function pack(bundler, app, optimization = {}) {
  const rules = [{ test: /\.(wasm|[cm]?js)$/, loader: "wasm-outline/webpack" }, { resourceQuery: /url/, type: "asset/resource" }];
  const output = { path: join(app, "dist"), publicPath: "" };
  const sources = { context: app, entry: "./main.js", module: { rules } };
  const compiler = bundler({ ...sources, mode: "production", devtool: "source-map", optimization, output });
  const stats = await promisify(compiler.run).call(compiler);
  await promisify(compiler.close).call(compiler);
  return stats.toString({ all: false, errors: true, logging: "info" });
}

/**
 * @param {string} app
 * @param {esbuild.BuildOptions} rest
 */
function buildWithEsbuild(app, rest = {}) {
  const plugins = [requireInstalled("wasm-outline/esbuild").default()];
  const options = { absWorkingDir: app, entryPoints: ["main.js"], outdir: "dist", bundle: true, sourcemap: true, plugins };
  return esbuild.build({ ...options, loader: { ".wasm": "file" }, ...rest });
}

/** @type {Record<string, (app: string, t: import("node:test").TestContext) => Promise<string>>} Each returns its log. */
const bundlers = {
  webpack: (app) => pack(webpack, app),
  Rspack: (app) => pack(rspack, app),
  async esbuild(app, t) {
    const log = t.mock.method(console, "error", () => {});
    await buildWithEsbuild(app);
    return String(log.mock.calls.map((call) => call.arguments));
  },
  async Rollup(app) {
    let log = "";
    const plugins = requireInstalled("wasm-outline/vite").default({ cache: false });
    const bundle = await rollup({ input: join(app, "main.js"), plugins, onLog: (_, { message }) => void (log += message) });
    await bundle.write({ dir: join(app, "dist"), sourcemap: true });
    return log;
  },
  Vite: async (app) => runTool("vite", ["build"], app).output,
};

const viteConfig = `import wasmOutline from "wasm-outline/vite";
  const rolldownOptions = { input: "main.js", output: { entryFileNames: "main.js" } };
  export default { plugins: [wasmOutline()], build: { sourcemap: true, emptyOutDir: false, rolldownOptions } };`;

for (const [name, build] of Object.entries(bundlers)) {
  test(`${name} outlines files and strings, says what each saved, and keeps the source map true`, async (t) => {
    const app = appWith({ "vite.config.js": viteConfig });
    assertEachHasALine(await build(app, t));
    assertMapIsTrue(join(app, "dist/main.js"));
    await assertRunsOutlined(join(app, "dist"));
  });
}

test("a script's own digest follows it where it is copied, and stays where it is bundled", async () => {
  const digestOf = (/** @type {string | Buffer} */ script) => digestsOf(Buffer.from(script))[3];
  const copied = `load("data:;base64,${file.toString("base64")}");`;
  const main = `import url from "./copied.js?url"; import { embedded } from "./node_modules/library/index.js";
    console.log(url, embedded, "${digestOf(copied)} ${digestOf(library)}");`;
  for (const name of ["webpack", "Vite"]) {
    const app = appWith({ "vite.config.js": viteConfig, "main.js": main, "copied.js": copied });
    await (name === "Vite" ? runTool("vite", ["build"], app) : pack(webpack, app, { minimize: false }));
    const { data } = only(app, name === "Vite" ? "dist/assets/copied-*.js" : "dist/!(main).js");
    assert.equal(String(data), `load("data:;base64,${outlined(file).toString("base64")}");`);
    assert.ok(only(app, "dist/main.js").data.includes(`${digestOf(data)} ${digestOf(library)}`), name);
  }
});

test("esbuild leaves a module whose digest another script records", async () => {
  const app = appWith({ "digests.js": JSON.stringify([digestsOf(file), digestsOf(inBase64)]) });
  const { warnings } = await buildWithEsbuild(app, { logLevel: "silent" });
  assert.equal(warnings.filter(({ text }) => /digests\.js records its digest/.test(text)).length, 2);
  assert.deepEqual(only(app, "dist/*.wasm").data, file);
  assert.ok(only(app, "dist/main.js").data.includes(inBase64.toString("base64")));
});

test("esbuild leaves a script that it copies, if another records its digest", async () => {
  const copied = `load("data:;base64,${file.toString("base64")}");`;
  const main = `import url from "./a.worker.js"; console.log(url, "${digestsOf(Buffer.from(copied))[0]}");`;
  const app = appWith({ "main.js": main, "a.worker.js": copied });
  await buildWithEsbuild(app, { logLevel: "silent", loader: { ".worker.js": "file" } });
  assert.equal(String(only(app, "dist/a.worker-*.js").data), copied);
});

test("Next.js builds with the manual's configuration, and keeps the cache with its own", async () => {
  const manual = readFileSync(join(checkout, "docs/npm.md"), "utf8");
  const config = /^\/\/ next\.config\.mjs.*\n([^]*?)^```/m.exec(manual)?.[1] ?? assert.fail("the manual has no next.config.mjs");
  const app = appWith({
    "manual.mjs": config,
    // Next.js is installed outside the app, so their common root is the top.
    "next.config.mjs": `import config from "./manual.mjs";
      export default { output: "export", turbopack: { ...config.turbopack, root: "/" } };`,
    ...withSourceMap("mapped.wasm", repetitiveModule(4), 6),
    "pages/index.js": `import { embedded, fail } from "library"; ${report}
      globalThis.mapped = new URL("../mapped.wasm", import.meta.url);
      if (typeof document !== "undefined") report(new URL("../app.wasm", import.meta.url).href);
      export default () => null;`,
  });
  for (const name of ["next", "react", "react-dom"]) {
    symlinkSync(join(checkout, "integrations/node_modules", name), join(app, "node_modules", name));
  }
  process.env.NEXT_TELEMETRY_DISABLED = "1";
  const { status, output } = runTool("next", ["build"], app);
  assert.equal(status, 0, output);
  assertEachHasALine(output);
  assert.match(output, /mapped\.wasm: its source map or DWARF file is not published/);
  await assertRunsOutlined(join(app, "out"));
  assert.equal(globSync(".next/cache/wasm-outline/*", { cwd: app }).length, 3);
});
